//! `draft --propose`: a skill that someone else wrote is wrapped, judged and kept.

use serde_json::json;

use super::*;

const SORT: &str = r#"import sys
path = sys.argv[2]
lines = open(path).readlines()
open(path, "w").close()
assert "rotten\n" not in lines
open(path, "w").writelines(sorted(lines))
"#;

/// Writes a proposal with this script, and gives its folder.
pub(super) fn proposal(world: &World, run: &str, script: &str, inputs: &[(&str, &str)]) -> String {
    let inputs = inputs
        .iter()
        .map(|(flag, recorded)| json!({"flag": flag, "recorded": recorded}));
    let manifest =
        json!({"version": 2, "run": [run, "scripts/task"], "inputs": Vec::from_iter(inputs)});
    world.write("../mine/scripts/task", script);
    world.write("../mine/skillrec.json", manifest.to_string());
    "../mine".to_owned()
}

fn sorted_fruit() -> World {
    let world = World::new();
    world.write("fruit.txt", "pear\napple\n");
    world.record("task", "Sort the fruit", &["sort -o fruit.txt fruit.txt"]);
    world
}

#[test]
fn a_script_is_wrapped_described_kept_and_promoted_with_its_author() {
    let world = sorted_fruit();
    let folder = proposal(&world, "python3", SORT, &[("--list", "fruit.txt")]);
    Draft::of(&world, "task", &["--propose", &folder], "pass");
    world.bash("rm -r ../mine");
    let draft = Draft::of(&world, "task", &["--force"], "pass");
    assert_eq!(draft.read("scripts/task"), SORT);
    let manifest: Value = serde_json::from_str(&draft.read("skillrec.json")).unwrap();
    assert_eq!(manifest["needs"]["tools"], json!(["python3"]));
    assert_eq!(manifest["steps"][0]["writes"], json!(["fruit.txt"]));

    world.write("more.txt", "rotten\nfig\n");
    draft
        .run(&world, &["--list", "more.txt", "--dry-run"])
        .exits(0);
    draft.run(&world, &["--list", "more.txt"]).exits(1);
    draft.run(&world, &[]).exits(2).says("--list");
    assert_eq!(world.read("more.txt"), "rotten\nfig\n");
    world.write("more.txt", "plum\nfig\n");
    draft.follow(&world, &[("LIST", "more.txt")], "").exits(0);
    assert_eq!(world.read("more.txt"), "fig\nplum\n");

    world.skillrec(&["promote", "task", "--yes"]).exits(0);
    assert!(
        world
            .read(".agents/skills/task/skillrec-receipt.json")
            .contains(r#""author": "the proposer""#)
    );
    world.skillrec(&["verify", "--here"]).exits(0);

    world.write("next.txt", "b\na\n");
    world.record("again", "Sort the fruit", &["sort -o next.txt next.txt"]);
    let next = Draft::of(&world, "again", &["--as", "task", "--force"], "pass");
    assert_eq!(
        (next.read("scripts/task"), next.parameters()),
        (SORT.to_owned(), vec!["--list next.txt".to_owned()])
    );
}

#[test]
fn a_next_version_that_needs_another_script_keeps_the_words_and_the_flags() {
    let world = sorted_fruit();
    let folder = proposal(&world, "python3", SORT, &[("--list", "fruit.txt")]);
    world.write(
        "../mine/SKILL.md",
        "---\nname: task\ndescription: Sorts. Use when asked to.\n---\n\nThe printer needs it.\n",
    );
    Draft::of(&world, "task", &["--propose", &folder], "pass");
    world.skillrec(&["promote", "task", "--yes"]).exits(0);

    world.write("next.txt", "b\na\nb\n");
    world.record("again", "Sort the fruit", &["sort -u -o next.txt next.txt"]);
    world
        .skillrec(&["draft", "again", "--as", "task", "--force"])
        .says("the installed script does not do this recording");
    let page = world.read(world.store.join("drafts/task/SKILL.md"));
    assert!(
        page.contains("The printer needs it.") && page.contains("`--list`"),
        "{page}"
    );
}

#[test]
fn a_draft_that_was_edited_in_place_is_proposed_as_it_stands() {
    let world = sorted_fruit();
    let path = Draft::of(&world, "task", &[], "pass").path;
    let folder = path.to_str().unwrap();
    world.bash(&format!("cd '{folder}'; sed -i 's/sort -o/sort -s -o/' scripts/run.sh; echo 'The printer needs it.' >> SKILL.md"));
    world
        .skillrec(&["draft", "task"])
        .exits(2)
        .says("--propose");
    Draft::of(&world, "task", &["--propose", folder], "pass");
    let draft = Draft::of(&world, "task", &["--force"], "pass");
    assert!(
        draft.read("scripts/run.sh").contains("sort -s -o")
            && draft.read("skillrec.json").contains("sort -s -o")
    );
    assert!(draft.read("SKILL.md").contains("The printer needs it."));

    let built_in = Draft::of(&world, "task", &["--undo", "proposal"], "pass");
    assert!(!built_in.read("scripts/run.sh").contains("sort -s"));
}

#[test]
fn what_is_no_proposal_is_refused_with_what_to_do() {
    let world = sorted_fruit();
    world.write("../answer.json", r#"{"title": "Sort"}"#);
    world
        .skillrec(&["draft", "task", "--propose", "../answer.json"])
        .exits(2)
        .says("to upgrade");
    world.write("../mine/scripts/task.py", SORT);
    world
        .skillrec(&["draft", "task", "--propose", "../mine"])
        .exits(2)
        .says("nothing runs scripts/task.py");
}

#[test]
fn a_step_without_a_cassette_is_mocked_where_the_script_calls_it() {
    let world = World::new();
    world.bash("git init -q --bare ../remote; git init -q -b main; echo 1 > n; git add n; git commit -qm One; git remote add origin ../remote");
    world.record(
        "task",
        "Count up and publish",
        &[
            "echo x >> n",
            "git commit -qam Count",
            "git push origin main",
        ],
    );
    let pushed = world.bash("git -C ../remote rev-parse main");
    let script = "set -e; echo x >> n; git commit -qam Count; git push origin main\n";
    let folder = proposal(&world, "bash", script, &[]);
    let draft = Draft::of(&world, "task", &["--propose", &folder], "partial");
    draft.run(&world, &[]).exits(3);
    assert_eq!(world.bash("git -C ../remote rev-parse main"), pushed);

    proposal(
        &world,
        "bash",
        &script.replace("; git push origin main", ""),
        &[],
    );
    Draft::of(&world, "task", &["--propose", &folder], "fail");
}

#[test]
fn json_that_a_script_prints_before_it_hands_over_reaches_the_agent() {
    let world = sorted_fruit();
    let script = r#"[ "$1" = --written ] && exit
printf '{\n  "issue": "unsorted"\n}\n{"task": "Sort fruit.txt.", "then": "--written"}\n'; exit 4"#;
    let folder = proposal(&world, "bash", script, &[]);
    let draft = Draft::of(&world, "task", &["--propose", &folder], "partial");
    let ran = draft.run(&world, &[]).exits(4).says("fruit.txt. Then");
    assert!(
        ran.json()["data"]["facts"]
            .as_str()
            .unwrap()
            .contains("unsorted")
    );
}
