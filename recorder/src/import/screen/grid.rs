//! The screen, with rows that keep their number when it scrolls.

use std::num::NonZeroU16;

use vt100::capture::RowContents;
use vt100::{Cell, Color};

/// How many rows above the screen can still be read, for a command that is taller than the screen.
pub(super) const SCROLLBACK: usize = 200;
const MOST_ROWS: u16 = 300;
const MOST_COLUMNS: u16 = 1000;
/// A right-hand prompt ends at the edge, give or take characters whose width shell and terminal
/// disagree on.
const MARGIN: usize = 6;

#[derive(Default)]
struct Forgotten(usize);

impl vt100::Callbacks for Forgotten {
    fn on_scroll(&mut self, _: RowContents<'_>, alternate_screen: bool) {
        self.0 += usize::from(!alternate_screen);
    }
}

/// Some rows as text, with those that wrap joined.
#[derive(Debug, Default)]
pub(super) struct Shown {
    pub(super) text: String,
    /// Where in `text` the cursor is.
    pub(super) cursor: Option<usize>,
    /// Where the grey text at its end begins.
    pub(super) grey: Option<usize>,
}

pub(super) struct Grid(vt100::Parser<Forgotten>);

impl Grid {
    pub(super) fn new(columns: u16, rows: u16) -> Self {
        let (rows, columns) = size(columns, rows);
        Self(vt100::Parser::new_with_callbacks(
            rows,
            columns,
            SCROLLBACK,
            Forgotten::default(),
        ))
    }

    pub(super) fn resize(&mut self, columns: u16, rows: u16) {
        let (rows, columns) = size(columns, rows);
        self.0.set_size(rows, columns);
    }

    pub(super) fn process(&mut self, bytes: &[u8]) {
        self.0.process(bytes);
    }

    pub(super) fn columns(&self) -> u16 {
        self.0.screen().size().1.get()
    }

    pub(super) fn is_alternate(&self) -> bool {
        self.0.screen().alternate_screen()
    }

    /// The number of the screen's first row.
    pub(super) fn top(&self) -> usize {
        self.0.callbacks().0 + self.0.screen().scrollback_len()
    }

    pub(super) fn row(&self) -> usize {
        self.top() + usize::from(self.0.screen().cursor_position().0)
    }

    pub(super) fn column(&self) -> usize {
        self.0.screen().cursor_position().1.into()
    }

    /// The first of the rows that wrap into `row`.
    pub(super) fn line_start(&mut self, row: usize) -> usize {
        let wraps = |above: &usize| {
            self.on_row(*above, |screen, at| screen.row_wrapped(at)) == Some(true)
                || self.is_short_of_one(*above)
        };
        (row.saturating_sub(SCROLLBACK)..row)
            .rev()
            .take_while(wraps)
            .last()
            .unwrap_or(row)
    }

    /// Whether `row` ends a column early because a wide character did not fit. zsh fills that
    /// column in reverse video.
    fn is_short_of_one(&mut self, row: usize) -> bool {
        let last = self.columns() - 1;
        let has_one_left = |screen: &vt100::Screen, at| {
            screen
                .cell(at, last)
                .is_some_and(|cell| is_blank(cell) && (cell.inverse() || !cell.has_contents()))
                && screen
                    .cell(at, last - 1)
                    .is_some_and(|cell| cell.has_contents() || cell.is_wide_continuation())
        };
        self.on_row(row, has_one_left) == Some(true)
            && self.on_row(row + 1, |screen, at| {
                screen.cell(at, 0).is_some_and(Cell::is_wide)
            }) == Some(true)
    }

    /// The line that the cursor is on.
    pub(super) fn line(&mut self) -> (usize, Shown) {
        let first = self.line_start(self.row());
        (first, self.read(first, self.row()))
    }

