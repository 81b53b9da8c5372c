//! Finds the chores in a history. Subjects and places only suggest groups; what a few commits of
//! the likeliest groups really changed decides.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::commit::{Commit, DAY};
use super::edit::{self, Edit};
use super::group::{self, ALIKE, FEWEST, Group, Outline};
use super::{places, text};

/// The groups whose changes are read: so many with one subject, and so many with similar ones.
const EXACT_GROUPS_READ: usize = 30;
const LOOSE_GROUPS_READ: usize = 10;
/// The latest commits that are read of a group's exact ones, and of its loose ones.
const EXACT_READ: usize = 5;
const LOOSE_READ: usize = 4;
/// A commit counts half after so many days.
const HALF_LIFE: f64 = 550.0;
/// Groups whose latest commits are so alike are one chore under two subjects.
const ONE_CHORE: f64 = 0.7;
/// What a chore is still worth if a bot does it, and the least that is shown.
const BY_BOT: f64 = 0.25;
const LEAST_WORTH: f64 = 0.03;
/// More new values than these are work for a tool, as in a lock file.
const FEW_VALUES: f64 = 5.0;

/// The commits of one branch, the newest first.
pub(super) struct Log {
    pub(super) commits: Vec<Commit>,
    pub(super) places: Vec<Vec<String>>,
    pub(super) outlines: Vec<Outline>,
}

/// What each commit that was read changed, by its place in the log. One whose files git lacks is
/// missing.
pub(super) type Edits = HashMap<usize, Vec<Edit>>;

#[derive(Debug, PartialEq)]
pub(super) struct Chore {
    /// Places in the log, the newest first.
    pub(super) instances: Vec<usize>,
    worth: f64,
}

impl Log {
    pub(super) fn new(commits: Vec<Commit>) -> Self {
        let places = places::of_history(&commits);
        Self::placed(commits, places)
    }

    /// Of one commit. `files` are those that were there before it.
    pub(super) fn of_one(commit: Commit, files: &HashSet<String>) -> Self {
        let folders: HashSet<&str> = files.iter().flat_map(|it| places::folders(it)).collect();
        let place = |file| places::place(file, |folder| folders.contains(folder));
        let places = commit.files.iter().map(place).collect();
        Self::placed(vec![commit], vec![places])
    }

    fn placed(commits: Vec<Commit>, places: Vec<Vec<String>>) -> Self {
        let outlines = (commits.iter().zip(&places))
            .map(|(commit, places)| Outline::of(commit, places))
            .collect();
        Self {
            commits,
            places,
            outlines,
        }
    }

