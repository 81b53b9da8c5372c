# shellcheck shell=bash disable=SC2034,SC2154
# Replaces parts of the runtime for a replay of the steps as they were typed. No skill carries it. As at a prompt, no
# failure stops the script; each is noted for skillrec.

run_step() {
  skill_step=$1 skill_kind=$2 skill_title=$3 skill_status=0
  note_for_replay phase "$1"
  if [ "$2" = job ]; then start_job; else perform; fi </dev/null 7<&-
  echo "$1 $skill_status" >>"$SKILLREC_NOTES/statuses"
  skip_step "$1"
}

step_failed() {
  printf '%s\0' "$skill_step" "${skill_failing:-$BASH_COMMAND}" "$*" >>"$SKILLREC_NOTES/failures"
}

must() {
  local skill_exit=0
  "$@" || { skill_exit=$? && skill_failing="$*" step_failed "$skill_exit"; }
  return "$skill_exit"
}

must_feed() {
  must "$@" || :
}

hand_over() {
  return 1
}

wait_for_port() {
  await_port "$1" 20 || :
}

take_lock() {
  :
}

stop_if_failed() {
  :
}

finish() {
  skill_step=''
}
