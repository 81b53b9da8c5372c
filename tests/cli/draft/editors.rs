//! What was done in an editor, at a question, or in another shell's words.

use super::{Draft, next_week, vim};
use crate::support::World;

#[test]
fn an_edit_is_a_patch_that_fits_a_file_that_differs_elsewhere_and_no_other() {
    let world = World::new();
    world.write("app.ini", "name=shop\ndebug=true\n");
    let mut terminal = world.start_recording("task", "Turn debugging off");
    vim(&mut terminal, "app.ini", "");
    vim(&mut terminal, "app.ini", ":%s/true/off/\n");
    vim(&mut terminal, "app.ini", ":%s/off/false/\n");
    world.write("other-window.cfg", "a=1\n");
    terminal.run("true").exit();
    let draft = Draft::of(&world, "task", &["--fixed", "false"], "pass");
    assert_eq!(draft.kept(), [2, 3, 4]);
    draft.assert_well_formed(&world);

    next_week(
        &world,
        "printf '# ours\\nname=blog\\ndebug=true\\n' > app.ini",
    );
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.bash("cat *"), "# ours\nname=blog\ndebug=false\na=1\n");
    next_week(&world, "echo verbose=true > app.ini");
    draft.run(&world, &[]).exits(4).says("does not fit app.ini");
    assert_eq!(world.bash("ls; cat *"), "app.ini\nverbose=true\n");
}

#[test]
fn a_commit_message_and_an_answer_need_no_prompt() {
    let mut world = World::new();
    world.set_env("EDITOR", "vim -u NONE -i NONE");
    let setup = "git init -q; echo 'read -p \"Name? \" n; echo $n > name' > ask; touch name; git add .; git commit -qm Start";
    world.bash(setup);
    let mut terminal = world.start_recording("task", "Name the shop");
    terminal
        .enter("bash ask")
        .expect("Name?")
        .send("corner\r")
        .prompt();
    terminal
        .enter("git commit -a")
        .expect_on_screen("Please enter")
        .send("iName it\x1b:wq\r")
        .prompt()
        .exit();
    let draft = Draft::of(&world, "task", &[], "pass");
    next_week(&world, setup);
    draft.run(&world, &[]).exits(0);
    assert_eq!(
        world.bash("git log -1 --format=%s; git show HEAD:name"),
        "Name it\ncorner\n"
    );
}

#[test]
fn a_nested_shell_is_said_to_be_beyond_replay() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Make two files");
    terminal
        .enter("PS1=inner$((1 + 1)) sh")
        .expect("inner2")
        .enter("touch a; exit")
        .prompt();
    terminal.run("cp a b").exit();
    let draft = Draft::of(&world, "task", &[], "partial");
    assert!(draft.read("SKILL.md").contains("cannot be replayed"));
    next_week(&world, "");
    draft.run(&world, &[]).exits(4).says("--from 2");
    world.bash("touch a");
    draft.run(&world, &["--from", "2"]).exits(0);
    assert!(world.work.join("b").exists());
}

#[test]
fn aliases_functions_and_variables_of_the_rc_file_are_carried() {
    let world = World::new();
    world.write(
        world.home.join(".bashrc"),
        world.read(world.home.join(".bashrc"))
            + "alias hunt='grep -h'\nup() { tr a-z A-Z; }\nexport WORD=b OTHER=1\n",
    );
    let draft = Draft::recorded(
        &world,
        "printf 'a\\nb\\n' > in",
        "Shout",
        &["hunt $WORD in | up > out"],
        "pass",
    );
    assert!(!draft.read("scripts/run.sh").contains("OTHER"));
    next_week(&world, "echo abc > in");
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.read("out"), "ABC\n");
}

#[test]
fn another_shell_s_step_is_bash_where_a_replay_agrees_and_a_prerequisite_where_not() {
    for (shell, plain, own) in [
        (
            "fish",
            "for f in *.md; echo (basename $f .md); end > names",
            "string upper (cat names) > loud",
        ),
        (
            "zsh",
            "for f in *.md; do echo ${f%.md}; done > names",
            "n=$(cat names) sh -c true; echo ${(U)$(cat names)} > loud",
        ),
    ] {
        let mut world = World::new();
        world.set_env("SHELL", format!("/usr/bin/{shell}"));
        let draft = Draft::recorded(
            &world,
            "touch a.md",
            "Shout the names",
            &[plain, own],
            "pass",
        );
        assert!(
            draft
                .read("scripts/run.sh")
                .contains("\n  for f in *.md; do echo"),
            "{shell}"
        );
        assert!(
            draft
                .read("SKILL.md")
                .contains(&format!("`{shell}` (recorded with")),
            "{shell}"
        );
        next_week(&world, "touch b.md");
        draft.run(&world, &[]).exits(0);
        assert_eq!(world.read("loud"), "B\n");
    }
}

#[test]
fn a_secret_in_an_edit_becomes_a_variable_or_is_pointed_out() {
    let mut world = World::new();
    let mut terminal = world.start_recording("task", "Set the shop up");
    world.write("unix.ini", "API_TOKEN=q7w2Er9t4y5uIo8p3a6s\n");
    world.write("windows.ini", "API_TOKEN=q7w2Er9t4y5uIo8p3a6s\r\n");
    terminal.run("true").exit();
    let draft = Draft::of(&world, "task", &[], "pass");
    let notes: Vec<&str> = draft
        .list("notes")
        .filter_map(|note| note.as_str())
        .collect();
    assert!(
        matches!(notes[..], [note] if note.contains("windows.ini.new holds `dummy-")),
        "{notes:?}"
    );

    next_week(&world, "");
    world.set_env("API_TOKEN", "other");
    draft.run(&world, &[]).exits(0);
    assert_eq!(world.read("unix.ini"), "API_TOKEN=other\n");
}
