//! How a confined program ended, and what it tried to reach.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

const MIB: u64 = 1 << 20;

/// What one run may use before it is ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    pub time: Duration,
    /// Bytes on stdout and stderr together.
    pub output: u64,
    /// Bytes of memory, over all processes.
    pub memory: u64,
    /// Bytes added to the copy, the home and the temporary folder together.
    pub disk: u64,
    /// Processes alive at once.
    pub processes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(600),
            output: 64 * MIB,
            memory: 8192 * MIB,
            disk: 8192 * MIB,
            processes: 512,
        }
    }
}

/// One of the [`Limits`] other than time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Output,
    Memory,
    Disk,
    Processes,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Output => "output",
            Self::Memory => "memory",
            Self::Disk => "disk space",
            Self::Processes => "processes",
        })
    }
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum End {
    /// Death by a signal reads as 128 plus its number, as in a shell.
    Exited(i32),
    TimedOut,
    Limit(Limit),
}

impl End {
    pub fn succeeded(self) -> bool {
        self == Self::Exited(0)
    }
}

/// Completes "the script …".
impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with status {code}"),
            Self::TimedOut => f.write_str("ran past its time limit"),
            Self::Limit(limit) => write!(f, "went over its limit on {limit}"),
        }
    }
}

/// Evidence of an external step. It is there even when the program swallowed the error.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    /// The trimmed content of `$SKILLREC_NOTES/phase` at that moment.
    pub phase: String,
    pub what: Reach,
}

/// What a replay tried to reach outside its copy.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// A network address or the path of a Unix socket.
    Connect(String),
    /// A path outside the copy; one in the private home is given as `~/NAME`.
    Write(PathBuf),
    /// A signal to a process that the replay did not start.
    Signal,
    /// `sudo`, a mount, or something else that needs more rights.
    Privilege,
    /// Not an external step, but something that only a sandbox with mounts can give.
    NeedsBubblewrap(String),
}

/// Completes "the step …".
impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connect(address) => write!(f, "connects to {address}"),
            Self::Write(path) => write!(f, "writes to {}", path.display()),
            Self::Signal => f.write_str("signals a process that it did not start"),
            Self::Privilege => f.write_str("needs more rights than a replay has"),
            Self::NeedsBubblewrap(why) => write!(f, "needs bubblewrap, as it {why}"),
        }
    }
}
