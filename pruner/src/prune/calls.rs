//! Whether each played step sent in a replay what it sent in the recording, and what to do about
//! one that did not.

use snapshot::Entry;
use verifier::replay::Reach;

use super::baseline::Baseline;
use crate::Result;
use crate::evidence::{FileChange, in_git};
use crate::program::Step;
use crate::program::calls::mock;
use crate::replay::{Occasion, Trial};

impl Baseline<'_, '_> {
    /// Works out what each step must send, before any replay.
    pub(super) fn expect_calls(&mut self) -> Result<()> {
        let program = self.whole.clone();
        self.replayer()
            .learn_calls(&program, self.whole.steps.iter_mut().collect(), &[])
    }

    /// Masks what two replays show to vary in the calls, if `may_learn`. Failing that, it mocks the
    /// step at fault. True if that changed what a replay does.
    pub(super) fn correct_calls(&mut self, trial: &Trial, may_learn: bool) -> Result<bool> {
        let Some(fault) = trial.sent.mismatches.first() else {
            return Ok(false);
        };
        let (replayer, program) = (self.replayer(), self.program());
        if may_learn {
            let again = replayer.replay(&program, &replayer.later(&Occasion::default(), 1))?;
            let played = self.whole.steps.iter_mut().enumerate();
            let played =
                played.filter(|(at, step)| self.working.contains(at) && step.calls.are_played());
            replayer.learn_calls(
                &program,
                played.map(|(_, step)| step).collect(),
                &[trial, &again],
            )?;
        }
        let why = format!("in a replay, `{}`: {}", fault.path, fault.summary);
        Ok(
            match replayer.first_to_miss_a_call(&self.program(), trial) {
                Some(position) => {
                    let at = self.working.iter().nth(position);
                    at.is_some_and(|&at| mock(&mut self.whole.steps[at], &why))
                }
                None => may_learn || self.mock_all(&why),
            },
        )
    }

    /// A client may do more than its cassette shows, such as writing a file that no argument names.
    pub(super) fn mock_calls(&mut self) -> Result<bool> {
        Ok(self.mock_all("with its calls answered, a replay gives another outcome"))
    }

    fn mock_all(&mut self, why: &str) -> bool {
        let mut changed = false;
        for step in &mut self.whole.steps {
            changed |= mock(step, why);
        }
        changed
    }
}

/// A file that `step` changed in the recording, and that its replay on the cassette did not touch.
pub(super) fn unwritten(step: &Step) -> Option<String> {
    let touched = || {
        step.effects
            .written
            .iter()
            .chain(&step.effects.removed)
            .chain(&step.effects.replaced)
    };
    let mut changes = step
        .evidence
        .file_changes()
        .filter(|_| step.calls.are_played() && !step.effects.cut_short);
    let change = changes
        .find(|change| !touched().any(|at| change.at.is_within(at) || at.is_within(&change.at)))?;
    Some(format!(
        "it changed {}, which no call on the cassette does",
        change.at
    ))
}

/// Whether the step at `position` of `trial` made all its recorded changes, although its
/// connections were refused.
pub(super) fn works_offline(step: &Step, position: usize, trial: &Trial) -> bool {
    let content = |entry: &Option<Entry>| entry.as_ref().map(|entry| entry.hash().copied());
    let is_made = |change: &FileChange| {
        let mut replayed = trial.changes.iter().map(FileChange::in_workspace);
        !in_git(change.at.path())
            && replayed
                .any(|own| own.at == change.at && content(&own.after) == content(&change.after))
    };
    let mut attempts = trial.attempts.iter().filter(|(at, _)| *at == position);
    attempts.all(|(_, reach)| matches!(reach, Reach::Connect(_)))
        && trial.statuses[position].is_some()
        && step.background.is_none()
        && step
            .evidence
            .changes
            .iter()
            .any(|change| change.after.as_ref().is_some_and(|entry| entry.size() > 0))
        && step.evidence.changes.iter().all(is_made)
}
