//! A tree as a `.tar.gz`.
//!
//! An archive may come from a stranger, so it is never extracted: it is read into a tree and a store, within limits.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use common::atomic::{self, Access};
use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use crate::error::Context;
use crate::filtered::PIECE;
use crate::ingest::{SECOND, nanoseconds};
use crate::store::Waiting;
use crate::{Entry, Error, Hash, Limits, RelPath, Result, Store, Tree, tar_walk};

/// Bytes of headers before one member.
const HEADERS: u64 = 64 << 10;
const LONGEST_PATH: usize = 4096;
/// Paths stay in memory, so each of their bytes counts this much towards the total size.
const PATH_WEIGHT: u64 = 32;

/// Writes `file` whole or not at all. The same tree gives the same bytes, with no owner or time of packing in them.
pub fn pack(tree: &Tree, store: &Store, file: &Path) -> Result<()> {
    let written = atomic::write_with(file, Access::Shared, |new| {
        let mut archive =
            tar::Builder::new(BufWriter::new(GzEncoder::new(new, Compression::default())));
        tree.iter()
            .try_for_each(|(path, entry)| append(&mut archive, path, entry, store))?;
        archive
            .into_inner()?
            .into_inner()
            .map_err(io::Error::from)?
            .finish()
            .map(drop)
    });
    written.or_else(|error| {
        error
            .downcast::<Error>()
            .map_or_else(|error| Err(error).doing("write", file), Err)
    })
}

fn append(
    archive: &mut tar::Builder<impl Write>,
    path: &RelPath,
    entry: &Entry,
    store: &Store,
) -> io::Result<()> {
    let mut header = Header::new_gnu();
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header.set_size(entry.size());
    match entry {
        Entry::Dir { mode } => {
            header.set_entry_type(EntryType::Directory);
            header.set_mode(*mode);
            archive.append_data(&mut header, path, io::empty())
        }
        Entry::File {
            hash,
            mode,
            modified,
            ..
        } => {
            header.set_entry_type(EntryType::Regular);
            header.set_mode(*mode);
            // `make` compares times to the nanosecond; a plain header has only seconds.
            let (seconds, fraction) = (modified.max(&0) / SECOND, modified.max(&0) % SECOND);
            header.set_mtime(seconds as u64);
            if fraction > 0 {
                let time = format!("{seconds}.{fraction:09}");
                archive.append_pax_extensions([("mtime", time.as_bytes())])?;
            }
            archive.append_data(
                &mut header,
                path,
                store.reader(hash).map_err(io::Error::other)?,
            )
        }
        Entry::Link { target } => {
            header.set_entry_type(EntryType::Symlink);
            header.set_mode(0o777);
            // `append_link` would tidy `a//b` and `a/./b`.
            let target = target.as_os_str().as_encoded_bytes();
            if header.set_link_name_literal(target).is_err() {
                archive.append_pax_extensions([("linkpath", target)])?;
            }
            archive.append_data(&mut header, path, io::empty())
        }
    }
}

pub fn unpack(file: &Path, store: &Store) -> Result<Tree> {
    unpack_within(file, store, Limits::default())
}

pub fn unpack_within(file: &Path, store: &Store, limits: Limits) -> Result<Tree> {
    let refuse = |why: String| Error::BadArchive {
        file: file.to_owned(),
        why,
    };
    if !file.metadata().doing("open", file)?.is_file() {
        return Err(refuse("it is not a regular file".to_owned()));
    }
    let source = io::BufReader::new(MultiGzDecoder::new(File::open(file).doing("open", file)?));
    let mut unpacked = Unpacked {
        tree: Tree::new(),
        store,
        waiting: Waiting::new(store),
        limits,
        members: 0,
        bytes: 0,
    };
    let checked = tar_walk::walk(source, HEADERS, |member, headers| {
        unpacked.add(member, headers)
    });
    checked.map_err(|error| {
        error
            .downcast::<Error>()
            .unwrap_or_else(|error| refuse(error.to_string()))
    })?;
    unpacked.waiting.flush()?;
    Ok(unpacked.tree)
}

struct Unpacked<'a> {
    tree: Tree,
    store: &'a Store,
    waiting: Waiting<'a>,
    limits: Limits,
    members: usize,
    bytes: u64,
}

