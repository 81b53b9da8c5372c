//! Entries of a list, on many lines or in one: a new one goes beside its kind, in their order.

use std::ops::Range;

use super::Edit;
use super::changes::Block;
use super::document::{Context, Place, Spot};
use super::locate::Locator;
use super::tokens::{Class, Shape, tokens};

/// In fewer keys, the new one among them, an order may be chance.
const SHOWS_AN_ORDER: usize = 4;
const LONGEST_LIST: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    First,
    Last,
    Ascending,
    Descending,
}

/// Letter case does not count, and a number counts by its size.
fn sort_key(key: &str) -> Vec<u8> {
    let key = key.to_ascii_lowercase().into_bytes();
    let runs = key.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let padded = |run: &[u8]| {
        let zeros = if run[0].is_ascii_digit() {
            13_usize.saturating_sub(run.len())
        } else {
            0
        };
        [&vec![b'0'; zeros][..], run].concat()
    };
    runs.flat_map(padded).collect()
}

impl Order {
    /// The order by which `key` goes after `slot` of `keys`.
    fn of(keys: &[&str], key: &str, slot: usize) -> Option<Self> {
        let is_measure = key.contains(char::is_numeric) && keys.len() > 1;
        let is_inside = 0 < slot && slot < keys.len();
        let is_telling = is_measure || is_inside || keys.len() + 1 >= SHOWS_AN_ORDER;
        let is_sorted = |order: &Self| {
            let strays = keys
                .windows(2)
                .filter(|pair| !order.puts_before(pair[0], pair[1]));
            strays.count() * 5 < keys.len() && order.slot(keys, key) == slot
        };
        let sorted = [Self::Ascending, Self::Descending]
            .into_iter()
            .find(is_sorted);
        // Nobody keeps names from Z to A.
        let sorted = sorted.filter(|order| is_telling && (*order == Self::Ascending || is_measure));
        sorted
            .or((slot == keys.len()).then_some(Self::Last))
            .or((slot == 0).then_some(Self::First))
    }

    fn puts_before(self, first: &str, second: &str) -> bool {
        (sort_key(first) < sort_key(second)) == (self == Self::Ascending)
    }

    /// In a list that is not quite sorted, the fewest keys end up on the wrong side.
    fn slot(self, keys: &[&str], key: &str) -> usize {
        let (mut fit, mut best, mut slot) = (0, 0, 0);
        for (count, other) in (1..).zip(keys) {
            fit += if self.puts_before(other, key) { 1 } else { -1 };
            if fit > best {
                (best, slot) = (fit, count);
            }
        }
        slot
    }
}

/// A new entry, and the lines of the entries that are nearest to it.
pub(super) struct Entry {
    pub(super) edit: Edit,
    pub(super) neighbours: Vec<String>,
}

