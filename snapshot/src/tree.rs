//! Trees and the changes between them, as plain data.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Hash, RelPath};

pub type Tree = BTreeMap<RelPath, Entry>;

/// What is at one path. A `mode` holds the nine permission bits.
#[derive(Debug, Clone, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Entry {
    Dir {
        mode: u32,
    },
    File {
        hash: Hash,
        size: u64,
        mode: u32,
        /// Nanoseconds since the epoch, or 0 for "now". Restored, since `make` reads it, but ignored by `==`.
        modified: i64,
    },
    Link {
        #[serde(with = "crate::path_text")]
        target: PathBuf,
    },
}

impl Entry {
    /// The content of a file.
    pub fn hash(&self) -> Option<&Hash> {
        match self {
            Entry::File { hash, .. } => Some(hash),
            _ => None,
        }
    }

    /// The size of a file, and 0 for anything else.
    pub fn size(&self) -> u64 {
        match self {
            Entry::File { size, .. } => *size,
            _ => 0,
        }
    }

    pub fn is_dir(&self) -> bool {
        matches!(self, Entry::Dir { .. })
    }

    pub fn is_file(&self) -> bool {
        matches!(self, Entry::File { .. })
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Entry::Dir { mode: a }, Entry::Dir { mode: b }) => a == b,
            (
                Entry::File {
                    hash: a, mode: m, ..
                },
                Entry::File {
                    hash: b, mode: n, ..
                },
            ) => a == b && m == n,
            (Entry::Link { target: a }, Entry::Link { target: b }) => {
                a.as_os_str() == b.as_os_str()
            }
            _ => false,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub path: RelPath,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// `path` and everything below it.
pub fn below<'a, T>(
    tree: &'a BTreeMap<RelPath, T>,
    path: &'a RelPath,
) -> impl Iterator<Item = (&'a RelPath, &'a T)> {
    tree.range(path..)
        .take_while(move |(inner, _)| inner.starts_with(path))
}

/// What turns `before` into `after`, in path order.
pub fn diff(before: &Tree, after: &Tree) -> Vec<Change> {
    let (mut old, mut new) = (before.iter().peekable(), after.iter().peekable());
    let mut changes = Vec::new();
    while let Some(path) = [old.peek(), new.peek()]
        .into_iter()
        .flatten()
        .map(|(path, _)| *path)
        .min()
    {
        let before = old
            .next_if(|(next, _)| *next == path)
            .map(|(_, entry)| entry);
        let after = new
            .next_if(|(next, _)| *next == path)
            .map(|(_, entry)| entry);
        if before != after {
            changes.push(Change {
                path: path.clone(),
                before: before.cloned(),
                after: after.cloned(),
            });
        }
    }
    changes
}

/// Gives each path its `after`, as [`crate::write_changes`] does on disk: missing folders above it are made, and
/// what lay below a folder goes with it.
pub fn apply(tree: &mut Tree, changes: &[Change]) {
    for Change { path, after, .. } in changes {
        if !after.as_ref().is_some_and(Entry::is_dir) {
            let gone: Vec<RelPath> = below(tree, path).map(|(inner, _)| inner.clone()).collect();
            for inner in gone {
                tree.remove(&inner);
            }
        }
        let Some(entry) = after else { continue };
        for parent in path.parents() {
            if tree.get(&parent).is_some_and(Entry::is_dir) {
                break;
            }
            tree.insert(parent, Entry::Dir { mode: 0o755 });
        }
        tree.insert(path.clone(), entry.clone());
    }
}

/// Folds a sequence into one change a path, leaving out the paths that ended as they began.
pub fn net<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<Change> {
    let mut folded = BTreeMap::<&RelPath, Change>::new();
    for change in changes {
        folded
            .entry(&change.path)
            .and_modify(|first| first.after = change.after.clone())
            .or_insert_with(|| change.clone());
    }
    folded
        .into_values()
        .filter(|change| change.before != change.after)
        .collect()
}
