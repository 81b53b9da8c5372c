//! Knows a project again after its folder was renamed, and takes its connections and journal along.
//!
//! A rename keeps a folder's inode and time of birth. A clone or a copy has its own, and so stays
//! unconnected.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use common::atomic::{self, Access};

use super::project::Connection;
use super::{Project, server};
use crate::{Error, Result, log};

const IDENTITY: &str = "identity.txt";

/// `None` on a file system that keeps no times of birth: an inode alone may be that of a deleted
/// folder.
fn identity(root: &Path) -> Option<String> {
    let about = root.metadata().ok()?;
    let born = about.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    Some(format!("{} {}\n", about.ino(), born.as_nanos()))
}

pub(super) fn note_identity(project: &Project) -> Result<()> {
    let file = project.folder.join(IDENTITY);
    match identity(&project.root) {
        Some(text) => {
            atomic::write(&file, text, Access::Private).map_err(Error::io("write", &file))
        }
        None => Ok(()),
    }
}

/// The same project under the name that it had before.
pub(super) fn former(project: &Project) -> Option<Project> {
    let wanted = identity(&project.root)?;
    Project::all(&project.skillrec_home)
        .into_iter()
        .find(|old| {
            let noted = fs::read_to_string(old.folder.join(IDENTITY));
            // A bind mount shows one folder at two places.
            noted.is_ok_and(|noted| noted == wanted)
                && identity(&old.root).as_ref() != Some(&wanted)
        })
}

/// Gives `new` all that is kept for `old`.
pub(super) fn take_over(old: Project, mut new: Project) -> Result<Project> {
    let _stopped = server::stop(&old)?;
    let root = new.root.clone();
    let relocate = |path: &mut PathBuf| {
        if let Ok(below) = path.strip_prefix(&old.root) {
            *path = root.components().chain(below.components()).collect();
        }
    };
    if let Some(mut journal) = old.whole_journal()? {
        relocate(&mut journal.workspace);
        journal.ended_in.iter_mut().for_each(relocate);
        for step in &mut journal.steps {
            relocate(&mut step.cwd);
            step.ended_in.iter_mut().for_each(relocate);
        }
        log::write(&old.journal_folder(), &journal)?;
    }
    let relocated = |mut connection: Connection| {
        relocate(&mut connection.folder);
        connection
    };
    new.connections = old.connections.iter().cloned().map(relocated).collect();
    fs::rename(&old.folder, &new.folder).map_err(Error::io("move", &old.folder))?;
    let _ = fs::remove_file(new.failure_file());
    new.save().map(|()| new)
}
