//! Reads commands off a terminal's screen.
//!
//! [`Screen`] follows the output and notes each line at which someone may have typed; [`judge`]
//! then decides, with the whole file in view, which of those were a shell's. What the shell says
//! outright counts most: prompt marks, and the bracketed paste mode that is on while its line
//! editor runs. Next comes timing: the cursor rests where a prompt ends. The look of a prompt
//! counts least. A line is read as it stands when Enter is pressed, so editing leaves no trace.

mod editing;
mod entries;
mod escapes;
mod grid;
mod judge;
mod marks;
mod prompts;

use std::path::PathBuf;

use jiff::Timestamp;
use regex::Regex;

use self::editing::Open;
use self::entries::Entries;
use self::escapes::{Splitter, Token};
use self::grid::Grid;
use self::marks::Mark;
use super::clip::Clip;
use super::{Fault, Transcript};

/// Output that pauses for this many seconds is waiting for someone, even if that is a program that
/// types.
const REST: f64 = 0.004;
/// A prompt has at most this many lines above the one that is typed on.
const PROMPT_LINES: usize = 3;

/// The state of the shell's line editor, as bracketed paste mode shows it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Editor {
    #[default]
    Off,
    /// It has been on since this row.
    On(usize),
    /// It was turned off within the line. A newline follows in zsh; fish may turn it on again.
    Closing(usize),
}

/// A place in the output since the last entry.
#[derive(Debug, Clone, Copy, Default)]
struct Place {
    offset: usize,
    newlines: usize,
}

pub(super) struct Screen<'a> {
    pattern: Option<&'a Regex>,
    splitter: Splitter,
    grid: Grid,
    /// Seconds since the file began. None in a file without times.
    time: Option<f64>,
    editor: Editor,
    open: Option<Open>,
    entries: Entries,
    /// What was printed since the last entry, less what went to the alternate screen.
    printed: Clip,
    newlines: usize,
    line_start: usize,
    /// Where the next prompt began, if the shell showed that.
    prompt_start: Option<Place>,
    /// The same when the line editor came on. A list of completions may have followed since.
    editor_start: Option<usize>,
    /// The value of `newlines` when the screen was last erased from the start of a row down, as zsh
    /// does for a prompt.
    erased_at: Option<usize>,
    last_mark: Option<Mark>,
    is_marked: bool,
    may_hold_prompt: bool,
    has_printed: bool,
    has_keys: bool,
    folder: Option<PathBuf>,
}

impl<'a> Screen<'a> {
    pub(super) fn new(columns: u16, rows: u16, pattern: Option<&'a Regex>) -> Self {
        Self {
            pattern,
            splitter: Splitter::default(),
            grid: Grid::new(columns, rows),
            time: None,
            editor: Editor::Off,
            open: None,
            entries: Entries::default(),
            printed: Clip::default(),
            newlines: 0,
            line_start: 0,
            prompt_start: None,
            editor_start: None,
            erased_at: None,
            last_mark: None,
            is_marked: false,
            may_hold_prompt: false,
            has_printed: false,
            has_keys: false,
            folder: None,
        }
    }

    /// What follows was printed at `time`.
    pub(super) fn advance(&mut self, time: f64) {
        if let Some(pause) = self
            .time
            .map(|before| time - before)
            .filter(|pause| *pause >= REST)
        {
            self.rest(pause);
        }
        self.time = Some(time);
    }

    pub(super) fn print(&mut self, bytes: &[u8]) -> Result<(), Fault> {
        let mut splitter = std::mem::take(&mut self.splitter);
        splitter.feed(bytes, |token| self.token(token));
        self.splitter = splitter;
        self.entries.check()
    }

    /// Keystrokes are not kept. They only show a Ctrl-C, which zsh does not echo.
    pub(super) fn keys(&mut self, keys: &str) {
        self.has_keys = true;
        if let Some(open) = &mut self.open {
            open.is_abandoned |= keys.contains('\x03');
        }
    }

    pub(super) fn resize(&mut self, columns: u16, rows: u16) {
        self.grid.resize(columns, rows);
    }

