//! Other values to try a value with.

use std::collections::BTreeSet;

use super::search::Search;
use crate::program::{Form, Kind, Lookup, Program, Shape, Source, Value, Values};
use crate::shell::{Edge, is_wide};

const MOST_SIBLINGS: usize = 3;
/// No more lines of a file are searched for a sibling.
const MOST_LINES: usize = 5000;

/// Texts for the rename proof, the most telling first. Each `rank` gives others, so that two values never share one.
pub(super) fn renames(value: &Value, rank: usize) -> Vec<String> {
    let text = &value.recorded;
    match (&value.source, value.kind) {
        (Source::Found(Lookup::InFile { .. }) | Source::Chosen { .. }, Kind::Version) => {
            vec![with_parts(
                text,
                &[text.split('.').count().min(3)],
                |_, _| 861 + 7 * rank as u64,
            )]
        }
        (Source::Clock { .. } | Source::Chosen { .. }, Kind::Date) => {
            days_later(text, 61 + rank as i64).into_iter().collect()
        }
        (Source::Chosen { .. } | Source::Form { .. }, kind) if kind.is_path() => {
            let (folder, name) = text.split_at(text.rfind('/').map_or(0, |at| at + 1));
            // The first has a leading dash, a space and a dollar sign.
            let names = [
                format!("{folder}-other ${name}"),
                format!("{folder}other-{name}"),
            ];
            names
                .into_iter()
                .filter(|other| value.shapes.iter().all(|shape| shape.accepts(other)))
                .collect()
        }
        (Source::Chosen { .. }, Kind::Url) => vec![format!("{}/other", text.trim_end_matches('/'))],
        (Source::Chosen { .. }, Kind::Name | Kind::Text | Kind::Id) => vec![made_up(text, rank)],
        _ => Vec::new(),
    }
}

/// A text of the same length and shape that no data is likely to hold.
fn made_up(text: &str, rank: usize) -> String {
    let nth = |choices: &str, at: usize| choices.chars().cycle().nth(at).unwrap_or('x');
    let has_letters = text.contains(char::is_alphabetic);
    let other = |(at, c): (usize, char)| match c {
        _ if is_wide(c) => nth("甲乙丙丁戊己庚辛", at + 3 * rank),
        _ if c.is_ascii_digit() && !has_letters => nth("8675309", at + rank),
        _ if !c.is_ascii_alphabetic() => c,
        _ => {
            let letter = if at % 2 == 0 {
                nth("zqvkxjw", at / 2 + rank)
            } else {
                nth("oauie", at / 2 + 2 * rank)
            };
            if c.is_uppercase() {
                letter.to_ascii_uppercase()
            } else {
                letter
            }
        }
    };
    text.chars().enumerate().map(other).collect()
}

/// `version` with each of `parts`, counted from 1, replaced by what `other` makes of its position and its number.
pub(super) fn with_parts(
    version: &str,
    parts: &[usize],
    other: impl Fn(usize, u64) -> u64,
) -> String {
    let part = |(at, part): (usize, &str)| {
        let digits = part.trim_end_matches(['.', '-', '+']);
        digits
            .parse()
            .ok()
            .filter(|_| parts.contains(&(at + 1)))
            .map_or(part.to_owned(), |number| {
                format!("{}{}", other(at + 1, number), &part[digits.len()..])
            })
    };
    version
        .split_inclusive(['.', '-', '+'])
        .enumerate()
        .map(part)
        .collect()
}

fn days_later(date: &str, days: i64) -> Option<String> {
    let day: jiff::civil::Date = format!("{date}-01")[..10].parse().ok()?;
    let days = if date.len() < 10 {
        days.signum() * days.abs().max(31)
    } else {
        days
    };
    Some(
        day.checked_add(jiff::Span::new().days(days))
            .ok()?
            .to_string()[..date.len()]
            .to_owned(),
    )
}

