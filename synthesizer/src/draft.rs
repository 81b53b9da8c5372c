//! From a recording to a verified draft.

use std::collections::BTreeSet;
use std::path::Path;

use prompts::templates::Templates;
use prompts::words::Words;
use verifier::cases::Suite;

use crate::author::Authored;
use crate::judge::{Budget, patience};
use crate::plan::Plan;
use crate::program::Value;
use crate::proposed::{Proposed, merged};
use crate::prose::Brief;
use crate::render::Pages;
use crate::report::{self, Reason, Report, Ruling};
use crate::request::{Author, Request};
use crate::study::Study;
use crate::{Result, cases, lower, writer};

impl<'a> Request<'a> {
    /// Exactly what the model would be sent; without one, the same for the user's agent.
    pub fn prompt(&self) -> Result<String> {
        let budget = Budget::new(self.budget, self.hurried, self.progress);
        let brief = self.brief(&self.study(&[], &budget)?)?;
        let language = self
            .source
            .plan
            .language
            .map(|language| Words(language).get("language"));
        Ok(match self.author {
            Author::Model(writer) => writer.prompt(&brief, self.feedback)?,
            _ => crate::model::plain_prompt(
                &brief,
                &Templates::load(self.templates)?,
                language.as_deref(),
            )?,
        })
    }

    /// Writes the draft into a new folder in `parent`, and verifies it there. The plan gains the accepted proposals.
    pub fn draft(&self, parent: &Path) -> Result<(Report, Plan)> {
        let (templates, budget) = (
            &Templates::load(self.templates)?,
            Budget::new(self.budget, self.hurried, self.progress),
        );
        let Authored {
            study,
            written,
            proposals,
            refused,
            words,
        } = self.authored(&budget)?;
        let tried = self.source.plan.proposing(&proposals).proposals;
        let proposed_cases: Vec<_> = tried
            .iter()
            .filter_map(|one| {
                if let Proposed::Case(case) = one {
                    Some(case.clone())
                } else {
                    None
                }
            })
            .collect();
        let (prose, brief, fixed) = (&written.prose, &self.brief(&study)?, &study.fixed()?);
        let pages = Pages {
            study: &study,
            say: self.say(&study),
            prose,
            brief,
            fixed,
            templates,
        };
        let folder = parent.join(&prose.name);
        pages.write(&folder)?;

        let mut report = Report {
            notes: [study.notes(), written.notes].concat(),
            fixed: fixed.clone(),
            ..study.report.clone()
        };
        (self.progress)("making test cases");
        let mut suite = Suite {
            steps: study.program().steps.len(),
            ..Suite::default()
        };
        if let Some(judge) = study.judge() {
            let limits;
            (suite, limits) = cases::suite(&study, judge, &pages.labels(), &proposed_cases)?;
            report.limits = limits
                .iter()
                .map(|limit| format!("{}: {}", limit.about, limit.why))
                .collect();
            let fates = proposed_cases
                .iter()
                .filter(|_| study.generalised().is_some())
                .map(|case| {
                    Proposed::Case(case.clone()).judged(cases::fate(case, &suite, &limits))
                });
            report.proposals.extend(fates);
            report.masks = judge.example.expected.masks();
            report.notes.extend(
                self.previous
                    .map(|previous| cases::carry_over(&mut suite, previous, &study.store))
                    .transpose()?
                    .into_iter()
                    .flatten(),
            );
        }
        let suite = verifier::cases::write(&folder, &suite, &study.store)?;

        (self.progress)("verifying");
        // The verdict is that of `skillrec verify`, from the files alone.
        let options = verifier::Options {
            recorded_path: Some(self.source.recording.workspace.clone()),
            callees: study.program().typed().callee_folders(),
            time_limit: Some(patience(study.program()) * 4),
            deadline: Some(budget.end()),
            ..Default::default()
        };
        report.verification = verifier::verify(&folder, self.sandbox, &options)?;
        report.verdict = report.verification.verdict;
        if let Some(judge) = study
            .judge()
            .filter(|_| report.verdict <= verifier::Verdict::Partial)
        {
            (self.progress)("testing the tests");
            report.strength = Some(cases::strength(
                &study,
                judge,
                &pages.labels(),
                &folder,
                &suite,
            )?);
        }
        (report.name, report.author, report.tokens) =
            (prose.name.clone(), written.author, written.tokens);
        report.files = report::hashes(&folder)?;
        let stored = self.source.plan;
        let is_kept = |one: &Proposed| {
            stored.proposals.contains(one)
                || report
                    .proposals
                    .iter()
                    .any(|fate| fate.accepted && fate.id == one.id())
        };
        let mut plan = stored.clone();
        (plan.proposals, plan.words) = (
            merged(
                &stored.proposals,
                &proposals.into_iter().filter(is_kept).collect::<Vec<_>>(),
            ),
            words,
        );
        report.proposals.splice(0..0, refused);
        Ok((account(&study, report).at(&folder), plan))
    }

    pub(crate) fn study<'b>(
        &self,
        proposals: &[Proposed],
        budget: &'b Budget<'b>,
    ) -> Result<Study<'b>>
    where
        'a: 'b,
    {
        let earlier = self
            .previous
            .map(cases::previous_flags)
            .transpose()?
            .unwrap_or_default();
        Study::of(self, proposals, &earlier, budget)
    }

    pub(crate) fn say(&self, study: &Study) -> Words {
        Words(self.source.plan.language_for(&study.program().goal))
    }

    pub(crate) fn brief(&self, study: &Study) -> Result<Brief> {
        writer::brief(study, self.source.chosen_name())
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
        let evidence = study
            .generalised()
            .and_then(|generalised| generalised.evidence.get(&value.name))
            .cloned()
            .unwrap_or_default();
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
            proof: match (program.proofs(value).is_empty(), evidence.is_empty()) {
                (true, true) => "untested".to_owned(),
                (true, false) => format!("untested: {}", evidence.join("; ")),
                (false, true) => "proven with the value that it follows".to_owned(),
                (false, false) => format!("proven by {}", evidence.join("; ")),
            },
            proofs: program.proofs(value),
            computed: writer::computed(value, program, Words::default())
                .map(|text| text.replace('`', "")),
        }
    };
    let leftovers = report.leftovers.iter().map(|path| report::Generalisation {
        id: format!("leftover:{path}"),
        what: format!("{path} is a leftover of an abandoned attempt, and no part of the outcome"),
        proof: "the rest of the outcome is the same without it".to_owned(),
    });
    let made = study
        .generalised()
        .into_iter()
        .flat_map(|generalised| generalised.made.clone());
    let made: Vec<_> = made
        .filter(|made| report.proposals.iter().all(|fate| fate.id != made.id))
        .collect();
    let mut seen = BTreeSet::new();
    Report {
        recording: recording.name.clone(),
        steps: steps.collect(),
        parameters: program.flags().map(parameter).collect(),
        generalisations: leftovers.chain(made).collect(),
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
