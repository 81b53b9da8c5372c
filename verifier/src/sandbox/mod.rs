//! Runs a program so that it cannot harm the machine, and tells what it tried to reach.

mod evidence;

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use evidence::{Attempt, End, Limit, Limits, Reach};

/// The value of `SKILLREC_SANDBOX`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Choice {
    #[default]
    Auto,
    Bubblewrap,
    Landlock,
    None,
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "bubblewrap" => Ok(Self::Bubblewrap),
            "landlock" => Ok(Self::Landlock),
            "none" => Ok(Self::None),
            _ => Err(Error::UnknownChoice(text.into())),
        }
    }
}

/// The sandbox in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bubblewrap,
    Landlock,
    None,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "landlock",
            Self::None => "none",
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` is not a sandbox; choose auto, bubblewrap, landlock or none")]
    UnknownChoice(String),
    #[error("no sandbox works here")]
    Unavailable,
}

impl Error {
    /// What the user can do about it.
    pub fn hints(&self) -> Vec<String> {
        Vec::new()
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// A sandbox that has blocked its probe.
#[derive(Debug, Clone)]
pub struct Sandbox {
    kind: Kind,
}

impl Sandbox {
    /// Picks a sandbox and probes it. No replay can read anything below the `hidden` paths.
    pub fn select(_choice: Choice, _hidden: &[PathBuf]) -> Result<Self> {
        Err(Error::Unavailable)
    }

    /// The same sandbox, with one more hidden path, such as a skill's expected results.
    pub fn hiding(&self, _path: &std::path::Path) -> Self {
        self.clone()
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }
}
