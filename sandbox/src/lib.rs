//! Runs a program so that it cannot harm the machine, and tells what it tried to reach.
//! Internal to skillrec: no stable interface.
//!
//! A [`Sandbox`] runs a [`spec::Spec`] on one [`Backend`]. All that depends on the system is in `platform`.

// Only a backend gathers evidence, and other systems have none yet.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod backend;
mod effects;
mod error;
mod evidence;
mod locate;
mod memory;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod platform;
mod probe;
pub mod scratch;
pub mod spec;
pub mod view;
pub mod zones;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use backend::{Backend, Limitation};
pub use effects::{Effects, Location};
pub use error::{Context, Error, Refusal, Result};
pub use evidence::{Attempt, End, Limit, Limits, Reach};
pub use platform::layers;
pub use scratch::Scratch;
pub use view::find_program;

use spec::{Ending, Spec};

/// The value of `SKILLREC_SANDBOX`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Choice {
    #[default]
    Auto,
    Bubblewrap,
    Landlock,
    None,
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "bubblewrap" => Ok(Self::Bubblewrap),
            "landlock" => Ok(Self::Landlock),
            "none" => Ok(Self::None),
            _ => Err(Error::UnknownChoice(text.into())),
        }
    }
}

/// The sandbox in use.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bubblewrap,
    Landlock,
    None,
}

impl Kind {
    /// Whether a folder can appear at another path than its own.
    pub fn has_mounts(self) -> bool {
        self == Self::Bubblewrap
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bubblewrap => "bubblewrap",
            Self::Landlock => "landlock",
            Self::None => "none",
        })
    }
}

/// A sandbox that has blocked its probe.
#[derive(Debug, Clone)]
pub struct Sandbox {
    backend: &'static dyn Backend,
    pub(crate) hidden: Vec<PathBuf>,
    /// The user's real home, of which a replay sees only the toolchains.
    pub home: Option<PathBuf>,
    /// Where large start states are kept unpacked.
    pub cache: Option<PathBuf>,
}

impl Sandbox {
    /// Picks a sandbox and probes it. No replay can read anything below the `hidden` paths.
    ///
    /// `Auto` takes the first that works, and never `none`.
    pub fn select(choice: Choice, hidden: &[PathBuf]) -> Result<Self> {
        Self::select_with(choice, hidden, None)
    }

    /// The same, but bubblewrap is not probed again while the file `memory` says that it has just passed.
    pub fn select_with(choice: Choice, hidden: &[PathBuf], memory: Option<&Path>) -> Result<Self> {
        let memory = memory.and_then(memory::Memory::at);
        let hidden: Vec<PathBuf> = hidden.iter().map(|path| view::real(path)).collect();
        let home = std::env::home_dir().map(|home| view::real(&home));
        let wanted = |backend: &&&dyn Backend| match choice {
            Choice::Auto => backend.kind() != Kind::None,
            Choice::Bubblewrap => backend.kind() == Kind::Bubblewrap,
            Choice::Landlock => backend.kind() == Kind::Landlock,
            Choice::None => backend.kind() == Kind::None,
        };
        let mut refusals = Vec::new();
        for &backend in platform::BACKENDS.iter().filter(wanted) {
            let sandbox = Self {
                backend,
                hidden: hidden.clone(),
                home: home.clone(),
                cache: None,
            };
            let memory = memory
                .as_ref()
                .filter(|_| backend.kind() == Kind::Bubblewrap);
            if choice == Choice::None || memory.is_some_and(memory::Memory::has_passed) {
                return Ok(sandbox);
            }
            match probe::run(&sandbox, &Scratch::new()?) {
                Ok(()) => {
                    memory.inspect(|memory| memory.note_passed());
                    return Ok(sandbox);
                }
                Err(full @ Error::Full(_)) => return Err(full),
                Err(error) => {
                    let why = common::sentence(&error);
                    refusals.push(Refusal {
                        kind: backend.kind(),
                        remedy: backend.remedy(&why).into(),
                        why,
                    });
                }
            }
        }
        Err(Error::Unavailable { choice, refusals })
    }

    /// The same sandbox, with one more hidden path, such as a skill's expected results.
    pub fn hiding(&self, path: &Path) -> Self {
        let mut sandbox = self.clone();
        sandbox.hidden.push(view::real(path));
        sandbox
    }

    /// Keeps the last few large start states unpacked in `dir`, for later processes.
    pub fn caching_in(&self, dir: &Path) -> Self {
        Self {
            cache: Some(view::real(dir)),
            ..self.hiding(dir)
        }
    }

    /// Takes toolchains from `home` instead of from `$HOME`.
    pub fn with_home(&self, home: &Path) -> Self {
        Self {
            home: Some(view::real(home)),
            ..self.clone()
        }
    }

    /// Whether a run can see a large tree through a layer, instead of needing a copy.
    pub fn has_layers(&self) -> bool {
        static WORK: OnceLock<bool> = OnceLock::new();
        let probe = || Scratch::new().is_ok_and(|scratch| self.backend.has_layers(scratch.path()));
        self.kind().has_mounts() && *WORK.get_or_init(probe)
    }

    pub fn kind(&self) -> Kind {
        self.backend.kind()
    }

    pub fn limitation(&self) -> Option<Limitation> {
        self.backend.limitation()
    }

    /// Runs the script of `spec`. When this returns, every process that it started has ended.
    pub fn run(&self, spec: &Spec) -> Result<Ending> {
        let ending = self.backend.run(spec);
        // A script that failed for want of room has shown nothing about itself.
        if !matches!(&ending, Ok(Ending::Finished(run)) if run.end.succeeded() || run.end == End::Limit(Limit::Disk))
        {
            spec.scratch.check_room()?;
        }
        ending
    }
}
