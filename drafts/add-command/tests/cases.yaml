# The cases that `skillrec verify` replays. The result that each expects is in expected/NAME/.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 2
start: start.tar.gz
folder: work
clock: 2026-12-30T09:09:28.636978426Z
locale: C.UTF-8
time_zone: Etc/UTC
umask: '022'
tools:
- python3
git:
  settings:
  - - user.name
    - Test
  - - user.email
    - test@example.com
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
- name: other-name
  kind: boundary
  about: other values, which give the recorded outcome with those values swapped in
  args:
  - --name
  - zoqa-ukix
- name: next-time
  kind: boundary
  about: the next time, which begins where the recording ended
  start: inputs/start-fd35e51d4868.tar.gz
  clock: 2026-12-30T09:09:30.636978426Z
  args:
  - --name
  - zoqa-ukix
- name: missing-input
  kind: error
  about: commands/list_items.py is missing
  setup: rm commands/list_items.py
  args:
  - --name
  - show-cart
  unconfirmed: true
  status: 2
- name: missing-tool
  kind: error
  about: python3 is not installed
  args:
  - --name
  - show-cart
  unconfirmed: true
  without_tools:
  - python3
  status: 2
- name: missing-value
  kind: error
  about: --name is not given
  unconfirmed: true
  status: 2
- name: exists-already
  kind: error
  about: commands/show_cart.py is there already
  setup: |-
    mkdir -p "$(dirname commands/show_cart.py)"
    echo mine > commands/show_cart.py
  args:
  - --name
  - show-cart
  unconfirmed: true
  status: 2
- name: guard-3
  kind: error
  about: step 3 must stop the script
  files:
    commands/list_items.py: |
      other text (
  args:
  - --name
  - show-cart
  unconfirmed: true
  status: 1
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  args:
  - --name
  - show-cart
  dry_run: true
