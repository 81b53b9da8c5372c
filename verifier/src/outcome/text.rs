//! Any bytes as text that git, editors and terminals leave alone.
//!
//! What they would alter or obey is written as a `{{@…}}` marker. Masks use the same brackets, and since a literal
//! `{{@` is itself escaped, no program's output can pose as a mask.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

pub(crate) const OPEN: &str = "{{@";
pub(crate) const CLOSE: &str = "}}";

pub(crate) fn marker(name: impl std::fmt::Display) -> String {
    format!("{OPEN}{name}{CLOSE}")
}

pub fn escape(bytes: &[u8]) -> String {
    let byte = |byte: &u8| marker(format_args!("byte {byte:02x}"));
    let special = |c: char| (c.is_control() && c != '\n' && c != '\t') || c == '\u{feff}';
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let valid = chunk.valid().replace(OPEN, "{{@open}}");
        let mut copied = 0;
        for (at, found) in valid.match_indices(special) {
            text.push_str(&valid[copied..at]);
            copied = at + found.len();
            match found {
                "\r" => text.push_str("{{@cr}}"),
                "\u{feff}" => text.push_str("{{@bom}}"),
                _ => text.extend(found.as_bytes().iter().map(byte)),
            }
        }
        text.push_str(&valid[copied..]);
        text.extend(chunk.invalid().iter().map(byte));
    }
    text
}

/// Like [`escape`], on one line.
pub fn escape_name(name: impl AsRef<OsStr>) -> String {
    escape(name.as_ref().as_bytes()).replace('\n', "{{@byte 0a}}")
}

/// The bytes for which a marker's name stands, unless it is a mask.
pub(crate) fn escaped(name: &str) -> Option<Vec<u8>> {
    match name {
        "open" => Some(OPEN.into()),
        "cr" => Some(vec![b'\r']),
        "bom" => Some("\u{feff}".into()),
        _ => Some(vec![
            u8::from_str_radix(name.strip_prefix("byte ")?, 16).ok()?,
        ]),
    }
}

pub(crate) fn unescape(text: &str) -> Vec<u8> {
    parts(text)
        .flat_map(|part| match part {
            Part::Plain(plain) => plain.into(),
            Part::Marker(name) => escaped(name).unwrap_or_else(|| marker(name).into()),
        })
        .collect()
}

pub(crate) fn unescape_name(name: &str) -> PathBuf {
    OsString::from_vec(unescape(name)).into()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part<'a> {
    Plain(&'a str),
    /// What stands between the brackets.
    Marker(&'a str),
}

impl<'a> Part<'a> {
    pub(crate) fn marker(self) -> Option<&'a str> {
        match self {
            Self::Plain(_) => None,
            Self::Marker(name) => Some(name),
        }
    }
}

pub(crate) fn parts(mut text: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        if let Some((name, rest)) = text
            .strip_prefix(OPEN)
            .and_then(|inner| inner.split_once(CLOSE))
        {
            text = rest;
            return Some(Part::Marker(name));
        }
        let (plain, rest) =
            text.split_at(text.find(OPEN).filter(|&at| at > 0).unwrap_or(text.len()));
        text = rest;
        (!plain.is_empty()).then_some(Part::Plain(plain))
    })
}

/// `pattern` with what stands between its markers rewritten.
pub fn rewrite_plain(pattern: &str, rewrite: impl Fn(&str) -> String) -> String {
    let rewritten = |part| match part {
        Part::Plain(plain) => rewrite(plain),
        Part::Marker(name) => marker(name),
    };
    parts(pattern).map(rewritten).collect()
}

/// The last lines of a program's output, for a message.
pub(crate) fn tail(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(&output[output.len().saturating_sub(4000)..]);
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(12)..].join("\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn escaping_loses_nothing(pieces in prop::collection::vec(prop_oneof![
            prop::collection::vec(any::<u8>(), 0..4),
            prop::sample::select(vec!["{", "{{@", "}}", "@", "cr", "\r\n", "\u{feff}", "é"]).prop_map(Vec::from),
        ], 0..12)) {
            let bytes = pieces.concat();
            let text = escape(&bytes);
            prop_assert!(!text.contains(['\r', '\0', '\x1b']));
            prop_assert_eq!(unescape(&text), bytes);
        }
    }
}
