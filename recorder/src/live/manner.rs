//! Decides how a step used the terminal, and which typed lines were answers to its questions.

use super::keys::{Line, Style};
use super::marks::Output;
use crate::tables::{Console, TABLES};
use crate::words::Simple;
use crate::{Mode, Typed};

/// What a step did with the terminal, apart from printing.
pub(super) struct Manner {
    alternate_screen: bool,
    cursor_keys: bool,
    read: Vec<Line>,
}

impl Manner {
    pub(super) fn new(output: &Output, read: Vec<Line>) -> Self {
        Self {
            alternate_screen: output.used_alternate_screen,
            cursor_keys: output.used_cursor_keys,
            read,
        }
    }

    pub(super) fn passwords(&self) -> impl Iterator<Item = String> {
        self.read
            .iter()
            .filter(|line| line.style == Style::Hidden && line.entered)
            .map(text)
    }

    pub(super) fn was_typed(&self, value: &str) -> bool {
        self.read.iter().any(|line| text(line).contains(value))
    }

    /// The lines that were typed at the prompt of a console among `commands`. `None` if some are
    /// lost.
    pub(super) fn typed(
        &self,
        commands: &[Simple],
        output: &Output,
        columns: u16,
    ) -> Option<Vec<Typed>> {
        let mut consoles = commands
            .iter()
            .filter(|_| !self.read.is_empty())
            .filter_map(|command| console(command, true));
        match consoles.find_map(Console::prompt) {
            Some(prompt) => super::console::typed(&prompt, output, &self.read, columns),
            None => Some(Vec::new()),
        }
    }

    /// The step's mode and answers, given the text that it left on the screen.
    pub(super) fn judge(&self, commands: &[Simple], shown: &str) -> (Mode, Vec<String>) {
        let replies: Vec<_> = self
            .read
            .iter()
            .filter(|line| line.style != Style::Hidden && (line.entered || !line.text.is_empty()))
            .filter(|line| !(self.alternate_screen && line.style == Style::Raw))
            .collect();
        let was_typed_into = !replies.is_empty() || self.alternate_screen;
        if commands
            .iter()
            .any(|command| console(command, was_typed_into).is_some())
        {
            return (Mode::Interactive, Vec::new());
        }
        // Only what stands on the screen is kept: a program in raw mode may be reading a password
        // behind asterisks.
        let is_echoed = |line: &&Line| {
            let reply = text(line);
            line.style != Style::Raw
                || (line.entered && shown.lines().any(|shown| shown.ends_with(reply.trim_end())))
        };
        let (answers, keys): (Vec<_>, Vec<_>) = replies.into_iter().partition(is_echoed);
        match (self.alternate_screen, keys.is_empty()) {
            (true, _) => (Mode::FullScreen, answers.into_iter().map(text).collect()),
            (false, true) => (Mode::Plain, answers.into_iter().map(text).collect()),
            (false, false) if self.cursor_keys => (Mode::FullScreen, Vec::new()),
            (false, false) => (Mode::Interactive, Vec::new()),
        }
    }
}

fn text(line: &Line) -> String {
    String::from_utf8_lossy(&line.text).into_owned()
}

/// The table's entry for a command that reads commands from the terminal.
fn console(command: &Simple, was_typed_into: bool) -> Option<&'static Console> {
    let name = command
        .program_name()
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_bare = command
        .arguments
        .iter()
        .all(|argument| TABLES.console_flags.contains(argument));
    let is_it = |console: &&Console| {
        let has_word =
            console.words.is_empty() || command.words().any(|word| console.words.contains(word));
        let is_among = |names: &[String]| names.iter().any(|known| known == name);
        has_word
            && ((is_among(&console.when_bare) && is_bare)
                || (is_among(&console.when_typed_into) && was_typed_into))
    };
    TABLES
        .consoles
        .iter()
        .find(is_it)
        .filter(|_| !command.is_fed)
}
