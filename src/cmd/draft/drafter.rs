//! Drafts one recording into the drafts folder, and decides when a draft that is there may be replaced.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use recorder::{Recording, Recordings};
use snapshot::{Hash, Store};
use synthesizer::model::Writer;
use synthesizer::{Plan, Progress, Report, Request};
use verifier::sandbox::{Sandbox, Scratch};

use super::bulk::Shelf;
use crate::cmd::reject::redactor;
use crate::error::{Error, Result};
use crate::settings::{LibraryArgs, Settings};

/// What the user asks of one draft. All but the feedback is written to the recording's plan.
#[derive(Debug, Clone, Default, PartialEq, clap::Args)]
pub(crate) struct Wishes {
    /// What the task is for, in a sentence
    #[arg(long, value_name = "TEXT")]
    pub(crate) goal: Option<String>,
    /// Keep this step, whatever pruning finds
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub(crate) keep: Vec<usize>,
    /// Drop this step, and the files that only it made
    #[arg(long, value_name = "N", value_delimiter = ',')]
    pub(crate) drop: Vec<usize>,
    /// Do not make this generalisation
    #[arg(long, value_name = "ID")]
    pub(crate) undo: Vec<String>,
    /// Draft the next version of this skill, keeping its cases and flag names
    #[arg(long = "as", value_name = "SKILL")]
    pub(crate) as_skill: Option<String>,
    /// Have the model write the words again, with this in mind
    #[arg(long, value_name = "TEXT")]
    pub(crate) feedback: Option<String>,
}

pub(crate) enum Drafted {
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

/// What all the drafts of one run share.
pub(crate) struct Drafter<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) recordings: Recordings,
    sandbox: Sandbox,
    writer: Option<Writer>,
    /// The names that were made up for drafts of this run.
    reserved: Mutex<HashSet<String>>,
    pub(crate) force: bool,
    pub(crate) budget: Duration,
}

/// A recording, and the plan that it is to be drafted by.
struct Planned {
    recording: Recording,
    store: Store,
    plan: Plan,
    feedback: Option<String>,
    previous: Option<PathBuf>,
}

impl<'a> Drafter<'a> {
    pub(crate) fn new(settings: &'a Settings) -> Result<Self> {
        Ok(Self {
            settings,
            recordings: settings.recordings()?,
            sandbox: settings.sandbox()?,
            writer: settings.model.clone().map(Writer::new).transpose().map_err(|error| explain(error.into()))?,
            reserved: Mutex::default(),
            force: false,
            budget: Duration::from_secs(super::BUDGET_SECONDS),
        })
    }

    pub(crate) fn draft(&self, name: &str, wishes: &Wishes, progress: Progress) -> Result<Drafted> {
        self.draft_over(name, wishes, if self.force { Replace::Anything } else { Replace::Stale }, progress)
    }

    pub(super) fn draft_over(&self, name: &str, wishes: &Wishes, over: Replace, progress: Progress) -> Result<Drafted> {
        let mut planned = self.plan(name, wishes)?;
        let drafts = &self.settings.drafts;
        let chosen = self.request(&planned, &|_| false, progress).chosen_name();
        let kept = |planned: &Planned| match chosen.as_ref().map(|chosen| drafts.join(chosen)) {
            Some(folder) if folder.exists() => self.reason_to_keep(&folder, planned, over),
            _ => Ok(None),
        };
        if let Some(kept) = Shelf::hold(drafts).and_then(|_held| kept(&planned))? {
            return Ok(kept);
        }
        let is_taken = |wanted: &str| chosen.is_none() && !self.reserve(wanted, name);
        loop {
            let scratch = Scratch::new()?;
            let mut report = self.request(&planned, &is_taken, progress).draft(scratch.path()).map_err(explain)?;
            // Drafting takes a while, in which a reviewer may have edited, or another process taken the name.
            let shelf = Shelf::hold(drafts)?;
            if let Some(kept) = kept(&planned)? {
                return Ok(kept);
            } else if chosen.is_none() && drafts.join(&report.name).exists() {
                continue;
            } else if chosen.is_none() {
                planned.plan.name.clone_from(&report.name);
            }
            report.made_from = planned.digest()?;
            planned.plan.save(&self.recordings.folder(name)).map_err(explain)?;
            return Ok(Drafted::Written(shelf.install(report)?));
        }
    }

    /// Takes a name for the draft of `recording`, unless a draft, another job or another recording has it.
    fn reserve(&self, name: &str, recording: &str) -> bool {
        let is_used = self.settings.drafts.join(name).exists() || (name != recording && self.recordings.has(name));
        !is_used && self.reserved.lock().unwrap_or_else(PoisonError::into_inner).insert(name.to_owned())
    }

    pub(crate) fn prompt(&self, name: &str, wishes: &Wishes) -> Result<String> {
        let writer = self.writer.as_ref().ok_or_else(|| no_model("--show-prompt"))?;
        self.request(&self.plan(name, wishes)?, &|_| false, &|_| {}).prompt(writer).map_err(explain)
    }

