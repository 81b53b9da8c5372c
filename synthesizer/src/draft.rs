//! From a recording to a verified draft. The built-in author writes first; then any other may replace its files.

use std::collections::BTreeSet;
use std::path::Path;

use prompts::templates::Templates;
use prompts::words::Words;
use pruner::{Budget, Task};
use skill::{Document, File, Files, SKILL_FILE};

use crate::candidate::{Candidate, Workshop};
use crate::next_version::Previous;
use crate::plan::Plan;
use crate::program::Value;
use crate::proposal::BUILT_IN;
use crate::render::Pages;
use crate::report::{self, Reason, Report, Ruling};
use crate::request::{Author, Request, Source};
use crate::rounds::{self, Account};
use crate::study::Study;
use crate::wrap::{self, Script, page};
use crate::{Error, Result, brief, lower, writer};

/// The drafts that there are before a model is asked.
struct First {
    best: Candidate,
    /// The previous version, if it does not hold on this recording. That difference is the author's task.
    outdated: Option<Candidate>,
    notes: Vec<String>,
}

impl Request<'_> {
    /// Exactly what the model would be sent; without one, the same for the user's agent.
    pub fn prompt(&self) -> Result<String> {
        let scratch = verifier::sandbox::Scratch::new()?;
        self.in_workshop(scratch.path(), |workshop, previous| {
            let first = self.first_drafts(workshop, previous)?;
            let brief = workshop.brief(first.outdated.as_ref().unwrap_or(&first.best))?;
            Ok(match self.author {
                Author::Model(writer) => writer.prompt(&brief)?,
                _ => ::model::without_secrets(brief::render(
                    &brief::hidden(&brief).0,
                    brief::USUAL_LENGTH,
                    &Templates::load(self.templates)?,
                )?),
            })
        })
    }

    /// Writes the draft into a new folder in `parent`, and verifies it there. The plan gains the proposal that won.
    pub fn draft(&self, parent: &Path) -> Result<(Report, Plan)> {
        self.in_workshop(parent, |workshop, previous| {
            let First {
                mut best,
                outdated,
                notes,
            } = self.first_drafts(workshop, previous)?;
            let (mut plan, mut account) = (self.source.plan.clone(), Account::default());
            let mut is_new = matches!(self.author, Author::Proposer(_));
            if let Author::Model(writer) = self.author
                && self.needs_asking(&best, writer.name())
            {
                let shown = outdated.unwrap_or_else(|| best.clone());
                let before = best.proposal.clone();
                best = rounds::run(workshop, writer, best, &shown, &mut account)?;
                is_new = best.proposal != before;
                workshop.budget.renew();
            }
            if let Some(proposal) = best.proposal.clone().filter(|_| is_new) {
                plan.keep_proposal(proposal);
            }
            let mut report = self.finish(workshop, best, parent)?;
            report.notes.extend(notes);
            report.notes.extend(plan.unmet(&report));
            (report.tokens, report.rounds) = (account.tokens, account.rounds);
            Ok((report, plan))
        })
    }

    /// Has the built-in author write, and then hands `work` what it takes to try other drafts.
    fn in_workshop<T>(
        &self,
        scratch: &Path,
        work: impl FnOnce(&Workshop, Option<&Previous>) -> Result<T>,
    ) -> Result<T> {
        let budget = Budget::new(self.budget, self.hurried, self.progress);
        let mut plan = self.source.plan.clone();
        let mut previous = None;
        if let Some(folder) = self.previous {
            let task = Task::of(&self.pruning(self.source, &plan.decisions()), &budget)?;
            let version = Previous::read(folder, &task)?;
            for (value, flag) in &version.flags {
                if !plan.parameters.values().any(|asked| asked == flag) {
                    plan.parameters
                        .entry(value.clone())
                        .or_insert_with(|| flag.clone());
                }
            }
            previous = Some(version);
            budget.renew();
        }
        let request = Request {
            source: Source {
                plan: &plan,
                ..self.source
            },
            ..*self
        };
        let study = Study::of(&request, &budget)?;
        let say = Words(plan.language_for(&study.program().goal));
        let strict = self.built_in_files(&study, say)?;
        let workshop = Workshop::new(&request, &study, &budget, &strict, say, scratch);
        let is_built_in = previous.is_none()
            && !plan.has_proposal()
            && !matches!(self.author, Author::Proposer(_));
        // The author replays nothing, so only now can it show that something fails even in the recording.
        if is_built_in && workshop.try_out(None)?.fails_the_recording() {
            let study = Study {
                written: study.write(&request, true)?,
                ..study.clone()
            };
            let lenient = self.built_in_files(&study, say)?;
            let scratch = &scratch.join(".candidate-lenient");
            let workshop = Workshop::new(&request, &study, &budget, &lenient, say, scratch);
            if !workshop.try_out(None)?.fails_the_recording() {
                return work(&workshop, None);
            }
        }
        work(&workshop, previous.as_ref())
    }

    /// The skill's name, and its files as the built-in author writes them.
    fn built_in_files(&self, study: &Study, say: Words) -> Result<(String, Files)> {
        let mut prose = writer::write(study, say)?;
        prose.name = self.free_name(&prose.name);
        let pages = Pages {
            study,
            say,
            prose: &prose,
            brief: &writer::brief(study)?,
            fixed: &study.written.fixed,
            templates: &Templates::load(self.templates)?,
        };
        let mut files = pages.files()?;
        wrap::complete(&mut files, &study.task, say)?;
        Ok((prose.name, files))
    }

    fn free_name(&self, wanted: &str) -> String {
        let stem = wanted[..wanted.floor_char_boundary(56)].trim_end_matches('-');
        let mut names = [wanted.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")));
        let free = || names.find(|name| !(self.is_taken)(name));
        self.source.chosen_name().or_else(free).unwrap_or_default()
    }

    /// A proposal is the draft, whatever the judge finds. Without one, the previous version is if it holds.
    fn first_drafts(&self, workshop: &Workshop, previous: Option<&Previous>) -> Result<First> {
        let alone = |best| First {
            best,
            outdated: None,
            notes: Vec::new(),
        };
        let stored = self.source.plan.proposal();
        if let Author::Proposer(new) = self.author {
            let earlier = stored.or(previous.map(|previous| &previous.proposal));
            let (_, dummies) = brief::hidden(&brief::of(workshop.base.task)?);
            let proposal = new
                .restored(&dummies)
                .over(&earlier.cloned().unwrap_or_default());
            return workshop
                .try_out(Some(&proposal).filter(|proposal| !proposal.files.is_empty()))
                .map(alone);
        }
        let Some(previous) = previous.filter(|_| stored.is_none()) else {
            return workshop.try_out(stored).map(alone);
        };
        // A script with the old plumbing may well hold, and is to be replaced all the same.
        let script = previous.proposal.text(pruner::script::SCRIPT);
        let has_script = script.is_some_and(|text| !skill::lint::has_old_plumbing(&text))
            || previous.proposal.has_command();
        let as_it_is = match has_script.then(|| workshop.try_out(Some(&previous.proposal))) {
            Some(Err(Error::Proposal(_))) => None,
            other => other.transpose()?,
        };
        let takes = |candidate: &Candidate, value: &String| {
            candidate
                .skill
                .manifest
                .inputs
                .iter()
                .any(|input| input.recorded == *value)
        };
        let holds = |candidate: &Candidate| {
            let mut asked = self.source.plan.parameters.iter();
            candidate.standing.refutations.is_empty()
                && asked.all(|(value, flag)| takes(candidate, value) != flag.is_empty())
        };
        if let Some(best) = as_it_is.clone().filter(holds) {
            let notes = vec![
                "the installed version holds on this recording, which is one more case of it"
                    .to_owned(),
            ];
            return Ok(First {
                notes,
                ..alone(best)
            });
        }
        workshop.budget.renew();
        let built_in = workshop.try_out(None)?;
        let words = previous.words(
            &workshop.base.files.text(SKILL_FILE).unwrap_or_default(),
            &built_in.skill.manifest,
        );
        let best = match workshop.reword(&built_in, &words) {
            Err(Error::Proposal(_)) => built_in,
            other => other?,
        };
        let differences = as_it_is
            .iter()
            .filter_map(|candidate| candidate.standing.refutations.first());
        let notes = differences
            .map(|why| {
                format!("the installed script does not do this recording, so it is replaced: {why}")
            })
            .collect();
        Ok(First {
            best,
            outdated: as_it_is,
            notes,
        })
    }

    /// A redraft needs no model: it is not asked about what is settled, nor about what it has done its best with.
    fn needs_asking(&self, best: &Candidate, model: &str) -> bool {
        let is_settled = best.proposal.as_ref().is_some_and(|proposal| {
            let is_its_own =
                proposal.author.ends_with(model) && best.standing.refutations.is_empty();
            is_its_own || best.standing.is_clear()
        });
        !is_settled || self.feedback.is_some()
    }

    /// Writes `best` into `parent`, with its cases.
    fn finish(&self, workshop: &Workshop, best: Candidate, parent: &Path) -> Result<Report> {
        let Candidate {
            proposal,
            mut skill,
            judgement,
            standing,
        } = best;
        let (study, mut name) = (workshop.study, workshop.base.name.to_owned());
        let own_page = proposal
            .as_ref()
            .and_then(|proposal| Document::parse(&proposal.text(SKILL_FILE)?).ok());
        if let Some(wanted) = own_page
            .and_then(|page| skill::name::slug(&page.front.name))
            .filter(|wanted| *wanted != name)
        {
            let free = self.free_name(&wanted);
            wrap::rename(&mut skill.files, &name, &free);
            name = free;
        }
        let page = page::with_proof(
            &skill.files.text(SKILL_FILE).unwrap_or_default(),
            &page::proof(&standing.proof, &judgement.doubts, workshop.base.say),
        );
        skill.files.0.insert(SKILL_FILE.into(), File::new(page));
        skill.files.0.retain(|path, _| !path.starts_with("tests"));
        let folder = parent.join(&name);
        skill.files.write(&folder)?;

        let mut report = Report {
            name,
            author: skill.manifest.author.clone().unwrap_or(BUILT_IN.to_owned()),
            ..study.report.clone()
        };
        report.notes.extend_from_slice(&self.earlier.hints);
        if skill.script == Script::BuiltIn {
            report.notes = [study.notes(), self.earlier.hints.clone()].concat();
        }
        if skill.script == Script::Wrapped
            && study.task.reproduced
            && judgement.suite.cases.is_empty()
        {
            report.notes.push("a step reaches outside in a way that only the built-in script can be tested with; `--undo proposal` goes back to that".to_owned());
        }
        for (value, reason) in &skill.manifest.reasons {
            if judgement
                .doubts
                .iter()
                .any(|doubt| doubt.value.as_ref() == Some(value))
            {
                report.notes.push(format!(
                    "the author holds that `{value}` stays the same: {reason}"
                ));
            }
        }
        let varied = judgement.varied.clone();
        self.conclude(study, judgement, proposal.as_ref(), &folder, &mut report)?;
        report.files = report::hashes(&folder)?;
        let mut report = account(study, report).at(&folder);
        if skill.script != Script::BuiltIn {
            report.parameters = skill
                .manifest
                .inputs
                .iter()
                .map(report::Parameter::from)
                .collect();
            report.generalisations.truncate(report.leftovers.len());
        }
        for parameter in &mut report.parameters {
            parameter.credit(varied.get(&parameter.flag).into_iter().flatten().copied());
        }
        Ok(report)
    }
}

