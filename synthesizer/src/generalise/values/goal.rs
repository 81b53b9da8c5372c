//! The parts of a goal that could be values.

use std::sync::LazyLock;

use regex::Regex;

use crate::shell::is_wide;

/// The longest name, in words or in Chinese characters, that is looked for.
const MOST_WORDS: usize = 3;
const MOST_CHARACTERS: usize = 12;

static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:^|[^[:alnum:]])'([^']+)'|"([^"]+)"|`([^`]+)`|“([^”]+)”|‘([^’]+)’|「([^」]+)」|《([^》]+)》"#)
        .expect("the pattern is valid")
});

pub(super) fn quoted(goal: &str) -> Vec<String> {
    QUOTED
        .captures_iter(goal)
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .map(|text| text.as_str().to_owned())
        .collect()
}

/// The goal's words in scripts that have spaces, without the punctuation around them and a `v` before a version.
pub(super) fn words(goal: &str) -> Vec<&str> {
    let is_gap = |c: char| {
        c.is_whitespace()
            || is_wide(c)
            || !c.is_ascii() && !c.is_alphanumeric()
            || "\"'`(),;".contains(c)
    };
    let words = goal
        .split(is_gap)
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && c != '_'));
    let words = words.map(|word| {
        word.strip_prefix('v')
            .filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('.'))
            .unwrap_or(word)
    });
    words.filter(|word| !word.is_empty()).collect()
}

/// Whether `word` is no word of a language: `want_bytes`, `UserCard`, `stable-1`, `1.4.0`.
pub(super) fn is_identifier(word: &str) -> bool {
    let has_inner_capital = word
        .chars()
        .zip(word.chars().skip(1))
        .any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    has_inner_capital || word.contains(|c: char| c.is_ascii_digit() || "_-./@:".contains(c))
}

/// What the goal itself marks as a value, by quotes or by its looks.
pub(in crate::generalise) fn marked_in_goal(goal: &str) -> Vec<String> {
    let quoted = quoted(goal);
    let unquoted = words(goal)
        .into_iter()
        .filter(|word| is_identifier(word) && !quoted.iter().any(|text| text.contains(word)));
    quoted
        .iter()
        .cloned()
        .chain(unquoted.map(str::to_owned))
        .collect()
}

/// Every run of the goal that could be a plain name, the longest first.
pub(super) fn phrases(goal: &str) -> Vec<String> {
    let words: Vec<&str> = words(goal)
        .into_iter()
        .filter(|word| !is_identifier(word))
        .collect();
    let runs = (1..=MOST_WORDS).flat_map(|length| words.windows(length).map(|run| run.join(" ")));
    let mut phrases: Vec<String> = runs.filter(|phrase| phrase.len() > 2).collect();
    for run in goal
        .split(|c| !is_wide(c))
        .map(|run| run.chars().collect::<Vec<_>>())
    {
        phrases.extend(
            (2..=MOST_CHARACTERS).flat_map(|length| run.windows(length).map(String::from_iter)),
        );
    }
    phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.len()));
    phrases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_looks_mark_a_value() {
        assert_eq!(
            marked_in_goal("Replace 'Acme Corp' in the team's want_bytes, for v1.4.0."),
            ["Acme Corp", "want_bytes", "1.4.0"]
        );
        assert_eq!(
            marked_in_goal("发布1.4.0版，改名为“新店”"),
            ["新店", "1.4.0"]
        );
    }

    #[test]
    fn a_chinese_goal_has_its_names_among_its_runs() {
        assert!(phrases("为张三生成对账单").contains(&"张三".to_owned()));
    }
}
