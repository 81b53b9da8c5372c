//! From a recording to a verified draft.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use prompts::templates::Templates;
use recorder::Recording;
use snapshot::Store;
use verifier::cases::{self, Suite};
use verifier::sandbox::Sandbox;

use crate::assemble::Assembly;
use crate::lab::patience;
use crate::model::{Writer, Written};
use crate::plan::Plan;
use crate::prose::Brief;
use crate::report::{self, Reason, Report, Ruling};
use crate::study::Study;
use crate::task::Task;
use crate::{Progress, Result, generalise, suite, writer};

pub struct Request<'a> {
    pub recording: &'a Recording,
    pub store: &'a Store,
    pub plan: &'a Plan,
    pub sandbox: &'a Sandbox,
    /// None for the built-in writer.
    pub writer: Option<&'a Writer>,
    pub feedback: Option<&'a str>,
    /// A folder of the user's own templates.
    pub templates: Option<&'a Path>,
    /// How long the search may take, and then again how long the proofs may.
    pub budget: Duration,
    /// The folder of the skill whose next version this is.
    pub previous: Option<&'a Path>,
    /// Whether a name that nobody chose is already another draft's.
    pub is_taken: &'a dyn Fn(&str) -> bool,
    pub progress: Progress<'a>,
}

impl Request<'_> {
    /// The name that the user chose, if they did.
    pub fn chosen_name(&self) -> Option<String> {
        let planned = Some(self.plan.name.clone()).filter(|name| !name.is_empty());
        planned.or(skill::name::slug(&self.recording.name).filter(|_| self.recording.named))
    }

    /// Exactly what the model would be sent.
    pub fn prompt(&self, writer: &Writer) -> Result<String> {
        let study = self.study()?;
        Ok(writer.prompt(&self.brief(&study)?, self.feedback)?)
    }

    /// Writes the draft into a new folder in `parent`, with its report beside it, and verifies it there.
    pub fn draft(&self, parent: &Path) -> Result<Report> {
        let templates = &Templates::load(self.templates)?;
        let mut study = self.study()?;
        let written = self.words(&mut study)?;
        let brief = self.brief(&study)?;
        let Study { mut task, mut lab, store, reproduced, mut report } = study;
        let (recording, prose) = (self.recording, &written.prose);
        if let Some(lab) = lab.as_mut().filter(|_| reproduced) {
            lab.deadline = Instant::now() + self.budget;
            (self.progress)("making test cases");
            suite::add_cases(&mut task, lab, &prose.proposed_cases)?;
        }

        let folder = parent.join(&prose.name);
        let prelude = lab.as_ref().map(|lab| lab.prelude.clone()).unwrap_or_default();
        let assembly = Assembly { task: &task, prose, brief: &brief, prelude: &prelude, recording, templates };
        assembly.write(&folder)?;
        (self.progress)("verifying");
        // The verdict is that of `skillrec verify`, from the files alone.
        let time_limit = Some(patience(&task.actions) * 4);
        let options =
            verifier::Options { recorded_path: Some(recording.workspace.clone()), time_limit, ..Default::default() };
        report.verification = match &lab {
            Some(lab) => {
                let mut suite = suite::suite(&task, prose, lab);
                if let Some(previous) = self.previous {
                    report.notes.extend(suite::carry_over(&mut suite, previous, &store)?);
                }
                let suite = cases::write(&folder, &suite, &store)?;
                let verification = verifier::verify(&folder, self.sandbox, &options)?;
                if verification.verdict <= verifier::Verdict::Partial {
                    (self.progress)("testing the tests");
                    report.strength = Some(suite::strength(&assembly, &folder, &suite, lab)?);
                }
                report.masks = lab.expected.masks();
                verification
            }
            None => {
                cases::write(&folder, &Suite { steps: task.actions.len(), ..Suite::default() }, &store)?;
                verifier::verify(&folder, self.sandbox, &options)?
            }
        };
        report.verdict = report.verification.verdict;
        report.notes.extend(written.notes);
        (report.name, report.author, report.tokens) = (prose.name.clone(), written.author, written.tokens);
        report.files = report::hashes(&folder)?;
        Ok(self.account(task, report).at(&folder))
    }

    fn brief(&self, study: &Study) -> Result<Brief> {
        writer::brief(&study.task, self.recording, study.lab.as_ref(), &study.store, self.chosen_name())
    }

    /// The draft's words. What a model proposes beyond words stays only if a replay proves it.
    fn words(&self, study: &mut Study) -> Result<Written> {
        let built_in = writer::write(&study.task, self.recording);
        let mut written = Written { prose: built_in.clone(), author: "built-in".to_owned(), ..Written::default() };
        if let Some(model) = self.writer {
            (self.progress)("waiting for the model");
            written = model.write(&self.brief(study)?, &built_in, self.feedback);
            if let Some(lab) = study.lab.as_mut().filter(|_| study.reproduced) {
                lab.deadline = Instant::now() + self.budget;
                written.notes.extend(generalise::adopt(
                    &mut study.task,
                    lab,
                    &written.prose,
                    self.plan,
                    self.previous.is_some(),
                )?);
            }
            let flags = |words: &crate::prose::Prose, value: &String| {
                words.parameters.get(value).or(words.proposed_parameters.get(value)).map(|words| words.flag.clone())
            };
            let renamed = study
                .task
                .parameters
                .iter()
                .filter_map(|parameter| Some((flags(&written.prose, &parameter.value)?, parameter.flag.clone())))
                .collect();
            written.prose = writer::with_flags(written.prose, &renamed);
            written.prose = writer::refreshed(written.prose, &built_in, writer::write(&study.task, self.recording));
        }
        let base = skill::name::slug(&written.prose.name).unwrap_or(built_in.name);
        let numbered =
            (2..).map(|number| format!("{}-{number}", base[..base.floor_char_boundary(56)].trim_end_matches('-')));
        let free = [base.clone()].into_iter().chain(numbered).find(|name| !(self.is_taken)(name));
        written.prose.name = self.chosen_name().or(free).unwrap_or(base);
        Ok(written)
    }

    fn account(&self, task: Task, report: Report) -> Report {
        let steps = self.recording.steps.iter().map(|step| {
            let (reason, detail) = if step.command.is_some() {
                (Reason::Note, "a comment")
            } else {
                (Reason::Undone, "it has no lasting effect")
            };
            let ruling = task.rulings.get(&step.index).cloned().unwrap_or(Ruling {
                kept: false,
                reason,
                detail: detail.to_owned(),
            });
            report::Step { index: step.index, command: step.command.clone(), ruling }
        });
        let parameters = task.parameters.iter().map(|parameter| report::Parameter {
            flag: parameter.flag.clone(),
            recorded: parameter.recorded.clone(),
            kind: parameter.kind.noun().to_owned(),
            required: parameter.required,
            proof: parameter.proof.clone(),
        });
        let leftovers = report.leftovers.iter().map(|path| report::Generalisation {
            id: format!("leftover:{path}"),
            what: format!("{path} is a leftover of an abandoned attempt, and no part of the outcome"),
            proof: "the rest of the outcome is the same without it".to_owned(),
        });
        let mut seen = BTreeSet::new();
        Report {
            recording: self.recording.name.clone(),
            steps: steps.collect(),
            parameters: parameters.collect(),
            generalisations: leftovers.chain(task.generalisations).collect(),
            notes: report.notes.iter().filter(|note| seen.insert(*note)).cloned().collect(),
            limits: task.limits,
            goal: task.goal,
            ..report
        }
    }
}
