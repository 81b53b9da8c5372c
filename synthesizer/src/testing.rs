//! Steps for unit tests, written as a command with what it was seen to do.

use std::collections::BTreeMap;

use recorder::Recording;
use snapshot::{Change, Entry, Hash, RelPath, Store, Tree};
use verifier::replay::{Effects, Location};
use verifier::sandbox::{Choice, Sandbox};

use crate::evidence::{Evidence, FileChange, Roots};
use crate::example::Example;
use crate::generalise::Facts;
use crate::plan::Plan;
use crate::program::{Command, Program, Step};
use crate::report::Ruling;

pub(crate) fn at(path: &str) -> Location {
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
    let command = Command::new(text);
    evidence.named = command
        .line
        .parsed
        .words
        .iter()
        .map(|word| at(&word.text))
        .collect();
    let role = crate::table::known(&command.line)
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

pub(crate) fn program(steps: &[(&str, &str)]) -> Program {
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

/// A recorded task with the content of its files, as a proposer sees it. It began on 2031-05-06.
pub(crate) struct Task {
    pub(crate) program: Program,
    pub(crate) example: Example,
    pub(crate) plan: Plan,
    /// Also the dropped steps.
    pub(crate) recorded: Vec<Step>,
    pub(crate) rulings: BTreeMap<usize, Ruling>,
    recording: Recording,
    now: Tree,
}

impl Task {
    /// Nothing can be replayed on it.
    pub(crate) fn new(goal: &str, files: &[(&str, &str)]) -> Self {
        Self::begin(goal, files, Choice::None)
    }

    pub(crate) fn in_sandbox(goal: &str, files: &[(&str, &str)]) -> Self {
        Self::begin(goal, files, Choice::Auto)
    }

    fn begin(goal: &str, files: &[(&str, &str)], sandbox: Choice) -> Self {
        let (store, mut now) = (Store::temporary().unwrap(), Tree::new());
        files
            .iter()
            .for_each(|(path, text)| drop(write(&mut now, &store, path, text)));
        let started = "2031-05-06T12:00:00Z".parse().unwrap();
        let recording = Recording {
            workspace: "/work".into(),
            started,
            ..Recording::default()
        };
        let sandbox = Sandbox::select(sandbox, &[]).unwrap();
        Self {
            program: Program {
                goal: goal.to_owned(),
                ..program(&[])
            },
            example: Example::at(now.clone(), &recording, &store, &sandbox, &[]).unwrap(),
            plan: Plan::default(),
            recorded: Vec::new(),
            rulings: BTreeMap::new(),
            recording,
            now,
        }
    }

    /// Adds a step that reads the files which it names, and leaves `written` behind.
    pub(crate) fn step(self, text: &str, written: &[(&str, &str)]) -> Self {
        self.step_with(text, written, |_| {})
    }

    /// Adds a change that was made in an editor.
    pub(crate) fn edit(self, path: &str, text: &str) -> Self {
        self.step_with(&format!("apply_edit {path}"), &[(path, text)], |step| {
            step.role = crate::table::Role::Editor
        })
    }

    pub(crate) fn step_with(
        mut self,
        text: &str,
        written: &[(&str, &str)],
        adjust: impl FnOnce(&mut Step),
    ) -> Self {
        let is_there =
            |word: &&str| RelPath::new(word).is_ok_and(|path| self.now.contains_key(&path));
        let read: Vec<String> = text
            .split(' ')
            .filter(is_there)
            .map(|path| format!("<{path}"))
            .collect();
        let changes = written
            .iter()
            .map(|(path, text)| write(&mut self.now, self.example.store(), path, text));
        let changes: Vec<FileChange> = changes
            .map(|change| FileChange::in_workspace(&change))
            .collect();
        let mut step =
            step(self.recorded.len() + 1, text, &read.join(" ")).with_evidence(|evidence| {
                evidence.targets = changes.iter().map(|change| change.at.clone()).collect();
                evidence.changes = changes;
            });
        adjust(&mut step);
        self.recorded.push(step.clone());
        self.program.steps.push(step);
        self
    }

    /// Drops the last step.
    pub(crate) fn dropped(mut self, reason: crate::report::Reason) -> Self {
        self.rulings.insert(
            self.program.steps.pop().unwrap().index(),
            Ruling::dropped(reason, ""),
        );
        self
    }

    pub(crate) fn facts(&self) -> Facts<'_> {
        let Self {
            program,
            recorded,
            rulings,
            example,
            recording,
            plan,
            ..
        } = self;
        Facts {
            program,
            recorded,
            rulings,
            example,
            recording,
            plan,
        }
    }

    /// The program with all that `proposer` proposes.
    pub(crate) fn after(
        &self,
        proposer: fn(&Facts) -> crate::Result<Vec<crate::judge::Proposal>>,
    ) -> Program {
        let mut program = self.program.clone();
        proposer(&self.facts())
            .unwrap()
            .iter()
            .for_each(|proposal| proposal.apply(&mut program));
        program
    }
}

fn write(tree: &mut Tree, store: &Store, path: &str, text: &str) -> Change {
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

/// Each step as the script has it.
pub(crate) fn commands(program: &Program) -> Vec<String> {
    program
        .steps
        .iter()
        .map(|step| step.command.with_variables())
        .collect()
}
