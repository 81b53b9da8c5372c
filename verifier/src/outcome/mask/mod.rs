//! Masks: the markers in an expected result that stand for what differs from run to run, and how they match.

mod checksum;
mod clock;
mod given;
mod known;
pub(super) mod random;
mod shapeless;
mod varying;

use std::collections::{BTreeMap, BTreeSet};

pub(super) use checksum::Contents;
pub(crate) use clock::{formats_in, shape};
pub(crate) use given::Given;
pub(crate) use known::Masker;
pub(crate) use varying::learn;
pub(super) use varying::line_pattern;

use super::text::{self, Part};
use super::{Observed, Outcome};
use crate::replay::Places;
use checksum::{ALGORITHMS, Checksums};
use clock::Window;
use shapeless::ANY_LINES;

/// A first line that lets the others come in any order.
pub const ANY_ORDER: &str = "{{@any order}}\n";
/// The hex digits of a blake3 digest.
const DIGEST: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Wildcard<'a> {
    /// The run's own time, so many days on, in one of the formats that `|` separates.
    Clock {
        days: i64,
        formats: &'a str,
    },
    /// One of the run's folders, or the recorded path where that may have been data.
    Place {
        name: &'a str,
        or: Option<&'a str>,
    },
    /// The id of the run's own new commit, or a prefix of it.
    Commit(&'a str),
    /// The name or address under which the run commits.
    Identity(&'a str),
    /// The checksum of the run's own file, by an algorithm with so many digits.
    Checksum {
        algorithm: (&'static str, usize),
        file: &'a str,
    },
    /// A user's or a host's.
    Name,
    Uuid,
    Number,
    Run(Class, usize),
    /// Any characters but blanks and the signs that divide values.
    Token,
    /// Any part of a line.
    Text,
    /// See [`ANY_LINES`].
    Lines,
    /// A whole file that is not text, of about this size.
    Bytes(Option<usize>),
}

/// Narrowest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Class {
    Digits,
    Hex,
    Word,
    Chars,
}

impl Class {
    const ALL: [Self; 4] = [Self::Digits, Self::Hex, Self::Word, Self::Chars];

    fn name(self) -> &'static str {
        match self {
            Self::Digits => "digits",
            Self::Hex => "hex",
            Self::Word => "word",
            Self::Chars => "chars",
        }
    }

    fn covers(self, text: &str) -> bool {
        text.bytes().all(|byte| match self {
            Self::Digits => byte.is_ascii_digit(),
            Self::Hex => byte.is_ascii_hexdigit(),
            Self::Word => byte.is_ascii_alphanumeric() || byte == b'_',
            Self::Chars => byte.is_ascii_graphic(),
        })
    }
}

impl<'a> Wildcard<'a> {
    fn parse(marker: &'a str) -> Option<Self> {
        let (name, rest) = marker
            .split_once([' ', '|'])
            .map_or((marker, None), |(name, rest)| (name, Some(rest)));
        if let Some(algorithm) = ALGORITHMS
            .into_iter()
            .find(|(algorithm, _)| *algorithm == name)
        {
            return Some(Self::Checksum {
                algorithm,
                file: rest?,
            });
        }
        Some(match (name, rest) {
            ("workspace" | "home" | "temp", or) => Self::Place { name, or },
            ("commit", Some(_)) => Self::Commit(marker),
            ("git-name" | "git-email", None) => Self::Identity(marker),
            ("name", None) => Self::Name,
            ("token", None) => Self::Token,
            ("text", None) => Self::Text,
            ("lines", None) => Self::Lines,
            ("any", Some("bytes")) => Self::Bytes(None),
            ("any", Some(rest)) => Self::Bytes(Some(rest.strip_prefix("bytes ")?.parse().ok()?)),
            ("uuid", None) => Self::Uuid,
            ("number", None) => Self::Number,
            ("clock", Some(formats)) => Self::Clock { days: 0, formats },
            (_, Some(rest)) => match name
                .strip_prefix("clock")
                .and_then(|shift| shift.strip_suffix('d'))
            {
                Some(days) => Self::Clock {
                    days: days.parse().ok()?,
                    formats: rest,
                },
                None => Self::Run(
                    Class::ALL.into_iter().find(|class| class.name() == name)?,
                    rest.parse().ok()?,
                ),
            },
            _ => return None,
        })
    }

