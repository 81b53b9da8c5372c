//! One step of the script: a step of the task, with what the author adds.

use std::ops::{Deref, DerefMut};

use super::{Command, Output, StepId};
use crate::evidence::{Evidence, FileChange, in_git, net};

#[derive(Debug, Clone, Default)]
pub(crate) struct Step {
    pub(crate) recorded: pruner::Step<Command>,
    /// Its edit in place must change something.
    pub(crate) must_change: bool,
    pub(crate) condition: Option<Condition>,
    /// One word of bash that tells the agent what to do, if the step's title does not.
    pub(crate) task: Option<String>,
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
            || self.line().parsed.uses.contains(value)
            || matches!(&self.condition, Some(Condition::Switch(name)) if name == value)
    }

    /// The first of `steps`, with the evidence and the effects of them all.
    pub(crate) fn merged(steps: &[Self]) -> Self {
        let mut merged = steps[0].with_evidence(|all| {
            for evidence in steps[1..].iter().map(|step| &step.evidence) {
                all.steps.extend(&evidence.steps);
                all.named.extend(evidence.named.iter().cloned());
                all.targets.extend(evidence.targets.iter().cloned());
                all.overwrites.extend(evidence.overwrites.iter().cloned());
                all.duration += evidence.duration;
            }
            all.steps.dedup();
            all.exit = Some(0);
            all.changes = net(steps.iter().flat_map(|step| &step.evidence.changes));
        });
        let effects = std::sync::Arc::make_mut(&mut merged.effects);
        for step in &steps[1..] {
            effects.read.extend(step.effects.read.iter().cloned());
            effects.written.extend(step.effects.written.iter().cloned());
        }
        merged.tolerated.clear();
        merged
    }

    /// The same step as one that may fail, and whose output then goes to the agent.
    pub(crate) fn as_findings(&self) -> Self {
        self.with(|step| {
            step.output = Output::Findings;
            step.tolerated.clear();
        })
    }

    pub(crate) fn changes_git(&self) -> bool {
        self.evidence
            .changes
            .iter()
            .any(|change| in_git(change.at.path()))
    }

    /// The changes to files, and not to folders.
    pub(crate) fn changed_files(&self) -> impl Iterator<Item = &FileChange> {
        let is_file = |change: &&FileChange| {
            change
                .after
                .iter()
                .chain(&change.before)
                .any(|it| !it.is_dir())
        };
        self.evidence.file_changes().filter(is_file)
    }

    /// The programs of the skill that it runs, each by its path there and its text.
    pub(crate) fn helpers(&self) -> impl Iterator<Item = (&str, &str)> {
        let scripts = self
            .assets
            .iter()
            .filter(|(path, _)| path.starts_with("scripts/"));
        scripts
            .filter_map(|(path, content)| Some((path.as_str(), std::str::from_utf8(content).ok()?)))
    }
}
