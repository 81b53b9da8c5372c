//! What a task did, in a form that can be compared.
//!
//! Every changed path becomes one [`Item`] whose content is text, whatever the file's format. Comparing, masking,
//! storing and showing a difference therefore each have one implementation.

pub(crate) mod compare;
pub(crate) mod content;
mod git;
mod learn;
pub(crate) mod mask;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod view;

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use snapshot::{Change, Entry, RelPath, Store, Tree};

pub use compare::{Expected, Mask, Mismatch};
pub use learn::{Inputs, pattern, wait_for_another_second};
pub use mask::rename_in_checksums;
pub use mask::{ANY_ORDER, has_clock};
pub use text::{escape, escape_name, rewrite_plain};
pub(crate) use view::View;

use crate::replay::home::without_caches;
use crate::replay::{Job, Places, Run, Stage};
use crate::{Error, Result};

/// The first name in the path of an outcome's item that lies in the home folder.
pub const HOME: &str = "~";
/// How a repository's text names a commit that was there at the start.
pub const OLD_COMMIT: &str = "old commit";

/// A file's content as an outcome holds it: an archive by its members, a document by its text, and so on.
pub fn readable(content: &[u8]) -> String {
    content::describe(content).1
}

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
    Archive,
    Document,
    Sqlite,
    Git,
}

impl Form {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Deleted => "deleted",
            Self::Folder => "a folder",
            Self::Link => "a link",
            Self::Text => "a text file",
            Self::Binary => "a binary file",
            Self::Archive => "an archive",
            Self::Document => "a document",
            Self::Sqlite => "an SQLite database",
            Self::Git => "a git repository",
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
    /// Values of this run that another has otherwise, by the name of the mask that stands for each.
    names: BTreeMap<String, String>,
    contents: mask::Contents,
    /// Printed text, as a person saw it.
    pub answer: Option<String>,
}

impl Outcome {
    /// The outcome of `changes`, made to the stage's start state with `before` applied.
    ///
    /// `ignore` holds globs; one that matches a folder covers what is below it.
    pub fn of(
        stage: &Stage,
        before: &[Change],
        changes: &[Change],
        ignore: &[String],
    ) -> Result<Self> {
        let (ignored, start) = (Ignored::new(ignore)?, stage.start());
        let changes = snapshot::net(changes);
        let (before, after) = (
            View::new(&start.tree, before),
            View::new(&start.tree, before.iter().chain(&changes)),
        );
        let mut outcome = Self::default();
        outcome.contents.store = Some(start.store.clone());
        let mut repositories = BTreeMap::<RelPath, Vec<&Change>>::new();
        let mut known = HashMap::new();
        for change in &changes {
            let mut folders = change
                .after
                .iter()
                .filter(|entry| entry.is_dir())
                .map(|_| change.path.clone())
                .chain(change.path.parents());
            let repository = folders.find(|folder| {
                *known
                    .entry(folder.clone())
                    .or_insert_with(|| git::is_repository(&after, folder))
            });
            match repository.filter(|folder| {
                !change
                    .path
                    .strip_prefix(folder)
                    .is_some_and(|inner| git::is_plain_file(&inner))
            }) {
                Some(folder) if ignored.covers(&folder) => {}
                Some(folder) => repositories.entry(folder).or_default().push(change),
                None if ignored.covers(&change.path) => {}
                None => outcome.add(change, &after, &start.store)?,
            }
        }
        for (folder, changes) in repositories {
            match git::describe(stage, (&before, &after), &folder, &mut outcome.names)? {
                Some(text) if text.is_empty() => {}
                Some(text) => outcome.insert(&folder, Form::Git, None, text),
                None => changes
                    .into_iter()
                    .try_for_each(|change| outcome.add(change, &after, &start.store))?,
            }
        }
        Ok(outcome)
    }

    /// Like [`Self::of`], with `home_changes` to the home folder `home` as well. Their paths begin with `~/`.
    pub fn with_home(
        stage: &Stage,
        (before, changes): (&[Change], &[Change]),
        (home, home_changes): (&Tree, &[Change]),
        ignore: &[String],
    ) -> Result<Self> {
        if home_changes.is_empty() {
            return Self::of(stage, before, changes, ignore);
        }
        let root = RelPath::new(HOME)?;
        let moved = |change: &Change| {
            Ok(Change {
                path: root.join(&change.path)?,
                ..change.clone()
            })
        };
        let home_changes = without_caches(home, snapshot::net(home_changes));
        // Another home may have these folders already. One that is closed to others was made so on purpose.
        let is_implied = |change: &Change| {
            matches!((&change.before, &change.after), (None, Some(Entry::Dir { mode })) if mode & 0o077 != 0)
                && home_changes
                    .iter()
                    .any(|inner| inner.path.parent().as_ref() == Some(&change.path))
        };
        let with = |own: &[Change], more: &[Change]| -> Result<Vec<_>> {
            own.iter()
                .cloned()
                .map(Ok)
                .chain(more.iter().map(moved))
                .collect()
        };
        let before = with(before, &snapshot::diff(&Tree::new(), home))?;
        let mut outcome = Self::of(stage, &before, &with(changes, &home_changes)?, ignore)?;
        for folder in home_changes.iter().filter(|change| is_implied(change)) {
            let path = root.join(&folder.path)?;
            if outcome
                .items
                .get(&path)
                .is_some_and(|item| item.form == Form::Folder)
            {
                outcome.items.remove(&path);
            }
        }
        Ok(outcome)
    }

