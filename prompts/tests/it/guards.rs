//! The checks that keep a script from deleting, committing or publishing what it should not.

use crate::project::Project;

const REPOSITORY: &str = "git init -q; echo a > a; echo b > b; echo ignored > .gitignore; git add .; git commit -qm Start";

#[test]
fn a_deletion_stays_strictly_inside_the_project() {
    let project = Project::new("mkdir -p cache .git ../papers; ln -s ../papers link")
        .skill(&["need_inside \"$PLACE\""], &["true"]);
    let status = |place: &str, flags: &str| {
        project
            .try_bash(&format!("PLACE={place} bash \"$RUN\" {flags}"))
            .status
    };
    for outside in [
        ".",
        "..",
        "~",
        "/",
        "cache/..",
        "link",
        "../papers",
        "new/../..",
        ".git",
        "$PWD",
    ] {
        assert_eq!(
            (status(outside, ""), status(outside, "--yes")),
            (3, 0),
            "{outside}"
        );
    }
    for inside in ["cache", "./cache/", "new/deep", "$PWD/cache"] {
        assert_eq!(status(inside, ""), 0, "{inside}");
    }
}

#[test]
fn an_empty_part_of_a_deleted_path_stops_the_step_before_it_deletes() {
    for step in [
        "rm -rf \"out/${R:?}\"",
        "unless_failed rm -rf \"out/$(not_empty \"$(true)\")\"",
    ] {
        let project = Project::new("mkdir out").skill(&[], &[step]);
        project.run("").exits(1);
        assert_eq!(project.bash("ls"), "out\n", "{step}");
    }
}

#[test]
fn a_move_never_replaces_other_content() {
    for (arguments, status) in [
        ("a b", 1),
        ("a d", 1),
        ("-vt d b a", 1),
        ("-- b a d/", 1),
        ("b d", 0),
        ("a c", 0),
        ("same b", 0),
    ] {
        let project = Project::new("mkdir d; echo 1 > a; echo 2 > b; echo 3 > d/a; cp b same");
        assert_eq!(
            project
                .skill(&[], &[&format!("onto_nothing mv {arguments}")])
                .run("")
                .status,
            status,
            "{arguments}"
        );
    }
}

#[test]
fn last_time_s_files_are_not_passed_on() {
    let steps = ["cp in/* out", "need_no_leftovers 2 out"];
    let project =
        Project::new("mkdir in out; touch in/a out/a").skill(&["remember_files 2 out"], &steps);
    project.run("").exits(0);
    project.bash("mv in/a in/b");
    project
        .run("")
        .exits(1)
        .says("out holds a from an earlier run");
}

#[test]
fn other_work_stops_a_commit_also_after_a_hand_over() {
    let checks = ["need_no_other_work 3 '^[^!]' data -- notes"];
    let steps = [
        "echo 2 >> a",
        "agent: true",
        "git add -A; git commit -qm Done",
    ];
    let project = Project::new(&format!("{REPOSITORY}; touch data notes")).skill(&checks, &steps);
    project.run("").exits(2).says("notes has changes");
    project.bash("rm notes");
    project.run("").exits(4);
    project.bash("touch notes salaries; git add salaries");
    project
        .run("--from 3")
        .exits(2)
        .says("salaries has changes");
    project.run("--from 3 --allow salaries").exits(0);
}

#[test]
fn work_that_a_step_would_discard_stops_it() {
    let run = |check: &str, work: &str| {
        Project::new(&format!("{REPOSITORY}; {work}"))
            .skill(&[check], &["true"])
            .run("")
            .status
    };
    assert_eq!(
        run("need_nothing_to_discard 1 '^[^?!]' -- .", "echo 2 >> b"),
        2
    );
    assert_eq!(
        run("need_nothing_to_discard 1 '^[^?!]' -- a", "echo 2 >> b"),
        0
    );
    assert_eq!(
        run(
            "need_nothing_to_discard 1 '^[?]' junk -- .",
            "touch junk ignored"
        ),
        0
    );
    assert_eq!(
        run("need_nothing_to_discard 1 '^[?]' junk -- .", "touch idea"),
        2
    );
    assert_eq!(
        run("need_nothing_to_discard 1 '^!' -- .", "touch ignored"),
        2
    );
    assert_eq!(run("need_all_pushed 1", ":"), 2);
    assert_eq!(
        run(
            "need_all_pushed 1",
            "git update-ref refs/remotes/origin/main HEAD"
        ),
        0
    );
    assert_eq!(
        run(
            "in_repository sub need_no_other_work 1 '^[^!]'",
            "git init -q sub; touch sub/idea"
        ),
        2
    );
}

#[test]
fn another_branch_or_none_needs_a_flag() {
    let project = Project::new(REPOSITORY).skill(&["need_branch 1 main"], &["true"]);
    project.run("").exits(0);
    project.bash("git checkout -qb half-done");
    project
        .run("--yes")
        .exits(2)
        .says("half-done is checked out");
    project.bash("git checkout -q --detach");
    project.run("").exits(2).says("no branch is checked out");
    project.run("--any-branch").exits(0);
}
