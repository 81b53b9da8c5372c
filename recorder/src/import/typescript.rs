//! The typescripts of script(1): what the terminal was sent, without times, between a first and a
//! last line.

use std::io::{BufRead, Read};
use std::sync::LazyLock;

use regex::Regex;

use super::screen::Screen;
use super::{Fault, Transcript};

const FIRST: &str = "Script started on ";
const LAST: &[u8] = b"Script done on ";
/// A longer line reaches the screen in pieces.
const PIECE: u64 = 64 << 10;

static SIZE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"COLUMNS="(\d+)" LINES="(\d+)""#).expect("the pattern is valid"));

pub(super) fn read(
    mut source: impl BufRead,
    prompt: Option<&Regex>,
    transcript: &mut Transcript,
) -> Result<(), Fault> {
    let mut line = Vec::new();
    let mut next = |line: &mut Vec<u8>| {
        line.clear();
        source.by_ref().take(PIECE).read_until(b'\n', line)
    };
    while next(&mut line)? > 0 && line.trim_ascii().is_empty() {}
    let header = String::from_utf8_lossy(&line)
        .strip_prefix(FIRST)
        .map(str::to_owned);
    let size = header.as_deref().and_then(|header| SIZE.captures(header));
    let number = |at: usize| size.as_ref().and_then(|size| size[at].parse().ok());
    let mut screen = Screen::new(number(1).unwrap_or(80), number(2).unwrap_or(24), prompt);
    transcript.is_cut_off = header.is_some();
    if header.is_none() {
        screen.print(&line)?;
    }
    while next(&mut line)? > 0 {
        // With `script -a`, one file holds several sessions.
        if line.starts_with(LAST) || line.starts_with(FIRST.as_bytes()) {
            transcript.is_cut_off = !line.starts_with(LAST);
        } else {
            screen.print(&line)?;
        }
    }
    let began = header
        .as_deref()
        .and_then(|header| header.split(" [").next()?.trim().parse().ok());
    screen.finish(None, transcript);
    transcript.began = began;
    Ok(())
}
