//! What earlier instances teach about a task: what varies, what stays, and what else they changed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::edit::{self, Change, Edit};
use super::instances::{FEWEST_WITNESSES, Instance, is_form};
use super::text;

/// More values than these are a tool's output, and nobody would type them.
const MOST_VARYING: usize = 8;
/// Two goals that differ in more words say different things.
const MOST_OTHER_WORDS: usize = 3;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Lessons {
    /// The values that the task wrote where an earlier instance wrote others, the longest first.
    pub(super) varying: Vec<String>,
    /// The other words of its new lines that most earlier instances did not write, in lower case.
    pub(super) changing: BTreeSet<String>,
    /// The values and the whole lines that every instance wrote.
    pub(super) fixed: BTreeSet<String>,
    /// The files that it leaves alone, each with the number of earlier instances that changed it.
    pub(super) also_changed: Vec<(String, usize)>,
}

impl Lessons {
    /// `exists` tells whether the task's start state has a file.
    pub(super) fn of(task: &Instance, earlier: &[Instance], exists: impl Fn(&str) -> bool) -> Self {
        let varying = varying(task, earlier);
        let mut lessons = Self::default();
        if earlier.len() >= FEWEST_WITNESSES {
            lessons.changing = changing(task, earlier);
            lessons.fixed = fixed(task, earlier, &varying);
            lessons.also_changed = also_changed(task, earlier, exists);
        }
        Self { varying, ..lessons }
    }
}

/// Each value of `task`, with what `other` had in its place.
pub(super) fn pairs<'a>(task: &'a Instance, other: &'a Instance) -> Vec<(&'a str, &'a str)> {
    let in_files = edit::counterparts(&task.edits, &other.edits).into_iter();
    let in_files = in_files.filter_map(|(ours, theirs)| Some((ours, theirs?)));
    goal_pairs(task, other)
        .into_iter()
        .chain(in_files)
        .collect()
}

/// The words in which two goals of one pattern differ.
fn goal_pairs<'a>(task: &'a Instance, other: &'a Instance) -> Vec<(&'a str, &'a str)> {
    let words = |one: &'a Instance| {
        let words = one.commit.subject.split_whitespace();
        Vec::from_iter(words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())))
    };
    let (ours, theirs) = (words(task), words(other));
    let length = Some(ours.len()).filter(|length| *length == theirs.len());
    let differ = |(ours, theirs): &(&str, &str)| !ours.eq_ignore_ascii_case(theirs);
    let pairs: Vec<(&str, &str)> = ours.into_iter().zip(theirs).filter(differ).collect();
    let has_values = pairs.iter().all(|(ours, _)| !text::values(ours).is_empty());
    match length {
        Some(length)
            if pairs.len() <= MOST_OTHER_WORDS && (has_values || 2 * pairs.len() <= length) =>
        {
            pairs
        }
        _ => Vec::new(),
    }
}

fn varying(task: &Instance, earlier: &[Instance]) -> Vec<String> {
    let old: HashSet<&str> = (task.edits.iter().flat_map(|edit| &edit.replaced))
        .map(|it| bare(it))
        .collect();
    let written: HashSet<&str> = task
        .edits
        .iter()
        .flat_map(Edit::written)
        .map(bare)
        .collect();
    let new_words: HashSet<String> = task.edits.iter().flat_map(new_words).collect();
    let mut counts = BTreeMap::<&str, usize>::new();
    for other in earlier {
        let differing = pairs(task, other)
            .into_iter()
            .filter(|(ours, theirs)| ours != theirs);
        for value in BTreeSet::from_iter(differing.map(|(ours, _)| bare(ours))) {
            *counts.entry(value).or_default() += 1;
        }
    }
    // Any two subjects may differ in a word, so a name must do so in most, and be written too.
    let is_input = |(value, count): &(&str, usize)| match text::values(value).is_empty() {
        true => 2 * count > earlier.len() && text::letters(value).all(|it| new_words.contains(&it)),
        false => written.iter().any(|it| is_form(it, value)) && !old.contains(value),
    };
    let mut values: Vec<&str> = counts.into_iter().filter(is_input).map(|it| it.0).collect();
    values.retain(|value| !value.is_empty());
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    values
        .into_iter()
        .take(MOST_VARYING)
        .map(str::to_owned)
        .collect()
}

/// `1.4.0` of `v1.4.0`.
fn bare(value: &str) -> &str {
    let rest = value.strip_prefix('v').filter(|rest| rest.contains('.'));
    rest.filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        .unwrap_or(value)
}

/// The words of an edit's new lines that its removed lines lack.
fn new_words(edit: &Edit) -> HashSet<String> {
    let words = |change: Change| -> HashSet<String> {
        let lines = edit.lines.iter().filter(|line| line.change == change);
        lines.flat_map(|line| text::letters(&line.shape)).collect()
    };
    &words(Change::Added) - &words(Change::Removed)
}

fn changing(task: &Instance, earlier: &[Instance]) -> BTreeSet<String> {
    let mut changing = BTreeSet::new();
    for edit in &task.edits {
        let theirs = earlier.iter().flat_map(|other| &other.edits);
        let theirs = theirs.filter(|other| other.place == edit.place);
        let theirs: Vec<HashSet<String>> = theirs.map(new_words).collect();
        let is_rare =
            |word: &String| 2 * theirs.iter().filter(|it| it.contains(word)).count() < theirs.len();
        changing.extend(new_words(edit).into_iter().filter(is_rare));
    }
    changing
}

fn fixed(task: &Instance, earlier: &[Instance], varying: &[String]) -> BTreeSet<String> {
    let texts = |one: &Instance| -> HashSet<String> {
        let lines = one.edits.iter().flat_map(|edit| &edit.lines);
        let added = lines.filter(|line| line.change == Change::Added && line.written.is_empty());
        let values = one.edits.iter().flat_map(Edit::written);
        let stated = text::masked(&one.commit.subject).1;
        added
            .map(|line| line.shape.as_str())
            .chain(values)
            .chain(stated)
            .map(str::to_owned)
            .collect()
    };
    let theirs: Vec<HashSet<String>> = earlier.iter().map(texts).collect();
    // A year or a major version may well be the same for six instances, and yet not for the next.
    let started = jiff::Timestamp::from_second(task.commit.time).unwrap_or_default();
    let year = started.strftime("%Y").to_string();
    let will_change =
        |text: &String| text.contains(&year) || varying.iter().any(|it| it.contains(bare(text)));
    let shared = texts(task)
        .into_iter()
        .filter(|text| theirs.iter().all(|it| it.contains(text)));
    shared.filter(|text| !will_change(text)).collect()
}

fn also_changed(
    task: &Instance,
    earlier: &[Instance],
    exists: impl Fn(&str) -> bool,
) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::<&String, usize>::new();
    for (path, place) in earlier.iter().flat_map(Instance::files) {
        if !task.places.contains(place) && exists(path) {
            *counts.entry(path).or_default() += 1;
        }
    }
    let usual = counts
        .into_iter()
        .filter(|(_, count)| *count >= FEWEST_WITNESSES);
    let mut usual: Vec<(String, usize)> =
        usual.map(|(path, count)| (path.clone(), count)).collect();
    usual.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    usual
}
