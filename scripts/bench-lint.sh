#!/usr/bin/env bash
# Times `skillrec lint` beside the format's reference validator, called in one Python process, in turns.
# Usage: scripts/bench-lint.sh SKILLREC_BINARY FOLDER_OF_SKILLS      (needs `pip install skills-ref`)
set -euo pipefail
skillrec=$1 skills=$2 rounds=9
times=$(mktemp -d)
trap 'rm -rf "$times"' EXIT

# The validator is handed its list of skills; skillrec has to find them.
find "$skills" -name SKILL.md -printf '%h\n' >"$times/list"
reference() {
  python3 -c 'import sys, skills_ref; [skills_ref.validate(line[:-1]) for line in sys.stdin]' <"$times/list"
}
format_only() { "$skillrec" lint --strict --format-only "$skills" || (($? == 1)); }
all_rules() { "$skillrec" lint --strict "$skills" || (($? == 1)); }

TIMEFORMAT=%R
for ((round = 0; round < rounds; round++)); do
  for job in reference format_only all_rules; do
    { time "$job" >/dev/null 2>&3; } 3>&2 2>>"$times/$job"
  done
done

echo "$(wc -l <"$times/list") skills, $rounds rounds"
peer=$(sort -n "$times/reference" | sed -n "$((rounds / 2 + 1))p")
for job in reference format_only all_rules; do
  sort -n "$times/$job" | awk -v job="$job" -v peer="$peer" '{ t[NR] = $1 } END {
    median = t[int(NR / 2) + 1]
    printf "%-12s median %.3f s (%.3f to %.3f), %.1f times as fast\n", job, median, t[1], t[NR], peer / median }'
done
