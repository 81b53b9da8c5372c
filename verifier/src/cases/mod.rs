//! A skill's test cases, and their files under `tests/`.

mod borrowed;
mod fixture;
mod format;
mod read;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snapshot::{Change, RelPath, Tree};

pub use borrowed::Borrowed;
pub use fixture::fixture;
pub use read::{exist, expects_inline, read};
pub use write::{write, write_expected};

use crate::outcome::{Expected, text};
use crate::replay::{End, Job, Pins, Stage};
use crate::{Error, Result};

/// The cases of one skill, and what they share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Suite {
    /// `None` when the start state is not known, so that nothing can be proven.
    pub start: Option<Tree>,
    /// The workspace's own name.
    pub folder: String,
    pub pins: Pins,
    pub env: BTreeMap<String, String>,
    /// Inputs that were captured from the home folder.
    pub home: Tree,
    /// Inputs that were captured from the temporary folder.
    pub temp: Tree,
    pub ignore: Vec<String>,
    /// Programs without which no case can run.
    pub tools: Vec<String>,
    pub borrowed: Vec<Borrowed>,
    /// How many steps the script has.
    pub steps: usize,
    pub cases: Vec<Case>,
}

impl Suite {
    /// A job with the surroundings that every case has, and no script yet.
    pub fn job(&self) -> Job {
        Job {
            home: self.home.clone(),
            temp: self.temp.clone(),
            env: self.env.clone(),
            pins: self.pins.clone(),
            ..Job::default()
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Normal,
    #[default]
    Boundary,
    /// Must exit non-zero and change nothing.
    Error,
}

pub type CaseKind = Kind;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Case {
    pub name: String,
    pub kind: Kind,
    pub about: String,
    /// A start state of its own, in place of the suite's.
    pub start: Option<Tree>,
    /// Bash, run in the sandbox on the start state.
    pub setup: Option<String>,
    /// Written before `setup` runs.
    pub files: BTreeMap<RelPath, Vec<u8>>,
    /// A leading `~/` stands for the replay's home folder.
    pub args: Vec<String>,
    pub without_tools: Vec<String>,
    /// `None` for an error case, and for a case that was added by hand and not yet given one.
    pub expected: Option<Expected>,
    pub stand_ins: Vec<StandIn>,
}

impl Case {
    /// What turns the stage's start state into this case's.
    pub fn prepare(&self, stage: &Stage, suite: &Suite) -> Result<Vec<Change>> {
        self.prepare_after(&[], stage, suite)
    }

    pub(crate) fn prepare_after(&self, base: &[Change], stage: &Stage, suite: &Suite) -> Result<Vec<Change>> {
        let start = stage.start();
        let mut changes = self.start.as_ref().map_or_else(|| base.to_vec(), |own| snapshot::diff(&start.tree, own));
        for (path, content) in &self.files {
            let before = start.tree.get(path).cloned();
            let mode = match before {
                Some(snapshot::Entry::File { mode, .. }) => mode,
                _ => 0o666 & !suite.pins.umask,
            };
            changes.push(Change { path: path.clone(), before, after: Some(start.store.file(content, mode)?) });
        }
        if let Some(setup) = &self.setup {
            let mut job = Job { script: format!("set -e\n{setup}"), before: snapshot::net(&changes), ..suite.job() };
            // A commit that the setup makes then has the same id in every run.
            for variable in ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
                job.env.insert(variable.into(), "2001-02-03T04:05:06Z".into());
            }
            let run = stage.run(&job)?;
            if run.end != End::Exited(0) {
                let why = format!("it {}\n{}", crate::verify::ending(&run.end), text::tail(&run.stderr));
                return Err(Error::Setup { case: self.name.clone(), why: why.trim_end().into() });
            }
            changes.extend(run.changes);
        }
        Ok(snapshot::net(&changes))
    }
}

/// Why a step cannot run in a replay.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StandInKind {
    #[default]
    External,
    Agent,
    Interactive,
}

/// What the hook supplies in place of one step.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StandIn {
    pub step: usize,
    pub kind: StandInKind,
    pub title: String,
    /// The bash text of the body of `step_N`.
    pub body: String,
    /// The script's variables that the step uses, and the value that each must have: see [`crate::outcome::pattern`].
    pub arguments: BTreeMap<String, String>,
    pub stdout: String,
    pub exit: i32,
    /// Only each change's `after` counts.
    pub files: Vec<Change>,
    /// The same, below the temporary folder.
    pub temp_files: Vec<Change>,
    pub variables: BTreeMap<String, String>,
}
