#!/usr/bin/env bash
# Release version VERSION
# Written by skillrec. The steps come first, then what runs them.

unset CDPATH GLOBIGNORE GREP_OPTIONS TAR_OPTIONS
set +eCfua -E
skill_dir=$(cd -- "${0%"${0##*/}"}.." && pwd -P) || exit 2
work_dir=$PWD
version=''
old_version=''

# sed
step_1() {
  must_change pyproject.toml -- sed -i "s/$(as_whole_pattern "$old_version" /)/$version/" pyproject.toml
}

# sed
step_2() {
  must_change tally.py -- sed -i "s/$(as_whole_pattern "$old_version" /)/$version/" tally.py
}

# sh
step_3() {
  sh test.sh
}

# git commit
step_4() {
  git commit -am "Release $version"
}

# git tag
step_5() {
  git tag -a "v$version" -m "Version $version"
}

main() {
  read_flags "$@"
  need_tool git
  need_file pyproject.toml
  need_file tally.py
  need_file test.sh
  need_value --version "$version"
  need_form --version "$version" "^[0-9][0-9A-Za-z.+-]*\$" "a version such as 1.2.3"
  [ -n "$old_version" ] || old_version=$(text_after 'version = "' <pyproject.toml)
  need_found --old-version "$old_version"
  need_form --old-version "$old_version" "^[0-9][0-9A-Za-z.+-]*\$" "a version such as 1.2.3"
  need_no_other_work '^[^?]'
  back_up pyproject.toml tally.py "$(git_folder .)"
  back_up_if_hooked .
  run_step 1 local "sed"
  run_step 2 local "sed"
  run_step 3 check "sh"
  run_step 4 local "git commit"
  run_step 5 local "git tag"
  finish pyproject.toml tally.py
}

usage() {
  cat <<'END_OF_USAGE'
Release version VERSION

Usage: bash run.sh [FLAG VALUE]...

  --version VERSION      Stands for VERSION in step 1, 2, 4, 5, such as 1.4.0 (required)
  --old-version VERSION  Stands for OLD_VERSION in step 1, 2 (default: looked up in pyproject.toml)
  --dry-run              show the commands, and change nothing
  --json                 print the result as JSON
  --yes                  allow the steps that act outside this folder
  --help                 print this

Exit status: 0 done, 1 a step failed, 2 an input is wrong or missing
END_OF_USAGE
}

# The rest checks the flags, runs the steps, and reports.

skill_json='' skill_dry_run='' skill_step='' skill_why=''

read_flags() {
  local skill_flag
  exec 9>&1 8>&2
  skill_words=("$@") skill_outputs=() skill_failed='' skill_began=${EPOCHREALTIME:-}
  trap 'log_run $?' EXIT
  for skill_flag in "$@"; do [ "$skill_flag" != --json ] || skill_json=1; done
  while [ $# -gt 0 ]; do
    case $1 in --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;; esac
    case $1 in
      --version) has_value "$@" && version=$2 && shift ;;
      --old-version) has_value "$@" && old_version=$2 && shift ;;
      --dry-run) skill_dry_run=1 ;;
      --json | --yes) ;;
      -h | --help) trap - EXIT && usage && exit 0 ;;
      *) stop 2 "unknown argument $1; --help lists the flags" ;;
    esac
    shift
  done
  case $(pwd -P)/ in "$skill_dir"/*) stop 2 "run this in the folder to work on, not inside the skill" ;; esac
  skill_temp=$(mktemp -d) || stop 2 "cannot make a temporary folder"
  trap at_exit EXIT
  trap 'stop 1 "interrupted"' HUP INT TERM
  [ -z "$skill_json" ] || exec >&2
}

has_value() {
  [ -n "${2:-}" ] || stop 2 "$1 needs a value"
  case $2 in *$'\n'*) stop 2 "$1 must be one line" ;; esac
}

need_value() {
  [ -n "$2" ] || stop 2 "$1 is required"
}

need_found() {
  [ -n "$2$skill_dry_run" ] || stop 2 "the value of $1 could not be worked out here; give it with that flag"
}

# need_form FLAG VALUE PATTERN WHAT
need_form() {
  [[ -z $2 || $2 =~ $3 ]] || stop 2 "$1 must be $4, not $2"
}

need_file() {
  [ -e "$1" ] || stop 2 "$1 does not exist${2:+; $2 names another}"
}

# lies_in ABSOLUTE_PATH PLACE...: whether the path is one of the places, or lies below one.
lies_in() {
  local path=$1 place
  while [ -n "$path" ]; do
    for place in "${@:2}"; do [ ! "$path" -ef "$place" ] || return 0; done
    path=${path%/*}
  done
  return 1
}

# need_no_other_work STATES PATH...: git sees no change in one of those states, but in the task's own paths.
need_no_other_work() {
  local top entry
  { top=$(git rev-parse --show-toplevel) && git --no-optional-locks status --porcelain -z --no-renames -uall >|"$skill_temp/work"; } ||
    stop 2 "this folder is not in a git repository"
  while IFS= read -r -d '' entry; do
    [[ ! $entry =~ $1 ]] || lies_in "$top/${entry:3}" "${@:2}" || stop 2 "${entry:3} has changes that would be committed too: commit or stash them first"
  done <"$skill_temp/work"
}

need_tool() {
  command -v "$1" >/dev/null || stop 2 "$1 is not installed, or not on PATH"
}

# escaped TEXT CHARACTERS [MORE]: puts a backslash before each of CHARACTERS, and brackets around each of MORE.
escaped() {
  local rest=$1 next
  while [ -n "$rest" ]; do
    next=${rest:0:1} rest=${rest:1}
    if [[ ${3:-} == *"$next"* ]]; then next="[$next]"; elif [[ $2 == *"$next"* ]]; then next="\\$next"; fi
    printf '%s' "$next"
  done
}

# as_pattern TEXT [DELIMITER]: a regular expression that matches just that text.
as_pattern() {
  [[ $1 != -* ]] || printf '[-]'
  escaped "${1#-}" "\\.*[^\$${2:-}" '+?(){}|@'
}

as_whole_pattern() {
  printf '\\b%s\\b' "$(as_pattern "$@")"
}

# text_after START: the word that follows START in the first line that begins so.
text_after() {
  START=$1 awk '{ sub(/^\357\273\277/, ""); start = ENVIRON["START"] }
    substr($0, 1, length(start)) == start && match(substr($0, length(start) + 1), /^[0-9A-Za-z]([0-9A-Za-z._+-]*[0-9A-Za-z])?/) {
      print substr($0, length(start) + 1, RLENGTH); exit
    }'
}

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
    skill_why="the edit matches nothing in ${same[*]}"
    return 1
  }
}

# run_step NUMBER KIND TITLE [STATUS]: runs one step, whose commands may end with 0 or STATUS.
run_step() {
  if [ -n "$skill_dry_run" ]; then
    show_step "$@" >&2
    return
  fi
  skill_step=$1 skill_title=$3 skill_allowed=${4:-0} skill_why=''
  echo "[$1/5] $3" >&8
  case $2 in
    *) perform ;;
  esac </dev/null
  stop_if_failed
}

show_step() {
  local skill_text skill_name
  skill_text=$(declare -f "step_$1" | sed '1,2d;$d')
  for skill_name in old_version version; do
    [ -n "${!skill_name}" ] || continue
    skill_text=${skill_text//"\${$skill_name}"/"${!skill_name}"}
    skill_text=${skill_text//"\$$skill_name"/"${!skill_name}"}
  done
  printf '%s\n' "step $1 ($2): $3" "$skill_text"
}

perform() {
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

git_folder() (
  cd "$1" && cd "$(git rev-parse --git-common-dir || echo .)" && pwd
) 2>/dev/null

# back_up_if_hooked FOLDER: a hook of its repository may change any file there.
back_up_if_hooked() {
  local hooks hook
  hooks=$(git -C "$1" rev-parse --git-path hooks 2>/dev/null) || return 0
  [[ $hooks == /* ]] || hooks=$1/$hooks
  for hook in "$hooks"/*; do
    [[ $hook == *.sample || ! -x $hook ]] || { back_up "$1" && return; }
  done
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

# stop STATUS MESSAGE
stop() {
  local message=$2 step=${skill_step:-null}
  trap - ERR
  trap '' HUP INT TERM PIPE
  set +eu
  exec >&8 2>&8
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

# finish OUTPUT...
finish() {
  local status=ok outputs='' answer=''
  skill_step='' skill_outputs=("$@")
  [ -n "$skill_dry_run${SKILLREC_CALLED:-}" ] || echo "The task is done. Nothing more needs to be run." >&8
  [ -z "$skill_dry_run" ] || echo "Nothing was done. To do the task, run this again without --dry-run." >&8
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
