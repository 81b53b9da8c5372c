//! The process that keeps one project's journal. A hook starts it, and it ends when the agents have
//! long been idle.

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::Project;
use super::calls::Calls;
use super::event::Event;
use super::hook::{self, PATIENCE};
use crate::{Error, Result};

const LONGEST_IDLE: Duration = Duration::from_secs(30 * 60);
/// How often an idle server looks whether its project is still there.
const LOOK_EVERY: Timespec = Timespec {
    tv_sec: 1,
    tv_nsec: 0,
};
const STOP: &[u8] = b"stop";

/// Serves the hooks of `project`, unless another process does. A failure is left for `capture` to
/// show.
pub fn serve(
    project: &Project,
    secret_patterns: impl FnOnce() -> std::result::Result<Vec<String>, String>,
) -> Result<()> {
    let lock = lock_file(project)?;
    let began = Instant::now();
    while lock.try_lock().is_err() {
        // The one that holds the lock may be on its way out.
        if project
            .with_socket(|path| UnixStream::connect(path))
            .is_ok()
            || began.elapsed() > PATIENCE
        {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let _ = fs::remove_file(project.failure_file());
    // A worktree was never connected itself, and its journal must be found once it is removed.
    Project::around(&project.skillrec_home, &project.root)?
        .iter()
        .try_for_each(Project::save)?;
    let served = secret_patterns()
        .map_err(Error::NoJournal)
        .and_then(|patterns| listen(project, &patterns));
    if let Err(error) = &served {
        let _ = fs::write(project.failure_file(), common::sentence(error));
    }
    served
}

fn listen(project: &Project, secret_patterns: &[String]) -> Result<()> {
    let bind = |path: &std::path::Path| {
        let _ = fs::remove_file(path);
        UnixListener::bind(path)
    };
    // Hooks queue up here while the first snapshot is taken.
    let listener = project
        .with_socket(bind)
        .map_err(Error::io("listen in", &project.folder))?;
    let (mut calls, mut last_event) = (None::<Calls>, Instant::now());
    while last_event.elapsed() < LONGEST_IDLE && project.folder.is_dir() && project.root.is_dir() {
        if poll(
            &mut [PollFd::new(&listener, PollFlags::IN)],
            Some(&LOOK_EVERY),
        ) != Ok(1)
        {
            continue;
        }
        let (Ok((mut stream, _)), mut message) = (listener.accept(), Vec::new()) else {
            continue;
        };
        let _ = stream
            .set_read_timeout(Some(PATIENCE))
            .and_then(|()| stream.read_to_end(&mut message));
        if message == STOP {
            break;
        }
        let Ok(event) = serde_json::from_slice::<Event>(&message) else {
            continue;
        };
        if calls.is_none() || !crate::log::exists(&project.journal_folder()) {
            calls = Some(Calls::open(project, secret_patterns, &event)?);
        }
        calls.iter_mut().try_for_each(|calls| calls.take(&event))?;
        last_event = Instant::now();
    }
    drop(listener);
    calls
        .filter(|_| project.folder.is_dir())
        .map_or(Ok(()), Calls::close)
}

fn lock_file(project: &Project) -> Result<File> {
    common::atomic::make_private_folder(&project.folder)
        .and_then(|()| File::open(&project.folder))
        .map_err(Error::io("open", &project.folder))
}

/// Ends the project's server, if one runs. No other starts while the result is held.
pub(super) fn stop(project: &Project) -> Result<File> {
    let lock = lock_file(project)?;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(error)) => {
                return Err(Error::io("lock", &project.folder)(error));
            }
            Err(TryLockError::WouldBlock) => {
                let _ = project.with_socket(|path| {
                    hook::send(&mut UnixStream::connect(path)?, STOP, PATIENCE)
                });
                std::thread::sleep(Duration::from_millis(5));
            }
        }
    }
}
