//! Values that become flags, and values that must not.

use super::{Draft, next_week};
use crate::support::World;

#[test]
fn a_value_stays_right_inside_awk_and_a_heredoc_and_a_path_may_be_awkward() {
    let world = World::new();
    let commands = [
        "cat > big.txt <<'END'\n$over 100\nEND",
        "awk '$1 > 100' orders.txt >> big.txt",
    ];
    let draft = Draft::recorded(
        &world,
        "seq 99 102 > orders.txt",
        "List the orders over 100",
        &commands,
        "pass",
    );
    assert_eq!(
        draft.parameters(),
        ["--input orders.txt", "--output big.txt", "--limit 100"]
    );
    for case in [
        "other-values",
        "another-limit",
        "more-rows",
        "missing-input",
    ] {
        assert!(draft.cases().contains(&case), "{:?}", draft.cases());
    }
    next_week(&world, "seq 4 > './-my $file'");
    draft
        .run(
            &world,
            &["--input", "-my $file", "--output", "a b", "--limit", "2"],
        )
        .exits(0);
    assert_eq!(world.read("a b"), "$over 2\n3\n4\n");
    draft
        .run(
            &world,
            &["--input", "-my $file", "--limit", "1 {system(\"id\")}"],
        )
        .exits(2)
        .says("must be a number");
}

#[test]
fn a_file_that_a_program_finds_by_itself_and_a_number_s_second_meaning_are_no_parameters() {
    let world = World::new();
    let commands = [
        "sort names > sorted",
        "sh count | head -n 2 | tail -n 2 > top",
    ];
    let draft = Draft::recorded(
        &world,
        "seq 5 > names; echo 'cat sorted || true' > count",
        "Keep the first 2",
        &commands,
        "pass",
    );
    assert_eq!(
        draft.parameters(),
        ["--input names", "--output top", "--count 2"]
    );
    assert!(draft.read("scripts/run.sh").contains("tail -n 2"));
}

#[test]
fn the_workspace_path_becomes_relative() {
    let world = World::new();
    let line = format!("sort {0}/parts/* > {0}/all", world.work.display());
    let draft = Draft::recorded(
        &world,
        "mkdir parts; seq 2 > parts/a",
        "Merge",
        &[&line],
        "pass",
    );
    assert_eq!(draft.parameters(), ["--input-dir parts", "--output all"]);
    assert!(
        !world
            .bash(&format!(
                "cat $(find {} -type f -name '*.[ms][dh]')",
                draft.path.display()
            ))
            .contains("skillrec-test-")
    );
}

#[test]
fn a_file_from_outside_is_an_input_and_one_that_was_only_looked_at_is_not_carried() {
    let world = World::new();
    world.write(world.home.join("Downloads/bill.csv"), "rent,5\n");
    world.write(world.home.join("diary.txt"), "private words\n");
    world.write(world.root.join("rates.csv"), "vat,2\n");
    let commands = [
        "cat ~/diary.txt",
        "cp ~/Downloads/bill.csv .",
        "cat bill.csv ../rates.csv > all.csv",
    ];
    let draft = Draft::recorded(&world, "", "Join the bills", &commands, "pass");
    let carried = world.bash(&format!(
        "cd {}; find . -type f -exec zcat -f {{}} +",
        draft.path.display()
    ));
    assert!(carried.contains("rent,5") && !carried.contains("private words"));
    next_week(&world, "echo food,1 > ../b; echo vat,3 > ../r");
    draft
        .run(&world, &[])
        .exits(2)
        .says("--rates-file is required");
    draft
        .run(&world, &["--bill-file", "../b", "--rates-file", "../r"])
        .exits(0);
    assert_eq!(world.read("all.csv"), "food,1\nvat,3\n");
}

#[test]
fn a_secret_becomes_a_variable_that_the_script_asks_for() {
    let mut world = World::new();
    let secret = format!("ghp_{}", "aB3dE6gH9jK2".repeat(3));
    let commands = [
        format!("export API_TOKEN={secret}"),
        "sh sign > signed".to_owned(),
    ];
    let draft = Draft::recorded(
        &world,
        "echo 'echo \"by ${API_TOKEN:?}\"' > sign",
        "Sign",
        &[&commands[0], &commands[1]],
        "pass",
    );
    assert!(draft.read("SKILL.md").contains("`API_TOKEN`"));
    assert_eq!(
        world.bash(&format!("grep -rl {secret} \"$SKILLREC_HOME\" || true")),
        ""
    );
    draft.run(&world, &[]).exits(2).says("API_TOKEN is not set");
    draft.run(world.set_env("API_TOKEN", "new"), &[]).exits(0);
    assert_eq!(world.read("signed"), "by new\n");
}

#[test]
fn what_the_goal_names_is_a_flag() {
    let world = World::new();
    let setup = "git init -q; git commit -q --allow-empty -m Start";
    let commands = [
        "git checkout -b login-form",
        "mkdir -p features/login-form",
        "touch features/login-form/notes",
    ];
    let draft = Draft::recorded(
        &world,
        setup,
        "Start a branch named login-form.",
        &commands,
        "pass",
    );
    assert_eq!(draft.parameters(), ["--branch login-form"]);
    let document = draft.read("SKILL.md");
    assert!(
        document.contains("named BRANCH") && document.contains("`git checkout -b BRANCH`"),
        "{document}"
    );

    next_week(&world, setup);
    draft.run(&world, &["--branch", "search"]).exits(0);
    assert_eq!(
        world.bash("git branch --show-current; ls features"),
        "search\nsearch\n"
    );
}

#[test]
fn paths_keep_their_case_when_another_number_selects_nothing() {
    let (setup, goal) = (
        "printf '500 a\\n200 b\\n500 c\\n' > log",
        "Show the 3 paths with the most 500 errors",
    );
    let world = World::new();
    let draft = Draft::recorded(
        &world,
        setup,
        goal,
        &["awk '$1==500 {print $2}' log | head -3"],
        "pass",
    );
    assert_eq!(
        draft.parameters(),
        ["--input log", "--errors 500", "--count 3"]
    );
    assert!(
        draft.cases().contains(&"other-values"),
        "{:?}",
        draft.cases()
    );
    assert!(
        draft
            .read("SKILL.md")
            .contains("Show the COUNT paths with the most ERRORS errors")
    );
}

#[test]
fn a_corrected_choice_of_columns_is_no_parameter() {
    let world = World::new();
    let commands = [
        "comm -13 all.txt done.txt > left.txt",
        "comm -23 all.txt done.txt > left.txt",
    ];
    let draft = Draft::recorded(
        &world,
        "seq 4 > all.txt; seq 2 > done.txt",
        "List what is left",
        &commands,
        "pass",
    );
    assert_eq!(draft.kept(), [2]);
    assert!(
        draft.parameters().iter().all(|flag| flag.ends_with(".txt")),
        "{:?}",
        draft.parameters()
    );
}

#[test]
fn a_value_with_a_space_cannot_run_as_code_in_a_nested_shell() {
    let world = World::new();
    let draft = Draft::recorded(
        &world,
        "",
        "Greet with 'good day'",
        &["sh -c 'echo good day > out'"],
        "pass",
    );
    let flag = draft.report["parameters"]
        .as_array()
        .unwrap()
        .last()
        .unwrap()["flag"]
        .as_str()
        .unwrap();
    draft.run(&world, &[flag, "a; touch planted"]).exits(2);
    draft.run(&world, &[flag, "good night"]).exits(0);
    assert_eq!(world.bash("ls; cat out"), "out\ngood night\n");
}
