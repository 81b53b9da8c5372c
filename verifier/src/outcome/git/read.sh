# shellcheck shell=bash
# Writes the facts of the repository "$1" into the notes, with plumbing commands only, whose output no setting changes.
# With "$2" set, it adds the commits that the ids in $SKILLREC_SUPPORT/old, each led by ^, do not reach.
command -v git >/dev/null || exit 127
set -eo pipefail
export GIT_DIR=$PWD/$1 GIT_WORK_TREE=$PWD LC_ALL=C
export GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null GIT_NO_REPLACE_OBJECTS=1 GIT_NO_LAZY_FETCH=1
out=$SKILLREC_NOTES
git() { command git -c core.fsmonitor=false -c core.quotePath=false -c i18n.logOutputEncoding=UTF-8 "$@"; }
commit=%x00%H%x00%T%x00%P%x00%an%x00%ae%x00%cn%x00%ce%x00%B%x00

git for-each-ref \
  --format='%00%(refname)%00%(symref)%00%(objectname)%00%(*objectname)%00%(if)%(tag)%(then)%(contents)%(end)%00' >"$out/refs"
git symbolic-ref -q HEAD >"$out/head" || git rev-parse HEAD >"$out/head"
git rev-list --all --no-walk --format="$commit" >"$out/known"
{
  git config --file "$GIT_DIR/config" --list || :
  sed -n 's/^[^#]/exclude=&/p' "$GIT_DIR/info/exclude" 2>/dev/null || :
  for state in MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG rebase-merge rebase-apply shallow; do
    if [ -e "$GIT_DIR/$state" ]; then echo "state=$state"; fi
  done
  if [ -s "$GIT_DIR/logs/refs/stash" ]; then echo "stashes=$(grep -c '' "$GIT_DIR/logs/refs/stash")"; fi
} >"$out/settings"
: >"$out/staged"
if [ -e "$GIT_DIR/index" ]; then
  base=$(git rev-parse -q --verify HEAD || git hash-object -t tree /dev/null)
  git diff-index --cached --raw --no-renames --ignore-submodules=none "$base" >"$out/staged"
fi

if [ -z "$2" ]; then
  git rev-list --all --max-count=1000 --format='%x00%an <%ae>%x00' >"$out/authors"
  exit
fi

old=$SKILLREC_SUPPORT/old
git rev-list --ignore-missing --all --stdin --boundary --format="$commit" <"$old" >>"$out/known"
git rev-list --ignore-missing --all --stdin --parents <"$old" | cut -d' ' -f1,2 >"$out/new"

# Past these limits, as after a clone, commits are given by their trees' ids and files by their blobs'.
: >"$out/changes"
if [ "$(wc -l <"$out/new")" -le 200 ]; then
  git diff-tree --stdin --always --root -r --raw --no-renames --ignore-submodules=none <"$out/new" >"$out/changes"
fi
awk '/^:/ && $2 ~ /^1[02]0/ && $4 !~ /^0+$/ { print $4 }' "$out/staged" "$out/changes" | sort -u |
  git cat-file --batch-check |
  awk '$2 == "blob" && $3 <= 1000000 { ids[++n] = $1; size += $3 }
       END { if (size <= 8000000) for (i = 1; i <= n; i++) print ids[i] }' |
  git cat-file --batch >"$out/blobs"
