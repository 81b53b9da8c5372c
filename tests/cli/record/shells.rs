//! What must hold in bash, zsh and fish alike.

use recorder::DefinitionKind;

use super::{SHELLS, changed, commands, content, exits, world};

#[test]
fn a_step_has_its_command_folder_status_output_and_changes() {
    for shell in SHELLS {
        let world = world(shell, "export FROM_RC=yes\numask 027");
        world.write("sub/old.txt", "old\n");
        let typed = [
            "cd sub",
            "echo 'héllo 世界' | tee new.txt",
            "printf 'no newline'",
            " sh -c  'exit 7'",
            "rm old.txt # keep",
        ];
        let recording = world.record("task", "Do it", &typed);

        assert_eq!(commands(&recording), typed, "{shell}");
        assert_eq!(exits(&recording), [0, 0, 0, 7, 0], "{shell}");
        assert_eq!(
            changed(&recording),
            ["", "sub/new.txt", "", "", "sub/old.txt"],
            "{shell}"
        );
        let outputs: Vec<_> = recording
            .steps
            .iter()
            .map(|step| step.output.as_str())
            .collect();
        assert_eq!(
            outputs,
            ["", "héllo 世界\n", "no newline\n", "", ""],
            "{shell}"
        );
        assert_eq!(
            [&recording.steps[0].cwd, &recording.steps[1].cwd],
            [&world.work, &world.work.join("sub")]
        );
        assert_eq!(
            content(&world, "task", recording.steps[1].changes[0].after.as_ref()),
            "héllo 世界\n"
        );
        assert_eq!(
            content(
                &world,
                "task",
                recording.start.as_ref().unwrap().values().last()
            ),
            "old\n"
        );
        assert_eq!(
            (
                recording.shell.name(),
                recording.umask,
                recording.locale.as_str()
            ),
            (shell, 0o27, "C.UTF-8")
        );
        assert_eq!(
            (&*recording.env["FROM_RC"], &*recording.env["PATH"]),
            ("yes", "/usr/local/bin:/usr/bin:/bin")
        );
    }
}

#[test]
fn typed_ahead_commands_each_get_their_own_changes_and_output() {
    for shell in SHELLS {
        let world = world(shell, "");
        let typed: Vec<_> = (0..20).map(|n| format!("echo {n} | tee file{n}")).collect();
        let mut terminal = world.start_recording("task", "Do it");
        terminal.enter(&typed.join("\n")).exit();

        let recording = world.recording("task");
        assert_eq!(commands(&recording), typed, "{shell}");
        assert_eq!(
            changed(&recording),
            (0..20).map(|n| format!("file{n}")).collect::<Vec<_>>(),
            "{shell}"
        );
        for (n, step) in recording.steps.iter().enumerate() {
            assert_eq!(
                (&step.output, &step.answers[..]),
                (&format!("{n}\n"), &[][..]),
                "{shell}"
            );
        }
    }
}

#[test]
fn notes_are_steps_and_empty_or_abandoned_lines_are_not() {
    for shell in SHELLS {
        let world = world(shell, "");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .run("false")
            .run("")
            .run("   ")
            .run("# it's a note");
        terminal.abandon("touch abandoned");
        terminal.wait_for("a fresh prompt", |terminal| {
            terminal.screen().trim_end().ends_with('>')
        });
        terminal.enter("true").exit();

        let recording = world.recording("task");
        assert_eq!(
            commands(&recording),
            ["false", "# it's a note", "true"],
            "{shell}"
        );
        assert_eq!(exits(&recording), [1, 0, 0], "{shell}");
    }
}

