//! Reading a folder into a tree.
//!
//! A scan first lists and measures, so that a folder past the limits is refused before any content is read and
//! progress has a total. Links are never followed.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;
use std::{fmt, io};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::error::Context;
use crate::ingest::{self, Found, SECOND};
use crate::{Change, Entry, Error, RelPath, Result, Rules, Store, Tree, below, diff, kinds};

/// The coarsest file times in use (FAT) count in steps of two seconds.
const CLOCK_SLACK: i64 = 2 * SECOND;
/// Folders listed between two checks of the limits.
const FOLDERS_AT_ONCE: usize = 256;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Capture {
    pub tree: Tree,
    pub borrowed: Vec<RelPath>,
    pub skipped: Vec<Skipped>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    pub path: RelPath,
    pub why: Skip,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skip {
    TooLarge {
        size: u64,
    },
    Unreadable,
    /// A FIFO, socket or device.
    Special,
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Skip::TooLarge { size } => write!(f, "too large ({} MiB)", size >> 20),
            Skip::Unreadable => f.write_str("unreadable"),
            Skip::Special => f.write_str("a FIFO, socket or device"),
        }
    }
}

/// Files read so far, and files to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// Stores everything below `root`. `progress` is called on the caller's thread.
pub fn capture(
    root: &Path,
    store: &Store,
    rules: &Rules,
    mut progress: impl FnMut(Progress),
) -> Result<Capture> {
    Scan::new(root, None, store, rules).run(None, &mut progress)
}

/// Stores one regular file, following links. `None` if there is none, or if it is unreadable or too large.
pub fn capture_file(file: &Path, store: &Store, rules: &Rules) -> Result<Option<Entry>> {
    let Ok(file) = file.canonicalize() else {
        return Ok(None);
    };
    let (Some(root), Some(name), true) = (file.parent(), file.file_name(), file.is_file()) else {
        return Ok(None);
    };
    let found =
        Scan::new(root, None, store, rules).run(Some(&[RelPath::new(name)?]), &mut |_| {})?;
    Ok(found.tree.into_values().next())
}

/// How `root` differs from `known`. Set [`Rules::known_at`] to make it cheap.
pub fn rescan(root: &Path, known: &Tree, store: &Store, rules: &Rules) -> Result<Vec<Change>> {
    let now = Scan::new(root, Some(known), store, rules).run(None, &mut |_| {})?;
    let mut changes = diff(known, &now.tree);
    changes.retain(|change| {
        !rules
            .borrowed
            .iter()
            .any(|folder| change.path.starts_with(folder))
    });
    Ok(changes)
}

/// As [`rescan`], looking only at `paths` and what is below them.
pub fn rescan_paths(
    root: &Path,
    paths: &[RelPath],
    known: &Tree,
    store: &Store,
    rules: &Rules,
) -> Result<Vec<Change>> {
    let paths = tops(root, paths.iter().cloned(), known, rules);
    let now = Scan::new(root, Some(known), store, rules).run(Some(&paths), &mut |_| {})?;
    Ok(diff(&part(known, &paths), &now.tree))
}

/// The fewest places from which a scan covers `paths` without passing through a link or a folder that is not known.
pub(crate) fn tops(
    root: &Path,
    paths: impl Iterator<Item = RelPath>,
    known: &Tree,
    rules: &Rules,
) -> Vec<RelPath> {
    let mut checked = BTreeMap::new();
    let mut is_doubtful = |folder: &RelPath| {
        *checked.entry(folder.clone()).or_insert_with(|| {
            !known.get(folder).is_some_and(Entry::is_dir)
                || !root
                    .join(folder)
                    .symlink_metadata()
                    .is_ok_and(|m| m.is_dir())
        })
    };
    let mut tops: Vec<RelPath> = paths
        .filter(|path| !rules.borrowed.iter().any(|folder| path.starts_with(folder)))
        .map(|path| {
            path.parents()
                .filter(&mut is_doubtful)
                .last()
                .unwrap_or(path)
        })
        .collect();
    tops.sort();
    tops.dedup_by(|inner, top| inner.starts_with(top));
    tops
}

pub(crate) fn part(tree: &Tree, tops: &[RelPath]) -> Tree {
    tops.iter()
        .flat_map(|top| below(tree, top))
        .map(|(path, entry)| (path.clone(), entry.clone()))
        .collect()
}

pub(crate) struct Scan<'a> {
    pub root: &'a Path,
    /// `None` in a first capture.
    pub known: Option<&'a Tree>,
    pub store: &'a Store,
    pub rules: &'a Rules,
    /// What the first capture left out, and must not pass for new.
    pub skipped: &'a [Skipped],
    /// Called before a folder is listed, so that a watch set there misses nothing.
    pub entering: &'a (dyn Fn(Option<&RelPath>) + Sync),
}

/// A folder that is still to be listed; `None` is the root.
struct Folder {
    path: Option<RelPath>,
    /// It, or one above it, may have been renamed to this place, which leaves no mark on the files inside.
    moved: bool,
    /// Names in it may have changed.
    touched: bool,
}

enum Seen {
    Settled(RelPath, Entry),
    Folder(RelPath, u32, Folder),
    ToRead(Found),
    Borrowed(RelPath),
    Skipped(Skipped),
}

impl<'a> Scan<'a> {
    pub fn new(
        root: &'a Path,
        known: Option<&'a Tree>,
        store: &'a Store,
        rules: &'a Rules,
    ) -> Self {
        Self {
            root,
            known,
            store,
            rules,
            skipped: &[],
            entering: &|_| {},
        }
    }

