//! One stopped system call: its arguments, its caller's memory, and the ways to answer it.

use std::fs::File;
use std::io::IoSliceMut;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use rustix::io::{Errno, Result};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::super::reaper::check;
use super::super::usage::numbers;

pub(super) enum Reply {
    /// The kernel runs the call. Another thread may have changed what its pointers and descriptors mean by then, so
    /// this is only for calls that are safe whatever those are.
    Proceed,
    Done(i64),
    /// Another thread will answer.
    Later,
}

#[derive(Clone)]
pub(super) struct Notice {
    listener: Arc<OwnedFd>,
    id: u64,
    /// The calling thread, as skillrec numbers it.
    pub thread: i32,
    pub number: libc::c_long,
    pub args: [u64; 6],
}

/// # Safety
/// `T` must be the structure that `request` takes.
unsafe fn control<T>(listener: &OwnedFd, request: libc::Ioctl, argument: &mut T) -> Result<i64> {
    // SAFETY: the caller vouches for the type, and the reference keeps the memory alive.
    check(
        unsafe { libc::ioctl(listener.as_raw_fd(), request, std::ptr::from_mut(argument)) }.into(),
    )
}

/// Asks the kernel to switch straight between caller and supervisor, which Linux 6.6 and later can.
pub(super) fn wake_on_same_core(listener: &OwnedFd) {
    // SAFETY: this request takes its flags by value.
    unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS,
            1_u64,
        )
    };
}

impl Notice {
    /// `None` if the caller died or was interrupted meanwhile.
    pub fn receive(listener: &Arc<OwnedFd>) -> Option<Self> {
        let data = libc::seccomp_data {
            nr: 0,
            arch: 0,
            instruction_pointer: 0,
            args: [0; 6],
        };
        let mut raw = libc::seccomp_notif {
            id: 0,
            pid: 0,
            flags: 0,
            data,
        };
        // SAFETY: this request takes a zeroed `seccomp_notif`.
        unsafe { control(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut raw) }.ok()?;
        let (thread, number) = (raw.pid as i32, raw.data.nr.into());
        Some(Self {
            listener: listener.clone(),
            id: raw.id,
            thread,
            number,
            args: raw.data.args,
        })
    }

    pub fn reply(&self, reply: Result<Reply>) {
        let (val, error, flags) = match reply {
            Ok(Reply::Later) => return,
            Ok(Reply::Proceed) => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(Reply::Done(value)) => (value, 0, 0),
            Err(errno) => (0, -errno.raw_os_error(), 0),
        };
        let mut raw = libc::seccomp_notif_resp {
            id: self.id,
            val,
            error,
            flags,
        };
        // SAFETY: this request takes a `seccomp_notif_resp`. It fails only if the caller has died.
        let _ = unsafe { control(&self.listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &mut raw) };
    }

    pub fn int(&self, index: usize) -> i32 {
        self.args[index] as i32
    }

    /// Gives the caller a copy of `fd`, and returns its number there.
    pub fn give(&self, fd: BorrowedFd, close_on_exec: bool) -> Result<i64> {
        let newfd_flags = if close_on_exec {
            libc::O_CLOEXEC as u32
        } else {
            0
        };
        let srcfd = fd.as_raw_fd() as u32;
        let mut raw = libc::seccomp_notif_addfd {
            id: self.id,
            flags: 0,
            srcfd,
            newfd: 0,
            newfd_flags,
        };
        // SAFETY: this request takes a `seccomp_notif_addfd`.
        unsafe { control(&self.listener, libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut raw) }
    }

    /// The caller's open file with the number in argument `index`.
    pub fn take(&self, index: usize) -> Result<OwnedFd> {
        let process = numbers(self.thread, "status", &["Tgid"])
            .pop()
            .and_then(|pid| Pid::from_raw(pid as i32));
        let process = pidfd_open(process.ok_or(Errno::SRCH)?, PidfdFlags::empty())?;
        self.still_waiting()?;
        pidfd_getfd(process, self.int(index), PidfdGetfdFlags::empty())
    }

    /// Proves that what was just opened by the thread's number is the caller's, not a later holder's of that number.
    pub fn still_waiting(&self) -> Result<()> {
        // SAFETY: this request takes a `u64`.
        unsafe {
            control(&self.listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &mut {
                self.id
            })
        }
        .map(drop)
    }

    pub fn read(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let local = [IoSliceMut::new(&mut bytes)];
        let remote = libc::iovec {
            iov_base: address as *mut libc::c_void,
            iov_len: length,
        };
        // SAFETY: `IoSliceMut` is laid out as an `iovec`, and the kernel checks the other process's address.
        let read =
            unsafe { libc::process_vm_readv(self.thread, local.as_ptr().cast(), 1, &remote, 1, 0) };
        if check(read as libc::c_long)? as usize == length {
            Ok(bytes)
        } else {
            Err(Errno::FAULT)
        }
    }

    pub fn read_words(&self, address: u64, count: usize) -> Result<Vec<i64>> {
        Ok(self
            .read(address, count * 8)?
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(i64::from_ne_bytes)
            .collect())
    }

    pub fn read_string(&self, mut address: u64) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < libc::PATH_MAX as usize {
            // No read crosses into a page that may not be mapped.
            let chunk = self.read(address, 512 - address as usize % 512)?;
            if let Some(end) = chunk.iter().position(|byte| *byte == 0) {
                text.extend(&chunk[..end]);
                return Ok(text);
            }
            address = address.wrapping_add(chunk.len() as u64);
            text.extend(chunk);
        }
        Err(Errno::NAMETOOLONG)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let memory = File::options()
            .write(true)
            .open(format!("/proc/{}/mem", self.thread))
            .or(Err(Errno::PERM))?;
        self.still_waiting()?;
        memory.write_all_at(bytes, address).or(Err(Errno::FAULT))
    }
}
