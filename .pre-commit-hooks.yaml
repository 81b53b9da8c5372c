# Each hook is given the staged files, and checks once each skill that holds one of them.
- id: skillrec-verify
  name: skillrec verify
  description: Check that each skill that a commit touches came through the gate, and replay its cases
  entry: skillrec verify --gate --staged
  language: rust
  files: (^|/)skills/[^/.][^/]*/
  require_serial: true

- id: skillrec-verify-installed
  name: skillrec verify
  description: The same, with the skillrec that is on PATH
  entry: skillrec verify --gate --staged
  language: system
  files: (^|/)skills/[^/.][^/]*/
  require_serial: true
