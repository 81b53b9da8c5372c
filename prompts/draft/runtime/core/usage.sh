
# The log of runs.

# log_run STATUS: after `skillrec config usage on`, adds a line to the user's own log. A value is kept only if it is a
# path or a short word, and its flag suggests no secret.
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
