//! Runs a skill on cases that are not written down yet, and judges each as `verify` would.

use std::path::Path;

use super::Options;
use super::runner::{CaseRun, CaseRunner};
use super::tested::{self, TestedSkill};
use crate::Result;
use crate::cases::{Case, Suite};
use crate::cassette::Cassette;
use crate::replay::Stage;

pub struct Tester<'a> {
    stage: &'a Stage,
    /// The surroundings of every case. Its start state is the stage's.
    suite: Suite,
    tested: TestedSkill,
    options: Options,
}

impl<'a> Tester<'a> {
    pub fn new(stage: &'a Stage, skill_dir: &Path, suite: Suite, options: Options) -> Result<Self> {
        let store = &stage.start().store;
        let tested = TestedSkill::load(skill_dir, &tested::document(skill_dir)?, store)?
            .with_callees(&options.callees, store)?;
        Ok(Self {
            stage,
            suite,
            tested,
            options,
        })
    }

    /// The cassette of a case that has none of its own.
    pub fn cassette(&self) -> &Cassette {
        &self.suite.cassette
    }

    pub fn run(&self, case: &Case) -> Result<CaseRun> {
        let runner = CaseRunner {
            stage: self.stage,
            suite: &self.suite,
            tested: &self.tested,
            options: &self.options,
            base: &[],
        };
        let job = runner.job(case, &self.tested.call_for(case))?;
        runner.assess(case, &job, self.stage.run(&job)?)
    }
}
