//! All that replays can show about a recording, before any word is written: it is lowered, pruned and generalised.

use std::collections::BTreeMap;

use pruner::Task;
use recorder::Recording;

use crate::generalise::{self, EarlierFlag, Generalised};
use crate::judge::{Budget, Judge};
use crate::program::{Output, Program, Step};
use crate::report::Ruling;
use crate::request::{Request, Source};
use crate::{Error, Report, Result, lower, prune};

/// A task's steps, in the author's own types.
pub(crate) struct Pruned<'a> {
    pub(crate) program: Program,
    pub(crate) recorded: Vec<Step>,
    pub(crate) rulings: BTreeMap<usize, Ruling>,
    judge: Option<Judge<'a>>,
}

impl<'a> Pruned<'a> {
    fn of(task: &Task<'a>) -> Self {
        Self {
            program: task.program.clone().into(),
            recorded: task.recorded.iter().cloned().map(Step::from).collect(),
            rulings: task.rulings.clone(),
            judge: task.replayer.clone().map(Judge),
        }
    }
}

pub(crate) struct Study<'a> {
    pub(crate) task: Task<'a>,
    /// Further recordings of the task.
    pub(crate) others: Vec<Task<'a>>,
    pub(crate) state: State<'a>,
    pub(crate) recording: &'a Recording,
    /// Holds the recording's content, and all that drafting adds.
    pub(crate) store: snapshot::Store,
    /// What pruning has to tell.
    pub(crate) report: Report,
}

pub(crate) enum State<'a> {
    /// A replay of the kept steps gives the recorded outcome, so other occasions can be tried on them.
    Reproduced(Box<Generalised<'a>>),
    Unproven(Box<Pruned<'a>>),
}

impl<'a> Study<'a> {
    pub(crate) fn of(
        request: &Request<'a>,
        earlier: &[EarlierFlag],
        budget: &'a Budget<'a>,
    ) -> Result<Self> {
        let mut study = Self::of_steps(request, request.source, budget)?;
        let mut others = Vec::new();
        for source in request.others {
            let other = Self::of_steps(request, *source, budget)?;
            study.others.push(other.task);
            match (other.state, &study.state) {
                (State::Reproduced(other), State::Reproduced(_)) => others.push(*other),
                (State::Reproduced(_), _) => {
                    return Err(Error::NoExample(study.recording.name.clone()));
                }
                _ => return Err(Error::NoExample(source.recording.name.clone())),
            }
        }
        match &mut study.state {
            State::Reproduced(generalised) => {
                generalised.finish(&others, earlier)?;
            }
            State::Unproven(pruned) => {
                pruned.program.needs = study.task.needs()?;
                study.report.notes.extend(generalise::add_untested(
                    &mut pruned.program,
                    &request.source.plan.parameters,
                ));
            }
        }
        Ok(study)
    }

    /// Settles the steps of one recording.
    fn of_steps(request: &Request<'a>, source: Source<'a>, budget: &'a Budget<'a>) -> Result<Self> {
        let (recording, plan) = (source.recording, source.plan);
        let replays = budget.replays();
        let task = Task::of(&request.pruning(source, &plan.decisions()), budget)?;
        let found = Pruned::of(&task);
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
            report.notes.push(
                "the expected results come from running the imported steps in the sandbox"
                    .to_owned(),
            );
        }
        let state = match (
            found.judge.clone().filter(|_| task.reproduced),
            plan.samples.keys().next(),
        ) {
            (Some(judge), _) => {
                (budget.progress)("generalising");
                State::Reproduced(Generalised::steps(found, judge, recording, plan)?.into())
            }
            (None, Some(name)) => {
                return Err(Error::Sample {
                    name: name.clone(),
                    why: "no replay reproduces the recording".to_owned(),
                });
            }
            (None, None) => State::Unproven(found.into()),
        };
        Ok(Self {
            others: Vec::new(),
            state,
            recording,
            store: task.store.clone(),
            task,
            report,
        })
    }

    pub(crate) fn generalised(&self) -> Option<&Generalised<'a>> {
        if let State::Reproduced(generalised) = &self.state {
            Some(generalised)
        } else {
            None
        }
    }

    pub(crate) fn program(&self) -> &Program {
        match &self.state {
            State::Reproduced(generalised) => &generalised.program,
            State::Unproven(pruned) => &pruned.program,
        }
    }

    /// Every step of the recording, and what became of each.
    pub(crate) fn recorded(&self) -> (&[Step], &BTreeMap<usize, Ruling>) {
        match &self.state {
            State::Reproduced(generalised) => (&generalised.recorded, &generalised.rulings),
            State::Unproven(pruned) => (&pruned.recorded, &pruned.rulings),
        }
    }

    /// None without a start state.
    pub(crate) fn judge(&self) -> Option<&Judge<'a>> {
        match &self.state {
            State::Reproduced(generalised) => Some(&generalised.judge),
            State::Unproven(pruned) => pruned.judge.as_ref(),
        }
    }

    /// The values that look like data, and that no flag changes.
    pub(crate) fn fixed(&self) -> Result<Vec<String>> {
        self.generalised().map_or(Ok(Vec::new()), |generalised| {
            generalise::fixed_data(&generalised.facts())
        })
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
        let generalising = self
            .generalised()
            .into_iter()
            .flat_map(|generalised| generalised.notes.clone());
        let left_out = steps
            .iter()
            .filter_map(|step| lower::left_out_note(&step.typed()));
        prune::notes_on_calls(&self.program().typed())
            .into_iter()
            .chain(self.report.notes.iter().cloned())
            .chain(generalising)
            .chain(left_out)
            .chain(with_dummy)
            .chain(failed)
            .collect()
    }
}
