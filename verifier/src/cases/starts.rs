//! How start states are written: the first as an archive, and each further one as its differences from that.

use snapshot::{Change, Entry, RelPath, Tree};

use super::fixture;
use super::format::{CaseFile, ItemFile};
use super::made_up::History;
use super::results::text_at;
use super::write::Writer;
use crate::Result;
use crate::outcome::{Form, text};

/// Where more binary files than this differ, they go into one archive.
const MOST_BINARY_FILES: usize = 2;

/// A start state as it is stored.
#[derive(Clone, Default)]
pub(super) struct Stored {
    /// Without a made-up repository.
    pub(super) files: Tree,
    pub(super) history: Option<History>,
}

impl Stored {
    pub(super) fn of(tree: &Tree, store: &snapshot::Store) -> Result<Self> {
        let mut files = tree.clone();
        let history = History::take_from(&mut files, store)?;
        Ok(Self {
            files: fixture(&files, store)?,
            history,
        })
    }

    pub(super) fn into_tree(mut self, store: &snapshot::Store) -> Result<Tree> {
        self.history
            .map(|history| history.add_to(&mut self.files, store))
            .transpose()?;
        Ok(self.files)
    }
}

impl Writer<'_> {
    /// Writes a case's own start state, and gives it as it will be read.
    pub(super) fn own_start(
        &self,
        file: &mut CaseFile,
        own: &Tree,
        first: Option<&Stored>,
    ) -> Result<Tree> {
        let own = Stored::of(own, self.store)?;
        match first.filter(|first| first.history.is_none() || own.history.is_some()) {
            Some(first) => {
                self.differences(file, &first.files, &own.files)?;
                file.history = own
                    .history
                    .clone()
                    .filter(|own| first.history.as_ref() != Some(own));
            }
            None => {
                file.start = Some(self.own_archive("start", &own.files)?);
                file.history.clone_from(&own.history);
            }
        }
        own.into_tree(self.store)
    }

    fn differences(&self, file: &mut CaseFile, first: &Tree, own: &Tree) -> Result<()> {
        // What lay in a folder goes with it.
        let is_implied = |change: &Change| {
            let folder = change.path.parent().filter(|_| change.after.is_none());
            folder.is_some_and(|folder| !own.get(&folder).is_some_and(Entry::is_dir))
        };
        let (mut plain, mut binary) = (Vec::new(), Vec::new());
        for change in snapshot::diff(first, own)
            .into_iter()
            .filter(|change| !is_implied(change))
        {
            let content = change
                .after
                .as_ref()
                .and_then(Entry::hash)
                .map(|hash| self.store.read(hash))
                .transpose()?;
            let is_binary = content.is_some_and(|content| !common::text::is_text(&content));
            if is_binary { &mut binary } else { &mut plain }.push(change);
        }
        if binary.len() > MOST_BINARY_FILES {
            let folders = binary.iter().flat_map(|change| change.path.parents());
            let paths = folders.chain(binary.iter().map(|change| change.path.clone()));
            let archive = paths.filter_map(|path| Some((path.clone(), own.get(&path)?.clone())));
            file.adds = Some(self.own_archive("adds", &archive.collect())?);
        } else {
            plain.append(&mut binary);
        }
        file.differs = plain
            .iter()
            .map(|change| self.difference(change, first, own))
            .collect::<Result<_>>()?;
        Ok(())
    }

    fn difference(&self, change: &Change, first: &Tree, own: &Tree) -> Result<ItemFile> {
        let mut item = match renamed_from(change, first, own) {
            Some(old) => {
                let moved = Change {
                    path: old.clone(),
                    ..change.clone()
                };
                let item = self.change(&moved, first)?;
                ItemFile {
                    was: item.diff.is_some().then(|| item.path.clone()),
                    path: text::escape_name(change.path.as_path()),
                    ..item
                }
            }
            None => self.change(change, first)?,
        };
        if let Some(Entry::File { modified, .. }) = change.after
            && modified != 0
        {
            item.modified = jiff::Timestamp::from_nanosecond(modified.into()).ok();
        }
        Ok(item)
    }

    /// What `change` leaves at its path. A text may be written as its difference from the one in `start`.
    pub(super) fn change(&self, change: &Change, start: &Tree) -> Result<ItemFile> {
        let mut item = ItemFile {
            path: text::escape_name(change.path.as_path()),
            ..ItemFile::default()
        };
        match &change.after {
            None => item.is = Form::Deleted,
            Some(Entry::Dir { mode }) => {
                (item.is, item.mode) = (Form::Folder, Some(super::write::octal(*mode)))
            }
            Some(Entry::Link { target }) => {
                (item.is, item.text) = (Form::Link, text::escape_name(target))
            }
            Some(Entry::File { hash, mode, .. }) => {
                item.mode = (*mode != 0o644).then(|| super::write::octal(*mode));
                let content = self.store.read(hash)?;
                if common::text::is_text(&content) {
                    let old = text_at(start, &item.path, self.store)?;
                    self.spell(&mut item, old.as_deref(), &text::escape(&content))?;
                } else {
                    item.from = Some(self.input(&item.path, &content)?);
                }
            }
        }
        Ok(item)
    }
}

/// Of the files that only `first` has, the one whose path is most like that of the file which `change` adds.
fn renamed_from<'a>(change: &Change, first: &'a Tree, own: &Tree) -> Option<&'a RelPath> {
    let is_new_file = change.before.is_none() && change.after.as_ref().is_some_and(Entry::is_file);
    let gone = first
        .iter()
        .filter(|(path, entry)| entry.is_file() && !own.contains_key(*path));
    let shared_end = |path: &&RelPath| {
        let pairs = path
            .as_bytes()
            .iter()
            .rev()
            .zip(change.path.as_bytes().iter().rev());
        pairs.take_while(|(one, other)| one == other).count()
    };
    is_new_file
        .then(|| gone.map(|(path, _)| path).max_by_key(shared_end))
        .flatten()
}
