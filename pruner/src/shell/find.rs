//! Finding a value in plain text, or in a parsed command.

use std::ops::Range;

use super::{Line, Quoting, Word};

/// What may stand next to a value for it to count as that value, and not as part of a longer one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    File,
    /// As a file, but a path may go on below it.
    Folder,
    /// A word, which may be part of an identifier: `users` in `test_users`, and `Users` in
    /// `UsersRoute`.
    Word,
    /// As a word, but not inside a web address.
    LocalWord,
    Number,
    /// As a number, but it may follow a `v`.
    Version,
    /// A whole run of digits, whatever stands around it.
    Digits,
    Anywhere,
}

/// Whether what follows `text` would be inside a web address.
pub fn ends_in_address(text: &str) -> bool {
    let word = text.rsplit(char::is_whitespace).next();
    word.is_some_and(|it| it.contains("://"))
}

/// One place where a value stands.
#[derive(Debug, Clone)]
pub struct Site<'a> {
    pub word: &'a Word,
    pub range: Range<usize>,
    /// None when the value is the whole word, however that is quoted.
    pub quoting: Option<Quoting>,
    /// It is written as a pattern, with `\.` for each dot.
    pub escaped: bool,
}

/// Whether `c` belongs to a script that has no letter case and puts no spaces between words, such
/// as Chinese.
pub fn is_wide(c: char) -> bool {
    c.is_alphabetic() && !c.is_lowercase() && !c.is_uppercase()
}

impl Edge {
    /// Where `value` stands in plain text.
    pub fn matches(self, text: &str, value: &str) -> impl Iterator<Item = Range<usize>> {
        let found = text
            .match_indices(value)
            .map(|(at, value)| at..at + value.len());
        found.filter(move |range| self.fits(&text[..range.start], value, &text[range.end..]))
    }

    pub fn is_in(self, text: &str, value: &str) -> bool {
        self.matches(text, value).next().is_some()
    }

    fn fits(self, before: &str, value: &str, after: &str) -> bool {
        let narrow = |c: char| c.is_alphanumeric() && !is_wide(c);
        let in_name = |c: char| c.is_alphanumeric() || c == '_';
        let continues = |test: fn(char) -> bool| {
            after
                .strip_prefix('.')
                .is_some_and(|rest| rest.starts_with(test))
        };
        match self {
            Self::Anywhere => true,
            Self::Digits => {
                !before.ends_with(|c: char| c.is_ascii_digit())
                    && !after.starts_with(|c: char| c.is_ascii_digit())
            }
            Self::LocalWord => !ends_in_address(before) && Self::Word.fits(before, value, after),
            Self::File | Self::Folder => {
                let before = before.strip_suffix("./").unwrap_or(before);
                !before.ends_with(|c| in_name(c) || ".-/$*~".contains(c))
                    && !after.starts_with(|c| {
                        in_name(c) || "-*".contains(c) || (c == '/' && self == Self::File)
                    })
                    && !continues(char::is_alphanumeric)
            }
            Self::Word => {
                let follows_escape = before.chars().rev().nth(1) == Some('\\');
                let joins_before = match value.chars().next() {
                    Some(first) if first.is_uppercase() => before.ends_with(char::is_uppercase),
                    Some(first) => narrow(first) && before.ends_with(narrow),
                    None => true,
                };
                let joins_after = match value.chars().next_back() {
                    Some(last) if last.is_lowercase() => {
                        after.starts_with(|c| narrow(c) && !c.is_uppercase())
                    }
                    last => last.is_some_and(narrow) && after.starts_with(narrow),
                };
                (follows_escape || !joins_before) && !joins_after && !before.ends_with('$')
            }
            Self::Number | Self::Version => {
                let before = before
                    .strip_suffix('v')
                    .filter(|_| self == Self::Version)
                    .unwrap_or(before);
                !before.ends_with(|c| narrow(c) || ".$\\".contains(c))
                    && !after.starts_with(narrow)
                    && !continues(|c| c.is_ascii_digit())
                    && !ends_in_list_of_columns(before)
                    || before.ends_with("..") && !after.starts_with(|c| narrow(c) || c == '.')
            }
        }
    }
}

/// Whether `text` ends like `-f2,` or `-c1-`, so that a number after it is a position.
fn ends_in_list_of_columns(text: &str) -> bool {
    let is_listed = |c: char| c.is_ascii_digit() || ",-".contains(c);
    let rest = text.trim_end_matches(is_listed);
    let option = rest.strip_suffix(|c: char| c.is_ascii_alphabetic());
    text[rest.len()..].starts_with(|c: char| c.is_ascii_digit())
        && option.is_some_and(|option| option == "-" || option.ends_with(" -"))
}

/// Every place in `line` where `value` stands.
pub fn sites<'a>(line: &'a Line, value: &str, edge: Edge) -> Vec<Site<'a>> {
    let text = &line.text;
    let is_path = matches!(edge, Edge::File | Edge::Folder);
    let mut spellings = vec![value.to_owned()];
    if !is_path {
        spellings.extend([
            value.replace('.', r"\."),
            value.replace('.', r"\.").replace('/', r"\/"),
        ]);
        spellings.dedup();
    }
    let mut found = Vec::new();
    for word in line.parsed.words.iter().filter(|_| !value.is_empty()) {
        let bare = |text: &'a str| text.strip_prefix("./").filter(|_| is_path).unwrap_or(text);
        if word.value().map(bare) == Some(value) {
            found.push(Site {
                word,
                range: word.range.clone(),
                quoting: None,
                escaped: false,
            });
            continue;
        }
        for (piece, spelling) in word
            .pieces
            .iter()
            .flat_map(|piece| spellings.iter().map(move |one| (piece, one)))
        {
            let written = text.get(piece.range.clone()).unwrap_or_default();
            for (at, _) in written.match_indices(spelling) {
                let mut range = piece.range.start + at..piece.range.start + at + spelling.len();
                let before = text[word.range.start..range.start].trim_end_matches('"');
                let follows_expansion = is_path && at == 0 && before.ends_with(['}', ')']);
                if edge.fits(before, value, &text[range.end..word.range.end]) && !follows_expansion
                {
                    range.start -= if is_path && written[..at].ends_with("./") {
                        2
                    } else {
                        0
                    };
                    found.push(Site {
                        word,
                        range,
                        quoting: Some(piece.quoting),
                        escaped: spelling != value,
                    });
                }
            }
        }
    }
    found
}

/// The site that has this range, which is a whole word or lies in the plain text of one.
pub fn site_at<'a>(line: &'a Line, range: &Range<usize>) -> Option<Site<'a>> {
    line.parsed.words.iter().find_map(|word| {
        let holds = |piece: &&super::Piece| {
            piece.range.start <= range.start && range.end <= piece.range.end
        };
        let quoting = match word.range == *range && word.delimiter.is_none() {
            true => None,
            false => Some(word.pieces.iter().find(holds)?.quoting),
        };
        Some(Site {
            word,
            range: range.clone(),
            quoting,
            escaped: false,
        })
    })
}
