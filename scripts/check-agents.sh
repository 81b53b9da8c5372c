#!/usr/bin/env bash
# Installs Codex, Gemini CLI and OpenCode from npm into a throwaway home, and shows that each lists a promoted
# skill once, and no draft, fixture or old version. Only the install uses the network, and no key is involved.
# Usage: scripts/check-agents.sh [SKILLREC_BINARY]      (needs Node 20, npm, git and bubblewrap)
set -euo pipefail
cd "$(dirname "$0")/.."

if (($# == 0)); then cargo build --locked --quiet; fi
skillrec=$(realpath "${1:-target/debug/skillrec}")
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
project=$root/project
mkdir -p "$root"/{home,agents,bin} "$project"

echo "Installing the agents from npm into $root"
npm install --prefix "$root/agents" --cache "$root/npm-cache" --no-audit --no-fund --loglevel error \
  @openai/codex @google/gemini-cli opencode-ai
ln -s "$(command -v node)" "$root/bin/node"

at_home() { (cd "$project" && env -i HOME="$root/home" PATH="$root/bin:/usr/bin:/bin" LANG=C.UTF-8 "$@" </dev/null); }
# An agent gets no network, and can write only to the throwaway folder.
agent() {
  at_home "$(command -v bwrap)" --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp \
    --tmpfs /run --bind "$root" "$root" --chdir "$project" timeout 300 "$root/agents/node_modules/.bin/$1" "${@:2}"
}

# Each SKILL.md gets a word of its own, which is then counted in what the agents print.
# shellcheck disable=SC2016 # The backticks are Markdown.
skill_md() { printf -- '---\nname: %s\ndescription: Use when asked for %s.\n---\n\n```sh\nbash .agents/skills/%s/scripts/run.sh\n```\n' "$1" "$2" "$1"; }
draft() {
  local folder=$project/drafts/$1
  mkdir -p "$folder"/{scripts,tests} "$root/fixture"
  skill_md "$1" "$2" >"$folder/SKILL.md"
  skill_md fixture word-of-a-fixture >"$root/fixture/SKILL.md"
  tar czf "$folder/tests/start.tar.gz" -C "$root" fixture
  echo 'echo hello' >"$folder/scripts/run.sh"
  printf 'version: 1\nstart: start.tar.gz\nsteps: 1\ncases:\n- name: normal\n  expect:\n    answer: hello\n' >"$folder/tests/cases.yaml"
}

at_home git init --quiet
echo 'drafts = "drafts"' >"$project/skillrec.toml"
for word in word-of-an-old-version word-of-the-skill; do
  draft greet "$word"
  at_home "$skillrec" promote greet --yes | grep Promoted
done
draft personal word-of-the-users-skill
at_home "$skillrec" promote personal --user --yes | grep Promoted
draft unpromoted word-of-a-draft

# Gemini CLI loads a project's skills only in a folder that the user trusts.
mkdir -p "$root/home/.gemini"
printf '{"%s": "TRUST_FOLDER"}\n' "$project" >"$root/home/.gemini/trustedFolders.json"

status=0
printf '\n%-10s %-10s %-8s %-8s %-8s %-8s %s\n' agent version project user old draft fixture
# Codex lists names alone unless told otherwise, and an old version has the same name.
codex='codex -c features.omit_skill_descriptions=false debug prompt-input hi'
for listing in "$codex" 'gemini skills list' 'opencode debug skill'; do
  read -ra command <<<"$listing"
  agent "${command[@]}" >"$root/listing" 2>&1 || { cat "$root/listing" >&2 && status=1; }
  counts=()
  for word in the-skill the-users-skill an-old-version a-draft a-fixture; do
    counts+=("$({ grep -o "word-of-$word" "$root/listing" || true; } | wc -l)")
  done
  version=$(agent "${command[0]}" --version 2>/dev/null | grep -Eo '[0-9]+(\.[0-9]+)+' | tail -n 1)
  printf '%-10s %-10s %-8s %-8s %-8s %-8s %s\n' "${command[0]}" "$version" "${counts[@]}"
  [[ ${counts[*]} == '1 1 0 0 0' ]] || status=1
done
exit "$status"
