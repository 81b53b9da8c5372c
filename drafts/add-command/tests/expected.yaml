# What each case of cases.yaml must give. `skillrec verify --update` rewrites this file.
normal:
  changes:
  - path: cli.py
    mode: '644'
    diff: |
      @ 2
      +from commands.show_cart import ShowCart
      @ 5
      +    ShowCart,
  - path: commands/show_cart.py
    mode: '644'
    text: |
      class ShowCart:
          name = "show-cart"
other-values:
  changes:
  - path: cli.py
    mode: '644'
    diff: |
      @ 1
      +{{@any order}}
      @ 2
      +from commands.sola_upup import SolaUpup
      @ 5
      +    SolaUpup,
  - path: commands/sola_upup.py
    mode: '644'
    text: |
      class SolaUpup:
          name = "sola-upup"
