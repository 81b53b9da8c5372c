//! A skill's test cases, and their files under `tests/`.

mod borrowed;
mod cassette;
mod cut;
mod diff;
mod fixture;
mod format;
mod history;
mod made_up;
mod package;
mod read;
mod results;
mod rule;
mod starts;
#[cfg(test)]
mod tests;
mod write;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use snapshot::{Change, RelPath, Tree};

pub use borrowed::Borrowed;
pub use cut::{Cut, Cutting, cut};
pub use fixture::fixture;
pub use history::trim_history;
pub use package::{Language, Package};
pub use read::{exist, expects_inline, read};
pub use results::write_expected;
pub use rule::Rule;
pub use write::write;

use crate::cassette::{Cassette, Recorded};
use crate::outcome::{Expected, text};
use crate::replay::{End, GitSettings, Job, Pins, Stage, with_portable_links};
use crate::{Error, Result};

/// The cases of one skill, and what they share.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Suite {
    /// `None` when the start state is not known, so that nothing can be proven.
    pub start: Option<Tree>,
    /// The workspace's own name.
    pub folder: String,
    /// The folder of the workspace in which the script is started.
    pub subfolder: Option<RelPath>,
    pub pins: Pins,
    pub git: GitSettings,
    pub env: BTreeMap<String, String>,
    /// Inputs that were captured from the home folder.
    pub home: Tree,
    /// Whether changes in the home folder are compared. Otherwise each fails its case.
    pub tests_home: bool,
    /// Installations below the real home that the steps use.
    pub toolchains: Vec<RelPath>,
    /// Inputs that were captured from the temporary folder.
    pub temp: Tree,
    pub ignore: Vec<String>,
    /// Programs without which no case can run.
    pub tools: Vec<String>,
    pub packages: Vec<Package>,
    pub borrowed: Vec<Borrowed>,
    pub cassette: Cassette,
    /// How many steps the script has.
    pub steps: usize,
    /// What drafting could not establish. Any doubt rules out `pass`.
    pub doubts: Vec<String>,
    /// The cases and the doubts that a person struck out, by their ids.
    pub overruled: Vec<String>,
    pub cases: Vec<Case>,
    /// Such a suite is judged by the rules that it was written for.
    pub is_version_1: bool,
}

impl Suite {
    /// A job with the surroundings that every case has, and no script yet.
    pub fn job(&self) -> Job {
        Job {
            folder: self.subfolder.clone(),
            home: self.home.clone(),
            tests_home: self.tests_home,
            toolchains: self.toolchains.clone(),
            git: self.git.clone(),
            cassette: self.cassette.clone(),
            clients: self
                .cassette
                .calls
                .iter()
                .map(|call| call.program.clone())
                .collect(),
            temp: self.temp.clone(),
            env: self.env.clone(),
            pins: self.pins.clone(),
            ..Job::default()
        }
    }

    /// The calls of any case that change something at a service.
    pub fn changing_calls(&self) -> impl Iterator<Item = &Recorded> {
        self.cassettes()
            .flat_map(|cassette| &cassette.calls)
            .filter(|call| call.changes)
    }

    pub fn cassettes(&self) -> impl Iterator<Item = &Cassette> {
        let own = self.cases.iter().filter_map(|case| case.cassette.as_ref());
        [&self.cassette]
            .into_iter()
            .chain(own)
            .filter(|cassette| !cassette.is_empty())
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
    /// A home folder of its own, in place of the suite's.
    pub home: Option<Tree>,
    /// A cassette of its own, in place of the suite's.
    pub cassette: Option<Cassette>,
    /// A moment of its own to begin at.
    pub clock: Option<Timestamp>,
    /// Variables beside the suite's, or in place of them.
    pub env: BTreeMap<String, String>,
    /// Bash, run in the sandbox on the start state.
    pub setup: Option<String>,
    /// Written before `setup` runs.
    pub files: BTreeMap<RelPath, Vec<u8>>,
    /// A leading `~/` stands for the replay's home folder.
    pub args: Vec<String>,
    pub without_tools: Vec<String>,
    /// The exit status that the script must have, where it is not simply 0, or any other for an error case.
    pub status: Option<i32>,
    /// The script gets `--dry-run`, and must change nothing and reach nothing. Only an expected answer is compared.
    pub dry_run: bool,
    /// `None` for an error case, for a dry run that may print anything, and for a case that was added by hand and not yet given one.
    pub expected: Option<Expected>,
    /// What must hold, beside an expected result or in place of one.
    pub rules: Vec<Rule>,
    pub stand_ins: Vec<StandIn>,
}

impl Case {
    /// What turns the stage's start state into this case's.
    pub fn prepare(&self, stage: &Stage, suite: &Suite) -> Result<Vec<Change>> {
        Ok(self.job(stage, suite)?.before)
    }

