//! The four verdicts, and what an exact comparison notices.

use super::{SORTING, SORTS, skill, verify, verify_as, world_with};
use crate::support::World;

#[test]
fn a_right_script_passes_and_a_wrong_one_shows_its_diff() {
    let world = world_with(SORTS, SORTING);
    assert_eq!(
        verify(&world, &["--json"]).exits(0).json()["verdict"],
        "pass"
    );
    verify_as(&world, "sort -r in.txt > out.txt")
        .exits(1)
        .says("out.txt: the content differs")
        .says("+b\n")
        .says("-b\n");
    verify_as(&world, "").exits(1).says("out.txt: was not made");
    verify_as(&world, &format!("{SORTS}; echo oh dear >&2; exit 4"))
        .exits(1)
        .says("status 4")
        .says("oh dear");
}

#[test]
fn modes_links_deletions_stray_files_and_line_ends_all_count() {
    let script = "echo hi > tool; chmod +x tool; ln -s tool link; rm -r old; mkdir empty";
    let cases = r#"
- name: normal
  files: {old/a: "", bystander: ""}
  expect:
    changes:
    - {path: tool, mode: "755", text: "hi\n"}
    - {path: link, is: link, text: tool}
    - {path: old, is: deleted}
    - {path: empty, is: folder}
"#;
    let world = world_with(script, cases);
    verify_as(
        &world,
        &format!("{script}; mkdir __pycache__; touch __pycache__/a.pyc"),
    )
    .exits(0);
    for (from, to, message) in [
        (
            "chmod +x tool",
            ":",
            "tool: has mode 644, but should have 755",
        ),
        ("ln -s tool", "ln -s other", "link: points elsewhere"),
        (
            "ln -s tool",
            "cp tool",
            "link: is a text file, but should be a link",
        ),
        ("rm -r old", "rm old/a", "old: should have been deleted"),
        (
            "rm -r old",
            "rm -r old bystander",
            "bystander: was deleted, but should stay",
        ),
        (
            "mkdir empty",
            "mkdir empty; touch stray",
            "stray: was made or changed, but should not",
        ),
        ("echo hi", "printf 'hi\\r\\n'", "+hi{{@cr}}"),
        ("echo hi", "printf hi", "No newline"),
    ] {
        verify_as(&world, &script.replace(from, to))
            .exits(1)
            .says(message);
    }
}

#[test]
fn an_answer_is_compared_as_a_person_sees_it() {
    let world = world_with(
        r"printf 'wait\r\033[1m42\033[0m  \n'",
        "- {name: normal, expect: {answer: '42'}}",
    );
    verify(&world, &[]).exits(0);
    verify_as(&world, "echo 43")
        .exits(1)
        .says("the printed answer differs");
}

#[test]
fn what_doing_nothing_would_satisfy_is_unverified() {
    verify(
        &world_with("", "- {name: normal, expect: {changes: []}}"),
        &[],
    )
    .exits(3)
    .says("does nothing would match");
    verify(&world_with("exit 1", "- {name: stops, kind: error}"), &[])
        .exits(3)
        .says("error cases alone");
    verify(&world_with(SORTS, " []"), &[])
        .exits(3)
        .says("no cases");
    verify(&world_with(SORTS, &format!("{SORTING}start: unknown")), &[])
        .exits(3)
        .says("start state is not known");
    let world = world_with(SORTS, SORTING);
    world.bash("rm -r skills/it/tests");
    assert_eq!(
        verify(&world, &["--json"]).exits(3).json()["verdict"],
        "unverified"
    );
}

#[test]
fn an_error_case_must_stop_and_change_nothing() {
    let world = world_with(
        &format!("test -f in.txt; {SORTS}"),
        &format!("{SORTING}- {{name: no-input, kind: error}}"),
    );
    verify(&world, &[]).exits(0);
    verify_as(&world, SORTS)
        .exits(1)
        .says("out.txt: was made or changed");
    verify_as(&world, &format!("test -f in.txt || exit 0; {SORTS}"))
        .exits(1)
        .says("should have stopped");
}

