# The cases that `skillrec verify` replays. The result that each expects is in expected.yaml.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 3
start: start.tar.gz
folder: work
clock: 2027-01-03T02:09:28.244364762Z
locale: C.UTF-8
time_zone: Etc/UTC
umask: '022'
tools:
- python3
git:
  settings:
  - - init.defaultbranch
    - main
steps: 3
cases:
- name: normal
  kind: normal
  about: the recording
  args:
  - --name
  - show-cart
- name: other-values
  kind: boundary
  about: everywhere, show-cart is sola-upup
  args:
  - --name
  - sola-upup
- name: next-time
  kind: boundary
  about: it begins where the recording ended, with --name zipa-ubod-more
  differs:
  - path: cli.py
    diff: |
      @ 2
      +from commands.show_cart import ShowCart
      @ 5
      +    ShowCart,
    modified: 2027-01-03T02:09:28.285883068Z
  - path: commands/show_cart.py
    text: |
      class ShowCart:
          name = "show-cart"
    modified: 2027-01-03T02:09:28.265883069Z
  clock: 2027-01-03T02:09:30.244364762Z
  args:
  - --name
  - zipa-ubod-more
  rules:
  - rule: writes
    path: cli.py
    text: zipa_ubod_more
  - rule: writes
    path: cli.py
    text: ZipaUbodMore
  - rule: writes
    path: commands/zipa_ubod_more.py
    text: zipa-ubod-more
  - rule: writes
    path: commands/zipa_ubod_more.py
    text: ZipaUbodMore
  - rule: writes
    path: commands/zipa_ubod_more.py
  - rule: at-most
    path: cli.py
    text: show_cart
    times: 1
  - rule: at-most
    path: cli.py
    text: ShowCart
    times: 2
  - rule: at-most
    path: commands/zipa_ubod_more.py
    text: show-cart
    times: 0
  - rule: at-most
    path: commands/zipa_ubod_more.py
    text: ShowCart
    times: 0
  - rule: keeps
    path: cli.py
    text: from commands.show_cart import ShowCart
  - rule: keeps
    path: cli.py
    text: ShowCart
  - rule: untouched
    path: commands/show_cart.py
- name: other-work
  kind: boundary
  about: there is other work in cli.unrelated, commands/show_cart.unrelated, work.unrelated
  differs:
  - path: cli.unrelated
    modified: 2027-01-03T02:09:28.136618985Z
  - path: commands/show_cart.unrelated
  - path: work.unrelated
  args:
  - --name
  - show-cart
  rules:
  - rule: untouched
    path: cli.unrelated
  - rule: untouched
    path: commands/show_cart.unrelated
  - rule: untouched
    path: work.unrelated
- name: failing-check-3
  kind: error
  about: commands/list_items.py is broken, so that `python3 -B cli.py` fails
  differs:
  - path: commands/list_items.py
    text: |
      other text
    modified: 2027-01-03T02:09:28.136618985Z
  args:
  - --name
  - show-cart
  - --yes
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  args:
  - --name
  - show-cart
  dry_run: true
