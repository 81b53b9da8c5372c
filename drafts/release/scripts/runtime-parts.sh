# shellcheck shell=bash disable=SC2034,SC2154
# skillrec's runtime. run.sh holds all that is particular to the task, and nothing here is.
# The source, with its comments, is prompts/draft/runtime/ in skillrec's repository.
skill_edits=()
in_file() {
  local file
  skill_edits+=(files 0)
  for file in "$@"; do
    if [ -f "$file" ]; then skill_edits+=(file 1 "$file"); else skill_edits+=(missing 1 "$file"); fi
  done
}
in_files_like() {
  local folder=$1 file name
  shift
  skill_edits+=(like 1 "$folder/$1")
  while IFS= read -r -d '' file; do
    for name in "$@"; do
      # shellcheck disable=SC2053
      [[ ${file##*/} == $name && $file != *$'\n'* && -f $file && ! -L $file ]] || continue
      skill_edits+=(file 1 "${file#./}")
      break
    done
  done < <(project_files "$folder")
}
project_files() {
  git ls-files -zco --exclude-standard -- "$1" ':!.agents/skills' ':!.claude/skills' 2>/dev/null ||
    find "$1" \( -name '.?*' -o -name node_modules \) -type d ! -path "$1" -prune -o -type f -print0
}
under() { skill_edits+=(under $# "$@"); }
set_token() { skill_edits+=(set_token $# "$@"); }
set_tokens() { skill_edits+=(set_tokens $# "$@"); }
replace_lines() { skill_edits+=(replace_lines $# "$@"); }
add_lines() { skill_edits+=(add_lines $# "$@"); }
end_last_line() { skill_edits+=(end_last_line 0); }
place_edits() {
  local no_lists='function place_in_list(e) { return 0 }'
  printf '%s\n' "${skill_edits[@]}" | LC_ALL=C EDITED=$skill_temp/edited \
    awk "$skill_places_awk ${skill_lists_awk:-$no_lists}"
}
token_in() (
  skill_edits=()
  in_file "$1"
  under "${@:5}"
  skill_edits+=(read_token 3 "$2" "$3" "$4")
  place_edits | sed -n 's/^token //p'
)
write_edits() {
  local skill_what skill_detail skill_changed=0 skill_misfits='' skill_unchanged='' skill_old=()
  place_edits >|"$skill_temp/placed" || return
  skill_edits=()
  while IFS= read -r skill_detail; do
    skill_what=${skill_detail%% *} skill_detail=${skill_detail#* }
    case $skill_what in
      changed)
        skill_changed=$((skill_changed + 1))
        cat "$skill_temp/edited.${skill_detail%% *}" >|"${skill_detail#* }" || return
        ;;
      unfit) skill_misfits=${skill_misfits:+$skill_misfits, }$skill_detail ;;
      unchanged) skill_unchanged=${skill_unchanged:+$skill_unchanged, }$skill_detail ;;
      replaced) skill_old+=("$skill_detail") ;;
    esac
  done <"$skill_temp/placed"
  if [ -n "$skill_misfits" ]; then
    phrase 'The edit does not fit %s. Make the same change by hand' "$skill_misfits"
    hand_over "$skill_phrase" "$skill_dir/$1"
  fi
  if [ "$skill_changed" -eq 0 ] && [ $# -eq 1 ]; then
    because '%s has this edit already' "$skill_unchanged"
    return 1
  fi
  [ "$skill_changed" -lt 2 ] || [ "${#skill_old[@]}" -eq 0 ] || tell_what_is_left "${skill_old[@]}"
}
tell_what_is_left() {
  local token files
  [ -z "${SKILLREC_SUPPORT:-}" ] || return 0
  for token in "$@"; do
    files=$(project_files . | xargs -0 grep -lwF -e "$token" -- 2>/dev/null | sed -n '1,5p; 6s/.*/.../p' | tr '\n' ' ') || :
    [ -z "$files" ] || tell 'note: the old value %s is left in %s' "$token" "${files% }"
  done
}
# shellcheck disable=SC2016
skill_places_awk='
BEGIN {
  SHAPE["version"] = "^[0-9]+(\\.[0-9]+)+([-.+~]?(preview|pre|dev|rc|RC|alpha|beta|post|snapshot|SNAPSHOT)(\\.?[0-9]+)*|[ab][0-9]+)?"
  SHAPE["date"] = "^[0-9][0-9][0-9][0-9][-./][0-9][0-9][-./][0-9][0-9]"
  SHAPE["hash"] = "^[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]+"
  SHAPE["number"] = "^[0-9]+"
  BOM = "\357\273\277"
  read_edits()
  RS = "\001"
  for (file = 1; file <= files; file++) edit_file(file)
  report()
}
function read_edits(   name, count, i, line, group, sections) {
  while ((getline name) > 0 && (getline count) > 0) {
    if (name !~ /^(files|like|file|missing|under)$/) {
      op[++edits] = name; group_of[edits] = group; size[edits] = count + 0; depth[edits] = sections; sections = 0
      if (!first_edit[group]) first_edit[group] = edits
      last_edit[group] = edits
    }
    if (name == "files" || name == "like") group++
    for (i = 1; i <= count + 0; i++) {
      getline line
      if (name == "like") like[group] = line
      else if (name == "under") section[edits + 1, ++sections] = line
      else if (name == "file" || name == "missing") join_group(line, group, name == "missing")
      else argument[edits, i] = line ""
    }
  }
}
function join_group(name, group, is_missing,   f) {
  if (!(name in number_of)) { path[++files] = name; number_of[name] = files }
  f = number_of[name]
  if (is_missing) is_misfit[f] = 1
  if (groups[f] && group_at[f, groups[f]] == group) return
  group_at[f, ++groups[f]] = group
}
function edit_file(f,   g, e, group, source, content, more, is_loaded) {
  if (is_misfit[f]) return
  source = (path[f] ~ /^\// ? "" : "./") path[f]
  content = ""
  if ((getline content <source) > 0 && (getline more <source) > 0) content = ""
  close(source)
  for (g = 1; g <= groups[f]; g++) {
    group = group_at[f, g]
    for (e = first_edit[group]; e && e <= last_edit[group]; e++) {
      if (group in like && !index(content, substr(argument[e, 1], 2))) continue
      if (!is_loaded++) load(content, path[f])
      if (!place(e, f)) is_misfit[f] = 1
    }
  }
  if (is_loaded && !is_misfit[f]) write(f)
}
function load(content, name,   i, w, count, words) {
  split("", same); split("", same_count); split("", with); split("", with_count); split("", scope_ends)
  split("", patches); split("", gone); split("", added); split("", added_count)
  mark = substr(content, 1, 3) == BOM ? BOM : ""
  lines = split(substr(content, length(mark) + 1), text, "\n")
  is_ended = lines == 0 || text[lines] == ""
  if (is_ended && lines) lines--
  is_prose = tolower(name) ~ /\.(md|markdown|mdx|adoc|rst|txt)$/
  is_changed = 0
  for (i = 1; i <= lines; i++) {
    ending[i] = sub(/\r$/, "", text[i]) ? "\r" : ""
    text[i] = text[i] ""
    w = key_of(text[i]); same[w, ++same_count[w]] = i
    for (count = split(text[i], words, /[^A-Za-z0-9]+/); count; count--) {
      w = words[count]
      if (!with_count[w] || with[w, with_count[w]] != i) with[w, ++with_count[w]] = i
    }
  }
  usual_ending = lines ? ending[1] : ""
  if (!is_ended) ending[lines] = usual_ending
}
function key_of(line) { sub(/^[ \t]+/, "", line); sub(/[ \t]+$/, "", line); sub(/^#+/, "#", line); return line }
function is_blank(i) { return text[i] !~ /[^ \t]/ }
function indent(i) { match(text[i], /^[ \t]*/); return RLENGTH }
function closes(i) { return text[i] ~ /^[ \t]*([])}]|<\/|(end|fi|done|esac)([^A-Za-z0-9_]|$))/ }
function opens(i) { return text[i] ~ /[[({][ \t]*$/ }
function level(i) {
  if (!is_prose) return text[i] ~ /^\[.*\][ \t]*$/
  return match(text[i], /^(#+|=+) /) ? RLENGTH - 1 : 0
}
function body_end(i,   j, last, own, is_flat, has_dashes) {
  last = i
  if ((own = level(i))) {
    for (j = i + 1; j <= lines && !(level(j) && level(j) <= own); j++) if (!is_blank(j)) last = j
    return last
  }
  own = indent(i)
  for (j = i + 1; j <= lines; j++) {
    if (is_blank(j)) continue
    if (last == i && indent(j) == own) {
      is_flat = opens(i); has_dashes = text[i] ~ /:$/ && text[i] !~ /^[ \t]*- /
    }
    if (indent(j) < own) break
    if (indent(j) == own && !(is_flat && !closes(j)) && !(has_dashes && text[j] ~ /^[ \t]*- /)) break
    last = j
  }
  return last
}
function scope_end(i,   last) {
  if (i in scope_ends) return scope_ends[i]
  last = body_end(i)
  if (last == i && !level(i)) {
    while (last < lines && !is_blank(last + 1) && !level(last + 1) && indent(last + 1) >= indent(i)) last++
  }
  return scope_ends[i] = last
}
function narrow(e,   s, k, i, r, wanted, count, new_from, new_to) {
  stretches = 1; from[1] = 1; to[1] = lines
  for (s = 1; s <= depth[e]; s++) {
    wanted = key_of(section[e, s]); count = 0; r = 1
    for (k = 1; k <= same_count[wanted]; k++) {
      i = same[wanted, k]
      while (r <= stretches && to[r] < i) r++
      if (r > stretches || i < from[r] || (count && i <= new_to[count])) continue
      new_from[++count] = i + 1; new_to[count] = scope_end(i)
    }
    for (stretches = 0; stretches < count; stretches++) {
      from[stretches + 1] = new_from[stretches + 1]; to[stretches + 1] = new_to[stretches + 1]
    }
  }
}
function find(lead, shape, tail,   known, words, count, w, rarest, least, r, i, k) {
  found = 0
  for (r = 1; r <= stretches; r++) least += to[r] - from[r] + 1
  known = substr(lead, 2) (shape ~ /^=/ ? substr(shape, 2) substr(tail, 1, length(tail) - 1) : "")
  count = split(known, words, /[^A-Za-z0-9]+/)
  for (w = (lead ~ /^\^/ ? 1 : 2); w < count + (shape ~ /^=/ && tail ~ /\$$/); w++) {
    if (words[w] != "" && with_count[words[w]] + 0 < least) { rarest = words[w] ""; least = with_count[rarest] + 0 }
  }
  if (rarest == "") {
    for (r = 1; r <= stretches; r++) for (i = from[r]; i <= to[r]; i++) find_in_line(i, lead, shape, tail)
    return found
  }
  r = 1
  for (k = 1; k <= least; k++) {
    i = with[rarest, k]
    while (r <= stretches && to[r] < i) r++
    if (r <= stretches && i >= from[r]) find_in_line(i, lead, shape, tail)
  }
  return found
}
function find_in_line(i, lead, shape, tail,   start, at, offset, span) {
  start = substr(lead, 2)
  for (offset = 0; offset <= length(text[i]); offset += at) {
    at = start == "" ? 1 : index(substr(text[i], offset + 1), start)
    if (!at || (lead ~ /^\^/ && offset + at > 1)) return
    span = token_length(substr(text[i], offset + at + length(start)), shape, tail)
    if (span < 0) continue
    found_line[++found] = i; found_at[found] = offset + at + length(start)
    found_token[found] = substr(text[i], found_at[found], span)
  }
}
function token_length(rest, shape, tail,   ends_line, span, after) {
  ends_line = tail ~ /\$$/; tail = substr(tail, 1, length(tail) - 1)
  if (shape ~ /^=/) {
    span = length(shape) - 1
    if (substr(rest, 1, span) != substr(shape, 2)) return -1
  } else if (shape in SHAPE) {
    if (!match(rest, SHAPE[shape])) return -1
    span = RLENGTH
  } else {
    span = ends_line ? length(rest) - length(tail) : index(rest, tail) - 1
    if (span < 1 || rest ~ /^[ \t]/ || (shape == "word" && substr(rest, 1, span) ~ /[ \t]/)) return -1
  }
  after = substr(rest, span + 1)
  if (tail == "" && span && substr(rest, span, 3) ~ /^([A-Za-z0-9_][A-Za-z0-9_]|[0-9]\.[0-9])/) return -1
  return (ends_line ? after : substr(after, 1, length(tail))) == tail ? span : -1
}
function find_place(e) { return find(argument[e, 1], argument[e, 2], argument[e, 3]) }
function stands_at(i, e, first, last, skip,   a) {
  if (i < 1 || i + last - first > lines) return 0
  for (a = first; a <= last; a++) if (text[i + a - first] != substr(argument[e, a], skip + 1)) return 0
  return 1
}
function place(e, f) {
  narrow(e)
  if (op[e] == "set_token" || op[e] == "set_tokens") return set_tokens(e, f)
  if (op[e] == "replace_lines") return replace_lines(e)
  if (op[e] == "add_lines") return add_lines(e)
  if (op[e] ~ /_(entry|item)$/) return place_in_list(e)
  if (op[e] == "end_last_line") { is_changed += !is_ended; return is_ended = 1 }
  if (!find_place(e)) return 0
  print "token " found_token[1]
  return 1
}
function patch(i, at, span, new,   k) {
  for (k = 1; k <= patches[i]; k++) {
    if (at == patch_at[i, k] || (at < patch_at[i, k] + patch_span[i, k] && patch_at[i, k] < at + span)) return 0
  }
  for (k = ++patches[i]; k > 1 && patch_at[i, k - 1] < at; k--) {
    patch_at[i, k] = patch_at[i, k - 1]; patch_span[i, k] = patch_span[i, k - 1]; patch_text[i, k] = patch_text[i, k - 1]
  }
  patch_at[i, k] = at; patch_span[i, k] = span; patch_text[i, k] = new
  return is_changed = 1
}
function add_after(i, line) { added[i, ++added_count[i]] = line; is_changed = 1 }
function remove(first, last) { for (; first <= last; first++) gone[first] = is_changed = 1 }
function set_tokens(e, f,   new, is_literal, done, is_done_at, k, count) {
  new = argument[e, 4]; is_literal = argument[e, 2] ~ /^=/
  if (is_literal) done = find(argument[e, 1], "=" new, argument[e, 3])
  if (length(new) >= length(argument[e, 2]) - 1) for (k = 1; k <= done; k++) is_done_at[found_line[k], found_at[k]] = 1
  count = find_place(e)
  fitted[e] += count + done
  if (!count) return done || (group_of[e] in like)
  if (count > 1 && op[e] == "set_token") return 0
  for (k = 1; k <= count; k++) {
    if (found_token[k] == new || (found_line[k], found_at[k]) in is_done_at) continue
    if (op[e] == "set_tokens") {
      if ((e in old_token) && old_token[e] != found_token[k]) is_split[e] = 1
      file_of[e, ++files_of[e]] = f
    }
    old_token[e] = found_token[k]
    if (!patch(found_line[k], found_at[k], length(found_token[k]), new)) return 0
  }
  return 1
}
function only_run(e, first, last,   a, anchor, k, where) {
  for (a = first; a <= last; a++) {
    if (!anchor || same_count[key_of(substr(argument[e, a], 2))] < same_count[key_of(substr(argument[e, anchor], 2))]) anchor = a
  }
  find("^" substr(argument[e, anchor], 2), "=", "$")
  for (k = 1; k <= found; k++) {
    if (stands_at(found_line[k] - anchor + first, e, first, last, 1)) where = where ? -1 : found_line[k] - anchor + first
  }
  return where + 0
}
function replace_lines(e,   old, where, a) {
  for (old = 0; old < size[e] && argument[e, old + 1] ~ /^-/; old++) continue
  where = only_run(e, 1, old)
  if (!where) return old < size[e] && only_run(e, old + 1, size[e]) > 0
  if (where < 0) return 0
  remove(where, where + old - 1)
  for (a = old + 1; a <= size[e]; a++) add_after(where, substr(argument[e, a], 2))
  return 1
}
function add_lines(e,   side, blanks, i, count, a, goes_up) {
  side = argument[e, 4]; blanks = argument[e, 5] + 0; count = size[e] - 5
  goes_up = side == "before" || side == "end"
  if (side == "start" || side == "end") i = goes_up ? lines : 0
  else if (find_place(e) == 1) i = found_line[1] - goes_up
  else return 0
  while (blanks-- > 0 && (goes_up ? i > 0 && is_blank(i) : i < lines && is_blank(i + 1))) i += goes_up ? -1 : 1
  if (stands_at(goes_up ? i - count + 1 : i + 1, e, 6, size[e], 0)) return 1
  for (a = 6; a <= size[e]; a++) add_after(i, argument[e, a])
  return 1
}
function put(line, line_ending) {
  printf "%s%s", pending, line >target
  pending = line_ending "\n"
}
function write(f,   i, k, line) {
  if (!is_changed) { unchanged[f] = 1; return }
  changed[++changes] = f; target = ENVIRON["EDITED"] "." changes; pending = ""
  printf "%s", mark >target
  for (i = 0; i <= lines; i++) {
    if (i && !gone[i]) {
      line = text[i]
      for (k = 1; k <= patches[i]; k++) {
        line = substr(line, 1, patch_at[i, k] - 1) patch_text[i, k] substr(line, patch_at[i, k] + patch_span[i, k])
      }
      put(line, ending[i])
    }
    for (k = 1; k <= added_count[i]; k++) put(added[i, k], usual_ending)
  }
  if (is_ended) printf "%s", pending >target
  close(target)
}
function report(   k, e, told) {
  for (e in is_split) for (k = 1; k <= files_of[e]; k++) is_misfit[file_of[e, k]] = 1
  for (k = 1; k <= changes; k++) if (!is_misfit[changed[k]]) print "changed " k " " path[changed[k]]
  for (k = 1; k <= files; k++) if (is_misfit[k] || unchanged[k]) print (is_misfit[k] ? "unfit " : "unchanged ") path[k]
  for (e = 1; e <= edits; e++) {
    if ((group_of[e] in like) && !fitted[e]) print "unfit " like[group_of[e]]
    if ((e in old_token) && argument[e, 2] ~ /^(version|hash)$/ && !told[old_token[e]]++) print "replaced " old_token[e]
  }
}
'
