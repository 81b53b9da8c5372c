//! Calls that change files.

use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps, XattrFlags};
use rustix::io::{Errno, Result};

use super::super::filter::WRITING;
use super::calls::{Edit, Follow, Name, Precision};
use super::notice::{Notice, Reply};
use super::paths::Target;
use super::{Supervisor, path_of};
use crate::spec::{BorrowMode, Need};
use crate::zones::{self, Meaning};

impl Supervisor<'_> {
    pub(super) fn open(
        &mut self,
        notice: &Notice,
        mut name: Name,
        flags: Option<usize>,
    ) -> Result<Reply> {
        let flags = flags.map_or(libc::O_WRONLY, |index| notice.int(index));
        if flags & WRITING == 0 {
            return Ok(Reply::Proceed);
        }
        if flags & (libc::O_NOFOLLOW | libc::O_EXCL) != 0 {
            name.follow = Follow::No;
        }
        if let Ok(Target::Path(path)) = notice.target(name) {
            if flags & libc::O_TMPFILE != libc::O_TMPFILE {
                self.note_write(&path);
                self.note_phase_change(notice, &path);
                // A read-only mount lets a write to a FIFO through, and some daemons take their orders from one.
                let is_fifo = || {
                    notice
                        .on_host(&path)
                        .metadata()
                        .is_ok_and(|found| found.file_type().is_fifo())
                };
                if self.spec.kind.has_mounts()
                    && is_fifo()
                    && !matches!(self.open_own(&path), Some(Ok(_)))
                {
                    return Err(Errno::ACCESS);
                }
            } else if path == Path::new("/tmp") && !self.spec.kind.has_mounts() {
                // C's `tmpfile` ignores TMPDIR.
                let unnamed = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
                let file =
                    rustix::fs::open(&self.spec.temp.host, unnamed, Mode::RUSR | Mode::WUSR)?;
                return notice
                    .give(file.as_fd(), flags & libc::O_CLOEXEC != 0)
                    .map(Reply::Done);
            }
        }
        // Before Linux 6.2, Landlock takes this for a read, though it empties the file.
        if flags & libc::O_TRUNC != 0
            && !matches!(flags & libc::O_ACCMODE, libc::O_WRONLY | libc::O_RDWR)
        {
            return Err(Errno::ACCESS);
        }
        Ok(Reply::Proceed)
    }

    pub(super) fn create(&mut self, notice: &Notice, name: Name) -> Result<Reply> {
        // `mkdir -p` tries every folder on its way.
        if let Ok(Target::Path(path)) = notice.target(name)
            && notice.on_host(&path).symlink_metadata().is_err()
        {
            self.note_write(&path);
        }
        Ok(Reply::Proceed)
    }

    pub(super) fn remove(&mut self, notice: &Notice, name: Name) -> Result<Reply> {
        if let Ok(Target::Path(path)) = notice.target(name) {
            self.note_removal(&path);
        }
        Ok(Reply::Proceed)
    }

    pub(super) fn rename(&mut self, notice: &Notice, from: Name, to: Name) -> Result<Reply> {
        if let Ok(Target::Path(path)) = notice.target(from) {
            self.note_removal(&path);
            let in_layer = |seen: &Path, lower: &Path| {
                path.strip_prefix(seen).is_ok_and(|rest| {
                    lower
                        .join(rest)
                        .symlink_metadata()
                        .is_ok_and(|m| m.is_dir())
                })
            };
            let (workspace, mut loans) = (&self.spec.workspace, self.spec.borrowed.iter());
            if let Some(folder) = loans
                .find(|l| matches!(l.form, BorrowMode::Layered(_)) && in_layer(&l.seen, &l.real))
            {
                self.need = Some(Need::Own(folder.real.clone()));
            } else if workspace
                .lower
                .as_ref()
                .is_some_and(|lower| in_layer(&workspace.seen, lower))
            {
                self.need = Some(Need::FullCopy);
            }
        }
        self.remove(notice, to)
    }

    /// Neither sandbox can confine these: Landlock does not see them, and bubblewrap's `/dev/null` is the real one.
    pub(super) fn edit(&mut self, notice: &Notice, name: Name, edit: Edit) -> Result<Reply> {
        let file = match notice.target(name)? {
            Target::Path(path) => {
                self.note_write(&path);
                match self.open_own(&path) {
                    Some(file) => file?,
                    None if path.starts_with("/dev") && matches!(edit, Edit::Times(..)) => {
                        return Ok(Reply::Done(0));
                    }
                    None => return Err(Errno::PERM),
                }
            }
            Target::Nameless(link) => {
                let file = rustix::fs::open(link, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
                notice.still_waiting()?;
                if rustix::fs::fstat(&file)?.st_nlink != 0 {
                    return Err(Errno::PERM);
                }
                file
            }
        };
        self.carry_out(notice, &file, edit).map(|()| Reply::Done(0))
    }

    fn carry_out(&self, notice: &Notice, file: &OwnedFd, edit: Edit) -> Result<()> {
        let (path, kind) = (
            path_of(file),
            FileType::from_raw_mode(rustix::fs::fstat(file)?.st_mode),
        );
        match edit {
            Edit::Owner(index) => {
                // Owners are no part of an outcome, and the files must stay the replay's to remove.
                let (user, wanted) = (rustix::process::geteuid(), notice.int(index));
                if user.is_root() || wanted == -1 || wanted as u32 == user.as_raw() {
                    Ok(())
                } else {
                    Err(Errno::PERM)
                }
            }
            Edit::Times(index, precision) => rustix::fs::utimensat(
                CWD,
                path,
                &times(notice, notice.args[index], precision)?,
                AtFlags::empty(),
            ),
            _ if kind == FileType::Symlink => Err(Errno::OPNOTSUPP),
            Edit::Mode(index) => {
                let allowed = if kind == FileType::Directory {
                    0o7777
                } else {
                    0o1777
                };
                rustix::fs::chmod(
                    path,
                    Mode::from_bits_truncate(notice.int(index) as u32 & allowed),
                )
            }
            Edit::SetAttribute if notice.args[3] > 1 << 16 => Err(Errno::TOOBIG),
            Edit::SetAttribute => {
                let (name, value) = (
                    attribute(notice)?,
                    notice.read(notice.args[2], notice.args[3] as usize)?,
                );
                rustix::fs::setxattr(
                    path,
                    name,
                    &value,
                    XattrFlags::from_bits_truncate(notice.int(4) as u32),
                )
            }
            Edit::RemoveAttribute => rustix::fs::removexattr(path, attribute(notice)?),
            Edit::Length if notice.args[1] > self.spec.limits.disk => Err(Errno::FBIG),
            Edit::Length => {
                let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
                rustix::fs::ftruncate(
                    rustix::fs::open(path, flags, Mode::empty())?,
                    notice.args[1],
                )
            }
        }
    }

    /// A mount point cannot be removed or moved, so such a step needs a real folder there.
    fn note_removal(&mut self, path: &Path) {
        self.note_write(path);
        let mounted =
            |form: &BorrowMode| self.spec.kind.has_mounts() && *form != BorrowMode::Copied;
        if let Some(folder) = self
            .spec
            .borrowed
            .iter()
            .find(|folder| mounted(&folder.form) && folder.seen == path)
        {
            self.need = Some(Need::Own(folder.real.clone()));
        }
    }

    pub(super) fn note_write(&mut self, path: &Path) {
        match zones::of_write(self.spec, path) {
            Meaning::Harmless => {}
            Meaning::Reaches(what) => self.note(what),
            Meaning::Needs(need) => self.need = Some(need),
        }
    }
}

/// Only the user's own attributes: the supervisor may be root, and others grant rights or steer an overlay.
fn attribute(notice: &Notice) -> Result<Vec<u8>> {
    let name = notice.read_string(notice.args[1])?;
    if name.starts_with(b"user.") && !name.starts_with(b"user.overlay.") {
        Ok(name)
    } else {
        Err(Errno::OPNOTSUPP)
    }
}

fn times(notice: &Notice, address: u64, precision: Precision) -> Result<Timestamps> {
    let [last_access, last_modification] = match precision {
        _ if address == 0 => {
            [Timespec {
                tv_sec: 0,
                tv_nsec: rustix::fs::UTIME_NOW,
            }; 2]
        }
        Some(parts) => {
            let words = notice.read_words(address, 4)?;
            [0, 2].map(|at| Timespec {
                tv_sec: words[at],
                tv_nsec: words[at + 1].saturating_mul(1_000_000_000 / parts),
            })
        }
        None => {
            let words = notice.read_words(address, 2)?;
            [0, 1].map(|at| Timespec {
                tv_sec: words[at],
                tv_nsec: 0,
            })
        }
    };
    Ok(Timestamps {
        last_access,
        last_modification,
    })
}
