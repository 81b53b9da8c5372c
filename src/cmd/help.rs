//! `skillrec --help`, with the commands grouped by job.

use std::fmt::Write;

use clap::Command;

use crate::ui;

/// A command that is not named here goes into the last group.
const JOBS: [(&str, &[&str]); 5] = [
    (
        "Catch a task",
        &[
            "demo",
            "record",
            "connect",
            "capture",
            "disconnect",
            "import",
            "suggest",
        ],
    ),
    (
        "Make a skill of it",
        &["draft", "verify", "review", "eval", "promote", "reject"],
    ),
    (
        "Keep a library",
        &["lint", "usage", "archive", "rollback", "export"],
    ),
    (
        "Manage recordings and drafts",
        &["list", "show", "pack", "unpack", "remove"],
    ),
    ("Set up", &["config", "doctor", "completions", "man"]),
];
const NAME_COLUMNS: usize = 15;
const MOST_COLUMNS: usize = 100;

pub(super) fn grouped(command: Command) -> Command {
    let size = rustix::termios::tcgetwinsize(std::io::stdout())
        .ok()
        .filter(|size| size.ws_col > 0);
    let columns = size.map_or(MOST_COLUMNS, |size| {
        usize::from(size.ws_col).min(MOST_COLUMNS)
    });
    let place = |verb: &Command| {
        let mut jobs = JOBS.iter().enumerate();
        let found = jobs.find_map(|(job, (_, names))| {
            Some((job, names.iter().position(|name| *name == verb.get_name())?))
        });
        found.unwrap_or((JOBS.len() - 1, usize::MAX))
    };
    let mut verbs: Vec<&Command> = command
        .get_subcommands()
        .filter(|verb| !verb.is_hide_set())
        .collect();
    verbs.sort_by_key(|verb| place(verb));
    let (header, mut list) = (command.get_styles().get_header(), String::new());
    for group in verbs.chunk_by(|a, b| place(a).0 == place(b).0) {
        // Writing to a String cannot fail.
        let _ = writeln!(
            list,
            "{}",
            ui::paint(*header, format!("{}:", JOBS[place(group[0]).0].0))
        );
        for verb in group {
            let name = ui::paint(
                ui::BOLD,
                format!("  {:1$}", verb.get_name(), NAME_COLUMNS - 2),
            );
            let about = verb
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default();
            let _ = writeln!(
                list,
                "{name}{}",
                wrapped(&about, columns.saturating_sub(NAME_COLUMNS))
            );
        }
        list.push('\n');
    }
    let options = ui::paint(*header, "Options:");
    command.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}\n{{options}}{{after-help}}"
    ))
}

fn wrapped(text: &str, columns: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines
            .last_mut()
            .filter(|line| line.len() + word.len() < columns)
        {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join(&format!("\n{:NAME_COLUMNS$}", ""))
}
