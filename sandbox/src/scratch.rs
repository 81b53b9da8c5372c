//! Temporary folders that go even when skillrec is killed.

use std::fs::{self, DirBuilder};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Context, Error, Result};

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
        let made = tempfile::Builder::new()
            .prefix(prefix)
            .disable_cleanup(true)
            .make_in(&parent, make_with_janitor);
        let (janitor, path) = match made {
            Err(error) if error.kind() == io::ErrorKind::StorageFull => {
                return Err(Error::Full(parent));
            }
            made => made
                .doing(&format!("make a temporary folder in {}", parent.display()))?
                .into_parts(),
        };
        Ok(Self {
            path: path.to_path_buf(),
            janitor,
            next: AtomicUsize::new(0),
            is_kept: false,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if the disk that holds this has no room left to speak of.
    pub fn check_room(&self) -> Result<()> {
        const LEAST_BYTES: u64 = 64 << 10;
        // Some file systems count neither blocks nor files, and report none.
        let is_full = rustix::fs::statvfs(&self.path).is_ok_and(|disk| {
            let free = if rustix::process::geteuid().is_root() {
                disk.f_bfree
            } else {
                disk.f_bavail
            };
            (disk.f_blocks > 0 && free * disk.f_frsize < LEAST_BYTES)
                || (disk.f_files > 0 && disk.f_ffree == 0)
        });
        if is_full {
            Err(Error::Full(self.path.parent().unwrap_or(&self.path).into()))
        } else {
            Ok(())
        }
    }

    /// Leaves the folder in place from now on.
    pub fn keep(mut self) {
        self.is_kept = true;
    }

    /// A new empty folder in this one.
    pub fn subfolder(&self) -> Result<ScratchFolder> {
        let path = self
            .path
            .join(self.next.fetch_add(1, Ordering::Relaxed).to_string());
        fs::create_dir(&path).doing("make a folder for a replay")?;
        Ok(ScratchFolder(path))
    }

    /// The janitor waits while any process holds this open.
    pub fn in_use(&self) -> Option<BorrowedFd<'_>> {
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
pub struct ScratchFolder(PathBuf);

impl ScratchFolder {
    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for ScratchFolder {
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
        assert_eq!(
            make_with_janitor(&path).unwrap_err().kind(),
            io::ErrorKind::AlreadyExists
        );
        assert!(path.is_dir());
        janitor.wait().unwrap();
        assert!(!path.exists());
    }
}
