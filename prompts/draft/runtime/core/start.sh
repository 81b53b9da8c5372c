# shellcheck shell=bash
# skillrec's runtime, which is the same in every skill. run.sh sources it, and holds all that is particular to the task.
# It is written for bash 3.2, with GNU, BSD or busybox tools. The steps run in this shell, so each variable that they
# can see begins with `skill_`.

unset CDPATH GLOBIGNORE GREP_OPTIONS TAR_OPTIONS
set +eCfua -E
skill_dir=$(cd -- "${BASH_SOURCE[0]%/*}/.." && pwd -P) || exit 2
work_dir=$PWD
# A step may change PATH, and what puts its changes back must still find the system's tools.
skill_path=$PATH
# The folder of the repository, or else the one that the script was started in.
skill_project=$(pwd -P) || exit 2
skill_here=$skill_project
while [ -n "$skill_project" ] && [ ! -e "$skill_project/.git" ]; do skill_project=${skill_project%/*}; done
skill_project=${skill_project:-$skill_here}
skill_temps=${TMPDIR:-/tmp}
[[ $skill_temps == /* ]] || skill_temps=$work_dir/$skill_temps
skill_temps=${skill_temps%/}

# What run.sh may set after it has sourced this file.
skill_about=''           # the task, in one line
skill_has_result=''      # stdout is for an answer or a hand-over alone
skill_pipefail=-o        # +o if only the last program of a pipeline can fail it
skill_time_limit=300     # the seconds that a step which reaches outside may take
skill_carried=''         # the variables that such steps set
skill_played=''          # those of such steps whose calls a test replay answers one by one
skill_calling=''         # the steps that only call another skill
skill_dependencies=()    # the names of folders that can be installed again, and so are not saved

skill_wait_limit=60
skill_step='' skill_why='' skill_temp='' skill_example=''

command -v cksum >/dev/null || cksum() { md5sum; }

# phrase FORMAT ARGUMENT...: sets $skill_phrase to a message, in the skill's language.
phrase() {
  skill_phrase=$1
  ! declare -F translate >/dev/null || translate
  shift
  # shellcheck disable=SC2059 # Every format is written in the runtime.
  printf -v skill_phrase -- "$skill_phrase" "$@"
}

# tell FORMAT ARGUMENT...: prints a message where the script's errors go, whatever a step has redirected.
tell() {
  phrase "$@"
  printf '%s\n' "$skill_phrase" >&8
}

# because FORMAT ARGUMENT...: gives the reason for the failure that follows.
because() {
  phrase "$@"
  skill_why=$skill_phrase
}

is_there() {
  [ -e "$1" ] || [ -L "$1" ]
}

# find_real PATH: sets $skill_real to the absolute path, with no link among its folders. It leaves the shell elsewhere.
find_real() {
  local folder=$1 rest=''
  [[ $folder == /* ]] || folder=$work_dir/$folder
  case $folder in */ | */. | */..) ;; *) rest=/${folder##*/} folder=${folder%/*} ;; esac
  until cd -P -- "$folder/" 2>/dev/null; do
    case ${folder##*/} in '' | .) ;; *) rest=/${folder##*/}$rest ;; esac
    folder=${folder%/*}
  done
  skill_real=${PWD%/}$rest
}

# note_for_replay NAME TEXT: a test replay learns from these notes which step did what.
note_for_replay() {
  [ -z "${SKILLREC_NOTES:-}" ] || [ -n "${SKILLREC_CALLED:-}" ] || echo "$2" >|"$SKILLREC_NOTES/$1"
}

# Loads the optional parts of the runtime that this skill carries.
load_parts() {
  local skill_part
  for skill_part in "$skill_dir"/scripts/runtime-*.sh; do
    # shellcheck source=/dev/null
    [ ! -f "$skill_part" ] || . "$skill_part"
  done
}
