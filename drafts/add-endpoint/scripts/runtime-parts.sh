# shellcheck shell=bash disable=SC2034,SC2154
# skillrec's runtime. run.sh holds all that is particular to the task, and nothing here is.
# The source, with its comments, is prompts/draft/runtime/ in skillrec's repository.
skill_folder() {
  local above=$work_dir/ place places=()
  if [ ! -f "$skill_dir/skillrec-receipt.json" ] && [ -z "${SKILLREC_SUPPORT:-}" ]; then
    while [ -n "$above" ]; do above=${above%/*} && places+=("$above/.agents/skills"); done
    places+=("${HOME:-}/.agents/skills")
  fi
  for place in ${places[@]+"${places[@]}"} "${skill_dir%/*}"; do [ ! -f "$place/$1/SKILL.md" ] || break; done
  printf '%s\n' "$place/$1"
}
need_skill() {
  [ -f "$(skill_folder "$1")/SKILL.md" ] || stop 2 'this skill calls the skill %s, which must be installed beside it' "$1"
}
json_field() {
  NAME=$1 LC_ALL=C awk '
    function byte(code) { return sprintf("%c", code) }
    function utf8(code,   tail, lead, most) {
      if (code < 128) return byte(code)
      for (lead = 128; code >= (most = (256 - lead) / 2); lead += most) { tail = byte(128 + code % 64) tail; code = int(code / 64) }
      return byte(lead + code) tail
    }
    function hex(   i, code) {
      for (i = 0; i < 4; i++) code = code * 16 + index("123456789abcdef", tolower(substr(json, ++at, 1)))
      return code
    }
    function string(   text, c, code) {
      while ((c = substr(json, ++at, 1)) != "\"" && c != "") {
        if (c == "\\") {
          c = substr(json, ++at, 1)
          if (c == "u") {
            code = hex()
            if (code >= 55296 && code < 56320) { at += 2; code = 65536 + (code - 55296) * 1024 + hex() - 56320 }
            c = utf8(code)
          } else if (c ~ /[bfnrt]/) c = c == "n" ? "\n" : c == "t" ? "\t" : ""
        }
        text = text c
      }
      return text
    }
    { json = json $0 "\n" }
    END {
      while ((c = substr(json, ++at, 1)) != "") {
        if (c == "{" || c == "[") depth++
        else if (c == "}" || c == "]") depth--
        else if (c == ":" && depth == 1) key = last
        else if (c == "," && depth == 1) key = ""
        else if (c == "\"") {
          last = string()
          if (key != ENVIRON["NAME"]) continue
          if (depth > 1) { gsub(/\047/, "\047\"\047\"\047", last); last = "\047" last "\047 " }
          printf "%s", last
        }
      }
    }'
}
as_words() {
  local word
  [ -n "$1" ] || return 0
  printf '%s\n' "$1" | xargs printf '%s\n' | while IFS= read -r word; do printf ' %s' "$(single_quoted "$word")"; done
}
run_program() {
  local skill_exit=0 skill_said=$skill_temp/said skill_line
  "$@" ${skill_resume[@]+"${skill_resume[@]}"} >|"$skill_said" || skill_exit=$?
  if [ "$skill_exit" -eq 4 ]; then
    skill_line=$(awk '/^[{]/ { last = NR } END { print last ? last : 1 }' "$skill_said")
    sed -n "$skill_line,\$p" "$skill_said" >|"$skill_temp/waiting"
    skill_task=$(json_field task <"$skill_temp/waiting")
    [ -z "$skill_task" ] || sed "$skill_line,\$d" "$skill_said" >|"$skill_temp/data.001.facts"
    [ -z "$skill_task" ] || pause "$skill_task" "$skill_step" " --$(as_words "$(json_field 'then' <"$skill_temp/waiting")")" ''
  fi
  cat "$skill_said"
  return "$skill_exit"
}
use_skill() {
  local skill_callee=$1 skill_call skill_exit skill_said
  shift
  [ -f "$skill_temp/resumed" ] || set -- "$@" ${skill_resume[@]+"${skill_resume[@]}"}
  : >|"$skill_temp/resumed"
  rm -f "$skill_temp/waiting"
  skill_call=$(mktemp "$skill_temp/call.XXXXXX")
  {
    SKILLREC_HOOK='' SKILLREC_CALLED=1 bash "$(skill_folder "$skill_callee")/scripts/run.sh" "$@" 2>&1 >|"$skill_call" ||
      echo $? >|"$skill_call.exit"
  } | tee "$skill_call.said" >&2
  [ -f "$skill_call.exit" ] || { cat "$skill_call" && return; }
  skill_exit=$(<"$skill_call.exit") skill_said=$(tail -n 1 "$skill_call.said")
  if [ "$skill_exit" -eq 4 ] && [ -n "$(tail -n 1 "$skill_call" | json_field 'then')" ]; then
    { echo "$skill_callee" && tail -n 1 "$skill_call"; } >|"$skill_temp/waiting"
    phrase 'its next step belongs to the agent, and this step cannot pause for that'
    skill_said=$skill_phrase
  else
    cat "$skill_call"
  fi
  phrase 'the skill %s exited %s: %s' "$skill_callee" "$skill_exit" "${skill_said#error: }"
  printf '%s\n' "$skill_phrase" >|"$skill_temp/called.$skill_step"
  return "$skill_exit"
}
pass_up() {
  local name json
  { read -r name && IFS= read -r json; } <"$skill_temp/waiting"
  end_waiting "$name: $(json_field task <<<"$json")" "$1" " -- $(json_field 'then' <<<"$json")" \
    "\"skill\": $(json_string "$name"), \"data\": ${json#*, \"data\": }"
}
