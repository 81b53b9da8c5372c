#!/usr/bin/env bash
# Add a command called NAME
# Written by skillrec. runtime.sh reads the flags, runs the steps, and puts their changes back if one fails.
# shellcheck disable=SC2034,SC2154 source=/dev/null
. "${0%"${0##*/}"}./runtime.sh" || exit 2

skill_about='Add a command called NAME'
takes --name name text '' '--name TEXT            The new name, such as show-cart (required)'
name_snake=''
name_pascal=''
skill_has_result=1

step_1() {
  sed "s/ListItems/$(as_replacement "$name_pascal" /)/; s/list-items/$(as_replacement "$name" /)/" commands/list_items.py > "commands/$name_snake.py"
}

step_2() {
  in_file cli.py
  add_entry '^from commands.' text ' *' last 0 "from commands.$name_snake import $name_pascal"
  under 'COMMANDS = ['
  add_entry '^    ' word ',*' last 0 "    $name_pascal,"
  write_edits assets/example-4-0.diff
}

step_3() {
  python3 -B cli.py
}

main() {
  read_flags "$@"
  need_tool python3
  is_start && need_file commands/list_items.py
  will_run 1 2 && need_value --name "$name"
  need_form --name "$name" "^[^\"'\\\\\`]+\$" "text without quotes or backslashes"
  need_form --name "$name" "^[^./][^/]*\$" "a name without a slash or a leading dot"
  name_snake=$(form_of "$name" case snake)
  name_pascal=$(form_of "$name" case pascal)
  is_start && need_absent "commands/$name_snake.py"
  may_change 1-2 cli.py "commands/$name_snake.py"
  begin_steps
  run_step 1 local "sed"
  run_step 2 local "Edit cli.py"
  run_step 3 check "python3 cli.py"
  finish cli.py "commands/$name_snake.py"
}

main "$@"
