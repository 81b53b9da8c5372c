//! Runs a skill on cases that are not written down yet, each on its own stage, and judges them as `verify` would.

use std::path::Path;

use snapshot::{Store, Tree};

use super::Options;
use super::runner::{CaseRun, CaseRunner};
use super::tested::{self, TestedSkill};
use crate::Result;
use crate::cases::{Case, Kind, Suite};
use crate::outcome::Expected;
use crate::replay::{Job, Run, Stage};

#[derive(Clone)]
pub(crate) struct Trials {
    tested: TestedSkill,
    options: Options,
}

/// One case in its surroundings. Without a start state of its own, it has the stage's.
#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub(crate) stage: &'a Stage,
    pub(crate) suite: &'a Suite,
    pub(crate) case: &'a Case,
}

impl Trials {
    pub(crate) fn of(skill_dir: &Path, options: Options, store: &Store) -> Result<Self> {
        let tested = TestedSkill::load(skill_dir, &tested::document(skill_dir)?, store)?;
        Ok(Self {
            tested: tested.with_callees(&options.callees, store)?,
            options,
        })
    }

    /// The files of the skill and of those that it calls, as a replay has them.
    pub(crate) fn support(&mut self) -> &mut Tree {
        &mut self.tested.support
    }

    /// A job that runs `script`, or else the skill.
    pub(crate) fn job(&self, trial: Trial, script: Option<&str>) -> Result<Job> {
        let call = self.tested.call_for(trial.case);
        self.runner(trial).job(trial.case, script.unwrap_or(&call))
    }

    pub(crate) fn run(&self, trial: Trial, job: &Job) -> Result<CaseRun> {
        self.assess(trial, job, trial.stage.run(job)?)
    }

    pub(crate) fn assess(&self, trial: Trial, job: &Job, run: Run) -> Result<CaseRun> {
        self.runner(trial).assess(trial.case, job, run)
    }

    /// What `script` gives on the case, if it succeeds and that is not what the case expects.
    pub(crate) fn other_result(&self, trial: Trial, script: &str) -> Result<Option<Expected>> {
        let case = Case {
            kind: Kind::Boundary,
            ..trial.case.clone()
        };
        let options = &Options {
            update: true,
            ..self.options.clone()
        };
        let runner = CaseRunner {
            options,
            ..self.runner(trial)
        };
        Ok(runner.judge(&case, script)?.0.proposed)
    }

    fn runner<'a>(&'a self, trial: Trial<'a>) -> CaseRunner<'a> {
        CaseRunner {
            stage: trial.stage,
            suite: trial.suite,
            tested: &self.tested,
            options: &self.options,
            base: &[],
        }
    }
}
