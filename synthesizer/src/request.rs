//! What a draft is made from, and by whom.

use std::path::Path;
use std::time::Duration;

use pruner::{Decisions, Pruning};
use recorder::Recording;
use snapshot::Store;
use verifier::sandbox::Sandbox;

use crate::Progress;
use crate::earlier::Earlier;
use crate::model::Writer;
use crate::plan::Plan;
use crate::proposal::Proposal;

/// Who may replace the built-in author's files.
#[derive(Clone, Copy)]
pub enum Author<'a> {
    /// Nobody new: a proposal that the plan holds still counts.
    BuiltIn,
    Model(&'a Writer),
    Proposer(&'a Proposal),
}

/// A recording, with its content and the user's decisions about it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub recording: &'a Recording,
    pub store: &'a Store,
    pub plan: &'a Plan,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub source: Source<'a>,
    /// Further recordings of the same task.
    pub others: &'a [Source<'a>],
    pub sandbox: &'a Sandbox,
    /// The user's own patterns for secrets.
    pub secret_patterns: &'a [String],
    pub author: Author<'a>,
    pub feedback: Option<&'a str>,
    /// How many times a model may answer.
    pub rounds: usize,
    pub earlier: &'a Earlier,
    /// A folder of the user's own templates.
    pub templates: Option<&'a Path>,
    /// How long all the replays may take, if the user has said.
    pub budget: Option<Duration>,
    /// Once this is set, the budget counts as spent.
    pub hurried: &'a std::sync::atomic::AtomicBool,
    /// The folder of the skill whose next version this is.
    pub previous: Option<&'a Path>,
    /// Whether a name that nobody chose is already another draft's.
    pub is_taken: &'a dyn Fn(&str) -> bool,
    pub library: crate::Library<'a>,
    pub progress: Progress<'a>,
}

impl<'a> Request<'a> {
    pub(crate) fn pruning<'b>(
        &self,
        source: Source<'a>,
        decisions: &'b Decisions,
    ) -> Pruning<'a, 'b>
    where
        'a: 'b,
    {
        Pruning {
            recording: source.recording,
            store: source.store,
            decisions,
            sandbox: self.sandbox,
            secret_patterns: self.secret_patterns,
            library: self.library,
        }
    }
}

impl Source<'_> {
    /// The name that the user chose, if they did.
    pub fn chosen_name(&self) -> Option<String> {
        let planned = Some(self.plan.name.clone()).filter(|name| !name.is_empty());
        planned.or(skill::name::slug(&self.recording.name).filter(|_| self.recording.named))
    }
}
