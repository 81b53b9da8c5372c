//! What this user has connected. It is kept in `SKILLREC_HOME`, so no setting that comes with a
//! clone can turn it on.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use serde::{Deserialize, Serialize};
use snapshot::{Hash, Store};

use super::{Agent, moved};
use crate::git::Detached;
use crate::{Error, Recording, Result, log};

const VERSION: u32 = 1;
const CONNECTIONS: &str = "connections.json";
/// The address of a Unix socket holds no longer path on any system.
const LONGEST_SOCKET_PATH: usize = 100;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Connection {
    pub(super) agent: Agent,
    /// The folder whose settings have the hooks.
    pub(super) folder: PathBuf,
    /// Whether the settings file was made for them.
    pub(super) made_settings: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    root: PathBuf,
    connections: BTreeSet<Connection>,
}

/// A repository, or a folder outside any, with its journal.
#[derive(Debug, Clone)]
pub struct Project {
    pub root: PathBuf,
    pub(super) skillrec_home: PathBuf,
    /// Its private folder.
    pub(super) folder: PathBuf,
    pub(super) connections: BTreeSet<Connection>,
    /// For a linked worktree: its main checkout, if that is connected. Its connections count here
    /// too.
    pub main: Option<Box<Project>>,
}

impl Project {
    /// The project that `folder` belongs to, connected or not.
    pub fn at(skillrec_home: &Path, folder: &Path, home: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(Error::io("open", folder))?;
        let home = home.canonicalize().unwrap_or_else(|_| home.to_owned());
        if let Some(known) = Self::around(skillrec_home, &folder)? {
            return Ok(known);
        }
        if home.starts_with(&folder) {
            return Err(Error::TooWide(folder));
        }
        Self::open(
            skillrec_home,
            crate::git::top_around(&folder, &home).unwrap_or(&folder),
        )
    }

    /// The nearest project at or above `folder` that was ever connected. A repository inside it is
    /// a project of its own.
    pub fn around(skillrec_home: &Path, folder: &Path) -> Result<Option<Self>> {
        for root in folder
            .canonicalize()
            .iter()
            .flat_map(|folder| folder.ancestors())
        {
            let project = Self::open(skillrec_home, root)?;
            if project.folder.is_dir() || project.main.is_some() {
                return Ok(Some(project));
            } else if let Some(old) = moved::former(&project) {
                return moved::take_over(old, project).map(Some);
            } else if root.join(".git").exists() {
                break;
            }
        }
        Ok(None)
    }

    /// Every project that was ever connected and can be read.
    pub fn all(skillrec_home: &Path) -> Vec<Self> {
        let folders = fs::read_dir(skillrec_home.join("projects"))
            .into_iter()
            .flatten()
            .flatten();
        let roots: BTreeSet<_> = folders
            .filter_map(|entry| Some(read(&entry.path()).ok()??.root))
            .collect();
        roots
            .iter()
            .filter_map(|root| Self::open(skillrec_home, root).ok())
            .collect()
    }

    /// The worktrees below this project that have a journal through its connections, removed ones
    /// too.
    pub(super) fn worktrees(&self) -> Vec<Self> {
        let mut all = Self::all(&self.skillrec_home);
        all.retain(|other| {
            let is_worktree = other.main.is_some() || !other.root.exists();
            is_worktree && other.connections.is_empty() && other.root.starts_with(&self.root)
        });
        all
    }

    fn open(skillrec_home: &Path, root: &Path) -> Result<Self> {
        let mut project = Self::open_alone(skillrec_home, root)?;
        if let Some(checkout) = Detached::of(root).and_then(Detached::main_checkout) {
            let main = Self::open_alone(skillrec_home, &checkout)?;
            project.main = (!main.connections.is_empty()).then(|| main.into());
        }
        Ok(project)
    }

