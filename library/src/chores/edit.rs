//! What a commit did to a file, in a form that can be compared with what another did.

use std::collections::{HashMap, HashSet};

use super::text::masked;

/// A file with more changed lines is judged by its first ones.
const MOST_LINES: usize = 400;
/// An entry of a list has at most so many lines, and is told by so many of its first marks.
const ENTRY_LINES: usize = 3;
const ENTRY_MARKS: usize = 4;
const LIST_MARKS: &str = "*[]()<>{}|:=\"',@";
/// How alike two entries of one list are, and two texts that share only a heading with a value.
const LIKE_ENTRIES: f64 = 0.7;
const LIKE_HEADINGS: f64 = 0.5;
/// Commits that are at least so alike are instances of one chore.
const SAME_CHORE: f64 = 0.35;

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Edit {
    /// The file, as [`super::places`] names it.
    pub(super) place: String,
    pub(super) lines: Vec<Line>,
    /// The values that it swapped for others.
    pub(super) replaced: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Line {
    pub(super) change: Change,
    /// The text without its values.
    pub(super) shape: String,
    /// One for each value of the line. It is `None` where the line had that value before.
    pub(super) written: Vec<Option<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Change {
    Added,
    Removed,
    /// Only its values changed. Making a release and starting the next differ in no more than
    /// `to_preview`.
    Swapped {
        to_preview: bool,
    },
}

impl Edit {
    /// Takes time in proportion to the text, since the order of lines does not matter.
    pub(super) fn between(place: String, before: &[u8], after: &[u8]) -> Self {
        let (before, after) = without_common_ends(before, after);
        let before = String::from_utf8_lossy(before);
        let after = String::from_utf8_lossy(after);
        let (removed, added) = lines_of_only_one(&before, &after);
        let mut old = HashMap::<String, Vec<Vec<&str>>>::new();
        for (shape, values) in removed.iter().rev().map(|line| masked(line)) {
            old.entry(shape).or_default().push(values);
        }
        let (mut lines, mut replaced) = (Vec::new(), Vec::new());
        for (shape, values) in added.into_iter().map(masked) {
            let before = old.get_mut(&shape).and_then(Vec::pop);
            let swapped = before
                .iter()
                .flatten()
                .zip(&values)
                .filter(|(old, new)| old != new);
            replaced.extend(swapped.map(|(old, _)| (*old).to_owned()));
            lines.push(Line::written(shape, &values, before));
        }
        for (shape, _) in removed.into_iter().map(masked) {
            if old.get_mut(&shape).and_then(Vec::pop).is_some() {
                lines.push(Line {
                    change: Change::Removed,
                    shape,
                    written: Vec::new(),
                });
            }
        }
        Self {
            place,
            lines,
            replaced,
        }
    }

    pub(super) fn written(&self) -> impl Iterator<Item = &str> {
        let values = self.lines.iter().flat_map(|line| &line.written);
        values.flatten().map(String::as_str)
    }

    /// The first marks of the one entry that it adds to a list, if that is all it does.
    pub(super) fn entry(&self) -> Option<String> {
        let only_adds = self.lines.iter().all(|line| line.change == Change::Added);
        let first = self.lines.first()?;
        let marks = first.shape.chars().filter(|c| LIST_MARKS.contains(*c));
        (only_adds && self.lines.len() <= ENTRY_LINES).then(|| marks.take(ENTRY_MARKS).collect())
    }

    /// From 0 to 1: how much of this edit the other has too.
    fn share_in(&self, other: &Self) -> f64 {
        let theirs: HashSet<_> = other.lines.iter().map(Line::key).collect();
        let is_shared = |line: &&Line| line.is_telling() && theirs.contains(&line.key());
        let shared: Vec<&Line> = self.lines.iter().filter(is_shared).collect();
        let mut share = shared.len() as f64 / self.lines.len().max(1) as f64;
        if shared.iter().any(|line| !line.written.is_empty()) {
            share = share.max(LIKE_HEADINGS);
        }
        if self.entry().is_some() && self.entry() == other.entry() {
            share = share.max(LIKE_ENTRIES);
        }
        share
    }
}

impl Line {
    fn written(shape: String, values: &[&str], replaced: Option<Vec<&str>>) -> Self {
        let old = |at: usize| replaced.as_ref().and_then(|old| old.get(at));
        let written: Vec<Option<String>> = (values.iter().enumerate())
            .map(|(at, value)| (old(at) != Some(value)).then(|| (*value).to_owned()))
            .collect();
        let change = match replaced {
            Some(_) => Change::Swapped {
                to_preview: written.iter().flatten().any(|value| is_preview(value)),
            },
            None => Change::Added,
        };
        Self {
            change,
            shape,
            written,
        }
    }

    pub(super) fn key(&self) -> (Change, &str) {
        (self.change, &self.shape)
    }

    pub(super) fn is_swap(&self) -> bool {
        matches!(self.change, Change::Swapped { .. })
    }

    /// Any two commits may share a closing bracket or a bare number.
    fn is_telling(&self) -> bool {
        let has_words = self.shape.chars().filter(|c| c.is_alphabetic()).count() > 3;
        let has_version = self.written.iter().flatten().any(|it| it.contains('.'));
        self.is_swap() || has_words || has_version
    }
}

/// As `2.1.dev0` or `3.0-rc1`.
fn is_preview(value: &str) -> bool {
    let rest = value.split_once('.').unwrap_or_default().1;
    rest.contains(char::is_alphabetic)
}

/// For each of one commit's files, from 0 to 1: how much of its edit another commit made too, in a
/// file with the same `key`.
fn shares(ours: &[Edit], theirs: &[Edit], key: fn(&str) -> &str) -> Vec<f64> {
    let of_file = |edit: &Edit| {
        let same = theirs
            .iter()
            .filter(|it| key(&it.place) == key(&edit.place));
        same.fold(0.0, |most, other| edit.share_in(other).max(most))
    };
    ours.iter().map(of_file).collect()
}

fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len().max(1) as f64
}

/// From 0 to 1: how much of one commit's work another did too, each file counting the same.
pub(super) fn share(ours: &[Edit], theirs: &[Edit]) -> f64 {
    mean(&shares(ours, theirs, |place| place))
}

/// As [`share`], whatever folders the files are in.
pub(super) fn share_anywhere(ours: &[Edit], theirs: &[Edit]) -> f64 {
    mean(&shares(ours, theirs, super::places::name))
}

/// The number of files that both commits edit alike.
pub(super) fn like_files(ours: &[Edit], theirs: &[Edit]) -> usize {
    let shares = shares(ours, theirs, |place| place).into_iter();
    shares.filter(|share| *share >= LIKE_HEADINGS).count()
}

pub(super) fn likeness(one: &[Edit], other: &[Edit]) -> f64 {
    share(one, other).min(share(other, one))
}

pub(super) fn is_same_chore(one: &[Edit], other: &[Edit]) -> bool {
    likeness(one, other) >= SAME_CHORE
}

/// Each value that `ours` wrote, once, with what `theirs` wrote at the same spot if it has that
/// spot.
pub(super) fn counterparts<'a>(
    ours: &'a [Edit],
    theirs: &'a [Edit],
) -> Vec<(&'a str, Option<&'a str>)> {
    let mut at_spot = HashMap::new();
    for (spot, value) in spots(theirs) {
        at_spot.entry(spot).or_insert(value);
    }
    let (mut found, mut places) = (Vec::new(), HashMap::new());
    for (spot, value) in spots(ours) {
        let at = *places.entry(value).or_insert_with(|| {
            found.push((value, None));
            found.len() - 1
        });
        found[at].1 = found[at].1.or(at_spot.get(&spot).copied());
    }
    found
}

