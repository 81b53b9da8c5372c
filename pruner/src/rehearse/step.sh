# shellcheck shell=bash
# Runs one imported step in the shell that the steps before it left, and notes how it leaves the shell in turn.

# shellcheck disable=SC2034 # The step's text uses it.
work_dir=$PWD top_dir=$PWD

skillrec_variables() {
  local skillrec_name
  for skillrec_name in $(compgen -v); do
    case $skillrec_name in
      skillrec_* | BASH* | EPOCH* | *RANDOM | SECONDS | LINENO | FUNCNAME | PIPESTATUS | DIRSTACK | *PWD | SHELLOPTS | HISTCMD | _) continue ;;
    esac
    printf '%s\0%s\0' "$skillrec_name" "${!skillrec_name-}"
    declare -p "$skillrec_name"
    printf '\0'
  done
}

skillrec_leave() {
  local skillrec_status=$? skillrec_index skillrec_path skillrec_made=()
  set +euf
  : >|"$SKILLREC_NOTES/phase"
  printf %s "$PWD" >|"$SKILLREC_NOTES/folder"
  IFS=$' \t\n' skillrec_variables >|"$SKILLREC_NOTES/after"
  {
    shopt -p
    umask -p
    declare -f
    printf 'cd %q\n' "$PWD"
    for ((skillrec_index = ${#DIRSTACK[@]} - 1; skillrec_index > 0; skillrec_index--)); do
      printf 'pushd -n %q\n' "${DIRSTACK[skillrec_index]}"
    done
    printf 'OLDPWD=%q skillrec_last_word=%q skillrec_last_status=%q\n' "${OLDPWD-}" "${skillrec_last_word-}" "$skillrec_status"
  } >|"$SKILLREC_NOTES/shell"
  shopt -s dotglob nullglob
  for skillrec_path in "$skillrec_temp"/*; do
    [[ $skillrec_mounted == */"${skillrec_path##*/}"/* ]] || skillrec_made+=("./${skillrec_path##*/}")
  done
  if [ ${#skillrec_made[@]} -gt 0 ]; then
    command -p tar -C "$skillrec_temp" -cf "$SKILLREC_NOTES/temp.tar" "${skillrec_made[@]}"
  fi
} 2>/dev/null

skillrec_temp=$TMPDIR
# The workspace or the home folder may lie in the temporary folder.
skillrec_mounted=$(shopt -s dotglob && cd "$TMPDIR" && printf /%s * && echo /)
skillrec_variables >"$SKILLREC_NOTES/before"
if [ -s "$SKILLREC_SUPPORT/temp.tar" ]; then
  tar -C "$TMPDIR" -xf "$SKILLREC_SUPPORT/temp.tar" 2>/dev/null
fi
skillrec_text=$(<"$SKILLREC_SUPPORT/shell")
skillrec_text=${skillrec_text//@SKILLREC_WORKSPACE@/$PWD}
skillrec_text=${skillrec_text//@SKILLREC_HOME@/$HOME}
eval "${skillrec_text//@SKILLREC_TEMP@/$TMPDIR}" >/dev/null 2>&1

skillrec_text=$(<"$SKILLREC_SUPPORT/command")
trap skillrec_leave EXIT
echo step >|"$SKILLREC_NOTES/phase"
# The step may read `$?` and `$_`, and so may the next.
skillrec_status() { return "$1"; }
eval 'skillrec_status "${skillrec_last_status:-0}" "${skillrec_last_word-}"'$'\n'"$skillrec_text"$'\n\n''skillrec_last_status=$? skillrec_last_word=$_
exit "$skillrec_last_status"'
