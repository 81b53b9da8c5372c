//! Answers the calls that the seccomp filter stops.
//!
//! A call that mounts or Landlock confine is only noted as evidence, and proceeds. Any other is refused, or carried out
//! here on the supervisor's own copy of its arguments, so that no thread can change them after the check.

mod calls;
mod files;
mod notice;
mod paths;
mod phases;
mod processes;
mod sockets;
mod trace;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags, ResolveFlags};
use rustix::io::{Errno, Result};

pub(super) use calls::{Call, Follow, Name};
use notice::{Notice, Reply};
use phases::Phases;
use trace::Tracer;

use crate::effects::EffectLog;
use crate::spec::{BorrowMode, Merged, Need, Spec};
use crate::{Attempt, Effects, Reach};

/// `rm -r` outside would otherwise list every file.
const MOST_ATTEMPTS_A_PHASE: usize = 20;
const MOST_ATTEMPTS: usize = 20_000;

/// In the notes folder. The script writes the name of each step there before it runs it.
const PHASE_FILE: &str = "phase";

pub(super) struct Supervisor<'a> {
    spec: &'a Spec<'a>,
    listener: Arc<OwnedFd>,
    reaper: i32,
    /// How many programs are yet to start before the script's shell has. Until then, the caller is trusted.
    starts_left: usize,
    /// The folders that the replay may change, by the paths that it sees.
    own: Vec<(PathBuf, OwnedFd)>,
    /// Whether the replay has started a server in a network of its own. Looking for one walks the kernel's whole table.
    has_listened: bool,
    /// Whether [`Spec::service`] has been given its socket.
    has_service: bool,
    attempts: Vec<Attempt>,
    /// Each program that was started, and whether it calls the kernel without the C library.
    programs: BTreeMap<PathBuf, bool>,
    need: Option<Need>,
    log: EffectLog,
    phases: Phases,
    /// The phase of the call being answered, where its caller began in an earlier one than the current.
    earlier_phase: Option<String>,
}

/// What the supervisor learnt of a run.
#[derive(Default)]
pub(super) struct Findings {
    pub attempts: Vec<Attempt>,
    pub effects: BTreeMap<String, Effects>,
    pub static_programs: BTreeSet<String>,
    pub merged: Option<Merged>,
}

impl AsFd for Supervisor<'_> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.listener.as_fd()
    }
}

impl<'a> Supervisor<'a> {
    pub fn new(spec: &'a Spec, listener: OwnedFd, reaper: i32) -> Self {
        notice::wake_on_same_core(&listener);
        let starts_left = if spec.kind.has_mounts() { 2 } else { 1 };
        Self {
            spec,
            listener: listener.into(),
            reaper,
            starts_left,
            own: Vec::new(),
            has_listened: false,
            has_service: !spec.kind.has_mounts(),
            attempts: Vec::new(),
            programs: BTreeMap::new(),
            need: None,
            log: EffectLog::default(),
            phases: Phases::default(),
            earlier_phase: None,
        }
    }

    pub fn is_setting_up(&self) -> bool {
        self.starts_left > 0
    }

    pub fn into_findings(self) -> Findings {
        let workspace = self
            .own
            .into_iter()
            .next()
            .filter(|_| self.spec.workspace.lower.is_some());
        let merged = workspace.map(|(_, mount)| Merged {
            path: path_of(&mount),
            _mount: mount,
        });
        let static_programs = self.programs.iter().filter(|(_, is_static)| **is_static);
        let static_programs = static_programs
            .filter_map(|(path, _)| Some(path.file_name()?.to_string_lossy().into()))
            .collect();
        Findings {
            attempts: self.attempts,
            effects: self.log.finish(),
            static_programs,
            merged,
        }
    }

    /// Answers one waiting call, and says so if the run has to start over.
    pub fn answer(&mut self) -> Option<Need> {
        let notice = Notice::receive(&self.listener)?;
        let reply = match Call::ALL
            .iter()
            .find(|(number, _)| *number == notice.number)
        {
            Some((_, Call::Execute(_))) if self.is_setting_up() => self.count_start(&notice),
            Some(_) if self.is_setting_up() => Ok(Reply::Proceed),
            Some((_, call)) => self.decide(&notice, *call),
            None => Err(Errno::NOSYS),
        };
        notice.reply(reply);
        self.need.take()
    }

