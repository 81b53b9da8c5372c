//! What the judge says: a finding for each occasion, and the doubts that are open.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use verifier::cases::Suite;
use verifier::outcome::Mismatch;
use verifier::replay::Run;

/// A refutation shows this many differences, and of each this many lines.
const MOST_DIFFERENCES: usize = 3;
const MOST_LINES: usize = 6;
const LONGEST_LINE: usize = 200;

#[derive(Debug, Clone, Default)]
pub struct Judgement {
    /// The cases, on the whole start state. One for each refutation is among them.
    pub suite: Suite,
    pub findings: Vec<Finding>,
    pub doubts: Vec<Doubt>,
    /// For each flag, the ways in which the skill held with another value, by their names in skillrec.json.
    pub varied: BTreeMap<String, BTreeSet<&'static str>>,
    /// The fresh values were drawn from it.
    pub seed: u64,
    /// The traced run of each case that has one, by its name.
    pub runs: HashMap<String, Arc<Run>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// What `--undo` takes: `case:` and the case's name.
    pub id: String,
    /// Completes "tested …".
    pub occasion: String,
    /// How the occasion differs from the recording.
    pub about: String,
    pub command: String,
    #[serde(flatten)]
    pub result: Answer,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "lowercase")]
pub enum Answer {
    Holds,
    Refuted {
        differences: Vec<Mismatch>,
        /// The end of what the script wrote there.
        stderr: String,
    },
    /// The script refused, and left nothing half done. That refutes nothing, and proves nothing.
    Stopped {
        why: String,
    },
    Unproven {
        why: String,
    },
    /// It was refuted, and a person struck the occasion out.
    Overruled,
}

/// A reason to think that the skill only repeats one occasion.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    /// What `--undo` takes.
    pub id: String,
    pub kind: DoubtKind,
    /// The text that may change next time. `--fixed` takes it.
    pub value: Option<String>,
    pub why: String,
    pub cure: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DoubtKind {
    /// A date, a version or a checksum.
    Dated,
    /// A number that an earlier step worked out.
    Printed,
    /// A token that replaced another.
    Replacement,
    /// New text that no input explains.
    Body,
    GoalWord,
    /// An address in the skill's files that the recording lacks.
    Address,
    Unvaried,
    Stop,
    HandOver,
    /// It differs from the recorded commands on other data, and may be right to.
    Difference,
    LikeFile,
    UnrelatedEntry,
    /// Pruning could not tell what became of an attempt.
    Step,
    /// The recording could not be replayed, or the time ran out.
    Untried,
}

/// What the skill held on, as a sentence for a newcomer. Empty if on nothing.
pub fn tested(findings: &[Finding]) -> String {
    let mut occasions: Vec<&str> = Vec::new();
    for finding in findings.iter().filter(|it| it.result == Answer::Holds) {
        if !occasions.contains(&finding.occasion.as_str()) {
            occasions.push(&finding.occasion);
        }
    }
    match occasions.as_slice() {
        [] => String::new(),
        [one] => format!("Tested only {one}."),
        [one, other] => format!("Tested {one} and {other}."),
        [first @ .., last] => format!("Tested {}, and {last}.", first.join(", ")),
    }
}

impl Finding {
    pub fn case(&self) -> &str {
        self.id.strip_prefix("case:").unwrap_or(&self.id)
    }

    pub fn is_refuted(&self) -> bool {
        matches!(self.result, Answer::Refuted { .. })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { id, occasion, .. } = self;
        let (differences, stderr) = match &self.result {
            Answer::Holds => return write!(f, "holds {occasion}"),
            Answer::Overruled => return write!(f, "overruled {occasion} [{id}]"),
            Answer::Stopped { why } => return write!(f, "stops {occasion}: {why}"),
            Answer::Unproven { why } => return write!(f, "unproven {occasion}: {why}"),
            Answer::Refuted {
                differences,
                stderr,
            } => (differences, stderr),
        };
        write!(
            f,
            "refuted {occasion} [{id}]\n  {}\n  $ {}",
            self.about, self.command
        )?;
        for difference in differences.iter().take(MOST_DIFFERENCES) {
            write!(f, "\n  {}: {}", difference.path, difference.summary)?;
            if !difference.expected.is_empty() && difference.expected == difference.actual {
                write!(f, ", in where these lines stand")?;
            }
            for (side, lines) in [
                ("expected", &difference.expected),
                ("actual", &difference.actual),
            ] {
                for line in lines.iter().take(MOST_LINES) {
                    write!(f, "\n    {side:8} | {}", short(line))?;
                }
            }
        }
        if let Some(more @ 1..) = differences.len().checked_sub(MOST_DIFFERENCES) {
            write!(f, "\n  and {more} more")?;
        }
        let said: Vec<&str> = stderr.lines().collect();
        let last = &said[said.len().saturating_sub(MOST_LINES)..];
        last.iter()
            .try_for_each(|line| write!(f, "\n  it said: {}", short(line)))
    }
}

impl From<pruner::Doubt> for Doubt {
    fn from(pruner::Doubt { id, why, cure }: pruner::Doubt) -> Self {
        let (kind, value) = (DoubtKind::Step, None);
        Self {
            id,
            kind,
            value,
            why,
            cure,
        }
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.why, self.cure)
    }
}

pub(crate) fn short(line: &str) -> String {
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
