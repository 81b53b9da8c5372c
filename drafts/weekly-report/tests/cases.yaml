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
env:
  GIT_TEST_DATE_NOW: '1798305628'
tools:
- git
steps: 6
cases:
- name: normal
  kind: normal
  about: the recording
  stand_ins:
  - step: 3
    kind: agent
    title: Write the `--output` file
    body: '  :'
    files:
    - path: report.md
      mode: '644'
      from: inputs/report.md-113c751773e4.txt
- name: other-values
  kind: boundary
  about: another value for each flag, with awkward file names; the recorded commands gave the expected result
  args:
  - --output
  - -other $report.md
  - --since
  - 2 week ago
  stand_ins:
  - step: 3
    kind: agent
    title: Write the `--output` file
    body: '  :'
    files:
    - path: -other $report.md
      mode: '644'
      from: inputs/other--report.md-113c751773e4.txt
- name: missing-tool
  kind: error
  about: git is not installed
  unconfirmed: true
  without_tools:
  - git
  stand_ins:
  - step: 3
    kind: agent
    title: Write the `--output` file
    body: '  :'
    files:
    - path: report.md
      mode: '644'
      from: inputs/report.md-113c751773e4.txt
- name: unwritten-3
  kind: error
  about: the agent's text has none of its sections
  files:
    report.md: ''
  args:
  - --from
  - '4'
  unconfirmed: true
  stand_ins:
  - step: 3
    kind: agent
    title: Write the `--output` file
    body: '  :'
    files:
    - path: report.md
      mode: '644'
      from: inputs/report.md-113c751773e4.txt
