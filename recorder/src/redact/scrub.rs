//! Taking a secret that was learned late out of what was stored before.
//!
//! The order keeps a recording whole at every point: store the clean content, let the caller
//! replace its log, and only then erase the old content.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;
use snapshot::{Entry, Hash, Store};

use super::Redactor;
use crate::Recording;

#[must_use = "the old content stays in the store until `finish`"]
pub struct Scrub {
    redactor: Redactor,
    store: Store,
    /// The hash and size that take the place of each old hash.
    clean: HashMap<Hash, (Hash, u64)>,
    finished: bool,
}

impl Redactor {
    /// Whether a secret was learned since the last finished [`Self::scrub`].
    pub fn is_behind(&self) -> bool {
        self.read().behind
    }

    pub fn scrub(&self, store: &Store) -> snapshot::Result<Scrub> {
        self.write().behind = false;
        let mut scrub = Scrub {
            redactor: self.clone(),
            store: store.clone(),
            clean: HashMap::new(),
            finished: false,
        };
        let filter = |content: &[u8]| self.file(Path::new(""), content);
        let rewritten = |old: Hash| {
            store
                .rewrite(&old, filter)
                .map(|new| Some((old, new?)))
                .transpose()
        };
        scrub.clean = store
            .hashes()?
            .into_par_iter()
            .filter_map(rewritten)
            .collect::<Result<_, _>>()?;
        scrub.clean.retain(|old, (new, _)| old != new);
        Ok(scrub)
    }
}

impl Scrub {
    pub fn entry(&self, entry: &mut Entry) {
        if let Entry::File { hash, size, .. } = entry
            && let Some(clean) = self.clean.get(hash)
        {
            (*hash, *size) = *clean;
        }
    }

    /// Redacts every text of `recording` again, points its files at the clean content, and updates
    /// its `secrets`.
    pub fn apply(&self, recording: &mut Recording) {
        let text = |text: &mut String| *text = self.redactor.text(text);
        let value = |(name, value): (&String, &mut String)| {
            *value = self.redactor.learn_variable(name, value)
        };
        recording
            .goal
            .iter_mut()
            .chain(&mut recording.warnings)
            .chain(
                recording
                    .conversation
                    .iter_mut()
                    .map(|message| &mut message.text),
            )
            .for_each(text);
        recording
            .git_settings
            .iter_mut()
            .map(|(_, value)| value)
            .chain([&mut recording.git_ignore])
            .for_each(text);
        recording.env.iter_mut().for_each(value);
        recording
            .start
            .iter_mut()
            .flat_map(|tree| tree.values_mut())
            .for_each(|entry| self.entry(entry));
        for step in &mut recording.steps {
            self.redactor.step(step);
            let inside = step
                .changes
                .iter_mut()
                .flat_map(|change| [&mut change.before, &mut change.after]);
            let outside = step
                .outside
                .iter_mut()
                .flat_map(|file| [&mut file.before, &mut file.after]);
            let called = step.calls.iter_mut().flat_map(|call| call.contents_mut());
            inside
                .chain(outside)
                .flatten()
                .chain(called)
                .for_each(|entry| self.entry(entry));
        }
        recording.secrets = self.redactor.secrets();
    }

    /// Erases the old content. Call it once no log on disk names that content.
    pub fn finish(mut self) -> snapshot::Result<()> {
        self.store.sync()?;
        let in_use: HashSet<&Hash> = self.clean.values().map(|(new, _)| new).collect();
        self.store.erase(
            &self
                .clean
                .keys()
                .filter(|old| !in_use.contains(old))
                .copied()
                .collect::<Vec<_>>(),
        )?;
        self.finished = true;
        Ok(())
    }
}

impl Drop for Scrub {
    /// A scrub that failed, as on a full disk, is still owed.
    fn drop(&mut self) {
        self.redactor.write().behind |= !self.finished;
    }
}
