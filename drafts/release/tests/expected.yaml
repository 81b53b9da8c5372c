# What each case of cases.yaml must give. `skillrec verify --update` rewrites this file.
normal:
  changes:
  - path: .git
    is: git
    text: |
      ref refs/heads/main
        is new commit 1
      ref refs/tags/v1.4.0
        is new commit 1
        annotation
        | Version 1.4.0
      new commit 1
        parent old commit 40bc8acc87d9 "Start"
        message
        | Release 1.4.0
        writes pyproject.toml (100644) as it is in the workspace
        writes tally.py (100644) as it is in the workspace
      index: nothing staged
  - path: pyproject.toml
    mode: '644'
    text: |
      [project]
      name = "tally"
      version = "1.4.0"
  - path: tally.py
    mode: '644'
    text: |
      __version__ = "1.4.0"
other-values:
  changes:
  - path: .git
    is: git
    text: |
      ref refs/heads/main
        is new commit 1
      ref refs/tags/v9.18.0
        is new commit 1
        annotation
        | Version 9.18.0
      new commit 1
        parent old commit {{@text}}
        message
        | Release 9.18.0
        writes pyproject.toml (100644) as it is in the workspace
        writes tally.py (100644) as it is in the workspace
      index: nothing staged
  - path: pyproject.toml
    mode: '644'
    text: |
      [project]
      name = "tally"
      version = "9.18.0"
  - path: tally.py
    mode: '644'
    text: |
      __version__ = "9.18.0"
