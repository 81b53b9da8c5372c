//! Reads typed commands out of bash's history, the one place that has their whole text.
//!
//! The hooks switch `HISTCONTROL` and `HISTIGNORE` off while a line is read, so that every line
//! gets an entry. Once a command is over, its entry is deleted and offered again under the user's
//! own settings.

use std::fmt::Write;

use super::channel::{Call, Message};
use super::marks::Output;

/// More new entries than this were loaded from a file, not typed.
const MOST_AT_ONCE: u64 = 500;

#[derive(Default)]
pub(super) struct History {
    /// The number of the last entry that is accounted for.
    seen: u64,
    /// The entries since the last prompt, as bash has them.
    fresh: Vec<(u64, String)>,
    /// What was on the screen while they were typed, if it had a backslash or a here-document.
    typing: String,
}

impl History {
    /// Notes where the history stands at a prompt. The user's own hooks may have reloaded it.
    pub(super) fn at_prompt(&mut self, message: &Message) {
        *self = Self::default();
        self.skip_new(message);
    }

    /// Passes over the entries that a command such as `history -r` added.
    pub(super) fn skip_new(&mut self, message: &Message) {
        self.seen = last(message).map_or(0, |(number, _)| number);
    }

    /// Notes what was shown before a command started.
    pub(super) fn saw_typing(&mut self, output: Output, columns: u16) {
        if output.has(b'\\') || output.has(b'<') {
            self.typing += &output.render(columns);
        }
    }

    /// The lines typed since the last call, oldest first.
    pub(super) fn take_new(&mut self, message: &Message, call: &mut Call) -> Vec<String> {
        let Some((newest, text)) = last(message).filter(|(number, _)| *number > self.seen) else {
            return Vec::new();
        };
        let count = newest - std::mem::replace(&mut self.seen, newest);
        let entries = match count {
            2..=MOST_AT_ONCE => {
                let listed = entries(&call.ask([format!("history:{count}")]).text("history"));
                listed
                    .iter()
                    .map(|(number, text)| (*number, without_stamp(text, message).to_owned()))
                    .collect()
            }
            _ => vec![(newest, text)],
        };
        self.fresh.extend(entries.iter().cloned());
        entries
            .into_iter()
            .map(|(_, text)| self.as_typed(text.trim_end_matches('\n'), message))
            .collect()
    }

    fn as_typed(&self, entry: &str, message: &Message) -> String {
        let prompt = message.text("ps2");
        let (first, _) = entry.split_once('\n').unwrap_or((entry, ""));
        let continued = self
            .typing
            .lines()
            .skip_while(|shown| !shown.ends_with(first.trim_end()))
            .skip(1);
        let continued: Vec<_> = continued
            .map_while(|shown| after_prompt(shown, &prompt))
            .collect();
        // bash 3.2 keeps no here-document in its history.
        if is_old(message) && entry.contains("<<") && continued.len() >= entry.lines().count() {
            [&[first], &continued[..]].concat().join("\n")
        } else {
            with_continuations(entry, &self.typing)
        }
    }

    /// Lets the user's settings decide which of the fresh entries stay.
    pub(super) fn apply_filters(&mut self, message: &Message, call: &mut Call) {
        let fresh = std::mem::take(&mut self.fresh);
        // If the command itself changed the history, the numbers are no longer those of its lines.
        let filters = message.text("filters");
        if filters.is_empty() || last(message).as_ref() != fresh.last() {
        } else if is_old(message) {
            // There `history -s` deletes the entry before, so only the setting that guards secrets
            // is applied.
            let hides_blank = ["ignorespace", "ignoreboth"]
                .iter()
                .any(|setting| filters.contains(setting));
            let hidden = fresh
                .iter()
                .rev()
                .filter(|(_, text)| hides_blank && text.starts_with(' '));
            call.ask(hidden.map(|(number, _)| format!("forget:{number}")));
        } else {
            let forget = fresh
                .iter()
                .rev()
                .map(|(number, _)| format!("forget:{number}"));
            call.ask(
                forget.chain(
                    fresh
                        .iter()
                        .map(|(_, text)| format!("remember:{}", escape(text))),
                ),
            );
        }
    }
}

/// Whether the hook ran in a bash before 4.4.
pub(super) fn is_old(message: &Message) -> bool {
    message.get("old").is_some()
}

