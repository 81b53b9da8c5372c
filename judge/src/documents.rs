//! Values inside files that are not plain text: documents, archives, databases, and text in an older encoding.

use std::collections::{BTreeMap, BTreeSet};

use pruner::Example;
use snapshot::{Entry, RelPath};
use verifier::document;

use crate::Result;
use crate::edits::Edit;
use crate::facts::file_changes;
use crate::forms;
use crate::renaming::Renaming;

/// How much of such files is opened, of the inputs and of the results.
const MOST_BYTES: u64 = 32 << 20;

/// The files that the steps use, and that are no UTF-8 text.
pub(crate) struct Inputs(BTreeMap<RelPath, Vec<u8>>);

impl Inputs {
    pub(crate) fn read(example: &Example, used: &BTreeSet<RelPath>) -> Result<Self> {
        let (mut files, mut room) = (BTreeMap::new(), MOST_BYTES);
        for path in used {
            let content = read(example.start().get(path), example, &mut room)?;
            let is_plain = |it: &Vec<u8>| common::text::is_text(it) && str::from_utf8(it).is_ok();
            files.extend(
                content
                    .filter(|it| !is_plain(it))
                    .map(|it| (path.clone(), it)),
            );
        }
        Ok(Self(files))
    }

    /// The file with other values, if it has any that can be swapped.
    pub(crate) fn swapped(&self, path: &RelPath, renaming: &Renaming) -> Option<Vec<u8>> {
        let content = self.0.get(path)?;
        if !is_old_text(content) {
            return document::rewrite(content, &|text| renaming.content(text));
        }
        // GBK, Latin-1 and their like agree with UTF-8 on ASCII.
        let mut new = Vec::new();
        for piece in content.chunk_by(|one, next| one.is_ascii() == next.is_ascii()) {
            let ascii = str::from_utf8(piece).ok().filter(|_| piece.is_ascii());
            new.extend(ascii.map_or(piece.to_vec(), |it| renaming.content(it).into_bytes()));
        }
        (new != *content).then_some(new)
    }

    /// Whether an old spelling is still in an input after the swaps, as in a PDF. A result may then rightly hold it.
    pub(crate) fn keeping(&self, renaming: &Renaming) -> impl Fn(&str) -> bool + use<> {
        let shown = |(path, content): (&RelPath, &Vec<u8>)| {
            let swapped = self.swapped(path, renaming);
            verifier::outcome::readable(swapped.as_ref().unwrap_or(content))
        };
        let texts: Vec<String> = self.0.iter().map(shown).collect();
        let hides_letters = self.0.values().any(|content| is_old_text(content));
        move |old| {
            (hides_letters && !old.is_ascii()) || texts.iter().any(|text| forms::holds(text, old))
        }
    }
}

fn is_old_text(content: &[u8]) -> bool {
    common::text::is_text(content) && !content.starts_with(b"%PDF-")
}

/// What the recording did to the text of each document.
pub(crate) fn edits(example: &Example) -> Result<Vec<Edit>> {
    let (mut edits, mut room) = (Vec::new(), MOST_BYTES);
    let mut text = |entry: &Option<Entry>| -> Result<Option<String>> {
        let text = read(entry.as_ref(), example, &mut room)?.and_then(|it| document::text(&it));
        let is_words = |line: &&str| !line.contains(" bytes, blake3 ");
        Ok(text.map(|text| text.split_inclusive('\n').filter(is_words).collect()))
    };
    for change in file_changes(&example.changes) {
        if let Some(after) = text(&change.after)? {
            edits.push(Edit::new(change.path.clone(), text(&change.before)?, after));
        }
    }
    Ok(edits)
}

fn read(entry: Option<&Entry>, example: &Example, room: &mut u64) -> Result<Option<Vec<u8>>> {
    match entry {
        Some(Entry::File { hash, size, .. }) if size <= room => {
            *room -= size;
            Ok(Some(example.store().read(hash)?))
        }
        _ => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forms::Kind;
    use crate::renaming::Move;

    #[test]
    fn text_in_an_older_encoding_is_swapped_as_far_as_it_is_ascii() {
        let path = RelPath::new("sales.csv").unwrap();
        let inputs = Inputs([(path.clone(), b"2031-05-03,\xbb\xaa\xb1\xb1\n".to_vec())].into());
        let renaming = Renaming::of(&[Move {
            kind: Kind::Period,
            old: "2031-05".into(),
            new: "2032-07".into(),
        }]);
        let swapped = inputs.swapped(&path, &renaming).unwrap();
        assert_eq!(swapped, b"2032-07-03,\xbb\xaa\xb1\xb1\n");
        let keeps = inputs.keeping(&renaming);
        assert!(!keeps("2031-05") && keeps("2031年5月"));
    }
}
