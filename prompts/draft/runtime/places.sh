# shellcheck shell=bash disable=SC2154
# A part of skillrec's runtime: edits that find their place again after a file has moved on. A step lists them, and
# write_edits makes them.
#
# A place is LEAD SHAPE TAIL: a token of that shape, between two texts in one line. LEAD begins with ^ if it is the
# start of the line, and else with *. TAIL ends with $ or * in the same way. The shapes are version, date, hash, number,
# word, text, and =TEXT for just that text.

skill_edits=()

# in_file FILE...: the edits that follow must fit each of these files.
in_file() {
  local file
  skill_edits+=(files 0)
  for file in "$@"; do
    if [ -f "$file" ]; then skill_edits+=(file 1 "$file"); else skill_edits+=(missing 1 "$file"); fi
  done
}

# in_files_like FOLDER NAME...: the edits that follow are made in each file that has such a name and their place.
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

# project_files FOLDER: without what git ignores, and without the agents' skills, which hold copies of such files.
project_files() {
  git ls-files -zco --exclude-standard -- "$1" ':!.agents/skills' ':!.claude/skills' 2>/dev/null ||
    find "$1" \( -name '.?*' -o -name node_modules \) -type d ! -path "$1" -prune -o -type f -print0
}

# under LINE...: the next edit lies in the section that these lines open, one inside the other.
under() { skill_edits+=(under $# "$@"); }

# set_token PLACE NEW: the place must be the only one. set_tokens takes all, if they hold the same token.
set_token() { skill_edits+=(set_token $# "$@"); }
set_tokens() { skill_edits+=(set_tokens $# "$@"); }

# replace_lines -OLD... +NEW...
replace_lines() { skill_edits+=(replace_lines $# "$@"); }

# add_lines PLACE after|before|start|end BLANKS LINE...: BLANKS empty lines lie between the place and the new lines.
add_lines() { skill_edits+=(add_lines $# "$@"); }

# end_last_line: gives the file a final newline.
end_last_line() { skill_edits+=(end_last_line 0); }

place_edits() {
  local no_lists='function place_in_list(e) { return 0 }'
  printf '%s\n' "${skill_edits[@]}" | LC_ALL=C EDITED=$skill_temp/edited \
    awk "$skill_places_awk ${skill_lists_awk:-$no_lists}"
}

# token_in FILE PLACE [SECTION...]: prints what stands there now, or nothing.
token_in() (
  skill_edits=()
  in_file "$1"
  under "${@:5}"
  skill_edits+=(read_token 3 "$2" "$3" "$4")
  place_edits | sed -n 's/^token //p'
)

# write_edits EXAMPLE [--may-stay]: places every edit, and then writes the files in which all fit. It hands the other
# files over. That nothing is left to do is an error, unless --may-stay allows it.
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
  # This is advice for a person. In a replay it would make the tests carry each file that it names.
  [ -z "${SKILLREC_SUPPORT:-}" ] || return 0
  for token in "$@"; do
    files=$(project_files . | xargs -0 grep -lwF -e "$token" -- 2>/dev/null | sed -n '1,5p; 6s/.*/.../p' | tr '\n' ' ') || :
    [ -z "$files" ] || tell 'note: the old value %s is left in %s' "$token" "${files% }"
  done
}
