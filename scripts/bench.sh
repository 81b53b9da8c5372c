#!/usr/bin/env bash
# Builds skillrec, installs its peers under target/, and runs the benchmark. `--help` lists the rows.
# SKILLREC=PATH measures that binary instead of building one.
set -euo pipefail
skillrec=${SKILLREC:+$(realpath "$SKILLREC")}
cd "$(dirname "$0")/.."
tools=$PWD/target/bench

for program in bwrap git script /usr/bin/time python3; do
  if ! command -v "$program" >/dev/null; then
    echo "The benchmark needs $program. On Debian: apt-get install bubblewrap git bsdutils time python3-venv" >&2
    exit 2
  fi
done

if [[ ! -x $tools/python/bin/asciinema ]]; then
  python3 -m venv --clear "$tools/python"
  "$tools/python/bin/pip" install --quiet --disable-pip-version-check skills-ref==0.1.1 asciinema==2.4.0
fi
if [[ -z $skillrec ]]; then
  cargo build --release --locked
  skillrec=${CARGO_TARGET_DIR:-target}/release/skillrec
fi

PATH=$tools/python/bin:$PATH exec "$tools/python/bin/python" -B -m bench --binary "$skillrec" "$@"
