//! One instance of a chore, and the earlier ones that it is compared with.

use std::collections::HashSet;

use super::commit::{Commit, DAY};
use super::edit::{self, Edit};
use super::find::Log;
use super::group::{ALIKE, Outline};
use super::history::{History, THOROUGHLY};
use crate::Result;

/// So many earlier commits are read, to find at most so many examples.
const MOST_READ: usize = 12;
const MOST_EXAMPLES: usize = 6;
/// With fewer examples, nothing tells a stray file from one that the chore has gained.
pub(super) const FEWEST_WITNESSES: usize = 2;
const NEARLY_ALL: f64 = 0.75;
/// How far back a single commit's earlier instances are sought, among the commits that touch its
/// places.
const DAYS_SEARCHED: i64 = 6 * 365;
const COMMITS_SEARCHED: usize = 1500;
const PLACES_SEARCHED: usize = 100;

#[derive(Debug, Clone, Default)]
pub(super) struct Instance {
    pub(super) commit: Commit,
    /// One for each of the commit's files.
    pub(super) places: Vec<String>,
    pub(super) edits: Vec<Edit>,
}

impl Instance {
    /// Each file's path, with its place.
    pub(super) fn files(&self) -> impl Iterator<Item = (&String, &String)> {
        let paths = self.commit.files.iter().map(|file| &file.path);
        paths.zip(&self.places)
    }

    /// The files that none of the `others` changed. One that only takes a value which the chore
    /// writes elsewhere too is a place that the chore has gained.
    pub(super) fn strays(&self, others: &[&Self]) -> Vec<String> {
        if others.len() < FEWEST_WITNESSES {
            return Vec::new();
        }
        let usual: HashSet<&String> = others.iter().flat_map(|other| &other.places).collect();
        let (own, odd): (Vec<&Edit>, Vec<&Edit>) =
            (self.edits.iter()).partition(|edit| usual.contains(&edit.place));
        let values: HashSet<&str> = own.iter().flat_map(|edit| edit.written()).collect();
        let is_other_work = |edit: &&&Edit| {
            let mut written = edit.written();
            !written.any(|value| values.iter().any(|known| is_form(value, known)))
        };
        // A file that was too large to read stays.
        let unusual: HashSet<&String> = odd
            .iter()
            .filter(is_other_work)
            .map(|it| &it.place)
            .collect();
        let strays = self.files().filter(|(_, place)| unusual.contains(place));
        strays.map(|(path, _)| path.clone()).collect()
    }

    /// Whether it left a value that it replaced elsewhere in a file that the `earlier` ones kept
    /// up to date. If they had dropped that file from the chore, the value would be gone from it.
    pub(super) fn forgot_a_file(&self, earlier: &[Self], history: &History) -> bool {
        let Some(witnesses) = earlier.get(..FEWEST_WITNESSES) else {
            return false;
        };
        let replaced = self.edits.iter().flat_map(|edit| &edit.replaced);
        let replaced: HashSet<&str> = replaced.map(String::as_str).collect();
        let is_usual = |place| witnesses.iter().all(|it| it.places.contains(place));
        let files = witnesses[0].files();
        let mut missed = files.filter(|(_, it)| !self.places.contains(it) && is_usual(*it));
        missed.any(|(path, place)| {
            let edits = witnesses[0].edits.iter().filter(|it| it.place == *place);
            let mut values = edits.flat_map(Edit::written);
            values.any(|value| replaced.contains(value) && history.has(&self.commit, path, value))
        })
    }
}

/// Whether one value holds the other, as `v1.4.0` does `1.4`. A single digit is in too many.
pub(super) fn is_form(one: &str, other: &str) -> bool {
    let holds = |long: &str, short: &str| short.len() > 2 && long.contains(short);
    one == other || holds(one, other) || holds(other, one)
}

/// Some commits of a log, with all their edits. One of which git lacks a file is left out.
pub(super) fn read(history: &History, log: &Log, wanted: &[usize]) -> Result<Vec<Instance>> {
    let mut edits = history.edits(log, wanted, THOROUGHLY)?;
    let instance = |at: &usize| {
        Some(Instance {
            edits: edits.remove(at)?,
            commit: log.commits[*at].clone(),
            places: log.places[*at].clone(),
        })
    };
    Ok(wanted.iter().filter_map(instance).collect())
}

/// Those of the `candidates` in the log that did what `latest` did, the newest first.
pub(super) fn examples(
    history: &History,
    log: &Log,
    latest: &Instance,
    candidates: &[usize],
) -> Result<Vec<Instance>> {
    let candidates = &candidates[..candidates.len().min(MOST_READ)];
    let found = read(history, log, candidates)?.into_iter();
    // An instance that does all that `latest` does, and more, shows what may have been forgotten.
    let same = found.filter(|other| {
        edit::is_same_chore(&latest.edits, &other.edits)
            || edit::share(&latest.edits, &other.edits) >= NEARLY_ALL
    });
    Ok(same.take(MOST_EXAMPLES).collect())
}

/// Looks for earlier instances among the commit `base` and its ancestors.
pub(super) fn search(history: &History, latest: &Instance, base: &str) -> Result<Vec<Instance>> {
    let since = format!(
        "--max-age={}",
        (latest.commit.time - DAYS_SEARCHED * DAY).max(0)
    );
    let most = format!("--max-count={COMMITS_SEARCHED}");
    let mut args = vec![
        "--no-merges",
        "--min-parents=1",
        "--full-diff",
        &since,
        &most,
        base,
        "--",
    ];
    for (file, place) in latest
        .commit
        .files
        .iter()
        .zip(&latest.places)
        .take(PLACES_SEARCHED)
    {
        let folder = place
            .trim_start_matches(['+', '-'])
            .split('*')
            .next()
            .filter(|it| !it.is_empty());
        args.push(match file.is_modified() {
            true => &file.path,
            false => folder.unwrap_or("."),
        });
    }
    let log = Log::new(history.log(&args)?);
    examples(history, &log, latest, &candidates(&log, latest))
}

/// The commits that changed most of the places of `latest`: the most alike kind of which there are
/// enough.
fn candidates(log: &Log, latest: &Instance) -> Vec<usize> {
    let ours = Outline::of(&latest.commit, &latest.places);
    let having = |words: f64, places: f64| -> Vec<usize> {
        let is_alike = |at: &usize| {
            let theirs = &log.outlines[*at];
            ours.places_in(theirs) >= ALIKE
                && ours.shared_words(theirs) >= words
                && ours.shared_places(theirs) >= places
        };
        (0..log.commits.len()).filter(is_alike).collect()
    };
    let kinds = [(1.0, ALIKE), (ALIKE, ALIKE), (ALIKE, 0.0), (0.0, ALIKE)];
    let mut found = kinds
        .into_iter()
        .map(|(words, places)| having(words, places));
    let enough = found.find(|found| found.len() >= FEWEST_WITNESSES);
    enough.unwrap_or_else(|| having(0.0, 0.0))
}
