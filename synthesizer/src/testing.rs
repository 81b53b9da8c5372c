//! Steps for unit tests, written as a command with what it was seen to do. No process runs.

use snapshot::{Entry, Hash};
use verifier::replay::{Effects, Location};

use crate::evidence::{Evidence, FileChange, Roots};
use crate::program::{Command, Program, Step};

pub(crate) fn at(path: &str) -> Location {
    Location::Workspace(path.into())
}

fn file(content: &str) -> Option<Entry> {
    Some(Entry::File { hash: Hash::of(content.as_bytes()), size: content.len() as u64, mode: 0o644, modified: 0 })
}

/// `doings` has a word for each path: `<read`, `+created`, `~changed` or `-deleted`. `!` says that the step failed.
pub(crate) fn step(index: usize, text: &str, doings: &str) -> Step {
    let mut evidence = Evidence {
        steps: vec![index],
        exit: Some(0),
        cwd: "/work".into(),
        ends_in: "/work".into(),
        ..Evidence::default()
    };
    let mut effects = Effects::default();
    for (sign, path) in doings.split_whitespace().map(|word| word.split_at(1)) {
        let mut change = |before, after| evidence.changes.push(FileChange { at: at(path), before, after });
        match sign {
            "<" => effects.read.extend([at(path)]),
            "+" => change(None, file(text)),
            "~" => change(file(path), file(text)),
            "-" => change(file(path), None),
            _ => evidence.exit = Some(1),
        }
    }
    let command = Command::new(text);
    evidence.named = command.line.parsed.words.iter().map(|word| at(&word.text)).collect();
    let role = crate::table::known(&command.line).map(|known| known.rule.role).max().unwrap_or_default();
    Step { id: (index, 0), evidence: evidence.into(), effects: effects.into(), command, role, ..Step::default() }
}

pub(crate) fn program(steps: &[(&str, &str)]) -> Program {
    Program {
        roots: Roots { workspace: "/work".into(), first_folder: "/work".into(), home: "/home/user".into() },
        steps: (1..).zip(steps).map(|(index, (text, doings))| step(index, text, doings)).collect(),
        ..Program::default()
    }
}
