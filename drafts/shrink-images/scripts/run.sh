#!/usr/bin/env bash
# Shrink the photos for the web
# Run it in the folder to work on. --help lists the inputs, and --dry-run shows the steps.

skill_dir=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd -P) || exit 2
work_dir=$PWD
input_dir='photos'
output_dir='small'
quality='70'

# Create the --output-dir folder
step_1() {
  mkdir -p "$output_dir"
}

# Convert each *.png in the --input-dir folder to the --output-dir folder, using --quality
step_2() {
  for file in "$input_dir"/*.png; do
    name=${file##*/}
    stem=${name%.*}
    convert "$file" -resize 50% -quality "$quality" "$output_dir/$stem.jpg" || return
  done
}

main() {
  read_flags "$@"
  need_tool convert
  need_file "$input_dir" --input-dir
  need_form --quality "$quality" "^[0-9]+([.][0-9]+)?$" "a number"
  need_files "$input_dir"/*.png
  back_up "$output_dir"
  run_step 1 local "Create the --output-dir folder"
  keep_changes
  run_step 2 local "Convert each *.png in the --input-dir folder to the --output-dir folder, using --quality"
  finish "$output_dir"
}

usage() {
  cat <<'END_OF_USAGE'
Shrink the photos for the web

Usage: bash SKILL_FOLDER/scripts/run.sh [FLAG VALUE]...

  --input-dir FOLDER     The folder to take the files from (default: photos)
  --output-dir FOLDER    The folder for the results (default: small)
  --quality NUMBER       What convert -quality is given (default: 70)
  --dry-run              show the steps and change nothing
  --json                 print the status and the outputs as one JSON object
  --yes                  allow steps that change something outside this folder
  --help                 show this text

Exit status: 0 done, 1 a step failed, 2 bad input or a missing prerequisite.
END_OF_USAGE
}

# The rest reads flags, checks inputs, runs the steps and reports. It knows nothing of the task.

skill_json='' skill_dry_run='' skill_step='' skill_why=''

read_flags() {
  local flag
  exec 9>&1
  for flag in "$@"; do [ "$flag" != --json ] || skill_json=1; done
  while [ $# -gt 0 ]; do
    case $1 in --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;; esac
    case $1 in
      --input-dir) has_value "$@" && input_dir=$(as_path "$2") && shift ;;
      --output-dir) has_value "$@" && output_dir=$(as_path "$2") && shift ;;
      --quality) has_value "$@" && quality=$2 && shift ;;
      --dry-run) skill_dry_run=1 ;;
      --json | --yes) ;;
      -h | --help) usage && exit 0 ;;
      *) stop 2 "unknown argument $1; --help lists the flags" ;;
    esac
    shift
  done
  case $(pwd -P)/ in "$skill_dir"/*) stop 2 "run this in the folder to work on, not inside the skill" ;; esac
  skill_temp=$(mktemp -d) || stop 2 "cannot make a temporary folder"
  trap 'rm -rf "$skill_temp"' EXIT
  trap 'stop 1 "interrupted"' INT TERM
  [ -z "$skill_json" ] || exec >&2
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

need_file() {
  [ -e "$1" ] || stop 2 "$1 does not exist${2:+; $2 names another}"
}

need_files() {
  [ -e "${1:-}" ] || stop 2 "no file matches ${1:-the pattern}"
}

need_tool() {
  command -v "$1" >/dev/null || stop 2 "$1 is not installed, or not on PATH"
}

# run_step NUMBER KIND TITLE [STATUS]: runs one step, which may end with 0 or STATUS.
run_step() {
  local skill_status=0
  if [ -n "$skill_dry_run" ]; then
    { echo "step $1 ($2): $3" && declare -f "step_$1" | sed '1,2d;$d'; } >&2
    return
  fi
  skill_step=$1
  echo "[$1/2] $3" >&2
  "step_$1" </dev/null || skill_status=$?
  if [ "$skill_status" -ne 0 ] && [ "$skill_status" -ne "${4:-0}" ]; then
    stop 1 "step $1 ($3) failed: ${skill_why:-it exited $skill_status}"
  fi
}

skill_saved=()

# back_up PATH...: until keep_changes, a failure puts each PATH back as it is now.
back_up() {
  local path
  [ -z "$skill_dry_run" ] || return 0
  for path in "$@"; do
    if [ -f "$path" ]; then
      cp -p "$path" "$skill_temp/saved.${#skill_saved[@]}" || stop 2 "cannot read $path"
    elif [ -e "$path" ] || [ -L "$path" ]; then
      continue
    fi
    skill_saved+=("$path")
  done
}

keep_changes() {
  skill_saved=()
}

put_back() {
  local index=${#skill_saved[@]}
  cd "$work_dir" || return
  while [ $((index -= 1)) -ge 0 ]; do
    if [ -f "$skill_temp/saved.$index" ]; then
      cp -pf "$skill_temp/saved.$index" "${skill_saved[index]}"
    elif [ -d "${skill_saved[index]}" ]; then
      rmdir "${skill_saved[index]}"
    else
      rm -f "${skill_saved[index]}"
    fi
  done
}

json_string() {
  printf '"%s"' "$(printf '%s\n' "$1" | tr -d '\000-\010\013-\037' | sed $'s/[\\\\"]/\\\\&/g; s/\t/\\\\t/g; $!s/$/\\\\n/' | tr -d '\n')"
}

# stop STATUS MESSAGE
stop() {
  put_back
  echo "error: $2" >&2
  [ -z "$skill_json" ] || echo "{\"status\": \"error\", \"step\": ${skill_step:-null}, \"message\": $(json_string "$2")}" >&9
  exit "$1"
}

# finish OUTPUT...
finish() {
  local status=ok outputs='' answer=''
  [ -n "$skill_json" ] || return 0
  cd "$work_dir" || return
  [ -z "$skill_dry_run" ] || status=dry-run
  local path
  for path in "$@"; do
    [ ! -e "$path" ] || outputs="${outputs:+$outputs, }$(json_string "$path")"
  done
  echo "{\"status\": \"$status\", \"outputs\": [$outputs]$answer}" >&9
}

main "$@"
