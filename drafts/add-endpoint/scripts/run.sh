#!/usr/bin/env bash
# Add an endpoint with its test
# Written by skillrec. runtime.sh reads the flags, runs the steps, and puts their changes back if one fails.
# shellcheck disable=SC2034,SC2154 source=/dev/null
. "${0%"${0##*/}"}./runtime.sh" || exit 2

skill_about='Add an endpoint with its test'
takes --name given_name text '' '--name TEXT            The endpoint'\''s path, without the leading slash; required, as in orders'
skill_has_result=1

step_1() {
  run_program python3 "$skill_dir"/scripts/task.py --name "$given_name"
}

main() {
  read_flags "$@"
  need_tool git
  need_tool python3
  need_value --name "$given_name"
  need_branch 1
  need_no_other_work 1 '^[^!]' "shop/routes/$given_name.py" "tests/test_$given_name.py"
  may_change 1 ./ .git
  begin_steps
  run_step 1 local 'Add an endpoint with its test'
  finish API.md shop/app.py "shop/routes/$given_name.py" "tests/test_$given_name.py"
}

main "$@"
