# shellcheck shell=bash
# Notes what each of the programs in "$@" says of its version, in the order given.
index=0
for tool in "$@"; do
  note=$SKILLREC_NOTES/version-$((index++))
  for flag in --version "-W version" -V; do
    # shellcheck disable=SC2086 # mawk's flag is two words.
    if said=$(timeout 10 "$tool" $flag 2>/dev/null); then
      printf '%s\n' "${said:0:1000}" >"$note"
      break
    fi
  done
done
