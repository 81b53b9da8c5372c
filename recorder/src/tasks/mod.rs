//! Finds the tasks that repeat in histories of commands.
//!
//! Each command is reduced to its [`shape`], so that other values do not matter, and commands that
//! only look are passed over. `search` then finds the sequences of shapes that recur far more often
//! than chance explains.

mod name;
mod search;
mod shape;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use jiff::Timestamp;

pub use self::name::name;
use self::shape::Shapes;
use crate::Recording;

/// A task was done at least this often.
pub const FEWEST_REPEATS: usize = 3;

/// The commands of one shell, conversation or recording, oldest first.
pub type History = Vec<Command>;

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Command {
    pub text: String,
    pub time: Option<Timestamp>,
}

/// One command for each step, so that places in it are places in `steps`. A step without a command
/// has an empty text.
pub fn history_of(recording: &Recording) -> History {
    let command = |step: &crate::Step| Command {
        text: step.command.clone().unwrap_or_default(),
        time: step.started,
    };
    recording.steps.iter().map(command).collect()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Task {
    /// In the order of the histories. All have the same number of commands, and none overlap.
    pub occurrences: Vec<Occurrence>,
}

/// One time that a task was done.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Occurrence {
    /// Its history's place among those searched.
    pub history: usize,
    /// The places of its commands in that history, from 0. Other commands may lie between them.
    pub commands: Vec<usize>,
}

/// The sequences of two or more commands that were done at least `fewest` times, the most worth a
/// skill first.
pub fn repeated(histories: &[History], fewest: usize) -> Vec<Task> {
    let shapes = Shapes::of(
        histories
            .iter()
            .flatten()
            .map(|command| command.text.as_str()),
    );
    let mut items = Vec::new();
    for (history, commands) in histories.iter().enumerate() {
        for (place, command) in commands.iter().enumerate() {
            items.extend(shapes.id(&command.text).map(|shape| search::Item {
                text: &command.text,
                shape,
                history,
                place,
                time: command.time,
            }));
        }
    }
    let occurrence = |found: Vec<usize>| Occurrence {
        history: items[found[0]].history,
        commands: found.iter().map(|&at| items[at].place).collect(),
    };
    let patterns = search::patterns(&items, fewest.max(2));
    patterns
        .into_iter()
        .map(|pattern| Task {
            occurrences: pattern.into_iter().map(occurrence).collect(),
        })
        .collect()
}

/// Whether a command only looks, as far as its text tells. It is good for ranking, and no reason to
/// drop a step.
pub fn is_look(command: &str) -> bool {
    Shapes::of([command].into_iter()).id(command).is_none()
}

/// From 0 to 1: the share of the first history's kinds of command, looks aside, that the second has
/// too.
pub fn share_in(first: &[Command], second: &[Command]) -> f64 {
    let shapes = Shapes::of(
        first
            .iter()
            .chain(second)
            .map(|command| command.text.as_str()),
    );
    let kinds = |history: &[Command]| {
        history
            .iter()
            .filter_map(|command| shapes.id(&command.text))
            .collect::<BTreeSet<_>>()
    };
    let (first, second) = (kinds(first), kinds(second));
    first.intersection(&second).count() as f64 / first.len().max(1) as f64
}

/// For each word that differs between the occurrences of a task, its distinct values in their
/// order. A word that only holds the same values as another, as `v1.4.tar` does `1.4`, is left out.
pub fn varying_words(occurrences: &[Vec<String>]) -> Vec<Vec<String>> {
    let mut columns: Vec<Vec<String>> = Vec::new();
    for step in 0..occurrences.first().map_or(0, Vec::len) {
        let words = |commands: &Vec<String>| {
            crate::words::commands(&commands[step])
                .iter()
                .flat_map(|simple| simple.words().cloned().collect::<Vec<_>>())
                .collect::<Vec<_>>()
        };
        let rows: Vec<_> = occurrences.iter().map(words).collect();
        // Words can be compared by their places only where the options stand in the same places.
        let options = |row: &[String]| {
            row.iter()
                .map(|word| {
                    word.starts_with('-')
                        .then(|| word.split('=').next().map(str::to_owned))
                })
                .collect::<Vec<_>>()
        };
        let latest = &rows[rows.len() - 1];
        let rows: Vec<_> = rows
            .iter()
            .map(|row| {
                if options(row) == options(latest) {
                    row
                } else {
                    latest
                }
            })
            .collect();
        let all =
            (0..latest.len()).map(|at| rows.iter().map(|row| row[at].clone()).collect::<Vec<_>>());
        columns.extend(all.filter(|column| column.iter().any(|word| *word != column[0])));
    }
    columns.sort_by_key(|column| column.iter().map(String::len).sum::<usize>());
    let mut kept: Vec<Vec<String>> = Vec::new();
    for column in columns {
        if !kept.iter().any(|shorter| {
            column
                .iter()
                .zip(shorter)
                .all(|(word, part)| word.contains(part))
        }) {
            kept.push(column);
        }
    }
    for column in &mut kept {
        let mut seen = BTreeSet::new();
        column.retain(|word| seen.insert(word.clone()));
    }
    kept
}
