//! Masks for what differs between two replays and has no shape that a narrower mask knows, such as a fingerprint.
//!
//! Only what the replays disagree on is masked. Whatever they have in common, the recording must have too.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use similar::{DiffOp, TextDiff};

use super::compiled;
use super::varying::{Sample, line_pattern};
use crate::outcome::text::marker;

/// What ends a `{{@token}}`, beside blank space: the signs that divide the values of JSON, XML, CSV and paths.
const DIVIDERS: &str = "\"',;=/<>()[]{}";
/// A line that stands for any number of lines.
pub(super) const ANY_LINES: &str = "{{@lines}}";

/// Ways to cut a line, finest first, each with the mask for a piece that varies.
static CUTS: LazyLock<[(Regex, &str); 2]> = LazyLock::new(|| {
    let piece = |class: String| compiled(&format!(r"(?:\{{\{{@.*?\}}\}}|{class})+|."));
    [
        (piece(format!(r"[^\s{}]", regex::escape(DIVIDERS))), "token"),
        (piece(r"\S".into()), "text"),
    ]
});

pub(super) fn is_in_token(c: char) -> bool {
    !c.is_whitespace() && !DIVIDERS.contains(c)
}

/// Patterns for one line, narrowest first. The first of `lines` is the recording's, and all are masked already.
pub(super) fn patterns(lines: &[String]) -> impl Iterator<Item = String> {
    let rows = |cut: &Regex| -> Vec<Vec<&str>> {
        lines
            .iter()
            .map(|line| cut.find_iter(line).map(|piece| piece.as_str()).collect())
            .collect()
    };
    let by_column = CUTS
        .iter()
        .filter_map(move |(cut, mask)| by_column(&rows(cut), mask));
    by_column.chain(std::iter::once_with(move || around_middle(&rows(&CUTS[0].0))).flatten())
}

fn differ<T: PartialEq>(samples: &[T]) -> bool {
    samples.iter().any(|sample| *sample != samples[0])
}

fn by_column(rows: &[Vec<&str>], mask: &str) -> Option<String> {
    let column = |index: usize| {
        let values: Vec<_> = rows.iter().map(|row| row[index]).collect();
        if !differ(&values) {
            return Some(values[0].to_owned());
        }
        differ(&values[1..]).then(|| within_name(&values, mask))?
    };
    rows.iter()
        .all(|row| row.len() == rows[0].len())
        .then(|| (0..rows[0].len()).map(column).collect())?
}

/// Keeps the words at both ends of a name such as `coverage.host.41.x7.json`. A number may agree by chance.
fn within_name(values: &[&str], mask: &str) -> Option<String> {
    let is_word = |part: &str| {
        !part.contains(['{', '}'])
            && part
                .chars()
                .all(|c| c.is_alphabetic() || ".-_:".contains(c))
            && !is_hex(part)
    };
    let shared = |values: &[&str], from_end: bool| -> usize {
        let parts = |value: &'_ str| -> Vec<String> {
            let value: String = if from_end {
                value.chars().rev().collect()
            } else {
                value.into()
            };
            let mut parts: Vec<_> = value
                .split_inclusive(['.', '-', '_', ':'])
                .map(String::from)
                .collect();
            parts.pop();
            parts
        };
        let rows: Vec<_> = values.iter().map(|value| parts(value)).collect();
        let is_shared = |(index, part): &(usize, &String)| {
            is_word(part) && rows.iter().all(|row| row.get(*index) == Some(part))
        };
        rows[0]
            .iter()
            .enumerate()
            .take_while(is_shared)
            .map(|(_, part)| part.len())
            .sum()
    };
    let start = shared(&values[1..], false);
    let rests: Vec<_> = values[1..].iter().map(|value| &value[start..]).collect();
    let (prefix, suffix) = (
        &values[1][..start],
        &rests[0][rests[0].len() - shared(&rests, true)..],
    );
    values[0]
        .strip_prefix(prefix)?
        .strip_suffix(suffix)
        .map(|_| format!("{prefix}{}{suffix}", marker(mask)))
}

fn is_hex(part: &str) -> bool {
    part.contains(char::is_alphabetic)
        && part
            .chars()
            .all(|c| c.is_ascii_hexdigit() || !c.is_alphabetic())
}

/// For lines with differing numbers of pieces: what the replays begin and end with, and any text between.
fn around_middle(rows: &[Vec<&str>]) -> Option<String> {
    let (truth, replays) = rows.split_first().filter(|(_, replays)| differ(replays))?;
    let shortest = replays.iter().map(Vec::len).min()?;
    let agree = |piece: &dyn for<'a> Fn(&Vec<&'a str>) -> &'a str| {
        !differ(&replays.iter().map(piece).collect::<Vec<_>>())
    };
    let mut start = (0..shortest)
        .take_while(|&index| agree(&|row| row[index]))
        .count();
    let mut end = (1..=shortest - start)
        .take_while(|&index| agree(&|row| row[row.len() - index]))
        .count();
    // Padding varies with the width of the value beside it.
    let first = &replays[0];
    while start > 0 && first[start - 1] == " " {
        start -= 1;
    }
    while end > 0 && first[first.len() - end] == " " {
        end -= 1;
    }
    let (head, tail) = (&first[..start], &first[first.len() - end..]);
    let is_shared = truth.len() >= start + end && truth.starts_with(head) && truth.ends_with(tail);
    is_shared.then(|| [head.concat(), marker("text"), tail.concat()].concat())
}

/// A pattern for texts with differing numbers of lines: those that two replays share, and [`ANY_LINES`] where they differ.
pub(super) fn of_lines(truth: Sample, replays: &[Sample]) -> Option<String> {
    let [one, .., other] = replays else {
        return None;
    };
    let [masked_one, masked_other] = [one, other].map(|(text, masker)| masker.mask(text));
    let [lines, raw, other_lines, other_raw]: [Vec<_>; 4] =
        [&masked_one, one.0, &masked_other, other.0].map(|text| text.split('\n').collect());
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_slices(&lines, &other_lines);
    let mut pattern: Vec<String> = Vec::new();
    for change in diff.ops() {
        let (own, others) = (change.old_range(), change.new_range());
        if matches!(change, DiffOp::Equal { .. }) {
            pattern.extend(lines[own].iter().map(|line| line.to_string()));
        } else if own.len() == others.len() {
            // The recording's line is not known here, so one replay stands in for it.
            for (index, other_index) in own.zip(others) {
                let pair = [(raw[index], one.1), (other_raw[other_index], other.1)];
                pattern.push(line_pattern(pair[0], &pair).unwrap_or_else(|| marker("text")));
            }
        } else {
            pattern.push(ANY_LINES.into());
        }
    }
    let pattern = pattern.join("\n");
    let fits = |(text, masker): &Sample| masker.matcher.fits(&pattern, text);
    (pattern.contains(ANY_LINES) && fits(&truth) && replays.iter().all(fits)).then_some(pattern)
}
