//! Calls that aim at another process, or ask for more rights.

use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, Result};
use rustix::process::{Pid, getpgid};

use super::super::usage::{descendants, numbers};
use super::Supervisor;
use super::calls::{Follow, Name};
use super::notice::{Notice, Reply};
use super::paths::Target;
use crate::Reach;

const RAISES_RIGHTS: &[&str] = &["sudo", "doas", "su", "pkexec", "run0"];

/// How far past its newest live process a replay's own numbers are taken to reach.
const RECENT: u64 = 64;
const MOST_PROGRAMS: usize = 10_000;

impl Supervisor<'_> {
    pub(super) fn execute(&mut self, notice: &Notice, name: Name) -> Result<Reply> {
        // Only evidence: no program gains rights here.
        if let Ok(Target::Path(path)) = notice.target(Name {
            follow: Follow::No,
            ..name
        }) && RAISES_RIGHTS.iter().any(|name| path.ends_with(name))
            && !path.starts_with(&self.spec.workspace.seen)
            && notice.on_host(&path).symlink_metadata().is_ok()
        {
            return self.refuse(Reach::Privilege, Errno::PERM);
        }
        if self.spec.notes_static_programs
            && self.programs.len() < MOST_PROGRAMS
            && let Ok(Target::Path(path)) = notice.target(name)
        {
            self.programs
                .entry(path)
                .or_insert_with_key(|path| is_static(&notice.on_host(path)));
        }
        Ok(Reply::Proceed)
    }

    /// A negative target is a process group, and -1 is everyone.
    pub(super) fn signal(&mut self, notice: &Notice, signal: i32) -> Result<Reply> {
        let (target, pid) = (notice.int(0), notice.int(0).saturating_abs());
        let entry = Path::new("/proc").join(pid.to_string());
        let outside = match target {
            0 => false,
            -1 => true,
            _ if self.spec.kind.has_mounts() && notice.on_host(&entry).exists() => false,
            // The number means something else in the namespace, and reaches no one beyond it. It was meant for the
            // machine if the machine has such a process and the replay has not come near that number.
            _ if self.spec.kind.has_mounts() => {
                let own = descendants(self.reaper, usize::MAX).into_iter().skip(1);
                let newest = own
                    .flat_map(|pid| numbers(pid, "status", &["NSpid"]))
                    .max()
                    .unwrap_or(0);
                pid as u64 > newest + RECENT && !numbers(pid, "status", &["VmRSS"]).is_empty()
            }
            1.. if self.is_own(pid) => false,
            ..0 if self.has_group(pid) => false,
            _ if entry.exists() => true,
            _ => return Err(Errno::SRCH),
        };
        match (outside, signal) {
            (false, _) => Ok(Reply::Proceed),
            (true, 0) => Err(Errno::PERM),
            (true, _) => self.refuse(Reach::Signal, Errno::PERM),
        }
    }

    pub(super) fn adjust(&mut self, notice: &Notice, kind: Option<i32>) -> Result<Reply> {
        let pid = match kind {
            None => notice.int(0),
            Some(process) if notice.int(0) == process => notice.int(1),
            Some(_) => return Err(Errno::PERM),
        };
        if pid == 0 || self.spec.kind.has_mounts() || self.is_own(pid) {
            Ok(Reply::Proceed)
        } else {
            Err(Errno::PERM)
        }
    }

    /// Orphans go to the reaper, so every process of the replay descends from it.
    fn is_own(&self, pid: i32) -> bool {
        let parent = |pid: &i32| {
            numbers(*pid, "status", &["PPid"])
                .pop()
                .map(|parent| parent as i32)
        };
        std::iter::successors(parent(&pid), parent)
            .take(100_000)
            .any(|ancestor| ancestor == self.reaper)
    }

    fn has_group(&self, group: i32) -> bool {
        let groups = descendants(self.reaper, usize::MAX)
            .into_iter()
            .filter_map(|pid| getpgid(Pid::from_raw(pid)).ok());
        groups.map(Pid::as_raw_pid).any(|own| own == group)
    }
}

/// Whether a program names no dynamic loader, or was built by Go, which calls the kernel directly either way.
fn is_static(program: &Path) -> bool {
    let mut start = [0; 4096];
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = program
        .is_file()
        .then(|| rustix::fs::open(program, flags, Mode::empty()).ok())
        .flatten();
    let start = file
        .and_then(|file| rustix::io::read(file, &mut start).ok())
        .map_or(&[][..], |length| &start[..length]);
    let has = |text: &[u8]| start.windows(text.len()).any(|window| window == text);
    let is_loader = program
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"ld-"));
    start.starts_with(b"\x7fELF") && !is_loader && (!has(b"/ld-") || has(b"\x04\0\0\0Go\0\0"))
}
