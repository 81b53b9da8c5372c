
# Listings of files. Two of them tell what changed in between, with no need to read any file.

# list_places ABSOLUTE_PATH...: prints each path there as `//KIND MODE SIZE INODE TIME_OF_CHANGE PATH`. No path holds
# `//`, so a line break in a name cannot be taken for the next entry. A folder that is not entered has the kind `x`.
list_places() {
  local place places=() name skipped=(-name node_modules -o -name __pycache__ -o -name 'skillrec-*.??????' -o -name 'skillrec-notes.*')
  local program=(stat -c) format='%A %a %s %i %z %n'
  case $OSTYPE in darwin* | *bsd*) program=(/usr/bin/stat -f) format='%Sp %Mp%Lp %z %i %Fc %N' ;; esac
  for place in "$@"; do
    ! is_there "$place" || places+=("$place")
  done
  [ "${#places[@]}" -gt 0 ] || return 0
  for name in "${skill_dependencies[@]}"; do skipped+=(-o -name "$name"); done
  # These files mark caches and virtual environments. Git's own state is saved in another way.
  for place in "${places[@]}"; do
    for name in "$place"/{*,.[!.]*}/{CACHEDIR.TAG,pyvenv.cfg}; do
      [ ! -f "$name" ] || { name=${name%/*} && skipped+=(-o -path "${name//[][*?\\]/?}"); }
    done
  done
  TZ=UTC0 LC_ALL=C find "${places[@]}" -path "${skill_project//[][*?\\]/?}/.git" -prune -o \
    -type d \( "${skipped[@]}" \) -prune -exec "${program[@]}" "//x$format" {} + -o -exec "${program[@]}" "//$format" {} +
}

# For awk. read_listing fills `into` with each path's state, "KIND MODE SIZE …", and `paths` with the paths in order.
# In a path, a per cent sign, a tab and a line break are written %25, %09 and %0A.
# shellcheck disable=SC2016
skill_listing_awk='
  function escaped(path) { gsub(/%/, "%25", path); gsub(/\t/, "%09", path); gsub(/\001/, "%0A", path); return path }
  function parent(path) { sub(/\/[^\/]*$/, "", path); return path }
  function kind(state) { return substr(state, 1, 1) }
  function field(state, number,   parts) { split(state, parts, " "); return parts[number] }
  function add_entry(entry, into,   at, path, state) {
    if (!(at = index(entry, " /"))) return
    path = escaped(substr(entry, at + 1))
    state = substr(entry, 3, at - 3)
    state = kind(state) substr(state, index(state, " "))
    if (!(path in into)) paths[++count] = path
    into[path] = kind(state) == "x" ? "x" : kind(state) == "d" ? "d " field(state, 2) : state
  }
  function read_listing(file, into,   line, entry) {
    split("", into); count = 0
    while ((getline line <file) > 0) {
      if (substr(line, 1, 2) == "//") { add_entry(entry, into); entry = line } else entry = entry "\001" line
    }
    add_entry(entry, into); close(file)
  }'

unescape() {
  skill_name=$1
  [[ $1 == *%* ]] || return 0
  skill_name=${skill_name//\%0A/$'\n'} && skill_name=${skill_name//\%09/$'\t'} && skill_name=${skill_name//\%25/%}
}

# in_batches <LINES: each line is FUNCTION, KEY and PATH between tabs. Neighbours with the same function and key make
# one call, FUNCTION KEY PATH..., since starting a program for each file would take too long.
in_batches() {
  local action key path call=() status=0
  while IFS=$'\t' read -r action key path; do
    unescape "$key" && key=$skill_name
    if [[ $action != "${call[0]:-}" || $key != "${call[1]:-}" || ${#call[@]} -gt 300 ]]; then
      [ "${#call[@]}" -eq 0 ] || "${call[@]}" </dev/null || status=1
      call=("$action" "$key")
    fi
    unescape "$path" && call+=("$skill_name")
  done
  [ "${#call[@]}" -eq 0 ] || "${call[@]}" </dev/null || status=1
  return "$status"
}
