//! bash's history file, with or without `#epoch` lines, and what `history` prints in any shell.

use std::io::BufRead;

use super::listing;
use crate::Shell;
use crate::import::lines::Lines;
use crate::import::syntax::Unfinished;
use crate::import::{Fault, Transcript};

/// A command that is still open after this many lines was a slip, such as one quote too many.
const LONGEST_COMMAND: usize = 200;

/// `printed_by` is the shell whose `history` may have printed this.
pub(in crate::import) fn read(
    source: impl BufRead,
    printed_by: Option<Shell>,
    transcript: &mut Transcript,
) -> Result<(), Fault> {
    let (mut source, mut lines) = (Lines::new(source), Vec::new());
    while let Some(line) = source.next()? {
        lines.push(String::from_utf8_lossy(line).into_owned());
        if lines.len() > transcript.most_steps.saturating_mul(3) {
            return Err(Fault::TooManySteps);
        }
    }
    let is_numbered = lines
        .iter()
        .find(|line| !line.trim().is_empty())
        .is_some_and(|line| listing::is_numbered(line));
    let is_fish = printed_by == Some(Shell::Fish)
        && !is_numbered
        && !lines.iter().any(|line| time(line).is_some());
    let is_zsh = printed_by == Some(Shell::Zsh) && is_numbered;
    lines.retain(|line| !(is_fish && listing::is_time_comment(line)));
    let begins_entry =
        |line: &String| time(line).is_some() || (is_numbered && listing::is_numbered(line));
    let (mut rest, mut epoch) = (&lines[..], None);
    while let Some((first, after)) = rest.split_first() {
        rest = after;
        if time(first).is_some() {
            epoch = time(first);
        } else if !first.trim().is_empty() {
            let first = if is_numbered && listing::is_numbered(first) {
                listing::command(first)
            } else {
                first
            };
            let first = &*if is_zsh {
                listing::with_newlines(first)
            } else {
                first.to_owned()
            };
            let mut unfinished = Unfinished::default();
            let mut ends = |line: &str| {
                unfinished.feed(line);
                !unfinished.is_open()
            };
            let further = after
                .iter()
                .take(LONGEST_COMMAND)
                .take_while(|line| !begins_entry(line));
            let count = [first]
                .into_iter()
                .chain(further.map(String::as_str))
                .position(&mut ends)
                .unwrap_or(0);
            let command: Vec<&str> = [first]
                .into_iter()
                .chain(after[..count].iter().map(String::as_str))
                .collect();
            transcript.push(super::step(&command.join("\n"), epoch.take()));
            rest = &after[count..];
        }
    }
    if is_fish {
        transcript.items.reverse();
        transcript.warn("fish's `history` prints the newest first, so the steps were turned round; for a list that is in order, give --format bash-history");
    }
    transcript.shell = printed_by.filter(|_| is_fish || is_zsh).unwrap_or_default();
    Ok(())
}

fn time(line: &str) -> Option<&str> {
    line.trim_end()
        .strip_prefix('#')
        .filter(|digits| digits.len() >= 9 && digits.bytes().all(|byte| byte.is_ascii_digit()))
}
