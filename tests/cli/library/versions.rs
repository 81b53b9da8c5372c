//! Updates, rollbacks, removal and export.

use std::io::Read;

use super::*;

#[track_caller]
fn promoted_as(world: &World, flags: &[&str]) -> String {
    world
        .promote_shout(&[flags, &["--json"]].concat())
        .exits(0)
        .json()["version"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn the_version_follows_what_changed() {
    let world = with_draft();
    assert_eq!(promoted_as(&world, &[]), "1.0.0");
    let first = world.installed_shout();
    world
        .promote_shout(&[])
        .exits(0)
        .says("already has these files");
    assert_eq!(world.installed_shout(), first);

    world.edit_draft("SKILL.md", "# Shout", "# Shout it");
    assert_eq!(promoted_as(&world, &["-m", "A better title"]), "1.0.1");
    world.edit_draft("scripts/run.sh", "a-z A-Z", "'[:lower:]' '[:upper:]'");
    world
        .promote_shout(&[])
        .exits(0)
        .says("-tr a-z A-Z")
        .says("+tr '[:lower:]'")
        .says("1.1.0 replaces 1.0.1");

    let log = world.read(format!("{INSTALLED}/CHANGELOG.md"));
    let versions: Vec<_> = log
        .lines()
        .filter_map(|line| line.strip_prefix("## ")?.split(' ').next())
        .collect();
    assert_eq!(versions, ["1.1.0", "1.0.1", "1.0.0"]);
    assert!(
        log.contains("- A better title\n- SKILL.md was changed.\n"),
        "{log}"
    );
}

#[test]
fn the_receipt_has_hashes_the_verdict_the_sandbox_and_tool_versions() {
    let mut world = with_draft();
    world.edit_draft("tests/cases.yaml", "steps:", "tools: [tr]\nsteps:");
    world
        .set_env("SKILLREC_SANDBOX", "landlock")
        .promote_shout(&[])
        .exits(0);
    let receipt = skill::Receipt::of(&world.installed_shout())
        .unwrap()
        .unwrap();
    assert_eq!(
        (receipt.verdict.as_str(), receipt.sandbox.as_str()),
        ("pass", "landlock")
    );
    assert_eq!(receipt.checked, skill::digest(&world.in_draft("")).unwrap());
    assert_eq!(
        receipt.files["scripts/run.sh"],
        snapshot::Hash::of(SCRIPT.as_bytes())
    );
    assert_eq!(
        receipt.tools["tr"],
        world.bash("tr --version | head -n 1").trim()
    );
}

#[test]
fn an_update_must_pass_the_installed_cases_or_be_a_major_version() {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    let first = world.installed_shout();
    world.edit_draft("scripts/run.sh", "out.txt", "loud.txt");
    world.edit_draft("tests/cases.yaml", "out.txt", "loud.txt");
    world
        .promote_shout(&[])
        .exits(1)
        .says("fails the installed version's case `normal`")
        .says("--accept-break");
    assert_eq!(world.installed_shout(), first);
    assert_eq!(promoted_as(&world, &["--accept-break"]), "2.0.0");
}

#[test]
fn dropping_the_cases_is_no_way_round_the_installed_ones() {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    std::fs::remove_dir_all(world.in_draft("tests")).unwrap();
    world.edit_draft("scripts/run.sh", "A-Z", "B-Z");
    world
        .promote_shout(&["--accept-unverified"])
        .exits(1)
        .says("--accept-break");
}

#[test]
fn growth_of_more_than_30_percent_is_a_warning() {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    for (added, warnings) in [(SKILL_MD.len() / 5, 0), (SKILL_MD.len() * 2 / 3, 1)] {
        world.write(
            world.in_draft("SKILL.md"),
            format!("{SKILL_MD}{}", "a".repeat(added)),
        );
        let result = world
            .promote_shout(&["--dry-run", "--json"])
            .exits(0)
            .json();
        assert_eq!(
            result["warnings"].to_string().matches("grows by").count(),
            warnings
        );
    }
}

#[test]
fn rollback_restores_each_version_byte_for_byte() {
    let world = with_draft();
    world.bash(&format!(
        "chmod +x {}",
        world.in_draft("scripts/run.sh").display()
    ));
    let mut versions = Vec::new();
    for step in 0..3 {
        world.write(
            world.in_draft(&format!("assets/{step}.bin")),
            [0, 255, step],
        );
        world.promote_shout(&[]).exits(0);
        versions.push(world.installed_shout());
    }
    for earlier in [1, 0] {
        world.skillrec(&["rollback", "shout"]).exits(0);
        assert_eq!(world.installed_shout(), versions[earlier]);
    }
    world
        .skillrec(&["rollback", "shout"])
        .exits(2)
        .says("an earlier version")
        .says("--version");
    world
        .skillrec(&["rollback", "shout", "--version", "1.2.0"])
        .exits(0);
    assert_eq!(world.installed_shout(), versions[2]);
    assert_eq!(
        world.bash("find . -name SKILL.md"),
        "./.agents/skills/shout/SKILL.md\n"
    );

    world.skillrec(&["rollback", "shout"]).exits(0);
    assert_eq!(
        promoted_as(&world, &[]),
        "1.3.0",
        "a number is never given twice"
    );
}

#[test]
fn edits_by_hand_can_be_undone_and_are_never_lost() {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    let promoted = world.installed_shout();
    world.write(format!("{INSTALLED}/notes.md"), "mine");
    let edited = world.installed_shout();
    world
        .skillrec(&["rollback", "shout"])
        .exits(0)
        .says("--version 1.0.0+edited");
    assert_eq!(world.installed_shout(), promoted);
    world
        .skillrec(&["rollback", "shout", "--version", "1.0.0+edited"])
        .exits(0);
    assert_eq!(world.installed_shout(), edited);

    world
        .promote_shout(&[])
        .exits(0)
        .says("notes.md was edited by hand");
    world.skillrec(&["rollback", "shout"]).exits(0);
    assert_eq!(world.installed_shout(), edited);
}

#[test]
fn a_damaged_history_restores_nothing() {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    world.edit_draft("SKILL.md", "# Shout", "# Two");
    world.promote_shout(&[]).exits(0);
    let second = world.installed_shout();
    world.bash("cd .agents/skills/.history/shout; cp *_1.0.1_* *_1.0.0_*");
    world
        .skillrec(&["rollback", "shout"])
        .exits(2)
        .says("is damaged");
    assert_eq!(world.installed_shout(), second);
}

#[test]
fn a_removal_from_the_users_library_is_undone_link_and_all() {
    let world = with_draft();
    world.promote_shout(&["--user"]).exits(0);
    assert_eq!(world.workspace_paths(), "");
    library::Library::of_agents(&world.home)
        .remove("shout")
        .unwrap();
    assert_eq!(
        world.bash("find ~/.agents/skills ~/.claude/skills -mindepth 1 -maxdepth 1 -name '[!.]*'"),
        ""
    );
    world.skillrec(&["rollback", "shout", "--user"]).exits(0);
    assert_eq!(
        world.read(world.home.join(".claude/skills/shout/scripts/run.sh")),
        SCRIPT
    );
}

#[test]
fn agent_folders_that_are_linked_already_get_no_second_link() {
    for link in [
        "mkdir -p .agents/skills .claude; ln -s ../.agents/skills .claude",
        "mkdir -p .claude/skills .agents; ln -s ../.claude/skills .agents",
    ] {
        let world = with_draft();
        world.bash(link);
        world.promote_shout(&[]).exits(0);
        assert_eq!(world.read(".claude/skills/shout/scripts/run.sh"), SCRIPT);
        assert_eq!(world.bash("find . -type l | wc -l"), "1\n");
    }
}

#[test]
fn export_writes_a_zip_rooted_at_the_name() {
    let world = with_draft();
    world.promote_shout(&[]).exits(0);
    world.skillrec(&["export", "shout"]).exits(0);
    let mut zip =
        zip::ZipArchive::new(std::fs::File::open(world.work.join("shout.skill")).unwrap()).unwrap();
    let mut script = String::new();
    zip.by_name("shout/scripts/run.sh")
        .unwrap()
        .read_to_string(&mut script)
        .unwrap();
    assert_eq!(
        (script.as_str(), zip.len()),
        (SCRIPT, world.installed_shout().0.len())
    );

    world.skillrec(&["export", "shout"]).exits(2).says("exists");
    assert_eq!(
        world.json(&["export", "shout", "--without-tests", "-o", "lean.skill"])["files"],
        3
    );
    world.write(format!("{INSTALLED}/scripts/run.sh"), "edited");
    world
        .skillrec(&["export", "shout", "-o", "new.skill"])
        .exits(2)
        .says("edited: scripts/run.sh");
    world
        .skillrec(&["export", "../shout"])
        .exits(2)
        .says("not the name of a skill");
}

#[test]
fn a_skill_saved_on_windows_is_promoted_with_its_line_ends() {
    let world = with_draft();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    world.write(world.in_draft("SKILL.md"), windows(SKILL_MD));
    world.write(world.in_draft("tests/cases.yaml"), windows(CASES));
    world.promote_shout(&[]).exits(0).says("byte order mark");
    let expected =
        windows(&SKILL_MD.replace("\n---\n", "\nmetadata:\n  version: \"1.0.0\"\n---\n"));
    assert_eq!(world.read(format!("{INSTALLED}/SKILL.md")), expected);
}

#[test]
fn the_undo_that_promote_prints_undoes_the_promotion_and_nothing_else() {
    let world = with_draft();
    let ran = world.promote_shout(&["--to", "my skills"]).exits(0);
    let undo = ran
        .stdout
        .lines()
        .find_map(|line| line.strip_prefix("To undo: skillrec"))
        .unwrap();
    world.bash(&format!("'{}'{undo}", world.binary.display()));
    assert!(!world.work.join("my skills/shout").exists());
    assert_eq!(world.read(world.in_draft("SKILL.md")), SKILL_MD);
}
