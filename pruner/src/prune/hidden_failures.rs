//! Commands that failed inside a step whose status did not show it. Only a replay sees them.

use super::baseline::Baseline;
use crate::program::{Runner, Step};
use crate::replay::{Failure, Trial};
use crate::similarity::similarity;
use crate::table::{Role, look_up, tells_of_failure};

/// How alike a replay's output must be to the recorded one for its failure to be the recording's
/// too.
const SAME_OUTPUT: f32 = 0.6;
const CLOSED_PIPE: i32 = 141;

impl Baseline<'_, '_> {
    /// Notes the commands inside steps that failed although their step went on, as they did in the
    /// recording.
    pub(super) fn note_failures(&mut self, trial: &Trial) {
        let listed = Vec::from_iter(self.working.iter().copied());
        for failure in &trial.failures {
            let step = &mut self.whole.steps[listed[failure.step]];
            for (call, status) in failed_calls(step, failure) {
                let is_check = !step.calls.are_played()
                    && look_up(&step.line().parsed.calls[call]).rule.role >= Role::Check
                    && step.is_check()
                    && !step.leaves_a_trace();
                let said = trial.said.get(&failure.step).map_or("", |said| said.trim());
                let failed_then_too =
                    || similarity(said, step.evidence.output.trim()) >= SAME_OUTPUT;
                if !is_check || step.evidence.exit == Some(status) {
                    // What an answer prints is compared as a whole, and may come with a mere
                    // warning.
                    let gave_up = match step.is_answer() {
                        true => tells_of_failure(&step.evidence.output),
                        false => failed_then_too(),
                    };
                    if gave_up && is_behind_a_viewer(step, call) {
                        *step = step.with_evidence(|evidence| evidence.failed = true);
                    }
                    step.tolerated.insert(call, status);
                } else if failed_then_too() {
                    *step = step.with_evidence(|evidence| evidence.failed = true);
                } else {
                    step.runner = Runner::NotUnderstood;
                    step.reason = format!("a part of it exits {status} in a replay");
                }
            }
        }
        let steps = &self.whole.steps;
        self.working.retain(|&at| {
            !steps[at].evidence.failed
                || steps[at].leaves_a_trace()
                || steps[at].planned == Some(true)
        });
    }
}

/// Whether the step's call at `position` does the work, and a pipe to the screen hides its status,
/// as in `make | tail`.
fn is_behind_a_viewer(step: &Step, position: usize) -> bool {
    let parsed = &step.line().parsed;
    let (call, later) = (&parsed.calls[position], &parsed.calls[position + 1..]);
    call.piped
        && !call.substituted
        && !parsed.compound
        && step.evidence.exit == Some(0)
        && look_up(call).rule.role >= Role::Local
        && later
            .iter()
            .all(|call| look_up(call).rule.role == Role::Look && call.redirects.is_empty())
}

/// The position in the step's line of each call of `failure` that failed, with its status.
fn failed_calls(step: &Step, failure: &Failure) -> Vec<(usize, i32)> {
    let calls = &step.line().parsed.calls;
    let failed = crate::shell::Line::new(&failure.command);
    let Some(printed) = failed.parsed.calls.iter().rfind(|call| !call.substituted) else {
        return Vec::new();
    };
    let likeness = |at: &usize| {
        calls[*at]
            .words
            .iter()
            .filter(|word| printed.words.iter().any(|other| other.text == word.text))
            .count()
    };
    let last = (0..calls.len())
        .filter(|&at| !calls[at].words.is_empty() && calls[at].program() == printed.program())
        .max_by_key(likeness);
    let Some(last) = last else { return Vec::new() };
    let members = (0..=last)
        .rev()
        .filter(|&at| calls[at].substituted == calls[last].substituted);
    let statuses = members.zip(failure.statuses.iter().rev().copied());
    statuses
        .filter(|(at, status)| {
            ![0, CLOSED_PIPE].contains(status) && look_up(&calls[*at]).rule.quiet != Some(*status)
        })
        .collect()
}
