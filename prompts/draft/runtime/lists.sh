# shellcheck shell=bash
# A part of skillrec's runtime: more edits for places.sh, in lists. An ORDER is first, last, ascending or descending.

# add_entry PLACE ORDER BLANKS LINE...: beside the entries that have this place, BLANKS empty lines apart.
add_entry() { skill_edits+=(add_entry $# "$@"); }

# remove_entry PLACE: with the lines that belong to it.
remove_entry() { skill_edits+=(remove_entry $# "$@"); }

# add_item PLACE SEPARATOR ITEM ORDER, remove_item PLACE SEPARATOR ITEM: the token is a list.
add_item() { skill_edits+=(add_item $# "$@"); }
remove_item() { skill_edits+=(remove_item $# "$@"); }
