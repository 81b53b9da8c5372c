
# Flags.

skill_flags=() skill_variables=() skill_kinds=() skill_helps=()
skill_json='' skill_dry_run='' skill_yes='' skill_no_undo='' skill_any_branch='' skill_earlier_done='' skill_alone=''
skill_first=1 skill_last='' skill_allowed_paths=() skill_resume=() skill_resumed=''

# takes FLAG VARIABLE KIND DEFAULT HELP: declares an input. KIND is `text`, `path`, or either after `computed-`.
takes() {
  skill_flags+=("$1") skill_variables+=("$2") skill_kinds+=("$3") skill_helps+=("$5")
  printf -v "$2" %s "$4"
}

read_flags() {
  local skill_word
  exec 9>&1 8>&2
  note_for_replay phase wrapper
  load_parts
  skill_words=("$@") skill_outputs=() skill_failed='' skill_began=${EPOCHREALTIME:-} skill_count=0
  while declare -F "step_$((skill_count + 1))" >/dev/null; do skill_count=$((skill_count + 1)); done
  trap at_exit EXIT
  for skill_word in "$@"; do [ "$skill_word" != --json ] || skill_json=1; done
  while [ $# -gt 0 ]; do
    case $1 in --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;; esac
    if read_input "$@"; then
      shift 2
      continue
    fi
    # shellcheck disable=SC2034 # calls.sh reads what follows `--`.
    case $1 in
      --from) has_value "$@" && skill_first=$2 && shift ;;
      --step) has_value "$@" && skill_first=$2 skill_alone=1 && shift ;;
      --time-limit) has_value "$@" && skill_time_limit=$2 skill_wait_limit=$2 && shift ;;
      --allow) has_value "$@" && skill_allowed_paths+=("$2") && shift ;;
      --dry-run) skill_dry_run=1 ;;
      --yes) skill_yes=1 ;;
      --no-undo) skill_no_undo=1 ;;
      --any-branch) skill_any_branch=1 ;;
      --earlier-done) skill_earlier_done=1 ;;
      --json) ;;
      # What follows is for the program or the skill that handed over.
      --) shift && skill_resume=("$@") skill_resumed=1 && break ;;
      -h | --help) trap - EXIT && print_help && exit 0 ;;
      *) stop 2 'unknown argument %s; --help lists the flags' "$1" ;;
    esac
    shift
  done
  # After a hand-over at the last step, the step to go on with is one past it.
  if [[ ! $skill_first =~ ^[1-9][0-9]{0,5}$ ]] || [ "$skill_first" -gt $((skill_count + 1 - ${skill_alone:-0})) ]; then
    stop 2 'there is no step %s: the steps are 1 to %s' "$skill_first" "$skill_count"
  fi
  skill_last=$skill_count
  [ -z "$skill_alone" ] || skill_last=$skill_first
  phrase 'a whole number'
  need_form --time-limit "$skill_time_limit" '^[1-9][0-9]*$' "$skill_phrase"
  case $skill_here/ in "$skill_dir"/*) stop 2 'run this in the folder to work on, not inside the skill' ;; esac
  skill_temp=$(mktemp -d "$skill_temps/skillrec-run.XXXXXX") || stop 2 'cannot make a temporary folder'
  trap "stop 1 'interrupted'" HUP INT TERM PIPE
  [ -z "$skill_json$skill_has_result" ] || exec >&2
  take_lock
  need_stopped_run
}

# read_input FLAG VALUE: fails if FLAG is none of the skill's own.
read_input() {
  local skill_at skill_value=${2:-}
  for skill_at in "${!skill_flags[@]}"; do
    [ "$1" = "${skill_flags[skill_at]}" ] || continue
    has_value "$@"
    [[ ${skill_kinds[skill_at]} != *path ]] || skill_value=$(as_path "$2")
    printf -v "${skill_variables[skill_at]}" %s "$skill_value"
    return
  done
  return 1
}

has_value() {
  [ -n "${2:-}" ] || stop 2 '%s needs a value' "$1"
  case $2 in *$'\n'*) stop 2 '%s must be one line' "$1" ;; esac
}

# No program may take a path for an option.
as_path() {
  case $1 in
    -*) printf './%s' "$1" ;;
    \~/*) printf '%s' "$HOME/${1#*/}" ;;
    ?*/) printf '%s' "${1%/}" ;;
    *) printf '%s' "$1" ;;
  esac
}

help_line() {
  phrase "${@:2}"
  printf '  %-22s %s\n' "$1" "$skill_phrase"
}

print_help() {
  local line
  phrase 'Usage: bash run.sh [FLAG VALUE]...'
  printf '%s\n\n' "$skill_about" "$skill_phrase"
  for line in "${skill_helps[@]}"; do printf '  %s\n' "$line"; done
  help_line --dry-run 'show the commands, and change nothing'
  help_line --json 'print the result as JSON'
  help_line --yes 'allow the steps that act outside this folder'
  help_line '--from N' 'go on at step N, after a run that stopped there'
  help_line '--step N' 'run step N alone'
  help_line '--time-limit N' 'the seconds that a step which reaches outside may take (default: %s)' "$skill_time_limit"
  help_line --help 'print this'
  phrase 'A refusal names one of these if it applies:'
  printf '\n%s\n' "$skill_phrase"
  help_line '--allow PATH' 'let the task commit or discard the changes in PATH'
  help_line --any-branch 'work on another branch than the recorded one'
  help_line --no-undo 'save nothing, and so put nothing back after a failure'
  help_line --earlier-done 'with --from: the earlier steps were done in another way'
  phrase 'Exit status: 0 done, 1 a step failed, 2 an input is wrong or missing, 3 --yes is missing, 4 the next step is yours'
  printf '\n%s\n' "$skill_phrase"
}
