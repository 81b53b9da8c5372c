//! A task, and what the built-in author makes of it, before any word is written.

use std::collections::BTreeMap;

use pruner::{Budget, Task};
use recorder::Recording;

use crate::generalise::{Author, Guidance, Written};
use crate::plan::Plan;
use crate::program::{Output, Program};
use crate::report::Ruling;
use crate::request::{Request, Source};
use crate::{Error, Report, Result, lower, prune, samples};

#[derive(Clone)]
pub(crate) struct Study<'a> {
    pub(crate) task: Task<'a>,
    /// Further recordings of the task.
    pub(crate) others: Vec<Task<'a>>,
    pub(crate) written: Written,
    pub(crate) recording: &'a Recording,
    /// Holds the recording's content, and all that drafting adds.
    pub(crate) store: snapshot::Store,
    /// What pruning has to tell.
    pub(crate) report: Report,
}

impl<'a> Study<'a> {
    pub(crate) fn of(request: &Request<'a>, budget: &'a Budget<'a>) -> Result<Self> {
        let task_of = |source: Source<'a>| -> Result<Task<'a>> {
            let mut task = Task::of(&request.pruning(source, &source.plan.decisions()), budget)?;
            samples::swap(&mut task, source.plan)?;
            match task.reproduced || request.others.is_empty() {
                true => Ok(task),
                false => Err(Error::NoExample(source.recording.name.clone())),
            }
        };
        let (recording, replays) = (request.source.recording, budget.replays());
        let task = task_of(request.source)?;
        let mut report = Report {
            leftovers: task.leftovers.iter().map(ToString::to_string).collect(),
            unreproduced: task.mismatches.clone(),
            notes: [task.notes.clone(), recording.warnings.clone()].concat(),
            replays: budget.replays() - replays,
            ..Report::default()
        };
        let was_run = recording.steps.iter().any(|step| step.command.is_some());
        if matches!(recording.origin, recorder::Origin::Imported { .. })
            && was_run
            && task.example().is_some()
        {
            let note = "the expected results come from running the imported steps in the sandbox";
            report.notes.push(note.to_owned());
        }
        let mut study = Self {
            others: request
                .others
                .iter()
                .copied()
                .map(task_of)
                .collect::<Result<_>>()?,
            written: Written::default(),
            store: task.store.clone(),
            recording,
            task,
            report,
        };
        (budget.progress)("generalising");
        study.written = study.write(request, false)?;
        Ok(study)
    }

    pub(crate) fn write(&self, request: &Request, is_lenient: bool) -> Result<Written> {
        let plans = request.others.iter().map(|source| source.plan);
        let others = self
            .others
            .iter()
            .zip(plans)
            .map(|(task, plan): (_, &Plan)| Author::of(task, plan));
        let others = &others.collect::<Result<Vec<_>>>()?;
        let guidance = Guidance {
            others,
            earlier: request.earlier,
            is_lenient,
        };
        Author::of(&self.task, request.source.plan)?.write(guidance)
    }

    pub(crate) fn program(&self) -> &Program {
        &self.written.program
    }

    /// Every step of the recording, and what became of each.
    pub(crate) fn recorded(&self) -> (&[pruner::Step], &BTreeMap<usize, Ruling>) {
        (&self.task.recorded, &self.written.rulings)
    }

    /// What a reviewer should know.
    pub(crate) fn notes(&self) -> Vec<String> {
        let steps = &self.program().steps;
        // An edit that no here-document can hold, such as one with CRLF, cannot ask for a variable.
        let with_dummy =
            steps
                .iter()
                .flat_map(|step| &step.assets)
                .filter_map(|(path, content)| {
                    let text = String::from_utf8_lossy(content);
                    let secret = self
                        .recording
                        .secrets
                        .iter()
                        .find(|secret| text.contains(&secret.dummy))?;
                    Some(format!(
                        "{path} holds `{}` in place of a secret; edit it before the skill is used",
                        secret.dummy
                    ))
                });
        // A replay cannot tell a task that went wrong from one that was meant to end so.
        let failed = steps.iter().filter(|step| !step.worked() && step.output != Output::Findings).filter_map(|step| {
            let (status, step) = (step.evidence.exit.filter(|exit| *exit != 0)?, step.index());
            Some(format!(
                "step {step} exited {status} and the script accepts that; if it went wrong, draft with `--drop {step}`"
            ))
        });
        let left_out = steps
            .iter()
            .filter_map(|step| lower::left_out_note(&step.typed()));
        prune::notes_on_calls(&self.program().typed())
            .into_iter()
            .chain(self.report.notes.iter().cloned())
            .chain(self.written.notes.clone())
            .chain(left_out)
            .chain(with_dummy)
            .chain(failed)
            .collect()
    }
}
