# shellcheck shell=bash disable=SC2034,SC2154
# skillrec's runtime. run.sh holds all that is particular to the task, and nothing here is.
# The source, with its comments, is prompts/draft/runtime/ in skillrec's repository.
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
    1) because '%s has this edit already' "$1" && return 1 ;;
    *) misfit "$1" "$skill_temp/edit" ;;
  esac
}
replace_file() {
  if cmp -s "$1" "$2"; then
    cat "$3" >|"$1"
  elif cmp -s "$1" "$3"; then
    because '%s has this edit already' "$1" && return 1
  else
    diff -u "$2" "$3" >|"$skill_temp/edit" || :
    misfit "$1" "$skill_temp/edit"
  fi
}
misfit() {
  phrase 'The edit does not fit %s. Make the same change by hand' "$1"
  hand_over "$skill_phrase" "$2"
}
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
    because 'the edit matches nothing in %s' "${same[*]}"
    return 1
  }
}
has_sections() {
  local file=$1 heading
  shift
  because '%s is missing or empty' "$file"
  [ -s "$file" ] || return
  for heading in "$@"; do
    because '%s lacks the section %s, or it is empty' "$file" "${heading#\?}"
    HEADING=$heading awk '
      BEGIN { wanted = ENVIRON["HEADING"]; bare = sub(/^\?/, "", wanted) }
      { sub(/^\357\273\277/, "") }
      /^#+ / { inside = index(tolower($0), tolower(wanted)) == 1; if (inside && bare) found = 1; next }
      inside && /[^ \t\r]/ && !/^<!--.*-->/ { found = 1 }
      END { exit !found }' <"$file" || return
  done
  skill_why=''
}
