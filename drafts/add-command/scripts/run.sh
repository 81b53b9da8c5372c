#!/usr/bin/env bash
# Add a command called NAME
# Written by skillrec. The steps come first, then what runs them.

unset CDPATH GLOBIGNORE GREP_OPTIONS TAR_OPTIONS
set +eCfua -E
skill_dir=$(cd -- "${0%"${0##*/}"}.." && pwd -P) || exit 2
work_dir=$PWD
name=''
name_snake=''
name_pascal=''

# sed
step_1() {
  sed "s/ListItems/$(as_replacement "$name_pascal" /)/; s/list-items/$(as_replacement "$name" /)/" commands/list_items.py > "commands/$name_snake.py"
}

# Edit cli.py
step_2() {
  apply_edit cli.py <<EDIT
@@
<
 from commands.list_items import ListItems
+from commands.$name_snake import $name_pascal
 
 COMMANDS = [
     ListItems,
@@
 
 COMMANDS = [
     ListItems,
+    $name_pascal,
 ]
>
EDIT
}

# python3 cli.py
step_3() {
  python3 -B cli.py
}

main() {
  read_flags "$@"
  need_tool python3
  if will_run 1; then need_file commands/list_items.py; fi
  if will_run 1 || will_run 2; then need_value --name "$name"; fi
  need_form --name "$name" "^[^\"'\\\\\`]+\$" "text without quotes or backslashes"
  name_snake=$(in_style snake "$name")
  name_pascal=$(in_style pascal "$name")
  if will_run 1; then need_absent "commands/$name_snake.py"; fi
  back_up cli.py "commands/$name_snake.py"
  run_step 1 local "sed"
  run_step 2 local "Edit cli.py"
  run_step 3 check "python3 cli.py"
  finish cli.py "commands/$name_snake.py"
}

usage() {
  cat <<'END_OF_USAGE'
Add a command called NAME

Usage: bash run.sh [FLAG VALUE]...

  --name TEXT            The new name, such as show-cart (required)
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
skill_first=1 skill_last=3

read_flags() {
  local skill_flag
  exec 9>&1 8>&2
  skill_words=("$@") skill_outputs=() skill_failed='' skill_began=${EPOCHREALTIME:-}
  trap 'log_run $?' EXIT
  for skill_flag in "$@"; do [ "$skill_flag" != --json ] || skill_json=1; done
  while [ $# -gt 0 ]; do
    case $1 in --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;; esac
    case $1 in
      --name) has_value "$@" && name=$2 && shift ;;
      --from) has_value "$@" && skill_first=$2 && shift ;;
      --step) has_value "$@" && skill_first=$2 skill_last=$2 && shift ;;
      --dry-run) skill_dry_run=1 ;;
      --json | --yes) ;;
      -h | --help) trap - EXIT && usage && exit 0 ;;
      *) stop 2 "unknown argument $1; --help lists the flags" ;;
    esac
    shift
  done
  need_form '--from, --step' "$skill_first" '^(1|2|3|4)$' '1-4'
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

need_value() {
  [ -n "$2" ] || stop 2 "$1 is required"
}

# need_form FLAG VALUE PATTERN WHAT
need_form() {
  [[ -z $2 || $2 =~ $3 ]] || stop 2 "$1 must be $4, not $2"
}

need_file() {
  [ -e "$1" ] || stop 2 "$1 does not exist${2:+; $2 names another}"
}

need_absent() {
  [[ ! -e $1 && ! -L $1 ]] || stop 2 "$1 exists already, and this task must not replace it: move it away, or choose another name"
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

as_replacement() {
  escaped "$1" "\\&\$@$2"
}

# in_style STYLE NAME: user-card is user_card, user-card, userCard, UserCard, USER_CARD, User Card or user card.
in_style() {
  printf '%s\n' "$2" | LC_ALL=C sed 's/\([a-z0-9]\)\([A-Z]\)/\1 \2/g; s/[-_]/ /g' | LC_ALL=C awk -v style="$1" '{
    joint = style ~ /snake|upper/ ? "_" : style == "kebab" ? "-" : style ~ /camel|pascal/ ? "" : " "
    for (i = 1; i <= NF; i++) {
      word = style == "upper" ? toupper($i) : tolower($i)
      if (style ~ /pascal|title/ || style == "camel" && i > 1) word = toupper(substr(word, 1, 1)) substr(word, 2)
      printf "%s%s", (i > 1 ? joint : ""), word
    }
  }'
}

