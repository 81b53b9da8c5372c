#!/usr/bin/env bash
# Installs what the tests need, then checks formatting and lints, and runs every test.
# Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."

# The tests clear the environment, so only programs in the system's folders count.
installed() { PATH=/usr/local/bin:/usr/bin:/bin bash -c "$1" >/dev/null 2>&1; }

install_system_packages() {
  local package probe missing=()
  while read -r package probe; do
    [[ -z $package || $package == \#* ]] || installed "$probe" || missing+=("$package")
  done <scripts/test-packages.txt
  if ((${#missing[@]} == 0)); then return; fi

  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    echo "The tests need these Debian packages, and installing them needs root:" >&2
    echo "  sudo apt-get update && sudo apt-get install -y --no-install-recommends ${missing[*]}" >&2
    exit 2
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# The format's reference validator, which the tests compare with, and Python's linters. They stay in the build folder.
venv=$PWD/target/validator
install_python_tools() {
  if ! "$venv/bin/agentskills" --version >/dev/null 2>&1 || [[ ! -x $venv/bin/ruff || ! -x $venv/bin/mypy ]]; then
    /usr/bin/python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check skills-ref==0.1.1 ruff==0.17.8 mypy==2.5.0
  fi
  mkdir -p target/test-bin
  ln -sf "$venv/bin/agentskills" target/test-bin/
  export PATH=$PWD/target/test-bin:$PATH
}

# Drafts hold recorded commands as they were typed, and templates are not shell until they are rendered.
shell_files() {
  find . \( -name target -o -name .git -o -path ./drafts -o -path ./prompts \) -prune -o \
    -type f \( -name '*.sh' -o -name '*.bash' -o -path ./.ci/run \) -print0
}

install_system_packages
install_python_tools
cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
cargo clippy --version >/dev/null 2>&1 || rustup component add clippy

cargo fmt --all --check
shell_files | xargs -0 shellcheck
# These files are shipped as one, and share their variables.
cat prompts/draft/runtime/core/*.sh | shellcheck --shell=bash -
shellcheck prompts/draft/runtime/*.sh
"$venv/bin/ruff" format --check
"$venv/bin/ruff" check
"$venv/bin/mypy" --strict --cache-dir target/mypy bench scripts/*.py scripts/agents tests/cli/services/*.py
cargo clippy --locked --workspace --all-targets -- -D warnings
# Many tests wait for a terminal, so one more than there are cores keeps them busy.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(($(nproc) + 1))}
cargo test --locked --workspace --no-fail-fast "$@"
