# Frozen: every later skillrec must still read this.
version: 2
subfolder: docs
tests_home: true
clock: 2026-05-15T10:20:30.5Z
packages:
- {language: python, name: yaml, program: ~/venv/bin/python, install: pip install PyYAML}
- {language: node, name: marked, install: npm install -g marked}
toolchains: [venv]
git:
  settings: [[alias.co, checkout]]
  ignore: "*.swp\n"
doubts: [step 1 could not see a file]
steps: 2
cases:
- name: normal
  status: 4
  clock: 2026-06-01T00:00:00Z
  env: {REGION: south}
  expect:
    changes: [{path: ~/.toolrc, text: "on\n"}]
  stand_ins:
  - step: 1
    kind: not-understood
    reason: it read a device
    body: tool setup
    home_files: [{path: .toolrc, text: "on\n"}]
- name: dry-run
  dry_run: true