impl Locator<'_> {
    /// `block` only adds lines, the first of which that is not empty holds a value.
    pub(super) fn new_entry(&self, block: &Block) -> Option<Entry> {
        let document = self.document;
        let is_filled = |line: &String| !line.is_empty();
        let first = block.new.iter().position(is_filled)?;
        let last = block.new.iter().rposition(is_filled)?;
        let (head, at) = (&block.new[first], block.old.start);
        // A value that the entries before it have too only says which list is meant.
        let values = self
            .spellings
            .find(head)
            .into_iter()
            .map(|(range, _)| range);
        let is_shared = |key: &Range<usize>| {
            let (start, near) = (&head[..key.end], at.saturating_sub(1)..=at);
            let mut neighbours = near.filter_map(|line| document.lines.get(line));
            neighbours.any(|line| line.starts_with(start))
        };
        let key = values.min_by_key(is_shared)?;
        let kinds = self.kinds(head, key.clone());
        // The entry before or after it tells in which section the list is.
        let before = (0..at).rfind(|&line| !document.is_blank(line));
        let after = (at..document.lines.len()).find(|&line| !document.is_blank(line));
        let is_kind = |line: &usize| document.lines[*line].starts_with(&head[..key.start]);
        let ends_before = |line: &usize| Some(document.entry_end(*line)) == before;
        let previous = (0..at).rev().filter(ends_before);
        let blanks = first + block.new.len() - 1 - last;
        let entry = |place: Place| {
            let siblings = self.siblings(&place);
            let slot = siblings.partition_point(|spot| spot.line < at);
            // It goes right after the entry before it, or right before the first.
            let is_beside = match slot.checked_sub(1) {
                Some(slot) => {
                    let end = document.entry_end(siblings[slot].line);
                    Some(end) == before && at - end - 1 + first == blanks
                }
                None => Some(siblings.first()?.line) == after && after? - at == first,
            };
            // The script makes the gap anew, of empty lines.
            let mut gap = before.map_or(0, |line| line + 1)..after.unwrap_or(document.lines.len());
            let is_beside =
                is_beside && (blanks == 0 || gap.all(|line| document.lines[line].is_empty()));
            let keys: Vec<&str> = siblings.iter().map(|spot| document.token(spot)).collect();
            let own = &head[key.start..][..place.token_length(&head[key.start..])?];
            let order =
                Order::of(&keys, own, slot).filter(|_| is_beside && !keys.contains(&own))?;
            let nearest = siblings
                .iter()
                .skip(slot.saturating_sub(1).min(keys.len().saturating_sub(2)));
            let text =
                |spot: &Spot| document.lines[spot.line..=document.entry_end(spot.line)].join("\n");
            let lines = block.new[first..=last].to_vec();
            Some(Entry {
                neighbours: nearest.take(2).map(text).collect(),
                edit: Edit::AddEntry {
                    place,
                    order,
                    blanks,
                    lines,
                },
            })
        };
        let beside = previous.chain(after).filter(is_kind);
        beside
            .flat_map(|line| self.in_sections(line, &kinds))
            .find_map(entry)
    }

    /// The places that the key of an entry like `head` may have, the widest first.
    fn kinds(&self, head: &str, key: Range<usize>) -> Vec<Place> {
        let (lead, rest) = (&head[..key.start], &head[key.end..]);
        let is_bare = lead.trim().is_empty();
        let plain = if is_bare { Shape::Word } else { Shape::Text };
        let shape = Shape::of(&head[key]).unwrap_or(plain);
        let tokens = tokens(rest, self.spellings);
        let own = tokens
            .iter()
            .take_while(|token| token.class != Class::Value);
        let tails = own
            .take(8)
            .map(|token| Context::new(&rest[..token.range.end], false));
        let place = |tail| Place {
            sections: Vec::new(),
            lead: Context::new(lead, true),
            shape: shape.clone(),
            tail,
        };
        tails.chain([Context::new(rest, true)]).map(place).collect()
    }

    /// A list ends at the next heading.
    fn siblings(&self, place: &Place) -> Vec<Spot> {
        let document = self.document;
        let mut spots = document.find(place);
        if let Some(first) = spots
            .first()
            .filter(|first| document.level(first.line).is_none())
        {
            let next = (first.line..document.lines.len()).find(|&line| document.is_heading(line));
            spots.retain(|spot| next.is_none_or(|next| spot.line < next));
        }
        spots
    }

    /// `lines` are one entry that a value names, with the gap that kept it apart.
    pub(super) fn old_entry(&self, lines: Range<usize>) -> Option<Edit> {
        let document = self.document;
        let first = lines.clone().find(|&line| !document.is_blank(line))?;
        let (last, count) = (document.entry_end(first), document.lines.len());
        let gap = if last + 1 == count {
            (0..first)
                .rev()
                .take_while(|&line| document.is_blank(line))
                .count()
        } else if first == 0 || document.is_blank(first - 1) {
            (last + 1..count)
                .take_while(|&line| document.is_blank(line))
                .count()
        } else {
            0
        };
        let is_all = lines.clone().rfind(|&line| !document.is_blank(line)) == Some(last)
            && lines.len() == last + 1 - first + gap;
        let head = &document.lines[first];
        let (range, name) = self
            .spellings
            .find(head)
            .into_iter()
            .next()
            .filter(|_| is_all)?;
        // The next sign keeps `cart` from `cart-item`.
        let next = head[range.end..].chars().next();
        let named = Place {
            sections: Vec::new(),
            lead: Context::new(&head[..range.start], true),
            shape: Shape::Exactly(name.text.clone()),
            tail: Context::new(&next.map(String::from).unwrap_or_default(), next.is_none()),
        };
        let spot = [Spot { line: first, range }];
        let place = self
            .in_sections(first, &[named])
            .find(|place| document.find(place) == spot)?;
        Some(Edit::RemoveEntry { place })
    }

    /// The line `line` becomes `new`, and a list in it gains or loses a value by that.
    pub(super) fn item(&self, line: usize, new: &str) -> Option<Edit> {
        let old = self.document.lines[line].as_str();
        let (short, long) = if old.len() < new.len() {
            (old, new)
        } else {
            (new, old)
        };
        let values = self
            .spellings
            .find(long)
            .into_iter()
            .filter(|_| long.len() <= LONGEST_LIST);
        let lists = values.flat_map(|(value, _)| List::around(long, value));
        let list = lists
            .filter(|list| list.without_it(long) == short)
            .max_by_key(|list| list.items.len())?;
        let range = list.range.start..list.range.end + old.len() - long.len();
        let place = self.only(&Spot { line, range }, &Shape::Text)?;
        let (mut keys, separator) = (list.items, list.separator.to_owned());
        let item = keys.remove(list.slot).to_owned();
        Some(match long == new {
            true => Edit::AddItem {
                order: Order::of(&keys, &item, list.slot)?,
                place,
                separator,
                item,
            },
            false => Edit::RemoveItem {
                place,
                separator,
                item,
            },
        })
    }
}

