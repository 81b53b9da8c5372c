//! `record` and `demo`, through real shells on a real terminal.

mod bash;
mod consoles;
mod demo;
mod durability;
mod files;
mod machine;
mod privacy;
mod programs;
mod refusals;
mod shells;
mod terminal;

use recorder::Recording;

use crate::support::World;

const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];

/// A world whose `$SHELL` is `shell`, with `rc` added to that shell's rc file.
fn world(shell: &str, rc: &str) -> World {
    let mut world = World::new();
    let file = match shell {
        "zsh" => ".zshrc",
        "fish" => ".config/fish/config.fish",
        _ => ".bashrc",
    };
    let file = world.home.join(file);
    world.write(&file, format!("{}{rc}\n", world.read(&file)));
    // Any other build of bash can be put through the same tests.
    let other_bash = std::env::var("SKILLREC_TEST_BASH")
        .ok()
        .filter(|_| shell == "bash");
    world.set_env("SHELL", other_bash.as_deref().unwrap_or(shell));
    world
}

/// The text of each step; a change between commands is `(change)`.
fn commands(recording: &Recording) -> Vec<&str> {
    recording
        .steps
        .iter()
        .map(|step| step.command.as_deref().unwrap_or("(change)"))
        .collect()
}

fn exits(recording: &Recording) -> Vec<i32> {
    recording
        .steps
        .iter()
        .map(|step| step.exit.unwrap_or(-1))
        .collect()
}

/// The paths that each step changed, joined by blanks.
fn changed(recording: &Recording) -> Vec<String> {
    let paths = |step: &recorder::Step| {
        step.changes
            .iter()
            .map(|change| change.path.to_string())
            .collect::<Vec<_>>()
    };
    recording
        .steps
        .iter()
        .map(|step| paths(step).join(" "))
        .collect()
}

/// The stored content of a file.
fn content(world: &World, name: &str, entry: Option<&snapshot::Entry>) -> String {
    let Some(snapshot::Entry::File { hash, .. }) = entry else {
        panic!("not a file: {entry:?}")
    };
    String::from_utf8(world.recordings().store(name).unwrap().read(hash).unwrap()).unwrap()
}