    fn describe(self) -> String {
        match self {
            Self::Clock { days, formats } => {
                let shift = if days == 0 {
                    String::new()
                } else {
                    format!(" {days:+} days")
                };
                format!(
                    "the replay's own time{shift}, as {}",
                    formats.replace('|', " or ")
                )
            }
            Self::Place { name: "temp", .. } => "the temporary folder's path".into(),
            Self::Place { name, .. } => format!("the {name} folder's path"),
            Self::Commit(name) => format!("the id of new {name}"),
            Self::Identity(_) => "who made the commit".into(),
            Self::Checksum {
                algorithm: (name, _),
                file,
            } => format!("the {name} sum of the replay's own {file}"),
            Self::Name => "the user's or the machine's name".into(),
            Self::Token => "a value that varies".into(),
            Self::Text => "a part of a line that varies".into(),
            Self::Lines => "some lines that vary".into(),
            Self::Bytes(_) => "its content, which differs in every run and is not compared".into(),
            Self::Uuid => "a random UUID".into(),
            Self::Number => "a number that varies".into(),
            Self::Run(Class::Hex, DIGEST) => {
                "a digest that varies, so what it covers is not compared".into()
            }
            Self::Run(Class::Digits, length) => format!("{length} digits that vary"),
            Self::Run(Class::Hex, length) => format!("{length} hex digits that vary"),
            Self::Run(Class::Word | Class::Chars, length) => {
                format!("{length} characters that vary")
            }
        }
    }
}

/// In words, each mask that `pattern` holds.
pub(super) fn described(pattern: &str) -> BTreeSet<String> {
    let markers: BTreeSet<_> = text::parts(pattern).filter_map(Part::marker).collect();
    let order = pattern
        .starts_with(ANY_ORDER)
        .then(|| "the order of its lines".into());
    markers
        .into_iter()
        .filter_map(Wildcard::parse)
        .map(Wildcard::describe)
        .chain(order)
        .collect()
}

/// Whether `pattern` has a mask for the replay's own time.
pub fn has_clock(pattern: &str) -> bool {
    let mut masks = text::parts(pattern)
        .filter_map(Part::marker)
        .filter_map(Wildcard::parse);
    masks.any(|mask| matches!(mask, Wildcard::Clock { .. }))
}

/// The first marker in `pattern` that is neither a mask nor an escape.
pub(crate) fn unknown_marker(pattern: &str) -> Option<&str> {
    let mut markers =
        text::parts(pattern.strip_prefix(ANY_ORDER).unwrap_or(pattern)).filter_map(Part::marker);
    markers.find(|marker| Wildcard::parse(marker).is_none() && text::escaped(marker).is_none())
}

/// What masks may stand for in one run.
pub(crate) struct Matcher<'a> {
    places: &'a Places,
    outcome: &'a Outcome,
    checksums: Checksums<'a>,
    window: Window,
}

impl<'a> Matcher<'a> {
    pub(crate) fn of(observed: &'a Observed, time_zone: &str) -> Self {
        let window = Window::new(observed.started, observed.ended, time_zone);
        let outcome = &observed.outcome;
        Self {
            places: &observed.places,
            outcome,
            checksums: Checksums::new(&outcome.contents),
            window,
        }
    }

    fn place(&self, name: &str) -> String {
        text::escape_name(match name {
            "workspace" => &self.places.workspace,
            "home" => &self.places.home,
            _ => &self.places.temp,
        })
    }

    /// Whether `actual`, of any number of lines, matches `pattern`.
    pub(crate) fn fits(&self, pattern: &str, actual: &str) -> bool {
        if pattern == actual || random::fits(pattern, actual) {
            return true;
        }
        if let Some(pattern) = pattern.strip_prefix(ANY_ORDER) {
            return self.fits_unordered(pattern, actual);
        }
        let [wanted, lines]: [Vec<_>; 2] = [pattern, actual].map(|text| text.split('\n').collect());
        // As for `*` in a file name: on a mismatch, the latest `ANY_LINES` takes one line more.
        let (mut next, mut at, mut retry) = (0, 0, None);
        while at < lines.len() {
            match (wanted.get(next), retry) {
                (Some(&ANY_LINES), _) => (next, retry) = (next + 1, Some((next + 1, at))),
                (Some(line), _) if self.fits_line(line, lines[at]) => {
                    (next, at) = (next + 1, at + 1)
                }
                (_, Some((after, taken))) => {
                    (next, at, retry) = (after, taken + 1, Some((after, taken + 1)))
                }
                (_, None) => return false,
            }
        }
        wanted[next..].iter().all(|line| *line == ANY_LINES)
    }

    fn fits_unordered(&self, pattern: &str, actual: &str) -> bool {
        let mut left = BTreeMap::<_, usize>::new();
        actual
            .split('\n')
            .for_each(|line| *left.entry(line).or_default() += 1);
        // A long listing of absolute paths is then found by look-up, and not by trying each line against each.
        let pattern = pattern.replace(&text::marker("workspace"), &self.place("workspace"));
        let (masked, plain): (Vec<_>, Vec<_>) = pattern
            .split('\n')
            .partition(|line| !left.contains_key(line));
        let all_found = plain.into_iter().chain(masked).all(|wanted| {
            let found = left
                .get_key_value(wanted)
                .or_else(|| left.iter().find(|(line, _)| self.fits_line(wanted, line)));
            let Some((&line, &count)) = found else {
                return false;
            };
            if count == 1 {
                left.remove(line)
            } else {
                left.insert(line, count - 1)
            }
            .is_some()
        });
        all_found && left.is_empty()
    }

