//! Finding secrets in text, by their shape, by the name that they are given, and by the structure around them.
//!
//! A false alarm is not free: the value is replaced in stored files, and a wrongly changed fixture breaks replays. So
//! how much a name counts for depends on the [`Source`], and nothing is a secret for looking random alone.
//! What only looks random is swapped later, by [`Dummies`], where a replay can show that it does no harm.

mod commands;
mod dummies;
mod files;
mod generated;
mod git;
mod history;
mod names;
mod nested;
mod prose;
mod settings;
mod shapes;
mod structure;
#[cfg(test)]
mod tests;
mod values;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use regex::bytes::Regex;

pub use dummies::{Dummies, tokens_of};
pub use history::{edit_committed_files, without_committed_secrets};
pub use names::is_secret_variable;
pub use nested::{Leak, Place, Scanned, Unread, open};
pub use prose::given_in_prose;
pub use shapes::fixed_length_tokens;
pub(crate) use values::is_words;
pub use values::{dummy, is_default_password, is_redacted};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found {
    /// The bytes of the secret itself, without its name or quotes.
    pub range: Range<usize>,
    /// From 1.
    pub line: usize,
    /// What it is, in words: "GitHub token".
    pub kind: &'static str,
    /// The environment variable that should supply it.
    pub variable: String,
}

/// Where text comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// Typed at a prompt: whatever is given as a password is one.
    Command,
    /// A file made for credentials, such as `.env`.
    Credentials,
    /// A file such as `master.key`, whose only line is the secret.
    KeyFile,
    /// Output, source code and data, where `password = input` is ordinary: the value must look like a secret too.
    Text,
    /// Only a known shape counts.
    Binary,
}

#[derive(Debug, thiserror::Error)]
#[error("the secret pattern {pattern:?} cannot be used: {why}")]
pub struct BadPattern {
    pattern: String,
    why: String,
}

/// The built-in rules, and the user's own patterns.
#[derive(Debug, Clone, Default)]
pub struct Finder {
    patterns: Vec<Regex>,
    allowed: Vec<Regex>,
}

/// The secrets in ordinary text, by the built-in rules.
pub fn find(text: &str) -> Vec<Found> {
    Finder::default().find(text.as_bytes(), Source::Text)
}

/// A text file that a replay made, as a recording would hold it: with a dummy for each secret that shows itself. So a
/// step that makes a fresh key matches its recording, and the key reaches no report.
pub fn with_dummies<'a>(path: &Path, content: &'a [u8]) -> Cow<'a, [u8]> {
    common::text::edit_as_utf8(content, |text| replace_secrets(path, text))
        .map_or(Cow::Borrowed(content), Cow::Owned)
}

fn replace_secrets(path: &Path, content: &[u8]) -> Option<Vec<u8>> {
    let found = match Source::of_file(path, content) {
        Source::Binary => Vec::new(),
        source => Finder::default().find(content, source),
    };
    if found.is_empty() {
        return None;
    }
    let (mut result, mut done) = (Vec::new(), 0);
    // As in a recording, further values under one name are numbered.
    let mut numbers = HashMap::<&str, HashMap<&[u8], usize>>::new();
    for Found {
        range, variable, ..
    } in &found
    {
        let values = numbers.entry(variable).or_default();
        let next = values.len() + 1;
        let dummy = match values.entry(&content[range.clone()]).or_insert(next) {
            1 => dummy(variable),
            number => dummy(&format!("{variable}_{number}")),
        };
        result.extend([&content[done..range.start], dummy.as_bytes()].concat());
        done = range.end;
    }
    result.extend(&content[done..]);
    Some(result)
}

/// A value in a place where a secret could be.
struct Candidate {
    range: Range<usize>,
    kind: &'static str,
    variable: String,
    /// False if nothing but the place speaks for it.
    convincing: bool,
}

impl Finder {
    /// Each pattern is a regular expression. Its group named `secret`, or else the whole match, is the secret. After
    /// a leading `!` it describes, from start to end, values that are no secrets.
    pub fn new(patterns: &[String]) -> Result<Self, BadPattern> {
        let mut finder = Self::default();
        for pattern in patterns {
            let refuse = |why| BadPattern {
                pattern: pattern.clone(),
                why,
            };
            let (list, source) = match pattern.strip_prefix('!') {
                Some(allowed) => (&mut finder.allowed, format!("^(?:{allowed})$")),
                None => (&mut finder.patterns, pattern.clone()),
            };
            let regex = Regex::new(&source).map_err(|error| refuse(error.to_string()))?;
            if regex.is_match(b"") {
                return Err(refuse("it matches empty text".to_owned()));
            }
            list.push(regex);
        }
        Ok(finder)
    }

