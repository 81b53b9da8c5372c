//! Who wrote each path, and which of those writes a later reader depends on.

use std::collections::{BTreeMap, BTreeSet};

use snapshot::{Entry, Hash};
use verifier::replay::Location;

use super::Steps;
use crate::Result;
use crate::evidence::{FileChange, GIT_FOLDER, in_git};
use crate::example::Example;
use crate::lower::staged_digest;
use crate::program::Step;
use crate::table::Role;

/// What git keeps in its folder that says nothing about the repository's state.
const GIT_BOOKKEEPING: [&str; 7] = [
    "objects",
    "logs",
    "ORIG_HEAD",
    "FETCH_HEAD",
    "COMMIT_EDITMSG",
    "AUTO_MERGE",
    "info",
];

#[derive(Debug, Clone, PartialEq)]
enum PathState {
    Absent,
    Holds(Entry),
    /// A git index with this digest.
    Staged(Hash),
    /// Only the replay saw this step write it, as with a temporary file.
    MadeBy(usize),
}

struct Write {
    step: usize,
    state: PathState,
    /// If it takes earlier writes back, how many writes remain in force.
    back_to: Option<usize>,
}

#[derive(Default)]
pub(super) struct History {
    paths: BTreeMap<Location, (PathState, Vec<Write>)>,
}

/// What a step needs of a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Content,
    Existence,
}

impl History {
    pub(super) fn new(steps: &[Step], among: &Steps, example: &Example) -> Result<Self> {
        let mut history = Self::default();
        let state = |at: &Location, entry: Option<&Entry>| -> Result<PathState> {
            Ok(staged_digest(at, entry, example.store())?
                .map(PathState::Staged)
                .or(entry.cloned().map(PathState::Holds))
                .unwrap_or(PathState::Absent))
        };
        for (&position, step) in among.iter().map(|at| (at, &steps[*at])) {
            let changed: BTreeSet<&Location> = step
                .evidence
                .changes
                .iter()
                .map(|change| &change.at)
                .collect();
            let takes_from_a_copy = history.takes_from_a_copy(step);
            let deletes = step
                .evidence
                .changes
                .iter()
                .any(|change| change.after.is_none());
            for change in step
                .evidence
                .changes
                .iter()
                .filter(|change| !is_bookkeeping(&change.at))
            {
                let before = state(&change.at, change.before.as_ref())?;
                let after = state(&change.at, change.after.as_ref())?;
                // A state that was undone counts as restored only if the step fetches it from a
                // copy, as `git stash pop` does. Running the first command again is new work.
                let may_bring_back = |write: Option<&Write>, was_undone: bool| match was_undone {
                    true => {
                        takes_from_a_copy
                            && write.is_some_and(|write| steps[write.step].key() != step.key())
                    }
                    false => takes_from_a_copy || deletes || may_restore(step, change),
                };
                history.add(&change.at, before, position, after, may_bring_back);
            }
            let is_unrecorded = |at: &&Location| {
                !changed.contains(at) && !in_git(at.path()) && !matches!(at, Location::Elsewhere(_))
            };
            let made = step
                .effects
                .replaced
                .iter()
                .chain(&step.evidence.overwrites)
                .filter(|at| !step.effects.removed.contains(at));
            for at in made.filter(is_unrecorded).collect::<BTreeSet<_>>() {
                let at_start = state(at, example.at_start(at))?;
                let now = history.now(at).unwrap_or(&at_start).clone();
                // It wrote the same bytes again, or else something that the recording did not see.
                let after = if matches!(now, PathState::Holds(_)) {
                    now
                } else {
                    PathState::MadeBy(position)
                };
                history.add(at, at_start, position, after, |_, _| false);
            }
            let is_unseen = |history: &Self, at: &Location| {
                matches!(history.now(at), Some(PathState::MadeBy(_)))
            };
            for at in step
                .effects
                .written
                .iter()
                .filter(is_unrecorded)
                .filter(|at| !step.effects.replaced.contains(at))
            {
                if is_unseen(&history, at) {
                    history.add(
                        at,
                        PathState::Absent,
                        position,
                        PathState::MadeBy(position),
                        |_, _| false,
                    );
                }
            }
            for at in step.effects.removed.iter().filter(is_unrecorded) {
                if is_unseen(&history, at) {
                    history.add(
                        at,
                        PathState::Absent,
                        position,
                        PathState::Absent,
                        |_, _| true,
                    );
                }
            }
        }
        Ok(history)
    }

    fn now(&self, at: &Location) -> Option<&PathState> {
        self.paths.get(at)?.1.last().map(|write| &write.state)
    }

