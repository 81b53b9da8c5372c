//! The shape of a command: what is left of it without its values, such as `git tag` or
//! `tar czf | gzip`.

use std::collections::HashMap;

use crate::tables::TABLES;
use crate::words::{self, Simple};

/// Of an unknown program's uses, each first operand must account for this many on average to be a
/// subcommand.
const USES_OF_A_SUBCOMMAND: usize = 3;

/// The shapes of a set of commands, numbered.
pub(super) struct Shapes<'a> {
    /// A command that only looks has none.
    ids: HashMap<&'a str, Option<usize>>,
}

impl<'a> Shapes<'a> {
    pub(super) fn of(commands: impl Iterator<Item = &'a str>) -> Self {
        let mut uses = HashMap::<&str, usize>::new();
        commands.for_each(|command| *uses.entry(command).or_default() += 1);
        let mut outlines: Vec<_> = uses
            .iter()
            .map(|(command, uses)| (*command, *uses, outline(command)))
            .collect();
        // The numbers must not depend on the order of a hash map.
        outlines.sort_unstable_by_key(|(command, ..)| *command);

        let mut operands = HashMap::<&str, HashMap<&str, usize>>::new();
        for (_, uses, parts) in &outlines {
            for Part { head, doubtful, .. } in parts {
                *operands
                    .entry(head)
                    .or_default()
                    .entry(doubtful)
                    .or_default() += uses;
            }
        }
        operands
            .retain(|_, seen| seen.values().sum::<usize>() >= seen.len() * USES_OF_A_SUBCOMMAND);

        let mut numbers = HashMap::new();
        let mut shapes = Self {
            ids: HashMap::new(),
        };
        for (command, _, parts) in &outlines {
            let text = |part: &Part| {
                if operands.contains_key(&*part.head) {
                    format!("{} {}", part.head, part.doubtful)
                } else {
                    part.head.clone()
                }
            };
            let id = parts.iter().any(|part| !part.is_look).then(|| {
                let text = parts.iter().map(text).collect::<Vec<_>>().join(" | ");
                let next = numbers.len();
                *numbers.entry(text).or_insert(next)
            });
            shapes.ids.insert(command, id);
        }
        shapes
    }

    pub(super) fn id(&self, command: &str) -> Option<usize> {
        *self.ids.get(command)?
    }
}

/// A program with its subcommand or script, such as `mix test`, unless it only looks.
pub(super) fn doing(call: &Simple) -> Option<String> {
    let part = Some(part(call)).filter(|part| !part.is_look && !call.program.is_empty())?;
    let words = part.head.split(' ').chain([part.doubtful.as_str()]);
    let words: Vec<&str> = words
        .filter(|it| !it.is_empty() && !it.starts_with('-'))
        .collect();
    Some(words.join(" "))
}

/// One program of a command.
struct Part {
    head: String,
    /// An unknown program's first operand, which may be a subcommand or a value.
    doubtful: String,
    is_look: bool,
}

fn outline(command: &str) -> Vec<Part> {
    let commands = words::commands(words::without_here_document(command));
    commands
        .iter()
        .filter(|simple| !simple.program.is_empty())
        .map(part)
        .collect()
}

fn part(command: &Simple) -> Part {
    let (table, program) = (&TABLES.tasks, command.program_name());
    let operands = || {
        command
            .arguments
            .iter()
            .map(String::as_str)
            .filter(|word| !word.starts_with('-'))
    };
    let is_word = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word
                .chars()
                .all(|c| c.is_ascii_alphabetic() || "-_:".contains(c))
    };
    let (mut head, mut doubtful) = (program.to_owned(), "");
    if table.with_scripts.contains(program) {
        head.extend(
            operands()
                .next()
                .and_then(|script| script.rsplit('/').next())
                .filter(|script| !script.contains(' '))
                .map(|script| format!(" {script}")),
        );
    } else if table.with_subcommands.contains(program) {
        for word in operands().filter(is_word).take(3) {
            head = format!("{head} {word}");
            if !table.with_subcommands.contains(&head) {
                break;
            }
        }
    } else {
        doubtful = operands()
            .next()
            .filter(is_word)
            .filter(|_| !table.with_values.contains(program))
            .unwrap_or_default();
    }
    let writes = !command.is_fed
        && command
            .redirections
            .iter()
            .any(|target| !target.starts_with("/dev/") && target.parse::<u8>().is_err());
    let asks_for_help = command
        .arguments
        .iter()
        .any(|word| ["--help", "--version"].contains(&word.as_str()));
    let is_look = asks_for_help
        || (table.looks.contains(&head)
            && !writes
            && (command.redirections.is_empty() || !command.is_fed));
    if !table.with_subcommands.contains(program) {
        let flags = command
            .arguments
            .iter()
            .filter(|word| word.starts_with('-'));
        head.extend(flags.map(|flag| {
            format!(
                " {}",
                flag.split(|c: char| c != '-' && !c.is_ascii_alphabetic())
                    .next()
                    .unwrap_or_default()
            )
        }));
    }
    Part {
        head,
        doubtful: doubtful.to_owned(),
        is_look,
    }
}
