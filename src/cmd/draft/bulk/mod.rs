//! Drafting several recordings side by side. Each draft is put in place as soon as it is done, so a run that was
//! stopped needs no state of its own to resume.

mod shelf;
mod summary;

use std::collections::{BTreeSet, HashMap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use indicatif::ProgressBar;
use synthesizer::Report;

pub(super) use shelf::Shelf;

use super::drafter::Replace;
use super::{Drafted, Drafter, Wishes};
use crate::cmd::reject::Rejection;
use crate::cmd::verify::Shard;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::ui::{self, note};

/// As much as the main thread has, on which the shell parser's limit on nesting was set.
const STACK_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
#[group(id = "Bulk")]
pub(super) struct Args {
    /// How many recordings to draft at once [default: one for each processor]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// With --all, take only the I-th of every N recordings
    #[arg(long, value_name = "I/N", conflicts_with = "names")]
    shard: Option<Shard>,
}

/// What became of one recording.
struct Outcome {
    recording: String,
    /// The state, and the draft's name.
    result: Result<(State, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
enum State {
    Drafted,
    UpToDate,
    Edited,
    Rejected,
}

/// Drafts the named recordings, or all if none is named.
pub(super) fn run(drafter: &Drafter, names: Vec<String>, args: &Args, json: bool) -> Result {
    let over = match (drafter.force, names.is_empty()) {
        (false, _) => Replace::Stale,
        // Nobody means to lose every edit at once.
        (true, true) => Replace::Unedited,
        (true, false) => Replace::Anything,
    };
    let (mut names, rejected) = match names.is_empty() {
        true => (drafter.recordings.names()?, rejected_drafts(drafter.settings)),
        false => (BTreeSet::from_iter(names).into_iter().collect(), HashMap::new()),
    };
    if let Some(shard) = args.shard {
        names = shard.select(names);
    }
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let progress = Progress { bar: ui::progress("", Some(names.len() as u64)), under_way: Mutex::default() };
    let outcomes = side_by_side(&names, args.jobs.map_or(processors, usize::from), |name| {
        progress.follow(name, || match rejected.get(name) {
            Some(draft) => Ok((State::Rejected, draft.clone())),
            None => draft(drafter, name, over),
        })
    })?;
    drop(progress);
    summary::print(drafter.settings, outcomes, json)
}

/// The rejected drafts, by their recording's name.
fn rejected_drafts(settings: &Settings) -> HashMap<String, String> {
    let by_recording = |name: String| {
        let folder = Some(settings.drafts.join(&name)).filter(|folder| Rejection::file_of(folder).exists())?;
        Some((Report::read(&folder).ok()??.recording, name))
    };
    settings.draft_names().into_iter().filter_map(by_recording).collect()
}

fn draft(drafter: &Drafter, name: &str, over: Replace) -> Result<(State, String)> {
    // A bug that one recording meets must not cost the others.
    let drafted = catch_unwind(AssertUnwindSafe(|| drafter.draft_over(name, &Wishes::default(), over, &|_| {})));
    Ok(match drafted.map_err(|_| Error::new("skillrec crashed on it, which is a bug"))?? {
        Drafted::Written(report) => (State::Drafted, report.name),
        Drafted::UpToDate(report) => (State::UpToDate, report.name),
        Drafted::Edited(report, _) => (State::Edited, report.name),
    })
}

/// Plain threads, since a rayon worker that waits for nested work would take up a further recording.
fn side_by_side(names: &[String], jobs: usize, work: impl Fn(&str) -> Outcome + Sync) -> Result<Vec<Outcome>> {
    let (waiting, (done, outcomes)) = (Mutex::new(names.iter()), std::sync::mpsc::channel());
    let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    std::thread::scope(|scope| {
        (0..jobs.min(names.len())).try_for_each(|_| {
            let serve = || std::iter::from_fn(next).try_for_each(|name| done.send(work(name)));
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, serve).map(drop)
        })
    })?;
    let mut outcomes: Vec<Outcome> = outcomes.try_iter().collect();
    outcomes.sort_by(|a, b| a.recording.cmp(&b.recording));
    Ok(outcomes)
}

struct Progress {
    bar: ProgressBar,
    under_way: Mutex<Vec<String>>,
}

impl Progress {
    fn follow(&self, name: &str, work: impl FnOnce() -> Result<(State, String)>) -> Outcome {
        let shown = ui::line(name, usize::MAX);
        self.update(|under_way| under_way.push(shown.clone()));
        let result = work();
        self.update(|under_way| {
            under_way.retain(|other| *other != shown);
            self.bar.inc(1);
            // A log has no bar, and gets a line for each draft.
            if self.bar.is_hidden() && matches!(result, Ok((State::Drafted, _))) {
                note!("[{}/{}] drafted {shown}", self.bar.position(), self.bar.length().unwrap_or(0));
            }
        });
        Outcome { recording: name.to_owned(), result }
    }

    fn update(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut under_way = self.under_way.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut under_way);
        self.bar.set_message(format!("drafting {}", under_way.join(", ")));
    }
}
