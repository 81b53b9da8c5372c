//! Which steps stay, and why.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Draft, fingerprint, next_week};
use crate::support::World;

#[test]
fn each_step_gets_the_reason_that_fits() {
    let world = World::new();
    let steps = [
        ("ls", "look"),
        ("# the header stays", "note"),
        ("cat nosuch", "failed"),
        ("test -s a", "check"),
        ("cp a a.bak", "undone"),
        ("rm a.bak", "undone"),
        ("sort -r a > out", "superseded"),
        ("sort a > out", "needed"),
        ("mkdir d && false", "needed"),
        ("./tool", "unsure"),
        ("cat out >> ~/outbox", "needed"),
    ];
    let draft = Draft::recorded(
        &world,
        "seq 3 > a; echo : > tool; chmod +x tool",
        "Sort",
        &steps.map(|step| step.0),
        "pass",
    );
    assert_eq!(draft.reasons(), steps.map(|step| step.1));
    assert!(draft.read("SKILL.md").contains("the header stays"));
}

#[test]
fn the_state_of_the_shell_counts() {
    let world = World::new();
    let commands = [
        "cd docs",
        "cd ..",
        "K=1",
        "K=2",
        "export UNUSED=1",
        "shopt -s dotglob",
        "declare -a parts=(x y)",
        "up() { tr a-z A-Z; }",
        "mkdir out",
        "cd $_",
        "grep -q z ../src/a",
        "echo \"$? $K ${parts[1]}\" | cat - ../src/* | up > all",
    ];
    let draft = Draft::recorded(
        &world,
        "mkdir docs src; echo a > src/a; echo h > src/.h",
        "Join",
        &commands,
        "pass",
    );
    assert_eq!(draft.kept(), [4, 6, 7, 8, 9, 10, 11, 12]);
}

#[test]
fn a_commit_and_its_reset_go_together() {
    let world = World::new();
    let setup =
        "git init -q; echo a > a; git add a; git commit -qm Start; echo b > b; echo junk > junk";
    let commands = [
        "git add .",
        "git commit -m Oops",
        "git reset HEAD~1",
        "git add b",
        "git commit -m 'Add b'",
    ];
    assert_eq!(
        Draft::recorded(&world, setup, "Commit b", &commands, "pass").kept(),
        [4, 5]
    );
}

#[test]
fn abandoned_attempts_are_leftovers_and_siblings_are_not() {
    let world = World::new();
    let commands = [
        "grep E log > try1.txt",
        "grep ^E log > errors.txt",
        "grep ^F log > fatal.txt",
        "grep ^W log > warnings.txt",
    ];
    let draft = Draft::recorded(
        &world,
        "printf 'E a\\nW E\\n' > log",
        "Split the log",
        &commands,
        "pass",
    );
    assert_eq!(
        (draft.kept(), &draft.report["leftovers"]),
        (vec![2, 3, 4], &serde_json::json!(["try1.txt"]))
    );
    assert_eq!(
        Draft::of(&world, "task", &["--undo", "leftover:try1.txt"], "pass").kept(),
        [1, 2, 3, 4]
    );
}

#[test]
fn results_that_only_look_like_attempts_stay() {
    let tasks: [&[&str]; 5] = [
        &[
            "awk 'NR%2' log > test.csv",
            "wc -l test.csv",
            "awk '!(NR%2)' log > train.csv",
        ],
        &[
            "grep ^E log > bad.txt",
            "cat bad.txt",
            "grep -v ^E log > good.txt",
        ],
        &[
            "sed -n 1p log > out1.txt",
            "cat out1.txt",
            "sed -n 2p log > out2.txt",
        ],
        &["cut -c1 log > temp.txt", "cut -c3 log > station.txt"],
        &[
            "head -c 1 log > icon-1.bin",
            "head -c 2 log > icon-2.bin",
            "head -c 2 log > favicon.bin",
        ],
    ];
    for commands in tasks {
        let draft = Draft::recorded(
            &World::new(),
            "printf 'E a\\nW b\\n' > log",
            "Divide the log",
            commands,
            "pass",
        );
        assert_eq!(
            draft.report["leftovers"],
            serde_json::json!([]),
            "{commands:?}"
        );
        assert_eq!(
            draft.kept().len(),
            commands
                .iter()
                .filter(|command| command.contains('>'))
                .count(),
            "{commands:?}"
        );
    }
}

#[test]
fn an_attempt_in_a_temporary_file_goes() {
    let commands = [
        "T=$(mktemp)",
        "sort a > $T",
        "sort -r a > $T",
        "cat $T > out",
        "rm $T",
    ];
    assert_eq!(
        Draft::recorded(&World::new(), "seq 2 > a", "Reverse", &commands, "pass").kept(),
        [1, 3, 4, 5]
    );
}

