//! What a failed run puts back, what it leaves, and what it says of both.

use crate::project::{ALL_TOOLS, Project, tree};

const REPOSITORY: &str = "git init -q; echo a > a; echo b > b; git add .; git commit -qm Start";
const PUT_BACK: &str = "The local changes were put back";

#[test]
fn modes_links_odd_names_and_nested_repositories_come_back() {
    let setup = r#"mkdir -p lib/empty v1 v2; mkdir -m 700 lib/private; echo 1 > v1/x; echo 2 > v2/x; ln -s v1 current
        echo a > $'lib/odd\n\tname %0A *'; echo b > lib/-run; chmod 751 lib/-run; ln -s gone lib/broken; git init -q lib"#;
    let steps = [
        "rm -rf lib; mkdir lib; echo new > lib/empty",
        "ln -sfn v2 current",
        "check: false",
    ];
    for tools in ALL_TOOLS {
        let project = Project::with(tools, setup).skill(&["may_change 1-2 lib current"], &steps);
        let before = project.tree();
        let ran = project.run("").exits(1).says(PUT_BACK);
        assert_eq!(project.tree(), before, "{tools:?}");
        let aside = ran
            .stderr
            .split(" is in ")
            .nth(1)
            .unwrap()
            .split(" for 7 days")
            .next()
            .unwrap();
        assert_eq!(
            project.bash(&format!(
                "cat {aside}/$PWD/lib/empty; ls -ld {aside}/.. | cut -c 1-10"
            )),
            "new\ndrwx------\n"
        );
    }
}

#[test]
fn a_file_that_was_written_through_a_link_comes_back() {
    let project =
        Project::new("mkdir ../real; echo a > ../real/a; ln -s ../real/a a; ln -s ../real folder")
            .skill(
                &["may_change 1 a folder/"],
                &["echo b >> a; echo c > folder/c; false"],
            );
    project.run("").exits(1).says(PUT_BACK);
    assert_eq!(project.bash("cat ../real/*; readlink a"), "a\n../real/a\n");
}

#[test]
fn what_changes_while_a_step_only_reads_is_left() {
    let steps = [
        "mkdir out; echo 1 > out/a; echo 1 >> a; echo 1 >> b",
        "check: echo mine | tee -a b notes out/mine; false",
    ];
    let project = Project::new("touch a b notes").skill(&["may_change 1 ./"], &steps);
    project
        .run("")
        .exits(1)
        .says("something else changed them meanwhile: b.")
        .says("The earlier files are in")
        .never_says(PUT_BACK);
    assert_eq!(
        project.bash("grep -r . | sort"),
        "b:1\nb:mine\nnotes:mine\nout/mine:mine\n"
    );
}

#[test]
fn the_commit_the_tag_the_stash_and_the_branch_are_taken_back_and_other_branches_are_not() {
    let setup = format!(
        "{REPOSITORY}; git worktree add -q ../other -b other; echo 1 >> b; git stash -q; echo 2 >> b"
    );
    let release =
        "git stash -q; git checkout -qb release; echo 2 >> a; git commit -qam Release; git tag v1
        git -C ../other commit -q --allow-empty -m Mine";
    let state = "git status -sb; git stash list; git for-each-ref --format='%(refname) %(subject)' | grep -v other; git diff";
    for tools in ALL_TOOLS {
        let project = Project::with(tools, &setup).skill(
            &["may_change 1 ./ .git"],
            &[release, "check: git status; false"],
        );
        let before = project.bash(state);
        project.run("").exits(1).says(PUT_BACK);
        assert_eq!(project.bash(state), before, "{tools:?}");
        assert_eq!(project.bash("git log -1 --format=%s other"), "Mine\n");
    }
}

#[test]
fn a_branch_that_has_moved_again_stays() {
    let steps = [
        "git commit -q --allow-empty -m Release",
        "check: git commit -q --allow-empty -m Mine; false",
    ];
    let project = Project::new(REPOSITORY).skill(&["may_change 1 .git"], &steps);
    project.run("").exits(1).says("meanwhile: main");
    assert_eq!(
        project.bash("git log --format=%s"),
        "Mine\nRelease\nStart\n"
    );
}

