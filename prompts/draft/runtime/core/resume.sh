
# Going on with a run that stopped part-way. Such a run leaves a note: the step to go on with, what it handed over, its
# values, and then the changes that git saw.

skill_noted_step='' skill_noted_task='' skill_noted_work=$'\n'

is_resumed() {
  [ "$skill_first" -gt 1 ] || [ -n "$skill_resumed" ]
}

# Whether this call begins the task, and so finds none of its own results.
is_start() {
  ! is_resumed
}

# find_note [make]: sets $skill_note.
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

# A note counts only if this call has the values that it holds.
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

# leave_note STEP [TASK]
leave_note() (
  local skill_variable
  [ -z "$skill_dry_run" ] && find_note make && cd -- "$work_dir" || exit 0
  PATH=$skill_path
  {
    printf '%s\0' "$1" "${2:-}"
    for skill_variable in ${skill_variables[@]+"${skill_variables[@]}"}; do printf '%s\0' "${!skill_variable:-}"; done
    # The guard against other work has passed, so what git sees now is the task's own.
    [ -z "$skill_guards_work" ] || git --no-optional-locks status --porcelain -z --no-renames -uall
  } >|"$skill_note"
)

drop_note() {
  if find_note && [ -f "$skill_note" ]; then rm -f "$skill_note"; fi
}

# is_own_earlier_work PATH_FROM_TOP: whether the first call changed that file, or handed it over.
is_own_earlier_work() {
  local from_here=$skill_project/$1
  from_here=${from_here#"$skill_here"/}
  [[ $skill_noted_work == *$'\n'"$1"$'\n'* || " $skill_noted_task " == *[!A-Za-z0-9_/.-]"$from_here"[!A-Za-z0-9_/-]* ]]
}

# Whether every step before this call's first has run.
earlier_steps_ran() {
  is_start || [ -z "$skill_alone" ] || [ "$skill_first" -le "${skill_noted_step:-0}" ]
}

# going_on_at STEP: the words to add to the command. They carry what was computed, since the steps may have changed that.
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
