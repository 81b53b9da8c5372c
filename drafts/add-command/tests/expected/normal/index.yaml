changes:
- path: cli.py
  mode: '644'
  from: cli.py.txt
- path: commands/show_cart.py
  mode: '644'
  from: commands-show_cart.py.txt
