//! Finds the recorder's marks in the shell's output, and collects the output between them.
//!
//! Every byte that the user sees passes through here, so it only searches for ESC and copies;
//! rendering waits until a step is over. Memory is bounded. A mark is
//! `ESC ] 7770 ; NONCE ; TICKET BEL`: without the nonce, which is new for each recording, no output
//! can pass for one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::render;

/// The ticket of the mark that zsh prints by itself after a command, before its prompt's own
/// output.
pub(super) const CUT: &str = "cut";
/// How the ticket begins of the marks that a shim prints before and after its client's output.
const CALL: &str = "call-";
const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const LONGEST_TICKET: usize = 32;
const HEAD: usize = 256 << 10;
const TAIL: usize = 64 << 10;

#[derive(Clone, Copy)]
enum Switch {
    AlternateScreen(bool),
    /// What a pager that stays on the main screen asks for.
    CursorKeys,
}

const SWITCHES: [(&[u8], Switch); 7] = [
    (b"\x1b[?1049h", Switch::AlternateScreen(true)),
    (b"\x1b[?1049l", Switch::AlternateScreen(false)),
    (b"\x1b[?1047h", Switch::AlternateScreen(true)),
    (b"\x1b[?1047l", Switch::AlternateScreen(false)),
    (b"\x1b[?47h", Switch::AlternateScreen(true)),
    (b"\x1b[?47l", Switch::AlternateScreen(false)),
    (b"\x1b[?1h", Switch::CursorKeys),
];

/// The head and tail of what was written to the main screen between two marks.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Output {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: u64,
    /// Each shim's mark, and its offset in `head`.
    call_marks: Vec<(String, usize)>,
    pub(super) used_alternate_screen: bool,
    pub(super) used_cursor_keys: bool,
}

impl Output {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(HEAD - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.left_out += excess as u64;
    }

    /// What a call printed, if all of it is here. Ask before any echo is removed.
    pub(super) fn of_call(&self, number: u64) -> Option<Vec<u8>> {
        let ticket = call_ticket(number);
        let mut offsets = self
            .call_marks
            .iter()
            .filter(|(found, _)| *found == ticket)
            .map(|(_, offset)| *offset);
        let shown = self.head.get(offsets.next()?..offsets.next()?)?;
        let is_paged = self.used_alternate_screen || self.used_cursor_keys;
        // The terminal put a carriage return before each line feed.
        let lines = shown.split_inclusive(|&byte| byte == b'\n');
        let restored = lines.flat_map(|line| {
            line.strip_suffix(b"\r\n")
                .map_or([line, b""], |text| [text, b"\n"])
        });
        (!is_paged).then(|| restored.flatten().copied().collect())
    }

    /// With what was left out.
    pub(super) fn length(&self) -> usize {
        self.head.len() + self.left_out as usize + self.tail.len()
    }

    /// The lines of its text, and which of them was being written at each of `positions`, which
    /// must be in order. `None` if one of those was left out.
    pub(super) fn rows(
        &self,
        positions: &[usize],
        columns: u16,
    ) -> Option<(Vec<String>, Vec<usize>)> {
        let bytes: Vec<u8> = self.head.iter().chain(&self.tail).copied().collect();
        let mut rows = Vec::new();
        let mut numbers = Vec::new();
        let mut done = 0;
        let mut render_up_to = |end: usize| {
            if end > done {
                // `render` drops blank lines at the end, and the line that ends here may be one.
                let text = render(&[&bytes[done..end], b"\r."].concat(), columns);
                rows.extend(text.lines().map(str::to_owned));
                rows.pop();
                done = end;
            }
            rows.len().saturating_sub(1)
        };
        for &position in positions {
            let in_tail = position
                .checked_sub(self.left_out as usize)
                .filter(|at| *at >= self.head.len());
            let at = if position < self.head.len() {
                position
            } else {
                in_tail?.min(bytes.len())
            };
            let line_end = memchr::memchr(b'\n', &bytes[at..]).map(|length| at + length + 1);
            numbers.push(line_end.map_or(usize::MAX, &mut render_up_to));
        }
        rows.extend(render(&bytes[done..], columns).lines().map(str::to_owned));
        Some((rows, numbers))
    }