    /// The rows from `first` to `last`, less a right-hand prompt on the first.
    pub(super) fn read(&mut self, first: usize, last: usize) -> Shown {
        let cursor_row = self.row();
        let cursor_column = self.column();
        let columns = self.columns();
        let mut shown = Shown::default();
        for row in first..=last {
            let columns = columns - u16::from(row < last && self.is_short_of_one(row));
            let is_short = columns < self.columns();
            self.on_row(row, |screen, at| {
                let cells: Vec<&Cell> = (0..columns)
                    .filter_map(|column| screen.cell(at, column))
                    .collect();
                let mut end = cells
                    .iter()
                    .rposition(|cell| !is_blank(cell))
                    .map_or(0, |at| at + 1);
                let right_prompt = (row == first && !screen.row_wrapped(at))
                    .then(|| gap(&cells, end))
                    .flatten();
                // zsh and fish wrap a line by hand, so a full row counts as wrapped too.
                let wraps = right_prompt.is_none()
                    && (screen.row_wrapped(at) || is_short || end == cells.len());
                end = right_prompt.unwrap_or(end);
                if wraps {
                    end = cells
                        .iter()
                        .rposition(|cell| cell.has_contents())
                        .map_or(0, |at| at + 1);
                }
                let cursor = (row == cursor_row).then_some(cursor_column.min(cells.len()));
                for (column, cell) in cells.iter().enumerate().take(end.max(cursor.unwrap_or(0))) {
                    shown.cursor = shown
                        .cursor
                        .or((cursor == Some(column)).then_some(shown.text.len()));
                    if !is_blank(cell) && !cell.is_wide_continuation() {
                        shown.grey = is_grey(cell).then(|| shown.grey.unwrap_or(shown.text.len()));
                    }
                    let is_empty = !cell.has_contents() && !cell.is_wide_continuation();
                    shown
                        .text
                        .push_str(if is_empty { " " } else { cell.contents() });
                }
                shown.cursor = shown.cursor.or(cursor.map(|_| shown.text.len()));
                if !wraps && row < last {
                    shown.text.push('\n');
                }
            });
        }
        shown
    }

    fn on_row<T>(&mut self, row: usize, read: impl FnOnce(&vt100::Screen, u16) -> T) -> Option<T> {
        let back = self.top().saturating_sub(row);
        let at = u16::try_from(row.saturating_sub(self.top())).ok()?;
        if back > self.0.screen().scrollback_len() || at >= self.0.screen().size().0.get() {
            return None;
        }
        self.0.screen_mut().set_scrollback(back);
        let result = read(self.0.screen(), at);
        self.0.screen_mut().set_scrollback(0);
        Some(result)
    }
}

fn size(columns: u16, rows: u16) -> (NonZeroU16, NonZeroU16) {
    let within =
        |size: u16, usual, most| NonZeroU16::new(if size < 2 { usual } else { size.min(most) });
    (
        within(rows, 24, MOST_ROWS).unwrap_or(NonZeroU16::MIN),
        within(columns, 80, MOST_COLUMNS).unwrap_or(NonZeroU16::MIN),
    )
}

fn is_blank(cell: &Cell) -> bool {
    !cell.is_wide_continuation() && matches!(cell.contents(), "" | " ")
}

/// Where the space before a right-hand prompt begins. A shell jumps over it, whereas typed spaces
/// are written.
fn gap(cells: &[&Cell], end: usize) -> Option<usize> {
    let is_jumped =
        |pair: &[&Cell]| pair.iter().all(|cell| is_blank(cell)) && !pair[1].has_contents();
    let first = cells
        .iter()
        .position(|cell| !is_blank(cell))
        .filter(|_| end + MARGIN >= cells.len())?;
    let jump = first + cells[first..end].windows(2).position(is_jumped)?;
    cells[..jump]
        .iter()
        .rposition(|cell| !is_blank(cell))
        .map(|at| at + 1)
}

/// The colours in which shells show a suggestion.
fn is_grey(cell: &Cell) -> bool {
    cell.dim()
        || match cell.fgcolor() {
            Color::Idx(index) => matches!(index, 8 | 59 | 102 | 236..=246),
            Color::Rgb(red, green, blue) => {
                red.max(green).max(blue) < 160 && red.abs_diff(blue).max(red.abs_diff(green)) < 24
            }
            Color::Default => false,
        }
}
