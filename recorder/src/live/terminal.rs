//! The user's own terminal: raw while the shell runs, and as it was on every way out.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::stdio::{stdin, stdout};
use rustix::termios::{self, OptionalActions, Termios};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH, SIGXFSZ};
use signal_hook::iterator::{Handle, Signals};

use super::relay::{Console, Happening};

const ENDING: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
/// Turns off what a program that was cut short had no time to: the alternate screen, a hidden
/// cursor, mouse reports, bracketed paste, application keys and colours.
const RESET: &[u8] =
    b"\x1b[?1047l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1006l\x1b[?2004l\x1b[?1l\x1b>\x1b[0m\r\n";

pub(super) fn is_present() -> bool {
    termios::isatty(stdin()) && termios::isatty(stdout())
}

/// Standard output without a buffer.
struct Screen;

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(stdout(), bytes) {
                // An earlier program left the terminal non-blocking.
                Err(Errno::AGAIN) => poll(&mut [PollFd::new(&stdout(), PollFlags::OUT)], None)?,
                written => return Ok(written?),
            };
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Restores the terminal and the usual meaning of signals when dropped.
pub(super) struct Terminal {
    modes: Termios,
    signals: Option<Signals>,
    handle: Handle,
    over: Arc<AtomicBool>,
}

impl Terminal {
    pub(super) fn take() -> io::Result<(Self, Console)> {
        let modes = termios::tcgetattr(stdin())?;
        let over = Arc::new(AtomicBool::new(false));
        for signal in ENDING {
            signal_hook::flag::register_conditional_default(signal, over.clone())?;
        }
        // Catching SIGXFSZ turns a quota on file size into an ordinary write error.
        let signals = Signals::new(ENDING.into_iter().chain([SIGWINCH, SIGXFSZ]))?;
        let keyboard = File::from(stdin().as_fd().try_clone_to_owned()?);
        let size = termios::tcgetwinsize(stdin())?;
        let console = Console {
            keyboard,
            screen: Box::new(Screen),
            size,
            modes: Some(modes.clone()),
        };
        let mut raw = modes.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        Ok((
            Self {
                modes,
                handle: signals.handle(),
                signals: Some(signals),
                over,
            },
            console,
        ))
    }

    /// Passes each new size on to the shell's terminal, and reports a signal to end.
    pub(super) fn forward_signals(&mut self, shell: File, tell: Sender<Happening>) {
        let Some(mut signals) = self.signals.take() else {
            return;
        };
        std::thread::spawn(move || {
            for signal in &mut signals {
                if signal == SIGWINCH {
                    let _ = termios::tcgetwinsize(stdin())
                        .and_then(|size| termios::tcsetwinsize(&shell, size));
                } else if ENDING.contains(&signal) {
                    let _ = tell.send(Happening::HangUp);
                }
            }
        });
    }

    pub(super) fn reset_screen(&self) {
        let _ = Screen.write_all(RESET);
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &self.modes);
        self.over.store(true, Ordering::SeqCst);
        self.handle.close();
    }
}
