//! A tree with changes applied, without copying it.

use std::collections::BTreeMap;

use snapshot::{Change, Entry, RelPath, Tree};

pub(crate) struct View<'a> {
    base: &'a Tree,
    changes: BTreeMap<RelPath, Change>,
}

impl<'a> View<'a> {
    pub(crate) fn new<'c>(base: &'a Tree, changes: impl IntoIterator<Item = &'c Change>) -> Self {
        Self {
            base,
            changes: changes
                .into_iter()
                .map(|change| (change.path.clone(), change.clone()))
                .collect(),
        }
    }

    pub(crate) fn get(&self, path: &RelPath) -> Option<&Entry> {
        self.changes
            .get(path)
            .map_or_else(|| self.base.get(path), |change| change.after.as_ref())
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &RelPath> {
        let added = self
            .changes
            .keys()
            .filter(|path| !self.base.contains_key(*path));
        self.base
            .keys()
            .chain(added)
            .filter(|path| self.get(path).is_some())
    }

    pub(crate) fn changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.values()
    }

    pub(crate) fn below<'s>(&'s self, folder: &'s RelPath) -> BTreeMap<&'s RelPath, &'s Entry> {
        let changed = snapshot::below(&self.changes, folder).map(|(path, _)| path);
        let paths = snapshot::below(self.base, folder)
            .map(|(path, _)| path)
            .chain(changed);
        paths
            .filter_map(|path| Some((path, self.get(path)?)))
            .collect()
    }
}
