//! A folder of skills that agents load.
//!
//! Each change takes a lock on the folder, saves what it replaces to the history, and then makes
//! one rename. So whenever it is stopped, the old skill or the new one is there, whole.

mod history;
mod swap;

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use common::display;
use common::version::Unreadable;
use serde::Serialize;
use skill::places::resolve;
use skill::version::Version;
use skill::{Document, Files, Receipt, SKILL_FILE, name, version};
use snapshot::Hash;

use history::History;
pub use history::Kept;
use swap::Lock;

use crate::error::Doing;
use crate::{Error, Result};

const CLAUDE: &str = ".claude/skills";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Library {
    dir: PathBuf,
    /// A second folder that agents load, which gets a link to each skill.
    mirror: Option<PathBuf>,
}

/// One skill in a library.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Installed {
    pub name: String,
    pub path: PathBuf,
    pub description: String,
    pub version: Option<String>,
    /// `None` for a skill that did not come through the gate.
    pub receipt: Option<Receipt>,
    /// The files that changed after its promotion.
    pub edited: Vec<String>,
    /// Why the rest could not be told.
    pub fault: Option<String>,
}

/// What a rollback did.
#[derive(Debug, Clone, PartialEq)]
pub struct Restored {
    /// The history's label for what was installed before.
    pub from: Option<String>,
    pub to: String,
    pub differences: Vec<skill::Difference>,
}

impl Library {
    /// The library that agents load in `root`, a project or a home folder.
    pub fn of_agents(root: &Path) -> Self {
        Self {
            dir: resolve(root).join(skill::places::LIBRARY),
            mirror: Some(resolve(root).join(CLAUDE)),
        }
    }

    pub fn at(dir: &Path) -> Self {
        Self {
            dir: resolve(dir),
            mirror: None,
        }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Where the skill is, or would be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        name::check(name).map_err(|why| skill::Error::Name {
            name: name.to_owned(),
            why,
        })?;
        Ok(self.dir.join(name))
    }

    /// Where the skill's link is, or would be, unless one agent folder already leads to the other.
    pub fn link(&self, name: &str) -> Option<PathBuf> {
        self.mirror
            .as_ref()
            .filter(|mirror| resolve(mirror) != resolve(&self.dir))
            .map(|mirror| mirror.join(name))
    }

    pub fn list(&self) -> Result<Vec<Installed>> {
        Ok(self.folders()?.into_iter().map(Installed::read).collect())
    }

