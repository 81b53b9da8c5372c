//! Why a step was kept or dropped.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub kept: bool,
    pub reason: Reason,
    pub detail: String,
}

impl Ruling {
    pub fn kept(reason: Reason, detail: impl Into<String>) -> Self {
        Self {
            kept: true,
            reason,
            detail: detail.into(),
        }
    }

    pub fn dropped(reason: Reason, detail: impl Into<String>) -> Self {
        Self {
            kept: false,
            reason,
            detail: detail.into(),
        }
    }
}

/// A reason to think that the kept steps are not what the person meant.
#[derive(Debug, Clone, PartialEq)]
pub struct Doubt {
    pub id: String,
    pub why: String,
    /// How the person settles it.
    pub cure: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    Needed,
    Failed,
    External,
    Check,
    Look,
    Superseded,
    Undone,
    Unsure,
    /// The plan decides.
    Planned,
    /// A line that is only a comment.
    Note,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
