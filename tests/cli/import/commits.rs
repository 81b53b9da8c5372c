//! `suggest --commits`, `import --commit` and `import --chores`.

use recorder::Recording;
use serde_json::json;

use crate::support::{Ran, World};

/// Four releases with other work between them. The last also changes `fruit.txt`.
fn project() -> World {
    let world = World::new();
    world.bash(
        r#"git init -q; git config user.name 'Test Author'
        echo 'version = "1.0.0"' > app.toml; printf 'Install tally 1.0.0.\nIt needs parser 4.2.0.\n' > README
        echo pear > fruit.txt; git add .; git commit -qm Start
        old=1.0.0
        for release in 1.1.0:menu 1.1.1:search 2.0.0:export 2.1.0:totals; do
            new=${release%:*} feature=${release#*:}
            mkdir -p src/$feature; echo "$feature()" > src/$feature/$feature.c; git add .; git commit -qm "Write $feature"
            sed -i "s/$old/$new/" app.toml README; old=$new
            [ $new != 2.1.0 ] || echo fig >> fruit.txt
            git commit -qam "chore: Release $new by Test Author (#7)"
        done"#,
    );
    world
}

fn edited(recording: &Recording) -> Vec<String> {
    let paths = recording.steps.iter().flat_map(|step| step.edited());
    paths.map(ToString::to_string).collect()
}

fn run_in(world: &World, folder: &str, args: &[&str]) -> Ran {
    Ran::of(world.command(args).current_dir(world.root.join(folder)))
}

#[test]
fn a_chore_is_found_and_imported_once_and_the_repository_stays_as_it_is() {
    let world = project();
    world.bash(
        "echo '* filter=spy diff=spy' > .git/info/attributes; echo unsaved >> README
        for key in filter.spy.smudge filter.spy.clean diff.spy.textconv core.fsmonitor; do
            git config $key \"touch $PWD/../ran\"
        done",
    );
    let listing = "find . -type f -printf '%p %T@ %s\\n' | sort";
    let before = world.bash(listing);

    let tasks = &world.json(&["suggest", "--commits"])["tasks"];
    assert_eq!(tasks.as_array().unwrap().len(), 1, "{tasks:#}");
    let fields = ["name", "count", "subject", "varies", "bot"].map(|field| &tasks[0][field]);
    let versions = [["1.1.0", "1.1.1", "2.0.0", "2.1.0"]];
    assert_eq!(
        json!(fields),
        json!(["release", 4, "Release 2.1.0", versions, false])
    );

    let first = run_in(&world, "work/src", &["import", "--chores"]).exits(0);
    first
        .says("with 3 earlier instances")
        .says("no earlier instance changed fruit.txt");
    let recording = world.recording("release");
    assert_eq!(recording.goal.as_deref(), Some("Release 2.1.0"));
    assert_eq!(edited(&recording), ["README", "app.toml", "fruit.txt"]);
    let again = world.skillrec(&["import", "--commit", "HEAD"]).exits(0);
    again.says("already imported as release");
    assert_eq!(world.bash(listing), before);
    assert!(!world.root.join("ran").exists());

    // Each start state is a clean repository of its own, which knows nobody.
    let store = world.recordings().store("release").unwrap();
    let earlier = world.recordings().earlier("release").unwrap();
    for (one, old) in [(&recording, "2.0.0"), (&earlier[2], "1.0.0")] {
        let folder = world.root.join(old);
        snapshot::restore(one.start.as_ref().unwrap(), &store, &folder).unwrap();
        let look = "git fsck --no-dangling; git status --short; git log --format=%an; cat app.toml";
        let seen = world.bash(&format!("cd ../{old}; {look}"));
        assert_eq!(seen, format!("skillrec\nversion = \"{old}\"\n"));
    }
}

#[test]
fn a_range_or_a_merge_is_one_task() {
    let world = project();
    world.bash(
        "git checkout -qb side HEAD~1; git mv src/menu src/bar; git commit -qm 'Rename the menu'
        ln -s README LINK; git add .; git commit -qm 'Add a link'
        git checkout -q main; git merge -q --no-ff side -m 'Merge pull request #1 from someone/side'",
    );
    for (name, commit) in [("merged", "HEAD"), ("range", "main^..side")] {
        world
            .skillrec(&["import", "--commit", commit, "--name", name])
            .exits(0);
        let recording = world.recording(name);
        assert_eq!(
            recording.goal.as_deref(),
            Some("Rename the menu; Add a link")
        );
        assert_eq!(edited(&recording), ["src/bar/menu.c", "src/menu/menu.c"]);
        let end = Vec::from_iter(recording.end().unwrap().keys().map(ToString::to_string));
        assert!(end.contains(&"LINK".into()) && !end.contains(&"src/menu".into()));
    }
}

#[test]
fn what_cannot_be_a_recording_is_refused_with_the_reason() {
    let world = project();
    world.bash(
        "git commit -q --allow-empty -m Nothing
        git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),vendor; git commit -qm Vendor
        echo 'version https://git-lfs.github.com/spec/v1' > logo.png; git add logo.png; git commit -qm Logo
        git tag first $(git rev-list --max-parents=0 HEAD)",
    );
    for (commit, reason) in [
        ("HEAD", "logo.png is kept in Git LFS"),
        ("HEAD~1", "changes a submodule"),
        ("HEAD~2", "changes no file"),
        ("HEAD..HEAD~3", "changes no file"),
        ("first", "has no commit before it"),
        ("--all", "is no commit"),
    ] {
        world
            .skillrec(&["import", &format!("--commit={commit}")])
            .exits(2)
            .says(reason);
    }
    run_in(&world, "home", &["import", "--chores"])
        .exits(2)
        .says("run this in a clone");
    assert_eq!(world.recordings().names().unwrap(), [""; 0]);
}