    /// Follows every way to read the line at once, so that no run of masks makes it slow.
    pub(super) fn fits_line(&self, pattern: &str, line: &str) -> bool {
        if pattern == line || !pattern.contains(text::OPEN) {
            return pattern == line;
        }
        let mut rests = vec![line];
        for part in text::parts(pattern) {
            // The longest rest reaches every place that the others do.
            if matches!(part, Part::Marker("text" | "lines")) {
                rests.drain(..rests.len() - 1);
            }
            rests = rests
                .into_iter()
                .flat_map(|rest| self.lengths(part, rest).into_iter().map(|at| &rest[at..]))
                .collect();
            rests.sort_by_key(|rest| rest.len());
            rests.dedup_by_key(|rest| rest.len());
            if rests.is_empty() {
                return false;
            }
        }
        rests[0].is_empty()
    }

    /// The lengths of the beginnings of `text` that match `part`.
    fn lengths(&self, part: Part, text: &str) -> Vec<usize> {
        let literally = |options: &[&str]| {
            options
                .iter()
                .filter(|option| !option.is_empty() && text.starts_with(*option))
                .map(|option| option.len())
                .collect()
        };
        let marker = match part {
            Part::Plain(plain) => return literally(&[plain]),
            Part::Marker(marker) => marker,
        };
        let Some(wildcard) = Wildcard::parse(marker) else {
            return literally(&[&text::marker(marker)]);
        };
        match wildcard {
            Wildcard::Clock { days, formats } => formats
                .split('|')
                .flat_map(|format| self.window.beginnings(format, days, text))
                .collect(),
            // Without mounts, a script's literal /tmp is not the temporary folder, but it means the same.
            Wildcard::Place { name, or } => literally(&[
                &self.place(name),
                or.unwrap_or_default(),
                if name == "temp" { "/tmp" } else { "" },
            ]),
            Wildcard::Commit(name) => {
                let id = self.outcome.names.get(name).map_or("", String::as_str);
                (7..=id
                    .bytes()
                    .zip(text.bytes())
                    .take_while(|(one, other)| one == other)
                    .count())
                    .collect()
            }
            Wildcard::Identity(name) => {
                literally(&[self.outcome.names.get(name).map_or("", String::as_str)])
            }
            Wildcard::Checksum {
                algorithm: (name, digits),
                file,
            } => {
                let files = self
                    .checksums
                    .files_with(name, text.get(..digits).unwrap_or_default());
                files
                    .into_iter()
                    .filter(|path| checksum::label(path) == file)
                    .map(|_| digits)
                    .collect()
            }
            Wildcard::Name => (1..=text
                .bytes()
                .take_while(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte))
                .take(64)
                .count())
                .collect(),
            Wildcard::Token => {
                let token = text
                    .char_indices()
                    .take_while(|(_, c)| shapeless::is_in_token(*c));
                token.map(|(at, c)| at + c.len_utf8()).collect()
            }
            Wildcard::Text | Wildcard::Lines => (0..=text.len())
                .filter(|&at| text.is_char_boundary(at))
                .collect(),
            Wildcard::Bytes(_) => Vec::new(),
            Wildcard::Uuid => text
                .get(..36)
                .filter(|start| is_uuid(start))
                .map(str::len)
                .into_iter()
                .collect(),
            Wildcard::Number => {
                let most = text
                    .bytes()
                    .take(40)
                    .take_while(|byte| byte.is_ascii_digit() || *byte == b'.')
                    .count();
                (1..=most)
                    .filter(|&length| is_number(&text[..length]))
                    .collect()
            }
            Wildcard::Run(class, length) => text
                .get(..length)
                .filter(|start| class.covers(start))
                .map(str::len)
                .into_iter()
                .collect(),
        }
    }
}

/// For the patterns that are fixed in this module.
fn compiled(pattern: &str) -> regex::Regex {
    regex::Regex::new(pattern).expect("a valid pattern")
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.split('-').all(|group| Class::Hex.covers(group))
}

fn is_number(text: &str) -> bool {
    text.splitn(2, '.')
        .all(|digits| !digits.is_empty() && Class::Digits.covers(digits))
}

/// `pattern` with each mask for the checksum of a file naming what `rename` makes of that file's path.
pub fn rename_in_checksums(pattern: &str, rename: impl Fn(&str) -> String) -> String {
    let renamed = |part: Part| match part {
        Part::Plain(plain) => plain.to_owned(),
        Part::Marker(name) => match name.split_once(' ') {
            Some((algorithm, path)) if ALGORITHMS.iter().any(|(known, _)| *known == algorithm) => {
                text::marker(format!("{algorithm} {}", rename(path)))
            }
            _ => text::marker(name),
        },
    };
    text::parts(pattern).map(renamed).collect()
}
