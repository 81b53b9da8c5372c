//! Passes a client's output on as it comes, and keeps a copy.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Command, Stdio};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::FileType;
use rustix::io::{Errno, retry_on_intr};

use super::{Kept, kind_of};

pub(super) struct Output {
    from: PipeReader,
    to: Option<File>,
}

impl Output {
    /// Puts a pipe in place of stdout and of stderr. A terminal or another device is left to the
    /// client.
    pub fn attach(command: &mut Command) -> io::Result<[Option<Self>; 2]> {
        let (stdout, stderr) = (io::stdout(), io::stderr());
        let divert = |stream: BorrowedFd| -> io::Result<_> {
            if matches!(kind_of(stream), None | Some(FileType::CharacterDevice)) {
                return Ok(None);
            }
            let (from, writer) = io::pipe()?;
            Ok(Some((
                Self {
                    from,
                    to: Some(stream.try_clone_to_owned()?.into()),
                },
                writer,
            )))
        };
        let identity = |stream: BorrowedFd| {
            rustix::fs::fstat(stream)
                .ok()
                .map(|about| (about.st_dev, about.st_ino))
        };
        let (output, writer) = divert(stdout.as_fd())?.unzip();
        // After `2>&1`, two pipes would change the order of the lines.
        let (errors, error_writer) = match identity(stdout.as_fd()) == identity(stderr.as_fd()) {
            true => (
                None,
                writer.as_ref().map(io::PipeWriter::try_clone).transpose()?,
            ),
            false => divert(stderr.as_fd())?.unzip(),
        };
        command.stdout(writer.map_or_else(Stdio::inherit, Stdio::from));
        command.stderr(error_writer.map_or_else(Stdio::inherit, Stdio::from));
        Ok([output, errors])
    }

    /// Output that is for the shim alone.
    pub fn unshown(from: PipeReader) -> Self {
        Self { from, to: None }
    }

    /// Returns once the output has ended, or once `ended` is readable and nothing more is waiting.
    pub fn carry(mut self, ended: BorrowedFd) -> Kept {
        let (mut kept, mut buffer) = (Kept::default(), vec![0; 1 << 16]);
        loop {
            let mut sources = [
                PollFd::new(&self.from, PollFlags::IN),
                PollFd::from_borrowed_fd(ended, PollFlags::IN),
            ];
            if retry_on_intr(|| poll(&mut sources, None)).is_err()
                || sources[0].revents().is_empty()
            {
                // A process that the client left running still holds the pipe, and may have more to
                // say.
                if let Some(to) = self.to {
                    let _ = Command::new("/bin/cat")
                        .stdin(self.from)
                        .stdout(to)
                        .stderr(Stdio::null())
                        .spawn();
                }
                return kept;
            }
            let Ok(length @ 1..) = self.from.read(&mut buffer) else {
                return kept;
            };
            kept.add(&buffer[..length]);
            // Closing the pipe tells the client what a closed output would have.
            match self
                .to
                .as_ref()
                .map_or(Ok(()), |to| write_all(to.as_fd(), &buffer[..length]))
            {
                Ok(()) => {}
                Err(errno) => {
                    kept.is_lost = errno != Errno::PIPE;
                    return kept;
                }
            }
        }
    }
}

/// Also writes to a stream that another program has made non-blocking.
pub(super) fn write_all(to: BorrowedFd, mut bytes: &[u8]) -> rustix::io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(to, bytes) {
            Ok(length) => bytes = &bytes[length..],
            Err(Errno::AGAIN | Errno::INTR) => {
                _ = poll(&mut [PollFd::from_borrowed_fd(to, PollFlags::OUT)], None)
            }
            Err(errno) => return Err(errno),
        }
    }
    Ok(())
}
