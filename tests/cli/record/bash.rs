//! The traps that are bash's own.

use super::{changed, commands, exits, world};

#[test]
fn commands_of_several_lines_are_recorded_exactly() {
    let typed = [
        "for n in 1 2; do\n  # a comment\n  echo \"$n\" >> loop\ndone",
        "cat > doc <<'END'\n\n  first\n\nbackslash \\\n# not a comment\n   12  ls\nEND",
        "greet() {\n  echo \"hi $1\"\n}",
        "echo one \\\n  two \\\n  three",
        "echo 'a\nb' |\n  sort",
        "if true; then\n  case a in\n    a) : \\\n      x\\\ny;;\n  esac\nfi",
        "(cd . && touch subshell)",
        "greet 世界",
    ];
    let recording = world("bash", "").record("task", "Do it", &typed);
    assert_eq!(commands(&recording), typed);
    assert_eq!(
        changed(&recording),
        ["loop", "doc", "", "", "", "", "subshell", ""]
    );
    assert_eq!(recording.steps[3].output, "one two three\n");
    assert_eq!(recording.steps[7].output, "hi 世界\n");
}

#[test]
fn lines_that_the_history_ignores_are_recorded_and_stay_out_of_it() {
    let world = world(
        "bash",
        "HISTIGNORE='ls*'\nHISTTIMEFORMAT='%F '\nPROMPT_COMMAND+='; history -a; history -c; history -r'",
    );
    world.write(world.home.join(".bash_history"), "earlier\n");
    let typed = [
        "echo é\\\\ a",
        " echo private",
        "echo é\\\\ a",
        "ls",
        "echo b",
    ];
    assert_eq!(commands(&world.record("task", "Do it", &typed)), typed);
    let history = world.read(world.home.join(".bash_history"));
    let lines: Vec<_> = history
        .lines()
        .filter(|line| !line.starts_with('#'))
        .collect();
    assert_eq!(lines, ["earlier", "echo é\\\\ a", "echo b", "exit"]);
}

#[test]
fn a_history_of_size_zero_stays_empty() {
    let world = world("bash", "HISTSIZE=0");
    let typed = ["echo one", "echo two", "history | wc -l"];
    let recording = world.record("task", "Do it", &typed);
    assert_eq!(
        (commands(&recording), recording.steps[2].output.as_str()),
        (typed.to_vec(), "1\n")
    );
    assert!(!world.home.join(".bash_history").exists());
}

#[test]
fn while_the_history_is_off_only_file_changes_are_recorded() {
    let recording = world("bash", "").record(
        "task",
        "Do it",
        &["set +o history", "touch a", "set -o history", "true"],
    );
    assert_eq!(commands(&recording), ["set +o history", "(change)", "true"]);
    assert!(recording.warnings[0].contains("`set -o history`"));
}

#[test]
fn commands_that_change_the_history_add_no_steps() {
    let world = world("bash", "");
    world.write("lines", "# loaded\nrm -r everything\n");
    let typed = ["history -r lines", "true", "history -c", "false"];
    assert_eq!(commands(&world.record("task", "Do it", &typed)), typed);
}

#[test]
fn a_bracketed_paste_gives_a_step_for_each_line() {
    let world = world("bash", "");
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .send("\x1b[200~echo 1 | tee a; false\r# note\rtouch \\\r b\recho 3\x1b[201~\r")
        .prompt()
        .exit();
    let recording = world.recording("task");
    assert_eq!(
        commands(&recording),
        ["echo 1 | tee a; false", "# note", "touch \\\n b", "echo 3"]
    );
    assert_eq!(exits(&recording), [1, 0, 0, 0]);
    assert_eq!(changed(&recording), ["a", "", "b", ""]);
    assert_eq!(
        [&recording.steps[0].output, &recording.steps[3].output],
        ["1\n", "3\n"]
    );
}

