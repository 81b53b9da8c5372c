//! A recording that is mostly external becomes a runbook, whose outside looks are its diagnosis.

use super::{Harness, merged};
use crate::Result;
use crate::action::{Action, Doer};
use crate::programs::Role;
use crate::report::Reason;

/// With files in the outcome, external steps must outnumber the others by this much.
const MOSTLY: usize = 3;

pub(super) fn keep_diagnosis(bench: &mut Harness) -> Result<()> {
    let task = &*bench.task;
    let is_dropped =
        |action: &&Action| task.rulings.get(&action.first_step()).is_some_and(|ruling| ruling.reason == Reason::Look);
    let looks: Vec<Action> = task
        .recorded
        .iter()
        .filter(is_dropped)
        .filter(|action| action.doer == Doer::Download && action.succeeded())
        .cloned()
        .collect();
    let mut actions = merged(&task.actions, looks);
    // A query that was repeated while waiting is one step.
    actions.dedup_by(|later, earlier| {
        let same = later.doer == Doer::Download && later.line.text == earlier.line.text && later.changes.is_empty();
        if same {
            *earlier = later.clone();
        }
        same
    });
    let external = actions.iter().filter(|action| action.is_stood_in()).count();
    let local = actions.iter().filter(|action| !action.is_stood_in() && action.role != Role::Setting).count();
    let diagnoses = actions.iter().any(|action| action.doer == Doer::Download && !action.leaves_a_trace());
    let mostly = if task.changes().is_empty() { external > local } else { external >= MOSTLY * local.max(1) };
    if !diagnoses
        || !mostly
        || external < 2
        || !bench.allows("runbook")
        || actions.iter().any(|action| action.doer == Doer::Agent)
    {
        return Ok(());
    }
    for action in actions.iter_mut().filter(|action| action.is_stood_in()) {
        action.answer = !action.output.trim().is_empty();
    }
    let steps: Vec<usize> =
        actions.iter().filter(|action| action.doer == Doer::Download).flat_map(|action| action.steps.clone()).collect();
    if bench.take_altering(actions, "(answer)")? {
        bench.task.runbook = true;
        bench.rule(&steps, true, Reason::External, "it is part of the diagnosis");
        bench.record(
            "runbook".to_owned(),
            "the skill is a runbook, whose steps can be run alone".to_owned(),
            "only their order and their arguments are proven",
        );
    }
    Ok(())
}
