//! The skill as data. The script, SKILL.md and the manifest are all rendered from it, and nothing reads them back.

mod command;
mod paths;
mod step;
pub(crate) mod targets;
mod value;

use std::collections::BTreeSet;

pub(crate) use command::{Command, Hole, Values};
pub(crate) use pruner::program::{
    Assets, Background, Callees, Encoding, Needs, Output, Runner, SKILL_FOLDER, StepId, TOP_DIR,
    WORK_DIR, calls,
};
pub(crate) use step::{Condition, Step};
pub(crate) use value::{Form, Kind, Lookup, Pick, Proof, Shape, Source, Style, Value, words_of};

use crate::evidence::{FileChange, Roots, in_git, net};

#[derive(Debug, Clone, Default)]
pub(crate) struct Program {
    pub(crate) goal: String,
    pub(crate) roots: Roots,
    pub(crate) steps: Vec<Step>,
    /// A value comes after the one that it is computed from.
    pub(crate) values: Vec<Value>,
    /// What is checked before any step runs.
    pub(crate) guards: Vec<Guard>,
    /// The ids that the plan lists under `undo`.
    pub(crate) undone: BTreeSet<String>,
    pub(crate) needs: Needs,
    /// The library's skills that the recording ran.
    pub(crate) callees: std::sync::Arc<Callees>,
    /// Bash's options for wildcards that were on when it was recorded.
    pub(crate) shell_options: Vec<String>,
    /// Only the last program of a pipeline can fail it.
    pub(crate) ignores_pipe_failures: bool,
    /// Its steps are a diagnosis, to be run one at a time.
    pub(crate) runbook: bool,
}

/// A reason not to go on.
#[derive(Debug, Clone)]
pub(crate) enum Guard {
    /// No step writes this part of the version `new`, so it must be that of `old`, or else the recorded one.
    SamePart {
        new: String,
        old: Option<String>,
        part: usize,
    },
}

impl From<pruner::Program> for Program {
    fn from(typed: pruner::Program) -> Self {
        Self {
            goal: typed.goal,
            roots: typed.roots,
            steps: typed.steps.into_iter().map(Step::from).collect(),
            needs: typed.needs,
            callees: typed.callees,
            shell_options: typed.shell_options,
            ignores_pipe_failures: typed.ignores_pipe_failures,
            ..Self::default()
        }
    }
}

impl Program {
    /// Its steps with the recorded values in them.
    pub(crate) fn typed(&self) -> pruner::Program {
        pruner::Program {
            goal: self.goal.clone(),
            roots: self.roots.clone(),
            steps: self.steps.iter().map(Step::typed).collect(),
            needs: self.needs.clone(),
            callees: self.callees.clone(),
            shell_options: self.shell_options.clone(),
            ignores_pipe_failures: self.ignores_pipe_failures,
        }
    }

    /// Each step with its number in the script.
    pub(crate) fn numbered(&self) -> impl Iterator<Item = (usize, &Step)> + Clone {
        (1..).zip(&self.steps)
    }

    pub(crate) fn number_of(&self, id: StepId) -> Option<usize> {
        self.steps
            .iter()
            .position(|step| step.id == id)
            .map(|at| at + 1)
    }

    pub(crate) fn change_step(&mut self, id: StepId, change: impl FnOnce(&mut Step)) {
        self.steps.iter_mut().find(|step| step.id == id).map(change);
    }

    /// Adds `step` where the recording has it, or puts it in place of the step with its id.
    pub(crate) fn insert(&mut self, step: Step) {
        self.steps.retain(|other| other.id != step.id);
        let at = self
            .steps
            .iter()
            .position(|other| other.id > step.id)
            .unwrap_or(self.steps.len());
        self.steps.insert(at, step);
    }