/// A file, a line's shape, which of the file's changed lines of that shape, and which of its
/// values.
type Spot<'a> = (&'a str, &'a str, usize, usize);

fn spots(edits: &[Edit]) -> Vec<(Spot<'_>, &str)> {
    let mut found = Vec::new();
    for edit in edits {
        let mut seen = HashMap::<&str, usize>::new();
        for line in edit.lines.iter().filter(|line| line.is_telling()) {
            let count = seen.entry(&line.shape).or_default();
            *count += 1;
            for (at, value) in line.written.iter().enumerate() {
                let spot = (edit.place.as_str(), line.shape.as_str(), *count, at);
                found.extend(value.as_deref().map(|value| (spot, value)));
            }
        }
    }
    found
}

/// Cuts off the whole lines with which both begin, and those with which both end.
fn without_common_ends<'a>(one: &'a [u8], other: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    /// Slices are compared many bytes at a time.
    const BLOCK: usize = 256;
    let is_same = |(ours, theirs): &(&[u8], &[u8])| ours == theirs;
    let ends_line = |byte: &u8| *byte == b'\n';
    let blocks = one.chunks_exact(BLOCK).zip(other.chunks_exact(BLOCK));
    let same = &one[..blocks.take_while(is_same).count() * BLOCK];
    let head = same.iter().rposition(ends_line).map_or(0, |at| at + 1);
    let (one, other) = (&one[head..], &other[head..]);
    let blocks = one.rchunks_exact(BLOCK).zip(other.rchunks_exact(BLOCK));
    let same = &one[one.len() - blocks.take_while(is_same).count() * BLOCK..];
    let tail = (same.iter().position(ends_line)).map_or(0, |at| same.len() - at - 1);
    (&one[..one.len() - tail], &other[..other.len() - tail])
}

/// The lines that only the first text has, and those that only the second has. Blank ones do not
/// count.
fn lines_of_only_one<'a>(before: &'a str, after: &'a str) -> (Vec<&'a str>, Vec<&'a str>) {
    let lines = |text: &'a str| text.lines().map(str::trim).filter(|it| !it.is_empty());
    let mut unmatched = HashMap::<&str, usize>::new();
    lines(before).for_each(|line| *unmatched.entry(line).or_default() += 1);
    let mut take = |line: &str| {
        let count = unmatched.get_mut(line).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    };
    let mut added: Vec<&str> = lines(after).filter(|line| !take(line)).collect();
    added.truncate(MOST_LINES);
    let removed = lines(before).filter(|line| take(line)).take(MOST_LINES);
    (removed.collect(), added)
}
