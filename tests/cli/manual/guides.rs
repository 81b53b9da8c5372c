//! Types the guides into a real shell.

use regex::Regex;

use crate::support::World;

/// Each command in a `console` block, with the output that the page shows for it.
fn exchanges(page: &str) -> Vec<(&str, Vec<&str>)> {
    let blocks = page
        .split("```console\n")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0);
    let mut exchanges: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in blocks.flat_map(str::lines) {
        match line.trim_start_matches("[rec] ").strip_prefix("$ ") {
            Some(command) => exchanges.push((command, Vec::new())),
            None => exchanges.last_mut().unwrap().1.push(line),
        }
    }
    exchanges
}

#[test]
fn the_first_skill_page_works_as_written() {
    follow(
        include_str!("../../../docs/first-skill.md"),
        &["grep error app.log"],
    );
    follow(
        include_str!("../../../docs/first-skill.zh.md"),
        &["grep error app.log"],
    );
}

#[test]
fn the_release_page_works_as_written() {
    let waits = "bash .agents/skills/release/scripts/run.sh --version 1.5.0";
    follow(include_str!("../../../docs/release.md"), &[waits]);
}

#[test]
fn the_chores_page_works_as_written() {
    follow(include_str!("../../../docs/chores.md"), &[]);
}

#[test]
fn the_chinese_guides_have_the_commands_and_the_output_of_the_english_ones() {
    for (english, chinese) in [
        (
            include_str!("../../../docs/chores.md"),
            include_str!("../../../docs/chores.zh.md"),
        ),
        (
            include_str!("../../../docs/agent-skill.md"),
            include_str!("../../../docs/agent-skill.zh.md"),
        ),
    ] {
        assert_eq!(exchanges(chinese), exchanges(english));
    }
}

#[test]
fn the_ci_page_works_as_written() {
    follow(
        include_str!("../../../docs/ci.md"),
        &["skillrec verify .agents/skills --gate --changed main"],
    );
}

#[test]
fn the_services_page_works_as_written() {
    follow(include_str!("../../../docs/services.md"), &[]);
}

/// The `failing` commands must fail, each once and in that order, and all others must succeed.
fn follow(page: &str, failing: &[&str]) {
    let mut failing = failing.iter().peekable();
    let mut world = World::ordinary_user();
    world.set_env(
        "PATH",
        format!(
            "{}:/usr/local/bin:/usr/bin:/bin",
            world.binary.parent().unwrap().display()
        ),
    );
    // The page runs in two shells, so the prompt shows the last status in place of a count.
    world.write(
        world.home.join(".bashrc"),
        "unset SKILLREC_HOME\nPS1='status:$?:ready> '\n",
    );
    let mut terminal = crate::support::Terminal::spawn(world.program("bash"));
    terminal.expect("ready> ");

    let exchanges = exchanges(page);
    assert!(exchanges.len() > 3, "{exchanges:?}");
    for (command, promised) in exchanges {
        let from = terminal.raw().len();
        terminal.enter(command).expect("ready> ");
        let shown = recorder::render(&terminal.raw()[from..], 120);
        let pattern = regex::escape(&promised.join("\n"))
            .replace("\n…\n", "…")
            .replace('…', "(?s:.*)");
        assert!(
            Regex::new(&pattern).unwrap().is_match(&shown),
            "the page promises {promised:#?}, but:\n{shown}"
        );
        let must_fail = failing.next_if(|failing| **failing == command).is_some();
        assert_eq!(shown.contains("status:0:"), !must_fail, "{shown}");
    }
    assert_eq!(failing.next(), None);
    terminal.exit();
}
