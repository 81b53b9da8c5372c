//! Files and folders, names, and what is stored.

use std::fs::File;
use std::io::{BufWriter, Write};

use serde_json::json;

use super::{Session, commands};
use crate::support::World;

#[test]
fn a_bad_file_does_not_stop_a_folder_and_a_copy_is_the_same_recording() {
    let world = World::new();
    let session = Session::default().ask("List the files").run("ls", "a").0;
    world.write("old/A notes.txt", "Nothing to see.\n");
    world.write("old/My Session.jsonl", &session);
    world.write(
        "old/windows/copy.jsonl",
        format!("\u{feff}{}", session.replace('\n', "\r\n")),
    );
    world.write("old/.zsh_history", ": 1700000000:0;make\n");

    world
        .skillrec(&["import", "old"])
        .exits(1)
        .says("A notes.txt: its format is unknown")
        .says("already imported as my-session");
    let again = world.json(&["import", "old"]);
    assert!(
        again["recordings"]
            .as_array()
            .unwrap()
            .iter()
            .all(|recording| recording["stored"] == "before")
    );
    assert_eq!(
        world.recordings().names().unwrap(),
        ["my-session", "zsh-history"]
    );
    assert_eq!(
        world.recording("my-session").goal.unwrap(),
        "List the files"
    );
    assert_eq!(
        world.json(&["show", "my-session"])["steps"][0]["exit"],
        json!(null)
    );
}

#[test]
fn wrong_usage_stores_nothing() {
    let world = World::new();
    world.write("history", "make\nmake test\n");
    world.write("other-history", "ls\n");
    world
        .skillrec(&["import", "history", "--name", "build", "--steps", "2"])
        .exits(0);
    for (args, said) in [
        (&["missing.cast"][..], "missing.cast"),
        (&["other-history", "--name", "build"], "already exists"),
        (&["other-history", "--name", "../up"], "cannot be the name"),
        (&[".", "--name", "all"], "one file's recording"),
        (&["history", "--steps", "7-"], "its last is 2"),
        (&["history", "--prompt", "("], "unclosed group"),
        (
            &["history", "--start", "nowhere"],
            "neither a folder nor a commit",
        ),
    ] {
        world
            .skillrec(&[&["import"], args].concat())
            .exits(2)
            .says(said);
    }
    assert_eq!(world.recordings().names().unwrap(), ["build"]);
    assert_eq!(commands(&world, "build"), ["make test"]);
}

#[test]
fn without_a_start_nothing_runs_and_the_draft_is_unverified() {
    let world = World::new();
    let secret = "k8Zq3vTn51xWp0Lr";
    let session = Session::default()
        .ask("Mark the folder")
        .run("ls", "a")
        .run(&format!("API_TOKEN={secret} touch marked"), secret);
    world.write("session.jsonl", session.0);
    world
        .skillrec(&["import", "session.jsonl", "--name", "mark"])
        .exits(0);

    let draft = world.json(&["draft", "mark", "--offline"]);
    assert_eq!(
        [&draft["steps"][0]["kept"], &draft["steps"][1]["kept"]],
        [false, true]
    );
    assert_eq!(world.json(&["verify", "mark"])["verdict"], "unverified");
    assert!(!world.work.join("marked").exists());
    world.bash(&format!("! grep -r {secret} {}", world.store.display()));
}

/// The limit is on all memory that can be written to, and is a fraction of the file's size.
#[test]
fn a_cast_larger_than_memory_imports() {
    let world = World::new();
    let mut file = BufWriter::new(File::create(world.work.join("large.cast")).unwrap());
    let mut event = |text: &str| writeln!(file, "{text}").unwrap();
    event(r#"{"version": 3, "term": {"cols": 80, "rows": 24}}"#);
    let progress = json!([
        0.001,
        "o",
        format!("{}\r", "copying files ".repeat(5)).repeat(1000) + "\r\n"
    ])
    .to_string();
    for command in ["copy a", "copy b"] {
        ["$ ", command, "\r\n"]
            .iter()
            .for_each(|piece| event(&json!([0.5, "o", piece]).to_string()));
        (0..400).for_each(|_| event(&progress));
    }
    drop(file);
    world.bash(&format!(
        "ulimit -d 32768; {} import large.cast",
        world.binary.display()
    ));
    assert_eq!(commands(&world, "large"), ["copy a", "copy b"]);
}
