//! The seccomp filter. It is assembled here because seccompiler can neither notify a supervisor nor refuse a range of
//! call numbers.

use libc::{c_long, sock_filter};

use super::supervisor::{Call, Follow, Name};
use crate::{Error, Kind, Result};

/// The audit number of the native calling convention. A 32-bit program has other call numbers, so it is ended.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};

/// Every call up to `mseal` was considered. Later ones, such as `setxattrat`, read as not implemented.
const LAST_KNOWN_CALL: u32 = 462;

/// The flags of the one `sendmsg` that hands over the listener, before any supervisor could answer it. A program that
/// copies them hides only evidence: it has no socket that can send.
pub(super) const HANDOVER_FLAGS: i32 = libc::MSG_NOSIGNAL | libc::MSG_DONTROUTE | libc::MSG_CONFIRM;

/// These read as not implemented, so that programs fall back to calls that the filter can see into.
const ABSENT: &[c_long] = &[
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_clone3,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    libc::SYS_pidfd_send_signal,
];

const REFUSED: &[c_long] = &[
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_process_madvise,
    libc::SYS_process_mrelease,
    libc::SYS_pidfd_getfd,
    libc::SYS_kcmp,
    libc::SYS_migrate_pages,
    libc::SYS_move_pages,
    libc::SYS_setns,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_fanotify_init,
    libc::SYS_open_by_handle_at,
    libc::SYS_quotactl,
    libc::SYS_quotactl_fd,
    libc::SYS_syslog,
    libc::SYS_acct,
    libc::SYS_vhangup,
];

/// Shared with the whole machine, unless the sandbox has a namespace for them.
const SHARED_IPC: &[c_long] = &[
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
];

const NEW_NAMESPACE: i32 = libc::CLONE_NEWNS
    | libc::CLONE_NEWCGROUP
    | libc::CLONE_NEWUTS
    | libc::CLONE_NEWIPC
    | libc::CLONE_NEWUSER
    | libc::CLONE_NEWPID
    | libc::CLONE_NEWNET;

pub(super) const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

/// Not in libc. With `F_SETOWN`, it would aim SIGIO at any process.
const F_SETOWN_EX: i32 = 15;

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const NOTIFY: u32 = libc::SECCOMP_RET_USER_NOTIF;

pub(super) fn program(kind: Kind, trace: bool) -> Result<Vec<sock_filter>> {
    let architecture = ARCHITECTURE.ok_or(Error::Setup(
        "its seccomp filter knows only x86_64 and aarch64".into(),
    ))?;
    let mut program = vec![
        load(4),
        jump(libc::BPF_JEQ, architecture, 1, 0),
        give(libc::SECCOMP_RET_KILL_PROCESS),
        load(0),
    ];
    program.extend(when(libc::BPF_JGT, LAST_KNOWN_CALL, fail(libc::ENOSYS)));

    let mut rule = |number: c_long, body: Vec<sock_filter>| {
        program.push(jump(libc::BPF_JEQ, number as u32, 0, body.len() as u8));
        program.extend(body);
    };
    rule(libc::SYS_ioctl, ioctl());
    rule(
        libc::SYS_fcntl,
        by_argument(
            1,
            libc::BPF_JEQ,
            &[libc::F_SETOWN, F_SETOWN_EX],
            fail(libc::EPERM),
            ALLOW,
        ),
    );
    // Of two supervisors the newer is asked, so a program must not become its own.
    let listener = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as i32;
    rule(
        libc::SYS_seccomp,
        by_argument(1, libc::BPF_JSET, &[listener], fail(libc::EPERM), ALLOW),
    );
    for &(number, call) in Call::ALL {
        let body = match call {
            Call::Examine(_) | Call::List(_) | Call::Exit if !trace => continue,
            // With this flag the call is an `fstat`, of a file that was traced when it was opened.
            Call::Examine(Name {
                follow: Follow::ByFlags(flags),
                ..
            }) => by_argument(flags, libc::BPF_JSET, &[libc::AT_EMPTY_PATH], ALLOW, NOTIFY),
            Call::Open {
                flags: Some(index), ..
            } if !trace => by_argument(index, libc::BPF_JSET, &[WRITING], NOTIFY, ALLOW),
            Call::Clone => by_argument(0, libc::BPF_JSET, &[NEW_NAMESPACE], NOTIFY, ALLOW),
            Call::SendMessage { flags } => {
                by_argument(flags, libc::BPF_JEQ, &[HANDOVER_FLAGS], ALLOW, NOTIFY)
            }
            Call::SendTo => by_argument(5, libc::BPF_JEQ, &[0], ALLOW, NOTIFY),
            Call::Adjust { kind: None } => by_argument(0, libc::BPF_JEQ, &[0], ALLOW, NOTIFY),
            _ => vec![give(NOTIFY)],
        };
        rule(number, body);
    }
    let shared = if kind.has_mounts() { &[] } else { SHARED_IPC };
    ABSENT
        .iter()
        .chain(shared)
        .for_each(|&number| rule(number, vec![give(fail(libc::ENOSYS))]));
    REFUSED
        .iter()
        .for_each(|&number| rule(number, vec![give(fail(libc::EPERM))]));
    program.push(give(ALLOW));
    Ok(program)
}

