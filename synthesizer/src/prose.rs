//! The one structure that both writers fill, and the facts that they are given.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::proposed::{Proposed, ProposedCase};

/// The pruned, redacted recording, as a writer sees it.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Brief {
    /// The recording's name, under which replies are cached. No prompt holds it.
    #[serde(skip)]
    pub recording: String,
    pub goal: String,
    /// The skill's name, when the user chose it.
    pub name: Option<String>,
    /// What the person typed as `# comments`.
    pub notes: Vec<String>,
    pub steps: Vec<BriefStep>,
    /// Failures that a later step cured. Plain typos are left out.
    pub failures: Vec<Failure>,
    pub parameters: Vec<BriefParameter>,
    /// The start of each input file, by path.
    pub inputs: BTreeMap<String, String>,
    /// The start of each file that the task makes or changes, by path.
    pub outputs: BTreeMap<String, String>,
    /// Programs that the script needs.
    pub tools: Vec<String>,
    /// Environment variables that the script needs.
    pub variables: Vec<String>,
    /// The values in the commands that look like data, and that nothing explains.
    pub fixed: Vec<String>,
}

/// One step of the script.
#[derive(Debug, Clone, Default, Serialize)]
pub struct BriefStep {
    /// Its number in the script, from 1.
    pub number: usize,
    /// `local`, `check`, `external`, `agent` or `interactive`.
    pub kind: String,
    pub command: String,
    pub output: String,
    pub read: Vec<String>,
    pub changed: Vec<String>,
}

/// A command that failed, and the one that then worked.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Failure {
    pub command: String,
    pub output: String,
    pub cure: String,
}

/// A proven parameter.
#[derive(Debug, Clone, Default, Serialize)]
pub struct BriefParameter {
    pub flag: String,
    pub recorded: String,
    pub kind: String,
    /// The variable that holds it in the script.
    pub variable: String,
}

/// Every word of a draft that is not a recorded fact. Assembly treats all of it as untrusted text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Prose {
    pub name: String,
    pub title: String,
    /// What the skill does, when to use it and what it is not for: all that an agent chooses by.
    pub description: String,
    pub when_not: Vec<String>,
    /// By step number.
    pub steps: BTreeMap<usize, StepProse>,
    pub gotchas: Vec<String>,
    /// By recorded value.
    pub parameters: BTreeMap<String, ParameterProse>,
    pub triggers: Vec<Trigger>,
    /// Further values to try as parameters, by recorded value. Each stays only if a replay proves it.
    pub proposed_parameters: BTreeMap<String, ParameterProse>,
    /// Further inputs to try as cases. The recorded commands give the expected result.
    pub proposed_cases: Vec<ProposedCase>,
    /// Changes to the script, with its step numbers.
    pub proposals: Vec<Proposed>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StepProse {
    pub title: String,
    /// Why the step is there; may be empty.
    pub reason: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ParameterProse {
    /// With its leading `--`.
    pub flag: String,
    pub about: String,
}

/// A request that should, or should not, make an agent choose the skill.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub query: String,
    pub should_trigger: bool,
}

/// The words of a draft that are not the built-in writer's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wording {
    pub(crate) name: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) when_not: Option<Vec<String>>,
    pub(crate) gotchas: Option<Vec<String>>,
    pub(crate) triggers: Option<Vec<Trigger>>,
    /// By the recording's step and the part of it, as in `4.0`.
    pub(crate) steps: BTreeMap<String, StepProse>,
    /// By the recorded value.
    pub(crate) parameters: BTreeMap<String, ParameterProse>,
}