    /// Whether the user has said that this value is no secret.
    pub fn allows(&self, value: &[u8]) -> bool {
        self.allowed.iter().any(|allowed| allowed.is_match(value))
    }

    /// In order, and never overlapping.
    pub fn find(&self, text: &[u8], source: Source) -> Vec<Found> {
        self.find_with(text, source, |_| false)
    }

    /// As [`Self::find`], and also each value that stands where a secret could and that `is_known` accepts.
    pub fn find_with(
        &self,
        text: &[u8],
        source: Source,
        is_known: impl Fn(&[u8]) -> bool,
    ) -> Vec<Found> {
        let mut candidates = by_built_in_rules(text, source);
        if source == Source::KeyFile && candidates.iter().all(|candidate| !candidate.convincing) {
            candidates.extend(files::whole_key(text));
        }
        // What somebody types is meant, however it reads.
        for candidate in candidates
            .iter_mut()
            .filter(|candidate| candidate.convincing && source != Source::Command)
        {
            let value = &text[candidate.range.clone()];
            let is_description = source == Source::Text && values::describes_secret(value);
            candidate.convincing = !values::is_sample(value) && !is_description;
        }
        for found in self
            .patterns
            .iter()
            .flat_map(|pattern| pattern.captures_iter(text))
        {
            let range = found.name("secret").unwrap_or(found.get_match()).range();
            candidates.push(Candidate {
                range,
                kind: "match of your pattern",
                variable: "SECRET".into(),
                convincing: true,
            });
        }
        candidates.retain(|candidate| {
            let value = &text[candidate.range.clone()];
            !value.is_empty()
                && !values::holds_dummy(value)
                && !self.allows(value)
                && (candidate.convincing || is_known(value))
        });
        candidates
            .sort_by_key(|candidate| (candidate.range.start, usize::MAX - candidate.range.end));

        let mut found: Vec<Found> = Vec::new();
        for Candidate {
            range,
            kind,
            variable,
            ..
        } in candidates
        {
            match found.last_mut() {
                Some(last) if range.start < last.range.end => {
                    last.range.end = last.range.end.max(range.end)
                }
                last => {
                    let (from, line) = last.map_or((0, 1), |last| (last.range.start, last.line));
                    let line = line
                        + text[from..range.start]
                            .iter()
                            .filter(|&&byte| byte == b'\n')
                            .count();
                    found.push(Found {
                        range,
                        line,
                        kind,
                        variable,
                    });
                }
            }
        }
        found
    }
}

/// Of two candidates for the same bytes the earlier wins, so the ones that know the user's own name come first.
fn by_built_in_rules(text: &[u8], source: Source) -> Vec<Candidate> {
    type Rule = fn(&[u8], Source, &mut Vec<Candidate>);
    // A command waits while the files that it names are searched, and each rule is a pass over the whole text.
    const WORTH_THREADS: usize = 4 << 20;
    let rules: &[Rule] = match source {
        Source::Binary => &[shapes::tokens],
        _ => &[
            settings::assignments,
            commands::arguments,
            shapes::tokens,
            settings::credentials,
            |text, _, found| structure::find(text, found),
        ],
    };
    let apply = |rule: &Rule| {
        let mut found = Vec::new();
        rule(text, source, &mut found);
        found
    };
    if text.len() < WORTH_THREADS {
        return rules.iter().flat_map(apply).collect();
    }
    std::thread::scope(|scope| {
        let searches: Vec<_> = rules
            .iter()
            .map(|rule| scope.spawn(move || apply(rule)))
            .collect();
        searches
            .into_iter()
            .flat_map(|search| search.join().expect("no rule panics"))
            .collect()
    })
}

/// Where `pattern`, which is in lower case and stays within a line, matches `text` in any case.
///
/// With `(?i)` there would be too many spellings to search for, and every byte would take the slow way.
fn find_in_any_case<'a>(
    pattern: &'a Regex,
    text: &'a [u8],
) -> impl Iterator<Item = Range<usize>> + 'a {
    const PIECE: usize = 64 << 10;
    let mut start = 0;
    let next_piece = move || {
        let least = text.len().min(start + PIECE);
        let end = memchr::memchr(b'\n', &text[least..]).map_or(text.len(), |at| least + at);
        Some(std::mem::replace(&mut start, end)..end).filter(|piece| !piece.is_empty())
    };
    std::iter::from_fn(next_piece).flat_map(move |piece| {
        let lowered = text[piece.clone()].to_ascii_lowercase();
        let found = pattern
            .find_iter(&lowered)
            .map(|found| piece.start + found.start()..piece.start + found.end());
        found.collect::<Vec<_>>()
    })
}

/// Compiles a pattern of this module, in which classes and word ends are ASCII.
fn built_in(pattern: &str) -> Regex {
    Regex::new(&format!("(?-u){pattern}")).expect("a built-in pattern")
}
