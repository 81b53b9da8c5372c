# shellcheck shell=bash
# Cuts the repository "$1" down to "$2" commits from each ref, and with "$3" set to the current branch alone.
# Commits keep their ids, since the repository is marked as shallow. Exits 3 if there is nothing to cut.
set -eo pipefail
export GIT_DIR=$PWD/$1 GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null
depth=$2
git() { command git -c core.fsmonitor=false -c core.hooksPath=/dev/null -c pack.threads=1 "$@"; }
objects() { git cat-file --batch-all-objects --batch-check | wc -l; }

before=$(objects)
if [ -n "$3" ]; then
  branch=$(git symbolic-ref -q HEAD || :)
  git for-each-ref --format='%(refname)' | { grep -vxF -- "$branch" || :; } | sed 's/^/delete /' |
    git update-ref --no-deref --stdin
fi
for tip in $(git rev-list --no-walk --all); do git rev-list --max-count="$depth" "$tip"; done | sort -u >"$TMPDIR/kept"
git rev-list --no-walk --parents --stdin <"$TMPDIR/kept" >"$TMPDIR/parents"
awk 'NR == FNR { kept[$1]; next } { for (i = 2; i <= NF; i++) if (!($i in kept)) { print $1; next } }' \
  "$TMPDIR/kept" "$TMPDIR/parents" >"$TMPDIR/shallow"
if [ -s "$TMPDIR/shallow" ]; then cat "$TMPDIR/shallow" >>"$GIT_DIR/shallow"; fi
rm -rf "$GIT_DIR"/{logs,ORIG_HEAD,FETCH_HEAD,COMMIT_EDITMSG} "$GIT_DIR"/objects/info/commit-graph*
git repack -adq --no-write-bitmap-index
git prune
[ "$(objects)" -lt "$before" ] || exit 3
