//! A large start state on disk, which runs see through a layer and never change.

use std::cmp::Reverse;
use std::fs::{self, DirBuilder, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use snapshot::{Entry, Hash, Tree};

use super::{Result, Start};
use sandbox::{Context, Scratch, layers};

/// Below these, a copy costs less than mounting and unmounting a layer.
const LARGE_COUNT: usize = 500;
const LARGE_SIZE: u64 = 32 << 20;
/// Below this, unpacking again is too quick to be worth the space.
const CACHED_COUNT: usize = 5_000;
const MOST_CACHED: usize = 3;
const TREE: &str = "tree";
const UNFINISHED: &str = "unfinished-";

pub(super) fn is_large(tree: &Tree) -> bool {
    tree.len() > LARGE_COUNT || tree.values().map(Entry::size).sum::<u64>() > LARGE_SIZE
}

#[derive(Debug)]
pub(super) struct Base {
    path: PathBuf,
    /// Shared by all that use a cached folder, so that none evicts it.
    _lock: Option<File>,
}

impl Base {
    pub fn unpack(start: &Start, cache: Option<&Path>, scratch: &Scratch) -> Result<Self> {
        // A cache that cannot be written only costs time.
        let cached = cache
            .filter(|_| start.tree.len() > CACHED_COUNT)
            .and_then(|cache| Self::cached(start, cache).ok());
        cached.map(Ok).unwrap_or_else(|| {
            let path = scratch.path().join("base");
            snapshot::restore(&start.tree, &start.store, &path)?;
            Ok(Self { path, _lock: None })
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An entry is a folder that holds `tree/`. It gets the tree's digest for a name only once it is whole.
    fn cached(start: &Start, cache: &Path) -> Result<Self> {
        const DOING: &str = "use the cache of start states";
        let hold = |entry: &Path| File::open(entry).and_then(|dir| dir.lock_shared().map(|()| dir));
        let entry = cache.join(digest(&start.tree));
        // It may have been evicted while this waited for the lock.
        if let Some(lock) = hold(&entry).ok().filter(|_| entry.exists()) {
            lock.set_modified(SystemTime::now()).doing(DOING)?;
            return Ok(Self {
                path: entry.join(TREE),
                _lock: Some(lock),
            });
        }
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(cache)
            .doing(DOING)?;
        evict(cache, MOST_CACHED - 1);
        let new = tempfile::Builder::new()
            .prefix(UNFINISHED)
            .tempdir_in(cache)
            .doing(DOING)?;
        let lock = hold(new.path()).doing(DOING)?;
        snapshot::restore(&start.tree, &start.store, &new.path().join(TREE))?;
        // Or a power cut could leave a named entry whose files are empty.
        layers::flush(new.path()).doing(DOING)?;
        let new = new.keep();
        // If another process was quicker, this copy still serves now, and is evicted later.
        let entry = if fs::rename(&new, &entry).is_ok() {
            entry
        } else {
            new
        };
        Ok(Self {
            path: entry.join(TREE),
            _lock: Some(lock),
        })
    }
}

/// Removes the start states that were kept unpacked in `cache`, apart from those in use.
pub fn clear_cache(cache: &Path) {
    evict(cache, 0);
}

/// Keeps the entries in use, and the `kept` whole ones that were used last.
fn evict(cache: &Path, kept: usize) {
    let entries = fs::read_dir(cache)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.path().join(TREE).is_dir());
    let (unfinished, mut whole): (Vec<_>, Vec<_>) = entries.partition(|entry| {
        entry
            .file_name()
            .as_bytes()
            .starts_with(UNFINISHED.as_bytes())
    });
    whole.sort_by_cached_key(|entry| {
        Reverse(
            entry
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok(),
        )
    });
    for entry in whole.into_iter().skip(kept).chain(unfinished) {
        let doomed = cache.join(format!(
            "{UNFINISHED}{}",
            Hash::of(entry.file_name().as_bytes())
        ));
        let lock = File::open(entry.path())
            .ok()
            .filter(|dir| dir.try_lock().is_ok());
        if lock.is_some() && fs::rename(entry.path(), &doomed).is_ok() {
            let _ = snapshot::remove_all(&doomed);
        }
    }
}

/// Covers the times too, since `make` reads them.
fn digest(tree: &Tree) -> String {
    let mut bytes = b"version 1\0".to_vec();
    for (path, entry) in tree {
        bytes.extend_from_slice(path.as_bytes());
        match entry {
            Entry::Dir { mode } => {
                bytes.extend_from_slice(&[&b"\0d"[..], &mode.to_le_bytes()].concat())
            }
            Entry::File {
                hash,
                mode,
                modified,
                ..
            } => {
                let fields = [
                    &b"\0f"[..],
                    &mode.to_le_bytes(),
                    &modified.to_le_bytes(),
                    hash.as_bytes(),
                ];
                fields
                    .iter()
                    .for_each(|field| bytes.extend_from_slice(field));
            }
            Entry::Link { target } => {
                bytes.extend_from_slice(&[b"\0l", target.as_os_str().as_bytes(), b"\0"].concat())
            }
        }
    }
    Hash::of(&bytes).to_string()
}
