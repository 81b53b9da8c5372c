//! The platform seam on Linux.
//!
//! Files are confined by bubblewrap's mounts or by Landlock. Everything else is the same under both: a seccomp filter
//! refuses some calls and hands others to the supervisor, and a keeper process ends whatever the script leaves running.

mod bubblewrap;
mod filter;
mod keeper;
mod landlock;
mod layers;
mod streams;
mod supervisor;
mod usage;
mod watch;

use std::ffi::OsString;

pub(crate) use layers::{flush, is_opaque, layers_work, mark_deleted};

use super::cell::{Cell, Ending};
use super::{Kind, Result};
use keeper::{Keeper, Launch};
use streams::Streams;

/// Best first.
pub(crate) const SANDBOXES: &[Kind] = &[Kind::Bubblewrap, Kind::Landlock];

pub(crate) fn run(cell: &Cell) -> Result<Ending> {
    let (streams, stdio) = Streams::open(cell.terminal)?;
    let script = vec![OsString::from(&cell.bash), cell.script().into()];
    let mut launch = Launch {
        argv: script,
        env: cell.env.iter().map(|(name, value)| [name.as_os_str(), value].join("=".as_ref())).collect(),
        cwd: cell.workspace.host.clone(),
        umask: cell.umask,
        file_size: cell.limits.disk,
        ruleset: None,
        filter: None,
        stdio,
    };
    match cell.kind {
        Kind::Bubblewrap => {
            // bubblewrap itself runs unconfined, so a job's LD_PRELOAD must not reach it.
            launch.env.clear();
            launch.argv.splice(..0, bubblewrap::command(cell)?);
        }
        Kind::Landlock => launch.ruleset = Some(landlock::ruleset(cell, &launch.stdio[1])?),
        Kind::None => {}
    }
    if cell.kind != Kind::None {
        launch.filter = Some(filter::program(cell.kind, cell.trace)?);
    }
    let meter = usage::Meter::new(cell);
    let (keeper, listener) = Keeper::start(launch, cell.scratch.in_use())?;
    watch::until_end(cell, keeper, listener, streams, meter)
}

pub(crate) fn remedy(kind: Kind, why: &str) -> &'static str {
    match kind {
        _ if why.contains("bash is not") => "install bash",
        _ if why.contains("memory of its own children") => "set the sysctl kernel.yama.ptrace_scope to 0 or 1",
        _ if why.contains("seccomp") => "run skillrec outside other sandboxes, on a kernel with seccomp filters",
        Kind::Bubblewrap if why.contains(bubblewrap::MISSING) => "install the package bubblewrap",
        Kind::Bubblewrap => {
            "bubblewrap needs user namespaces: on Ubuntu give it an AppArmor profile; Docker refuses them by default"
        }
        _ => "the built-in sandbox needs Linux 5.19 or later, with landlock in the kernel's `lsm=` list",
    }
}
