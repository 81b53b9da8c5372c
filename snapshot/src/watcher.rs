//! Following a folder as it changes, at a cost that depends on the changes and not on the folder's size.
//!
//! An event only says where to look; what is reported always comes from reading the disk. Whenever events may be
//! incomplete, the whole folder is compared by `stat` instead.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use crate::events::Events;
use crate::scan::{self, Scan};
use crate::{Capture, Change, Progress, RelPath, Result, Rules, Skipped, Store, Tree, diff};

pub struct Watcher {
    root: PathBuf,
    store: Store,
    rules: Rules,
    state: Capture,
    /// `None` once the system has refused a watch.
    events: Option<Events>,
    /// Events were taken but not acted on, because a scan failed.
    behind: bool,
}

impl Watcher {
    /// Takes the first snapshot.
    pub fn start(
        root: &Path,
        store: Store,
        rules: Rules,
        mut progress: impl FnMut(Progress),
    ) -> Result<Self> {
        let events = Events::start();
        let mut watcher = Self {
            root: root.to_owned(),
            store,
            rules,
            state: Capture::default(),
            events,
            behind: false,
        };
        let began = SystemTime::now();
        watcher.state = watcher.scan(true, None, &mut progress)?;
        watcher.rules.known_at = Some(began);
        Ok(watcher)
    }

    /// The folder as of the last call.
    pub fn tree(&self) -> &Tree {
        &self.state.tree
    }

    /// Every borrowed folder seen so far, also those made after the start.
    pub fn borrowed(&self) -> &[RelPath] {
        &self.state.borrowed
    }

    /// What the first snapshot left out.
    pub fn skipped(&self) -> &[Skipped] {
        &self.state.skipped
    }

    /// False if the system ran out of watches, so that each call of [`Self::changes`] is a rescan.
    pub fn is_watching(&self) -> bool {
        self.events.is_some()
    }

    /// What changed since the last call. After an error, the next call reports those changes too.
    pub fn changes(&mut self) -> Result<Vec<Change>> {
        match self.events.as_mut().and_then(Events::take) {
            Some(paths) if !self.behind && !paths.iter().any(|path| self.has_other_names(path)) => {
                let tops = scan::tops(&self.root, paths.into_iter(), &self.state.tree, &self.rules);
                self.update(Some(&tops))
            }
            _ => self.rescan(),
        }
    }

    /// As [`Self::changes`], without trusting events: it also finds a write made by another machine, or through a
    /// hard link outside the folder.
    pub fn rescan(&mut self) -> Result<Vec<Change>> {
        let began = SystemTime::now();
        let changes = self.update(None)?;
        self.rules.known_at = Some(began);
        Ok(changes)
    }

    /// Follows a rewrite of stored content, so that it does not pass for a change.
    pub fn rewrite(&mut self, rewrite: impl FnMut(&mut crate::Entry)) {
        self.state.tree.values_mut().for_each(rewrite);
    }

    fn update(&mut self, tops: Option<&[RelPath]>) -> Result<Vec<Change>> {
        self.behind = true;
        let now = self.scan(false, tops, &mut |_| {})?;
        self.behind = false;
        self.state.borrowed.extend(now.borrowed);
        self.state.borrowed.sort();
        self.state.borrowed.dedup();
        let tree = &mut self.state.tree;
        let Some(tops) = tops else {
            return Ok(diff(&std::mem::replace(tree, now.tree), tree));
        };
        let before = scan::part(tree, tops);
        let changes = diff(&before, &now.tree);
        for path in before.keys() {
            tree.remove(path);
        }
        tree.extend(now.tree);
        Ok(changes)
    }

    fn scan(
        &mut self,
        first: bool,
        tops: Option<&[RelPath]>,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Capture> {
        let events = Mutex::new(&mut self.events);
        let entering = |folder: Option<&RelPath>| {
            events
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .take_if(|events| !events.watch(&self.root, folder));
        };
        let known = (!first).then_some(&self.state.tree);
        let scan = Scan::new(&self.root, known, &self.store, &self.rules);
        Scan {
            skipped: &self.state.skipped,
            entering: &entering,
            ..scan
        }
        .run(tops, progress)
    }

    /// A write is reported only under the name that was opened.
    fn has_other_names(&self, path: &RelPath) -> bool {
        self.root
            .join(path)
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.nlink() > 1)
    }
}
