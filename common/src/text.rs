//! Reading text that any editor may have saved, and telling text from other content.

use std::io;
use std::path::Path;

/// The byte order mark, which some editors put at the start of a UTF-8 file.
pub const BOM: &str = "\u{feff}";

/// How much of a file [`starts_as_text`] looks at. git looks at as much.
const SNIFFED_BYTES: usize = 8000;

pub fn strip_bom(text: &str) -> &str {
    text.trim_start_matches(BOM)
}

pub fn strip_bom_bytes(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM.as_bytes()).unwrap_or(bytes)
}

/// The text without a byte order mark, and with `\n` for each `\r\n`.
pub fn normalise(text: &str) -> String {
    strip_bom(text).replace("\r\n", "\n")
}

/// Whether the content is text in some encoding, which is to say that it has no zero byte.
pub fn is_text(content: &[u8]) -> bool {
    !content.contains(&0)
}

/// Like [`is_text`], but only the start counts. A search uses this, so that one stray byte does not hide a whole log.
pub fn starts_as_text(content: &[u8]) -> bool {
    is_text(&content[..content.len().min(SNIFFED_BYTES)])
}

/// The content, unchanged, if it is text in UTF-8.
pub fn from_bytes(content: Vec<u8>) -> Option<String> {
    String::from_utf8(content)
        .ok()
        .filter(|text| is_text(text.as_bytes()))
}

/// The text, with its byte order mark, if that mark says that the content is UTF-16.
pub fn from_utf16(content: &[u8]) -> Option<String> {
    let unit = match content {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return None,
    };
    let (pairs, []) = content.as_chunks() else {
        return None;
    };
    String::from_utf16(&Vec::from_iter(pairs.iter().copied().map(unit))).ok()
}

/// What `edit` makes of the content, if it changes it. It gets UTF-16 as UTF-8, and the result is UTF-16 again.
pub fn edit_as_utf8(
    content: &[u8],
    edit: impl FnOnce(&[u8]) -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    let Some(text) = from_utf16(content) else {
        return edit(content);
    };
    let pair = match content[0] {
        0xff => u16::to_le_bytes,
        _ => u16::to_be_bytes,
    };
    let edited = edit(strip_bom(&text).as_bytes())?;
    let edited = format!("{BOM}{}", String::from_utf8_lossy(&edited));
    Some(edited.encode_utf16().flat_map(pair).collect())
}

/// Reads a UTF-8 file, without its byte order mark.
pub fn read(path: &Path) -> io::Result<String> {
    let mut text = std::fs::read_to_string(path)?;
    text.drain(..text.len() - strip_bom(&text).len());
    Ok(text)
}

/// Like [`read`], but a file that does not exist is `None`.
pub fn read_if_present(path: &Path) -> io::Result<Option<String>> {
    match read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_without_its_mark_and_a_missing_one_is_no_error() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("notes");
        assert_eq!(read_if_present(&file).unwrap(), None);
        std::fs::write(&file, "\u{feff}名\r\n").unwrap();
        assert_eq!(read(&file).unwrap(), "名\r\n");
        assert_eq!(normalise("\u{feff}a\r\nb\r"), "a\nb\r");
        std::fs::write(&file, b"\xff\xfe").unwrap();
        assert!(read_if_present(&file).is_err());
    }

    #[test]
    fn a_zero_byte_makes_content_binary() {
        let late_zero = [vec![b'a'; SNIFFED_BYTES], vec![0]].concat();
        assert!(is_text(b"caf\xe9") && !is_text(&late_zero) && starts_as_text(&late_zero));
        assert_eq!(
            [&b"caf\xe9"[..], b"a\0", b"a"].map(|it| from_bytes(it.into())),
            [None, None, Some("a".into())]
        );
    }
}
