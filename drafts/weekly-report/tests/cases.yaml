# The cases that `skillrec verify` replays. The result that each expects is in expected/NAME/.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 2
start: start.tar.gz
folder: work
clock: 2026-12-30T09:09:16.632899428Z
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
steps: 6
cases:
- name: normal
  kind: normal
  about: the recording
  stand_ins:
  - step: 3
    kind: agent
    title: Write OUTPUT
    body: '  :'
    files:
    - path: report.md
      mode: '644'
      from: inputs/report.md-113c751773e4.txt
- name: other-values
  kind: boundary
  about: other values, which give the recorded outcome with those values swapped in
  args:
  - --output
  - -other $report.md
  stand_ins:
  - step: 3
    kind: agent
    title: Write OUTPUT
    body: '  :'
    files:
    - path: -other $report.md
      mode: '644'
      from: inputs/other--report.md-113c751773e4.txt
- name: next-time
  kind: boundary
  about: the next time, which begins where the recording ended
  start: inputs/start-f908cb1969ce.tar.gz
  clock: 2026-12-30T09:09:18.632899428Z
  stand_ins:
  - step: 3
    kind: agent
    title: Write OUTPUT
    body: '  :'
    files:
    - path: report.md
      mode: '644'
      from: inputs/report.md-113c751773e4.txt
- name: missing-tool
  kind: error
  about: git is not installed
  unconfirmed: true
  without_tools:
  - git
  status: 2
  stand_ins:
  - step: 3
    kind: agent
    title: Write OUTPUT
    body: '  :'
    files:
    - path: report.md
      mode: '644'
      from: inputs/report.md-113c751773e4.txt
- name: guard-4
  kind: error
  about: step 4 must stop the script
  files:
    report.md: ''
  args:
  - --from
  - '4'
  unconfirmed: true
  status: 1
  stand_ins:
  - step: 3
    kind: agent
    title: Write OUTPUT
    body: '  :'
    files:
    - path: report.md
      mode: '644'
      from: inputs/report.md-113c751773e4.txt
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  dry_run: true
  stand_ins:
  - step: 3
    kind: agent
    title: Write OUTPUT
    body: '  :'
    files:
    - path: report.md
      mode: '644'
      from: inputs/report.md-113c751773e4.txt
