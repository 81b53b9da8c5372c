//! What the format allows as a skill's name, which is also its folder's.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub const MAX_LENGTH: usize = 64;

/// Why a name is not allowed. Reads on from "the name …".
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Why {
    #[error("is empty")]
    Empty,
    #[error("is longer than {MAX_LENGTH} characters")]
    Long,
    #[error("has a capital letter")]
    Capital,
    #[error("has {0:?}, which is no letter, digit or hyphen")]
    Character(char),
    #[error("has a hyphen at an end, or two in a row")]
    Hyphen,
}

pub fn check(name: &str) -> Result<(), Why> {
    let name = normal(name);
    if name.is_empty() {
        Err(Why::Empty)
    } else if let Some(other) = name.chars().find(|&c| c != '-' && !is_letter_or_digit(c)) {
        Err(Why::Character(other))
    } else if name.chars().count() > MAX_LENGTH {
        Err(Why::Long)
    } else if name != name.to_lowercase() {
        Err(Why::Capital)
    } else if name.split('-').any(str::is_empty) {
        Err(Why::Hyphen)
    } else {
        Ok(())
    }
}

/// The allowed name nearest to `text`, if it has a letter or a digit.
pub fn slug(text: &str) -> Option<String> {
    let lower = normal(text).to_lowercase();
    let words: Vec<&str> = lower
        .split(|c| !is_letter_or_digit(c))
        .filter(|word| !word.is_empty())
        .collect();
    let cut: String = words.join("-").chars().take(MAX_LENGTH).collect();
    Some(cut.trim_end_matches('-').to_owned()).filter(|slug| check(slug).is_ok())
}

/// The form in which names are compared.
pub(crate) fn normal(name: &str) -> String {
    name.nfkc().collect()
}

/// Rust counts vowel signs as letters; the reference validator does not.
fn is_letter_or_digit(c: char) -> bool {
    c.is_alphanumeric() && !is_combining_mark(c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_follow_the_format() {
        for good in ["a", "sales-report-2", "销售报告", "re\u{301}sume\u{301}"] {
            assert_eq!(check(good), Ok(()), "{good}");
        }
        assert_eq!(check(""), Err(Why::Empty));
        assert_eq!(check("../x"), Err(Why::Character('.')));
        assert_eq!(check("Sales"), Err(Why::Capital));
        assert_eq!(check("a--b"), Err(Why::Hyphen));
        assert_eq!(check("a-"), Err(Why::Hyphen));
        assert_eq!(check(&"a".repeat(65)), Err(Why::Long));
    }

    #[test]
    fn a_slug_is_the_nearest_name() {
        assert_eq!(
            slug(" Sales_Report (Q3)! ").as_deref(),
            Some("sales-report-q3")
        );
        assert_eq!(slug(&"abc ".repeat(40)).map(|slug| slug.len()), Some(63));
        assert_eq!(slug("../"), None);
    }
}
