//! What a replay is given, and what it yields.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use snapshot::{Change, RelPath, Store, Tree};

use super::GitSettings;
use crate::cassette::{Cassette, Made};
pub use sandbox::{Attempt, Effects, End, Limit, Limits, Location, Reach};

/// The state that every run of a stage begins from.
#[derive(Clone)]
pub struct Start {
    pub tree: Tree,
    /// Holds the content of `tree` and of every job, and takes the content that runs make.
    pub store: Store,
    /// The copy's own name, for commands such as `basename "$PWD"`.
    pub folder: String,
    /// The real workspace. It is hidden from the replay; under bubblewrap the copy takes its place.
    pub recorded_path: Option<PathBuf>,
    /// Dependency folders: where each goes in the copy, and the real folder, which is never changed.
    pub borrowed: Vec<(RelPath, PathBuf)>,
}

impl fmt::Debug for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Start")
            .field("folder", &self.folder)
            .field("entries", &self.tree.len())
            .finish_non_exhaustive()
    }
}

/// One script to run on a fresh copy.
#[derive(Debug, Clone, Default)]
pub struct Job {
    /// Bash text. It runs in the copy, with empty input.
    pub script: String,
    /// The subfolder of the copy in which the script starts. `$SKILLREC_WORKSPACE` names the top of the copy.
    pub folder: Option<RelPath>,
    /// Applied to the start state for this run only.
    pub before: Vec<Change>,
    /// Read-only, at `$SKILLREC_SUPPORT`.
    pub support: Tree,
    /// In the private `$HOME`. See [`super::with_portable_links`] for its links.
    pub home: Tree,
    /// Makes changes in the private home part of the result, in [`Run::home_changes`]. Otherwise each is an attempt.
    pub tests_home: bool,
    /// Installations below the real home, such as `venv`, which are seen read-only at the same place in the private one.
    pub toolchains: Vec<RelPath>,
    pub git: GitSettings,
    /// Answers the calls to services. They are listed in [`Run::calls`].
    pub cassette: Cassette,
    /// Further programs to stand in for, although the cassette has no call of theirs.
    pub clients: BTreeSet<String>,
    /// In the private `$TMPDIR`.
    pub temp: Tree,
    /// May set `PATH`, where `~/` is the private home. Variables that name the replay's own folders, and those of `pins`, win over these.
    pub env: BTreeMap<String, String>,
    pub pins: Pins,
    /// Programs that are not found on `PATH`.
    pub without_tools: Vec<String>,
    /// Makes stdout and stderr one terminal of this width; both then arrive in [`Run::stdout`].
    pub terminal: Option<u16>,
    pub limits: Limits,
    /// Gathers [`Run::effects`]. Every look at a file is slower then.
    pub trace: bool,
    /// Keeps each program's effects apart, under the phase, a space and the program's name.
    pub trace_by_program: bool,
}

impl Job {
    /// The same job, with each program's effects gathered apart.
    pub(crate) fn traced(self) -> Self {
        Self {
            trace: true,
            trace_by_program: true,
            ..self
        }
    }
}

/// The settings that would otherwise make a result depend on the machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pins {
    pub locale: String,
    pub time_zone: String,
    pub umask: u32,
    /// The moment at which each run begins. Files keep their own times, and so the ages that they had then.
    pub clock: Option<Timestamp>,
}

impl Default for Pins {
    fn default() -> Self {
        Self {
            locale: "C.UTF-8".into(),
            time_zone: "UTC".into(),
            umask: 0o022,
            clock: None,
        }
    }
}

impl Pins {
    /// The same, `seconds` later. Two runs from one moment would agree on whatever comes from the clock.
    pub fn later(&self, seconds: i64) -> Self {
        let clock = self.clock.map(|clock| {
            clock
                .checked_add(SignedDuration::from_secs(seconds))
                .unwrap_or(clock)
        });
        Self {
            clock,
            ..self.clone()
        }
    }
}

/// What came of a job.
#[derive(Debug, Clone)]
pub struct Run {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Against the start state with the job's `before` applied. Borrowed folders are left out.
    pub changes: Vec<Change>,
    /// Against the job's `home`, if it tests the home. Caches are left out.
    pub home_changes: Vec<Change>,
    /// The programs that ran and cannot see a pinned clock, since they are static or written in Go.
    pub unpinned: BTreeSet<String>,
    /// The files that the job wrote in `$SKILLREC_NOTES`.
    pub notes: BTreeMap<String, Vec<u8>>,
    /// The calls to the clients and the proxy of the job's cassette, in order.
    pub calls: Vec<Made>,
    /// In order, each once per phase.
    pub attempts: Vec<Attempt>,
    /// By phase, if the job was traced. A process stays in the phase in which the shell that writes the phase file
    /// started it or its ancestor, so a background job's effects and attempts belong to the step that started it.
    pub effects: BTreeMap<String, Effects>,
    pub places: Places,
    /// By the run's own clock.
    pub started: Timestamp,
    pub ended: Timestamp,
}

/// The paths that a run's programs saw, and may have written into their results.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Places {
    pub workspace: PathBuf,
    pub home: PathBuf,
    pub temp: PathBuf,
}
