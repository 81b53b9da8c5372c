//! Starts the confined program below a reaper process, which ends all its descendants when the program exits, when it
//! is told to, and when skillrec dies.
//!
//! The reaper is a fork of a process with many threads, so until `execve` it and its child neither allocate nor lock.

use std::convert::Infallible;
use std::ffi::{CString, OsString};
use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr;

use libc::{c_char, sock_filter};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{
    self, RecvAncillaryBuffer, RecvAncillaryMessage, SendAncillaryBuffer, SendAncillaryMessage,
};
use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal, WaitOptions, WaitStatus};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::filter::HANDOVER_FLAGS;
use crate::{Context, Error, Result};

pub(super) struct Launch {
    pub argv: Vec<OsString>,
    pub env: Vec<OsString>,
    pub cwd: PathBuf,
    pub umask: u32,
    pub file_size: u64,
    pub ruleset: Option<OwnedFd>,
    pub filter: Option<Vec<sock_filter>>,
    pub stdio: [OwnedFd; 3],
}

/// What the child was doing when it failed. It sends the index and the error number; `[0, 0]` means that it is ready.
const STEPS: [&str; 4] = [
    "start a replay",
    "enter Landlock",
    "install a seccomp filter",
    "run the sandbox's program",
];

const INSTALLING_FILTER: u8 = 2;
pub(super) const LISTENER_TAKEN: &str =
    "another program holds the one seccomp listener that a process may have";

pub(super) struct Reaper {
    pid: Option<Pid>,
    /// The reaper ends everything when this closes. It turns readable when the reaper has gone.
    line: OwnedFd,
}

impl Reaper {
    /// Also returns the filter's listener. The reaper holds `held` open for as long as it lives.
    pub fn start(launch: Launch, held: Option<BorrowedFd>) -> Result<(Self, Option<OwnedFd>)> {
        let text = |word: &OsString| {
            CString::new(word.clone().into_vec()).doing("pass a NUL byte to a program")
        };
        let argv = launch.argv.iter().map(text).collect::<Result<Vec<_>>>()?;
        let env = launch.env.iter().map(text).collect::<Result<Vec<_>>>()?;
        let pointers = |words: &[CString]| {
            words
                .iter()
                .map(|word| word.as_ptr())
                .chain([ptr::null()])
                .collect()
        };
        let program = Program {
            argv: pointers(&argv),
            env: pointers(&env),
            cwd: text(&launch.cwd.clone().into())?,
        };
        let pair = net::socketpair(
            net::AddressFamily::UNIX,
            net::SocketType::SEQPACKET,
            net::SocketFlags::CLOEXEC,
            None,
        );
        let (line, far_end) = pair.doing(STEPS[0])?;

        let mut kept: Vec<RawFd> = launch
            .stdio
            .iter()
            .chain(&launch.ruleset)
            .map(AsRawFd::as_raw_fd)
            .collect();
        kept.extend(
            held.iter()
                .map(AsRawFd::as_raw_fd)
                .chain([far_end.as_raw_fd()]),
        );
        kept.sort_unstable();
        // SAFETY: the child only runs `reap`, which makes system calls on what was prepared above and never returns.
        let pid = match unsafe { libc::fork() } {
            -1 => return Err(io::Error::last_os_error()).doing(STEPS[0]),
            0 => reap(&launch, &program, far_end.as_fd(), &kept),
            pid => Pid::from_raw(pid),
        };
        drop((launch, far_end));
        let reaper = Self { pid, line };
        let listener = reaper.receive(net::RecvFlags::empty())?;
        Ok((reaper, listener))
    }

    fn receive(&self, flags: net::RecvFlags) -> Result<Option<OwnedFd>> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let (mut report, flags) = ([0; 2], flags | net::RecvFlags::CMSG_CLOEXEC);
        retry_on_intr(|| {
            net::recvmsg(
                &self.line,
                &mut [IoSliceMut::new(&mut report)],
                &mut control,
                flags,
            )
        })
        .doing(STEPS[0])?;
        if report == [INSTALLING_FILTER, libc::EBUSY as u8] {
            return Err(Error::Setup(LISTENER_TAKEN.into()));
        }
        if let [step, errno @ 1..=u8::MAX] = report {
            return Err(io::Error::from_raw_os_error(errno.into()))
                .doing(STEPS[usize::from(step) % STEPS.len()]);
        }
        Ok(control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut fds) => fds.next(),
            _ => None,
        }))
    }

    pub fn pid(&self) -> i32 {
        Pid::as_raw(self.pid)
    }

    pub fn line(&self) -> BorrowedFd<'_> {
        self.line.as_fd()
    }

    /// The program's exit status, once [`Self::line`] is readable.
    pub fn finish(mut self) -> Result<i32> {
        self.receive(net::RecvFlags::DONTWAIT)?;
        self.stop()
            .and_then(WaitStatus::exit_status)
            .ok_or(Error::Setup("a replay's reaper was killed".into()))
    }

    fn stop(&mut self) -> Option<WaitStatus> {
        let _ = net::shutdown(&self.line, net::Shutdown::Write);
        let pid = self.pid.take()?;
        Some(
            retry_on_intr(|| process::waitpid(Some(pid), WaitOptions::empty()))
                .ok()??
                .1,
        )
    }
}

