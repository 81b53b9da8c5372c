//! One run's copy of the start state, and what the run changed in it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use snapshot::{Change, Entry, RelPath, Rules, Tree};
use walkdir::WalkDir;

use super::base::Base;
use super::reusable::ReusableCopy;
use super::{Result, Stage, Start, lock};
use sandbox::spec::Merged;
use sandbox::{Context, layers};

pub(super) struct WorkingCopy<'a> {
    stage: &'a Stage,
    /// What the run begins from.
    tree: &'a Tree,
    /// The folder that holds the whole copy, or only the overlay that takes its changes.
    path: PathBuf,
    form: Form<'a>,
    made: SystemTime,
}

enum Form<'a> {
    Fresh,
    Layer(&'a Base),
    Reused(ReusableCopy),
}

impl<'a> WorkingCopy<'a> {
    pub fn make(
        stage: &'a Stage,
        tree: &'a Tree,
        may_layer: bool,
        run_folder: &Path,
    ) -> Result<Self> {
        let start = &stage.start;
        let before = if std::ptr::eq(tree, &start.tree) {
            Vec::new()
        } else {
            snapshot::diff(&start.tree, tree)
        };
        let mut path = place(start, run_folder);
        let form = match stage.base.as_ref().filter(|_| may_layer) {
            Some(base) if write_layer(start, tree, &before, &path)? => Form::Layer(base),
            _ if stage.is_large => {
                let idle = lock(&stage.idle_copies).pop();
                let mut reused =
                    idle.map_or_else(|| ReusableCopy::new(start, &stage.scratch), Ok)?;
                reused.reset(start)?;
                snapshot::write_changes(&before, &start.store, reused.path())?;
                path = reused.path().into();
                Form::Reused(reused)
            }
            _ => {
                snapshot::restore(tree, &start.store, &path)?;
                Form::Fresh
            }
        };
        Ok(Self {
            stage,
            tree,
            path,
            form,
            made: SystemTime::now(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn lower(&self) -> Option<&Path> {
        if let Form::Layer(base) = self.form {
            Some(base.path())
        } else {
            None
        }
    }

    /// Every process of the run must have ended.
    pub fn changes(&self, merged: Option<Merged>) -> Result<Vec<Change>> {
        let start = &self.stage.start;
        let borrowed = start
            .borrowed
            .iter()
            .map(|(path, _)| path.clone())
            .collect();
        let rules = Rules {
            borrowed,
            known_at: Some(self.made),
            ..Rules::workspace()
        };
        reopen(merged.as_ref().map_or(&self.path, |merged| &merged.path))?;
        let merged = match (merged, &self.form) {
            (Some(merged), _) => merged,
            // Its time ran out before the script began.
            (None, Form::Layer(_)) => return Ok(Vec::new()),
            (None, _) => {
                return Ok(snapshot::rescan(
                    &self.path,
                    self.tree,
                    &start.store,
                    &rules,
                )?);
            }
        };

        // The layer holds all that was touched, so the rest of a large tree is never looked at.
        let (mut touched, mut changes) = (Vec::new(), Vec::new());
        let mut walk = WalkDir::new(&self.path).min_depth(1).into_iter();
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let path = RelPath::new(
                entry
                    .path()
                    .strip_prefix(&self.path)
                    .unwrap_or(entry.path()),
            )?;
            let mode = entry
                .path()
                .symlink_metadata()
                .map_or(0, |metadata| metadata.mode() & 0o777);
            let before = self
                .tree
                .get(&path)
                .filter(|before| before.is_dir() && !rules.borrowed.contains(&path));
            if !entry.file_type().is_dir() {
                touched.push(path);
            } else if before.is_none() || mode & 0o500 != 0o500 || layers::is_opaque(entry.path()) {
                walk.skip_current_dir();
                touched.push(path);
            } else if before != Some(&Entry::Dir { mode }) {
                changes.push(Change {
                    path,
                    before: before.cloned(),
                    after: Some(Entry::Dir { mode }),
                });
            }
        }
        let rules = Rules {
            known_at: None,
            ..rules
        };
        changes.extend(snapshot::rescan_paths(
            &merged.path,
            &touched,
            self.tree,
            &start.store,
            &rules,
        )?);
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }
}

impl Drop for WorkingCopy<'_> {
    fn drop(&mut self) {
        if let Form::Reused(reused) = std::mem::replace(&mut self.form, Form::Fresh) {
            lock(&self.stage.idle_copies).push(reused);
        }
    }
}

/// Where the copy goes in `run_folder`.
pub(super) fn place(start: &Start, run_folder: &Path) -> PathBuf {
    run_folder.join("work").join(
        Path::new(&start.folder)
            .file_name()
            .unwrap_or("workspace".as_ref()),
    )
}

/// Writes the `changes` that lead to `tree`, and says whether a layer could express them.
fn write_layer(start: &Start, tree: &Tree, changes: &[Change], dir: &Path) -> Result<bool> {
    let parents_remain = |path: &RelPath| {
        path.parents()
            .all(|parent| tree.get(&parent).is_some_and(Entry::is_dir))
    };
    let paths = || {
        changes
            .iter()
            .map(|change| &change.path)
            .filter(|path| parents_remain(path))
    };
    let present = paths().flat_map(|path| path.parents().chain([path.clone()]));
    let layer: Tree = present
        .filter_map(|path| Some((path.clone(), tree.get(&path)?.clone())))
        .collect();
    snapshot::restore(&layer, &start.store, dir)?;
    Ok(paths()
        .filter(|path| !tree.contains_key(path))
        .all(|path| layers::mark_deleted(&dir.join(path))))
}

/// Restores access to a replay's folder, which its script may have taken away with `chmod`.
pub(super) fn reopen(dir: &Path) -> Result<()> {
    Ok(fs::set_permissions(dir, Permissions::from_mode(0o700)).doing("open a replay's folder")?)
}