    /// Scans `tops`, or else the whole root.
    pub fn run(
        &self,
        tops: Option<&[RelPath]>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Capture> {
        let root = Folder {
            path: None,
            moved: false,
            touched: true,
        };
        let mut seen = match tops {
            Some(tops) => tops
                .iter()
                .filter_map(|top| {
                    self.look(top.clone(), self.root.join(top).symlink_metadata(), &root)
                })
                .collect(),
            None => self.list(&root).doing("read", self.root)?,
        };
        let mut capture = Capture::default();
        let (mut entries, mut files, mut folders, mut bytes) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        loop {
            for item in seen {
                match item {
                    Seen::Settled(path, entry) => entries.push((path, entry)),
                    Seen::Folder(path, mode, folder) => {
                        entries.push((path, Entry::Dir { mode }));
                        folders.push(folder);
                    }
                    Seen::ToRead(file) => {
                        bytes += if file.size > self.rules.limits.file_size {
                            0
                        } else {
                            file.size
                        };
                        files.push(file);
                    }
                    Seen::Borrowed(path) => capture.borrowed.push(path),
                    Seen::Skipped(skipped) => capture.skipped.push(skipped),
                }
            }
            if let Some(limit) = self
                .rules
                .limits
                .broken_by(entries.len() + files.len(), bytes)
            {
                return Err(Error::TooLarge {
                    root: self.root.to_owned(),
                    limit,
                });
            }
            if folders.is_empty() {
                break;
            }
            let next = folders.split_off(folders.len().saturating_sub(FOLDERS_AT_ONCE));
            seen = next
                .par_iter()
                .flat_map_iter(|folder| self.list(folder).unwrap_or_else(|_| self.closed(folder)))
                .collect();
        }
        for (file, read) in files.iter().zip(ingest::read_all(self, &files, progress)?) {
            match read {
                ingest::FileRead::Stored(entry) => entries.push((file.path.clone(), entry)),
                ingest::FileRead::Skipped(why) => capture.skipped.push(Skipped {
                    path: file.path.clone(),
                    why,
                }),
                ingest::FileRead::Gone => {}
            }
        }
        entries.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
        capture.tree = entries.into_iter().collect();
        capture.borrowed.sort();
        capture.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(capture)
    }

    fn list(&self, folder: &Folder) -> io::Result<Vec<Seen>> {
        (self.entering)(folder.path.as_ref());
        let on_disk = folder
            .path
            .as_ref()
            .map_or_else(|| self.root.to_owned(), |path| self.root.join(path));
        let mut seen = Vec::new();
        // One more than the limit is enough to be refused.
        for child in fs::read_dir(on_disk)?.take(self.rules.limits.files.saturating_add(1)) {
            let child = child?;
            let metadata = match child.metadata() {
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(error),
                other => other,
            };
            seen.extend(self.look(
                RelPath::child(folder.path.as_ref(), &child.file_name()),
                metadata,
                folder,
            ));
        }
        Ok(seen)
    }

    /// A folder that cannot be listed keeps what was known of it: `chmod 0` deletes nothing.
    fn closed(&self, folder: &Folder) -> Vec<Seen> {
        let Some(path) = &folder.path else {
            return Vec::new();
        };
        let inside = self
            .known
            .into_iter()
            .flat_map(|known| below(known, path))
            .filter(|(inner, _)| *inner != path);
        let kept = inside.map(|(inner, entry)| Seen::Settled(inner.clone(), entry.clone()));
        kept.chain([Seen::Skipped(Skipped {
            path: path.clone(),
            why: Skip::Unreadable,
        })])
        .collect()
    }

    fn look(&self, path: RelPath, metadata: io::Result<Metadata>, parent: &Folder) -> Option<Seen> {
        if self.rules.borrowed.contains(&path) {
            return Some(Seen::Borrowed(path));
        }
        let known = self.known.and_then(|known| known.get(&path));
        let metadata = match (metadata, known) {
            (Ok(metadata), _) => metadata,
            (Err(error), _) if ingest::is_gone(&error) => return None,
            (Err(_), Some(known)) => return Some(Seen::Settled(path, known.clone())),
            (Err(_), None) => {
                return Some(Seen::Skipped(Skipped {
                    path,
                    why: Skip::Unreadable,
                }));
            }
        };
        let touched = self.is_touched(&metadata);
        if metadata.is_dir() {
            if self.rules.find_borrowed
                && !known.is_some_and(Entry::is_dir)
                && kinds::is_borrowed(&self.root.join(&path))
            {
                return Some(Seen::Borrowed(path));
            }
            let folder = Folder {
                path: Some(path.clone()),
                moved: parent.moved || (parent.touched && touched),
                touched,
            };
            Some(Seen::Folder(path, metadata.mode() & 0o777, folder))
        } else if metadata.is_symlink() {
            let target = fs::read_link(self.root.join(&path)).ok()?;
            Some(Seen::Settled(path, Entry::Link { target }))
        } else if metadata.is_file() {
            let file = Found::new(path, &metadata);
            Some(match known {
                Some(known) if !touched && !parent.moved && file.looks_like(known) => {
                    Seen::Settled(file.path.clone(), file.entry(*known.hash()?, known.size()))
                }
                _ => Seen::ToRead(file),
            })
        } else {
            Some(Seen::Skipped(Skipped {
                path,
                why: Skip::Special,
            }))
        }
    }

    /// Whether the inode may have changed since the known tree was right. No program can set this time back.
    fn is_touched(&self, metadata: &Metadata) -> bool {
        let known_at = self
            .rules
            .known_at
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let changed = ingest::nanoseconds(metadata.ctime(), metadata.ctime_nsec());
        known_at.is_none_or(|known_at| changed >= known_at.as_nanos() as i64 - CLOCK_SLACK)
    }
}
