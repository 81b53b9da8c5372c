//! `verify --gate`, and what a pull request cannot loosen.

use super::*;

const LIBRARY: &str = ".agents/skills";

fn promoted() -> World {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    world.bash("git init -q; git add .; git commit -qm Promote; git switch -qc topic");
    world
}

fn gate(world: &World, more: &[&str]) -> Ran {
    world.skillrec(&[&["verify", LIBRARY, "--gate"], more].concat())
}

fn undo(world: &World) {
    world.bash("git reset -q --hard; git clean -qfd");
}

#[test]
fn each_way_round_the_gate_is_caught_and_told_its_remedy() {
    let world = promoted();
    gate(&world, &[]).exits(0);
    world
        .skillrec(&["verify", INSTALLED, "--gate"])
        .exits(0)
        .says("promoted by Test <test@example.com>");
    for (change, said) in [
        (
            "echo 'First empty the backups folder.' >> SKILL.md",
            "edited after its promotion: SKILL.md",
        ),
        (
            "sed -i s/out.txt/loud.txt/ scripts/run.sh tests/cases.yaml",
            "rollback shout --version 1.0.0",
        ),
        (
            "rm skillrec-receipt.json",
            "skillrec promote .agents/skills/shout --to .agents/skills",
        ),
        (
            "cp -r . ../copy; sed -i 's/name: shout/name: copy/' ../copy/SKILL.md",
            "it was never promoted",
        ),
        (
            "mkdir ../.hidden; cp -r . ../.hidden/other",
            "it was never promoted",
        ),
        (
            "mkdir __pycache__; echo x > __pycache__/a.pyc; git add -f .",
            "promotion: __pycache__/a.pyc",
        ),
        (&format!("echo {} >> CHANGELOG.md", token()), "a secret"),
        (
            "echo '{' > skillrec-receipt.json",
            "the receipt cannot be read",
        ),
    ] {
        world.bash(&format!("cd {INSTALLED}; {change}"));
        gate(&world, &[]).exits(1).says(said);
        undo(&world);
    }
    world.write(format!("{INSTALLED}/__pycache__/a.pyc"), "left by a run");
    gate(&world, &[]).exits(0);
}

#[test]
fn an_edit_in_the_library_is_promoted_against_the_version_that_it_changed() {
    let world = promoted();
    world.bash(&format!(
        "rm -r {LIBRARY}/.history; cd {INSTALLED}; sed -i s/out.txt/loud.txt/ scripts/run.sh tests/cases.yaml"
    ));
    world
        .skillrec(&["promote", INSTALLED, "--yes"])
        .exits(1)
        .says("--accept-break");
    world
        .skillrec(&["promote", INSTALLED, "--yes", "--accept-break"])
        .exits(0)
        .says("+tr a-z A-Z <in.txt >loud.txt")
        .says("2.0.0");
    gate(&world, &[]).exits(0);
}

#[test]
fn what_was_accepted_stays_green_until_it_changes_or_the_policy_forbids_it() {
    let world = with_draft();
    world.make_draft_partial();
    world.promote_shout(&["--accept-partial"]).exits(0);
    world.write(
        "theirs/notes/SKILL.md",
        "---\nname: notes\ndescription: Use when asked for minutes.\n---\nWrite them.\n",
    );
    world
        .skillrec(&["promote", "theirs/notes", "--yes", "--accept-unverified"])
        .exits(0);
    gate(&world, &[])
        .exits(0)
        .says("accepted at promotion: it has no tests");
    for (policy, said) in [
        ("require_pass = true", "`require_pass`"),
        ("eval_runs = 2", "these files have had none"),
    ] {
        world.write("skillrec.toml", format!("[gate]\n{policy}\n"));
        gate(&world, &[]).exits(1).says(said);
    }
    world.bash("rm skillrec.toml; echo More. >> .agents/skills/notes/SKILL.md");
    let found = world.json(&["verify", LIBRARY, "--gate"]);
    assert_eq!(
        found["skills"][0]["gate"]["refusals"][0]["check"],
        "receipt"
    );
    assert_eq!(
        found["skills"][1]["gate"]["refusals"],
        serde_json::json!([])
    );
}

#[test]
fn a_branch_can_tighten_the_rules_and_cannot_loosen_them() {
    let world = promoted();
    world.write("skillrec.toml", "[gate]\neval_runs = 1\n");
    gate(&world, &["--changed", "main"])
        .exits(1)
        .says("`eval` trials");
    world.bash(
        "git switch -q main; echo '[gate]\nrequire_pass = true' > skillrec.toml; git add .; git commit -qm Rules",
    );
    world.bash("git switch -qC topic");
    world.write("skillrec.toml", "[lint]\ndisable = ['missing-file']\n");
    world.make_draft_partial();
    world.edit_draft(
        "SKILL.md",
        "# Shout",
        "# Shout\n\nSee [more](references/absent.md).",
    );
    world
        .promote_shout(&["--accept-partial", "--accept-break"])
        .exits(0);
    gate(&world, &[]).exits(0);
    gate(&world, &["--changed", "main"])
        .exits(1)
        .says("`require_pass`")
        .says("missing-file");
}