# apply_edit FILE <EDIT: changes FILE only if every part of the edit fits. After each @@ come the lines to remove (-)
# and to add (+), between the lines that stood around them; < and > are the file's start and end. Lines to remove must
# be there. The place is the one whose neighbours are most like the recorded ones, in their text or else their shape.
apply_edit() {
  local status=2 open_end
  cat >|"$skill_temp/edit"
  if [ -f "$1" ]; then
    status=0 open_end=$(tail -c 1 "$1")
    EDIT=$skill_temp/edit OPEN_END=$open_end awk '
      function shape(line) { gsub(/[^] \t!-\/:-@[\\^`{-~]+/, "w", line); gsub(/w( w)+/, "w", line); return line }
      function likeness(wanted, at) {
        if (wanted == "<" || wanted == ">") { if (at != (wanted == "<" ? 0 : NR + 1)) return 0; sure = 1; return 2 }
        if (at < 1 || at > NR) return 0
        wanted = substr(wanted, 2)
        if (wanted !~ /[^ \t]/) return text[at] !~ /[^ \t]/
        if (wanted == text[at]) { sure = 1; return 4 }
        return shape(wanted) == shape(text[at]) ? 2 : 0
      }
      function holds(h, sign, at,   i) {
        for (i = 1; i <= size[h, sign]; i++) if (at + i - 1 > NR || text[at + i - 1] != part[h, sign, i]) return 0
        return 1
      }
      function anywhere(h, sign,   at) { for (at = 1; at <= NR; at++) if (holds(h, sign, at)) return 1 }
      function put(line) { out[++written] = line }
      BEGIN {
        while ((getline line <ENVIRON["EDIT"]) > 0) {
          sign = substr(line, 1, 1)
          if (sign == "@") { hunks++; side = "before" }
          else if (sign == "-" || sign == "+") { part[hunks, sign, ++size[hunks, sign]] = substr(line, 2); side = "after" }
          else part[hunks, side, ++size[hunks, side]] = line
        }
      }
      NR == 1 && sub(/^\357\273\277/, "") { mark = "\357\273\277" }
      { ending[NR] = sub(/\r$/, "") ? "\r" : ""; text[NR] = $0 "" }
      END {
        for (h = 1; h <= hunks; h++) done += anywhere(h, "+") && !(size[h, "-"] && anywhere(h, "-"))
        if (done == hunks) exit 1
        if (ENVIRON["OPEN_END"] != "") ending[NR] = ending[1]
        from = 1
        for (h = 1; h <= hunks; h++) {
          best = -1; places = 0
          for (at = from; at <= NR + 1; at++) {
            if (!holds(h, "-", at)) continue
            places++; score = 0; sure = 0
            for (i = 1; i <= size[h, "before"]; i++) score += likeness(part[h, "before", size[h, "before"] + 1 - i], at - i) / i
            for (i = 1; i <= size[h, "after"]; i++) score += likeness(part[h, "after", i], at + size[h, "-"] + i - 1) / i
            if (score == best) tied = 1
            if (score > best) { best = score; place = at; tied = 0; anchored = score >= (sure ? 2 : 4) }
          }
          if (!places || (size[h, "-"] ? places > 1 && (tied || !anchored) : !anchored)) exit 2
          for (; from < place; from++) put(text[from] ending[from])
          for (i = 1; i <= size[h, "+"]; i++) put(part[h, "+", i] ending[1])
          from += size[h, "-"]
        }
        for (; from <= NR; from++) put(text[from] ending[from])
        if (ENVIRON["OPEN_END"] != "") sub(/\r$/, "", out[written])
        for (i = 1; i <= written; i++) printf "%s%s%s", (i == 1 ? mark : ""), out[i], (i < written || ENVIRON["OPEN_END"] == "" ? "\n" : "")
      }' <"$1" >|"$skill_temp/edited" || status=$?
  fi
  case $status in
    0) cat "$skill_temp/edited" >|"$1" ;;
    1) skill_why="$1 has this edit already" && return 1 ;;
    *) misfit "$1" "$skill_temp/edit" ;;
  esac
}

misfit() {
  hand_over "The edit does not fit $1. Make the same change by hand" "$2"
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
  skill_step=$1 skill_title=$3 skill_allowed=${4:-0} skill_why=''
  echo "[$1/3] $3" >&8
  case $2 in
    *) perform ;;
  esac </dev/null
  stop_if_failed
}

show_step() {
  local skill_text skill_name
  skill_text=$(declare -f "step_$1" | sed '1,2d;$d')
  for skill_name in name_pascal name_snake name; do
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
  [ -n "$skill_dry_run${SKILLREC_CALLED:-}" ] || ! will_run 3 || echo "The task is done. Nothing more needs to be run." >&8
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
