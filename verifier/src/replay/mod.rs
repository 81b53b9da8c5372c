//! Runs scripts on private copies of a start state.

mod base;
mod borrowed;
mod clock;
mod copy;
mod environment;
mod git;
pub(crate) mod home;
mod job;
mod redirect;
mod reusable;
mod toolchains;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use common::shell::quote_bytes;
use snapshot::{Entry, RelPath, Tree};

pub use base::clear_cache;
pub use environment::IN_HOME;
pub use git::GitSettings;
pub(crate) use git::setting as git_setting;
pub use home::with_portable_links;
pub use job::{
    Attempt, Effects, End, Job, Limit, Limits, Location, Pins, Places, Reach, Run, Start,
};

use crate::cassette::player::Player;
use base::Base;
use clock::Clock;
use copy::WorkingCopy;
use redirect::Redirect;
use reusable::ReusableCopy;
use sandbox::spec::{Ending, Finished, Need, Spec};
use sandbox::view::{self, View};
use sandbox::{Context, Sandbox, Scratch};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Snapshot(snapshot::Error),
}

impl From<snapshot::Error> for Error {
    fn from(error: snapshot::Error) -> Self {
        let temp = std::env::temp_dir();
        match error {
            snapshot::Error::Io { cause, path, .. }
                if cause.kind() == ErrorKind::StorageFull
                    && view::real(&path).starts_with(view::real(&temp)) =>
            {
                Self::Sandbox(sandbox::Error::Full(temp))
            }
            other => Self::Snapshot(other),
        }
    }
}

