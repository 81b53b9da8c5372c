//! Why a program could not be confined.

use std::io;
use std::path::PathBuf;

use super::{Choice, Kind};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not a sandbox; choose auto, bubblewrap, landlock or none")]
    UnknownChoice(String),
    #[error("no sandbox works here{}", refusals.iter().map(|r| format!("; {}: {}", r.kind, r.why)).collect::<String>())]
    Unavailable {
        choice: Choice,
        refusals: Vec<Refusal>,
    },
    /// The sandbox failed before the script began, which says nothing about the script.
    #[error("{0}")]
    Setup(String),
    #[error("the temporary folder {} is full", .0.display())]
    Full(PathBuf),
    #[error("cannot {doing}")]
    Io { doing: String, source: io::Error },
}

/// Why one sandbox failed its probe, and how to fix that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Refusal {
    pub kind: Kind,
    pub why: String,
    pub remedy: String,
}

impl common::Hint for Error {
    fn hint(&self) -> Option<String> {
        self.hints().into_iter().next()
    }

    fn hints(&self) -> Vec<String> {
        let (choice, refusals) = match self {
            Self::Unavailable { choice, refusals } => (choice, refusals),
            Self::Full(_) => {
                return vec!["make room there, or set TMPDIR to a folder that has some".into()];
            }
            _ => return Vec::new(),
        };
        let last_resort = match choice {
            Choice::Auto => {
                "SKILLREC_SANDBOX=none lets `verify` run a skill that you trust with no protection"
            }
            _ => "unset SKILLREC_SANDBOX to use whichever sandbox works",
        };
        let mut hints: Vec<String> = refusals
            .iter()
            .map(|refusal| refusal.remedy.clone())
            .collect();
        hints.dedup();
        hints.push(last_resort.into());
        hints
    }
}

pub trait Context<T> {
    /// Completes "cannot …".
    fn doing(self, what: &str) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for std::result::Result<T, E> {
    fn doing(self, what: &str) -> Result<T> {
        self.map_err(|error| match error.into() {
            source if source.kind() == io::ErrorKind::StorageFull => {
                Error::Full(std::env::temp_dir())
            }
            source => Error::Io {
                doing: what.into(),
                source,
            },
        })
    }
}