    fn request<'b>(
        &'b self,
        planned: &'b Planned,
        is_taken: &'b dyn Fn(&str) -> bool,
        progress: Progress<'b>,
    ) -> Request<'b> {
        Request {
            recording: &planned.recording,
            store: &planned.store,
            plan: &planned.plan,
            sandbox: &self.sandbox,
            writer: self.writer.as_ref(),
            feedback: planned.feedback.as_deref(),
            templates: self.settings.templates.as_deref(),
            budget: self.budget,
            previous: planned.previous.as_deref(),
            is_taken,
            progress,
        }
    }

    fn plan(&self, name: &str, wishes: &Wishes) -> Result<Planned> {
        let recorded = |error: recorder::Error| error.hint().into_iter().fold(Error::from(error), Error::hint);
        let recording = self.recordings.load(name).map_err(recorded)?;
        let folder = self.recordings.folder(name);
        let mut plan = Plan::load(&folder, &recording).map_err(explain)?;
        if let Some(why) = plan.fault(&recording) {
            return Err(explain(synthesizer::Error::Plan { path: Plan::path(&folder), why }));
        }
        if wishes.feedback.is_some() && self.writer.is_none() {
            return Err(no_model("--feedback"));
        }
        wishes.drop.iter().for_each(|&step| plan.set(step, false));
        plan.keep.extend(&wishes.keep);
        plan.drop.retain(|step| !wishes.keep.contains(step) || wishes.drop.contains(step));
        plan.undo.extend(wishes.undo.iter().cloned());
        let redacted = |text: &String| redactor(self.settings).map(|redactor| redactor.text(text));
        if let Some(goal) = wishes.goal.as_ref().or(Some(&plan.goal)).filter(|goal| !goal.is_empty()) {
            plan.goal = redacted(goal)?;
        }
        if let Some(skill) = &wishes.as_skill {
            plan.name = Path::new(skill).file_name().unwrap_or_default().to_string_lossy().into_owned();
            plan.version_of = Some(self.installed(skill)?);
        }
        if let Some(why) = plan.fault(&recording) {
            return Err(Error::new(why).hint(format!("`skillrec show {name}` numbers the steps")));
        }
        let (feedback, previous) = (wishes.feedback.as_ref().map(redacted).transpose()?, plan.version_of.clone());
        Ok(Planned { store: self.recordings.store(name).map_err(recorded)?, recording, plan, feedback, previous })
    }

    /// The folder of a skill that is given by its path, or by its name in the library.
    fn installed(&self, skill: &str) -> Result<PathBuf> {
        let library = self.settings.library(&LibraryArgs::default())?.dir().to_owned();
        let mut folders = [library.join(skill), PathBuf::from(skill)].into_iter();
        let folder = folders.find(|folder| folder.join(skill::SKILL_FILE).is_file()).ok_or_else(|| {
            Error::new(format!("there is no skill `{skill}` in {}", crate::ui::path(&library)))
                .hint("give its name in the library, or the path of its folder")
        })?;
        Ok(std::path::absolute(folder)?)
    }

    fn reason_to_keep(&self, folder: &Path, planned: &Planned, over: Replace) -> Result<Option<Drafted>> {
        if over == Replace::Anything {
            return Ok(None);
        }
        let is_own = |report: &Report| report.recording == planned.recording.name || planned.previous.is_some();
        let Some(report) = Report::read(folder).map_err(explain)?.filter(is_own) else {
            let name = &planned.recording.name;
            return Err(Error::new(format!("{} is taken", crate::ui::path(folder)))
                .because(format!("it was not drafted from recording `{name}`"))
                .hint(format!(
                    "set another `name` in the recording's plan, or replace it with `skillrec draft {name} --force`"
                )));
        };
        let edited = report.edited().map_err(explain)?;
        Ok(match edited.is_empty() {
            false => Some(Drafted::Edited(report, edited)),
            true => (over == Replace::Stale && report.made_from == planned.digest()? && planned.feedback.is_none())
                .then_some(Drafted::UpToDate(report)),
        })
    }
}

impl Planned {
    /// Steps are only ever added to a recording, so its start and their number tell its state.
    fn digest(&self) -> Result<String> {
        let Recording { started, steps, goal, .. } = &self.recording;
        Ok(Hash::of(&serde_json::to_vec(&(started, steps.len(), goal, &self.plan))?).to_string())
    }
}

fn no_model(flag: &str) -> Error {
    Error::new(format!("`{flag}` needs a model, and none is set"))
        .hint("add `--model PROVIDER/NAME`, or save one with `skillrec config model PROVIDER/NAME`")
}

pub(crate) fn explain(error: synthesizer::Error) -> Error {
    match error {
        synthesizer::Error::Verifier(error) => crate::cmd::verify::explain(error),
        error => error.hint().into_iter().fold(Error::from(error), Error::hint),
    }
}
