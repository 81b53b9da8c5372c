//! The drafts folder, held by one writer at a time, so that looking at a draft and replacing it are
//! one act.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use skill::Files;
use synthesizer::Report;

use crate::error::{Error, Result};

pub(super) struct Lock<'a> {
    drafts: &'a Path,
    staging: PathBuf,
    lock: File,
}

impl<'a> Lock<'a> {
    /// Waits for its turn, and settles what a killed writer left.
    pub(super) fn hold(drafts: &'a Path) -> Result<Self> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(drafts);
        let lock = made
            .and_then(|()| File::open(drafts))
            .and_then(|folder| folder.lock().map(|()| folder));
        let held = Self {
            drafts,
            staging: drafts.join(".skillrec-staging-drafts"),
            lock: lock.map_err(failed(drafts))?,
        };
        held.settle()?;
        Ok(held)
    }

    /// Moves a draft from its scratch folder into place. A kill leaves the old draft or the new
    /// one, whole.
    pub(super) fn install(&self, report: Report) -> Result<Report> {
        let staged = self.staging.join(&report.name);
        let target = self.drafts.join(&report.name);
        let swapped = self.stage(&report, &staged).and_then(|()| {
            let how = if target.exists() {
                RenameFlags::EXCHANGE
            } else {
                RenameFlags::empty()
            };
            renameat_with(CWD, &staged, CWD, &target, how)
                .map_err(|error| failed(self.drafts)(error.into()))
        });
        let settled = swapped
            .and_then(|()| self.move_report(&report.name))
            .and(self.settle());
        settled.map(|()| report.at(&target))
    }

    fn stage(&self, report: &Report, staged: &Path) -> Result<()> {
        Files::read(&report.path)?.write(staged)?;
        Ok(report.write(&Report::file_of(staged))?)
    }

    fn move_report(&self, name: &str) -> Result<()> {
        let [from, to] =
            [&self.staging, self.drafts].map(|folder| Report::file_of(&folder.join(name)));
        fs::rename(from, to).map_err(failed(self.drafts))
    }

    /// A report that is still staged after its draft has moved follows it; without it, the draft
    /// would be taken for someone's own work. The rest goes.
    fn settle(&self) -> Result<()> {
        // A link of this name, as a cloned repository could hold, is not followed.
        let is_folder = self
            .staging
            .symlink_metadata()
            .is_ok_and(|found| found.is_dir());
        let files = is_folder
            .then(|| fs::read_dir(&self.staging))
            .into_iter()
            .flatten()
            .flatten()
            .flatten();
        for file in files
            .map(|file| file.path())
            .filter(|file| file.extension().is_some_and(|end| end == "json"))
        {
            let staged = file.with_extension("");
            let has_moved = |report: &Report| {
                !staged.exists() || report.edited().is_ok_and(|files| !files.is_empty())
            };
            match Report::read(&staged).ok().flatten().filter(has_moved) {
                Some(_) => {
                    self.move_report(&staged.file_name().unwrap_or_default().to_string_lossy())?
                }
                None => fs::remove_file(&file).map_err(failed(self.drafts))?,
            }
        }
        Ok(snapshot::remove_all(&self.staging)?)
    }
}

impl Drop for Lock<'_> {
    fn drop(&mut self) {
        // Closing is not enough while a replay that another thread forked still shares the
        // descriptor.
        let _ = self.lock.unlock();
    }
}

fn failed(drafts: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        Error::new(format!("cannot write to {}", common::display::path(drafts))).because(error)
    }
}
