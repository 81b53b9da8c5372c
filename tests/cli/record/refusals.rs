//! Bad input gets its cause and a hint, and loses nothing.

use super::{commands, world};
use crate::support::{Terminal, World};

#[track_caller]
fn refused(mut terminal: Terminal, said: [&str; 2]) {
    assert_eq!(terminal.wait(), 2, "{}", terminal.text());
    let text = terminal.text();
    let (error, hint) = text
        .split_once("hint:")
        .unwrap_or_else(|| panic!("no hint in {text}"));
    assert!(
        error.contains(said[0]) && hint.contains(said[1]) && terminal.is_cooked(),
        "{text}"
    );
}

#[test]
fn a_bad_or_taken_name_is_refused() {
    let world = World::new();
    let before = world.record("task", "Do it", &["touch a"]);
    refused(
        world.terminal(&["record", "task"]),
        ["already exists", "--continue task"],
    );
    refused(
        world.terminal(&["record", "../task"]),
        ["it is a path", "sales-report"],
    );
    refused(
        world.terminal(&["record", "My Task"]),
        ["cannot be the name", "sales-report"],
    );
    refused(
        world.terminal(&["record", "--continue", "other"]),
        ["no recording named `other`", "skillrec list"],
    );
    assert_eq!(world.recording("task"), before);
    assert_eq!(world.bash("ls $SKILLREC_HOME/recordings"), "task\n");
}

#[test]
fn recording_needs_a_terminal() {
    World::new()
        .skillrec(&["record", "task"])
        .exits(2)
        .says("needs a terminal")
        .says("skillrec demo");
}

#[test]
fn another_shell_is_offered_bash() {
    let mut world = World::new();
    world.set_env("SHELL", "/bin/dash");
    refused(
        world.terminal(&["record", "task"]),
        ["/bin/dash", "--shell bash"],
    );
    world
        .terminal(&[
            "record",
            "task",
            "--goal=g",
            "--no-draft",
            "--shell",
            "bash",
        ])
        .prompt()
        .run("true")
        .exit();
    refused(
        world.terminal(&["record", "other", "--shell", "/nowhere/zsh"]),
        ["/nowhere/zsh", "--shell"],
    );
}

#[test]
fn the_home_and_the_root_are_too_wide() {
    let world = World::new();
    for folder in [&world.home, &world.root, std::path::Path::new("/")] {
        let mut command = world.command(&["record", "task"]);
        command.current_dir(folder);
        refused(
            Terminal::spawn(command),
            ["too wide", "change to the folder"],
        );
    }
}

#[test]
fn a_recording_with_nothing_in_it_frees_its_name() {
    let empty = World::new();
    let mut terminal = empty.start_recording("task", "Do it");
    terminal.enter("exit");
    refused(terminal, ["no command was run", "do the task"]);
    assert_eq!(empty.bash("ls $SKILLREC_HOME/recordings"), "");
    refused(
        world("bash", "exec true").terminal(&["record", "task"]),
        ["before its first prompt", "`exec`"],
    );
}

#[test]
fn a_recording_inside_a_recording_is_refused() {
    let world = World::new();
    let inner = format!("{} record inner", world.binary.display());
    let recording = world.record("outer", "Do it", &[&inner, "echo $SKILLREC_SESSION"]);
    assert!(
        recording.steps[0].output.contains("already being recorded"),
        "{:?}",
        recording.steps[0]
    );
    assert_eq!(world.recordings().names().unwrap(), ["outer"]);

    // A tmux server that was started in a recording keeps the variable for ever.
    let mut world = world;
    world.set_env("SKILLREC_SESSION", recording.steps[1].output.trim());
    assert_eq!(
        commands(&world.record("later", "Do it", &["true"])),
        ["true"]
    );
}

#[test]
fn a_recording_in_progress_can_be_neither_continued_nor_removed() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal.run("true");
    refused(
        world.terminal(&["record", "--continue", "task"]),
        ["another terminal", "exit"],
    );
    assert!(matches!(
        world.recordings().remove("task"),
        Err(recorder::Error::Busy(_))
    ));
    terminal.run("false").exit();
    assert_eq!(commands(&world.recording("task")), ["true", "false"]);
}
