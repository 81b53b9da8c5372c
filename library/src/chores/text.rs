//! The values in a line, and the words of a subject.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Stands for a value.
pub(super) const VALUE: &str = "#";
const LONGEST_GOAL: usize = 300;
const SMALL_WORDS: [&str; 20] = [
    "a", "an", "and", "as", "at", "by", "can", "for", "from", "in", "into", "me", "of", "on",
    "our", "please", "the", "to", "with", "you",
];
/// What conventional commits put before a colon.
const KINDS: [&str; 10] = [
    "build", "chore", "ci", "doc", "docs", "feat", "fix", "misc", "refactor", "style",
];

/// Where the values stand: words with a digit, and such words joined by dots, hyphens or
/// underscores.
pub(super) fn values(line: &str) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::<Range<usize>>::new(), 0);
    for word in line.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let end = start + word.len();
        if word.iter().any(u8::is_ascii_digit) {
            match found.last_mut() {
                Some(last) if matches!(&line[last.end..start], "." | "-" | "_") => last.end = end,
                _ => found.push(start..end),
            }
        }
        start = end + 1;
    }
    found
}

/// The line with [`VALUE`] for each of its values, and those values.
pub(super) fn masked(line: &str) -> (String, Vec<&str>) {
    let mut shape = String::new();
    let mut taken = Vec::new();
    let mut end = 0;
    for value in values(line) {
        shape.extend([&line[end..value.start], VALUE]);
        end = value.end;
        taken.push(&line[value]);
    }
    (shape + &line[end..], taken)
}

pub(crate) fn shape(line: &str) -> String {
    masked(line).0
}

/// The words that say what a commit does, in lower case and in their order, with [`VALUE`] for a
/// value.
pub(crate) fn words(subject: &str) -> Vec<String> {
    // `##` is what is left of a pull request's number.
    let shape = shape(without_kind(subject))
        .replace("##", " ")
        .to_lowercase();
    let mut words: Vec<String> = Vec::new();
    for word in shape
        .split(|c: char| !c.is_alphanumeric() && c != '#')
        .take(LONGEST_GOAL)
    {
        let is_new = !words.iter().any(|known| known == word);
        if is_new && !word.is_empty() && !SMALL_WORDS.contains(&word) {
            words.push(word.to_owned());
        }
    }
    words
}

/// The runs of letters in a text, in lower case.
pub(super) fn letters(text: &str) -> impl Iterator<Item = String> {
    let runs = text.split(|c: char| !c.is_alphabetic());
    runs.filter(|run| !run.is_empty()).map(str::to_lowercase)
}

fn without_kind(subject: &str) -> &str {
    let is_kind = |head: &str| {
        let kind = head.split(['(', '!']).next().unwrap_or_default();
        KINDS.iter().any(|known| kind.eq_ignore_ascii_case(known))
    };
    match subject.split_once(':') {
        Some((head, rest)) if is_kind(head) => rest,
        _ => subject,
    }
}

/// A subject as a goal: on one line, and without people, their addresses, or what only the forge
/// needs.
pub(super) fn goal(subject: &str, author: &str) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        let people = r"(?:(?:by|from|thanks(?: to)?) )?(?:<?[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}>?|\B@[\w-]+(?:$|[\s,)]))";
        let forge = r"\((?:\w+ )?[#!]\d+\)|\[(?:\w+ )?#\d+\]|\[(?:skip ci|ci skip)\]";
        Regex::new(&format!(r"(?i){people}|{forge}|\p{{Cc}}")).expect("a valid pattern")
    });
    // A name of one word may well be the project's too.
    let subject = match author.trim().contains(' ') {
        true => subject
            .replace(&format!("by {author}"), "")
            .replace(author, ""),
        false => subject.to_owned(),
    };
    let cleaned = NOISE.replace_all(without_kind(&subject), " ");
    let words: Vec<&str> = cleaned.split_whitespace().collect();
    words.join(" ").chars().take(LONGEST_GOAL).collect()
}