/// Only requests known to be harmless pass, as others change a file through a read-only descriptor (`chattr`).
fn ioctl() -> Vec<sock_filter> {
    const FIEMAP: u32 = 0xC020_660B;
    let refused = [
        libc::TIOCSTI,
        libc::TIOCLINUX,
        libc::TIOCSETD,
        libc::TIOCCONS,
    ]
    .map(|request| request as u32);
    let allowed =
        [libc::FICLONE, libc::FICLONERANGE, libc::FS_IOC_GETFLAGS].map(|request| request as u32);
    let interface = [
        libc::SIOCGIFCONF,
        libc::SIOCGIFFLAGS,
        libc::SIOCGIFINDEX,
        libc::SIOCGIFNAME,
    ]
    .map(|r| r as u32);
    let mut body = vec![load_argument(1)];
    body.extend(
        refused
            .into_iter()
            .flat_map(|request| when(libc::BPF_JEQ, request, fail(libc::EPERM))),
    );
    let allowed = allowed.into_iter().chain(interface).chain([FIEMAP]);
    body.extend(allowed.flat_map(|request| when(libc::BPF_JEQ, request, ALLOW)));
    body.push(statement(
        libc::BPF_ALU | libc::BPF_AND | libc::BPF_K,
        0xFF00,
    ));
    body.extend(when(libc::BPF_JEQ, u32::from(b'T') << 8, ALLOW));
    body.push(give(fail(libc::ENOTTY)));
    body
}

fn by_argument(
    index: usize,
    test: u32,
    values: &[i32],
    matched: u32,
    otherwise: u32,
) -> Vec<sock_filter> {
    let tests = values
        .iter()
        .flat_map(|&value| when(test, value as u32, matched));
    [load_argument(index)]
        .into_iter()
        .chain(tests)
        .chain([give(otherwise)])
        .collect()
}

fn when(test: u32, value: u32, action: u32) -> [sock_filter; 2] {
    [jump(test, value, 0, 1), give(action)]
}

/// The low half, which is all that the kernel reads of the arguments tested here.
fn load_argument(index: usize) -> sock_filter {
    load(16 + 8 * index as u32 + if cfg!(target_endian = "big") { 4 } else { 0 })
}

fn load(offset: u32) -> sock_filter {
    statement(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset)
}

fn fail(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

fn give(action: u32) -> sock_filter {
    statement(libc::BPF_RET | libc::BPF_K, action)
}

fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k,
    }
}

fn jump(test: u32, k: u32, jt: u8, jf: u8) -> sock_filter {
    sock_filter {
        jt,
        jf,
        ..statement(libc::BPF_JMP | test | libc::BPF_K, k)
    }
}
