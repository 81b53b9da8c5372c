//! Records a shell that a script types into, for the demo and for `doctor`. The shell and its PTY
//! are real.

use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use portable_pty::CommandBuilder;
use rustix::termios::Winsize;

use super::prepare::{check, prepare};
use super::relay::Console;
use super::session::BADGE;
use super::{Finished, Request, Target};
use crate::{Error, Recordings, Result, Shell};

/// How long a prompt may take before the typist gives up and closes the terminal.
const PATIENCE: Duration = Duration::from_secs(60);

/// Commands to type, one at each prompt.
pub struct Script {
    pub commands: Vec<String>,
    /// The pause after each key, for someone who is watching.
    pub pace: Duration,
    /// Gets what the terminal shows.
    pub screen: Box<dyn Write + Send>,
}

/// Records `script` in a shell that has only `PATH` of this process's environment, and
/// `request.home` as its home.
pub fn record_script(
    recordings: &Recordings,
    request: &Request,
    script: Script,
) -> Result<Finished> {
    check(recordings, request)?;
    let prepared = prepare(recordings, request, &mut |_| {})?;
    let mut shell = CommandBuilder::new(&prepared.program);
    shell.env_clear();
    shell.env("PATH", std::env::var_os("PATH").unwrap_or_default());
    shell.env("HOME", &request.home);
    shell.env("LANG", "C.UTF-8");
    // Nothing here would answer the queries that a shell sends to a cleverer terminal.
    shell.env("TERM", "dumb");
    let (keyboard, keys) = io::pipe().map_err(Error::io("run", &request.shell))?;
    let (prompted, prompts) = mpsc::channel();
    std::thread::spawn(move || type_all(script.commands, script.pace, keys, &prompts));
    let console = Console {
        keyboard: File::from(OwnedFd::from(keyboard)),
        screen: Box::new(Watched {
            screen: script.screen,
            line: Vec::new(),
            prompted,
        }),
        size: Winsize {
            ws_row: 40,
            ws_col: 200,
            ws_xpixel: 0,
            ws_ypixel: 0,
        },
        modes: None,
    };
    let mut finished = super::run(prepared, shell, console, None, &mut |_| {})?;
    finished.save()?;
    Ok(finished)
}

fn type_all(
    commands: Vec<String>,
    pace: Duration,
    mut keys: PipeWriter,
    prompts: &Receiver<()>,
) -> Option<()> {
    for command in commands.into_iter().chain(["exit".to_owned()]) {
        prompts.recv_timeout(PATIENCE).ok()?;
        for key in command.bytes().chain([b'\r']) {
            std::thread::sleep(pace);
            keys.write_all(&[key]).ok()?;
        }
    }
    // Closing the keyboard would hang up on a shell that is still on its way out.
    while prompts.recv_timeout(PATIENCE).is_ok() {}
    None
}

/// A screen that reports each line with a prompt on it.
struct Watched {
    screen: Box<dyn Write + Send>,
    line: Vec<u8>,
    prompted: Sender<()>,
}

impl Write for Watched {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let badge = format!("[{BADGE}]");
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let has_prompt = |line: &[u8]| memchr::memmem::find(line, badge.as_bytes()).is_some();
            let had_prompt = has_prompt(&self.line);
            self.line.extend(piece);
            if !had_prompt && has_prompt(&self.line) {
                let _ = self.prompted.send(());
            }
            if piece.ends_with(b"\n") {
                self.line.clear();
            }
        }
        // A reader that has gone is no reason to stop typing.
        let _ = self
            .screen
            .write_all(bytes)
            .and_then(|()| self.screen.flush());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Records one command with `program` in a temporary folder, without the user's rc files. Gives the
/// shell's version, or what went wrong.
pub fn probe(program: &Path) -> std::result::Result<String, String> {
    let variable = match Shell::of(program)
        .ok_or_else(|| Error::UnknownShell(program.to_owned()).to_string())?
    {
        Shell::Bash => "BASH_VERSION",
        Shell::Zsh => "ZSH_VERSION",
        Shell::Fish => "version",
    };
    let command = format!("echo ${variable} | tee version");
    let folder =
        tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let record = || {
        let [home, workspace] = ["home", "work"].map(|name| folder.path().join(name));
        // With an empty home, zsh starts its first-run menu and fish a job that reads every manual
        // page.
        let make = || {
            std::fs::create_dir(&workspace)?;
            std::fs::create_dir_all(home.join(".local/share/fish/generated_completions"))?;
            std::fs::write(home.join(".zshrc"), "")
        };
        make().map_err(Error::io("write in", folder.path()))?;
        let request = Request {
            target: Target::Unnamed,
            shell: program.to_owned(),
            workspace,
            home,
            ..Request::default()
        };
        let script = Script {
            commands: vec![command.clone()],
            pace: Duration::ZERO,
            screen: Box::new(io::sink()),
        };
        record_script(
            &Recordings::open(folder.path().join("store"))?,
            &request,
            script,
        )
    };
    match &record()
        .map_err(|error| error.to_string())?
        .recording()
        .steps[..]
    {
        [step]
            if step.command.as_ref() == Some(&command)
                && step.exit == Some(0)
                && step.changes.len() == 1 =>
        {
            Ok(step.output.trim().to_owned())
        }
        _ => Err("a trial command was not recorded as it ran".to_owned()),
    }
}
