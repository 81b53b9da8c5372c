//! Makes the shim and its client one program, as far as signals go.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering};

use libc::c_int;

const PASSED_ON: [c_int; 7] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
];

static CLIENT: AtomicI32 = AtomicI32::new(0);

/// Starts the client. From then on, a signal that a process sends to the shim goes to the client
/// instead.
pub(super) fn spawn(command: &mut Command) -> io::Result<Child> {
    #[cfg(target_os = "linux")]
    // SAFETY: the closure makes one system call.
    unsafe {
        use rustix::process::{Signal, set_parent_process_death_signal};
        // No handler can pass SIGKILL on.
        std::os::unix::process::CommandExt::pre_exec(command, || {
            Ok(set_parent_process_death_signal(Some(Signal::KILL))?)
        });
    }
    let child = command.spawn()?;
    CLIENT.store(child.id() as i32, Ordering::Relaxed);
    for signal in PASSED_ON {
        // SAFETY: a zeroed `sigaction` is valid, and the handler only reads an atomic and calls
        // `kill`.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = pass_on as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
    Ok(child)
}

/// What the terminal sends has no sender, and has reached the client already.
extern "C" fn pass_on(signal: c_int, about: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel gives a valid `siginfo_t`, and `kill` may be called in a handler.
    unsafe {
        if let (1.., client @ 1..) = ((*about).si_pid(), CLIENT.load(Ordering::Relaxed)) {
            libc::kill(client, signal);
        }
    }
}

/// Waits for the client. Its process id may pass to another process afterwards.
pub(super) fn wait(client: &mut Child) -> io::Result<ExitStatus> {
    let status = client.wait();
    CLIENT.store(0, Ordering::Relaxed);
    status
}

/// Ends this process with the client's status, or by the signal that ended the client.
pub(super) fn end_as(status: ExitStatus) -> ! {
    if let Some(signal) = status.signal() {
        let none = rustix::process::Rlimit {
            current: Some(0),
            maximum: Some(0),
        };
        let _ = rustix::process::setrlimit(rustix::process::Resource::Core, none);
        // SAFETY: no handler is installed, and the process is meant to end.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    std::process::exit(status.code().unwrap_or(1))
}
