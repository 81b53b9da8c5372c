//! Writing trees and changes to disk. Nothing is ever written through a link, whatever the tree or folder holds.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use rayon::prelude::*;

use crate::error::Context;
use crate::{Change, Entry, Error, RelPath, Result, Store, Tree, below};

/// Writes `tree` into `dir`, which is made if need be. What else is there stays.
pub fn restore(tree: &Tree, store: &Store, dir: &Path) -> Result<()> {
    let mut folders = Folders::new(dir)?;
    let mut leaves: Vec<(&RelPath, &Entry)> = Vec::new();
    for (path, entry) in tree {
        if leaves
            .last()
            .is_some_and(|(leaf, _)| path.starts_with(leaf))
        {
            return Err(Error::BadPath(path.as_path().to_owned()));
        }
        folders.open_parents(path)?;
        match entry {
            Entry::Dir { mode } => folders.open(path, Some(*mode))?,
            _ => leaves.push((path, entry)),
        }
    }
    leaves
        .into_par_iter()
        .with_min_len(64)
        .try_for_each(|(path, entry)| write(entry, store, &dir.join(path)))?;
    folders.close()
}

/// Gives each path in `dir` its `after`, in order.
pub fn write_changes(changes: &[Change], store: &Store, dir: &Path) -> Result<()> {
    let mut folders = Folders::new(dir)?;
    for Change { path, after, .. } in changes {
        if after.is_none() && !folders.reaches(path)? {
            continue;
        }
        folders.open_parents(path)?;
        if let Some(Entry::Dir { mode }) = after {
            folders.open(path, Some(*mode))?;
            continue;
        }
        folders.forget(path);
        match after {
            Some(entry) => write(entry, store, &dir.join(path))?,
            None => remove_all(&dir.join(path))?,
        }
    }
    folders.close()
}

/// Removes whatever is at `path`, read-only folders too. A link goes, and its target stays.
pub fn remove_all(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            open_up(path)?;
            fs::remove_dir_all(path)
        }),
        _ => fs::remove_file(path),
    };
    removed.doing("remove", path)
}

fn open_up(top: &Path) -> io::Result<()> {
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
        for child in fs::read_dir(folder)? {
            let child = child?;
            if child.file_type()?.is_dir() {
                folders.push(child.path());
            }
        }
    }
    Ok(())
}

/// Writes a file or link in place of whatever is at `path`.
fn write(entry: &Entry, store: &Store, path: &Path) -> Result<()> {
    match create(entry, store, path) {
        Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::AlreadyExists => {
            remove_all(path)?;
            create(entry, store, path)
        }
        other => other,
    }
}

fn create(entry: &Entry, store: &Store, path: &Path) -> Result<()> {
    match entry {
        Entry::File {
            hash,
            mode,
            modified,
            ..
        } => {
            let mut content = store.reader(hash)?;
            let mut file = File::options()
                .write(true)
                .create_new(true)
                .mode(0o600)
                .open(path)
                .doing("create", path)?;
            io::copy(&mut content, &mut file).doing("write", path)?;
            if let Ok(nanoseconds @ 1..) = u64::try_from(*modified) {
                file.set_modified(UNIX_EPOCH + Duration::from_nanos(nanoseconds))
                    .doing("set the time of", path)?;
            }
            file.set_permissions(Permissions::from_mode(mode & 0o777))
                .doing("set the mode of", path)
        }
        Entry::Link { target } => symlink(target, path).doing("create", path),
        Entry::Dir { .. } => fs::create_dir(path).doing("create", path),
    }
}

/// The folders that were found to be real and made writable, with the mode that each gets back in the end.
struct Folders<'a> {
    root: &'a Path,
    modes: BTreeMap<RelPath, u32>,
}

impl<'a> Folders<'a> {
    fn new(root: &'a Path) -> Result<Self> {
        fs::create_dir_all(root).doing("create", root)?;
        Ok(Self {
            root,
            modes: BTreeMap::new(),
        })
    }

    /// The parents of `path` that are not open yet, outermost first.
    fn closed_parents(&self, path: &RelPath) -> Vec<RelPath> {
        let mut parents: Vec<_> = path
            .parents()
            .take_while(|parent| !self.modes.contains_key(parent))
            .collect();
        parents.reverse();
        parents
    }

    fn open_parents(&mut self, path: &RelPath) -> Result<()> {
        self.closed_parents(path)
            .iter()
            .try_for_each(|parent| self.open(parent, None))
    }

    /// Whether only real folders lie above `path`.
    fn reaches(&mut self, path: &RelPath) -> Result<bool> {
        for parent in self.closed_parents(path) {
            if !self
                .root
                .join(&parent)
                .symlink_metadata()
                .is_ok_and(|metadata| metadata.is_dir())
            {
                return Ok(false);
            }
            self.open(&parent, None)?;
        }
        Ok(true)
    }

    fn open(&mut self, folder: &RelPath, mode: Option<u32>) -> Result<()> {
        let path = self.root.join(folder);
        let found = match path.symlink_metadata() {
            Ok(metadata) if metadata.is_dir() => metadata.mode() & 0o777,
            _ => {
                remove_all(&path)?;
                fs::create_dir(&path).doing("create", &path)?;
                0o755
            }
        };
        if found & 0o700 != 0o700 {
            fs::set_permissions(&path, Permissions::from_mode(found | 0o700))
                .doing("set the mode of", &path)?;
        }
        self.modes.insert(folder.clone(), mode.unwrap_or(found));
        Ok(())
    }

    fn forget(&mut self, path: &RelPath) {
        for folder in below(&self.modes, path)
            .map(|(folder, _)| folder.clone())
            .collect::<Vec<_>>()
        {
            self.modes.remove(&folder);
        }
    }

    fn close(self) -> Result<()> {
        self.modes.iter().rev().try_for_each(|(folder, mode)| {
            let path = self.root.join(folder);
            fs::set_permissions(&path, Permissions::from_mode(mode & 0o777))
                .doing("set the mode of", &path)
        })
    }
}
