//! Version 1 of the recording, the plan and the test cases.
//!
//! | In the archive | Is |
//! |---|---|
//! | `shout-notes` | a recording with its store, a plan that undoes six generalisations, and a draft with its report |
//! | `unique-names` | a promoted `pass`, 1.1.0, with 1.0.0 in its history, and the draft of 1.1.0 |
//! | `upload-orders` | an accepted `partial`, with its recording and its draft |
//!
//! They were made in `/home/sam/shop`, and are unpacked elsewhere.

use serde_json::json;

use super::column;
use crate::support::World;

const UNDONE: [&str; 6] = [
    "leftover:try1.txt",
    "existing-folder:4",
    "loop:5",
    "must-match:8",
    "pipefail",
    "fresh:index.txt",
];

fn frozen() -> World {
    super::unpacked("version-1.tar.gz")
}

#[test]
fn everything_opens_unedited_and_without_a_fault() {
    let world = frozen();
    let listing = world.json(&["list"]);
    assert_eq!(column(&listing["recordings"], "steps"), json!([1, 9, 2, 2]));
    assert_eq!(
        column(&listing["drafts"], "verdict"),
        json!(["pass", "pass", "partial"])
    );
    assert_eq!(column(&listing["drafts"], "edited"), json!([[], [], []]));
    assert_eq!(
        column(&listing["skills"], "version"),
        json!(["1.1.0", "1.0.0"])
    );
    assert_eq!(column(&listing["skills"], "edited"), json!([[], []]));
    assert_eq!(column(&listing["skills"], "fault"), json!([null, null]));
    assert_eq!(
        column(&world.json(&["review"])["queue"], "name"),
        json!(["shout-notes"])
    );
    world
        .skillrec(&["show", "shout-notes"])
        .exits(0)
        .says("mkdri loud")
        .says("status.ini");
    world
        .skillrec(&["lint", "--strict", ".agents/skills"])
        .exits(0);
}

#[test]
fn a_recording_drafts_again_and_its_plan_still_undoes() {
    let world = frozen();
    let report = world.json(&["draft", "shout-notes", "--force"]);
    // Nobody has said that `done` is the same next time.
    assert_eq!(report["verdict"], "partial", "{report:#}");
    let made = column(&report["generalisations"], "id");
    assert!(
        UNDONE
            .iter()
            .all(|id| !made.as_array().unwrap().contains(&json!(id))),
        "{made}"
    );

    // With the loop undone a fourth note is left alone, and with the leftover undone try1.txt is written.
    world.bash("mkdir notes; for n in ann bob cy di; do echo $n > notes/$n.txt; done; echo state=open > status.ini");
    world.bash("bash \"$SKILLREC_HOME/drafts/shout-notes/scripts/run.sh\"");
    assert_eq!(
        world.bash("cat try1.txt index.txt status.ini"),
        "ANN\ncy.txt\nbob.txt\nann.txt\nstate=done\n"
    );
}

#[test]
fn a_draft_verifies_and_is_promoted() {
    let world = frozen();
    assert_eq!(world.json(&["verify", "shout-notes"])["verdict"], "pass");
    world
        .skillrec(&["promote", "shout-notes", "--yes"])
        .exits(0)
        .says("shout-notes 1.0.0");
    assert_eq!(
        world.json(&["promote", "unique-names", "--yes"])["result"],
        "unchanged"
    );
}

#[test]
fn a_promoted_pass_verifies_and_rolls_back_and_forth() {
    let world = frozen();
    let script = || world.read(".agents/skills/unique-names/scripts/run.sh");
    assert_eq!(
        world.json(&["verify", ".agents/skills/unique-names"])["verdict"],
        "pass"
    );
    let latest = script();

    assert_eq!(
        world.json(&["rollback", "unique-names"])["version"],
        "1.0.0"
    );
    assert!(script().contains("sort -u") && !latest.contains("sort -u"));
    assert_eq!(
        world.json(&["verify", ".agents/skills/unique-names"])["verdict"],
        "pass"
    );
    world
        .skillrec(&["rollback", "unique-names", "--version", "1.1.0"])
        .exits(0);
    assert_eq!(script(), latest);
}

#[test]
fn an_accepted_partial_stays_accepted_also_after_its_removal_is_rolled_back() {
    let world = frozen();
    world
        .skillrec(&["remove", "upload-orders", "--skill"])
        .exits(0);
    world.skillrec(&["rollback", "upload-orders"]).exits(0);
    let report = world
        .skillrec(&["verify", ".agents/skills/upload-orders", "--json"])
        .exits(0)
        .json();
    assert_eq!(
        (&report["verdict"], &report["accepted"]),
        (&json!("partial"), &json!(true))
    );
    world.skillrec(&["verify", "upload-orders"]).exits(3);
}
