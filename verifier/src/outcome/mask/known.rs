//! Masks what one run shows to be its own: its time, its folders, its user, its commits and its files' checksums.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{ALGORITHMS, Given, Matcher, checksum, compiled};
use crate::outcome::Form;
use crate::outcome::text::{self, marker};

static CHECKSUM: LazyLock<Regex> = LazyLock::new(|| compiled("(blake3 )?[0-9a-f]{32,}"));
static COMMIT_ID: LazyLock<Regex> = LazyLock::new(|| compiled("[0-9a-f]{7,64}"));
/// The names that mktemp and Python's tempfile make.
static TEMPORARY_NAME: LazyLock<Regex> =
    LazyLock::new(|| compiled(r"^(/tmp\.)([A-Za-z0-9]{10})(?-u:\b)|^(/tmp)([a-z0-9_]{8})(?-u:\b)"));
static FRACTION: LazyLock<Regex> =
    LazyLock::new(|| compiled("^(?:[.]([0-9]{1,9})|,?([0-9]{9}|[0-9]{6}|[0-9]{3}))(?:[^0-9]|$)"));
/// As test runners and build tools report it. Two replays may well agree on it by chance.
static ELAPSED: LazyLock<Regex> = LazyLock::new(|| {
    compiled(
        r"(?i-u)\b(?:in|took|elapsed:?|time:|duration:?) +([0-9]+\.[0-9]+ ?(?:s|ms|secs?|seconds)|[0-9]+ ?ms)\b",
    )
});

/// A part of a text, and the marker that takes its place.
type Span = (Range<usize>, String);

pub(crate) struct Masker<'a> {
    pub(crate) matcher: Matcher<'a>,
    pub(super) given: &'a Given<'a>,
}

impl<'a> Masker<'a> {
    pub(crate) fn new(matcher: Matcher<'a>, given: &'a Given<'a>) -> Self {
        Self { matcher, given }
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        self.mask_some(text, true, true)
    }

    pub(super) fn mask_some(&self, text: &str, clock: bool, places: bool) -> String {
        let mut spans = self.git(text);
        spans.extend(self.checksums(text));
        if places {
            spans.extend(self.names(text));
            spans.extend(
                ["workspace", "home", "temp"]
                    .into_iter()
                    .flat_map(|name| self.place(text, name)),
            );
        }
        if clock {
            spans.extend(self.clock(text));
            spans.extend(self.elapsed(text));
        }
        spans.sort_by_key(|(range, _)| (range.start, usize::MAX - range.end));
        let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
        for (range, marker) in spans {
            if range.start >= copied {
                masked.extend([&text[copied..range.start], &marker]);
                copied = range.end;
            }
        }
        masked + &text[copied..]
    }

    /// Whether the line around `range` is more than that value, and was copied whole from a file.
    fn is_copied(&self, text: &str, range: &Range<usize>) -> bool {
        const FURTHEST: usize = 2000;
        let from = text.ceil_char_boundary(range.start.saturating_sub(FURTHEST));
        let to = text.floor_char_boundary(range.end + FURTHEST);
        let start = text[from..range.start]
            .rfind('\n')
            .map_or(from, |at| from + at + 1);
        let line = &text[start
            ..text[range.end..to]
                .find('\n')
                .map_or(to, |at| range.end + at)];
        let line = line.trim_end_matches("{{@cr}}");
        line.trim().len() > range.len() && self.given.has_line(line)
    }

    fn clock(&self, text: &str) -> Vec<Span> {
        let mut spans = Vec::new();
        // Most texts hold no time at all, and are spared the search for each format.
        if !text
            .as_bytes()
            .windows(2)
            .any(|pair| pair.iter().all(u8::is_ascii_digit))
            && self.given.formats.is_empty()
        {
            return spans;
        }
        for mut stamp in self
            .matcher
            .window
            .stamps(text, &self.given.formats, &self.given.shifts)
        {
            let literal = &text[stamp.range.clone()];
            if self.given.has(literal) {
                if !self.given.reads_clock || self.is_copied(text, &stamp.range) {
                    continue;
                }
                // It was in the input, and the steps also ask the time. Nothing shows which of the two this is.
                stamp.formats.push(literal.into());
            }
            let shift = if stamp.days == 0 {
                String::new()
            } else {
                format!("{:+}d", stamp.days)
            };
            spans.push((
                stamp.range.clone(),
                marker(format_args!("clock{shift} {}", stamp.formats.join("|"))),
            ));
            if stamp.has_seconds() {
                self.after_seconds(text, stamp.range.end, &mut spans);
            }
        }
        spans
    }

    fn after_seconds(&self, text: &str, mut at: usize, spans: &mut Vec<Span>) {
        if let Some(digits) = FRACTION
            .captures(&text[at..])
            .and_then(|found| found.get(1).or(found.get(2)))
        {
            let length = digits.len();
            let mask = if length % 3 == 0 {
                marker(format_args!("digits {length}"))
            } else {
                marker("number")
            };
            spans.push((at + digits.start()..at + digits.end(), mask));
            at += digits.end();
        }
        for (length, format) in self.matcher.window.suffixes(&text[at..]) {
            if format.ends_with("%Y") || self.matcher.window.is_local() {
                let blank = format.len() - format.trim_start().len();
                spans.push((
                    at + blank..at + length,
                    marker(format_args!("clock {}", format.trim_start())),
                ));
            }
            at += length;
        }
    }

