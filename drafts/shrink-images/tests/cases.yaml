# The cases that `skillrec verify` replays. The result that each expects is in expected.yaml.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 3
start: start.tar.gz
folder: work
clock: 2027-01-03T02:08:41.271632295Z
locale: C.UTF-8
time_zone: Etc/UTC
umask: '022'
tools:
- convert
git:
  settings:
  - - init.defaultbranch
    - main
steps: 2
cases:
- name: normal
  kind: normal
  about: the recording
- name: other-values
  kind: boundary
  about: everywhere, small is surug, photos is povaru
  differs:
  - path: photos
    is: deleted
  - path: povaru
    is: folder
    mode: '755'
  adds: inputs/adds-4c507af.tar.gz
  args:
  - --input-dir
  - povaru
  - --output-dir
  - surug
- name: other-work
  kind: boundary
  about: there is other work in work.unrelated
  differs:
  - path: work.unrelated
  rules:
  - rule: untouched
    path: work.unrelated
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  dry_run: true
- name: another-size
  kind: boundary
  about: --size 25%
  args:
  - --size
  - 25%
- name: another-quality
  kind: boundary
  about: --quality 35
  args:
  - --quality
  - '35'
