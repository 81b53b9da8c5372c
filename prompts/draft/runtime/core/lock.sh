
# One run at a time in a project: the undo of one would take the other's changes for its own.

skill_lock=''

# Sets $skill_notes to the user's own folder for what one run leaves to the next, and fails if there can be none.
find_notes() {
  skill_notes=$skill_temps/skillrec-notes.$UID
  [ -d "$skill_notes" ] || [ -z "${1:-}" ] || mkdir -m 700 "$skill_notes" 2>/dev/null
  [ -d "$skill_notes" ] && [ -O "$skill_notes" ] && [ ! -L "$skill_notes" ]
}

# name_for TEXT: sets $skill_name to a file's name that stands for a path.
name_for() {
  skill_name=${1//[!A-Za-z0-9._-]/+}
  [ "${#skill_name}" -le 200 ] || skill_name=${skill_name:${#skill_name}-200}
}

take_lock() {
  # A skill that another one calls works under its caller's lock.
  [ -z "$skill_dry_run" ] && [ "${SKILLREC_LOCKED:-}" != "$skill_project" ] || return 0
  export SKILLREC_LOCKED=$skill_project
  if command -v flock >/dev/null && [ -r "$skill_project" ]; then
    # The kernel lets go of it when the script ends, in whatever way. A status above 1 means that it has no such locks.
    exec 7<"$skill_project"
    flock -n 7 2>/dev/null || [ $? -gt 1 ]
  else
    lock_by_file
  fi || stop 2 'another run is at work in %s: wait for it to end' "$skill_project"
}

# The file holds the id of the process that has the lock, so that one left by a killed run can be taken over.
lock_by_file() {
  local owner='' file
  find_notes make || return 0
  name_for "$skill_project"
  file=$skill_notes/lock$skill_name
  owner=$(readlink "$file") && ! kill -0 "$owner" 2>/dev/null && rm -f "$file"
  ln -s $$ "$file" 2>/dev/null && skill_lock=$file
}