    fn add(
        &mut self,
        Change { path, after, .. }: &Change,
        view: &View,
        store: &Store,
    ) -> Result<()> {
        // The log and the index beside an SQLite database are part of it.
        let whole = [&b"-wal"[..], b"-shm"]
            .into_iter()
            .find_map(|ending| path.as_bytes().strip_suffix(ending));
        if let Some(database) = whole.and_then(|name| RelPath::new(OsStr::from_bytes(name)).ok())
            && let Some(file @ Entry::File { hash, .. }) = view.get(&database)
            && content::is_sqlite(store, hash)?
        {
            let has_rows = path.as_bytes().ends_with(b"-wal")
                && after.as_ref().is_some_and(|log| log.size() > 0);
            let change = Change {
                path: database,
                before: None,
                after: Some(file.clone()),
            };
            return if has_rows {
                self.add(&change, view, store)
            } else {
                Ok(())
            };
        }
        // Whatever replaces a folder implies that its content is gone.
        if path.parents().any(|parent| {
            self.items
                .get(&parent)
                .is_some_and(|item| item.form != Form::Folder)
        }) {
            return Ok(());
        }
        let (form, mode, text) = match after {
            None => (Form::Deleted, None, String::new()),
            Some(Entry::Dir { mode }) => (Form::Folder, Some(*mode), String::new()),
            Some(Entry::Link { target }) => (Form::Link, None, text::escape_name(target)),
            Some(Entry::File {
                hash, size, mode, ..
            }) => {
                let log = RelPath::new(OsStr::from_bytes(&[path.as_bytes(), b"-wal"].concat()))?;
                let (form, text) = content::stored(
                    path.as_path(),
                    store,
                    hash,
                    *size,
                    view.get(&log).and_then(Entry::hash),
                )?;
                self.contents.hashes.insert(path.clone(), *hash);
                (form, Some(*mode), text)
            }
        };
        self.insert(path, form, mode, text);
        Ok(())
    }

    pub(crate) fn insert(&mut self, path: &RelPath, form: Form, mode: Option<u32>, text: String) {
        self.items.insert(
            path.clone(),
            Item {
                path: text::escape_name(path.as_path()),
                form,
                mode,
                text,
            },
        );
    }

    /// An item that is or holds a document, in the form that a result of skillrec 0.1 expects.
    fn with_documents_closed(&self, item: &Item) -> Option<Item> {
        let has_document = matches!(item.form, Form::Document | Form::Archive)
            && item.text.contains(content::document::LAYOUT);
        let path = RelPath::new(text::unescape_name(&item.path)).ok()?;
        let hash = self.contents.hashes.get(&path).filter(|_| has_document)?;
        let bytes = self.contents.store.as_ref()?.read(hash).ok()?;
        let (form, text) = content::with_documents_closed(path.as_path(), &bytes);
        Some(Item {
            form,
            text,
            ..item.clone()
        })
    }

    pub(crate) fn item(&self, path: &str) -> Option<&Item> {
        self.items
            .get(&RelPath::new(text::unescape_name(path)).ok()?)
    }

    /// What the changed `path` holds now, in the form of an expected result.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.item(path).map(|item| &*item.text)
    }

    /// Whether doing nothing gives this outcome.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
            && self
                .answer
                .as_deref()
                .is_none_or(|answer| answer.trim().is_empty())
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
        Ok(Self {
            outcome,
            places: run.places.clone(),
            started: run.started,
            ended: run.ended,
        })
    }

    /// Like [`Self::of`], with what the run did in the home folder too.
    pub fn of_job(stage: &Stage, job: &Job, run: &Run, ignore: &[String]) -> Result<Self> {
        let outcome = Outcome::with_home(
            stage,
            (&job.before, &run.changes),
            (&job.home, &run.home_changes),
            ignore,
        )?;
        Ok(Self {
            outcome,
            places: run.places.clone(),
            started: run.started,
            ended: run.ended,
        })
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
        for pattern in patterns
            .iter()
            .filter(|pattern| pattern.contains(['*', '?']))
        {
            let glob =
                GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/')).build();
            globs.add(glob.map_err(|error| Error::Glob(error.to_string()))?);
        }
        Ok(Self {
            globs: globs
                .build()
                .map_err(|error| Error::Glob(error.to_string()))?,
            plain: patterns
                .iter()
                .filter_map(|pattern| RelPath::new(pattern).ok())
                .collect(),
        })
    }

    fn covers(&self, path: &RelPath) -> bool {
        snapshot::is_cache(path)
            || self.plain.iter().any(|plain| path.starts_with(plain))
            || path
                .as_path()
                .ancestors()
                .any(|above| !above.as_os_str().is_empty() && self.globs.is_match(above))
    }
}
