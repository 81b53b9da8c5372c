//! An action: a recorded step in the form in which a script can hold it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use recorder::{Outside, Recording};
use snapshot::{Change, Entry, RelPath};

use crate::programs::{Known, Role, look_up};
use crate::shell::{Parsed, Word, parse};

/// Bash text, and what it holds.
#[derive(Debug, Clone, Default)]
pub(crate) struct Line {
    pub(crate) text: String,
    pub(crate) parsed: Parsed,
}

impl Line {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { parsed: parse(&text), text }
    }

    /// The calls that run, as the table knows them.
    pub(crate) fn known(&self) -> impl Iterator<Item = Known> {
        self.parsed.running().map(look_up)
    }

    /// The call that says most about the line.
    pub(crate) fn main(&self) -> Option<Known> {
        let own = self.known().filter(|known| !known.call.substituted && !known.call.words.is_empty());
        own.reduce(|best, next| if next.rule.role > best.rule.role { next } else { best })
    }

    pub(crate) fn key(&self) -> Option<String> {
        self.main().map(|known| known.key())
    }

    /// The line as the body of a function. Lines inside a string or a here-document cannot be indented.
    pub(crate) fn body(&self) -> String {
        let rigid = self.parsed.words.iter().any(|word| word.delimiter.is_some() || word.text.contains('\n'));
        let rigid = rigid || !self.parsed.valid || self.text.contains("\\\n");
        format!("  {}", if rigid { self.text.clone() } else { self.text.replace('\n', "\n  ") })
    }
}

/// Who carries an action out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Doer {
    #[default]
    Script,
    /// The script, reading from outside. It may be tried again.
    Download,
    /// The script, changing something outside.
    Outside,
    /// The agent, since it takes judgement.
    Agent,
    /// A person, since it was interactive.
    Person,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Action {
    /// The recording's steps that it stands for.
    pub(crate) steps: Vec<usize>,
    pub(crate) line: Line,
    /// The same in the shell that it was typed in, for when bash reads it differently.
    pub(crate) native: Option<Line>,
    pub(crate) role: Role,
    pub(crate) doer: Doer,
    /// Why a replay cannot run it.
    pub(crate) evidence: Option<String>,
    pub(crate) exit: Option<i32>,
    /// It failed, with a status that is not known.
    pub(crate) failed: bool,
    /// The folders in which it began and ended.
    pub(crate) cwd: PathBuf,
    pub(crate) ends_in: PathBuf,
    pub(crate) duration: Duration,
    pub(crate) output: String,
    pub(crate) changes: Vec<Change>,
    pub(crate) outside: Vec<Outside>,
    pub(crate) variables: BTreeMap<String, String>,
    /// Absolute paths and globs that its words may name.
    pub(crate) named: BTreeSet<PathBuf>,
    /// The absolute paths that it writes anew with `>`.
    pub(crate) overwrites: BTreeSet<PathBuf>,
    /// Files of the skill that it needs, by their path there.
    pub(crate) assets: BTreeMap<String, Vec<u8>>,
    /// The plan keeps it (true) or drops it (false).
    pub(crate) planned: Option<bool>,
    /// What it prints is part of the outcome.
    pub(crate) answer: bool,
    /// What it prints is handed to the agent.
    pub(crate) collected: bool,
}

impl Action {
    pub(crate) fn first_step(&self) -> usize {
        self.steps.first().copied().unwrap_or_default()
    }

    /// An unknown status counts as success.
    pub(crate) fn succeeded(&self) -> bool {
        !self.failed && self.exit.is_none_or(|exit| exit == 0)
    }

    pub(crate) fn interrupted(&self) -> bool {
        self.exit > Some(128)
    }

    /// The status with which its last program only says "nothing found" or "they differ".
    pub(crate) fn quiet_status(&self) -> Option<i32> {
        let last = self.line.known().filter(|known| !known.call.substituted && !known.call.words.is_empty()).last();
        // Finding nothing is a result for `grep … > file`, and a failure for a guard.
        last.and_then(|known| known.rule.quiet).filter(|_| self.role != Role::Guard)
    }

    /// Whether a replay that ends it with `status` did as well as the recording.
    pub(crate) fn accepts(&self, status: i32) -> bool {
        status == 0 || Some(status) == self.exit || Some(status) == self.quiet_status()
    }

    pub(crate) fn is_stood_in(&self) -> bool {
        self.doer != Doer::Script
    }

    pub(crate) fn moves(&self) -> bool {
        self.cwd != self.ends_in
    }

    /// Whether later steps could tell that it ran, as far as the recording shows.
    pub(crate) fn leaves_a_trace(&self) -> bool {
        !self.changes.is_empty()
            || self.moves()
            || !self.line.parsed.sets.is_empty()
            || self.outside.iter().any(was_written)
    }

    /// Its changes outside git's own folder.
    pub(crate) fn file_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| !in_git(&change.path))
    }

    /// The absolute path that `word` names when the action begins.
    pub(crate) fn resolve(&self, word: &Word, recording: &Recording) -> Option<PathBuf> {
        (word.literal && word.delimiter.is_none()).then(|| resolve(&word.text, &self.cwd, &recording.home))
    }

    pub(crate) fn names(&self, path: &RelPath, recording: &Recording) -> bool {
        self.named.contains(&recording.workspace.join(path.as_path()))
    }
}

/// `text` as an absolute path, by its letters alone: the folders that it names may be long gone.
pub(crate) fn resolve(text: &str, cwd: &Path, home: &Path) -> PathBuf {
    let joined = Path::new(text).strip_prefix("~").map_or_else(|_| cwd.join(text), |rest| home.join(rest));
    joined.components().fold(PathBuf::new(), |mut path, component| {
        match component {
            Component::ParentDir => drop(path.pop()),
            other => path.push(other),
        }
        path
    })
}

/// Whether a step wrote `file`, even if with the bytes that it had.
pub(crate) fn was_written(file: &Outside) -> bool {
    let modified = |entry: &Option<Entry>| if let Some(Entry::File { modified, .. }) = entry { *modified } else { 0 };
    file.before != file.after || modified(&file.before) != modified(&file.after)
}

pub(crate) fn in_git(path: &RelPath) -> bool {
    path.as_path().iter().any(|name| name == ".git")
}

/// Where a path lies, as far as a replay is concerned.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Place {
    Workspace,
    Temporary(RelPath),
    Home(RelPath),
    Elsewhere,
}

impl Place {
    /// The workspace may lie in the home folder, and either may lie in `/tmp`, so the order matters.
    pub(crate) fn of(path: &Path, recording: &Recording) -> Self {
        let below = |root: &Path| path.strip_prefix(root).ok().and_then(|rest| RelPath::new(rest).ok());
        match (below(&recording.home), below(Path::new("/tmp"))) {
            _ if path.starts_with(&recording.workspace) => Self::Workspace,
            (Some(rest), _) => Self::Home(rest),
            (_, Some(rest)) if !recording.home.starts_with(path) => Self::Temporary(rest),
            _ => Self::Elsewhere,
        }
    }
}
