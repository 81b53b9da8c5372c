#!/usr/bin/env bash
# Shrink the photos for the web
# Written by skillrec. runtime.sh reads the flags, runs the steps, and puts their changes back if one fails.
# shellcheck disable=SC2034,SC2154 source=/dev/null
. "${0%"${0##*/}"}./runtime.sh" || exit 2

skill_about='Shrink the photos for the web'
takes --size size text '50%' '--size NUMBER          The size that step 2 uses (default: 50%)'
takes --quality quality text '70' '--quality NUMBER       The quality that step 2 uses (default: 70)'
takes --input-dir input_dir path 'photos' '--input-dir FOLDER     The folder to take the files from (default: photos)'
takes --output-dir output_dir path 'small' '--output-dir FOLDER    The folder for the results (default: small)'

step_1() {
  mkdir -p "$output_dir"
}

step_2() {
  for file in "$input_dir"/*.png; do
    name=${file##*/}
    stem=${name%.*}
    convert "$file" -resize "$size" -quality "$quality" "$output_dir/$stem.jpg"
  done
}

main() {
  read_flags "$@"
  need_tool convert
  need_form --size "$size" "^[^\"'\\\\;|&\$\`(){}<>[:space:]]+\$" "one word without quotes or brackets"
  need_form --quality "$quality" "^[0-9]+([.][0-9]+)?\$" "a number"
  will_run 2 && need_file "$input_dir" --input-dir
  is_start && need_files "$input_dir"/*.png
  may_change 1-2 ./ "$output_dir"
  begin_steps
  run_step 1 local "mkdir"
  run_step 2 local "convert"
  finish "$output_dir"
}

main "$@"
