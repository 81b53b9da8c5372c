//! Recording a live shell.
//!
//! `relay` carries bytes between the user and the shell. The shell's `hooks` call over a `channel`
//! at each command's start and end, `session` makes steps of those calls, and `journal` redacts and
//! stores them.

mod background;
mod calls;
mod channel;
mod console;
mod history;
mod keys;
mod launch;
mod manner;
mod marks;
mod prepare;
mod relay;
mod scope;
mod session;
pub(crate) mod surroundings;
mod terminal;
mod typist;

use std::path::{Path, PathBuf};
use std::time::Duration;

use portable_pty::CommandBuilder;
use rustix::process::Signal;
use snapshot::Progress;

use self::calls::Calls;
pub use self::calls::Services;
use self::channel::Channel;
use self::launch::Hooks;
use self::marks::{CUT, Output};
use self::prepare::{Prepared, prepare};
use self::relay::{Console, Happening, Relay};
use self::session::Session;
use self::terminal::Terminal;
pub use self::typist::{Script, probe, record_script};
use crate::journal::Journal;
use crate::recordings::Lock;
use crate::{Error, Recording, Recordings, Result};

/// How long a shell may take to reach its first prompt before the user is told, and to end before
/// it is killed.
const PATIENCE: Duration = Duration::from_secs(5);

/// What to record.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub target: Target,
    pub goal: Option<String>,
    /// The shell's program: a path, or a name on `PATH`.
    pub shell: PathBuf,
    pub workspace: PathBuf,
    pub home: PathBuf,
    pub secret_patterns: Vec<String>,
    pub services: Services,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Target {
    /// A new recording, named `recording-1` or the next that is free.
    #[default]
    Unnamed,
    New(String),
    /// An existing recording, in its own workspace and shell.
    Continue(String),
}

/// What the caller may want to show.
#[derive(Debug)]
pub enum Event<'a> {
    Snapshot(Progress),
    /// The first snapshot is done, and the shell is about to start.
    Starting(&'a Recording),
    /// Something for the user to know at once. The terminal is raw, so a line must end in CRLF.
    Notice(&'a str),
}

/// A recording whose shell has ended. Every step that the disk accepted is already there.
pub struct Finished {
    journal: Journal,
    /// Whether the terminal closed or a signal ended it, so that nobody waits for what comes next.
    pub interrupted: bool,
    _lock: Lock,
}

impl Finished {
    pub fn recording(&self) -> &Recording {
        self.journal.recording()
    }

    pub fn set_goal(&mut self, goal: &str) {
        self.journal.set_goal(goal);
    }

    /// Writes whatever the disk refused earlier. It may be tried again after an error.
    pub fn save(&mut self) -> Result<()> {
        self.journal.save()
    }
}

/// Records the shell on this process's terminal until it ends.
pub fn record(
    recordings: &Recordings,
    request: &Request,
    mut report: impl FnMut(Event),
) -> Result<Finished> {
    if std::env::var_os(launch::SESSION).is_some_and(|folder| Channel::is_open(Path::new(&folder)))
    {
        return Err(Error::Nested);
    }
    prepare::check(recordings, request)?;
    if !terminal::is_present() {
        return Err(Error::NoTerminal);
    }
    let prepared = prepare(recordings, request, &mut report)?;
    let (terminal, console) =
        Terminal::take().map_err(Error::io("set up", Path::new("the terminal")))?;
    let shell = CommandBuilder::new(&prepared.program);
    run(prepared, shell, console, Some(terminal), &mut report)
}

fn run(
    prepared: Prepared,
    mut shell: CommandBuilder,
    console: Console,
    mut terminal: Option<Terminal>,
    report: &mut dyn FnMut(Event),
) -> Result<Finished> {
    let Prepared {
        mut journal,
        places,
        program,
        cwd,
        unused,
        lock,
        folder,
        services,
    } = prepared;
    let kind = journal.recording().shell;
    let hooks = Hooks::write(folder.join("live"), kind).map_err(Error::io("write in", &folder))?;
    hooks.attach(&mut shell, &cwd);
    let is_wanted = services.shim.is_some() || services.proxy;
    let calls = is_wanted.then(|| {
        Calls::start(
            &services,
            [&places.workspace, &places.home],
            &hooks.nonce,
            &mut shell,
        )
    });
    let calls = calls.and_then(|calls| {
        calls
            .map_err(|why| journal.warn(format!("calls to services cannot be recorded: {why}")))
            .ok()
    });
    let (mut channel, tell) =
        Channel::create(&hooks.folder, &hooks.nonce).map_err(Error::io("write in", &folder))?;
    let relay = Relay::start(shell, console, &hooks.nonce, tell.clone())
        .map_err(Error::io("run", &program))?;
    if let Some(terminal) = &mut terminal {
        terminal.forward_signals(relay.master().map_err(Error::io("run", &program))?, tell);
    }
    let mut session = Session::new(&mut journal, &relay, places, calls);
    let (output, interrupted) = follow(&mut session, &relay, &mut channel, report)?;
    if let Some(terminal) = terminal.as_ref().filter(|_| interrupted) {
        terminal.reset_screen();
    }
    if !session.has_prompted() {
        return Err(Error::NoPrompt(kind));
    }
    session.close(relay.exit_code().filter(|_| !interrupted), output);
    drop(session);
    if journal.recording().steps.is_empty() {
        return Err(Error::Empty);
    }
    unused.keep();
    Ok(Finished {
        journal,
        interrupted,
        _lock: lock,
    })
}

/// Serves the hooks until the shell has gone. Gives its last output, and whether it was made to go.
fn follow(
    session: &mut Session,
    relay: &Relay,
    channel: &mut Channel,
    report: &mut dyn FnMut(Event),
) -> Result<(Output, bool)> {
    let (mut interrupted, mut warned) = (false, false);
    loop {
        match channel.next(PATIENCE) {
            Some(Happening::Message(message)) if message.is_call() => {
                let mut call = channel.call(&message);
                session.serve(&message, &mut call)?;
                // The shell still waits, so a notice cannot land in the middle of its prompt.
                session
                    .journal
                    .take_notices()
                    .iter()
                    .for_each(|notice| report(Event::Notice(notice)));
            }
            Some(Happening::Mark(ticket, output)) if ticket == CUT => session.end_output(output),
            Some(Happening::Exit(output)) => return Ok((output, interrupted)),
            Some(Happening::HangUp) => {
                interrupted = true;
                relay.signal(Signal::HUP);
            }
            None if interrupted => relay.signal(Signal::KILL),
            None if !session.has_prompted() && !std::mem::replace(&mut warned, true) => {
                report(Event::Notice(
                    "nothing is recorded until your rc files end and the prompt shows [rec]",
                ));
            }
            None | Some(Happening::Message(_) | Happening::Mark(..)) => {}
        }
    }
}
