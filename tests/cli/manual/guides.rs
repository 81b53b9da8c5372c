//! Types the first-skill page into a real shell.

use regex::Regex;

use crate::support::World;

const PAGE: &str = include_str!("../../../docs/first-skill.md");

/// Each command in a `console` block, with the output that the page shows for it.
fn exchanges() -> Vec<(&'static str, Vec<&'static str>)> {
    let blocks = PAGE.split("```console\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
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
    let mut world = World::ordinary_user();
    world.set_env("PATH", format!("{}:/usr/local/bin:/usr/bin:/bin", world.binary.parent().unwrap().display()));
    // The page runs in two shells, so the prompt shows the last status in place of a count.
    world.write(world.home.join(".bashrc"), "unset SKILLREC_HOME\nPS1='status:$?:ready> '\n");
    let mut terminal = crate::support::Terminal::spawn(world.program("bash"));
    terminal.expect("ready> ");

    let exchanges = exchanges();
    assert!(exchanges.len() > 10, "{exchanges:?}");
    for (command, promised) in exchanges {
        let from = terminal.raw().len();
        terminal.enter(command).expect("ready> ");
        let shown = recorder::render(&terminal.raw()[from..], 120);
        let pattern = regex::escape(&promised.join("\n")).replace("\n…\n", "…").replace('…', "(?s:.*)");
        assert!(Regex::new(&pattern).unwrap().is_match(&shown), "the page promises {promised:#?}, but:\n{shown}");
        let is_the_mistake = command == "grep error app.log";
        assert_eq!(shown.contains("status:0:"), !is_the_mistake, "{shown}");
    }
    terminal.exit();
}
