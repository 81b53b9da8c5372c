use std::io;
use std::path::{Path, PathBuf};

use crate::Fault;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}", path.display())]
    Io { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{} is not a valid SKILL.md", path.display())]
    Document { path: PathBuf, source: Fault },
    #[error("{} is not a plain file or folder", .0.display())]
    NotPlain(PathBuf),
    #[error("{} holds more than {limit}", path.display())]
    TooLarge { path: PathBuf, limit: &'static str },
    #[error("`{name}` is not the name of a skill: it {why}")]
    Name { name: String, why: crate::name::Why },
    #[error("there is no skill named `{name}` in {}", library.display())]
    NotInstalled { name: String, library: PathBuf },
    #[error("{} is {what}, which skillrec will not replace", path.display())]
    InTheWay { path: PathBuf, what: &'static str },
    #[error("the installed `{0}` changed while the new version was being checked")]
    Overtaken(String),
    #[error("{wanted} of `{name}` is not in the library's history")]
    NotKept { name: String, wanted: String, kept: Vec<String> },
    #[error("{} is damaged", .0.display())]
    Damaged(PathBuf),
    #[error("the receipt cannot be read")]
    Receipt(#[source] serde_json::Error),
    #[error("the receipt has format {0}, which is newer than this skillrec")]
    NewerReceipt(u32),
}

impl Error {
    /// What to do about it.
    pub fn hint(&self) -> Option<String> {
        match self {
            Self::Io { .. } => None,
            Self::Document { source, .. } => Some(source.remedy.clone()),
            Self::NotPlain(_) => Some("a skill must stand alone: put a copy of the file in place of a link".into()),
            Self::TooLarge { .. } => Some("name the skill's own folder, or move the large files out of it".into()),
            Self::Name { .. } => Some("give the name alone, and its library with --to DIR".into()),
            Self::NotInstalled { .. } => Some("`skillrec list` shows the library; --user and --to name others".into()),
            Self::InTheWay { .. } => Some("move it away, or choose another library with --to DIR".into()),
            Self::Overtaken(_) => Some("promote again, to check against what is installed now".into()),
            Self::NotKept { name, kept, .. } if kept.is_empty() => {
                Some(format!("`skillrec remove {name} --skill` takes the skill out; git may have an earlier one"))
            }
            Self::NotKept { kept, .. } => Some(format!("choose one with --version: {}", kept.join(", "))),
            Self::Damaged(_) => Some("choose another version with --version, or restore the skill from git".into()),
            Self::Receipt(_) => Some(format!("restore {} from git, or delete it", crate::RECEIPT_FILE)),
            Self::NewerReceipt(_) => Some("upgrade skillrec".into()),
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
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source: source.into() })
    }
}
