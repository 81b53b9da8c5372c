//! Guesses: a number that was printed, the next number, the last tag, yesterday.
//!
//! One occasion cannot show that a guess is right. Until the person or a second recording confirms it, its flag is
//! required, and the refusal suggests the value.

use std::sync::LazyLock;

use regex::Regex;
use verifier::replay::Location;

use super::inputs::{as_name, is_replaced, kind_of};
use super::uses::Use;
use super::{Author, Guidance};
use crate::Result;
use crate::evidence::{beside, parents};
use crate::program::{Kind, Lookup, Output, Pick, Runner, Source, Step, Value};
use crate::report::{Reason, Ruling};
use crate::shell::Edge;
use crate::table::{Role, Trait};

static DIGITS: LazyLock<Regex> = LazyLock::new(|| Regex::new("[0-9]+").expect("a valid pattern"));
/// A word as the script's `word_number` splits them.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[0-9A-Za-z_]+([.-][0-9A-Za-z_]+)*").expect("a valid pattern"));

/// A value that a look-up gives on the start state, with the names for its flag.
type Guess = (Value, Vec<String>);

fn guess(kind: Kind, text: &str, lookup: Lookup, name: &str) -> Guess {
    let value = Value {
        guess: Some(lookup),
        ..Value::new(kind, text, Source::default())
    };
    (value, vec![name.to_owned()])
}

