//! The conversation with the hooks in the shell.
//!
//! A hook writes a *message* with a fresh *ticket* to one FIFO, and waits for a *reply* on another.
//! Until the reply comes no command runs, so file changes belong to the right step however far the
//! user has typed ahead. Meanwhile the recorder sends a mark through the terminal, which shows
//! where the step's output ends (see `marks`).
//!
//! A message is NUL-terminated fields: `<NONCE`, the ticket, pairs of name and value, `NONCE>`. A
//! reply is one line: the ticket, then any *requests* (`variable:PATH`). The hook answers requests
//! with another message and waits again; a bare ticket releases it. Ctrl-C can end a hook at any
//! point, so both sides skip whatever has another ticket.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;

use rustix::fs::{CWD, FileType, Mode, OFlags};

use super::marks::{CUT, Output};
use super::relay::{Happening, Relay, write_soon};

const MESSAGES: &str = "messages";
const REPLIES: &str = "replies";
/// Ctrl-C discards the output that is on its way, so a mark is sent again after this long.
const MARK_AGAIN: Duration = Duration::from_millis(50);
/// A hook that has not answered by now was interrupted.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, Default, PartialEq)]
pub(super) struct Message {
    ticket: String,
    fields: BTreeMap<String, Vec<u8>>,
}

impl Message {
    pub(super) fn get(&self, name: &str) -> Option<String> {
        self.fields
            .get(name)
            .map(|value| String::from_utf8_lossy(value).into_owned())
    }

    /// Whether this opens a call. An answer that comes too late does not.
    pub(super) fn is_call(&self) -> bool {
        self.fields.contains_key("kind")
    }

    pub(super) fn text(&self, name: &str) -> String {
        self.get(name).unwrap_or_default()
    }

    pub(super) fn status(&self) -> Option<i32> {
        self.text("status").parse().ok()
    }

    /// The shell's folder, with links resolved.
    pub(super) fn cwd(&self) -> PathBuf {
        let cwd = Path::new(OsStr::from_bytes(
            self.fields.get("cwd").map_or(&[], Vec::as_slice),
        ));
        cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned())
    }
}

/// Splits the bytes of the FIFO into messages.
struct Decoder {
    opening: Vec<u8>,
    closing: Vec<u8>,
    field: Vec<u8>,
    fields: Vec<Vec<u8>>,
}

impl Decoder {
    fn new(nonce: &str) -> Self {
        let (opening, closing) = (format!("<{nonce}").into(), format!("{nonce}>").into());
        Self {
            opening,
            closing,
            field: Vec::new(),
            fields: Vec::new(),
        }
    }

    fn feed(&mut self, bytes: &[u8], mut pass: impl FnMut(Message)) {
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
                pass(self.close());
            } else {
                self.fields.push(field);
            }
        }
    }

    fn close(&mut self) -> Message {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let mut fields = self.fields.drain(..);
        let ticket = fields.next().map(text).unwrap_or_default();
        let fields = std::iter::from_fn(|| Some((text(fields.next()?), fields.next()?))).collect();
        Message { ticket, fields }
    }
}

/// The recorder's ends of the two FIFOs, and all else that it waits for.
pub(super) struct Channel {
    replies: File,
    /// Keeps the thread that reads messages from meeting their end between two hooks.
    _messages: File,
    happenings: Receiver<Happening>,
    /// What happened while a hook was being served.
    later: VecDeque<Happening>,
}

impl Channel {
    /// Also gives the way to tell the channel of other happenings.
    pub(super) fn create(folder: &Path, nonce: &str) -> io::Result<(Self, Sender<Happening>)> {
        // With both ends open here, a hook never blocks in `open`.
        let fifo = |name| -> io::Result<File> {
            let path = folder.join(name);
            rustix::fs::mknodat(CWD, &path, FileType::Fifo, Mode::RUSR | Mode::WUSR, 0)?;
            Ok(rustix::fs::open(
                &path,
                OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC,
                Mode::empty(),
            )?
            .into())
        };
        let (tell, happenings) = std::sync::mpsc::channel();
        let channel = Self {
            replies: fifo(REPLIES)?,
            _messages: fifo(MESSAGES)?,
            happenings,
            later: VecDeque::new(),
        };
        let mut messages = File::open(folder.join(MESSAGES))?;
        let mut decoder = Decoder::new(nonce);
        let told = tell.clone();
        std::thread::spawn(move || {
            let mut buffer = [0; 16384];
            while let Ok(length @ 1..) = messages.read(&mut buffer) {
                decoder.feed(&buffer[..length], |message| {
                    drop(told.send(Happening::Message(message)))
                });
            }
        });
        Ok((channel, tell))
    }

