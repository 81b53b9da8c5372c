//! The backends of Linux.
//!
//! Files are confined by bubblewrap's mounts or by Landlock. Everything else is the same under both: a seccomp filter
//! refuses some calls and hands others to the supervisor, and a reaper process ends whatever the script leaves running.

mod bubblewrap;
mod filter;
mod landlock;
pub mod layers;
mod reaper;
mod streams;
mod supervisor;
mod usage;
mod watch;

use std::ffi::OsString;
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::process::{PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open};

use super::spec::{Ending, Spec};
use super::{Backend, Kind, Limitation, Result};
use reaper::{Launch, Reaper};
use streams::Streams;

/// Best first.
pub(crate) const BACKENDS: &[&dyn Backend] = &[&Bubblewrap, &Landlock, &Unconfined];

#[derive(Debug)]
struct Bubblewrap;

impl Backend for Bubblewrap {
    fn kind(&self) -> Kind {
        Kind::Bubblewrap
    }

    fn run(&self, spec: &Spec) -> Result<Ending> {
        run(spec, |launch| {
            // bubblewrap itself runs unconfined, so a job's LD_PRELOAD must not reach it.
            launch.env.clear();
            launch.argv.splice(..0, bubblewrap::command(spec)?);
            launch.filter = Some(filter::program(Kind::Bubblewrap, spec.trace)?);
            Ok(())
        })
    }

    fn remedy(&self, why: &str) -> &'static str {
        supervisor_remedy(why).unwrap_or(if why.contains(bubblewrap::MISSING) {
            "install the package bubblewrap"
        } else {
            "bubblewrap needs user namespaces: on Ubuntu give it an AppArmor profile; Docker refuses them by default"
        })
    }

    fn limitation(&self) -> Option<Limitation> {
        supervisor_limitation()
    }

    fn has_layers(&self, scratch: &Path) -> bool {
        layers::layers_work(scratch)
    }
}

#[derive(Debug)]
struct Landlock;

impl Backend for Landlock {
    fn kind(&self) -> Kind {
        Kind::Landlock
    }

    fn run(&self, spec: &Spec) -> Result<Ending> {
        run(spec, |launch| {
            launch.ruleset = Some(landlock::ruleset(spec, &launch.stdio[1])?);
            launch.filter = Some(filter::program(Kind::Landlock, spec.trace)?);
            Ok(())
        })
    }

    fn remedy(&self, why: &str) -> &'static str {
        supervisor_remedy(why)
            .unwrap_or("the built-in sandbox needs Linux 5.19 or later, with landlock in the kernel's `lsm=` list")
    }

    fn limitation(&self) -> Option<Limitation> {
        supervisor_limitation()
    }
}

/// Keeps to the limits and ends stray processes, and protects nothing.
#[derive(Debug)]
struct Unconfined;

impl Backend for Unconfined {
    fn kind(&self) -> Kind {
        Kind::None
    }

    fn run(&self, spec: &Spec) -> Result<Ending> {
        run(spec, |_| Ok(()))
    }

    fn remedy(&self, _why: &str) -> &'static str {
        "install bash"
    }
}

fn run(spec: &Spec, confine: impl FnOnce(&mut Launch) -> Result<()>) -> Result<Ending> {
    let (streams, stdio) = Streams::open(spec.terminal)?;
    let script = vec![OsString::from(&spec.bash), spec.script().into()];
    let mut launch = Launch {
        argv: script,
        env: spec
            .env
            .iter()
            .map(|(name, value)| [name.as_os_str(), value].join("=".as_ref()))
            .collect(),
        cwd: spec.workspace.host.clone(),
        umask: spec.umask,
        file_size: spec.limits.disk,
        ruleset: None,
        filter: None,
        stdio,
    };
    confine(&mut launch)?;
    let meter = usage::Meter::new(spec);
    let (reaper, listener) = Reaper::start(launch, spec.scratch.in_use())?;
    watch::until_end(spec, reaper, listener, streams, meter)
}

/// The cure for a fault that both sandboxes would have.
fn supervisor_remedy(why: &str) -> Option<&'static str> {
    const REMEDIES: [(&str, &str); 4] = [
        ("bash is not", "install bash"),
        (
            "memory of its own children",
            "set the sysctl kernel.yama.ptrace_scope to 0 or 1; in Docker, add `--cap-add SYS_PTRACE`",
        ),
        (
            reaper::LISTENER_TAKEN,
            "on WSL2, set `networkingMode=nat` in .wslconfig and run `wsl --shutdown`; elsewhere, leave the outer sandbox",
        ),
        (
            "seccomp",
            "run skillrec outside other sandboxes, on a kernel with seccomp filters",
        ),
    ];
    REMEDIES
        .into_iter()
        .find(|(sign, _)| why.contains(sign))
        .map(|(_, remedy)| remedy)
}

/// The supervisor connects a replay's sockets itself, for which it must be able to copy them.
fn supervisor_limitation() -> Option<Limitation> {
    let copy = pidfd_open(getpid(), PidfdFlags::empty())
        .and_then(|own| pidfd_getfd(&own, own.as_raw_fd(), PidfdGetfdFlags::empty()));
    copy.is_err().then_some(Limitation {
        what: "the call pidfd_getfd is refused here, so a step that connects to its own server stays unverified",
        remedy: "Docker's default profile refuses it: start the container with `--cap-add SYS_PTRACE`",
    })
}
