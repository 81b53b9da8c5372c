#!/usr/bin/env bash
# Release version VERSION
# Written by skillrec. runtime.sh reads the flags, runs the steps, and puts their changes back if one fails.
# shellcheck disable=SC2034,SC2154 source=/dev/null
. "${0%"${0##*/}"}./runtime.sh" || exit 2

skill_about='Release version VERSION'
takes --version version text '' '--version VERSION      The version that steps 1, 3, 4 use, such as 1.4.0 (required)'
skill_has_result=1

step_1() {
  in_file pyproject.toml
  under '[project]'
  set_token '^version = "' version '*' "$version"
  in_file tally.py
  set_token '^__version__ = "' version '*' "$version"
  write_edits assets/example-4-0.diff
}

step_2() {
  sh test.sh
}

step_3() {
  git commit -am "Release $version"
}

step_4() {
  git tag -a "v$version" -m "Version $version"
}

main() {
  read_flags "$@"
  need_tool git
  is_start && need_file test.sh
  will_run 1 3 4 && need_value --version "$version"
  need_form --version "$version" "^[0-9][0-9A-Za-z.+-]*\$" "a version such as 1.2.3"
  need_branch 4 main
  need_no_other_work 3 '^[^?!]'
  may_change 1 pyproject.toml tally.py
  may_change 3-4 .git
  begin_steps
  run_step 1 local "Edit pyproject.toml and tally.py"
  run_step 2 check "sh"
  run_step 3 local "git commit"
  run_step 4 local "git tag"
  finish pyproject.toml tally.py
}

main "$@"