    pub(crate) fn value(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|value| value.name == name)
    }

    /// The values that have a flag, each with it: inputs, outputs, and then the rest.
    pub(crate) fn flags(&self) -> impl Iterator<Item = (&str, &Value)> {
        let (paths, others): (Vec<&Value>, Vec<&Value>) =
            self.values.iter().partition(|value| value.kind.is_path());
        paths
            .into_iter()
            .chain(others)
            .filter_map(|value| Some((value.flag.as_deref()?, value)))
    }

    /// The names of the proofs that `value` passed. A form shares those of the value that it follows.
    pub(crate) fn proofs(&self, value: &Value) -> Vec<String> {
        let followed = if let Source::Form { of, .. } = &value.source {
            self.value(of)
        } else {
            None
        };
        let all: BTreeSet<&Proof> = followed
            .into_iter()
            .chain([value])
            .flat_map(|value| &value.proofs)
            .collect();
        all.into_iter()
            .map(|proof| proof.name().to_owned())
            .collect()
    }

    /// `value` and all that is computed from it.
    pub(crate) fn family<'a>(&'a self, value: &'a Value) -> impl Iterator<Item = &'a Value> {
        let is_form =
            |other: &&Value| matches!(&other.source, Source::Form { of, .. } if *of == value.name);
        [value]
            .into_iter()
            .chain(self.values.iter().filter(is_form))
    }

    /// The same program with the recorded text in place of the value called `name`.
    pub(crate) fn without_value(&self, name: &str) -> Self {
        let mut program = self.clone();
        let follows =
            |value: &Value| matches!(&value.source, Source::Form { of, .. } if of == name);
        for output in program
            .values
            .iter_mut()
            .filter(|value| follows(value) && value.flag.is_some())
        {
            output.source = Source::Chosen {
                default: Some(output.recorded.clone()),
            };
        }
        program
            .values
            .retain(|value| value.name != name && !follows(value));
        let names: Vec<String> = program
            .values
            .iter()
            .map(|value| value.name.clone())
            .collect();
        program.steps.iter_mut().for_each(|step| {
            step.command
                .holes
                .retain(|hole| names.contains(&hole.value))
        });

        program.guards.retain_mut(|guard| match guard {
            Guard::SamePart { new, old, .. } => {
                old.take_if(|old| old == name);
                new != name
            }
        });
        program.without_unused_looks()
    }

    /// The same program without the steps that only printed a value which it no longer takes from them.
    pub(crate) fn without_unused_looks(mut self) -> Self {
        let is_printed_by =
            |value: &Value, id| matches!(value.source, Source::Printed { step, .. } if step == id);
        self.steps.retain(|step| {
            step.output != Output::Captured
                || self
                    .values
                    .iter()
                    .any(|value| is_printed_by(value, step.id))
        });
        self
    }

    /// The numbers of the steps that use `value` in any form.
    pub(crate) fn users(&self, value: &Value) -> Vec<usize> {
        let uses = |step: &Step| self.family(value).any(|form| step.uses(&form.name));
        self.numbered()
            .filter(|(_, step)| uses(step))
            .map(|(number, _)| number)
            .collect()
    }

    /// Every value, where those in `given` have other texts and their forms follow.
    pub(crate) fn values_with(&self, given: &Values) -> Values {
        let mut all = Values::new();
        for value in &self.values {
            let computed = match &value.source {
                Source::Form { of, form } => all.get(of).map(|text| form.of(text)),
                _ => None,
            };
            let text = given
                .get(&value.name)
                .map(|text| value.as_held(text))
                .or(computed);
            all.insert(
                value.name.clone(),
                text.unwrap_or_else(|| value.recorded.clone()),
            );
        }
        all
    }

    /// The script's arguments for the values in `given`, and for each other whose flag has not the recorded default.
    pub(crate) fn arguments(&self, given: &Values, left_out: Option<&str>) -> Vec<String> {
        let pair = |(flag, value): (&str, &Value)| {
            let is_needed = value.is_required()
                || value
                    .default_text()
                    .is_some_and(|default| default != value.recorded);
            let text = given
                .get(&value.name)
                .or(is_needed.then_some(&value.recorded))?;
            Some([flag.to_owned(), text.clone()])
        };
        self.flags()
            .filter(|(_, value)| Some(value.name.as_str()) != left_out)
            .filter_map(pair)
            .flatten()
            .collect()
    }

    /// What the steps changed in the recording, less git's own files.
    pub(crate) fn changes(&self) -> Vec<FileChange> {
        net(self
            .steps
            .iter()
            .flat_map(|step| step.evidence.file_changes()))
    }

    pub(crate) fn changes_git(&self) -> bool {
        self.steps
            .iter()
            .flat_map(|step| &step.evidence.changes)
            .any(|change| in_git(change.at.path()))
    }

    pub(crate) fn has(&self, runner: Runner) -> bool {
        self.steps.iter().any(|step| step.runner == runner)
    }

    pub(crate) fn has_answer(&self) -> bool {
        self.steps.iter().any(|step| step.is_answer())
    }

    /// A name for a shell variable that nothing else in the script has.
    pub(crate) fn free_name(&self, wanted: &str) -> String {
        let wanted = wanted.replace('-', "_").replace("skill_", "the_");
        let is_taken = |name: &String| {
            let in_step = |step: &Step| {
                let parsed = &step.line().parsed;
                parsed.sets.contains(name)
                    || parsed.uses.contains(name)
                    || step.line().text.contains(&format!("for {name} "))
            };
            [WORK_DIR, TOP_DIR].contains(&name.as_str())
                || self.steps.iter().any(in_step)
                || self.value(name).is_some()
        };
        let mut names = [wanted.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{wanted}_{number}")));
        names.find(|name| !is_taken(name)).unwrap_or_default()
    }
}
