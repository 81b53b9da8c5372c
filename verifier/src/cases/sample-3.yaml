version: 3
history:
  branch: main
  commits:
  - {message: Earlier work 1, refs: {tags/v1: A tag, remotes/origin/main: null}}
  - {message: Add a cart, author: Ana <ana@example.com>, date: '2026-05-15T10:20:30Z'}
  status: {dist: '!!'}
  settings: [[remote.origin.url, 'https://example.com/shop']]
cases:
- name: normal
  differs:
  - {path: notes.txt, text: "one\ntwo\n", modified: '2026-05-15T10:20:30Z'}
  - {path: dist, is: folder, mode: '755'}
  expect:
    changes:
    - {path: notes.txt, diff: "@ 2\n-two\n+three\n"}
- name: other-branch
  history: {branch: topic, commits: [message: Start]}
  calls: {version: 1, recorded: '2026-05-15T10:20:30Z', calls: [{step: 1, request: "curl\n", exit: 22}]}
