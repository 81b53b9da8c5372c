//! Walks the members of an archive or a compressed file. Verification and the scan for secrets both use this, so that
//! whatever one can see into, the other can too.

use std::io::{self, Cursor, Read, Write};

/// Of one member of a tar archive.
const LONGEST_HEADERS: u64 = 1 << 20;
/// The bits of a mode that give the kind of file, and their value for a link.
const FILE_TYPE: u32 = 0o170_000;
const LINK: u32 = 0o120_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    HardLink,
    /// A device or a FIFO.
    Special,
    Encrypted,
    /// The only content of a compressed file. It has no name.
    Decompressed,
}

pub struct Member<'a> {
    pub name: &'a [u8],
    pub kind: Kind,
    pub mode: Option<u32>,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    Stream(&'a mut dyn Read),
    /// What a link in a tar archive points to.
    Target(&'a [u8]),
    /// It is encrypted, or compressed by an unknown method.
    Unreadable {
        size: u64,
        crc32: u32,
    },
}

pub type Visit<'a> = &'a mut dyn FnMut(Member) -> io::Result<()>;

/// Visits each member, and gives the name of the format, such as `tar in gzip`. `None` if `bytes` is no archive.
pub fn walk(bytes: &[u8], visit: Visit) -> io::Result<Option<String>> {
    match bytes {
        [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => {
            zip(bytes, visit).map(|()| Some("zip".into()))
        }
        _ if bytes.starts_with(b"!<arch>\n") => ar(bytes, visit).map(|()| Some("ar".into())),
        _ => walk_stream(&mut &*bytes, visit),
    }
}

/// As [`walk`], for the formats that can be read from front to back.
pub fn walk_stream(source: &mut dyn Read, visit: Visit) -> io::Result<Option<String>> {
    let (head, source) = peek(source)?;
    if is_tar(&head) {
        return tar(source, visit).map(|()| Some("tar".into()));
    }
    let Some((name, inner)) = decompress(&head, source)? else {
        return Ok(None);
    };
    let (head, mut inner) = peek(inner)?;
    if is_tar(&head) {
        return tar(inner, visit).map(|()| Some(format!("tar in {name}")));
    }
    visit(Member {
        name: b"",
        kind: Kind::Decompressed,
        mode: None,
        content: Content::Stream(&mut inner),
    })?;
    Ok(Some(name.into()))
}

/// The name of the compression that `head`, the start of `source`, shows, and the decompressed content.
pub fn decompress<'a>(
    head: &[u8],
    source: impl Read + 'a,
) -> io::Result<Option<(&'static str, Box<dyn Read + 'a>)>> {
    Ok(Some(match head {
        [0x1f, 0x8b, ..] => ("gzip", Box::new(flate2::read::MultiGzDecoder::new(source))),
        [b'B', b'Z', b'h', b'1'..=b'9', b'1' | 0x17, ..] => {
            ("bzip2", Box::new(bzip2::read::MultiBzDecoder::new(source)))
        }
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => {
            ("xz", Box::new(lzma_rust2::XzReader::new(source, true)))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => ("zstd", Box::new(Zstd::new(source)?)),
        _ => return Ok(None),
    }))
}

/// Compresses `content` again, in a format that [`decompress`] has named.
pub fn compress(format: &str, content: &[u8]) -> io::Result<Vec<u8>> {
    match format {
        "gzip" => {
            let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            packer.write_all(content).and_then(|()| packer.finish())
        }
        "bzip2" => {
            let mut packer = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
            packer.write_all(content).and_then(|()| packer.finish())
        }
        "xz" => {
            let options = lzma_rust2::XzOptions::with_preset(1);
            let mut packer = lzma_rust2::XzWriter::new(Vec::new(), options)?;
            packer.write_all(content).and_then(|()| packer.finish())
        }
        "zstd" => Ok(ruzstd::encoding::compress_to_vec(
            content,
            ruzstd::encoding::CompressionLevel::Fastest,
        )),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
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

fn tar(source: impl Read, visit: Visit) -> io::Result<()> {
    snapshot::tar_walk::walk(source, LONGEST_HEADERS, |mut entry, _| {
        let (name, mode) = (&entry.path_bytes().into_owned(), entry.header().mode().ok());
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let (kind, mode, content) = match entry.header().entry_type() {
            // `git archive` keeps the commit's id here.
            tar::EntryType::XGlobalHeader => return Ok(()),
            tar::EntryType::Symlink => (Kind::Link, None, Content::Target(&target)),
            tar::EntryType::Link => (Kind::HardLink, None, Content::Target(&target)),
            tar::EntryType::Directory => (Kind::Folder, mode, Content::Stream(&mut entry)),
            kind if kind.is_file() || kind.is_gnu_sparse() => {
                (Kind::File, mode, Content::Stream(&mut entry))
            }
            _ => (Kind::Special, mode, Content::Stream(&mut entry)),
        };
        visit(Member {
            name,
            kind,
            mode,
            content,
        })
    })
}

fn zip(bytes: &[u8], visit: Visit) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    for index in 0..archive.len() {
        let raw = archive.by_index_raw(index)?;
        let (name, mode) = (&raw.name_raw().to_vec(), raw.unix_mode());
        let kind = match mode.map(|mode| mode & FILE_TYPE) {
            _ if raw.is_dir() => Kind::Folder,
            _ if raw.encrypted() => Kind::Encrypted,
            Some(LINK) => Kind::Link,
            _ => Kind::File,
        };
        let unreadable = Content::Unreadable {
            size: raw.size(),
            crc32: raw.crc32(),
        };
        drop(raw);
        match archive.by_index(index) {
            Ok(mut file) => visit(Member {
                name,
                kind,
                mode,
                content: Content::Stream(&mut file),
            })?,
            Err(_) => visit(Member {
                name,
                kind,
                mode,
                content: unreadable,
            })?,
        }
    }
    Ok(())
}

fn ar(bytes: &[u8], visit: Visit) -> io::Result<()> {
    for entry in object::read::archive::ArchiveFile::parse(bytes)
        .map_err(io::Error::other)?
        .members()
    {
        let entry = entry.map_err(io::Error::other)?;
        let mut content = entry.data(bytes).map_err(io::Error::other)?;
        visit(Member {
            name: entry.name(),
            kind: Kind::File,
            mode: None,
            content: Content::Stream(&mut content),
        })?;
    }
    Ok(())
}

/// One zstd frame, which must be the whole file: a second one would otherwise go unseen.
struct Zstd<R: Read>(ruzstd::decoding::StreamingDecoder<R, ruzstd::decoding::FrameDecoder>);

impl<R: Read> Zstd<R> {
    fn new(source: R) -> io::Result<Self> {
        ruzstd::decoding::StreamingDecoder::new(source)
            .map(Self)
            .map_err(io::Error::other)
    }
}

impl<R: Read> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() && self.0.get_mut().read(&mut [0])? > 0 => {
                Err(io::ErrorKind::InvalidData.into())
            }
            count => Ok(count),
        }
    }
}
