//! The judge's word on one skill, and the cases and the verdict that follow from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub(crate) use ::judge::Judgement;
use ::judge::{Answer, Real, Settled, Skill};
use pruner::{Task, patience};
use skill::manifest::{self, Manifest};
use verifier::cases::{StandInKind, Suite};

use crate::proposal::Proposal;
use crate::report::Report;
use crate::request::Request;
use crate::study::Study;
use crate::wrap::{Assembled, Script};
use crate::{Error, Result, carried, previous, stand_ins};

/// What is held against a skill, each in a few lines that its author can act on.
#[derive(Clone, Default)]
pub(crate) struct Standing {
    pub(crate) refutations: Vec<String>,
    doubts: Vec<String>,
    /// No replay could try it.
    is_untested: bool,
    /// How many files it leaves to the agent.
    handed_over: usize,
    /// What was tried, in a sentence.
    pub(crate) proof: String,
}

impl Standing {
    pub(crate) fn of(judgement: &Judgement) -> Self {
        let refuted = judgement.findings.iter().filter(|it| it.is_refuted());
        let recorded = judgement.suite.cases.first().into_iter();
        let steps = recorded.flat_map(|case| &case.stand_ins);
        let agents =
            steps.filter(|it| matches!(it.kind, StandInKind::Agent | StandInKind::HandOver));
        Self {
            refutations: refuted.map(ToString::to_string).collect(),
            // The cures are for the person, who alone can settle a doubt without changing the skill.
            doubts: judgement
                .doubts
                .iter()
                .map(|doubt| format!("doubt: {}", doubt.why))
                .collect(),
            is_untested: judgement.suite.cases.is_empty(),
            handed_over: agents.map(|step| step.files.len().max(1)).sum(),
            proof: ::judge::tested(&judgement.findings),
        }
    }

    pub(crate) fn is_clear(&self) -> bool {
        self.objections().next().is_none()
    }

    pub(crate) fn objections(&self) -> impl Iterator<Item = &String> {
        self.refutations.iter().chain(&self.doubts)
    }

    /// A file that is handed over weighs as much as a doubt, so that handing over more wins nothing.
    pub(crate) fn is_no_worse_than(&self, other: &Self) -> bool {
        let rank = |it: &Self| {
            (
                it.is_untested,
                it.refutations.len(),
                it.doubts.len() + it.handed_over,
            )
        };
        rank(self) <= rank(other)
    }

    pub(crate) fn summary(&self) -> String {
        let count = common::display::count;
        match (self.refutations.len(), self.doubts.len()) {
            _ if self.is_untested => "no replay can test the script".to_owned(),
            (0, 0) => "nothing is refuted or in doubt".to_owned(),
            (0, doubts) => format!("nothing is refuted, with {} open", count(doubts, "doubt")),
            (refuted, _) => format!("the script is refuted on {}", count(refuted, "occasion")),
        }
    }
}

