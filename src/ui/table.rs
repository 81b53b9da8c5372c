//! Columns that line up, whatever their colours and scripts.

use anstream::adapter::strip_str;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{BOLD, paint};

/// Lays out rows under a `header`, which may be empty, without a final newline. Cells are printed
/// as they are, so that they can be painted.
pub(crate) fn table(
    header: &[&str],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>,
) -> String {
    let header =
        (!header.is_empty()).then(|| header.iter().map(|title| paint(BOLD, title)).collect());
    let rows: Vec<Vec<String>> = header
        .into_iter()
        .chain(rows.into_iter().map(Vec::from_iter))
        .collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        widths
            .iter_mut()
            .zip(row)
            .for_each(|(widest, cell)| *widest = width(cell).max(*widest));
    }
    let pad = |(cell, column): (&String, &usize)| {
        format!("{cell}{}", " ".repeat(column - width(cell) + 2))
    };
    let lay_out = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(pad)
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    rows.iter().map(lay_out).collect::<Vec<_>>().join("\n")
}

fn width(cell: &str) -> usize {
    strip_str(cell).map(UnicodeWidthStr::width).sum()
}

pub(super) fn shorten(line: &str, columns: usize) -> String {
    if line.width() <= columns {
        return line.to_owned();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < columns
    };
    line.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_and_wide_letters_do_not_shift_columns() {
        let rows = [
            [paint(BOLD, "报告"), "pass".to_owned()],
            ["a".to_owned(), "fail".to_owned()],
        ];
        assert_eq!(
            strip_str(&table(&["skill", "verdict"], rows)).to_string(),
            "skill  verdict\n报告   pass\na      fail"
        );
    }
}
