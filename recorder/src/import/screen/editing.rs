//! Follows a line from its prompt to its Enter.

use super::entries::{Entry, Evidence};
use super::grid::{SCROLLBACK, Shown};
use super::prompts::{self, Shape};
use super::{Editor, PROMPT_LINES, Screen};

/// After this many seconds, a rest is no mere gap between two parts of a prompt.
const LONG_REST: f64 = 0.1;

/// A fast typist's keys may come out together.
const KEYS_AT_ONCE: usize = 3;

/// A line on which the cursor has rested.
#[derive(Debug, Default)]
pub(super) struct Open {
    pub(super) row: usize,
    prompt: String,
    /// What stood to the right of the cursor at first.
    right: String,
    /// What stood between the prompt and the cursor at the last rest.
    typed: String,
    /// What of that was there as soon as the prompt was.
    at_once: String,
    /// How much of it came key by key.
    keys: usize,
    /// The prompt that stands further up, if a background job has printed since.
    displaced: Option<String>,
    is_firm: bool,
    is_zsh: bool,
    pub(super) is_redrawn: bool,
    pub(super) is_abandoned: bool,
    /// Where its prompt begins in the output, and whether the shell showed that.
    begins: (usize, bool),
    opened: Option<f64>,
}

/// A line that was ended, cut into its prompt and the rest.
struct Cut {
    row: usize,
    shown: Shown,
    at: usize,
    evidence: Evidence,
}

