//! The lines at which someone may have typed, in memory that does not grow with the output.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::prompts::{self, Shape};
use crate::import::clip::{Clip, USUAL_ROOM};
use crate::import::syntax::Unfinished;
use crate::import::{Fault, MOST_STEPS};

/// Past this much output in all, each step keeps less.
const ROOM: usize = 16 << 20;
const KNOWN_PROMPTS: usize = 16;
/// How many entries back a line editor may return, and a status may belong.
const REACH: usize = 50;

/// Why a line is taken to begin with a prompt, from the weakest reason up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// Someone typed there, but the user's pattern does not match.
    #[default]
    Overruled,
    Shaped(Shape),
    Rested,
    /// A line editor was on.
    Edited,
    Zsh,
    Marked,
    /// The user's pattern matches.
    Pattern,
}

#[derive(Debug, Default)]
pub(super) struct Entry {
    /// What was printed between the last entry and this prompt.
    pub(super) above: Clip,
    /// Whether `above` is known to hold no upper line of the prompt.
    pub(super) is_exact: bool,
    pub(super) prompt: String,
    pub(super) text: String,
    pub(super) evidence: Evidence,
    pub(super) keys: usize,
    /// What of `text` was there as soon as the prompt was.
    pub(super) at_once: String,
    pub(super) is_abandoned: bool,
    pub(super) is_zsh: bool,
    /// Whether the shell said that it ran, by a mark or by setting the title.
    pub(super) is_announced: bool,
    pub(super) is_full_screen: bool,
    pub(super) exit: Option<i32>,
    /// Its first and last row, until the screen is cleared.
    pub(super) rows: Option<(usize, usize)>,
    pub(super) opened: Option<f64>,
    pub(super) entered: Option<f64>,
    pub(super) folder: Option<PathBuf>,
    pub(super) columns: u16,
}

impl Entry {
    /// Whether it came one key at a time.
    pub(super) fn is_typed(&self) -> bool {
        self.keys > 0
            && self.keys * 2 >= self.text.chars().count()
            && self.text.contains(char::is_alphanumeric)
    }

    /// Whether it is a shell's whatever else the file holds.
    pub(super) fn is_sure(&self) -> bool {
        self.evidence >= Evidence::Zsh
            || (self.evidence >= Evidence::Rested && prompts::ends_like_a_shell(&self.prompt))
    }
}

#[derive(Default)]
pub(super) struct Entries {
    list: Vec<Entry>,
    /// The latest prompts that were surely a shell's.
    known: VecDeque<String>,
    /// What the last entry's text leaves open.
    unfinished: Unfinished,
    held: usize,
    halvings: u32,
    has_editor: bool,
    has_typing: bool,
    has_job: bool,
}

impl Entries {
    pub(super) fn into_list(self) -> Vec<Entry> {
        self.list
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        if self.list.len() > MOST_STEPS {
            Err(Fault::TooManySteps)
        } else {
            Ok(())
        }
    }

    /// The length of the longest known prompt that `line` begins with.
    pub(super) fn known(&self, line: &str) -> Option<usize> {
        self.known
            .iter()
            .filter(|prompt| line.starts_with(*prompt))
            .map(String::len)
            .max()
    }

    /// Whether the last entry is an unfinished command that ends just above `row`.
    pub(super) fn goes_on_at(&self, row: usize) -> bool {
        let last = self
            .list
            .last()
            .filter(|last| !last.is_abandoned && self.unfinished.is_open());
        last.and_then(|last| last.rows)
            .is_some_and(|(_, end)| row > end && row <= end + 2)
    }

    fn continues(&self, entry: &Entry) -> bool {
        entry.rows.is_some_and(|(row, _)| self.goes_on_at(row))
            && (prompts::continuation(&entry.prompt).is_some()
                || entry.evidence >= Evidence::Edited && !self.known.contains(&entry.prompt))
    }

    /// Output that pauses, or looks like a prompt in a file whose prompts are plain to see, is just
    /// output.
    pub(super) fn is_worth_noting(&self, entry: &Entry) -> bool {
        let is_known = self
            .known
            .iter()
            .any(|known| known.trim_end() == entry.prompt.trim_end());
        self.continues(entry)
            || match entry.evidence {
                Evidence::Shaped(Shape::Bare) => self
                    .list
                    .first()
                    .is_none_or(|first| first.prompt == entry.prompt),
                Evidence::Shaped(shape) => {
                    self.known.is_empty()
                        || (is_known
                            && !self.has_editor
                            && (shape == Shape::Distinct
                                || entry.text.is_empty()
                                || !self.has_typing))
                }
                Evidence::Overruled => entry.is_typed(),
                Evidence::Rested => {
                    let is_first = self.list.is_empty() && prompts::is_whole(&entry.prompt);
                    let is_alike = || {
                        self.list
                            .first()
                            .is_some_and(|first| prompts::are_alike(&first.prompt, &entry.prompt))
                    };
                    entry.is_typed()
                        || entry.is_sure()
                        || is_first
                        || is_alike()
                        || prompts::is_console(&entry.prompt)
                        || prompts::is_question(&entry.prompt) && entry.text.is_empty()
                }
                _ => true,
            }
    }

