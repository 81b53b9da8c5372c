//! Pruning: which actions the outcome needs. The recording proposes, and replays decide.

mod baseline;
mod environment;
mod leftovers;
mod propose;
mod reasons;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use recorder::Recording;
use snapshot::RelPath;
use verifier::outcome::Mismatch;

use propose::History;
pub(crate) use search::Steps;
use search::{Replayed, Space, search};

use crate::action::{Action, Doer};
use crate::lab::{Conditions, Lab};
use crate::plan::Plan;
use crate::programs::Role;
use crate::report::Ruling;
use crate::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Pruned {
    pub(crate) kept: Steps,
    /// By the recording's step.
    pub(crate) rulings: BTreeMap<usize, Ruling>,
    pub(crate) leftovers: BTreeSet<RelPath>,
    /// Whether a replay of the kept actions gave the outcome.
    pub(crate) reproduced: bool,
    /// How the whole recording's replay differed, if it did.
    pub(crate) mismatches: Vec<Mismatch>,
    pub(crate) notes: Vec<String>,
}

/// Marks answers and external actions in `actions`, and leaves the expected outcome in `lab`.
pub(crate) fn prune(lab: &mut Lab, actions: &mut [Action], plan: &Plan, budget: std::time::Duration) -> Result<Pruned> {
    let recording = lab.recording;
    let mut leftovers = leftovers::find(actions, recording, plan);
    baseline::set_truth(lab, actions, plan, &leftovers)?;
    if lab.truth.outcome.is_empty()
        && !actions.iter().any(|action| action.is_stood_in() || action.role >= Role::Check && action.succeeded())
    {
        return Err(Error::NoOutcome(recording.name.clone()));
    }
    environment::supply_named(lab, actions);
    let baseline = baseline::find(lab, actions)?;
    let mut pruned = Pruned {
        reproduced: baseline.mismatches.is_empty(),
        mismatches: baseline.mismatches,
        notes: baseline.notes,
        ..Pruned::default()
    };
    let space = space(actions, baseline.working, recording, &leftovers);
    lab.deadline = Instant::now() + budget;
    let found = search(&space, |steps| -> Result<Replayed> {
        if !lab.has_time() || !pruned.reproduced {
            return Ok(Replayed::OutOfBudget);
        }
        let trial = lab.run(steps.iter().map(|&at| &actions[at]), &Conditions::default())?;
        let listed = Vec::from_iter(steps.iter().copied());
        let failed = trial
            .failed
            .iter()
            .map(|&position| listed[position])
            .filter(|at| !(baseline.failing.contains(at) && space.fixed.contains(at)));
        let same = trial.attempts.is_empty()
            && trial.statuses.iter().all(Option::is_some)
            && lab.mismatches(&trial).is_empty();
        Ok(if same { Replayed::Same(failed.collect()) } else { Replayed::Differs })
    })?;
    if pruned.reproduced && !found.in_doubt.is_empty() {
        pruned.notes.push(format!(
            "the search ran out of time, so {} steps that are still in doubt are kept; `--budget` gives it more",
            found.in_doubt.len()
        ));
    }
    lab.deadline = Instant::now() + budget;
    // A file that a kept action makes was needed after all.
    let count = leftovers.len();
    leftovers
        .retain(|path| !found.kept.iter().any(|&at| actions[at].changes.iter().any(|change| change.path == *path)));
    if pruned.reproduced {
        baseline::settle(lab, actions, &found.kept, plan, &leftovers, count != leftovers.len())?;
        environment::keep_needed(lab, actions, &found.kept)?;
    }
    pruned.rulings = reasons::rule(actions, &found, &space.fixed, &leftovers, recording);
    Ok(Pruned { kept: found.kept, leftovers, ..pruned })
}

/// Pruning by reading alone, for a recording with no start state: only looks and failures go.
pub(crate) fn read(actions: &mut [Action], recording: &Recording) -> Pruned {
    if !actions.iter().any(|action| action.role > Role::Setting && action.succeeded()) {
        baseline::mark_last_answer(actions);
    }
    let kept = candidates(actions);
    let fixed = kept.iter().copied().filter(|&at| is_fixed(actions, at)).collect();
    let found = search::Found { in_doubt: &kept - &fixed, kept };
    let rulings = reasons::rule(actions, &found, &fixed, &BTreeSet::new(), recording);
    Pruned { kept: found.kept, rulings, ..Pruned::default() }
}

/// The actions that could matter. The rest failed or looked, and left no trace.
fn candidates(actions: &[Action]) -> Steps {
    let matters = |action: &Action| {
        let acts = action.role > Role::Look && (action.doer != Doer::Download || action.role == Role::Either);
        let ran = action.line.parsed.valid || action.exit != Some(2);
        let writes =
            !action.overwrites.is_empty() && action.exit.is_some_and(|exit| Some(exit) == action.quiet_status());
        ran && !action.interrupted()
            && (action.leaves_a_trace() || writes || acts && action.succeeded() || action.doer == Doer::Person)
    };
    (0..actions.len())
        .filter(|&at| actions[at].planned.unwrap_or(actions[at].answer || matters(&actions[at])))
        .collect()
}

/// Whether an action stays even though the outcome is the same without it.
fn is_fixed(actions: &[Action], at: usize) -> bool {
    let action = &actions[at];
    let mut later = actions[at + 1..].iter().filter(|later| later.succeeded() && later.planned != Some(false));
    let key = action.line.key();
    action.planned == Some(true)
        || action.answer
        || action.doer == Doer::Person
        || action.succeeded()
            && match action.role {
                _ if action.doer == Doer::Outside => true,
                Role::Guard => {
                    !later.take_while(|later| later.changes.is_empty()).any(|later| later.line.text == action.line.text)
                }
                Role::Check => {
                    !later.any(|later| later.role == Role::Check && later.line.key() == key && covers(later, action))
                }
                Role::Unknown | Role::Either => {
                    !action.leaves_a_trace() && !later.any(|later| later.role == action.role && later.line.key() == key)
                }
                _ => false,
            }
}

/// Whether `later` runs at least what `earlier` did: `pytest` repeats `pytest a.py`, but `pytest b.py` does not.
fn covers(later: &Action, earlier: &Action) -> bool {
    let operands = |action: &Action| {
        action
            .line
            .main()
            .iter()
            .flat_map(|known| known.call.operands().map(|word| word.text.clone()))
            .collect::<BTreeSet<_>>()
    };
    later.cwd == earlier.cwd && operands(later).is_subset(&operands(earlier))
}

fn space(actions: &[Action], working: Steps, recording: &Recording, leftovers: &BTreeSet<RelPath>) -> Space {
    let history = History::new(actions, &working, recording);
    let mut fixed: Steps = working.iter().copied().filter(|&at| is_fixed(actions, at)).collect();
    let counts = |path: &std::path::Path| {
        path.strip_prefix(&recording.workspace)
            .is_ok_and(|rest| !leftovers.iter().any(|leftover| leftover.as_path() == rest))
    };
    let proposal = history.closure(&history.last_writers(counts) | &fixed);
    // A replay cannot tell what a stood-in action needs, so all that it seems to need stays.
    let unseen = |at: &usize| matches!(actions[*at].doer, Doer::Outside | Doer::Download);
    for at in proposal.iter().copied().filter(unseen) {
        fixed.extend(history.inputs_of(at));
    }
    let groups = history.round_trips();
    Space { working, proposal, fixed, groups }
}
