changes:
- path: .git
  is: git
  from: git.txt
- path: pyproject.toml
  mode: '644'
  from: pyproject.toml.txt
- path: tally.py
  mode: '644'
  from: tally.py.txt
