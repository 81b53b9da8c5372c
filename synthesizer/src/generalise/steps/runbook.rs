//! A recording that is mostly external becomes a runbook, whose outside looks are its diagnosis.

use pruner::program::calls::mock;

use crate::generalise::Author;
use crate::program::{Output, Runner, Step};
use crate::report::{Reason, Ruling};
use crate::table::Role;

/// With files in the outcome, external steps must outnumber the others by this much.
const MOSTLY: usize = 3;

impl Author<'_> {
    pub(super) fn keep_diagnosis(&mut self) {
        let mut runbook = self.program.clone();
        // A request that a kept step makes again tells nothing new, unless a change comes after it.
        let leads_to_a_change = |look: &Step| {
            self.program
                .steps
                .iter()
                .any(|it| it.id > look.id && it.needs_consent())
        };
        let is_telling = |look: &Step| !look.calls.has_request() || leads_to_a_change(look);
        let looks = self
            .looks()
            .into_iter()
            .filter(|it| it.runner == Runner::Download && it.evidence.succeeded());
        for look in looks.filter(is_telling) {
            // The task's cassette has only the calls of the steps that pruning kept.
            runbook.insert(look.with(|look| _ = mock(look, "it only adds to the diagnosis")));
        }
        // Of a query that was repeated, the last stays.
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
        let is_mostly_external = match runbook.changes().is_empty() {
            true => external > local,
            false => external >= MOSTLY * local.max(1),
        };
        let is_runbook =
            diagnoses && is_mostly_external && external > 1 && !runbook.has(Runner::Agent);
        if !is_runbook
            || !self.allows(
                "runbook",
                "the skill is a runbook, whose steps can be run alone",
            )
        {
            return;
        }
        // A task that has an answer must give just that. The diagnosis is then shown as progress.
        let has_answer = self.program.steps.iter().any(|step| step.is_answer());
        for step in runbook
            .steps
            .iter_mut()
            .filter(|step| !has_answer && step.is_stood_in() && step.evidence.printed())
        {
            step.output = Output::Answer;
        }
        let looks = runbook
            .steps
            .iter()
            .filter(|step| step.runner == Runner::Download);
        self.rule(
            looks,
            Ruling::kept(Reason::External, "it is part of the diagnosis"),
        );
        runbook.runbook = true;
        self.program = runbook;
    }
}
