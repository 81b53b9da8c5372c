//! A run's stdout and stderr: two pipes, or one terminal.

use std::fs::File;
use std::os::fd::OwnedFd;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::pipe::{PipeFlags, pipe_with};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::{Context, Result};

#[derive(Default)]
pub(super) struct Stream {
    /// `None` once every writer has gone.
    pub source: Option<OwnedFd>,
    pub bytes: Vec<u8>,
}

pub(super) struct Streams(pub [Stream; 2]);

impl Streams {
    /// Also returns the program's stdin, stdout and stderr.
    pub fn open(terminal: Option<u16>) -> Result<(Self, [OwnedFd; 3])> {
        let stdin = File::open("/dev/null").doing("open /dev/null")?.into();
        let stream = |source: OwnedFd| {
            rustix::fs::fcntl_setfl(&source, OFlags::NONBLOCK).doing("read a replay's output")?;
            Ok(Stream {
                source: Some(source),
                bytes: Vec::new(),
            })
        };
        if let Some(columns) = terminal {
            let (master, slave) = open_terminal(columns).doing("open a terminal")?;
            let stdout = slave.try_clone().doing("open a terminal")?;
            return Ok((
                Self([stream(master)?, Stream::default()]),
                [stdin, stdout, slave],
            ));
        }
        let (out, stdout) = pipe_with(PipeFlags::CLOEXEC).doing("make a pipe")?;
        let (err, stderr) = pipe_with(PipeFlags::CLOEXEC).doing("make a pipe")?;
        Ok((Self([stream(out)?, stream(err)?]), [stdin, stdout, stderr]))
    }

    /// Reads once from each stream, and says whether any had output.
    pub fn read(&mut self) -> bool {
        let mut any = false;
        for Stream { source, bytes } in &mut self.0 {
            let Some(fd) = source else { continue };
            bytes.reserve(1 << 16);
            match rustix::io::read(&*fd, rustix::buffer::spare_capacity(bytes)) {
                Ok(1..) | Err(Errno::INTR) => any = true,
                Err(Errno::AGAIN) => {}
                // A terminal reports its end as an error.
                Ok(0) | Err(_) => *source = None,
            }
        }
        any
    }

    pub fn size(&self) -> u64 {
        self.0.iter().map(|stream| stream.bytes.len() as u64).sum()
    }
}

fn open_terminal(columns: u16) -> rustix::io::Result<(OwnedFd, OwnedFd)> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
    pty::unlockpt(&master)?;
    tcsetwinsize(
        &master,
        Winsize {
            ws_row: 24,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        },
    )?;
    let name = pty::ptsname(&master, Vec::new())?;
    let slave = rustix::fs::open(
        name,
        OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    Ok((master, slave))
}
