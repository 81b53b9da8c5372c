//! The chores of the current branch, as `suggest --commits` shows them.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;
use recorder::redact::Redactor;
use serde::Serialize;
use skill::manifest::Manifest;

use super::commit::{Commit, File};
use super::edit::{self, Edit};
use super::find::{self, Edits, Log};
use super::history::{History, QUICKLY, SHALLOW};
use super::instances::{FEWEST_WITNESSES, Instance, is_form};
use super::{name, text};
use crate::suggest::{MOST_VALUES, SAME_TASK, Suggestion};
use crate::{Library, Result};

/// Older commits than these are not read.
const MOST_COMMITS: usize = 200_000;
/// A chore is named after its latest instances, and lists so many.
const LATEST_SHOWN: usize = 7;

pub struct Survey {
    pub(super) log: Log,
    edits: Edits,
    /// The most worth a skill first.
    pub(super) chores: Vec<Named>,
    /// Why the result may be smaller than the project's history allows.
    pub warnings: Vec<String>,
}

pub(super) struct Named {
    pub(super) name: String,
    /// Places in the log, the newest first.
    pub(super) instances: Vec<usize>,
    /// The instance to import: the latest, unless that forgot a file.
    whole: usize,
    /// The library's skill for it.
    pub(super) skill: Option<String>,
}

/// What a chore has beside the fields of any suggestion.
#[derive(Debug, Serialize)]
pub struct ChoreFacts {
    /// Of the latest instance, as are the files.
    pub subject: String,
    pub files: Vec<String>,
    /// The ids of the latest instances, the newest first.
    pub commits: Vec<String>,
    /// Whether a bot did it last.
    pub bot: bool,
}

impl Survey {
    pub fn of(history: &History, library: Option<&Library>) -> Result<Self> {
        let (head, most) = (history.resolve("HEAD")?, format!("-{MOST_COMMITS}"));
        // A first commit, or a shallow clone's oldest, seems to add every file.
        let log = Log::new(history.log(&["--no-merges", "--min-parents=1", &most, &head])?);
        let files = history.files_at(&head)?;
        let groups = log.likely_groups(&files);
        let read: Vec<usize> = groups.iter().flat_map(find::sample).collect();
        let edits = history.edits(&log, &read, QUICKLY)?;
        let found = log.chores(&groups, &edits, &files);
        let mut survey = Self {
            log,
            edits,
            chores: Vec::new(),
            warnings: Vec::new(),
        };
        for chore in found {
            survey.add(chore.instances, history);
        }
        for folder in library
            .iter()
            .flat_map(|it| it.folders().unwrap_or_default())
        {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let manifest = Manifest::read(&folder).ok().flatten().unwrap_or_default();
            survey.credit(&name, &manifest);
        }
        if history.is_shallow {
            survey.warnings.push(SHALLOW.to_owned());
        }
        if 2 * survey.edits.len() < read.len() {
            let warning = "this clone lacks the files of earlier commits, so chores are told by subjects and paths alone";
            survey.warnings.push(warning.to_owned());
        }
        Ok(survey)
    }

    pub fn commits(&self) -> usize {
        self.log.commits.len()
    }

    /// At most `limit` chores, the most worth a skill first.
    pub fn suggestions(&self, redactor: &Redactor, limit: usize) -> Vec<Suggestion> {
        let chores = self.chores.iter().take(limit);
        chores.map(|chore| self.describe(chore, redactor)).collect()
    }

    fn latest(&self, instances: &[usize]) -> Vec<&Commit> {
        let latest = instances.iter().take(LATEST_SHOWN);
        latest.map(|at| &self.log.commits[*at]).collect()
    }

    fn edits_of(&self, at: usize) -> &[Edit] {
        self.edits.get(&at).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, instances: Vec<usize>, history: &History) {
        let instance = |at: &usize| Instance {
            commit: self.log.commits[*at].clone(),
            places: self.log.places[*at].clone(),
            edits: self.edits_of(*at).to_vec(),
        };
        let latest = Vec::from_iter(instances.iter().take(1 + FEWEST_WITNESSES).map(instance));
        let is_incomplete = latest[0].forgot_a_file(&latest[1..], history);
        let names = name::names(&self.latest(&instances), self.edits_of(instances[0]));
        let is_free = |name: &str| self.chores.iter().all(|other| other.name != name);
        self.chores.push(Named {
            name: name::first_free(&names, is_free),
            whole: instances[usize::from(is_incomplete)],
            instances,
            skill: None,
        });
    }

