//! One step of the script.

use std::collections::BTreeMap;
use std::sync::Arc;

use verifier::replay::{Effects, Location};

use super::Command;
use crate::evidence::Evidence;
use crate::shell::Line;
use crate::table::{self, Known, Role, Trait};

/// Orders steps as the recording has them: the recording's step, and which part of it.
pub(crate) type StepId = (usize, usize);

/// Files of the skill that a step needs, by their path there.
pub(crate) type Assets = BTreeMap<String, Vec<u8>>;

#[derive(Debug, Clone, Default)]
pub(crate) struct Step {
    pub(crate) id: StepId,
    pub(crate) evidence: Arc<Evidence>,
    /// What it did in the traced replay. Empty if none ran it.
    pub(crate) effects: Arc<Effects>,
    pub(crate) command: Command,
    /// A blunter form to try if a replay of this one is not faithful: the same in the shell that it was typed in, or
    /// an edit that replaces the whole file.
    pub(crate) fallback: Option<(Line, Assets)>,
    /// The functions of the person's rc files that it calls.
    pub(crate) functions: Vec<Line>,
    pub(crate) assets: Assets,
    pub(crate) role: Role,
    pub(crate) calls: super::calls::Calls,
    /// Although it is mocked, replays run it for its files: it makes them even when its connection is refused.
    pub(crate) works_offline: bool,
    /// Nobody typed it: it sets a variable as the person's prompt hook or version manager did.
    pub(crate) is_implied: bool,
    pub(crate) runner: Runner,
    /// Why a replay does not run it.
    pub(crate) reason: String,
    pub(crate) output: Output,
    /// The plan keeps it (true) or drops it (false).
    pub(crate) planned: Option<bool>,
    /// The statuses that some of its calls had in the recording, by the call's position in the line.
    pub(crate) tolerated: BTreeMap<usize, i32>,
    /// Only its last status counts, as at a prompt.
    pub(crate) lenient: bool,
    /// Its edit in place must change something.
    pub(crate) must_change: bool,
    pub(crate) background: Option<Background>,
    pub(crate) condition: Option<Condition>,
    /// Words that name files which must not exist when it begins.
    pub(crate) absent: Vec<Command>,
    /// The statements that were typed into its console and are not fed to it, each with the reason.
    pub(crate) left_out: Vec<(String, &'static str)>,
    /// The lines that whoever does it by hand has to type into its console.
    pub(crate) to_type: Vec<String>,
}

/// Who carries a step out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Runner {
    #[default]
    Script,
    /// The script, reading from outside. It may be tried again.
    Download,
    /// The script, changing something outside.
    Outside,
    /// The script, although no replay did what the recording did.
    NotUnderstood,
    /// The agent, since it takes judgement.
    Agent,
    /// A person, since it was interactive.
    Person,
}

/// What becomes of what a step prints.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Output {
    /// It is progress.
    #[default]
    Shown,
    /// It is part of the outcome.
    Answer,
    /// It is handed to the agent, and is part of the outcome too.
    Facts,
    /// The step may fail. If it does, what it printed is handed to the agent.
    Findings,
    /// Values are taken from it.
    Captured,
}

/// What the script does about a job that a step starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Background {
    /// It waits for the job's end.
    Finishes,
    /// It waits until the job listens on this port, and stops it later.
    Serves(u16),
    /// It goes on, and stops the job later.
    Runs,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Condition {
    /// The step runs only if that step, whose output is [`Output::Findings`], failed.
    AfterFailure(StepId),
    /// It runs only if the value with this name is `yes`.
    Switch(String),
}

impl Step {
    pub(crate) fn line(&self) -> &Line {
        &self.command.line
    }

    pub(crate) fn known(&self) -> impl Iterator<Item = Known> {
        table::known(self.line())
    }

    pub(crate) fn main_call(&self) -> Option<Known> {
        table::main_call(self.line())
    }

    pub(crate) fn key(&self) -> Option<String> {
        self.main_call().map(|known| known.key())
    }

