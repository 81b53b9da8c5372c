//! bash's history file, with or without `#epoch` lines, and the numbered list that `history` prints.

use std::io::BufRead;
use std::sync::LazyLock;

use regex::Regex;

use crate::import::lines::Lines;
use crate::import::syntax::Unfinished;
use crate::import::{Fault, MOST_STEPS, Transcript};

/// A command that is still open after this many lines was a slip, such as one quote too many.
const LONGEST_COMMAND: usize = 200;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^ *\d+[ *] (?:\[?\d{2,4}[-/]\d\d[-/]\d{2,4}[ T]\d\d:\d\d(?::\d\d)?\]? +)?")
        .expect("the pattern is valid")
});

pub(in crate::import) fn read(source: impl BufRead, transcript: &mut Transcript) -> Result<(), Fault> {
    let (mut source, mut lines) = (Lines::new(source), Vec::new());
    while let Some(line) = source.next()? {
        lines.push(String::from_utf8_lossy(line).into_owned());
        if lines.len() > MOST_STEPS * 3 {
            return Err(Fault::TooManySteps);
        }
    }
    let is_numbered = lines.iter().find(|line| !line.trim().is_empty()).is_some_and(|line| NUMBER.is_match(line));
    let begins_entry = |line: &String| time(line).is_some() || (is_numbered && NUMBER.is_match(line));
    let (mut rest, mut epoch) = (&lines[..], None);
    while let Some((first, after)) = rest.split_first() {
        rest = after;
        if time(first).is_some() {
            epoch = time(first);
        } else if !first.trim().is_empty() {
            let first = NUMBER.find(first).filter(|_| is_numbered).map_or(&first[..], |number| &first[number.end()..]);
            let mut unfinished = Unfinished::default();
            let mut ends = |line: &str| {
                unfinished.feed(line);
                !unfinished.is_open()
            };
            let further = after.iter().take(LONGEST_COMMAND).take_while(|line| !begins_entry(line));
            let count = [first].into_iter().chain(further.map(String::as_str)).position(&mut ends).unwrap_or(0);
            let command: Vec<&str> = [first].into_iter().chain(after[..count].iter().map(String::as_str)).collect();
            transcript.push(super::step(&command.join("\n"), epoch.take()));
            rest = &after[count..];
        }
    }
    Ok(())
}

fn time(line: &str) -> Option<&str> {
    line.trim_end()
        .strip_prefix('#')
        .filter(|digits| digits.len() >= 9 && digits.bytes().all(|byte| byte.is_ascii_digit()))
}
