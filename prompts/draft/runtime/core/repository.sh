
# What is checked in a git repository before any step runs.

skill_guards_work=''

# in_repository FOLDER CHECK...: makes the check in another repository than the project's.
in_repository() {
  local skill_project
  skill_project=$(find_real "$1/" && printf %s "$skill_real")
  "${@:2}"
}

# find_other_work STATES OWN_PATH...: reads `git status`, and prints the first change that fits STATES and is not the
# task's own. Each entry is two letters, a space and a path from the top.
find_other_work() {
  local entry own=() path
  for path in "${@:2}" "${skill_allowed_paths[@]}"; do
    find_real "$path" && own+=("${skill_real#"$skill_project"}")
  done
  while IFS= read -r -d '' entry; do
    [[ $entry =~ $1 ]] || continue
    for path in "${own[@]}"; do [[ /${entry:3}/ != "$path"/* ]] || continue 2; done
    is_own_earlier_work "${entry:3}" || { printf %s "${entry:3}" && return; }
  done
}

# read_work OPTION...
read_work() {
  skill_guards_work=1
  git -C "$skill_project" --no-optional-locks status --porcelain -z --no-renames -uall "$@" >|"$skill_temp/work" ||
    stop 2 'this folder is not in a git repository'
}

# need_no_other_work STEP STATES OWN_PATH... [-- PATH...]: that step commits the changes in those states. The paths after
# `--` are the task's own only once it has handed over.
need_no_other_work() {
  local path own=() other
  will_run "$1" || return 0
  # Without the note of the first call, a test replay cannot tell that call's changes from other work.
  if is_resumed && [ -n "${SKILLREC_SUPPORT:-}" ] && [ -z "$skill_noted_step" ]; then return 0; fi
  for path in "${@:3}"; do
    if [ "$path" != -- ]; then own+=("$path"); elif is_start; then break; fi
  done
  read_work
  [ ! -s "$skill_temp/work" ] || other=$(find_other_work "$2" "${own[@]}" <"$skill_temp/work")
  [ -z "$other" ] ||
    stop 2 '%s has changes that would be committed too: commit or stash them first, or name them with --allow' "$other"
}

# need_nothing_to_discard STEP STATES OWN_PATH... -- PLACE...: that step throws away the changes in those states there.
need_nothing_to_discard() {
  local step=$1 states=$2 own=() options=(--) other
  will_run "$step" || return 0
  [ "$states" != '^!' ] || options=(--ignored=matching --)
  shift 2
  while [ "$1" != -- ]; do own+=("$1") && shift; done
  for other in "${@:2}"; do options+=("$(find_real "$other" && printf %s "$skill_real")"); done
  read_work "${options[@]}"
  other=$(find_other_work "$states" "${own[@]}" <"$skill_temp/work")
  [ -z "$other" ] ||
    stop 2 '%s has changes that step %s would discard: commit or stash them first, or name them with --allow' "$other" "$step"
}

# need_all_pushed STEP: that step moves the branch to where a remote has it.
need_all_pushed() {
  will_run "$1" || return 0
  [ -z "$(git -C "$skill_project" rev-list -n 1 HEAD --not --remotes)" ] ||
    stop 2 'this branch has commits that are not pushed, which step %s would discard' "$1"
}

# need_branch STEP [NAME]: that step needs the branch NAME to be checked out, or else any branch.
need_branch() {
  local branch
  if [ -n "$skill_any_branch" ] || ! will_run "$1"; then return 0; fi
  branch=$(git -C "$skill_project" symbolic-ref -q HEAD) || [ $? -eq 1 ] || stop 2 'this folder is not in a git repository'
  [ -n "$branch" ] || stop 2 'no branch is checked out, so a commit would be lost: check one out, or add --any-branch'
  branch=${branch#refs/heads/}
  [ "$branch" = "${2:-$branch}" ] ||
    stop 2 'this task belongs on the branch %s, and %s is checked out: switch, or add --any-branch' "$2" "$branch"
}
