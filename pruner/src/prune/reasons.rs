//! Why each step was kept or dropped.

use std::collections::{BTreeMap, BTreeSet};

use recorder::{Mode, Recording};
use verifier::replay::Location;

use super::purpose::Purpose;
use super::search::Selection;
use crate::program::{Runner, Step};
use crate::table::{Role, Trait};
use crate::{Reason, Ruling};

pub(super) fn rule(
    steps: &[Step],
    found: &Selection,
    purposes: &BTreeMap<usize, Purpose>,
    leftovers: &BTreeSet<Location>,
    recording: &Recording,
) -> BTreeMap<usize, Ruling> {
    let mut rulings: BTreeMap<usize, Ruling> = BTreeMap::new();
    for (at, step) in steps.iter().enumerate() {
        let later = || found.kept.range(at + 1..).map(|&later| &steps[later]);
        let ruling = match found.kept.contains(&at) {
            true => why_kept(
                step,
                purposes.get(&at).copied(),
                found.in_doubt.contains(&at),
                recording,
            ),
            false => why_dropped(step, later(), leftovers, recording),
        };
        // A step that became several is kept if any part is, and external if any is.
        for &index in &step.evidence.steps {
            if rulings
                .get(&index)
                .is_none_or(|earlier| ruling.kept && (!earlier.kept || step.is_stood_in()))
            {
                rulings.insert(index, ruling.clone());
            }
        }
    }
    rulings
}

fn why_kept(
    step: &Step,
    purpose: Option<Purpose>,
    in_doubt: bool,
    recording: &Recording,
) -> Ruling {
    let (reason, detail) = match (purpose, step.role) {
        _ if step.runner == Runner::NotUnderstood => {
            return Ruling::kept(Reason::Unsure, format!("not understood: {}", step.reason));
        }
        _ if step.runner == Runner::Person => (Reason::Unsure, step.reason.as_str()),
        (Some(Purpose::Ping), _) => (
            Reason::Unsure,
            "nothing uses its reply, but it may be a ping",
        ),
        _ if step.is_stood_in() => (Reason::External, step.reason.as_str()),
        (Some(Purpose::Answer), _) => (Reason::Needed, "it prints the answer"),
        (Some(Purpose::Planned), _) => (Reason::Planned, "the plan keeps it"),
        _ if in_doubt && recording.start.is_none() => (
            Reason::Unsure,
            "without a start state, nothing can show that it is not needed",
        ),
        _ if in_doubt => (Reason::Unsure, "no replay has shown that it is not needed"),
        (Some(Purpose::OtherData), _) => (
            Reason::Unsure,
            "it had nothing to do here, but would on other data",
        ),
        (Some(_), Role::Guard) => (Reason::Check, "a guard that passed"),
        (Some(_), Role::Check) if step.evidence.file_changes().next().is_none() => {
            (Reason::Check, "a test or build that passed")
        }
        (Some(_), Role::Fetch) => (Reason::Check, "a request whose reply is checked"),
        (Some(_), Role::Unknown | Role::Either) if step.evidence.exit.is_none() => (
            Reason::Unsure,
            "an unknown program, whose status is not known",
        ),
        (Some(_), Role::Unknown | Role::Either) => {
            (Reason::Unsure, "it changed nothing, but can stop the task")
        }
        _ if step.background.is_some() => (Reason::Needed, "it starts a job that the task uses"),
        (_, Role::Job) => (Reason::Needed, "it ends the task's jobs"),
        (_, Role::Setting) => (Reason::Needed, "a kept step depends on it"),
        _ if !step.worked() => (
            Reason::Needed,
            "what it wrote is used, although its status was not 0",
        ),
        _ => (
            Reason::Needed,
            "what it writes is part of the outcome, or a kept step reads it",
        ),
    };
    Ruling::kept(reason, detail)
}

fn why_dropped<'a>(
    step: &Step,
    mut later: impl Iterator<Item = &'a Step>,
    leftovers: &BTreeSet<Location>,
    recording: &Recording,
) -> Ruling {
    let (evidence, parsed) = (&step.evidence, &step.line().parsed);
    let is_known_look =
        step.role <= Role::Look || step.runner == Runner::Download && !step.leaves_a_trace();
    let writes_anew = |later: &Step, at: &Location| {
        later.evidence.overwrites.contains(at) || later.effects.replaced.contains(at)
    };
    let replaces = |later: &&Step| {
        let mut written = evidence
            .file_changes()
            .filter(|change| change.after.is_some())
            .map(|change| &change.at)
            .chain(&step.effects.replaced);
        let changes = |at: &Location| {
            let mut changes = later.evidence.changes.iter();
            changes.any(|change| change.at == *at && change.after.is_some())
        };
        let writes_its_file = written.any(|at| writes_anew(later, at) || changes(at));
        let sets_its_variable = !parsed.sets.is_disjoint(&later.line().parsed.sets);
        let was_idle = step.role >= Role::Local && !step.leaves_a_trace();
        writes_its_file || sets_its_variable || was_idle && later.key() == step.key()
    };
    let leftover = evidence
        .changes
        .iter()
        .find(|change| leftovers.contains(&change.at));
    let secret = recording.secrets.iter().find(|secret| {
        parsed.sets.contains(&secret.variable) && parsed.uses.contains(&secret.variable)
    });
    let (reason, detail) = match evidence.exit {
        _ if step.planned == Some(false) => (Reason::Planned, "the plan drops it".to_owned()),
        _ if evidence.interrupted() => (Reason::Failed, "it was interrupted".to_owned()),
        Some(exit @ 1..) if !(is_known_look && step.worked()) => {
            (Reason::Failed, format!("it exited {exit}"))
        }
        Some(0) if evidence.failed => (
            Reason::Failed,
            super::requests::why_failed(step)
                .unwrap_or_else(|| "it failed behind a pipe".to_owned()),
        ),
        _ if evidence.failed => (
            Reason::Failed,
            "the imported file shows that it failed".to_owned(),
        ),
        _ if evidence.mode == Mode::Interactive => (
            Reason::Look,
            "it was interactive, cannot be replayed, and changed nothing".to_owned(),
        ),
        _ if is_known_look && step.has(Trait::Waits) => (Reason::Look, "it only waited".to_owned()),
        _ if super::purpose::may_be_ping(step) => (
            Reason::Look,
            "a later step makes the same request".to_owned(),
        ),
        _ if is_known_look => (Reason::Look, "it changed nothing".to_owned()),
        _ => match (leftover, secret, later.find(replaces)) {
            (Some(_), ..)
                if step.is_edit() && recording.steps[step.index() - 1].command.is_none() =>
            {
                (
                    Reason::Undone,
                    "a change from another window, which the task does not use".to_owned(),
                )
            }
            (Some(change), ..) => (
                Reason::Superseded,
                format!("an attempt that left {} behind", change.at),
            ),
            (_, Some(secret), _) => (
                Reason::Superseded,
                format!("the skill takes {} from the environment", secret.variable),
            ),
            (.., Some(later)) => (
                Reason::Superseded,
                format!("step {} replaces it", later.index()),
            ),
            _ if step.role <= Role::Job => {
                (Reason::Undone, "nothing that is kept uses it".to_owned())
            }
            _ if step.role >= Role::Unknown && !step.leaves_a_trace() => {
                (Reason::Look, "a replay shows that it only read".to_owned())
            }
            _ => (Reason::Undone, "it has no lasting effect".to_owned()),
        },
    };
    Ruling::dropped(reason, detail)
}