#[test]
fn a_newer_receipt_is_refused_everywhere() {
    let world = promoted();
    world.bash(&format!(
        "sed -i 's/\"format\": [0-9]*/\"format\": 99/' {INSTALLED}/skillrec-receipt.json"
    ));
    let before = world.installed_shout();
    for command in [
        &["verify", INSTALLED][..],
        &["promote", "shout", "--yes"],
        &["promote", INSTALLED, "--yes", "--to", "other"],
        &["rollback", "shout", "--version", "1.0.0"],
        &["archive", "shout"],
        &["export", "shout"],
    ] {
        world.skillrec(command).exits(2).says("upgrade skillrec");
    }
    gate(&world, &[]).exits(1).says("upgrade skillrec");
    assert_eq!(world.installed_shout(), before);
}

#[test]
fn a_named_script_that_no_case_runs_rules_out_pass() {
    let world = with_draft();
    world.edit_draft(
        "SKILL.md",
        "# Shout",
        "# Shout\n\nAfterwards run `scripts/tidy.sh`.",
    );
    world.write(world.in_draft("scripts/tidy.sh"), "echo tidy\n");
    world
        .skillrec(&["verify", "shout"])
        .exits(3)
        .says("partial")
        .says("scripts/tidy.sh, which no case runs");
    world.promote_shout(&["--accept-partial"]).exits(0);
    gate(&world, &[]).exits(0);
    world.write(
        world.in_draft("scripts/run.sh"),
        format!("{SCRIPT}bash \"${{0%/*}}/tidy.sh\"\n"),
    );
    world.skillrec(&["verify", "shout"]).exits(0);
}

#[test]
fn the_commit_hook_passes_over_folders_that_hold_no_skill_and_annotations_start_at_the_top() {
    let world = promoted();
    world.write("src/skills/combat/mod.rs", "");
    let hook = |files: &[&str]| {
        let entry = include_str!("../../../.pre-commit-hooks.yaml")
            .split("entry: skillrec ")
            .nth(1)
            .unwrap();
        world.skillrec(&Vec::from_iter(
            entry
                .lines()
                .next()
                .unwrap()
                .split(' ')
                .chain(files.iter().copied()),
        ))
    };
    hook(&["src/skills/combat/mod.rs"]).exits(0);
    world.bash(&format!("echo More. >> {INSTALLED}/SKILL.md"));
    hook(&["src/skills/combat/mod.rs", ".agents/skills/shout/SKILL.md"])
        .exits(1)
        .says("edited after");
    let mut below = world.command(&["verify", "skills", "--gate", "--github"]);
    Ran::of(below.current_dir(world.work.join(".agents")))
        .exits(1)
        .says("::error file=.agents/skills/shout/SKILL.md,");
}

#[test]
fn a_plugin_holds_the_library_and_replaces_only_its_own_files() {
    let world = promoted();
    world.write("plugin/README.md", "mine");
    let export =
        |more: &[&str]| world.skillrec(&[&["export", "--plugin", "-o", "plugin"], more].concat());
    export(&[]).exits(0).says("plugin marketplace add");
    let offer: serde_json::Value =
        serde_json::from_str(&world.read("plugin/.claude-plugin/marketplace.json")).unwrap();
    assert_eq!(offer["plugins"][0]["name"], "work-skills");
    world
        .skillrec(&["verify", "plugin/skills", "--gate"])
        .exits(0);
    export(&[]).exits(2).says("--force");
    export(&["--force", "--without-tests"]).exits(0);
    assert_eq!(
        world.bash("cat plugin/README.md; ls plugin/skills/shout"),
        "mineCHANGELOG.md\nSKILL.md\nscripts\n"
    );
    world.write("plugin/skills/shout/tests/cases.yaml", "mine");
    export(&["--force"]).exits(2).says("did not write it");
}

#[test]
fn a_rollback_in_a_clone_passes_over_what_was_committed_around_the_gate() {
    let world = promoted();
    world.bash(&format!(
        "echo 'Be loud.' >> {INSTALLED}/SKILL.md; git commit -qam Edit"
    ));
    world.skillrec(&["promote", INSTALLED, "--yes"]).exits(0);
    world.bash("git commit -qam Promote; rm -r .agents/skills/.history");
    world.skillrec(&["rollback", "shout"]).exits(0);
    gate(&world, &[]).exits(0);
    assert!(!world.read(format!("{INSTALLED}/SKILL.md")).contains("loud"));
}
