//! Runs the shell on a PTY, and carries bytes between it and the user.
//!
//! Keys and output each have a thread that blocks on one descriptor and waits for nothing else, so
//! the recorder's work on a step never delays an echo.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use portable_pty::{Child, CommandBuilder, PtySize};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use rustix::termios::{self, Action, OptionalActions, Termios, Winsize};

use super::channel::Message;
use super::keys::{Keys, Line, Style};
use super::marks::{self, Output, Piece, Scanner};

/// The ticket of the mark that the relay itself writes once the shell has gone.
const EXIT: &str = "exit";

/// The user's side of the relay.
pub(super) struct Console {
    pub(super) keyboard: File,
    pub(super) screen: Box<dyn Write + Send>,
    pub(super) size: Winsize,
    /// The modes for the shell's terminal to start with.
    pub(super) modes: Option<Termios>,
}

pub(super) enum Happening {
    /// A hook called, or answered.
    Message(Message),
    /// A mark with this ticket came through the terminal, after this output.
    Mark(String, Output),
    /// The shell has gone, after this output.
    Exit(Output),
    /// The terminal closed, or the recorder was told to end.
    HangUp,
}

pub(super) struct Relay {
    master: File,
    slave: File,
    shell: Box<dyn Child + Send + Sync>,
    pid: Pid,
    nonce: String,
    keys: Arc<Mutex<Keys>>,
    /// Closing this stops the reading of the keyboard, which the next question needs.
    _reading: io::PipeWriter,
}

impl Relay {
    pub(super) fn start(
        shell: CommandBuilder,
        console: Console,
        nonce: &str,
        tell: Sender<Happening>,
    ) -> io::Result<Self> {
        let pty = portable_pty::native_pty_system()
            .openpty(PtySize::default())
            .map_err(io::Error::other)?;
        let (descriptor, name) = pty
            .master
            .as_raw_fd()
            .zip(pty.master.tty_name())
            .ok_or(ErrorKind::Unsupported)?;
        // The crate's own writer types a newline when it is dropped, which would run a half-typed
        // command. SAFETY: `pty.master` owns the descriptor, and outlives this borrow.
        let master =
            File::from(unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?);
        let open = |flags| {
            rustix::fs::open(
                &name,
                flags | OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
                Mode::empty(),
            )
        };
        let slave = File::from(open(OFlags::NONBLOCK)?);
        let last_word = File::from(open(OFlags::empty())?);
        termios::tcsetwinsize(&master, console.size)?;
        if let Some(modes) = &console.modes {
            termios::tcsetattr(&slave, OptionalActions::Now, modes)?;
        }
        let (stop, reading) = io::pipe()?;
        let (to_shell, from_shell) = (master.try_clone()?, master.try_clone()?);
        let shell = pty.slave.spawn_command(shell).map_err(io::Error::other)?;
        let pid = shell
            .process_id()
            .and_then(|id| Pid::from_raw(id.try_into().ok()?))
            .ok_or(ErrorKind::NotFound)?;

        let keys = Arc::<Mutex<Keys>>::default();
        let typed = keys.clone();
        let hang_up = tell.clone();
        let scanner = Scanner::new(nonce);
        let position = scanner.position.clone();
        thread::spawn(move || {
            if carry_keys(console.keyboard, to_shell, &stop, &typed, &position).is_err() {
                let _ = hang_up.send(Happening::HangUp);
            }
        });
        thread::spawn(move || carry_output(from_shell, console.screen, scanner, &tell));
        let exit = marks::mark(nonce, EXIT);
        thread::spawn(move || announce_exit(pid, last_word, &exit));
        Ok(Self {
            master,
            slave,
            shell,
            pid,
            nonce: nonce.to_owned(),
            keys,
            _reading: reading,
        })
    }

    pub(super) fn master(&self) -> io::Result<File> {
        self.master.try_clone()
    }

    pub(super) fn columns(&self) -> u16 {
        termios::tcgetwinsize(&self.master).map_or(0, |size| size.ws_col)
    }

    /// The lines that programs have read since the last call; see [`Keys::settle`]. The shell must
    /// be waiting.
    pub(super) fn settle(&self, output: &mut Output) -> Vec<Line> {
        let mut keys = self.keys.lock().unwrap_or_else(PoisonError::into_inner);
        // Polling makes the kernel finish delivering what was written to the master.
        let _ = poll(
            &mut [PollFd::new(&self.slave, PollFlags::IN)],
            Some(&Default::default()),
        );
        keys.settle(
            rustix::io::ioctl_fionread(&self.slave).unwrap_or(0) as usize,
            output,
        )
    }

    pub(super) fn has_keys_waiting(&self) -> bool {
        self.keys
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .are_waiting()
    }

    /// Puts a mark behind all the output so far.
    pub(super) fn mark(&self, ticket: &str) {
        write_soon(&self.slave, marks::mark(&self.nonce, ticket).as_bytes());
    }

    pub(super) fn type_line(&self, line: &str) {
        let _ = (&self.master).write_all(format!("{line}\n").as_bytes());
    }

