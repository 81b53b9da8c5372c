#!/usr/bin/env bash
# Type-checks the workspace for macOS and for Linux on Arm. Nothing is linked or run.
# The standard libraries come from rustup, or else with a whole toolchain from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."
targets=(aarch64-apple-darwin aarch64-unknown-linux-gnu)
conda_version=1.94.0
toolchain=$PWD/target/cross/toolchain

if [[ ! -x $toolchain/bin/cargo ]] && ! rustup target add "${targets[@]}" 2>/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Checking other targets needs: rustup target add ${targets[*]}" >&2
    exit 2
  fi
  packages=(rust "${targets[@]/#/rust-std-}")
  micromamba create --quiet --yes --prefix "$toolchain" --channel conda-forge --no-deps "${packages[@]/%/=$conda_version}"
fi
if [[ -x $toolchain/bin/cargo ]]; then PATH=$toolchain/bin:$PATH; fi

# The C parts are not checked, so they need no cross compiler.
for target in "${targets[@]}"; do export "CC_${target//-/_}=$PWD/scripts/empty-cc.sh"; done
cargo check --locked --workspace --keep-going --target-dir target/cross "${targets[@]/#/--target=}"
