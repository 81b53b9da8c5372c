//! Moving the content of the files that a scan found into the store.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use rayon::prelude::*;
use rustix::fs::OFlags;

use crate::filtered::{Filtered, PIECE};
use crate::scan::Scan;
use crate::store::Waiting;
use crate::{Entry, Hash, Progress, RelPath, Result, Skip};

pub(crate) const SECOND: i64 = 1_000_000_000;
/// Files that one thread reads and stores together.
const BATCH: usize = 64;
/// Files read between two reports of progress.
const ROUND: usize = 4096;

/// A regular file, as `stat` described it.
pub(crate) struct Found {
    pub path: RelPath,
    pub size: u64,
    mode: u32,
    modified: i64,
}

pub(crate) enum FileRead {
    Stored(Entry),
    Skipped(Skip),
    Gone,
}

impl Found {
    pub fn new(path: RelPath, metadata: &Metadata) -> Self {
        let modified = nanoseconds(metadata.mtime(), metadata.mtime_nsec());
        Self {
            path,
            size: metadata.len(),
            mode: metadata.mode() & 0o777,
            modified,
        }
    }

    pub fn looks_like(&self, known: &Entry) -> bool {
        matches!(known, Entry::File { size, modified, .. } if *size == self.size && *modified == self.modified)
    }

    pub fn entry(&self, hash: Hash, size: u64) -> Entry {
        Entry::File {
            hash,
            size,
            mode: self.mode,
            modified: self.modified,
        }
    }
}

pub(crate) fn nanoseconds(seconds: i64, fraction: i64) -> i64 {
    seconds.saturating_mul(SECOND).saturating_add(fraction)
}

pub(crate) fn is_gone(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}

/// One outcome for each file, in order. Only a failure of the store is an error.
pub(crate) fn read_all(
    scan: &Scan,
    files: &[Found],
    progress: &mut dyn FnMut(Progress),
) -> Result<Vec<FileRead>> {
    let mut outcomes = Vec::with_capacity(files.len());
    for round in files.chunks(ROUND) {
        let batches: Vec<_> = round
            .par_chunks(BATCH)
            .map(|batch| read_batch(scan, batch))
            .collect::<Result<_>>()?;
        outcomes.extend(batches.into_iter().flatten());
        progress(Progress {
            done: outcomes.len() as u64,
            total: files.len() as u64,
        });
    }
    Ok(outcomes)
}

fn read_batch(scan: &Scan, files: &[Found]) -> Result<Vec<FileRead>> {
    let mut batch = Batch {
        scan,
        waiting: Waiting::new(scan.store),
    };
    let outcomes = files
        .iter()
        .map(|file| batch.read(file))
        .collect::<Result<_>>()?;
    batch.waiting.flush()?;
    Ok(outcomes)
}

struct Batch<'a> {
    scan: &'a Scan<'a>,
    waiting: Waiting<'a>,
}

impl Batch<'_> {
    fn read(&mut self, found: &Found) -> Result<FileRead> {
        let rules = self.scan.rules;
        let too_large = Skip::TooLarge { size: found.size };
        let is_too_large = found.size > rules.limits.file_size;
        if is_too_large && self.stays_out(found, too_large) {
            return Ok(FileRead::Skipped(too_large));
        }
        // The file may have become a link or a FIFO since it was listed.
        let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32;
        let file = match File::options()
            .read(true)
            .custom_flags(flags)
            .open(self.scan.root.join(&found.path))
        {
            Ok(file) => file,
            Err(error) if is_gone(&error) => return Ok(FileRead::Gone),
            Err(_) => return self.unreadable(found),
        };
        // The bound ends the read of a file that keeps growing.
        let mut file = file.take(found.size);
        if is_too_large {
            // A sparse file can claim terabytes; past the total limit only its size counts.
            let mut hasher = blake3::Hasher::new();
            let Ok(hasher) = hasher.update_reader(file.take(rules.limits.total_size)) else {
                return self.unreadable(found);
            };
            let line = format!(
                "too large to store: {} bytes, BLAKE3 {}\n",
                found.size,
                hasher.finalize()
            );
            return self.add(found, line.into_bytes());
        }
        if found.size > PIECE {
            let (hash, size) = match &rules.filter {
                Some(filter) => self
                    .scan
                    .store
                    .put_stream(Filtered::new(file, |piece| filter(&found.path, piece)))?,
                None => self.scan.store.put_stream(file)?,
            };
            return Ok(FileRead::Stored(found.entry(hash, size)));
        }
        let mut content = Vec::with_capacity(found.size as usize);
        if file.read_to_end(&mut content).is_err() {
            return self.unreadable(found);
        }
        let filtered = rules
            .filter
            .as_ref()
            .and_then(|filter| filter(&found.path, &content));
        self.add(found, filtered.unwrap_or(content))
    }

    /// A start state goes without a file that cannot be stored. A file that a task makes must still count, or a
    /// replay that did not make it would pass.
    fn stays_out(&self, found: &Found, why: Skip) -> bool {
        let first = self
            .scan
            .skipped
            .binary_search_by(|skipped| skipped.path.cmp(&found.path));
        self.scan.known.is_none() || first.is_ok_and(|at| self.scan.skipped[at].why == why)
    }

    fn unreadable(&mut self, found: &Found) -> Result<FileRead> {
        match self.scan.known.and_then(|known| known.get(&found.path)) {
            Some(known @ Entry::File { hash, size, .. }) if found.looks_like(known) => {
                Ok(FileRead::Stored(found.entry(*hash, *size)))
            }
            _ if self.stays_out(found, Skip::Unreadable) => Ok(FileRead::Skipped(Skip::Unreadable)),
            _ => self.add(
                found,
                format!("unreadable: {} bytes\n", found.size).into_bytes(),
            ),
        }
    }

    fn add(&mut self, found: &Found, content: Vec<u8>) -> Result<FileRead> {
        let (hash, size) = (Hash::of(&content), content.len() as u64);
        if self
            .scan
            .known
            .and_then(|known| known.get(&found.path)?.hash())
            != Some(&hash)
        {
            self.waiting.push(hash, content)?;
        }
        Ok(FileRead::Stored(found.entry(hash, size)))
    }
}
