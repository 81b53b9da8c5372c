//! Keeps a committed file from looking modified to git just because a secret in it was replaced.
//!
//! Otherwise one sample token in a repository would enter every replayed `git commit -a`. The
//! file's entry in the stored index gets the bit that `git update-index --assume-unchanged` sets.
//! The format is in gitformat-index(5).

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use sha1::{Digest, Sha1};
use snapshot::{Entry, RelPath, Store, Tree};

use crate::Recording;

const ID_LENGTH: usize = 20;
/// The place in an entry of its time of modification, its size and its flags.
const MODIFIED: usize = 8;
const SIZE: usize = 36;
const FLAGS: usize = 40 + ID_LENGTH;
const ASSUME_UNCHANGED: u8 = 0x80;
const EXTENDED: u8 = 0x40;

/// Marks each tracked file that was redacted in the start state, and that no step changes: in the
/// first index, and in those that the steps wrote.
pub(crate) fn hide_redaction(recording: &mut Recording, store: &Store) -> snapshot::Result<()> {
    let (index_path, Some(start)) = (RelPath::new(".git/index")?, &mut recording.start) else {
        return Ok(());
    };
    let Some(hash) = start.get(&index_path).and_then(Entry::hash) else {
        return Ok(());
    };
    let mut hidden = redacted(&store.read(hash)?, start);
    for change in recording.steps.iter().flat_map(|step| &step.changes) {
        hidden.remove(&change.path);
    }
    let changes = recording
        .steps
        .iter_mut()
        .flat_map(|step| &mut step.changes);
    let later = changes.filter(|change| change.path == index_path);
    let later = later.flat_map(|change| change.before.iter_mut().chain(&mut change.after));
    let indexes = start.get_mut(&index_path).into_iter().chain(later);
    for entry in indexes.filter(|_| !hidden.is_empty()) {
        if let Entry::File { hash, .. } = entry {
            *hash = store.put(&marked(store.read(hash)?, &hidden))?;
        }
    }
    Ok(())
}

/// The real file has not been written since git saw it, and yet what is stored has another size.
fn redacted(index: &[u8], start: &Tree) -> BTreeSet<RelPath> {
    let is_redacted = |(at, path): &(usize, RelPath)| {
        let Some(Entry::File { size, modified, .. }) = start.get(path) else {
            return false;
        };
        number(index, at + SIZE).is_some_and(|real| real != 0 && real != *size as u32)
            && number(index, at + MODIFIED) == Some((modified / 1_000_000_000) as u32)
            && number(index, at + MODIFIED + 4)
                .is_some_and(|part| part == 0 || i64::from(part) == modified % 1_000_000_000)
    };
    let all = entries(index).unwrap_or_default().into_iter();
    all.filter(is_redacted).map(|(_, path)| path).collect()
}

fn marked(mut index: Vec<u8>, paths: &BTreeSet<RelPath>) -> Vec<u8> {
    let Some(entries) = entries(&index) else {
        return index;
    };
    for (at, _) in entries.iter().filter(|(_, path)| paths.contains(path)) {
        index[at + FLAGS] |= ASSUME_UNCHANGED;
    }
    index.truncate(index.len() - ID_LENGTH);
    index.extend(Sha1::digest(&index));
    index
}

/// Where each entry begins, and its path. `None` for an index that is damaged or has longer ids.
fn entries(index: &[u8]) -> Option<Vec<(usize, RelPath)>> {
    let version = number(index, 4).filter(|_| index.starts_with(b"DIRC"))?;
    let mut entries = Vec::new();
    let mut at = 12;
    let mut path = Vec::new();
    for _ in 0..number(index, 8)? {
        let flags = index.get(at + FLAGS..at + FLAGS + 2)?;
        let mut name = at + FLAGS + if flags[0] & EXTENDED == 0 { 2 } else { 4 };
        let mut dropped = path.len();
        // Version 4 says how much to drop from the path before, and has no padding.
        if version == 4 {
            let digits = &index.get(name..)?
                [..=index.get(name..)?.iter().position(|byte| byte & 128 == 0)?];
            dropped = digits.iter().fold(usize::MAX, |sum, byte| {
                sum.wrapping_add(1) << 7 | usize::from(byte & 127)
            });
            name += digits.len();
        }
        let end = name + memchr::memchr(0, index.get(name..)?)?;
        path.truncate(path.len().checked_sub(dropped)?);
        path.extend(&index[name..end]);
        if usize::from(u16::from_be_bytes([flags[0] & 0xf, flags[1]])) != path.len().min(0xfff) {
            return None;
        }
        entries.extend(
            RelPath::new(OsStr::from_bytes(&path))
                .ok()
                .map(|path| (at, path)),
        );
        at = if version == 4 {
            end + 1
        } else {
            at + (end - at + 8) / 8 * 8
        };
    }
    (at + ID_LENGTH <= index.len()).then_some(entries)
}

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_version_of_the_index_is_read_and_a_damaged_one_does_no_harm() {
        for version in [2, 3, 4] {
            let folder = tempfile::tempdir().unwrap();
            let script = format!(
                "git init -q; mkdir d; touch d/a d/ab e; git add d; git add -N e; git update-index --index-version {version}"
            );
            assert!(
                std::process::Command::new("sh")
                    .args(["-ec", &script])
                    .current_dir(&folder)
                    .status()
                    .unwrap()
                    .success()
            );
            let index = std::fs::read(folder.path().join(".git/index")).unwrap();
            let paths: Vec<_> = entries(&index)
                .unwrap()
                .iter()
                .map(|(_, path)| path.to_string())
                .collect();
            assert_eq!(paths, ["d/a", "d/ab", "e"]);
            let config = ProptestConfig {
                rng_seed: prop::test_runner::RngSeed::Fixed(1),
                ..Default::default()
            };
            proptest!(config, |(at in 0..index.len(), byte: u8, length in 0..=index.len())| {
                let mut damaged = index.clone();
                damaged[at] = byte;
                prop_assert!(entries(&damaged[..length]).into_iter().flatten().all(|(at, _)| at + FLAGS < length));
            });
        }
    }
}