    fn open_alone(skillrec_home: &Path, root: &Path) -> Result<Self> {
        let skillrec_home =
            std::path::absolute(skillrec_home).map_err(Error::io("find", skillrec_home))?;
        let folder = skillrec_home.join(format!(
            "projects/{:.16}",
            Hash::of(root.as_os_str().as_encoded_bytes()).to_string()
        ));
        let connections = read(&folder)?
            .map(|stored| stored.connections)
            .unwrap_or_default();
        Ok(Self {
            root: root.to_owned(),
            skillrec_home,
            folder,
            connections,
            main: None,
        })
    }

    /// Its own connections, and for a worktree those of the main checkout.
    pub(super) fn connections_in_force(&self) -> impl Iterator<Item = &Connection> {
        let inherited = self.main.iter().flat_map(|main| &main.connections);
        self.connections.iter().chain(inherited)
    }

    pub fn is_connected(&self, agent: Agent) -> bool {
        self.connections_in_force()
            .any(|connection| connection.agent == agent)
    }

    pub(super) fn save(&self) -> Result<()> {
        let path = self.folder.join(CONNECTIONS);
        let stored = Stored {
            version: VERSION,
            root: self.root.clone(),
            connections: self.connections.clone(),
        };
        atomic::write_with(&path, Access::Private, |file| {
            Ok(serde_json::to_writer_pretty(file, &stored)?)
        })
        .map_err(Error::io("write", &path))?;
        moved::note_identity(self)
    }

    pub fn journal_folder(&self) -> PathBuf {
        self.folder.join("journal")
    }

    pub(super) fn store(&self) -> Result<Store> {
        atomic::make_private_folder(&self.journal_folder())
            .map_err(Error::io("create", &self.folder))?;
        Ok(Store::open(self.journal_folder().join("store"))?)
    }

    /// The journal with its start state left empty, if there is one.
    pub fn journal(&self) -> Result<Option<Recording>> {
        log::exists(&self.journal_folder())
            .then(|| log::read(&self.journal_folder()))
            .transpose()
    }

    pub(super) fn whole_journal(&self) -> Result<Option<Recording>> {
        let with_start = |journal| {
            Ok(Recording {
                start: Some(log::read_start(&self.journal_folder())?),
                ..journal
            })
        };
        self.journal()?.map(with_start).transpose()
    }

    pub fn has_journal(&self) -> bool {
        let exists = |project: &Self| project.journal_folder().exists();
        exists(self) || self.worktrees().iter().any(exists)
    }

    /// Deletes the journal and those of its worktrees, with all their stored content. The next hook
    /// begins a new one.
    pub fn clear_journal(&self) -> Result<()> {
        self.worktrees().iter().try_for_each(Self::clear_own)?;
        self.clear_own()
    }

    fn clear_own(&self) -> Result<()> {
        let _stopped = super::server::stop(self)?;
        let _ = fs::remove_file(self.failure_file());
        Ok(snapshot::remove_all(&self.journal_folder())?)
    }

    /// Holds why the journal could not be kept, since a hook has nobody to tell.
    pub(super) fn failure_file(&self) -> PathBuf {
        self.folder.join("failure.txt")
    }

    /// Calls `use_path` with a path to the server's socket that is short enough.
    pub(super) fn with_socket<T>(
        &self,
        use_path: impl FnOnce(&Path) -> std::io::Result<T>,
    ) -> std::io::Result<T> {
        let path = self.folder.join("socket");
        if path.as_os_str().len() <= LONGEST_SOCKET_PATH {
            return use_path(&path);
        }
        let folder = File::open(&self.folder)?;
        use_path(Path::new(&format!(
            "/proc/self/fd/{}/socket",
            folder.as_raw_fd()
        )))
    }
}

fn read(folder: &Path) -> Result<Option<Stored>> {
    let path = folder.join(CONNECTIONS);
    common::version::read_json(&path, "version", VERSION)
        .map_err(|source| Error::Unreadable { path, source })
}