    pub(super) fn is_cut(&self) -> bool {
        self.left_out > 0
    }

    pub(super) fn has(&self, byte: u8) -> bool {
        self.head.contains(&byte)
    }

    /// Takes out the first echo of a typed line, and says whether there was one.
    pub(super) fn remove_echo(&mut self, line: &[u8]) -> bool {
        let echo = [line, b"\r\n"].concat();
        let found = memchr::memmem::find(&self.head, &echo);
        found
            .map(|at| self.head.drain(at..at + echo.len()))
            .is_some()
    }

    /// The text, with the cut marked. A line that the cut runs through goes whole: half a secret
    /// would not be known.
    pub(super) fn render(mut self, columns: u16) -> String {
        if !self.is_cut() {
            self.head.extend(self.tail);
            return render(&self.head, columns);
        }
        let tail = &*self.tail.make_contiguous();
        let head_end = memchr::memrchr2(b'\n', b'\r', &self.head)
            .or_else(|| memchr::memrchr(b' ', &self.head));
        let tail_start = memchr::memchr2(b'\n', b'\r', tail).or_else(|| memchr::memchr(b' ', tail));
        let head_end = head_end.map_or(0, |at| at + 1);
        let tail_start = tail_start.map_or(tail.len(), |at| at + 1);
        let left_out = self.left_out + (self.head.len() - head_end + tail_start) as u64;
        let head = render(&self.head[..head_end], columns);
        let tail = render(&tail[tail_start..], columns);
        format!(
            "{head}[… {left_out} bytes left out …]\n{}",
            tail.trim_start_matches('\n')
        )
    }
}

/// What the scanner passes on, in order.
#[derive(Debug, PartialEq)]
pub(super) enum Piece<'a> {
    /// Bytes for the user's terminal.
    Shown(&'a [u8]),
    /// A mark, with the output since the one before.
    Mark(String, Output),
}

enum Sequence {
    Nothing,
    /// It may be the beginning of a mark or a switch.
    TooShort,
    Mark(usize),
    Switch(usize, Switch),
}

pub(super) struct Scanner {
    opening: Vec<u8>,
    /// An unfinished escape sequence. A terminal would not act on it yet either.
    held: Vec<u8>,
    output: Output,
    on_alternate_screen: bool,
    /// The length of `output`, for the thread that carries keys.
    pub(super) position: Arc<AtomicUsize>,
}

pub(super) fn mark(nonce: &str, ticket: &str) -> String {
    format!("\x1b]7770;{nonce};{ticket}\x07")
}

pub(super) fn call_ticket(number: u64) -> String {
    format!("{CALL}{number}")
}

impl Scanner {
    pub(super) fn new(nonce: &str) -> Self {
        let opening = mark(nonce, "").trim_end_matches(char::from(BEL)).into();
        Self {
            opening,
            held: Vec::new(),
            output: Output::default(),
            on_alternate_screen: false,
            position: Arc::default(),
        }
    }

    pub(super) fn feed(&mut self, bytes: &[u8], mut pass: impl FnMut(Piece)) {
        let mut joined = std::mem::take(&mut self.held);
        let bytes = if joined.is_empty() {
            bytes
        } else {
            joined.extend(bytes);
            &joined
        };
        let mut shown = 0;
        let mut kept = 0;
        let mut end = bytes.len();
        for at in memchr::memchr_iter(ESC, bytes) {
            match self.look_at(&bytes[at..]) {
                Sequence::Nothing => {}
                Sequence::TooShort => {
                    end = at;
                    break;
                }
                Sequence::Mark(length) => {
                    self.keep(&bytes[kept..at]);
                    pass(Piece::Shown(&bytes[shown..at]));
                    let ticket =
                        String::from_utf8_lossy(&bytes[at + self.opening.len()..at + length - 1]);
                    shown = at + length;
                    kept = at + length;
                    if !ticket.starts_with(CALL) {
                        pass(Piece::Mark(
                            ticket.into_owned(),
                            std::mem::take(&mut self.output),
                        ));
                        // An editor that was killed never switches back.
                        self.on_alternate_screen = false;
                    } else if self.output.head.len() < HEAD && self.output.call_marks.len() < HEAD {
                        self.output
                            .call_marks
                            .push((ticket.into_owned(), self.output.head.len()));
                    }
                }
                Sequence::Switch(_, Switch::CursorKeys) => self.output.used_cursor_keys = true,
                Sequence::Switch(length, Switch::AlternateScreen(on)) => {
                    self.keep(&bytes[kept..at]);
                    kept = at + length;
                    self.on_alternate_screen = on;
                    self.output.used_alternate_screen |= on;
                }
            }
        }
        self.keep(&bytes[kept..end]);
        pass(Piece::Shown(&bytes[shown..end]));
        self.held.extend(&bytes[end..]);
    }

