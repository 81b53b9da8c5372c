//! The only way from a live shell or an agent to the disk. Whatever passes is redacted first, and
//! no failure here ends their work.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use snapshot::{Change, Entry, Progress, RelPath, Rules, Store};

use crate::cassette::{self, Call};
use crate::git::Detached;
use crate::log::{self, Appender, Record};
use crate::outside::{self, Before, Named};
use crate::recording::Amendment;
use crate::redact::{Fingerprints, Redactor};
use crate::workspace::Workspace;
use crate::{Error, Outside, Recording, Result, Step, pause};

/// More skipped files than this are counted, not listed.
const MOST_LISTED: usize = 5;

pub(crate) struct Journal {
    folder: PathBuf,
    /// Redacted, as on the disk.
    recording: Recording,
    /// `None` until the first prompt.
    log: Option<Appender>,
    store: Store,
    rules: Rules,
    watcher: Workspace,
    pub(crate) redactor: Redactor,
    /// Changes that were too slight to be a step of their own.
    carried: Vec<Change>,
    /// What the user has yet to be told.
    notices: Vec<String>,
    failing: bool,
    /// Whether the last changes could not be stored.
    owes_changes: bool,
}

impl Journal {
    /// Takes the first snapshot. `recording` is new if it has no start state.
    pub(crate) fn open(
        folder: PathBuf,
        mut recording: Recording,
        store: Store,
        skillrec_home: &Path,
        redactor: Redactor,
        progress: impl FnMut(Progress),
    ) -> Result<Self> {
        redactor.recognise(Fingerprints::load(&folder)?);
        let own = skillrec_home
            .strip_prefix(&recording.workspace)
            .ok()
            .and_then(|inside| RelPath::new(inside).ok());
        let borrowed = recording.borrowed.iter().cloned().chain(own).collect();
        let rules = Rules {
            filter: Some(redactor.filter()),
            borrowed,
            ..Rules::workspace()
        };
        // A recording of format version 1 holds the `.git` of a linked worktree as the file that it
        // is.
        let has_git_file = |start: &snapshot::Tree| {
            start
                .iter()
                .any(|(path, entry)| path.as_bytes() == b".git" && entry.is_file())
        };
        let repository = Detached::of(&recording.workspace)
            .filter(|_| !recording.start.as_ref().is_some_and(has_git_file));
        let watcher = Workspace::start(&recording.workspace, repository, &store, &rules, progress)?;
        let (log, carried) = match recording.end() {
            Some(end) => (
                Some(Appender::open(&folder)?),
                snapshot::diff(&end, &watcher.tree()),
            ),
            None => (None, Vec::new()),
        };
        recording
            .start
            .get_or_insert_with(|| watcher.tree().into_owned());
        let notices = Vec::new();
        Ok(Self {
            folder,
            recording,
            log,
            store,
            rules,
            watcher,
            redactor,
            carried,
            notices,
            failing: false,
            owes_changes: false,
        })
    }

    pub(crate) fn recording(&self) -> &Recording {
        &self.recording
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.log.is_some()
    }

    /// Writes the log whole, once `describe` has added what only the running shell could tell.
    pub(crate) fn begin(&mut self, describe: impl FnOnce(&mut Recording)) -> Result<()> {
        // What the rc files did to the workspace is part of the start state.
        if !self.has_begun() {
            let by_rc_files = self.watcher.changes()?;
            snapshot::apply(self.recording.start.get_or_insert_default(), &by_rc_files);
        }
        describe(&mut self.recording);
        redact_variables(&self.redactor, &mut self.recording.env);
        for (_, value) in &mut self.recording.git_settings {
            self.redactor.learn(value);
            *value = self.redactor.text(value);
        }
        self.recording.git_ignore = self.redactor.text(&self.recording.git_ignore);
        self.recording.goal = self
            .recording
            .goal
            .as_deref()
            .map(|goal| self.redactor.text(goal));
        self.rewrite()?;
        let skipped = self.watcher.skipped().to_vec();
        for file in skipped.iter().take(MOST_LISTED) {
            self.warn(format!(
                "{} is not in the start state: {}",
                file.path, file.why
            ));
        }
        if skipped.len() > MOST_LISTED {
            self.warn(format!(
                "{} more files are not in the start state",
                skipped.len() - MOST_LISTED
            ));
        }
        if !self.watcher.is_watching() {
            self.tell(
                "this folder cannot be watched, so each command waits for a scan; raise fs.inotify.max_user_watches",
            );
        }
        self.note_news();
        Ok(())
    }

