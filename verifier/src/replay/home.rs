//! The private home folder: what is put there, and what a run changed in it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use snapshot::{Change, Entry, RelPath, Rules, Store, Tree};

use super::{Job, Result, copy};
use sandbox::spec::Spec;
use sandbox::zones;

/// What the target of a link in [`Job::home`] begins with when it leads into the replay's own folders.
const WORKSPACE: &str = "{{@workspace}}";
const HOME: &str = "{{@home}}";

/// `tree`, with each link into the recorded `workspace` or `home` made to lead into the replay's own instead.
pub fn with_portable_links(tree: &Tree, workspace: &Path, home: &Path) -> Tree {
    retarget(
        tree.iter(),
        [(workspace, WORKSPACE.as_ref()), (home, HOME.as_ref())],
    )
}

fn retarget<'a>(
    entries: impl Iterator<Item = (&'a RelPath, &'a Entry)>,
    moves: [(&Path, &Path); 2],
) -> Tree {
    let moved = |target: &Path| {
        let (to, rest) = moves
            .iter()
            .find_map(|(from, to)| Some((to, target.strip_prefix(from).ok()?)))?;
        Some(Entry::Link {
            target: to
                .components()
                .chain(rest.components())
                .collect::<PathBuf>(),
        })
    };
    let entry = |entry: &Entry| match entry {
        Entry::Link { target } => moved(target).unwrap_or_else(|| entry.clone()),
        _ => entry.clone(),
    };
    entries
        .map(|(path, original)| (path.clone(), entry(original)))
        .collect()
}

/// Call it last: whatever went on to make files in the home could be led out of it by a stranger's link.
pub(super) fn add_links(job: &Job, store: &Store, spec: &Spec) -> Result<()> {
    let links = job
        .home
        .iter()
        .filter(|(_, entry)| matches!(entry, Entry::Link { .. }));
    let links = retarget(
        links,
        [
            (WORKSPACE.as_ref(), &spec.workspace.seen),
            (HOME.as_ref(), &spec.home.seen),
        ],
    );
    Ok(snapshot::restore(&links, store, &spec.home.host)?)
}

/// The home as a run found it, with the toolchains' links and settings.
pub(super) struct Baseline {
    tree: Tree,
    rules: Rules,
}

impl Baseline {
    pub fn take(job: &Job, store: &Store, spec: &Spec) -> Result<Self> {
        // A cache can be large, so it is not even read, unless the task has files there.
        let caches = zones::whole_home_caches().filter_map(|cache| RelPath::new(cache).ok());
        let borrowed = caches
            .filter(|cache| snapshot::below(&job.home, cache).next().is_none())
            .collect();
        let rules = Rules {
            borrowed,
            ..Rules::default()
        };
        let tree = snapshot::capture(&spec.home.host, store, &rules, |_| {})?.tree;
        Ok(Self {
            tree,
            rules: Rules {
                known_at: Some(SystemTime::now()),
                ..rules
            },
        })
    }

    /// Every process of the run must have ended.
    pub fn changes(&self, job: &Job, store: &Store, spec: &Spec) -> Result<Vec<Change>> {
        copy::reopen(&spec.home.host)?;
        Ok(without_caches(
            &job.home,
            snapshot::rescan(&spec.home.host, &self.tree, store, &self.rules)?,
        ))
    }
}

/// A file that the task was given is its own, wherever it lies.
pub(crate) fn without_caches(home: &Tree, mut changes: Vec<Change>) -> Vec<Change> {
    changes.retain(|change| {
        home.contains_key(&change.path) || !zones::is_home_cache(change.path.as_path())
    });
    changes
}
