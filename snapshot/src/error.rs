use std::io;
use std::path::{Path, PathBuf};

use crate::Hash;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    #[error("{0:?} is not a relative path that stays inside its folder")]
    BadPath(PathBuf),
    #[error("{0:?} is not a content hash of 64 hex digits")]
    BadHash(String),
    #[error("the store has no content {0}")]
    Missing(Hash),
    #[error("the stored content {0} is damaged")]
    Damaged(Hash),
    #[error("{} is not a content store", .0.display())]
    NotAStore(PathBuf),
    #[error("the store {} has format version {found}, which needs a newer skillrec", path.display())]
    Newer { path: PathBuf, found: u32 },
    #[error("{} holds more than {limit}", root.display())]
    TooLarge { root: PathBuf, limit: String },
    #[error("the archive {} is refused: {why}", file.display())]
    BadArchive { file: PathBuf, why: String },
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
