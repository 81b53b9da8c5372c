//! What the recording did to one text file, line by line and token by token.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use similar::{DiffTag, TextDiff};
use snapshot::RelPath;

use crate::forms::Kind;

/// A larger hunk is a program's output, whose tokens replace nothing.
const LONGEST_COMPARED: usize = 200;

/// A date, a version, a checksum, a word, a number, or the line under a heading.
pub(crate) static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?-u:\b)[0-9]{4}-(?:0[1-9]|1[0-2])(?:-[0-9]{2})?(?-u:\b)|[0-9]+(?:\.[0-9]+)+|0x[0-9a-fA-F]+|",
        r"(?-u:\b)[0-9a-f]{7,}(?-u:\b)|[A-Za-z]+|\p{Han}+|[0-9]+|[~=^*#-]{3,}"
    ))
    .expect("a valid pattern")
});

pub(crate) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    TOKEN.find_iter(text).map(|token| token.as_str())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Writer {
    Command,
    /// In an editor.
    Hand,
    /// In a step that the person left to the agent.
    Agent,
}

#[derive(Debug)]
pub(crate) struct Edit {
    pub(crate) path: RelPath,
    /// None for a new file.
    pub(crate) before: Option<String>,
    pub(crate) after: String,
    pub(crate) writer: Writer,
    /// It is a program that the task wrote and then ran.
    pub(crate) is_helper: bool,
    pub(crate) hunks: Vec<Hunk>,
}

#[derive(Debug)]
pub(crate) struct Hunk {
    /// The number of lines before it, afterwards.
    pub(crate) at: usize,
    pub(crate) old: Vec<String>,
    pub(crate) new: Vec<String>,
    pub(crate) pairs: Vec<Pair>,
}

/// A token that replaced another, each with its line.
#[derive(Debug, PartialEq)]
pub(crate) struct Pair {
    pub(crate) old: String,
    pub(crate) new: String,
    pub(crate) old_line: String,
    pub(crate) new_line: String,
}

impl Edit {
    pub(crate) fn new(path: RelPath, before: Option<String>, after: String) -> Self {
        let old: Vec<&str> = before.iter().flat_map(|text| text.lines()).collect();
        let new: Vec<&str> = after.lines().collect();
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(2))
            .diff_slices(&old, &new);
        let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
        let hunks = changed
            .map(|op| {
                let (old, new) = (&old[op.old_range()], &new[op.new_range()]);
                Hunk {
                    at: op.new_range().start,
                    old: old.iter().map(|&line| line.to_owned()).collect(),
                    new: new.iter().map(|&line| line.to_owned()).collect(),
                    pairs: pairs(old, new),
                }
            })
            .collect();
        Self {
            path,
            before,
            after,
            writer: Writer::Command,
            is_helper: false,
            hunks,
        }
    }

    /// The path as an expected result spells it.
    pub(crate) fn name(&self) -> String {
        name_of(&self.path)
    }

    pub(crate) fn new_lines(&self) -> impl Iterator<Item = &str> {
        let hunks = self.hunks.iter();
        hunks.flat_map(|hunk| &hunk.new).map(String::as_str)
    }

    pub(crate) fn pairs(&self) -> impl Iterator<Item = &Pair> {
        self.hunks.iter().flat_map(|hunk| &hunk.pairs)
    }

    /// Whether `token` stands in it more often than before.
    pub(crate) fn gains(&self, token: &str) -> bool {
        let times = |text: &str| crate::forms::find(text, token).count();
        times(&self.after) > times(self.before.as_deref().unwrap_or_default())
    }

    /// The hunks that take nothing away.
    pub(crate) fn additions(&self) -> impl Iterator<Item = &Hunk> {
        self.hunks.iter().filter(|hunk| hunk.old.is_empty())
    }

    /// Whether it only changes a few lines, each where it stands.
    pub(crate) fn is_in_place(&self) -> bool {
        const MOST_LINES: usize = 20;
        let keeps_lines = |hunk: &Hunk| hunk.old.len() == hunk.new.len() && !hunk.pairs.is_empty();
        self.before.is_some()
            && self.hunks.iter().all(keeps_lines)
            && (1..=MOST_LINES).contains(&self.new_lines().count())
    }
}

pub(crate) fn name_of(path: &RelPath) -> String {
    verifier::outcome::escape_name(path.as_path())
}

fn pairs(old: &[&str], new: &[&str]) -> Vec<Pair> {
    if old.is_empty() || old.len().max(new.len()) > LONGEST_COMPARED {
        return Vec::new();
    }
    // Lines that changed where they stand are compared one by one, so that no token is paired with a neighbour's.
    let begins_alike = |(old, new): (&&str, &&str)| tokens(old).next() == tokens(new).next();
    if old.len() > 1 && old.len() == new.len() && old.iter().zip(new).all(begins_alike) {
        let lines = old.chunks(1).zip(new.chunks(1));
        return lines.flat_map(|(old, new)| pairs(old, new)).collect();
    }
    fn with_lines<'a>(lines: &[&'a str]) -> (Vec<&'a str>, Vec<&'a str>) {
        let each = |&line: &&'a str| tokens(line).map(move |token| (token, line));
        lines.iter().flat_map(each).unzip()
    }
    let ((old, old_lines), (new, new_lines)) = (with_lines(old), with_lines(new));
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_slices(&old, &new);
    let mut pairs = Vec::new();
    for op in diff.ops().iter().filter(|op| op.tag() == DiffTag::Replace) {
        let mut rest = op.new_range();
        let is_one_for_one = rest.len() == op.old_range().len();
        for was in op.old_range() {
            let fits = |&now: &usize| is_one_for_one || Kind::of(old[was]) == Kind::of(new[now]);
            let Some(now) = rest.clone().find(fits) else {
                continue;
            };
            rest.start = now + 1;
            pairs.push(Pair {
                old: old[was].to_owned(),
                new: new[now].to_owned(),
                old_line: old_lines[was].to_owned(),
                new_line: new_lines[now].to_owned(),
            });
        }
    }
    pairs
}

#[cfg(test)]
pub(crate) fn edit(before: &str, after: &str) -> Edit {
    let path = RelPath::new("file").unwrap();
    Edit::new(path, Some(before.into()), after.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_paired_with_the_one_of_its_kind_that_it_replaced() {
        for (before, after, wanted) in [
            ("v = 1.3.0\n", "v = 1.4.0-dev\n", "1.3.0>1.4.0"),
            ("(c) 2012-24 Ann\r\n", "(c) 2012-25 Ann\r\n", "24>25"),
            ("a\ndebug = on\n", "a\ndebug = off\n", "on>off"),
            (
                "on 2026-07-15\n",
                "on 2026-07-20\n",
                "2026-07-15>2026-07-20",
            ),
            ("a = 0\nb = 1\n", "a = 1\nb = 0\n", "0>11>0"),
            ("a\n", "a\nb\n", ""),
        ] {
            let edit = edit(before, after);
            let pairs = edit.pairs().map(|it| format!("{}>{}", it.old, it.new));
            assert_eq!(pairs.collect::<String>(), wanted);
        }
    }
}
