//! Untrusted text as rows of the screen. Nothing is cut off at the edge, and no control character
//! gets through.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::ui;

pub(super) struct Sheet {
    pub(super) rows: Vec<Line<'static>>,
    width: usize,
}

impl Sheet {
    pub(super) fn new(width: usize) -> Self {
        Self {
            rows: Vec::new(),
            width,
        }
    }

    pub(super) fn add(&mut self, style: Style, text: &str) {
        self.labelled(Span::raw(""), style, text);
    }

    /// `text` beside a label, under which its further rows are indented.
    pub(super) fn labelled(&mut self, label: Span<'static>, style: Style, text: &str) {
        let indent = Span::raw(" ".repeat(label.width()));
        let (room, mut label) = (self.width.saturating_sub(label.width()), Some(label));
        let text = ui::text(text).replace('\t', "    ");
        for row in text
            .strip_suffix('\n')
            .unwrap_or(&text)
            .split('\n')
            .flat_map(|line| wrap(line, room))
        {
            self.rows.push(Line::from(vec![
                label.take().unwrap_or(indent.clone()),
                Span::styled(row.to_owned(), style),
            ]));
        }
    }

    pub(super) fn gap(&mut self) {
        if !self.rows.is_empty() {
            self.rows.push(Line::default());
        }
    }
}

/// Breaks after a space where that leaves a row at least half full, and else between any two
/// letters.
fn wrap(mut line: &str, room: usize) -> Vec<&str> {
    let mut rows = Vec::new();
    loop {
        let mut used = 0;
        let overflows = |&(at, letter): &(usize, char)| {
            // This selector makes the sign before it a wide picture.
            used += if letter == '\u{fe0f}' {
                1
            } else {
                letter.width().unwrap_or(0)
            };
            used > room && at > 0
        };
        let Some((edge, _)) = line.char_indices().find(overflows) else {
            rows.push(line);
            return rows;
        };
        let space = line[..edge]
            .rfind(' ')
            .map(|space| space + 1)
            .filter(|&end| line[..end].width() > room / 2);
        let (row, rest) = line.split_at(space.unwrap_or(edge));
        rows.push(row);
        line = rest;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() })]

        #[test]
        fn rows_fit_and_lose_nothing(line in "[a-c 销售é\u{301}]{0,80}", room in 2..30_usize) {
            let rows = wrap(&line, room);
            prop_assert!(rows.iter().all(|row| row.width() <= room));
            prop_assert_eq!(rows.concat(), line);
        }
    }
}
