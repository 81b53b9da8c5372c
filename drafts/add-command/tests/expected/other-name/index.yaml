changes:
- path: cli.py
  mode: '644'
  from: cli.py.txt
- path: commands/zoqa_ukix.py
  mode: '644'
  from: commands-zoqa_ukix.py.txt
