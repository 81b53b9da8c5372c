
# What keeps a step from destroying more than it did when it was recorded.

# need_inside PATH [FOLDER]: a place that files are deleted from lies strictly inside the folder, by default this one.
need_inside() {
  [ -z "$skill_yes$skill_dry_run" ] || return 0
  (
    find_real "${2:-.}/" && folder=$skill_real
    find_real "$1/"
    [[ $skill_real == "$folder"/* && $skill_real/ != */../* && $skill_real/ != */.git/* ]] &&
      [[ $skill_here/ != "$skill_real"/* && ! $skill_real -ef ${HOME:-} ]]
  ) || stop 3 'the task would delete files in %s, which is no place inside this project; add --yes if that is meant' "$1"
}

# need_plain_name FLAG VALUE: it is a part of a path that is deleted.
need_plain_name() {
  [[ -n $skill_yes$skill_dry_run || $2 != . && $2 != .. && $2 != */* ]] ||
    stop 3 '%s names what the task deletes, and %s leads elsewhere; add --yes if that is meant' "$1" "$2"
}

# not_empty TEXT: stands in a path that is deleted, where nothing would name the whole folder.
not_empty() {
  [ -n "$1" ] || { because 'a part of a path that it deletes is empty' && note_failure 1; }
  printf %s "$1"
}

# unless_failed COMMAND...: bash runs a command even though a substitution among its words has failed.
unless_failed() {
  [ ! -f "$skill_temp/failed" ] || return 1
  "$@"
}

# onto_nothing mv ARGUMENT...: moves files, unless one would take the place of another.
onto_nothing() {
  local word paths=() folder='' wants_folder='' has_options=1 is_file='' target
  for word in "${@:2}"; do
    case $wants_folder:$has_options:$word in
      1:*) folder=$word wants_folder='' ;;
      :1:--) has_options='' ;;
      :1:--target-directory=*) folder=${word#*=} ;;
      :1:--target-directory | :1:-t | :1:-[!-]*t) wants_folder=1 ;;
      :1:--no-target-directory | :1:-T | :1:-[!-]*T*) is_file=1 ;;
      :1:-?*) ;;
      *) paths+=("$word") ;;
    esac
  done
  if [ -z "$folder" ] && [ "${#paths[@]}" -gt 1 ]; then
    target=${paths[${#paths[@]} - 1]}
    unset "paths[${#paths[@]} - 1]"
    [ -n "$is_file" ] || [ ! -d "$target" ] || folder=$target
  fi
  for word in ${paths[@]+"${paths[@]}"}; do
    word=${word%/}
    [ -z "$folder" ] || target=${folder%/}/${word##*/}
    if is_there "${target:-}" && ! cmp -s "$word" "$target"; then
      because '%s exists already, and would be replaced by %s' "$target" "$word"
      return 1
    fi
  done
  "$@"
}

# begin_anew ARCHIVE: its program would add to last time's. Undo has a copy of that.
begin_anew() {
  [ -n "$skill_dry_run" ] || [ ! -f "$1" ] || (cd -- "$work_dir" && rm -f -- "$1")
}

skill_spared=() skill_sums=()

# spare FILE...: the steps must leave these as they are, which check_spared sees to.
spare() {
  local path
  for path in "$@"; do
    [ ! -f "$path" ] || skill_spared+=("$path") skill_sums+=("$(cksum <"$path")")
  done
}

check_spared() {
  local at path
  for at in ${skill_spared[@]+"${!skill_spared[@]}"}; do
    path=${skill_spared[at]}
    [ "$(cd -- "$work_dir" && cksum 2>/dev/null <"$path")" = "${skill_sums[at]}" ] ||
      stop 1 '%s existed already, and a step replaced it' "$path"
  done
}

# remember_files STEP FOLDER: notes what is in a folder that earlier steps fill, and that STEP then passes on.
remember_files() {
  [ -z "$skill_dry_run" ] && [ -d "$2" ] || return 0
  (find_real "$2/" && list_places "$skill_real") >>"$skill_temp/earlier.$1"
}

# need_no_leftovers STEP FOLDER: every file that was there before this run has been written anew.
need_no_leftovers() {
  local left
  [ -s "$skill_temp/earlier.$1" ] || return 0
  left=$(find_real "$2/" && list_places "$skill_real" | EARLIER=$skill_temp/earlier.$1 awk '
    BEGIN { while ((getline line <ENVIRON["EARLIER"]) > 0) earlier[line] }
    /^\/\/[-l]/ && $0 in earlier { sub(/.*\//, ""); print; exit }')
  [ -z "$left" ] || stop 1 '%s holds %s from an earlier run, which step %s would pass on: move that folder away' "$2" "$left" "$1"
}
