//! The skill as data. The script, SKILL.md and the manifest are all rendered from it, and nothing
//! reads them back.

mod command;
mod paths;
mod step;
pub(crate) mod targets;
mod value;

use std::collections::BTreeSet;

pub(crate) use command::{Command, Hole};
pub(crate) use pruner::program::{
    Assets, Background, Callees, Encoding, Needs, Output, Runner, SKILL_FOLDER, StepId, TOP_DIR,
    WORK_DIR, calls,
};
pub(crate) use step::{Condition, Step};
pub(crate) use value::{Form, Kind, Lookup, Pick, Shape, Source, Value};

use crate::evidence::{FileChange, Roots, net};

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
    /// The table in `file` must begin with these columns.
    Header { file: Command, header: String },
    /// Under its `recorded` name, `file` may be replaced only while the value called `value` is the
    /// recorded one.
    OwnName {
        file: Command,
        recorded: String,
        value: String,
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

    pub(crate) fn step(&self, id: StepId) -> Option<&Step> {
        self.steps.iter().find(|step| step.id == id)
    }

    /// Takes the steps `old` out, and adds `new`.
    pub(crate) fn replace(&mut self, old: &[Step], new: Step) {
        self.steps
            .retain(|step| old.iter().all(|gone| gone.id != step.id));
        self.insert(new);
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

    /// `value` and all that is computed from it.
    pub(crate) fn family<'a>(&'a self, value: &'a Value) -> impl Iterator<Item = &'a Value> {
        let is_form =
            |other: &&Value| matches!(&other.source, Source::Form { of, .. } if *of == value.name);
        [value]
            .into_iter()
            .chain(self.values.iter().filter(is_form))
    }

    /// The numbers of the steps that use `value` in any form.
    pub(crate) fn users(&self, value: &Value) -> Vec<usize> {
        let uses = |step: &Step| self.family(value).any(|form| step.uses(&form.name));
        self.numbered()
            .filter(|(_, step)| uses(step))
            .map(|(number, _)| number)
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
        self.steps.iter().any(Step::changes_git)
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
