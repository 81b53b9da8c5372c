//! Colour, pipes and closed pipes.

use std::process::Stdio;

use crate::support::World;

/// Commands that print in colour on a terminal, with their exit codes.
const COLOURFUL: [(&[&str], i32); 5] = [
    (&["--help"], 0),
    (&["verify", "count"], 0),
    (&["show", "count"], 0),
    (&["lint", "broken"], 1),
    (&["show", "unknown"], 2),
];

fn world_with_a_draft() -> World {
    let world = World::new();
    world.record("count", "Count to three", &["seq 3 > numbers"]);
    world.skillrec(&["draft", "count"]).exits(0);
    world.write("broken/SKILL.md", "no frontmatter\n");
    world
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let mut world = world_with_a_draft();
    let colour = regex::bytes::Regex::new(r"\x1b\[[0-9;]+m").unwrap();
    let is_coloured = |world: &World, args: &[&str], code| {
        let mut terminal = world.terminal(args);
        assert_eq!(terminal.wait(), code, "{}", terminal.text());
        colour.is_match(terminal.raw())
    };
    for (args, code) in COLOURFUL {
        assert!(
            is_coloured(&world, args, code),
            "{args:?} has no colour on a terminal"
        );
        let piped = world.skillrec(args).exits(code);
        assert!(
            !piped.stdout.contains('\x1b') && !piped.stderr.contains('\x1b'),
            "{piped:?}"
        );
    }
    world.set_env("NO_COLOR", "1");
    for (args, code) in COLOURFUL {
        assert!(
            !is_coloured(&world, args, code),
            "{args:?} ignores NO_COLOR"
        );
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    let mut world = world_with_a_draft();
    world.set_env("TMPDIR", world.home.clone());
    let others: [(&[&str], i32); 6] = [
        (&["list", "--json"], 0),
        (&["review"], 0),
        (&["config"], 0),
        (&["lint", "--rules"], 0),
        (&["completions", "bash"], 0),
        (&["demo"], 0),
    ];
    for (args, code) in COLOURFUL.into_iter().chain(others) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let closed = world
            .command(args)
            .stdin(Stdio::null())
            .stdout(writer)
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&closed.stderr);
        assert_eq!(closed.status.code(), Some(code), "{args:?}: {stderr}");
        assert_eq!(stderr, world.skillrec(args).stderr, "{args:?}");
    }
}