    /// The folder of each skill.
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        Ok(if self.dir.exists() {
            skill::find(&self.dir)?
        } else {
            Vec::new()
        })
    }

    /// The files of an installed skill.
    pub fn read(&self, name: &str) -> Result<Files> {
        let folder = self.folder(name)?;
        if folder.is_dir() {
            Ok(Files::read(&folder)?)
        } else {
            Err(self.lacks(name))
        }
    }

    /// What a change to this name would replace. Fails if that is something that the history could
    /// not bring back.
    pub fn current(&self, name: &str) -> Result<Option<Files>> {
        let folder = self.folder(name)?;
        let in_the_way = |what| Err(in_the_way(&folder, what));
        refuse_newer_receipt(&folder)?;
        match fs::symlink_metadata(&folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).doing("read", &folder),
            Ok(about) if !about.is_dir() => in_the_way("a link or a file"),
            Ok(_) if folder.join(".git").exists() => in_the_way("a git repository"),
            Ok(_) => match Files::read(&folder)? {
                files if files.get(SKILL_FILE).is_none() && !files.0.is_empty() => {
                    in_the_way("a folder with no SKILL.md")
                }
                files => Ok(Some(files).filter(|files| !files.0.is_empty())),
            },
        }
    }

    /// The versions that a rollback can restore, oldest first.
    pub fn history(&self, name: &str) -> Result<Vec<Kept>> {
        self.folder(name)?;
        History::of(&self.dir, name).with_git()
    }

    /// The highest version in the history, so that no number is given to two contents.
    pub fn latest_kept(&self, name: &str) -> Result<Option<Version>> {
        Ok(self.history(name)?.iter().filter_map(Kept::version).max())
    }

    /// The files as they were promoted, for an installed copy that was edited since. `None` if they
    /// were not kept.
    pub fn as_promoted(&self, name: &str, receipt: &Receipt) -> Result<Option<Files>> {
        let same_version = self
            .history(name)?
            .into_iter()
            .rev()
            .filter(|kept| kept.label == receipt.version);
        Ok(same_version
            .filter_map(|kept| kept.read().ok())
            .find(|files| files.digest() == receipt.digest))
    }

    /// Installs `files`, provided that the library still holds the copy with the [`Files::id`]
    /// `replaces`.
    pub fn install(&self, name: &str, files: &Files, replaces: Option<Hash>) -> Result<()> {
        self.folder(name)?;
        let lock = Lock::take(&self.dir)?;
        let current = self.current(name)?;
        if current.as_ref().map(Files::id) != replaces {
            return Err(Error::new(format!(
                "the installed `{name}` changed while the new version was being checked"
            ))
            .hint("promote again, to check against what is installed now"));
        }
        self.replace(&lock, name, current.as_ref(), files).map(drop)
    }

    /// Restores the version labelled `wanted`; without one, undoes the last promotion or removal.
    /// `approve` sees the files first, and may refuse them.
    pub fn rollback(
        &self,
        name: &str,
        wanted: Option<&str>,
        approve: impl FnOnce(&Files) -> Result<()>,
    ) -> Result<Restored> {
        if self.history(name)?.is_empty() && !self.folder(name)?.exists() {
            return Err(self.lacks(name));
        }
        let lock = Lock::take(&self.dir)?;
        let current = self.current(name)?;
        let kept = History::of(&self.dir, name).choose(current.as_ref(), wanted)?;
        let files = kept.read()?;
        Receipt::of(&files)?;
        approve(&files)?;
        let from = self.replace(&lock, name, current.as_ref(), &files)?;
        Ok(Restored {
            from,
            to: kept.label,
            differences: files.differences(&current.unwrap_or_default()),
        })
    }

    /// Takes a skill out. It stays in the history, from where a rollback brings it back.
    pub fn remove(&self, name: &str) -> Result<Kept> {
        self.read(name)?;
        let lock = Lock::take(&self.dir)?;
        let kept = History::of(&self.dir, name)
            .keep(&self.current(name)?.ok_or_else(|| self.lacks(name))?)?;
        let link = self.link(name).filter(|link| self.is_linked(link, name));
        lock.take_out(name)?;
        if let Some(link) = link {
            fs::remove_file(&link).doing("remove", &link)?;
        }
        Ok(kept)
    }

    /// Fails if the second agent folder has something else under this name.
    pub fn check_link(&self, name: &str) -> Result<()> {
        match self
            .link(name)
            .filter(|link| link.symlink_metadata().is_ok() && !self.is_linked(link, name))
        {
            Some(path) => Err(in_the_way(&path, "another skill with this name")),
            None => Ok(()),
        }
    }

    /// Makes the skill's link if it is missing, and returns it then.
    pub fn make_link(&self, name: &str) -> Result<Option<PathBuf>> {
        self.check_link(name)?;
        let Some(link) = self.link(name).filter(|link| !link.is_symlink()) else {
            return Ok(None);
        };
        let mirror = link.with_file_name("");
        fs::create_dir_all(&mirror).doing("make", &mirror)?;
        symlink(self.target_from(&mirror, name), &link).doing("make", &link)?;
        Ok(Some(link))
    }

    /// Returns the label under which `current` was kept.
    fn replace(
        &self,
        lock: &Lock,
        name: &str,
        current: Option<&Files>,
        files: &Files,
    ) -> Result<Option<String>> {
        self.check_link(name)?;
        let history = History::of(&self.dir, name);
        let kept = current.map(|current| history.keep(current)).transpose()?;
        // The link comes first and dangles until the rename, so both agent folders get the skill at
        // one instant.
        let new_link = self.make_link(name)?;
        lock.put_in(name, files)
            .inspect_err(|_| drop(new_link.map(fs::remove_file)))?;
        // This copy only serves to undo later edits by hand. The change has happened, with or
        // without it.
        let _ = history.keep(files);
        Ok(kept.map(|kept| kept.label))
    }

    /// Relative where that works, so that the link survives a clone.
    fn target_from(&self, mirror: &Path, name: &str) -> PathBuf {
        let relative = Path::new("../..").join(skill::places::LIBRARY).join(name);
        if resolve(&mirror.join(&relative)) == resolve(&self.dir.join(name)) {
            relative
        } else {
            self.dir.join(name)
        }
    }

    fn is_linked(&self, link: &Path, name: &str) -> bool {
        fs::read_link(link).is_ok_and(|target| {
            resolve(&link.with_file_name("").join(target)) == resolve(&self.dir.join(name))
        })
    }

    fn lacks(&self, name: &str) -> Error {
        Error::new(format!(
            "there is no skill named `{name}` in {}",
            self.dir.display()
        ))
        .hint("`skillrec list` shows the library; --user and --to name others")
    }
}

fn in_the_way(path: &Path, what: &str) -> Error {
    Error::new(format!(
        "{} is {what}, which skillrec will not replace",
        path.display()
    ))
    .hint("move it away, or choose another library with --to DIR")
}

/// A newer receipt may hold conditions that this version cannot see, so nothing is done with its
/// skill.
pub(crate) fn refuse_newer_receipt(skill_dir: &Path) -> Result<()> {
    match Receipt::read(skill_dir) {
        Err(skill::Error::Receipt(Unreadable::Newer(newer))) => {
            let message = format!("the receipt of {} cannot be read", display::path(skill_dir));
            Err(Error::new(message).because(newer).hint("upgrade skillrec"))
        }
        _ => Ok(()),
    }
}

impl Installed {
    fn read(path: PathBuf) -> Self {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let mut skill = Self {
            name,
            path,
            description: String::new(),
            version: None,
            receipt: None,
            edited: Vec::new(),
            fault: None,
        };
        skill.fault = skill.fill().err().map(|error| error.sentence());
        skill
    }

    fn fill(&mut self) -> Result<()> {
        let files = Files::read(&self.path)?;
        self.version = files
            .text(SKILL_FILE)
            .and_then(|text| version::read(&text))
            .map(|version| version.to_string());
        self.receipt = Receipt::of(&files)?;
        self.edited = self
            .receipt
            .as_ref()
            .map(|receipt| receipt.edited(&files))
            .unwrap_or_default();
        self.description = Document::read(&self.path)?.front.description;
        Ok(())
    }
}
