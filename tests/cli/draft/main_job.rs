//! Record, draft, verify and promote, and what each says to bad input.

use super::Draft;
use crate::support::World;

#[test]
fn a_messy_task_becomes_a_skill_that_verifies_from_a_clone_and_a_wrong_script_does_not() {
    for sandbox in ["landlock", "bubblewrap"] {
        let mut world = World::ordinary_user();
        world.set_env("SKILLREC_SANDBOX", sandbox);
        world.write("names.txt", "mia\nabe\nmia\n");
        let mut terminal = world.terminal(&["record", "names", "--goal", "List each name once"]);
        terminal
            .prompt()
            .run("srot names.txt")
            .run("sort names.txt > list.txt")
            .run("sort -u names.txt > list.txt");
        terminal
            .enter("exit")
            .expect("Kept 1 of 3 steps")
            .expect("the built-in writer")
            .expect("pass");
        terminal.expect("skillrec promote names");
        assert_eq!(terminal.wait(), 0);

        world
            .bash("cp -r \"$SKILLREC_HOME/drafts/names\" ../wrong && sed -i 's/sort -u/sort/' ../wrong/scripts/run.sh");
        world
            .skillrec(&["verify", "../wrong"])
            .exits(1)
            .says("+mia");
        world
            .skillrec(&["promote", "names", "--yes", "--to", "../repo/skills"])
            .exits(0);
        world.bash("cd ../repo; git init -q; git add -A; git commit -qm Skill; git clone -q . ../clone; rm -r \"$SKILLREC_HOME\"");
        world
            .skillrec(&["verify", "../clone/skills/names"])
            .exits(0)
            .says("pass");
    }
}

#[test]
fn a_recording_that_cannot_be_drafted_says_why_and_is_kept() {
    let world = World::new();
    world
        .skillrec(&["draft", "nobody"])
        .exits(2)
        .says("nobody")
        .says("hint:");
    world.skillrec(&["draft", "../up"]).exits(2).says("hint:");
    world.record("idle", "Nothing", &["true", "nosuch"]);
    world
        .skillrec(&["draft", "idle"])
        .exits(2)
        .says("has no outcome")
        .says("hint:");
    world.record("notes", "Nothing", &["# only a note"]);
    world
        .skillrec(&["draft", "notes"])
        .exits(2)
        .says("has no commands");
    assert_eq!(world.recording("idle").steps.len(), 2);
}

#[test]
fn pruning_never_runs_without_a_sandbox() {
    let mut world = World::new();
    world.record("task", "Make a file", &["touch a"]);
    world
        .set_env("SKILLREC_SANDBOX", "none")
        .skillrec(&["draft", "task"])
        .exits(2)
        .says("needs a sandbox");
}

#[test]
fn only_force_replaces_a_draft_that_is_current_or_edited() {
    let world = World::new();
    let draft = Draft::recorded(&world, "", "Greet", &["echo hi > a"], "pass");
    world.skillrec(&["draft", "task"]).exits(2).says("--force");
    world.write(
        draft.path.join("SKILL.md"),
        draft.read("SKILL.md") + "Mine.\n",
    );
    world
        .skillrec(&["draft", "task", "--goal", "Say hello"])
        .exits(2)
        .says("SKILL.md");
    assert!(draft.read("SKILL.md").ends_with("Mine.\n"));
    assert!(
        Draft::of(&world, "task", &["--goal", "Say hello", "--force"], "pass")
            .read("SKILL.md")
            .contains("# Say hello")
    );
}

#[test]
fn a_recording_that_no_replay_reproduces_still_gets_a_draft_and_a_diff() {
    let world = World::new();
    world.write("tool", "[ -t 0 ] && echo typed || echo default\n");
    world.record("task", "Run the tool", &["sh tool > out.txt"]);
    let said = world
        .skillrec(&["draft", "task"])
        .exits(1)
        .says("-typed")
        .says("+default")
        .stdout;
    assert!(
        said.starts_with("Even the whole")
            && said
                .lines()
                .nth(1)
                .unwrap()
                .contains("step 1 gives another out.txt"),
        "{said}"
    );
    assert!(world.store.join("drafts/task/scripts/run.sh").is_file());
}

#[test]
fn a_goal_in_chinese_gives_a_valid_name_and_a_description_in_its_words() {
    let world = World::new();
    world.write("名单.txt", "乙\n甲\n");
    let mut terminal = world.terminal(&["record", "--goal", "给名单排序", "--no-draft"]);
    terminal.prompt().run("sort 名单.txt > sorted.txt").exit();
    let draft = Draft::of(&world, "recording-1", &[], "pass");
    assert_eq!(draft.report["name"], "ming-dan-pai-xu");
    assert!(draft.read("SKILL.md").contains("# 给名单排序\n"));
    draft.assert_well_formed(&world);
}

#[test]
fn a_goal_and_a_note_stay_text() {
    let world = World::new();
    let goal = "Fix #12: $(touch x) `touch y` !`id` $1 {{ 7*7 }} <b>\nEND_OF_USAGE\n---\ntouch z";
    let draft = Draft::recorded(
        &world,
        "",
        goal,
        &["# run !`id` with $ARGUMENTS", "echo a > a"],
        "pass",
    );
    draft.assert_well_formed(&world);
    draft.run(&world, &["--help"]).exits(0).says("{{ 7*7 }}");
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.bash("ls"), "a\n");
    let body = skill::Document::read(&draft.path).unwrap().body;
    assert!(
        !body.contains("!`")
            && !body.contains("$1")
            && !body.contains("$ARGUMENTS")
            && body.contains("Fix #12"),
        "{body}"
    );
}

#[test]
fn ctrl_c_finishes_the_draft_with_what_is_proven() {
    let world = World::new();
    world.write("in", "b\na\n");
    world.record("task", "Sort", &["sleep 0.5; sort in > out"]);
    let mut terminal = world.terminal(&["draft", "task"]);
    terminal
        .expect("replay")
        .send("\x03")
        .expect("ran out of time")
        .expect("promote task --accept-partial");
    assert_eq!(terminal.wait(), 3);
    world.skillrec(&["draft", "task", "--budget", "0"]).exits(3);
}
