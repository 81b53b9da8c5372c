//! Before the search: what the outcome is, which actions reach outside, and a list of actions that reproduces it.

use std::collections::BTreeSet;

use snapshot::RelPath;
use verifier::outcome::{Mismatch, Observed, Outcome};
use verifier::replay::{End, Places, Reach};

use super::{Steps, candidates, environment, is_fixed};
use crate::Result;
use crate::action::{Action, Doer};
use crate::lab::{Conditions, Lab, Trial};
use crate::plan::Plan;
use crate::programs::Role;

#[derive(Default)]
pub(super) struct Baseline {
    pub(super) working: Steps,
    /// Those of them that succeeded in the recording and fail in a replay.
    pub(super) failing: Steps,
    /// Empty if they give the outcome.
    pub(super) mismatches: Vec<Mismatch>,
    pub(super) notes: Vec<String>,
}

impl Baseline {
    fn faults(&self) -> (usize, usize) {
        (self.mismatches.len(), self.failing.len())
    }
}

pub(super) fn set_truth(
    lab: &mut Lab,
    actions: &mut [Action],
    plan: &Plan,
    leftovers: &BTreeSet<RelPath>,
) -> Result<()> {
    let recording = lab.recording;
    let steps = recording.steps.iter().filter(|step| !plan.drop.contains(&step.index));
    let mut end = lab.start().clone();
    steps.for_each(|step| snapshot::apply(&mut end, &step.changes));
    lab.suite.ignore = plan.ignore.iter().cloned().chain(leftovers.iter().map(RelPath::to_string)).collect();
    let mut outcome = Outcome::of(&lab.stage, &[], &snapshot::diff(lab.start(), &end), &lab.suite.ignore)?;
    for action in actions.iter_mut().filter(|action| action.planned == Some(true) && action.role != Role::Check) {
        action.answer = !action.output.trim().is_empty();
    }
    if outcome.is_empty() && !actions.iter().any(|action| action.answer) {
        mark_last_answer(actions);
    }
    let answers: Vec<&Action> = actions.iter().filter(|action| action.answer).collect();
    outcome.answer = answers.first().map(|_| answers.iter().map(|action| action.output.as_str()).collect());
    let columns = |action: &&Action| recording.steps.get(action.first_step() - 1).map_or(0, |step| step.columns);
    lab.terminal = answers.first().map(columns).filter(|columns| *columns > 0);
    let ends = recording.steps.iter().filter_map(|step| step.started?.checked_add(step.duration).ok());
    let temp = recording.env.get("TMPDIR").map_or("/tmp", String::as_str).into();
    let places = Places { workspace: recording.workspace.clone(), home: recording.home.clone(), temp };
    lab.truth =
        Observed { outcome, places, started: recording.started, ended: ends.max().unwrap_or(recording.started) };
    lab.expected = lab.learn(&lab.truth, &[], &*actions, &[]);
    Ok(())
}

pub(super) fn mark_last_answer(actions: &mut [Action]) {
    let printed = |action: &&mut Action| {
        action.succeeded()
            && action.role != Role::Session
            && action.planned != Some(false)
            && !action.output.trim().is_empty()
    };
    if let Some(action) = actions.iter_mut().rev().find(printed) {
        action.answer = true;
    }
}

/// Tries what could make a replay agree with the recording, the likeliest first, and stops at what does.
pub(super) fn find(lab: &mut Lab, actions: &mut [Action]) -> Result<Baseline> {
    let likely = candidates(actions);
    let mut best = attempt(lab, actions, &likely)?;
    if best.faults() != (0, 0) && actions.iter().any(|action| action.native.is_some()) {
        best = in_own_shell(lab, actions, best)?;
    }
    if best.faults() != (0, 0) {
        let usual = lab.suite.env.clone();
        let other = environment::supply_all(lab).then(|| attempt(lab, actions, &likely)).transpose()?;
        match other.filter(|other| other.faults() < best.faults()) {
            Some(other) => best = other,
            None => lab.suite.env = usual,
        }
    }
    // Nothing of an unknown program that only works on the real machine can be seen, so it may act anywhere.
    for at in best
        .failing
        .clone()
        .into_iter()
        .filter(|&at| actions[at].role == Role::Unknown && is_fixed(actions, at) && !actions[at].answer)
        .collect::<Vec<_>>()
    {
        (actions[at].doer, actions[at].evidence) =
            (Doer::Outside, Some("it works only outside the sandbox".to_owned()));
        best.failing.remove(&at);
    }
    let could_run = |action: &Action| {
        action.planned != Some(false)
            && action.line.parsed.valid
            && action.role != Role::Session
            && !action.is_stood_in()
            && (!action.interrupted() || action.leaves_a_trace())
    };
    let everything = &likely | &(0..actions.len()).filter(|&at| could_run(&actions[at])).collect();
    // A failed attempt may do more harm in a replay than it did at the time.
    let successes = likely.iter().copied().filter(|&at| actions[at].succeeded()).collect();
    for steps in [everything, successes].into_iter().filter(|steps| *steps != likely) {
        if !best.mismatches.is_empty() {
            best = Some(attempt(lab, actions, &steps)?).filter(|other| other.mismatches.is_empty()).unwrap_or(best);
        }
    }
    Ok(best)
}