#[test]
fn a_shallow_or_partial_clone_gives_less_and_fetches_nothing() {
    let world = project();
    world.bash(
        "git config uploadpack.allowFilter true; from=file://$PWD; cd ..
        git clone -q --depth 7 $from shallow
        git clone -q --filter=blob:none $from blobless
        git clone -q --filter=tree:0 $from treeless",
    );
    let objects = "find ../*less/.git/objects -type f | sort";
    let before = world.bash(objects);
    let suggest = |folder| run_in(&world, folder, &["suggest", "--commits"]);
    suggest("shallow")
        .exits(0)
        .says("done 3 times")
        .says("--unshallow");
    suggest("blobless")
        .exits(0)
        .says("done 4 times")
        .says("subjects and paths alone");
    suggest("treeless").exits(2).says("partial clone");
    run_in(&world, "blobless", &["import", "--chores"])
        .exits(2)
        .says("partial clone");
    assert_eq!(world.bash(objects), before);
    // The clone now has both versions of what the commit changed, and lacks another file of its parent.
    world.bash("cd ../blobless; git show HEAD~3 > /dev/null");
    run_in(&world, "blobless", &["import", "--commit", "HEAD~3"])
        .exits(2)
        .says("partial clone");
    run_in(&world, "shallow", &["import", "--commit", "HEAD~6"])
        .exits(2)
        .says("--unshallow");
    run_in(&world, "shallow", &["import", "--chores"])
        .exits(0)
        .says("with 2 earlier instances");
}