/// A list in one line, and which of its items holds a value.
struct List<'a> {
    range: Range<usize>,
    separator: &'static str,
    items: Vec<&'a str>,
    slot: usize,
}

impl<'a> List<'a> {
    /// Each way to read a list around `value`, in which all items have the same quotes.
    fn around(line: &'a str, value: Range<usize>) -> Vec<Self> {
        let starts = line[..value.start].match_indices(['[', '(', '{', ':', '=', '"', '\'']);
        let starts = starts.map(|(at, _)| line.len() - line[at + 1..].trim_start().len());
        let ends = line[value.end..].match_indices([']', ')', '}', '/', ';', '"', '\'']);
        let ends = ends
            .map(|(at, _)| line[..value.end + at].trim_end().len())
            .chain([line.len()]);
        let quotes = |item: &'a str| {
            let is_sign = |c: char| "\"'`[](){}:".contains(c);
            let (start, end) = (
                item.len() - item.trim_start_matches(is_sign).len(),
                item.trim_end_matches(is_sign).len(),
            );
            (&item[..start], &item[end..])
        };
        let mut lists = Vec::new();
        for range in starts.flat_map(|start| ends.clone().map(move |end| start..end)) {
            let Some(text) = line
                .get(range.clone())
                .filter(|_| range.start <= value.start)
            else {
                continue;
            };
            let Some(separator) = [", ", ",", " | ", "|", " "]
                .into_iter()
                .find(|it| text.contains(it))
            else {
                continue;
            };
            let items: Vec<&str> = text.split(separator).collect();
            let is_enough = separator != " " || items.len() > 2;
            if is_enough
                && items
                    .iter()
                    .all(|item| !item.is_empty() && quotes(item) == quotes(items[0]))
            {
                let slot = line[range.start..value.start].matches(separator).count();
                lists.push(Self {
                    range,
                    separator,
                    items,
                    slot,
                });
            }
        }
        lists
    }

    fn without_it(&self, line: &str) -> String {
        let mut items = self.items.clone();
        items.remove(self.slot);
        [
            &line[..self.range.start],
            &items.join(self.separator),
            &line[self.range.end..],
        ]
        .concat()
    }
}
