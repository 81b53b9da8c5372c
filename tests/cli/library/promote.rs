//! The plain path through `promote`.

use super::*;

#[test]
fn it_shows_what_it_will_install_and_asks() {
    let world = with_draft();
    for (answer, code) in [("", 1), ("Y", 0)] {
        assert_eq!(world.workspace_paths(), "");
        let mut terminal = world.terminal(&["promote", "shout"]);
        terminal.expect("scripts/run.sh");
        terminal.expect("Install shout 1.0.0? [y/N]");
        terminal.send(&format!("{answer}\r"));
        assert_eq!(terminal.wait(), code);
    }
    assert_eq!(world.read(format!("{INSTALLED}/scripts/run.sh")), SCRIPT);
}

#[test]
fn it_installs_the_bytes_that_it_checked_even_if_the_draft_changes_meanwhile() {
    let world = with_draft();
    let mut terminal = world.terminal(&["promote", "shout"]);
    terminal.expect("[y/N]");
    world.edit_draft("scripts/run.sh", "A-Z", "x");
    terminal.send("y\r");
    assert_eq!(terminal.wait(), 0);

    let installed = world.installed_shout();
    let paths: Vec<_> = installed
        .0
        .keys()
        .map(|path| path.to_str().unwrap())
        .collect();
    assert_eq!(
        paths,
        [
            "CHANGELOG.md",
            "SKILL.md",
            "scripts/run.sh",
            "skillrec-receipt.json",
            "tests/cases.yaml"
        ]
    );
    assert_eq!(installed.text("scripts/run.sh").unwrap(), SCRIPT);
    assert_eq!(
        installed
            .text("SKILL.md")
            .unwrap()
            .replace("metadata:\n  version: \"1.0.0\"\n", ""),
        SKILL_MD
    );
}

#[test]
fn without_a_terminal_it_needs_yes() {
    let world = with_draft();
    world.skillrec(&["promote", "shout"]).exits(2).says("--yes");
    world
        .promote_shout(&["--dry-run"])
        .exits(0)
        .says("Nothing was installed");
    assert_eq!(world.workspace_paths(), "");
}

#[test]
fn a_failing_draft_exits_1_and_changes_nothing() {
    let world = with_draft();
    world.edit_draft("scripts/run.sh", "A-Z", "B-Z");
    world
        .promote_shout(&["--accept-partial", "--accept-unverified"])
        .exits(1)
        .says("-HELLO")
        .says("case `normal`");
    assert_eq!(world.workspace_paths(), "");
}

#[test]
fn a_broken_file_is_named_in_the_draft_and_not_in_a_temporary_copy() {
    let world = with_draft();
    world.edit_draft("tests/cases.yaml", "cases:", "cases: [");
    world
        .promote_shout(&[])
        .exits(1)
        .says("drafts/shout/tests/cases.yaml");
    world.edit_draft("SKILL.md", "Use when", "Use: when");
    world
        .promote_shout(&[])
        .exits(1)
        .says("an unquoted value holds `: `");
    assert_eq!(world.workspace_paths(), "");
}

#[test]
fn a_name_that_is_no_draft_gets_a_hint() {
    let world = with_draft();
    world
        .skillrec(&["promote", "shuot"])
        .exits(2)
        .says("no draft named `shuot`")
        .says("skillrec list");
    world
        .skillrec(&["promote", "../shout"])
        .exits(2)
        .says("no skill at ../shout");
}

#[test]
fn an_accepted_partial_verifies_from_a_clone_until_its_step_changes() {
    let world = with_draft();
    world.make_draft_partial();
    world
        .promote_shout(&["--to", "skills"])
        .exits(3)
        .says("1 of 2 steps ran")
        .says("--accept-partial");
    assert_eq!(world.workspace_paths(), "");
    world
        .promote_shout(&["--to", "skills", "--accept-partial"])
        .exits(0);

    world.bash("git init -q && git add -A && git commit -qm skill && git clone -q . ../clone && rm -r skills ../store");
    let ran = world
        .skillrec(&["verify", "../clone/skills/shout", "--json"])
        .exits(0);
    assert_eq!(ran.json()["verdict"], "partial");
    world.bash("cd ../clone/skills/shout && sed -i 's/echo sent/echo other/' scripts/run.sh tests/cases.yaml");
    world
        .skillrec(&["verify", "../clone/skills/shout"])
        .exits(3);
}

#[test]
fn a_receipt_that_came_with_the_files_accepts_nothing() {
    let world = with_draft();
    world.make_draft_partial();
    world.promote_shout(&["--accept-partial"]).exits(0);
    world
        .skillrec(&["promote", INSTALLED, "--to", "other", "--yes"])
        .exits(3);
}

#[test]
fn both_agent_folders_have_the_one_copy_in_a_clone() {
    let world = with_draft();
    world.bash("git init -q && mkdir deep");
    Ran::of(
        world
            .command(&["promote", "shout", "--yes"])
            .current_dir(world.work.join("deep")),
    )
    .exits(0);
    world.bash("git add -A && git commit -qm skill && git clone -q . ../clone");
    assert_eq!(
        world.bash("cd ../clone && find . -name SKILL.md"),
        "./.agents/skills/shout/SKILL.md\n"
    );
    assert_eq!(
        world.read("../clone/.claude/skills/shout/scripts/run.sh"),
        SCRIPT
    );
    world
        .skillrec(&["verify", "../clone/.claude/skills/shout"])
        .exits(0);
}
