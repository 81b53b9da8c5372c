//! `list`, `show` and `remove`.

use serde_json::json;

use crate::support::World;

fn with_a_recording() -> World {
    let world = World::new();
    world.write("names.txt", "b\na\n");
    world.record(
        "sorted",
        "Sort the names",
        &["cat missing", "seq 20", "sort names.txt > sorted.txt"],
    );
    world
}

#[test]
fn list_follows_a_task_from_recording_to_an_edited_skill() {
    World::new()
        .skillrec(&["list"])
        .exits(0)
        .says("Nothing is recorded yet");
    let world = with_a_recording();
    world
        .skillrec(&["list"])
        .exits(0)
        .says("not drafted  Sort the names");

    world.skillrec(&["draft", "sorted", "--offline"]).exits(0);
    world.skillrec(&["promote", "sorted", "--yes"]).exits(0);
    let listed = world.json(&["list"]);
    assert_eq!(
        (
            &listed["recordings"][0]["steps"],
            &listed["recordings"][0]["drafts"]
        ),
        (&json!(3), &json!(["sorted"]))
    );
    assert_eq!(
        (
            &listed["drafts"][0]["verdict"],
            &listed["skills"][0]["edited"]
        ),
        (&json!("pass"), &json!([]))
    );

    world.bash(
        "echo more | tee -a .agents/skills/sorted/SKILL.md $SKILLREC_HOME/drafts/sorted/SKILL.md",
    );
    world
        .skillrec(&["list"])
        .says("edited (was pass)")
        .says("edited after promotion: SKILL.md");

    world
        .skillrec(&["reject", "sorted", "--reason", "too narrow"])
        .exits(0);
    world.skillrec(&["list"]).says("rejected: too narrow");

    world
        .skillrec(&["remove", "sorted"])
        .exits(0)
        .says("skillrec remove sorted --draft");
    assert!(!world.store.join("recordings/sorted").exists());
    world
        .skillrec(&["show", "sorted"])
        .exits(0)
        .says("is not here");
    world
        .skillrec(&["remove", "sorted"])
        .exits(2)
        .says("add --draft");
    assert_eq!(
        world.json(&["remove", "sorted", "--draft"])["removed"],
        "draft"
    );
    world
        .skillrec(&["remove", "sorted", "--skill"])
        .exits(0)
        .says("skillrec rollback sorted");
    world.skillrec(&["list"]).says("Nothing is recorded yet");
    assert_eq!(world.bash("ls $SKILLREC_HOME/drafts"), "");
}

#[test]
fn show_gives_each_step_with_its_output_and_changes() {
    let world = with_a_recording();
    let steps = world.json(&["show", "sorted"])["steps"].take();
    assert_eq!(
        (&steps[0]["index"], &steps[0]["command"], &steps[0]["exit"]),
        (&json!(1), &json!("cat missing"), &json!(1))
    );
    assert_eq!(steps[1]["output"].as_str().unwrap().lines().count(), 20);
    assert_eq!(
        steps[2]["changes"],
        json!([{"path": "sorted.txt", "change": "created"}])
    );
    world
        .skillrec(&["show", "sorted"])
        .says("cat missing   [exit 1]")
        .says("14 more lines")
        .says("created sorted.txt");
    world
        .skillrec(&["show", "sorted", "--full"])
        .says("       20\n");
}

#[test]
fn a_wrong_name_or_a_damaged_recording_gets_a_message_and_loses_nothing() {
    let world = with_a_recording();
    for verb in ["show", "remove"] {
        world
            .skillrec(&[verb, "other"])
            .exits(2)
            .says("no recording named `other`")
            .says("skillrec list");
        world
            .skillrec(&[verb, "../recordings/sorted"])
            .exits(2)
            .says("it is a path");
    }
    world.write("src/main.rs", "");
    world
        .skillrec(&["remove", "src", "--draft", "--drafts", "."])
        .exits(2)
        .says("is not a draft");
    world
        .skillrec(&["remove", "sorted", "--user"])
        .exits(2)
        .says("add --skill");
    assert!(world.work.join("src/main.rs").exists() && world.recordings().has("sorted"));

    world
        .bash("cd $SKILLREC_HOME/recordings; cp -r sorted broken; sed -i '1s/^/x/' broken/*.jsonl");
    world
        .skillrec(&["list"])
        .exits(0)
        .says("unreadable")
        .says("Sort the names");
    world
        .skillrec(&["show", "broken"])
        .exits(2)
        .says("is damaged");
    world.skillrec(&["remove", "broken"]).exits(0);
    assert_eq!(world.recordings().names().unwrap(), ["sorted"]);
}
