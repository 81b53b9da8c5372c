# Frozen: every later skillrec must still read this.
version: 1
folder: shop
locale: C.UTF-8
time_zone: Europe/Berlin
umask: "027"
env: {REGION: north}
ignore: ["*.log"]
tools: [jq]
borrowed:
- path: node_modules
  lock: package-lock.json
  hash: af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262
  install: npm ci
steps: 2
cases:
- name: normal
  kind: normal
  about: the recording
  args: [--input, in.csv]
  expect:
    changes:
    - {path: "report-{{@clock %F}}.txt", mode: "640", text: "total 3\n"}
    - {path: latest, is: link, text: reports}
    - {path: old, is: deleted}
    answer: "3\n"
  stand_ins:
  - step: 1
    kind: external
    title: Download the prices
    body: curl -o prices.json "$url"
    arguments: {url: "https://example.com/prices"}
    stdout: "saved\n"
    exit: 0
    files: [{path: prices.json, mode: "640", text: "[]\n"}]
    temp_files: [{path: cache, is: folder}]
    variables: {etag: abc}
- name: windows-input
  files: {in.csv: "a,1{{@cr}}\n"}
  setup: touch flag
- name: no-jq
  kind: error
  without_tools: [jq]
- name: not-confirmed
  kind: error
  unconfirmed: true
