//! From commits to stored recordings.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use recorder::redact::Redactor;
use recorder::{Origin, Recording, Recordings, Step};
use snapshot::{Change, Entry, Store, Tree};
use synthesizer::Plan;

use super::checkout::Checkout;
use super::commit::Commit;
use super::find::Log;
use super::history::{History, NO_FETCH};
use super::instances::{self, Instance};
use super::survey::Survey;
use super::{name, text};
use crate::{Error, Result, Settings};

/// The `format` in the origin of such a recording. Its `digest` is the commit's id, or the range.
pub const FORMAT: &str = Origin::COMMIT;
/// Each changed file is a step of its own, so that it can be dropped, unless there are more than
/// this.
const MOST_STEPS: usize = 50;
/// A range's goal has the subjects of its first so many commits.
const MOST_SUBJECTS: usize = 4;
const LARGE_FILE_POINTER: &[u8] = b"version https://git-lfs.";

pub struct Importer<'a> {
    history: &'a History,
    settings: &'a Settings,
    recordings: Recordings,
    /// The names of the recordings that were imported from commits, by their digests.
    known: HashMap<String, String>,
}

pub struct Imported {
    /// The commit's id, or the range.
    pub source: String,
    pub recording: Recording,
    /// False if an earlier import is left as it is.
    pub is_new: bool,
    /// The number of earlier instances that were stored with it.
    pub examples: usize,
}

/// What is imported: all that changed from `base` to the instance's commit.
struct Wanted {
    base: String,
    digest: String,
    latest: Instance,
    earlier: Vec<Instance>,
}

impl<'a> Importer<'a> {
    pub fn new(history: &'a History, settings: &'a Settings) -> Result<Self> {
        let recordings = settings.recordings()?;
        let digest = |name: String| match recordings.outline(&name).ok()?.origin {
            Origin::Imported { format, digest } if format == FORMAT => Some((digest, name)),
            _ => None,
        };
        let known = recordings.names()?.into_iter().filter_map(digest).collect();
        Ok(Self {
            history,
            settings,
            recordings,
            known,
        })
    }

    /// Imports one commit, or a range `FROM..TO`.
    pub fn commit(
        &mut self,
        given: &str,
        name: Option<&str>,
        goal: Option<&str>,
    ) -> Result<Imported> {
        let (base, digest, commit) = self.span(given)?;
        if let Some(known) = self.known.get(&digest) {
            return self.earlier_import(known, &digest);
        }
        if let Some(name) = name.filter(|name| self.recordings.has(name)) {
            return Err(recorder::Error::Taken(name.to_owned()).into());
        }
        if commit.files.is_empty() {
            return Err(Error::new(format!("`{given}` changes no file")));
        }
        if commit.moves_submodule {
            return Err(Error::new(format!(
                "`{given}` changes a submodule, which no edit of a file can do"
            ))
            .hint("do that chore once under `skillrec record`"));
        }
        let log = Log::of_one(commit, &self.history.files_at(&base)?);
        let latest = self.instance(&log, 0)?;
        let earlier = instances::search(self.history, &latest, &base)?;
        let commits = Vec::from_iter([&latest].into_iter().chain(&earlier).map(|it| &it.commit));
        let free = || {
            let names = name::names(&commits, &latest.edits);
            name::first_free(&names, |name| !self.recordings.has(name))
        };
        let name = name.map_or_else(free, str::to_owned);
        let wanted = Wanted {
            base,
            digest,
            latest,
            earlier,
        };
        self.store(&wanted, name, goal)
    }

    /// Imports the best `limit` chores that the library lacks, each from its latest whole instance.
    /// `done` gets each chore's name, and what became of it.
    pub fn chores(
        &mut self,
        survey: &Survey,
        limit: usize,
        mut done: impl FnMut(&str, Result<Imported>),
    ) {
        let lacking = survey.chores.iter().filter(|chore| chore.skill.is_none());
        for chore in lacking.take(limit) {
            let imported = self.chore(&survey.log, &chore.instances, &chore.name);
            done(&chore.name, imported);
        }
    }

    fn chore(&mut self, log: &Log, instances: &[usize], name: &str) -> Result<Imported> {
        let mut ids = instances.iter().map(|at| &log.commits[*at].id);
        if let Some((digest, known)) = ids.find_map(|id| self.known.get_key_value(id)) {
            return self.earlier_import(known, digest);
        }
        let mut wanted = self.first_of(log, instances)?;
        if wanted.latest.forgot_a_file(&wanted.earlier, self.history) {
            wanted = self.first_of(log, &instances[1..])?;
        }
        let name = name::first_free(&[name.to_owned()], |name| !self.recordings.has(name));
        self.store(&wanted, name, None)
    }