fn after_prompt<'a>(shown: &'a str, prompt: &str) -> Option<&'a str> {
    shown
        .strip_prefix(prompt)
        .or((shown == prompt.trim_end()).then_some(""))
}

/// bash joins a line that ends in a backslash to the next. This splits `entry` again where the
/// screen shows one. A wrong split would change only the layout, since a shell ignores a backslash
/// before a newline.
fn with_continuations(entry: &str, screen: &str) -> String {
    let (mut typed, mut rest) = (String::new(), entry);
    for shown in screen.lines() {
        let line = rest.split_inclusive('\n').next().unwrap_or_default();
        if shown.ends_with(line.trim_end()) {
            typed += line;
            rest = &rest[line.len()..];
        } else if let Some(stem) = shown.strip_suffix('\\') {
            // What was typed follows a prompt, which ends in a blank, or in a paste begins the row.
            let mut starts = [0]
                .into_iter()
                .chain(stem.match_indices(' ').map(|(at, _)| at + 1));
            let part =
                starts.find_map(|at| Some(&stem[at..]).filter(|part| line.starts_with(part)));
            if let Some(part) = part
                .filter(|part| !part.trim().is_empty() && !line[part.len()..].starts_with("\\\n"))
            {
                typed.extend([part, "\\\n"]);
                rest = &rest[part.len()..];
            }
        }
    }
    typed + rest
}

/// One word that `printf %b` turns back into `text`.
fn escape(text: &str) -> String {
    text.bytes().fold(String::new(), |mut word, byte| {
        let _ = match byte {
            b'!'..=b'~' if byte != b'\\' => word.write_char(byte.into()),
            _ => write!(word, "\\x{byte:02x}"),
        };
        word
    })
}

fn last(message: &Message) -> Option<(u64, String)> {
    let listing = message.text("history");
    numbered(listing.strip_suffix('\n')?)
        .map(|(number, text)| (number, without_stamp(text, message).to_owned()))
}

/// A read-only `HISTTIMEFORMAT` puts a time before each entry. The hook then sends a sample, whose
/// shape is taken off.
fn without_stamp<'a>(entry: &'a str, message: &Message) -> &'a str {
    let kinds: [fn(char) -> bool; 3] = [char::is_numeric, char::is_alphabetic, |c| c == ' '];
    let sample = message.text("stamp");
    let (mut sample, mut rest) = (sample.as_str(), entry);
    while let Some(first) = sample.chars().next() {
        // Numbers, names and padding vary in length. The last blanks do not: the command itself may
        // begin with one.
        let (shorter, after) = match kinds
            .iter()
            .find(|kind| kind(first))
            .filter(|_| !sample.trim().is_empty())
        {
            Some(kind) => (
                sample.trim_start_matches(kind),
                Some(rest.trim_start_matches(kind)),
            ),
            None => (&sample[first.len_utf8()..], rest.strip_prefix(first)),
        };
        let Some(after) = after else { return entry };
        sample = shorter;
        rest = after;
    }
    rest
}

/// Splits `  12  text`. A `*` after the number marks an entry that was edited.
fn numbered(line: &str) -> Option<(u64, &str)> {
    let line = line.trim_start_matches(' ');
    let (number, rest) = line.split_at(line.find(|c: char| !c.is_ascii_digit())?);
    Some((
        number.parse().ok()?,
        rest.strip_prefix([' ', '*'])?.strip_prefix(' ')?,
    ))
}

/// Splits the output of `history N`. A line begins an entry only if it has the next number.
fn entries(listing: &str) -> Vec<(u64, String)> {
    let mut entries: Vec<(u64, String)> = Vec::new();
    for line in listing.split_terminator('\n') {
        match (numbered(line), entries.last_mut()) {
            (Some((number, text)), None) => entries.push((number, text.to_owned())),
            (Some((number, text)), Some((before, _))) if number.checked_sub(1) == Some(*before) => {
                entries.push((number, text.into()))
            }
            (_, Some((_, text))) => text.extend(["\n", line]),
            (None, None) => {}
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_may_hold_lines_that_look_like_entries() {
        let listing = "    9   led by a blank\n   10* cat <<E\n    0  data\nE\n\n   11  ls\n";
        let expected = [
            (9, " led by a blank"),
            (10, "cat <<E\n    0  data\nE\n"),
            (11, "ls"),
        ];
        assert_eq!(
            entries(listing),
            expected.map(|(number, text)| (number, text.to_owned()))
        );
    }
}
