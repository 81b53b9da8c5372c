//! Putting a folder into a library, or taking it out, in one rename.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;
use skill::Files;
use skill::places::{STAGING, loaded_by_agents, resolve};
use snapshot::Hash;
use walkdir::WalkDir;

use crate::Result;
use crate::error::Doing;

/// The sole right to change a library. The system takes it back when the process dies.
pub(super) struct Lock {
    dir: PathBuf,
    handle: File,
    /// Where the incoming or outgoing folder waits.
    stage: PathBuf,
}

impl Lock {
    /// Waits for any other change to end.
    pub(super) fn take(dir: &Path) -> Result<Self> {
        fs::create_dir_all(dir).doing("make", dir)?;
        let handle = File::open(dir).doing("open", dir)?;
        handle.lock().doing("lock", dir)?;
        let dir = resolve(dir);
        Ok(Self {
            stage: prepare_stage(&dir)?,
            dir,
            handle,
        })
    }

    pub(super) fn put_in(&self, name: &str, files: &Files) -> Result<()> {
        let (new, place) = (self.stage.join("new"), self.dir.join(name));
        files.write(&new)?;
        // After a power cut, the rename must not have reached the disk before the content.
        for entry in WalkDir::new(&new) {
            let path = entry.doing("read", &new)?.into_path();
            File::open(&path)
                .and_then(|file| file.sync_all())
                .doing("write", &path)?;
        }
        match renameat_with(CWD, &new, CWD, &place, RenameFlags::EXCHANGE) {
            Err(Errno::NOENT) => fs::rename(&new, &place).doing("install", &place)?,
            // Some file systems, such as NFS, cannot exchange. The history covers the instant
            // between two renames.
            Err(Errno::INVAL | Errno::NOSYS | Errno::XDEV) => {
                self.move_in_two_steps(&new, &place)?
            }
            exchanged => exchanged.doing("install", &place)?,
        }
        self.handle.sync_all().doing("write", &self.dir)
    }

    fn move_in_two_steps(&self, new: &Path, place: &Path) -> Result<()> {
        let old = self.stage.join("old");
        if place.exists() {
            fs::rename(place, &old).doing("move", place)?;
        }
        fs::rename(new, place)
            .inspect_err(|_| drop(fs::rename(&old, place)))
            .doing("install", place)
    }

    pub(super) fn take_out(&self, name: &str) -> Result<()> {
        let place = self.dir.join(name);
        fs::rename(&place, self.stage.join("old")).doing("remove", &place)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // What stays behind is cleared by the next change.
        let _ = fs::remove_dir_all(&self.stage);
        let _ = fs::remove_dir(self.stage.with_file_name(""));
    }
}

/// An empty folder on the library's file system. It lies beside the folder that agents load where
/// it can, since they would load a half-written skill that a kill left inside.
fn prepare_stage(dir: &Path) -> Result<PathBuf> {
    let own_name = format!("{:.12}", Hash::of(dir.as_os_str().as_encoded_bytes()));
    let prepare = |parent: &Path| {
        let stage = parent.join(STAGING).join(&own_name);
        let _ = fs::remove_dir_all(&stage);
        fs::create_dir_all(parent.join(STAGING))
            .and_then(|()| fs::create_dir(&stage))
            .doing("make", &stage)
            .map(|()| stage)
    };
    let loaded = loaded_by_agents(dir).map_or_else(|| dir.to_owned(), |loaded| resolve(&loaded));
    let library = fs::metadata(dir).doing("read", dir)?;
    // In a folder that others can write, such as /tmp, they could swap what is staged.
    let suits = |parent: &&Path| {
        fs::metadata(parent).is_ok_and(|it| it.dev() == library.dev() && it.mode() & 0o002 == 0)
    };
    loaded
        .parent()
        .filter(suits)
        .and_then(|parent| prepare(parent).ok())
        .map_or_else(|| prepare(dir), Ok)
}