#[test]
fn earlier_instances_teach_a_draft_and_lower_no_verdict() {
    let world = project();
    // The subject gives no value, and one instance also raised the parser.
    world.bash(
        "sed -i 's/2.1.0/2.2.0/; s/4.2.0/4.3.0/' README app.toml; git commit -qam Release
        sed -i s/2.2.0/2.3.0/ README app.toml; echo note > stray.txt; git add .; git commit -qm Release",
    );
    world
        .skillrec(&["import", "--commit", "HEAD", "--name", "release"])
        .exits(0);
    // The instances were stored, so the draft needs no repository.
    world.bash("mv .git ../moved; git init -q; rm stray.txt; git add .; git commit -qm Start");
    let draft = world.skillrec(&["draft", "release"]).exits(0);
    draft
        .says("also does 4 of the last 5")
        .says("it differs from commit")
        .says("2.2.0 or 2.1.0 in place of 2.3.0");
    let folder = world.store.join("drafts/release");
    world.bash(&format!(
        "bash {}/scripts/run.sh --version 3.0.0",
        folder.display()
    ));
    assert_eq!(
        world.read("README"),
        "Install tally 3.0.0.\nIt needs parser 4.3.0.\n"
    );
    assert_eq!(world.bash("git status --short"), " M README\n M app.toml\n");
    assert_eq!(
        world
            .read(folder.join("tests/cases.yaml"))
            .matches("name: commit-")
            .count(),
        4
    );
    world.bash(&format!(
        "! grep -rqi -e 'Test Author' -e test@example.com {}",
        folder.display()
    ));
}

#[test]
fn a_line_that_differs_each_time_is_the_agents() {
    let world = World::new();
    world.bash(
        "git init -q; echo Plans > PLANS; git add .; git commit -qm Start
        for plan in Paint Sweep Weed; do echo $plan >> PLANS; git commit -qam 'Note a plan'; done",
    );
    world.skillrec(&["import", "--chores"]).exits(0);
    world.skillrec(&["draft", "--all"]).exits(3);
    let script = world.store.join("drafts/note-plan/scripts/run.sh");
    Ran::of(world.program("bash").arg(script))
        .exits(4)
        .says("PLANS");
    assert_eq!(world.read("PLANS"), "Plans\nPaint\nSweep\nWeed\n");
}

#[test]
fn a_recording_is_told_of_the_files_that_earlier_commits_also_changed() {
    let world = project();
    let commands = [
        "sed -i s/2.1.0/3.0.0/ app.toml",
        "git commit -qam 'Release 3.0.0'",
    ];
    world.record("release", "Release 3.0.0", &commands);
    let hint = "also changed files that it leaves alone: README (3 of 3)";
    world
        .skillrec(&["draft", "release", "--show-prompt"])
        .exits(0)
        .says(hint);
    world
        .skillrec(&["draft", "release"])
        .exits(0)
        .says(hint)
        .says("does none of the last 3");

    world.bash("git reset -q --hard HEAD~1");
    let commands = [&format!("{} README", commands[0]), commands[1]];
    world.record("whole", "Release 3.0.0", &commands);
    let draft = world
        .skillrec(&["draft", "whole"])
        .exits(0)
        .says("also does 4 of the last 4");
    assert!(!draft.stdout.contains("leaves alone"), "{draft:?}");
}

#[test]
fn an_instance_that_forgot_a_file_is_passed_over_unless_that_file_has_left_the_chore() {
    for (before, goal) in [
        ("", "2.1.0"),
        ("echo Hello > README; git commit -qam Shorten;", "2.2.0"),
    ] {
        let world = World::new();
        world.bash(&format!(
            r#"git init -q; echo 'version = "1.0.0"' | tee app.toml > app.py; echo 'Install tally 1.0.0.' > README
            git add .; git commit -qm Start; old=1.0.0
            for new in 1.1.0 1.1.1 2.0.0 2.1.0; do
                sed -i "s/$old/$new/" app.* README; old=$new; git commit -qam "Release $new"
            done
            {before} sed -i s/2.1.0/2.2.0/ app.*; git commit -qam 'Release 2.2.0'"#
        ));
        let found = world.skillrec(&["suggest", "--commits"]);
        let whole = world.bash(&format!("git log --format=%H --grep {goal}"));
        found
            .exits(0)
            .says("latest: Release 2.2.0")
            .says(&format!("import --commit {whole:.12}"));
        world.skillrec(&["import", "--chores"]).exits(0);
        world.skillrec(&["list"]).exits(0).says(goal);
    }
}