impl Drop for Reaper {
    fn drop(&mut self) {
        self.stop();
    }
}

struct Program {
    argv: Vec<*const c_char>,
    env: Vec<*const c_char>,
    cwd: CString,
}

fn reap(launch: &Launch, program: &Program, line: BorrowedFd, kept: &[RawFd]) -> ! {
    // Other threads' descriptors came along, and would keep their pipes and locks open.
    close_all_but(kept);
    set_signal_mask(true);
    let started = (|| {
        process::setsid()?;
        process::set_child_subreaper(Some(process::getpid()))?;
        // Under another name, it outlives `killall skillrec` for long enough to clean up.
        rustix::thread::set_name(c"replay-reaper")?;
        // SAFETY: as for the first fork; the raw call runs none of the C library's fork handlers.
        match unsafe { libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) } {
            0 => {
                let Err((step, errno)) = confine_and_run(launch, program, line);
                fail(line, step, errno)
            }
            pid => Pid::from_raw(check(pid)? as i32).ok_or(Errno::SRCH),
        }
    })();
    let child = started.unwrap_or_else(|errno| fail(line, 0, errno));
    let exited = process::pidfd_open(child, PidfdFlags::empty());

    let mut status = None;
    while let (Ok(exited), None) = (&exited, status) {
        let mut fds = [
            PollFd::new(&line, PollFlags::IN),
            PollFd::new(exited, PollFlags::IN),
        ];
        // Orphans are reaped now and then too, or they would count against the limit on processes.
        let _ = poll(
            &mut fds,
            Some(&Timespec {
                tv_sec: 0,
                tv_nsec: 50_000_000,
            }),
        );
        if !fds[0].revents().is_empty() {
            break;
        }
        while let Ok(Some((pid, ended))) = process::wait(WaitOptions::NOHANG) {
            status = status.or((pid == child).then_some(ended));
        }
    }
    if status.is_none() {
        let _ = process::kill_process(child, Signal::KILL);
    }
    end_descendants();
    exit(
        status
            .and_then(|s| {
                s.exit_status()
                    .or(s.terminating_signal().map(|signal| 128 + signal))
            })
            .unwrap_or(137),
    )
}

/// Each child's children become the reaper's own when it dies, so this reaches daemons too.
fn end_descendants() {
    let own_group = process::getpgrp();
    loop {
        let mut list = [0; 4096];
        let file = rustix::fs::open(c"/proc/thread-self/children", OFlags::RDONLY, Mode::empty());
        let Ok(length) = file.and_then(|file| rustix::io::read(file, &mut list)) else {
            return;
        };
        // The space proves that the buffer did not cut the number short.
        let words = list[..length]
            .split_inclusive(|byte| *byte == b' ')
            .filter_map(|word| word.strip_suffix(b" "));
        for pid in words.filter_map(|word| Pid::from_raw(str::from_utf8(word).ok()?.parse().ok()?))
        {
            // A whole group dies at once, however fast it forks. The replay has its own sessions, so its own groups.
            if let Some(group) = process::getpgid(Some(pid))
                .ok()
                .filter(|g| *g != own_group && !g.is_init())
            {
                let _ = process::kill_process_group(group, Signal::KILL);
            }
            let _ = process::kill_process(pid, Signal::KILL);
        }
        let mut options = if length == 0 {
            WaitOptions::NOHANG
        } else {
            WaitOptions::empty()
        };
        loop {
            match process::wait(options) {
                Ok(Some(_)) => options = WaitOptions::NOHANG,
                Ok(None) | Err(Errno::INTR) => break,
                Err(_) => return,
            }
        }
    }
}

