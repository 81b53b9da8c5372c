name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install what the tests need
        run: |
          sudo apt-get update
          awk '!/^#/ { print $1 }' scripts/test-packages.txt | xargs sudo apt-get install -y --no-install-recommends
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  archive:
    # The oldest image, since the binary needs a glibc at least as new as the one that it was built with.
    runs-on: ubuntu-22.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends bubblewrap
      - run: scripts/archive.sh dist
      - run: cargo package --workspace --locked
      - uses: actions/upload-artifact@v4
        with:
          name: skillrec
          path: dist/
          if-no-files-found: error