/// Numbers that are likely to select other data than `text` does, in whatever words stand around its first number.
pub(super) fn numbers_near(text: &str) -> Vec<String> {
    let start = text
        .find(|c: char| c.is_ascii_digit())
        .unwrap_or(text.len());
    let end = text[start..]
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .map_or(text.len(), |length| start + length);
    let Ok(number) = text[start..end].parse::<f64>() else {
        return Vec::new();
    };
    let mut seen = BTreeSet::from([text.to_owned()]);
    let others = [
        number * 2.0,
        number / 4.0,
        number + 1.0,
        number - 1.0,
        number * 10.0,
    ];
    let others = others.map(|other| {
        if text[start..end].contains('.') {
            other
        } else {
            other.floor()
        }
    });
    others
        .iter()
        .filter(|other| **other > 0.0)
        .map(|other| format!("{}{other}{}", &text[..start], &text[end..]))
        .filter(|other| seen.insert(other.clone()))
        .collect()
}

/// Values for the vary proof: what stands where `text` does in the lines of the data that are like its own.
pub(super) fn siblings(text: &str, kind: Kind, search: &Search) -> Vec<String> {
    match kind {
        Kind::Number => return numbers_near(text),
        Kind::Date => {
            return [1, -1]
                .into_iter()
                .filter_map(|days| days_later(text, days))
                .collect();
        }
        Kind::Text => {}
        _ => return Vec::new(),
    }
    let is_part = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let shape = |line: &str| {
        let mut shape: Vec<char> = line
            .trim_end_matches(',')
            .chars()
            .map(|c| {
                if c.is_ascii_digit() {
                    '0'
                } else if is_part(c) {
                    'a'
                } else {
                    c
                }
            })
            .collect();
        shape.dedup();
        shape
    };
    let words = |line: &'_ str| {
        line.split(|c| !is_part(c))
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let mut found = BTreeSet::new();
    for (_, content) in &search.texts {
        let Some(own) = content
            .lines()
            .take(MOST_LINES)
            .find(|line| Edge::Word.is_in(line, text))
        else {
            continue;
        };
        let Some(position) = words(own).iter().position(|word| word == text) else {
            continue;
        };
        let alike = content
            .lines()
            .take(MOST_LINES)
            .filter(|line| shape(line) == shape(own));
        found.extend(
            alike
                .filter_map(|line| words(line).into_iter().nth(position))
                .filter(|word| word != text && !word.is_empty()),
        );
    }
    if found.is_empty() {
        found = search
            .texts
            .iter()
            .flat_map(|(_, content)| after_the_same_word(content, text))
            .collect();
    }
    found.into_iter().take(MOST_SIBLINGS).collect()
}

/// The other words that follow the word which `text` follows, as `orders` and `users` follow `TABLE`.
fn after_the_same_word(content: &str, text: &str) -> Vec<String> {
    let words: Vec<&str> = content
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let lead = words
        .windows(2)
        .find(|pair| pair[1] == text && pair[0].chars().all(char::is_alphabetic))
        .map(|pair| pair[0]);
    words
        .windows(2)
        .filter(|pair| Some(pair[0]) == lead && pair[1] != text)
        .map(|pair| pair[1].to_owned())
        .collect()
}

/// The values for the next time: those that can never be right twice.
pub(in crate::generalise) fn next(program: &Program) -> Values {
    let next = |(rank, value): (usize, &Value)| {
        let written = program.family(value).filter_map(|form| match form.source {
            Source::Form {
                form: Form::Parts(first, last),
                ..
            } if first == last => Some(first),
            _ => None,
        });
        let text = match value.kind {
            Kind::Version => with_parts(
                &value.recorded,
                &[written
                    .max()
                    .unwrap_or(value.recorded.split('.').count().min(3))],
                |_, number| number + 1,
            ),
            Kind::Name => made_up(&value.recorded, rank),
            Kind::Date if Shape::Date.accepts(&value.recorded) => days_later(&value.recorded, 1)?,
            _ => return None,
        };
        Some((value.name.clone(), text))
    };
    program
        .values
        .iter()
        .enumerate()
        .filter(|(_, value)| value.is_chosen())
        .filter_map(next)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_values_keep_their_shape() {
        assert_eq!(made_up("user-Card 2", 0), "zoqa-Ukix 2");
        assert_eq!(
            with_parts("1.4.9-rc.1", &[3], |_, number| number + 1),
            "1.4.10-rc.1"
        );
        assert_eq!(days_later("2030-12", 1).as_deref(), Some("2031-01"));
        assert_eq!(
            numbers_near("2 weeks ago"),
            ["4 weeks ago", "3 weeks ago", "1 weeks ago", "20 weeks ago"]
        );
    }
}
