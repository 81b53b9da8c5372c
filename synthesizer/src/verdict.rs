//! The judge's word on one skill, and the cases and the verdict that follow from it.

use std::path::Path;

use pruner::patience;
use verifier::Verdict;
use verifier::cases::{Case, Kind, Suite};

use crate::report::Report;
use crate::request::Request;
use crate::study::Study;
use crate::wrap::{Assembled, Script};
use crate::{Result, carried, cases};

#[derive(Clone, Default)]
pub(crate) struct Judgement {
    pub(crate) suite: Suite,
    limits: Vec<String>,
    refutations: Vec<String>,
}

/// What is held against a skill, each in a few lines that its author can act on.
#[derive(Clone, Default)]
pub(crate) struct Standing {
    pub(crate) refutations: Vec<String>,
    doubts: Vec<String>,
    /// How many files it leaves to the agent.
    handed_over: usize,
    /// What was tried, in a sentence.
    pub(crate) proof: String,
}

impl Standing {
    pub(crate) fn of(judgement: &Judgement) -> Self {
        Self {
            refutations: judgement.refutations.clone(),
            doubts: judgement.suite.doubts.clone(),
            ..Self::default()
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
        let rank = |it: &Self| (it.refutations.len(), it.doubts.len() + it.handed_over);
        rank(self) <= rank(other)
    }

    pub(crate) fn summary(&self) -> String {
        let count = common::display::count;
        match (self.refutations.len(), self.doubts.len()) {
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
        (self.progress)("making test cases");
        let steps = skill.manifest.steps.len();
        let Some(judge) = study.judge() else {
            return Ok(Judgement {
                suite: Suite {
                    steps,
                    ..Suite::default()
                },
                ..Judgement::default()
            });
        };
        if skill.script == Script::BuiltIn {
            let (suite, limits) = cases::suite(study, judge)?;
            let limits = limits
                .iter()
                .map(|limit| format!("{}: {}", limit.about, limit.why))
                .collect();
            return Ok(Judgement {
                suite,
                limits,
                ..Judgement::default()
            });
        }
        let task = study.task.with_calls_played()?;
        let example = task.example().unwrap_or(&judge.example);
        let given = skill
            .manifest
            .inputs
            .iter()
            .filter(|input| input.computed.is_none());
        let normal = Case {
            name: "normal".to_owned(),
            kind: Kind::Normal,
            args: given
                .flat_map(|input| [input.flag.clone(), input.recorded.clone()])
                .collect(),
            expected: Some(example.expected.clone()),
            ..Case::default()
        };
        let suite = Suite {
            start: Some(example.start().clone()),
            cassette: judge.cassette(&task.program),
            cases: vec![normal],
            steps,
            ..example.suite.clone()
        };
        verifier::cases::write(folder, &suite, &study.store)?;
        let failed = self
            .verify(study, folder)?
            .cases
            .into_iter()
            .filter(|case| case.verdict == Verdict::Fail);
        let refutations = failed
            .map(|case| format!("{:?}\n{}", case.mismatches, case.stderr))
            .collect();
        Ok(Judgement {
            suite,
            refutations,
            ..Judgement::default()
        })
    }

    /// Writes the cases into `folder`, which holds the rest of the skill, and gives `report` the verdict.
    pub(crate) fn conclude(
        &self,
        study: &Study,
        skill: &Assembled,
        judgement: Judgement,
        folder: &Path,
        report: &mut Report,
    ) -> Result<()> {
        report.limits = judgement.limits;
        (self.progress)("cutting the test cases down");
        let (plan, options) = (self.source.plan, self.verify_options(study));
        let cut = carried::cut(folder, &judgement.suite, &study.task, plan, &options)?;
        let mut suite = cut.suite;
        report.notes.extend(cut.notes);
        if let Some(judge) = study.judge() {
            report.masks = judge.example.expected.masks();
            if let Some(previous) = self.previous {
                report
                    .notes
                    .extend(cases::carry_over(&mut suite, previous, &study.store)?);
            }
        }
        let suite = verifier::cases::write(folder, &suite, &study.store)?;
        (self.progress)("verifying");
        report.verification = self.verify(study, folder)?;
        report.verdict = report.verification.verdict;
        let is_tested = report.verdict <= Verdict::Partial && skill.script == Script::BuiltIn;
        if let Some(judge) = study.judge().filter(|_| is_tested) {
            (self.progress)("testing the tests");
            report.strength = Some(cases::strength(study, judge, folder, &suite)?);
        }
        Ok(())
    }

    /// The verdict is that of `skillrec verify`, from the files alone.
    fn verify(&self, study: &Study, folder: &Path) -> Result<verifier::Report> {
        Ok(verifier::verify(
            folder,
            self.sandbox,
            &self.verify_options(study),
        )?)
    }

    fn verify_options(&self, study: &Study) -> verifier::Options {
        verifier::Options {
            recorded_path: Some(self.source.recording.workspace.clone()),
            callees: study.task.program.callee_folders(),
            time_limit: Some(patience(&study.task.program) * 4),
            deadline: study.judge().map(|judge| judge.budget.end()),
            ..Default::default()
        }
    }
}
