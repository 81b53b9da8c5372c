# Frozen: every later skillrec must still read this.
version: 1
recorded: 2026-05-15T10:20:30Z
local: [rsync, "127.0.0.1:8000"]
calls:
- step: 1
  request: |
    (http)
    argument GET
    argument https://example.com/prices?day={{@clock %F}}
  http_status: 200
  headers: [[content-type, text/csv]]
  stdout: "a,4{{@cr}}\n"
- step: 2
  changes: true
  request: |
    psql
    argument --file=load.sql
    argument -olog.txt
    variable PGHOST=db
    input
      | a,4
    file in argument 1
      | \copy prices from pstdin
  reads_input: true
  input_bytes: 4
  uploads: [{argument: 0, prefix: --file=}]
  exit: 3
  stderr: "NOTICE: slow\n"
  downloads: [{to: {argument: 1, prefix: -o}, mode: "644", content: "COPY 1\n"}]
