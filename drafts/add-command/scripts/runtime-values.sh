# shellcheck shell=bash
# A part of skillrec's runtime: values as text in other languages, and values that are looked up.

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

as_replacement() {
  escaped "$1" "\\&\$@$2"
}

as_string() {
  escaped "$1" "\\$2"
}

as_sql() {
  printf '%s\n' "$1" | sed "s/'/''/g"
}

# named_after FILE OLD_START OLD_END START END: a name for an output that shares its middle with FILE's.
named_after() {
  local name=${1##*/}
  case $name in
    "$2"*"$3") name=${name#"$2"} && name=${name%"$3"} ;;
    *) name=${name%.*} ;;
  esac
  as_path "$4$name$5"
}

# text_after START: the word that follows START in the first line that begins so.
text_after() {
  START=$1 awk '{ sub(/^\357\273\277/, ""); start = ENVIRON["START"] }
    substr($0, 1, length(start)) == start && match(substr($0, length(start) + 1), /^[0-9A-Za-z]([0-9A-Za-z._+-]*[0-9A-Za-z])?/) {
      print substr($0, length(start) + 1, RLENGTH); exit
    }'
}

# word_number N: that word of a text, which must have a single line.
word_number() {
  awk -v n="$1" 'NF { lines++; gsub(/[^0-9A-Za-z._+-]+/, " "); word = $n } END { if (lines == 1) print word }'
}

# highest_number FOLDER START WIDTH PLUS: the highest number that follows START in a name in FOLDER, plus PLUS.
highest_number() {
  local path number highest=0
  for path in "$1/$2"[0-9]*; do
    number=${path#"$1/$2"} && number=${number%%[!0-9]*}
    [ -z "$number" ] || [ "$((10#$number))" -le "$highest" ] || highest=$((10#$number))
  done
  printf "%0$3d" "$((highest + $4))"
}

yesterday() {
  date -d yesterday +%F 2>/dev/null || date -v -1d +%F
}
