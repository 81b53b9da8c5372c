//! Drafts from a real machine: a subfolder, a home with settings, jobs, and failures that must lose nothing.

use super::{Draft, fingerprint};
use crate::support::World;

#[test]
fn a_commit_from_a_subfolder_is_replayed_under_both_sandboxes() {
    let mut world = World::new();
    world.bash("git init -q; mkdir docs; seq 2 > docs/a; git add .; git commit -qm Start");
    world.work.push("docs");
    world.record(
        "task",
        "Reverse it",
        &["sort -r a -o a", "git commit -qam Reverse"],
    );
    for sandbox in ["landlock", "bubblewrap"] {
        let draft = Draft::of(
            world.set_env("SKILLREC_SANDBOX", sandbox),
            "task",
            &["--force"],
            "pass",
        );
        assert_eq!(draft.reasons(), ["needed", "needed"]);
    }
}

#[test]
fn a_setting_of_the_home_is_fetched_and_a_credential_never_is() {
    let world = World::new();
    world.write(world.home.join(".toolrc"), "from home\n");
    world.write(
        world.home.join(".netrc"),
        "machine a login b password plum-Tree-7731\n",
    );
    world.write("tool", "cat \"$HOME/.$1rc\" | wc -c\n");
    world.record(
        "task",
        "Run the tool",
        &["sh tool tool > one", "sh tool net > two"],
    );
    let draft = Draft::of(&world, "task", &[], "partial");
    assert_eq!(draft.reasons(), ["needed", "unsure"]);
    let carried = world.bash(&format!(
        "cd {}; find . -type f -exec zcat -f {{}} +",
        draft.path.display()
    ));
    assert!(carried.contains("from home") && !carried.contains("plum-Tree"));
    draft.run(&world, &[]).exits(3);
}

#[test]
fn an_environment_in_the_home_becomes_its_result() {
    let world = World::new();
    let setup = "/usr/bin/python3 -m venv --without-pip ~/env; echo 'N = 7' > $(echo ~/env/lib/*/site-packages)/own.py";
    let commands = [
        "source ~/env/bin/activate",
        "python -c 'import own; print(own.N)' > out",
    ];
    let draft = Draft::recorded(&world, setup, "Write it", &commands, "pass");
    assert!(!draft.read("scripts/run.sh").contains("activate"));
    world.bash("rm out");
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.read("out"), "7\n");
}

#[test]
fn a_failure_inside_a_line_puts_the_user_s_file_back() {
    let world = World::new();
    let commands = ["iconv -f utf8 -t latin1 names > t; mv t names"];
    let draft = Draft::recorded(&world, "echo Zoë > names", "Convert it", &commands, "pass");
    world.write("names", "Zoë\n李\nAl\n");
    let before = fingerprint(&world);
    draft.run(&world, &[]).exits(1).says("put back");
    assert_eq!(fingerprint(&world), before);
}

#[test]
fn a_commit_saves_the_whole_work_tree_only_where_a_hook_could_change_it() {
    let world = World::new();
    let setup = "mkdir -p src/in docs; touch src/in/a src/b docs/c log; git init -q; git add .; git commit -qm Start";
    let draft = Draft::recorded(
        &world,
        setup,
        "Log it",
        &["echo done >> log", "git commit -qam Log"],
        "pass",
    );
    assert!(
        draft
            .read("scripts/run.sh")
            .contains("may_change 1-2 .git log\n")
    );
    world.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\necho tidied > src/in/a; chmod +x docs/c; exit 1\n",
    );
    world.bash("chmod +x .git/hooks/pre-commit");
    draft.run(&world, &[]).exits(1).says("put back");
    world.bash(r#"[ -z "$(git status --porcelain)" ]"#);
}

#[test]
fn the_script_waits_for_a_job_and_takes_its_result() {
    let world = World::new();
    let commands = [
        "(sleep 0.3; sort in > out) &",
        "wait",
        "wc -l < out > count",
    ];
    let draft = Draft::recorded(&world, "seq 2 > in", "Sort it", &commands, "pass");
    world.bash("seq 5 > in");
    draft
        .run(&world, &["--dry-run"])
        .exits(0)
        .says("Nothing was done");
    draft.run(&world, &[]).exits(0).says("The task is done");
    assert_eq!(world.read("count"), "5\n");
}

#[test]
fn a_program_of_the_project_on_the_path_is_no_prerequisite() {
    for folder in ["WORK/bin", "./bin"] {
        let mut world = World::new();
        let folder = folder.replace("WORK", world.work.to_str().unwrap());
        world.set_env("PATH", format!("{folder}:/usr/bin:/bin"));
        let setup =
            "mkdir bin; echo 'sort -u \"$1\"' > bin/neaten; chmod +x bin/neaten; seq 3 > list";
        let draft = Draft::recorded(&world, setup, "Sort", &["neaten list > out"], "pass");
        world.set_env("PATH", "/usr/bin:/bin").bash("rm out");
        draft.run(&world, &[]).exits(0);
        assert_eq!(world.read("out"), "1\n2\n3\n");
    }
}
