//! The built-in writer's words.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The start of some of the task's files, for the worked example.
#[derive(Debug, Clone, Default)]
pub struct Brief {
    /// Those that it reads, by path.
    pub inputs: BTreeMap<String, String>,
    /// Those that it makes or changes.
    pub outputs: BTreeMap<String, String>,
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
