//! Recordings made from other tools' files.
//!
//! [`read`] turns a file of any format into a [`Transcript`], and runs nothing. What the file does
//! not hold, such as an exit status, stays unknown.

pub(crate) mod agent;
mod asciicast;
mod clip;
mod detect;
mod error;
mod history;
pub(crate) mod lines;
mod places;
mod range;
mod screen;
mod syntax;
#[cfg(test)]
mod tests;
pub(crate) mod transcript;
mod typescript;

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::str::FromStr;

pub use error::Fault;
pub use places::{files_in, own_files};
pub use range::Range;
use regex::Regex;
pub use transcript::{Item, Transcript};

use crate::Shell;

const MOST_STEPS: usize = 100_000;
/// A transcript's line may hold images.
const LONGEST_LINE: usize = 64 << 20;
/// How much of a file shows its format.
const HEAD: u64 = 256 << 10;
/// A pipe or a compressed file cannot be read twice, so it is held in memory.
const LARGEST_IN_MEMORY: u64 = 256 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Asciicast,
    Typescript,
    BashHistory,
    ZshHistory,
    FishHistory,
    Atuin,
    ClaudeCode,
    Codex,
}

impl Format {
    pub const ALL: [Self; 8] = [
        Self::Asciicast,
        Self::Typescript,
        Self::BashHistory,
        Self::ZshHistory,
        Self::FishHistory,
        Self::Atuin,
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
            Self::Atuin => "atuin",
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
        }
    }

    /// Whether files of this format hold what their commands printed.
    pub fn has_output(self) -> bool {
        !matches!(
            self,
            Self::BashHistory | Self::ZshHistory | Self::FishHistory | Self::Atuin
        )
    }
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL
            .into_iter()
            .find(|format| format.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("the formats are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// In place of the one that the file seems to have.
    pub format: Option<Format>,
    /// On a terminal's screen, the commands are what follows a match.
    pub prompt: Option<Regex>,
    /// The shell whose `history` command may have printed the input.
    pub printed_by: Option<Shell>,
    /// Whether to read more than the usual limit of commands, for a caller that stores none of
    /// them.
    pub is_unlimited: bool,
}

/// Reads a file of any format, compressed or not, or a pipe.
pub fn read_file(path: &Path, options: &Options) -> Result<Transcript, Fault> {
    let (mut file, mut head) = (File::open(path)?, Vec::new());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_file = file.metadata()?.is_file();
    file.by_ref()
        .take(history::atuin::MAGIC.len() as u64)
        .read_to_end(&mut head)?;
    if is_file && head == history::atuin::MAGIC {
        let mut transcript = options.transcript(Format::Atuin);
        history::atuin::read(path, &mut transcript)?;
        return transcript.finish();
    }
    let mut content = Vec::new();
    let unpacked = skill::unpack::decompress(&head, head.chain(&file))?;
    match unpacked.map(|(_, unpacked)| unpacked) {
        None if is_file => {
            return (&file)
                .rewind()
                .map_err(Fault::from)
                .and_then(|()| read(&file, &name, options));
        }
        None => head
            .chain(&file)
            .take(LARGEST_IN_MEMORY)
            .read_to_end(&mut content)?,
        Some(unpacked) => unpacked.take(LARGEST_IN_MEMORY).read_to_end(&mut content)?,
    };
    if content.len() as u64 == LARGEST_IN_MEMORY {
        Err(Fault::TooLarge)
    } else {
        read(Cursor::new(content), &name, options)
    }
}

impl Options {
    fn transcript(&self, format: Format) -> Transcript {
        Transcript {
            most_steps: if self.is_unlimited {
                usize::MAX
            } else {
                MOST_STEPS
            },
            ..Transcript::new(format)
        }
    }
}

/// `file_name` only helps to tell the format, since a plain history has no sign of its own.
pub fn read(
    mut source: impl Read + Seek,
    file_name: &str,
    options: &Options,
) -> Result<Transcript, Fault> {
    let mut head = Vec::new();
    source.by_ref().take(HEAD).read_to_end(&mut head)?;
    let content = common::text::strip_bom_bytes(&head);
    let format = match (options.format, detect::format(content, file_name)) {
        (_, Err(fault @ (Fault::Empty | Fault::Encoded(_) | Fault::CarriageReturns))) => {
            return Err(fault);
        }
        (Some(format), _) => format,
        // A session that was copied from the screen has no sign of its format either.
        (None, Err(_)) if options.prompt.is_some() => Format::Typescript,
        (None, Err(Fault::UnknownFormat))
            if options.printed_by == Some(Shell::Fish) && common::text::is_text(content) =>
        {
            Format::BashHistory
        }
        (None, found) => found?,
    };
    source.seek(SeekFrom::Start((head.len() - content.len()) as u64))?;
    let source = BufReader::new(source);
    let prompt = options.prompt.as_ref();
    let mut transcript = options.transcript(format);
    match format {
        Format::Asciicast => asciicast::read(source, prompt, &mut transcript),
        Format::Typescript => typescript::read(source, prompt, &mut transcript),
        Format::BashHistory => history::bash::read(
            source,
            options.printed_by.filter(|_| options.format.is_none()),
            &mut transcript,
        ),
        Format::ZshHistory => history::zsh::read(source, &mut transcript),
        Format::FishHistory => history::fish::read(source, &mut transcript),
        Format::Atuin => Err(Fault::Database(
            "a database is read only from an uncompressed file".into(),
        )),
        Format::ClaudeCode => agent::claude::read(source, &mut transcript),
        Format::Codex => agent::codex::read(source, &mut transcript),
    }?;
    transcript.finish()
}
