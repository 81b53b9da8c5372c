//! What every script offers, and what it does when it cannot finish.

use serde_json::json;

use super::{Draft, fingerprint, next_week};
use crate::support::{Ran, World};

#[test]
fn the_standard_flags_work_and_a_failure_leaves_the_folder_as_it_was() {
    let world = World::new();
    let commands = [
        "mkdir out",
        "jq -r '.[]' in.json | sort > out/list.txt",
        "wc -l < out/list.txt # keep",
    ];
    let draft = Draft::recorded(
        &world,
        r#"echo '["b","a"]' > in.json"#,
        "List the items",
        &commands,
        "pass",
    );
    draft.assert_well_formed(&world);

    next_week(&world, r#"echo '["x"]' > in.json; echo '[' > bad.json"#);
    let before = fingerprint(&world);
    draft.run(&world, &["--help"]).exits(0).says("--input FILE");
    draft.run(&world, &["--dry-run"]).exits(0).says("jq -r");
    draft
        .run(&world, &["--nosuch"])
        .exits(2)
        .says("unknown argument");
    draft
        .run(&world, &["--input", "gone"])
        .exits(2)
        .says("gone does not exist");
    draft
        .run(&world, &["--output", "in.json"])
        .exits(2)
        .says("would be overwritten");
    assert_eq!(
        draft
            .run(&world, &["--input=bad.json", "--json"])
            .exits(1)
            .json()["step"],
        2
    );
    assert_eq!(fingerprint(&world), before);
    let done = draft
        .run(&world, &["--json", "--output", "new \"dir\"/a\\b"])
        .exits(0)
        .json();
    assert_eq!(
        done,
        json!({"status": "ok", "outputs": ["new \"dir\"/a\\b"], "answer": "1"})
    );
    Ran::of(
        world
            .program("bash")
            .arg("scripts/run.sh")
            .current_dir(&draft.path),
    )
    .exits(2)
    .says("not inside the skill");
}

#[test]
fn a_second_run_neither_cuts_nor_doubles_what_the_task_appends_to() {
    let world = World::new();
    let commands = [
        "mkdir out",
        "cat part >> out/all",
        "cat part >> out/all",
        "cat part >> history",
    ];
    let draft = Draft::recorded(&world, "echo a > part", "Collect", &commands, "pass");
    draft
        .run(&world, &[])
        .exits(2)
        .says("out/all exists already");
    world.bash("rm out/all");
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.bash("cat out/all history"), "a\na\na\na\n");
}

#[test]
fn a_second_run_refuses_to_double_a_database() {
    let world = World::new();
    let draft = Draft::recorded(
        &world,
        "printf 'n\\n1\\n' > a.csv",
        "Load",
        &["sqlite3 a.db '.import --csv a.csv t'"],
        "pass",
    );
    draft.run(&world, &[]).exits(2).says("a.db exists already");
    assert!(
        draft
            .read("SKILL.md")
            .contains("A second run with the same values stops")
    );
}

#[test]
fn a_guard_stops_the_script_and_has_an_error_case() {
    let world = World::new();
    let setup = "git init -q; seq 2 > a; git add a; git commit -qm Start";
    let draft = Draft::recorded(
        &world,
        setup,
        "Export",
        &["git diff --quiet", "sort a > out"],
        "pass",
    );
    assert!(
        draft.cases().contains(&"failing-check-1"),
        "{:?}",
        draft.cases()
    );
    world.bash("rm out; echo 3 >> a");
    draft.run(&world, &[]).exits(1).says("step 1");
    assert!(!world.work.join("out").exists());
}

#[test]
fn a_cured_failure_is_a_gotcha_and_a_typo_is_not() {
    let world = World::new();
    let setup = "echo '#include <math.h>\nint main(int n) { return sqrt(n) > 1; }' > root.c";
    let commands = [
        "gcc rot.c -o root",
        "gcc root.c -o root",
        "gcc root.c -o root -lm",
    ];
    let document = Draft::recorded(&world, setup, "Build it", &commands, "pass").read("SKILL.md");
    let gotchas = document.split("## Gotchas\n\n").nth(1).unwrap();
    assert!(
        gotchas.starts_with("- Step 1 needs `-lm`.") && gotchas.lines().count() == 1,
        "{gotchas}"
    );
}

#[test]
fn a_long_task_keeps_its_skill_file_short() {
    let world = World::new();
    let commands: Vec<String> = (0..70)
        .map(|n| format!("echo {n} > part-number-{n}.txt"))
        .collect();
    world.record(
        "task",
        "Write the parts",
        &commands.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    let draft = Draft::of(&world, "task", &["--budget", "0"], "partial");
    draft.assert_well_formed(&world);
    assert!(draft.read("references/example.md").contains("echo 69"));
}

#[test]
fn a_task_that_uses_its_inputs_up_spares_its_results_and_runs_again_on_new_ones() {
    let world = World::new();
    let commands = [
        "cat *.log | sort > all.txt",
        "tar czf logs.tgz *.log",
        "rm *.log",
    ];
    let draft = Draft::recorded(
        &world,
        "echo old > a.log",
        "Archive the logs",
        &commands,
        "pass",
    );
    let before = fingerprint(&world);
    draft.run(&world, &[]).exits(2).says("no file matches");
    assert_eq!(fingerprint(&world), before);
    world.write("b.log", "new\n");
    draft.run(&world, &[]).exits(2).says("must not replace it");
    world.bash("mkdir old; mv all.txt logs.tgz old");
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.read("all.txt"), "new\n");
}

#[test]
fn an_output_whose_name_is_worked_out_is_given_as_a_pattern_and_found_next_time() {
    let world = World::new();
    let commands = [
        "cp notes \"notes $(cat VERSION).txt\"",
        "cp notes old-0.9.txt",
    ];
    let draft = Draft::recorded(
        &world,
        "echo a > notes; echo 1.2.0 > VERSION",
        "File the notes",
        &commands,
        "pass",
    );
    draft.assert_well_formed(&world);
    let document = draft.read("SKILL.md");
    assert!(
        document.contains("`NOTES_FILE *.txt`") && document.contains("old-0.9.txt"),
        "{document}"
    );
    assert!(!document.contains("1.2.0"), "{document}");

    world.bash("echo 1.10.0 > VERSION; touch -d yesterday notes?1.2.0.txt");
    draft
        .run(&world, &["--json"])
        .exits(0)
        .says(r#""outputs": ["notes 1.10.0.txt", "old-0.9.txt"]"#);
}

#[test]
fn each_step_shows_its_command_with_the_flags_and_what_it_was_seen_to_do() {
    let setup = "mkdir inbox; touch inbox/a.txt inbox/b.txt; printf 'id\\n1\\n' > orders.csv";
    let commands = [
        "sqlite3 shop.db '.import --csv orders.csv orders'",
        r#"for f in inbox/*.txt; do mv "$f" "${f%.txt}.md"; done"#,
        "cd inbox",
        "ls *.md | tee ../index.txt",
        "sed -i s/a/c/ ../index.txt",
    ];
    let document =
        Draft::recorded(&World::new(), setup, "Tidy up", &commands, "pass").read("SKILL.md");
    for title in [
        "1. `sqlite3 SHOP_FILE '.import --csv INPUT orders'` Reads `INPUT`; creates `SHOP_FILE`.",
        "moves `INPUT_DIR/*.txt`",
        "5. `sed -i s/a/c/ ../index.txt` Changes `index.txt`.",
    ] {
        assert!(document.contains(title), "{title} is not in\n{document}");
    }
}
