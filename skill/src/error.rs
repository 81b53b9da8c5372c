use std::io;
use std::path::{Path, PathBuf};

use common::Hint;
use common::version::Unreadable;

use crate::Fault;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("{} is not a valid SKILL.md", path.display())]
    Document { path: PathBuf, source: Fault },
    #[error("{} is not a plain file or folder", .0.display())]
    NotPlain(PathBuf),
    #[error("{} holds more than {limit}", path.display())]
    TooLarge { path: PathBuf, limit: &'static str },
    #[error("`{name}` is not the name of a skill: it {why}")]
    Name { name: String, why: crate::name::Why },
    #[error("the receipt cannot be read")]
    Receipt(#[source] Unreadable),
    #[error("the manifest, {}, cannot be read", crate::manifest::FILE)]
    Manifest(#[source] Unreadable),
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Io { .. } => None,
            Self::Document { source, .. } => Some(source.remedy.clone()),
            Self::NotPlain(_) => {
                Some("a skill must stand alone: put a copy of the file in place of a link".into())
            }
            Self::TooLarge { .. } => {
                Some("name the skill's own folder, or move the large files out of it".into())
            }
            Self::Name { .. } => Some("give the name alone, and its library with --to DIR".into()),
            Self::Receipt(why) => why.hint().or(Some(format!(
                "restore {} from git, or delete it",
                crate::RECEIPT_FILE
            ))),
            Self::Manifest(why) => why
                .hint()
                .or(Some("fix the file, or draft the skill again".into())),
        }
    }
}

pub type Result<T> = std::result::Result<T, Error>;

/// Says of an I/O error what was being done, and to which file.
pub(crate) trait Doing<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io {
            action,
            path: path.to_owned(),
            source: source.into(),
        })
    }
}