#[test]
fn in_a_large_repository_only_what_git_lacks_is_copied() {
    let setup = "git init -q; mkdir src; for n in $(seq 250); do echo $n > src/$n; done; chmod 600 src/3; echo secret > .env
        echo .env > .gitignore; git add .; git commit -qm Start; echo dirty >> src/1; echo new > src/new
        git update-index --assume-unchanged src/2; echo hidden >> src/2";
    let count = "find \"$skill_temp\"/saved.0/copy -type f | wc -l";
    for tools in ALL_TOOLS {
        let project = Project::with(tools, setup).skill(
            &["may_change 1 ./"],
            &[&format!("{count}; rm -r src .env; false")],
        );
        let before = project.tree();
        assert_eq!(
            project.run("").exits(1).says(PUT_BACK).stdout.trim(),
            "4",
            "{tools:?}"
        );
        assert_eq!(project.tree(), before, "{tools:?}");
    }
}

#[test]
fn what_cannot_be_saved_stops_it_before_the_first_step() {
    let project = Project::new("mkdir inbox; truncate -s 2G inbox/large").skill(
        &["may_change 1 out", "may_change 3 inbox"],
        &["touch out", "check: true", "rm inbox/*; false"],
    );
    project
        .run("")
        .exits(2)
        .says("--no-undo")
        .never_says("[1/3]");
    project
        .run("--no-undo")
        .exits(1)
        .says("Nothing was put back");
}

#[test]
fn a_restore_that_fails_is_told_of_and_keeps_the_copies() {
    let broken_copy = "printf '#!/bin/sh\\nexit 1\\n' > ../../bin/cp; chmod +x ../../bin/cp";
    let project = Project::new("echo precious > a; mkdir node_modules").skill(
        &["may_change 1 ./"],
        &[
            "rm -r a node_modules",
            &format!("check: {broken_copy}; false"),
        ],
    );
    let ran = project
        .run("--json")
        .exits(1)
        .says("could not be put back: a, node_modules.")
        .never_says(PUT_BACK);
    assert!(
        ran.json()["undo"]
            .as_str()
            .unwrap()
            .contains("The earlier files are in")
    );
    assert!(
        tree(&project.temp)
            .values()
            .any(|entry| entry.ends_with("precious\n"))
    );
}

#[test]
fn copies_go_when_the_run_succeeds_and_after_a_week() {
    let project =
        Project::new("echo a > a").skill(&["may_change 1 a"], &["echo b > a; test -z \"$BROKEN\""]);
    project.try_bash("BROKEN=1 bash \"$RUN\"").exits(1);
    project.run("").exits(0);
    assert_eq!(
        project.bash("ls $TMPDIR | wc -l; touch -d '8 days ago' $TMPDIR/*"),
        "1\n"
    );
    project.run("").exits(0);
    assert_eq!(project.bash("ls $TMPDIR"), "");
}

#[test]
fn a_step_that_changes_the_shell_or_ends_it_is_undone_too() {
    let step = "echo b > a; cd /; set -Cfu; IFS=a; PATH=/nowhere; exit 0";
    let project = Project::new("echo a > a").skill(&["may_change 1 a"], &[step]);
    project.run("").exits(1).says("it ended before it was done");
    assert_eq!(project.bash("cat a"), "a\n");
}

#[test]
fn two_runs_are_kept_apart_and_a_killed_one_frees_the_lock() {
    let step = "if [ -n \"$FIRST\" ]; then echo began; read -r _ < ../gate; fi";
    for tools in &ALL_TOOLS[..2] {
        let project = Project::with(*tools, "mkfifo ../gate ../said").skill(&[], &[step]);
        let both = "FIRST=1 bash \"$RUN\" > ../said & read -r _ < ../said
            bash \"$RUN\"; echo $?; kill -9 $!; wait; bash \"$RUN\"; echo $?";
        assert_eq!(
            project.try_bash(both).says("another run is at work").stdout,
            "2\n0\n",
            "{tools:?}"
        );
    }
}
