//! A small file whose every byte differs in every run, such as a salted cipher or a signature.
//!
//! Whether it has a zero byte, and so counts as binary, is chance. It is therefore masked as a whole.

use std::collections::HashSet;

use super::Wildcard;
use crate::outcome::{Form, Item, text};

/// A longer one always has a zero byte, and the mask of its digest serves.
const LONGEST: usize = 4096;
/// The length of a signature varies by this much.
const LEEWAY: usize = 3;

/// The mask for `truth`, if two `replays` show it to be random.
pub(in crate::outcome) fn learn(truth: &Item, replays: &[&Item]) -> Option<String> {
    let [one, .., other] = replays else {
        return None;
    };
    let samples = || replays.iter().copied().chain([truth]);
    let is_file = |item: &Item| matches!(item.form, Form::Text | Form::Binary);
    if one.text == other.text || !samples().all(is_file) {
        return None;
    }
    let sizes: Option<Vec<_>> = samples().map(|item| size(&item.text)).collect();
    let sizes = sizes.filter(|sizes| sizes.iter().all(|size| *size < LONGEST))?;
    // Text in an older encoding is no UTF-8 either, but most of it stays. So does a program with its time in it.
    let texts: Vec<_> = samples().filter(|item| item.form == Form::Text).collect();
    let is_alike = texts
        .windows(2)
        .any(|pair| mostly_same(&pair[0].text, &pair[1].text));
    if is_alike || one.text.lines().next() == other.text.lines().next() && one.form == Form::Binary
    {
        return None;
    }
    Some(
        match sizes.iter().all(|size| size.abs_diff(sizes[0]) <= LEEWAY) {
            true => text::marker(format_args!("any bytes {}", sizes[0])),
            false => text::marker("any bytes"),
        },
    )
}

/// The size that `pattern` asks for, if all of it is this mask.
fn parse(pattern: &str) -> Option<Option<usize>> {
    let marker = pattern
        .trim_end()
        .strip_prefix(text::OPEN)?
        .strip_suffix(text::CLOSE)?;
    match Wildcard::parse(marker)? {
        Wildcard::Bytes(size) => Some(size),
        _ => None,
    }
}

pub(in crate::outcome) fn is_mask(pattern: &str) -> bool {
    parse(pattern).is_some()
}

pub(super) fn fits(pattern: &str, actual: &str) -> bool {
    parse(pattern).is_some_and(|wanted| {
        size(actual).is_some_and(|size| wanted.is_none_or(|wanted| wanted.abs_diff(size) <= LEEWAY))
    })
}

/// The size of the file that is described, unless it is readable text or of a known format.
fn size(described: &str) -> Option<usize> {
    if let Some((size, _)) = described.split_once(" bytes, blake3 ") {
        return size.parse().ok();
    }
    let bytes = text::unescape(described);
    str::from_utf8(&bytes).is_err().then_some(bytes.len())
}

fn mostly_same(one: &str, other: &str) -> bool {
    let (one, other) = (text::unescape(one), text::unescape(other));
    let known: HashSet<_> = one.windows(4).collect();
    other.windows(4).filter(|it| known.contains(it)).count() * 2 > other.len()
}
