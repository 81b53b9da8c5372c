//! Nested shells, and what is typed into consoles.

use recorder::{Mode, Step};

use super::{SHELLS, changed, commands, world};
use crate::support::World;

fn lines(step: &Step) -> Vec<&str> {
    step.typed.iter().map(|typed| typed.line.as_str()).collect()
}

#[test]
fn commands_in_a_nested_shell_are_steps_and_its_end_puts_folder_and_variables_back() {
    for shell in SHELLS {
        let world = world(
            shell,
            if shell == "bash" {
                "export PROMPT_COMMAND"
            } else {
                ""
            },
        );
        world.write("sub/keep", "");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .enter(shell)
            .expect("[rec] ready:2>")
            .enter("cd sub")
            .expect("ready:3>");
        terminal
            .enter("export A=1; touch a")
            .expect("ready:4>")
            .send("\x04")
            .expect("[rec] ready:2>");
        terminal
            .enter("touch b")
            .expect("ready:3>")
            .enter(&format!("{shell} --version"))
            .expect("ready:4>")
            .exit();

        let recording = world.recording("task");
        let version = format!("{shell} --version");
        assert_eq!(
            commands(&recording),
            [
                "cd sub",
                "export A=1; touch a",
                "cd ..",
                "touch b",
                &version
            ],
            "{shell}"
        );
        assert_eq!(changed(&recording), ["", "sub/a", "", "b", ""], "{shell}");
        assert_eq!(recording.steps[2].exported.get("A"), Some(&None), "{shell}");
        assert!(
            !terminal.text().contains("not found"),
            "{}",
            terminal.text()
        );
    }
}

#[test]
fn a_shell_of_another_kind_is_one_step_with_its_typed_commands() {
    let world = world("zsh", "");
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .enter("bash")
        .expect("ready:1>")
        .enter("echo '$ no' | tee a")
        .expect("ready:2>");
    terminal
        .enter("exit")
        .expect("[rec]")
        .enter("echo : | bash; bash -c :")
        .expect("[rec]")
        .exit();
    let recording = world.recording("task");
    assert_eq!(lines(&recording.steps[0]), ["echo '$ no' | tee a", "exit"]);
    assert_eq!(
        recording
            .steps
            .iter()
            .map(|step| step.mode)
            .collect::<Vec<_>>(),
        [Mode::Interactive, Mode::Plain]
    );
}

#[test]
fn sqlite_lines_are_kept_as_they_were_recalled_edited_and_pasted() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .enter("sqlite3 db")
        .expect("sqlite> ")
        .enter("select 41;")
        .expect("sqlite> ");
    terminal
        .send("\x1b[A\x7f\x7f2;")
        .expect_on_screen("select 42;")
        .enter("")
        .expect("sqlite> ");
    terminal
        .enter("create table t(\nx);\nselect nothing from t;")
        .expect("rror")
        .expect("sqlite> ");
    terminal.send("\x04").prompt().exit();

    let step = &world.recording("task").steps[0];
    assert_eq!(
        lines(step),
        [
            "select 41;",
            "select 42;",
            "create table t(",
            "x);",
            "select nothing from t;"
        ]
    );
    assert_eq!(
        (
            step.typed[1].output.as_str(),
            step.typed[3].prompt.ends_with("...> ")
        ),
        ("42\n", true)
    );
    world
        .skillrec(&["show", "task"])
        .exits(0)
        .says("sqlite> select 42;\n       42\n");
}

#[test]
fn a_password_in_a_console_is_never_stored() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .enter("python3 -q")
        .expect(">>> ")
        .enter("import getpass; word = getpass.getpass()")
        .expect("Password: ");
    terminal
        .enter("Xk29vQpl7m")
        .expect(">>> ")
        .enter("print(word)")
        .expect(">>> ");
    terminal
        .enter("sql = \"alter user app password 'Tq72mXv90Lk'\"")
        .expect(">>> ")
        .send("\x04")
        .prompt()
        .exit();
    assert_eq!(
        lines(&world.recording("task").steps[0])[..2],
        ["import getpass; word = getpass.getpass()", "print(word)"]
    );
    assert_eq!(
        world.bash("grep -rE 'Xk29vQpl7m|Tq72mXv90Lk' $SKILLREC_HOME || true"),
        ""
    );
}
