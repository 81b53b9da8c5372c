//! Splits terminal output into text, newlines and whole escape sequences, wherever its pieces were
//! cut.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
/// More of a sequence than this is an image or damage, and is not held.
const LONGEST: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Text(&'a [u8]),
    Newline,
    /// A sequence that acts on the screen, from its ESC on.
    Control(&'a [u8]),
    /// The payload of an operating system command, such as a title or a prompt mark.
    Osc(&'a [u8]),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum ParserState {
    #[default]
    Text,
    Escape,
    Csi,
    Osc,
    /// Any other string, such as an image.
    Skipped,
}

#[derive(Debug, Default)]
pub(super) struct Splitter {
    state: ParserState,
    held: Vec<u8>,
}

impl Splitter {
    pub(super) fn feed(&mut self, mut bytes: &[u8], mut emit: impl FnMut(Token)) {
        while !bytes.is_empty() {
            if self.state == ParserState::Text {
                let (text, rest) =
                    bytes.split_at(memchr::memchr2(ESC, b'\n', bytes).unwrap_or(bytes.len()));
                if !text.is_empty() {
                    emit(Token::Text(text));
                }
                bytes = rest;
            }
            let Some((&byte, rest)) = bytes.split_first() else {
                return;
            };
            self.byte(byte, &mut emit);
            bytes = rest;
        }
    }

    fn byte(&mut self, byte: u8, emit: &mut impl FnMut(Token)) {
        let is_string = matches!(self.state, ParserState::Osc | ParserState::Skipped);
        // A string that never ends must not swallow the rest of the file.
        let is_newline = byte == b'\n' && (!is_string || self.held.len() >= LONGEST);
        if byte == ESC || is_newline || (is_string && byte == BEL) {
            if self.state == ParserState::Osc {
                emit(Token::Osc(&self.held[2..]));
            }
            if is_newline {
                emit(Token::Newline);
            }
            self.state = if byte == ESC {
                ParserState::Escape
            } else {
                ParserState::Text
            };
            self.held.clear();
            self.held.push(ESC);
            return;
        }
        if self.held.len() < LONGEST {
            self.held.push(byte);
        }
        self.state = match (self.state, self.held.len(), byte) {
            (ParserState::Escape, 2, b'[') => ParserState::Csi,
            (ParserState::Escape, 2, b']') => ParserState::Osc,
            (ParserState::Escape, 2, b'P' | b'X' | b'^' | b'_' | b'k') => ParserState::Skipped,
            (ParserState::Escape, 2, b'\\') => ParserState::Text,
            (ParserState::Escape, _, 0x30..) | (ParserState::Csi, _, 0x40..) => {
                // Repeating a character thousands of times would make a small file take long.
                if byte < 0x7f
                    && self.held.len() < LONGEST
                    && !(byte == b'b' && self.held.len() > 6)
                {
                    emit(Token::Control(&self.held));
                }
                ParserState::Text
            }
            (state, ..) => state,
        };
    }
}
