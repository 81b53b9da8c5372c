//! Temporary folders that go even when skillrec is killed.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Doing, Result};

/// A private temporary folder. Dropping it removes it; after Ctrl-C or a kill, a janitor process does.
#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    janitor: Child,
    next: AtomicUsize,
    is_kept: bool,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        Self::inside(&std::env::temp_dir(), "skillrec-")
    }

    /// One in `parent`, for what is then renamed into its place there.
    pub fn inside(parent: &Path, prefix: &str) -> Result<Self> {
        let parent = super::view::real(parent);
        let made = tempfile::Builder::new().prefix(prefix).disable_cleanup(true).make_in(&parent, make_with_janitor);
        let (janitor, path) = made.doing(&format!("make a temporary folder in {}", parent.display()))?.into_parts();
        Ok(Self { path: path.to_path_buf(), janitor, next: AtomicUsize::new(0), is_kept: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Leaves the folder in place from now on.
    pub fn keep(mut self) {
        self.is_kept = true;
    }

    /// A new empty folder in this one.
    pub(crate) fn room(&self) -> Result<Room> {
        let path = self.path.join(self.next.fetch_add(1, Ordering::Relaxed).to_string());
        fs::create_dir(&path).doing("make a folder for a replay")?;
        Ok(Room(path))
    }

    /// The janitor waits while any process holds this open.
    pub(crate) fn in_use(&self) -> Option<BorrowedFd<'_>> {
        self.janitor.stdin.as_ref().map(AsFd::as_fd)
    }
}

/// The janitor starts first, so that the folder is never without one.
fn make_with_janitor(path: &Path) -> io::Result<Child> {
    let mut janitor = Command::new("/bin/sh")
        .args(["-c", include_str!("janitor.sh"), "skillrec-janitor"])
        .arg(path)
        .current_dir("/")
        .env_clear()
        .env("PATH", super::view::host_path())
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot start /bin/sh: {error}")))?;
    if let Err(error) = DirBuilder::new().mode(0o700).create(path) {
        // Whatever has that name is not this janitor's to remove.
        janitor.kill()?;
        janitor.wait()?;
        return Err(error);
    }
    Ok(janitor)
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.is_kept || snapshot::remove_all(&self.path).is_ok() {
            let _ = self.janitor.kill();
        }
        let _ = self.janitor.wait();
    }
}

/// A folder in a [`Scratch`] that is removed when dropped.
#[derive(Debug)]
pub(crate) struct Room(PathBuf);

impl Room {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        // What cannot be removed now goes with the scratch folder.
        let _ = snapshot::remove_all(&self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_janitor_removes_the_folder_made_for_it_and_spares_one_that_was_there() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("scratch");
        let mut janitor = make_with_janitor(&path).unwrap();
        assert_eq!(make_with_janitor(&path).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert!(path.is_dir());
        janitor.wait().unwrap();
        assert!(!path.exists());
    }
}