impl Screen<'_> {
    pub(super) fn rest(&mut self, pause: f64) {
        if self.grid.is_alternate() || self.grid.column() == 0 {
            return;
        }
        let (row, shown) = self.grid.line();
        let left = &shown.text[..shown.cursor.unwrap_or(0)];
        if left.chars().count() == 1
            && left.contains(char::is_alphanumeric)
            && self.resume_below_job(row)
        {
            return;
        }
        let mut before = self.open.take();
        if let Some(open) = &mut before {
            // Some themes add the branch when git has answered.
            let grew = open.is_redrawn
                && !prompts::ends_in_sign(&open.prompt)
                && left
                    .strip_suffix(&open.typed)
                    .is_some_and(|prompt| prompt.ends_with(' ') && prompt != open.prompt);
            let typed = left.strip_prefix(&open.prompt).filter(|_| !grew);
            let is_elsewhere = self.editor != Editor::Off && open.is_firm && row > open.row;
            if let Some(typed) = typed.filter(|_| {
                row == open.row || (self.editor != Editor::Off && !open.prompt.is_empty())
            }) {
                let new = typed
                    .strip_prefix(&open.typed)
                    .map_or(0, |new| new.chars().count());
                open.keys += if new == 1 || (new <= KEYS_AT_ONCE && !open.typed.is_empty()) {
                    new
                } else {
                    0
                };
                open.is_firm |= pause >= LONG_REST || open.keys > 1;
                open.row = row;
                open.typed = typed.to_owned();
                open.is_redrawn = false;
            }
            if open.row == row && typed.is_some()
                || is_elsewhere
                    && self
                        .grid
                        .read(open.row, open.row)
                        .text
                        .starts_with(open.prompt.trim_end())
            {
                self.open = before;
                return;
            }
        }
        let typed = before.as_ref().map_or("", |open| &open.typed);
        let at = left
            .strip_suffix(typed)
            .filter(|_| !typed.is_empty())
            .map_or_else(|| self.prompt_length(left), str::len);
        self.open_at(row, &shown, at, before);
        self.open
            .iter_mut()
            .for_each(|open| open.is_firm |= pause >= LONG_REST);
    }

    /// A background job printed behind a prompt, and the first key of the command stands on a row
    /// of its own.
    fn resume_below_job(&mut self, row: usize) -> bool {
        if !self.entries.has_job()
            || self
                .open
                .as_ref()
                .is_some_and(|open| open.keys > 0 || open.row == row)
        {
            return false;
        }
        let prompt = self.open.take().map(|open| open.prompt).or_else(|| {
            let (prompt, mut printed) = self.entries.take_back_untyped()?;
            printed.append(&self.printed);
            self.line_start += printed.len() - self.printed.len();
            self.printed = printed;
            Some(prompt)
        });
        let (begins, opened) = ((self.line_start, true), self.time);
        self.open = prompt.map(|prompt| Open {
            row,
            displaced: Some(prompt),
            is_firm: true,
            begins,
            opened,
            ..Open::default()
        });
        self.open.is_some()
    }

    /// How much of the text before a resting cursor is the prompt. Keys that were typed ahead are
    /// there at once.
    fn prompt_length(&self, left: &str) -> usize {
        // A program that feigns typing prints the first key with the prompt, and `cat` has no
        // prompt at all.
        let but_one = left.floor_char_boundary(left.len().saturating_sub(1));
        if prompts::shape(left).is_some_and(|(_, at)| at == but_one)
            || (but_one == 0 && !prompts::is_whole(left))
        {
            return but_one;
        }
        let known = self
            .entries
            .known(left)
            .filter(|at| prompts::ends_like_a_shell(&left[..*at]));
        let shaped = || {
            prompts::shape(left)
                .filter(|_| !prompts::is_whole(left) || self.time.is_none())
                .map(|(_, at)| at)
        };
        known
            .filter(|_| !prompts::ends_like_a_shell(left))
            .or_else(shaped)
            .unwrap_or(left.len())
    }

    /// The shell says that its prompt ends at the cursor.
    pub(super) fn anchor_here(&mut self) {
        let ((row, shown), before) = (self.grid.line(), self.open.take());
        self.open_at(row, &shown, shown.cursor.unwrap_or(0), before);
        self.open.iter_mut().for_each(|open| open.is_firm = true);
    }

    fn open_at(&mut self, row: usize, shown: &Shown, at: usize, before: Option<Open>) {
        let (prompt, cursor) = (&shown.text[..at], shown.cursor.unwrap_or(at));
        if prompt.trim().is_empty() && !self.is_marked && (at > 0 || self.editor != Editor::Off) {
            return;
        }
        let fresh = || Open {
            begins: self.begins(),
            opened: self.time,
            ..Open::default()
        };
        let mut open = before
            .filter(|open| open.is_firm && self.editor != Editor::Off)
            .unwrap_or_else(fresh);
        if let Some(printed) = self.entries.take_back(row, prompt) {
            open.begins = (printed.len(), true);
            self.printed = printed;
            self.line_start = open.begins.0;
            self.prompt_start = None;
        }
        let right = shown.text[cursor..].to_owned();
        let is_firm = open.is_firm || prompts::ends_like_a_shell(prompt);
        open.keys += usize::from(open.keys == 0 && cursor == at + 1);
        let (prompt, typed) = (prompt.to_owned(), shown.text[at..cursor].to_owned());
        self.open = Some(Open {
            row,
            prompt,
            right,
            at_once: typed.clone(),
            typed,
            is_firm,
            is_redrawn: false,
            ..open
        });
    }

    fn begins(&self) -> (usize, bool) {
        let start = self
            .editor_start
            .filter(|_| self.editor != Editor::Off)
            .or(self.recent_prompt_start());
        start.map_or((self.line_start, false), |offset| (offset, true))
    }

    pub(super) fn editor_on(&mut self) {
        if let Editor::Closing(row) = self.editor {
            self.editor = Editor::On(row);
            return;
        }
        // An edited cast may have lost the end of the last command.
        if let Some(row) = self
            .open
            .as_ref()
            .filter(|open| open.keys > 0)
            .map(|open| open.row)
        {
            if self.editor != Editor::Off && row < self.grid.row() && self.grid.column() == 0 {
                self.enter(row);
            } else if self.editor != Editor::Off {
                return;
            }
        }
        let is_zsh = self.grid.column() > 0
            && self.recent_prompt_start().is_some()
            && self
                .erased_at
                .is_some_and(|newlines| self.newlines - newlines <= PROMPT_LINES);
        if is_zsh || self.is_marked && self.open.is_some() {
            self.anchor_here();
            self.open.iter_mut().for_each(|open| open.is_zsh = is_zsh);
        } else if !prompts::ends_like_a_shell(&self.grid.line().1.text) {
            // Otherwise the prompt was drawn first, with no sign of it.
            self.open = None;
            self.prompt_begins();
        }
        self.editor = Editor::On(self.grid.line_start(self.grid.row()));
        self.editor_start = self.recent_prompt_start();
    }

    pub(super) fn editor_off(&mut self) {
        let Editor::On(since) = self.editor else {
            return;
        };
        let row = self.grid.row();
        let first = self.open.as_ref().map_or(since, |open| open.row);
        let has_left = self.grid.column() == 0
            && row > 0
            && (row != first || self.grid.read(row, row).text.is_empty());
        if has_left {
            self.enter(row - 1);
        } else {
            self.editor = Editor::Closing(since);
        }
    }

    pub(super) fn awaits_prompt(&self) -> bool {
        self.editor != Editor::Off && self.open.as_ref().is_none_or(|open| !open.is_firm)
    }

    /// zsh leaves its line without a newline if it has used the row below.
    pub(super) fn moved_down(&mut self) {
        let row = self.grid.row();
        if matches!(self.editor, Editor::Closing(_))
            && self.grid.read(row, row).text.trim().is_empty()
        {
            self.enter(row.saturating_sub(1));
        }
    }

    /// A prompt mark says that a command runs from here on.
    pub(super) fn running(&mut self, text: Option<&str>) {
        self.editor_off();
        if self.editor != Editor::Off || self.open.is_some() {
            self.enter(self.grid.row());
        }
        if self.is_marked && text.is_some() {
            self.note(
                Entry {
                    evidence: Evidence::Marked,
                    ..Entry::default()
                },
                self.begins(),
            );
        }
        self.is_marked = false;
        self.entries
            .announce(text.filter(|_| self.pattern.is_none()), true);
    }

    pub(super) fn cleared(&mut self) {
        self.entries.forget_rows();
        let top = self.grid.top();
        self.open.iter_mut().for_each(|open| open.row = top);
        if self.editor != Editor::Off {
            self.editor = Editor::On(top);
        }
    }

    pub(super) fn newline(&mut self) {
        match self.editor {
            Editor::On(since) if self.grid.row() < since + SCROLLBACK => {}
            Editor::On(_) => (self.editor, self.open) = (Editor::Off, None),
            Editor::Off
                if !(self.open.is_some()
                    || self.may_hold_prompt
                    || self.is_marked
                    || self.pattern.is_some()) => {}
            Editor::Off | Editor::Closing(_) => self.enter(self.grid.row()),
        }
    }

    /// The prompt at which the file ends is no output of the last command.
    pub(super) fn end_at_last_prompt(&mut self) {
        self.rest(LONG_REST);
        match &mut self.open {
            Some(open) => open.is_abandoned = true,
            None => {
                return self
                    .printed
                    .truncate(self.recent_prompt_start().unwrap_or(usize::MAX));
            }
        }
        self.enter(self.grid.row());
    }

    /// Ends the line whose last row is `last`.
    fn enter(&mut self, last: usize) {
        let begins = self.begins();
        let editor = std::mem::take(&mut self.editor);
        let open = self.open.take();
        let first = match editor {
            Editor::Off => last,
            Editor::On(since) | Editor::Closing(since) => open
                .as_ref()
                .map_or(since, |open| open.row)
                .clamp(last.saturating_sub(SCROLLBACK), last),
        };
        let first = self.grid.line_start(first);
        let Some(mut cut) = self.cut(first, last, open.as_ref()) else {
            self.prompt_start = self.prompt_start.filter(|_| editor == Editor::Off);
            return;
        };

        let open = open.unwrap_or_else(|| Open {
            begins,
            ..Open::default()
        });
        cut.evidence = cut.evidence.max(match editor {
            _ if self.pattern.is_some() => cut.evidence,
            _ if self.is_marked => Evidence::Marked,
            _ if open.is_zsh => Evidence::Zsh,
            Editor::Off => cut.evidence,
            Editor::On(_) | Editor::Closing(_) => Evidence::Edited,
        });
        let prompt = open
            .displaced
            .clone()
            .unwrap_or_else(|| cut.shown.text[..cut.at].to_owned());
        let text = typed(&cut, &open);
        let is_abandoned = open.is_abandoned || text.ends_with("^C");
        let entry = Entry {
            prompt,
            text,
            is_abandoned,
            is_zsh: open.is_zsh,
            keys: open.keys,
            evidence: cut.evidence,
            opened: open.opened,
            ..Entry::default()
        };
        let entry = Entry {
            rows: Some((cut.row, last)),
            at_once: open.at_once,
            ..entry
        };
        if self.entries.is_worth_noting(&entry) {
            self.note(entry, open.begins);
        }
    }

    fn note(&mut self, entry: Entry, (begins, is_exact): (usize, bool)) {
        let mut above = std::mem::take(&mut self.printed);
        above.truncate(begins);
        let entered = self.time;
        let folder = self.folder.clone();
        let columns = self.grid.columns();
        self.entries.push(Entry {
            above,
            is_exact,
            entered,
            folder,
            columns,
            ..entry
        });
        self.line_start = 0;
        self.prompt_start = None;
        self.erased_at = None;
        self.is_marked = false;
        self.has_printed = false;
    }

    /// Finds the prompt among the rows that the editor used. Completion may have drawn it again
    /// further down.
    fn cut(&mut self, first: usize, last: usize, open: Option<&Open>) -> Option<Cut> {
        let mut best: Option<(u8, usize, usize, Evidence)> = None;
        for row in first..=last {
            if row != first && self.grid.line_start(row) != row {
                continue;
            }
            let line = self.grid.read(row, last.min(row + 2)).text;
            if let Some((rank, at, evidence)) =
                self.prompt_of(line.lines().next().unwrap_or_default(), row, open)
                && best.is_none_or(|(best, ..)| rank >= best)
            {
                best = Some((rank, row, at, evidence));
            }
        }
        let (_, row, at, evidence) = best?;
        let shown = self.grid.read(row, last);
        let at = shown
            .text
            .floor_char_boundary(at.min(shown.text.find('\n').unwrap_or(usize::MAX)));
        Some(Cut {
            row,
            shown,
            at,
            evidence,
        })
    }

    /// How sure it is that `line` begins with a prompt, that prompt's length, and what shows it.
    fn prompt_of(
        &self,
        line: &str,
        row: usize,
        open: Option<&Open>,
    ) -> Option<(u8, usize, Evidence)> {
        // The space that ends a prompt is not on the screen when nothing follows it.
        let padded = format!("{line} ");
        let rested =
            open.filter(|open| padded.starts_with(&open.prompt) || line == open.prompt.trim_end());
        let rested = rested
            .filter(|open| !open.prompt.is_empty() || open.row == row)
            .map(|open| open.prompt.len());
        if let Some(pattern) = self.pattern {
            let whole = rested.filter(|at| {
                padded
                    .get(..*at)
                    .is_some_and(|prompt| pattern.is_match(prompt))
            });
            if let Some(at) = pattern.find(&padded).map(|found| found.end()).or(whole) {
                return Some((9, at, Evidence::Pattern));
            }
        }
        if let Some(at) = prompts::continuation(line).filter(|_| self.entries.goes_on_at(row)) {
            return Some((8, at, Evidence::Rested));
        }
        if let Some(at) = rested {
            let theme = prompts::shape(line)
                .filter(|(shape, _)| *shape == Shape::Distinct && line.contains("git:("));
            let at = theme.map_or(at, |(_, end)| end.max(at));
            return Some((
                7,
                at,
                if self.pattern.is_some() {
                    Evidence::Overruled
                } else {
                    Evidence::Rested
                },
            ));
        }
        if self.pattern.is_some() {
            return None;
        }
        // Some themes swap their prompt for a short one when Enter is pressed.
        let typed = open.filter(|open| open.keys > 0 && !open.typed.trim().is_empty());
        let known = self.entries.known(&padded);
        let kept = typed
            .and_then(|open| line.trim_end().strip_suffix(open.typed.trim_end()))
            .map(str::len);
        let kept = kept.map(|at| (6, known.unwrap_or(at), Evidence::Rested));
        let shaped =
            || prompts::shape(line).map(|(shape, at)| (shape as u8, at, Evidence::Shaped(shape)));
        kept.or_else(|| {
            known
                .filter(|at| prompts::shape(line).is_none_or(|(_, end)| end <= *at))
                .map(|at| {
                    (
                        5,
                        at,
                        Evidence::Shaped(if at > 2 {
                            Shape::Distinct
                        } else {
                            Shape::Usual
                        }),
                    )
                })
        })
        .or_else(shaped)
    }
}

