//! What a promotion leaves in the skill's folder: which bytes passed, how, and with which tools.

use std::collections::BTreeMap;
use std::path::Path;

use common::version;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use snapshot::Hash;

use crate::{Error, Files, RECEIPT_FILE, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub format: u32,
    pub name: String,
    pub version: String,
    pub promoted: Timestamp,
    pub approval: Approval,
    pub verdict: String,
    /// The hash of the steps that were mocked, if the user accepted that.
    pub accepted_partial: Option<String>,
    /// The judge's cases and doubts that a person struck out, by their ids.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub overruled: Vec<String>,
    pub sandbox: String,
    /// The version of skillrec, and of each tool that the skill needs.
    pub tools: BTreeMap<String, String>,
    /// [`Files::digest`] of what was checked, which is the draft.
    pub checked: Hash,
    /// [`Files::digest`] of what was installed, which differs by its version field.
    pub digest: Hash,
    pub files: BTreeMap<String, Hash>,
    /// [`Files::id`] of what it took the place of.
    pub replaces: Option<Hash>,
    /// Who wrote it, unless skillrec's built-in author did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// Who promoted it. Only with a signature is that more than their own word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approver: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trials: Option<Trials>,
    /// An SSH signature of the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

/// What `eval` found for the checked files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trials {
    pub trials: usize,
    pub successes: usize,
    /// How many of the latest succeeded in a row.
    pub streak: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    /// A person answered the question.
    Asked,
    /// `--yes`.
    Flag,
}

impl Receipt {
    pub const FORMAT: u32 = 2;

    /// The receipt among a skill's files, if it has one.
    pub fn of(files: &Files) -> Result<Option<Self>> {
        files
            .text(RECEIPT_FILE)
            .map(|text| Self::parse(&text))
            .transpose()
    }

    /// The receipt in a skill's folder, if it has one.
    pub fn read(skill_dir: &Path) -> Result<Option<Self>> {
        version::read_json(&skill_dir.join(RECEIPT_FILE), "format", Self::FORMAT)
            .map_err(Error::Receipt)
    }

    pub fn parse(text: &str) -> Result<Self> {
        version::parse_json(text, "format", Self::FORMAT).map_err(Error::Receipt)
    }

    /// What [`Self::signature`] signs.
    pub fn signed_text(&self) -> String {
        Self {
            signature: None,
            ..self.clone()
        }
        .render()
    }

    pub fn render(&self) -> String {
        serde_json::to_string_pretty(self).expect("a receipt has only string keys") + "\n"
    }

    /// The value for [`Self::files`].
    pub fn hashes(files: &Files) -> BTreeMap<String, Hash> {
        files
            .own()
            .map(|(path, file)| (path.display().to_string(), Hash::of(&file.content)))
            .collect()
    }

    /// The files that were changed, added or deleted since the promotion.
    pub fn edited(&self, files: &Files) -> Vec<String> {
        let now = Self::hashes(files);
        let gone = self.files.keys().filter(|path| !now.contains_key(*path));
        now.keys()
            .filter(|path| self.files.get(*path) != now.get(*path))
            .chain(gone)
            .cloned()
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST_FORMAT: &str = include_str!("../samples/receipt-1.json");

    #[test]
    fn the_first_format_is_still_read_and_written() {
        let receipt = Receipt::parse(FIRST_FORMAT).unwrap();
        assert_eq!(
            (receipt.version.as_str(), receipt.approval),
            ("1.1.0", Approval::Asked)
        );
        assert_eq!(receipt.render(), FIRST_FORMAT);
    }

    #[test]
    fn the_second_format_names_the_author() {
        let frozen = include_str!("../samples/receipt-2.json");
        let receipt = Receipt::parse(frozen).unwrap();
        assert_eq!(receipt.author.as_deref(), Some("agent/claude"));
        assert_eq!(receipt.render(), frozen);
    }

    #[test]
    fn a_newer_format_is_refused_as_such() {
        assert!(matches!(
            Receipt::parse(r#"{"format": 3, "all": "new"}"#),
            Err(Error::Receipt(version::Unreadable::Newer(_)))
        ));
    }
}
