//! Looking for known values: as they are, and as JSON, URLs and base64 spell them.

use std::collections::HashSet;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

use crate::Secret;

/// From this length on a value does not occur by chance, not even inside a word or across a line
/// break.
const LONG: usize = 12;

pub(super) struct Form {
    pattern: Vec<u8>,
    pub replacement: Vec<u8>,
    pub variable: String,
    pub is_base64: bool,
}

pub(super) struct Matcher {
    forms: Vec<Form>,
    automaton: AhoCorasick,
}

impl Matcher {
    pub fn new(values: &[(Vec<u8>, Secret)]) -> Self {
        let plain = values
            .iter()
            .map(|(value, secret)| form(value.clone(), secret.dummy.clone(), secret, false));
        let mut seen = HashSet::new();
        let mut forms: Vec<Form> = plain
            .chain(
                values
                    .iter()
                    .flat_map(|(value, secret)| encoded(value, secret)),
            )
            .collect();
        forms.retain(|form| seen.insert(form.pattern.clone()));
        let automaton = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(forms.iter().map(|form| &form.pattern))
            .expect("values come from bounded text, far below the automaton's 2^31 states");
        Self { forms, automaton }
    }

    /// A short value counts only as a word of its own.
    pub fn find<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (Range<usize>, &'a Form)> {
        let is_word = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
        self.all(text).filter(move |(range, form)| {
            let (before, after) = (&text[..range.start], text.get(range.end));
            let is_mixed = form.pattern.iter().any(u8::is_ascii_alphabetic)
                && !form.pattern.iter().all(u8::is_ascii_alphabetic);
            let is_apart = !is_word(before.last()) && !is_word(after);
            (range.len() >= LONG || (range.len() >= 8 && is_mixed) || is_apart)
                && !before.ends_with(b"dummy-")
        })
    }

    pub fn find_long<'a>(
        &'a self,
        text: &'a [u8],
    ) -> impl Iterator<Item = (Range<usize>, &'a Form)> {
        self.all(text).filter(|(range, _)| range.len() >= LONG)
    }

    fn all<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (Range<usize>, &'a Form)> {
        let text = if self.forms.is_empty() { &[] } else { text };
        self.automaton
            .find_iter(text)
            .map(|found| (found.range(), &self.forms[found.pattern()]))
    }
}

fn form(
    pattern: impl Into<Vec<u8>>,
    replacement: String,
    secret: &Secret,
    is_base64: bool,
) -> Form {
    Form {
        pattern: pattern.into(),
        replacement: replacement.into(),
        variable: secret.variable.clone(),
        is_base64,
    }
}

fn encoded(value: &[u8], secret: &Secret) -> Vec<Form> {
    let dummy = &secret.dummy;
    let json = serde_json::Value::from(String::from_utf8_lossy(value)).to_string();
    let json = &json[1..json.len() - 1];
    let percent = |byte: &u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~".contains(byte) => {
            char::from(*byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let spellings = [
        json.to_owned(),
        json.replace('/', "\\/"),
        value.iter().map(percent).collect(),
    ];
    let mut forms: Vec<Form> = spellings
        .into_iter()
        .map(|spelling| form(spelling, dummy.clone(), secret, false))
        .collect();
    // Encoded alone, with or without the newline from `echo`, it becomes what a replay makes of the
    // dummy.
    for end in ["", "\n"] {
        let pattern = STANDARD.encode([value, end.as_bytes()].concat());
        forms.push(form(
            pattern,
            STANDARD.encode(format!("{dummy}{end}")),
            secret,
            true,
        ));
    }
    // Inside longer data it starts at one of three offsets. Its first and last characters depend on
    // its neighbours.
    for skipped in 0..3 {
        let whole_groups = value
            .get(skipped..)
            .map(|rest| &rest[..rest.len() / 3 * 3])
            .unwrap_or_default();
        if whole_groups.len() >= 9 {
            forms.push(form(
                STANDARD_NO_PAD.encode(whole_groups),
                dummy.clone(),
                secret,
                true,
            ));
        }
    }
    forms
}
