//! Version 2 of the recording, the plan and the test cases, and version 1 of every other format, as skillrec 0.1.0
//! wrote them.
//!
//! | In the archive | Is |
//! |---|---|
//! | `invite` | a recording, a plan with words and three accepted proposals, its draft, and the promoted skill |
//! | `dear-items` | a recording with calls to a service, the promoted skill with its cassettes, and a pack |
//! | `store/projects` | a connection to Claude Code, and a journal of one request |
//! | `store/usage`, `store/cache` | two runs of `invite`, and the cached reports of both skills |
//!
//! They were made in `/home/sam/shop`, and are unpacked elsewhere.

use std::fs;

use serde_json::json;

use super::column;
use crate::support::World;

fn frozen() -> World {
    super::unpacked("version-2.tar.gz")
}

/// A connection belongs to the path of its project, so this puts the workspace's path in place of the frozen one.
fn frozen_and_connected() -> World {
    let world = frozen();
    let work = world.work.to_str().unwrap();
    let folder_of = |root: &str| {
        let hash = snapshot::Hash::of(root.as_bytes()).to_string();
        world.store.join("projects").join(&hash[..16])
    };
    fs::rename(folder_of("/home/sam/shop"), folder_of(work)).unwrap();
    for name in ["connections.json", "journal/log.jsonl"] {
        let file = folder_of(work).join(name);
        world.write(&file, world.read(&file).replace("/home/sam/shop", work));
    }
    world
}

#[test]
fn everything_opens_unedited_and_without_a_fault() {
    let world = frozen();
    let listing = world.json(&["list"]);
    assert_eq!(column(&listing["recordings"], "steps"), json!([2, 2]));
    assert_eq!(column(&listing["drafts"], "verdict"), json!(["pass"]));
    assert_eq!(column(&listing["drafts"], "edited"), json!([[]]));
    assert_eq!(column(&listing["skills"], "edited"), json!([[], []]));
    assert_eq!(column(&listing["skills"], "fault"), json!([null, null]));
    assert_eq!(
        world.json(&["promote", "invite", "--yes"])["result"],
        "unchanged"
    );
}

#[test]
fn the_promoted_skills_verify_as_they_did_and_the_old_cache_is_not_believed() {
    let world = frozen();
    let skills = &world.json(&["verify", ".agents/skills", "--cached"])["skills"];
    assert_eq!(column(skills, "name"), json!(["dear-items", "invite"]));
    assert_eq!(column(skills, "verdict"), json!(["pass", "pass"]));
    assert_eq!(column(skills, "steps_run"), json!([1, 3]));
    assert_eq!(skills[0]["cassette"]["reads"], 1);
    for (skill, cases) in [(&skills[0], 10), (&skills[1], 11)] {
        assert_eq!(
            column(&skill["cases"], "verdict"),
            json!(vec!["pass"; cases])
        );
        assert_ne!(skill["cached"], true);
    }
}

#[test]
fn lint_names_the_old_plumbing_and_its_command_renews_it() {
    let world = frozen();
    let lint = || {
        world
            .skillrec(&["lint", ".agents/skills/dear-items"])
            .exits(0)
    };
    lint().says("skillrec draft RECORDING --as dear-items --force");
    world
        .skillrec(&["draft", "dear-items", "--as", "dear-items", "--force"])
        .exits(0);
    world.skillrec(&["promote", "dear-items", "--yes"]).exits(0);
    lint().says("0 warnings");
}

#[test]
fn the_manifest_tells_that_a_skill_still_fits_its_project() {
    frozen()
        .skillrec(&["verify", "--here", ".agents/skills/invite"])
        .exits(0)
        .says("invite: fits");
}

#[test]
fn a_plan_keeps_its_words_and_accepted_proposals() {
    let world = frozen();
    let draft = world.store.join("drafts/invite");
    let script = world.read(draft.join("scripts/run.sh"));
    world
        .skillrec(&["draft", "invite"])
        .exits(2)
        .says("exists already");
    world
        .skillrec(&["draft", "invite", "--show-prompt"])
        .exits(0)
        .says("proposed earlier, and accepted");
    let report = world.json(&["draft", "invite", "--force"]);
    assert_eq!(report["author"], "the proposer");
    assert_eq!(world.read(draft.join("scripts/run.sh")), script);
    assert!(
        world
            .read(draft.join("SKILL.md"))
            .contains("# Write the table card")
    );

    // The number of seats is worked out, and the guard stops at a guest who is not known yet.
    let run = format!("bash {}/scripts/run.sh", draft.display());
    world.write("guests", "di\ned\ndi\n");
    world.bash(&run);
    assert_eq!(world.read("card"), "Table for 2\ndi\ned\n");
    world.write("guests", "TBD\n");
    world.bash(&format!("! {run}"));
    assert_eq!(world.read("card"), "Table for 2\ndi\ned\n");
}

#[test]
fn a_pack_unpacks_and_drafts_with_its_recorded_calls() {
    let world = frozen();
    world.skillrec(&["remove", "dear-items"]).exits(0);
    world
        .skillrec(&["unpack", "../dear-items.skillrec"])
        .exits(0);
    let report = world.json(&["draft", "dear-items"]);
    assert_eq!(column(&report["steps"], "kept"), json!([false, true]));
    assert_eq!(report["verification"]["cassette"]["reads"], 1);
    assert_eq!(report["verdict"], "pass", "{report:#}");
}

#[test]
fn the_usage_log_adds_up() {
    let skills = &frozen().json(&["usage"])["skills"];
    let mut all = skills.as_array().unwrap().iter();
    let invite = all.find(|skill| skill["name"] == "invite").unwrap();
    assert_eq!([&invite["runs"], &invite["failures"]], [2, 1]);
}

#[test]
fn the_journal_is_captured_and_the_connection_is_taken_out() {
    let world = frozen_and_connected();
    world
        .skillrec(&["capture", "backwards", "--no-draft"])
        .exits(0)
        .says("List the guests backwards");
    let report = world.json(&["draft", "backwards"]);
    assert_eq!(
        column(&report["steps"], "command"),
        json!(["sort -r guests > backwards"])
    );
    assert_eq!(report["verdict"], "pass", "{report:#}");

    world.skillrec(&["disconnect", "claude"]).exits(0);
    assert!(!world.work.join(".claude/settings.local.json").exists());
}
