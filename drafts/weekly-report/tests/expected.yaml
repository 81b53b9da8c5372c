# What each case of cases.yaml must give. `skillrec verify --update` rewrites this file.
normal:
  changes:
  - path: report.md
    mode: '644'
    text: |
      # Report for week 51

      ## Done

      - The basket shipped at last.

      ## Next

      We turn to refunds.
other-values:
  changes:
  - path: rakimo.md
    mode: '644'
    text: '{{@lines}}'
