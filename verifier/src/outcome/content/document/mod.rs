//! PDF and Office files as readable text: their pages, paragraphs, cells and images.
//!
//! All else that shapes how one looks goes into one digest, its layout. Otherwise a step that only formats would seem
//! to do nothing, and be pruned. Dates, ids, compression and the order of the file's parts count nowhere.

mod office;
mod pdf;
mod rewrite;
mod sheet;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::path::Path;

pub use rewrite::rewrite;

use super::{Budget, LARGEST_TEXT, MOST_UNPACKED, binary, indent};
use crate::outcome::text::escape;

/// The heading of the last part.
pub(crate) const LAYOUT: &str = "layout";

/// A PDF, Word, Excel, PowerPoint or OpenDocument file as an outcome holds it. `None` for any other file, and for one
/// that is damaged, too large or locked by a password.
pub fn text(bytes: &[u8]) -> Option<String> {
    describe(bytes, Budget::new(&Cell::new(MOST_UNPACKED)))
}

pub(super) fn describe(bytes: &[u8], budget: Budget) -> Option<String> {
    let listing = match bytes {
        [b'%', b'P', b'D', b'F', b'-', ..] => pdf::describe(bytes, budget)?,
        [b'P', b'K', 3, 4, ..] if budget.depth > 0 => office::describe(bytes, budget)?,
        _ => return None,
    };
    Some(listing.finish()).filter(|text| text.len() <= LARGEST_TEXT)
}

/// The text of a document while it is being put together.
#[derive(Default)]
struct Listing {
    text: String,
    layout: blake3::Hasher,
}

impl Listing {
    fn heading(&mut self, heading: &str) {
        self.text += &crate::outcome::text::escape_name(heading);
        self.text.push('\n');
    }

    /// Adds the document's own words below the last heading. No scan has seen them yet, since they were packed.
    fn lines(&mut self, lines: &str) {
        let safe = skill::secrets::with_dummies(Path::new(""), lines.trim_end().as_bytes());
        if !safe.is_empty() {
            indent(&mut self.text, &(escape(&safe) + "\n"));
        }
    }

    /// A heading with its lines, unless there are none.
    fn part(&mut self, heading: &str, lines: &str) {
        if !lines.trim().is_empty() {
            self.heading(heading);
            self.lines(lines);
        }
    }

    fn add_to_layout(&mut self, bytes: impl AsRef<[u8]>) {
        add(&mut self.layout, bytes.as_ref());
    }

    fn is_full(&self) -> bool {
        self.text.len() > LARGEST_TEXT
    }

    fn finish(mut self) -> String {
        self.heading(LAYOUT);
        indent(&mut self.text, &digest(&self.layout));
        self.text
    }
}

/// With its length, so that no two series of pieces give the same digest.
fn add(hasher: &mut blake3::Hasher, piece: &[u8]) {
    hasher
        .update(&(piece.len() as u64).to_le_bytes())
        .update(piece);
}

fn digest(hasher: &blake3::Hasher) -> String {
    binary::line(hasher.count(), &hasher.finalize().into())
}