impl Author<'_> {
    pub(super) fn find_guesses(&mut self, guidance: Guidance) -> Result<()> {
        // Another recording confirms a guess if the same look-up gives another value there.
        let mut theirs = Vec::new();
        for other in guidance.others {
            theirs.extend(other.guesses()?.into_iter().map(|(value, _)| value));
        }
        for (mut value, names) in self.guesses()? {
            let is_same = |other: &Value| match (&other.guess, &value.guess) {
                (Some(Lookup::Printed { pick, .. }), Some(Lookup::Printed { pick: own, .. })) => {
                    pick == own
                }
                (other, own) => other == own && own.is_some(),
            };
            if theirs
                .iter()
                .any(|other| is_same(other) && other.recorded != value.recorded)
            {
                self.confirm(&mut value);
            }
            let is_short = value.recorded.len() < 3;
            let uses = self.places_of_guess(&value);
            match self.add_guess(
                Value {
                    is_placed: is_short || value.kind == Kind::Ref,
                    ..value.clone()
                },
                names,
            ) {
                Some(name) if is_short || value.kind == Kind::Ref => self.put(&name, &uses),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn add_guess(&mut self, mut value: Value, names: Vec<String>) -> Option<String> {
        if self.plan.confirmed.contains(&value.recorded) {
            self.confirm(&mut value);
        }
        // Whoever asks for the flag has denied the guess.
        value
            .guess
            .take_if(|_| self.plan.parameters.contains_key(&value.recorded));
        self.add(value, names)
    }

    fn confirm(&mut self, value: &mut Value) {
        value.source = match value.guess.take() {
            None => return,
            Some(Lookup::Printed { step, pick, .. }) => {
                let Some(source) = self
                    .program
                    .step(step)
                    .or(self.recorded.iter().find(|it| it.id == step))
                    .cloned()
                else {
                    return;
                };
                self.rule(
                    [&source],
                    Ruling::kept(Reason::Needed, "it prints a value that a later step needs"),
                );
                self.program
                    .insert(source.with(|step| step.output = Output::Captured));
                Source::Printed { step, pick }
            }
            Some(lookup) => Source::Found(lookup),
        };
    }

    pub(super) fn is_guessed(&self, text: &str) -> Result<bool> {
        Ok(self
            .guesses()?
            .iter()
            .any(|(value, _)| Edge::Version.is_in(&value.recorded, text)))
    }

    fn guesses(&self) -> Result<Vec<Guess>> {
        let (spellings, files) = (self.spellings(), self.edited_files()?);
        let mut all: Vec<Guess> =
            [self.next_numbers(), self.last_tags(), self.printed(&files)].concat();
        let is_certain = |text: &str| {
            let is_old = |version: &str| is_replaced(version, &files);
            spellings.are_in(text)
                || is_old(text)
                || text
                    .find(char::is_numeric)
                    .is_some_and(|at| is_old(&text[at..]))
        };
        all.retain(|(value, _)| !is_certain(&value.recorded) && self.example.is_some());
        Ok(all)
    }

    fn places_of_guess(&self, value: &Value) -> Vec<Use> {
        let mut uses = match value.kind {
            Kind::Ref => self.uses_as_ref(&value.recorded),
            _ => self.uses(&value.recorded, value.edge()),
        };
        uses.retain(|it| match value.guess.as_ref().or(value.source.lookup()) {
            Some(Lookup::Highest { start, .. }) => it.file.is_some() && it.before.ends_with(start),
            // Where to begin is a part of the layout, unless a search printed that line's number.
            _ => !it.is_layout() || it.lead == "+",
        });
        uses
    }

    /// The number in a new file's name that is one more than its siblings' highest, and that highest number too.
    fn next_numbers(&self) -> Vec<Guess> {
        let mut found = Vec::new();
        let name = |at: &Location| {
            at.path()
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        for change in self
            .program
            .changes()
            .iter()
            .filter(|change| change.creates())
        {
            let own = name(&change.at);
            // Eight digits are a date, unless they are padded.
            let Some(digits) = DIGITS
                .find(&own)
                .filter(|it| it.len() < 8 || it.as_str().starts_with('0'))
            else {
                continue;
            };
            let start = &own[..digits.start()];
            let number = |at: Location| {
                DIGITS
                    .find(name(&at).strip_prefix(start)?)
                    .filter(|it| it.start() == 0)?
                    .as_str()
                    .parse::<u64>()
                    .ok()
            };
            let highest = self.siblings(&change.at).filter_map(number).max();
            let is_typed = self.program.steps.iter().any(|step| {
                step.evidence
                    .named
                    .iter()
                    .any(|at| at.is_within(&change.at))
            });
            let Some(highest) =
                highest.filter(|highest| is_typed && digits.as_str().parse() == Ok(highest + 1))
            else {
                continue;
            };
            let width = if digits.as_str().starts_with('0') {
                digits.len()
            } else {
                0
            };
            let folder = parents(&change.at)
                .next()
                .unwrap_or_else(|| beside(&change.at, ""));
            for (plus, flag) in [(1, "number"), (0, "last-number")] {
                let text = format!("{:0width$}", highest + u64::from(plus));
                let lookup = Lookup::Highest {
                    folder: folder.clone(),
                    start: start.to_owned(),
                    width,
                    plus,
                };
                found.extend(
                    (plus == 1 || text.len() > 2).then(|| guess(Kind::Number, &text, lookup, flag)),
                );
            }
        }
        found
    }

    /// A tag that begins a range, or that a task names which makes a new one, may be the last of its kind.
    fn last_tags(&self) -> Vec<Guess> {
        let mut changes = self
            .program
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes);
        let makes_tag = changes
            .any(|change| change.creates() && change.at.path().starts_with(".git/refs/tags"));
        let starts_range = |tag: &str| {
            self.program
                .steps
                .iter()
                .any(|step| step.line().text.contains(&format!("{tag}..")))
        };
        let last = |tag: &String| {
            let start = tag[..tag.find(char::is_numeric)?].to_owned();
            let is_last = (makes_tag || starts_range(tag)) && !self.uses_as_ref(tag).is_empty();
            is_last.then(|| guess(Kind::Ref, tag, Lookup::LatestTag { start }, "last-tag"))
        };
        self.refs("tags").iter().filter_map(last).collect()
    }

    /// The words with a digit that a step printed before the person typed them.
    fn printed(&self, files: &[super::edits::File]) -> Vec<Guess> {
        let mut found: Vec<Guess> = Vec::new();
        for step in self
            .program
            .steps
            .iter()
            .filter(|step| step.role > Role::Look || step.is_answer())
        {
            let words = step
                .line()
                .parsed
                .words
                .iter()
                .filter(|word| !word.text.contains("://") || step.is_stood_in());
            let swaps = files
                .iter()
                .filter(|file| file.step == step.id)
                .flat_map(|file| &file.changes.swaps);
            let texts = words
                .map(|word| &word.text)
                .filter(|_| !step.is_edit())
                .chain(swaps.map(|swap| &swap.new));
            let tokens = texts
                .flat_map(|text| WORD.find_iter(text).chain(DIGITS.find_iter(text)))
                .map(|token| token.as_str());
            for text in tokens.filter(|token| token.contains(|c: char| c.is_ascii_digit())) {
                let is_new = found.iter().all(|(known, _)| known.recorded != text);
                found.extend(self.copied(text, step).filter(|_| is_new));
            }
        }
        found
    }

    fn copied(&self, text: &str, step: &Step) -> Option<Guess> {
        let earlier: Vec<&Step> = self
            .recorded
            .iter()
            .take_while(|earlier| earlier.id < step.id)
            .collect();
        let untyped = earlier
            .iter()
            .copied()
            .take_while(|it| !Edge::Number.is_in(&it.line().text, text));
        let sources: Vec<&Step> = untyped
            .filter(|it| it.worked() && Edge::Number.is_in(&it.evidence.output, text))
            .collect();
        let picked = sources
            .iter()
            .rev()
            .find_map(|it| Some((*it, Some(pick(&it.evidence.output, text)?))));
        let (source, pick) = picked.or(sources.first().map(|source| (*source, None)))?;
        let (output, label) = (
            &source.evidence.output,
            label(&source.evidence.output, text),
        );
        // One digit is on every screen. It counts only if the last look gave it first, or under a label in a service's reply.
        let stands_out = pick == Some(Pick::Word(1))
            || pick.is_some() && label.is_some() && source.calls.are_played();
        let is_telling =
            text.len() > 1 || stands_out && earlier.last()?.id == source.id && text > "1";
        let uses = self.uses_in(step, text, Edge::Number);
        let is_old_file = |it: &Use| {
            it.file
                .as_ref()
                .is_some_and(|file| self.at_start(file).is_some())
        };
        if !is_telling
            || !step.is_edit()
                && uses
                    .iter()
                    .all(|it| is_old_file(it) || it.is_layout() && it.lead != "+")
        {
            return None;
        }
        let kind = Some(kind_of(text))
            .filter(|kind| matches!(kind, Kind::Number | Kind::Version))
            .unwrap_or(Kind::Id);
        // What a change is done to, such as a process to end, is never picked from a service's reply unseen.
        let is_picked_by_eye = source.is_stood_in() && step.needs_consent();
        let mut value = Value::new(kind, text, Source::default());
        match pick.filter(|_| self.can_repeat(source) && !is_picked_by_eye) {
            Some(pick) => {
                let is_first =
                    self.program.steps.iter().all(|it| it.id > source.id) && !source.is_stood_in();
                let look = is_first.then(|| source.line().text.clone());
                value.guess = Some(Lookup::Printed {
                    step: source.id,
                    look,
                    pick,
                });
            }
            None if step.is_stood_in() || text.len() > 2 && source.is_stood_in() => {
                value.kind = Kind::Id
            }
            None => return None,
        }
        let mut names = self.names_for(&value, text, &uses, &[]);
        let plainest = names.pop();
        let by_program = source
            .key()
            .and_then(|key| as_name(&format!("{key} {}", kind.noun())));
        let line = output
            .starts_with(&format!("{text}:"))
            .then(|| "line".to_owned());
        Some((
            value,
            line.into_iter()
                .chain(names)
                .chain(label)
                .chain(plainest)
                .chain(by_program)
                .collect(),
        ))
    }

    /// Whether the script can run `source` again for its value: it is a look in a folder that the script goes to.
    fn can_repeat(&self, source: &Step) -> bool {
        let before = self.program.steps.iter().rfind(|step| step.id < source.id);
        let folder = before.map_or(&self.program.roots.first_folder, |step| {
            &step.evidence.ends_in
        });
        let is_read =
            source.runner == Runner::Download && !source.is_mocked() && !self.program.runbook;
        *folder == source.evidence.cwd
            && (!source.is_stood_in() || is_read)
            && !source.leaves_a_trace()
            && !source.has(Trait::Idle)
            && self
                .program
                .step(source.id)
                .is_none_or(|kept| is_read && kept.output == Output::Shown)
    }
}

/// The name for `text` by what `output` calls it: the word before its colon, or the heading of its column.
fn label(output: &str, text: &str) -> Option<String> {
    let line = output.lines().find(|line| Edge::Number.is_in(line, text))?;
    let before = line[..line.find(text)?]
        .trim_end()
        .strip_suffix([':', '='])
        .and_then(as_name);
    before.or_else(|| as_name(heading_above(output, text)?))
}

/// The heading of the column in which `text` stands, if `output` is a table.
pub(crate) fn heading_above<'a>(output: &'a str, text: &str) -> Option<&'a str> {
    let cells = |line: &'a str| {
        if line.contains('|') {
            line.split('|').collect()
        } else {
            line.split_whitespace().collect::<Vec<_>>()
        }
    };
    let row = output
        .lines()
        .skip(1)
        .find(|line| Edge::Number.is_in(line, text))?;
    let at = cells(row)
        .iter()
        .position(|cell| Edge::Number.is_in(cell, text))?;
    cells(output.lines().next()?)
        .get(at)
        .map(|name| name.trim())
}

