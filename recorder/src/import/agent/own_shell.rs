//! An agent runs each command in a fresh shell, and a script runs them all in one. A command that
//! would leave something behind in that one is put in a subshell.

use std::path::Path;

use common::shell::quote;

use crate::words::{self, Simple};

/// Builtins that change the shell for the commands after them, or end it.
const LASTING: [&str; 14] = [
    "export", "unset", "source", ".", "alias", "set", "shopt", "umask", "ulimit", "trap", "eval",
    "declare", "function", "exit",
];

fn commands(command: &str) -> Vec<Simple> {
    let mut commands = words::commands(words::without_here_document(command));
    // What follows the here-document is run too.
    let label = command.split_once("<<").and_then(|(_, rest)| {
        rest.split(|c: char| !c.is_alphanumeric() && c != '_')
            .find(|word| !word.is_empty())
    });
    if let Some((_, after)) = label.and_then(|label| command.rsplit_once(&format!("\n{label}\n"))) {
        commands.extend(words::commands(words::without_here_document(after)));
    }
    commands
}

/// Whether a command sets variables or options, defines a function, or ends its shell.
pub(crate) fn leaves_state(command: &str) -> bool {
    let lasts = |simple: &Simple| {
        let assigns = simple.program.is_empty()
            && simple
                .leaders
                .iter()
                .any(|word| words::assignment(word).is_some());
        assigns
            || LASTING.contains(&simple.program.as_str())
            || simple.leaders.iter().any(|word| word == "exec")
    };
    words::without_here_document(command).contains("() {") || commands(command).iter().any(lasts)
}

/// Whether a command that begins in `cwd` changes folder.
pub(crate) fn moves(command: &str, cwd: &Path) -> bool {
    let leaves = |simple: &Simple| {
        simple
            .arguments
            .last()
            .is_none_or(|folder| cwd.join(folder) != cwd)
    };
    commands(command)
        .iter()
        .any(|simple| ["cd", "pushd"].contains(&simple.program.as_str()) && leaves(simple))
}

/// A command that ran in `folder`, or else in `cwd`, in a form that leaves a shell in `cwd` as it
/// was.
pub(crate) fn isolated(command: &str, cwd: &Path, folder: Option<&str>) -> String {
    match folder {
        Some(folder) => in_subshell(&format!("cd {} || exit\n{command}", quote(folder))),
        None if moves(command, cwd) || leaves_state(command) => in_subshell(command),
        None => command.to_owned(),
    }
}

pub(crate) fn in_subshell(command: &str) -> String {
    let command = command.trim();
    if command.contains(['\n', '#']) || command.starts_with('(') {
        format!("(\n{command}\n)")
    } else {
        format!("({command})")
    }
}
