//! Types into a program through a real PTY, and waits for what it shows.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::num::NonZeroU16;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::process::{Pid, Signal};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};

use super::process::is_asleep;

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(120);
const TICK: Duration = Duration::from_millis(10);

/// Waits for something that another process will bring about.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(TICK);
    }
}

/// A program on a terminal of 40 rows and 120 columns. Dropping it kills the program.
pub(crate) struct Terminal {
    master: File,
    /// Held so that the terminal's modes can be read after the program has gone.
    slave: OwnedFd,
    child: Child,
    shown: Vec<u8>,
    /// How much of `shown` the calls of `expect` have passed.
    passed: usize,
    prompts: usize,
    size: (u16, u16),
}

impl Terminal {
    pub(crate) fn spawn(mut command: Command) -> Self {
        let master =
            pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
        pty::unlockpt(&master).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap();
        let slave = rustix::fs::open(
            name,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )
        .unwrap();
        termios::tcsetwinsize(
            &master,
            Winsize {
                ws_row: 40,
                ws_col: 120,
                ws_xpixel: 0,
                ws_ypixel: 0,
            },
        )
        .unwrap();
        let end = || slave.try_clone().unwrap();
        command.stdin(end()).stdout(end()).stderr(end());
        // SAFETY: the closure makes two system calls and allocates nothing.
        unsafe {
            command.pre_exec(|| {
                rustix::process::setsid()?;
                Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
            });
        }
        let child = command.spawn().expect("the program should start");
        Self {
            master: master.into(),
            slave,
            child,
            shown: Vec::new(),
            passed: 0,
            prompts: 0,
            size: (40, 120),
        }
    }

    pub(crate) fn send(&mut self, keys: &str) -> &mut Self {
        self.master.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Types a command, which may have several lines, and presses Enter.
    pub(crate) fn enter(&mut self, command: &str) -> &mut Self {
        self.send(&format!("{}\r", command.replace('\n', "\r")))
    }

    /// Types a command into a recorded shell and waits for the next prompt.
    #[track_caller]
    pub(crate) fn run(&mut self, command: &str) -> &mut Self {
        self.enter(command).prompt()
    }

    /// Types `text` into a recorded shell and gives it up with Ctrl-C.
    #[track_caller]
    pub(crate) fn abandon(&mut self, text: &str) -> &mut Self {
        self.send(text).expect_on_screen(text);
        self.interrupt(self.shell_pid())
    }

    /// Presses Ctrl-C at the prompt of the process `shell`. A shell, recorded or not, can miss one that comes between
    /// its echo and its next read, so this waits until it sleeps.
    #[track_caller]
    pub(crate) fn interrupt(&mut self, shell: u32) -> &mut Self {
        self.wait_for("the shell to wait for a key", |_| is_asleep(shell))
            .send("\x03")
    }

    /// Waits for the next of the numbered prompts that the rc files of a `World` give.
    #[track_caller]
    pub(crate) fn prompt(&mut self) -> &mut Self {
        self.prompts += 1;
        self.expect(&format!("ready:{}>", self.prompts))
    }

    /// Waits until the program writes `text`, after whatever was last expected.
    #[track_caller]
    pub(crate) fn expect(&mut self, text: &str) -> &mut Self {
        let mut from = self.passed;
        self.wait_for(&format!("{text:?}"), |terminal| {
            let found = terminal.shown[from..]
                .windows(text.len())
                .position(|window| window == text.as_bytes());
            match found {
                Some(at) => terminal.passed = from + at + text.len(),
                None => from = from.max(terminal.shown.len().saturating_sub(text.len())),
            }
            found.is_some()
        })
    }

    /// Waits until the screen shows `text`, however it was drawn.
    #[track_caller]
    pub(crate) fn expect_on_screen(&mut self, text: &str) -> &mut Self {
        self.wait_for(&format!("{text:?} on the screen"), |terminal| {
            terminal.screen().contains(text)
        })
    }

    /// Keeps reading until `holds`.
    #[track_caller]
    pub(crate) fn wait_for(
        &mut self,
        what: &str,
        mut holds: impl FnMut(&mut Self) -> bool,
    ) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            let ended = self.child.try_wait().unwrap().is_some();
            let read = self.read();
            let hopeless = (ended && !read && !holds(self)) || Instant::now() > deadline;
            assert!(
                !hopeless,
                "gave up waiting for {what}; the terminal shows:\n{}",
                self.text()
            );
        }
        self
    }

    /// Waits for the program to end. Gives its exit code, or 128 plus the signal that killed it.
    #[track_caller]
    pub(crate) fn wait(&mut self) -> i32 {
        self.wait_for("the program to end", |terminal| {
            terminal.child.try_wait().unwrap().is_some()
        });
        while self.read() {}
        let status = self.child.wait().unwrap();
        status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .unwrap()
    }

    /// Leaves a recorded shell, and requires that the recording was saved.
    #[track_caller]
    pub(crate) fn exit(&mut self) {
        assert_eq!(self.enter("exit").wait(), 0, "{}", self.text());
    }

    /// Everything shown so far, as a person saw it.
    pub(crate) fn text(&self) -> String {
        recorder::render(&self.shown, self.size.1)
    }

    /// Every byte written so far.
    pub(crate) fn raw(&self) -> &[u8] {
        &self.shown
    }

    /// The rows now on the screen, a full-screen program's too.
    pub(crate) fn screen(&self) -> String {
        let [rows, columns] = [self.size.0, self.size.1].map(|n| NonZeroU16::new(n).unwrap());
        let mut parser = vt100::Parser::new(rows, columns, 0);
        parser.process(&self.shown);
        parser.screen().contents()
    }

    pub(crate) fn resize(&mut self, rows: u16, columns: u16) -> &mut Self {
        self.size = (rows, columns);
        let size = Winsize {
            ws_row: rows,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        termios::tcsetwinsize(&self.master, size).unwrap();
        self
    }

    /// Whether the terminal echoes and edits lines, as it does before a program makes it raw.
    pub(crate) fn is_cooked(&self) -> bool {
        termios::tcgetattr(&self.slave)
            .unwrap()
            .local_modes
            .contains(LocalModes::ECHO | LocalModes::ICANON)
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The recorded shell, which is the recorder's only child.
    pub(crate) fn shell_pid(&self) -> u32 {
        let threads = fs::read_dir(format!("/proc/{}/task", self.pid())).unwrap();
        let children: String = threads
            .filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("children")).ok())
            .collect();
        children.trim().parse().unwrap()
    }

    pub(crate) fn signal(&mut self, signal: Signal) -> &mut Self {
        rustix::process::kill_process(Pid::from_child(&self.child), signal).unwrap();
        self
    }

    /// Closes the terminal, as closing its window does, and waits for the program to end.
    pub(crate) fn hang_up(mut self) {
        self.master = File::open("/dev/null").unwrap();
        wait_until("the program ends", || {
            self.child.try_wait().unwrap().is_some()
        });
    }

    fn read(&mut self) -> bool {
        let tick = Timespec::try_from(TICK).unwrap();
        if !poll(&mut [PollFd::new(&self.master, PollFlags::IN)], Some(&tick))
            .is_ok_and(|ready| ready > 0)
        {
            return false;
        }
        let mut buffer = [0; 16384];
        let length = self.master.read(&mut buffer).unwrap_or(0);
        self.shown.extend(&buffer[..length]);
        // fish 4 waits for the answer to this query.
        if buffer[..length]
            .windows(4)
            .any(|window| window == b"\x1b[0c")
        {
            self.send("\x1b[?62c");
        }
        length > 0
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
