//! Columns whose heading names a secret: in CSV, in the tables that Markdown and database consoles draw, and in SQL.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::cursor::Cursor;
use super::{Context, candidate, stems};
use crate::secrets::names::{self, Name};
use crate::secrets::{Candidate, built_in};

const LONGEST_HEADING: usize = 40;

type Cells = Vec<Range<usize>>;

pub(super) fn find(text: &[u8], candidates: &mut Vec<Candidate>) {
    static RULE: LazyLock<Regex> = LazyLock::new(|| built_in(r"\n[ |:+]{0,3}---[- |:+]*\r?\n"));
    static INSERT: LazyLock<Regex> =
        LazyLock::new(|| built_in(r"(?:INSERT INTO|insert into) [^\s(]+ ?\("));
    let line_start = |end: usize| memchr::memrchr(b'\n', &text[..end]).map_or(0, |at| at + 1);
    let first = (
        text.len() - common::text::strip_bom_bytes(text).len(),
        memchr::memchr(b'\n', text).map_or(text.len(), |at| at + 1),
    );
    for (heading, body) in RULE
        .find_iter(text)
        .map(|rule| (line_start(rule.start()), rule.end()))
        .chain([first])
    {
        for &delimiter in b",;\t|"
            .iter()
            .filter(|_| stems(&text[heading..body]).next().is_some())
        {
            let starts = [body]
                .into_iter()
                .chain(memchr::memchr_iter(b'\n', &text[body..]).map(|at| body + at + 1));
            let rows = starts.map(|start| cells(&mut Cursor::new(text, start), delimiter, b'\n'));
            add_columns(
                text,
                &cells(&mut Cursor::new(text, heading), delimiter, b'\n'),
                rows,
                candidates,
            );
        }
    }
    for insert in INSERT.find_iter(text) {
        let mut at = insert.start();
        let mut tuples = std::iter::from_fn(|| {
            let mut cursor = Cursor::new(text, at);
            cursor.take_while(|byte| !b"(;".contains(&byte));
            let tuple = cursor.eat(&["("]).then(|| cells(&mut cursor, b',', b')'));
            at = cursor.at;
            tuple
        });
        add_columns(text, &tuples.next().unwrap_or_default(), tuples, candidates);
    }
}

/// The table ends at the first row with another number of cells.
fn add_columns(
    text: &[u8],
    headings: &Cells,
    rows: impl Iterator<Item = Cells>,
    candidates: &mut Vec<Candidate>,
) {
    if headings.len() < 2 || headings.iter().any(|cell| cell.len() > LONGEST_HEADING) {
        return;
    }
    let names = headings
        .iter()
        .map(|cell| String::from_utf8_lossy(&text[cell.clone()]))
        .enumerate();
    let is_secret =
        |name: &str| !name.contains(['=', ':', '(']) && names::classify(name) >= Name::Doubtful;
    let secret: Vec<_> = names.filter(|(_, name)| is_secret(name)).collect();
    for row in rows.take_while(|row| !secret.is_empty() && row.len() == headings.len()) {
        candidates.extend(secret.iter().filter_map(|(column, name)| {
            candidate(text, name, row[*column].clone(), Context::Field)
        }));
    }
}

/// The cells up to `end`, without their quotes and padding.
fn cells(cursor: &mut Cursor, delimiter: u8, end: u8) -> Cells {
    let mut cells = Vec::new();
    loop {
        cursor.take_while(|byte| byte.is_ascii_whitespace() && byte != delimiter && byte != end);
        let (quoted, rest) = (cursor.quoted(), cursor.rest());
        let bare = cursor.take_while(|byte| byte != delimiter && byte != end);
        cells.push(
            quoted.unwrap_or(bare.start..bare.start + rest[..bare.len()].trim_ascii_end().len()),
        );
        if cursor.rest().first() != Some(&delimiter) {
            return cells;
        }
        cursor.at += 1;
    }
}