    /// The workspace's changes since the last call. If they cannot be stored now, a later call
    /// gives them.
    pub(crate) fn changes(&mut self) -> Vec<Change> {
        let changes = self.watcher.changes();
        self.with_carried(changes)
    }

    fn with_carried(&mut self, changes: snapshot::Result<Vec<Change>>) -> Vec<Change> {
        let was_owing = std::mem::replace(&mut self.owes_changes, changes.is_err());
        let changes = changes.unwrap_or_else(|error| {
            let step = self.recording.steps.len() + 1;
            let lost = format!(
                "file changes could not be stored at step {step}, so a later step may have them"
            );
            self.fail(&error.into(), Some(lost).filter(|_| !was_owing));
            Vec::new()
        });
        match std::mem::take(&mut self.carried) {
            carried if carried.is_empty() => changes,
            carried => snapshot::net(carried.iter().chain(&changes)),
        }
    }

    /// Gives each change that has an author to that earlier step, and returns the others.
    pub(crate) fn credit(
        &mut self,
        changes: Vec<Change>,
        authors: Vec<Option<usize>>,
    ) -> Vec<Change> {
        let (mut credited, mut others) = (BTreeMap::<usize, Vec<Change>>::new(), Vec::new());
        for (change, author) in changes.into_iter().zip(authors) {
            // Each path's changes must stay in their order.
            let overlaps = |other: &Change| {
                other.path.starts_with(&change.path) || change.path.starts_with(&other.path)
            };
            let is_last = |step: &usize| {
                !self
                    .recording
                    .steps
                    .iter()
                    .skip(*step)
                    .flat_map(|later| &later.changes)
                    .any(overlaps)
            };
            match author.filter(is_last) {
                Some(step) => credited.entry(step).or_default().push(change),
                None => others.push(change),
            }
        }
        // A newly learned secret is left to the next step that is stored: the others still name the
        // old content.
        for (step, changes) in credited {
            let amendment = Amendment {
                step,
                changes,
                ..Amendment::default()
            };
            amendment.clone().apply(&mut self.recording);
            self.append(Record::Amend(amendment));
        }
        others
    }

    pub(crate) fn amend(&mut self, mut amendment: Amendment) {
        for (name, value) in &mut amendment.exported {
            *value = value
                .as_deref()
                .map(|value| self.redactor.learn_variable(name, value));
        }
        self.note_news();
        amendment.clone().apply(&mut self.recording);
        self.store_record(Record::Amend(amendment));
    }

    /// Makes a step of what changed while no command ran.
    pub(crate) fn add_changes_between(&mut self, changes: Vec<Change>, cwd: &Path) {
        if changes.iter().all(is_slight) {
            self.carried = changes;
        } else {
            self.add(Step {
                cwd: cwd.to_owned(),
                ended_in: Some(cwd.to_owned()),
                started: Some(jiff::Timestamp::now()),
                changes,
                ..Step::default()
            });
        }
    }

    /// Takes in what changed during a pause: as part of the start state where it can be, and with
    /// dummies for its text.
    pub(crate) fn add_paused_changes(&mut self, changes: Vec<Change>) {
        let written = pause::written(&changes, &self.store);
        let (earlier, later): (Vec<_>, Vec<_>) = changes
            .into_iter()
            .partition(|change| pause::could_precede(change, &self.recording.steps));
        snapshot::apply(self.recording.start.get_or_insert_default(), &earlier);
        self.carried = later;
        let hidden = written.map_err(Error::from).and_then(|written| {
            for value in written {
                self.redactor.learn_private(&value, "PAUSED");
            }
            self.rewrite()
        });
        if let Err(error) = hidden {
            let lost = "what was written during the pause may remain in the recording";
            self.fail(&error, Some(lost.into()));
        }
    }

