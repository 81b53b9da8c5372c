
# What is checked before any step runs.

need_value() {
  [ -n "$2" ] || stop 2 '%s is required' "$1"
}

need_found() {
  [ -n "$2$skill_dry_run" ] || stop 2 'the value of %s could not be worked out here; give it with that flag' "$1"
}

# need_form FLAG VALUE PATTERN WHAT
need_form() {
  [[ -z $2 || $2 =~ $3 ]] || stop 2 '%s must be %s, not %s' "$1" "$4" "$2"
}

# need_file PATH [FLAG]
need_file() {
  [ ! -e "$1" ] || return 0
  [ -z "${2:-}" ] || stop 2 '%s does not exist; %s names another' "$1" "$2"
  stop 2 '%s does not exist' "$1"
}

need_files() {
  [ -e "${1:-}" ] || stop 2 'no file matches %s' "${1:-*}"
}

# need_different INPUT OUTPUT
need_different() {
  [ ! "$1" -ef "$2" ] || stop 2 '%s is an input, and would be overwritten' "$2"
}

# need_outside INPUT_FOLDER OUTPUT
need_outside() {
  if [ -f "$2" ] && lies_in "$(find_real "$2" && echo "$skill_real")" "$1"; then
    stop 2 '%s is an input, and would be overwritten' "$2"
  fi
}

# lies_in ABSOLUTE_PATH PLACE...: whether the path is one of the places, or lies below one.
lies_in() {
  local path=$1 place
  while [ -n "$path" ]; do
    for place in "${@:2}"; do [ ! "$path" -ef "$place" ] || return 0; done
    path=${path%/*}
  done
  return 1
}

need_absent() {
  ! is_there "$1" || stop 2 '%s exists already, and this task must not replace it: move it away, or choose another name' "$1"
}

need_tool() {
  command -v "$1" >/dev/null || stop 2 '%s is not installed, or not on PATH' "$1"
}

# need_module PYTHON MODULE INSTALL
need_module() {
  "$1" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$2" ||
    stop 2 '%s lacks the module %s: %s' "$1" "$2" "$3"
}

need_variable() {
  [ -n "${!1:-}" ] || stop 2 'the environment variable %s is not set' "$1"
}

skill_targets=()

# need_consent STEP
need_consent() {
  if [ -n "$skill_yes$skill_dry_run" ] || ! will_run "$1"; then return 0; fi
  skill_phrase=''
  [ -z "${skill_targets[$1]:-}" ] || phrase ' (its target:%s)' "${skill_targets[$1]}"
  stop 3 'step %s changes something outside this folder: see it with --dry-run, then add --yes%s' "$1" "$skill_phrase"
}