    fn keep(&mut self, bytes: &[u8]) {
        if !self.on_alternate_screen {
            self.output.push(bytes);
            self.position.store(self.output.length(), Ordering::Relaxed);
        }
    }

    fn look_at(&self, rest: &[u8]) -> Sequence {
        // Colours are by far the most common sequences.
        if matches!(rest, [_, b'[', third, ..] if *third != b'?') {
            return Sequence::Nothing;
        }
        if let Some(ticket) = rest.strip_prefix(self.opening.as_slice()) {
            return match ticket
                .iter()
                .take(LONGEST_TICKET)
                .position(|&byte| byte == BEL || byte == ESC)
            {
                Some(length) if ticket[length] == BEL => {
                    Sequence::Mark(self.opening.len() + length + 1)
                }
                None if ticket.len() < LONGEST_TICKET => Sequence::TooShort,
                _ => Sequence::Nothing,
            };
        }
        match SWITCHES
            .iter()
            .find(|(sequence, _)| rest.starts_with(sequence))
        {
            Some(&(sequence, switch)) => Sequence::Switch(sequence.len(), switch),
            None if self.opening.starts_with(rest)
                || SWITCHES.iter().any(|(s, _)| s.starts_with(rest)) =>
            {
                Sequence::TooShort
            }
            None => Sequence::Nothing,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn scan(text: &str, size: usize) -> (String, Vec<(String, Output)>) {
        let mut scanner = Scanner::new("n0nce");
        let mut shown = Vec::new();
        let mut marks = Vec::new();
        for chunk in text.as_bytes().chunks(size) {
            scanner.feed(chunk, |piece| match piece {
                Piece::Shown(bytes) => shown.extend(bytes),
                Piece::Mark(ticket, output) => marks.push((ticket, output)),
            });
        }
        (String::from_utf8(shown).unwrap(), marks)
    }

    #[test]
    fn only_a_mark_with_the_nonce_counts_and_it_is_not_shown() {
        let output = format!("a{}\x1b[?1049heditor\x1b[?1049lb", mark("guess", "1"));
        let (shown, mut marks) = scan(&format!("{output}{}c", mark("n0nce", "2")), 3);
        assert_eq!(shown, format!("{output}c"));
        let (ticket, output) = marks.pop().unwrap();
        assert!(marks.is_empty() && output.used_alternate_screen);
        assert_eq!((ticket.as_str(), output.render(80).as_str()), ("2", "ab\n"));
    }

    #[test]
    fn a_huge_output_keeps_whole_lines_of_its_head_and_tail() {
        let lines: String = (0..100_000).map(|n| format!("<{n}>\r\n")).collect();
        let text = scan(&(lines + &mark("n0nce", "1")), 4096)
            .1
            .remove(0)
            .1
            .render(80);
        assert!(
            text.starts_with("<0>\n") && text.ends_with("<99999>\n") && text.len() < HEAD + TAIL
        );
        let others: Vec<_> = text
            .lines()
            .filter(|line| !(line.starts_with('<') && line.ends_with('>')))
            .collect();
        assert!(
            matches!(others[..], [cut] if cut.ends_with("bytes left out …]")),
            "{others:?}"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_split_into_reads_changes_nothing(
            text in "(\x1b|\x1b\\[\\?1049[hl]|\x1b\\]7770;n0nce;|\x07|\x1b\\[\\?1|[a-z\\[\\]]){0,40}",
            size in 1..9usize,
        ) {
            let text = text + &mark("n0nce", "end");
            prop_assert_eq!(scan(&text, size), scan(&text, text.len()));
        }
    }
}
