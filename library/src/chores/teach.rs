//! Gives a draft the earlier instances of its task: those that were stored with it, or else those
//! in its repository.

use std::collections::HashSet;

use common::display::count;
use recorder::redact::Redactor;
use recorder::{Origin, Recording};
use snapshot::{Entry, RelPath, Store, Tree};
use synthesizer::earlier::{Earlier, EarlierCommit};

use super::checkout::Checkout;
use super::commit::{Commit, File};
use super::edit::Edit;
use super::history::History;
use super::instances::{self, Instance};
use super::lessons::{self, Lessons};
use super::{FORMAT, import, places, text};
use crate::Result;

/// A task that changes more files is no chore, and a larger file is not compared.
const MOST_CHANGED: usize = 200;
const LARGEST_COMPARED: u64 = 8 << 20;
/// In a larger repository the earlier commits are only compared, since checking them out would take
/// too long.
const MOST_CHECKED_OUT: usize = 20_000;
const MOST_FILES_NAMED: usize = 8;

/// `stored` are the instances that were imported with `recording`. The files of those that are
/// found go into `store`.
pub(crate) fn earlier(
    recording: &Recording,
    stored: Vec<Recording>,
    store: &Store,
    redactor: &Redactor,
) -> Result<Earlier> {
    let Some(start) = &recording.start else {
        return Ok(Earlier::default());
    };
    let (task, instances, recordings) = if commit_of(recording).is_some() {
        let of_one = |one| instance(one, store, |_| true);
        let instances = stored.iter().map(of_one).collect::<Result<_>>()?;
        (of_one(recording)?, instances, stored)
    } else {
        // The repository may be gone, or on another machine. The draft then does without.
        found(recording, start, store, redactor).unwrap_or_default()
    };
    let exists = |path: &str| RelPath::new(path).is_ok_and(|path| start.contains_key(&path));
    let lessons = Lessons::of(&task, &instances, exists);
    let commit = |(recording, other): (Recording, &Instance)| EarlierCommit {
        id: format!("{:.7}", other.commit.id),
        values: (lessons::pairs(&task, other).into_iter())
            .map(|(ours, theirs)| (ours.to_owned(), redactor.text(theirs)))
            .collect(),
        recording,
    };
    let hints = hints(&lessons, &task, &instances);
    Ok(Earlier {
        commits: recordings.into_iter().zip(&instances).map(commit).collect(),
        hints: hints.iter().map(|hint| redactor.text(hint)).collect(),
        varying: lessons.varying,
        changing: lessons.changing,
        fixed: lessons.fixed,
    })
}

fn commit_of(recording: &Recording) -> Option<&str> {
    match &recording.origin {
        Origin::Imported { format, digest } if format == FORMAT => Some(digest),
        _ => None,
    }
}

/// The task's changes to tracked files, the commits before it that did the same, and those as
/// recordings.
fn found(
    recording: &Recording,
    start: &Tree,
    store: &Store,
    redactor: &Redactor,
) -> Option<(Instance, Vec<Instance>, Vec<Recording>)> {
    let base = head(start, store)?;
    let is_old = |path: &RelPath| start.contains_key(path);
    let changes = recording.steps.iter().flat_map(|step| &step.changes);
    changes
        .map(|change| &change.path)
        .find(|path| is_work(path) && is_old(path))?;
    let history = History::around(&recording.workspace).ok()?;
    let tracked = history.files_at(&base).ok()?;
    let task = instance(recording, store, |path| tracked.contains(path)).ok()?;
    task.commit.files.first()?;
    let mut instances = instances::search(&history, &task, &base).ok()?;
    let mut recordings = Vec::new();
    if !instances.is_empty() && tracked.len() <= MOST_CHECKED_OUT {
        let mut checkout = Checkout::new(&history, store, redactor).ok()?;
        recordings = import::earlier(&mut checkout, &history, &task, &instances, redactor);
    }
    for Instance { commit, .. } in &mut instances {
        commit.subject = text::goal(&commit.subject, &commit.author);
    }
    Some((task, instances, recordings))
}

