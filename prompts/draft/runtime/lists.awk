# The part of places.awk for the entries and items of lists.

function place_in_list(e) {
  return op[e] == "add_entry" ? add_entry(e) : op[e] == "remove_entry" ? remove_entry(e) : change_list(e)
}

# The last line that belongs to line I, with the line that closes it.
function entry_end(i,   last) {
  last = body_end(i)
  if (level(i) || last == lines || (last == i && !opens(i))) return last
  return last + (closes(last + 1) && indent(last + 1) == indent(i))
}

# Letter case does not count, and a number counts by its size.
function sort_key(key,   out) {
  key = tolower(key); out = ""
  while (match(key, /[0-9]+/)) {
    out = out substr(key, 1, RSTART - 1) substr("000000000000", RLENGTH) substr(key, RSTART, RLENGTH)
    key = substr(key, RSTART + RLENGTH)
  }
  return out key "\001"
}

# How many of the COUNT keys go before KEY. In a list that is not quite sorted, the fewest end up on the wrong side.
function slot(keys, count, key, order,   k, fit, best, where) {
  if (order == "first" || order == "last") return order == "first" ? 0 : count
  key = sort_key(key); fit = best = where = 0
  for (k = 1; k <= count; k++) {
    fit += ((sort_key(keys[k]) < key) == (order == "ascending")) ? 1 : -1
    if (fit > best) { best = fit; where = k }
  }
  return where
}

function add_entry(e,   order, blanks, count, k, i, key, where, last, a) {
  order = argument[e, 4]; blanks = argument[e, 5] + 0; count = find_place(e)
  if (!count) return 0
  # A list ends at the next heading.
  if (is_prose && !level(found_line[1])) {
    for (i = found_line[1]; i <= found_line[count] && !level(i); i++) continue
    while (found_line[count] > i) count--
  }
  key = substr(argument[e, 6], length(argument[e, 1]))
  key = substr(key, 1, token_length(key, argument[e, 2], argument[e, 3]))
  last = argument[e, size[e]]
  for (k = 1; k <= count; k++) {
    i = found_line[k] + size[e] - 6
    if (i <= lines && (text[i] == last || text[i] "," == last) && stands_at(found_line[k], e, 6, size[e] - 1, 0)) return 1
    if (order ~ /scending/ && found_token[k] == key) return 0
  }
  where = slot(found_token, count, key, order)
  i = where ? entry_end(found_line[where]) : found_line[1] - 1
  # The last entry of a list may lack its comma.
  if (where && last ~ /,$/ && text[i] !~ /,[ \t]*($|#|\/\/)/) {
    if (!patch(i, length(text[i]) + 1, 0, ",")) return 0
    sub(/,$/, "", last)
  }
  for (k = 0; where && k < blanks; k++) add_after(i, "")
  for (a = 6; a < size[e]; a++) add_after(i, argument[e, a])
  add_after(i, last)
  for (k = 0; !where && k < blanks; k++) add_after(i, "")
  return 1
}

function remove_entry(e,   first, last) {
  if (find_place(e) != 1) return 0
  first = found_line[1]; last = entry_end(first)
  if (first > 1 && text[first - 1] ~ /,$/ && text[last] !~ /,[ \t]*($|#|\/\/)/) patch(first - 1, length(text[first - 1]), 1, "")
  # One of the gaps around it goes too.
  if (last == lines) while (first > 1 && is_blank(first - 1)) first--
  else if (first == 1 || is_blank(first - 1)) while (last < lines && is_blank(last + 1)) last++
  remove(first, last)
  return 1
}

function change_list(e,   separator, item, rest, at, items, count, k, has_it, where, list, written) {
  if (find_place(e) != 1) return 0
  separator = argument[e, 4]; item = argument[e, 5]
  for (rest = found_token[1] separator; (at = index(rest, separator)); rest = substr(rest, at + length(separator))) {
    if (substr(rest, 1, at - 1) == item) has_it = 1
    else items[++count] = substr(rest, 1, at - 1)
  }
  if (op[e] == "add_item" ? has_it : !has_it) return op[e] == "add_item"
  where = op[e] == "add_item" ? slot(items, count, item, argument[e, 6]) : -1
  for (k = 0; k <= count; k++) {
    if (k) list = list (written++ ? separator : "") items[k]
    if (k == where) list = list (written++ ? separator : "") item
  }
  return patch(found_line[1], found_at[1], length(found_token[1]), list)
}
