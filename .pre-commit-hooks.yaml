# Each hook is given the staged files, and checks once each skill that holds one of them.
- id: skillrec-verify
  name: skillrec verify
  description: Replay the test cases of the skills that a commit touches
  entry: skillrec verify
  language: rust
  files: (^|/)skills/[^/.][^/]*/
  require_serial: true

- id: skillrec-verify-installed
  name: skillrec verify
  description: The same, with the skillrec that is on PATH
  entry: skillrec verify
  language: system
  files: (^|/)skills/[^/.][^/]*/
  require_serial: true