    /// `may_bring_back` is asked about each earlier write of the same state, or None for the start,
    /// and is told whether a later one has undone that.
    fn add(
        &mut self,
        at: &Location,
        at_start: PathState,
        step: usize,
        state: PathState,
        may_bring_back: impl Fn(Option<&Write>, bool) -> bool,
    ) {
        let (first, writes) = self
            .paths
            .entry(at.clone())
            .or_insert_with(|| (at_start, Vec::new()));
        let mut back_to = None;
        // How many of the first writes still count. The later ones were undone, or the loop is past
        // them.
        let mut in_force = writes
            .last()
            .and_then(|write| write.back_to)
            .unwrap_or(writes.len());
        for count in (0..writes.len()).rev() {
            let write = writes[..count].last();
            let was_undone = count > in_force;
            if *write.map_or(&*first, |write| &write.state) == state
                && may_bring_back(write, was_undone)
            {
                back_to = Some(count);
                break;
            } else if !was_undone {
                in_force = write.and_then(|write| write.back_to).unwrap_or(count);
            }
        }
        writes.push(Write {
            step,
            state,
            back_to,
        });
    }

    /// Whether `step` takes what it writes from a copy that the task itself made, or from git.
    fn takes_from_a_copy(&self, step: &Step) -> bool {
        let gives = |state: &PathState| {
            let PathState::Holds(entry) = state else {
                return false;
            };
            let has_its_content =
                |change: &FileChange| change.after.as_ref().and_then(Entry::hash) == entry.hash();
            entry.is_file() && step.evidence.changes.iter().any(has_its_content)
        };
        let is_copy = |at: &Location| {
            self.paths.get(at).is_some_and(|(first, writes)| {
                *first == PathState::Absent
                    && writes.last().is_some_and(|write| gives(&write.state))
            })
        };
        let is_redirected = !step.evidence.overwrites.is_empty();
        step.effects
            .read
            .iter()
            .any(|at| in_git(at.path()) && !is_redirected || is_copy(at))
    }

    /// The step whose write of `path` must be kept for a reader at position `at`, given the steps
    /// that are `kept`.
    pub(super) fn writer(
        &self,
        path: &Location,
        at: usize,
        need: Need,
        kept: &Steps,
    ) -> Option<usize> {
        let (first, writes) = self.paths.get(path)?;
        let mut count = writes.partition_point(|write| write.step < at);
        while let Some(last) = writes[..count].last() {
            let before = writes[..count - 1]
                .last()
                .map_or(first, |write| &write.state);
            let only_alters = need == Need::Existence
                && *before != PathState::Absent
                && last.state != PathState::Absent;
            count = match last.back_to {
                // Once a write is kept, so is the one that takes it back.
                Some(back)
                    if !writes[back..count]
                        .iter()
                        .any(|write| kept.contains(&write.step)) =>
                {
                    back
                }
                _ if only_alters && !kept.contains(&last.step) => count - 1,
                _ => return Some(last.step),
            };
        }
        None
    }

    /// Every path that was written, and whether the recording saw what became of it.
    pub(super) fn paths(&self) -> impl Iterator<Item = (&Location, bool)> {
        self.paths.iter().map(|(at, (_, writes))| {
            (
                at,
                writes
                    .last()
                    .is_some_and(|write| !matches!(write.state, PathState::MadeBy(_))),
            )
        })
    }

    /// The written paths directly in `folder`.
    pub(super) fn children<'a>(
        &'a self,
        folder: &'a Location,
    ) -> impl Iterator<Item = &'a Location> {
        let below = self
            .paths
            .range(folder.clone()..)
            .map(|(at, _)| at)
            .take_while(|at| at.is_within(folder));
        below.filter(|at| at.path().parent() == Some(folder.path()))
    }

    /// Runs of steps after which a path is as it was before them.
    pub(super) fn round_trips(&self) -> BTreeSet<Steps> {
        let trips = self.paths.values().flat_map(|(_, writes)| {
            writes.iter().enumerate().filter_map(|(end, write)| {
                Some(
                    writes[write.back_to?..=end]
                        .iter()
                        .map(|write| write.step)
                        .collect(),
                )
            })
        });
        trips.collect()
    }
}

/// Whether `change`, if it brings an earlier state back, is an undoing and not the making of the
/// same result anew.
fn may_restore(step: &Step, change: &FileChange) -> bool {
    let is_altered = step.effects.read.contains(&change.at)
        || change.before.as_ref().and_then(Entry::hash)
            == change.after.as_ref().and_then(Entry::hash)
            && change.before.is_some();
    change.after.is_none() || in_git(change.at.path()) || is_altered || step.role == Role::Editor
}

pub(super) fn is_bookkeeping(at: &Location) -> bool {
    let mut inside = at
        .path()
        .iter()
        .skip_while(|name| *name != GIT_FOLDER)
        .skip(1);
    inside
        .next()
        .is_some_and(|name| GIT_BOOKKEEPING.iter().any(|own| name == *own))
}
