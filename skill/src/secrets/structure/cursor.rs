//! Reads the tokens that most formats share: names, quoted strings and bare words.

use std::ops::Range;

/// Nothing is followed further than this, so that one endless line costs no more than many short ones.
const FARTHEST: usize = 8192;

pub(super) fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a [u8],
    pub(super) at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a [u8], at: usize) -> Self {
        Self {
            text: &text[..text.len().min(at + FARTHEST)],
            at,
        }
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> Range<usize> {
        let start = self.at;
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        start..self.at
    }

    /// Passes over the first of `choices` that comes next.
    pub(super) fn eat(&mut self, choices: &[&str]) -> bool {
        choices
            .iter()
            .find(|choice| self.rest().starts_with(choice.as_bytes()))
            .map(|found| self.at += found.len())
            .is_some()
    }

    /// Passes over blanks and line continuations, and says whether there were any.
    pub(super) fn blanks(&mut self) -> bool {
        let start = self.at;
        while self.eat(&[" ", "\t", "\\\n", "\\\r\n"]) {}
        self.at > start
    }

    pub(super) fn name(&mut self) -> &'a [u8] {
        &self.text[self.take_while(is_name)]
    }

    /// Whether only a comment is left on this line.
    pub(super) fn ends_line(mut self) -> bool {
        self.blanks();
        matches!(self.rest(), [] | [b'\n' | b'\r' | b'#', ..])
    }

    /// The inside of a string that ends on this line.
    pub(super) fn quoted(&mut self) -> Option<Range<usize>> {
        let quote = ["\"\"\"", "'''", "\\\"", "\"", "'", "`"]
            .into_iter()
            .find(|quote| self.rest().starts_with(quote.as_bytes()))?;
        let mut inside = Self {
            at: self.at + quote.len(),
            ..*self
        };
        let start = inside.at;
        while !inside.rest().starts_with(quote.as_bytes()) {
            inside.at += match inside.rest() {
                [] | [b'\n', ..] => return None,
                [b'\\', _, ..] => 2,
                _ => 1,
            };
        }
        self.at = inside.at + quote.len();
        Some(start..inside.at)
    }

    /// A quoted string, or a bare word up to a blank or the end of its field.
    pub(super) fn scalar(&mut self) -> Range<usize> {
        self.quoted().unwrap_or_else(|| {
            self.take_while(|byte| {
                !byte.is_ascii_whitespace() && !b"\"'`,;&)]}<>\\".contains(&byte)
            })
        })
    }

    /// The rest of the line, without a comment or blanks at its end.
    pub(super) fn line(&mut self) -> Range<usize> {
        let line = self.take_while(|byte| byte != b'\n');
        let text = &self.text[line.clone()];
        let text = &text[..memchr::memmem::find(text, b" #").unwrap_or(text.len())];
        line.start..line.start + text.trim_ascii_end().len()
    }

    /// The text of the element whose start tag was just read.
    pub(super) fn element_text(&mut self) -> Option<Range<usize>> {
        self.take_while(|byte| byte.is_ascii_whitespace());
        let end: &[u8] = if self.eat(&["<![CDATA["]) {
            b"]]>"
        } else {
            b"<"
        };
        let text = &self.rest()[..memchr::memmem::find(self.rest(), end)?];
        let is_closed = end != b"<" || self.rest()[text.len()..].starts_with(b"</");
        (is_closed && !text.is_empty()).then(|| self.at..self.at + text.trim_ascii_end().len())
    }
}