#[test]
fn a_syntax_error_is_a_failed_step_and_an_abandoned_continuation_is_none() {
    for shell in ["bash", "zsh"] {
        let world = world(shell, "PS2='more> '");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .run("true")
            .run("echo a )")
            .enter("for x in 1; do")
            .expect("more> ");
        terminal.abandon("echo half").prompt().exit();

        let recording = world.recording("task");
        assert_eq!(commands(&recording), ["true", "echo a )"], "{shell}");
        assert!(
            recording.steps[1].exit.is_some_and(|status| status != 0),
            "{shell}"
        );
        assert!(
            recording.steps[1].output.contains(" error near "),
            "{shell}: {:?}",
            recording.steps[1]
        );
    }
}

#[test]
fn history_expansion_is_recorded_as_it_ran() {
    for shell in ["bash", "zsh"] {
        let recording =
            world(shell, "").record("task", "Do it", &["echo one", "!! two", "touch !$"]);
        assert_eq!(
            commands(&recording),
            ["echo one", "echo one two", "touch two"],
            "{shell}"
        );
    }
}

#[test]
fn the_prompt_shows_the_recording_and_keeps_the_status() {
    for (shell, rc) in [
        (
            "bash",
            "PROMPT_COMMAND='last=$?; N=$((N+1))'; PS1='<$last,$?> ready:$N> '",
        ),
        (
            "zsh",
            "precmd() { last=$?; N=$((N+1)) }; PS1='<$last,%?> ready:$N> '",
        ),
        (
            "fish",
            "function fish_prompt; printf '<%s,%s> ready:%s> ' $status $status $N; end",
        ),
    ] {
        let world = world(shell, rc);
        let mut terminal = world.start_recording("task", "Do it");
        let status = if shell == "fish" { "$status" } else { "$?" };
        terminal
            .run("sh -c 'exit 3'")
            .run(&format!("echo {status}"))
            .exit();
        assert!(
            terminal.text().contains("[rec] <3,3> ready:2>"),
            "{shell}: {}",
            terminal.text()
        );
        assert_eq!(world.recording("task").steps[1].output, "3\n", "{shell}");
    }
}

#[test]
fn aliases_and_rc_functions_are_carried_with_what_they_call() {
    let posix = "inner() { echo \"it's $1\"; }\nouter() { inner \"$@\"; }\nalias go='outer '\\''a b'\\'\nunused() { :; }";
    let fish = "function inner; echo \"it's $argv\"; end\nfunction outer; inner $argv; end\nalias go \"outer 'a b'\"";
    for (shell, rc) in [("bash", posix), ("zsh", posix), ("fish", fish)] {
        let recording =
            world(shell, rc).record("task", "Do it", &["go | cat", "echo go unused; ls"]);
        let used = &recording.steps[0].definitions;
        assert_eq!(
            used.iter()
                .map(|used| used.name.as_str())
                .collect::<Vec<_>>(),
            ["go", "outer", "inner"],
            "{shell}"
        );
        assert!(
            used[2].text.contains("inner") && used[2].text.contains("echo \"it's $"),
            "{used:?}"
        );
        if shell != "fish" {
            assert_eq!(
                (used[0].kind, used[0].text.as_str()),
                (DefinitionKind::Alias, "outer 'a b'")
            );
        }
        assert_eq!(recording.steps[1].definitions, [], "{shell}");
    }
}

#[test]
fn a_step_has_the_values_of_the_variables_that_it_assigns() {
    for (shell, line) in [
        ("bash", "V=$(seq 2)"),
        ("zsh", "V=$(seq 2)"),
        ("fish", "set V (seq 2 | string collect)"),
    ] {
        let recording = world(shell, "").record("task", "Do it", &[line, "echo $V"]);
        assert_eq!(
            Vec::from_iter(recording.steps[0].variables.clone()),
            [("V".into(), "1\n2".into())],
            "{shell}"
        );
        assert!(recording.steps[1].variables.is_empty());
    }
}

