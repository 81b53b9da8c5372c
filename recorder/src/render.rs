//! Turns terminal output into the text that a person saw.

use std::num::NonZeroU16;

use unicode_width::UnicodeWidthChar;
use vt100::capture::{
    BasicFormattedCaptureRange, BasicFormattedCaptureState, RowContents, basic_formatted_to_plain,
};

/// How far up a progress display can move the cursor to redraw itself.
const ROWS: NonZeroU16 = NonZeroU16::new(60).unwrap();
const USUAL_COLUMNS: NonZeroU16 = NonZeroU16::new(80).unwrap();

/// A code point that Unicode keeps out of all text.
const FILLER: &str = "\u{fdd0}";

/// The rows that left the main screen.
#[derive(Default)]
struct Scrolled {
    text: String,
    state: BasicFormattedCaptureState,
}

impl vt100::Callbacks for Scrolled {
    fn on_scroll(&mut self, row: RowContents<'_>, alternate_screen: bool) {
        if !alternate_screen {
            // Writing to a String cannot fail.
            let _ = row.write_formatted_basic(&mut self.text, &mut self.state);
        }
    }
}

/// Output as a person saw it on a terminal `columns` wide (80 if that is 0).
///
/// Progress bars are in their last state, colours and full-screen programs are left out, and
/// wrapped rows are joined. Each line ends with a newline and has no trailing blanks; blank lines
/// at the end are dropped. A bare newline counts as CRLF, so output that went to a pipe renders as
/// it would have on a terminal.
pub fn render(bytes: &[u8], columns: u16) -> String {
    if bytes.is_empty() {
        return String::new();
    }
    let columns = NonZeroU16::new(columns).unwrap_or(USUAL_COLUMNS);
    let mut parser = vt100::Parser::new_with_callbacks(ROWS, columns, 0, Scrolled::default());
    for line in bytes.split(|&byte| byte == b'\n') {
        write_line(&mut parser, line, columns.get());
        parser.process(b"\r\n");
    }
    if parser.screen().alternate_screen() {
        parser.process(b"\x1b[?1049l");
    }
    let Scrolled {
        mut text,
        mut state,
    } = std::mem::take(parser.callbacks_mut());
    let _ = parser
        .screen()
        .write_contents_formatted_basic(&mut text, BasicFormattedCaptureRange::Full(&mut state));
    let plain: String = basic_formatted_to_plain(&text)
        .flat_map(|part| part.split(FILLER))
        .collect();
    plain
        .trim_end()
        .lines()
        .flat_map(|line| [line.trim_end_matches(' '), "\n"])
        .collect()
}

/// A wide character that does not fit leaves the last column empty, and vt100 then takes the wrap
/// for a line break. So that column is filled first.
fn write_line(parser: &mut vt100::Parser<Scrolled>, line: &[u8], columns: u16) {
    if line.is_ascii() {
        return parser.process(line);
    }
    for chunk in line.utf8_chunks() {
        let (text, mut written) = (chunk.valid(), 0);
        for (at, _) in text.char_indices().filter(|(_, c)| c.width() == Some(2)) {
            parser.process(&text.as_bytes()[written..at]);
            written = at;
            if parser.screen().cursor_position().1 == columns - 1 {
                parser.process(FILLER.as_bytes());
            }
        }
        parser.process(&text.as_bytes()[written..]);
        parser.process(chunk.invalid());
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn gives_what_stayed_on_the_screen() {
        for (bytes, seen) in [
            ("", ""),
            ("no newline", "no newline\n"),
            ("a\r\n\r\nb\r\n\r\n", "a\n\nb\n"),
            ("pipe\noutput\n", "pipe\noutput\n"),
            ("\x1b[31mred\x1b[0m \x1b]0;title\x07\n", "red\n"),
            ("10%\r50%\r100%\n", "100%\n"),
            ("a 1\nb 1\n\x1b[2Aa 2\nb 2\n", "a 2\nb 2\n"),
            (
                "before\n\x1b[?1049heditor\x1b[?1049lafter\n",
                "before\nafter\n",
            ),
            ("before\n\x1b[?1049hkilled editor", "before\n"),
            ("longer than ten columns\n", "longer than ten columns\n"),
            ("x日本語のテキストです\n", "x日本語のテキストです\n"),
        ] {
            assert_eq!(render(bytes.as_bytes(), 10), seen, "{bytes:?}");
        }
    }

    #[test]
    fn keeps_rows_that_scrolled_away() {
        let lines: String = (0..500).map(|n| format!("line number {n}\n")).collect();
        assert_eq!(render(lines.as_bytes(), 12), lines);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn lets_no_escape_through(text in "(\x1b\\[[0-9;?]{0,5}[A-Za-z]|[\x00-\x7f]|語){0,60}", columns in 0..20u16) {
            prop_assert!(!render(text.as_bytes(), columns).contains(['\x1b', '\r', '\x07']));
        }
    }
}
