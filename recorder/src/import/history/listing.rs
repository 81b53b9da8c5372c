//! What `history` prints: in bash and zsh a number and a time in any format, in fish the newest
//! command first.

use std::sync::LazyLock;

use regex::Regex;

static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ *\d+[ *] ").expect("the pattern is valid"));
/// Words of a date or a time: those with digits and no letters, names of days and months, and the
/// like.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*|[AP]M|[A-Z]{1,3}T|UTC";
    let word =
        format!(r"[\[(<]?(?:[+-]?\d(?:[\d:./_+年月日-]|T\d|Z\b|{name})*|{name})[\])>,:|]*|[|>:-]");
    Regex::new(&format!(r"^ *(?:(?:{word}) +)+")).expect("the pattern is valid")
});
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d[:./-]\d|\d{8}|[A-Z][a-z]{2} +\d").expect("the pattern is valid")
});

pub(super) fn is_numbered(line: &str) -> bool {
    NUMBER.is_match(line)
}

/// A numbered line without its number and time.
pub(super) fn command(line: &str) -> &str {
    let rest = &line[NUMBER.find(line).map_or(0, |number| number.end())..];
    STAMP
        .find(rest)
        .filter(|stamp| TIME.is_match(stamp.as_str()))
        .map_or(rest, |stamp| &rest[stamp.end()..])
}

/// zsh lists a command of several lines on one, with `\n` between them. Within quotes that is more
/// likely as typed.
pub(super) fn with_newlines(command: &str) -> String {
    let mut result = String::new();
    let mut quote = None;
    let mut chars = command.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (None, '\\') if chars.next_if_eq(&'n').is_some() => result.push('\n'),
            (None | Some('"'), '\\') if chars.peek().is_some_and(|next| "\"'".contains(*next)) => {
                result.extend([c].into_iter().chain(chars.next()))
            }
            _ => {
                quote = if quote == Some(c) {
                    None
                } else {
                    quote.or(Some(c).filter(|c| "\"'".contains(*c)))
                };
                result.push(c);
            }
        }
    }
    result
}

/// Whether a line is a time that fish's `history --show-time` puts above each command.
pub(super) fn is_time_comment(line: &str) -> bool {
    line.strip_prefix("# ").is_some_and(|time| {
        STAMP
            .find(&format!("{time} "))
            .is_some_and(|stamp| stamp.end() > time.len())
            && TIME.is_match(time)
    })
}
