//! Why a comparison or a verification could not be made. A skill that fails is a report, not an error.

use std::io;
use std::path::{Path, PathBuf};

use common::Hint;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Replay(#[from] crate::replay::Error),
    #[error(transparent)]
    Snapshot(snapshot::Error),
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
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

impl From<snapshot::Error> for Error {
    fn from(error: snapshot::Error) -> Self {
        match error.into() {
            crate::replay::Error::Snapshot(error) => Self::Snapshot(error),
            other => Self::Replay(other),
        }
    }
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Broken { .. } => {
                "fix the file, or draft the skill again with `skillrec draft NAME --force`"
            }
            Self::Newer { .. } => "upgrade skillrec",
            Self::NotASkill { .. } => "`skillrec lint` on the folder explains each fault",
            Self::Glob(_) => "write patterns such as `*.log` or `build/`",
            Self::Setup { .. } => "fix the case's `setup` in tests/cases.yaml",
            Self::Git { .. } => {
                "check that git is installed, and that `git fsck` accepts the repository"
            }
            Self::Replay(error) => return error.hint(),
            Self::Snapshot(_) | Self::Io { .. } | Self::UnknownCase { .. } => return None,
        };
        Some(hint.into())
    }
}

impl Error {
    pub(crate) fn broken(file: &Path, why: impl ToString) -> Self {
        Self::Broken {
            file: file.to_owned(),
            why: why.to_string(),
        }
    }
}

/// Adds what was being done, and to which file, to an I/O error.
pub(crate) trait Context<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> Context<T> for Result<T, E> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io {
            action,
            path: path.to_owned(),
            cause: cause.into(),
        })
    }
}
