# shellcheck shell=bash
# Lists the files that git tracks, and those of them that hold uncommitted work.
set -e
git ls-files -z >"$SKILLREC_NOTES/tracked"
git diff --no-ext-diff --no-renames --name-only -z HEAD >"$SKILLREC_NOTES/changed"
