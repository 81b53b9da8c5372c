//! The account of a draft: what was decided, and on what proof. It lies beside the draft, as `NAME.json`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

pub use ::judge::{Answer, Doubt, DoubtKind, Finding};
use ::model::Tokens;
pub use pruner::{Reason, Ruling};
use serde::{Deserialize, Serialize};
use skill::Files;
use snapshot::Hash;
use verifier::Verdict;
use verifier::outcome::{Mask, Mismatch};

use crate::{Error, Result};

const VERSION: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub version: u32,
    pub name: String,
    /// The draft's folder. It is not stored, since drafts move with their repository.
    #[serde(with = "snapshot::path_text", skip_serializing_if = "is_unset")]
    pub path: PathBuf,
    pub recording: String,
    pub goal: String,
    /// `built-in`, the model, or whoever proposed its files.
    pub author: String,
    pub tokens: Tokens,
    pub verdict: Verdict,
    pub steps: Vec<Step>,
    pub parameters: Vec<Parameter>,
    pub generalisations: Vec<Generalisation>,
    pub leftovers: Vec<String>,
    /// The values that are in doubt, and those that a person called fixed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<String>,
    /// What each round with a model came to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rounds: Vec<String>,
    /// Only in a draft of skillrec 0.1: the changes that were proposed, each with its fate.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proposals: Vec<Judged>,
    /// One for each occasion that the judge tried.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub doubts: Vec<Doubt>,
    /// The judge drew its fresh values from it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    pub masks: Vec<Mask>,
    /// The occasions that proved nothing, each with the reason.
    pub limits: Vec<String>,
    /// How a replay of the whole recording differs from it, if it does.
    pub unreproduced: Vec<Mismatch>,
    /// What a reviewer should know.
    pub notes: Vec<String>,
    /// Only in a draft of skillrec 0.1.
    pub strength: Option<Strength>,
    /// How many replays pruning took.
    pub replays: usize,
    pub verification: verifier::Report,
    /// A hash of all that the draft was made from.
    pub made_from: String,
    /// The hash of each file as it was written.
    pub files: BTreeMap<String, String>,
}

fn is_unset(path: &Path) -> bool {
    path.as_os_str().is_empty()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub index: usize,
    /// None for a change that was made between commands.
    pub command: Option<String>,
    /// The paths that such a change was made to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edited: Vec<String>,
    #[serde(flatten)]
    pub ruling: Ruling,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub flag: String,
    pub recorded: String,
    pub kind: String,
    pub required: bool,
    pub proof: String,
    /// The names of the proofs that it passed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub proofs: Vec<String>,
    /// How the script works it out when the flag is not given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub computed: Option<String>,
    /// How the script could work it out, if the person confirms that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guess: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    /// What to list under `undo` in the plan.
    pub id: String,
    pub what: String,
    pub accepted: bool,
    /// The evidence for it, or why it was refused.
    pub why: String,
    /// For a rewritten step, its command before and after.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rewrite: Option<[String; 2]>,
}

impl From<&skill::manifest::Input> for Parameter {
    fn from(input: &skill::manifest::Input) -> Self {
        Self {
            flag: input.flag.clone(),
            recorded: input.recorded.clone(),
            kind: input.kind.clone(),
            required: input.required,
            proof: String::new(),
            proofs: input.proofs.clone(),
            computed: input.computed.clone(),
            guess: None,
        }
    }
}

impl Parameter {
    /// Notes the ways in which the judge showed that it works with another value.
    pub(crate) fn credit<'a>(&mut self, proofs: impl Iterator<Item = &'a str>) {
        self.proofs = proofs.map(str::to_owned).collect();
        self.proof = match (self.proofs.is_empty(), &self.computed) {
            (false, _) => "tested with another value",
            (true, Some(_)) => "worked out in every case",
            (true, None) => "untested",
        }
        .to_owned();
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = self
            .computed
            .as_deref()
            .or(self.required.then_some("required"))
            .map(|source| format!(" ({source})"));
        write!(
            f,
            "{} {}{}: {}",
            self.flag,
            self.recorded,
            source.unwrap_or_default(),
            self.proof
        )?;
        let value = common::shell::quote(&self.recorded);
        self.guess.iter().try_for_each(|guess| {
            write!(
                f,
                "; if it is always {guess}, say so with --confirm {value}"
            )
        })
    }
}

impl Judged {
    /// Its fate, and for a rewrite both commands.
    pub fn lines(&self) -> Vec<String> {
        let Self { id, what, why, .. } = self;
        let fate = if self.accepted {
            format!("accepted: {what}; {why} [{id}]")
        } else {
            format!("refused: {what}; {why}")
        };
        let commands = self
            .rewrite
            .iter()
            .flat_map(|[old, new]| [format!("  - {old}"), format!("  + {new}")]);
        [fate].into_iter().chain(commands).collect()
    }
}

/// A way in which the script does more than repeat the recording.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Generalisation {
    /// What to list under `undo` in the plan.
    pub id: String,
    pub what: String,
    pub proof: String,
}

/// How many of the scripts that each lack one needed step fail the cases.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Strength {
    pub caught: usize,
    pub tried: usize,
    /// The script's steps whose absence no case notices.
    pub missed: Vec<usize>,
}

impl Report {
    /// What the skill held on, as a sentence. Empty if on nothing.
    pub fn tested(&self) -> String {
        ::judge::tested(&self.findings)
    }

    pub fn file_of(draft: &Path) -> PathBuf {
        draft.with_added_extension("json")
    }

    /// The report of the draft in the folder `draft`. A draft that was written by hand has none.
    pub fn read(draft: &Path) -> Result<Option<Self>> {
        let path = Self::file_of(draft);
        let report: Option<Self> =
            common::version::read_json(&path, "version", VERSION).map_err(|why| Error::Report {
                path,
                why: why.to_string(),
            })?;
        Ok(report.map(|report| report.at(draft)))
    }

    /// Whether its draft is the one in `folder`.
    pub fn is_at(&self, folder: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        real(folder).is_some() && real(folder) == real(&self.path)
    }

    /// The same report, about a draft in the folder `draft`.
    pub fn at(mut self, draft: &Path) -> Self {
        self.version = VERSION;
        (self.path, self.verification.path) = (draft.to_owned(), draft.to_owned());
        self
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(&self.clone().at(Path::new("")))
            .map_err(std::io::Error::other);
        text.and_then(|text| std::fs::write(file, text + "\n"))
            .map_err(Error::file(file))
    }

    /// The files of the draft that were changed, added or removed since it was written.
    pub fn edited(&self) -> Result<Vec<String>> {
        let now = hashes(&self.path)?;
        let names = self
            .files
            .keys()
            .chain(now.keys().filter(|name| !self.files.contains_key(*name)));
        Ok(names
            .filter(|name| self.files.get(*name) != now.get(*name))
            .cloned()
            .collect())
    }
}

pub(crate) fn hashes(draft: &Path) -> Result<BTreeMap<String, String>> {
    let files = Files::read(draft)?;
    Ok(files
        .0
        .iter()
        .map(|(path, file)| {
            (
                path.to_string_lossy().into_owned(),
                Hash::of(&file.content).to_string(),
            )
        })
        .collect())
}
