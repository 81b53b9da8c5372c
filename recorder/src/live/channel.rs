//! The conversation with the hooks in the shell.
//!
//! A hook first prints a mark with a fresh *ticket* to the terminal, which places it exactly in the output (see
//! `marks`). Then it writes a *message* to one FIFO, and waits for a *reply* on another. Until the reply comes, no
//! command runs, so file changes belong to the right step however far the user has typed ahead.
//!
//! A message is NUL-terminated fields: `<NONCE`, the ticket, pairs of name and value, `NONCE>`. A reply is one line:
//! the ticket, then any *requests* (`variable:PATH`). The hook answers requests with another message and waits again;
//! a bare ticket releases it. Ctrl-C can end a hook at any point, so both sides skip whatever has another ticket.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{CWD, FileType, Mode, OFlags};

const MESSAGES: &str = "messages";
const REPLIES: &str = "replies";
/// How soon an interrupted hook is noticed.
const TICK: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

#[derive(Debug, Default, PartialEq)]
pub(super) struct Message {
    ticket: String,
    fields: BTreeMap<String, Vec<u8>>,
}

impl Message {
    pub(super) fn get(&self, name: &str) -> Option<String> {
        self.fields.get(name).map(|value| String::from_utf8_lossy(value).into_owned())
    }

    pub(super) fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default()
    }

    pub(super) fn status(&self) -> Option<i32> {
        self.text("status").parse().ok()
    }

    /// The shell's folder, with links resolved.
    pub(super) fn cwd(&self) -> PathBuf {
        let cwd = Path::new(OsStr::from_bytes(self.fields.get("cwd").map_or(&[], Vec::as_slice)));
        cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned())
    }
}

/// Splits the bytes of the FIFO into messages.
struct Decoder {
    opening: Vec<u8>,
    closing: Vec<u8>,
    field: Vec<u8>,
    fields: Vec<Vec<u8>>,
    messages: VecDeque<Message>,
}

impl Decoder {
    fn new(nonce: &str) -> Self {
        let (opening, closing) = (format!("<{nonce}").into(), format!("{nonce}>").into());
        Self { opening, closing, field: Vec::new(), fields: Vec::new(), messages: VecDeque::new() }
    }

    fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == 0) {
            self.field.extend(piece);
            if self.field.pop_if(|last| *last == 0).is_none() {
                continue;
            }
            let field = std::mem::take(&mut self.field);
            // A hook that was interrupted leaves half a field before the next opening.
            if field.ends_with(&self.opening) {
                self.fields.clear();
            } else if field == self.closing {
                self.close();
            } else {
                self.fields.push(field);
            }
        }
    }

    fn close(&mut self) {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let mut fields = self.fields.drain(..);
        let ticket = fields.next().map(text).unwrap_or_default();
        let fields = std::iter::from_fn(|| Some((text(fields.next()?), fields.next()?))).collect();
        self.messages.push_back(Message { ticket, fields });
    }

    fn take(&mut self, ticket: &str) -> Option<Message> {
        let at = self.messages.iter().position(|message| message.ticket == ticket)?;
        self.messages.drain(..=at).next_back()
    }
}

/// The recorder's ends of the two FIFOs. Both are open for reading and writing, so a hook never blocks in `open`.
pub(super) struct Channel {
    messages: File,
    replies: File,
    decoder: Decoder,
}

impl Channel {
    pub(super) fn create(folder: &Path, nonce: &str) -> io::Result<Self> {
        let fifo = |name| -> io::Result<File> {
            let path = folder.join(name);
            rustix::fs::mknodat(CWD, &path, FileType::Fifo, Mode::RUSR | Mode::WUSR, 0)?;
            Ok(rustix::fs::open(&path, OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?.into())
        };
        Ok(Self { messages: fifo(MESSAGES)?, replies: fifo(REPLIES)?, decoder: Decoder::new(nonce) })
    }

    /// Whether a recorder is still listening in `folder`.
    pub(super) fn is_open(folder: &Path) -> bool {
        rustix::fs::open(folder.join(MESSAGES), OFlags::WRONLY | OFlags::NONBLOCK, Mode::empty()).is_ok()
    }

    /// Takes up the hook that printed `ticket`. `moved_on` says whether the shell has done anything since.
    pub(super) fn call<'a>(&'a mut self, ticket: &'a str, moved_on: &'a mut dyn FnMut() -> bool) -> Call<'a> {
        Call { channel: self, ticket, moved_on }
    }
}

/// One waiting hook. Dropping this releases it.
pub(super) struct Call<'a> {
    channel: &'a mut Channel,
    ticket: &'a str,
    moved_on: &'a mut dyn FnMut() -> bool,
}

impl Call<'_> {
    /// The hook's next message, or `None` if it was interrupted.
    pub(super) fn receive(&mut self) -> Option<Message> {
        let mut buffer = [0; 16384];
        loop {
            let too_late = (self.moved_on)();
            while let Ok(length @ 1..) = self.channel.messages.read(&mut buffer) {
                self.channel.decoder.feed(&buffer[..length]);
            }
            let message = self.channel.decoder.take(self.ticket);
            if message.is_some() || too_late {
                return message;
            }
            let _ = poll(&mut [PollFd::new(&self.channel.messages, PollFlags::IN)], Some(&TICK));
        }
    }

    /// Sends requests, none of which may hold a blank, and gives the answers.
    pub(super) fn ask(&mut self, requests: impl IntoIterator<Item = String>) -> Message {
        let requests: String = requests.into_iter().map(|request| format!(" {request}")).collect();
        if requests.is_empty() {
            return Message::default();
        }
        self.reply(&requests);
        self.receive().unwrap_or_default()
    }

    fn reply(&mut self, requests: &str) {
        if (self.moved_on)() {
            return;
        }
        // The first newline ends whatever an interrupted hook left unread.
        let line = format!("\n{}{requests}\n", self.ticket);
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            match self.channel.replies.write(rest) {
                Ok(length) => rest = &rest[length..],
                Err(error) if error.kind() == ErrorKind::WouldBlock && !(self.moved_on)() => {
                    let _ = poll(&mut [PollFd::new(&self.channel.replies, PollFlags::OUT)], Some(&TICK));
                }
                Err(_) => return,
            }
        }
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        self.reply("");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_survives_any_split_and_an_interrupted_one_before_it() {
        let bytes = b"<n\x001\0kind\0sta<n\x002\0command\0a\nb\0empty\0\0n>\0";
        for size in 1..bytes.len() {
            let mut decoder = Decoder::new("n");
            bytes.chunks(size).for_each(|chunk| decoder.feed(chunk));
            assert_eq!(decoder.take("1"), None);
            let message = decoder.take("2").unwrap();
            assert_eq!((message.text("command").as_str(), message.get("empty")), ("a\nb", Some(String::new())));
        }
    }
}
