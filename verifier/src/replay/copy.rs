//! One run's copy of the start state, and what the run changed in it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use snapshot::{Change, Rules, Tree};

use super::{Result, Start};
use crate::sandbox::Doing;

pub(super) struct WorkingCopy<'a> {
    start: &'a Start,
    /// What the run begins from.
    tree: &'a Tree,
    path: PathBuf,
    made: SystemTime,
}

impl<'a> WorkingCopy<'a> {
    pub fn make(start: &'a Start, tree: &'a Tree, room: &Path) -> Result<Self> {
        let name = Path::new(&start.folder).file_name().unwrap_or("workspace".as_ref());
        let path = room.join("work").join(name);
        snapshot::restore(tree, &start.store, &path)?;
        Ok(Self { start, tree, path, made: SystemTime::now() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every process of the run must have ended.
    pub fn changes(&self) -> Result<Vec<Change>> {
        let borrowed = self.start.borrowed.iter().map(|(path, _)| path.clone()).collect();
        let rules = Rules { borrowed, known_at: Some(self.made), ..Rules::workspace() };
        reopen(&self.path)?;
        Ok(snapshot::rescan(&self.path, self.tree, &self.start.store, &rules)?)
    }
}

/// A script may have closed one of its own folders.
pub(super) fn reopen(dir: &Path) -> Result<()> {
    Ok(fs::set_permissions(dir, Permissions::from_mode(0o700)).doing("open a replay's folder")?)
}