    /// The first of these instances, with the others as its examples.
    fn first_of(&self, log: &Log, instances: &[usize]) -> Result<Wanted> {
        let latest = self.instance(log, instances[0])?;
        Ok(Wanted {
            base: format!("{}^", latest.commit.id),
            digest: latest.commit.id.clone(),
            earlier: instances::examples(self.history, log, &latest, &instances[1..])?,
            latest,
        })
    }

    fn instance(&self, log: &Log, at: usize) -> Result<Instance> {
        let lacking = || {
            let id = &log.commits[at].id;
            Error::new(format!("this clone lacks files of commit {id:.12}")).hint(NO_FETCH)
        };
        let mut read = instances::read(self.history, log, &[at])?;
        read.pop().ok_or_else(lacking)
    }

    fn earlier_import(&self, name: &str, digest: &str) -> Result<Imported> {
        Ok(Imported {
            source: digest.to_owned(),
            recording: Recording {
                warnings: Vec::new(),
                ..self.recordings.outline(name)?
            },
            is_new: false,
            examples: self.recordings.earlier_folders(name).len(),
        })
    }

    /// The commit before, the digest, and all that changed as one commit. A merge is what it
    /// brought to its branch.
    fn span(&self, given: &str) -> Result<(String, String, Commit)> {
        let history = self.history;
        let resolve = |name: &str| history.resolve(if name.is_empty() { "HEAD" } else { name });
        let (base, tip) = match given.split_once("...").or(given.split_once("..")) {
            Some((from, to)) => {
                let (from, tip) = (resolve(from)?, resolve(to)?);
                (history.fork_point(&from, &tip), tip)
            }
            None => {
                let tip = history.resolve(given)?;
                (history.resolve(&format!("{tip}^")).ok(), tip)
            }
        };
        let base = base.ok_or_else(|| {
            let error = Error::new(format!("`{given}` has no commit before it to start from"));
            history.hinting_at_depth(error)
        })?;
        let range = format!("{base}..{tip}");
        // A merge's own subject names a branch and its owner, and not the work.
        let own = history.log(&["--no-merges", "--reverse", &range])?;
        let mut subjects: Vec<String> = Vec::new();
        for subject in own.iter().map(|it| text::goal(&it.subject, &it.author)) {
            subjects.extend((!subjects.contains(&subject)).then_some(subject));
        }
        subjects.truncate(MOST_SUBJECTS);
        let is_one = matches!(&own[..], [only] if only.id == tip);
        let commit = Commit {
            id: tip.clone(),
            subject: subjects.join("; "),
            time: own.last().map_or(0, |last| last.time),
            ..history.difference(&base, &tip)?
        };
        Ok((base, if is_one { tip } else { range }, commit))
    }

    fn store(&mut self, wanted: &Wanted, name: String, goal: Option<&str>) -> Result<Imported> {
        let (store, redactor) = (Store::temporary()?, self.settings.redactor()?);
        let mut checkout = Checkout::new(self.history, &store, &redactor)?;
        let (start, changes) = checkout.between(&wanted.base, &wanted.latest.commit.id)?;
        refuse_large_files(&changes, &store)?;
        let strays = wanted.latest.strays(&Vec::from_iter(&wanted.earlier));
        let (odd, own) = part(changes, &strays);
        let mut steps = in_steps(own);
        steps.extend(Some(odd).filter(|odd| !odd.is_empty()));
        let commit = &wanted.latest.commit;
        let mut recording = recording(self.history, commit, start, steps, &redactor);
        if let Some(goal) = goal.filter(|goal| !goal.trim().is_empty()) {
            recording.goal = Some(redactor.request(goal));
        }
        recording.name = name;
        recording.named = true;
        recording.origin = origin(&wanted.digest);
        if !strays.is_empty() {
            let step = recording.steps.len();
            recording.warnings.push(format!(
                "step {step} is dropped, since no earlier instance changed {}; `skillrec draft {} --keep {step}` takes it back",
                strays.join(", "),
                recording.name
            ));
        }
        let earlier = earlier(
            &mut checkout,
            self.history,
            &wanted.latest,
            &wanted.earlier,
            &redactor,
        );
        recording.secrets = redactor.secrets();
        (self.recordings).save_with_earlier(&recording, &earlier, &store)?;
        if !strays.is_empty() {
            let folder = self.recordings.folder(&recording.name);
            let mut plan = Plan::load(&folder, &recording)?;
            plan.set(recording.steps.len(), false);
            plan.save(&folder)?;
        }
        (self.known).insert(wanted.digest.clone(), recording.name.clone());
        Ok(Imported {
            source: wanted.digest.clone(),
            recording,
            is_new: true,
            examples: earlier.len(),
        })
    }
}