    /// `began` is when the file's time 0 was.
    pub(super) fn finish(mut self, began: Option<Timestamp>, transcript: &mut Transcript) {
        self.end_at_last_prompt();
        let entries = self.entries.into_list();
        judge::steps(entries, &self.printed, self.has_keys, began, transcript);
    }

    fn token(&mut self, token: Token) {
        let was_alternate = self.grid.is_alternate();
        match token {
            Token::Text(bytes) | Token::Control(bytes) if was_alternate => self.grid.process(bytes),
            Token::Newline if was_alternate => self.grid.process(b"\n"),
            Token::Osc(_) if was_alternate => {}
            Token::Text(text) => {
                // fish marks the end of output in this way, and zsh with a `%` in reverse video.
                if text == "⏎".as_bytes()
                    || (matches!(text, b"%" | b"#") && self.printed.ends_with(b"\x1b[1m\x1b[7m"))
                {
                    self.prompt_begins();
                }
                self.may_hold_prompt = self.may_hold_prompt || prompts::may_hold_one(text);
                self.has_printed = self.has_printed || text.iter().any(|byte| *byte > b' ');
                self.printed.push(text);
                self.grid.process(text);
            }
            Token::Newline => {
                self.printed.push(b"\n");
                self.newline();
                // Files that went through git or an editor have lost the carriage return.
                self.grid.process(b"\r\n");
                self.newlines += 1;
                self.line_start = self.printed.len();
                self.may_hold_prompt = false;
            }
            Token::Control(sequence) => self.control(sequence),
            Token::Osc(payload) => marks::read(payload)
                .into_iter()
                .for_each(|mark| self.mark(mark)),
        }
    }

    fn control(&mut self, sequence: &[u8]) {
        let at_row_start = self.grid.column() == 0;
        match &sequence[1..] {
            b"[?2004h" => self.editor_on(),
            b"[?2004l" => self.editor_off(),
            b"[2J" | b"c" => self.cleared(),
            b"[J" | b"[0J" if at_row_start => {
                if self.printed.ends_with(b"\x1b[H") {
                    self.cleared();
                }
                self.erased_at = Some(self.newlines);
                let row = self.grid.row();
                self.open
                    .iter_mut()
                    .for_each(|open| open.is_redrawn |= open.row >= row);
                // zsh resets its attributes in just this way before a prompt.
                if self.printed.ends_with(b"\x1b[27m\x1b[24m") {
                    self.prompt_begins();
                }
            }
            // Without times, the best sign of a prompt's end is that zsh and fish erase the rest of
            // its row.
            b"[K"
                if self.time.is_none()
                    && self.awaits_prompt()
                    && !self.printed.ends_with(b"\x08") =>
            {
                self.rest(REST)
            }
            _ => {}
        }
        self.grid.process(sequence);
        if self.grid.is_alternate() {
            self.entries.saw_full_screen();
        } else {
            self.printed.push(sequence);
        }
        if sequence.starts_with(b"\x1b[") && sequence.ends_with(b"B") {
            self.moved_down();
        }
    }

    fn mark(&mut self, mark: Mark) {
        match &mark {
            Mark::Folder(folder) => return self.folder = Some(folder.clone()),
            Mark::Title if !self.has_printed && self.open.is_none() => {
                return self.entries.announce(None, false);
            }
            Mark::Title => return,
            Mark::PromptStart => {
                self.prompt_begins();
                self.is_marked = true;
            }
            Mark::PromptEnd if self.last_mark != Some(Mark::RightPrompt) => {
                self.is_marked = true;
                self.anchor_here();
            }
            Mark::PromptEnd | Mark::RightPrompt => {}
            Mark::Running(text) => self.running(text.as_deref()),
            Mark::Ended(status) => {
                self.prompt_begins();
                self.entries.ended(*status);
            }
        }
        self.last_mark = Some(mark);
    }

    /// Of several signs of one prompt, the first shows where the output before it ends.
    fn prompt_begins(&mut self) {
        if self.recent_prompt_start().is_none() {
            self.prompt_start = Some(Place {
                offset: self.printed.len(),
                newlines: self.newlines,
            });
        }
    }

    fn recent_prompt_start(&self) -> Option<usize> {
        self.prompt_start
            .filter(|place| self.newlines - place.newlines <= PROMPT_LINES)
            .map(|place| place.offset)
    }
}