    /// The groups that are worth reading. `files` are those that the branch has now.
    pub(super) fn likely_groups(&self, files: &HashSet<String>) -> Vec<Group> {
        let mut ranked: Vec<(f64, Group)> = Vec::new();
        for group in group::groups(&self.outlines) {
            let core = match group.exact.is_empty() {
                true => &group.loose,
                false => &group.exact,
            };
            if self.is_alive(core[0], files) {
                let has_value = !text::values(&self.commits[core[0]].subject).is_empty();
                let weight = if has_value { 1.5 } else { 1.0 };
                ranked.push((weight * self.activity(core), group));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let groups = ranked.into_iter().map(|(_, group)| group);
        let (mut loose, mut exact): (Vec<_>, Vec<_>) = groups.partition(|it| it.exact.is_empty());
        exact.truncate(EXACT_GROUPS_READ);
        loose.truncate(LOOSE_GROUPS_READ);
        exact.into_iter().chain(loose).collect()
    }

    /// The chores among `groups`, the most worth a skill first.
    pub(super) fn chores(
        &self,
        groups: &[Group],
        edits: &Edits,
        files: &HashSet<String>,
    ) -> Vec<Chore> {
        let mut merged: Vec<Vec<usize>> = Vec::new();
        for instances in groups.iter().filter_map(|it| instances(it, edits)) {
            let is_same = |known: &&mut Vec<usize>| self.is_one(known[0], instances[0], edits);
            match merged.iter_mut().find(is_same) {
                Some(known) => {
                    known.extend(instances);
                    known.sort_unstable();
                }
                None => merged.push(instances),
            }
        }
        merged.retain(|instances| self.is_alive(instances[0], files));
        let chore = |instances: Vec<usize>| Chore {
            worth: self.worth(&instances, edits),
            instances,
        };
        let mut chores: Vec<Chore> = merged.into_iter().map(chore).collect();
        chores.retain(|chore| chore.worth >= LEAST_WORTH);
        favour_variety(&mut chores, edits);
        chores
    }

    /// A chore ends when most of the files that it changed are renamed or deleted.
    fn is_alive(&self, commit: usize, files: &HashSet<String>) -> bool {
        let changed = self.commits[commit].files.iter();
        let changed = changed.filter(|file| file.is_modified());
        let (kept, gone): (Vec<_>, Vec<_>) = changed.partition(|file| files.contains(&file.path));
        gone.is_empty() || kept.len() > gone.len()
    }

    fn is_one(&self, one: usize, other: usize, edits: &Edits) -> bool {
        let (Some(ours), Some(theirs)) = (edits.get(&one), edits.get(&other)) else {
            return false;
        };
        let (one, other) = (&self.outlines[one], &self.outlines[other]);
        let was_reworded =
            one.shared_places(other) > ALIKE && edit::likeness(ours, theirs) >= ONE_CHORE;
        // One file is not enough, since all the packages of a monorepo share their lock file.
        let has_other_files = one.shared_words(other) >= 1.0 && edit::like_files(ours, theirs) > 1;
        was_reworded || has_other_files
    }

    /// High for what was done lately, and on many different days.
    fn activity(&self, instances: &[usize]) -> f64 {
        let today = self.commits[0].time / DAY;
        let weight = |day: i64| 0.5_f64.powf((today - day).max(0) as f64 / HALF_LIFE);
        let days: BTreeSet<i64> =
            (instances.iter().map(|at| self.commits[*at].time / DAY)).collect();
        let days_worked: f64 = days.iter().map(|day| weight(*day)).sum();
        let latest = days.last().map_or(0.0, |day| weight(*day));
        latest * (days_worked + (instances.len() as f64).ln_1p() / 4.0).ln_1p()
    }

    fn worth(&self, instances: &[usize], edits: &Edits) -> f64 {
        let by_hand = match self.commits[instances[0]].is_by_bot() {
            true => BY_BOT,
            false => 1.0,
        };
        let read = instances.iter().filter_map(|at| edits.get(at));
        let read: Vec<&Vec<Edit>> = read.take(EXACT_READ).collect();
        let ease = match &read[..] {
            [latest, earlier @ ..] if !earlier.is_empty() => ease(latest, earlier),
            _ => ALIKE * ALIKE,
        };
        self.activity(instances) * ease * by_hand
    }
}

/// Sorts by worth. Where a monorepo has one chore for each package, the best stands for all, and
/// the others step back.
fn favour_variety(chores: &mut [Chore], edits: &Edits) {
    let by_worth = |a: &Chore, b: &Chore| b.worth.total_cmp(&a.worth);
    chores.sort_by(by_worth);
    let mut families: Vec<(usize, f64)> = Vec::new();
    for at in 0..chores.len() {
        let of = |at: usize| edits.get(&chores[at].instances[0]);
        let is_akin = |(first, _): &&mut (usize, f64)| {
            of(at).zip(of(*first)).is_some_and(|(one, other)| {
                edit::share_anywhere(one, other).min(edit::share_anywhere(other, one)) >= ONE_CHORE
            })
        };
        match families.iter_mut().find(is_akin) {
            Some((first, members)) => {
                *members += 1.0;
                chores[*first].worth += chores[at].worth;
                chores[at].worth /= *members;
            }
            None => families.push((at, 1.0)),
        }
    }
    chores.sort_by(by_worth);
}

/// From 0 to 1: how much of the work is the same each time, and how few values it takes.
fn ease(latest: &[Edit], earlier: &[&Vec<Edit>]) -> f64 {
    let shares = earlier.iter().map(|other| edit::share(latest, other));
    let sameness = shares.sum::<f64>() / earlier.len() as f64;
    let swapped = (latest.iter().flat_map(|edit| &edit.lines)).filter(|line| line.is_swap());
    let values: HashSet<_> = swapped.flat_map(|line| &line.written).flatten().collect();
    sameness * sameness * (FEW_VALUES / values.len() as f64).min(1.0)
}

/// The commits of a group that are read.
pub(super) fn sample(group: &Group) -> impl Iterator<Item = usize> {
    let exact = group.exact.iter().take(EXACT_READ);
    exact.chain(group.loose.iter().take(LOOSE_READ)).copied()
}

/// The commits of a group that did what its latest typical one did.
fn instances(group: &Group, edits: &Edits) -> Option<Vec<usize>> {
    let mut read: Vec<usize> = sample(group).filter(|at| edits.contains_key(at)).collect();
    read.sort_unstable();
    if read.len() < FEWEST {
        return Some(group.exact.clone()).filter(|exact| !exact.is_empty());
    }
    let agrees = |one: &usize, other: &usize| edit::is_same_chore(&edits[one], &edits[other]);
    let is_typical = |one: &&usize| read.iter().filter(|it| agrees(one, it)).count() >= FEWEST;
    let latest = read.iter().find(is_typical)?;
    let mut found = Vec::new();
    for part in [&group.exact, &group.loose] {
        let (seen, unseen): (Vec<usize>, Vec<usize>) =
            part.iter().partition(|it| read.contains(it));
        let same: Vec<usize> = (seen.iter().copied().filter(|it| agrees(latest, it))).collect();
        // Those that were not read are taken to be like those that were.
        if 2 * same.len() > seen.len() {
            found.extend(unseen);
        }
        found.extend(same);
    }
    found.retain(|at| at >= latest);
    found.sort_unstable();
    Some(found).filter(|found| found.len() >= FEWEST)
}