impl Request<'_> {
    /// Tries the skill that is written in `folder`.
    pub(crate) fn judge(
        &self,
        study: &Study,
        skill: &Assembled,
        folder: &Path,
    ) -> Result<Judgement> {
        // An author's script has no steps to mock, so only a cassette can stand in for a service.
        let is_wrapped = skill.script == Script::Wrapped;
        let played = is_wrapped
            .then(|| study.task.with_calls_played())
            .transpose()?;
        let task = played.as_ref().unwrap_or(&study.task);
        if is_wrapped && task.mocked_step().is_some() {
            let steps = skill.manifest.steps.len();
            let suite = Suite {
                steps,
                ..Suite::default()
            };
            return Ok(Judgement {
                suite,
                ..Judgement::default()
            });
        }
        let real = |(other, switches): (&Task, &BTreeMap<String, String>)| {
            let played = is_wrapped.then(|| other.with_calls_played()).transpose()?;
            Real::recorded(task, played.as_ref().unwrap_or(other), switches.clone())
        };
        let others: Vec<Option<Real>> = study
            .others
            .iter()
            .zip(&study.written.switches)
            .map(real)
            .collect::<::judge::Result<_>>()?;
        let tried = Skill {
            folder,
            stand_ins: &stand_ins::of(study, skill),
            callees: &task.program.callee_folders(),
        };
        let commits = self.earlier.occasions(task, &skill.manifest.inputs)?;
        let settled = Settled {
            fixed: &(&self.source.plan.fixed | &self.earlier.fixed),
            undone: &self.source.plan.undo,
            others: &Vec::from_iter(others.into_iter().flatten().chain(commits)),
        };
        let mut judgement = ::judge::judge(task, &tried, &settled)?;
        let (suite, needs) = (&mut judgement.suite, &skill.needs);
        let tools = needs.tools.iter().filter(|tool| tool.replayed);
        suite.tools = tools.map(|tool| tool.name.clone()).collect();
        suite.packages.clone_from(&needs.packages);
        suite.borrowed.clone_from(&needs.borrowed);
        Ok(judgement)
    }

    /// Writes the cases into `folder`, which holds the rest of the skill, and gives `report` the verdict.
    pub(crate) fn conclude(
        &self,
        study: &Study,
        judgement: Judgement,
        proposal: Option<&Proposal>,
        folder: &Path,
        report: &mut Report,
    ) -> Result<()> {
        let Judgement {
            suite,
            findings,
            doubts,
            varied,
            seed,
            runs,
        } = judgement;
        let limits = findings
            .iter()
            .filter(|it| !self.earlier.has(it))
            .filter(|it| matches!(it.result, Answer::Stopped { .. } | Answer::Unproven { .. }));
        report.limits = limits.map(ToString::to_string).collect();
        let has_agent = suite.cases.iter().any(|case| !case.stand_ins.is_empty());
        report
            .notes
            .extend(self.earlier.notes(&findings, has_agent));
        let doubted = doubts.iter().filter_map(|doubt| doubt.value.clone());
        report.fixed = doubted.chain(self.source.plan.fixed.clone()).collect();
        (report.findings, report.doubts, report.seed) = (findings, doubts, Some(seed));
        note_in_manifest(folder, &varied, &report.fixed)?;
        (self.progress)("cutting the test cases down");
        let (began, options) = (std::time::Instant::now(), self.verify_options(study));
        let cut = carried::cut(
            folder,
            &suite,
            &runs,
            &study.task,
            self.source.plan,
            &options,
        )?;
        // The cut cannot be left out, so on a slow machine it must not use up the time for the verdict.
        if let Some(replayer) = &study.task.replayer {
            replayer.budget.make_room(began.elapsed());
        }
        let options = self.verify_options(study);
        let mut suite = cut.suite;
        report.notes.extend(cut.notes);
        if let Some(proposal) = proposal {
            previous::add_own(&mut suite, proposal, &study.store)?;
        }
        if let Some(example) = study.task.example() {
            report.masks = example.expected.masks();
            if let Some(previous) = self.previous {
                let notes = previous::carry_over(&mut suite, previous, &study.store)?;
                report.notes.extend(notes);
            }
        }
        verifier::cases::write(folder, &suite, &study.store)?;
        (self.progress)("verifying");
        // The verdict is that of `skillrec verify`, from the files alone.
        report.verification = verifier::verify(folder, self.sandbox, &options)?;
        report.verdict = report.verification.verdict;
        Ok(())
    }

    fn verify_options(&self, study: &Study) -> verifier::Options {
        verifier::Options {
            recorded_path: Some(self.source.recording.workspace.clone()),
            callees: study.task.program.callee_folders(),
            time_limit: Some(patience(&study.task.program) * 4),
            deadline: study.task.replayer.as_ref().map(|it| it.budget.end()),
            ..Default::default()
        }
    }
}

/// What is proven is the judge's to say, and not the author's.
fn note_in_manifest(
    folder: &Path,
    varied: &BTreeMap<String, BTreeSet<&str>>,
    fixed: &[String],
) -> Result<()> {
    let manifest = Manifest::read(folder).map_err(skill::Error::Manifest)?;
    let mut manifest = manifest.unwrap_or_default();
    for input in &mut manifest.inputs {
        let proofs = varied.get(&input.flag).into_iter().flatten();
        input.proofs = proofs.map(|&proof| proof.to_owned()).collect();
    }
    manifest.fixed = fixed.to_vec();
    let file = folder.join(manifest::FILE);
    std::fs::write(&file, manifest.to_json()).map_err(Error::file(file))
}