    fn decide(&mut self, notice: &Notice, call: Call) -> Result<Reply> {
        if self.spec.trace {
            self.earlier_phase = self.phases.earlier(notice.thread);
            let mut phase = self.phase();
            if self.spec.trace_by_program {
                let program = std::fs::read_to_string(format!("/proc/{}/comm", notice.thread));
                phase.extend([" ", program.unwrap_or_default().trim_end()]);
            }
            Tracer {
                spec: self.spec,
                notice,
                phase: &phase,
                log: &mut self.log,
            }
            .trace(call);
        }
        match call {
            Call::Examine(_) | Call::List(_) => Ok(Reply::Proceed),
            Call::Exit => {
                self.phases.before_exit(notice.thread);
                Ok(Reply::Proceed)
            }
            Call::Open { name, flags } => self.open(notice, name, flags),
            Call::Create(name) | Call::Link(_, name) => self.create(notice, name),
            Call::Remove(name) => self.remove(notice, name),
            Call::Rename(from, to) => self.rename(notice, from, to),
            Call::Edit(name, edit) => self.edit(notice, name, edit),
            Call::Execute(name) => self.execute(notice, name),
            Call::Socket => self.socket(notice),
            Call::SocketPair => sockets::pair(notice),
            Call::Connect => self.connect(notice),
            Call::Bind => self.bind(notice),
            Call::Listen => self.listen(notice),
            Call::SendTo => self.send(notice, notice.int(3), Ok((notice.args[4], notice.int(5)))),
            Call::SendMessage { flags } => {
                let header = notice.read_words(notice.args[1], 2);
                self.send(
                    notice,
                    notice.int(flags),
                    header.map(|words| (words[0] as u64, words[1] as i32)),
                )
            }
            Call::Signal(index) => self.signal(notice, notice.int(index)),
            Call::Adjust { kind } => self.adjust(notice, kind),
            Call::Unshare if notice.int(0) & !(libc::CLONE_FILES | libc::CLONE_FS) == 0 => {
                Ok(Reply::Proceed)
            }
            Call::Clone | Call::Unshare => Err(Errno::PERM),
            Call::SetupOnly => Err(Errno::NOSYS),
            Call::Privileged => self.refuse(Reach::Privilege, Errno::PERM),
        }
    }

    /// At the last start the mounts are in place, and nothing of the script's has run that could have moved them.
    fn count_start(&mut self, notice: &Notice) -> Result<Reply> {
        self.starts_left -= 1;
        if !self.is_setting_up() {
            let shared_memory = self.spec.kind.has_mounts().then_some(Path::new("/dev/shm"));
            let layered = self
                .spec
                .borrowed
                .iter()
                .filter(|folder| matches!(folder.form, BorrowMode::Layered(_)));
            let folders = self.spec.writable().map(|folder| folder.seen.as_path());
            for seen in folders
                .into_iter()
                .chain(layered.map(|folder| folder.seen.as_path()))
                .chain(shared_memory)
            {
                let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
                self.own.push((
                    seen.into(),
                    rustix::fs::open(notice.on_host(seen), flags, Mode::empty())?,
                ));
            }
        }
        Ok(Reply::Proceed)
    }

    /// Opens `path` if it is in one of the replay's own folders. However links and folders move meanwhile, the kernel
    /// keeps the result inside that folder.
    fn open_own(&self, path: &Path) -> Option<Result<OwnedFd>> {
        let roots = self
            .own
            .iter()
            .filter_map(|(seen, root)| Some((root, path.strip_prefix(seen).ok()?)));
        let (root, rest) = roots.min_by_key(|(_, rest)| rest.as_os_str().len())?;
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        // A real folder may be mounted below an own one, as a toolchain in /tmp is.
        let inside = ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS | ResolveFlags::NO_XDEV;
        Some(rustix::fs::openat2(
            root,
            Path::new(".").join(rest),
            flags,
            Mode::empty(),
            inside,
        ))
    }

    fn refuse(&mut self, what: Reach, errno: Errno) -> Result<Reply> {
        self.note(what);
        Err(errno)
    }

    fn note(&mut self, what: Reach) {
        let phase = self.phase();
        let earlier: Vec<&Attempt> = self
            .attempts
            .iter()
            .rev()
            .take_while(|attempt| attempt.phase == phase)
            .collect();
        let room = earlier.len() < MOST_ATTEMPTS_A_PHASE && self.attempts.len() < MOST_ATTEMPTS;
        if room && earlier.iter().all(|attempt| attempt.what != what) {
            self.attempts.push(Attempt { phase, what });
        }
    }

    /// `path` is about to be opened for writing.
    fn note_phase_change(&mut self, notice: &Notice, path: &Path) {
        if self.spec.trace && path == self.spec.notes.seen.join(PHASE_FILE) {
            self.phases
                .before_change(notice.thread, self.reaper, &self.current_phase());
        }
    }

    /// The phase of the call being answered.
    fn phase(&self) -> String {
        self.earlier_phase
            .clone()
            .unwrap_or_else(|| self.current_phase())
    }

    fn current_phase(&self) -> String {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let mut text = Vec::new();
        if let Ok(file) =
            rustix::fs::open(self.spec.notes.host.join(PHASE_FILE), flags, Mode::empty())
        {
            let _ = std::fs::File::from(file).take(256).read_to_end(&mut text);
        }
        String::from_utf8_lossy(&text).trim().into()
    }
}

/// A path to the very file that `fd` holds, for calls that take no descriptor.
fn path_of(fd: &OwnedFd) -> PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(fd)).into()
}
