//! A skill's files, held in memory, so that what was checked is what gets installed.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use snapshot::Hash;
use walkdir::{DirEntry, WalkDir};

use crate::error::Doing;
use crate::{CHANGELOG_FILE, Error, RECEIPT_FILE, Result};

const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 100_000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct File {
    pub content: Vec<u8>,
    pub executable: bool,
}

impl File {
    pub fn new(content: impl Into<Vec<u8>>) -> Self {
        Self { content: content.into(), executable: false }
    }
}

/// Files by their path inside the skill. Like git, it knows no empty folders and only one permission.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Files(pub BTreeMap<PathBuf, File>);

impl Files {
    pub fn read(skill_dir: &Path) -> Result<Self> {
        let too_large = |limit| Error::TooLarge { path: skill_dir.to_owned(), limit };
        let (mut files, mut bytes) = (BTreeMap::new(), 0);
        for entry in WalkDir::new(skill_dir).min_depth(1).into_iter().filter_entry(|entry| !is_litter(entry)) {
            let entry = entry.doing("read", skill_dir)?;
            let (path, about) = (entry.path(), fs::symlink_metadata(entry.path()).doing("read", entry.path())?);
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
            let file = File { content: fs::read(path).doing("read", path)?, executable };
            files.insert(path.strip_prefix(skill_dir).unwrap_or(path).to_owned(), file);
        }
        Ok(Self(files))
    }

    /// Writes the files below `dir`, which must not hold any of them yet.
    pub fn write(&self, dir: &Path) -> Result<()> {
        for (inner, file) in &self.0 {
            let path = dir.join(inner);
            fs::create_dir_all(path.parent().unwrap_or(dir)).doing("make a folder for", &path)?;
            let mode = if file.executable { 0o777 } else { 0o666 };
            let opened = OpenOptions::new().write(true).create_new(true).mode(mode).open(&path);
            opened.and_then(|mut opened| opened.write_all(&file.content)).doing("write", &path)?;
        }
        Ok(())
    }

    pub fn get(&self, path: impl AsRef<Path>) -> Option<&File> {
        self.0.get(path.as_ref())
    }

    /// Names the skill's content. It leaves out the changelog and the receipt, which describe the rest, and the
    /// run bit, which installers drop.
    pub fn digest(&self) -> Hash {
        let mut hasher = blake3::Hasher::new();
        for (path, file) in self.own() {
            hasher.update(path.as_os_str().as_bytes()).update(&[0]).update(Hash::of(&file.content).as_bytes());
        }
        hasher.finalize().into()
    }

    /// All but the two files that promotion adds.
    pub fn own(&self) -> impl Iterator<Item = (&PathBuf, &File)> {
        self.0.iter().filter(|(path, _)| *path != Path::new(CHANGELOG_FILE) && *path != Path::new(RECEIPT_FILE))
    }
}

/// [`Files::digest`] of a folder.
pub fn digest(skill_dir: &Path) -> Result<Hash> {
    Ok(Files::read(skill_dir)?.digest())
}

/// What using, editing or cloning a skill leaves in its folder.
pub(crate) fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_bytes();
    let is_swap_file = name.starts_with(b".") && name.ends_with(b".swp");
    entry.depth() > 0 && (is_swap_file || matches!(name, b".git" | b"__pycache__" | b".DS_Store" | b"Thumbs.db"))
}
