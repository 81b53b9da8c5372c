name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

env:
  # A newer clippy must not turn an old commit red.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install --profile minimal --component clippy,rustfmt --no-self-update "$RUSTUP_TOOLCHAIN"
      - name: Install what the tests need
        run: |
          sudo apt-get update
          awk '!/^#/ { print $1 }' scripts/test-packages.txt | xargs sudo apt-get install -y --no-install-recommends
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  archive:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install --profile minimal --no-self-update "$RUSTUP_TOOLCHAIN"
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends python3-venv
      - run: scripts/archive.sh dist
      - run: cargo package --workspace --locked
      - uses: actions/upload-artifact@v7
        with:
          name: skillrec
          path: dist/
          if-no-files-found: error

  # The Action takes its binary from here.
  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [test, archive]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: skillrec
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes skillrec-*
        env:
          GH_TOKEN: ${{ github.token }}
