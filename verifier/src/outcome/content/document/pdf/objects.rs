//! A digest of a PDF's objects that does not depend on how they are numbered or packed.

use std::collections::{HashMap, VecDeque};

use lopdf::{Dictionary, Object, ObjectId, Stream};

use super::super::add;
use super::Pdf;

/// Keys that hold dates, ids, packing and tags, or that lead to what is listed by itself.
const SKIPPED: [&str; 20] = [
    "CreationDate",
    "ModDate",
    "LastModified",
    "M",
    "NM",
    "Metadata",
    "PieceInfo",
    "Version",
    "Length",
    "Filter",
    "DecodeParms",
    "StructParent",
    "StructParents",
    "StructTreeRoot",
    "MarkInfo",
    "Name",
    "Parent",
    "P",
    "Pages",
    "Type",
];
const OF_A_PAGE: [&str; 4] = ["Contents", "Resources", "MediaBox", "Rotate"];

pub(super) struct Digest<'a> {
    pdf: &'a Pdf<'a>,
    hasher: blake3::Hasher,
    /// The objects in the order in which they were met.
    numbers: HashMap<ObjectId, usize>,
    /// A queue, since bookmarks form chains that are too long for recursion.
    waiting: VecDeque<ObjectId>,
}

impl<'a> Digest<'a> {
    pub(super) fn new(pdf: &'a Pdf<'a>) -> Self {
        Self {
            pdf,
            hasher: blake3::Hasher::new(),
            numbers: HashMap::new(),
            waiting: VecDeque::new(),
        }
    }

    pub(super) fn add(&mut self, piece: impl AsRef<[u8]>) {
        add(&mut self.hasher, piece.as_ref());
    }

    pub(super) fn object(&mut self, object: &Object) -> Option<()> {
        match object {
            Object::Null => self.add("null"),
            Object::Boolean(value) => self.add(value.to_string()),
            Object::Integer(_) | Object::Real(_) => self.add(object.as_float().ok()?.to_le_bytes()),
            Object::Name(text) | Object::String(text, _) => self.add(text),
            Object::Array(items) => {
                self.add(items.len().to_string());
                items.iter().try_for_each(|item| self.object(item))?;
            }
            Object::Dictionary(entries) => self.dictionary(entries)?,
            Object::Stream(stream) => self.stream(stream)?,
            Object::Reference(id) => {
                let next = self.numbers.len();
                let number = *self.numbers.entry(*id).or_insert(next);
                if number == next {
                    self.waiting.push_back(*id);
                }
                self.add(format!("object {number}"));
            }
        }
        Some(())
    }

    pub(super) fn dictionary(&mut self, entries: &Dictionary) -> Option<()> {
        // An embedded font holds just the letters that are used, under a name that is drawn for that set.
        if entries.has_type(b"Font") {
            let name = self
                .pdf
                .get(entries, "BaseFont")
                .and_then(|it| it.as_name().ok());
            self.add(
                name.unwrap_or_default()
                    .rsplit(|byte| *byte == b'+')
                    .next()?,
            );
            return Some(());
        }
        let also: &[&str] = if entries.has_type(b"Page") {
            &OF_A_PAGE
        } else {
            &[]
        };
        let mut entries: Vec<_> = entries.iter().collect();
        entries.retain(|(key, _)| !SKIPPED.iter().chain(also).any(|it| it.as_bytes() == *key));
        entries.sort_by_key(|(key, _)| *key);
        self.add(entries.len().to_string());
        entries.into_iter().try_for_each(|(key, value)| {
            self.add(key);
            self.object(value)
        })
    }

    pub(super) fn stream(&mut self, stream: &Stream) -> Option<()> {
        self.add(self.pdf.content(stream)?);
        self.dictionary(&stream.dict)
    }

    /// Adds all that the objects so far refer to.
    pub(super) fn finish(mut self) -> Option<blake3::Hasher> {
        while let Some(id) = self.waiting.pop_front() {
            let before = self.hasher.count();
            self.object(self.pdf.file.objects.get(&id).unwrap_or(&Object::Null))?;
            self.pdf.budget.spend(self.hasher.count() - before).ok()?;
        }
        Some(self.hasher)
    }
}
