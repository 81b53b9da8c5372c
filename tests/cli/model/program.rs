//! `command/…`: a program of the user's as the model.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use super::*;
use crate::support::has_ended;

/// Runs `script` as the model, with `folder` as its first argument.
fn write_with(script: &str, folder: &Path, timeout: Option<u64>) -> Asked {
    let line = shlex::try_join(["sh", "-c", script, "sh", folder.to_str().unwrap()]).unwrap();
    let config = Config {
        model: format!("command/{line}"),
        timeout,
        ..Config::default()
    };
    Asked::of(&Writer::new(config).unwrap(), &brief())
}

#[test]
fn the_prompt_goes_in_and_the_reply_comes_out() {
    let folder = tempfile::Builder::new()
        .prefix("a folder")
        .tempdir()
        .unwrap();
    fs::write(
        folder.path().join("reply"),
        format!("Sure:\n```json\n{:#}\n```\n", reply()),
    )
    .unwrap();
    let written = write_with(
        r#"cat >"$1/prompt"; echo noise >&2; cat "$1/reply""#,
        folder.path(),
        None,
    );
    assert_eq!(written.page(), PAGE);
    assert!(
        fs::read_to_string(folder.path().join("prompt"))
            .unwrap()
            .contains("| sort -rn sales.csv > ranked.csv")
    );
}

#[test]
fn a_program_that_fails_is_named_with_what_it_said() {
    let folder = tempfile::tempdir().unwrap();
    for (script, why) in [
        (
            "printf 'not %s in' logged >&2; exit 3",
            "`sh` failed (exit status: 3) not logged in",
        ),
        ("echo hello", "holds no JSON object"),
        ("exec yes", "printed more than 4 MiB"),
    ] {
        assert_failed(&write_with(script, folder.path(), None), why);
    }
    let missing = Config {
        model: format!("command/{}/missing", folder.path().display()),
        ..Config::default()
    };
    assert_failed(
        &Asked::of(&Writer::new(missing).unwrap(), &brief()),
        "could not be run",
    );
}

#[test]
fn a_program_that_hangs_is_ended_with_its_children() {
    let folder = tempfile::tempdir().unwrap();
    let written = write_with(
        r#"sleep 600 & echo $! >"$1/child"; wait"#,
        folder.path(),
        Some(3),
    );
    assert_failed(&written, "no reply came within 3 s");
    let child = fs::read_to_string(folder.path().join("child"))
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_ended(child) {
        assert!(Instant::now() < deadline, "the child still runs");
        std::thread::sleep(Duration::from_millis(20));
    }
}
