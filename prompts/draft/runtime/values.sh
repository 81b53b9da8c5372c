# shellcheck shell=bash
# A part of skillrec's runtime: the forms of a value, and values that are looked up.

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

# parts_of VERSION RANGE
parts_of() {
  printf '%s.\n' "$1" | tr -- '+-' '..' | cut -d. -f"$2"
}

padded() {
  printf "%0$2d" "$((10#$1))"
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

days_ago() {
  date -d "$1 days ago" +%F 2>/dev/null || date -v "-$1d" +%F
}

# need_same_part NEW OLD PART
need_same_part() {
  [ "$(parts_of "$1" "$3")" = "$(parts_of "$2" "$3")" ] ||
    stop 2 '%s differs from %s in part %s, and the recording does not show how to write that part' "$1" "$2" "$3"
}
