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
- git
steps: 5
cases:
- name: normal
  kind: normal
  about: the recording
  args:
  - --old-version
  - 1.3.0
  - --new-version
  - 1.4.0
- name: other-values
  kind: boundary
  about: another value for each flag, with awkward file names; the recorded commands gave the expected result
  files:
    pyproject.toml: |
      [project]
      name = "tally"
      version = "1.3.17"
    tally.py: |
      __version__ = "1.3.17"
  setup: git commit -qm 'Other data' -- pyproject.toml tally.py || true
  args:
  - --old-version
  - 1.3.17
  - --new-version
  - 1.4.17
- name: missing-input
  kind: error
  about: pyproject.toml is missing
  setup: rm -r pyproject.toml
  args:
  - --old-version
  - 1.3.0
  - --new-version
  - 1.4.0
  unconfirmed: true
- name: missing-tool
  kind: error
  about: git is not installed
  args:
  - --old-version
  - 1.3.0
  - --new-version
  - 1.4.0
  unconfirmed: true
  without_tools:
  - git
- name: missing-value
  kind: error
  about: --old-version is not given
  args:
  - --new-version
  - 1.4.0
  unconfirmed: true
- name: edit-misfit-1
  kind: error
  about: step 1 must stop the script
  setup: echo 'other text' > pyproject.toml
  args:
  - --old-version
  - 1.3.0
  - --new-version
  - 1.4.0
  unconfirmed: true
- name: edit-misfit-2
  kind: error
  about: step 2 must stop the script
  setup: echo 'other text' > tally.py
  args:
  - --old-version
  - 1.3.0
  - --new-version
  - 1.4.0
  unconfirmed: true
