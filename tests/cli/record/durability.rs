//! Nothing is lost: a killed recorder, a full disk, a second recording, a forgotten step.

use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{Pid, Resource, Rlimit, Signal, prlimit};

use super::{SHELLS, changed, commands, content, world};
use crate::support::{Terminal, World, has_ended, wait_until};

#[test]
fn a_recorder_killed_at_any_point_keeps_every_finished_step() {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[3; 32]);
    // The secret makes the recorder rewrite its log and its store, which must be as safe as appending.
    let mut typed: Vec<_> = (0..8)
        .map(|n| format!("echo {n} late-value-4711 > file{n}"))
        .collect();
    typed[4] += "; export API_TOKEN=late-value-4711";
    for round in 0..30 {
        let world = world(SHELLS[round % 3], "");
        let mut terminal = world.start_recording("task", "Do it");
        let shell = terminal.shell_pid();
        terminal.enter(&typed.join("\n"));
        for _ in 0..random.next_u32() % 8 {
            terminal.prompt();
        }
        std::thread::sleep(Duration::from_micros(u64::from(random.next_u32() % 8000)));
        assert_eq!(terminal.signal(Signal::KILL).wait(), 137);
        wait_until("the shell has gone", || {
            // Rarely, a hook has begun to open a FIFO whose other end went with the recorder. This lets it go on.
            for fifo in ["messages", "replies"] {
                let path = world.store.join("recordings/task/live").join(fifo);
                drop(
                    std::fs::File::options()
                        .read(true)
                        .write(true)
                        .open(path)
                        .unwrap(),
                );
            }
            has_ended(shell)
        });

        let recording = world.recording("task");
        let finished = (2..=9)
            .filter(|n| terminal.text().contains(&format!("ready:{n}>")))
            .count();
        assert!(
            recording.steps.len() >= finished,
            "round {round}: {finished} had finished: {recording:#?}"
        );
        for (n, step) in recording.steps.iter().enumerate() {
            assert_eq!(changed(&recording)[n], format!("file{n}"), "round {round}");
            let text = content(&world, "task", step.changes[0].after.as_ref());
            assert!(
                commands(&recording)[n].starts_with(&format!("echo {} >", text.trim())),
                "round {round}: {text}"
            );
        }
        if round % 10 == 9 && finished > 0 {
            world.skillrec(&["draft", "task", "--offline"]).exits(0);
        }
    }
}

/// A limit on the size of the recorder's files makes its writes fail as they do on a full disk.
fn limit_files(terminal: &Terminal, bytes: Option<u64>) {
    let pid = Pid::from_raw(terminal.pid().try_into().unwrap());
    let maximum = rustix::process::getrlimit(Resource::Fsize).maximum;
    prlimit(
        pid,
        Resource::Fsize,
        Rlimit {
            current: bytes.or(maximum),
            maximum,
        },
    )
    .unwrap();
}

fn log_size(world: &World) -> u64 {
    world
        .recordings()
        .folder("task")
        .join("log.jsonl")
        .metadata()
        .unwrap()
        .len()
}

#[test]
fn on_a_full_disk_the_shell_goes_on_and_the_steps_wait_for_room() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal.run("echo 1 > a");
    limit_files(&terminal, Some(log_size(&world) + 20));
    terminal.run("seq 9000 > b").run("true");
    assert_eq!(
        terminal.text().matches("Your shell goes on").count(),
        1,
        "{}",
        terminal.text()
    );
    assert_eq!(commands(&world.recording("task")), ["echo 1 > a"]);

    terminal.enter("exit").expect("Make room");
    limit_files(&terminal, None);
    assert_eq!(terminal.enter("").wait(), 0, "{}", terminal.text());
    let recording = world.recording("task");
    assert_eq!(
        commands(&recording),
        ["echo 1 > a", "seq 9000 > b", "true", "(change)"]
    );
    assert_eq!(
        content(&world, "task", recording.end().unwrap().values().last()),
        world.read("b")
    );
    assert!(
        recording.warnings[0].contains("step 2"),
        "{:?}",
        recording.warnings
    );
}

#[test]
fn a_log_that_ends_in_half_a_line_can_be_continued() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal.run("true");
    limit_files(&terminal, Some(log_size(&world) + 20));
    assert_eq!(
        terminal
            .run("false")
            .enter("exit")
            .expect("Make room")
            .enter("q")
            .wait(),
        2
    );
    world
        .terminal(&["record", "--continue", "task", "--no-draft"])
        .prompt()
        .run("ls")
        .exit();
    assert_eq!(commands(&world.recording("task")), ["true", "ls"]);
}

#[test]
fn two_recordings_at_once_keep_to_themselves() {
    let mut world = World::new();
    let mut first = world.start_recording("first", "Do it");
    world.work = world.root.join("other");
    world.write("present", "");
    let mut second = world.start_recording("second", "Do it");
    for n in 0..5 {
        first.enter(&format!("touch a{n}"));
        second.enter(&format!("touch b{n}"));
    }
    first.exit();
    second.exit();
    assert_eq!(
        changed(&world.recording("first")),
        ["a0", "a1", "a2", "a3", "a4"]
    );
    assert_eq!(
        changed(&world.recording("second")),
        ["b0", "b1", "b2", "b3", "b4"]
    );
}

#[test]
fn continue_takes_up_in_the_same_shell_and_folder() {
    let mut world = world("zsh", "");
    world.record("task", "Do it", &["mkdir sub", "cd sub"]);
    world.write("meanwhile", "");
    let workspace = std::mem::replace(&mut world.work, world.home.clone());
    world.set_env("SHELL", "/bin/bash");
    world
        .terminal(&["record", "--continue", "task", "--no-draft"])
        .prompt()
        .run("touch ${ZSH_NAME}")
        .exit();
    let recording = world.recording("task");
    assert_eq!(changed(&recording), ["sub", "", "meanwhile", "sub/zsh"]);
    assert_eq!(
        (recording.goal.as_deref(), recording.steps[3].index),
        (Some("Do it"), 4)
    );

    std::fs::remove_dir_all(workspace).unwrap();
    let mut terminal = world.terminal(&["record", "--continue", "task"]);
    assert_eq!(terminal.expect("is gone").wait(), 2);
    assert_eq!(world.recording("task"), recording);
}

#[test]
fn continue_drafts_again() {
    let world = World::new();
    world
        .terminal(&["record", "task", "--goal", "Count"])
        .prompt()
        .run("seq 3 > a")
        .exit();
    let mut terminal = world.terminal(&["record", "--continue", "task"]);
    terminal.prompt().run("tac a > b").exit();
    assert!(
        world
            .read(world.store.join("drafts/task/scripts/run.sh"))
            .contains("tac "),
        "{}",
        terminal.text()
    );
}
