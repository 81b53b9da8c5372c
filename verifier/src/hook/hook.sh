# shellcheck shell=bash
# Sourced by a skill's dispatcher in place of step "$1". It writes down how the step was called, then supplies what
# the step gave when it was recorded. The verdict on the call is made outside the sandbox.

skillrec_data=$SKILLREC_SUPPORT/hook/$1
skillrec_names=()
if [ -f "$skillrec_data/arguments" ]; then
  while IFS= read -r skillrec_name; do skillrec_names+=("$skillrec_name"); done <"$skillrec_data/arguments"
fi

# One call is seven fields, then a name and a value for each argument, each ended by NUL. Both bodies are printed by
# this bash, so that layout and comments do not count as edits.
[[ $1 == agent-* ]] || {
  printf '%s\0' "$1" "${SKILLREC_DONE-unknown}"
  declare -F || :
  printf '\0'
  declare -f "step_$1" || :
  printf '\0'
  # shellcheck source=/dev/null
  (unset -f "step_$1" && . "$skillrec_data/body.sh" && declare -f "step_$1") 2>/dev/null || :
  printf '\0%s\0%s\0' "$PWD" "${#skillrec_names[@]}"
  for skillrec_name in ${skillrec_names[@]+"${skillrec_names[@]}"}; do
    printf '%s\0%s\0' "$skillrec_name" "${!skillrec_name-}"
  done
} >>"$SKILLREC_NOTES/stand-ins"

if [ ! -d "$skillrec_data" ]; then
  echo "step $1 has no stand-in in this case" >&2
  return 125
fi

# The script may have changed PATH, or the case may hide a tool; `command -p` finds the system's own.
skillrec_folder() { command -p mkdir -p -- "$2" && command -p chmod -- "$1" "$2"; }
skillrec_delete() { command -p rm -rf -- "$1"; }
skillrec_clear() { command -p mkdir -p -- "${1%/*}" && skillrec_delete "$1"; }
skillrec_link() { skillrec_clear "$2" && command -p ln -s -- "$1" "$2"; }
skillrec_file() { skillrec_clear "$3" && skillrec_content "$skillrec_data/$2" "$3" && command -p chmod -- "$1" "$3"; }

# skillrec_run_offline STEP PHASE: runs the step for its files. Its output and its status are those of a refused connection.
skillrec_run_offline() {
  local skillrec_phase=''
  read -r skillrec_phase 2>/dev/null <"$SKILLREC_NOTES/phase" || :
  echo "$2" >|"$SKILLREC_NOTES/phase"
  (
    # Without SKILLREC_HOOK, the step's function has been replaced by a call of this file.
    # shellcheck source=/dev/null
    [ -n "${SKILLREC_HOOK-}" ] || . "$skillrec_data/body.sh"
    "step_$1"
  ) >/dev/null 2>&1 || :
  echo "$skillrec_phase" >|"$SKILLREC_NOTES/phase"
}

# A recorded push moved a remote-tracking ref to the recorded commit. The replay's commit has another id, so the ref
# goes to the local branch of the same name, or else to HEAD.
skillrec_content() {
  local id='' repository=${2%%/refs/remotes/*} branch=${2#*/refs/remotes/*/}
  if [ "$repository" != "$2" ]; then read -r id <"$1" || :; fi
  if [[ $id =~ ^[0-9a-f]{40,64}$ ]] && [ -d "$repository/objects" ] &&
    ! git --git-dir="$repository" cat-file -e "$id" 2>/dev/null; then
    git --git-dir="$repository" rev-parse -q --verify "refs/heads/$branch" >"$2" ||
      git --git-dir="$repository" rev-parse HEAD >"$2"
  else
    command -p cat -- "$1" >"$2"
  fi
}

# shellcheck source=/dev/null
. "$skillrec_data/supply.sh"
