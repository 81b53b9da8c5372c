# shellcheck shell=bash disable=SC1090,SC1091
# Given to bash with --rcfile, in place of ~/.bashrc.

if [[ -r ~/.bashrc ]]; then . ~/.bashrc; fi
. "${BASH_SOURCE[0]%/*}/hooks.bash"
