#!/usr/bin/env bash
# Release version X.Y.Z
# Run it in the folder to work on. --help lists the inputs, and --dry-run shows the steps.

skill_dir=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd -P) || exit 2
work_dir=$PWD
old_version=''
new_version=''

# must_change [--some] FILE... -- COMMAND...: runs an edit, and fails if it leaves a FILE (or all of them) as it was.
must_change() {
  local some='' files=() sums=() same=() index
  [ "$1" != --some ] || { some=1 && shift; }
  while [ "$1" != -- ]; do
    files+=("$1") sums+=("$(cksum <"$1")")
    shift
  done
  shift
  "$@" || return
  for index in "${!files[@]}"; do
    [ "$(cksum <"${files[index]}")" != "${sums[index]}" ] || same+=("${files[index]}")
  done
  [ "${#same[@]}" -eq 0 ] || { [ -n "$some" ] && [ "${#same[@]}" -lt "${#files[@]}" ]; } || {
    skill_why="the edit matches nothing in ${same[*]}: it holds other text than was expected, or the edit was made already"
    return 1
  }
}

# Edit pyproject.toml, using --old-version and --new-version
step_1() {
  must_change pyproject.toml -- sed -i "s/$old_version/$new_version/" pyproject.toml
}

# Edit tally.py, using --old-version and --new-version
step_2() {
  must_change tally.py -- sed -i "s/$old_version/$new_version/" tally.py
}

# Run the tests
step_3() {
  sh test.sh
}

# Commit the changes, using --new-version
step_4() {
  git commit -am "Release $new_version"
}

# Tag the commit, using --new-version
step_5() {
  git tag -a "v$new_version" -m "Version $new_version"
}

main() {
  read_flags "$@"
  need_tool git
  need_form --old-version "$old_version" "^[0-9][0-9A-Za-z.+-]*$" "a version such as 1.2.3"
  need_form --new-version "$new_version" "^[0-9][0-9A-Za-z.+-]*$" "a version such as 1.2.3"
  need_file pyproject.toml
  need_file tally.py
  need_file test.sh
  back_up pyproject.toml tally.py
  run_step 1 local "Edit pyproject.toml, using --old-version and --new-version"
  run_step 2 local "Edit tally.py, using --old-version and --new-version"
  run_step 3 check "Run the tests"
  keep_changes
  run_step 4 local "Commit the changes, using --new-version"
  run_step 5 local "Tag the commit, using --new-version"
  finish pyproject.toml tally.py
}

usage() {
  cat <<'END_OF_USAGE'
Release version X.Y.Z

Usage: bash SKILL_FOLDER/scripts/run.sh [FLAG VALUE]...

  --old-version VERSION  The version that pyproject.toml has now, such as 1.3.0: look it up there (required)
  --new-version VERSION  The version to change to, such as 1.4.0 (required)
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
      --old-version) has_value "$@" && old_version=$2 && shift ;;
      --new-version) has_value "$@" && new_version=$2 && shift ;;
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

# need_form FLAG VALUE PATTERN WHAT
need_form() {
  [ -n "$2" ] || stop 2 "$1 is required: give $4"
  [[ $2 =~ $3 ]] || stop 2 "$1 must be $4, not $2"
}

need_file() {
  [ -e "$1" ] || stop 2 "$1 does not exist${2:+; $2 names another}"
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
  echo "[$1/5] $3" >&2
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