    pub(super) fn push(&mut self, mut entry: Entry) {
        if self.continues(&entry)
            && let Some(last) = self.list.last_mut()
        {
            self.unfinished.feed(&entry.text);
            last.text.extend(["\n", &entry.text]);
            last.rows = last
                .rows
                .zip(entry.rows)
                .map(|((first, _), (_, end))| (first, end));
            last.is_abandoned = entry.is_abandoned;
            last.entered = entry.entered;
            return;
        }
        if entry.is_sure() && !entry.prompt.trim().is_empty() && !self.known.contains(&entry.prompt)
        {
            self.known.truncate(KNOWN_PROMPTS - 1);
            self.known.push_front(entry.prompt.clone());
        }
        self.has_editor = if entry.is_sure() {
            entry.evidence >= Evidence::Edited
        } else {
            self.has_editor
        };
        self.has_typing |= entry.is_typed();
        self.has_job |= entry.is_sure() && entry.text.ends_with('&') && !entry.text.ends_with("&&");
        self.unfinished = Unfinished::default();
        if !prompts::is_console(&entry.prompt) && !prompts::is_question(&entry.prompt) {
            self.unfinished.feed(&entry.text);
        }
        entry.above.shrink(USUAL_ROOM >> self.halvings);
        self.held += entry.above.held();
        self.list.push(entry);
        while self.held > ROOM {
            self.halvings += 1;
            self.list
                .iter_mut()
                .for_each(|entry| entry.above.shrink(USUAL_ROOM >> self.halvings));
            self.held = self.list.iter().map(|entry| entry.above.held()).sum();
        }
    }

    /// The cursor is back behind the prompt of an entry, as after a completion menu, so that line
    /// had not ended. Returns what was printed above it.
    pub(super) fn take_back(&mut self, row: usize, prompt: &str) -> Option<Clip> {
        let on_screen = self
            .list
            .iter()
            .rev()
            .take(REACH)
            .map_while(|entry| Some((entry, entry.rows?.0)));
        let (back, (entry, first)) = on_screen
            .enumerate()
            .find(|(_, (entry, _))| entry.is_sure())?;
        if first != row || entry.is_announced || !prompt.starts_with(&entry.prompt) {
            return None;
        }
        self.unfinished = Unfinished::default();
        self.list
            .drain(self.list.len() - back - 1..)
            .next()
            .map(|entry| entry.above)
    }

    /// Whether a command was sent to the background.
    pub(super) fn has_job(&self) -> bool {
        self.has_job
    }

    /// Takes the last entry for output, if nobody typed it. Returns its prompt, and all that was
    /// printed.
    pub(super) fn take_back_untyped(&mut self) -> Option<(String, Clip)> {
        let mut entry = self
            .list
            .pop_if(|last| last.keys == 0 && last.evidence == Evidence::Rested && last.is_sure())?;
        entry.above.push(format!("{}\n", entry.text).as_bytes());
        self.unfinished = Unfinished::default();
        Some((entry.prompt, entry.above))
    }

    pub(super) fn forget_rows(&mut self) {
        self.list
            .last_mut()
            .into_iter()
            .for_each(|last| last.rows = None);
    }

    pub(super) fn saw_full_screen(&mut self) {
        self.list
            .last_mut()
            .into_iter()
            .for_each(|last| last.is_full_screen = true);
    }

    pub(super) fn announce(&mut self, text: Option<&str>, by_mark: bool) {
        let Some(last) = self.list.last_mut() else {
            return;
        };
        last.is_announced = true;
        if by_mark && last.evidence >= Evidence::Shaped(Shape::Bare) {
            last.evidence = last.evidence.max(Evidence::Marked);
        }
        if let Some(text) = text.filter(|text| !text.trim().is_empty()) {
            text.trim_end().clone_into(&mut last.text);
        }
    }

    pub(super) fn ended(&mut self, status: Option<i32>) {
        let mut recent = self.list.iter_mut().rev().take(REACH);
        // After a comment, a shell repeats the status before it.
        if let Some(entry) = recent
            .find(|entry| entry.evidence >= Evidence::Marked)
            .filter(|entry| !entry.text.starts_with('#'))
        {
            entry.exit = entry.exit.or(status);
        }
    }
}
