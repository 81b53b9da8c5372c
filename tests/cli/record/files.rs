//! Files in and around the workspace.

use super::{changed, content};
use crate::support::World;

#[test]
fn the_users_files_outside_the_workspace_are_captured_where_a_command_names_them() {
    let world = World::new();
    for file in [
        "Downloads/a b.csv",
        "Downloads/c.csv",
        "Downloads/d.txt",
        ".ssh/config",
        "server.key",
    ] {
        world.write(world.home.join(file), file);
    }
    let typed = [
        "sort ~/Downloads/*.csv > ../sorted",
        "D=$HOME/Downloads",
        "dd if=\"$D/a b.csv\" of=copy; rm ${D}/d.txt",
        "cd ~/Downloads && cat c.csv",
        "ln -s ~/.ssh/config link; cat link ~/.ssh/config ~/server.key /etc/passwd $SKILLREC_HOME/*/*/log.jsonl | wc",
    ];
    let recording = world.record("task", "Do it", &typed);
    let describe = |file: &recorder::Outside| {
        let path = file.path.strip_prefix(&world.root).unwrap().display();
        format!(
            "{path} {}{}",
            u8::from(file.before.is_some()),
            u8::from(file.after.is_some())
        )
    };
    let seen: Vec<Vec<_>> = recording
        .steps
        .iter()
        .map(|step| step.outside.iter().map(describe).collect())
        .collect();
    let (ab, c) = ("home/Downloads/a b.csv 11", "home/Downloads/c.csv 11");
    let (folder, d) = ("home/Downloads 11", "home/Downloads/d.txt 1");
    let (kept, deleted) = (format!("{d}1"), format!("{d}0"));
    assert_eq!(
        seen[..3],
        [
            vec![ab, c, "sorted 01"],
            vec![folder, ab, c, &kept],
            vec![folder, ab, &deleted]
        ]
    );
    assert_eq!(
        seen[3..],
        [vec![folder, c], vec![folder, "home/Downloads/link 01"]]
    );
    assert_eq!(
        content(
            &world,
            "task",
            recording.steps[2].outside[2].before.as_ref()
        ),
        "Downloads/d.txt"
    );
}

#[test]
fn odd_files_break_nothing() {
    let world = World::ordinary_user();
    world.bash(r"mkfifo pipe; ln -s loop loop; mkdir $'caf\xe9'; echo x > closed; chmod 0 closed");
    let recording = world.record(
        "task",
        "Do it",
        &["cd caf*", r"touch $'\xff'; mkfifo ../pipe2", "ls"],
    );
    assert_eq!(
        recording.steps[1].changes[0].path.as_bytes(),
        b"caf\xe9/\xff"
    );
    assert!(
        recording.steps[1]
            .cwd
            .as_os_str()
            .as_encoded_bytes()
            .ends_with(b"/caf\xe9")
    );
    assert!(
        recording
            .warnings
            .iter()
            .any(|warning| warning.contains("closed")),
        "{:?}",
        recording.warnings
    );
}

#[test]
fn dependency_folders_are_borrowed_and_ignored_files_count() {
    let world = World::new();
    world.bash(
        "mkdir -p node_modules/x; touch node_modules/x/i.js package.json; echo dist > .gitignore",
    );
    let typed = [
        "mkdir dist; touch dist/report node_modules/y",
        "mkdir -p .venv/bin; touch .venv/pyvenv.cfg",
    ];
    let recording = world.record("task", "Do it", &typed);
    assert_eq!(changed(&recording), ["dist dist/report", ""]);
    assert_eq!(
        recording
            .borrowed
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        ["node_modules", ".venv"]
    );
}

#[test]
fn only_a_long_first_snapshot_shows_a_progress_bar() {
    for (files, has_bar) in [(10, false), (3000, true)] {
        let world = World::new();
        world.bash(&format!("seq {files} | xargs touch"));
        let mut terminal = world.start_recording("task", "Do it");
        let (written, bar) = (
            String::from_utf8_lossy(terminal.raw()),
            "files in the first snapshot",
        );
        assert_eq!(
            written.contains(&format!("/{files} {bar}")),
            has_bar,
            "{written}"
        );
        assert!(!terminal.screen().contains(bar), "{}", terminal.screen());
        terminal.run("true").exit();
    }
}

#[test]
fn a_store_inside_the_workspace_is_not_recorded() {
    let mut world = World::new();
    world.store = world.work.join("store");
    world.set_env("SKILLREC_HOME", world.work.join("store"));
    let recording = world.record("task", "Do it", &["touch a", "true"]);
    assert_eq!(changed(&recording), ["a", ""]);
    assert!(recording.borrowed.is_empty() && recording.start.unwrap().is_empty());
}

#[test]
fn deleting_the_workspace_or_the_store_does_not_end_the_shell() {
    for (gone, code, said) in [("$PWD", 0, "Saved "), ("$SKILLREC_HOME", 2, "was deleted")] {
        let world = World::new();
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .run("touch a")
            .run(&format!("rm -r {gone}"))
            .run("echo $((6 * 7))");
        assert_eq!(terminal.enter("exit").wait(), code);
        assert!(
            terminal.text().contains("\n42\n") && terminal.text().contains(said),
            "{}",
            terminal.text()
        );
    }
}
