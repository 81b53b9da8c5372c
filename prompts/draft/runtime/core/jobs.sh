
# Steps that reach outside, and steps that run in the background. Each gets a process group of its own, so that all of
# it can be ended.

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

# Prints the bash that sets again what the step has set in its subshell.
write_carried() {
  local IFS=' '
  for skill_name in $skill_carried; do
    [ -z "${!skill_name+set}" ] || printf '%s=%q\n' "$skill_name" "${!skill_name}"
    [[ ! $(declare -p "$skill_name" 2>/dev/null) =~ ^declare\ -[a-z]*x ]] || echo "export $skill_name"
  done
}

# Only a step that changes nothing outside is tried again.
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

# answer_has WORD, answer_lacks WORD: whether the answer on stdin is the one that the task waits for.
answer_has() {
  judge_answer 0 "$1"
}

answer_lacks() {
  judge_answer 1 "$1"
}

# Only the answer that ends the wait is a result. The others are progress.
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

# keep_waiting: pauses before a service is asked again, and fails once the time is up. A test replay does not wait.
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

# await_port PORT SECONDS: fails if the last job ends, or does not come to listen there in that time.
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
