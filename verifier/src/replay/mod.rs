//! Runs scripts on private copies of a start state.

mod copy;
mod environment;
mod job;
mod toolchains;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use jiff::Timestamp;
use snapshot::{Entry, Tree};

pub use job::{Attempt, End, Job, Limit, Limits, Pins, Places, Reach, Run, Start};

use crate::sandbox::cell::{Cell, Ending, Finished};
use crate::sandbox::view::View;
use crate::sandbox::{self, Doing, Sandbox, Scratch, platform};
use copy::WorkingCopy;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Snapshot(#[from] snapshot::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

/// A start state made ready for many runs, each on a fresh copy.
#[derive(Debug)]
pub struct Stage {
    sandbox: Sandbox,
    start: Start,
    view: View,
    scratch: Scratch,
}

impl Stage {
    pub fn new(sandbox: &Sandbox, start: Start) -> Result<Self> {
        let scratch = Scratch::new()?;
        let hidden: Vec<&Path> = [scratch.path()].into_iter().chain(start.recorded_path.as_deref()).collect();
        let view = View::new(sandbox, &hidden);
        Ok(Self { sandbox: sandbox.clone(), start, view, scratch })
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// Runs `job` on a fresh copy. When this returns, every process that it started has ended.
    ///
    /// An error means that the job could not be run; what the script does, however bad, is in the [`Run`].
    pub fn run(&self, job: &Job) -> Result<Run> {
        let mut tree = Cow::Borrowed(&self.start.tree);
        if !job.before.is_empty() {
            snapshot::apply(tree.to_mut(), &job.before);
        }
        let (room, store) = (self.scratch.room()?, &self.start.store);
        let copy = WorkingCopy::make(&self.start, &tree, room.path())?;
        let mut cell = Cell::new(self.sandbox.kind(), &self.scratch, room.path(), copy.path(), self.view.clone())?;
        (cell.umask, cell.terminal, cell.limits) = (job.pins.umask, job.terminal, job.limits);
        cell.real_home = self.sandbox.home.clone();
        cell.recorded_path = self.start.recorded_path.clone();
        cell.write_script(&job.script)?;
        snapshot::restore(&job.support, store, &cell.kit.host.join(environment::SUPPORT))?;
        snapshot::restore(&without_links(&job.home), store, &cell.home.host)?;
        snapshot::restore(&without_links(&job.temp), store, &cell.temp.host)?;
        environment::furnish(job, &mut cell)?;

        let started = Timestamp::now();
        let Ending::Finished(Finished { end, stdout, stderr, attempts, .. }) = platform::run(&cell)? else {
            return Err(sandbox::Error::Setup("a replay stopped".into()).into());
        };
        let ended = Timestamp::now();
        let (changes, notes) = (copy.changes()?, read_notes(&cell)?);
        let places = Places { workspace: cell.workspace.seen, home: cell.home.seen, temp: cell.temp.seen };
        Ok(Run { end, stdout, stderr, changes, notes, attempts, places, started, ended })
    }
}

/// skillrec and bubblewrap go on to make things in these folders, and a stranger's link would lead them out.
fn without_links(tree: &Tree) -> Tree {
    let kept = tree.iter().filter(|(_, entry)| !matches!(entry, Entry::Link { .. }));
    kept.map(|(path, entry)| (path.clone(), entry.clone())).collect()
}

/// Regular files only, and no more of them than the limit on output.
fn read_notes(cell: &Cell) -> Result<BTreeMap<String, Vec<u8>>> {
    copy::reopen(&cell.notes.host)?;
    let (mut notes, mut room) = (BTreeMap::new(), cell.limits.output);
    for entry in fs::read_dir(&cell.notes.host).doing("read a replay's notes")?.flatten() {
        let size = entry.metadata().ok().filter(|m| m.is_file() && m.len() <= room).map(|m| m.len());
        if let Some((size, bytes)) = size.and_then(|size| Some((size, fs::read(entry.path()).ok()?))) {
            room -= size;
            notes.insert(entry.file_name().to_string_lossy().into_owned(), bytes);
        }
    }
    Ok(notes)
}
