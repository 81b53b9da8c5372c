//! Learns what a client reads of its standard input, and takes no more than that: the rest may be
//! for a `while read` loop.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::process::Command;

use rustix::fs::FileType;

use super::{Kept, kind_of};
use crate::cassette::LARGEST_CALL;

pub(super) enum Input {
    /// A terminal, which is the person's, or `/dev/null`.
    Device,
    /// A file that the client shares, and its offset before the call.
    File(File, u64),
    #[cfg(target_os = "linux")]
    Pipe(pipe::Relay),
    Unseen,
}

#[derive(Default)]
pub(super) struct Consumed {
    pub content: Kept,
    /// Whether the client read all there was.
    pub ended: bool,
    pub fault: Option<&'static str>,
}

impl Input {
    pub fn attach(#[allow(unused_variables)] command: &mut Command) -> io::Result<Self> {
        let stdin = io::stdin();
        Ok(match kind_of(stdin.as_fd()) {
            None | Some(FileType::CharacterDevice) => Self::Device,
            Some(FileType::RegularFile) => {
                let mut file = File::from(stdin.as_fd().try_clone_to_owned()?);
                let offset = file.stream_position()?;
                Self::File(file, offset)
            }
            #[cfg(target_os = "linux")]
            Some(FileType::Fifo) => Self::Pipe(pipe::Relay::attach(command)?),
            Some(_) => Self::Unseen,
        })
    }

    /// Returns once `ended` is readable, at the latest.
    pub fn carry(self, ended: BorrowedFd) -> Consumed {
        let unseen = || Consumed {
            fault: Some("what it read from its input could not be seen"),
            ..Consumed::default()
        };
        match self {
            Self::Device => Consumed::default(),
            Self::File(file, start) => {
                read_between(file, start, ended).unwrap_or_else(|_| unseen())
            }
            #[cfg(target_os = "linux")]
            Self::Pipe(relay) => relay.carry(ended).unwrap_or_else(|_| unseen()),
            Self::Unseen => unseen(),
        }
    }
}

fn read_between(mut file: File, start: u64, ended: BorrowedFd) -> io::Result<Consumed> {
    rustix::io::retry_on_intr(|| rustix::io::read(ended, &mut [0]))?;
    let end = file.stream_position()?;
    let mut bytes = vec![0; end.saturating_sub(start).min(LARGEST_CALL as u64 + 1) as usize];
    file.read_exact_at(&mut bytes, start)?;
    let mut consumed = Consumed {
        ended: end >= file.metadata()?.len(),
        ..Consumed::default()
    };
    consumed.content.add(&bytes);
    Ok(consumed)
}

/// The client gets a pipe of its own that holds one page. `tee` copies a page there without taking
/// it from the real input, and only what the client has read of it is then taken.
#[cfg(target_os = "linux")]
mod pipe {
    use std::io::{self, PipeReader, PipeWriter};
    use std::os::fd::{AsFd, BorrowedFd};
    use std::process::Command;

    use rustix::event::{PollFd, PollFlags, poll};
    use rustix::io::{Errno, ioctl_fionread, retry_on_intr};
    use rustix::pipe::{SpliceFlags, fcntl_setpipe_size, tee};

    use super::Consumed;

    const PAGE: usize = 4096;

    pub struct Relay {
        clients_end: PipeReader,
        writer: PipeWriter,
    }

    impl Relay {
        pub fn attach(command: &mut Command) -> io::Result<Self> {
            let (clients_end, writer) = io::pipe()?;
            fcntl_setpipe_size(&writer, PAGE)?;
            command.stdin(clients_end.try_clone()?);
            Ok(Self {
                clients_end,
                writer,
            })
        }

        pub(in super::super) fn carry(self, ended: BorrowedFd) -> io::Result<Consumed> {
            let stdin = io::stdin();
            let mut consumed = Consumed::default();
            let mut page = [0; PAGE];
            // Waits for an event, and says whether the client is still running.
            let wait = |stream: BorrowedFd, event| {
                let mut sources = [
                    PollFd::from_borrowed_fd(stream, event),
                    PollFd::from_borrowed_fd(ended, PollFlags::IN),
                ];
                retry_on_intr(|| poll(&mut sources, None)).map(|_| sources[1].revents().is_empty())
            };
            while wait(stdin.as_fd(), PollFlags::IN)? {
                let offered = match tee(&stdin, &self.writer, PAGE, SpliceFlags::NONBLOCK) {
                    Ok(0) => {
                        return Ok(Consumed {
                            ended: true,
                            ..consumed
                        });
                    }
                    Ok(offered) => offered,
                    Err(Errno::AGAIN | Errno::INTR) => continue,
                    Err(errno) => return Err(errno.into()),
                };
                wait(self.writer.as_fd(), PollFlags::OUT)?;
                let taken = offered.saturating_sub(ioctl_fionread(&self.clients_end)? as usize);
                if taken > 0 {
                    let length = retry_on_intr(|| rustix::io::read(&stdin, &mut page[..taken]))?;
                    consumed.content.add(&page[..length]);
                }
            }
            Ok(consumed)
        }
    }
}
