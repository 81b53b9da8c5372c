changes:
- path: -other $report.md
  mode: '644'
  from: other--report.md.txt
answer_from: answer.txt