fn pick(output: &str, text: &str) -> Option<Pick> {
    let lines: Vec<&str> = output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    if let [line] = lines[..] {
        let words = line
            .split(|c: char| !c.is_ascii_alphanumeric() && !"._+-".contains(c))
            .filter(|word| !word.is_empty());
        return words
            .into_iter()
            .position(|word| word == text)
            .map(|at| Pick::Word(at + 1));
    }
    // Of several lines, only one that a label leads up to can be found again.
    let (line, range) = lines
        .iter()
        .find_map(|line| Some((line, Edge::Number.matches(line, text).next()?)))?;
    let start = &line[..range.start];
    let is_label = start.trim_end().ends_with([':', '='])
        && !start.contains(|c: char| c.is_ascii_digit())
        && lines
            .iter()
            .filter(|other| other.starts_with(start))
            .count()
            == 1;
    is_label.then(|| Pick::After(start.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_value_is_found_again_only_by_its_place_in_one_line_or_by_its_label() {
        assert_eq!(pick("  12 rows\n", "12"), Some(Pick::Word(1)));
        assert_eq!(
            pick("Files: 3\nTotal: 12\n", "12"),
            Some(Pick::After("Total: ".into()))
        );
        assert_eq!(pick("a 3\nb 12\n", "12"), None);
        assert_eq!(pick("id: 3\nid: 12\n", "12"), None);
    }
}
