# The cases that `skillrec verify` replays. The result that each expects is in expected/NAME/.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 2
start: start.tar.gz
folder: work
clock: 2026-12-30T09:09:14.446627515Z
locale: C.UTF-8
time_zone: Etc/UTC
umask: '022'
tools:
- git
git:
  settings:
  - - user.name
    - Test
  - - user.email
    - test@example.com
  - - init.defaultbranch
    - main
steps: 5
cases:
- name: normal
  kind: normal
  about: the recording
  args:
  - --version
  - 1.4.0
- name: other-values
  kind: boundary
  about: other values, which give the recorded outcome with those values swapped in
  args:
  - --version
  - 1.4.861
- name: other-old-version
  kind: boundary
  about: other values, which give the recorded outcome with those values swapped in
  files:
    pyproject.toml: |
      [project]
      name = "tally"
      version = "1.3.868"
    tally.py: |
      __version__ = "1.3.868"
  setup: git ls-files -z -- pyproject.toml tally.py | grep -qz . && { git ls-files -zmod --exclude-standard -- pyproject.toml tally.py | xargs -0 git add -A -- && git commit -q --amend --allow-empty --no-edit --no-verify; } || true
  args:
  - --version
  - 1.4.0
- name: next-time
  kind: boundary
  about: the next time, which begins where the recording ended
  start: inputs/start-a31485e7d088.tar.gz
  clock: 2026-12-30T09:09:16.446627515Z
  args:
  - --version
  - 1.4.1
- name: missing-input
  kind: error
  about: pyproject.toml is missing
  setup: rm pyproject.toml
  args:
  - --version
  - 1.4.0
  unconfirmed: true
  status: 2
- name: missing-tool
  kind: error
  about: git is not installed
  args:
  - --version
  - 1.4.0
  unconfirmed: true
  without_tools:
  - git
  status: 2
- name: missing-value
  kind: error
  about: --version is not given
  unconfirmed: true
  status: 2
- name: wrong-value
  kind: error
  about: --version is given a word
  args:
  - --version
  - word
  unconfirmed: true
  status: 2
- name: other-work
  kind: error
  about: the repository holds unrelated work
  setup: |-
    echo mine > unrelated-work
    git add -f unrelated-work
    echo more >> unrelated-work
  args:
  - --version
  - 1.4.0
  unconfirmed: true
  status: 2
- name: edit-misfit-1
  kind: error
  about: step 1 must stop the script
  args:
  - --version
  - 1.4.0
  - --old-version
  - 1.3.099
  unconfirmed: true
  status: 1
- name: edit-misfit-2
  kind: error
  about: step 2 must stop the script
  files:
    tally.py: |
      other text (
  setup: git ls-files -z -- tally.py | grep -qz . && { git ls-files -zmod --exclude-standard -- tally.py | xargs -0 git add -A -- && git commit -q --amend --allow-empty --no-edit --no-verify; } || true
  args:
  - --version
  - 1.4.0
  unconfirmed: true
  status: 1
- name: guard-3
  kind: error
  about: step 3 must stop the script
  files:
    test.sh: |
      other text (
  setup: git ls-files -z -- test.sh | grep -qz . && { git ls-files -zmod --exclude-standard -- test.sh | xargs -0 git add -A -- && git commit -q --amend --allow-empty --no-edit --no-verify; } || true
  args:
  - --version
  - 1.4.0
  unconfirmed: true
  status: 1
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  args:
  - --version
  - 1.4.0
  dry_run: true
