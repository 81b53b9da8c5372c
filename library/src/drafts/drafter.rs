//! Drafts one recording into the drafts folder, and decides when a draft that is there may be
//! replaced.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use recorder::Recordings;
use synthesizer::model::Writer;
use synthesizer::{Author, Progress, Report, Request, Source};
use verifier::sandbox::{Choice, Sandbox, Scratch};

use super::lock::Lock;
use super::own_report;
use super::planning::{Planned, Unreplayed};
use crate::error::{Error, Result};
use crate::settings::Settings;

/// How many times a model may answer, unless the user says.
const ROUNDS: usize = 4;

/// What the user asks of one draft. All but the feedback is written to the recording's plan.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DraftOptions {
    pub goal: Option<String>,
    pub keep: Vec<usize>,
    pub drop: Vec<usize>,
    pub undo: Vec<String>,
    /// Values that rightly stay the same.
    pub fixed: Vec<String>,
    /// Guessed values that the script is to work out by itself.
    pub confirm: Vec<String>,
    pub agent: Vec<usize>,
    /// The steps that are no longer the agent's.
    pub scripted: Vec<usize>,
    /// Further recordings of the same task.
    pub with: Vec<String>,
    /// Each a recorded value, with `=--flag` after it unless the flag is to be found.
    pub params: Vec<String>,
    pub name: Option<String>,

    /// The name or path of the skill whose next version this is.
    pub as_skill: Option<String>,
    pub feedback: Option<String>,
    /// A folder with files for the skill.
    pub propose: Option<PathBuf>,
}

pub enum Drafted {
    Written(Report),
    UpToDate(Report),
    /// Left as it is, since these files of it were edited by hand.
    Edited(Report, Vec<String>),
}

/// Which of the drafts that are there may be replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Replace {
    /// An unedited one whose recording or plan has changed.
    Stale,
    Unedited,
    Anything,
}

type Lookup<'a> = dyn Fn(&str) -> Vec<PathBuf> + Send + Sync + 'a;

/// What all the drafts of one run share.
pub struct Drafter<'a> {
    pub settings: &'a Settings,
    pub recordings: Recordings,
    sandbox: Sandbox,
    /// No sandbox works here, so recordings are drafted as if their start state were unknown, and
    /// nothing is run.
    pub(super) lacks_sandbox: bool,
    pub(super) writer: Option<Writer>,
    library: Box<Lookup<'a>>,
    /// The names that were made up for drafts of this run.
    reserved: Mutex<HashSet<String>>,
    pub force: bool,
    pub budget: Option<Duration>,
    pub rounds: Option<usize>,
    /// Once this is set, no draft is put in place any more.
    pub stopped: Arc<AtomicBool>,
    /// Once this is set, each draft is finished with what is proven so far.
    pub hurried: Arc<AtomicBool>,
}

impl<'a> Drafter<'a> {
    pub fn new(settings: &'a Settings) -> Result<Self> {
        let working = settings.sandbox_if_any()?;
        Ok(Self {
            lacks_sandbox: working.is_none(),
            settings,
            recordings: settings.recordings()?,
            sandbox: working.map_or_else(|| Sandbox::select(Choice::None, &[]), Ok)?,
            writer: settings.model.clone().map(Writer::new).transpose()?,
            library: Box::new(|name| crate::calls::with_callees(settings, name)),
            reserved: Mutex::default(),
            force: false,
            stopped: Arc::default(),
            hurried: Arc::default(),
            budget: None,
            rounds: None,
        })
    }

    pub fn draft(&self, name: &str, options: &DraftOptions, progress: Progress) -> Result<Drafted> {
        self.draft_over(
            name,
            options,
            if self.force {
                Replace::Anything
            } else {
                Replace::Stale
            },
            progress,
        )
    }

