//! The plan: the user overrules, and is verified like anything else.

use super::Draft;
use crate::support::World;

#[test]
fn marks_and_notes_work_in_every_shell() {
    for shell in ["/bin/bash", "/usr/bin/zsh", "/usr/bin/fish"] {
        let mut world = World::new();
        world.set_env("SHELL", shell);
        let commands = [
            "# order matters",
            "cp a mine # drop",
            "sort a > b",
            "cat b # keep",
        ];
        let draft = Draft::recorded(&world, "seq 2 > a", "Sort", &commands, "pass");
        assert_eq!(draft.kept(), [3, 4], "{shell}");
        assert!(draft.read("SKILL.md").contains("order matters"), "{shell}");
        assert_eq!(draft.run(&world, &[]).exits(0).stdout, "1\n2\n");
    }
}

#[test]
fn flags_and_edits_of_the_plan_survive_redrafting() {
    let world = World::new();
    Draft::recorded(
        &world,
        "seq 2 > a",
        "Sort",
        &[
            "wc -l < a",
            "sort a > b",
            "echo ok > log",
            "sed s/1/one/ b > c",
        ],
        "pass",
    );
    assert_eq!(
        Draft::of(&world, "task", &["--keep", "1", "--drop", "3"], "pass").kept(),
        [1, 2, 4]
    );
    let plan = world.store.join("recordings/task/plan.toml");
    let edited = world
        .read(&plan)
        .replace("name = \"\"", "name = \"spell\"")
        .replace(
            "\n[parameters]",
            "\n[parameters]\na = \"--numbers\"\nb = \"\"\none = \"--word\"\nabsent = \"--absent\"",
        );
    world.write(&plan, format!("\u{feff}{}", edited.replace('\n', "\r\n")));
    let draft = Draft::of(&world, "task", &[], "pass");
    assert!(
        draft.path.ends_with("spell")
            && draft.report["notes"][0]
                .as_str()
                .unwrap()
                .contains("--absent")
    );
    assert_eq!(
        (draft.kept(), draft.parameters()),
        (
            vec![1, 2, 4],
            vec![
                "--numbers a".into(),
                "--output c".into(),
                "--word one".into()
            ]
        )
    );

    Draft::of(&world, "task", &["--drop", "2"], "fail");
    world
        .skillrec(&["draft", "task", "--keep", "9"])
        .exits(2)
        .says("no step 9");
    world.write(&plan, "keep = [1\n");
    world
        .skillrec(&["draft", "task"])
        .exits(2)
        .says("plan.toml")
        .says("line 1");
}

#[test]
fn the_next_version_keeps_the_flags_and_the_cases_of_the_last() {
    let world = World::new();
    Draft::recorded(
        &world,
        "seq 2 > a.txt",
        "Sort",
        &["sort a.txt > b.out"],
        "pass",
    );
    let plan = world.store.join("recordings/task/plan.toml");
    world.write(
        &plan,
        world
            .read(&plan)
            .replace("\n[parameters]", "\n[parameters]\n\"a.txt\" = \"--list\""),
    );
    Draft::of(&world, "task", &[], "pass");
    world.skillrec(&["promote", "task", "--yes"]).exits(0);
    world.bash("printf '3\\n3\\n' > c.txt");
    world.record("again", "Sort", &["sort c.txt > d.out"]);
    let draft = Draft::of(&world, "again", &["--as", "task"], "pass");
    assert_eq!(draft.parameters(), ["--list c.txt", "--output d.out"]);
    assert!(
        draft.path.ends_with("task") && draft.cases().contains(&"earlier-1-normal"),
        "{:?}",
        draft.cases()
    );
    world.skillrec(&["promote", "task", "--yes"]).exits(0);
}

#[test]
fn a_sample_takes_the_place_of_private_data() {
    let world = World::new();
    Draft::recorded(
        &world,
        "printf 'zelda\\nxavier\\n' > staff.txt",
        "Sort",
        &[
            "cat staff.txt",
            "sort staff.txt > sorted.txt",
            "head -n 1 sorted.txt # keep",
        ],
        "pass",
    );
    world.write(world.root.join("sample.txt"), "bo\nal\n");
    let plan = world.store.join("recordings/task/plan.toml");
    world.write(
        &plan,
        world.read(&plan).replace(
            "\n[samples]",
            &format!(
                "\n[samples]\n\"staff.txt\" = \"{}/sample.txt\"",
                world.root.display()
            ),
        ),
    );
    let draft = Draft::of(&world, "task", &[], "pass");
    let carried = world.bash(&format!(
        "cd {}; find . -type f -exec zcat -f {{}} +",
        draft.path.display()
    ));
    assert!(carried.contains("al\nbo\n") && !carried.contains("xavier"));
}

#[test]
fn a_report_of_version_1_opens_whole() {
    let frozen = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/draft/frozen/v1");
    let report = synthesizer::Report::read(&frozen)
        .unwrap()
        .unwrap()
        .at(std::path::Path::new(""));
    let stored: serde_json::Value =
        serde_json::from_slice(&std::fs::read(frozen.with_extension("json")).unwrap()).unwrap();
    assert_eq!(serde_json::to_value(report).unwrap(), stored);
}
