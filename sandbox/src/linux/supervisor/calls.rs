//! The system calls that the supervisor answers, and where each has its arguments.

use libc::c_long;

/// A file that a call names, by the indexes of its arguments. With no path, it is the descriptor's own file.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Name {
    pub dir: Option<usize>,
    pub path: Option<usize>,
    pub follow: Follow,
}

/// Whether a link at the end of a path is followed.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Follow {
    Yes,
    No,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

/// A change that Landlock does not see, with the index of its first argument.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Edit {
    Mode(usize),
    Owner(usize),
    Times(usize, Precision),
    SetAttribute,
    RemoveAttribute,
    Length,
}

/// How many parts of a second a call's times count; `utime` has no such field.
pub(crate) type Precision = Option<i64>;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Call {
    /// `creat` has no flags.
    Open {
        name: Name,
        flags: Option<usize>,
    },
    Create(Name),
    /// A hard link, from the file that exists to its new name.
    Link(Name, Name),
    Remove(Name),
    Rename(Name, Name),
    Edit(Name, Edit),
    Execute(Name),
    /// Looks at a file without opening it. Like `List` and `Exit`, it stops only in a traced run.
    Examine(Name),
    List(Name),
    Exit,
    Socket,
    SocketPair,
    Connect,
    Bind,
    Listen,
    SendTo,
    SendMessage {
        flags: usize,
    },
    /// The index of the signal; the process is always first.
    Signal(usize),
    /// Changes a process's limits or priority. If the first argument says what the second is, `kind` means a process.
    Adjust {
        kind: Option<i32>,
    },
    /// Asked only about new namespaces.
    Clone,
    Unshare,
    /// bubblewrap needs it; to the script it reads as not implemented.
    SetupOnly,
    Privileged,
}

const fn path(index: usize, follow: Follow) -> Name {
    Name {
        dir: None,
        path: Some(index),
        follow,
    }
}

const fn at(index: usize, follow: Follow) -> Name {
    Name {
        dir: Some(index),
        path: Some(index + 1),
        follow,
    }
}

const DESCRIPTOR: Name = Name {
    dir: Some(0),
    path: None,
    follow: Follow::Yes,
};
/// Not in libc for every architecture, though its number is the same on all.
const FCHMODAT2: c_long = 452;

