//! What `skillrec verify` found of one skill: its replay, and the gate's audit if that was asked
//! for.

use std::path::PathBuf;

use verifier::{Report, Verdict};

use super::{Audit, Refusal};
use crate::behaviour::Change;
use crate::verify::status;
use crate::{Result, Status};

/// One skill of many, with its report or with what kept it from having one.
pub struct VerifiedSkill {
    pub path: PathBuf,
    pub result: Result<Report>,
    /// What `--gate` found, if it was asked for.
    pub audit: Option<Audit>,
    /// How it differs from what it was at the ref of `--changed`.
    pub changes: Vec<Change>,
}

impl VerifiedSkill {
    pub fn new(path: PathBuf, result: Result<Report>) -> Self {
        Self {
            path,
            result,
            audit: None,
            changes: Vec::new(),
        }
    }

    pub fn refusals(&self) -> &[Refusal] {
        self.audit.as_ref().map_or(&[], |audit| &audit.refusals)
    }

    pub fn name(&self) -> String {
        self.path
            .file_name()
            .unwrap_or(self.path.as_os_str())
            .to_string_lossy()
            .into()
    }

    pub fn verdict(&self) -> Verdict {
        self.result
            .as_ref()
            .map_or(Verdict::Fail, |report| report.verdict)
    }

    pub fn status(&self) -> Status {
        if !self.refusals().is_empty() {
            Status::CheckFailed
        } else if self
            .audit
            .as_ref()
            .is_some_and(|audit| audit.accepted_unverified)
        {
            Status::Success
        } else {
            self.result.as_ref().map_or(Status::CheckFailed, status)
        }
    }
}
