# shellcheck shell=bash disable=SC2034,SC2154
# skillrec's runtime. run.sh holds all that is particular to the task, and nothing here is.
# The source, with its comments, is prompts/draft/runtime/ in skillrec's repository.
unset CDPATH GLOBIGNORE GREP_OPTIONS TAR_OPTIONS
set +eCfua -E
skill_dir=$(cd -- "${BASH_SOURCE[0]%/*}/.." && pwd -P) || exit 2
work_dir=$PWD
skill_path=$PATH
skill_project=$(pwd -P) || exit 2
skill_here=$skill_project
while [ -n "$skill_project" ] && [ ! -e "$skill_project/.git" ]; do skill_project=${skill_project%/*}; done
skill_project=${skill_project:-$skill_here}
skill_temps=${TMPDIR:-/tmp}
[[ $skill_temps == /* ]] || skill_temps=$work_dir/$skill_temps
skill_temps=${skill_temps%/}
skill_about=''           # the task, in one line
skill_has_result=''      # stdout is for an answer or a hand-over alone
skill_pipefail=-o        # +o if only the last program of a pipeline can fail it
skill_time_limit=300     # the seconds that a step which reaches outside may take
skill_carried=''         # the variables that such steps set
skill_played=''          # those of such steps whose calls a test replay answers one by one
skill_calling=''         # the steps that only call another skill
skill_dependencies=()    # the names of folders that can be installed again, and so are not saved
skill_wait_limit=60
skill_step='' skill_why='' skill_temp='' skill_example=''
command -v cksum >/dev/null || cksum() { md5sum; }
phrase() {
  skill_phrase=$1
  ! declare -F translate >/dev/null || translate
  shift
  # shellcheck disable=SC2059 # Every format is written in the runtime.
  printf -v skill_phrase -- "$skill_phrase" "$@"
}
tell() {
  phrase "$@"
  printf '%s\n' "$skill_phrase" >&8
}
because() {
  phrase "$@"
  skill_why=$skill_phrase
}
is_there() {
  [ -e "$1" ] || [ -L "$1" ]
}
find_real() {
  local folder=$1 rest=''
  [[ $folder == /* ]] || folder=$work_dir/$folder
  case $folder in */ | */. | */..) ;; *) rest=/${folder##*/} folder=${folder%/*} ;; esac
  until cd -P -- "$folder/" 2>/dev/null; do
    case ${folder##*/} in '' | .) ;; *) rest=/${folder##*/}$rest ;; esac
    folder=${folder%/*}
  done
  skill_real=${PWD%/}$rest
}
note_for_replay() {
  [ -z "${SKILLREC_NOTES:-}" ] || [ -n "${SKILLREC_CALLED:-}" ] || echo "$2" >|"$SKILLREC_NOTES/$1"
}
load_parts() {
  local skill_part
  for skill_part in "$skill_dir"/scripts/runtime-*.sh; do
    # shellcheck source=/dev/null
    [ ! -f "$skill_part" ] || . "$skill_part"
  done
}
skill_flags=() skill_variables=() skill_kinds=() skill_helps=()
skill_json='' skill_dry_run='' skill_yes='' skill_no_undo='' skill_any_branch='' skill_earlier_done='' skill_alone=''
skill_first=1 skill_last='' skill_allowed_paths=() skill_resume=() skill_resumed=''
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
      --) shift && skill_resume=("$@") skill_resumed=1 && break ;;
      -h | --help) trap - EXIT && print_help && exit 0 ;;
      *) stop 2 'unknown argument %s; --help lists the flags' "$1" ;;
    esac
    shift
  done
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
need_value() {
  [ -n "$2" ] || stop 2 '%s is required' "$1"
}
need_found() {
  [ -n "$2$skill_dry_run" ] || stop 2 'the value of %s could not be worked out here; give it with that flag' "$1"
}
need_form() {
  [[ -z $2 || $2 =~ $3 ]] || stop 2 '%s must be %s, not %s' "$1" "$4" "$2"
}
need_file() {
  [ ! -e "$1" ] || return 0
  [ -z "${2:-}" ] || stop 2 '%s does not exist; %s names another' "$1" "$2"
  stop 2 '%s does not exist' "$1"
}
need_files() {
  [ -e "${1:-}" ] || stop 2 'no file matches %s' "${1:-*}"
}
need_different() {
  [ ! "$1" -ef "$2" ] || stop 2 '%s is an input, and would be overwritten' "$2"
}
need_outside() {
  if [ -f "$2" ] && lies_in "$(find_real "$2" && echo "$skill_real")" "$1"; then
    stop 2 '%s is an input, and would be overwritten' "$2"
  fi
}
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
need_module() {
  "$1" -c 'import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))' "$2" ||
    stop 2 '%s lacks the module %s: %s' "$1" "$2" "$3"
}
need_variable() {
  [ -n "${!1:-}" ] || stop 2 'the environment variable %s is not set' "$1"
}
skill_targets=()
need_consent() {
  if [ -n "$skill_yes$skill_dry_run" ] || ! will_run "$1"; then return 0; fi
  skill_phrase=''
  [ -z "${skill_targets[$1]:-}" ] || phrase ' (its target:%s)' "${skill_targets[$1]}"
  stop 3 'step %s changes something outside this folder: see it with --dry-run, then add --yes%s' "$1" "$skill_phrase"
}
need_inside() {
  [ -z "$skill_yes$skill_dry_run" ] || return 0
  (
    find_real "${2:-.}/" && folder=$skill_real
    find_real "$1/"
    [[ $skill_real == "$folder"/* && $skill_real/ != */../* && $skill_real/ != */.git/* ]] &&
      [[ $skill_here/ != "$skill_real"/* && ! $skill_real -ef ${HOME:-} ]]
  ) || stop 3 'the task would delete files in %s, which is no place inside this project; add --yes if that is meant' "$1"
}
need_plain_name() {
  [[ -n $skill_yes$skill_dry_run || $2 != . && $2 != .. && $2 != */* ]] ||
    stop 3 '%s names what the task deletes, and %s leads elsewhere; add --yes if that is meant' "$1" "$2"
}
not_empty() {
  [ -n "$1" ] || { because 'a part of a path that it deletes is empty' && note_failure 1; }
  printf %s "$1"
}
unless_failed() {
  [ ! -f "$skill_temp/failed" ] || return 1
  "$@"
}
onto_nothing() {
  local word paths=() folder='' wants_folder='' has_options=1 is_file='' target
  for word in "${@:2}"; do
    case $wants_folder:$has_options:$word in
      1:*) folder=$word wants_folder='' ;;
      :1:--) has_options='' ;;
      :1:--target-directory=*) folder=${word#*=} ;;
      :1:--target-directory | :1:-t | :1:-[!-]*t) wants_folder=1 ;;
      :1:--no-target-directory | :1:-T | :1:-[!-]*T*) is_file=1 ;;
      :1:-?*) ;;
      *) paths+=("$word") ;;
    esac
  done
  if [ -z "$folder" ] && [ "${#paths[@]}" -gt 1 ]; then
    target=${paths[${#paths[@]} - 1]}
    unset "paths[${#paths[@]} - 1]"
    [ -n "$is_file" ] || [ ! -d "$target" ] || folder=$target
  fi
  for word in ${paths[@]+"${paths[@]}"}; do
    word=${word%/}
    [ -z "$folder" ] || target=${folder%/}/${word##*/}
    if is_there "${target:-}" && ! cmp -s "$word" "$target"; then
      because '%s exists already, and would be replaced by %s' "$target" "$word"
      return 1
    fi
  done
  "$@"
}
begin_anew() {
  [ -n "$skill_dry_run" ] || [ ! -f "$1" ] || (cd -- "$work_dir" && rm -f -- "$1")
}
skill_spared=() skill_sums=()
spare() {
  local path
  for path in "$@"; do
    [ ! -f "$path" ] || skill_spared+=("$path") skill_sums+=("$(cksum <"$path")")
  done
}
check_spared() {
  local at path
  for at in ${skill_spared[@]+"${!skill_spared[@]}"}; do
    path=${skill_spared[at]}
    [ "$(cd -- "$work_dir" && cksum 2>/dev/null <"$path")" = "${skill_sums[at]}" ] ||
      stop 1 '%s existed already, and a step replaced it' "$path"
  done
}
remember_files() {
  [ -z "$skill_dry_run" ] && [ -d "$2" ] || return 0
  (find_real "$2/" && list_places "$skill_real") >>"$skill_temp/earlier.$1"
}
need_no_leftovers() {
  local left
  [ -s "$skill_temp/earlier.$1" ] || return 0
  left=$(find_real "$2/" && list_places "$skill_real" | EARLIER=$skill_temp/earlier.$1 awk '
    BEGIN { while ((getline line <ENVIRON["EARLIER"]) > 0) earlier[line] }
    /^\/\/[-l]/ && $0 in earlier { sub(/.*\//, ""); print; exit }')
  [ -z "$left" ] || stop 1 '%s holds %s from an earlier run, which step %s would pass on: move that folder away' "$2" "$left" "$1"
}
skill_guards_work=''
in_repository() {
  local skill_project
  skill_project=$(find_real "$1/" && printf %s "$skill_real")
  "${@:2}"
}
find_other_work() {
  local entry own=() path
  for path in "${@:2}" "${skill_allowed_paths[@]}"; do
    find_real "$path" && own+=("${skill_real#"$skill_project"}")
  done
  while IFS= read -r -d '' entry; do
    [[ $entry =~ $1 ]] || continue
    for path in "${own[@]}"; do [[ /${entry:3}/ != "$path"/* ]] || continue 2; done
    is_own_earlier_work "${entry:3}" || { printf %s "${entry:3}" && return; }
  done
}
read_work() {
  skill_guards_work=1
  git -C "$skill_project" --no-optional-locks status --porcelain -z --no-renames -uall "$@" >|"$skill_temp/work" ||
    stop 2 'this folder is not in a git repository'
}
need_no_other_work() {
  local path own=() other
  will_run "$1" || return 0
  if is_resumed && [ -n "${SKILLREC_SUPPORT:-}" ] && [ -z "$skill_noted_step" ]; then return 0; fi
  for path in "${@:3}"; do
    if [ "$path" != -- ]; then own+=("$path"); elif is_start; then break; fi
  done
  read_work
  [ ! -s "$skill_temp/work" ] || other=$(find_other_work "$2" "${own[@]}" <"$skill_temp/work")
  [ -z "$other" ] ||
    stop 2 '%s has changes that would be committed too: commit or stash them first, or name them with --allow' "$other"
}
need_nothing_to_discard() {
  local step=$1 states=$2 own=() options=(--) other
  will_run "$step" || return 0
  [ "$states" != '^!' ] || options=(--ignored=matching --)
  shift 2
  while [ "$1" != -- ]; do own+=("$1") && shift; done
  for other in "${@:2}"; do options+=("$(find_real "$other" && printf %s "$skill_real")"); done
  read_work "${options[@]}"
  other=$(find_other_work "$states" "${own[@]}" <"$skill_temp/work")
  [ -z "$other" ] ||
    stop 2 '%s has changes that step %s would discard: commit or stash them first, or name them with --allow' "$other" "$step"
}
need_all_pushed() {
  will_run "$1" || return 0
  [ -z "$(git -C "$skill_project" rev-list -n 1 HEAD --not --remotes)" ] ||
    stop 2 'this branch has commits that are not pushed, which step %s would discard' "$1"
}
need_branch() {
  local branch
  if [ -n "$skill_any_branch" ] || ! will_run "$1"; then return 0; fi
  branch=$(git -C "$skill_project" symbolic-ref -q HEAD) || [ $? -eq 1 ] || stop 2 'this folder is not in a git repository'
  [ -n "$branch" ] || stop 2 'no branch is checked out, so a commit would be lost: check one out, or add --any-branch'
  branch=${branch#refs/heads/}
  [ "$branch" = "${2:-$branch}" ] ||
    stop 2 'this task belongs on the branch %s, and %s is checked out: switch, or add --any-branch' "$2" "$branch"
}
skill_lock=''
find_notes() {
  skill_notes=$skill_temps/skillrec-notes.$UID
  [ -d "$skill_notes" ] || [ -z "${1:-}" ] || mkdir -m 700 "$skill_notes" 2>/dev/null
  [ -d "$skill_notes" ] && [ -O "$skill_notes" ] && [ ! -L "$skill_notes" ]
}
name_for() {
  skill_name=${1//[!A-Za-z0-9._-]/+}
  [ "${#skill_name}" -le 200 ] || skill_name=${skill_name:${#skill_name}-200}
}
take_lock() {
  [ -z "$skill_dry_run" ] && [ "${SKILLREC_LOCKED:-}" != "$skill_project" ] || return 0
  export SKILLREC_LOCKED=$skill_project
  if command -v flock >/dev/null && [ -r "$skill_project" ]; then
    exec 7<"$skill_project"
    flock -n 7 2>/dev/null || [ $? -gt 1 ]
  else
    lock_by_file
  fi || stop 2 'another run is at work in %s: wait for it to end' "$skill_project"
}
lock_by_file() {
  local owner='' file
  find_notes make || return 0
  name_for "$skill_project"
  file=$skill_notes/lock$skill_name
  owner=$(readlink "$file") && ! kill -0 "$owner" 2>/dev/null && rm -f "$file"
  ln -s $$ "$file" 2>/dev/null && skill_lock=$file
}
skill_noted_step='' skill_noted_task='' skill_noted_work=$'\n'
is_resumed() {
  [ "$skill_first" -gt 1 ] || [ -n "$skill_resumed" ]
}
is_start() {
  ! is_resumed
}
find_note() {
  find_notes "${1:-}" || return
  name_for "$skill_here/${skill_dir##*/}"
  skill_note=$skill_notes/stopped$skill_name
}
need_stopped_run() {
  is_resumed || return 0
  if find_note && [ -f "$skill_note" ]; then read_note <"$skill_note"; fi
  [ "$skill_first" -le "${skill_noted_step:-0}" ] || [ -n "$skill_alone$skill_earlier_done$skill_dry_run" ] ||
    { [ -n "${SKILLREC_SUPPORT:-}" ] && [ -z "$skill_noted_step" ]; } ||
    stop 2 'no run with these values stopped here at step %s; if the steps before it are done, add --earlier-done' "$skill_first"
}
read_note() {
  local skill_noted skill_variable skill_value
  { IFS= read -r -d '' skill_noted && IFS= read -r -d '' skill_noted_task; } || return 0
  skill_noted_step=0
  for skill_variable in "${skill_variables[@]}"; do
    IFS= read -r -d '' skill_value
    [ -z "$skill_value" ] || [ "${!skill_variable:-$skill_value}" = "$skill_value" ] || return 0
  done
  skill_noted_step=$skill_noted
  while IFS= read -r -d '' skill_value; do skill_noted_work+=${skill_value:3}$'\n'; done
}
leave_note() (
  local skill_variable
  [ -z "$skill_dry_run" ] && find_note make && cd -- "$work_dir" || exit 0
  PATH=$skill_path
  {
    printf '%s\0' "$1" "${2:-}"
    for skill_variable in ${skill_variables[@]+"${skill_variables[@]}"}; do printf '%s\0' "${!skill_variable:-}"; done
    [ -z "$skill_guards_work" ] || git --no-optional-locks status --porcelain -z --no-renames -uall
  } >|"$skill_note"
)
drop_note() {
  if find_note && [ -f "$skill_note" ]; then rm -f "$skill_note"; fi
}
is_own_earlier_work() {
  local from_here=$skill_project/$1
  from_here=${from_here#"$skill_here"/}
  [[ $skill_noted_work == *$'\n'"$1"$'\n'* || " $skill_noted_task " == *[!A-Za-z0-9_/.-]"$from_here"[!A-Za-z0-9_/-]* ]]
}
earlier_steps_ran() {
  is_start || [ -z "$skill_alone" ] || [ "$skill_first" -le "${skill_noted_step:-0}" ]
}
going_on_at() {
  local skill_at skill_variable
  printf '%s' "--from $1"
  for skill_at in ${skill_flags[@]+"${!skill_flags[@]}"}; do
    skill_variable=${skill_variables[skill_at]}
    [[ ${skill_kinds[skill_at]} == computed-* && -n ${!skill_variable:-} ]] || continue
    printf ' %s %s' "${skill_flags[skill_at]}" "$(single_quoted "${!skill_variable}")"
  done
}
single_quoted() {
  printf "'%s'" "$(printf '%s\n' "$1" | sed "s/'/'\\\\''/g")"
}
will_run() {
  local step
  for step in "$@"; do [ "$step" -lt "$skill_first" ] || [ "$step" -gt "$skill_last" ] || return 0; done
  return 1
}
run_step() {
  will_run "$1" || { [ "$2" = setting ] && [ "$1" -lt "$skill_first" ]; } || return 0
  if [ -n "$skill_dry_run" ]; then
    show_step "$@" >&2
    return
  fi
  skill_step=$1 skill_kind=$2 skill_title=$3 skill_allowed=${4:-0} skill_why=''
  [ "$2" != outside ] || keep_changes
  follow_changes
  echo "[$1/$skill_count] $3" >&8
  note_for_replay phase "$1"
  case $2 in
    download) retry ;;
    outside | read) within_time_limit ;;
    job) start_job ;;
    *) perform ;;
  esac </dev/null 7<&-
  note_for_replay phase wrapper
  stop_if_failed
  skip_step "$1"
}
show_step() {
  local skill_text skill_word skill_shown=''
  skill_text=$(declare -f "step_$1" | sed '1,2d;$d')
  while [[ $skill_text =~ \$(\{([a-z_][a-z0-9_]*)(:\?)?\}|([a-z_][a-z0-9_]*)) ]]; do
    skill_word=${BASH_REMATCH[0]} skill_name=${BASH_REMATCH[2]}${BASH_REMATCH[4]}
    skill_shown+=${skill_text%%"$skill_word"*}${!skill_name:-$skill_word} skill_text=${skill_text#*"$skill_word"}
  done
  tell 'step %s (%s): %s' "$1" "$2" "$3"
  printf '%s\n' "$skill_shown$skill_text"
  [ -z "${skill_targets[$1]:-}" ] || tell '    its target:%s' "${skill_targets[$1]}"
}
perform() {
  if [ -n "${SKILLREC_HOOK:-}" ] && [[ " $skill_played " != *" $skill_step "* ]]; then
    case $skill_kind in
      read | download | outside | agent | person)
        stand_in || step_failed $?
        return
        ;;
    esac
  fi
  case $skill_kind in agent | person) hand_over "$skill_title" "$skill_example" ;; esac
  set "$skill_pipefail" pipefail
  trap 'step_failed "${PIPESTATUS[@]}"' ERR
  "step_$skill_step"
  # shellcheck disable=SC2034 # A replay of the steps as typed reads it.
  skill_status=$?
  trap - ERR
  set +eu +o pipefail
}
stand_in() {
  SKILLREC_DONE=${SKILLREC_DONE:-}
  # shellcheck source=/dev/null
  . "$SKILLREC_HOOK" "$skill_step"
}
skip_step() {
  SKILLREC_DONE="${SKILLREC_DONE:-} $1"
}
is_subshell() {
  [ "${BASHPID:-$(exec sh -c 'echo $PPID')}" -ne $$ ]
}
step_failed() {
  local skill_each skill_left=$# skill_command=$BASH_COMMAND
  for skill_each in "$@"; do
    skill_left=$((skill_left - 1))
    [ "$skill_each" -ne 0 ] || continue
    if [ "$skill_each" -eq 141 ]; then
      ! is_harmless_closed_pipe "$skill_left" || continue
      ! is_subshell || exit 141
    else
      : >|"$skill_temp/found.$skill_step"
      [ "$skill_each" -ne "$skill_allowed" ] || continue
    fi
    note_failure "$skill_each"
    ! is_subshell || exit "$skill_each"
    stop_if_failed
  done
}
is_harmless_closed_pipe() {
  local note=$skill_temp/closed.$skill_step
  if [ "$1" -gt 0 ]; then
    printf %s "$skill_command" >|"$note"
  else
    [[ -s $note && ($skill_command == *"$(<"$note")"* || $skill_command == *skill_command*) ]]
  fi
}
note_failure() {
  [ -n "$skill_why" ] || because 'it exited %s' "$1"
  [ -f "$skill_temp/failed" ] || printf '%s\n' "$skill_why" >|"$skill_temp/failed"
}
stop_if_failed() {
  [ -f "$skill_temp/failed" ] || return 0
  if [ -f "$skill_temp/called.$skill_step" ]; then
    [[ " $skill_calling " != *" $skill_step "* || ! -f $skill_temp/waiting ]] || pass_up "$skill_step"
    cat "$skill_temp/called.$skill_step" >|"$skill_temp/failed"
  fi
  stop 1 'step %s (%s) failed: %s' "$skill_step" "$skill_title" "$(<"$skill_temp/failed")"
}
may_exit() {
  local skill_exit=0
  "${@:2}" || skill_exit=$?
  [ "$skill_exit" -eq "$1" ] || return "$skill_exit"
}
must() {
  "$@" || step_failed $?
}
must_feed() {
  may_exit 141 "$@" || step_failed $?
}
has_failed() {
  [ -f "$skill_temp/found.$1" ] || [ -n "$skill_dry_run" ] || ! will_run "$1"
}
skill_groups=() skill_jobs=()
within_time_limit() {
  local skill_job skill_timer
  set -m
  (
    trap 'write_carried >|"$skill_temp/variables"' EXIT
    perform
  ) &
  skill_job=$!
  {
    sleep "$skill_time_limit" && : >|"$skill_temp/late" && kill -- "-$skill_job" && sleep 5 && kill -9 -- "-$skill_job"
  } >/dev/null 2>&1 8>&- 9>&- &
  skill_timer=$!
  set +m
  skill_groups=("-$skill_job" "-$skill_timer")
  wait "$skill_job" 2>/dev/null || { because 'it ended before it was done' && note_failure 1; }
  kill -9 -- "-$skill_timer" 2>/dev/null
  wait "$skill_timer" 2>/dev/null
  skill_groups=() skill_why=''
  if [ -f "$skill_temp/late" ]; then
    rm -f "$skill_temp/late" "$skill_temp/failed"
    because 'it took more than %s seconds; --time-limit allows more' "$skill_time_limit" && note_failure 1
  fi
  # shellcheck source=/dev/null
  [ -f "$skill_temp/failed" ] || . "$skill_temp/variables"
}
write_carried() {
  local IFS=' '
  for skill_name in $skill_carried; do
    [ -z "${!skill_name+set}" ] || printf '%s=%q\n' "$skill_name" "${!skill_name}"
    [[ ! $(declare -p "$skill_name" 2>/dev/null) =~ ^declare\ -[a-z]*x ]] || echo "export $skill_name"
  done
}
retry() {
  local skill_pause
  within_time_limit
  for skill_pause in 1 2; do
    [ -f "$skill_temp/failed" ] || return 0
    rm "$skill_temp/failed"
    skill_why=''
    tell 'trying again in %s s' "$skill_pause"
    [ -n "${SKILLREC_NOTES:-}" ] || sleep "$skill_pause" # A test replay does not wait.
    within_time_limit
  done
}
answer_has() {
  judge_answer 0 "$1"
}
answer_lacks() {
  judge_answer 1 "$1"
}
judge_answer() {
  local skill_answer skill_found=0
  skill_answer=$(cat && echo .)
  grep -qFw -e "$2" <<<"$skill_answer" || skill_found=1
  if [ "$skill_found" = "$1" ]; then
    printf %s "${skill_answer%.}"
  else
    printf %s "${skill_answer%.}" >&8
    return 1
  fi
}
keep_waiting() {
  skill_wait_ends=${skill_wait_ends:-$((SECONDS + skill_wait_limit))}
  if [ "$SECONDS" -ge "$skill_wait_ends" ] || [ -f "$skill_temp/failed" ] || [ -n "${SKILLREC_NOTES:-}" ]; then
    because 'the awaited answer did not come in %s seconds; --time-limit allows more' "$skill_wait_limit"
    return 1
  fi
  sleep 2
}
start_job() {
  set -m
  perform
  set +m
  skill_jobs+=("$!")
}
stop_jobs() {
  local skill_job skill_tries
  [ "${#skill_jobs[@]}" -gt 0 ] || return 0
  for skill_job in "${skill_jobs[@]}"; do
    kill -- "-$skill_job" || kill "$skill_job" || :
    for ((skill_tries = 0; skill_tries < 100; skill_tries++)); do { kill -0 "$skill_job" && sleep 0.05; } || break; done
    kill -9 -- "-$skill_job" || :
    wait "$skill_job" || :
  done 2>/dev/null
  skill_jobs=()
  rm -f "$skill_temp/failed"
}
wait_for_job() {
  [ "${#skill_jobs[@]}" -eq 0 ] || wait "$!" || step_failed $?
  stop_if_failed
}
is_listening() {
  if [ -r /proc/net/tcp ]; then
    grep -qs "$(printf ':%04X [0:]* 0A ' "$1")" /proc/net/tcp /proc/net/tcp6
  else
    (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
  fi
}
need_free_port() {
  ! is_listening "$1" || stop 2 'something already listens on port %s' "$1"
}
await_port() {
  local skill_until=$((SECONDS + $2))
  while [ "${#skill_jobs[@]}" -gt 0 ] && ! is_listening "$1"; do
    { kill -0 "$!" 2>/dev/null && [ "$SECONDS" -lt "$skill_until" ]; } || return 1
    sleep 0.1
  done
}
wait_for_port() {
  await_port "$1" 60 || stop 1 'nothing came to listen on port %s' "$1"
}
list_places() {
  local place places=() name skipped=(-name node_modules -o -name __pycache__ -o -name 'skillrec-*.??????' -o -name 'skillrec-notes.*')
  local program=(stat -c) format='%A %a %s %i %z %n'
  case $OSTYPE in darwin* | *bsd*) program=(/usr/bin/stat -f) format='%Sp %Mp%Lp %z %i %Fc %N' ;; esac
  for place in "$@"; do
    ! is_there "$place" || places+=("$place")
  done
  [ "${#places[@]}" -gt 0 ] || return 0
  for name in "${skill_dependencies[@]}"; do skipped+=(-o -name "$name"); done
  for place in "${places[@]}"; do
    for name in "$place"/{*,.[!.]*}/{CACHEDIR.TAG,pyvenv.cfg}; do
      [ ! -f "$name" ] || { name=${name%/*} && skipped+=(-o -path "${name//[][*?\\]/?}"); }
    done
  done
  TZ=UTC0 LC_ALL=C find "${places[@]}" -path "${skill_project//[][*?\\]/?}/.git" -prune -o \
    -type d \( "${skipped[@]}" \) -prune -exec "${program[@]}" "//x$format" {} + -o -exec "${program[@]}" "//$format" {} +
}
# shellcheck disable=SC2016
skill_listing_awk='
  function escaped(path) { gsub(/%/, "%25", path); gsub(/\t/, "%09", path); gsub(/\001/, "%0A", path); return path }
  function parent(path) { sub(/\/[^\/]*$/, "", path); return path }
  function kind(state) { return substr(state, 1, 1) }
  function field(state, number,   parts) { split(state, parts, " "); return parts[number] }
  function add_entry(entry, into,   at, path, state) {
    if (!(at = index(entry, " /"))) return
    path = escaped(substr(entry, at + 1))
    state = substr(entry, 3, at - 3)
    state = kind(state) substr(state, index(state, " "))
    if (!(path in into)) paths[++count] = path
    into[path] = kind(state) == "x" ? "x" : kind(state) == "d" ? "d " field(state, 2) : state
  }
  function read_listing(file, into,   line, entry) {
    split("", into); count = 0
    while ((getline line <file) > 0) {
      if (substr(line, 1, 2) == "//") { add_entry(entry, into); entry = line } else entry = entry "\001" line
    }
    add_entry(entry, into); close(file)
  }'
unescape() {
  skill_name=$1
  [[ $1 == *%* ]] || return 0
  skill_name=${skill_name//\%0A/$'\n'} && skill_name=${skill_name//\%09/$'\t'} && skill_name=${skill_name//\%25/%}
}
in_batches() {
  local action key path call=() status=0
  while IFS=$'\t' read -r action key path; do
    unescape "$key" && key=$skill_name
    if [[ $action != "${call[0]:-}" || $key != "${call[1]:-}" || ${#call[@]} -gt 300 ]]; then
      [ "${#call[@]}" -eq 0 ] || "${call[@]}" </dev/null || status=1
      call=("$action" "$key")
    fi
    unescape "$path" && call+=("$skill_name")
  done
  [ "${#call[@]}" -eq 0 ] || "${call[@]}" </dev/null || status=1
  return "$status"
}
skill_range_first=() skill_range_last=() skill_range='' skill_kept=''
skill_most_bytes=$((1 << 30)) skill_most_files=100000 skill_days_kept=7
may_change() {
  local number=${#skill_range_first[@]}
  [ -z "$skill_dry_run$skill_no_undo" ] && [ "${1%-*}" -le "$skill_last" ] && [ "${1#*-}" -ge "$skill_first" ] || return 0
  skill_range_first+=("${1%-*}") skill_range_last+=("${1#*-}")
  printf '%s\0' "${@:2}" >|"$skill_temp/places.$number"
}
begin_steps() {
  local number=${#skill_range_first[@]}
  clear_old_copies
  while [ $((number -= 1)) -gt 0 ]; do save_range "$number" trial; done
  if [ "$number" -eq 0 ] && [ "${skill_range_first[0]}" -le "$skill_first" ]; then
    save_range 0
    skill_range=0
  elif [ "$number" -eq 0 ]; then
    save_range 0 trial
  fi
}
follow_changes() {
  local number
  [ "$skill_step" -ge "$skill_first" ] || return 0
  if [ -n "$skill_range" ] && [ "$skill_step" -gt "${skill_range_last[skill_range]}" ]; then end_range; fi
  [ -z "$skill_range$skill_kept" ] || return 0
  for number in "${!skill_range_first[@]}"; do
    if [ "$skill_step" -ge "${skill_range_first[number]}" ] && [ "$skill_step" -le "${skill_range_last[number]}" ]; then
      save_range "$number"
      skill_range=$number
    fi
  done
}
end_range() {
  [ -z "$skill_range" ] || (
    enter_runtime
    cd "$skill_temp/saved.$skill_range" && load_places || exit
    list_places "${places[@]}" >|after 2>/dev/null
    list_refs after
  )
  skill_range=''
}
keep_changes() {
  check_spared
  skill_kept=1 skill_range=''
}
enter_runtime() {
  set +euCf -o pipefail
  shopt -u nullglob failglob nocasematch nocaseglob
  IFS=$' \t\n' PATH=$skill_path
  export LC_ALL=C
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
  umask 077
}
write_places() {
  local path
  for path in "${places[@]}"; do printf 'P%s\0' "$path"; done
  for path in "${repositories[@]}"; do printf 'R%s\0' "$path"; done
}
load_places() {
  local entry
  places=() repositories=()
  while IFS= read -r -d '' entry; do
    case $entry in P*) places+=("${entry:1}") ;; *) repositories+=("${entry:1}") ;; esac
  done <places
}
save_range() {
  local why
  why=$(save_into "$skill_temp/${2:-saved}.$1" "${2:-}" <"$skill_temp/places.$1" 2>&1) ||
    stop 2 'what the steps may change cannot be saved (%s); --no-undo goes on without a way back' "${why%%$'\n'*}"
}
save_into() {
  local place
  enter_runtime
  places=() repositories=()
  while IFS= read -r -d '' place; do add_place "$place" </dev/null; done
  mkdir "$1" && cd "$1" && write_places >places && list_places "${places[@]}" >before && copy_listed "$2" || return
  [ -n "$2" ] || { list_refs before && : >whole; }
}
add_place() {
  local path=$1 hops=0 target
  find_real "$path"
  case $skill_real in /dev/* | /proc/*) [[ $skill_real == /dev/shm/* ]] || return 0 ;; esac
  if [[ $skill_real == */.git && -e $skill_real ]]; then
    add_repository "${skill_real%/.git}/"
    return
  fi
  until [ -e "${skill_real%/*}/" ]; do skill_real=${skill_real%/*}; done
  places+=("${skill_real:-/}")
  while [ -L "$skill_real" ] && [ ! -d "$skill_real" ] && [ $((hops += 1)) -lt 40 ]; do
    target=$(readlink "$skill_real")
    [[ $target == /* ]] || target=${skill_real%/*}/$target
    find_real "$target"
    [[ $skill_real == /dev/* || $skill_real == /proc/* ]] || places+=("$skill_real")
  done
}
add_repository() {
  local own common hooks name
  cd "$1" && { read -r own && read -r common && read -r hooks; } < <(git rev-parse --git-dir --git-common-dir --git-path hooks) || return 0
  repositories+=("$1")
  for name in "$hooks"/*; do
    [[ $name == *.sample || ! -x $name ]] || { places+=("${1%/}") && break; }
  done
  cd -P "$common" && places+=("$PWD/config") && cd "$1" && cd -P "$own" || return 0
  for name in index {MERGE,CHERRY_PICK,REVERT,REBASE}_HEAD MERGE_{MSG,MODE} SQUASH_MSG sequencer rebase-{merge,apply}; do
    places+=("$PWD/$name")
  done
}
list_refs() {
  local at
  for at in "${!repositories[@]}"; do
    {
      git -C "${repositories[at]}" symbolic-ref -q HEAD || git -C "${repositories[at]}" rev-parse HEAD
      git -C "${repositories[at]}" for-each-ref --format='%(refname) %(objectname)%(symref)'
    } >|"$1.$at" || return
  done
}
copy_listed() {
  local status=0 index action=copy_into
  [ -z "$1" ] || action=can_read
  [ -s before ] || return 0
  plan_copies "$action" "$([ ! -e "$skill_project/.git" ] || echo few)" >copies || status=$?
  if [ "$status" -eq 3 ]; then
    index=$(cd "$skill_project" && git rev-parse --absolute-git-dir)/index
    { cp -p "$index" index && git -C "$skill_project" ls-files -z -v -c -m | tr '\n\000' '\001\n' >in-git; } 2>/dev/null || : >in-git
    plan_copies "$action" >copies || return
  elif [ "$status" -ne 0 ]; then
    return "$status"
  fi
  in_batches <copies
}
plan_copies() {
  local status=0
  FEW=${2:-} TOP=$skill_project awk -v action="$1" -v most_bytes="$skill_most_bytes" -v most_files="$skill_most_files" "$skill_listing_awk"'
    BEGIN {
      top = ENVIRON["TOP"]; gsub(/\n/, "\001", top)
      while ((getline line <"in-git") > 0) {
        path = escaped(top "/" substr(line, 3)); tag = kind(line)
        in_git[path] = tag == "H" && !(path in differs)
        if (tag != "H") differs[path]
      }
      read_listing("before", state)
      for (i = 1; i <= count; i++) {
        path = paths[i]; type = kind(state[path])
        if (type == "d") continue
        if (type ~ /[-l]/ && !in_git[path]) { files++; bytes += field(state[path], 3); continue }
        for (; path != "" && !(path in not_whole); path = parent(path)) not_whole[path]
      }
      if (ENVIRON["FEW"] != "" && (files > 200 || bytes > 20000000)) exit 3
      if (files > most_files || bytes > most_bytes) exit 4
      for (i = 1; i <= count; i++) {
        path = paths[i]; above = parent(path)
        if (!(path in not_whole) && (above in not_whole || !(above in state))) print action "\t" above "/\t" path
      }
    }' || status=$?
  [ "$status" -ne 4 ] || { phrase 'it is more than %s MB or %s files' $((skill_most_bytes >> 20)) "$skill_most_files" && echo "$skill_phrase" >&2; }
  return "$status"
}
copy_into() {
  mkdir -p "copy$1" && cp -pPR "${@:2}" "copy$1"
}
can_read() {
  local path
  for path in "${@:2}"; do
    [ -r "$path" ] || [ -L "$path" ] || { phrase '%s cannot be read' "$path" && echo "$skill_phrase" >&2 && return 1; }
  done
}
clear_copies() {
  local path
  if [ ! -e "$skill_temp/keep" ]; then
    rm -rf "$skill_temp" 2>/dev/null || { chmod -R u+rwx "$skill_temp" && rm -rf "$skill_temp"; }
  elif [ ! -s "$skill_temp/keep" ]; then
    for path in "$skill_temp"/*; do [[ $path == */set-aside ]] || rm -rf "$path"; done
  fi
} 2>/dev/null
clear_old_copies() {
  local folders=("$skill_temps"/skillrec-run.??????)
  [ "${#folders[@]}" -le 1 ] ||
    find "${folders[@]}" -prune -type d -user "$UID" -mtime "+$((skill_days_kept - 1))" -exec rm -rf {} + 2>/dev/null
}
put_back() (
  local number ranges=() everywhere=()
  if [ -n "$skill_no_undo" ]; then
    [ -n "$skill_kept" ] || { phrase 'Nothing was put back, because of --no-undo.' && echo "$skill_phrase"; }
    exit
  fi
  [ -z "$skill_kept" ] || exit 0
  end_range
  enter_runtime
  for number in "${!skill_range_first[@]}"; do
    [ -f "$skill_temp/saved.$number/whole" ] || continue
    cd "$skill_temp/saved.$number" && load_places
    ranges=("$number" "${ranges[@]}") everywhere+=("${places[@]}")
  done
  [ "${#ranges[@]}" -gt 0 ] && cd "$skill_temp" || exit 0
  echo all >|keep
  {
    : >|report
    for number in "${ranges[@]}"; do (cd "saved.$number" && load_places && put_refs_back) >>report; done
    list_places "${everywhere[@]}" >|now
    plan_undo "${ranges[*]}" >|plan && sort plan | cut -f 2- | in_batches
    cd "$skill_temp" && list_places "${everywhere[@]}" >|result
  } 2>/dev/null
  if [ -f planned ] && check_undo >>report; then tell_of_undo; else tell_of_copies 'The changes could not be put back.'; fi
)
plan_undo() {
  RANGES=$1 awk "$skill_listing_awk"'
    function act(rank, action, key, path) { print rank "\t" action "\t" key "\t" path }
    BEGIN {
      read_listing("now", now)
      for (path in now) state[path] = now[path]
      ranges = split(ENVIRON["RANGES"], range, " ")
      for (r = 1; r <= ranges; r++) {
        folder = "saved." range[r]
        if ((getline line <(folder "/after")) < 0) exit 1
        close(folder "/after")
        read_listing(folder "/before", before); read_listing(folder "/after", after)
        for (path in after) if (!(path in before)) before[path] = ""
        for (path in before) {
          if (before[path] == after[path] || path in others) continue
          if (state[path] == after[path] || path ~ /\.git\/(.*\/)?index$/) { state[path] = before[path]; source[path] = folder }
          else others[path]
        }
      }
      for (path in now)
        if (state[path] != "" && now[path] != "x")
          for (above = parent(path); above != "" && !(above in in_use); above = parent(above)) in_use[above]
      for (path in source) {
        was = kind(now[path]); wanted = kind(state[path])
        if (now[path] == state[path] || was wanted ~ /[^-dlx]/ || was == "d" && wanted == "" && path in in_use) continue
        moves[path] = was != "" && !(was == "d" && (wanted == "d" || path in in_use))
      }
      for (path in moves) {
        above = parent(path) "/"; wanted = kind(state[path])
        if (wanted == "x") moves[path] = 0
        if (moves[path] && !(parent(path) in moves && moves[parent(path)])) act(1, "set_aside", above, path)
        if (wanted == "d" && kind(now[path]) != "d") act(2, "make_folders", above, path)
        if (wanted ~ /[-l]/) { act(3, "take_from_git", source[path], path); act(4, "copy_back", source[path] "/copy" above, path) }
        if (wanted ~ /[-d]/) act(wanted == "d" ? 6 : 5, "set_mode", field(state[path], 2), path)
        print path "\t" state[path] >"wanted"
      }
      for (path in others) if (kind(now[path]) != "d") print "left\t" path >>"report"
      printf "" >"planned"
    }'
}
is_real() {
  cd -P -- "$1" && [ "${PWD%/}/" = "$1" ]
}
is_own_output() {
  [ "$1" -ef /dev/fd/8 ] || [ "$1" -ef /dev/fd/9 ]
}
set_aside() {
  local path paths=()
  for path in "${@:2}"; do is_own_output "$path" || paths+=("$path"); done
  [ "${#paths[@]}" -gt 0 ] && is_real "$1" && mkdir -p "$skill_temp/set-aside$1" && mv "${paths[@]}" "$skill_temp/set-aside$1"
}
make_folders() {
  is_real "$1" && mkdir "${@:2}"
}
take_from_git() {
  local path folder=$skill_temp/$1
  [ -s "$folder/in-git" ] || return 0
  for path in "${@:2}"; do
    is_there "$folder/copy$path" || printf '%s\0' "${path#"$skill_project"/}"
  done | GIT_INDEX_FILE=$folder/index git -C "$skill_project" checkout-index -q -z --stdin --prefix="$folder/copy$skill_project/"
}
copy_back() {
  local path copies=() folder=${2%/*}/
  for path in "${@:2}"; do is_there "$path" || copies+=("$skill_temp/$1${path##*/}"); done
  [ "${#copies[@]}" -gt 0 ] && is_real "$folder" && cp -pP "${copies[@]}" "$folder"
}
set_mode() {
  local path paths=()
  for path in "${@:2}"; do [ -L "$path" ] || ! is_real "${path%/*}/" || paths+=("$path"); done
  [ "${#paths[@]}" -gt 0 ] && chmod "$1" "${paths[@]}"
}
check_undo() {
  awk "$skill_listing_awk"'
    function shape(state) { return kind(state) == "l" ? "l" : kind(state) field(state, 2) " " field(state, 3) }
    BEGIN {
      read_listing("now", now); read_listing("result", result)
      while ((getline line <"wanted") > 0) {
        split(line, part, "\t"); path = part[1]
        is_back = result[path] != now[path] && shape(result[path]) == shape(part[2])
        if (!is_back || path !~ /\/\.git\//) print (is_back ? "back" : "failed") "\t" path
      }
    }'
}
put_refs_back() {
  local at name old new
  for at in "${!repositories[@]}"; do
    [ -f "after.$at" ] || continue
    git -C "${repositories[at]}" for-each-ref --format='%(refname) %(HEAD)%(worktreepath)' >|"elsewhere.$at"
    moved_refs "$at" | while read -r name old new; do
      if (cd "${repositories[at]}" && put_ref_back "$name" "${old#-}" "${new#-}"); then
        printf 'back\t%s\n' "${name#refs/*/}"
      else
        printf 'left\t%s\n' "${name#refs/*/}"
      fi
    done
  done
}
moved_refs() {
  awk -v n="$1" '
    function read_refs(file, into,   line, part, is_first) {
      for (is_first = 1; (getline line <file) > 0; is_first = 0) {
        split(line, part, " ")
        if (is_first) into["HEAD"] = line; else if (part[2] !~ /\//) { into[part[1]] = part[2]; names[part[1]] }
      }
    }
    BEGIN {
      read_refs("before." n, before); read_refs("after." n, after)
      while ((getline line <("elsewhere." n)) > 0) if (line ~ /^[^ ]+  ./) delete names[substr(line, 1, index(line, " ") - 1)]
      for (name in names)
        if (before[name] != after[name]) print name, (before[name] == "" ? "-" : before[name]), (after[name] == "" ? "-" : after[name])
      if (before["HEAD"] != after["HEAD"]) print "HEAD", before["HEAD"], after["HEAD"]
    }'
}
put_ref_back() {
  local reason='skillrec: undo'
  mkdir -p "$skill_temp/set-aside" && echo "$1 ${3:-(none)}" >>"$skill_temp/set-aside/refs.txt"
  if [ "$1" = HEAD ]; then
    [ "$(git symbolic-ref -q HEAD || git rev-parse HEAD)" = "$3" ] || return
    case $2 in
      refs/*) git symbolic-ref -m "$reason" HEAD "$2" ;;
      *) git update-ref -m "$reason" --no-deref HEAD "$2" ;;
    esac
  elif [ -z "$2" ]; then
    git update-ref -m "$reason" -d "$1" "$3"
  elif [ "$1" = refs/stash ] && [ "$(git rev-parse 'stash@{0}' 'stash@{1}')" = "$3"$'\n'"$2" ]; then
    git stash drop -q
  elif [ "$1" = refs/stash ]; then
    git update-ref --create-reflog -m "$reason" "$1" "$2" "$3"
  else
    git update-ref -m "$reason" "$1" "$2" "$3"
  fi
} >/dev/null
tell_of_undo() {
  local fate path back=() left=() failed=()
  while IFS=$'\t' read -r fate path; do
    unescape "$path"
    ! is_own_output "$skill_name" || continue
    path=${skill_name#"$skill_here"/}
    case $fate in back) back+=("$path") ;; left) left+=("$path") ;; *) failed+=("$path") ;; esac
  done < <(sort -u report)
  if [ $((${#left[@]} + ${#failed[@]})) -eq 0 ]; then
    tell_of_paths 'The local changes were put back: %s.' "${back[@]}"
    : >|keep
    [ -d set-aside ] || rm -f keep
  else
    tell_of_paths 'Only these were put back: %s.' "${back[@]}"
    tell_of_paths 'These were left as they are, since something else changed them meanwhile: %s.' "${left[@]}"
    tell_of_paths 'These could not be put back: %s.' "${failed[@]}"
    tell_of_copies 'Not all is as it was.'
  fi
  [ ! -d set-aside ] || { phrase 'What the steps had made is in %s for %s days.' "$skill_temp/set-aside" "$skill_days_kept" && echo "$skill_phrase"; }
}
tell_of_paths() {
  local list
  [ $# -gt 1 ] || return 0
  printf -v list ', %s' "${@:2:8}"
  list=${list:2}
  [ $# -le 9 ] || { phrase '%s and %s more' "$list" $(($# - 9)) && list=$skill_phrase; }
  phrase "$1" "$list"
  printf '%s\n' "$skill_phrase"
}
tell_of_copies() {
  phrase "$1"
  phrase '%s The earlier files are in %s for %s days.' "$skill_phrase" "$skill_temp/saved.*/copy" "$skill_days_kept"
  printf '%s\n' "$skill_phrase"
}
json_string() {
  printf '"%s"' "$(printf '%s\n' "$1" | tr -d '\000-\010\013-\037' | sed $'s/[\\\\"]/\\\\&/g; s/\t/\\\\t/g; $!s/$/\\\\n/' | tr -d '\n')"
}
leave_steps() {
  trap - ERR
  trap '' HUP INT TERM PIPE
  set +euf +o pipefail
  IFS=$' \t\n' PATH=$skill_path
  note_for_replay phase wrapper
}
stop() {
  local status=$1 step=$skill_step message undone=''
  leave_steps
  phrase "${@:2}"
  message=$skill_phrase
  exec >&8 2>&8
  note_for_replay stopped "${step:-null}"
  [ "${#skill_groups[@]}" -eq 0 ] || kill -- "${skill_groups[@]}" 2>/dev/null
  stop_jobs
  if [ -n "$step" ]; then
    cat "$skill_temp"/answer.* 2>/dev/null
    undone=$(put_back)
    [ -z "$undone" ] || printf '%s\n' "$undone"
    if [ -n "$skill_kept" ]; then
      say_how_to_go_on "$step"
      message="$message. $skill_phrase"
    fi
  fi
  skill_failed=$step skill_step=''
  printf 'error: %s\n' "$message"
  if [ -n "$skill_json" ]; then
    undone=${undone:+, \"undo\": $(json_string "$undone")}
    printf '{"status": "error", "step": %s, "message": %s%s}\n' "${step:-null}" "$(json_string "$message")" "$undone" >&9
  fi
  exit "$status"
}
say_how_to_go_on() {
  if [ "$skill_kind" = outside ]; then
    leave_note $(($1 + 1))
    phrase 'The steps before it are done, and stay. Once you know whether it took effect, go on with %s or %s' \
      "$(going_on_at "$1")" "$(going_on_at $(($1 + 1)))"
  else
    leave_note "$1"
    phrase 'The steps before it are done, and stay. Once it is mended, go on with %s' "$(going_on_at "$1")"
  fi
}
at_exit() {
  local status=$?
  leave_steps
  if [ -n "$skill_step" ]; then
    because 'it ended before it was done'
    (stop 1 'step %s (%s) failed: %s' "$skill_step" "$skill_title" "$skill_why") || status=1
    skill_failed=$skill_step
  fi
  stop_jobs
  [ -z "$skill_lock" ] || rm -f "$skill_lock"
  [ -z "$skill_temp" ] || clear_copies
  log_run "$status"
  exit "$status"
}
hand_over() {
  [ ! -f "$skill_temp/waiting" ] || pass_up $((skill_step + 1))
  pause "$1" $((skill_step + 1)) '' "${2:-}"
}
pause() {
  local skill_file skill_data='' skill_shown=null
  leave_steps
  for skill_file in "$skill_temp"/*.[0-9][0-9][0-9].*; do
    [ ! -f "$skill_file" ] || skill_data="${skill_data:+$skill_data, }\"${skill_file##*.}\": $(json_string "$(<"$skill_file")")"
  done
  [ ! -f "$4" ] || skill_shown=$(json_string "$(<"$4")")
  end_waiting "$1" "$2" "$3" "\"data\": {$skill_data}, \"example\": $skill_shown}"
}
end_waiting() {
  local skill_waiting=$skill_step skill_then
  leave_steps
  skill_step='' skill_then=$(going_on_at "$2")$3
  leave_note "$2" "$1 $(cat "$skill_temp"/data.* 2>/dev/null | tr -d '\000')"
  [ -n "${SKILLREC_CALLED:-}" ] || tell 'step %s is yours: %s. Then run this again with the same flags and %s' "$skill_waiting" "${1%.}" "$skill_then"
  printf '{"status": "waiting", "step": %s, "task": %s, "then": %s, %s\n' "$skill_waiting" "$(json_string "$1")" "$(json_string "$skill_then")" "$4" >&9
  exit 4
}
newest() {
  local path found=$1
  for path in "$@"; do [ "$found" -nt "$path" ] || found=$path; done
  printf '%s' "$found"
}
finish() {
  local status=ok path outputs='' answer='' answers
  check_spared
  leave_steps
  skill_step='' skill_outputs=("$@")
  answers=("$skill_temp"/answer.*)
  if [ -f "${answers[0]:-}" ]; then
    [ -n "$skill_json" ] || cat "${answers[@]}" >&9
    [ -z "$skill_json" ] || answer=", \"answer\": $(json_string "$(cat "${answers[@]}")")"
  fi
  cd -- "$work_dir" || return 0
  if [ -n "$skill_dry_run" ]; then
    status=dry-run
    tell 'Nothing was done. To do the task, run this again without --dry-run.'
  elif ! earlier_steps_ran; then
    tell 'Only step %s was run.' "$skill_first"
  elif [ "$skill_last" -lt "$skill_count" ]; then
    leave_note $((skill_last + 1))
  else
    drop_note
    [ -n "${SKILLREC_CALLED:-}" ] || tell 'The task is done. Nothing more needs to be run.'
  fi
  [ -n "$skill_json" ] || return 0
  for path in "$@"; do
    [ ! -e "$path" ] || outputs="${outputs:+$outputs, }$(json_string "$path")"
  done
  printf '{"status": "%s", "outputs": [%s]%s}\n' "$status" "$outputs" "$answer" >&9
}
log_run() {
  local log=${XDG_DATA_HOME:-$HOME/.local/share} word flag='' flags='' outputs='' version=null now=${EPOCHREALTIME:-}
  [[ $OSTYPE != darwin* ]] || log="$HOME/Library/Application Support"
  log=${SKILLREC_HOME:-$log/skillrec}/usage
  [ -z "$skill_dry_run${SKILLREC_SUPPORT:-}" ] && [ -f "$log/on" ] && cd "$work_dir" || return 0
  for word in ${skill_words[@]+"${skill_words[@]}"}; do
    if [[ $word =~ ^(--[a-z0-9-]{1,40})(=|$) ]]; then
      flag=${BASH_REMATCH[1]} flags+=",\"${BASH_REMATCH[1]}\""
      [[ $word == *=* ]] || continue
      word=${word#*=}
    fi
    [[ ! $flag =~ pass|pw|secret|token|key|auth|cred|pin|code|cookie|session ]] && [[ $word != *[\"\\[:cntrl:]]* ]] &&
      [[ -e $word || $word =~ ^[A-Za-z0-9._-]{1,16}$ ]] || word='[removed]'
    flags+=",\"$word\""
  done
  for word in ${skill_outputs[@]+"${skill_outputs[@]}"}; do
    [[ ! -e $word || $word == *[\"\\[:cntrl:]]* ]] || outputs+=",\"$word\""
  done
  IFS= read -r -d '' word <"$skill_dir/skillrec-receipt.json"
  [[ ! $word =~ \"version\":\ (\"[0-9A-Za-z.+-]+\") ]] || version=${BASH_REMATCH[1]}
  [ -n "$now" ] && now=$(((${now//[!0-9]/} - ${skill_began//[!0-9]/}) / 1000)) || now=$((SECONDS * 1000))
  umask 077
  printf '{"v":1,"event":"run","skill":"%s","version":%s,"time":"%s","flags":[%s],"outputs":[%s],"status":%s,"step":%s,"ms":%s}\n' \
    "${skill_dir##*/}" "$version" "$(date -u +%FT%TZ)" "${flags#,}" "${outputs#,}" "$1" "${skill_failed:-null}" "$now" >>"$log/log.jsonl"
} 2>/dev/null
