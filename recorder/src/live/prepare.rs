//! All that comes before the shell starts: the refusals, the name, and the first snapshot.

use std::path::{Path, PathBuf};

use snapshot::RelPath;

use super::{Event, Request, Services, Target};
use crate::journal::Journal;
use crate::outside::Places;
use crate::recordings::Lock;
use crate::redact::Redactor;
use crate::{Error, Origin, Recording, Recordings, Result, Shell};

pub(super) struct Prepared {
    pub(super) journal: Journal,
    pub(super) places: Places,
    pub(super) program: PathBuf,
    /// Where the shell starts.
    pub(super) cwd: PathBuf,
    pub(super) folder: PathBuf,
    pub(super) unused: Unused,
    pub(super) lock: Lock,
    pub(super) services: Services,
}

/// The folder of a new recording, which is deleted unless a step was recorded in it.
pub(super) struct Unused(Option<PathBuf>);

impl Unused {
    pub(super) fn keep(mut self) {
        self.0 = None;
    }
}

impl Drop for Unused {
    fn drop(&mut self) {
        // After a panic the folder may hold steps.
        if let Some(folder) = self.0.as_ref().filter(|_| !std::thread::panicking()) {
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}

/// Refuses a request that cannot work, and changes nothing.
pub(super) fn check(recordings: &Recordings, request: &Request) -> Result<()> {
    match &request.target {
        Target::Continue(name) => return recordings.existing(name).map(drop),
        Target::New(name) if recordings.has(name) => return Err(Error::Taken(name.clone())),
        Target::New(name) => crate::recordings::check_name(name)?,
        Target::Unnamed => {}
    }
    let workspace = resolved(&request.workspace);
    if resolved(&request.home).starts_with(&workspace) || workspace == Path::new("/") {
        return Err(Error::TooWide(workspace));
    }
    shell_of(request).map(drop)
}

pub(super) fn prepare(
    recordings: &Recordings,
    request: &Request,
    report: &mut dyn FnMut(Event),
) -> Result<Prepared> {
    let environment = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let (lock, recording) = match &request.target {
        Target::Continue(name) => (recordings.lock(name)?, continuable(recordings.load(name)?)?),
        Target::New(name) => (recordings.claim(name)?, fresh(name.clone(), request)?),
        Target::Unnamed => {
            claim_next(recordings).and_then(|(lock, name)| Ok((lock, fresh(name, request)?)))?
        }
    };
    let folder = recordings.folder(&recording.name);
    let unused = Unused(recording.start.is_none().then(|| folder.clone()));
    let redactor = if recording.start.is_none() {
        // A first snapshot that was interrupted left this behind.
        let _ = std::fs::remove_dir_all(folder.join("store"));
        Redactor::new(environment, &request.secret_patterns)?
    } else {
        let redactor = Redactor::new([], &request.secret_patterns)?;
        redactor.resume(&recording.secrets);
        redactor.learn_env(environment);
        redactor
    };
    let skillrec_home = resolved(recordings.root().parent().unwrap_or(recordings.root()));
    let is_same_shell = Shell::of(&request.shell) == Some(recording.shell);
    let program = if is_same_shell {
        request.shell.clone()
    } else {
        recording.shell.name().into()
    };
    let cwd = recording
        .ended_in
        .clone()
        .filter(|cwd| cwd.is_dir())
        .unwrap_or_else(|| recording.workspace.clone());
    let mut open = |recording: Recording| {
        let store = recordings.store(&recording.name)?;
        let progress = |progress| report(Event::Snapshot(progress));
        Journal::open(
            folder.clone(),
            recording,
            store,
            &skillrec_home,
            redactor.clone(),
            progress,
        )
    };
    let mut journal = match in_repository(&recording).map(&mut open) {
        None => open(recording)?,
        Some(Ok(journal)) if holds_first_folder(journal.recording()) => journal,
        Some(Ok(_) | Err(Error::Snapshot(snapshot::Error::TooLarge { .. }))) => {
            let _ = std::fs::remove_dir_all(folder.join("store"));
            let mut journal = open(recording)?;
            journal.warn(
                "the repository around this folder cannot be recorded with it, so git commands cannot be replayed"
                    .into(),
            );
            journal
        }
        Some(Err(error)) => return Err(error),
    };
    let places = Places {
        workspace: journal.recording().workspace.clone(),
        home: resolved(&request.home),
        skillrec_home,
    };
    if let Some(goal) = &request.goal {
        journal.set_goal(goal);
    }
    report(Event::Starting(journal.recording()));
    Ok(Prepared {
        journal,
        places,
        program,
        cwd,
        folder,
        unused,
        lock,
        services: request.services.clone(),
    })
}

/// A new recording in a subfolder of a repository, with the top of that repository as its
/// workspace.
fn in_repository(recording: &Recording) -> Option<Recording> {
    let top = crate::git::top_around(&recording.workspace, &recording.home)
        .filter(|_| recording.start.is_none())?;
    let began_in = RelPath::new(recording.workspace.strip_prefix(top).ok()?).ok()?;
    Some(Recording {
        workspace: top.to_owned(),
        began_in: Some(began_in),
        ..recording.clone()
    })
}

/// False if the task began inside a dependency folder, which is not copied.
fn holds_first_folder(recording: &Recording) -> bool {
    recording
        .began_in
        .as_ref()
        .zip(recording.start.as_ref())
        .is_some_and(|(folder, start)| start.contains_key(folder))
}

fn shell_of(request: &Request) -> Result<Shell> {
    Shell::of(&request.shell).ok_or_else(|| Error::UnknownShell(request.shell.clone()))
}

fn fresh(name: String, request: &Request) -> Result<Recording> {
    Ok(Recording {
        name,
        named: request.target != Target::Unnamed,
        shell: shell_of(request)?,
        workspace: request
            .workspace
            .canonicalize()
            .map_err(Error::io("open", &request.workspace))?,
        home: resolved(&request.home),
        started: jiff::Timestamp::now(),
        ..Recording::default()
    })
}

fn claim_next(recordings: &Recordings) -> Result<(Lock, String)> {
    let numbers = recordings
        .names()?
        .into_iter()
        .filter_map(|name| name.strip_prefix("recording-")?.parse().ok());
    let mut number = u64::from(numbers.max().unwrap_or(0u32));
    loop {
        number += 1;
        let name = format!("recording-{number}");
        match recordings.claim(&name) {
            Err(Error::Taken(_) | Error::Busy(_)) => {}
            claimed => return Ok((claimed?, name)),
        }
    }
}

fn continuable(recording: Recording) -> Result<Recording> {
    let why = if recording.origin != Origin::Recorded || recording.start.is_none() {
        "it was imported".to_owned()
    } else if !recording.workspace.is_dir() {
        // The PTY crate would silently start the shell in the home folder.
        format!("its workspace {} is gone", recording.workspace.display())
    } else {
        return Ok(recording);
    };
    Err(Error::NotContinuable {
        name: recording.name,
        why,
    })
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
