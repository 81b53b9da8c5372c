//! The forms of a value: the other ways in which a task may spell it.
//!
//! This is the one table. The judge swaps these spellings, and an author computes them. A form is
//! data, so that a script's shell can compute it too: see [`Form::words`].

mod name;
mod period;
mod token;
mod version;

pub use name::{Style, words_of};
pub use period::{Day, Length, Period};
pub(crate) use token::is_whole;
pub use token::{find, holds};
pub use version::Version;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// Up to four words of ASCII letters and digits, in any style: `show-cart`, `Code Analysis`.
    Name,
    /// `1.4`, `v1.4.0`, `26.3.dev0`.
    Version,
    /// A day, a month, a quarter or a year, in any spelling that holds the whole year.
    Period,
    Number,
    /// Seven or more hexadecimal digits.
    Checksum,
    /// It has a slash or a file's ending.
    Path,
    /// `scheme://…`
    Address,
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    Same,
    /// The words of a name, in this style.
    Case(Style),
    /// A version without the `v` before it.
    Bare,
    /// These numbers of a version, counted from 1, with `joint` between them.
    Parts {
        first: usize,
        last: usize,
        joint: &'static str,
    },
    /// One day of a period. The format has `%Y %y %m %-m %d %-d %B %b` as strftime in the C locale,
    /// `%q` for the quarter's number, and `%K` and `%Q` for the month and the quarter in Chinese.
    Date {
        day: Day,
        format: &'static str,
    },
    /// What follows the last slash of a path, or of an address without its query.
    FileName,
    /// The same, without its last ending.
    Stem,
    /// What precedes that slash.
    Folder,
}

/// A form of one value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Spelling {
    pub form: Form,
    pub text: String,
    /// It turns up by chance (`4`, `26`, `May`), so it counts only where the old value's same form stood.
    pub short: bool,
}

impl Kind {
    /// What `text` looks like. `1.5` is a version and `2026` a period: who knows better says so.
    pub fn of(text: &str) -> Self {
        let digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
        let has_ending = |text: &str| {
            text.rsplit_once('.').is_some_and(|(_, ending)| {
                (1..=8).contains(&ending.len()) && ending.bytes().all(|b| b.is_ascii_alphanumeric())
            })
        };
        let is_hex = text.bytes().all(|b| b.is_ascii_hexdigit());
        let has_digit = text.bytes().any(|b| b.is_ascii_digit());
        let one_word = !text.contains(char::is_whitespace);
        if Period::read(text).is_some() {
            Self::Period
        } else if digits(text) {
            Self::Number
        } else if Version::read(text).is_some() {
            Self::Version
        } else if is_hex && has_digit && text.len() >= 7 {
            Self::Checksum
        } else if one_word && text.contains("://") {
            Self::Address
        } else if name::is_name(text) {
            Self::Name
        } else if has_ending(text) || one_word && text.contains('/') {
            Self::Path
        } else {
            Self::Text
        }
    }
}

impl Form {
    /// None if `value` has no such form.
    pub fn of(self, value: &str) -> Option<String> {
        let text = match self {
            Self::Same => value.to_owned(),
            Self::Case(style) => style.of(value),
            Self::Bare => value.strip_prefix('v').unwrap_or(value).to_owned(),
            Self::Parts { first, last, joint } => {
                let version = Version::read(value)?;
                version.numbers.get(first - 1..last)?.join(joint)
            }
            Self::Date { day, format } => Period::read(value)?.0.spell(day, format)?,
            Self::FileName => split_path(value).1.to_owned(),
            Self::Stem => {
                let name = split_path(value).1;
                name.rsplit_once('.').map_or(name, |(stem, _)| stem).into()
            }
            Self::Folder => split_path(value).0.to_owned(),
        };
        (!text.is_empty()).then_some(text)
    }

    /// The form as the arguments of a shell function: `parts 1 2 _`, `date last %Y%m%d`, `case snake`.
    pub fn words(self) -> Vec<String> {
        let words = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        match self {
            Self::Same => words(&["same"]),
            Self::Case(style) => words(&["case", style.name()]),
            Self::Bare => words(&["bare"]),
            Self::Parts { first, last, joint } => {
                words(&["parts", &first.to_string(), &last.to_string(), joint])
            }
            Self::Date { day, format } => words(&["date", day.name(), format]),
            Self::FileName => words(&["name"]),
            Self::Stem => words(&["stem"]),
            Self::Folder => words(&["folder"]),
        }
    }
}

