//! What a verification found.

use std::fmt;
use std::path::PathBuf;

use common::display::count;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::cases::{Kind, StandInKind};
use crate::cassette::Cassette;
use crate::outcome::{Expected, Mask, Mismatch};

/// Ordered from best to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Every step ran, and every case matched.
    Pass,
    /// The cases matched, but steps were mocked, a call changes a service, a doubt remains, or a borrowed folder has no matching lock file.
    Partial,
    /// Nothing was proven.
    #[default]
    Unverified,
    /// A case did not match.
    Fail,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Partial => "partial",
            Self::Unverified => "unverified",
            Self::Fail => "fail",
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub verdict: Verdict,
    pub name: String,
    #[serde(with = "snapshot::path_text")]
    pub path: PathBuf,
    pub sandbox: Option<sandbox::Kind>,
    pub steps_run: usize,
    pub steps: usize,
    pub stood_in: Vec<StoodIn>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cassette: Option<CassetteReport>,
    pub cases: Vec<CaseReport>,
    /// The prerequisites that this machine lacks.
    pub missing: Vec<String>,
    /// Why the verdict is no better, and what it rests on.
    pub notes: Vec<String>,
    /// The cases and the doubts that a person struck out, by their ids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overruled: Vec<String>,
    /// With a partial verdict: a hash of what was not proven.
    pub partial_digest: Option<String>,
    /// Whether that is what the person who promoted the skill accepted.
    pub accepted: bool,
    /// Whether this is an earlier report, and nothing was replayed.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cached: bool,
}

/// The calls to services that were answered from a cassette.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CassetteReport {
    pub recorded: Timestamp,
    pub reads: usize,
    /// The calls that change something. What they send is compared, and what that does is not seen.
    pub changes: Vec<String>,
}

impl CassetteReport {
    pub(super) fn of(cassette: &Cassette) -> Self {
        let changes: Vec<_> = cassette
            .calls
            .iter()
            .filter(|call| call.changes)
            .map(|call| call.title())
            .collect();
        Self {
            recorded: cassette.recorded,
            reads: cassette.calls.len() - changes.len(),
            changes,
        }
    }

    pub(super) fn notes(&self) -> Vec<String> {
        let (calls, day) = (
            count(self.reads + self.changes.len(), "call"),
            self.recorded.strftime("%F"),
        );
        let unseen = self.changes.first().map(|first| {
            let others = self.changes.len() - 1;
            let others = if others == 0 {
                String::new()
            } else {
                format!(" and {}", count(others, "other change"))
            };
            format!("`{first}`{others}: what is sent was compared, and its effect was not seen")
        });
        [format!("the cassette of {day} answered {calls}")]
            .into_iter()
            .chain(unseen)
            .collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoodIn {
    pub step: usize,
    pub kind: StandInKind,
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseReport {
    pub name: String,
    pub kind: Kind,
    pub about: String,
    /// Unverified when the case could not run, or proves nothing; `note` then says why.
    pub verdict: Verdict,
    pub note: Option<String>,
    pub mismatches: Vec<Mismatch>,
    pub masks: Vec<Mask>,
    /// The end of what the script wrote to stderr, when the case failed.
    pub stderr: String,
    /// The programs that ran and cannot see the pinned clock.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unpinned: Vec<String>,
    pub runs: usize,
    pub failures: usize,
    pub seconds: f64,
    /// With [`super::Options::update`]: what the script gave, where that differs only in its result.
    #[serde(skip)]
    pub proposed: Option<Expected>,
}

impl CaseReport {
    /// Whether some of its runs matched and others did not.
    pub fn is_flaky(&self) -> bool {
        (1..self.runs).contains(&self.failures)
    }
}
