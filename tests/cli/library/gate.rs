//! Each refusal of the gate, and what it shows before it asks.

use super::*;

/// The checks that refuse the draft. Nothing may have been installed.
#[track_caller]
fn refusals(world: &World, flags: &[&str], code: i32) -> Vec<String> {
    let result = world
        .promote_shout(&[flags, &["--json"]].concat())
        .exits(code)
        .json();
    assert_eq!(result["result"], "refused");
    assert!(!world.work.join(".agents").exists() && !world.work.join(".claude").exists());
    let line = |refusal: &serde_json::Value| {
        format!(
            "{}: {}",
            refusal["check"].as_str().unwrap(),
            refusal["reason"].as_str().unwrap()
        )
    };
    result["refusals"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

/// Gives the draft the start state that `script` makes in an empty folder.
fn start_from(world: &World, script: &str) {
    let archive = world.in_draft("tests/start.tar.gz");
    world.bash(&format!(
        "mkdir ../start; cd ../start; {script}; tar czf {} $(ls -A)",
        archive.display()
    ));
    world.edit_draft("tests/cases.yaml", "steps:", "start: start.tar.gz\nsteps:");
}

#[test]
fn a_refusal_has_all_its_reasons_at_once() {
    let world = with_draft();
    world.edit_draft("SKILL.md", "# Shout", "See [more](references/more.md).");
    world.edit_draft("scripts/run.sh", "A-Z", "B-Z");
    world.write(world.in_draft("assets/notes.txt"), token());
    world.write("skillrec.toml", "[gate]\neval_runs = 10\n");
    let refused = refusals(&world, &[], 1);
    let checks: Vec<_> = refused
        .iter()
        .map(|line| line.split(':').next().unwrap())
        .collect();
    assert_eq!(
        checks,
        ["lint", "secret", "verify", "policy"],
        "{refused:#?}"
    );
    let ran = world
        .promote_shout(&[])
        .exits(1)
        .says("for 4 reasons")
        .says("missing-file");
    assert!(!format!("{ran:?}").contains(&token()));
}

#[test]
fn a_lint_rule_can_be_turned_off_but_the_secret_scan_cannot() {
    let world = with_draft();
    world.edit_draft("SKILL.md", "name: shout", "name: shout\nflavour: loud");
    assert_eq!(refusals(&world, &[], 1).len(), 1);
    world.write(
        "skillrec.toml",
        "[lint]\ndisable = ['unknown-key', 'secret']\n",
    );
    world.promote_shout(&["--dry-run"]).exits(0);
    world.write(world.in_draft("assets/notes.txt"), token());
    assert_eq!(
        refusals(&world, &[], 1),
        ["secret: assets/notes.txt:1: a secret (GitHub token)"]
    );
}

#[test]
fn a_secret_that_only_git_history_holds_is_found() {
    let world = with_draft();
    start_from(
        &world,
        &format!(
            "git init -q; echo {} >k; git add k; git commit -qm a; git rm -q k; git commit -qm b; git gc -q",
            token()
        ),
    );
    assert_eq!(
        refusals(&world, &[], 1),
        ["secret: tests/start.tar.gz > history of .git > k:1: a secret (GitHub token)"]
    );
}

#[test]
fn a_secret_cannot_come_in_through_the_changelog() {
    let world = with_draft();
    world
        .promote_shout(&["--message", &token()])
        .exits(2)
        .says("holds a secret");
    assert_eq!(world.workspace_paths(), "");
}

#[test]
fn it_lists_the_users_files_and_flags_those_that_deserve_a_look() {
    let world = with_draft();
    start_from(
        &world,
        "git init -q; echo '*.log' >.gitignore; echo a >plain.txt; echo b >old.txt; git add -A; git commit -qm a; \
         git rm -q old.txt; git commit -qm b; mkdir sub; echo c >sub/debug.log; \
         printf 'name,salary\\nA,1\\n' >staff.csv; zip -qm staff.zip staff.csv",
    );
    world.write(world.in_draft("tests/home/Downloads/x.csv"), "1,2\n");
    world.edit_draft("tests/cases.yaml", "steps:", "home: home\nsteps:");

    let result = world
        .promote_shout(&["--dry-run", "--json"])
        .exits(0)
        .json();
    let carried = result["carried"].as_array().unwrap();
    let flags = |place: &str| match carried.iter().find(|file| file["place"] == place) {
        Some(file) => file["flags"].to_string(),
        None => panic!("{place} is not in {carried:#?}"),
    };
    assert_eq!(flags("tests/start.tar.gz > plain.txt"), "[]");
    assert_eq!(
        flags("tests/start.tar.gz > history of .git > plain.txt"),
        "[]"
    );
    assert_eq!(
        flags("tests/start.tar.gz > history of .git > commits and tags"),
        "[]"
    );
    assert_eq!(
        flags("tests/start.tar.gz > sub/debug.log"),
        r#"["ignored by git"]"#
    );
    assert_eq!(
        flags("tests/start.tar.gz > history of .git > old.txt"),
        r#"["only in git's history"]"#
    );
    assert_eq!(
        flags("tests/start.tar.gz > staff.zip > staff.csv"),
        r#"["looks personal: columns about people"]"#
    );
    assert_eq!(
        flags("tests/home/Downloads/x.csv"),
        r#"["from outside the workspace"]"#
    );
    world
        .terminal(&["promote", "shout"])
        .expect("staff.zip > staff.csv")
        .expect("[y/N]");
}

#[test]
fn data_that_a_repository_above_the_workspace_ignores_is_flagged() {
    let world = World::new();
    world.bash("git init -q ..; echo /work/private.csv >../.gitignore; echo a >private.csv; echo b >open.csv");
    world.record(
        "join",
        "Join the two lists",
        &["cat private.csv open.csv > all.csv"],
    );
    world.skillrec(&["draft", "join", "--offline"]).exits(0);
    let result = world.json(&["promote", "join", "--dry-run"]);
    let ignored = result["carried"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|file| file["flags"][0] == "ignored by git");
    assert_eq!(
        ignored.map(|file| &file["place"]).collect::<Vec<_>>(),
        ["tests/start.tar.gz > private.csv"]
    );
}

#[test]
fn a_public_library_refuses_private_names() {
    let mut world = with_draft();
    world.set_env("USER", "mkeller");
    start_from(
        &world,
        "echo 'db1.prod.internal 10.4.0.7 owner=mkeller' >hosts",
    );
    world.promote_shout(&["--dry-run"]).exits(0);
    world.write(
        "skillrec.toml",
        "[gate]\npublic = true\npublishable = ['10.4.0.7']\n",
    );
    let start = "policy: the library is public, and tests/start.tar.gz > hosts has the";
    assert_eq!(
        refusals(&world, &[], 1),
        [
            format!("{start} private host name db1.prod.internal"),
            format!("{start} user name mkeller")
        ]
    );
}

#[test]
fn a_skill_without_cases_needs_its_own_flag() {
    let world = with_draft();
    std::fs::remove_dir_all(world.in_draft("tests")).unwrap();
    assert_eq!(
        refusals(&world, &["--accept-partial"], 3),
        ["unverified: it is unverified: it has no tests/cases.yaml"]
    );
    let by_path = world.in_draft("").display().to_string();
    world
        .skillrec(&["promote", &by_path, "--yes", "--accept-unverified"])
        .exits(0);
    assert!(
        world
            .read(format!("{INSTALLED}/skillrec-receipt.json"))
            .contains(r#""verdict": "unverified""#)
    );
}

#[test]
fn policy_can_forbid_a_partial_whatever_the_flags() {
    let world = with_draft();
    world.make_draft_partial();
    world.write(
        world.store.join("skillrec.toml"),
        "[gate]\nrequire_pass = true\n",
    );
    world.write("skillrec.toml", "[gate]\nrequire_pass = false\n");
    assert!(refusals(&world, &["--accept-partial"], 1)[0].contains("require_pass"));
}

#[test]
fn policy_can_ask_for_steady_replays() {
    let world = with_draft();
    world.write("skillrec.toml", "[gate]\nreplays = 20\n");
    assert_eq!(
        world
            .promote_shout(&["--dry-run", "--json"])
            .exits(0)
            .json()["verification"]["cases"][0]["runs"],
        20
    );
    world.edit_draft("scripts/run.sh", "tr a-z", "((RANDOM % 4)) || tr a-z");
    assert_eq!(
        refusals(&world, &[], 1),
        ["verify: verification failed in case `normal`"]
    );
}

#[test]
fn what_is_not_a_skill_of_ours_is_never_replaced() {
    let world = with_draft();
    for (foreign, cause) in [
        (
            ".claude/skills/shout/SKILL.md",
            "another skill with this name",
        ),
        (
            ".agents/skills/shout/notes.txt",
            "a folder with no SKILL.md",
        ),
        (".agents/skills/shout/.git/HEAD", "a git repository"),
    ] {
        world.write(foreign, "mine");
        world.promote_shout(&[]).exits(2).says(cause);
        assert_eq!(world.read(foreign), "mine");
        world.bash("rm -rf .agents .claude");
    }
}

#[test]
fn a_link_in_a_draft_is_not_followed_into_the_library() {
    let world = with_draft();
    std::os::unix::fs::symlink(world.home.join(".bashrc"), world.in_draft("notes")).unwrap();
    world.promote_shout(&[]).exits(2).says("not a plain file");
}

#[test]
fn policy_can_ask_for_good_trials_of_these_very_files() {
    let world = with_draft();
    let digest = skill::digest(&world.in_draft("")).unwrap();
    let results = serde_json::json!({"version": 1, "digest": digest, "model": "a/b", "record": [true, false, true, true]});
    world.write(
        world.store.join("drafts/shout.eval.json"),
        results.to_string(),
    );
    world.write("skillrec.toml", "[gate]\neval_runs = 3\neval_score = 0.8\n");
    let refused = refusals(&world, &[], 1);
    assert!(
        refused[0].ends_with("there are 2") && refused[1].ends_with("3 of 4 trials succeeded"),
        "{refused:?}"
    );
    world.write(
        "skillrec.toml",
        "[gate]\neval_runs = 2\neval_score = 0.75\n",
    );
    world.promote_shout(&["--dry-run"]).exits(0);
    world.edit_draft("SKILL.md", "# Shout", "# Yell");
    assert!(refusals(&world, &[], 1)[0].ends_with("these files have had none"));
}

#[test]
fn a_rejected_draft_is_refused() {
    let world = with_draft();
    world
        .skillrec(&["reject", "shout", "--reason", "too loud"])
        .exits(0);
    assert_eq!(
        refusals(&world, &[], 1),
        ["review: it was rejected: too loud"]
    );
}

#[test]
fn a_clone_cannot_declare_secrets_harmless_without_consent() {
    let world = with_draft();
    world.write(world.in_draft("assets/notes.txt"), token());
    world.write("skillrec.toml", "[secrets]\npatterns = ['!ghp_.+']\n");
    world
        .promote_shout(&[])
        .exits(1)
        .says("skillrec config trust");
    world.skillrec(&["config", "trust", "--yes"]).exits(0);
    world.promote_shout(&[]).exits(0);
}
