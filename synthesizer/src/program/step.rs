//! One step of the script: a step of the task, with what the author adds.

use std::ops::{Deref, DerefMut};

use super::{Command, StepId};
use crate::evidence::Evidence;

#[derive(Debug, Clone, Default)]
pub(crate) struct Step {
    pub(crate) recorded: pruner::Step<Command>,
    /// Its edit in place must change something.
    pub(crate) must_change: bool,
    pub(crate) condition: Option<Condition>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Condition {
    /// The step runs only if that step, whose output is [`Output::Findings`], failed.
    AfterFailure(StepId),
    /// It runs only if the value with this name is `yes`.
    Switch(String),
}

impl Deref for Step {
    type Target = pruner::Step<Command>;

    fn deref(&self) -> &Self::Target {
        &self.recorded
    }
}

impl DerefMut for Step {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.recorded
    }
}

impl From<pruner::Step> for Step {
    fn from(typed: pruner::Step) -> Self {
        Self {
            recorded: typed.map_command(Command::from),
            ..Self::default()
        }
    }
}

impl Step {
    /// With the recorded values in it.
    pub(crate) fn typed(&self) -> pruner::Step {
        self.recorded.clone().map_command(|command| command.line)
    }

    /// The same step after `change`.
    pub(crate) fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut step = self.clone();
        change(&mut step);
        step
    }

    pub(crate) fn with_evidence(&self, change: impl FnOnce(&mut Evidence)) -> Self {
        self.with(|step| step.recorded = self.recorded.with_evidence(change))
    }

    pub(crate) fn uses(&self, value: &str) -> bool {
        self.command.holes.iter().any(|hole| hole.value == value)
            || matches!(&self.condition, Some(Condition::Switch(name)) if name == value)
    }

    /// Whether its switch is off in `values`.
    pub(crate) fn is_off(&self, values: &super::Values) -> bool {
        matches!(&self.condition, Some(Condition::Switch(name)) if values[name] != "yes")
    }
}
