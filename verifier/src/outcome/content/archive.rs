//! Archives and compressed files, by their members. Times, owners, order and compression level do not count.

use std::io::{self, Cursor, Read};

use super::{Budget, binary, indent, member};
use crate::outcome::text;

/// Above this much text in all, each member is given by its digest, to keep an expected result small.
const LONGEST_LISTING: usize = 1 << 20;
/// What one member costs at least, which bounds their number.
const MEMBER_COST: u64 = 4096;
/// The tar crate holds a member's long name and PAX records in memory whole.
const LONGEST_HEADERS: u64 = 1 << 20;
/// The bits of a mode that give the kind of file, and their value for a link.
const FILE_TYPE: u32 = 0o170_000;
const LINK: u32 = 0o120_000;

pub(super) fn listing(bytes: &[u8], budget: Budget) -> Option<String> {
    match bytes {
        _ if budget.depth == 0 => None,
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => zip(bytes, budget).ok(),
        _ if bytes.starts_with(b"!<arch>\n") => ar(bytes, budget),
        _ => streamed(&mut &*bytes, budget).ok()?,
    }
}

/// The formats that can be read from front to back. `None` if `source` is none of them.
pub(super) fn streamed(source: &mut dyn Read, budget: Budget) -> io::Result<Option<String>> {
    let (head, source) = peek(source)?;
    let (name, mut inner): (_, Box<dyn Read>) = match head[..] {
        _ if is_tar(&head) => return tar("tar", source, budget).map(Some),
        [0x1f, 0x8b, ..] => ("gzip", Box::new(flate2::read::MultiGzDecoder::new(source))),
        [b'B', b'Z', b'h', ..] => ("bzip2", Box::new(bzip2::read::MultiBzDecoder::new(source))),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => ("xz", Box::new(lzma_rust2::XzReader::new(source, true))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("zstd", Box::new(Zstd::new(source)?)),
        _ => return Ok(None),
    };
    let (head, mut inner) = peek(&mut inner)?;
    if is_tar(&head) {
        return tar(&format!("tar in {name}"), inner, budget).map(Some);
    }
    let mut members = Members::new(budget);
    members.add("its content".into(), member(&mut inner, budget)?.1)?;
    Ok(Some(members.finish(name)))
}

/// The first block of `source`, and all of `source` again.
fn peek<R: Read>(mut source: R) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    source.by_ref().take(512).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(source)))
}

fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

fn heading(name: &[u8], kind: &str, mode: Option<u32>) -> String {
    let mode = mode.map_or(String::new(), |mode| format!(" {:03o}", mode & 0o7777));
    format!("member {} ({kind}{mode})", text::escape(name).replace('\n', "{{@byte 0a}}"))
}

fn tar(format: &str, source: impl Read, budget: Budget) -> io::Result<String> {
    let room = std::cell::Cell::new(LONGEST_HEADERS);
    let mut archive = tar::Archive::new(Budget::new(&room).limit(source));
    let mut members = Members::new(budget);
    for entry in archive.entries()? {
        let mut entry = entry?;
        room.set(entry.size().saturating_add(LONGEST_HEADERS));
        let (name, mode) = (entry.path_bytes().into_owned(), entry.header().mode().ok());
        let target = || format!("{}\n", text::escape(&entry.link_name_bytes().unwrap_or_default()));
        match entry.header().entry_type() {
            // `git archive` keeps the commit's id here.
            tar::EntryType::XGlobalHeader => {}
            tar::EntryType::Directory => members.add(heading(&name, "folder", mode), String::new())?,
            tar::EntryType::Symlink => members.add(heading(&name, "link", None), target())?,
            tar::EntryType::Link => members.add(heading(&name, "hard link", None), target())?,
            kind => {
                let kind = if kind.is_file() || kind.is_gnu_sparse() { "file" } else { "special" };
                members.add(heading(&name, kind, mode), member(&mut entry, budget)?.1)?;
            }
        }
    }
    // Reading to the end checks the compression's checksum, and shows a file that was cut short.
    room.set(LONGEST_HEADERS);
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(members.finish(format))
}

fn zip(bytes: &[u8], budget: Budget) -> io::Result<String> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut members = Members::new(budget);
    for index in 0..archive.len() {
        let raw = archive.by_index_raw(index)?;
        let kind = match raw.unix_mode().map(|mode| mode & FILE_TYPE) {
            _ if raw.is_dir() => "folder",
            _ if raw.encrypted() => "encrypted file",
            Some(LINK) => "link",
            _ => "file",
        };
        let title = heading(raw.name_raw(), kind, raw.unix_mode());
        let checksum = format!("{} bytes, crc32 {:08x}\n", raw.size(), raw.crc32());
        drop(raw);
        let content = match archive.by_index(index) {
            Ok(mut file) => member(&mut file, budget)?.1,
            Err(_) => checksum,
        };
        members.add(title, content)?;
    }
    Ok(members.finish("zip"))
}

fn ar(bytes: &[u8], budget: Budget) -> Option<String> {
    let mut members = Members::new(budget);
    for entry in object::read::archive::ArchiveFile::parse(bytes).ok()?.members() {
        let entry = entry.ok()?;
        let content = member(&mut entry.data(bytes).ok()?, budget).ok()?.1;
        members.add(heading(entry.name(), "file", None), content).ok()?;
    }
    Some(members.finish("ar"))
}

struct Members<'a> {
    /// Headings with their content. The first `digested` hold a digest in its place.
    all: Vec<(String, String)>,
    digested: usize,
    length: usize,
    budget: Budget<'a>,
}

impl<'a> Members<'a> {
    fn new(budget: Budget<'a>) -> Self {
        Self { all: Vec::new(), digested: 0, length: 0, budget }
    }

    /// Either all members are digested or none is, so that their order cannot matter.
    fn add(&mut self, heading: String, content: String) -> io::Result<()> {
        self.budget.spend(MEMBER_COST + heading.len() as u64)?;
        self.length += content.len();
        self.all.push((heading, content));
        if self.length > LONGEST_LISTING {
            for (_, content) in self.all[self.digested..].iter_mut().filter(|(_, content)| content.len() > 200) {
                *content = binary::digest(content.as_bytes());
            }
            self.digested = self.all.len();
        }
        Ok(())
    }

    fn finish(mut self, format: &str) -> String {
        // A stable sort: of two members with one name, the later wins when unpacked.
        self.all.sort_by(|(one, _), (other, _)| one.cmp(other));
        let mut text = format!("format {format}\n");
        for (heading, content) in &self.all {
            text.extend([heading, "\n"]);
            indent(&mut text, content);
        }
        text
    }
}

/// One zstd frame, which must be the whole file: a second one would otherwise go unseen.
struct Zstd<R: Read>(ruzstd::decoding::StreamingDecoder<R, ruzstd::decoding::FrameDecoder>);

impl<R: Read> Zstd<R> {
    fn new(source: R) -> io::Result<Self> {
        ruzstd::decoding::StreamingDecoder::new(source).map(Self).map_err(io::Error::other)
    }
}

impl<R: Read> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() && self.0.get_mut().read(&mut [0])? > 0 => Err(io::ErrorKind::InvalidData.into()),
            count => Ok(count),
        }
    }
}
