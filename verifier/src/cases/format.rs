//! The shape of `cases.yaml` and of expected results. Each version only adds keys to the one before.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use snapshot::RelPath;

use super::cassette::CassetteFile;
use super::made_up::History;
use super::{Borrowed, Kind, Package, Rule, StandInKind};
use crate::outcome::Form;
use crate::replay::GitSettings;

pub(super) const VERSION: u32 = 3;
pub(super) const FOLDER: &str = "tests";
pub(super) const CASES: &str = "cases.yaml";
pub(super) const RESULTS: &str = "expected.yaml";
pub(super) const EXPECTED: &str = "expected";
pub(super) const INDEX: &str = "index.yaml";
/// The value of `start` when the start state is not known.
pub(super) const UNKNOWN: &str = "unknown";

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Deserialize)]
#[serde(expecting = "keys, with a `version` among them")]
pub(super) struct Versioned {
    pub(super) version: u32,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the keys of a cases file")]
pub(super) struct SuiteFile {
    pub(super) version: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) start: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) home: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) temp: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) folder: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) cassette: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) subfolder: Option<RelPath>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) tests_home: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) clock: Option<Timestamp>,
    pub(super) locale: Option<String>,
    pub(super) time_zone: Option<String>,
    pub(super) umask: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) ignore: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) tools: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) borrowed: Vec<Borrowed>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) packages: Vec<Package>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) toolchains: Vec<RelPath>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) git: GitSettings,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) history: Option<History>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) doubts: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) overruled: Vec<String>,
    pub(super) steps: usize,
    pub(super) cases: Vec<CaseFile>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a case")]
pub(super) struct CaseFile {
    pub(super) name: String,
    pub(super) kind: Option<Kind>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) about: String,
    /// How its start state differs from the suite's, after the files of the archive `adds` are put in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) differs: Vec<ItemFile>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) adds: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) history: Option<History>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) start: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) home: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) cassette: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) clock: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) files: BTreeMap<RelPath, String>,
    /// Like `files`, with the name of a file below `tests/` in place of the content.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) files_from: BTreeMap<RelPath, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) setup: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) args: Vec<String>,
    /// Keeps `--yes` from an error case, which would otherwise pass for the mere lack of it.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) unconfirmed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) without_tools: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) status: Option<i32>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) dry_run: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) expect: Option<ExpectedFile>,
    /// A cassette of its own, in place of the name of one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) calls: Option<CassetteFile>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stand_ins: Option<Vec<StandInFile>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "an expected result, with `changes` or `answer`"
)]
pub(super) struct ExpectedFile {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) changes: Vec<ItemFile>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) answer: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) answer_from: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a change, with its `path`")]
pub(super) struct ItemFile {
    pub(super) path: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) is: Form,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) mode: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) from: Option<String>,
    /// The text, as its difference from the start state's.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) diff: Option<String>,
    /// The path of that text in the start state, if it is another.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) was: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) modified: Option<Timestamp>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a stand-in")]
pub(super) struct StandInFile {
    pub(super) step: usize,
    pub(super) kind: StandInKind,
    pub(super) title: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) reason: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) body: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) arguments: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) stdout: String,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) exit: i32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) runs_offline: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) files: Vec<ItemFile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) temp_files: Vec<ItemFile>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) home_files: Vec<ItemFile>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) variables: BTreeMap<String, String>,
}

/// A case's name as the name of its folder below `expected/`.
pub(super) fn slug(name: &str) -> String {
    let safe = |c: char| {
        if c.is_alphanumeric() || "._-".contains(c) {
            c
        } else {
            '-'
        }
    };
    let whole: String = name.chars().map(safe).collect();
    let short =
        whole[whole.ceil_char_boundary(whole.len().saturating_sub(100))..].trim_matches(['.', '-']);
    if short.is_empty() {
        "unnamed".into()
    } else {
        short.into()
    }
}

/// Whether brackets nest so deep that the YAML parser, whose time grows with the square of that, must not see it.
pub(super) fn nests_deeper(text: &[u8], deepest: usize) -> bool {
    let run = text.iter().try_fold(0, |run, byte| match byte {
        b'[' | b'{' => (run < deepest).then_some(run + 1),
        b']' | b'}' => Some(0),
        _ => Some(run),
    });
    run.is_none()
}