impl common::Hint for Error {
    fn hint(&self) -> Option<String> {
        let own = if let Self::Sandbox(error) = self {
            error.hint()
        } else {
            None
        };
        own.or_else(|| Some("`skillrec doctor` checks the sandbox".into()))
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// A start state made ready for many runs, each on a fresh copy.
#[derive(Debug)]
pub struct Stage {
    sandbox: Sandbox,
    start: Start,
    view: View,
    is_large: bool,
    /// The start state on disk, where it is large and runs can be layered over it.
    base: Option<Base>,
    /// Idle copies of a large start state, for runs that cannot be layered.
    idle_copies: Mutex<Vec<ReusableCopy>>,
    /// The copies that earlier runs turned out to need, so that later ones do not start twice.
    learnt: Mutex<BTreeSet<Need>>,
    scratch: Scratch,
    /// The real time at which this was made, in nanoseconds.
    made: i64,
}

impl Stage {
    pub fn new(sandbox: &Sandbox, start: Start) -> Result<Self> {
        let (made, scratch) = (clock::real_now(), Scratch::new()?);
        let hidden: Vec<&Path> = [scratch.path()]
            .into_iter()
            .chain(start.recorded_path.as_deref())
            .collect();
        let view = View::new(sandbox, &hidden);
        let (is_large, idle_copies, learnt) = (
            base::is_large(&start.tree),
            Mutex::default(),
            Mutex::default(),
        );
        let mut stage = Self {
            sandbox: sandbox.clone(),
            start,
            view,
            is_large,
            base: None,
            idle_copies,
            learnt,
            scratch,
            made,
        };
        if is_large && sandbox.has_layers() {
            stage.base = Some(Base::unpack(
                &stage.start,
                sandbox.cache.as_deref(),
                &stage.scratch,
            )?);
        }
        Ok(stage)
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
        let mut met = lock(&self.learnt).clone();
        if !job.temp.is_empty() && !self.sandbox.kind().has_mounts() {
            met.insert(Need::Redirect);
        }
        loop {
            let need = match self.attempt(job, &tree, &met)? {
                Ok(run) => return Ok(run),
                Err(need) => need,
            };
            // A redirect changes the job's text, so one job's result must not depend on another's having needed it.
            if need != Need::Redirect {
                lock(&self.learnt).insert(need.clone());
            }
            if !met.insert(need) {
                return Err(sandbox::Error::Setup(
                    "a replay keeps asking for what it was given".into(),
                )
                .into());
            }
        }
    }

    /// Runs the job once, with the costly extras in `met`. The inner error names one more that it turned out to need.
    fn attempt(
        &self,
        job: &Job,
        tree: &Tree,
        met: &BTreeSet<Need>,
    ) -> Result<std::result::Result<Run, Need>> {
        let (run_folder, kind, store) = (
            self.scratch.subfolder()?,
            self.sandbox.kind(),
            &self.start.store,
        );
        let copy = WorkingCopy::make(
            self,
            tree,
            !met.contains(&Need::FullCopy),
            run_folder.path(),
        )?;

        let mut spec = Spec::new(
            kind,
            &self.scratch,
            run_folder.path(),
            copy.path(),
            self.view.clone(),
        )?;
        (spec.umask, spec.terminal, spec.limits) = (job.pins.umask, job.terminal, job.limits);
        (spec.trace, spec.tests_home) = (job.trace, job.tests_home);
        spec.trace_by_program = job.trace_by_program;
        spec.workspace.lower = copy.lower().map(Path::to_owned);
        spec.real_home = self.sandbox.home.clone();
        spec.recorded_path = self.start.recorded_path.clone();
        if let Some(path) = self
            .start
            .recorded_path
            .as_deref()
            .filter(|path| can_stand_at(&spec, path))
        {
            spec.workspace.seen = path.into();
        }

        let redirect = Redirect::new(
            met.contains(&Need::Redirect).then_some(&spec.temp.seen),
            store,
        );
        spec.can_redirect = !kind.has_mounts() && !met.contains(&Need::Redirect);
        snapshot::restore(
            &*redirect.tree(&job.support)?,
            store,
            &spec.read_only.host.join(environment::SUPPORT),
        )?;
        snapshot::restore(&without_links(&job.home), store, &spec.home.host)?;
        snapshot::restore(&without_links(&job.temp), store, &spec.temp.host)?;
        borrowed::lend(self, tree, met, &mut spec)?;
        environment::set_up(job, &mut spec)?;
        let player = Player::install(job, store, &mut spec)?;
        spec.write_script(&[player.prelude(), entering(job), redirect.text(&job.script)].concat())?;
        home::add_links(job, store, &spec)?;
        let home = job
            .tests_home
            .then(|| home::Baseline::take(job, store, &spec))
            .transpose()?;

        let clock = Clock::start(job, self.made, &mut spec)?;
        let started = clock.now();
        let Finished {
            mut end,
            stdout,
            stderr,
            attempts,
            mut effects,
            static_programs: unpinned,
            merged,
        } = match self.sandbox.run(&spec)? {
            Ending::Finished(finished) => finished,
            Ending::Needs(need) => return Ok(Err(need)),
        };
        let ended = clock.now();
        if spec.can_redirect && redirect::is_missed(job, &spec.temp.host, store)? {
            return Ok(Err(Need::Redirect));
        }
        // What filled the disk is not read into the store as well.
        let in_home = || {
            home.as_ref()
                .map_or(Ok(Vec::new()), |home| home.changes(job, store, &spec))
        };
        let changes = match end {
            End::Limit(Limit::Disk) => Ok(Default::default()),
            _ => copy
                .changes(merged)
                .and_then(|changes| Ok((changes, in_home()?))),
        };
        let (changes, home_changes) = match changes {
            Err(Error::Snapshot(snapshot::Error::TooLarge { .. })) => {
                end = End::Limit(Limit::Disk);
                Default::default()
            }
            other => other?,
        };
        let as_seen = |changes| {
            redirect
                .undo_in_changes(changes)
                .map(|changes| clock.as_seen(changes))
        };
        let (changes, home_changes) = (as_seen(changes)?, as_seen(home_changes)?);
        let mut notes = read_notes(&spec)?
            .into_iter()
            .map(|(name, bytes)| (name, redirect.undo(bytes)))
            .collect();
        let calls = player.finish(&mut notes);
        let temp = if met.contains(&Need::Redirect) {
            "/tmp".into()
        } else {
            spec.temp.seen
        };
        let places = Places {
            workspace: spec.workspace.seen,
            home: spec.home.seen,
            temp,
        };
        let (stdout, stderr) = (redirect.undo(stdout), redirect.undo(stderr));
        if job.trace && kind == sandbox::Kind::None {
            effects.entry(String::new()).or_default().cut_short = true;
        }
        Ok(Ok(Run {
            end,
            stdout,
            stderr,
            changes,
            home_changes,
            unpinned,
            notes,
            calls,
            attempts,
            effects,
            places,
            started,
            ended,
        }))
    }
}

/// The bash that enters the job's folder. It shares the script's first line, so that messages keep their line numbers.
fn entering(job: &Job) -> String {
    let enter = |folder: &RelPath| {
        format!(
            "cd ./{} || exit 125; unset OLDPWD; ",
            quote_bytes(folder.as_bytes())
        )
    };
    job.folder.as_ref().map(enter).unwrap_or_default()
}

/// These locks guard lists that are whole at every moment, so a panic elsewhere does them no harm.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether the copy can be mounted at `path` without covering what a replay needs.
fn can_stand_at(spec: &Spec, path: &Path) -> bool {
    let special = ["/dev", "/proc", "/sys", "/var/tmp", sandbox::spec::MOUNTS];
    let covers = view::SYSTEM
        .iter()
        .chain(&["/tmp", "/usr/bin", "/usr/lib"])
        .any(|p| Path::new(p).starts_with(path));
    // A read-only folder has no room for a new mount point.
    let has_room = path.is_dir() || !path.parent().is_some_and(|parent| spec.view.shows(parent));
    spec.kind.has_mounts()
        && !covers
        && has_room
        && view::real(path) == path
        && !path.iter().any(|name| name == "..")
        && !special.iter().any(|dir| path.starts_with(dir))
}

/// skillrec and bubblewrap go on to make things in these folders, and a stranger's link would lead them out.
fn without_links(tree: &Tree) -> Tree {
    let kept = tree
        .iter()
        .filter(|(_, entry)| !matches!(entry, Entry::Link { .. }));
    kept.map(|(path, entry)| (path.clone(), entry.clone()))
        .collect()
}

/// Regular files only, and no more of them than the limit on output.
fn read_notes(spec: &Spec) -> Result<BTreeMap<String, Vec<u8>>> {
    copy::reopen(&spec.notes.host)?;
    let (mut notes, mut room) = (BTreeMap::new(), spec.limits.output);
    for entry in fs::read_dir(&spec.notes.host)
        .doing("read a replay's notes")?
        .flatten()
    {
        let size = entry
            .metadata()
            .ok()
            .filter(|m| m.is_file() && m.len() <= room)
            .map(|m| m.len());
        if let Some((size, bytes)) =
            size.and_then(|size| Some((size, fs::read(entry.path()).ok()?)))
        {
            room -= size;
            notes.insert(entry.file_name().to_string_lossy().into_owned(), bytes);
        }
    }
    Ok(notes)
}
