//! What runs inside an agent's hook. It prints nothing, and gives up rather than keep the agent
//! waiting.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::event::{Event, EventKind};
use super::{Agent, Project, load};

/// How long a call waits for the server, as it may while the first snapshot of a large project is
/// taken.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
/// After a server has failed, no other is started for this long: each would scan the project again.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(600);
const LARGEST_PAYLOAD: u64 = 64 << 20;

/// Hands `payload` to the server of the project that it is about, if this user has connected that
/// to `agent`. `server` is the command that runs [`serve`](super::serve) for the project in its
/// folder.
///
/// Gives the name of the skill that the agent has loaded, if the payload tells of one.
pub fn run_hook(
    skillrec_home: &Path,
    agent: Agent,
    payload: impl Read,
    server: Command,
) -> Option<String> {
    let mut bytes = Vec::new();
    payload.take(LARGEST_PAYLOAD).read_to_end(&mut bytes).ok()?;
    let text = crate::import::lines::without_lone_surrogates(&String::from_utf8_lossy(&bytes));
    let payload: Value = serde_json::from_str(&text).ok()?;
    let event = Event::parse(agent, &payload);
    let cwd = match &event {
        Some(event) => &event.cwd,
        None => Path::new(payload["cwd"].as_str()?),
    };
    let project = connected_project(skillrec_home, agent, cwd)?;
    if let Some(event) = event {
        report(event, &project, server);
    }
    load::loaded_skill(agent, &payload)
}

fn connected_project(skillrec_home: &Path, agent: Agent, cwd: &Path) -> Option<Project> {
    let around = |folder: &Path| {
        let project = Project::around(skillrec_home, folder).ok()?;
        project.filter(|project| project.is_connected(agent))
    };
    let current = around(cwd);
    // The variables go on naming the main checkout after the agent has entered a worktree.
    if current.as_ref().is_some_and(|found| found.main.is_some()) {
        return current;
    }
    // A command may run in a folder outside the project in which the agent was started.
    ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"]
        .into_iter()
        .find_map(|name| around(std::env::var_os(name)?.as_ref()))
        .or(current)
        .or_else(|| around(".".as_ref()))
}

fn report(mut event: Event, project: &Project, server: Command) -> Option<()> {
    event.env = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        .collect();

    let mut stream = project
        .with_socket(|path| UnixStream::connect(path))
        .ok()
        .or_else(|| start(project, server))?;
    let is_about_a_call = matches!(
        event.kind,
        EventKind::Before { .. } | EventKind::After { .. } | EventKind::Idle
    );
    send(
        &mut stream,
        &serde_json::to_vec(&event).ok()?,
        if is_about_a_call {
            PATIENCE
        } else {
            PATIENCE / 50
        },
    )
    .ok()
}

/// Waits until the server has taken the message in, or `patience` is over.
pub(super) fn send(stream: &mut UnixStream, message: &[u8], patience: Duration) -> io::Result<()> {
    stream.set_write_timeout(Some(PATIENCE))?;
    stream.set_read_timeout(Some(patience))?;
    stream.write_all(message)?;
    stream.shutdown(std::net::Shutdown::Write)?;
    stream.read(&mut [0]).map(drop)
}

fn start(project: &Project, mut server: Command) -> Option<UnixStream> {
    let failed = project
        .failure_file()
        .metadata()
        .and_then(|found| found.modified())
        .ok();
    if failed.is_some_and(|time| time.elapsed().is_ok_and(|age| age < PAUSE_AFTER_FAILURE)) {
        return None;
    }
    // An agent ends a hook's process group, and waits until its streams are closed.
    server
        .current_dir(&project.root)
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let (mut child, began) = (server.spawn().ok()?, Instant::now());
    while began.elapsed() < PATIENCE {
        if let Ok(stream) = project.with_socket(|path| UnixStream::connect(path)) {
            return Some(stream);
        }
        // A server that found another at work ends with success.
        if child
            .try_wait()
            .ok()?
            .is_some_and(|status| !status.success())
        {
            break;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    None
}
