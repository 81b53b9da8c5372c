//! One real occasion of a task: a start state, its surroundings, and the outcome that was recorded.

use std::sync::Arc;

use recorder::Recording;
use snapshot::{Change, Entry, RelPath, Store, Tree};
use verifier::cases::Suite;
use verifier::outcome::{Expected, Observed};
use verifier::replay::{GitSettings, Location, Pins, Stage, Start};
use verifier::sandbox::{self, Sandbox};

use crate::{Error, Result};

#[derive(Debug, Clone)]
pub struct Example {
    pub stage: Arc<Stage>,
    /// The surroundings of every replay, which become those of the test cases.
    pub suite: Suite,
    /// What the task is to give, and the same with its masks.
    pub truth: Observed,
    pub expected: Expected,
    /// What turns the start state into the recording's end state, in the workspace and in the home.
    pub changes: Vec<Change>,
    pub home_changes: Vec<Change>,
    /// The user's own patterns for secrets, by which a file that is fetched from the home is
    /// redacted.
    pub secret_patterns: Vec<String>,
    /// Set while answers are held against what a terminal showed.
    pub terminal: Option<u16>,
}

impl Example {
    /// The start of `recording`, with no outcome yet. None if its start state is not known.
    pub fn begin(
        recording: &Recording,
        store: &Store,
        sandbox: &Sandbox,
        secret_patterns: &[String],
    ) -> Result<Option<Self>> {
        let Some(tree) = recording.start.clone() else {
            return Ok(None);
        };
        if sandbox.kind() == sandbox::Kind::None {
            return Err(Error::Unconfined);
        }
        Self::at(tree, recording, store, sandbox, secret_patterns).map(Some)
    }

    /// `tree` in the surroundings of `recording`.
    pub fn at(
        tree: Tree,
        recording: &Recording,
        store: &Store,
        sandbox: &Sandbox,
        secret_patterns: &[String],
    ) -> Result<Self> {
        let folder = recording
            .workspace
            .file_name()
            .map_or("work".into(), |name| name.to_string_lossy().into_owned());
        let lent = recording
            .borrowed
            .iter()
            .map(|path| (path.clone(), recording.workspace.join(path.as_path())));
        let start = Start {
            tree,
            store: store.clone(),
            folder: folder.clone(),
            recorded_path: Some(recording.workspace.clone()),
            borrowed: lent.filter(|(_, real)| real.is_dir()).collect(),
        };
        let or_default = |recorded: &String, default: String| {
            if recorded.is_empty() {
                default
            } else {
                recorded.clone()
            }
        };
        let Pins {
            locale, time_zone, ..
        } = Pins::default();
        let suite = Suite {
            folder,
            subfolder: recording.began_in.clone(),
            git: GitSettings {
                settings: git_settings(recording),
                ignore: recording.git_ignore.clone(),
            },
            pins: Pins {
                locale: or_default(&recording.locale, locale),
                time_zone: or_default(&recording.time_zone, time_zone),
                umask: recording.umask,
                clock: Some(
                    recording
                        .steps
                        .iter()
                        .find_map(|step| step.started)
                        .unwrap_or(recording.started),
                ),
            },
            ..Suite::default()
        };
        let stage = Arc::new(Stage::new(sandbox, start)?);
        Ok(Self {
            stage,
            suite,
            truth: Observed::default(),
            expected: Expected::default(),
            changes: Vec::new(),
            home_changes: Vec::new(),
            secret_patterns: secret_patterns.to_vec(),
            terminal: None,
        })
    }

    pub fn start(&self) -> &Tree {
        &self.stage.start().tree
    }

    /// The workspace as the task leaves it.
    pub fn end(&self) -> Tree {
        changed(self.start(), &self.changes)
    }

    /// The home folder as the task leaves it, if it changes anything there.
    pub fn home_at_end(&self) -> Option<Tree> {
        (!self.home_changes.is_empty()).then(|| changed(&self.suite.home, &self.home_changes))
    }

    pub fn store(&self) -> &Store {
        &self.stage.start().store
    }

    /// What is at `location` when the task begins.
    pub fn at_start(&self, location: &Location) -> Option<&Entry> {
        let tree = match location {
            Location::Workspace(_) => self.start(),
            Location::Home(_) => &self.suite.home,
            Location::Temp(_) | Location::Elsewhere(_) => return None,
        };
        tree.get(&RelPath::new(location.path()).ok()?)
    }

    /// The same occasion, beginning from `tree`, with only those dependency folders that `borrows`
    /// holds for.
    pub fn restaged(&self, tree: Tree, borrows: impl Fn(&RelPath) -> bool) -> Result<Self> {
        let Start {
            store,
            folder,
            recorded_path,
            borrowed,
            ..
        } = self.stage.start();
        let borrowed = borrowed
            .iter()
            .filter(|(path, _)| borrows(path))
            .cloned()
            .collect();
        let start = Start {
            tree,
            store: store.clone(),
            folder: folder.clone(),
            recorded_path: recorded_path.clone(),
            borrowed,
        };
        Ok(Self {
            stage: Arc::new(Stage::new(self.stage.sandbox(), start)?),
            ..self.clone()
        })
    }
}

/// Most machines have a filter for Git LFS, and few projects use it.
fn git_settings(recording: &Recording) -> Vec<(String, String)> {
    let changes = recording.steps.iter().flat_map(|step| &step.changes);
    let start = recording.start.iter().flat_map(Tree::keys);
    let mut paths = start.chain(changes.map(|change| &change.path));
    let uses_lfs = paths.any(|path| path.as_path().ends_with(".git/lfs"));
    let mut settings = recording.git_settings.clone();
    settings.retain(|(name, _)| uses_lfs || !name.starts_with("filter.lfs."));
    settings
}

fn changed(tree: &Tree, changes: &[Change]) -> Tree {
    let mut tree = tree.clone();
    snapshot::apply(&mut tree, changes);
    tree
}