#[test]
fn a_first_try_that_did_part_of_the_work_goes() {
    let commands = ["mkdir done", "mv a.txt done", "mv *.txt done"];
    assert_eq!(
        Draft::recorded(
            &World::new(),
            "touch a.txt b.txt",
            "File them",
            &commands,
            "pass"
        )
        .kept(),
        [1, 3]
    );
}

#[test]
fn what_had_nothing_to_do_and_what_only_checks_stay() {
    let commands = [
        "rm -rf dist",
        "sed -i 's/\\r$//' in",
        "tar czf in.tgz in",
        "tar tzf in.tgz > /dev/null",
        "tar tzf in.tgz",
    ];
    assert_eq!(
        Draft::recorded(&World::new(), "seq 2 > in", "Pack it", &commands, "pass").kept(),
        [1, 2, 3, 4]
    );
}

#[test]
fn with_no_file_changed_the_last_thing_printed_is_the_answer() {
    let world = World::new();
    let draft = Draft::recorded(
        &world,
        "touch a b",
        "List the files",
        &["pwd", "ls", "nosuch", "clear"],
        "pass",
    );
    assert_eq!(draft.kept(), [2]);
    next_week(&world, "touch c");
    assert_eq!(draft.run(&world, &[]).exits(0).stdout, "c\n");
}

#[test]
fn a_spent_budget_keeps_the_steps_in_doubt_and_says_so() {
    let world = World::new();
    world.record("task", "Write", &["ls", "echo 1 > a", "echo 2 > a"]);
    let draft = Draft::of(&world, "task", &["--budget", "0"], "partial");
    assert_eq!(draft.reasons(), ["look", "unsure", "unsure"]);
    assert!(
        draft.report["notes"][0]
            .as_str()
            .unwrap()
            .contains("in doubt")
    );
}

#[test]
fn a_replay_that_outlasts_the_budget_is_ended_and_leaves_an_unverified_draft() {
    let world = World::new();
    world.record(
        "task",
        "Write",
        &["sleep ${SKILLREC_SUPPORT:+60}3; echo 1 > a"],
    );
    let draft = Draft::of(&world, "task", &["--budget", "0"], "unverified");
    assert!(
        draft.report["notes"][0]
            .as_str()
            .unwrap()
            .contains("--budget"),
        "{}",
        draft.report
    );
    assert_eq!(draft.kept(), [1]);
}

#[test]
fn a_replay_that_hangs_is_ended_and_its_step_is_kept() {
    let world = World::new();
    let commands = [
        "touch ready",
        "until [ -e ready ]; do sleep 1 & wait; done; echo done > out",
        "rm ready",
    ];
    assert_eq!(
        Draft::recorded(&world, "", "Wait", &commands, "pass").kept(),
        [1, 2, 3]
    );
}

#[test]
fn a_large_start_state_is_cut_down() {
    let world = World::new();
    let setup = "mkdir big data; touch big/{1..2100}; seq 3 > data/in; touch data/other";
    let draft = Draft::recorded(
        &world,
        setup,
        "Reverse",
        &["sort -r data/in > data/out"],
        "pass",
    );
    let members = world.bash(&format!(
        "tar tzf {}/tests/start.tar.gz",
        draft.path.display()
    ));
    assert!(
        members.contains("data/in") && !members.contains("big/"),
        "{members}"
    );
}

