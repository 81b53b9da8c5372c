//! Masks what replays of the same steps show to vary.
//!
//! A value is random only if two replays disagree on it. If they agree with each other and not with the recording,
//! the replay is wrong, and masking the difference would turn a failure into a pass.

use std::sync::LazyLock;

use regex::Regex;

use super::{ANY_ORDER, Class, Given, Masker, is_number, is_uuid, shapeless};
use crate::outcome::text::{self, marker};

/// Shorter words that differ are more likely a choice than an id.
const SHORTEST_ID: usize = 6;

/// Ways to cut a line into tokens, finest first. The second keeps base64 in one piece.
static TOKENS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let uuid = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
    [
        format!(r"{uuid}|[0-9]+\.[0-9]+|[A-Za-z0-9]+"),
        "[A-Za-z0-9+/_-]+".into(),
    ]
    .map(|word| Regex::new(&format!(r"\{{\{{@.*?\}}\}}|{word}|.")).expect("a valid pattern"))
});

/// One text as a run gave it.
pub(crate) type Sample<'a> = (&'a str, &'a Masker<'a>);

/// The narrowest pattern for `truth` that its `replays` fit too. Where there is none, they go on to mismatch.
pub(crate) fn learn(truth: Sample, replays: &[Sample]) -> String {
    let masked = truth.1.mask(truth.0);
    let all_fit = |pattern: &str| {
        replays
            .iter()
            .all(|(text, masker)| masker.matcher.fits(pattern, text))
    };
    let mut lines: Vec<_> = replays.iter().map(|(text, _)| text.split('\n')).collect();
    let count = |text: &str| text.split('\n').count();
    if all_fit(&masked) {
        return masked;
    }
    if replays
        .iter()
        .any(|(text, _)| count(text) != count(truth.0))
    {
        return shapeless::of_lines(truth, replays).unwrap_or(masked);
    }
    let unordered = format!("{ANY_ORDER}{masked}");
    // Without such a cause, another order is a fault: a lost `LC_ALL=C`, say.
    let replays_differ = replays
        .iter()
        .any(|(text, masker)| !masker.matcher.fits(&replays[0].1.mask(replays[0].0), text));
    if (replays_differ || truth.1.given.lists_unsorted) && all_fit(&unordered) {
        return unordered;
    }
    let learned = truth
        .0
        .split('\n')
        .zip(masked.split('\n'))
        .map(|(line, masked)| {
            let others: Vec<Sample> = lines
                .iter_mut()
                .zip(replays)
                .filter_map(|(lines, run)| Some((lines.next()?, run.1)))
                .collect();
            if others
                .iter()
                .all(|(line, masker)| masker.matcher.fits_line(masked, line))
            {
                return masked.into();
            }
            line_pattern((line, truth.1), &others).unwrap_or_else(|| masked.into())
        });
    learned.collect::<Vec<String>>().join("\n")
}

/// A pattern for one line that every sample fits.
pub(crate) fn line_pattern(truth: Sample, replays: &[Sample]) -> Option<String> {
    with_known_shapes(truth, replays).or_else(|| {
        let lines: Vec<_> = [&truth]
            .into_iter()
            .chain(replays)
            .map(|(line, masker)| masker.mask(line))
            .collect();
        let fits = |pattern: &String| {
            [&truth]
                .into_iter()
                .chain(replays)
                .all(|(line, masker)| masker.matcher.fits_line(pattern, line))
        };
        shapeless::patterns(&lines).find(fits)
    })
}

/// A time or path that the replays repeat as it was recorded is data, so those masks are given up in turn.
fn with_known_shapes(truth: Sample, replays: &[Sample]) -> Option<String> {
    let all_fit = |pattern: &String| {
        replays
            .iter()
            .all(|(line, masker)| masker.matcher.fits_line(pattern, line))
    };
    [(true, true), (false, true), (true, false), (false, false)]
        .into_iter()
        .find_map(|(clock, places)| {
            let masked = |(line, masker): &Sample| masker.mask_some(line, clock, places);
            Some(masked(&truth)).filter(all_fit).or_else(|| {
                let lines: Vec<_> = std::iter::once(&truth).chain(replays).map(masked).collect();
                TOKENS
                    .iter()
                    .find_map(|tokens| merge(&lines, tokens, truth.1.given).filter(all_fit))
            })
        })
}

fn merge(lines: &[String], tokens: &Regex, given: &Given) -> Option<String> {
    let rows: Vec<Vec<_>> = lines
        .iter()
        .map(|line| tokens.find_iter(line).map(|token| token.as_str()).collect())
        .collect();
    if rows.iter().any(|row| row.len() != rows[0].len()) {
        return None;
    }
    let merged = (0..rows[0].len()).map(|column| {
        let values: Vec<_> = rows.iter().map(|row| row[column]).collect();
        if values.iter().all(|value| *value == values[0])
            || values.iter().all(|value| value.starts_with(text::OPEN))
        {
            return Some(values[0].to_owned());
        }
        let replays_differ = values[1..].iter().any(|value| *value != values[1]);
        replays_differ.then(|| wildcard(&values, given))?
    });
    merged.collect()
}

fn wildcard(values: &[&str], given: &Given) -> Option<String> {
    let all = |holds: &dyn Fn(&str) -> bool| values.iter().all(|value| holds(value));
    if all(&is_uuid) {
        return Some(marker("uuid"));
    }
    if all(&is_number) {
        return Some(marker("number"));
    }
    // A number with its unit, or after a word: `12ms`, `job4711`.
    fn around(value: &str) -> (&str, &str) {
        let digit = |c: char| c.is_ascii_digit();
        (
            &value[..value.find(digit).unwrap_or(0)],
            &value[value.rfind(digit).map_or(0, |at| at + 1)..],
        )
    }
    let (prefix, suffix) = around(values[0]);
    let numbered = |value: &str| {
        value
            .strip_prefix(prefix)
            .and_then(|rest| rest.strip_suffix(suffix))
            .is_some_and(is_number)
    };
    if all(&numbered) && !all(&|value| Class::Hex.covers(value)) {
        return Some(format!("{prefix}{}{suffix}", marker("number")));
    }
    let length = values[0].len();
    if length < SHORTEST_ID || !all(&|value| value.len() == length) || given.has(values[0]) {
        return None;
    }
    let class = Class::ALL
        .into_iter()
        .find(|class| all(&|value| class.covers(value)))?;
    // Three samples of base64 can all lack its two rare characters.
    let class = if class == Class::Word && length > 12 {
        Class::Chars
    } else {
        class
    };
    Some(marker(format_args!("{} {length}", class.name())))
}