fn confine_and_run(
    launch: &Launch,
    program: &Program,
    line: BorrowedFd,
) -> std::result::Result<Infallible, (u8, Errno)> {
    prepare(launch, program).map_err(|errno| (0, errno))?;
    if let Some(ruleset) = &launch.ruleset {
        // With no_new_privs, not even root gets these back from `execve`.
        let none = CapabilitySet::empty();
        rustix::thread::set_capabilities(
            None,
            CapabilitySets {
                effective: none,
                permitted: none,
                inheritable: none,
            },
        )
        .and_then(|()| {
            // SAFETY: the call takes a descriptor and flags, and touches no memory.
            check(unsafe {
                libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0)
            })
        })
        .map_err(|errno| (1, errno))?;
    }
    let listener = launch
        .filter
        .as_deref()
        .map(install)
        .transpose()
        .map_err(|errno| (2, errno))?;
    send(line, [0, 0], listener.as_slice()).map_err(|errno| (0, errno))?;
    // SAFETY: both lists end in a null pointer, and point to C strings that the forked memory still holds.
    unsafe { libc::execve(program.argv[0], program.argv.as_ptr(), program.env.as_ptr()) };
    Err((3, last_errno()))
}

fn prepare(launch: &Launch, program: &Program) -> rustix::io::Result<()> {
    process::setsid()?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    rustix::stdio::dup2_stdin(&launch.stdio[0])?;
    rustix::stdio::dup2_stdout(&launch.stdio[1])?;
    rustix::stdio::dup2_stderr(&launch.stdio[2])?;
    process::chdir(program.cwd.as_c_str())?;
    process::umask(Mode::from_bits_truncate(launch.umask & 0o777));
    for (resource, most) in [
        (Resource::Core, 0),
        (Resource::Fsize, launch.file_size.saturating_add(1)),
    ] {
        let most = Some(
            process::getrlimit(resource)
                .current
                .map_or(most, |current| current.min(most)),
        );
        process::setrlimit(
            resource,
            Rlimit {
                current: most,
                maximum: most,
            },
        )?;
    }
    for signal in 1..32 {
        // SAFETY: the default action needs no handler. An ignored signal, such as Rust's SIGPIPE, would be inherited.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    set_signal_mask(false);
    rustix::thread::set_no_new_privs(true)
}

fn install(filter: &[sock_filter]) -> rustix::io::Result<BorrowedFd<'static>> {
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut(),
    };
    let with = |more: libc::c_ulong| {
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | more;
        // SAFETY: the kernel only reads the program, which outlives the call.
        check(unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &program,
            )
        })
    };
    // From Linux 5.19, a signal can be kept from interrupting a call that the supervisor is carrying out.
    let fd = with(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| with(0))?;
    // SAFETY: the descriptor is new, and stays open until `execve` closes it.
    Ok(unsafe { BorrowedFd::borrow_raw(fd as RawFd) })
}

fn send(line: BorrowedFd, report: [u8; 2], fds: &[BorrowedFd]) -> rustix::io::Result<usize> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !fds.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(fds));
    }
    net::sendmsg(
        line,
        &[IoSlice::new(&report)],
        &mut control,
        net::SendFlags::from_bits_retain(HANDOVER_FLAGS as u32),
    )
}

fn close_all_but(sorted: &[RawFd]) {
    let mut first = 0;
    for next in sorted.iter().map(|fd| *fd as u32).chain([u32::MAX]) {
        // SAFETY: the owners of these descriptors are never used or dropped in this process.
        if first < next && unsafe { libc::syscall(libc::SYS_close_range, first, next - 1, 0) } != 0
        {
            exit(127);
        }
        first = next.saturating_add(1);
    }
}

fn set_signal_mask(block_all: bool) {
    let mut set = MaybeUninit::uninit();
    // SAFETY: the set is initialised before it is read.
    unsafe {
        if block_all {
            libc::sigfillset(set.as_mut_ptr())
        } else {
            libc::sigemptyset(set.as_mut_ptr())
        };
        libc::sigprocmask(libc::SIG_SETMASK, set.as_ptr(), ptr::null_mut());
    }
}

fn fail(line: BorrowedFd, step: u8, errno: Errno) -> ! {
    let _ = send(line, [step, errno.raw_os_error() as u8], &[]);
    exit(127)
}

fn exit(status: i32) -> ! {
    // SAFETY: `_exit` runs none of the parent's exit handlers.
    unsafe { libc::_exit(status) }
}

/// The result of a raw system call.
pub(super) fn check(result: libc::c_long) -> rustix::io::Result<libc::c_long> {
    if result < 0 {
        Err(last_errno())
    } else {
        Ok(result)
    }
}

fn last_errno() -> Errno {
    Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)
}
