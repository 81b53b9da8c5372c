
# The ways in which a call ends: done, stopped, or waiting for the agent.

json_string() {
  printf '"%s"' "$(printf '%s\n' "$1" | tr -d '\000-\010\013-\037' | sed $'s/[\\\\"]/\\\\&/g; s/\t/\\\\t/g; $!s/$/\\\\n/' | tr -d '\n')"
}

# Leaves the shell as the runtime needs it, whatever the steps did to it.
leave_steps() {
  trap - ERR
  trap '' HUP INT TERM PIPE
  set +euf +o pipefail
  IFS=$' \t\n' PATH=$skill_path
  note_for_replay phase wrapper
}

# stop STATUS FORMAT ARGUMENT...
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

# say_how_to_go_on STEP: a step that acts outside may have taken effect although it failed.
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
    # A step has ended the shell.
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

# hand_over TASK [EXAMPLE]: ends this call at a step that is not the script's to do. The changes so far stay.
hand_over() {
  [ ! -f "$skill_temp/waiting" ] || pass_up $((skill_step + 1))
  pause "$1" $((skill_step + 1)) '' "${2:-}"
}

# pause TASK NEXT_STEP MORE_WORDS EXAMPLE: hands over, with what the steps have collected.
pause() {
  local skill_file skill_data='' skill_shown=null
  leave_steps
  for skill_file in "$skill_temp"/*.[0-9][0-9][0-9].*; do
    [ ! -f "$skill_file" ] || skill_data="${skill_data:+$skill_data, }\"${skill_file##*.}\": $(json_string "$(<"$skill_file")")"
  done
  [ ! -f "$4" ] || skill_shown=$(json_string "$(<"$4")")
  end_waiting "$1" "$2" "$3" "\"data\": {$skill_data}, \"example\": $skill_shown}"
}

# end_waiting TASK NEXT_STEP MORE_WORDS END_OF_JSON
end_waiting() {
  local skill_waiting=$skill_step skill_then
  leave_steps
  skill_step='' skill_then=$(going_on_at "$2")$3
  # The files that a failed check names are the agent's to fix, like those that the task names.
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

# finish OUTPUT...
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