    pub(super) fn draft_over(
        &self,
        name: &str,
        options: &DraftOptions,
        over: Replace,
        progress: Progress,
    ) -> Result<Drafted> {
        let mut planned = self.plan(name, options)?;
        let drafts = &self.settings.drafts;
        let chosen = planned.source().chosen_name();
        let kept = |planned: &Planned| match chosen.as_ref().map(|chosen| drafts.join(chosen)) {
            Some(folder) if is_used(&folder) => self.reason_to_keep(&folder, planned, over),
            _ => Ok(None),
        };
        if let Some(kept) = Lock::hold(drafts).and_then(|_held| kept(&planned))? {
            return Ok(kept);
        }
        self.find_earlier(&mut planned)?;
        let is_taken = |wanted: &str| chosen.is_none() && !self.reserve(wanted, name);
        loop {
            let scratch = Scratch::new()?;
            let drafted = self
                .request(&planned, &planned.others(), &is_taken, progress)
                .draft(scratch.path());
            let (mut report, plan) = match drafted {
                Err(synthesizer::Error::Pruner(pruner::Error::OutOfTime))
                    if planned.others.is_empty() =>
                {
                    planned.recording.start = None;
                    planned.unreplayed = Some(Unreplayed::OutOfTime);
                    continue;
                }
                other => other?,
            };
            // Drafting takes a while, in which a reviewer may have edited, or another process taken
            // the name.
            let lock = Lock::hold(drafts)?;
            if self.stopped.load(Ordering::SeqCst) {
                return Err(Error::new("drafting was stopped"));
            } else if let Some(kept) = kept(&planned)? {
                return Ok(kept);
            } else if chosen.is_none() && is_used(&drafts.join(&report.name)) {
                continue;
            }
            planned.plan = plan;
            if chosen.is_none() {
                planned.plan.name.clone_from(&report.name);
            }
            // The next version of a skill may have been recorded with the present one.
            crate::calls::resolve(self.settings, &report.path, &[])?;
            report.made_from = planned.digest()?;
            report
                .notes
                .extend(super::repeats::notes(self.settings, &report.path, name));
            if self.hurried.load(Ordering::SeqCst) {
                // Left empty, so that the same command drafts it again in full.
                report.made_from.clear();
            }
            if let Some((why, cure)) = planned.unreplayed.map(|reason| reason.explained(name)) {
                // Left empty, so that the draft counts as stale once it can be replayed.
                report.made_from.clear();
                report.notes.insert(0, format!("{why}: {cure}"));
                report.verification.notes = vec![why.to_owned()];
            }
            planned.plan.save(&self.recordings.folder(name))?;
            return Ok(Drafted::Written(lock.install(report)?));
        }
    }

    /// Takes a name for the draft of `recording`, unless a draft, another job or another recording
    /// has it.
    fn reserve(&self, name: &str, recording: &str) -> bool {
        let is_taken = is_used(&self.settings.drafts.join(name))
            || (name != recording && self.recordings.has(name));
        !is_taken
            && self
                .reserved
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(name.to_owned())
    }

    pub fn prompt(&self, name: &str, options: &DraftOptions) -> Result<String> {
        let mut planned = self.plan(name, options)?;
        self.find_earlier(&mut planned)?;
        Ok(self
            .request(&planned, &planned.others(), &|_| false, &|_| {})
            .prompt()?)
    }

    fn find_earlier(&self, planned: &mut Planned) -> Result<()> {
        let stored = self.recordings.earlier(&planned.recording.name)?;
        let redactor = self.settings.redactor()?;
        redactor.resume(&planned.recording.secrets);
        // What is found in the repository now does not become a part of the recording.
        planned.store = planned.store.layered()?;
        planned.earlier =
            crate::chores::earlier(&planned.recording, stored, &planned.store, &redactor)?;
        Ok(())
    }

    fn request<'b>(
        &'b self,
        planned: &'b Planned,
        others: &'b [Source<'b>],
        is_taken: &'b dyn Fn(&str) -> bool,
        progress: Progress<'b>,
    ) -> Request<'b> {
        Request {
            source: planned.source(),
            others,
            secret_patterns: &self.settings.secret_patterns,
            sandbox: &self.sandbox,
            author: planned
                .proposed
                .as_ref()
                .map(Author::Proposer)
                .or(self.writer.as_ref().map(Author::Model))
                .unwrap_or(Author::BuiltIn),
            feedback: planned.feedback.as_deref(),
            rounds: self.rounds.unwrap_or(ROUNDS),
            earlier: &planned.earlier,
            templates: self.settings.templates.as_deref(),
            budget: self.budget,
            hurried: &self.hurried,
            previous: planned.previous.as_deref(),
            is_taken,
            library: &*self.library,
            progress,
        }
    }

    fn reason_to_keep(
        &self,
        folder: &Path,
        planned: &Planned,
        over: Replace,
    ) -> Result<Option<Drafted>> {
        let name = &planned.recording.name;
        let Some(report) = own_report(folder)? else {
            let taken = if folder.symlink_metadata().is_ok() {
                folder.to_owned()
            } else {
                Report::file_of(folder)
            };
            return Err(Error::new(format!("{} is taken", common::display::path(&taken)))
                .because("skillrec did not write it, and so never replaces it")
                .hint("move it away, choose another folder with --drafts DIR, or set another `name` in the plan"));
        };
        if over == Replace::Anything || planned.is_in_place || !folder.exists() {
            return Ok(None);
        } else if report.recording != *name && planned.previous.is_none() {
            return Err(Error::new(format!("{} is taken", common::display::path(folder)))
                .because(format!("it was not drafted from recording `{name}`"))
                .hint(format!(
                    "set another `name` in the recording's plan, or replace it with `skillrec draft {name} --force`"
                )));
        }
        let edited = report.edited()?;
        Ok(match edited.is_empty() {
            false => Some(Drafted::Edited(report, edited)),
            true => (over == Replace::Stale
                && (planned.is_adopted || report.made_from == planned.digest()?)
                && planned.feedback.is_none()
                && planned.proposed.is_none())
            .then_some(Drafted::UpToDate(report)),
        })
    }
}

/// Whether anything stands where a draft in `folder`, or its report, would go.
pub(super) fn is_used(folder: &Path) -> bool {
    [folder, &Report::file_of(folder)]
        .iter()
        .any(|path| path.symlink_metadata().is_ok())
}
