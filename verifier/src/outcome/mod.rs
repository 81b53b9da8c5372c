//! What a task did, in a form that can be compared.
//!
//! Every changed path becomes one [`Item`] whose content is text, whatever the file's format. Comparing, masking,
//! storing and showing a difference therefore each have one implementation.

pub(crate) mod compare;
mod content;
pub(crate) mod text;

use std::collections::BTreeMap;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use snapshot::{Change, Entry, RelPath, Store};

pub use compare::{Expected, Inputs, Mask, Mismatch, pattern};

use crate::replay::{Places, Run, Stage};
use crate::{Error, Result};

/// What is at a changed path, and so how its text is to be read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Form {
    Deleted,
    Folder,
    Link,
    #[default]
    Text,
    Binary,
}

impl Form {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Deleted => "deleted",
            Self::Folder => "a folder",
            Self::Link => "a link",
            Self::Text => "a text file",
            Self::Binary => "a binary file",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Item {
    pub(crate) path: String,
    pub(crate) form: Form,
    /// `None` where there is no mode, or any will do.
    pub(crate) mode: Option<u32>,
    pub(crate) text: String,
}

/// Every difference between a workspace's start and end, less caches, and the answer.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    pub(crate) items: BTreeMap<RelPath, Item>,
    /// Printed text, as a person saw it.
    pub answer: Option<String>,
}

impl Outcome {
    /// The outcome of `changes`, made to the stage's start state with `before` applied.
    ///
    /// `ignore` holds globs; one that matches a folder covers what is below it.
    pub fn of(stage: &Stage, _before: &[Change], changes: &[Change], ignore: &[String]) -> Result<Self> {
        let ignored = Ignored::new(ignore)?;
        let changes = snapshot::net(changes);
        let mut outcome = Self::default();
        for change in changes.iter().filter(|change| !ignored.covers(&change.path)) {
            outcome.add(change, &stage.start().store)?;
        }
        Ok(outcome)
    }

    fn add(&mut self, Change { path, after, .. }: &Change, store: &Store) -> Result<()> {
        // Whatever replaces a folder implies that its content is gone.
        if path.parents().any(|parent| self.items.get(&parent).is_some_and(|item| item.form != Form::Folder)) {
            return Ok(());
        }
        let (form, mode, text) = match after {
            None => (Form::Deleted, None, String::new()),
            Some(Entry::Dir { mode }) => (Form::Folder, Some(*mode), String::new()),
            Some(Entry::Link { target }) => (Form::Link, None, text::escape_name(target)),
            Some(Entry::File { hash, size, mode, .. }) => {
                let (form, text) = content::stored(store, hash, *size)?;
                (form, Some(*mode), text)
            }
        };
        self.items.insert(path.clone(), Item { path: text::escape_name(path.as_path()), form, mode, text });
        Ok(())
    }

    /// Whether doing nothing gives this outcome.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.answer.as_deref().is_none_or(|answer| answer.trim().is_empty())
    }

    /// The changed paths. A deleted folder, or a git folder, stands for all that is below it.
    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.items.keys()
    }
}

/// An outcome, with where and when it came about.
#[derive(Debug, Clone, Default)]
pub struct Observed {
    pub outcome: Outcome,
    pub places: Places,
    pub started: Timestamp,
    pub ended: Timestamp,
}

impl Observed {
    /// What `run` did to the files. The caller knows what counts as the answer, and sets it.
    pub fn of(stage: &Stage, before: &[Change], run: &Run, ignore: &[String]) -> Result<Self> {
        let outcome = Outcome::of(stage, before, &run.changes, ignore)?;
        Ok(Self { outcome, places: run.places.clone(), started: run.started, ended: run.ended })
    }
}

/// The paths that are no part of an outcome.
pub(crate) struct Ignored {
    globs: GlobSet,
    /// A file may well be called `a[1].txt`, so each pattern also stands for itself.
    plain: Vec<RelPath>,
}

impl Ignored {
    pub(crate) fn new(patterns: &[String]) -> Result<Self> {
        let mut globs = GlobSetBuilder::new();
        for pattern in patterns.iter().filter(|pattern| pattern.contains(['*', '?'])) {
            let glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/')).build();
            globs.add(glob.map_err(|error| Error::Glob(error.to_string()))?);
        }
        Ok(Self {
            globs: globs.build().map_err(|error| Error::Glob(error.to_string()))?,
            plain: patterns.iter().filter_map(|pattern| RelPath::new(pattern).ok()).collect(),
        })
    }

    fn covers(&self, path: &RelPath) -> bool {
        snapshot::is_cache(path)
            || self.plain.iter().any(|plain| path.starts_with(plain))
            || path.as_path().ancestors().any(|above| !above.as_os_str().is_empty() && self.globs.is_match(above))
    }
}