fn split_path(path: &str) -> (&str, &str) {
    let path = match path.split_once(['?', '#']) {
        Some((address, _)) if address.contains("://") => address,
        _ => path,
    };
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Every form that a value like this has, each with whether it is short. Plainer forms come first.
pub fn forms(kind: Kind, value: &str) -> Vec<(Form, bool)> {
    let others = match kind {
        Kind::Name => Style::ALL.map(|style| (Form::Case(style), false)).into(),
        Kind::Version => Version::read(value).map_or_else(Vec::new, |version| version.forms()),
        Kind::Period => Period::read(value).map_or_else(Vec::new, |(period, _)| period.forms()),
        Kind::Path | Kind::Address => vec![
            (Form::FileName, false),
            (Form::Stem, false),
            (Form::Folder, true),
        ],
        Kind::Number | Kind::Checksum | Kind::Text => Vec::new(),
    };
    [vec![(Form::Same, false)], others].concat()
}

/// The different spellings of `value`, longest first. Of forms that spell it alike, the plainest stands.
pub fn spellings(kind: Kind, value: &str) -> Vec<Spelling> {
    let mut spellings: Vec<Spelling> = Vec::new();
    for (form, short) in forms(kind, value) {
        let Some(text) = form.of(value) else { continue };
        if spellings.iter().all(|known| known.text != text) {
            let short = short || text.len() < 3;
            spellings.push(Spelling { form, text, short });
        }
    }
    spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.text.len()));
    spellings
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn long_spellings(value: &str) -> Vec<String> {
        let all = spellings(Kind::of(value), value).into_iter();
        all.filter(|one| !one.short).map(|one| one.text).collect()
    }

    #[test]
    fn a_value_shows_its_kind() {
        for (kind, values) in [
            (Kind::Name, &["show-cart", "NameTypo", "Code Analysis"][..]),
            (Kind::Version, &["1.4", "v1.88.0", "26.3.dev0", "2.0-rc1"]),
            (Kind::Period, &["2026-11", "20261103", "2026年11月", "2025"]),
            (Kind::Number, &["50", "336699", "11569"]),
            (Kind::Checksum, &["8d104c26"]),
            (Kind::Path, &["sales.csv", "out/2026", "my file.txt"]),
            (Kind::Address, &["https://example.org/a"]),
            (Kind::Text, &["Draws a chart from a table.", "销售", ""]),
        ] {
            for value in values {
                assert_eq!(Kind::of(value), kind, "{value}");
            }
        }
    }

    #[test]
    fn each_kind_has_its_spellings() {
        for (value, wanted) in [
            ("show-cart", &["ShowCart", "SHOW_CART", "show cart"][..]),
            ("v1.4.2-rc1", &["1.4.2-rc1", "1.4.2", "1_4_2", "1.4"]),
            ("2026-11", &["202611", "11月", "十一月", "November 2026"]),
            ("2026-12", &["2026-12-31", "2027-01-01", "2026年12月"]),
            ("2026-Q1", &["2026Q1", "2026-03-31", "第一季度"]),
            ("2026-02-03", &["20260203", "2026年2月3日", "Feb 3, 2026"]),
            ("talks/1201.txt", &["1201.txt", "1201"]),
            ("http://example.org/blog/first/?a=b", &["first"]),
        ] {
            let spellings = long_spellings(value);
            for text in wanted {
                assert!(spellings.contains(&text.to_string()), "{value}: {text}");
            }
        }
        assert!(!long_spellings("1.4.2").contains(&"142".to_owned()));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_text_is_found_in_each_of_its_spellings(value in "[-0-9vQ./年月é A-c]{0,12}") {
            for spelling in spellings(Kind::of(&value), &value) {
                let text = format!("({})", spelling.text);
                prop_assert!(holds(&text, &spelling.text));
            }
        }
    }
}
