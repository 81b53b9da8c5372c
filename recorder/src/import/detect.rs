//! Tells a file's format from its beginning.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Fault, Format};

/// Each format's sign, in the order in which they are tried. Quotes within a JSON string are
/// escaped, so none is mistaken for a key.
static SIGNS: LazyLock<Vec<(Format, Regex)>> = LazyLock::new(|| {
    let json = |sign: &str| format!(r"(?s)\A(?:#[^\n]*\n\s*)*\{{.*(?:{sign})");
    [
        (Format::Codex, json(r#""type"\s*:\s*"(?:session_meta|response_item|turn_context|event_msg|function_call)""#)),
        (Format::ClaudeCode, json(r#""type"\s*:\s*"(?:user|assistant)"|"(?:sessionId|parentUuid|leafUuid)"\s*:"#)),
        (
            Format::Asciicast,
            json(r#""stdout"\s*:\s*\[|"version"\s*:\s*\d+\s*,\s*"(?:width|term)"|\}\s*\[\s*[\d.]+\s*,\s*""#),
        ),
        (Format::Typescript, r"\AScript started on ".to_owned()),
        (Format::FishHistory, r"\A(?:.*\n){0,9}?- cmd: ".to_owned()),
        (Format::ZshHistory, r"(?m)^: \d+:\d+;".to_owned()),
        (Format::BashHistory, r"(?m)^#\d{9,11}\r?$|\A\d+[* ] +\S.*\n\s*\d+[* ] +\S".to_owned()),
    ]
    .map(|(format, sign)| (format, Regex::new(&format!("(?-u){sign}")).expect("the pattern is valid")))
    .into()
});

/// What most lines of a history begin with.
const EVERYDAY: &str = "cd ls ll cat git grep mkdir rm mv cp echo sed awk sort head tail wc find make vim vi nano less pwd touch tar \
    curl python python3 npm cargo docker sudo export printf cut chmod";

pub(super) fn format(head: &[u8], file_name: &str) -> Result<Format, Fault> {
    let head = head.trim_ascii_start();
    match head {
        [] => return Err(Fault::Empty),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(Fault::Encoded("UTF-16")),
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => {
            return Err(Fault::Encoded("compressed"));
        }
        _ if head.starts_with(super::history::atuin::MAGIC) => return Ok(Format::Atuin),
        _ if head.trim_ascii_end().contains(&b'\r') && !head.contains(&b'\n') => {
            return Err(Fault::CarriageReturns);
        }
        _ => {}
    }
    let (name, text) = (file_name.to_lowercase(), String::from_utf8_lossy(head));
    let lines: Vec<&str> = text
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    let everyday = lines
        .iter()
        .filter(|first| EVERYDAY.split(' ').any(|program| program == **first))
        .count();
    match SIGNS.iter().find(|(_, sign)| sign.is_match(head)) {
        Some((format, _)) => Ok(*format),
        None if head.starts_with(b"{") && name.ends_with(".cast") => Ok(Format::Asciicast),
        None if text.contains("\x1b[") && !text.contains("\0\0\0\0")
            || name.ends_with("typescript") =>
        {
            Ok(Format::Typescript)
        }
        None if head.starts_with(b"{")
            || head.starts_with(b"#!")
            || head.contains(&0)
            || name.ends_with(".md") =>
        {
            Err(Fault::UnknownFormat)
        }
        None if name.contains("hist") && (name.contains("zsh") || name.contains("zhist")) => {
            Ok(Format::ZshHistory)
        }
        None if name.contains("history")
            || name.ends_with(".hist")
            || everyday * 2 > lines.len() =>
        {
            Ok(Format::BashHistory)
        }
        None => Err(Fault::UnknownFormat),
    }
}