    fn capture(&mut self, files: &BTreeSet<PathBuf>) -> BTreeMap<PathBuf, Entry> {
        let mut entries = BTreeMap::new();
        for file in files {
            match outside::capture(file, &self.store, &self.rules) {
                Ok(entry) => entries.extend(entry.map(|entry| (file.clone(), entry))),
                Err(error) => self.fail(
                    &error.into(),
                    Some(format!("{} could not be stored", file.display())),
                ),
            }
        }
        entries
    }

    /// Stores the outside files that a command names, before it runs.
    pub(crate) fn outside_before(&mut self, named: Named) -> Before {
        Before {
            entries: self.capture(&named.paths),
            named,
            time: jiff::Timestamp::now(),
        }
    }

    /// Pairs those files with what they are after the command. `now` is what its words name by
    /// then.
    pub(crate) fn outside_after(&mut self, before: Before, mut now: Named) -> Vec<Outside> {
        now.paths.extend(before.named.paths.iter().cloned());
        before.pair_with(&self.capture(&now.paths))
    }

    /// Redacts the calls of a step, and stores their content.
    pub(crate) fn store_calls(&mut self, calls: Vec<Call<Vec<u8>>>) -> Vec<Call> {
        calls
            .iter()
            .for_each(|call| cassette::redact::learn(call, &self.redactor));
        let stored = calls
            .into_iter()
            .map(|call| cassette::redact::store(call, &self.redactor, &self.store));
        stored
            .collect::<snapshot::Result<_>>()
            .unwrap_or_else(|error| {
                self.fail(
                    &error.into(),
                    Some("a step's calls to services could not be stored".into()),
                );
                Vec::new()
            })
    }

    pub(crate) fn add(&mut self, mut step: Step) {
        step.index = self.recording.steps.len() + 1;
        self.redactor.step(&mut step);
        self.note_news();
        self.recording.steps.push(step.clone());
        self.store_record(step.into());
    }

    /// Changes the stored step with this index.
    pub(crate) fn revise(&mut self, index: usize, change: impl FnOnce(&mut Step)) {
        let step = &mut self.recording.steps[index - 1];
        change(step);
        self.redactor.step(step);
        let record = Record::Revise(index, Box::new(step.clone().into()));
        self.note_news();
        self.store_record(record);
    }

    /// Makes the first `count` steps part of the start state, and erases the content that only they
    /// needed.
    pub(crate) fn forget_first(&mut self, count: usize) -> Result<()> {
        let start = self.recording.start.get_or_insert_default();
        self.recording
            .steps
            .drain(..count)
            .for_each(|step| snapshot::apply(start, &step.changes));
        (1..)
            .zip(&mut self.recording.steps)
            .for_each(|(index, step)| step.index = index);
        self.rewrite()?;
        let tree = self.watcher.tree();
        let needed: HashSet<_> = self
            .recording
            .content()
            .chain(tree.values().filter_map(Entry::hash))
            .collect();
        let mut unneeded = self.store.hashes()?;
        unneeded.retain(|hash| !needed.contains(hash));
        Ok(self.store.erase(&unneeded)?)
    }

    /// Logs what was just added to the recording, and takes a newly learned secret out of all that
    /// came before.
    fn store_record(&mut self, record: Record) {
        if !self.redactor.is_behind() {
            self.append(record);
        } else if let Err(error) = self.rewrite() {
            self.fail(
                &error,
                Some("a secret may remain in what was stored before it became known".into()),
            );
            self.append(record);
        }
    }

    pub(crate) fn set_folder(&mut self, cwd: &Path) {
        if self.recording.ended_in.as_deref() != Some(cwd) {
            self.recording.ended_in = Some(cwd.to_owned());
            self.append(Record::Folder(cwd.to_owned()));
        }
    }

    pub(crate) fn set_goal(&mut self, goal: &str) {
        let goal = self.redactor.request(goal);
        self.recording.goal = Some(goal.clone());
        self.append(Record::Goal(goal));
    }

