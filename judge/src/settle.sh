# shellcheck shell=bash
# Puts these paths into the last commit, as if they had always been so.
set -e
old=$(git rev-parse HEAD)
tree=$(export GIT_INDEX_FILE=$TMPDIR/index && git read-tree HEAD && git update-index --add --remove -- "$@" && git write-tree)
new=$(git cat-file commit HEAD | sed "1s/.*/tree $tree/" | git hash-object -t commit -w --stdin)
git update-index --add --remove -- "$@"
if grep -qs "$old" .git/shallow; then echo "$new" >>.git/shallow; fi
git for-each-ref --points-at "$old" --format="%(if)%(symref)%(then)%(else)update %(refname) $new%(end)" | sed '/^$/d' | git update-ref --stdin
git update-ref HEAD "$new"
