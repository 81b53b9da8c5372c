//! One confined run, described without regard to how a system confines it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::view::{self, View};
use super::{Attempt, Context, Effects, End, Error, Kind, Limits, Result, Scratch};

/// Where a sandbox with mounts shows the replay's own folders.
pub const MOUNTS: &str = "/skillrec";

/// A folder of the replay's own.
#[derive(Debug, Clone)]
pub struct Folder {
    pub host: PathBuf,
    /// Its path for the confined program.
    pub seen: PathBuf,
    /// If set, the program sees this folder's content, and `host` takes only what it changes.
    pub lower: Option<PathBuf>,
}

/// A real dependency folder inside the copy.
#[derive(Debug, Clone)]
pub struct BorrowedFolder {
    pub real: PathBuf,
    pub seen: PathBuf,
    pub form: BorrowMode,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BorrowMode {
    /// Mounted under a layer, at this host path, that takes the writes.
    Layered(PathBuf),
    /// Mounted read-only, or linked to where there are no mounts.
    ReadOnly,
    Copied,
}

pub struct Spec<'a> {
    pub kind: Kind,
    pub scratch: &'a Scratch,
    pub bash: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
    pub umask: u32,
    pub terminal: Option<u16>,
    pub limits: Limits,
    pub view: View,
    pub workspace: Folder,
    pub home: Folder,
    pub temp: Folder,
    pub notes: Folder,
    /// Read-only: the script and what it needs.
    pub read_only: Folder,
    pub borrowed: Vec<BorrowedFolder>,
    pub recorded_path: Option<PathBuf>,
    pub real_home: Option<PathBuf>,
    /// Whether a write to a literal `/tmp` path should end the run with [`Need::Redirect`].
    pub can_redirect: bool,
    /// Whether the effects of each phase are gathered, which makes every look at a file slower.
    pub trace: bool,
    /// Whether each program of a phase is traced apart, under the phase, a space and the program's name.
    pub trace_by_program: bool,
    /// Whether a write in the private home is part of the outcome, and so no attempt to reach outside.
    pub tests_home: bool,
    /// Whether to fill [`Finished::static_programs`].
    pub notes_static_programs: bool,
    pub service: Option<Service>,
}

/// A port on 127.0.0.1 at which skillrec itself serves the program, and so the one address that it may connect to.
///
/// Without mounts, the caller listens there already. With them, the program has a network of its own, in which only it
/// can make a socket. Its first connection to the port therefore fails, and that socket is given to `listen`.
pub struct Service {
    pub port: u16,
    pub listen: Box<dyn Fn(TcpListener) -> io::Result<()>>,
}

impl<'a> Spec<'a> {
    /// Describes a run whose workspace is at `copy`, and makes its other folders, empty, in `run_folder`.
    pub fn new(
        kind: Kind,
        scratch: &'a Scratch,
        run_folder: &Path,
        copy: &Path,
        view: View,
    ) -> Result<Self> {
        let place = |host: PathBuf, mount: PathBuf| Folder {
            seen: if kind.has_mounts() {
                mount
            } else {
                host.clone()
            },
            host,
            lower: None,
        };
        let folder = |name: &str| {
            fs::create_dir(run_folder.join(name)).doing("make a folder for a replay")?;
            Ok(place(
                run_folder.join(name),
                Path::new(if name == "tmp" { "/" } else { MOUNTS }).join(name),
            ))
        };
        Ok(Self {
            kind,
            scratch,
            bash: view::find_program("bash").ok_or(Error::Setup("bash is not on PATH".into()))?,
            env: BTreeMap::new(),
            umask: 0o022,
            terminal: None,
            limits: Limits::default(),
            view,
            workspace: place(
                copy.into(),
                Path::new(MOUNTS)
                    .join("work")
                    .join(copy.file_name().unwrap_or_default()),
            ),
            home: folder("home")?,
            temp: folder("tmp")?,
            notes: folder("notes")?,
            read_only: folder("read_only")?,
            borrowed: Vec::new(),
            recorded_path: None,
            real_home: None,
            can_redirect: false,
            trace: false,
            trace_by_program: false,
            tests_home: false,
            notes_static_programs: false,
            service: None,
        })
    }

    pub fn write_script(&self, text: &str) -> Result<()> {
        fs::write(self.read_only.host.join("job.sh"), text).doing("write a replay's script")
    }

    pub fn script(&self) -> PathBuf {
        self.read_only.seen.join("job.sh")
    }

    /// The workspace comes first, as it may lie inside the temporary folder.
    pub fn writable(&self) -> [&Folder; 4] {
        [&self.workspace, &self.home, &self.notes, &self.temp]
    }
}

pub enum Ending {
    Finished(Finished),
    /// The run was stopped, and can start over once this need is met.
    Needs(Need),
}

pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub attempts: Vec<Attempt>,
    pub effects: BTreeMap<String, Effects>,
    /// The names of the programs that ran and that call the kernel without the C library.
    pub static_programs: BTreeSet<String>,
    /// The workspace as the program left it, if it was layered and so is in no one folder.
    pub merged: Option<Merged>,
}

/// A mount that stays readable at `path` after its sandbox has gone.
pub struct Merged {
    pub path: PathBuf,
    pub _mount: OwnedFd,
}

/// Something costly, which a run is given only once it has shown that it needs it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// Literal `/tmp` paths in the job's text lead to its own temporary folder.
    Redirect,
    /// A real copy of the start state, as a layer cannot rename the folders below it.
    FullCopy,
    /// A real copy of this borrowed folder.
    Own(PathBuf),
}
