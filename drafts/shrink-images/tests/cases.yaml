# The cases that `skillrec verify` replays. The result that each expects is in expected/NAME/.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 2
start: start.tar.gz
folder: work
clock: 2026-12-30T09:09:13.371515635Z
locale: C.UTF-8
time_zone: Etc/UTC
umask: '022'
tools:
- convert
git:
  settings:
  - - user.name
    - Test
  - - user.email
    - test@example.com
  - - init.defaultbranch
    - main
steps: 2
cases:
- name: normal
  kind: normal
  about: the recording
- name: one-more-file
  kind: boundary
  about: one more file like photos/forest.png, with the result of one more such command
  files_from:
    photos/zz added.png: inputs/photos-zz-added.png-dbc68da79a7d.bin
- name: other-values
  kind: boundary
  about: other values, which give the recorded outcome with those values swapped in
  setup: mv photos './-other $photos'
  args:
  - --input-dir
  - -other $photos
  - --output-dir
  - -other $small
- name: other-size
  kind: boundary
  about: --size 100%, with the result that the recorded commands give
  args:
  - --size
  - 100%
- name: other-quality
  kind: boundary
  about: --quality 140, with the result that the recorded commands give
  args:
  - --quality
  - '140'
- name: missing-input
  kind: error
  about: --input-dir names nothing
  args:
  - --input-dir
  - no-such-file
  unconfirmed: true
  status: 2
- name: missing-tool
  kind: error
  about: convert is not installed
  unconfirmed: true
  without_tools:
  - convert
  status: 2
- name: wrong-value
  kind: error
  about: --quality is given a word
  args:
  - --quality
  - word
  unconfirmed: true
  status: 2
- name: no-files
  kind: error
  about: nothing matches photos/*.png
  setup: rm -r photos/*.png
  unconfirmed: true
  status: 2
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  dry_run: true
