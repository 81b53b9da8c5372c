//! A skill's files, held in memory, so that what was checked is what gets installed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use similar::TextDiff;
use snapshot::Hash;
use walkdir::WalkDir;

use crate::error::Doing;
use crate::{CHANGELOG_FILE, Error, RECEIPT_FILE, Result};

pub(crate) const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 100_000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct File {
    pub content: Vec<u8>,
    pub executable: bool,
}

impl File {
    pub fn new(content: impl Into<Vec<u8>>) -> Self {
        Self {
            content: content.into(),
            executable: false,
        }
    }
}

/// Files by their path inside the skill. Like git, it knows no empty folders and only one permission.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Files(pub BTreeMap<PathBuf, File>);

impl Files {
    pub fn read(skill_dir: &Path) -> Result<Self> {
        let too_large = |limit| Error::TooLarge {
            path: skill_dir.to_owned(),
            limit,
        };
        let (mut files, mut bytes) = (BTreeMap::new(), 0);
        for entry in WalkDir::new(skill_dir)
            .min_depth(1)
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !is_litter(entry.file_name()))
        {
            let entry = entry.doing("read", skill_dir)?;
            let (path, about) = (
                entry.path(),
                fs::symlink_metadata(entry.path()).doing("read", entry.path())?,
            );
            if about.is_dir() {
                continue;
            }
            bytes += about.len();
            if !about.is_file() {
                return Err(Error::NotPlain(path.to_owned()));
            } else if bytes > MAX_BYTES {
                return Err(too_large("1 GiB"));
            } else if files.len() == MAX_FILES {
                return Err(too_large("100,000 files"));
            }
            let executable = about.permissions().mode() & 0o100 != 0;
            let file = File {
                content: fs::read(path).doing("read", path)?,
                executable,
            };
            files.insert(
                path.strip_prefix(skill_dir).unwrap_or(path).to_owned(),
                file,
            );
        }
        Ok(Self(files))
    }

    /// Writes the files below `dir`, which must not hold any of them yet.
    pub fn write(&self, dir: &Path) -> Result<()> {
        for (inner, file) in &self.0 {
            let path = dir.join(inner);
            fs::create_dir_all(path.parent().unwrap_or(dir)).doing("make a folder for", &path)?;
            let mode = if file.executable { 0o777 } else { 0o666 };
            let opened = OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(mode)
                .open(&path);
            opened
                .and_then(|mut opened| opened.write_all(&file.content))
                .doing("write", &path)?;
        }
        Ok(())
    }

    pub fn get(&self, path: impl AsRef<Path>) -> Option<&File> {
        self.0.get(path.as_ref())
    }

    /// A file's text, with anything that is not UTF-8 replaced.
    pub fn text(&self, path: impl AsRef<Path>) -> Option<Cow<'_, str>> {
        self.get(path)
            .map(|file| String::from_utf8_lossy(&file.content))
    }

    /// Names the skill's content. It leaves out the changelog and the receipt, which describe the rest, and the
    /// run bit, which installers drop.
    pub fn digest(&self) -> Hash {
        hash(self.own())
    }

    /// Names one installed copy: the changelog and the receipt count too.
    pub fn id(&self) -> Hash {
        hash(self.0.iter())
    }

    /// How the files differ from `old`, leaving out the changelog and the receipt.
    pub fn differences(&self, old: &Self) -> Vec<Difference> {
        let paths: BTreeSet<&PathBuf> = self.own().chain(old.own()).map(|(path, _)| path).collect();
        let changed = paths
            .into_iter()
            .filter(|path| old.get(path) != self.get(path));
        changed
            .map(|path| Difference::new(path, old.get(path), self.get(path)))
            .collect()
    }

    /// All but the two files that promotion adds.
    pub fn own(&self) -> impl Iterator<Item = (&PathBuf, &File)> {
        self.0.iter().filter(|(path, _)| {
            *path != Path::new(CHANGELOG_FILE) && *path != Path::new(RECEIPT_FILE)
        })
    }
}

fn hash<'a>(files: impl Iterator<Item = (&'a PathBuf, &'a File)>) -> Hash {
    let mut hasher = blake3::Hasher::new();
    for (path, file) in files {
        hasher
            .update(path.as_os_str().as_bytes())
            .update(&[0])
            .update(Hash::of(&file.content).as_bytes());
    }
    hasher.finalize().into()
}

/// One file that two versions of a skill do not share.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Difference {
    pub path: String,
    pub how: How,
    /// Unified and uncoloured. Empty for a file that is not text, or whose run bit alone changed.
    pub diff: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum How {
    Added,
    Changed,
    Removed,
}

impl How {
    pub fn word(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Changed => "changed",
            Self::Removed => "removed",
        }
    }
}

impl Difference {
    fn new(path: &Path, old: Option<&File>, new: Option<&File>) -> Self {
        let path = path.display().to_string();
        let how = match (old, new) {
            (None, _) => How::Added,
            (_, None) => How::Removed,
            _ => How::Changed,
        };
        let [old, new] =
            [old, new].map(|file| file.map_or(Ok(""), |file| str::from_utf8(&file.content)));
        let diff = old.ok().zip(new.ok()).map(|(old, new)| {
            let diff = TextDiff::configure()
                .timeout(Duration::from_secs(1))
                .diff_lines(old, new);
            diff.unified_diff()
                .header(&format!("installed/{path}"), &format!("new/{path}"))
                .to_string()
        });
        Self {
            path,
            how,
            diff: diff.unwrap_or_default(),
        }
    }
}

/// [`Files::digest`] of a folder.
pub fn digest(skill_dir: &Path) -> Result<Hash> {
    Ok(Files::read(skill_dir)?.digest())
}

/// What using, editing or cloning a skill leaves in its folder.
pub(crate) fn is_litter(name: &std::ffi::OsStr) -> bool {
    let name = name.as_bytes();
    let is_swap_file = name.starts_with(b".") && name.ends_with(b".swp");
    is_swap_file || matches!(name, b".git" | b"__pycache__" | b".DS_Store" | b"Thumbs.db")
}
