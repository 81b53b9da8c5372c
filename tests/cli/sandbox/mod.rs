//! Choosing a sandbox, and what is left when skillrec is stopped.

mod doctor;
mod elsewhere;
mod hosts;

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};

use crate::support::{Ran, World, wait_until};

/// A skill in the folder `skill` whose one case expects `script` to print `done`.
fn write_skill(world: &World, script: &str) {
    let document = "---\nname: skill\ndescription: A test.\n---\n```bash\nbash SKILL_FOLDER/scripts/run.sh\n```\n";
    world.write("skill/SKILL.md", document);
    world.write("skill/scripts/run.sh", script);
    world.write(
        "skill/tests/cases.yaml",
        "version: 1\nsteps: 1\ncases:\n- name: normal\n  expect:\n    answer: done\n",
    );
}

/// Puts a script of the test's own first on `PATH`, as `bwrap`.
fn replace_bubblewrap(world: &mut World, script: &str) {
    world.write("../bin/bwrap", format!("#!/bin/bash\n{script}\n"));
    world.bash("chmod +x ../bin/bwrap");
    world.set_env(
        "PATH",
        format!("{}:/usr/bin:/bin", world.root.join("bin").display()),
    );
}

const REFUSING: &str = "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1";

#[test]
fn the_built_in_sandbox_takes_over_only_when_none_was_named() {
    let mut world = World::new();
    write_skill(&world, "echo done");
    assert_eq!(world.json(&["verify", "./skill"])["sandbox"], "bubblewrap");
    replace_bubblewrap(&mut world, REFUSING);
    let report = world.json(&["verify", "./skill"]);
    assert_eq!(
        [&report["sandbox"], &report["verdict"]],
        ["landlock", "pass"]
    );
    world.set_env("SKILLREC_SANDBOX", "bubblewrap");
    world
        .skillrec(&["verify", "./skill"])
        .exits(2)
        .says("No permissions")
        .says("hint: bubblewrap needs user namespaces");
}

#[test]
fn with_no_sandbox_nothing_runs_and_each_reason_is_given() {
    let mut world = World::new();
    write_skill(&world, &format!(": >{}/ran", world.work.display()));
    world.set_env("PATH", world.root.join("empty"));
    let ran = world
        .skillrec(&["verify", "./skill"])
        .exits(2)
        .says("no sandbox works here");
    let ran = ran
        .says("bubblewrap: bash is not on PATH")
        .says("landlock: bash")
        .says("SKILLREC_SANDBOX=none");
    assert_eq!(ran.stderr.matches("hint: install bash").count(), 1);
    assert!(!world.work.join("ran").exists());
    world
        .set_env("SKILLREC_SANDBOX", "none")
        .skillrec(&["verify", "./skill"])
        .says("the sandbox is turned off");
}

#[test]
fn a_sandbox_that_confines_nothing_is_not_trusted() {
    let mut world = World::new();
    write_skill(&world, "echo done");
    // It runs the probe's script as it is: with the variables that it was given, and no mounts.
    let script = r#"while [ "$1" != -- ]; do
          [ "$1" = --setenv ] && export "$2=$3"
          [ "$1" = --ro-bind ] && [ "$3" = /skillrec/read_only ] && read_only=$2
          shift
        done
        . "$read_only/job.sh""#;
    replace_bubblewrap(&mut world, script);
    world.set_env("SKILLREC_SANDBOX", "bubblewrap");
    world
        .skillrec(&["verify", "./skill"])
        .exits(2)
        .says("it let its probe write outside");
}

#[test]
fn a_skill_cannot_read_its_expected_results_or_the_store() {
    for sandbox in ["bubblewrap", "landlock"] {
        let mut world = World::ordinary_user();
        world.set_env("SKILLREC_SANDBOX", sandbox);
        world.write(world.store.join("file"), "stored");
        let files = [
            world.work.join("skill/tests/cases.yaml"),
            world.store.join("file"),
        ]
        .map(|f| f.display().to_string());
        write_skill(
            &world,
            &format!(
                "cat {} \"$(dirname \"$0\")/../tests/cases.yaml\"; echo done",
                files.join(" ")
            ),
        );
        world.skillrec(&["verify", "./skill"]).exits(0);
    }
}

#[test]
fn neither_ctrl_c_nor_a_kill_leaves_a_process_or_a_folder() {
    for sandbox in ["bubblewrap", "landlock", "none"] {
        for signal in [Signal::INT, Signal::KILL] {
            let mut world = World::ordinary_user();
            let (temp, mark) = (
                world.root.join("temp"),
                format!("{}-daemon", world.root.display()),
            );
            world.bash("mkdir ../temp");
            world
                .set_env("SKILLREC_SANDBOX", sandbox)
                .set_env("TMPDIR", &temp);
            write_skill(
                &world,
                &format!(
                    "mkdir -p a/b; chmod 0 a; setsid bash -c 'exec -a {mark} sleep 120' & sleep 120"
                ),
            );
            let running =
                |pattern: &str| Ran::of(world.program("pgrep").args(["-f", pattern])).code == 0;

            let mut command = world.command(&["verify", "./skill"]);
            let mut skillrec = command
                .process_group(0)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            wait_until("the daemon is up", || running(&format!("^{mark}")));
            kill_process_group(Pid::from_child(&skillrec), signal).unwrap();
            assert!(!skillrec.wait().unwrap().success());
            wait_until("all is gone", || {
                !running(world.root.to_str().unwrap()) && fs::read_dir(&temp).unwrap().count() == 0
            });
        }
    }
}
