//! `skillrec.json`: what a program needs to know about a skill, so that nothing has to read its script or its pages.
//!
//! A skill without one, older or written by hand, still verifies and promotes.

use std::collections::BTreeMap;
use std::path::Path;

use common::version::{self, Unreadable};
use serde::{Deserialize, Serialize};

pub const FILE: &str = "skillrec.json";
pub const VERSION: u32 = 2;

/// Paths are relative to the folder that the script is run in, or begin with `~/`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub version: u32,
    /// Who wrote the skill, unless skillrec's built-in author wrote all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// The command of an author's script, around which `scripts/run.sh` is written. Empty if that does the work itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub run: Vec<String>,
    /// With `run`: the recorded commands whose work it does. They tell which task this is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stands_for: Vec<String>,
    /// The script's own flags, without those that every script has.
    pub inputs: Vec<Input>,
    /// Where the results are, as they were named in the recording. A part that the clock gives is `*`.
    pub outputs: Vec<String>,
    pub steps: Vec<Step>,
    pub needs: Needs,
    /// Values that look like data, and that no flag changes.
    pub fixed: Vec<String>,
    /// Why the author holds that a value is rightly fixed, by the value. It settles nothing.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reasons: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
}

/// Another skill whose script a step runs. Its folder lies beside this skill's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub skill: String,
    /// The version that was called in the recording.
    pub version: Option<String>,
    /// The step that calls it, from 1.
    pub step: usize,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Input {
    /// With its leading `--`.
    pub flag: String,
    /// `file`, `folder`, `text`, `number` and so on.
    pub kind: String,
    pub recorded: String,
    /// What to pass, in the author's words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub about: String,
    /// A few lines of the goal and the commands that held the recorded value. They show where another recording has its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub seen_in: Vec<String>,
    pub required: bool,
    pub default: Option<String>,
    /// How the script works the value out when the flag is not given.
    pub computed: Option<String>,
    /// The proofs that it passed. Empty for an untested flag.
    pub proofs: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub kind: StepKind,
    /// As the script has it.
    pub command: String,
    /// What it was seen to do in the recording and in a replay. Each list is cut at twenty paths.
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub deletes: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    #[default]
    Local,
    /// It changes only the script's own folder or variables.
    Setting,
    Check,
    /// It changes a file as the person did in an editor.
    Edit,
    /// It changes files in the home folder, and needs `--yes`.
    Home,
    /// It reads from outside.
    Download,
    /// It changes something outside, or may, and needs `--yes`.
    Outside,
    Agent,
    Person,
}

/// What must be there before the script can work.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Needs {
    pub tools: Vec<String>,
    pub packages: Vec<String>,
    /// Environment variables that the caller must set.
    pub variables: Vec<String>,
    /// Files and folders that the steps read and that no flag names.
    pub files: Vec<String>,
}

impl Manifest {
    /// The manifest of the skill in `folder`, if it has one.
    pub fn read(folder: &Path) -> Result<Option<Self>, Unreadable> {
        version::read_json(&folder.join(FILE), "version", VERSION)
    }

    /// The manifest among a skill's files, if it has one.
    pub fn of(files: &crate::Files) -> crate::Result<Option<Self>> {
        let parse = |text: std::borrow::Cow<str>| version::parse_json(&text, "version", VERSION);
        files
            .text(FILE)
            .map(parse)
            .transpose()
            .map_err(crate::Error::Manifest)
    }

    /// The commands by which its task can be told from another.
    pub fn commands(&self) -> Vec<&str> {
        match self.run.is_empty() {
            true => self
                .steps
                .iter()
                .map(|step| step.command.as_str())
                .collect(),
            false => self.stands_for.iter().map(String::as_str).collect(),
        }
    }

    /// The content of the file.
    pub fn to_json(&self) -> String {
        format!(
            "{:#}\n",
            serde_json::json!(Self {
                version: VERSION,
                ..self.clone()
            })
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = include_str!("manifest-v1.json");

    fn read(text: &str) -> Result<Option<Manifest>, Unreadable> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(FILE), text).unwrap();
        Manifest::read(folder.path())
    }

    #[test]
    fn version_1_opens_whole() {
        let manifest = read(VERSION_1).unwrap().unwrap();
        assert_eq!(manifest.steps[0].kind, StepKind::Edit);
        let upgraded = VERSION_1.replacen(r#""version": 1"#, r#""version": 2"#, 1);
        assert_eq!(manifest.to_json(), upgraded);
    }

    #[test]
    fn version_2_opens_whole() {
        let frozen = include_str!("manifest-v2.json");
        let manifest = read(frozen).unwrap().unwrap();
        assert_eq!(manifest.run, ["python3", "scripts/release.py"]);
        assert_eq!(manifest.to_json(), frozen);
    }

    #[test]
    fn a_newer_version_is_refused() {
        assert!(matches!(
            read(r#"{"version": 3}"#),
            Err(Unreadable::Newer(_))
        ));
    }
}
