//! Recordings made from other tools' files.
//!
//! [`read`] turns a file of any format into a [`Transcript`], and runs nothing. What the file does not hold, such as an
//! exit status, stays unknown.

mod agent;
mod asciicast;
mod clip;
mod detect;
mod error;
mod history;
mod lines;
mod range;
mod screen;
mod syntax;
#[cfg(test)]
mod tests;
mod transcript;
mod typescript;

use std::io::{BufReader, Read, Seek, SeekFrom};
use std::str::FromStr;

pub use error::Fault;
pub use range::Range;
use regex::Regex;
pub use transcript::{Item, Transcript};

const MOST_STEPS: usize = 100_000;
/// A transcript's line may hold images.
const LONGEST_LINE: usize = 64 << 20;
/// How much of a file shows its format.
const HEAD: u64 = 256 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Asciicast,
    Typescript,
    BashHistory,
    ZshHistory,
    FishHistory,
    ClaudeCode,
    Codex,
}

impl Format {
    pub const ALL: [Self; 7] = [
        Self::Asciicast,
        Self::Typescript,
        Self::BashHistory,
        Self::ZshHistory,
        Self::FishHistory,
        Self::ClaudeCode,
        Self::Codex,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Asciicast => "asciicast",
            Self::Typescript => "typescript",
            Self::BashHistory => "bash-history",
            Self::ZshHistory => "zsh-history",
            Self::FishHistory => "fish-history",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }

    /// Whether files of this format hold what their commands printed.
    pub fn has_output(self) -> bool {
        !matches!(self, Self::BashHistory | Self::ZshHistory | Self::FishHistory)
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("the formats are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// In place of the one that the file seems to have.
    pub format: Option<Format>,
    /// On a terminal's screen, the commands are what follows a match.
    pub prompt: Option<Regex>,
}

/// `file_name` only helps to tell the format, since a plain history has no sign of its own.
pub fn read(mut source: impl Read + Seek, file_name: &str, options: &Options) -> Result<Transcript, Fault> {
    let mut head = Vec::new();
    source.by_ref().take(HEAD).read_to_end(&mut head)?;
    let content = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&head);
    let format = match (options.format, detect::format(content, file_name)) {
        (_, Err(fault @ (Fault::Empty | Fault::Encoded(_) | Fault::CarriageReturns))) => return Err(fault),
        (Some(format), _) => format,
        // A session that was copied from the screen has no sign of its format either.
        (None, Err(_)) if options.prompt.is_some() => Format::Typescript,
        (None, found) => found?,
    };
    source.seek(SeekFrom::Start((head.len() - content.len()) as u64))?;
    let (source, prompt, mut transcript) = (BufReader::new(source), options.prompt.as_ref(), Transcript::new(format));
    match format {
        Format::Asciicast => asciicast::read(source, prompt, &mut transcript),
        Format::Typescript => typescript::read(source, prompt, &mut transcript),
        Format::BashHistory => history::bash::read(source, &mut transcript),
        Format::ZshHistory => history::zsh::read(source, &mut transcript),
        Format::FishHistory => history::fish::read(source, &mut transcript),
        Format::ClaudeCode => agent::claude::read(source, &mut transcript),
        Format::Codex => agent::codex::read(source, &mut transcript),
    }?;
    transcript.finish()
}
