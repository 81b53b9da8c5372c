//! Why a comparison or a verification could not be made. A skill that fails is a report, not an error.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Replay(#[from] crate::replay::Error),
    #[error(transparent)]
    Snapshot(#[from] snapshot::Error),
    #[error("cannot {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, cause: io::Error },
    #[error("{} is broken: {why}", file.display())]
    Broken { file: PathBuf, why: String },
    #[error("{} has format version {found}, which needs a newer skillrec", file.display())]
    Newer { file: PathBuf, found: u32 },
    #[error("{} is not a usable skill: {why}", folder.display())]
    NotASkill { folder: PathBuf, why: String },
    #[error("a path to ignore is not a valid pattern: {0}")]
    Glob(String),
    #[error("the setup of the case `{case}` failed: {why}")]
    Setup { case: String, why: String },
    #[error("there is no case `{name}`; the cases are {}", known.join(", "))]
    UnknownCase { name: String, known: Vec<String> },
    #[error("cannot read the git repository {repository}: {why}")]
    Git { repository: String, why: String },
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::Broken { .. } => Some("mend the file, or draft the skill again with `skillrec draft NAME --force`"),
            Self::Newer { .. } => Some("upgrade skillrec"),
            Self::NotASkill { .. } => Some("`skillrec lint` on the folder explains each fault"),
            Self::Glob(_) => Some("write patterns such as `*.log` or `build/`"),
            Self::Setup { .. } => Some("mend the case's `setup` in tests/cases.yaml"),
            Self::Git { .. } => Some("check that git is installed, and that `git fsck` accepts the repository"),
            Self::Replay(_) => Some("`skillrec doctor` checks the sandbox"),
            Self::Snapshot(_) | Self::Io { .. } | Self::UnknownCase { .. } => None,
        }
    }

    pub(crate) fn broken(file: &Path, why: impl ToString) -> Self {
        Self::Broken { file: file.to_owned(), why: why.to_string() }
    }
}

/// Adds what was being done, and to which file, to an I/O error.
pub(crate) trait Context<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.to_owned(), cause: cause.into() })
    }
}
