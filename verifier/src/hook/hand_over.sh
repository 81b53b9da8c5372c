# shellcheck shell=bash disable=SC2154
# Plays the agent. Whenever the script hands over, the case's next files are supplied, and the script is called again
# with the words that it asked for. The lines before this define skillrec_call and set $skillrec_turns.
skillrec_turn=0
skillrec_then='"then"[[:space:]]*:[[:space:]]*"((\\.|[^"\\])*)"'
set --
while :; do
  skillrec_turn=$((skillrec_turn + 1)) skillrec_said=$SKILLREC_NOTES/said
  skillrec_call "$@" >"$skillrec_said"
  skillrec_status=$?
  if [ "$skillrec_status" -ne 4 ] || [ "$skillrec_turn" -gt "$skillrec_turns" ]; then
    command -p cat "$skillrec_said"
    exit "$skillrec_status"
  fi
  command -p cp "$skillrec_said" "$SKILLREC_NOTES/hand-over.$skillrec_turn"
  # shellcheck source=/dev/null
  (. "$SKILLREC_SUPPORT/hook/hook.sh" "agent-$skillrec_turn") || exit
  skillrec_words=''
  if [[ $(<"$skillrec_said") =~ $skillrec_then ]]; then
    printf -v skillrec_words %b "${BASH_REMATCH[1]//\\\"/\"}"
  fi
  eval "set -- $skillrec_words"
done
