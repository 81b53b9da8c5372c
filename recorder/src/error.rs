//! What can go wrong while recording, or while reading a recording.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no recording named `{0}`")]
    Unknown(String),
    #[error("a recording named `{0}` already exists")]
    Taken(String),
    #[error("`{name}` cannot be the name of a recording: {why}")]
    BadName { name: String, why: String },
    #[error("recording `{0}` is still going on in another terminal")]
    Busy(String),
    #[error("{} has format version {version}, and this skillrec reads up to {}", path.display(), crate::log::VERSION)]
    Newer { path: PathBuf, version: u32 },
    #[error("{} is damaged at line {line}: {why}", path.display())]
    Damaged { path: PathBuf, line: usize, why: String },
    #[error("cannot {action} {}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error(transparent)]
    Snapshot(#[from] snapshot::Error),
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Unknown(_) => "`skillrec list` shows what is stored".into(),
            Self::Taken(name) => format!(
                "choose another name, add to it with `skillrec record --continue {name}`, \
                 or delete it with `skillrec remove {name}`"
            ),
            Self::BadName { .. } => "use lower-case letters, digits and hyphens, such as `sales-report`".into(),
            Self::Busy(_) => "type `exit` there first".into(),
            Self::Newer { .. } => "upgrade skillrec".into(),
            Self::Damaged { .. } => "mend or delete that line; each line is one JSON object".into(),
            Self::Io { .. } | Self::Snapshot(_) => return None,
        })
    }

    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, path: path.to_owned(), source }
    }
}
