//! Why each step was kept or dropped.

use std::collections::{BTreeMap, BTreeSet};

use recorder::{Mode, Recording};
use snapshot::RelPath;

use super::search::{Found, Steps};
use crate::action::{Action, Doer};
use crate::programs::Role;
use crate::report::{Reason, Ruling};
use crate::shell::Flow;

pub(super) fn rule(
    actions: &[Action],
    found: &Found,
    fixed: &Steps,
    leftovers: &BTreeSet<RelPath>,
    recording: &Recording,
) -> BTreeMap<usize, Ruling> {
    let mut rulings: BTreeMap<usize, Ruling> = BTreeMap::new();
    for (at, action) in actions.iter().enumerate() {
        let kept = found.kept.contains(&at);
        let (reason, detail) = match kept {
            true => why_kept(action, fixed.contains(&at), found.in_doubt.contains(&at), recording),
            false => why_dropped(action, found.kept.range(at..).map(|&later| &actions[later]), leftovers, recording),
        };
        // A step that became several actions is kept if any is, and external if any is.
        for &step in &action.steps {
            if rulings.get(&step).is_none_or(|earlier| kept && (!earlier.kept || action.is_stood_in())) {
                rulings.insert(step, Ruling { kept, reason, detail: detail.clone() });
            }
        }
    }
    rulings
}

fn why_kept(action: &Action, fixed: bool, in_doubt: bool, recording: &Recording) -> (Reason, String) {
    let evidence = action.evidence.clone().unwrap_or_default();
    let (reason, detail) = match action.role {
        _ if action.doer == Doer::Person => (Reason::Unsure, &*evidence),
        _ if action.is_stood_in() => (Reason::External, &*evidence),
        _ if action.answer => (Reason::Needed, "it prints the answer"),
        _ if action.planned == Some(true) => (Reason::Planned, "the plan keeps it"),
        _ if in_doubt && recording.start.is_none() => {
            (Reason::Unsure, "without a start state, nothing can show that it is not needed")
        }
        _ if in_doubt => (Reason::Unsure, "no replay has shown that it is not needed"),
        Role::Guard => (Reason::Check, "a guard that passed"),
        Role::Check if fixed && action.file_changes().next().is_none() => {
            (Reason::Check, "a test or build that passed")
        }
        Role::Unknown | Role::Either if fixed && !action.leaves_a_trace() => (
            Reason::Unsure,
            if action.exit.is_some() {
                "an unknown program that succeeded"
            } else {
                "an unknown program, whose status is not known"
            },
        ),
        _ if fixed && action.role != Role::Check => (Reason::Needed, "an external step depends on it"),
        _ if !action.succeeded() => (Reason::Needed, "the outcome differs without it, although its status was not 0"),
        _ => (Reason::Needed, "the outcome differs without it"),
    };
    (reason, detail.to_owned())
}

fn why_dropped<'a>(
    action: &Action,
    mut later: impl Iterator<Item = &'a Action>,
    leftovers: &BTreeSet<RelPath>,
    recording: &Recording,
) -> (Reason, String) {
    let parsed = &action.line.parsed;
    let only_looks = action.role <= Role::Look || action.doer == Doer::Download && !action.leaves_a_trace();
    let mode = recording.steps.get(action.first_step() - 1).map(|step| step.mode);
    let key = action.line.key();
    let replaces = |later: &&Action| {
        let same_file = |change: &snapshot::Change| {
            later.file_changes().any(|other| other.path == change.path && other.after.is_some())
        };
        action.file_changes().any(|change| change.after.is_some() && same_file(change))
            || !parsed.sets.is_disjoint(&later.line.parsed.sets)
            || parsed.redirects().any(|ours| {
                ours.flow == Flow::Write
                    && later
                        .line
                        .parsed
                        .redirects()
                        .any(|theirs| theirs.flow == Flow::Write && theirs.target.text == ours.target.text)
            })
            || action.role >= Role::Check && later.line.key() == key
    };
    let leftover = action.changes.iter().find(|change| leftovers.contains(&change.path));
    let secret = recording
        .secrets
        .iter()
        .find(|secret| parsed.sets.contains(&secret.variable) && parsed.uses.contains(&secret.variable));
    match action.exit {
        _ if action.planned == Some(false) => (Reason::Planned, "the plan drops it".to_owned()),
        _ if action.interrupted() => (Reason::Failed, "it was interrupted".to_owned()),
        Some(exit @ 1..) if !(only_looks && Some(exit) == action.quiet_status()) => {
            (Reason::Failed, format!("it exited {exit}"))
        }
        _ if action.failed => (Reason::Failed, "the imported file shows that it failed".to_owned()),
        _ if mode == Some(Mode::Interactive) => {
            (Reason::Look, "it was interactive, cannot be replayed, and changed nothing".to_owned())
        }
        _ if only_looks => (Reason::Look, "it changed nothing".to_owned()),
        _ => match (leftover, secret, later.find(replaces)) {
            (Some(change), ..) => (Reason::Superseded, format!("an attempt that left {} behind", change.path)),
            (_, Some(secret), _) => {
                (Reason::Superseded, format!("the skill takes {} from the environment", secret.variable))
            }
            (.., Some(later)) => (Reason::Superseded, format!("step {} replaces it", later.first_step())),
            _ if action.role == Role::Setting => (Reason::Undone, "nothing that is kept uses it".to_owned()),
            _ => (Reason::Undone, "it has no lasting effect".to_owned()),
        },
    }
}
