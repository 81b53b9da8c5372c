//! Runs a program so that it cannot harm the machine, and tells what it tried to reach.
//!
//! All that depends on the system is in `platform`. A port supplies the items that `elsewhere.rs` has.

pub(crate) mod cell;
mod effects;
mod error;
mod evidence;
mod locate;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
pub(crate) mod platform;
mod probe;
pub(crate) mod scratch;
pub(crate) mod view;
pub(crate) mod zones;

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use effects::{Effects, Location};
pub(crate) use error::Doing;
pub use error::{Error, Refusal, Result};
pub use evidence::{Attempt, End, Limit, Limits, Reach};
pub use scratch::Scratch;
pub use view::find_program;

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
    pub(crate) fn has_mounts(self) -> bool {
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
    kind: Kind,
    pub(crate) hidden: Vec<PathBuf>,
    /// The user's real home, of which a replay sees only the toolchains.
    pub(crate) home: Option<PathBuf>,
    pub(crate) cache: Option<PathBuf>,
}

impl Sandbox {
    /// Picks a sandbox and probes it. No replay can read anything below the `hidden` paths.
    ///
    /// `Auto` takes the first that works, and never `none`.
    pub fn select(choice: Choice, hidden: &[PathBuf]) -> Result<Self> {
        let hidden: Vec<PathBuf> = hidden.iter().map(|path| view::real(path)).collect();
        let home = std::env::home_dir().map(|home| view::real(&home));
        let of_kind = |kind| Self { kind, hidden: hidden.clone(), home: home.clone(), cache: None };
        let kinds: &[Kind] = match choice {
            Choice::Auto => platform::SANDBOXES,
            Choice::Bubblewrap => &[Kind::Bubblewrap],
            Choice::Landlock => &[Kind::Landlock],
            Choice::None => return Ok(of_kind(Kind::None)),
        };
        let scratch = Scratch::new()?;
        let mut refusals = Vec::new();
        for &kind in kinds {
            let sandbox = of_kind(kind);
            match probe::check(&sandbox, &scratch) {
                Ok(()) => return Ok(sandbox),
                Err(why) => refusals.push(Refusal { kind, remedy: platform::remedy(kind, &why).into(), why }),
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
        Self { cache: Some(view::real(dir)), ..self.hiding(dir) }
    }

    /// Takes toolchains from `home` instead of from `$HOME`.
    pub fn with_home(&self, home: &Path) -> Self {
        Self { home: Some(view::real(home)), ..self.clone() }
    }

    /// Whether a run can see a large tree through a layer, instead of needing a copy.
    pub fn has_layers(&self) -> bool {
        static WORK: OnceLock<bool> = OnceLock::new();
        let probe = || Scratch::new().is_ok_and(|scratch| platform::layers_work(scratch.path()));
        self.kind.has_mounts() && *WORK.get_or_init(probe)
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }
}
