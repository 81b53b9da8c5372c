# shellcheck shell=bash
# Writes what a made-up history may need of the workspace's repository into the notes. Each field ends with a zero byte.
set -e
export LC_ALL=C GIT_NO_LAZY_FETCH=1
out=$SKILLREC_NOTES
git() { command git --no-optional-locks -c core.fsmonitor=false -c i18n.logOutputEncoding=UTF-8 "$@"; }

git status --porcelain -z --no-renames --untracked-files=normal --ignored=matching --ignore-submodules >"$out/status"
git config --local --list -z >"$out/settings"
git symbolic-ref -q HEAD >"$out/branch" || :
git for-each-ref --sort=creatordate \
  --format='%00%(refname)%00%(objectname)%00%(*objectname)%00%(if)%(tag)%(then)%(contents:subject)%(end)%00' >"$out/refs"
git rev-parse -q --verify HEAD >/dev/null || exit 0
git rev-list --max-count=200 --format='%x00%H%x00%P%x00%at%x00%an <%ae>%x00%B%x00' HEAD >"$out/commits"
git rev-list --max-count=1000 HEAD >"$out/ancestors"
