# The cases that `skillrec verify` replays. The result that each expects is in expected.yaml.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 3
start: start.tar.gz
folder: work
clock: 2027-01-03T02:08:55.127182922Z
locale: C.UTF-8
time_zone: Etc/UTC
umask: '022'
tools:
- git
git:
  settings:
  - - init.defaultbranch
    - main
history:
  branch: main
  commits:
  - message: Start
steps: 4
cases:
- name: normal
  kind: normal
  about: the recording
  args:
  - --version
  - 1.4.0
- name: other-values
  kind: boundary
  about: everywhere, 1.4.0 is 9.18.0, 1.3.0 is 9.17.0
  differs:
  - path: pyproject.toml
    text: |
      [project]
      name = "tally"
      version = "9.17.0"
    modified: 2027-01-03T02:08:55.014351455Z
  - path: tally.py
    text: |
      __version__ = "9.17.0"
    modified: 2027-01-03T02:08:55.014351455Z
  args:
  - --version
  - 9.18.0
- name: next-time
  kind: boundary
  about: it begins where the recording ended, with --version 2.5.1
  differs:
  - path: pyproject.toml
    text: |
      [project]
      name = "tally"
      version = "1.4.0"
    modified: 2027-01-03T02:08:55.161965567Z
  - path: tally.py
    text: |
      __version__ = "1.4.0"
    modified: 2027-01-03T02:08:55.186084152Z
  history:
    branch: main
    commits:
    - message: Start
      refs:
        tags/v1.4.0: A tag
  clock: 2027-01-03T02:08:57.127182922Z
  args:
  - --version
  - 2.5.1
  rules:
  - rule: writes
    path: .git
    text: 2.5.1
  - rule: writes
    path: pyproject.toml
    text: 2.5.1
  - rule: writes
    path: tally.py
    text: 2.5.1
  - rule: at-most
    path: .git
    text: 1.4.0
    times: 0
  - rule: at-most
    path: pyproject.toml
    text: 1.4.0
    times: 1
  - rule: at-most
    path: tally.py
    text: 1.4.0
    times: 1
- name: other-work
  kind: boundary
  about: there is other work in tally.unrelated, work.unrelated
  differs:
  - path: tally.unrelated
    modified: 2027-01-03T02:08:55.014351455Z
  - path: work.unrelated
  args:
  - --version
  - 1.4.0
  rules:
  - rule: untouched
    path: tally.unrelated
  - rule: untouched
    path: work.unrelated
  - rule: at-most
    path: .git
    text: .unrelated
    times: 0
- name: failing-check-3
  kind: error
  about: test.sh is broken, so that `sh test.sh` fails
  differs:
  - path: test.sh
    text: |
      other text
    modified: 2027-01-03T02:08:55.014351455Z
  args:
  - --version
  - 1.4.0
  - --yes
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  args:
  - --version
  - 1.4.0
  dry_run: true
