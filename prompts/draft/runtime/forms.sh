# shellcheck shell=bash disable=SC2154
# A part of skillrec's runtime: the other spellings of a value, and the guards that go with values.

# form_of VALUE FORM...: prints nothing if the value has no such form. The forms are `case STYLE`,
# `parts FIRST LAST JOINT` of a version, and `date first|last|next FORMAT FORMAT_OF_THE_VALUE`.
form_of() {
  VALUE=$1 FORM=$2 FIRST=$3 SECOND=${4:-} THIRD=${5:-} LC_ALL=C awk '
    function in_style(name, style,   spaced, i, count, words, word, joint, out) {
      for (i = 1; i <= length(name); i++) spaced = spaced substr(name, i, 1) (substr(name, i, 2) ~ /[a-z0-9][A-Z]/ ? " " : "")
      gsub(/[-_]/, " ", spaced)
      joint = style ~ /snake|upper/ ? "_" : style == "kebab" ? "-" : style ~ /title|words|sentence/ ? " " : ""
      count = split(spaced, words, " ")
      for (i = 1; i <= count; i++) {
        word = style == "upper" ? toupper(words[i]) : tolower(words[i])
        if (style ~ /pascal|title/ || style == (i > 1 ? "camel" : "sentence")) word = toupper(substr(word, 1, 1)) substr(word, 2)
        out = out (i > 1 ? joint : "") word
      }
      return out
    }
    function parts(version, first, last, joint,   numbers, out) {
      if (!match(version, /[0-9]+(\.[0-9]+)*/) || split(substr(version, RSTART, RLENGTH), numbers, ".") < last) return ""
      for (out = numbers[first++]; first <= last; first++) out = out joint numbers[first]
      return out
    }
    function days() { return m == 2 ? 28 + (y % 4 == 0 && (y % 100 != 0 || y % 400 == 0)) : 30 + (m + (m > 7)) % 2 }
    function field(code,   quarter) {
      quarter = int((m + 2) / 3)
      if (code ~ /^[Yy]$/) return substr(y, code == "Y" ? 1 : 3)
      if (code ~ /[md]$/) return sprintf(code ~ /^-/ ? "%d" : "%02d", code ~ /m/ ? m : d)
      if (code ~ /^[Bb]$/) return substr(month[m], 1, code == "B" ? 9 : 3)
      return code == "q" ? quarter : chinese[code == "K" ? m : quarter]
    }
    function spelled(format,   out, code) {
      while (match(format, /%-?./)) {
        out = out substr(format, 1, RSTART - 1); code = substr(format, RSTART + 1, RLENGTH - 1)
        format = substr(format, RSTART + RLENGTH); out = out field(code)
      }
      return out format
    }
    # The few days of the year are simply tried.
    function read_period(text, format,   at) {
      for (at = 1; at <= length(text); at++) {
        if ((y = substr(text, at, 4)) !~ /^(19|20)[0-9][0-9]$/) continue
        for (m = 1; m <= 12; m++) for (d = 1; d <= (format ~ /d/ ? days() : 1); d++) if (spelled(format) == text "") return 1
      }
    }
    function date(text, day, format, own) {
      split("January February March April May June July August September October November December", month, " ")
      split("一 二 三 四 五 六 七 八 九 十 十一 十二", chinese, " ")
      if (!read_period(text, own)) return ""
      if (day != "first" && own !~ /d/) { m += own ~ /%[qQ]/ ? 2 : own ~ /%-?[mBbK]/ ? 0 : 11; d = days() }
      if (day == "next" && ++d > days()) { d = 1; if (++m > 12) { m = 1; y++ } }
      return spelled(format)
    }
    BEGIN {
      value = ENVIRON["VALUE"]; first = ENVIRON["FIRST"]; second = ENVIRON["SECOND"]; third = ENVIRON["THIRD"]
      if (ENVIRON["FORM"] == "case") print in_style(value, first)
      else if (ENVIRON["FORM"] == "parts") print parts(value, first + 0, second + 0, third)
      else print date(value, first, second, third)
    }'
}

# suggest FLAG GUESS: the flag is missing, and a guess is only ever suggested.
suggest() {
  [ -z "$2" ] || stop 2 '%s is required. Here it may be %s' "$1" "$2"
  need_value "$1" ''
}

# need_spelling FLAG VALUE FORM EXAMPLE: FORM was worked out from VALUE.
need_spelling() {
  [ -z "$2" ] || [ -n "$3" ] || stop 2 '%s must be written like %s, not %s' "$1" "$4" "$2"
}

# need_header FILE HEADER: the steps count columns, so these must be the first ones, in this order.
need_header() {
  local found=''
  [ -f "$1" ] || return 0
  IFS= read -r found <"$1" || :
  found=${found#$'\357\273\277'} && found=${found%$'\r'}
  # The usual header needs no program to compare it.
  [ "$found" != "$2" ] || return 0
  case $(printf '%s,' "$found" | tr -d '" ' | tr 'A-Z;\t' 'a-z,,') in
    , | "$(printf '%s,' "$2" | tr -d '" ' | tr 'A-Z;\t' 'a-z,,')"*) ;;
    *) stop 2 'the steps take the columns of %s by their position, and expect %s, not %s' "$1" "$2" "$found" ;;
  esac
}

# need_own_name FILE RECORDED_FILE VALUE RECORDED_VALUE: the recorded name belongs to the result of the recorded value.
need_own_name() {
  [ ! -e "$1" ] || [ "$1" != "$2" ] || [ "$3" = "$4" ] ||
    stop 2 '%s holds the result for %s, and would be overwritten: move it away, or choose another name' "$1" "$4"
}

# with_values HELPER RECORDED VALUE...: prints the path of a copy of the helper in which each recorded text has its value.
with_values() {
  local copy=$skill_temp/${1##*/}
  printf '%s\n' "${@:2}" | HELPER=$1 LC_ALL=C awk '
    function joins(left, right) { return (left right) ~ /^([0-9][0-9]|[A-Za-z][a-z]|[A-Z][A-Z])$/ }
    NR % 2 { old[++count] = $0 ""; next }
    { new[count] = $0 }
    END {
      while ((getline line <ENVIRON["HELPER"]) > 0) {
        for (at = 1; at <= length(line); at += size) {
          for (k = 1; k <= count; k++) {
            size = length(old[k])
            if (substr(line, at, size) != old[k] || at > 1 && joins(substr(line, at - 1, 1), substr(line, at, 1))) continue
            if (!joins(substr(old[k], size), substr(line, at + size, 1))) break
          }
          if (k > count) size = 1
          printf "%s", (k > count ? substr(line, at, 1) : new[k])
        }
        print ""
      }
    }' >|"$copy" && printf '%s' "$copy"
}
