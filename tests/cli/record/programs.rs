//! Programs that take over the terminal, ask questions, or are interrupted.

use recorder::Mode;
use rustix::process::Signal;

use super::{SHELLS, changed, commands, content, exits, world};
use crate::support::{World, wait_until};

#[test]
fn an_editor_is_full_screen_and_leaves_only_its_edit() {
    for shell in SHELLS {
        let world = world(shell, "");
        world.write("app.ini", "debug=true\n");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .enter("vim app.ini")
            .expect_on_screen("debug=true")
            .enter(":s/true/false/")
            .run(":wq");
        terminal
            .enter("nano app.ini")
            .expect_on_screen("Write Out")
            .send("x\x0f")
            .expect("File Name")
            .send("\r");
        terminal.expect("Wrote").send("\x18").prompt().exit();

        let recording = world.recording("task");
        assert_eq!(changed(&recording), ["app.ini", "app.ini"], "{shell}");
        assert_eq!(
            content(&world, "task", recording.steps[1].changes[0].after.as_ref()),
            "xdebug=false\n"
        );
        for step in &recording.steps {
            assert_eq!(
                (step.mode, step.output.as_str(), &step.answers[..]),
                (Mode::FullScreen, "", &[][..]),
                "{shell}"
            );
        }
    }
}

#[test]
fn a_pager_is_full_screen_even_on_the_main_screen() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .enter("seq 7001 7900 | less")
        .expect("7030")
        .send("q")
        .prompt();
    terminal
        .enter("seq 7001 7900 | less -X")
        .expect("7030")
        .send("q")
        .prompt()
        .exit();
    let steps = world.recording("task").steps;
    assert!(
        steps
            .iter()
            .all(|step| step.mode == Mode::FullScreen && step.answers.is_empty()),
        "{steps:?}"
    );
}

#[test]
fn an_edit_from_another_window_is_a_step_and_a_swap_file_is_not() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    world.write(".notes.swp", "swap");
    terminal.run("true");
    world.bash("rm .notes.swp; echo one > notes");
    terminal.run("cp notes copy");
    world.write("last", "");
    terminal.exit();
    let recording = world.recording("task");
    assert_eq!(
        commands(&recording),
        ["true", "(change)", "cp notes copy", "(change)"]
    );
    assert_eq!(
        changed(&recording)[1..],
        [".notes.swp notes", "copy", "last"]
    );
}

#[test]
fn answers_are_kept_as_they_were_echoed_and_typing_ahead_is_no_answer() {
    for shell in SHELLS {
        let world = world(shell, "");
        let questions = "read -rp 'Name? ' a; read -rp 'Town? ' b; read -rn1 -p 'Sure? ' c; read -rep 'Pet? ' d\n\
            echo \"got $a,$b,$c,$d\"; until [ -e ../go ]; do sleep 0.01; done\n";
        world.write("ask.sh", questions);
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .enter("bash ask.sh")
            .expect("Name? ")
            .enter("Adx\x7fa")
            .expect("Town? ")
            .enter("");
        terminal
            .expect("Sure? ")
            .send("y")
            .expect("Pet? ")
            .enter("cat")
            .expect("got Ada,,y,cat");
        terminal.enter("touch ahead").expect("touch ahead\r\n");
        world.write("../go", "");
        terminal.prompt().prompt().exit();

        let recording = world.recording("task");
        assert_eq!(
            commands(&recording),
            ["bash ask.sh", "touch ahead"],
            "{shell}"
        );
        let step = &recording.steps[0];
        assert_eq!(
            (step.mode, step.answers.join(",").as_str()),
            (Mode::Plain, "Ada,,y,cat"),
            "{shell}"
        );
        assert!(
            step.output.ends_with("got Ada,,y,cat\n"),
            "{shell}: {step:?}"
        );
    }
}

#[test]
fn ctrl_c_ends_a_step_and_not_the_recording() {
    for shell in SHELLS {
        let world = world(shell, "");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .enter("sh -c 'seq 7001 7002; exec sleep 600'")
            .expect("7001\r\n7002")
            .send("\x03")
            .prompt();
        terminal.run("true").exit();
        assert_eq!(exits(&world.recording("task")), [130, 0], "{shell}");
    }
}

#[test]
fn a_hook_that_is_interrupted_while_it_waits_loses_no_step() {
    let world = world("bash", "");
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .run("echo $$ > ../pid")
        .enter("kill -STOP $PPID; touch a");
    let shell = world.read("../pid");
    wait_until("the command has run", || world.work.join("a").exists());
    wait_until("the hook waits", || {
        std::fs::exists(format!("/proc/{}/fd/9", shell.trim())).unwrap()
    });
    world.bash(&format!("kill -INT {shell}"));
    terminal
        .signal(Signal::CONT)
        .prompt()
        .enter("touch b")
        .exit();
    assert_eq!(changed(&world.recording("task")), ["", "a", "b"]);
}

