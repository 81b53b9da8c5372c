//! A file's content as text that is equal exactly when the content means the same.
//!
//! In a structured form, each part has a heading at the start of a line and its content indented below, so that a
//! difference can be named after its part. A file that does not parse as what it seems to be is compared byte for byte.

mod archive;
mod binary;
pub mod document;
pub(crate) mod sqlite;

use std::cell::Cell;
use std::io::{self, Read};
use std::path::Path;

use snapshot::{Hash, Store};

use super::{Form, text};
use crate::Result;

/// Larger text is compared by its digest.
const LARGEST_TEXT: usize = 16 << 20;
/// A larger file is not held in memory: it is streamed if it is a tar or compressed file, and else compared by hash.
const LARGEST: u64 = 256 << 20;
/// How much one file may unpack to, and through how many layers.
const MOST_UNPACKED: u64 = 4 << 30;
const DEEPEST: usize = 6;

pub(crate) type Described = (Form, String);

/// `log` is the content of a file beside this one that may be its SQLite write-ahead log.
pub(super) fn stored(
    path: &Path,
    store: &Store,
    hash: &Hash,
    size: u64,
    log: Option<&Hash>,
) -> Result<Described> {
    if size > LARGEST {
        let streamed = archive::streamed(
            &mut store.reader(hash)?,
            Budget::new(&Cell::new(MOST_UNPACKED)),
        );
        return Ok(streamed
            .ok()
            .flatten()
            .map_or_else(|| (Form::Binary, binary::line(size, hash)), archived));
    }
    let bytes = store.read(hash)?;
    if let Some(log) = log
        && let Some(dump) = sqlite::dump(&bytes, &store.read(log)?)
    {
        return Ok((Form::Sqlite, dump));
    }
    // A recording holds a dummy for each secret, so a key that the replay made must become one too.
    Ok(describe(&if bytes.len() > LARGEST_TEXT {
        bytes.into()
    } else {
        skill::secrets::with_dummies(path, &bytes)
    }))
}

pub(super) fn is_sqlite(store: &Store, hash: &Hash) -> Result<bool> {
    let mut head = [0; sqlite::MAGIC.len()];
    Ok(store.reader(hash)?.read_exact(&mut head).is_ok() && head == *sqlite::MAGIC)
}

pub(crate) fn describe(bytes: &[u8]) -> Described {
    nested(bytes, Budget::new(&Cell::new(MOST_UNPACKED)))
}

/// A file as skillrec 0.1 described it, which took each document for text, an archive or a binary file.
pub(super) fn with_documents_closed(path: &Path, bytes: &[u8]) -> Described {
    let left = Cell::new(MOST_UNPACKED);
    let budget = Budget {
        opens_documents: false,
        ..Budget::new(&left)
    };
    nested(&skill::secrets::with_dummies(path, bytes), budget)
}

fn archived(text: String) -> Described {
    (Form::Archive, text)
}

fn nested(bytes: &[u8], budget: Budget) -> Described {
    if budget.opens_documents
        && let Some(text) = document::describe(bytes, budget)
    {
        return (Form::Document, text);
    }
    if bytes.len() <= LARGEST_TEXT && common::text::is_text(bytes) {
        return (Form::Text, text::escape(bytes));
    }
    (archive::listing(bytes, budget).map(archived))
        .or_else(|| sqlite::dump(bytes, &[]).map(|dump| (Form::Sqlite, dump)))
        .unwrap_or_else(|| (Form::Binary, binary::describe(bytes)))
}

/// Describes a member of an archive.
fn member(source: &mut dyn Read, budget: Budget) -> io::Result<Described> {
    let mut source = budget.limit(source);
    let mut bytes = Vec::new();
    if source.by_ref().take(LARGEST).read_to_end(&mut bytes)? < LARGEST as usize {
        return Ok(nested(&bytes, budget.deeper()));
    }
    let mut hasher = blake3::Hasher::new();
    hasher.update(&bytes).update_reader(source)?;
    Ok((
        Form::Binary,
        binary::line(hasher.count(), &hasher.finalize().into()),
    ))
}

/// Appends a part's content below its heading.
pub(crate) fn indent(into: &mut String, content: &str) {
    for line in content.split_inclusive('\n') {
        into.extend(["  | ", line]);
    }
    if !content.is_empty() && !content.ends_with('\n') {
        into.push_str("\n  (no newline at the end)\n");
    }
}

/// What is left for unpacking one file, so that a bomb ends early.
#[derive(Clone, Copy)]
struct Budget<'a> {
    bytes: &'a Cell<u64>,
    depth: usize,
    opens_documents: bool,
}

impl<'a> Budget<'a> {
    fn new(bytes: &'a Cell<u64>) -> Self {
        Self {
            bytes,
            depth: DEEPEST,
            opens_documents: true,
        }
    }

    fn deeper(self) -> Self {
        Self {
            depth: self.depth.saturating_sub(1),
            ..self
        }
    }

    fn spend(self, bytes: u64) -> io::Result<()> {
        let left = self.bytes.get().checked_sub(bytes);
        self.bytes.set(left.unwrap_or(0));
        left.map(drop).ok_or(io::ErrorKind::FileTooLarge.into())
    }

    fn limit<R: Read>(self, source: R) -> Limited<'a, R> {
        Limited {
            source,
            budget: self,
        }
    }
}

struct Limited<'a, R> {
    source: R,
    budget: Budget<'a>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.budget.spend(count as u64).map(|()| count)
    }
}
