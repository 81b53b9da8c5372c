//! The parts of a goal that could be values, and how the goal marks each.

use std::sync::LazyLock;

use prompts::words::{Language, Words};
use regex::Regex;

use crate::shell::is_wide;

/// The longest name, in words or in Chinese characters, that is looked for.
const MOST_WORDS: usize = 3;
const MOST_CHARACTERS: usize = 12;

/// An apostrophe inside a word does not end a quotation.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    let single = r"(?:^|[^[:alnum:]])'((?:[^']|'\w)+)'";
    Regex::new(&format!(
        r#"{single}|"([^"]+)"|`([^`]+)`|“([^”]+)”|‘([^’]+)’|「([^」]+)」|《([^》]+)》"#
    ))
    .expect("a valid pattern")
});

/// How plainly a goal says that a text is a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mark {
    Plain,
    /// It has a capital, or follows a word such as "for".
    Singled,
    /// It is no word of a language: `want_bytes`, `UserCard`, `1.4.0`.
    Identifier,
    /// It is quoted, or follows a word such as "named".
    Named,
}

/// Whether `word` is in the list with this key, in any language.
pub(super) fn is_listed(key: &str, word: &str) -> bool {
    let lists = [Language::English, Language::Chinese].map(|language| Words(language).get(key));
    lists
        .iter()
        .flat_map(|list| list.split(' '))
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// The goal's words in scripts that have spaces, without the punctuation around them and a `v` before a version.
pub(super) fn words(goal: &str) -> Vec<&str> {
    let is_gap = |c: char| {
        c.is_whitespace()
            || is_wide(c)
            || !c.is_ascii() && !c.is_alphanumeric()
            || "\"`(),;".contains(c)
    };
    let words = goal.split(is_gap).map(|word| {
        let word = word.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '_');
        let word = word.trim_end_matches(|c: char| !c.is_alphanumeric() && !"_/".contains(c));
        let word = word.strip_suffix("'s").unwrap_or(word);
        let is_version =
            |rest: &&str| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('.');
        word.strip_prefix('v').filter(is_version).unwrap_or(word)
    });
    words.filter(|word| !word.is_empty()).collect()
}

pub(super) fn is_identifier(word: &str) -> bool {
    let has_hump = word
        .chars()
        .zip(word.chars().skip(1))
        .any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    has_hump || word.contains(|c: char| c.is_ascii_digit() || "_-./@:".contains(c))
}

/// What is marked most plainly comes first, and then the longest.
pub(super) fn candidates(goal: &str) -> Vec<(String, Mark)> {
    let quotations = QUOTED
        .captures_iter(goal)
        .filter_map(|found| found.iter().skip(1).flatten().next());
    let mut found: Vec<(String, Mark)> = quotations
        .map(|text| (text.as_str().to_owned(), Mark::Named))
        .collect();
    let rest = QUOTED.replace_all(goal, " ");
    let words = words(&rest);
    let identifiers = words
        .iter()
        .enumerate()
        .filter(|(_, word)| is_identifier(word));
    let follows = |at: usize, key: &str| at > 0 && is_listed(key, words[at - 1]);
    let is_named = |at: usize| follows(at, "naming_words");
    found.extend(identifiers.map(|(at, word)| {
        (
            (*word).to_owned(),
            if is_named(at) {
                Mark::Named
            } else {
                Mark::Identifier
            },
        )
    }));
    let is_plain = |word: &&str| {
        !is_identifier(word) && !is_listed("filler", word) && !is_listed("kind_words", word)
    };
    let is_capitalised =
        |word: &&str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
    // A goal begins with what is to be done, and that is no name.
    let first = usize::from(words.first().is_some_and(|word| rest.starts_with(word)));
    let mut phrases = Vec::new();
    for at in first..words.len() {
        let title = is_named(at).then(|| {
            words[at..]
                .iter()
                .take_while(|word| is_capitalised(word) || is_listed("filler", word))
                .count()
        });
        for run in (1..=MOST_WORDS)
            .chain(title)
            .filter_map(|length| words.get(at..at + length))
        {
            let mark = match run {
                [] => continue,
                _ if Some(run.len()) == title && run.len() > MOST_WORDS => Mark::Named,
                [first, .., last] | [first @ last] if !is_plain(first) || !is_plain(last) => {
                    continue;
                }
                _ if is_named(at) => Mark::Named,
                _ if run.iter().all(is_capitalised) || follows(at, "choosing_words") => {
                    Mark::Singled
                }
                _ => Mark::Plain,
            };
            phrases.push((run.join(" "), mark));
        }
    }
    for run in rest
        .split(|c| !is_wide(c))
        .map(|run| run.chars().collect::<Vec<_>>())
    {
        let windows = (2..=MOST_CHARACTERS).flat_map(|length| run.windows(length));
        phrases.extend(windows.map(|window| (String::from_iter(window), Mark::Plain)));
    }
    phrases.retain(|(phrase, _)| phrase.len() > 2);
    phrases.sort_by_key(|(phrase, _)| std::cmp::Reverse(phrase.len()));
    [found, phrases].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(goal: &str, least: Mark) -> Vec<String> {
        candidates(goal)
            .into_iter()
            .filter(|(_, mark)| *mark >= least)
            .map(|(text, _)| text)
            .collect()
    }

    #[test]
    fn quotes_and_looks_mark_a_value() {
        assert_eq!(
            marked(
                "Replace 'Ann's Corp' in the team's want_bytes, for v1.4.0.",
                Mark::Identifier
            ),
            ["Ann's Corp", "want_bytes", "1.4.0"]
        );
        assert_eq!(
            marked("发布1.4.0版，改名为“新店”", Mark::Identifier),
            ["新店", "1.4.0"]
        );
        assert_eq!(
            marked("Add a route called invoices to it", Mark::Named),
            ["invoices"]
        );
    }

    #[test]
    fn a_chinese_goal_has_its_names_among_its_runs() {
        assert!(marked("为张三生成对账单", Mark::Plain).contains(&"张三".to_owned()));
    }
}