/// zsh expands PS4 before each command that it traces, which places a Ctrl-C exactly.
#[test]
fn zsh_recovers_from_ctrl_c_at_each_command_of_the_hooks() {
    const POINTS: usize = 150;
    let interrupt = "${${${:-$((++traced == at))}:#0}:+$(echo >> ../interrupts; kill -INT $$)}";
    let world = world("zsh", &format!("setopt prompt_subst\nPS4='{interrupt}'"));
    let typed: Vec<_> = (1..=POINTS).map(|at| format!("traced=0 at={at}")).collect();
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .enter("set -x")
        .enter(&typed.join("\n"))
        .enter("set +x")
        .enter("touch after")
        .exit();

    let interrupts = world.read("../interrupts").lines().count();
    assert!(
        (50..POINTS - 10).contains(&interrupts),
        "the hooks' commands should run out first: {interrupts}"
    );
    assert!(
        !terminal.text().contains("[rec] [rec]"),
        "{}",
        terminal.text()
    );
    let recording = world.recording("task");
    assert_eq!(
        (commands(&recording).last(), changed(&recording).pop()),
        (Some(&"touch after"), Some("after".into()))
    );
}

/// Ctrl-C discards pending output, marks too. bash is left out: one Ctrl-C in thousands makes it exit.
#[test]
fn a_storm_of_ctrl_c_leaves_the_shell_and_the_recorder_in_step() {
    for shell in ["zsh", "fish"] {
        let world = world(shell, "");
        let mut terminal = world.start_recording("task", "Do it");
        for round in 0..150 {
            terminal.enter("true");
            std::thread::sleep(std::time::Duration::from_micros(round * 40));
            terminal.send("\x03");
        }
        // The last Ctrl-C may still discard what is typed next. Typing without end would block on a shell that hangs.
        let mut tries = 0..200;
        terminal.wait_for("a command to run", |terminal| {
            if tries.next().is_some() {
                terminal.enter("touch calm");
            }
            world.work.join("calm").exists()
        });
        terminal.enter("touch after").exit();
        let recording = world.recording("task");
        assert_eq!(commands(&recording).last(), Some(&"touch after"), "{shell}");
        assert_eq!(changed(&recording).last().unwrap(), "after", "{shell}");
    }
}

#[test]
fn a_job_that_was_stopped_gets_what_it_did_after_fg() {
    for shell in SHELLS {
        let world = world(shell, "");
        world.write(
            "job.sh",
            "echo first; until [ -e ../go ]; do sleep 0.01; done; echo second | tee out\n",
        );
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .enter("bash job.sh")
            .expect("first\r\n")
            .send("\x1a")
            .prompt()
            .run("true");
        world.write("../go", "");
        terminal.run("fg").exit();

        let recording = world.recording("task");
        assert_eq!(
            commands(&recording),
            ["bash job.sh", "true", "fg"],
            "{shell}"
        );
        assert_eq!(
            (exits(&recording), changed(&recording)[0].as_str()),
            (vec![0, 0, 0], "out"),
            "{shell}"
        );
        assert_eq!(recording.steps[0].output, "first\nsecond\n", "{shell}");
    }
}

#[test]
fn a_huge_output_reaches_the_user_whole_and_is_stored_as_head_and_tail() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal.run("seq 300000").exit();
    let all: String = (1..=300_000).map(|n| format!("{n}\r\n")).collect();
    assert!(String::from_utf8_lossy(terminal.raw()).contains(&all));
    let step = &world.recording("task").steps[0];
    assert!(
        step.output_cut
            && step.output.len() < 400_000
            && step.output.contains(" bytes left out …]\n")
    );
    assert!(step.output.starts_with("1\n2\n") && step.output.ends_with("\n300000\n"));
}

#[test]
fn recording_works_inside_tmux_and_tmux_inside_a_recording_is_one_step() {
    let world = World::new();
    let tmux = |socket: &str| format!("tmux -S {} -f /dev/null", world.root.join(socket).display());
    let mut outer = world.program("sh");
    outer.args([
        "-c",
        &format!(
            "{} new {} record task --goal g --no-draft",
            tmux("outer"),
            world.binary.display()
        ),
    ]);
    let mut terminal = crate::support::Terminal::spawn(outer);
    terminal
        .expect_on_screen("ready:1>")
        .enter("echo one | tee a")
        .expect_on_screen("ready:2>");
    let nested = format!("TMUX= {} new -s inside", tmux("inner"));
    terminal
        .enter(&nested)
        .expect_on_screen("[inside]")
        .enter("touch b; exit")
        .expect_on_screen("ready:3>")
        .exit();
    let recording = world.recording("task");
    assert_eq!(
        (commands(&recording), changed(&recording)),
        (
            vec!["echo one | tee a", &nested],
            vec!["a".into(), "b".into()]
        )
    );
    assert_eq!(
        (recording.steps[0].output.as_str(), recording.steps[1].mode),
        ("one\n", Mode::Interactive)
    );
}
