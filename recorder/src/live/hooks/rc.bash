# shellcheck shell=bash disable=SC1090
# Given to bash with --rcfile, in place of ~/.bashrc, with hooks.bash appended.

if [[ -r ~/.bashrc ]]; then . ~/.bashrc; fi

