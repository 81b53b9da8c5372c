
# Saving what the steps may change. Steps that write, with none that only reads between them, form a range. Range N has
# the folder `saved.N`: the places, a listing from before and one from after, and copies under their absolute paths.
# What changes outside every range is someone else's doing.

skill_range_first=() skill_range_last=() skill_range='' skill_kept=''
skill_most_bytes=$((1 << 30)) skill_most_files=100000 skill_days_kept=7

# may_change FIRST[-LAST] PATH...: those steps change nothing but these. A path that ends in `/` is the folder that it
# leads to, and one that ends in `.git` is a repository's refs, index and settings.
may_change() {
  local number=${#skill_range_first[@]}
  [ -z "$skill_dry_run$skill_no_undo" ] && [ "${1%-*}" -le "$skill_last" ] && [ "${1#*-}" -ge "$skill_first" ] || return 0
  skill_range_first+=("${1%-*}") skill_range_last+=("${1#*-}")
  printf '%s\0' "${@:2}" >|"$skill_temp/places.$number"
}

# Saves for the first range, and makes sure that the others can be saved.
begin_steps() {
  local number=${#skill_range_first[@]}
  clear_old_copies
  while [ $((number -= 1)) -gt 0 ]; do save_range "$number" trial; done
  if [ "$number" -eq 0 ] && [ "${skill_range_first[0]}" -le "$skill_first" ]; then
    save_range 0
    skill_range=0
  elif [ "$number" -eq 0 ]; then
    save_range 0 trial
  fi
}

# Before each step: ends the range that is over, and begins the one that the step belongs to.
follow_changes() {
  local number
  [ "$skill_step" -ge "$skill_first" ] || return 0
  if [ -n "$skill_range" ] && [ "$skill_step" -gt "${skill_range_last[skill_range]}" ]; then end_range; fi
  [ -z "$skill_range$skill_kept" ] || return 0
  for number in "${!skill_range_first[@]}"; do
    if [ "$skill_step" -ge "${skill_range_first[number]}" ] && [ "$skill_step" -le "${skill_range_last[number]}" ]; then
      save_range "$number"
      skill_range=$number
    fi
  done
}

end_range() {
  [ -z "$skill_range" ] || (
    enter_runtime
    cd "$skill_temp/saved.$skill_range" && load_places || exit
    list_places "${places[@]}" >|after 2>/dev/null
    list_refs after
  )
  skill_range=''
}

# The step that comes acts outside, which cannot be undone, so from then on the local changes stay too.
keep_changes() {
  check_spared
  skill_kept=1 skill_range=''
}

# For a subshell: takes back what the steps did to the shell's settings.
enter_runtime() {
  set +euCf -o pipefail
  shopt -u nullglob failglob nocasematch nocaseglob
  IFS=$' \t\n' PATH=$skill_path
  export LC_ALL=C
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
  umask 077
}

write_places() {
  local path
  for path in "${places[@]}"; do printf 'P%s\0' "$path"; done
  for path in "${repositories[@]}"; do printf 'R%s\0' "$path"; done
}

# In a range's folder: sets $places and $repositories.
load_places() {
  local entry
  places=() repositories=()
  while IFS= read -r -d '' entry; do
    case $entry in P*) places+=("${entry:1}") ;; *) repositories+=("${entry:1}") ;; esac
  done <places
}

# save_range NUMBER [trial]: a trial only finds out whether there is room, and whether all can be read.
save_range() {
  local why
  why=$(save_into "$skill_temp/${2:-saved}.$1" "${2:-}" <"$skill_temp/places.$1" 2>&1) ||
    stop 2 'what the steps may change cannot be saved (%s); --no-undo goes on without a way back' "${why%%$'\n'*}"
}

# save_into FOLDER TRIAL <PLACES
save_into() {
  local place
  enter_runtime
  places=() repositories=()
  while IFS= read -r -d '' place; do add_place "$place" </dev/null; done
  mkdir "$1" && cd "$1" && write_places >places && list_places "${places[@]}" >before && copy_listed "$2" || return
  [ -n "$2" ] || { list_refs before && : >whole; }
}