fn is_work(path: &RelPath) -> bool {
    !path.as_path().starts_with(".git")
}

/// The commit that was checked out in a start state.
fn head(start: &Tree, store: &Store) -> Option<String> {
    let read = |name: &str| {
        let entry = start.get(&RelPath::new(format!(".git/{name}")).ok()?)?;
        String::from_utf8(store.read(entry.hash()?).ok()?).ok()
    };
    let head = read("HEAD")?;
    let id = match head.trim().strip_prefix("ref: ") {
        Some(branch) => read(branch).or_else(|| {
            let packed = read("packed-refs")?;
            let id = |line: &str| Some(line.strip_suffix(branch)?.strip_suffix(' ')?.to_owned());
            packed.lines().find_map(id)
        })?,
        None => head,
    };
    // It is passed to git, and a recording may come from anyone.
    Some(id.trim().to_owned()).filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// What a recording changed in the files that `is_wanted`, as if it were one commit.
fn instance(
    recording: &Recording,
    store: &Store,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Instance> {
    let start = recording.start.iter().flatten();
    let folders: HashSet<String> = start
        .filter(|(path, entry)| entry.is_dir() && is_work(path))
        .map(|(path, _)| path.to_string())
        .collect();
    let mut changes = snapshot::net(recording.steps.iter().flat_map(|step| &step.changes));
    changes.retain(|change| {
        let is_file = [&change.before, &change.after]
            .into_iter()
            .flatten()
            .any(Entry::is_file);
        is_file && is_work(&change.path) && is_wanted(&change.path.to_string())
    });
    let mut instance = Instance {
        commit: Commit {
            id: commit_of(recording).unwrap_or_default().to_owned(),
            time: recording.started.as_second(),
            subject: recording.goal.clone().unwrap_or_default(),
            ..Commit::default()
        },
        ..Instance::default()
    };
    for change in changes.iter().filter(|_| changes.len() <= MOST_CHANGED) {
        let sides = [&change.before, &change.after].map(Option::as_ref);
        let [before, after] = sides.map(|entry| entry.map(|_| String::new()));
        let file = File {
            path: change.path.to_string(),
            before,
            after,
        };
        let place = places::place(&file, |folder| folders.contains(folder));
        if sides
            .into_iter()
            .flatten()
            .all(|entry| entry.size() <= LARGEST_COMPARED)
        {
            let content =
                |entry: Option<&Entry>| entry.and_then(Entry::hash).map(|hash| store.read(hash));
            let [before, after] = sides.map(|entry| content(entry).unwrap_or(Ok(Vec::new())));
            instance
                .edits
                .push(Edit::between(place.clone(), &before?, &after?));
        }
        instance.commit.files.push(file);
        instance.places.push(place);
    }
    Ok(instance)
}

/// For the brief and the report. They hold ids, values and paths, and nothing of a commit's
/// message.
fn hints(lessons: &Lessons, task: &Instance, earlier: &[Instance]) -> Vec<String> {
    let (mut hints, all) = (Vec::new(), count(earlier.len(), "earlier commit"));
    let pairs: Vec<_> = earlier
        .iter()
        .map(|other| lessons::pairs(task, other))
        .collect();
    let varied = |value: &String| {
        let theirs = pairs
            .iter()
            .filter_map(|pairs| pairs.iter().find(|(ours, _)| ours.contains(value)));
        let theirs: Vec<&str> = theirs.map(|(_, theirs)| *theirs).take(2).collect();
        format!("{} in place of {value}", theirs.join(" or "))
    };
    if !lessons.varying.is_empty() {
        let values: Vec<String> = lessons.varying.iter().map(varied).collect();
        hints.push(format!(
            "{all} did this task with other values, such as {}",
            values.join("; ")
        ));
    }
    let files = lessons.also_changed.iter().take(MOST_FILES_NAMED);
    let files: Vec<String> = files
        .map(|(path, times)| format!("{path} ({times} of {})", earlier.len()))
        .collect();
    if !files.is_empty() {
        hints.push(format!(
            "earlier commits of this task also changed files that it leaves alone: {}",
            files.join(", ")
        ));
    }
    hints
}