/// `report` with the decisions about each step and each value.
fn account(study: &Study, report: Report) -> Report {
    let (program, recording, rulings) = (study.program(), study.recording, study.recorded().1);
    let steps = recording.steps.iter().map(|step| {
        let unruled = match step.command {
            Some(_) => Ruling::dropped(Reason::Note, "a comment"),
            None => Ruling::dropped(Reason::Undone, "it has no lasting effect"),
        };
        report::Step {
            index: step.index,
            command: step.command.clone(),
            edited: step.edited().map(ToString::to_string).collect(),
            ruling: rulings.get(&step.index).cloned().unwrap_or(unruled),
        }
    });
    let captured = lower::captured_inputs(recording);
    let parameter = |(flag, value): (&str, &Value)| {
        let outside = value
            .location
            .as_ref()
            .filter(|at| matches!(at, verifier::replay::Location::Home(_)));
        let real = outside.map(|at| {
            captured
                .get(at)
                .map_or_else(|| program.roots.absolute(at), |file| file.path.clone())
        });
        report::Parameter {
            flag: flag.to_owned(),
            recorded: real.map_or(value.recorded.clone(), |path| {
                path.to_string_lossy().into_owned()
            }),
            kind: value.kind.noun().to_owned(),
            required: value.is_required(),
            proof: String::new(),
            proofs: Vec::new(),
            guess: writer::guessed(value, program, Words::default())
                .map(|text| text.replace('`', "")),
            computed: writer::computed(value, program, Words::default())
                .map(|text| text.replace('`', "")),
        }
    };
    let leftovers = report.leftovers.iter().map(|path| report::Generalisation {
        id: format!("leftover:{path}"),
        what: format!("{path} is a leftover of an abandoned attempt, and no part of the outcome"),
        proof: "the rest of the outcome is the same without it".to_owned(),
    });
    let adjustments = program.steps.iter().flat_map(|step| step.adjustments());
    let adjusted = adjustments.map(|(id, what)| report::Generalisation {
        id,
        what,
        proof: "the call is otherwise as it was recorded".to_owned(),
    });
    let made = study.written.made.clone();
    let mut seen = BTreeSet::new();
    Report {
        recording: recording.name.clone(),
        steps: steps.collect(),
        parameters: program.flags().map(parameter).collect(),
        generalisations: leftovers.chain(adjusted).chain(made).collect(),
        notes: report
            .notes
            .iter()
            .filter(|note| seen.insert(*note))
            .cloned()
            .collect(),
        goal: program.goal.clone(),
        ..report
    }
}
