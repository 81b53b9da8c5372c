//! `cases.yaml` as people write, save and break it.

use super::{SORTING, SORTS, rewrite, verify, world_expecting, world_with};

#[test]
fn a_broken_file_is_an_error_that_names_the_cause() {
    let world = world_with(SORTS, SORTING);
    world.write("secret.txt", "private");
    world.bash("ln -s ../../../secret.txt skills/it/tests/link.txt");
    let case = |rest: &str| format!("version: 1\ncases:\n- name: a\n  {rest}");
    for (yaml, message) in [
        (String::new(), "lacks the line `version: 3`"),
        ("version: 4\nnovelty: 1".into(), "needs a newer skillrec"),
        ("version: 1\ncases: [".into(), "line"),
        (
            format!("version: 1\ncases: {}", "[".repeat(100_000)),
            "nest more than",
        ),
        (case("argz: []"), "unknown field `argz`"),
        (case("kind: odd"), "unknown variant `odd`"),
        (case("args: []\n- name: a"), "two cases are called `a`"),
        (case("files: {../x: ''}"), "stays inside its folder"),
        (
            case("expect: {answer_from: gone.txt}"),
            "cannot read `gone.txt`",
        ),
        (
            case("expect: {answer_from: link.txt}"),
            "leads outside the tests folder",
        ),
        (
            case("expect: {changes: [{path: a, mode: rw}]}"),
            "not an octal mode",
        ),
        (case("setup: 'false'"), "the setup of the case `a` failed"),
    ] {
        world.write("skills/it/tests/cases.yaml", yaml);
        verify(&world, &[]).exits(2).says(message).says("hint:");
    }
    world.write("skills/it/SKILL.md", "no frontmatter");
    verify(&world, &[]).exits(2).says("SKILL.md").says("hint:");
}

#[test]
fn files_saved_on_windows_mean_the_same() {
    let world = world_with(
        SORTS,
        "- name: normal\n  files:\n    in.txt: |\n      b\n      a\n",
    );
    world.write(
        "skills/it/tests/expected/normal/index.yaml",
        "changes:\n- path: out.txt\n  from: out.txt\n",
    );
    world.write("skills/it/tests/expected/normal/out.txt", "a\nb\n");
    for file in [
        "SKILL.md",
        "tests/cases.yaml",
        "tests/expected/normal/index.yaml",
        "tests/expected/normal/out.txt",
    ] {
        let file = format!("skills/it/{file}");
        world.write(
            &file,
            format!("\u{feff}{}", world.read(&file).replace('\n', "\r\n")),
        );
    }
    verify(&world, &[]).exits(0);
}

#[test]
fn a_start_state_may_be_a_plain_folder_that_a_setup_alters() {
    let cases = "- {name: normal, setup: echo 0 >> in.txt, args: [2], expect: {answer: \"0\\n1\"}}\nstart: start";
    let world = world_with("sort in.txt | head -n $1", cases);
    world.write("skills/it/tests/start/in.txt", "2\n1\n");
    verify(&world, &["--case", "normal"]).exits(0);
}

#[test]
fn a_case_added_by_hand_gets_its_result_after_the_user_has_seen_it() {
    let yaml = format!("{SORTING}# mine\n- name: one row\n  files: {{in.txt: \"z\\n\"}}\n");
    let world = world_with(SORTS, &yaml);
    verify(&world, &[]).exits(3).says("no expected result yet");
    verify(&world, &["--update"])
        .exits(2)
        .says("+z")
        .says("--yes");
    verify(&world, &[]).exits(3);
    verify(&world, &["--update", "--yes"])
        .exits(0)
        .says("+z")
        .says("2 cases matched");
    assert!(world.read("skills/it/tests/cases.yaml").ends_with(&yaml));
    assert_eq!(
        world.read("skills/it/tests/expected/one-row/out.txt"),
        "z\n"
    );
}

#[test]
fn an_update_takes_neither_a_failure_nor_nothing_nor_an_inline_result() {
    let world = world_expecting("", "echo 1 > out");
    for script in ["echo 2 > out; exit 1", ""] {
        rewrite(&world, "it", script);
        verify(&world, &["--update", "--yes"]).exits(1);
    }
    rewrite(&world, "it", "echo 2 > out");
    verify(&world, &["--update", "--yes"])
        .exits(0)
        .says("-1")
        .says("+2");
    verify(
        &world_with("cp in.txt out.txt", SORTING),
        &["--update", "--yes"],
    )
    .exits(1)
    .says("does not rewrite");
}

#[test]
fn awkward_results_survive_a_git_clone() {
    let script = r"mkdir -p empty sub; echo '*' > .gitignore; echo x > sub/SKILL.md; echo y > sub-SKILL.md; ln -s gone link
        printf 'a\r\n\377{{@cr}}' > $'odd\n\377.log'; printf '\0\1' > bin; chmod 700 bin";
    let world = world_expecting("", script);
    world.bash(
        "echo '* text=auto eol=crlf\n*.sh eol=lf' > .gitattributes; echo '*.log' > .gitignore",
    );
    world.bash("git init -q; git add .; git commit -qm Add; git clone -q . ../clone");
    world.skillrec(&["verify", "../clone/skills/it"]).exits(0);
    assert_eq!(world.bash("find ../clone -name SKILL.md | wc -l"), "1\n");
}
