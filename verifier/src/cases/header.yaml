# The cases that `skillrec verify` replays. The result that each expects is in expected.yaml.
# To add one, append its name and its `files`, `setup` or `args`, then run `skillrec verify --update`:
#
# - name: one-row
#   files:
#     input.csv: "a,1\n"
