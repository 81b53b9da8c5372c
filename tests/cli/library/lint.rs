//! `skillrec lint`, and its agreement with the format's reference validator.

use std::process::Command;

use super::*;

/// What follows `name: NAME` in a skill's frontmatter, and whether the reference validator accepts it.
const FRONTMATTER: &[(&str, bool)] = &[
    ("description: Use when asked.", true),
    (
        "description: >-\n  [Use] when\n  & asked: *now*.\nallowed-tools:\n  - Read\nmetadata:\n  version: 1",
        true,
    ),
    ("description: \"Use\twhen: [asked]\" # a comment", true),
    ("description: Use when: asked.", false),
    ("description: Use when asked.\t", false),
    ("description: \"Use --- when asked.\"", false),
    ("description: &a Use when asked.", false),
    ("description: !!str Use when asked.", false),
    ("description:", false),
    ("description: =", false),
    (
        "description: Use when asked.\nmetadata:\n  1: a\n  '1': b",
        false,
    ),
    ("description: Use when asked.\nallowed-tools: [Read]", false),
    ("description: Use when asked.\nmetadata:\n  {a: b}", false),
    ("description: Use when asked.\nmetadata:\n\ta: b", false),
    (
        "description: Use when asked.\ncompatibility:\n  - Linux",
        false,
    ),
    ("description: Use when asked.\nversion: 1", false),
    ("description: Use when asked.\ndescription: Twice.", false),
];

/// The validator is a Python program that may live anywhere on the tester's PATH, so it keeps the environment.
fn reference_accepts(skill: &std::path::Path) -> bool {
    let ran = Command::new("agentskills")
        .arg("validate")
        .arg(skill)
        .output();
    ran.expect("`agentskills` is needed: scripts/test.sh installs it")
        .status
        .success()
}

#[test]
fn strict_lint_agrees_with_the_reference_validator() {
    let world = World::new();
    for (rest, valid) in FRONTMATTER {
        world.write("a/SKILL.md", format!("---\nname: a\n{rest}\n---\n"));
        assert_eq!(reference_accepts(&world.work.join("a")), *valid, "{rest}");
        assert_eq!(
            world.skillrec(&["lint", "--strict", "a"]).code,
            i32::from(!valid),
            "{rest}"
        );
    }
}

#[test]
fn the_reference_validator_accepts_whatever_we_render() {
    let world = World::new();
    let awkward = format!(
        "[a]: ---- \"b\" #12\t'c'\n\u{1b}<d> 🚀 {}",
        "long ".repeat(300)
    );
    let front = skill::Frontmatter {
        name: "销售".into(),
        description: awkward.clone(),
        compatibility: Some(awkward.clone()),
        metadata: [("{key}".into(), awkward), ("empty".into(), String::new())].into(),
        ..Default::default()
    };
    world.write(
        "销售/SKILL.md",
        skill::Document {
            front,
            body: "Body".into(),
        }
        .render(),
    );
    assert!(reference_accepts(&world.work.join("销售")));
    world.skillrec(&["lint", "--strict", "销售"]).exits(0);
}

#[test]
fn a_finding_has_a_rule_a_place_and_a_remedy_and_its_rule_can_be_turned_off() {
    let world = World::new();
    world.write(
        "skills/shout/SKILL.md",
        "---\nname: shout\ndescription: Use when asked.\ntags: loud\n---\n",
    );
    world
        .skillrec(&["lint", "skills"])
        .exits(0)
        .says("skills/shout/SKILL.md:4: warning[agent-key]")
        .says("hint: move it");
    let found = world
        .skillrec(&["lint", "--strict", "--json", "skills/shout/SKILL.md"])
        .exits(1)
        .json();
    assert_eq!(found["skills"][0]["findings"][0]["severity"], "error");

    world.write("skills/shout/scripts/run.sh", "true\r\n");
    world
        .skillrec(&["lint", "skills"])
        .exits(1)
        .says("scripts/run.sh:1: error[script-encoding]");
    world
        .skillrec(&["lint", "--format-only", "skills"])
        .exits(0)
        .says("0 errors, 1 warning");

    world.write(
        "skillrec.toml",
        "[lint]\nstrict = true\ndisable = ['agent-key', 'script-encoding']\n",
    );
    world
        .skillrec(&["lint", "skills"])
        .exits(0)
        .says("1 skill: 0 errors, 0 warnings");
    world
        .skillrec(&["lint", "skills", "--disable", "agent-keys"])
        .exits(2)
        .says("skillrec lint --rules");
}

#[test]
fn a_promoted_skill_is_clean_and_counts_once() {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    world
        .skillrec(&["lint", "--strict", ".", ".claude/skills"])
        .exits(0)
        .says("1 skill: 0 errors, 0 warnings");
    assert!(reference_accepts(&world.work.join(INSTALLED)));
}

#[test]
fn finding_no_skill_is_no_success() {
    let world = World::new();
    world
        .skillrec(&["lint", "."])
        .exits(1)
        .says("there is no SKILL.md");
    world
        .skillrec(&["lint", "nowhere"])
        .exits(2)
        .says("no skill at nowhere");
}

#[test]
fn a_skills_text_cannot_steer_the_terminal() {
    let world = World::new();
    world.write(
        "a/SKILL.md",
        "---\nname: \"\\e]0;title\\a\"\ndescription: Use when asked.\n---\n",
    );
    let mut terminal = world.terminal(&["lint", "a"]);
    assert_eq!(terminal.wait(), 1);
    assert!(
        terminal.text().contains("\\u{1b}]0;title"),
        "{}",
        terminal.text()
    );
}

#[test]
fn with_no_path_the_library_is_checked() {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    world.write("notes/broken/SKILL.md", "no frontmatter");
    world.skillrec(&["lint"]).exits(0).says("1 skill: 0 errors");
}
