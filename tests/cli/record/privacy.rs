//! What must never reach the disk.

use super::{SHELLS, changed, commands, content, world};
use crate::support::World;

#[track_caller]
fn assert_not_stored(world: &World, secret: &str) {
    for file in walkdir::WalkDir::new(&world.store)
        .into_iter()
        .flatten()
        .filter(|file| file.file_type().is_file())
    {
        let bytes = std::fs::read(file.path()).unwrap();
        assert!(
            !String::from_utf8_lossy(&bytes).contains(secret),
            "{secret} is in {}",
            file.path().display()
        );
    }
}

#[test]
fn a_password_is_never_stored_even_if_a_program_prints_it() {
    for password in ["correct-horse-9", "pw1", "password"] {
        let world = World::new();
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .enter("read -rsp \"$(echo Phrase)? \" P")
            .expect("Phrase? ")
            .run(password);
        terminal
            .enter("sh -c 'stty -echo; echo Again$?; read p; stty echo; echo you typed $p'")
            .expect("Again0");
        terminal.run(password).exit();
        let steps = world.recording("task").steps;
        assert!(
            steps
                .iter()
                .all(|step| step.asked_password && step.answers.is_empty()),
            "{steps:?}"
        );
        assert!(
            steps[0].variables.values().all(|value| value != password),
            "{steps:?}"
        );
        assert_not_stored(&world, &format!("typed {password}"));
    }
}

#[test]
fn keys_that_a_program_does_not_echo_are_never_stored() {
    let world = World::new();
    let mut terminal = world.start_recording("task", "Do it");
    terminal
        .enter("stty -icanon -echo; echo Pin$?; head -c 9 >/dev/null; stty sane; echo '********'")
        .expect("Pin0");
    terminal.run("73912650").exit();
    assert_not_stored(&world, "73912650");
}

#[test]
fn a_secret_from_an_rc_file_or_a_sourced_file_is_known_before_it_is_printed() {
    for shell in SHELLS {
        let world = world(
            shell,
            "export RC_TOKEN=f00d-kept-in-rc-77\nalias login='echo --password pw-in-alias-31'",
        );
        world.write("notes", "the value is f00d-kept-in-rc-77\n");
        world.write("../more", "export LATE_SECRET=be3f-sourced-late-42\n");
        let recording = world.record(
            "task",
            "Use it",
            &[
                "cat notes",
                "login",
                "source ../more",
                "printenv LATE_SECRET",
            ],
        );
        for secret in [
            "f00d-kept-in-rc-77",
            "pw-in-alias-31",
            "be3f-sourced-late-42",
        ] {
            assert_not_stored(&world, secret);
        }
        let dummy = &recording
            .secrets
            .iter()
            .find(|secret| secret.variable == "RC_TOKEN")
            .unwrap()
            .dummy;
        assert_eq!(
            recording.steps[0].output,
            format!("the value is {dummy}\n"),
            "{shell}"
        );
        assert_eq!(
            content(&world, "task", recording.start.unwrap().values().next()),
            recording.steps[0].output
        );
    }
}

#[test]
fn a_value_that_turns_out_to_be_a_secret_leaves_the_earlier_steps() {
    let world = World::new();
    let typed = [
        "echo k3y-seen-early-55 | tee early",
        "export API_TOKEN=k3y-seen-early-55",
        "true",
    ];
    let recording = world.record("task", "Do it", &typed);
    assert_not_stored(&world, "k3y-seen-early-55");
    assert_eq!(changed(&recording), ["early", "", ""]);
    assert_eq!(
        content(&world, "task", recording.steps[0].changes[0].after.as_ref()),
        recording.steps[0].output
    );
}

#[test]
fn a_pause_keeps_commands_output_and_what_is_written_out_and_shows_in_the_prompt() {
    for shell in SHELLS {
        let world = world(shell, "");
        let mut terminal = world.start_recording("task", "Do it");
        terminal
            .run("true")
            .run("# pause")
            .run("echo off-the-record | tee made")
            .run("# Resume")
            .run("cp made copy")
            .exit();
        let text = terminal.text();
        assert!(
            text.contains("\n[paused] ready:3>") && text.contains("\n[rec] ready:5>"),
            "{shell}: {text}"
        );
        let recording = world.recording("task");
        assert_eq!(commands(&recording), ["true", "cp made copy"]);
        let mut start = recording.start.iter().flatten();
        assert!(start.any(|(path, _)| path.name() == "made"));
        assert_not_stored(&world, "off-the-record");
    }
}
