//! Follows a workspace as it changes.
//!
//! A linked worktree or a submodule keeps its repository elsewhere. That is followed too, and
//! appears in the tree as an ordinary `.git` folder, so that a commit is a change like any other
//! and a replay needs nothing outside. So do the objects that a clone borrows.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use snapshot::{Change, Entry, Progress, RelPath, Result, Rules, Skipped, Store, Tree, Watcher};

use crate::git::{Detached, alternates, reftable};

pub(crate) struct Workspace {
    files: Watcher,
    git_folders: Vec<GitFolder>,
    borrowed_objects: Tree,
    /// In place of a worktree's reftables.
    refs: Tree,
    store: Store,
}

/// One of the folders from which `.git` is put together.
struct GitFolder {
    watcher: Watcher,
    repository: Detached,
    is_shared: bool,
    hides_refs: bool,
}

impl GitFolder {
    /// Where a path of this folder appears in the workspace, if it does.
    fn place(&self, path: &RelPath) -> Option<RelPath> {
        let is_hidden = self.hides_refs && reftable::is_replaced(path);
        (self.repository.is_shared(path) == self.is_shared && !is_hidden)
            .then(|| in_git_folder(path))
    }
}

fn git_folder() -> RelPath {
    RelPath::new(".git").expect("a relative path")
}

fn in_git_folder(path: &RelPath) -> RelPath {
    git_folder()
        .join(path)
        .expect("two relative paths make one")
}

impl Workspace {
    /// Takes the first snapshot. `repository` is that of `root`, if it lies elsewhere.
    pub(crate) fn start(
        root: &Path,
        repository: Option<Detached>,
        store: &Store,
        rules: &Rules,
        mut progress: impl FnMut(Progress),
    ) -> Result<Self> {
        let Some(repository) = repository else {
            let files = Watcher::start(root, store.clone(), rules.clone(), progress)?;
            return Ok(Self {
                files,
                git_folders: Vec::new(),
                borrowed_objects: alternates::borrowed_objects(&root.join(".git"), store)?,
                refs: Tree::new(),
                store: store.clone(),
            });
        };
        let filter = |place: fn(&RelPath) -> RelPath| -> Option<snapshot::Filter> {
            let root = root.to_owned();
            let repository = repository.clone();
            let redact = rules.filter.clone();
            Some(Arc::new(move |path, content| {
                let path = place(path);
                let ordinary = repository.as_ordinary(&root, &path, content);
                redact
                    .as_ref()
                    .and_then(|redact| redact(&path, ordinary.as_deref().unwrap_or(content)))
                    .or(ordinary)
            }))
        };
        let borrowed = rules
            .borrowed
            .iter()
            .cloned()
            .chain([git_folder()])
            .collect();
        let own_rules = Rules {
            borrowed,
            filter: filter(RelPath::clone),
            ..rules.clone()
        };
        let files = Watcher::start(root, store.clone(), own_rules, &mut progress)?;
        let refs = repository
            .has_split_reftable()
            .then(|| reftable::as_files(&repository, store));
        let refs = refs.flatten().unwrap_or_default();
        let mut git_folders = Vec::new();
        for (folder, is_shared) in [(&repository.own, false)]
            .into_iter()
            .chain(repository.shared.as_ref().zip(Some(true)))
        {
            let rules = Rules {
                borrowed: Detached::left_out(is_shared),
                filter: filter(in_git_folder),
                ..Rules::default()
            };
            let watcher = Watcher::start(folder, store.clone(), rules, &mut progress)?;
            git_folders.push(GitFolder {
                watcher,
                repository: repository.clone(),
                is_shared,
                hides_refs: !refs.is_empty(),
            });
        }
        let with_objects = repository.shared.as_ref().unwrap_or(&repository.own);
        Ok(Self {
            files,
            git_folders,
            borrowed_objects: alternates::borrowed_objects(with_objects, store)?,
            refs,
            store: store.clone(),
        })
    }

    /// The workspace as of the last call.
    pub(crate) fn tree(&self) -> Cow<'_, Tree> {
        let mut tree = Cow::Borrowed(self.files.tree());
        for folder in &self.git_folders {
            let entries = folder
                .watcher
                .tree()
                .iter()
                .filter_map(|(path, entry)| Some((folder.place(path)?, entry.clone())));
            tree.to_mut()
                .extend(entries.chain([(git_folder(), Entry::Dir { mode: 0o755 })]));
        }
        if !self.borrowed_objects.is_empty() {
            tree.to_mut()
                .retain(|path, _| !self.is_borrowed_object(path));
        }
        for (path, entry) in self.borrowed_objects.iter().chain(&self.refs) {
            tree.to_mut().insert(path.clone(), entry.clone());
        }
        tree
    }

    /// The list of lenders counts too: a replay would look for them.
    fn is_borrowed_object(&self, path: &RelPath) -> bool {
        let is_list = || path.as_path() == Path::new(alternates::LIST);
        self.borrowed_objects.contains_key(path) || (!self.borrowed_objects.is_empty() && is_list())
    }

    /// What changed since the last call. After an error, the next call reports those changes too.
    pub(crate) fn changes(&mut self) -> Result<Vec<Change>> {
        self.collect(Watcher::changes)
    }

    /// As [`Self::changes`], by a scan that also finds what no event reported.
    pub(crate) fn rescan(&mut self) -> Result<Vec<Change>> {
        self.collect(Watcher::rescan)
    }

    fn collect(&mut self, look: fn(&mut Watcher) -> Result<Vec<Change>>) -> Result<Vec<Change>> {
        let mut changes = look(&mut self.files)?;
        for folder in &mut self.git_folders {
            // A watcher that failed reports its changes next time; failing here would lose those of
            // the others.
            let found = look(&mut folder.watcher).unwrap_or_default();
            if folder.hides_refs
                && found
                    .iter()
                    .any(|change| reftable::is_replaced(&change.path))
                && let Some(refs) = reftable::as_files(&folder.repository, &self.store)
            {
                changes.extend(snapshot::diff(&self.refs, &refs));
                self.refs = refs;
            }
            changes.extend(found.into_iter().filter_map(|change| {
                Some(Change {
                    path: folder.place(&change.path)?,
                    ..change
                })
            }));
            changes.sort_by(|a, b| a.path.cmp(&b.path));
        }
        changes.retain(|change| !self.is_borrowed_object(&change.path));
        Ok(changes)
    }

    /// The dependency and build folders seen so far.
    pub(crate) fn borrowed(&self) -> Vec<RelPath> {
        self.files
            .borrowed()
            .iter()
            .filter(|path| **path != git_folder())
            .cloned()
            .collect()
    }

    pub(crate) fn skipped(&self) -> &[Skipped] {
        self.files.skipped()
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.files.is_watching()
    }

    /// Follows a rewrite of stored content, so that it does not pass for a change.
    pub(crate) fn rewrite(&mut self, rewrite: impl Fn(&mut Entry)) {
        self.files.rewrite(&rewrite);
        let added = self
            .borrowed_objects
            .values_mut()
            .chain(self.refs.values_mut());
        added.for_each(&rewrite);
        self.git_folders
            .iter_mut()
            .for_each(|folder| folder.watcher.rewrite(&rewrite));
    }
}
