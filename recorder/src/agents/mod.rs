//! Recording what a coding agent does, so that a skill can be made of it afterwards.
//!
//! `install` puts hooks into an agent's settings. Each hook runs `hook`, which turns the agent's
//! payload into an `event` and hands it to the project's `server`. That stays alive between hooks,
//! because it watches the files and holds the secrets' values in memory; `calls` writes each event
//! into the project's journal, which has the format of a recording. `capture` cuts a recording out
//! of the journal.

mod calls;
mod capture;
mod event;
mod hook;
pub mod install;
mod load;
mod moved;
mod project;
mod server;
mod settings_file;
#[cfg(test)]
mod tests;
mod trim;

use std::fmt;
use std::str::FromStr;

pub use capture::{Request, Selection, capture, requests};
pub use hook::run_hook;
pub use project::Project;
use serde::{Deserialize, Serialize};
pub use server::serve;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

impl Agent {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    /// As it is given on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    /// An earlier one may leave out of its hooks what a recording needs.
    pub fn oldest_version(self) -> &'static str {
        match self {
            Self::Claude => "2.1.358",
            Self::Codex => "0.166",
            Self::Gemini => "0.72",
            Self::OpenCode => "1.19.5",
        }
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
        })
    }
}

impl FromStr for Agent {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL
            .into_iter()
            .find(|agent| agent.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("the agents are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// What a step of a journal belongs to. A change that no agent made has none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// The agent's name and its id for the conversation.
    pub(crate) conversation: String,
    /// The request's number in this project, from 1.
    pub(crate) request: u32,
    pub(crate) kind: TurnKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum TurnKind {
    /// The step's output is what the user asked for, and its answer is the agent's.
    Request,
    /// A call whose end has not been reported.
    Open,
    Ended,
    /// A command that went on after its call had returned.
    Background,
}