    /// The shell is reaped only when this is dropped, so its id cannot have passed to another
    /// process.
    pub(super) fn signal(&self, signal: Signal) {
        let _ = rustix::process::kill_process(self.pid, signal);
    }

    /// The exit code of a shell that has gone, unless a signal ended it.
    pub(super) fn exit_code(&self) -> Option<i32> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT | WaitIdOptions::NOHANG;
        rustix::process::waitid(WaitId::Pid(self.pid), options)
            .ok()??
            .exit_status()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
        let _ = self.shell.wait();
    }
}

/// Writes to a non-blocking `file`, and gives up if it takes nothing for a second.
pub(super) fn write_soon(mut file: &File, mut bytes: &[u8]) {
    let second = Timespec {
        tv_sec: 1,
        tv_nsec: 0,
    };
    while !bytes.is_empty() {
        match file.write(bytes) {
            Ok(length) => bytes = &bytes[length..],
            Err(error) if error.kind() != ErrorKind::WouldBlock => return,
            Err(_) if poll(&mut [PollFd::new(file, PollFlags::OUT)], Some(&second)) == Ok(0) => {
                return;
            }
            Err(_) => {}
        }
    }
}

/// Ends without an error when told to stop, and with one when the keyboard has gone.
fn carry_keys(
    mut keyboard: File,
    mut shell: File,
    stop: &impl AsFd,
    keys: &Mutex<Keys>,
    position: &AtomicUsize,
) -> io::Result<()> {
    let mut buffer = [0; 4096];
    loop {
        let mut ready = [
            PollFd::new(stop, PollFlags::IN),
            PollFd::new(&keyboard, PollFlags::IN),
        ];
        retry_on_intr(|| poll(&mut ready, None))?;
        if !ready[0].revents().is_empty() {
            return Ok(());
        }
        let typed = match keyboard.read(&mut buffer) {
            Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Ok(length) => &buffer[..length],
            Err(error)
                if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) =>
            {
                continue;
            }
            Err(error) => return Err(error),
        };
        // The modes are read first: a program turns the echo back on as soon as it has its
        // password.
        let style = Style::of(&termios::tcgetattr(&shell)?);
        keys.lock().unwrap_or_else(PoisonError::into_inner).press(
            typed,
            style,
            position.load(Ordering::Relaxed),
        );
        shell.write_all(typed)?;
    }
}

fn carry_output(
    mut shell: File,
    mut screen: impl Write,
    mut scanner: Scanner,
    tell: &Sender<Happening>,
) {
    let mut buffer = vec![0; 1 << 16];
    let (mut visible, mut running) = (true, true);
    while running {
        let length = match shell.read(&mut buffer) {
            Ok(length @ 1..) => gather(&shell, &mut buffer, length),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            _ => return drop(tell.send(Happening::Exit(Output::default()))),
        };
        scanner.feed(&buffer[..length], |piece| {
            let happening = match piece {
                Piece::Shown(bytes) if visible && running && screen.write_all(bytes).is_err() => {
                    visible = false;
                    Happening::HangUp
                }
                Piece::Shown(_) => return,
                Piece::Mark(ticket, output) if ticket == EXIT => {
                    running = false;
                    Happening::Exit(output)
                }
                Piece::Mark(ticket, output) => Happening::Mark(ticket, output),
            };
            let _ = tell.send(happening);
        });
    }
}

/// Adds the output that is ready now to the `length` bytes in `buffer`, and gives the new length.
///
/// A terminal hands over at most 4 KiB a read, and each write wakes the user's terminal. An echo is
/// not held up.
fn gather(mut shell: &File, buffer: &mut [u8], mut length: usize) -> usize {
    const LONGEST_ECHO: usize = 64;
    let is_ready = |shell: &File| {
        poll(
            &mut [PollFd::new(shell, PollFlags::IN)],
            Some(&Timespec::default()),
        ) == Ok(1)
    };
    while length > LONGEST_ECHO && length < buffer.len() && is_ready(shell) {
        match shell.read(&mut buffer[length..]) {
            Ok(more @ 1..) => length += more,
            // The next read meets the same end or error.
            _ => break,
        }
    }
    length
}

/// A background job can hold the terminal open for ever, so the end of the output is marked, not
/// waited for.
fn announce_exit(shell: Pid, mut slave: File, mark: &str) {
    let _ = retry_on_intr(|| {
        rustix::process::waitid(
            WaitId::Pid(shell),
            WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
        )
    });
    // Stopping and starting also undoes a Ctrl-S, and plain modes leave the mark as it is.
    let _ =
        termios::tcflow(&slave, Action::OOff).and_then(|()| termios::tcflow(&slave, Action::OOn));
    if let Ok(mut modes) = termios::tcgetattr(&slave) {
        modes.make_raw();
        let _ = termios::tcsetattr(&slave, OptionalActions::Now, &modes);
    }
    let _ = slave.write_all(mark.as_bytes());
}