    /// Gives a skill to the chore whose files it writes. Of several, its name tells which.
    fn credit(&mut self, skill: &str, manifest: &Manifest) {
        let written = manifest.steps.iter().flat_map(|step| &step.writes);
        let written: HashSet<&String> = written.chain(&manifest.outputs).collect();
        let fit = |chore: &Named| {
            let files = self.log.commits[chore.instances[0]].files.iter();
            let files: Vec<_> = files.filter(|file| file.is_modified()).collect();
            let shared = files.iter().filter(|it| written.contains(&it.path)).count();
            let is_covered = shared as f64 >= SAME_TASK * files.len() as f64;
            let is_same = shared > 0 && (is_covered || chore.name == skill);
            let words = chore.name.split('-');
            let like_words = words.filter(|word| skill.split('-').any(|it| it == *word));
            is_same.then(|| (chore.name == skill, like_words.count(), shared))
        };
        let fits = self.chores.iter().map(fit).zip(0..self.chores.len());
        if let Some((Some(_), at)) = fits.rev().max_by_key(|(fit, _)| *fit) {
            self.chores[at].skill = Some(skill.to_owned());
        }
    }

    fn describe(&self, chore: &Named, redactor: &Redactor) -> Suggestion {
        let (name, commits) = (&chore.name, self.latest(&chore.instances));
        let latest = commits[0];
        let times = || chore.instances.iter().map(|at| self.log.commits[*at].time);
        let time = |seconds| Timestamp::from_second(seconds).ok();
        let command = |file: &File| match (&file.before, &file.after) {
            (None, _) => format!("add {}", file.path),
            (_, None) => format!("delete {}", file.path),
            _ => format!("edit {}", file.path),
        };
        let mut varies = self.varying_values(&chore.instances);
        if varies.is_empty() {
            varies.extend(varying_subjects(&commits));
        }
        for value in varies.iter_mut().flatten() {
            *value = redactor.text(value);
        }
        Suggestion {
            name: name.clone(),
            commands: latest.files.iter().map(command).collect(),
            count: chore.instances.len(),
            first: times().min().and_then(time),
            last: times().max().and_then(time),
            varies,
            skill: chore.skill.clone(),
            next: vec![
                format!(
                    "skillrec import --commit {:.12} --name {name}",
                    self.log.commits[chore.whole].id
                ),
                format!("skillrec draft {name}"),
            ],
            chore: Some(ChoreFacts {
                subject: redactor.text(&text::goal(&latest.subject, &latest.author)),
                files: latest.files.iter().map(|file| file.path.clone()).collect(),
                commits: commits.iter().map(|commit| commit.id.clone()).collect(),
                bot: latest.is_by_bot(),
            }),
        }
    }

    /// For each value that the latest instance wrote and the earlier ones did not, all of theirs,
    /// the oldest first.
    fn varying_values(&self, instances: &[usize]) -> Vec<Vec<String>> {
        let latest = self.edits_of(instances[0]);
        let mut columns: Vec<Vec<String>> = Vec::new();
        for at in instances.iter().take(MOST_VALUES).rev() {
            let pairs = edit::counterparts(latest, self.edits_of(*at));
            columns.resize(pairs.len(), Vec::new());
            for (column, (_, theirs)) in columns.iter_mut().zip(pairs) {
                column.retain(|known| Some(known.as_str()) != theirs);
                column.extend(theirs.map(str::to_owned));
            }
        }
        let mut kept: Vec<Vec<String>> = Vec::new();
        for column in columns.into_iter().filter(|it| it.len() > 1) {
            let last = |column: &[String]| column[column.len() - 1].clone();
            if !kept.iter().any(|it| is_form(&last(it), &last(&column))) {
                kept.push(column);
            }
        }
        kept.truncate(MOST_VALUES);
        kept
    }
}

/// What each subject says beside the words that most have, the oldest first.
fn varying_subjects(commits: &[&Commit]) -> Option<Vec<String>> {
    let goals = commits.iter().take(MOST_VALUES).rev();
    let goals: Vec<String> = goals
        .map(|it| text::goal(&it.subject, &it.author))
        .collect();
    let is_own = |word: &&str| {
        let has_it = |goal: &&String| goal.split(' ').any(|it| it.eq_ignore_ascii_case(word));
        2 * goals.iter().filter(has_it).count() <= goals.len()
    };
    let own = |goal: &String| Vec::from_iter(goal.split(' ').filter(is_own)).join(" ");
    let mut seen = BTreeSet::from([String::new()]);
    let column: Vec<String> =
        (goals.iter().map(own).filter(|it| seen.insert(it.clone()))).collect();
    Some(column).filter(|column| column.len() > 1)
}
