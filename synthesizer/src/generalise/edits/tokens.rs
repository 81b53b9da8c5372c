//! The tokens of a line, and their shapes.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::generalise::forms::Spellings;

/// `places.awk` has the same four patterns.
static SHAPES: LazyLock<[(Shape, Regex); 4]> = LazyLock::new(|| {
    let suffix =
        r"[-.+~]?(preview|pre|dev|rc|RC|alpha|beta|post|snapshot|SNAPSHOT)(\.?[0-9]+)*|[ab][0-9]+";
    [
        (Shape::Date, "[0-9]{4}[-./][0-9]{2}[-./][0-9]{2}"),
        (Shape::Version, &format!(r"[0-9]+(\.[0-9]+)+({suffix})?")),
        (Shape::Hash, "[0-9a-f]{7,}"),
        (Shape::Number, "[0-9]+"),
    ]
    .map(|(shape, pattern)| {
        (
            shape,
            Regex::new(&format!("^{pattern}")).expect("a valid pattern"),
        )
    })
});

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shape {
    Date,
    Version,
    Hash,
    Number,
    /// All up to the text that follows, if that has no space.
    Word,
    #[default]
    Text,
    Exactly(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Token {
    pub(crate) range: Range<usize>,
    pub(crate) class: Class,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// A spelling of one of the task's values.
    Value,
    /// A number, a version, a date or a hash, which may well be another next time. So is a byte that is not UTF-8.
    Data,
    Word,
    Sign,
}

impl Shape {
    /// The shape of a whole date, version, hash or number.
    pub(crate) fn of(text: &str) -> Option<Self> {
        Self::leading(text)
            .filter(|(_, length)| *length == text.len())
            .map(|(shape, _)| shape)
    }

    fn leading(text: &str) -> Option<(Self, usize)> {
        if !text.starts_with(|c: char| c.is_ascii_hexdigit()) {
            return None;
        }
        SHAPES.iter().find_map(|(shape, pattern)| {
            let (found, rest) = text.split_at(pattern.find(text)?.end());
            let is_mixed = found.contains(char::is_alphabetic) && found.contains(char::is_numeric);
            let is_whole = is_mixed && !rest.starts_with(char::is_alphabetic);
            (*shape != Self::Hash || is_whole).then(|| (shape.clone(), found.len()))
        })
    }

    /// The length of the token of this shape with which `text` begins.
    pub(crate) fn length_in(&self, text: &str) -> Option<usize> {
        let (_, pattern) = SHAPES.iter().find(|(shape, _)| shape == self)?;
        Some(pattern.find(text)?.end())
    }
}

/// Each value is one token, unless it is a mere part of one, as `1.4.0` is of `1.4.0-pre`.
pub(crate) fn tokens(line: &str, spellings: &Spellings) -> Vec<Token> {
    let mut values = spellings
        .find(line)
        .into_iter()
        .map(|(range, _)| range)
        .peekable();
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = 0;
    while let Some(first) = line[start..].chars().next() {
        let rest = &line[start..];
        let run = |goes_on: fn(char) -> bool| rest.find(|c| !goes_on(c)).unwrap_or(rest.len());
        let in_word = |c: char| c.is_alphabetic() || c == '_';
        let (mut class, mut length) = match Shape::leading(rest) {
            // The digits of `sha256` belong to its name.
            Some((Shape::Number, length)) if line[..start].ends_with(in_word) => {
                (Class::Sign, length)
            }
            Some((_, length)) => (Class::Data, length),
            None if first == char::REPLACEMENT_CHARACTER => (Class::Data, first.len_utf8()),
            None if in_word(first) => (Class::Word, run(in_word)),
            None if first.is_whitespace() => (Class::Sign, run(char::is_whitespace)),
            None => (Class::Sign, first.len_utf8()),
        };
        while values.next_if(|value| value.start < start).is_some() {}
        match values.peek() {
            Some(value) if value.start == start && class == Class::Data => {
                (class, length) = (Class::Value, length.max(value.len()));
            }
            Some(value) if value.start == start => (class, length) = (Class::Value, value.len()),
            Some(value) if class == Class::Word => length = length.min(value.start - start),
            _ => {}
        }
        tokens.push(Token {
            range: start..start + length,
            class,
        });
        start += length;
    }
    tokens
}