    /// Whether a recorder is still listening in `folder`.
    pub(super) fn is_open(folder: &Path) -> bool {
        rustix::fs::open(
            folder.join(MESSAGES),
            OFlags::WRONLY | OFlags::NONBLOCK,
            Mode::empty(),
        )
        .is_ok()
    }

    /// `None` if nothing happened within `patience`.
    pub(super) fn next(&mut self, patience: Duration) -> Option<Happening> {
        self.later
            .pop_front()
            .or_else(|| self.happenings.recv_timeout(patience).ok())
    }

    /// Takes up the hook that sent `message`.
    pub(super) fn call<'a>(&'a mut self, message: &'a Message) -> Call<'a> {
        Call {
            channel: self,
            ticket: &message.ticket,
        }
    }
}

/// One waiting hook. Dropping this releases it.
pub(super) struct Call<'a> {
    channel: &'a mut Channel,
    ticket: &'a str,
}

impl Call<'_> {
    /// The output since the hook before, up to the first mark in it.
    pub(super) fn output(&mut self, relay: &Relay) -> Output {
        let mut first = None;
        relay.mark(self.ticket);
        while !self
            .channel
            .later
            .iter()
            .any(|happening| matches!(happening, Happening::Exit(_) | Happening::HangUp))
        {
            match self.channel.happenings.recv_timeout(MARK_AGAIN) {
                Ok(Happening::Mark(ticket, output)) if ticket == self.ticket => {
                    return first.unwrap_or(output);
                }
                Ok(Happening::Mark(ticket, output)) if ticket == CUT => {
                    first = first.or(Some(output))
                }
                Ok(Happening::Mark(..)) => {}
                Ok(other) => self.channel.later.push_back(other),
                Err(_) => relay.mark(self.ticket),
            }
        }
        first.unwrap_or_default()
    }

    /// Sends requests, none of which may hold a blank, and gives the answers. An interrupted hook
    /// gives none.
    pub(super) fn ask(&mut self, requests: impl IntoIterator<Item = String>) -> Message {
        let requests: String = requests
            .into_iter()
            .map(|request| format!(" {request}"))
            .collect();
        if requests.is_empty() || self.is_abandoned() {
            return Message::default();
        }
        self.reply(&requests);
        while !self.is_abandoned() {
            match self.channel.happenings.recv_timeout(PATIENCE) {
                Ok(Happening::Message(message)) if message.ticket == self.ticket => return message,
                Ok(other) => self.channel.later.push_back(other),
                Err(_) => break,
            }
        }
        Message::default()
    }

    fn is_abandoned(&self) -> bool {
        self.channel
            .later
            .iter()
            .any(|happening| !matches!(happening, Happening::Mark(..)))
    }

    fn reply(&mut self, requests: &str) {
        // The first newline ends whatever an interrupted hook left unread.
        write_soon(
            &self.channel.replies,
            format!("\n{}{requests}\n", self.ticket).as_bytes(),
        );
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
            let (mut decoder, mut messages) = (Decoder::new("n"), Vec::new());
            bytes
                .chunks(size)
                .for_each(|chunk| decoder.feed(chunk, |message| messages.push(message)));
            let [message] = &messages[..] else {
                panic!("{messages:?}")
            };
            assert_eq!(message.ticket, "2");
            assert_eq!(
                (message.text("command").as_str(), message.get("empty")),
                ("a\nb", Some(String::new()))
            );
        }
    }
}
