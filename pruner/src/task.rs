//! What really happened in a recording, less its trial and error. Authors and the judge only read
//! it.

use std::collections::{BTreeMap, BTreeSet};

use recorder::Recording;
use snapshot::Store;
use verifier::outcome::Mismatch;
use verifier::replay::Location;
use verifier::sandbox::Sandbox;

use crate::evidence::Roots;
use crate::program::Needs;
use crate::shell::split_list;
use crate::table::Role;
use crate::{
    Budget, Decisions, Doubt, Error, Example, Library, Program, Replayer, Result, Ruling, Runner,
    Step, lower, needs, patience, prune,
};

/// What a task is made from.
#[derive(Clone, Copy)]
pub struct Pruning<'a, 'b> {
    pub recording: &'a Recording,
    pub store: &'b Store,
    pub decisions: &'b Decisions,
    pub sandbox: &'b Sandbox,
    /// The user's own patterns for secrets.
    pub secret_patterns: &'b [String],
    pub library: Library<'b>,
}

#[derive(Clone)]
pub struct Task<'a> {
    /// It has the conversation and the secrets.
    pub recording: &'a Recording,
    /// Holds the recording's content, and all that drafting adds.
    pub store: Store,
    /// The goal, the roots and the kept steps.
    pub program: Program,
    /// Every step, with what the replay showed of it.
    pub recorded: Vec<Step>,
    /// By the recording's step.
    pub rulings: BTreeMap<usize, Ruling>,
    pub leftovers: BTreeSet<Location>,
    /// The recording's steps that the user says take judgement.
    pub for_agent: BTreeSet<usize>,
    /// It has the start state and the outcome. None if the recording has no start state.
    pub replayer: Option<Replayer<'a>>,
    /// Whether a replay of the kept steps gave the outcome, so that other inputs can be tried on
    /// them.
    pub reproduced: bool,
    /// How the whole recording's replay differed, if it did.
    pub mismatches: Vec<Mismatch>,
    pub notes: Vec<String>,
}

impl<'a> Task<'a> {
    pub fn of(pruning: &Pruning<'a, '_>, budget: &'a Budget<'a>) -> Result<Self> {
        let (recording, decisions) = (pruning.recording, pruning.decisions);
        let store = pruning.store.layered()?;
        let example = Example::begin(recording, &store, pruning.sandbox, pruning.secret_patterns)?;
        let callees = std::sync::Arc::new(lower::callees(recording, pruning.library, &store)?);
        let pruned = |reaching: &BTreeSet<usize>| {
            let whole = Program {
                goal: Some(&decisions.goal)
                    .filter(|goal| !goal.is_empty())
                    .or(recording.goal.as_ref())
                    .cloned()
                    .unwrap_or_default(),
                roots: Roots::of(recording),
                steps: lower::lower(recording, decisions, &store, reaching, &callees)?,
                callees: callees.clone(),
                shell_options: recording.shell_options.clone(),
                ..Program::default()
            };
            if reaching.is_empty() {
                budget.make_room(patience(&whole));
            }
            match example.clone() {
                _ if whole.steps.is_empty() => Err(Error::NoCommands(recording.name.clone())),
                Some(example) => prune::prune(whole, example, recording, decisions, budget),
                None => Ok(prune::read(whole, recording, &store)),
            }
        };
        let mut found = pruned(&BTreeSet::new())?;
        // A line that only a replay showed to reach outside may have a local part, which can then
        // be tested too.
        let is_mixed = |step: &&Step| {
            step.runner == Runner::Outside
                && step.role == Role::Unknown
                && split_list(&step.line().text).is_some()
        };
        let reaching: BTreeSet<usize> = found
            .recorded
            .iter()
            .filter(is_mixed)
            .map(Step::index)
            .collect();
        if !reaching.is_empty() {
            found = Some(pruned(&reaching)?)
                .filter(|split| split.reproduced)
                .unwrap_or(found);
        }
        let (kept, roots) = (&found.program.steps, &found.program.roots);
        if let Some(error) = prune::never_succeeded(&found.recorded, kept, roots, &recording.name) {
            return Err(error);
        } else if found.program.steps.is_empty() && found.mismatches.is_empty() {
            return Err(Error::NoOutcome(recording.name.clone()));
        }
        found.for_agent.clone_from(&decisions.agent);
        Ok(found)
    }

    /// The reasons to think that the kept steps are not the attempt that was meant.
    pub fn doubts(&self) -> Vec<Doubt> {
        prune::doubts(&self.recorded, &self.program.steps)
    }

    /// The start state and the outcome.
    pub fn example(&self) -> Option<&Example> {
        self.replayer.as_ref().map(|replayer| &*replayer.example)
    }

    /// What must be there before the kept steps can work. Each call asks the tools for their
    /// versions.
    pub fn needs(&self) -> Result<Needs> {
        needs::find(&self.program, self.recording, self.example())
    }
}
