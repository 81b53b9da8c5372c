//! The folder of recordings: one private subfolder each, with its log and its own content store.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use snapshot::Store;

use crate::log::{self, Appender, Record};
use crate::{Error, Recording, Result};

/// Every recording under one `SKILLREC_HOME`.
#[derive(Debug, Clone)]
pub struct Recordings {
    root: PathBuf,
}

/// The sole right to write a recording. The kernel withdraws it when its holder dies.
pub(crate) struct Lock {
    _folder: File,
}

impl Recordings {
    pub fn open(skillrec_home: impl AsRef<Path>) -> Result<Self> {
        let root = skillrec_home.as_ref().join("recordings");
        let root = std::path::absolute(&root).map_err(Error::io("find", &root))?;
        make_private(&root)?;
        Ok(Self { root })
    }

    /// The names of the recordings, sorted.
    pub fn names(&self) -> Result<Vec<String>> {
        let entries = fs::read_dir(&self.root).map_err(Error::io("list", &self.root))?;
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
            .filter(|n| self.has(n))
            .collect();
        names.sort();
        Ok(names)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub fn has(&self, name: &str) -> bool {
        check_name(name).is_ok() && log::exists(&self.folder(name))
    }

    pub fn folder(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn load(&self, name: &str) -> Result<Recording> {
        let mut recording = self.load_as_stored(name)?;
        if recording.start.is_some() && !recording.secrets.is_empty() {
            crate::git::hide_redaction(&mut recording, &self.store(name)?)?;
        }
        Ok(recording)
    }

    /// A recording that is to be saved again, and so is not prepared for replays.
    pub fn load_as_stored(&self, name: &str) -> Result<Recording> {
        let mut recording = self.outline(name)?;
        if let Some(start) = &mut recording.start {
            *start = log::read_start(&self.folder(name))?;
        }
        Ok(recording)
    }

    /// A recording with its start state, which may be large, left empty.
    pub fn outline(&self, name: &str) -> Result<Recording> {
        let mut recording = Recording {
            name: name.to_owned(),
            ..log::read(&self.existing(name)?)?
        };
        crate::resumed::join_resumed(&mut recording.steps);
        Ok(recording)
    }

    /// The content of a recording's files. An importer fills it before it calls
    /// [`save`](Self::save).
    pub fn store(&self, name: &str) -> Result<Store> {
        check_name(name)?;
        make_private(&self.folder(name))?;
        Ok(Store::open(self.folder(name).join("store"))?)
    }

    /// Stores a new recording whole.
    pub fn save(&self, recording: &Recording) -> Result<()> {
        let _lock = self.claim(&recording.name)?;
        log::write(&self.folder(&recording.name), recording)
    }

    /// As [`save`](Self::save), for a recording whose files are in another store.
    pub fn save_with_content(&self, recording: &Recording, content: &Store) -> Result<()> {
        self.save_with_earlier(recording, &[], content)
    }

    /// As [`save_with_content`](Self::save_with_content), with earlier instances of the same task,
    /// the newest first.
    pub fn save_with_earlier(
        &self,
        recording: &Recording,
        earlier: &[Recording],
        content: &Store,
    ) -> Result<()> {
        let (_lock, store) = (self.claim(&recording.name)?, self.store(&recording.name)?);
        let all = earlier.iter().chain([recording]);
        let hashes: HashSet<_> = all.flat_map(Recording::content).collect();
        hashes
            .into_par_iter()
            .try_for_each(|hash| store.put_stream(content.reader(hash)?).map(drop))?;
        store.sync()?;
        // An import that was cut short may have left some.
        for folder in self.earlier_folders(&recording.name) {
            fs::remove_dir_all(&folder).map_err(Error::io("delete", &folder))?;
        }
        for (instance, number) in earlier.iter().zip(1..) {
            let folder = self.earlier_folder(&recording.name, number);
            make_private(&folder)?;
            log::write(&folder, instance)?;
        }
        log::write(&self.folder(&recording.name), recording)
    }

    /// The earlier instances that were stored with a recording, the newest first. Their files are
    /// in its store.
    pub fn earlier(&self, name: &str) -> Result<Vec<Recording>> {
        let read = |folder: PathBuf| {
            Ok(Recording {
                start: Some(log::read_start(&folder)?),
                ..log::read(&folder)?
            })
        };
        self.earlier_folders(name).into_iter().map(read).collect()
    }

    pub fn earlier_folders(&self, name: &str) -> Vec<PathBuf> {
        let folders = (1..).map(|number| self.earlier_folder(name, number));
        folders.take_while(|folder| log::exists(folder)).collect()
    }

    fn earlier_folder(&self, name: &str, number: usize) -> PathBuf {
        self.folder(name).join(format!("earlier/{number}"))
    }

    /// Sets the goal of a stored recording. The caller redacts it.
    pub fn set_goal(&self, name: &str, goal: &str) -> Result<()> {
        let folder = self.existing(name)?;
        let _lock = self.lock(name)?;
        Appender::open(&folder)?.append(&Record::Goal(goal.to_owned()))
    }

    /// Deletes a recording with all its stored content.
    pub fn remove(&self, name: &str) -> Result<()> {
        let folder = self.existing(name)?;
        let _lock = self.lock(name)?;
        fs::remove_dir_all(&folder).map_err(Error::io("delete", &folder))
    }

    /// Locks a name that no recording has yet.
    pub(crate) fn claim(&self, name: &str) -> Result<Lock> {
        check_name(name)?;
        make_private(&self.folder(name))?;
        let lock = self.lock(name)?;
        if self.has(name) {
            Err(Error::Taken(name.to_owned()))
        } else {
            Ok(lock)
        }
    }

    pub(crate) fn lock(&self, name: &str) -> Result<Lock> {
        let path = self.folder(name);
        let folder = File::open(&path).map_err(Error::io("open", &path))?;
        match folder.try_lock() {
            Ok(()) => Ok(Lock { _folder: folder }),
            Err(TryLockError::WouldBlock) => Err(Error::Busy(name.to_owned())),
            Err(TryLockError::Error(error)) => Err(Error::io("lock", &path)(error)),
        }
    }

    pub(crate) fn existing(&self, name: &str) -> Result<PathBuf> {
        check_name(name)?;
        if self.has(name) {
            Ok(self.folder(name))
        } else {
            Err(Error::Unknown(name.to_owned()))
        }
    }
}

/// A recording's name becomes its skill's, so the same rule holds for both.
pub(crate) fn check_name(name: &str) -> Result<()> {
    let bad = |why: String| Error::BadName {
        name: name.to_owned(),
        why,
    };
    if name.contains('/') {
        return Err(bad("it is a path".into()));
    }
    skill::name::check(name).map_err(|why| bad(why.to_string()))
}

fn make_private(folder: &Path) -> Result<()> {
    common::atomic::make_private_folder(folder).map_err(Error::io("create", folder))
}
