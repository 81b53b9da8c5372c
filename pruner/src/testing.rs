//! Steps for unit tests, written as a command with what it was seen to do.

use recorder::Recording;
use snapshot::{Change, Entry, Hash, RelPath, Store, Tree};
use verifier::replay::{Effects, Location};
use verifier::sandbox::{Choice, Sandbox};

use crate::evidence::{Evidence, FileChange, Roots};
use crate::shell::Line;
use crate::{Example, Program, Step};

pub fn at(path: &str) -> Location {
    Location::Workspace(path.into())
}

fn file(content: &str) -> Option<Entry> {
    Some(Entry::File {
        hash: Hash::of(content.as_bytes()),
        size: content.len() as u64,
        mode: 0o644,
        modified: 0,
    })
}

/// `doings` has a word for each path: `<read`, `+created`, `~changed` or `-deleted`. `!` says that
/// the step failed.
pub fn step(index: usize, text: &str, doings: &str) -> Step {
    let mut evidence = Evidence {
        steps: vec![index],
        exit: Some(0),
        cwd: "/work".into(),
        ends_in: "/work".into(),
        ..Evidence::default()
    };
    let mut effects = Effects::default();
    for (sign, path) in doings.split_whitespace().map(|word| word.split_at(1)) {
        let mut change = |before, after| {
            evidence.changes.push(FileChange {
                at: at(path),
                before,
                after,
            })
        };
        match sign {
            "<" => effects.read.extend([at(path)]),
            "+" => change(None, file(text)),
            "~" => change(file(path), file(text)),
            "-" => change(file(path), None),
            _ => evidence.exit = Some(1),
        }
    }
    let command = Line::new(text);
    evidence.named = command
        .parsed
        .words
        .iter()
        .map(|word| at(&word.text))
        .collect();
    let role = crate::table::known(&command)
        .map(|known| known.rule.role)
        .max()
        .unwrap_or_default();
    Step {
        id: (index, 0),
        evidence: evidence.into(),
        effects: effects.into(),
        command,
        role,
        ..Step::default()
    }
}

pub fn program(steps: &[(&str, &str)]) -> Program {
    Program {
        roots: Roots {
            workspace: "/work".into(),
            first_folder: "/work".into(),
            home: "/home/user".into(),
        },
        steps: (1..)
            .zip(steps)
            .map(|(index, (text, doings))| step(index, text, doings))
            .collect(),
        ..Program::default()
    }
}

/// It began in `/work`, on 2031-05-06.
pub fn recording() -> Recording {
    Recording {
        workspace: "/work".into(),
        started: "2031-05-06T12:00:00Z".parse().unwrap(),
        ..Recording::default()
    }
}

/// A start state with these files, each given by its path and its text.
pub fn example(files: &[(&str, &str)], sandbox: Choice) -> Example {
    let (store, mut tree) = (Store::temporary().unwrap(), Tree::new());
    for (path, text) in files {
        write(&mut tree, &store, path, text);
    }
    let sandbox = Sandbox::select(sandbox, &[]).unwrap();
    Example::at(tree, &recording(), &store, &sandbox, &[]).unwrap()
}

pub fn write(tree: &mut Tree, store: &Store, path: &str, text: &str) -> Change {
    let path = RelPath::new(path).unwrap();
    let after = Some(store.file(text.as_bytes(), 0o644).unwrap());
    let change = Change {
        before: tree.get(&path).cloned(),
        path,
        after,
    };
    tree.extend(
        change
            .path
            .parents()
            .map(|folder| (folder, Entry::Dir { mode: 0o755 })),
    );
    snapshot::apply(tree, std::slice::from_ref(&change));
    change
}