/// Runs the actions in the shell that they were typed in, then takes bash back wherever that gives the same.
fn in_own_shell(lab: &mut Lab, actions: &mut [Action], in_bash: Baseline) -> Result<Baseline> {
    let swap = |action: &mut Action| action.native.iter_mut().for_each(|other| std::mem::swap(&mut action.line, other));
    let steps = in_bash.working.clone();
    steps.iter().for_each(|&at| swap(&mut actions[at]));
    let mut best = attempt(lab, actions, &steps)?;
    if best.faults() >= in_bash.faults() {
        steps.iter().for_each(|&at| swap(&mut actions[at]));
        return Ok(in_bash);
    }
    for &at in &steps {
        if actions[at].native.is_some() && lab.has_time() {
            swap(&mut actions[at]);
            match attempt(lab, actions, &steps)? {
                other if other.faults() <= best.faults() => best = other,
                _ => swap(&mut actions[at]),
            }
        }
    }
    Ok(best)
}

/// Replays `steps`, standing in for each that turns out to reach outside, and learns the masks.
fn attempt(lab: &mut Lab, actions: &mut [Action], steps: &Steps) -> Result<Baseline> {
    let listed = Vec::from_iter(steps.iter().copied());
    let run = |lab: &Lab, actions: &[Action]| lab.run(listed.iter().map(|&at| &actions[at]), &Conditions::default());
    let mut trial = run(lab, actions)?;
    while let Some((position, evidence)) = first_external(&trial, |position| &actions[listed[position]]) {
        let action = &mut actions[listed[position]];
        let only_reads =
            action.line.key().is_some_and(|key| ["git clone", "git fetch", "git pull"].contains(&key.as_str()));
        (action.doer, action.evidence) = (if only_reads { Doer::Download } else { Doer::Outside }, Some(evidence));
        trial = run(lab, actions)?;
    }
    let mut notes = Vec::new();
    for (position, reach) in &trial.attempts {
        notes.push(format!("step {} {reach}", actions[listed[*position]].first_step()));
    }
    if let Some(position) = trial.statuses.iter().position(Option::is_none) {
        let why = match trial.end {
            End::TimedOut => "did not end in time".to_owned(),
            End::Limit(limit) => format!("went past the limit on {limit}"),
            End::Exited(_) => "ended the shell".to_owned(),
        };
        notes.push(format!("in a replay, step {} {why}", actions[listed[position]].first_step()));
    } else if !lab.mismatches(&trial).is_empty() {
        // What two replays of the same steps disagree on cannot be expected.
        verifier::outcome::wait_for_another_second(&trial.observed);
        let replays = [trial.observed.clone(), run(lab, actions)?.observed];
        let expected = lab.learn(&lab.truth, &replays, listed.iter().map(|&at| &actions[at]), &[]);
        if expected.compare(&trial.observed).is_empty() {
            lab.expected = expected;
        }
    }
    let failing = trial.failed.iter().map(|&position| listed[position]).collect();
    Ok(Baseline { working: steps.clone(), failing, mismatches: lab.mismatches(&trial), notes })
}

/// Only the first counts: once it is stood in for, the later ones may act differently.
fn first_external<'a>(trial: &Trial, action: impl Fn(usize) -> &'a Action) -> Option<(usize, String)> {
    let attempts = trial.attempts.iter().filter(|(_, reach)| !matches!(reach, Reach::NeedsBubblewrap(_)));
    let seen = attempts.map(|(position, reach)| (*position, format!("it {reach}")));
    // A push to a folder that the sandbox hides makes no attempt that can be seen.
    let ended = trial
        .failed
        .iter()
        .filter(|&&position| action(position).role == Role::Either && trial.statuses[position].is_some());
    let hidden = ended.map(|&position| (position, "it needs something outside the workspace".to_owned()));
    seen.chain(hidden).filter(|(position, _)| !action(*position).is_stood_in()).min_by_key(|(position, _)| *position)
}

/// Makes the expected outcome that of the kept actions as a script runs them: with no terminal, and no leftovers.
pub(super) fn settle(
    lab: &mut Lab,
    actions: &mut [Action],
    kept: &Steps,
    plan: &Plan,
    leftovers: &BTreeSet<RelPath>,
    fewer_leftovers: bool,
) -> Result<()> {
    if fewer_leftovers {
        set_truth(lab, actions, plan, leftovers)?;
        attempt(lab, actions, kept)?;
    }
    lab.suite.ignore.clone_from(&plan.ignore);
    if lab.terminal.take().is_none() && lab.truth.outcome.answer.is_none() {
        return Ok(());
    }
    let listed = |actions: &[Action]| kept.iter().map(|&at| actions[at].clone()).collect::<Vec<_>>();
    let mut trial = lab.run(&listed(actions), &Conditions::default())?;
    if trial.observed.outcome.answer.as_ref().is_some_and(|answer| answer.trim().is_empty()) {
        // All of the answer went to stderr.
        for action in actions.iter_mut().filter(|action| action.answer && !action.is_stood_in()) {
            let simple = action.line.parsed.only_call().is_some() && !action.line.text.contains('\n');
            action.line = crate::action::Line::new(if simple {
                format!("{} 2>&1", action.line.text)
            } else {
                format!("{{ {}\n}} 2>&1", action.line.text)
            });
        }
        trial = lab.run(&listed(actions), &Conditions::default())?;
    }
    // `ls` and others lay their output out differently for a terminal.
    if !lab.mismatches(&trial).is_empty() {
        lab.adopt(trial, &listed(actions))?;
    }
    Ok(())
}
