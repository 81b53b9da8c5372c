//! Trials of one skill that share a stage and their surroundings.

use std::path::Path;

use super::Options;
use super::runner::CaseRun;
use super::trial::{Trial, Trials};
use crate::Result;
use crate::cases::{Case, Suite};
use crate::cassette::Cassette;
use crate::replay::Stage;

pub struct Tester<'a> {
    stage: &'a Stage,
    /// The surroundings of every case. Its start state is the stage's.
    suite: Suite,
    trials: Trials,
}

impl<'a> Tester<'a> {
    pub fn new(stage: &'a Stage, skill_dir: &Path, suite: Suite, options: Options) -> Result<Self> {
        let trials = Trials::of(skill_dir, options, &stage.start().store)?;
        Ok(Self {
            stage,
            suite,
            trials,
        })
    }

    /// The cassette of a case that has none of its own.
    pub fn cassette(&self) -> &Cassette {
        &self.suite.cassette
    }

    /// A run that `is_traced` can spare [`crate::cases::cut`] its own.
    pub fn run(&self, case: &Case, is_traced: bool) -> Result<CaseRun> {
        let trial = Trial {
            stage: self.stage,
            suite: &self.suite,
            case,
        };
        let job = self.trials.job(trial, None)?;
        self.trials
            .run(trial, &if is_traced { job.traced() } else { job })
    }
}