    fn elapsed(&self, text: &str) -> Vec<Span> {
        let own = ELAPSED
            .captures_iter(text)
            .filter_map(|found| found.get(1))
            .filter(|time| !self.given.has(time.as_str()));
        own.map(|time| {
            let number = time
                .as_str()
                .trim_end_matches(|c: char| !c.is_ascii_digit());
            (time.start()..time.start() + number.len(), marker("number"))
        })
        .collect()
    }

    fn place(&self, text: &str, name: &str) -> Vec<Span> {
        let path = self.matcher.place(name);
        let in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let mut spans = Vec::new();
        for (start, _) in text.match_indices(&path).filter(|_| path.len() > 1) {
            let (range, before, after) = (
                start..start + path.len(),
                &text[..start],
                &text[start + path.len()..],
            );
            let longer = after
                .strip_prefix('.')
                .unwrap_or(after)
                .starts_with(in_name);
            // `-I/work/include` is a path of its own; `/var/tmp` and `./tmp` are not the temporary folder.
            let word = before
                .rsplit(|c: char| !in_name(c) && !"./}".contains(c))
                .next()
                .unwrap_or_default();
            let own_path =
                word.is_empty() || word == "//" || (word.len() == 2 && word.starts_with('-'));
            if longer || !own_path || (name == "temp" && !after.starts_with('/')) {
                continue;
            }
            let random = TEMPORARY_NAME
                .captures(after)
                .and_then(|found| found.get(2).or(found.get(4)));
            let random = random.filter(|random| name == "temp" && !self.given.has(random.as_str()));
            if let Some(random) = random {
                spans.push((
                    range.end + random.start()..range.end + random.end(),
                    marker(format_args!("word {}", random.len())),
                ));
            }
            if random.is_some() || !self.given.files_have(&path) {
                spans.push((range, marker(name)));
            } else if !path.contains(text::CLOSE) {
                // An input holds this path too. Nothing shows whether it was copied from there, so both are allowed.
                spans.push((range, marker(format_args!("{name}|{path}"))));
            }
        }
        spans
    }

    fn checksums(&self, text: &str) -> Vec<Span> {
        let varies =
            |path: &snapshot::RelPath| {
                self.matcher.outcome.items.get(path).is_some_and(|item| {
                    item.form != Form::Text || !self.clock(&item.text).is_empty()
                })
            };
        let own = CHECKSUM
            .find_iter(text)
            .filter(|sum| !sum.as_str().starts_with("blake3"))
            .filter_map(|sum| {
                let (algorithm, _) = ALGORITHMS
                    .into_iter()
                    .find(|(_, digits)| *digits == sum.len())?;
                let file = self
                    .matcher
                    .checksums
                    .files_with(algorithm, sum.as_str())
                    .into_iter()
                    .find(varies)?;
                Some((
                    sum.range(),
                    marker(format_args!("{algorithm} {}", checksum::label(&file))),
                ))
            });
        own.collect()
    }

    /// The user's and the machine's names, where the commands ask for them. Drafts are made where they were recorded.
    fn names(&self, text: &str) -> Vec<Span> {
        let user = self
            .matcher
            .places
            .home
            .file_name()
            .map(|name| name.to_string_lossy().into_owned());
        let host = rustix::system::uname()
            .nodename()
            .to_string_lossy()
            .into_owned();
        let names = user.into_iter().chain(std::env::var("USER")).chain([host]);
        let in_name = |c: char| c.is_alphanumeric() || "_-/".contains(c);
        let mut spans = Vec::new();
        for name in names.filter(|name| self.given.asks_who && !name.is_empty()) {
            let words = text.match_indices(&name).map(|(at, _)| at..at + name.len());
            let words = words.filter(|word| {
                !text[..word.start].ends_with(in_name)
                    && !text[..word.start].ends_with(text::OPEN)
                    && !text[word.end..].starts_with(in_name)
            });
            spans.extend(
                words
                    .filter(|word| !self.is_copied(text, word))
                    .map(|word| (word, marker("name"))),
            );
        }
        spans
    }

    fn git(&self, text: &str) -> Vec<Span> {
        let names = &self.matcher.outcome.names;
        let (Some(name), Some(email)) = (names.get("git-name"), names.get("git-email")) else {
            return Vec::new();
        };
        let commits: std::collections::BTreeMap<_, _> = names
            .iter()
            .filter(|(name, _)| name.starts_with("commit "))
            .map(|(name, id)| (id.as_str(), name))
            .collect();
        let ids = COMMIT_ID.find_iter(text).filter_map(|found| {
            let (id, name) = commits.range(found.as_str()..).next()?;
            id.starts_with(found.as_str())
                .then(|| (found.range(), marker(name)))
        });
        // The same person's earlier commits keep their name, so it is masked only where a new one is signed.
        let signature = format!("{name} <{email}>");
        let signed = text.match_indices(&signature).filter(|(at, _)| {
            let nearby = &text[text.ceil_char_boundary(at.saturating_sub(120))..*at];
            let shown = COMMIT_ID.find_iter(nearby).last().map(|id| id.as_str());
            !self.given.has(email)
                && shown.is_none_or(|shown| commits.keys().any(|id| id.starts_with(shown)))
        });
        let signed = signed.map(|(at, _)| {
            (
                at..at + signature.len(),
                format!("{} <{}>", marker("git-name"), marker("git-email")),
            )
        });
        ids.chain(signed).collect()
    }
}
