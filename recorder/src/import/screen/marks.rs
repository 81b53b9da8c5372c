//! What a shell tells its terminal outright: prompt marks (OSC 133 and 633), its folder, and
//! titles.

use std::path::PathBuf;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Mark {
    PromptStart,
    RightPrompt,
    PromptEnd,
    /// A command begins to run, and this may be its text.
    Running(Option<String>),
    Ended(Option<i32>),
    Folder(PathBuf),
    Title,
}

pub(super) fn read(payload: &[u8]) -> Option<Mark> {
    let payload = String::from_utf8_lossy(payload);
    let (code, rest) = payload.split_once(';')?;
    let (letter, details) = rest.split_once(';').unwrap_or((rest, ""));
    let folder = |path: String| path.starts_with('/').then(|| Mark::Folder(path.into()));
    let first = details.split(';').next().unwrap_or_default();
    match (code, letter) {
        ("0" | "2", _) => Some(Mark::Title),
        ("7", _) => {
            let place = rest.split_once("://")?.1;
            folder(unescape(&place[place.find('/')?..], "%"))
        }
        ("1337", _) => folder(rest.strip_prefix("CurrentDir=")?.to_owned()),
        ("633", "P") => folder(unescape(first.strip_prefix("Cwd=")?, "\\x")),
        ("633", "E") => Some(Mark::Running(Some(unescape(first, "\\x")))),
        ("133", "P" | "A") if details.contains("k=r") => Some(Mark::RightPrompt),
        ("133" | "633", "A") => Some(Mark::PromptStart),
        ("133" | "633", "B") => Some(Mark::PromptEnd),
        ("133" | "633", "C") => Some(Mark::Running(
            first
                .strip_prefix("cmdline_url=")
                .map(|text| unescape(text, "%")),
        )),
        ("133" | "633", "D") => Some(Mark::Ended(first.parse().ok())),
        _ => None,
    }
}

/// Decodes bytes that are written as `lead` and two hexadecimal digits. Where that is `\x`, `\\` is
/// a backslash.
fn unescape(text: &str, lead: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let Some(&first) = rest.first() {
        let digits = rest
            .strip_prefix(lead.as_bytes())
            .and_then(|after| str::from_utf8(after.get(..2)?).ok());
        let (byte, length) = match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => (byte, lead.len() + 2),
            None if lead.starts_with('\\') && rest.starts_with(br"\\") => (first, 2),
            None => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