    pub(crate) fn has(&self, wanted: Trait) -> bool {
        self.known().any(|known| known.has(wanted))
    }

    /// The number of its first step in the recording.
    pub(crate) fn index(&self) -> usize {
        self.evidence.first_step()
    }

    pub(crate) fn uses(&self, value: &str) -> bool {
        self.command.holes.iter().any(|hole| hole.value == value)
            || matches!(&self.condition, Some(Condition::Switch(name)) if name == value)
    }

    /// Whether a replay leaves all of it out. One that is stood in for and not mocked runs on the cassette.
    pub(crate) fn is_mocked(&self) -> bool {
        self.is_stood_in()
            && !(self.calls.are_played()
                && matches!(self.runner, Runner::Download | Runner::Outside))
    }

    /// Whether its switch is off in `values`.
    pub(crate) fn is_off(&self, values: &super::Values) -> bool {
        matches!(&self.condition, Some(Condition::Switch(name)) if values[name] != "yes")
    }

    /// Whether it can be run again after a failure half way, with the same result as if it had run once.
    pub(crate) fn can_be_retried(&self) -> bool {
        let appends = self
            .line()
            .parsed
            .redirects()
            .any(|redirect| redirect.flow == crate::shell::Flow::Append);
        !appends
            && self
                .known()
                .all(|known| known.rule.role <= Role::Guard || known.rule.role >= Role::Either)
    }

    /// Whether something stands in for it in a replay, or for its calls to services.
    pub(crate) fn is_stood_in(&self) -> bool {
        self.runner != Runner::Script
    }

    pub(crate) fn is_edit(&self) -> bool {
        self.role == Role::Editor && !self.is_stood_in()
    }

    pub(crate) fn is_answer(&self) -> bool {
        matches!(self.output, Output::Answer | Output::Facts)
    }

    pub(crate) fn writes_home(&self) -> bool {
        let changed = self.evidence.changes.iter().map(|change| &change.at);
        changed
            .chain(&self.evidence.targets)
            .any(|at| matches!(at, Location::Home(_)))
    }

    /// Whether it runs only with `--yes`.
    pub(crate) fn needs_consent(&self) -> bool {
        match self.runner {
            Runner::Outside | Runner::NotUnderstood => true,
            Runner::Script | Runner::Download => self.writes_home(),
            Runner::Agent | Runner::Person => false,
        }
    }

    /// The status with which its last program only says "nothing found" or "they differ".
    pub(crate) fn quiet_status(&self) -> Option<i32> {
        let last = self
            .known()
            .filter(|known| !known.call.substituted && !known.call.words.is_empty())
            .last()?;
        // Finding nothing is a result for `grep … > file`, and a failure where it ends a check.
        last.rule
            .quiet
            .filter(|_| !self.is_check() || !last.written().is_empty() || self.is_answer())
    }

    /// Whether it is there to stop the task when something is wrong.
    pub(crate) fn is_check(&self) -> bool {
        let may_check = matches!(self.role, Role::Unknown | Role::Either | Role::Fetch)
            && !self.leaves_a_trace();
        matches!(self.role, Role::Guard | Role::Check) || may_check && self.output == Output::Shown
    }

    /// Whether it ended as it was meant to in the recording.
    pub(crate) fn worked(&self) -> bool {
        self.evidence.succeeded()
            || self.evidence.exit.is_some() && self.evidence.exit == self.quiet_status()
    }

    /// Whether later steps could tell that it ran, as far as the recording shows.
    pub(crate) fn leaves_a_trace(&self) -> bool {
        !self.evidence.changes.is_empty()
            || self.evidence.moves()
            || !self.line().parsed.sets.is_empty()
    }

    /// The same step with other evidence, for one that is made of several or of a part.
    pub(crate) fn with_evidence(&self, change: impl FnOnce(&mut Evidence)) -> Self {
        let mut evidence = Evidence::clone(&self.evidence);
        change(&mut evidence);
        Self {
            evidence: Arc::new(evidence),
            ..self.clone()
        }
    }
}
