changes:
- path: report.md
  mode: '644'
  from: report.md.txt
answer_from: answer.txt
