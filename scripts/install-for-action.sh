#!/usr/bin/env bash
# Puts skillrec on the PATH of a GitHub job: from the release that the Action's ref names, or else built from source.
set -euo pipefail
if command -v skillrec >/dev/null; then exit 0; fi
# The caller's rust-toolchain.toml and .cargo/config.toml count only in the caller's folders.
cd "$(dirname "$0")/.."
prefix=$RUNNER_TEMP/skillrec
setting() { sed -n "s/^$1 = \"\(.*\)\"\$/\1/p" Cargo.toml | head -n 1; }
archive=skillrec-$(setting version)-$(uname -m)-unknown-linux-gnu.tar.gz
release=${GITHUB_SERVER_URL:-}/${REPOSITORY:-}/releases/download/${REF:-}

mkdir -p "$prefix"
if [[ $(uname -s) == Linux ]] &&
  (cd "$prefix" && curl --fail --silent --location --retry 2 --remote-name-all "$release/$archive" "$release/$archive.sha256") &&
  [[ -f $prefix/$archive ]]; then
  (cd "$prefix" && sha256sum --check --quiet "$archive.sha256" && tar --extract --file "$archive" --strip-components=1)
else
  if command -v rustup >/dev/null; then
    RUSTUP_TOOLCHAIN=$(setting rust-version)
    export RUSTUP_TOOLCHAIN
    rustup toolchain install --profile minimal --no-self-update "$RUSTUP_TOOLCHAIN"
  fi
  cargo install --locked --path . --root "$prefix"
fi
echo "$prefix/bin" >>"$GITHUB_PATH"