#[test]
fn the_hooks_leave_the_shells_state_alone() {
    let rc = "PROMPT_COMMAND=('N=$((N+1))' 'M=$((M+1))')\nshopt -s globstar\nalias read=false printf=false";
    let typed = [
        "set -uCx; IFS=:",
        "true | false | true",
        "echo ${PIPESTATUS[@]} $M last",
        "set +x; : last",
        "echo $_",
    ];
    let world = world("bash", rc);
    let mut terminal = world.start_recording("task", "Do it");
    typed
        .iter()
        .fold(&mut terminal, |terminal, line| terminal.run(line))
        .exit();
    assert!(
        !terminal.text().contains("__skillrec"),
        "{}",
        terminal.text()
    );
    let recording = world.recording("task");
    assert_eq!(commands(&recording), typed);
    assert!(
        recording.steps[2].output.ends_with("\n0 1 0 3 last\n"),
        "{:?}",
        recording.steps[2]
    );
    assert_eq!(recording.steps[4].output, "last\n");
    assert!(recording.shell_options.contains(&"globstar".to_owned()));
}

#[test]
fn a_prompt_tool_that_takes_over_the_hooks_still_sees_each_command() {
    let tool = "SAVED=$PROMPT_COMMAND\nPROMPT_COMMAND=tool\ntool() { S=$?; eval \"$SAVED\"; PS1=\"<$S> ready:$N> \"; }\n\
        trap '[[ $BASH_COMMAND != echo* ]] || SEEN=$BASH_COMMAND' DEBUG\n";
    for (rc, load) in [(tool, "true"), ("", "source tool")] {
        let world = world("bash", rc);
        world.write("tool", tool.lines().take(3).collect::<Vec<_>>().join("\n"));
        let typed = [load, "false", "echo $SEEN"];
        let mut terminal = world.start_recording("task", "Do it");
        typed
            .iter()
            .fold(&mut terminal, |terminal, line| terminal.run(line))
            .exit();
        assert!(
            terminal.text().contains("[rec] <1> ready:3>"),
            "{}",
            terminal.text()
        );
        let recording = world.recording("task");
        assert_eq!(
            (commands(&recording), exits(&recording)),
            (typed.to_vec(), vec![0, 1, 0])
        );
        assert_eq!(
            recording.steps[2].output,
            if rc.is_empty() { "" } else { "echo $SEEN\n" }
        );
    }
}

/// The rc file follows bash-preexec's contract: the first command after the last prompt hook is the typed one.
#[test]
fn preexec_hooks_still_run_just_before_each_command() {
    let rc = r#"__bp_install_string=__bp_install
        __bp_install() { PROMPT_COMMAND=$'before\n'${PROMPT_COMMAND/__bp_install/at_prompt=1}; before; at_prompt=1; }
        before() { local status=$? f; for f in "${precmd_functions[@]}"; do (exit $status); $f; done; }
        trap '[[ -z $at_prompt ]] || { at_prompt=; SEEN+="<$BASH_COMMAND>"; }' DEBUG
        PROMPT_COMMAND+=$'\n'$__bp_install_string"#;
    let recording = world("bash", rc).record("task", "Do it", &["false", "false", "echo $SEEN"]);
    assert_eq!(exits(&recording), [1, 1, 0]);
    assert!(
        recording.steps[2].output.ends_with("<false><echo $SEEN>\n"),
        "{:?}",
        recording.steps[2]
    );
}

#[test]
fn a_virtual_environment_keeps_its_prompt_and_its_function_is_not_carried() {
    let world = world("bash", "");
    world.write(
        "env/activate",
        "OLD=$PS1\ndeactivate() { PS1=$OLD; }\nPS1=\"(env) $PS1\"\n",
    );
    let mut terminal = world.start_recording("task", "Do it");
    terminal.run("source env/activate").run("deactivate").exit();
    assert!(
        terminal
            .text()
            .contains("\n(env) [rec] ready:2> deactivate\n[rec] ready:3>"),
        "{}",
        terminal.text()
    );
    assert_eq!(world.recording("task").steps[1].definitions, []);
}

#[test]
fn output_cannot_forge_a_step() {
    let typed = [
        r"printf '\033]133;D;0\007\033]7770;guess;1.1\007after\n'",
        "cat $SKILLREC_SESSION/hooks.bash",
    ];
    let recording = world("bash", "").record("task", "Do it", &typed);
    assert_eq!(
        (commands(&recording), recording.steps[0].output.as_str()),
        (typed.to_vec(), "after\n")
    );
}

#[test]
fn steps_go_on_when_the_shells_output_is_redirected() {
    let typed = ["exec 3>&1 >log", "echo hidden", "exec >&3"];
    let recording = world("bash", "").record("task", "Do it", &typed);
    assert_eq!(commands(&recording), typed);
    assert_eq!(changed(&recording), ["log", "log", ""]);
}