add_place() {
  local path=$1 hops=0 target
  find_real "$path"
  case $skill_real in /dev/* | /proc/*) [[ $skill_real == /dev/shm/* ]] || return 0 ;; esac
  if [[ $skill_real == */.git && -e $skill_real ]]; then
    add_repository "${skill_real%/.git}/"
    return
  fi
  # A folder that a step makes on the way belongs to the step too.
  until [ -e "${skill_real%/*}/" ]; do skill_real=${skill_real%/*}; done
  places+=("${skill_real:-/}")
  # A step may replace a link to a file, or write through it.
  while [ -L "$skill_real" ] && [ ! -d "$skill_real" ] && [ $((hops += 1)) -lt 40 ]; do
    target=$(readlink "$skill_real")
    [[ $target == /* ]] || target=${skill_real%/*}/$target
    find_real "$target"
    [[ $skill_real == /dev/* || $skill_real == /proc/* ]] || places+=("$skill_real")
  done
}

add_repository() {
  local own common hooks name
  cd "$1" && { read -r own && read -r common && read -r hooks; } < <(git rev-parse --git-dir --git-common-dir --git-path hooks) || return 0
  repositories+=("$1")
  for name in "$hooks"/*; do
    # A hook may change any file.
    [[ $name == *.sample || ! -x $name ]] || { places+=("${1%/}") && break; }
  done
  cd -P "$common" && places+=("$PWD/config") && cd "$1" && cd -P "$own" || return 0
  for name in index {MERGE,CHERRY_PICK,REVERT,REBASE}_HEAD MERGE_{MSG,MODE} SQUASH_MSG sequencer rebase-{merge,apply}; do
    places+=("$PWD/$name")
  done
}

# list_refs NAME: in a range's folder, writes the refs of repository N to NAME.N.
list_refs() {
  local at
  for at in "${!repositories[@]}"; do
    {
      git -C "${repositories[at]}" symbolic-ref -q HEAD || git -C "${repositories[at]}" rev-parse HEAD
      git -C "${repositories[at]}" for-each-ref --format='%(refname) %(objectname)%(symref)'
    } >|"$1.$at" || return
  done
}

# copy_listed [trial]: in a range's folder, copies what `before` lists. In a large repository, git itself has the files
# that are as its index says.
copy_listed() {
  local status=0 index action=copy_into
  [ -z "$1" ] || action=can_read
  [ -s before ] || return 0
  plan_copies "$action" "$([ ! -e "$skill_project/.git" ] || echo few)" >copies || status=$?
  if [ "$status" -eq 3 ]; then
    index=$(cd "$skill_project" && git rev-parse --absolute-git-dir)/index
    # A name stands in this list a second time if its file differs.
    { cp -p "$index" index && git -C "$skill_project" ls-files -z -v -c -m | tr '\n\000' '\001\n' >in-git; } 2>/dev/null || : >in-git
    plan_copies "$action" >copies || return
  elif [ "$status" -ne 0 ]; then
    return "$status"
  fi
  in_batches <copies
}

# plan_copies ACTION [few]: prints the largest parts that can be copied whole. With `few`, status 3 says that they are many.
plan_copies() {
  local status=0
  FEW=${2:-} TOP=$skill_project awk -v action="$1" -v most_bytes="$skill_most_bytes" -v most_files="$skill_most_files" "$skill_listing_awk"'
    BEGIN {
      top = ENVIRON["TOP"]; gsub(/\n/, "\001", top)
      while ((getline line <"in-git") > 0) {
        path = escaped(top "/" substr(line, 3)); tag = kind(line)
        in_git[path] = tag == "H" && !(path in differs)
        if (tag != "H") differs[path]
      }
      read_listing("before", state)
      for (i = 1; i <= count; i++) {
        path = paths[i]; type = kind(state[path])
        if (type == "d") continue
        if (type ~ /[-l]/ && !in_git[path]) { files++; bytes += field(state[path], 3); continue }
        for (; path != "" && !(path in not_whole); path = parent(path)) not_whole[path]
      }
      if (ENVIRON["FEW"] != "" && (files > 200 || bytes > 20000000)) exit 3
      if (files > most_files || bytes > most_bytes) exit 4
      for (i = 1; i <= count; i++) {
        path = paths[i]; above = parent(path)
        if (!(path in not_whole) && (above in not_whole || !(above in state))) print action "\t" above "/\t" path
      }
    }' || status=$?
  [ "$status" -ne 4 ] || { phrase 'it is more than %s MB or %s files' $((skill_most_bytes >> 20)) "$skill_most_files" && echo "$skill_phrase" >&2; }
  return "$status"
}

# copy_into FOLDER PATH...
copy_into() {
  mkdir -p "copy$1" && cp -pPR "${@:2}" "copy$1"
}

# can_read FOLDER PATH...
can_read() {
  local path
  for path in "${@:2}"; do
    [ -r "$path" ] || [ -L "$path" ] || { phrase '%s cannot be read' "$path" && echo "$skill_phrase" >&2 && return 1; }
  done
}

# Removes this run's folder, but for what a message has told of.
clear_copies() {
  local path
  if [ ! -e "$skill_temp/keep" ]; then
    rm -rf "$skill_temp" 2>/dev/null || { chmod -R u+rwx "$skill_temp" && rm -rf "$skill_temp"; }
  elif [ ! -s "$skill_temp/keep" ]; then
    for path in "$skill_temp"/*; do [[ $path == */set-aside ]] || rm -rf "$path"; done
  fi
} 2>/dev/null

clear_old_copies() {
  local folders=("$skill_temps"/skillrec-run.??????)
  [ "${#folders[@]}" -le 1 ] ||
    find "${folders[@]}" -prune -type d -user "$UID" -mtime "+$((skill_days_kept - 1))" -exec rm -rf {} + 2>/dev/null
}
