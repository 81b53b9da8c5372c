//! What a model, an agent or a person proposes for a draft. The judge decides, and the plan keeps what it accepts.

use serde::{Deserialize, Serialize};

use crate::report::Judged;

/// In an answer, `step` is a number of the script, as the brief shows it. In the plan it is one of the recording.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Proposed {
    Flag {
        value: String,
        flag: String,
    },
    /// `command` prints `value`, wherever that stands or only in `step`.
    Computed {
        value: String,
        flag: String,
        command: String,
        step: Option<usize>,
    },
    Rewrite {
        step: usize,
        old: String,
        command: String,
    },
    /// A check before `step`.
    Guard {
        step: usize,
        command: String,
    },
    Agent {
        step: usize,
    },
    Loop {
        step: usize,
    },
    Case(ProposedCase),
}

/// Other content for one of the brief's input files.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ProposedCase {
    pub name: String,
    pub about: String,
    pub file: String,
    pub content: String,
}

impl Proposed {
    /// What to list under `undo` in the plan. A later proposal replaces one with the same id.
    pub(crate) fn id(&self) -> String {
        match self {
            Self::Flag { value, .. } | Self::Computed { value, .. } => format!("value:{value}"),
            Self::Rewrite { step, .. } => format!("rewrite:{step}"),
            Self::Guard { step, command } => {
                format!(
                    "guard:{step}-{}",
                    &snapshot::Hash::of(command.as_bytes()).to_string()[..4]
                )
            }
            Self::Agent { step } => format!("agent:{step}"),
            Self::Loop { step } => format!("loop:{step}"),
            Self::Case(case) => format!("case:{}", case.name),
        }
    }

    pub(crate) fn step_mut(&mut self) -> Option<&mut usize> {
        match self {
            Self::Computed { step, .. } => step.as_mut(),
            Self::Rewrite { step, .. }
            | Self::Guard { step, .. }
            | Self::Agent { step }
            | Self::Loop { step } => Some(step),
            Self::Flag { .. } | Self::Case(_) => None,
        }
    }

    /// The entry of the report, given the evidence for it or the reason against.
    pub(crate) fn judged(&self, fate: Result<String, String>) -> Judged {
        let what = match self {
            Self::Flag { value, flag } => format!("`{value}` becomes {flag}"),
            Self::Computed { value, command, .. } => {
                format!("`{value}` is what `{command}` prints")
            }
            Self::Rewrite { step, .. } => format!("step {step} is rewritten"),
            Self::Guard { step, command } => format!("`{command}` must hold before step {step}"),
            Self::Agent { step } => format!("step {step} is the agent's"),
            Self::Loop { step } => format!("step {step} runs for every file of its kind"),
            Self::Case(case) => format!("a test with other content in {}", case.file),
        };
        let rewrite = match self {
            Self::Rewrite { old, command, .. } => Some([old.clone(), command.clone()]),
            _ => None,
        };
        Judged {
            id: self.id(),
            what,
            accepted: fate.is_ok(),
            why: fate.unwrap_or_else(|why| why),
            rewrite,
        }
    }
}

/// `earlier` with `later` added, each in the place of one with its id.
pub(crate) fn merged(earlier: &[Proposed], later: &[Proposed]) -> Vec<Proposed> {
    let mut all = earlier.to_vec();
    for proposed in later {
        all.retain(|other| other.id() != proposed.id());
        all.push(proposed.clone());
    }
    all
}