    /// Logs the secrets and borrowed folders that are new.
    fn note_news(&mut self) {
        for secret in self.redactor.secrets() {
            if !self.recording.secrets.contains(&secret) {
                self.recording.secrets.push(secret.clone());
                self.append(Record::Secret(secret));
            }
        }
        for folder in self.watcher.borrowed() {
            if !self.recording.borrowed.contains(&folder) && !self.rules.borrowed.contains(&folder)
            {
                self.recording.borrowed.push(folder.clone());
                self.append(Record::Borrowed(folder));
            }
        }
    }

    /// Writes the whole log. That is needed again only when a value that was already stored turns
    /// out to be a secret.
    fn rewrite(&mut self) -> Result<()> {
        let scrub = self
            .redactor
            .is_behind()
            .then(|| self.redactor.scrub(&self.store))
            .transpose()?;
        if let Some(scrub) = &scrub {
            scrub.apply(&mut self.recording);
            self.watcher.rewrite(|entry| scrub.entry(entry));
            let carried = self
                .carried
                .iter_mut()
                .flat_map(|change| change.before.iter_mut().chain(&mut change.after));
            carried.for_each(|entry| scrub.entry(entry));
        }
        self.recording.secrets = self.redactor.secrets();
        log::write(&self.folder, &self.recording)?;
        self.redactor.fingerprints().save(&self.folder)?;
        self.log = Some(Appender::open(&self.folder)?);
        Ok(scrub.map_or(Ok(()), |scrub| scrub.finish())?)
    }

    fn append(&mut self, record: Record) {
        if let Some(Err(error)) = self.log.as_mut().map(|log| log.append(&record)) {
            self.fail(&error, None);
        }
    }

    /// Tells the user of the first failure; the next ones would only repeat it at every prompt.
    fn fail(&mut self, error: &Error, lost: Option<String>) {
        if !std::mem::replace(&mut self.failing, true) {
            let cause = std::error::Error::source(error)
                .map(|cause| format!(": {cause}"))
                .unwrap_or_default();
            self.tell(format!("{error}{cause}. Your shell goes on, and steps are saved as soon as that works again"));
        }
        if let Some(lost) = lost {
            self.remember(lost);
        }
    }

    /// Tells the user now, and keeps the warning with the recording.
    pub(crate) fn warn(&mut self, warning: String) {
        self.tell(&warning);
        self.remember(warning);
    }

    fn remember(&mut self, warning: String) {
        let warning = self.redactor.text(&warning);
        if !self.recording.warnings.contains(&warning) {
            self.recording.warnings.push(warning.clone());
            self.append(Record::Warning(warning));
        }
    }

    pub(crate) fn tell(&mut self, notice: impl ToString) {
        self.notices.push(notice.to_string());
    }

    pub(crate) fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Adds what changed after the last command, by a scan that also finds what no event reported.
    pub(crate) fn add_last_changes(&mut self) {
        let changes = self.watcher.rescan();
        let changes = self.with_carried(changes);
        self.add_changes_between(
            changes,
            &self
                .recording
                .ended_in
                .clone()
                .unwrap_or_else(|| self.recording.workspace.clone()),
        );
    }

    /// Writes what the disk refused so far, and waits until all would survive a power cut.
    pub(crate) fn save(&mut self) -> Result<()> {
        if !log::exists(&self.folder) {
            return Err(Error::Deleted(self.folder.clone()));
        }
        if self.owes_changes && self.recording.workspace.is_dir() {
            let changes = self.watcher.rescan()?;
            self.carried = self.with_carried(Ok(changes));
            self.add_last_changes();
        }
        if self.redactor.is_behind() {
            self.rewrite()?;
        }
        self.store.sync()?;
        self.log.as_mut().map_or(Ok(()), Appender::sync)
    }
}

/// A prompt that shows git's status refreshes the index, and an open editor writes its swap file.
pub(crate) fn is_slight(change: &Change) -> bool {
    snapshot::is_cache(&change.path) || change.path.as_path().ends_with(".git/index")
}

fn redact_variables(redactor: &Redactor, variables: &mut BTreeMap<String, String>) {
    variables
        .iter_mut()
        .for_each(|(name, value)| *value = redactor.learn_variable(name, value));
}