    /// A job with this case's start state and surroundings, and no script yet.
    pub fn job(&self, stage: &Stage, suite: &Suite) -> Result<Job> {
        self.job_after(&[], stage, suite)
    }

    /// Whether the script must leave everything as it is.
    pub fn changes_nothing(&self) -> bool {
        self.kind == Kind::Error || self.dry_run
    }

    /// Whether the script must end with a status other than 0.
    pub fn must_stop(&self) -> bool {
        self.kind == Kind::Error || self.rules.contains(&Rule::Stops)
    }

    /// The steps that the hook stands in for.
    pub fn mocked(&self) -> impl Iterator<Item = &StandIn> {
        let all = self.stand_ins.iter();
        all.filter(|stand_in| stand_in.kind != StandInKind::HandOver)
    }

    /// What the agent does whenever the script hands over.
    pub fn hand_overs(&self) -> impl Iterator<Item = &StandIn> {
        let all = self.stand_ins.iter();
        all.filter(|stand_in| stand_in.kind == StandInKind::HandOver)
    }

    /// `base` turns the stage's start state into the suite's.
    pub(crate) fn job_after(&self, base: &[Change], stage: &Stage, suite: &Suite) -> Result<Job> {
        let (start, mut own) = (stage.start(), suite.job());
        own.home = self.home.clone().unwrap_or(own.home);
        own.pins.clock = self.clock.or(own.pins.clock);
        own.cassette = self.cassette.clone().unwrap_or(own.cassette);
        own.env.extend(self.env.clone());
        let mut changes = self
            .start
            .as_ref()
            .map_or_else(|| base.to_vec(), |own| snapshot::diff(&start.tree, own));
        for (path, content) in &self.files {
            let before = start.tree.get(path).cloned();
            let mode = match before {
                Some(snapshot::Entry::File { mode, .. }) => mode,
                _ => 0o666 & !suite.pins.umask,
            };
            changes.push(Change {
                path: path.clone(),
                before,
                after: Some(start.store.file(content, mode)?),
            });
        }
        if let Some(setup) = &self.setup {
            let mut job = Job {
                script: format!("set -e\n{setup}"),
                before: snapshot::net(&changes),
                ..own.clone()
            };
            // A commit that the setup makes then has the same id in every run.
            for variable in ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
                job.env
                    .insert(variable.into(), "2001-02-03T04:05:06Z".into());
            }
            let run = stage.run(&job)?;
            if run.end != End::Exited(0) {
                let why = format!(
                    "it {}\n{}",
                    crate::verify::ending(&run.end),
                    text::tail(&run.stderr)
                );
                return Err(Error::Setup {
                    case: self.name.clone(),
                    why: why.trim_end().into(),
                });
            }
            changes.extend(run.changes);
            snapshot::apply(&mut own.home, &run.home_changes);
            own.home = with_portable_links(&own.home, &run.places.workspace, &run.places.home);
        }
        Ok(Job {
            before: snapshot::net(&changes),
            without_tools: self.without_tools.clone(),
            ..own
        })
    }
}

/// Why a step cannot run in a replay.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StandInKind {
    #[default]
    External,
    Agent,
    Interactive,
    /// Its replay was not faithful to the recording.
    NotUnderstood,
    /// No step of the script: it ends with status 4, and is called again once the files are there. `step` counts these.
    HandOver,
}

/// What the hook supplies in place of one step.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct StandIn {
    pub step: usize,
    pub kind: StandInKind,
    pub title: String,
    /// Why it cannot run, where its kind does not say enough.
    pub reason: String,
    /// The bash text of the body of `step_N`.
    pub body: String,
    /// The script's variables that the step uses, and the value that each must have: see [`crate::outcome::pattern`].
    pub arguments: BTreeMap<String, String>,
    pub stdout: String,
    pub exit: i32,
    /// The step also runs, with all that it tries to reach refused, and so makes its files itself.
    pub runs_offline: bool,
    /// Only each change's `after` counts.
    pub files: Vec<Change>,
    /// The same, below the temporary folder.
    pub temp_files: Vec<Change>,
    /// The same, below the home folder. The suite must test the home.
    pub home_files: Vec<Change>,
    pub variables: BTreeMap<String, String>,
}
