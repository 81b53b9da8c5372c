
# Running the steps, and telling a failure from a harmless status.

# will_run STEP...: whether this call runs one of them.
will_run() {
  local step
  for step in "$@"; do [ "$step" -lt "$skill_first" ] || [ "$step" -gt "$skill_last" ] || return 0; done
  return 1
}

# run_step NUMBER KIND TITLE [STATUS]: runs one step, whose commands may end with 0 or STATUS.
run_step() {
  # A step that only sets the shell up is needed by all later ones.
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
  # A test replay sets SKILLREC_HOOK to a file, which is sourced in place of each step that it must not run.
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

# skip_step STEP: counts it as ended.
skip_step() {
  SKILLREC_DONE="${SKILLREC_DONE:-} $1"
}

is_subshell() {
  [ "${BASHPID:-$(exec sh -c 'echo $PPID')}" -ne $$ ]
}

# step_failed STATUS...: notes the failure of a command, or of the members of a pipeline, and ends the step.
step_failed() {
  local skill_each skill_left=$# skill_command=$BASH_COMMAND
  for skill_each in "$@"; do
    skill_left=$((skill_left - 1))
    [ "$skill_each" -ne 0 ] || continue
    if [ "$skill_each" -eq 141 ]; then
      ! is_harmless_closed_pipe "$skill_left" || continue
      # Only the shell that runs a pipeline can tell whether this subshell is its last member.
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

# is_harmless_closed_pipe LATER_MEMBERS: status 141 is a closed pipe. It is harmless only where a later member of the
# pipeline has read enough. The function or the substitution around that pipeline then ends with 141 as well, and is
# told from a command that was cut short by the text that bash gives for it.
is_harmless_closed_pipe() {
  local note=$skill_temp/closed.$skill_step
  if [ "$1" -gt 0 ]; then
    printf %s "$skill_command" >|"$note"
  else
    # Where no command has run since, bash 3.2 gives this very line.
    [[ -s $note && ($skill_command == *"$(<"$note")"* || $skill_command == *skill_command*) ]]
  fi
}

# note_failure STATUS: the first reason is the one that counts. It is in a file, since a subshell may have found it.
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

# may_exit STATUS COMMAND...: for a command whose STATUS is no failure, as when a filter finds nothing.
may_exit() {
  local skill_exit=0
  "${@:2}" || skill_exit=$?
  [ "$skill_exit" -eq "$1" ] || return "$skill_exit"
}

# must COMMAND...: for a command whose failure bash would take for an answer.
must() {
  "$@" || step_failed $?
}

# must_feed COMMAND...: the same for one whose output goes into a pipe, which its reader may close.
must_feed() {
  may_exit 141 "$@" || step_failed $?
}

# has_failed STEP: whether that step found something to fix. After --from, it must have.
has_failed() {
  [ -f "$skill_temp/found.$1" ] || [ -n "$skill_dry_run" ] || ! will_run "$1"
}