/// What was typed, without what the shell drew around it.
fn typed(cut: &Cut, open: &Open) -> String {
    let Cut { shown, at, .. } = cut;
    let is_suggestion = |grey: &usize| {
        *grey > *at && *grey >= at + open.typed.len() && !shown.text[*grey..].starts_with('#')
    };
    let text = &shown.text[*at..shown.grey.filter(is_suggestion).unwrap_or(shown.text.len())];
    // A right-hand prompt, or old output that the prompt was drawn over.
    let was_there = |rest: &&str| rest.trim().len() > 2 && open.right.ends_with(rest.trim());
    let text = text
        .strip_prefix(&open.typed)
        .filter(was_there)
        .map_or(text, |_| &open.typed);
    let text = text
        .trim_end()
        .strip_suffix(open.right.trim())
        .filter(|rest| rest.ends_with("  "))
        .unwrap_or(text);
    // fish sets further lines under the first.
    let indent = format!(
        "\n{}",
        " ".repeat(unicode_width::UnicodeWidthStr::width(&shown.text[..*at]))
    );
    let is_indented =
        text.trim_end().matches('\n').count() == text.trim_end().matches(&indent).count();
    let text = if is_indented {
        text.replace(&indent, "\n")
    } else {
        text.to_owned()
    };
    text.trim_end().to_owned()
}
