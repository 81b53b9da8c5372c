//! Tells what was typed to a command from what was typed ahead for the shell. Nothing here reaches
//! the disk.
//!
//! Both look the same when typed. They differ afterwards: while the shell waits in a hook, whatever
//! no program read is still in the terminal's input queue, and that is always the end of what was
//! typed.

use std::collections::VecDeque;

use rustix::termios::{LocalModes, Termios};

use super::marks::Output;

/// Older lines are forgotten, so that a long editing session takes no more memory than a short one.
const MOST_LINES: usize = 4096;
/// The kernel's own limit on a line.
const LONGEST_LINE: usize = 4096;

/// What the terminal did with a line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Echoed,
    /// Echoed, and handed over key by key: `read -n 1`.
    EchoedKeys,
    /// A password.
    Hidden,
    /// Handed over key by key; any echo is the program's own.
    Raw,
}

impl Style {
    pub(super) fn of(modes: &Termios) -> Self {
        match (
            modes.local_modes.contains(LocalModes::ICANON),
            modes.local_modes.contains(LocalModes::ECHO),
        ) {
            (true, true) => Self::Echoed,
            (true, false) => Self::Hidden,
            (false, true) => Self::EchoedKeys,
            (false, false) => Self::Raw,
        }
    }

    fn is_by_line(self) -> bool {
        matches!(self, Self::Echoed | Self::Hidden)
    }
}

pub(super) struct Line {
    pub(super) style: Style,
    /// After the user's corrections.
    pub(super) text: Vec<u8>,
    /// Whether Enter ended it.
    pub(super) entered: bool,
    /// How much output there had been by its last key.
    pub(super) position: usize,
    keys: usize,
    echo_removed: bool,
}

impl Line {
    /// How much of the input queue it takes up.
    fn queued(&self) -> usize {
        if self.style.is_by_line() {
            if self.entered { self.text.len() + 1 } else { 0 }
        } else {
            self.keys
        }
    }

    fn press(&mut self, key: u8) {
        self.keys += 1;
        match key {
            b'\r' | b'\n' => self.entered = true,
            // Backspace takes a whole character.
            0x7f | 0x08 => while self.text.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
            // Ctrl-W
            0x17 => {
                let word_start = self
                    .text
                    .trim_ascii_end()
                    .iter()
                    .rposition(|&byte| byte == b' ');
                self.text.truncate(word_start.map_or(0, |blank| blank + 1));
            }
            // Ctrl-C, Ctrl-U, Ctrl-Z
            0x03 | 0x15 | 0x1a => self.text.clear(),
            // Ctrl-D
            0x04 => {}
            _ if self.text.len() < LONGEST_LINE => self.text.push(key),
            _ => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Keys {
    lines: VecDeque<Line>,
}

impl Keys {
    pub(super) fn press(&mut self, keys: &[u8], style: Style, position: usize) {
        // The terminal answers a program's queries in the same way as keys, but nobody typed those.
        if style == Style::Raw
            && matches!(
                keys,
                [0x1b, b']' | b'P', ..] | [0x1b, b'[', .., b'R' | b'c' | b'I' | b'O']
            )
        {
            return;
        }
        for &key in keys {
            if self
                .lines
                .back()
                .is_none_or(|line| line.entered || line.style != style)
            {
                let text = Vec::new();
                self.lines.push_back(Line {
                    style,
                    text,
                    entered: false,
                    position,
                    keys: 0,
                    echo_removed: false,
                });
            }
            if let Some(line) = self.lines.back_mut() {
                line.press(key);
                line.position = position;
            }
        }
        self.lines
            .drain(..self.lines.len().saturating_sub(MOST_LINES));
    }

    /// Whether something was typed that no program had read at the last [`Self::settle`], or since.
    pub(super) fn are_waiting(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Gives the lines that a program has read, given that `unread` bytes are still queued. The
    /// echo of the others is taken out of `output`, since no command printed it.
    pub(super) fn settle(&mut self, mut unread: usize, output: &mut Output) -> Vec<Line> {
        let fits = |line: &&Line| {
            unread
                .checked_sub(line.queued())
                .map(|rest| unread = rest)
                .is_some()
        };
        let waiting = self.lines.iter().rev().take_while(fits).count();
        let read = self.lines.drain(..self.lines.len() - waiting).collect();
        self.lines.iter_mut().for_each(|line| line.position = 0);
        for line in self
            .lines
            .iter_mut()
            .filter(|line| line.style == Style::Echoed && line.entered)
        {
            line.echo_removed =
                line.echo_removed || line.text.is_empty() || output.remove_echo(&line.text);
        }
        read
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_still_queued_was_not_an_answer() {
        let mut keys = Keys::default();
        keys.press(
            "no\x15yé\x7fes sir\x17\x7f\rls -l\rhalf".as_bytes(),
            Style::Echoed,
            0,
        );
        let read = keys.settle("ls -l\n".len(), &mut Output::default());
        assert_eq!(
            read.iter()
                .map(|line| line.text.as_slice())
                .collect::<Vec<_>>(),
            [b"yes"]
        );
    }
}
