//! A large start state on disk, which runs see through a layer and never change.

use std::fs::{self, DirBuilder, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use snapshot::{Entry, Tree};

use super::{Result, Start};
use crate::sandbox::{Doing, Scratch, platform};

/// Below these, a copy costs less than mounting and unmounting a layer.
const LARGE_COUNT: usize = 500;
const LARGE_SIZE: u64 = 32 << 20;
/// Below this, unpacking again is too quick to be worth the space.
const CACHED_COUNT: usize = 5_000;
const MOST_CACHED: usize = 3;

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
        let cached =
            cache.filter(|_| start.tree.len() > CACHED_COUNT).and_then(|cache| Self::cached(start, cache).ok());
        cached.map(Ok).unwrap_or_else(|| {
            let path = scratch.path().join("base");
            snapshot::restore(&start.tree, &start.store, &path)?;
            Ok(Self { path, _lock: None })
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An entry is a folder named by the tree's digest, holding `tree/` and, once that is whole, `ready`.
    fn cached(start: &Start, cache: &Path) -> Result<Self> {
        const DOING: &str = "use the cache of start states";
        DirBuilder::new().recursive(true).mode(0o700).create(cache).doing(DOING)?;
        let _turn = File::open(cache).and_then(|dir| dir.lock().map(|()| dir)).doing(DOING)?;
        let entry = cache.join(digest(&start.tree));
        let (path, ready) = (entry.join("tree"), entry.join("ready"));
        if !ready.exists() {
            evict(cache);
            snapshot::remove_all(&entry)?;
            snapshot::restore(&start.tree, &start.store, &path)?;
            // Or a power cut could leave `ready` beside files that are empty.
            platform::flush(&path).doing(DOING)?;
        }
        let lock = File::create(&ready).doing(DOING)?;
        lock.lock_shared().and_then(|()| lock.set_modified(SystemTime::now())).doing(DOING)?;
        Ok(Self { path, _lock: Some(lock) })
    }
}

/// Makes room for one more, by removing the unfinished and the least recently used.
fn evict(cache: &Path) {
    let used = |entry: &Path| entry.join("ready").metadata().and_then(|metadata| metadata.modified()).ok();
    let entries = fs::read_dir(cache).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut entries: Vec<_> = entries.filter(|entry| entry.join("tree").is_dir()).map(|e| (used(&e), e)).collect();
    entries.sort_by(|a, b| b.cmp(a));
    for (rank, (used, entry)) in entries.into_iter().enumerate() {
        let ready = entry.join("ready");
        let idle = || File::open(&ready).is_ok_and(|file| file.try_lock().is_ok());
        if used.is_none() || rank + 1 >= MOST_CACHED && idle() && fs::remove_file(&ready).is_ok() {
            let _ = snapshot::remove_all(&entry);
        }
    }
}

/// Covers the times too, since `make` reads them.
fn digest(tree: &Tree) -> String {
    let mut bytes = b"version 1\0".to_vec();
    for (path, entry) in tree {
        bytes.extend_from_slice(path.as_bytes());
        match entry {
            Entry::Dir { mode } => bytes.extend_from_slice(&[&b"\0d"[..], &mode.to_le_bytes()].concat()),
            Entry::File { hash, mode, modified, .. } => {
                let fields = [&b"\0f"[..], &mode.to_le_bytes(), &modified.to_le_bytes(), hash.as_bytes()];
                fields.iter().for_each(|field| bytes.extend_from_slice(field));
            }
            Entry::Link { target } => bytes.extend_from_slice(&[b"\0l", target.as_os_str().as_bytes(), b"\0"].concat()),
        }
    }
    snapshot::Hash::of(&bytes).to_string()
}
