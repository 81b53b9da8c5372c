# The cases that `skillrec verify` replays. The result that each expects is in expected.yaml.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
version: 3
folder: work
clock: 2027-01-03T02:09:09.068915292Z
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
doubts:
- no run showed that --section works with another value; record the task again, and add that with --with, or overrule this (--undo doubt:section)
steps: 6
cases:
- name: normal
  kind: normal
  about: the recording
  stand_ins:
  - step: 1
    kind: hand-over
    title: Write report.md anew. The inputs do not determine the new text, so the script cannot write it; the example shows what was written last time
    files:
    - path: report.md
      text: |
        # Report for week 51

        ## Done

        - The basket shipped at last.

        ## Next

        We turn to refunds.
- name: other-values
  kind: boundary
  about: everywhere, report.md is rakimo.md
  args:
  - --output
  - rakimo.md
  stand_ins:
  - step: 1
    kind: hand-over
    title: Write rakimo.md anew. The inputs do not determine the new text, so the script cannot write it; the example shows what was written last time
    files:
    - path: rakimo.md
      text: |
        # Report for week 51

        ## Done

        - The basket shipped at last.

        ## Next

        We turn to refunds.
- name: next-time
  kind: boundary
  about: it begins where the recording ended, with --output ziruni.md
  differs:
  - path: report.md
    modified: 2027-01-03T02:09:09.150436984Z
  history:
    branch: main
    commits:
    - message: Start
    status:
      report.md: ??
  clock: 2027-01-03T02:09:11.068915292Z
  args:
  - --output
  - ziruni.md
  rules:
  - rule: untouched
    path: report.md
  stand_ins:
  - step: 1
    kind: hand-over
    title: Write ziruni.md anew. The inputs do not determine the new text, so the script cannot write it; the example shows what was written last time
    files:
    - path: ziruni.md
      text: |
        # Report for week 51

        ## Done

        - The basket shipped at last.

        ## Next

        We turn to refunds.
- name: other-work
  kind: boundary
  about: there is other work in report.unrelated, work.unrelated
  differs:
  - path: report.unrelated
  - path: work.unrelated
  history:
    branch: main
    commits:
    - message: Start
    status:
      report.unrelated: ??
      work.unrelated: ??
  rules:
  - rule: untouched
    path: report.unrelated
  - rule: untouched
    path: work.unrelated
  stand_ins:
  - step: 1
    kind: hand-over
    title: Write report.md anew. The inputs do not determine the new text, so the script cannot write it; the example shows what was written last time
    files:
    - path: report.md
      text: |
        # Report for week 51

        ## Done

        - The basket shipped at last.

        ## Next

        We turn to refunds.
- name: idle-agent
  kind: boundary
  about: the agent does nothing, so the checks must fail
  rules:
  - rule: stops
  stand_ins:
  - step: 1
    kind: hand-over
    title: Write report.md anew. The inputs do not determine the new text, so the script cannot write it; the example shows what was written last time
- name: dry-run
  kind: boundary
  about: --dry-run must change nothing
  dry_run: true
