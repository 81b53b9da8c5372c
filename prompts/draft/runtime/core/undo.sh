
# Putting back what this run changed, and nothing else. Nothing is deleted or overwritten: what is in the way is moved to
# `set-aside`, under its absolute path.

# Prints what it did.
put_back() (
  local number ranges=() everywhere=()
  if [ -n "$skill_no_undo" ]; then
    [ -n "$skill_kept" ] || { phrase 'Nothing was put back, because of --no-undo.' && echo "$skill_phrase"; }
    exit
  fi
  [ -z "$skill_kept" ] || exit 0
  end_range
  enter_runtime
  for number in "${!skill_range_first[@]}"; do
    [ -f "$skill_temp/saved.$number/whole" ] || continue
    cd "$skill_temp/saved.$number" && load_places
    ranges=("$number" "${ranges[@]}") everywhere+=("${places[@]}")
  done
  [ "${#ranges[@]}" -gt 0 ] && cd "$skill_temp" || exit 0
  # Until all is known to be back, the copies stay.
  echo all >|keep
  {
    : >|report
    for number in "${ranges[@]}"; do (cd "saved.$number" && load_places && put_refs_back) >>report; done
    list_places "${everywhere[@]}" >|now
    plan_undo "${ranges[*]}" >|plan && sort plan | cut -f 2- | in_batches
    cd "$skill_temp" && list_places "${everywhere[@]}" >|result
  } 2>/dev/null
  if [ -f planned ] && check_undo >>report; then tell_of_undo; else tell_of_copies 'The changes could not be put back.'; fi
)

# plan_undo RANGES: prints the actions, each after its rank. `wanted` gets each path with the state that it is to have.
plan_undo() {
  RANGES=$1 awk "$skill_listing_awk"'
    function act(rank, action, key, path) { print rank "\t" action "\t" key "\t" path }
    BEGIN {
      read_listing("now", now)
      for (path in now) state[path] = now[path]
      ranges = split(ENVIRON["RANGES"], range, " ")
      for (r = 1; r <= ranges; r++) {
        folder = "saved." range[r]
        if ((getline line <(folder "/after")) < 0) exit 1
        close(folder "/after")
        read_listing(folder "/before", before); read_listing(folder "/after", after)
        for (path in after) if (!(path in before)) before[path] = ""
        for (path in before) {
          if (before[path] == after[path] || path in others) continue
          # Git rewrites its index whenever it looks at the files.
          if (state[path] == after[path] || path ~ /\.git\/(.*\/)?index$/) { state[path] = before[path]; source[path] = folder }
          else others[path]
        }
      }
      # A folder that the steps made stays if someone else has put something into it.
      for (path in now)
        if (state[path] != "" && now[path] != "x")
          for (above = parent(path); above != "" && !(above in in_use); above = parent(above)) in_use[above]
      for (path in source) {
        was = kind(now[path]); wanted = kind(state[path])
        if (now[path] == state[path] || was wanted ~ /[^-dlx]/ || was == "d" && wanted == "" && path in in_use) continue
        moves[path] = was != "" && !(was == "d" && (wanted == "d" || path in in_use))
      }
      for (path in moves) {
        above = parent(path) "/"; wanted = kind(state[path])
        if (wanted == "x") moves[path] = 0
        if (moves[path] && !(parent(path) in moves && moves[parent(path)])) act(1, "set_aside", above, path)
        if (wanted == "d" && kind(now[path]) != "d") act(2, "make_folders", above, path)
        if (wanted ~ /[-l]/) { act(3, "take_from_git", source[path], path); act(4, "copy_back", source[path] "/copy" above, path) }
        if (wanted ~ /[-d]/) act(wanted == "d" ? 6 : 5, "set_mode", field(state[path], 2), path)
        print path "\t" state[path] >"wanted"
      }
      for (path in others) if (kind(now[path]) != "d") print "left\t" path >>"report"
      printf "" >"planned"
    }'
}

# is_real FOLDER/: whether no link leads there, which would take a change to another place.
is_real() {
  cd -P -- "$1" && [ "${PWD%/}/" = "$1" ]
}

# The script's own output may be going into one of the files.
is_own_output() {
  [ "$1" -ef /dev/fd/8 ] || [ "$1" -ef /dev/fd/9 ]
}

# set_aside FOLDER/ PATH...
set_aside() {
  local path paths=()
  for path in "${@:2}"; do is_own_output "$path" || paths+=("$path"); done
  [ "${#paths[@]}" -gt 0 ] && is_real "$1" && mkdir -p "$skill_temp/set-aside$1" && mv "${paths[@]}" "$skill_temp/set-aside$1"
}

make_folders() {
  is_real "$1" && mkdir "${@:2}"
}

# take_from_git RANGE PATH...: makes the copies that git was relied on for.
take_from_git() {
  local path folder=$skill_temp/$1
  [ -s "$folder/in-git" ] || return 0
  for path in "${@:2}"; do
    is_there "$folder/copy$path" || printf '%s\0' "${path#"$skill_project"/}"
  done | GIT_INDEX_FILE=$folder/index git -C "$skill_project" checkout-index -q -z --stdin --prefix="$folder/copy$skill_project/"
}

# copy_back FOLDER_OF_COPIES/ PATH...
copy_back() {
  local path copies=() folder=${2%/*}/
  for path in "${@:2}"; do is_there "$path" || copies+=("$skill_temp/$1${path##*/}"); done
  [ "${#copies[@]}" -gt 0 ] && is_real "$folder" && cp -pP "${copies[@]}" "$folder"
}

