//! The terminal in full-screen mode. It is put back on a return, an error, a panic or a signal.

use std::io::{self, stdin, stdout};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::time::Duration;

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute, terminal};
use ratatui::{DefaultTerminal, Frame};
use rustix::process::{Pid, Signal};
use rustix::termios::{self, OptionalActions, Termios};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

pub(super) struct Terminal {
    canvas: DefaultTerminal,
    shared: Arc<Shared>,
}

/// What the signal thread and the panic hook need.
struct Shared {
    found: Termios,
    is_taken: AtomicBool,
    /// Another program has the keyboard, so Ctrl-C is meant for that.
    is_lent: AtomicBool,
    /// The editor, which must not outlive this program; or 0.
    child: AtomicI32,
}

impl Shared {
    fn take(&self) -> io::Result<DefaultTerminal> {
        self.is_taken.store(true, SeqCst);
        terminal::enable_raw_mode()?;
        // A paste arrives as one event, so that its letters are not taken for commands.
        execute!(
            stdout(),
            EnterAlternateScreen,
            Clear(ClearType::All),
            EnableBracketedPaste
        )?;
        DefaultTerminal::new(CrosstermBackend::new(stdout()))
    }

    /// Failures are let go: a terminal that takes no more has nothing left to restore.
    fn give_back(&self) {
        if self.is_taken.swap(false, SeqCst) {
            let _ = execute!(
                stdout(),
                DisableBracketedPaste,
                LeaveAlternateScreen,
                cursor::Show
            );
            let _ = terminal::disable_raw_mode();
        }
        // An editor that crashed has left modes of its own.
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &self.found);
    }

    /// Runs on a thread of its own, because crossterm never returns from reading a terminal that
    /// has closed.
    fn end_on(&self, mut signals: Signals) {
        for signal in &mut signals {
            if matches!(signal, SIGINT | SIGQUIT) && self.is_lent.load(SeqCst) {
                continue;
            }
            if let Some(child) = Pid::from_raw(self.child.load(SeqCst)) {
                let _ = rustix::process::kill_process(child, Signal::TERM);
            }
            let _no_more_drawing = stdout().lock();
            self.give_back();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    }
}

impl Terminal {
    pub(super) fn open() -> io::Result<Self> {
        let found = termios::tcgetattr(stdin())?;
        let shared = Arc::new(Shared {
            found,
            is_taken: false.into(),
            is_lent: false.into(),
            child: 0.into(),
        });
        let signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
        let watcher = shared.clone();
        std::thread::spawn(move || watcher.end_on(signals));
        let (report, hooked) = (std::panic::take_hook(), shared.clone());
        std::panic::set_hook(Box::new(move |panic| {
            hooked.give_back();
            report(panic);
        }));
        Ok(Self {
            canvas: shared.take().inspect_err(|_| shared.give_back())?,
            shared,
        })
    }

    pub(super) fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.canvas.draw(draw).map(drop)
    }

    pub(super) fn event(&self, patience: Duration) -> io::Result<Option<Event>> {
        let event = event::poll(patience)?.then(event::read).transpose()?;
        // Only now is a Ctrl-C that ended the other program sure to have passed the signal thread.
        self.shared.is_lent.store(false, SeqCst);
        Ok(event)
    }

    /// Runs a program on the ordinary screen.
    pub(super) fn lend(&mut self, command: &mut Command) -> io::Result<ExitStatus> {
        self.shared.is_lent.store(true, SeqCst);
        self.shared.give_back();
        let status = command.spawn().and_then(|mut child| {
            self.shared
                .child
                .store(Pid::from_child(&child).as_raw_nonzero().get(), SeqCst);
            child.wait()
        });
        self.shared.child.store(0, SeqCst);
        self.shared.give_back();
        self.canvas = self.shared.take()?;
        status
    }

    /// What Ctrl-Z does in other programs.
    pub(super) fn suspend(&mut self) -> io::Result<()> {
        self.shared.give_back();
        signal_hook::low_level::raise(signal_hook::consts::SIGTSTP)?;
        self.canvas = self.shared.take()?;
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.shared.give_back();
    }
}
