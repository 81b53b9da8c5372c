//! The user's terminal, and the ways that a recording ends.

use rustix::process::Signal;

use super::{SHELLS, changed, commands, exits, world};
use crate::support::World;

#[test]
fn the_terminal_is_raw_while_recording_and_restored_on_every_way_out() {
    for signal in [
        None,
        Some(Signal::TERM),
        Some(Signal::INT),
        Some(Signal::HUP),
        Some(Signal::QUIT),
    ] {
        let world = World::new();
        let mut terminal = world.start_recording("task", "Do it");
        terminal.run("touch a");
        assert!(!terminal.is_cooked());
        match signal {
            Some(signal) => terminal
                .send("touch half-typed")
                .expect("half-typed")
                .signal(signal),
            None => terminal.enter("exit 3"),
        };
        assert_eq!(terminal.wait(), 0, "{signal:?}: {}", terminal.text());
        assert!(terminal.is_cooked(), "{signal:?}");
        assert_eq!(
            commands(&world.recording("task")),
            ["touch a"],
            "{signal:?}"
        );
        assert_eq!(world.bash("ls"), "a\n");
    }
}

#[test]
fn a_closed_terminal_keeps_the_step_that_was_running() {
    for shell in SHELLS {
        let world = world(shell, "");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .run("touch a")
            .enter("touch b; seq 7001 7002; sleep 600")
            .expect("7001\r\n7002");
        terminal.hang_up();
        let recording = world.recording("task");
        assert_eq!(changed(&recording), ["a", "b"], "{shell}");
        assert_ne!(exits(&recording)[1], 0, "{shell}");
    }
}

#[test]
fn ctrl_d_ends_a_recording_even_with_a_job_in_the_background() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .run("(tail -f /dev/null --pid=$PPID &)")
        .send("\x04");
    assert_eq!(terminal.wait(), 0);
}

#[test]
fn the_shell_follows_the_terminals_size() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal.run("stty size").resize(30, 100);
    terminal
        .run("until [ \"$(stty size)\" = '30 100' ]; do sleep 0.01; done")
        .exit();
    let steps = world.recording("task").steps;
    assert_eq!(
        (steps[0].output.as_str(), steps[0].columns, steps[1].columns),
        ("40 120\n", 120, 100)
    );
}

#[test]
fn without_a_name_or_goal_it_numbers_the_recording_and_asks() {
    let world = World::new();
    for (name, answer) in [("recording-1", "Make a file"), ("recording-2", "")] {
        let mut terminal = world.terminal(&["record", "--no-draft"]);
        terminal
            .prompt()
            .run("touch a")
            .enter("exit")
            .expect("What did this task achieve?")
            .enter(answer);
        assert_eq!(terminal.wait(), 0);
        let recording = world.recording(name);
        assert_eq!(
            (recording.named, recording.goal.unwrap_or_default().as_str()),
            (false, answer)
        );
    }
}