# set_mode MODE PATH...
set_mode() {
  local path paths=()
  for path in "${@:2}"; do [ -L "$path" ] || ! is_real "${path%/*}/" || paths+=("$path"); done
  [ "${#paths[@]}" -gt 0 ] && chmod "$1" "${paths[@]}"
}

# Tells from a new listing what became of each path, since the actions go on after an error.
check_undo() {
  awk "$skill_listing_awk"'
    function shape(state) { return kind(state) == "l" ? "l" : kind(state) field(state, 2) " " field(state, 3) }
    BEGIN {
      read_listing("now", now); read_listing("result", result)
      while ((getline line <"wanted") > 0) {
        split(line, part, "\t"); path = part[1]
        is_back = result[path] != now[path] && shape(result[path]) == shape(part[2])
        if (!is_back || path !~ /\/\.git\//) print (is_back ? "back" : "failed") "\t" path
      }
    }'
}

# In a range's folder: moves back the refs that changed in that range, unless they have moved again.
put_refs_back() {
  local at name old new
  for at in "${!repositories[@]}"; do
    [ -f "after.$at" ] || continue
    git -C "${repositories[at]}" for-each-ref --format='%(refname) %(HEAD)%(worktreepath)' >|"elsewhere.$at"
    moved_refs "$at" | while read -r name old new; do
      if (cd "${repositories[at]}" && put_ref_back "$name" "${old#-}" "${new#-}"); then
        printf 'back\t%s\n' "${name#refs/*/}"
      else
        printf 'left\t%s\n' "${name#refs/*/}"
      fi
    done
  done
}

# moved_refs NUMBER: prints NAME OLD NEW, with `-` for none. A branch that another work tree has is that one's.
moved_refs() {
  awk -v n="$1" '
    function read_refs(file, into,   line, part, is_first) {
      for (is_first = 1; (getline line <file) > 0; is_first = 0) {
        split(line, part, " ")
        if (is_first) into["HEAD"] = line; else if (part[2] !~ /\//) { into[part[1]] = part[2]; names[part[1]] }
      }
    }
    BEGIN {
      read_refs("before." n, before); read_refs("after." n, after)
      while ((getline line <("elsewhere." n)) > 0) if (line ~ /^[^ ]+  ./) delete names[substr(line, 1, index(line, " ") - 1)]
      for (name in names)
        if (before[name] != after[name]) print name, (before[name] == "" ? "-" : before[name]), (after[name] == "" ? "-" : after[name])
      if (before["HEAD"] != after["HEAD"]) print "HEAD", before["HEAD"], after["HEAD"]
    }'
}

# put_ref_back NAME OLD NEW
put_ref_back() {
  local reason='skillrec: undo'
  # What only this ref led to can be found again by its id.
  mkdir -p "$skill_temp/set-aside" && echo "$1 ${3:-(none)}" >>"$skill_temp/set-aside/refs.txt"
  if [ "$1" = HEAD ]; then
    [ "$(git symbolic-ref -q HEAD || git rev-parse HEAD)" = "$3" ] || return
    case $2 in
      refs/*) git symbolic-ref -m "$reason" HEAD "$2" ;;
      *) git update-ref -m "$reason" --no-deref HEAD "$2" ;;
    esac
  elif [ -z "$2" ]; then
    git update-ref -m "$reason" -d "$1" "$3"
  elif [ "$1" = refs/stash ] && [ "$(git rev-parse 'stash@{0}' 'stash@{1}')" = "$3"$'\n'"$2" ]; then
    git stash drop -q
  elif [ "$1" = refs/stash ]; then
    git update-ref --create-reflog -m "$reason" "$1" "$2" "$3"
  else
    git update-ref -m "$reason" "$1" "$2" "$3"
  fi
} >/dev/null

tell_of_undo() {
  local fate path back=() left=() failed=()
  while IFS=$'\t' read -r fate path; do
    unescape "$path"
    ! is_own_output "$skill_name" || continue
    path=${skill_name#"$skill_here"/}
    case $fate in back) back+=("$path") ;; left) left+=("$path") ;; *) failed+=("$path") ;; esac
  done < <(sort -u report)
  if [ $((${#left[@]} + ${#failed[@]})) -eq 0 ]; then
    tell_of_paths 'The local changes were put back: %s.' "${back[@]}"
    : >|keep
    [ -d set-aside ] || rm -f keep
  else
    tell_of_paths 'Only these were put back: %s.' "${back[@]}"
    tell_of_paths 'These were left as they are, since something else changed them meanwhile: %s.' "${left[@]}"
    tell_of_paths 'These could not be put back: %s.' "${failed[@]}"
    tell_of_copies 'Not all is as it was.'
  fi
  [ ! -d set-aside ] || { phrase 'What the steps had made is in %s for %s days.' "$skill_temp/set-aside" "$skill_days_kept" && echo "$skill_phrase"; }
}

# tell_of_paths FORMAT PATH...
tell_of_paths() {
  local list
  [ $# -gt 1 ] || return 0
  printf -v list ', %s' "${@:2:8}"
  list=${list:2}
  [ $# -le 9 ] || { phrase '%s and %s more' "$list" $(($# - 9)) && list=$skill_phrase; }
  phrase "$1" "$list"
  printf '%s\n' "$skill_phrase"
}

tell_of_copies() {
  phrase "$1"
  phrase '%s The earlier files are in %s for %s days.' "$skill_phrase" "$skill_temp/saved.*/copy" "$skill_days_kept"
  printf '%s\n' "$skill_phrase"
}
