//! What the user has decided about pruning one recording.

use std::collections::BTreeSet;

/// Steps are given by their numbers in the recording.
#[derive(Debug, Clone, Default)]
pub struct Decisions {
    /// Empty for the recording's own.
    pub goal: String,
    pub keep: BTreeSet<usize>,
    pub drop: BTreeSet<usize>,
    /// The steps that are the agent's to do.
    pub agent: BTreeSet<usize>,
    /// Globs of paths that are no part of the outcome.
    pub ignore: Vec<String>,
    /// Ids of what is not to be done, such as `leftover:PATH`.
    pub undo: BTreeSet<String>,
    /// The tests use other data than the recording's, so no recorded call may go into them.
    pub has_samples: bool,
}

impl Decisions {
    /// Whether the user keeps a step or drops it, if they said.
    pub fn decision(&self, step: usize) -> Option<bool> {
        (self.keep.contains(&step) || self.agent.contains(&step))
            .then_some(true)
            .or(self.drop.contains(&step).then_some(false))
    }
}
