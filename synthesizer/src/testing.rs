//! Steps for unit tests, written as a command with what it was seen to do.

use std::collections::BTreeMap;

use recorder::Recording;
use snapshot::{RelPath, Tree};
use verifier::sandbox::Choice;

use crate::evidence::FileChange;
use crate::example::Example;
use crate::generalise::Facts;
use crate::plan::Plan;
use crate::program::{Program, Step};
use crate::report::Ruling;

pub(crate) use pruner::testing::at;
use pruner::testing::write;

pub(crate) fn program(steps: &[(&str, &str)]) -> Program {
    pruner::testing::program(steps).into()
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
        let example = pruner::testing::example(files, Choice::None);
        Self {
            program: Program {
                goal: goal.to_owned(),
                ..program(&[])
            },
            now: example.start().clone(),
            example,
            plan: Plan::default(),
            recorded: Vec::new(),
            rulings: BTreeMap::new(),
            recording: pruner::testing::recording(),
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
        let mut step = Step::from(pruner::testing::step(
            self.recorded.len() + 1,
            text,
            &read.join(" "),
        ))
        .with_evidence(|evidence| {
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

/// Each step as the script has it.
pub(crate) fn commands(program: &Program) -> Vec<String> {
    program
        .steps
        .iter()
        .map(|step| step.command.with_variables())
        .collect()
}
