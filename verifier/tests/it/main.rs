//! One suite for both sandboxes. Every test aims only at folders, sockets and processes that it made.

mod borrowed;
mod cut;
mod effects;
mod escapes;
mod history;
mod large;
mod limits;
mod programs;
mod runs;
mod sockets;
mod support;

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Run by root, the other tests have shown root's side; this runs them again as `nobody`.
#[test]
fn the_suite_passes_as_an_ordinary_user() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::set_permissions(dir.path(), std::fs::Permissions::from_mode(0o755)).unwrap();
    let mut suite = Command::new(dir.path().join("suite"));
    assert!(
        Command::new("cp")
            .arg(std::env::current_exe().unwrap())
            .arg(suite.get_program())
            .status()
            .unwrap()
            .success()
    );
    suite
        .env_clear()
        .env("PATH", "/usr/local/bin:/usr/bin:/bin")
        .current_dir("/");
    if rustix::process::geteuid().is_root() {
        // Root's own Rust is out of that user's reach.
        suite
            .uid(65534)
            .gid(65534)
            .args(["--skip", "ordinary_user", "--skip", "installed_cargo"]);
    } else {
        // This whole run is an ordinary user's already, so one group is enough to show it with no HOME.
        suite.arg("escapes::");
    }
    let output = suite.output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stdout)
    );
}
