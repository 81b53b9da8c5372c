//! A skill that is ready to be tested: its cases are read, and their start state is prepared for replays.

use std::path::{Path, PathBuf};

use snapshot::{RelPath, Store};

use super::Options;
use super::runner::CaseRunner;
use super::tested::{self, TestedSkill};
use crate::Result;
use crate::cases::{self, Borrowed, Case, Suite};
use crate::outcome::Mismatch;
use crate::replay::{Job, Run, Stage, Start};
use sandbox::Sandbox;

/// Lets a caller run something other than the script on a case, and judge it as `verify` would.
pub struct Harness {
    stage: Stage,
    suite: Suite,
    tested: TestedSkill,
    options: Options,
}

impl Harness {
    /// `None` if the skill has no cases file, or no known start state.
    pub fn open(skill_dir: &Path, sandbox: &Sandbox, options: &Options) -> Result<Option<Self>> {
        Self::open_in(Store::temporary()?, skill_dir, sandbox, options)
    }

    /// Like [`Self::open`], with the content in `store`, so that its jobs can run on another stage of that store.
    pub fn open_in(
        store: Store,
        skill_dir: &Path,
        sandbox: &Sandbox,
        options: &Options,
    ) -> Result<Option<Self>> {
        let document = tested::document(skill_dir)?;
        let owner = options.cases_from.as_deref().unwrap_or(skill_dir);
        if !cases::exist(owner) {
            return Ok(None);
        }
        let mut suite = cases::read(owner, &store)?;
        let Some(tree) = suite.start.take() else {
            return Ok(None);
        };
        let tested = TestedSkill::load(skill_dir, &document, &store)?
            .with_callees(&options.callees, &store)?;
        let lender = options.deps.as_ref().or(options.recorded_path.as_ref());
        let start = Start {
            tree,
            store,
            folder: suite.folder.clone(),
            // A virtual environment needs its old path. Any other skill is tried elsewhere, as it will be in a clone.
            recorded_path: options
                .recorded_path
                .clone()
                .filter(|_| !suite.borrowed.is_empty()),
            borrowed: suite
                .borrowed
                .iter()
                .filter_map(|wanted| lend(wanted, lender?))
                .collect(),
        };
        let tests = owner.join("tests");
        let mut sandbox = sandbox.hiding(&tests.canonicalize().unwrap_or(tests));
        if let (Some(workspace), None) = (&options.recorded_path, &start.recorded_path) {
            sandbox = sandbox.hiding(workspace);
        }
        Ok(Some(Self {
            stage: Stage::new(&sandbox, start)?,
            suite,
            tested,
            options: options.clone(),
        }))
    }

    pub fn stage(&self) -> &Stage {
        &self.stage
    }

    /// The cases. Their start state is the stage's.
    pub fn suite(&self) -> &Suite {
        &self.suite
    }

    /// A job that ends with `script`, in the case's surroundings. The skill is at `$SKILLREC_SUPPORT/skill/NAME`.
    pub fn job(&self, case: &Case, script: &str) -> Result<Job> {
        self.runner().job(case, script)
    }

    /// Every way in which `run`, of `job`, fails the case.
    pub fn mismatches(&self, case: &Case, job: &Job, run: Run) -> Result<Vec<Mismatch>> {
        Ok(self.runner().assess(case, job, run)?.mismatches())
    }

    pub(super) fn runner(&self) -> CaseRunner<'_> {
        CaseRunner {
            stage: &self.stage,
            suite: &self.suite,
            tested: &self.tested,
            options: &self.options,
            base: &[],
        }
    }
}

fn lend(wanted: &Borrowed, lender: &Path) -> Option<(RelPath, PathBuf)> {
    let itself = lender
        .ends_with(wanted.path.name())
        .then(|| lender.to_owned());
    let folder = [lender.join(&wanted.path)]
        .into_iter()
        .chain(itself)
        .find(|folder| folder.is_dir())?;
    Some((wanted.path.clone(), std::path::absolute(folder).ok()?))
}
