//! Worktrees, renamed projects, tracked settings and other projects.

use serde_json::json;

use super::{AGENTS, hook, play, shop};

const SETTINGS: &str = AGENTS[0].1;
const PAYLOADS: &str = AGENTS[0].2;

#[test]
fn work_in_a_worktree_is_captured_there_and_after_its_removal() {
    let mut world = shop();
    let main = world.work.clone();
    world.skillrec(&["connect", "claude", "--yes"]).exits(0);
    world.bash("git worktree add -q .claude/worktrees/fox");
    world.set_env("CLAUDE_PROJECT_DIR", &main);
    world.work = main.join(".claude/worktrees/fox");
    play(&world, main.join(SETTINGS).to_str().unwrap(), PAYLOADS);
    world.skillrec(&["capture", "there", "--no-draft"]).exits(0);
    assert_eq!(world.recording("there").workspace, world.work);

    world.work = main;
    world.bash("git worktree remove --force .claude/worktrees/fox");
    let captured = world.skillrec(&["capture", "totals"]);
    captured.exits(0).says("totals: pass");
    let project = world.json(&["review"])["queue"][0]["project"].clone();
    assert_eq!(project, json!(world.work));
    let promoted = world.skillrec(&["promote", "totals", "--dry-run"]).exits(0);
    assert!(!promoted.stdout.contains("another project"));
    world.bash("git init -q ../other");
    let elsewhere = ["promote", "totals", "--dry-run", "--to", "../other/skills"];
    world.skillrec(&elsewhere).says("another project");

    world.skillrec(&["remove", "--journal"]).exits(0);
    assert_eq!(
        world.bash("find $SKILLREC_HOME/projects -name log.jsonl"),
        ""
    );
}

#[test]
fn a_connection_and_its_journal_follow_a_renamed_project() {
    let mut world = shop();
    let exclusions = world.read(".git/info/exclude");
    world.skillrec(&["connect", "claude", "--yes"]).exits(0);
    play(&world, SETTINGS, PAYLOADS);
    let renamed = world.root.join("renamed");
    std::fs::rename(&world.work, &renamed).unwrap();
    world.work = renamed;
    world
        .skillrec(&["capture", "totals", "--no-draft"])
        .exits(0);
    let recording = world.recording("totals");
    assert!(recording.steps.iter().all(|step| step.cwd == world.work));

    world.skillrec(&["config", "usage", "on"]).exits(0);
    let load = json!({"hook_event_name": "PostToolUse", "cwd": world.work, "tool_name": "Skill",
        "tool_input": {"skill": "totals"}});
    hook(&world, SETTINGS, &load.to_string());
    assert_eq!(world.json(&["usage"])["skills"][0]["loads"], 1);

    world.skillrec(&["disconnect", "claude"]).exits(0);
    assert!(!world.work.join(".claude").exists());
    assert_eq!(world.read(".git/info/exclude"), exclusions);
}

#[test]
fn a_tracked_settings_file_needs_more_than_yes() {
    let world = shop();
    world.write(".gemini/settings.json", "{}\n");
    world.bash("git add .; git commit -qm Settings");
    let refused = world.skillrec(&["connect", "gemini", "--yes"]);
    refused.exits(2).says("git tracks .gemini/settings.json");
    assert_eq!(world.bash("git status --porcelain --ignored"), "");
    let allowed = ["connect", "gemini", "--yes", "--edit-tracked"];
    world.skillrec(&allowed).exits(0);
    assert!(world.read(".gemini/settings.json").contains("hook gemini"));
}
