#!/usr/bin/env bash
# Write the weekly report from the git history
# Run it in the folder to work on. --help lists the inputs, and --dry-run shows the steps.

skill_dir=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd -P) || exit 2
work_dir=$PWD
output='report.md'
since='1 week ago'

# has_sections FILE HEADING...: each HEADING begins a line of FILE and, unless it is led by ?, has text below it.
has_sections() {
  local file=$1 heading
  shift
  skill_why="$file is missing or empty"
  [ -s "$file" ] || return
  for heading in "$@"; do
    skill_why="$file lacks the section '${heading#\?}', or has no text in it"
    HEADING=$heading awk '
      BEGIN { wanted = ENVIRON["HEADING"]; bare = sub(/^\?/, "", wanted) }
      { sub(/^\357\273\277/, "") }
      /^#+ / { inside = index(tolower($0), tolower(wanted)) == 1; if (inside && bare) found = 1; next }
      inside && /[^ \t\r]/ && !/^<!--.*-->/ { found = 1 }
      END { exit !found }' <"$file" || return
  done
  skill_why=''
}

# Collect what git log prints, using --since
step_1() {
  git --no-pager log --since "$since" --format='%an: %s'
}

# Collect what git shortlog prints
step_2() {
  git --no-pager shortlog -sn HEAD
}

# Write the --output file
step_3() {
  :
}

# Check that the --output file has all its sections
step_4() {
  has_sections "$output" '?# Report for week' '## Done' '## Next'
}

# Check that the --output file has a line matching ^## 
step_5() {
  grep -c '^## ' "$output"
}

# Check that the --output file has no line matching TODO
step_6() {
  ! grep TODO "$output"
}

main() {
  read_flags "$@"
  need_tool git
  run_step 1 local "Collect what git log prints, using --since" >|"$skill_temp/answer.001.git_log_1"
  run_step 2 local "Collect what git shortlog prints" >|"$skill_temp/answer.002.git_shortlog_2"
  run_step 3 agent "Write the --output file"
  run_step 4 check "Check that the --output file has all its sections"
  run_step 5 check "Check that the --output file has a line matching ^## "
  run_step 6 check "Check that the --output file has no line matching TODO"
  finish "$output"
}

usage() {
  cat <<'END_OF_USAGE'
Write the weekly report from the git history

Usage: bash SKILL_FOLDER/scripts/run.sh [FLAG VALUE]...

  --output FILE          The file to write (default: report.md)
  --since TEXT           What git --since is given (default: 1 week ago)
  --from N               begin at step N
  --step N               run step N alone
  --dry-run              show the steps and change nothing
  --json                 print the status and the outputs as one JSON object
  --yes                  allow steps that change something outside this folder
  --help                 show this text

Exit status: 0 done, 1 a step failed, 2 bad input or a missing prerequisite, 4 your turn.
END_OF_USAGE
}

# The rest reads flags, checks inputs, runs the steps and reports. It knows nothing of the task.

skill_json='' skill_dry_run='' skill_step='' skill_why=''
skill_first=1 skill_last=6

read_flags() {
  local flag
  exec 9>&1
  for flag in "$@"; do [ "$flag" != --json ] || skill_json=1; done
  while [ $# -gt 0 ]; do
    case $1 in --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;; esac
    case $1 in
      --output) has_value "$@" && output=$(as_path "$2") && shift ;;
      --since) has_value "$@" && since=$2 && shift ;;
      --from) has_value "$@" && skill_first=$2 && shift ;;
      --step) has_value "$@" && skill_first=$2 skill_last=$2 && shift ;;
      --dry-run) skill_dry_run=1 ;;
      --json | --yes) ;;
      -h | --help) usage && exit 0 ;;
      *) stop 2 "unknown argument $1; --help lists the flags" ;;
    esac
    shift
  done
  need_form '--from or --step' "$skill_first" '^(1|2|3|4|5|6)$' 'a step from 1 to 6'
  case $(pwd -P)/ in "$skill_dir"/*) stop 2 "run this in the folder to work on, not inside the skill" ;; esac
  skill_temp=$(mktemp -d) || stop 2 "cannot make a temporary folder"
  trap 'rm -rf "$skill_temp"' EXIT
  trap 'stop 1 "interrupted"' INT TERM
  # Stdout is for the result alone.
  exec >&2
}

has_value() {
  [ -n "${2:-}" ] || stop 2 "$1 needs a value"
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
  [ -n "$2" ] || stop 2 "$1 is required: give $4"
  [[ $2 =~ $3 ]] || stop 2 "$1 must be $4, not $2"
}

need_tool() {
  command -v "$1" >/dev/null || stop 2 "$1 is not installed, or not on PATH"
}

will_run() {
  [ "$1" -ge "$skill_first" ] && [ "$1" -le "$skill_last" ]
}

# run_step NUMBER KIND TITLE [STATUS]: runs one step, which may end with 0 or STATUS.
# A test replay sets SKILLREC_HOOK to a file, which is sourced in place of each step that it must not run.
run_step() {
  local skill_status=0
  will_run "$1" || { [ "$2" = setting ] && [ "$1" -lt "$skill_first" ]; } || return 0
  if [ -n "$skill_dry_run" ]; then
    { echo "step $1 ($2): $3" && declare -f "step_$1" | sed '1,2d;$d'; } >&2
    return
  fi
  skill_step=$1
  echo "[$1/6] $3" >&2
  case $2${SKILLREC_HOOK:+-replay} in
    download-replay | outside-replay | agent-replay | person-replay) stand_in "$1" ;;
    agent | person) hand_over "$1" "$3" ;;
    *) "step_$1" ;;
  esac </dev/null || skill_status=$?
  SKILLREC_DONE="${SKILLREC_DONE:-} $1"
  if [ "$skill_status" -ne 0 ] && [ "$skill_status" -ne "${4:-0}" ]; then
    stop 1 "step $1 ($3) failed: ${skill_why:-it exited $skill_status}"
  fi
}

stand_in() {
  SKILLREC_DONE=${SKILLREC_DONE:-}
  # shellcheck source=/dev/null
  . "$SKILLREC_HOOK" "$1"
}

json_string() {
  printf '"%s"' "$(printf '%s\n' "$1" | tr -d '\000-\010\013-\037' | sed $'s/[\\\\"]/\\\\&/g; s/\t/\\\\t/g; $!s/$/\\\\n/' | tr -d '\n')"
}

# stop STATUS MESSAGE
stop() {
  [ -z "$skill_step" ] || cat "$skill_temp"/answer.* >&2 2>/dev/null
  echo "error: $2" >&2
  [ -z "$skill_json" ] || echo "{\"status\": \"error\", \"step\": ${skill_step:-null}, \"message\": $(json_string "$2")}" >&9
  exit "$1"
}

# Ends this call at a step that is not the script's to do, with what the steps before it collected.
hand_over() {
  local file data='' next=$(($1 + 1))
  for file in "$skill_temp"/*.[0-9][0-9][0-9].*; do
    [ ! -f "$file" ] || data="${data:+$data, }\"${file##*.}\": $(json_string "$(cat "$file")")"
  done
  echo "step $1 is yours: $2. Then run this again with the same flags and --from $next." >&2
  echo "{\"status\": \"waiting\", \"step\": $1, \"task\": $(json_string "$2"), \"then\": \"--from $next\", \"data\": {$data}}" >&9
  exit 4
}

# finish OUTPUT...
finish() {
  local status=ok outputs='' answer=''
  cat "$skill_temp"/answer.* >|"$skill_temp/result" 2>/dev/null
  [ -n "$skill_json" ] || cat "$skill_temp/result" >&9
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
