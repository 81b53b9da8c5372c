//! A task's steps, as they were typed, with all that is known of each.

mod callees;
pub mod calls;
mod encoding;
mod step;

use std::collections::{BTreeMap, BTreeSet};

use verifier::cases::{Borrowed, Language, Package};
use verifier::replay::Location;

pub use callees::{Callee, Callees, SKILL_FOLDER, is_flag};
pub use encoding::Encoding;
pub use step::{Assets, Background, Output, Runner, Step, StepId};

use crate::evidence::{FileChange, Roots, in_git, net};

/// The script's variables for the folder that it was started in, and for the top of the repository
/// around that.
pub const WORK_DIR: &str = "work_dir";
pub const TOP_DIR: &str = "top_dir";

#[derive(Debug, Clone, Default)]
pub struct Program {
    pub goal: String,
    pub roots: Roots,
    pub steps: Vec<Step>,
    /// Empty in a [`crate::Task`]: finding them takes a replay, which [`crate::Task::needs`] makes.
    pub needs: Needs,
    /// The library's skills that the recording ran.
    pub callees: std::sync::Arc<Callees>,
    /// Bash's options for wildcards that were on when it was recorded.
    pub shell_options: Vec<String>,
    /// Only the last program of a pipeline can fail it.
    pub ignores_pipe_failures: bool,
}

/// What must be there before the script can work.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    pub tools: Vec<Tool>,
    pub packages: Vec<Package>,
    /// The lines of `scripts/requirements.txt`.
    pub requirements: Vec<String>,
    pub borrowed: Vec<Borrowed>,
    /// Environment variables that hold secrets.
    pub secrets: Vec<String>,
    /// Other environment variables, with their recorded values as they are written between double
    /// quotes.
    pub defaults: BTreeMap<String, String>,
    /// Folders of programs, written in the same way.
    pub path: Vec<String>,
    /// Files of the start state that the steps name and read.
    pub files: BTreeSet<Location>,
    /// Dependency folders, which are not backed up.
    pub dependency_folders: BTreeSet<String>,
    /// None if the start state is not known.
    pub start: Option<crate::start::Start>,
}

impl Needs {
    /// The interpreter, the module and the install command of each Python package that can be
    /// looked for before the first step.
    pub fn python_modules(&self) -> impl Iterator<Item = [&str; 3]> {
        self.packages.iter().filter_map(|package| {
            let python = package.program.as_deref()?;
            // An interpreter with a path belongs to an environment that a step may have to make
            // first.
            let can_be_checked = package.language == Language::Python && !python.contains('/');
            can_be_checked.then_some([python, &package.name, &package.install])
        })
    }
}

#[derive(Debug, Clone, Default)]
pub struct Tool {
    pub name: String,
    pub version: Option<String>,
    /// A step that runs in a replay uses it.
    pub replayed: bool,
}

impl Program {
    /// Each step with its number in the script.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, &Step)> + Clone {
        (1..).zip(&self.steps)
    }

    /// What the steps changed in the recording, less git's own files.
    pub fn changes(&self) -> Vec<FileChange> {
        net(self
            .steps
            .iter()
            .flat_map(|step| step.evidence.file_changes()))
    }

    pub fn changes_git(&self) -> bool {
        self.steps
            .iter()
            .flat_map(|step| &step.evidence.changes)
            .any(|change| in_git(change.at.path()))
    }

    pub fn has(&self, runner: Runner) -> bool {
        self.steps.iter().any(|step| step.runner == runner)
    }

    pub fn has_answer(&self) -> bool {
        self.steps.iter().any(Step::is_answer)
    }
}