impl Unpacked<'_> {
    fn add(&mut self, mut member: tar_walk::Member, headers: u64) -> io::Result<()> {
        let name = member.path()?.into_owned();
        let refuse = |why: &str| io::Error::other(format!("{name:?} {why}"));
        let (kind, size) = (member.header().entry_type(), member.size());
        self.count(1, size.saturating_add(headers))?;
        if size > self.limits.file_size {
            return Err(refuse(&format!(
                "is larger than {} MiB",
                self.limits.file_size >> 20
            )));
        }
        if kind.is_pax_global_extensions() || (kind.is_dir() && name == Path::new(".")) {
            return Ok(());
        }
        if name.as_os_str().len() > LONGEST_PATH {
            return Err(io::Error::other(format!(
                "it has a path of more than {LONGEST_PATH} bytes"
            )));
        }
        let path = RelPath::new(&name).map_err(|_| refuse("would lie outside the folder"))?;
        let mode = member.header().mode()? & 0o777;
        let target = member.link_name()?.map(|target| target.into_owned());
        let entry = match (kind, target) {
            (EntryType::Directory, _) => Entry::Dir { mode },
            (EntryType::Regular, _) => {
                let modified = modified(&mut member)?;
                Entry::File {
                    hash: self.content(member, size)?,
                    size,
                    mode,
                    modified,
                }
            }
            (EntryType::Symlink, Some(target)) if target.as_os_str().len() <= LONGEST_PATH => {
                self.count(0, target.as_os_str().len() as u64 * PATH_WEIGHT)?;
                Entry::Link { target }
            }
            (EntryType::Link, Some(target)) => {
                let original = RelPath::new(target)
                    .ok()
                    .and_then(|target| self.tree.get(&target).cloned());
                let copy = original
                    .filter(Entry::is_file)
                    .ok_or_else(|| refuse("is a hard link to no earlier file"))?;
                self.count(0, copy.size())?;
                copy
            }
            _ => return Err(refuse("is not a file, a folder or a link")),
        };
        for parent in path.parents() {
            match self.tree.get(&parent) {
                Some(Entry::Dir { .. }) => break,
                Some(_) => return Err(refuse("lies below a link or a file")),
                None => self.count(1, parent.as_bytes().len() as u64 * PATH_WEIGHT)?,
            }
            self.tree.insert(parent, Entry::Dir { mode: 0o755 });
        }
        self.count(0, path.as_bytes().len() as u64 * PATH_WEIGHT)?;
        let is_dir = entry.is_dir();
        match self.tree.insert(path, entry) {
            Some(earlier) if !(is_dir && earlier.is_dir()) => Err(refuse("is there twice")),
            _ => Ok(()),
        }
    }

    fn count(&mut self, members: usize, bytes: u64) -> io::Result<()> {
        self.members += members;
        self.bytes = self.bytes.saturating_add(bytes);
        match self.limits.broken_by(self.members, self.bytes) {
            Some(limit) => Err(io::Error::other(format!("it holds more than {limit}"))),
            None => Ok(()),
        }
    }

    fn content(&mut self, mut member: impl Read, size: u64) -> io::Result<Hash> {
        let (hash, read) = if size > PIECE {
            self.stream(member)?
        } else {
            let mut content = Vec::with_capacity(size as usize);
            let read = member.read_to_end(&mut content)? as u64;
            let hash = Hash::of(&content);
            self.waiting.push(hash, content).map_err(io::Error::other)?;
            (hash, read)
        };
        if read < size {
            Err(io::Error::other("it is cut short"))
        } else {
            Ok(hash)
        }
    }

    fn stream(&self, member: impl Read) -> io::Result<(Hash, u64)> {
        self.store.put_stream(member).map_err(|error| match error {
            // Only the system reports on the store's disk; the rest comes from the decompressor.
            Error::Io { cause, .. } if cause.raw_os_error().is_none() => cause,
            other => io::Error::other(other),
        })
    }
}

fn modified(member: &mut tar::Entry<impl Read>) -> io::Result<i64> {
    let seconds = i64::try_from(member.header().mtime()?).unwrap_or(0);
    let records = member.pax_extensions()?.into_iter().flatten().flatten();
    let fraction = records
        .filter(|record| record.key() == Ok("mtime"))
        .find_map(|record| {
            let (_, digits) = record.value().ok()?.split_once('.')?;
            format!("{digits:0<9.9}").parse().ok()
        });
    Ok(nanoseconds(seconds, fraction.unwrap_or(0)))
}