/// The `examples` as recordings, without their stray files. They end before the first that the
/// clone lacks files of.
pub(super) fn earlier(
    checkout: &mut Checkout,
    history: &History,
    latest: &Instance,
    examples: &[Instance],
    redactor: &Redactor,
) -> Vec<Recording> {
    let of_one = |one: &Instance| {
        let id = &one.commit.id;
        let (start, changes) = checkout.between(&format!("{id}^"), id).ok()?;
        let others = examples.iter().filter(|other| other.commit.id != *id);
        let (_, own) = part(
            changes,
            &one.strays(&Vec::from_iter(others.chain([latest]))),
        );
        Some(recording(history, &one.commit, start, vec![own], redactor))
    };
    examples.iter().map_while(of_one).collect()
}

fn origin(digest: &str) -> Origin {
    Origin::Imported {
        format: FORMAT.to_owned(),
        digest: digest.to_owned(),
    }
}

fn recording(
    history: &History,
    commit: &Commit,
    start: Tree,
    steps: Vec<Vec<Change>>,
    redactor: &Redactor,
) -> Recording {
    let started = Timestamp::from_second(commit.time).unwrap_or_default();
    let step = |(changes, index)| Step {
        index,
        cwd: history.top().to_owned(),
        started: Some(started),
        changes,
        ..Step::default()
    };
    let goal = redactor.request(&text::goal(&commit.subject, &commit.author));
    Recording {
        goal: Some(goal).filter(|goal| !goal.is_empty()),
        origin: origin(&commit.id),
        workspace: history.top().to_owned(),
        home: dirs::home_dir().unwrap_or_default(),
        started,
        start: Some(start),
        // The commit's time is that of its author's own clock.
        time_zone: "UTC".to_owned(),
        umask: 0o022,
        secrets: redactor.secrets(),
        steps: steps.into_iter().zip(1..).map(step).collect(),
        ..Recording::default()
    }
}

/// The changes of the `strays` with the folders that came or went only for them, and the other
/// changes.
fn part(changes: Vec<Change>, strays: &[String]) -> (Vec<Change>, Vec<Change>) {
    let is_folder = |change: &Change| {
        let mut entries = [&change.before, &change.after].into_iter().flatten();
        entries.all(Entry::is_dir)
    };
    let is_stray = |change: &Change| {
        strays
            .iter()
            .any(|it| it.as_bytes() == change.path.as_bytes())
    };
    let own = changes.iter().filter(|it| !is_folder(it) && !is_stray(it));
    let needed: HashSet<_> = own
        .flat_map(|change| change.path.parents().chain([change.path.clone()]))
        .collect();
    changes
        .into_iter()
        .partition(|change| !needed.contains(&change.path))
}

/// What is added, deleted or moved is one step, and each edited file another.
fn in_steps(changes: Vec<Change>) -> Vec<Vec<Change>> {
    let is_edit = |change: &Change| {
        let mut entries = [&change.before, &change.after].into_iter();
        entries.all(|entry| entry.as_ref().is_some_and(Entry::is_file))
    };
    let (edits, others): (Vec<Change>, Vec<Change>) = changes.into_iter().partition(is_edit);
    let edits = edits.chunks(edits.len().div_ceil(MOST_STEPS).max(1));
    let steps = edits.map(<[Change]>::to_vec).chain([others]);
    steps.filter(|changes| !changes.is_empty()).collect()
}

/// The commit holds only a pointer to such a file, so a skill would write that in its place.
fn refuse_large_files(changes: &[Change], store: &Store) -> Result<()> {
    for change in changes {
        let small = change.after.as_ref().filter(|entry| entry.size() < 1024);
        if let Some(hash) = small.and_then(Entry::hash)
            && store.read(hash)?.starts_with(LARGE_FILE_POINTER)
        {
            return Err(Error::new(format!(
                "{} is kept in Git LFS, so the commit does not hold it",
                change.path
            ))
            .hint("do that chore once under `skillrec record`"));
        }
    }
    Ok(())
}