#[test]
fn the_command_in_skill_md_is_run_too() {
    let script = r#"[ "$1" = --input-file ]; sort "$2" > out.txt"#;
    let world = world_with(script, &format!("{SORTING}  args: [--input-file, in.txt]"));
    let document = world.read("skills/it/SKILL.md");
    let with = |command: &str| {
        world.write(
            "skills/it/SKILL.md",
            document.replace("scripts/run.sh", command),
        );
        verify(&world, &[])
    };
    with("scripts/run.sh \\\n  --input-file in.txt")
        .exits(0)
        .says("1 case matched");
    with("scripts/run.sh --input-file INPUT_FILE")
        .exits(0)
        .says("1 case matched");
    with("scripts/run.sh --input-file ./in.txt")
        .exits(0)
        .says("2 cases matched");
    with("scripts/run.sh --input in.txt")
        .exits(1)
        .says("FAIL  SKILL.md");
    with("scripts/runn.sh --input-file in.txt")
        .exits(1)
        .says("no fenced block");
}

#[test]
fn a_script_cannot_read_its_expected_results() {
    let world = world_with("", SORTING);
    world.write("skills/it/tests/crib", "a\nb\n");
    let real = world.work.join("skills/it/tests/crib");
    verify_as(&world, &format!("cat {} > out.txt", real.display())).exits(1);
    verify_as(&world, r#"cat "${0%/*}/../tests/crib" > out.txt"#).exits(1);
}

#[test]
fn a_missing_tool_is_named_and_not_shown_as_a_diff() {
    let world = world_with(
        "no-such-tool > out.txt",
        &format!("{SORTING}tools: [sort, no-such-tool]"),
    );
    let ran = verify(&world, &[])
        .exits(3)
        .says("missing prerequisites: no-such-tool");
    assert!(!ran.stdout.contains("out.txt"));
}

#[test]
fn a_folder_is_verified_past_failures_and_broken_skills() {
    let world = World::new();
    skill(&world, "a-broken", SORTS, "\t- tab");
    skill(&world, "b-wrong", "", SORTING);
    skill(&world, "c-right", SORTS, SORTING);
    skill(&world, "d-headless", SORTS, SORTING);
    world.bash("rm skills/d-headless/SKILL.md; ln -s c-right skills/linked");
    world
        .skillrec(&["verify", "skills"])
        .exits(1)
        .says("cases.yaml is broken")
        .says("4 skills: 1 pass, 3 fail");
    let report = world.json(&["verify", "skills"]);
    assert_eq!(
        (&report["verdict"], &report["skills"][2]["verdict"]),
        (&"fail".into(), &"pass".into())
    );
    world.bash("rm -r skills/[abd]-*");
    world.skillrec(&["verify", "skills"]).exits(0);
}

#[test]
fn a_draft_is_found_by_name_and_a_wrong_target_is_explained() {
    let world = world_with(SORTS, SORTING);
    world
        .skillrec(&["verify", "it", "--drafts", "skills"])
        .exits(0);
    world
        .skillrec(&["verify", "other"])
        .exits(2)
        .says("no draft named `other`")
        .says("hint:");
    world
        .skillrec(&["verify", "skills/other"])
        .exits(2)
        .says("cannot read skills/other")
        .says("hint:");
    world.bash("mkdir empty");
    world
        .skillrec(&["verify", "empty"])
        .exits(2)
        .says("there is no skill in empty");
    verify(&world, &["--case", "other"])
        .exits(2)
        .says("the cases are normal");
}

#[test]
fn a_cached_report_lasts_until_the_skill_a_tool_or_the_sandbox_changes() {
    let mut world = world_with("sorter", &format!("{SORTING}tools: [sorter]\n"));
    world.write("../bin/sorter", format!("#!/bin/sh\n{SORTS}\n"));
    world.bash("chmod +x ../bin/sorter");
    world.set_env(
        "PATH",
        format!("{}/bin:/usr/bin:/bin", world.root.display()),
    );
    let is_cached = |world: &World, more: &[&str]| {
        verify(world, &[more, &["--json"]].concat()).json()["cached"] == true
    };
    assert_eq!(
        [&["--cached"][..], &["--cached"], &[]].map(|more| is_cached(&world, more)),
        [false, true, false]
    );
    assert!(!is_cached(&world, &["--cached", "--gate"]));
    world.write("skills/it/assets/new", "");
    assert_eq!(
        [(); 2].map(|()| is_cached(&world, &["--cached"])),
        [false, true]
    );
    world.set_env("SKILLREC_SANDBOX", "landlock");
    assert_eq!(
        [(); 2].map(|()| is_cached(&world, &["--cached"])),
        [false, true]
    );
    world.bash("for report in $SKILLREC_HOME/cache/reports/*; do echo '{' > $report; done");
    assert!(!is_cached(&world, &["--cached"]));
    world.write("../bin/sorter", "#!/bin/sh\ncp in.txt out.txt\n");
    verify(&world, &["--cached"]).exits(1);
}
