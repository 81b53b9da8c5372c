//! Why a file cannot be imported.

use std::io;

use super::{Format, LARGEST_IN_MEMORY, LONGEST_LINE, MOST_STEPS};

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it is empty")]
    Empty,
    #[error("its format is unknown")]
    UnknownFormat,
    #[error("it is {0}, not UTF-8 text")]
    Encoded(&'static str),
    #[error("its lines end with a carriage return alone")]
    CarriageReturns,
    #[error("it is asciicast version {0}, and this skillrec reads 1 to 3")]
    Newer(u64),
    #[error("it holds no shell commands")]
    NoCommands(Format),
    #[error("it is cut off before its first command")]
    CutOff,
    #[error("line {line} is damaged: {why}")]
    Damaged { line: usize, why: String },
    #[error("line {0} is longer than {limit} MB", limit = LONGEST_LINE >> 20)]
    LongLine(usize),
    #[error("it has more than {MOST_STEPS} commands")]
    TooManySteps,
    #[error("it has no step {first}: its last is {last}")]
    NoSuchStep { first: usize, last: usize },
    #[error("it is no database of Atuin's: {0}")]
    Database(String),
    #[error("a pipe or a compressed file may bring at most {limit} MB", limit = LARGEST_IN_MEMORY >> 20)]
    TooLarge,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl common::Hint for Fault {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::UnknownFormat => {
                "skillrec reads asciicasts, script(1) typescripts, shell histories, Atuin's database, and transcripts of Claude Code \
                 and Codex; if it is one of those, say which with --format"
            }
            Self::Encoded(_) => "unpack it, or save it as UTF-8",
            Self::TooLarge => "save it as a plain file, and import that",
            Self::Database(_) => {
                "Atuin keeps its own in ~/.local/share/atuin/history.db; give that path"
            }
            Self::CarriageReturns => "save it with LF or CRLF line endings",
            Self::Newer(_) => "upgrade skillrec",
            Self::NoCommands(Format::Asciicast | Format::Typescript) => {
                "if it does show commands, give their prompt, as in --prompt '^my-host> '"
            }
            Self::CutOff => "copy or download it again",
            Self::Damaged { .. } | Self::LongLine(_) => "fix or delete that line",
            Self::TooManySteps => "import a copy that holds only the task",
            Self::NoSuchStep { .. } => "`--steps last:20` takes the last 20",
            Self::Empty | Self::NoCommands(_) | Self::Io(_) => return None,
        };
        Some(hint.to_owned())
    }
}
