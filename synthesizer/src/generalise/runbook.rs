//! A recording that is mostly external becomes a runbook, whose outside looks are its diagnosis.

use super::Facts;
use crate::Result;
use crate::judge::{ANSWER, Claim, Proposal};
use crate::program::{Output, Program, Runner, Step};
use crate::report::{Reason, Ruling};
use crate::table::Role;

/// With files in the outcome, external steps must outnumber the others by this much.
const MOSTLY: usize = 3;

pub(super) fn keep_diagnosis(facts: &Facts) -> Result<Vec<Proposal>> {
    let mut runbook = Program {
        runbook: true,
        ..facts.program.clone()
    };
    // A request that a kept step makes again tells nothing new, unless a change comes after it.
    let is_mere_repeat = |look: &Step| {
        look.calls.has_request()
            && !facts
                .program
                .steps
                .iter()
                .any(|step| step.id > look.id && step.needs_consent())
    };
    facts
        .dropped(Reason::Look)
        .filter(|step| {
            step.runner == Runner::Download && step.evidence.succeeded() && !is_mere_repeat(step)
        })
        .for_each(|look| runbook.insert(look.clone()));
    // A query that was repeated while waiting is one step.
    runbook.steps.reverse();
    runbook.steps.dedup_by(|earlier, later| {
        later.runner == Runner::Download
            && later.line().text == earlier.line().text
            && earlier.evidence.changes.is_empty()
    });
    runbook.steps.reverse();
    // A step that makes a result of a reply is local work, as far as this goes.
    let is_external =
        |step: &&Step| step.is_mocked() || step.is_stood_in() && !step.leaves_a_trace();
    let external = runbook.steps.iter().filter(is_external).count();
    let local = runbook
        .steps
        .iter()
        .filter(|step| !is_external(step) && step.role != Role::Setting)
        .count();
    let diagnoses = runbook
        .steps
        .iter()
        .any(|step| step.runner == Runner::Download && !step.leaves_a_trace());
    let is_mostly_external = if runbook.changes().is_empty() {
        external > local
    } else {
        external >= MOSTLY * local.max(1)
    };
    if !diagnoses || !is_mostly_external || external < 2 || runbook.has(Runner::Agent) {
        return Ok(Vec::new());
    }
    runbook
        .steps
        .iter_mut()
        .filter(|step| step.is_stood_in() && step.evidence.printed())
        .for_each(|step| step.output = Output::Answer);
    let looks: Vec<usize> = runbook
        .steps
        .iter()
        .filter(|step| step.runner == Runner::Download)
        .flat_map(|step| step.evidence.steps.clone())
        .collect();
    let proposal = Proposal::new(
        "runbook",
        "the skill is a runbook, whose steps can be run alone",
        move |program| *program = runbook.clone(),
    );
    Ok(vec![
        proposal
            .claiming(Claim::SameApartFrom(ANSWER.to_owned()))
            .ruling(
                looks,
                Ruling::kept(Reason::External, "it is part of the diagnosis"),
            ),
    ])
}
