//! The user's files outside the workspace, such as `~/Downloads/sales.csv` or `~/.gitconfig`.
//!
//! Only what a command names is copied, or what a replay turns out to miss. The home folder is
//! never walked, and credentials and the system's files are never read.

mod fetch;
mod named;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

pub use fetch::{Fetched, fetch};
use jiff::Timestamp;
pub(crate) use named::{Before, Named};
use snapshot::{Entry, Rules, Store};

use crate::tables::TABLES;

/// A step or a folder with more entries than this is not a few inputs.
const MOST_ENTRIES: usize = 200;
const LARGEST_FILE: u64 = 64 << 20;
const LARGEST_FOLDER: u64 = 16 << 20;
/// The kernel's own limit on the links in one path.
const MOST_LINKS: usize = 40;
/// The longest pattern in the table of credentials has this many parts.
const LONGEST_PATTERN: usize = 3;

/// Whether `path` is, or lies in, a file or folder on the list of credentials. Links are not
/// followed.
///
/// Give a path relative to the home folder where there is one, since the names of the folders above
/// it count too.
pub fn is_credential(path: &Path) -> bool {
    let parts: Vec<_> = path
        .iter()
        .map(|part| part.to_string_lossy().to_lowercase())
        .collect();
    (1..=LONGEST_PATTERN)
        .flat_map(|length| parts.windows(length))
        .any(|run| TABLES.credentials.matches(run.join("/")))
}

/// The folders that decide whose a file is. All have their links resolved.
#[derive(Clone)]
pub(crate) struct Places {
    pub(crate) workspace: PathBuf,
    pub(crate) home: PathBuf,
    pub(crate) skillrec_home: PathBuf,
}

impl Places {
    /// Whether the entry at `path` may be stored as an outside file.
    fn may_copy(&self, path: &Path) -> bool {
        let is_own = path.starts_with(&self.workspace) || path.starts_with(&self.skillrec_home);
        !is_own && !self.is_system(path) && !self.is_credential(path)
    }

    fn is_credential(&self, path: &Path) -> bool {
        is_credential(path.strip_prefix(&self.home).unwrap_or(path))
    }

    fn is_system(&self, path: &Path) -> bool {
        let is_users = path.starts_with(&self.home) || path.starts_with("/var/tmp");
        !is_users
            && TABLES
                .system_folders
                .iter()
                .any(|folder| path.starts_with(Path::new("/").join(folder)))
    }

    /// Whether `folder` holds the home, the workspace or everyone's temporary files.
    fn is_too_wide(&self, folder: &Path) -> bool {
        let shared = [
            &self.home,
            &self.workspace,
            &std::env::temp_dir(),
            Path::new("/tmp"),
            Path::new("/var/tmp"),
        ];
        shared.iter().any(|inner| inner.starts_with(folder))
    }

    /// All that may be copied below `folder`, or `None` if that is too much. Links are not
    /// followed.
    fn below(&self, folder: &Path) -> Option<BTreeSet<PathBuf>> {
        if self.is_too_wide(folder) {
            return None;
        }
        let walk = walkdir::WalkDir::new(folder).min_depth(1).into_iter();
        let (mut paths, mut bytes) = (BTreeSet::new(), 0);
        for entry in walk
            .filter_entry(|entry| self.may_copy(entry.path()))
            .flatten()
        {
            bytes += entry
                .metadata()
                .ok()
                .filter(|found| found.is_file())
                .map_or(0, |found| found.len());
            paths.insert(entry.into_path());
            if paths.len() > MOST_ENTRIES || bytes > LARGEST_FOLDER {
                return None;
            }
        }
        Some(paths)
    }
}

/// The links that are met on the way to `path`, and the place that it leads to, which need not
/// exist.
fn follow_links(path: &Path) -> (Vec<PathBuf>, PathBuf) {
    let parts = |path: &Path| {
        path.components()
            .rev()
            .map(|part| PathBuf::from(part.as_os_str()))
            .collect::<Vec<_>>()
    };
    let mut links = Vec::new();
    let mut reached = PathBuf::new();
    let mut rest = parts(path);
    while let Some(part) = rest.pop() {
        match part.components().next() {
            Some(Component::ParentDir) => drop(reached.pop()),
            Some(Component::CurDir) => {}
            _ => reached.push(part),
        }
        if let Some(target) = reached
            .read_link()
            .ok()
            .filter(|_| links.len() < MOST_LINKS)
        {
            links.push(reached.clone());
            reached.pop();
            rest.extend(parts(&target));
        }
    }
    (links, reached)
}

/// Stores what is at `path` itself: a file's content, a link's target, or a folder without what it
/// holds.
pub(crate) fn capture(
    path: &Path,
    store: &Store,
    rules: &Rules,
) -> snapshot::Result<Option<Entry>> {
    Ok(match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => {
            path.read_link().ok().map(|target| Entry::Link { target })
        }
        Ok(found) if found.is_dir() => Some(Entry::Dir {
            mode: found.mode() & 0o777,
        }),
        Ok(_) => snapshot::capture_file(path, store, rules)?,
        Err(_) => None,
    })
}

/// Goes by the time of the inode's last change, which no program can set back.
fn has_changed_since(path: &Path, time: Timestamp) -> bool {
    let changed = |found: std::fs::Metadata| {
        Timestamp::new(found.ctime(), found.ctime_nsec().try_into().ok()?).ok()
    };
    path.symlink_metadata()
        .ok()
        .and_then(changed)
        .is_none_or(|changed| changed > time)
}
