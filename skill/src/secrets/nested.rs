//! Looking inside a file: archives, and the history of each git repository in them.

use std::fmt;
use std::io::{self, Read};
use std::path::Path;

use super::git::Repositories;
use super::{Finder, Source};
use crate::unpack::{self, Content, Kind, Member};

/// Archives inside archives.
const DEEPEST: usize = 8;
/// Bytes unpacked from one file in all: what a start state may hold, and as much again for its compressed content.
const MOST_BYTES: u64 = 8 << 30;
/// Bytes in memory for one member, or for the history in one archive.
pub(super) const MOST_IN_MEMORY: u64 = 1 << 30;

/// Where some content lies.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The archives and repositories around it, outermost first.
    pub within: Vec<String>,
    /// Its path in the innermost of them.
    pub path: String,
    /// Whether it is, or is inside, a version of a file in git.
    pub in_history: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scanned {
    pub leaks: Vec<Leak>,
    pub unread: Vec<Unread>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leak {
    pub place: Place,
    pub line: usize,
    pub kind: &'static str,
}

/// Content that may hide a secret, because it could not be unpacked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unread {
    pub place: Place,
    pub why: String,
    /// It is too deep or too large, and not just damaged, encrypted or in an unknown format.
    pub past_limit: bool,
}

impl Place {
    pub(super) fn inside(&self, path: impl Into<String>) -> Self {
        let within = self.within.iter().chain([&self.path]).cloned().collect();
        Self {
            within,
            path: path.into(),
            in_history: self.in_history,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.within
            .iter()
            .try_for_each(|outer| write!(f, "{outer} > "))?;
        f.write_str(&self.path)
    }
}

impl Finder {
    /// The secrets in a file and in everything that [`open`] finds in it.
    pub fn scan(&self, name: &str, content: &[u8]) -> Scanned {
        let mut leaks = Vec::new();
        let unread = open(name, content, &mut |place, content| {
            let decoded = common::text::from_utf16(content);
            let content = decoded.as_ref().map_or(content, String::as_bytes);
            let in_content = self.find(content, Source::of_file(Path::new(&place.path), content));
            for found in self
                .find(place.path.as_bytes(), Source::Binary)
                .into_iter()
                .chain(in_content)
            {
                leaks.push(Leak {
                    place: place.clone(),
                    line: found.line,
                    kind: found.kind,
                });
            }
        });
        Scanned { leaks, unread }
    }
}

/// Visits every file inside `content`, at any depth, or else `content` itself. A link's content is its target.
pub fn open(name: &str, content: &[u8], visit: &mut dyn FnMut(&Place, &[u8])) -> Vec<Unread> {
    let mut opener = Opener {
        visit,
        unread: Vec::new(),
        room: MOST_BYTES,
    };
    opener.file(
        &Place {
            within: Vec::new(),
            path: name.to_owned(),
            in_history: false,
        },
        content,
        0,
    );
    opener.unread
}

pub(super) fn past_limit(why: &str) -> io::Error {
    io::Error::new(io::ErrorKind::QuotaExceeded, why)
}

struct Opener<'a> {
    visit: &'a mut dyn FnMut(&Place, &[u8]),
    unread: Vec<Unread>,
    room: u64,
}

impl Opener<'_> {
    fn file(&mut self, place: &Place, content: &[u8], depth: usize) {
        let opened = match content {
            _ if depth > DEEPEST => Err(past_limit("it lies inside more than 8 archives")),
            _ if content.starts_with(b"# v2 git bundle\n") => {
                self.history(place, Repositories::bundle(content), depth)
            }
            [b'7', b'z', 0xbc, 0xaf, ..]
            | [b'R', b'a', b'r', b'!', 0x1a, ..]
            | [0x04, 0x22, 0x4d, 0x18, ..] => {
                Err(io::Error::other("7z, rar and lz4 archives are not opened"))
            }
            _ => self.archive(place, content, depth),
        };
        if let Err(error) = opened {
            (self.visit)(place, content);
            self.give_up(place, &error);
        }
    }

    fn give_up(&mut self, place: &Place, error: &io::Error) {
        let past_limit = error.kind() == io::ErrorKind::QuotaExceeded;
        self.unread.push(Unread {
            place: place.clone(),
            why: error.to_string(),
            past_limit,
        });
    }

    /// Visits `content` itself if it is no archive.
    fn archive(&mut self, place: &Place, content: &[u8], depth: usize) -> io::Result<()> {
        let mut repositories = Repositories::default();
        match unpack::walk(content, &mut |member| {
            self.member(place, member, &mut repositories, depth)
        })? {
            Some(_) => self.history(place, repositories, depth),
            None => {
                (self.visit)(place, content);
                Ok(())
            }
        }
    }

    fn member(
        &mut self,
        archive: &Place,
        member: Member,
        git: &mut Repositories,
        depth: usize,
    ) -> io::Result<()> {
        let name = String::from_utf8_lossy(member.name);
        let name = name.strip_prefix("./").unwrap_or(&name);
        let content = match member.content {
            Content::Stream(stream) => self.read(stream)?,
            Content::Target(target) => self.read(target)?,
            Content::Unreadable { .. } => {
                self.give_up(
                    &archive.inside(name),
                    &io::Error::other("it is encrypted, or compressed by an unknown method"),
                );
                return Ok(());
            }
        };
        match member.kind {
            Kind::Folder => {}
            // A tar archive with no members is all zeros.
            Kind::Decompressed if !content.is_empty() && content.iter().all(|&byte| byte == 0) => {}
            Kind::Decompressed => self.file(archive, &content, depth + 1),
            _ => git
                .take(name, content)?
                .iter()
                .for_each(|content| self.file(&archive.inside(name), content, depth + 1)),
        }
        Ok(())
    }

    fn history(
        &mut self,
        archive: &Place,
        repositories: Repositories,
        depth: usize,
    ) -> io::Result<()> {
        for (folder, repository) in repositories.by_folder {
            let place = Place {
                in_history: true,
                ..archive.inside(format!("history of {folder}"))
            };
            let (objects, fault) = repository.objects(self.room.min(MOST_IN_MEMORY));
            self.room = self.room.saturating_sub(
                objects
                    .iter()
                    .map(|(_, content)| content.len() as u64)
                    .sum(),
            );
            for (path, content) in objects {
                self.file(&place.inside(path), &content, depth + 1);
            }
            if let Some(error) = fault {
                self.give_up(&place, &error);
            }
        }
        Ok(())
    }

    fn read(&mut self, stream: impl Read) -> io::Result<Vec<u8>> {
        let (most, mut content) = (self.room.min(MOST_IN_MEMORY), Vec::new());
        // Even an empty member costs time.
        let size = stream.take(most + 1).read_to_end(&mut content)?.max(512) as u64;
        self.room = self.room.saturating_sub(size);
        if size > most {
            Err(past_limit(
                "it unpacks to more than 1 GiB in one file, or 8 GiB in all",
            ))
        } else {
            Ok(content)
        }
    }
}
