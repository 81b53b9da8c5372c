#!/usr/bin/env bash
# Write the weekly report from the git history
# Written by skillrec. runtime.sh reads the flags, runs the steps, and puts their changes back if one fails.
# shellcheck disable=SC2034,SC2154 source=/dev/null
. "${0%"${0##*/}"}./runtime.sh" || exit 2

skill_about='Write the weekly report from the git history'
takes --section section text '1 week ago' '--section TEXT         The section that step 1 uses (default: 1 week ago)'
takes --output output path 'report.md' '--output FILE          The file to write (default: report.md)'
skill_has_result=1

step_1() {
  git --no-pager log --since "$section" --format='%an: %s'
}

step_2() {
  git --no-pager shortlog HEAD -sn
}

step_3() {
  : "$output"
}

step_4() {
  has_sections "$output" '?# Report for week' '## Done' '## Next'
}

step_5() {
  grep -c '^## ' "$output"
}

step_6() {
  ! grep TODO "$output"
}

main() {
  read_flags "$@"
  need_tool git
  may_change 3 "$output"
  begin_steps
  run_step 1 local "git log" >|"$skill_temp/answer.001.git_log_1"
  run_step 2 local "git shortlog" >|"$skill_temp/answer.002.git_shortlog_2"
  skill_example=$skill_dir/assets/example-5-500.diff
  run_step 3 agent 'Write '"$output"' anew. The inputs do not determine the new text, so the script cannot write it; the example shows what was written last time'
  run_step 4 check "has_sections"
  run_step 5 check "grep"
  run_step 6 check "grep"
  finish "$output"
}

main "$@"
