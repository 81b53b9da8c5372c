# shellcheck shell=bash
# Names each of the programs in "$@" that is not installed, and then goes no further.
for tool in "$@"; do
  command -v -- "$tool" >/dev/null || printf '%s\n' "$tool" >>"$SKILLREC_NOTES/missing"
done
if [ -e "$SKILLREC_NOTES/missing" ]; then exit 127; fi
