//! What a scan takes in, and how much of it.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use crate::RelPath;

/// Rewrites a file's content before it is stored; `None` leaves it as it is. A large file comes in pieces that end
/// at line ends.
pub type Filter = Arc<dyn Fn(&RelPath, &[u8]) -> Option<Vec<u8>> + Send + Sync>;

/// The default takes every file as it is.
#[derive(Clone, Default)]
pub struct Rules {
    pub limits: Limits,
    /// Paths that are left out, with all below them.
    pub borrowed: Vec<RelPath>,
    /// Also leave out each dependency or build folder that is not yet in the tree.
    pub find_borrowed: bool,
    pub filter: Option<Filter>,
    /// A time at which the known tree matched the disk. A rescan then reads only the files whose inode changed
    /// since; without it, it reads them all.
    pub known_at: Option<SystemTime>,
}

impl Rules {
    /// For a workspace, recorded or replayed: dependency and build folders are borrowed.
    pub fn workspace() -> Self {
        Self {
            find_borrowed: true,
            ..Self::default()
        }
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules")
            .field("limits", &self.limits)
            .field("borrowed", &self.borrowed)
            .finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// A larger file is left out of a start state. One that appears later is stored as a line with its size and hash.
    pub file_size: u64,
    /// Files, folders and links in one scan or archive.
    pub files: usize,
    /// Bytes of content in one scan or archive.
    pub total_size: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_size: 512 << 20,
            files: 500_000,
            total_size: 4 << 30,
        }
    }
}

impl Limits {
    /// The limit that this many files and bytes break, in words.
    pub(crate) fn broken_by(&self, files: usize, bytes: u64) -> Option<String> {
        if files > self.files {
            Some(format!("{} files", self.files))
        } else {
            (bytes > self.total_size).then(|| format!("{} MiB", self.total_size >> 20))
        }
    }
}
