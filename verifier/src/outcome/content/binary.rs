//! Binary files: by digest, with the parts that may hold a time or a path set apart.

use std::io::Read;
use std::sync::LazyLock;

use object::{Object, ObjectSection};
use regex::bytes::Regex;
use snapshot::Hash;

use super::{LARGEST, indent};
use crate::outcome::text;

const MOST_STRINGS: usize = 40;
const STRING_LENGTHS: std::ops::Range<usize> = 8..400;

static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?-u)\d\d:\d\d:\d\d|20\d\d-?[01]\d-?[0-3]\d|\d 20\d\d|/[a-z]{3,}/|<[0-9A-Fa-f]{32}>",
    )
    .expect("a valid pattern")
});

pub(super) fn describe(bytes: &[u8]) -> String {
    png(bytes)
        .or_else(|| elf(bytes))
        .unwrap_or_else(|| digest(bytes))
}

pub(super) fn line(size: u64, hash: &Hash) -> String {
    format!("{size} bytes, blake3 {hash}\n")
}

/// The first strings that look like a time or a path, as text that can be masked, and a hash of all the rest.
pub(super) fn digest(bytes: &[u8]) -> String {
    let printable = |byte: &&u8| (b' '..=b'~').contains(byte);
    let (mut hasher, mut strings) = (blake3::Hasher::new(), Vec::new());
    let (mut hashed, mut searched, mut size) = (0, 0, bytes.len());
    while let Some(found) = VOLATILE
        .find_at(bytes, searched)
        .filter(|_| strings.len() < MOST_STRINGS)
    {
        let start = found.start()
            - bytes[searched..found.start()]
                .iter()
                .rev()
                .take_while(printable)
                .count();
        searched = found.end() + bytes[found.end()..].iter().take_while(printable).count();
        if STRING_LENGTHS.contains(&(searched - start)) {
            hasher
                .update(&(start - hashed).to_le_bytes())
                .update(&bytes[hashed..start]);
            strings.push(format!(
                "string {}\n",
                text::escape(&bytes[start..searched])
            ));
            (hashed, size) = (searched, size - (searched - start));
        }
    }
    line(
        size as u64,
        &hasher.update(&bytes[hashed..]).finalize().into(),
    ) + &strings.concat()
}

/// An image by its chunks, less those that say when it was made, and whatever its compression.
fn png(bytes: &[u8]) -> Option<String> {
    let mut rest = bytes.strip_prefix(b"\x89PNG\r\n\x1a\n")?;
    let (mut text, mut compressed) = (String::from("PNG image\n"), Vec::new());
    while !rest.is_empty() {
        let (length, after) = rest.split_first_chunk()?;
        let (chunk, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize + 4)?;
        let (checksum, after) = after.split_first_chunk()?;
        let mut crc = flate2::Crc::new();
        crc.update(chunk);
        if crc.sum() != u32::from_be_bytes(*checksum) {
            return None;
        }
        rest = after;
        match chunk.split_at(4) {
            (b"IDAT", data) => compressed.extend(data),
            (b"tIME", _) => {}
            (b"tEXt" | b"iTXt", data)
                if data.starts_with(b"date:") || data.starts_with(b"Creation Time\0") => {}
            (b"tEXt", data) => {
                text += &format!(
                    "text {}\n",
                    text::escape(data).replacen("{{@byte 00}}", ": ", 1)
                )
            }
            (b"IHDR", [a, b, c, d, e, f, g, h, kind @ ..]) => {
                let (width, height) = (
                    u32::from_be_bytes([*a, *b, *c, *d]),
                    u32::from_be_bytes([*e, *f, *g, *h]),
                );
                text += &format!("size {width}x{height}, kind {kind:?}\n");
            }
            (name, data) => {
                text += &format!("chunk {}\n", text::escape(name));
                indent(
                    &mut text,
                    &if data.is_empty() {
                        String::new()
                    } else {
                        digest(data)
                    },
                );
            }
        }
    }
    let mut pixels = blake3::Hasher::new();
    pixels
        .update_reader(flate2::read::ZlibDecoder::new(&compressed[..]).take(4 * LARGEST))
        .ok()?;
    text += "pixels\n";
    indent(&mut text, &line(pixels.count(), &pixels.finalize().into()));
    (pixels.count() < 4 * LARGEST).then_some(text)
}

/// A program by its sections. Debug information and the build id depend on where it was built, so only their
/// presence counts.
fn elf(bytes: &[u8]) -> Option<String> {
    let file = bytes
        .starts_with(b"\x7fELF")
        .then(|| object::File::parse(bytes))?
        .ok()?;
    let mut text = format!(
        "ELF {:?} for {:?}, entry {:#x}\n",
        file.kind(),
        file.architecture(),
        file.entry()
    );
    let (mut covered, mut end) = (0, 0);
    for section in file.sections() {
        let (name, data) = (section.name().ok()?, section.data().ok()?);
        covered += data.len();
        end = end.max(
            section
                .file_range()
                .map_or(0, |(offset, size)| offset.saturating_add(size)),
        );
        // Sections that overlap could make this take the square of the file's size.
        if covered > bytes.len() {
            return None;
        }
        text += &format!(
            "section {} at {:#x}\n",
            text::escape_name(name),
            section.address()
        );
        if !name.contains("debug") && name != ".note.gnu.build-id" && !data.is_empty() {
            indent(&mut text, &digest(data));
        }
    }
    // More than the section table after the last section is an appended payload, which only a digest would cover.
    let table = 64 * (file.sections().count() as u64 + 2);
    (end.saturating_add(table) >= bytes.len() as u64).then_some(text)
}