#[test]
fn recording_goes_on_after_exec_of_the_same_shell() {
    for shell in SHELLS {
        let world = world(shell, "");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .run("export KEPT=yes")
            .enter("exec $SHELL")
            .expect("ready:2>");
        terminal.enter("echo $KEPT > out").expect("ready:3>").exit();

        let recording = world.recording("task");
        assert_eq!(
            commands(&recording),
            ["export KEPT=yes", "exec $SHELL", "echo $KEPT > out"],
            "{shell}"
        );
        assert_eq!(changed(&recording), ["", "", "out"], "{shell}");
        assert_eq!(world.read("out"), "yes\n");
    }
}

#[test]
fn exec_of_another_program_is_the_last_step() {
    for shell in SHELLS {
        let world = world(shell, "");
        let mut terminal = world.start_recording("task", "Do it");
        assert_eq!(terminal.enter("exec sh -c 'touch last; exit 5'").wait(), 0);
        let recording = world.recording("task");
        assert_eq!(
            (exits(&recording), changed(&recording)),
            (vec![5], vec!["last".to_owned()]),
            "{shell}"
        );
    }
}

#[test]
fn hooks_survive_an_rc_file_that_is_read_again_and_replaces_them() {
    for (shell, rc, reload) in [
        ("bash", "PS0=''", "source ~/.bashrc"),
        (
            "zsh",
            "precmd_functions=(); preexec_functions=()",
            "source ~/.zshrc",
        ),
    ] {
        let typed = [reload, " touch a", "false", "false"];
        let recording = world(shell, rc).record("task", "Do it", &typed);
        assert_eq!(
            (commands(&recording), exits(&recording)),
            (typed.to_vec(), vec![0, 0, 1, 1]),
            "{shell}"
        );
    }
}

#[test]
fn zsh_keeps_the_last_word_and_the_statuses_of_a_pipe() {
    let recording = world("zsh", "").record(
        "task",
        "Do it",
        &["true | false", "echo $pipestatus", ": last", "echo $_"],
    );
    assert_eq!(
        [&recording.steps[1].output, &recording.steps[3].output],
        ["0 1\n", "last\n"]
    );
}

#[test]
fn zsh_keeps_the_users_zdotdir_and_history() {
    let mut world = world("zsh", "");
    let own = world.home.join("zsh");
    world.write(own.join(".zshenv"), "FROM_ENV=yes\n");
    let history = "HISTFILE=$ZDOTDIR/history HISTSIZE=9 SAVEHIST=9\nsetopt hist_ignore_space hist_reduce_blanks\n";
    world.write(
        own.join(".zshrc"),
        world.read(world.home.join(".zshrc")) + history,
    );
    world.write(own.join("history"), "earlier\n");
    world.set_env("ZDOTDIR", &own);
    let typed = ["echo  $FROM_ENV $ZDOTDIR", " echo private"];
    let recording = world.record("task", "Do it", &typed);
    assert_eq!(commands(&recording), typed);
    assert_eq!(
        recording.steps[0].output,
        format!("yes {}\n", own.display())
    );
    assert_eq!(
        world.read(own.join("history")),
        "earlier\necho $FROM_ENV $ZDOTDIR\nexit\n"
    );
}

#[test]
fn a_paste_loses_no_command_in_zsh_and_fish() {
    for shell in ["zsh", "fish"] {
        let world = world(shell, "");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .send("\x1b[200~touch a\rtouch b\x1b[201~\r")
            .prompt()
            .exit();
        let recording = world.recording("task");
        assert_eq!(
            (commands(&recording), changed(&recording)),
            (vec!["touch a\ntouch b"], vec!["a b".to_owned()])
        );
    }
}

#[test]
fn every_shell_passes_the_probe_and_a_broken_one_fails_it() {
    for shell in SHELLS {
        let version = recorder::live::probe(shell.as_ref()).unwrap();
        assert!(
            version.starts_with(|c: char| c.is_ascii_digit()),
            "{shell}: {version:?}"
        );
    }
    assert!(recorder::live::probe("/nowhere/zsh".as_ref()).is_err());
}
