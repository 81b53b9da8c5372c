//! Drafting several recordings side by side. Each draft is put in place as soon as it is done, so a
//! run that was stopped needs no state of its own to resume.

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use synthesizer::Report;

use super::drafter::Replace;
use super::triage::{Triage, Undrafted};
use super::{Draft, DraftOptions, Drafted, Drafter, Rejection};
use crate::{Error, Result, Settings, Shard};

/// As much as the main thread has, on which the shell parser's limit on nesting was set.
pub const STACK_BYTES: usize = 8 << 20;

/// What became of one recording.
pub struct Finished {
    pub recording: String,
    /// What was done, and the draft's name.
    pub result: Result<(DraftStatus, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DraftStatus {
    Drafted,
    UpToDate,
    Edited,
    Rejected,
}

/// The recordings of one run.
pub struct Batch<'a> {
    drafter: &'a Drafter<'a>,
    pub names: Vec<String>,
    over: Replace,
    /// The rejected drafts that are passed over, by their recording's name.
    rejected: HashMap<String, String>,
}

impl<'a> Batch<'a> {
    /// The named recordings, or all if none is named.
    pub fn new(drafter: &'a Drafter, names: Vec<String>, shard: Option<Shard>) -> Result<Self> {
        let over = match (drafter.force, names.is_empty()) {
            (false, _) => Replace::Stale,
            // Nobody means to lose every edit at once.
            (true, true) => Replace::Unedited,
            (true, false) => Replace::Anything,
        };
        let (mut names, rejected) = match names.is_empty() {
            true => (
                drafter.recordings.names()?,
                rejected_drafts(drafter.settings),
            ),
            false => (
                BTreeSet::from_iter(names).into_iter().collect(),
                HashMap::new(),
            ),
        };
        if let Some(shard) = shard {
            names = shard.select(names);
        }
        Ok(Self {
            drafter,
            names,
            over,
            rejected,
        })
    }

    /// Leaves only the recordings that are worth a draft, with the tasks that were split out of
    /// others or repeat in a journal. One whose draft was edited or rejected stays as it is.
    pub fn triage(&mut self) -> Result<Vec<Undrafted>> {
        super::journals::capture_repeats(self.drafter.settings, &self.drafter.recordings)?;
        let drafts = Draft::all(self.drafter.settings).into_iter();
        let settled = drafts.filter(|draft| draft.rejected.is_some() || !draft.edited.is_empty());
        let triage = Triage::of(
            &self.drafter.recordings,
            &settled.filter_map(|draft| draft.recording).collect(),
        )?;
        self.names = triage.drafted.into_keys().collect();
        Ok(triage.undrafted)
    }

    pub fn draft(&self, name: &str) -> Result<(DraftStatus, String)> {
        if let Some(draft) = self.rejected.get(name) {
            return Ok((DraftStatus::Rejected, draft.clone()));
        }
        // A bug that one recording meets must not cost the others.
        let draft = || {
            self.drafter
                .draft_over(name, &DraftOptions::default(), self.over, &|_| {})
        };
        let drafted = catch_unwind(AssertUnwindSafe(draft));
        Ok(
            match drafted.map_err(|_| Error::new("skillrec crashed on it, which is a bug"))?? {
                Drafted::Written(report) => (DraftStatus::Drafted, report.name),
                Drafted::UpToDate(report) => (DraftStatus::UpToDate, report.name),
                Drafted::Edited(report, _) => (DraftStatus::Edited, report.name),
            },
        )
    }

    /// Plain threads, since a rayon worker that waits for nested work would take up a further
    /// recording.
    pub fn side_by_side(
        &self,
        jobs: usize,
        work: impl Fn(&str) -> Finished + Sync,
    ) -> Result<Vec<Finished>> {
        let names = &self.names;
        let (waiting, (done, outcomes)) = (Mutex::new(names.iter()), std::sync::mpsc::channel());
        let next = || {
            waiting
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .next()
        };
        std::thread::scope(|scope| {
            (0..jobs.min(names.len())).try_for_each(|_| {
                let serve = || std::iter::from_fn(next).try_for_each(|name| done.send(work(name)));
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, serve)
                    .map(drop)
            })
        })?;
        let mut outcomes: Vec<Finished> = outcomes.try_iter().collect();
        outcomes.sort_by(|a, b| a.recording.cmp(&b.recording));
        Ok(outcomes)
    }
}

/// The rejected drafts, by their recording's name.
fn rejected_drafts(settings: &Settings) -> HashMap<String, String> {
    let by_recording = |name: String| {
        let folder = Some(settings.drafts.join(&name))
            .filter(|folder| Rejection::file_of(folder).exists())?;
        Some((Report::read(&folder).ok()??.recording, name))
    };
    settings
        .draft_names()
        .into_iter()
        .filter_map(by_recording)
        .collect()
}
