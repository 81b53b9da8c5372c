# The cases that `skillrec verify` replays. The result that each expects is in expected/NAME/.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 1
start: start.tar.gz
folder: work
locale: C.UTF-8
time_zone: Etc/UTC
umask: '022'
tools:
- convert
steps: 2
cases:
- name: normal
  kind: normal
  about: the recording
- name: one-more-file
  kind: boundary
  about: one more file like photos/forest.png; the recorded commands gave the expected result
  files_from:
    photos/zz added.png: inputs/photos-zz-added.png-dbc68da79a7d.bin
- name: other-values
  kind: boundary
  about: another value for each flag, with awkward file names; the recorded commands gave the expected result
  setup: mv photos './-other $photos'
  args:
  - --input-dir
  - -other $photos
  - --output-dir
  - -other $small
  - --quality
  - '90'
- name: missing-input
  kind: error
  about: --input-dir names nothing
  args:
  - --input-dir
  - no-such-file
  unconfirmed: true
- name: missing-tool
  kind: error
  about: convert is not installed
  unconfirmed: true
  without_tools:
  - convert