impl Call {
    pub const ALL: &[(c_long, Self)] = &[
        (
            libc::SYS_openat,
            Self::Open {
                name: at(0, Follow::Yes),
                flags: Some(2),
            },
        ),
        (libc::SYS_mkdirat, Self::Create(at(0, Follow::No))),
        (libc::SYS_mknodat, Self::Create(at(0, Follow::No))),
        (libc::SYS_symlinkat, Self::Create(at(1, Follow::No))),
        (
            libc::SYS_linkat,
            Self::Link(at(0, Follow::No), at(2, Follow::No)),
        ),
        (libc::SYS_unlinkat, Self::Remove(at(0, Follow::No))),
        (RENAMEAT, Self::Rename(at(0, Follow::No), at(2, Follow::No))),
        (
            libc::SYS_renameat2,
            Self::Rename(at(0, Follow::No), at(2, Follow::No)),
        ),
        (libc::SYS_fchmod, Self::Edit(DESCRIPTOR, Edit::Mode(1))),
        (
            libc::SYS_fchmodat,
            Self::Edit(at(0, Follow::Yes), Edit::Mode(2)),
        ),
        (
            FCHMODAT2,
            Self::Edit(at(0, Follow::ByFlags(3)), Edit::Mode(2)),
        ),
        (libc::SYS_fchown, Self::Edit(DESCRIPTOR, Edit::Owner(1))),
        (
            libc::SYS_fchownat,
            Self::Edit(at(0, Follow::ByFlags(4)), Edit::Owner(2)),
        ),
        (
            libc::SYS_utimensat,
            Self::Edit(
                at(0, Follow::ByFlags(3)),
                Edit::Times(2, Some(1_000_000_000)),
            ),
        ),
        (
            libc::SYS_setxattr,
            Self::Edit(path(0, Follow::Yes), Edit::SetAttribute),
        ),
        (
            libc::SYS_lsetxattr,
            Self::Edit(path(0, Follow::No), Edit::SetAttribute),
        ),
        (
            libc::SYS_fsetxattr,
            Self::Edit(DESCRIPTOR, Edit::SetAttribute),
        ),
        (
            libc::SYS_removexattr,
            Self::Edit(path(0, Follow::Yes), Edit::RemoveAttribute),
        ),
        (
            libc::SYS_lremovexattr,
            Self::Edit(path(0, Follow::No), Edit::RemoveAttribute),
        ),
        (
            libc::SYS_fremovexattr,
            Self::Edit(DESCRIPTOR, Edit::RemoveAttribute),
        ),
        (
            libc::SYS_truncate,
            Self::Edit(path(0, Follow::Yes), Edit::Length),
        ),
        (libc::SYS_execve, Self::Execute(path(0, Follow::Yes))),
        (libc::SYS_execveat, Self::Execute(at(0, Follow::Yes))),
        (
            libc::SYS_newfstatat,
            Self::Examine(at(0, Follow::ByFlags(3))),
        ),
        (libc::SYS_statx, Self::Examine(at(0, Follow::ByFlags(2)))),
        (libc::SYS_faccessat, Self::Examine(at(0, Follow::Yes))),
        (
            libc::SYS_faccessat2,
            Self::Examine(at(0, Follow::ByFlags(3))),
        ),
        (libc::SYS_readlinkat, Self::Examine(at(0, Follow::No))),
        (libc::SYS_chdir, Self::Examine(path(0, Follow::Yes))),
        (libc::SYS_getdents64, Self::List(DESCRIPTOR)),
        (libc::SYS_exit_group, Self::Exit),
        (libc::SYS_socket, Self::Socket),
        (libc::SYS_socketpair, Self::SocketPair),
        (libc::SYS_connect, Self::Connect),
        (libc::SYS_bind, Self::Bind),
        (libc::SYS_listen, Self::Listen),
        (libc::SYS_sendto, Self::SendTo),
        (libc::SYS_sendmsg, Self::SendMessage { flags: 2 }),
        (libc::SYS_sendmmsg, Self::SendMessage { flags: 3 }),
        (libc::SYS_kill, Self::Signal(1)),
        (libc::SYS_tkill, Self::Signal(1)),
        (libc::SYS_tgkill, Self::Signal(2)),
        (libc::SYS_rt_sigqueueinfo, Self::Signal(1)),
        (libc::SYS_rt_tgsigqueueinfo, Self::Signal(2)),
        (libc::SYS_prlimit64, Self::Adjust { kind: None }),
        (libc::SYS_sched_setaffinity, Self::Adjust { kind: None }),
        (libc::SYS_sched_setattr, Self::Adjust { kind: None }),
        (libc::SYS_sched_setparam, Self::Adjust { kind: None }),
        (libc::SYS_sched_setscheduler, Self::Adjust { kind: None }),
        (libc::SYS_setpriority, Self::Adjust { kind: Some(0) }),
        (libc::SYS_ioprio_set, Self::Adjust { kind: Some(1) }),
        (libc::SYS_clone, Self::Clone),
        (libc::SYS_openat2, Self::SetupOnly),
        (libc::SYS_unshare, Self::Unshare),
        (libc::SYS_mount, Self::Privileged),
        (libc::SYS_umount2, Self::Privileged),
        (libc::SYS_pivot_root, Self::Privileged),
        (libc::SYS_chroot, Self::Privileged),
        (libc::SYS_fsopen, Self::Privileged),
        (libc::SYS_move_mount, Self::Privileged),
        (libc::SYS_mount_setattr, Self::Privileged),
        (libc::SYS_swapon, Self::Privileged),
        (libc::SYS_swapoff, Self::Privileged),
        (libc::SYS_reboot, Self::Privileged),
        (libc::SYS_sethostname, Self::Privileged),
        (libc::SYS_settimeofday, Self::Privileged),
        (libc::SYS_clock_settime, Self::Privileged),
        (libc::SYS_init_module, Self::Privileged),
        (libc::SYS_finit_module, Self::Privileged),
        (libc::SYS_delete_module, Self::Privileged),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_open,
            Self::Open {
                name: path(0, Follow::Yes),
                flags: Some(1),
            },
        ),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_creat,
            Self::Open {
                name: path(0, Follow::Yes),
                flags: None,
            },
        ),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_mkdir, Self::Create(path(0, Follow::No))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_mknod, Self::Create(path(0, Follow::No))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_symlink, Self::Create(path(1, Follow::No))),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_link,
            Self::Link(path(0, Follow::No), path(1, Follow::No)),
        ),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_unlink, Self::Remove(path(0, Follow::No))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_rmdir, Self::Remove(path(0, Follow::No))),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_rename,
            Self::Rename(path(0, Follow::No), path(1, Follow::No)),
        ),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_chmod,
            Self::Edit(path(0, Follow::Yes), Edit::Mode(1)),
        ),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_chown,
            Self::Edit(path(0, Follow::Yes), Edit::Owner(1)),
        ),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_lchown,
            Self::Edit(path(0, Follow::No), Edit::Owner(1)),
        ),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_utime,
            Self::Edit(path(0, Follow::Yes), Edit::Times(1, None)),
        ),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_utimes,
            Self::Edit(path(0, Follow::Yes), Edit::Times(1, Some(1_000_000))),
        ),
        #[cfg(target_arch = "x86_64")]
        (
            libc::SYS_futimesat,
            Self::Edit(at(0, Follow::Yes), Edit::Times(2, Some(1_000_000))),
        ),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_stat, Self::Examine(path(0, Follow::Yes))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_lstat, Self::Examine(path(0, Follow::No))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_access, Self::Examine(path(0, Follow::Yes))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_readlink, Self::Examine(path(0, Follow::No))),
        #[cfg(target_arch = "x86_64")]
        (libc::SYS_getdents, Self::List(DESCRIPTOR)),
    ];
}

/// The kernel has it on aarch64, though libc names it there only for some C libraries.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") {
    264
} else {
    38
};