/// One of the recording's lines, and whether it is noise.
fn operation() -> impl Strategy<Value = Vec<(String, bool)>> {
    let file = || prop::sample::select(vec!["a", "b", "c", "d/e"]);
    (0..12, file(), file(), 0..100).prop_map(|(kind, x, y, n)| match kind {
        0 => vec![(format!("echo {n} > {x}"), false)],
        1 => vec![(format!("echo {n} >> {x}"), false)],
        2 => vec![(format!("cp {x} {y}"), false)],
        3 => vec![(format!("mv {x} {y}"), false)],
        4 => vec![(format!("rm {x}"), false)],
        5 => vec![(format!("chmod +x {x}"), false)],
        6 => vec![
            (format!("V={n}"), false),
            (format!("echo $V >> {x}"), false),
        ],
        7 => vec![(format!("cat {x}"), true)],
        8 => vec![(format!("ehco {n}"), true)],
        9 => vec![
            ("cd d".to_owned(), true),
            ("ls".to_owned(), true),
            ("cd ..".to_owned(), true),
        ],
        10 => vec![
            (format!("echo {n} > noise"), true),
            ("rm noise".to_owned(), true),
        ],
        _ => vec![(format!("UNUSED={n}"), true)],
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn pruning_never_changes_the_outcome_and_drops_the_known_noise(operations in prop::collection::vec(operation(), 4..14)) {
        const START: &str = "mkdir d; echo a > a; echo b > b";
        let lines = [operations.concat(), vec![("echo end > end".to_owned(), false)]].concat();
        let world = World::new();
        let commands: Vec<&str> = lines.iter().map(|(line, _)| line.as_str()).collect();
        world.bash(START);
        world.record("task", "Shuffle the files", &commands);
        // A number that replaces another text is rightly a doubt.
        let report = world.json(&["draft", "task"]);
        prop_assert!(report["verdict"] == "pass" || report["verdict"] == "partial", "{:#}", report);
        let draft = Draft { path: report["path"].as_str().unwrap().into(), report };
        let state = || (fingerprint(&world), world.bash("find . -type f -perm -u+x | sort"));
        let recorded = state();
        next_week(&world, START);
        draft.run(&world, &[]).exits(0);
        prop_assert_eq!(state(), recorded);
        let noise: BTreeSet<u64> = (1..).zip(&lines).filter(|(_, (_, noise))| *noise).map(|(index, _)| index).collect();
        prop_assert!(draft.kept().iter().all(|index| !noise.contains(index)), "{:?} of {:?}", draft.kept(), commands);
    }
}

#[test]
fn a_dependency_folder_is_asked_for_only_if_it_is_used_and_its_lock_file_may_be_changed() {
    let setup = "echo {} > package.json; echo 1 > package-lock.json; mkdir node_modules; echo a > node_modules/a";
    for (command, is_borrowed) in [("echo b > out", false), ("cat node_modules/a > out", true)] {
        let world = World::new();
        world.bash(setup);
        world.record("task", "Build", &[command, "echo 2 > package-lock.json"]);
        let draft = Draft::of(&world, "task", &["--fixed", "2"], "pass");
        assert_eq!(
            draft.read("tests/cases.yaml").contains("node_modules"),
            is_borrowed
        );
    }
}

#[test]
fn ending_a_job_of_one_s_own_is_no_outside_effect() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Write");
    terminal
        .enter("sh -c 'echo wait$((1 + 1)); exec sleep 600'")
        .expect("wait2")
        .send("\x1a")
        .prompt();
    terminal.run("kill -9 %1").run("echo a > a").exit();
    assert_eq!(Draft::of(&world, "task", &[], "pass").kept(), [3]);
}

#[test]
fn a_failure_that_was_never_mended_is_pointed_out() {
    let world = World::new();
    let commands = ["grep x log > found", "cksum logs/* > sums"];
    let draft = Draft::recorded(&world, "echo a > log", "Check the logs", &commands, "pass");
    let notes: Vec<&str> = draft
        .list("notes")
        .filter_map(|note| note.as_str())
        .collect();
    assert!(
        matches!(notes[..], [note] if note.starts_with("step 2 exited 1")),
        "{notes:?}"
    );
}

#[test]
fn a_mistake_and_its_repair_from_another_window_go_and_so_does_other_work_there() {
    let world = World::new();
    world.bash("mkdir notes; echo a | tee notes/{1,2,index}.md > diary; cp -a notes ../saved");
    let mut terminal = world.start_recording("task", "Clear the numbered notes");
    terminal.run("find notes -name '*.md' -delete");
    world.bash("cp -a ../saved/. notes");
    terminal.run("find notes -name '[0-9]*.md' -delete");
    world.write("diary", "a\ncall the dentist\n");
    terminal.run("ls").exit();
    let draft = Draft::of(&world, "task", &[], "pass");
    assert_eq!(draft.kept(), [3]);
    assert!(
        draft.report["notes"]
            .to_string()
            .contains("--undo leftover:diary")
    );
}

#[test]
fn a_session_that_never_succeeded_is_no_task_also_behind_a_pipe() {
    for (run, then) in [
        ("python3 a.py", "ls"),
        ("python3 a.py 2>&1 | tail -n 1", "true"),
    ] {
        let world = World::new();
        world.record("task", "Sort", &["echo 'import nothing' > a.py", run, then]);
        world
            .skillrec(&["draft", "task"])
            .exits(2)
            .says("no task that succeeded: step 2")
            .says("No module named 'nothing'");
    }
}

#[test]
fn settings_that_a_program_looked_for_and_a_look_at_one_result_are_no_part_of_the_task() {
    let world = World::new();
    world.write("show", "#!/bin/sh\ntr a-z A-Z < \"$1\"\n");
    world.write(
        "write",
        "#!/bin/sh\n[ ! -f ~/.writerc ] || . ~/.writerc\necho \"Dear $1\" > $1.txt\n",
    );
    world.bash("chmod +x show write; printf 'ann\\nbob\\n' > list");
    let commands = ["while read c; do ./write $c; done < list", "./show ann.txt"];
    world.record("task", "Write the letters", &commands);
    world.write("../home/later", "");
    assert_eq!(Draft::of(&world, "task", &[], "pass").kept(), [1]);
}
