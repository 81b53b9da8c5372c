//! `skillrec draft` for several recordings.

mod summary;

use std::sync::{Mutex, PoisonError};

use indicatif::ProgressBar;
use library::Shard;
use library::drafts::Drafter;
use library::drafts::bulk::{Batch, DraftStatus, Finished};

use crate::error::Result;
use crate::ui::{self, note};

#[derive(clap::Args)]
#[group(id = "Bulk")]
pub(super) struct Args {
    /// How many recordings to draft at once [default: one for each processor]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// With --all, take only the I-th of every N recordings
    #[arg(long, value_name = "I/N", conflicts_with = "names")]
    shard: Option<Shard>,
    /// With --all, take the repeats in agents' journals, split long histories into tasks, merge repeats of one task, and set one-off work aside
    #[arg(long, conflicts_with_all = ["names", "shard"])]
    triage: bool,
}

/// Drafts the named recordings, or all if none is named.
pub(super) fn run(drafter: &Drafter, names: Vec<String>, args: &Args, json: bool) -> Result {
    let mut batch = Batch::new(drafter, names, args.shard)?;
    let undrafted = if args.triage {
        batch.triage()?
    } else {
        Vec::new()
    };
    let processors = std::thread::available_parallelism().map_or(1, usize::from);
    let progress = Progress {
        bar: ui::progress("", Some(batch.names.len() as u64)),
        under_way: Mutex::default(),
    };
    let jobs = args.jobs.map_or(processors, usize::from);
    let outcomes = batch.side_by_side(jobs, |name| progress.follow(name, || batch.draft(name)))?;
    drop(progress);
    summary::print(drafter.settings, outcomes, undrafted, json)
}

struct Progress {
    bar: ProgressBar,
    under_way: Mutex<Vec<String>>,
}

impl Progress {
    fn follow(&self, name: &str, work: impl FnOnce() -> Result<(DraftStatus, String)>) -> Finished {
        let shown = ui::line(name, usize::MAX);
        self.update(|under_way| under_way.push(shown.clone()));
        let result = work();
        self.update(|under_way| {
            under_way.retain(|other| *other != shown);
            self.bar.inc(1);
            // A log has no bar, and gets a line for each draft.
            if self.bar.is_hidden() && matches!(result, Ok((DraftStatus::Drafted, _))) {
                note!(
                    "[{}/{}] drafted {shown}",
                    self.bar.position(),
                    self.bar.length().unwrap_or(0)
                );
            }
        });
        Finished {
            recording: name.to_owned(),
            result,
        }
    }

    fn update(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut under_way = self
            .under_way
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        change(&mut under_way);
        self.bar
            .set_message(format!("drafting {}", under_way.join(", ")));
    }
}
