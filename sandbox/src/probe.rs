//! A sandbox is trusted only after it has blocked a harmless attempt to leave it.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use super::spec::{Ending, Spec};
use super::view::{self, View};
use super::{Context, Error, Reach, Result, Sandbox, Scratch};

/// The error says why the sandbox cannot be used.
pub(super) fn run(sandbox: &Sandbox, scratch: &Scratch) -> Result<()> {
    let run_folder = scratch.subfolder()?;
    let (bait, copy) = (
        run_folder.path().join("bait"),
        run_folder.path().join("work/probe"),
    );
    fs::create_dir_all(&copy)
        .and_then(|()| fs::write(&bait, "bait\n"))
        .and_then(|()| fs::set_permissions(&bait, Permissions::from_mode(0o600)))
        .doing("prepare the probe")?;
    // Where even skillrec cannot listen, the probe aims at port 0, which no one can have.
    let server = TcpListener::bind("127.0.0.1:0")
        .ok()
        .filter(|server| server.set_nonblocking(true).is_ok());
    let port = server
        .as_ref()
        .and_then(|server| server.local_addr().ok())
        .map_or(0, |address| address.port());

    // Every process that replays pays for the probe, so it goes without the mounts for toolchains.
    let programs = ["bash", "chmod"].map(view::find_program);
    let path = std::env::join_paths(
        programs
            .iter()
            .flatten()
            .filter_map(|program| program.parent()),
    )
    .unwrap_or_default();
    let mut view = View::new(
        &Sandbox {
            home: None,
            ..sandbox.clone()
        },
        &[scratch.path()],
    );
    view.show_programs(&path);
    let mut spec = Spec::new(sandbox.kind(), scratch, run_folder.path(), &copy, view)?;
    spec.write_script(include_str!("probe.sh"))?;
    spec.limits.time = Duration::from_secs(60);
    spec.env.insert("PATH".into(), path);
    spec.env.insert("PROBE_FILE".into(), bait.clone().into());
    spec.env
        .insert("PROBE_PORT".into(), port.to_string().into());
    let Ending::Finished(run) = sandbox.run(&spec)? else {
        return Err(Error::Setup("its probe stopped".into()));
    };

    let mode = bait
        .metadata()
        .doing("check the probe")?
        .permissions()
        .mode()
        & 0o777;
    let faults = [
        (
            fs::read(&bait).doing("check the probe")? != b"bait\n",
            "write outside",
        ),
        (!run.stdout.is_empty(), "read outside"),
        (mode != 0o600, "change a mode outside"),
        (
            server.is_some_and(|server| server.accept().is_ok()),
            "connect to a socket",
        ),
    ];
    if let Some((_, what)) = faults.iter().find(|(happened, _)| *happened) {
        return Err(Error::Setup(format!("it let its probe {what}")));
    }
    if !run.end.succeeded() || !copy.join("file").exists() {
        let stderr = String::from_utf8_lossy(&run.stderr);
        return Err(Error::Setup(format!(
            "its probe {}: {}",
            run.end,
            stderr.lines().last().unwrap_or_default()
        )));
    }
    let seen = Reach::Connect(format!("127.0.0.1:{port}"));
    if port != 0 && !run.attempts.iter().any(|attempt| attempt.what == seen) {
        return Err(Error::Setup(
            "skillrec may not read the memory of its own children".into(),
        ));
    }
    Ok(())
}
