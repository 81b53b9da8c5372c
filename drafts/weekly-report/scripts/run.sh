#!/usr/bin/env bash
# Write the weekly report from the git history
# Written by skillrec. The steps come first, then what runs them.

unset CDPATH GLOBIGNORE GREP_OPTIONS TAR_OPTIONS
set +eCfua -E
skill_dir=$(cd -- "${0%"${0##*/}"}.." && pwd -P) || exit 2
work_dir=$PWD
since='1 week ago'
output='report.md'

# git log
step_1() {
  git --no-pager log --since "$since" --format='%an: %s'
}

# git shortlog
step_2() {
  git --no-pager shortlog HEAD -sn
}

# Write OUTPUT
step_3() {
  :
}

# has_sections
step_4() {
  has_sections "$output" '?# Report for week' '## Done' '## Next'
}

# grep
step_5() {
  grep -c '^## ' "$output"
}

# grep
step_6() {
  ! grep TODO "$output"
}

main() {
  read_flags "$@"
  need_tool git
  back_up "$output"
  run_step 1 local "git log" >|"$skill_temp/answer.001.git_log_1"
  run_step 2 local "git shortlog" >|"$skill_temp/answer.002.git_shortlog_2"
  skill_example=$skill_dir/assets/example-5-0.diff
  run_step 3 agent "Write OUTPUT"
  run_step 4 check "has_sections"
  run_step 5 check "grep"
  run_step 6 check "grep"
  finish "$output"
}

usage() {
  cat <<'END_OF_USAGE'
Write the weekly report from the git history

Usage: bash run.sh [FLAG VALUE]...

  --since TEXT           Stands for SINCE in step 1 (default: 1 week ago)
  --output FILE          The file to write (default: report.md)
  --from N               begin at step N
  --step N               run step N alone
  --dry-run              show the commands, and change nothing
  --json                 print the result as JSON
  --yes                  allow the steps that act outside this folder
  --help                 print this

Exit status: 0 done, 1 a step failed, 2 an input is wrong or missing, 4 the next step is yours
END_OF_USAGE
}

# The rest checks the flags, runs the steps, and reports.

skill_json='' skill_dry_run='' skill_step='' skill_why=''
skill_first=1 skill_last=6

read_flags() {
  local skill_flag
  exec 9>&1 8>&2
  skill_words=("$@") skill_outputs=() skill_failed='' skill_began=${EPOCHREALTIME:-}
  trap 'log_run $?' EXIT
  for skill_flag in "$@"; do [ "$skill_flag" != --json ] || skill_json=1; done
  while [ $# -gt 0 ]; do
    case $1 in --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;; esac
    case $1 in
      --since) has_value "$@" && since=$2 && shift ;;
      --output) has_value "$@" && output=$(as_path "$2") && shift ;;
      --from) has_value "$@" && skill_first=$2 && shift ;;
      --step) has_value "$@" && skill_first=$2 skill_last=$2 && shift ;;
      --dry-run) skill_dry_run=1 ;;
      --json | --yes) ;;
      -h | --help) trap - EXIT && usage && exit 0 ;;
      *) stop 2 "unknown argument $1; --help lists the flags" ;;
    esac
    shift
  done
  need_form '--from, --step' "$skill_first" '^(1|2|3|4|5|6|7)$' '1-7'
  case $(pwd -P)/ in "$skill_dir"/*) stop 2 "run this in the folder to work on, not inside the skill" ;; esac
  skill_temp=$(mktemp -d) || stop 2 "cannot make a temporary folder"
  trap at_exit EXIT
  trap 'stop 1 "interrupted"' HUP INT TERM
  # Stdout is for the result alone.
  exec >&2
}

has_value() {
  [ -n "${2:-}" ] || stop 2 "$1 needs a value"
  case $2 in *$'\n'*) stop 2 "$1 must be one line" ;; esac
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

# need_form FLAG VALUE PATTERN WHAT
need_form() {
  [[ -z $2 || $2 =~ $3 ]] || stop 2 "$1 must be $4, not $2"
}

need_tool() {
  command -v "$1" >/dev/null || stop 2 "$1 is not installed, or not on PATH"
}

# has_sections FILE HEADING...: each HEADING begins a line of FILE and, unless it is led by ?, has text below it.
has_sections() {
  local file=$1 heading
  shift
  skill_why="$file is missing or empty"
  [ -s "$file" ] || return
  for heading in "$@"; do
    skill_why="$file lacks the section ${heading#\?}, or it is empty"
    HEADING=$heading awk '
      BEGIN { wanted = ENVIRON["HEADING"]; bare = sub(/^\?/, "", wanted) }
      { sub(/^\357\273\277/, "") }
      /^#+ / { inside = index(tolower($0), tolower(wanted)) == 1; if (inside && bare) found = 1; next }
      inside && /[^ \t\r]/ && !/^<!--.*-->/ { found = 1 }
      END { exit !found }' <"$file" || return
  done
  skill_why=''
}

will_run() {
  [ "$1" -ge "$skill_first" ] && [ "$1" -le "$skill_last" ]
}

# run_step NUMBER KIND TITLE [STATUS]: runs one step, whose commands may end with 0 or STATUS.
run_step() {
  will_run "$1" || { [ "$2" = setting ] && [ "$1" -lt "$skill_first" ]; } || return 0
  if [ -n "$skill_dry_run" ]; then
    show_step "$@" >&2
    return
  fi
  skill_step=$1 skill_kind=$2 skill_title=$3 skill_allowed=${4:-0} skill_why=''
  echo "[$1/6] $3" >&8
  case $2 in
    *) perform ;;
  esac </dev/null
  stop_if_failed
  SKILLREC_DONE="${SKILLREC_DONE:-} $1"
}

show_step() {
  local skill_text skill_name
  skill_text=$(declare -f "step_$1" | sed '1,2d;$d')
  for skill_name in output since; do
    [ -n "${!skill_name}" ] || continue
    skill_text=${skill_text//"\${$skill_name}"/"${!skill_name}"}
    skill_text=${skill_text//"\$$skill_name"/"${!skill_name}"}
  done
  printf '%s\n' "step $1 ($2): $3" "$skill_text"
}

perform() {
  # A test replay sets SKILLREC_HOOK to a file, which is sourced in place of each step that it must not run.
  case $skill_kind${SKILLREC_HOOK:+-replay} in
    download-replay | outside-replay | agent-replay | person-replay)
      stand_in || failed $?
      return
      ;;
    agent | person) hand_over "$skill_title" "$skill_example" ;;
  esac
  set -o pipefail
  trap 'failed "${PIPESTATUS[@]}"' ERR
  "step_$skill_step"
  trap - ERR
  set +eu +o pipefail
}

# failed STATUS...: notes the failure of a command or a pipeline, and ends the step. 141 is a closed pipe.
failed() {
  local skill_each
  for skill_each in "$@"; do
    case $skill_each in 0 | 141 | "$skill_allowed") continue ;; esac
    [ -f "$skill_temp/failed" ] || echo "${skill_why:-it exited $skill_each}" >|"$skill_temp/failed"
    [ "${BASHPID:-$(exec sh -c 'echo $PPID')}" -eq $$ ] || exit "$skill_each"
    stop_if_failed
  done
}

stop_if_failed() {
  [ ! -f "$skill_temp/failed" ] || stop 1 "step $skill_step ($skill_title) failed: $(cat "$skill_temp/failed")"
}

stand_in() {
  SKILLREC_DONE=${SKILLREC_DONE:-}
  # shellcheck source=/dev/null
  . "$SKILLREC_HOOK" "$skill_step"
}

skill_saved=() skill_unsaved=''

# back_up PATH...: until keep_changes, a failure puts each PATH back as it is now. If one cannot be saved, or holds
# more than 256 MB or about 50,000 files, none is put back: undoing half of a move would lose a file.
back_up() {
  local path copy
  [ -z "$skill_dry_run" ] || return 0
  for path in "$@"; do
    [[ $path == /* ]] || path=$work_dir/$path
    until [ -e "${path%/*}/" ]; do path=${path%/*}; done
    copy=$skill_temp/saved.${#skill_saved[@]}
    if [ -d "$path" ]; then
      save_folder "$path" "$copy" || skill_unsaved=$path
    elif [ -f "$path" ]; then
      { [ -z "$(find -H "$path" -size +524288)" ] && cp -p "$path" "$copy"; } || skill_unsaved=$path
    elif exists "$path"; then
      continue
    fi
    skill_saved+=("$path")
  done 2>/dev/null
}

exists() {
  [ -e "$1" ] || [ -L "$1" ]
}

# What this folder holds, less what is only ever added to or can be installed again.
contents() {
  local objects=.git
  [ ! -f HEAD ] || objects=objects
  find . \( -name .git -o -path "./$objects" \) -prune -o ! -name . \( -type f -o -type d -o -type l \) -print0
}

save_folder() (
  set -o pipefail
  mkdir "$2" && cd "$1" && contents >|"$2.list" && [ "$(wc -c <"$2.list")" -lt 2500000 ] || exit
  [ ! -s "$2.list" ] || tar -cf - --null --no-recursion -T "$2.list" | head -c 268435456 | tar -xpif - -C "$2"
)

# What the steps made is moved away and never deleted, since something else may have made it meanwhile.
set_aside() {
  exists "$1" || return 0
  [ -d "$skill_temp.made" ] || mkdir -m 700 "$skill_temp.made"
  mv "$1" "$(mktemp -d "$skill_temp.made/XXXXXX")"
}

# put_file_back COPY PATH [SAME]: with SAME, their content is known to be the same.
put_file_back() {
  if [ -L "$1" ]; then
    [ "$(readlink "$1")" = "$(readlink "$2")" ] || { set_aside "$2" && cp -pP "$1" "$2"; }
  elif [ -d "$1" ]; then
    mkdir -p "$2"
  elif ! [ "$2" -ef /dev/fd/8 ] && ! [ "$2" -ef /dev/fd/9 ]; then
    { { [ -n "${3:-}" ] || cmp -s "$1" "$2"; } && [[ -x $1 && -x $2 || ! -x $1 && ! -x $2 ]]; } || cp -pf "$1" "$2"
  fi
}

put_folder_back() (
  mkdir -p "$2" && cd "$2" && contents >|"$1.now" || exit
  while IFS= read -r -d '' path; do
    [[ $PWD/${path#./} == "$skill_temp"* ]] || exists "$1/$path" || set_aside "$path"
  done <"$1.now"
  # One `diff` of an untouched folder spares a `cmp` for each of its files.
  untouched=''
  while IFS= read -r -d '' path; do
    [[ $path == "$untouched"/* ]] || untouched=''
    if [[ -z $untouched && -d $1/$path && ! -L $1/$path ]] && diff -rq "$1/$path" "$path" >/dev/null 2>&1; then
      untouched=$path
    fi
    put_file_back "$1/$path" "$path" "$untouched"
  done <"$1.list"
)

put_back() {
  local index=${#skill_saved[@]} copy
  [ "$index" -gt 0 ] || return 0
  [ -z "$skill_unsaved" ] || { echo "The local changes were not put back, because $skill_unsaved could not be saved." && return; }
  while [ $((index -= 1)) -ge 0 ]; do
    copy=$skill_temp/saved.$index
    if [ -d "$copy" ]; then
      put_folder_back "$copy" "${skill_saved[index]}"
    elif [ -f "$copy" ]; then
      put_file_back "$copy" "${skill_saved[index]}"
    else
      set_aside "${skill_saved[index]}"
    fi
  done
  echo "The local changes were put back."
  [ ! -d "$skill_temp.made" ] || echo "What the steps had made is in $skill_temp.made"
}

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

json_string() {
  printf '"%s"' "$(printf '%s\n' "$1" | tr -d '\000-\010\013-\037' | sed $'s/[\\\\"]/\\\\&/g; s/\t/\\\\t/g; $!s/$/\\\\n/' | tr -d '\n')"
}

# going_on_at STEP: the words to add to the command. They carry what was computed, since the steps may have changed that.
going_on_at() {
  printf '%s' "--from $1"
}

# stop STATUS MESSAGE
stop() {
  local message=$2 step=${skill_step:-null}
  trap - ERR
  trap '' HUP INT TERM PIPE
  set +eu
  exec >&8 2>&8
  [ -z "$skill_step" ] || cat "$skill_temp"/answer.* 2>/dev/null
  [ -z "$skill_step" ] || put_back
  skill_failed=$skill_step skill_step=''
  echo "error: $message"
  [ -z "$skill_json" ] || echo "{\"status\": \"error\", \"step\": $step, \"message\": $(json_string "$message")}" >&9
  exit "$1"
}

at_exit() {
  local status=$?
  # A step has ended the shell.
  [ -z "$skill_step" ] || (stop 1 "step $skill_step ($skill_title) failed: it ended before it was done") || status=1
  rm -rf "$skill_temp" 2>/dev/null
  skill_failed=${skill_step:-$skill_failed}
  set +eu
  log_run "$status"
  exit "$status"
}

# hand_over TASK EXAMPLE: ends this call at a step that is not the script's to do, with what the steps before it
# collected. Their changes stay.
hand_over() {
  local file data='' step=$skill_step next example=null
  trap - ERR
  skill_step='' next=$(going_on_at $((step + 1)))
  for file in "$skill_temp"/*.[0-9][0-9][0-9].*; do
    [ ! -f "$file" ] || data="${data:+$data, }\"${file##*.}\": $(json_string "$(cat "$file")")"
  done
  [ ! -f "$2" ] || example=$(json_string "$(cat "$2")")
  [ -n "${SKILLREC_CALLED:-}" ] || echo "step $step is yours: $1. Then run this again with the same flags and $next" >&8
  echo "{\"status\": \"waiting\", \"step\": $step, \"task\": $(json_string "$1"), \"then\": $(json_string "$next"), \"data\": {$data}, \"example\": $example}" >&9
  exit 4
}

# finish OUTPUT...
finish() {
  local status=ok outputs='' answer=''
  skill_step='' skill_outputs=("$@")
  cat "$skill_temp"/answer.* >|"$skill_temp/result" 2>/dev/null
  [ -n "$skill_json" ] || cat "$skill_temp/result" >&9
  [ -n "$skill_dry_run${SKILLREC_CALLED:-}" ] || ! will_run 6 || echo "The task is done. Nothing more needs to be run." >&8
  [ -z "$skill_dry_run" ] || echo "Nothing was done. To do the task, run this again without --dry-run." >&8
  [ -n "$skill_json" ] || return 0
  cd "$work_dir" || return
  [ -z "$skill_dry_run" ] || status=dry-run
  local path
  for path in "$@"; do
    [ ! -e "$path" ] || outputs="${outputs:+$outputs, }$(json_string "$path")"
  done
  answer=", \"answer\": $(json_string "$(cat "$skill_temp/result")")"
  echo "{\"status\": \"$status\", \"outputs\": [$outputs]$answer}" >&9
}

main "$@"
