//! One step of a task.

use std::collections::BTreeMap;
use std::sync::Arc;

use verifier::replay::{Effects, Location};

use crate::evidence::Evidence;
use crate::shell::Line;
use crate::table::{self, Adjustment, Known, Role, Trait};

/// Orders steps as the recording has them: the recording's step, and which part of it.
pub type StepId = (usize, usize);

/// Files of the skill that a step needs, by their path there.
pub type Assets = BTreeMap<String, Vec<u8>>;

/// Its command is a line as it was typed. An author may put a type of its own there, which knows
/// more of that line.
#[derive(Debug, Clone, Default)]
pub struct Step<C = Line> {
    pub id: StepId,
    pub evidence: Arc<Evidence>,
    /// What it did in the traced replay. Empty if none ran it.
    pub effects: Arc<Effects>,
    pub command: C,
    /// A blunter form to try if a replay of this one is not faithful: the same in the shell that it
    /// was typed in, or an edit that replaces the whole file.
    pub fallback: Option<(Line, Assets)>,
    /// The functions of the person's rc files that it calls.
    pub functions: Vec<Line>,
    pub assets: Assets,
    pub role: Role,
    pub calls: super::calls::Calls,
    /// Although it is mocked, replays run it for its files: it makes them even when its connection
    /// is refused.
    pub works_offline: bool,
    /// Nobody typed it: it sets a variable as the person's prompt hook or version manager did.
    pub is_implied: bool,
    pub runner: Runner,
    /// Why a replay does not run it.
    pub reason: String,
    pub output: Output,
    /// The plan keeps it (true) or drops it (false).
    pub planned: Option<bool>,
    /// The statuses that some of its calls had in the recording, by the call's position in the
    /// line.
    pub tolerated: BTreeMap<usize, i32>,
    /// Only its last status counts, as at a prompt.
    pub lenient: bool,
    pub background: Option<Background>,
    /// The statements that were typed into its console and are not fed to it, each with the reason.
    pub left_out: Vec<(String, &'static str)>,
    /// The lines that whoever does it by hand has to type into its console.
    pub to_type: Vec<String>,
    /// What its clients were given beyond what was typed.
    pub adjusted: Vec<&'static Adjustment>,
    /// It changes nothing, but what follows went ahead because it succeeded.
    pub is_awaited: bool,
    /// Why it may not be what the person meant.
    pub doubt: Option<String>,
}

/// Who carries a step out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Runner {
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
pub enum Output {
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
pub enum Background {
    /// It waits for the job's end.
    Finishes,
    /// It waits until the job listens on this port, and stops it later.
    Serves(u16),
    /// It goes on, and stops the job later.
    Runs,
}

impl AsRef<Line> for Line {
    fn as_ref(&self) -> &Line {
        self
    }
}

impl<C: AsRef<Line>> Step<C> {
    pub fn line(&self) -> &Line {
        self.command.as_ref()
    }

    pub fn known(&self) -> impl Iterator<Item = Known> {
        table::known(self.line())
    }

    pub fn main_call(&self) -> Option<Known> {
        table::main_call(self.line())
    }

    pub fn key(&self) -> Option<String> {
        self.main_call().map(|known| known.key())
    }

    pub fn has(&self, wanted: Trait) -> bool {
        self.known().any(|known| known.has(wanted))
    }

    /// The number of its first step in the recording.
    pub fn index(&self) -> usize {
        self.evidence.first_step()
    }

    /// Whether a replay leaves all of it out. One that is stood in for and not mocked runs on the
    /// cassette.
    pub fn is_mocked(&self) -> bool {
        self.is_stood_in()
            && !(self.calls.are_played()
                && matches!(self.runner, Runner::Download | Runner::Outside))
    }

    /// Whether one of its programs may reach outside, in a way that the table does not know.
    pub fn may_do_anything(&self) -> bool {
        self.known().any(|known| known.may_do_anything())
    }

    /// The id and the effect of each thing that its clients were given beyond what was typed.
    pub fn adjustments(&self) -> impl Iterator<Item = (String, String)> {
        let index = self.index();
        self.adjusted.iter().map(move |one| {
            (
                format!("{}:{index}", one.id),
                format!("step {index} {}", one.what),
            )
        })
    }

    /// Whether it can be run again after a failure half way, with the same result as if it had run
    /// once.
    pub fn can_be_retried(&self) -> bool {
        !self.line().parsed.appends()
            && !self.may_do_anything()
            && !self.has(Trait::Waits)
            && self
                .known()
                .all(|known| known.rule.role <= Role::Guard || known.rule.role >= Role::Either)
    }

    /// Whether something stands in for it in a replay, or for its calls to services.
    pub fn is_stood_in(&self) -> bool {
        self.runner != Runner::Script
    }

    pub fn is_edit(&self) -> bool {
        self.role == Role::Editor && !self.is_stood_in()
    }

    pub fn is_answer(&self) -> bool {
        matches!(self.output, Output::Answer | Output::Facts)
    }

    pub fn writes_home(&self) -> bool {
        let changed = self.evidence.changes.iter().map(|change| &change.at);
        changed
            .chain(&self.evidence.targets)
            .any(|at| matches!(at, Location::Home(_)))
    }

    /// Whether it runs only with `--yes`.
    pub fn needs_consent(&self) -> bool {
        match self.runner {
            Runner::Outside | Runner::NotUnderstood => true,
            Runner::Script | Runner::Download => self.writes_home(),
            Runner::Agent | Runner::Person => false,
        }
    }

    /// The status with which its last program only says "nothing found" or "they differ".
    pub fn quiet_status(&self) -> Option<i32> {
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
    pub fn is_check(&self) -> bool {
        let may_check = matches!(self.role, Role::Unknown | Role::Either | Role::Fetch)
            && !self.leaves_a_trace();
        matches!(self.role, Role::Guard | Role::Check) || may_check && self.output == Output::Shown
    }

    /// Whether it ended as it was meant to in the recording.
    pub fn worked(&self) -> bool {
        self.evidence.succeeded()
            || self.evidence.exit.is_some() && self.evidence.exit == self.quiet_status()
    }

    /// Whether later steps could tell that it ran, as far as the recording shows.
    pub fn leaves_a_trace(&self) -> bool {
        !self.evidence.changes.is_empty()
            || self.evidence.moves()
            || !self.line().parsed.sets.is_empty()
    }

    pub fn map_command<D>(self, map: impl FnOnce(C) -> D) -> Step<D> {
        Step {
            id: self.id,
            evidence: self.evidence,
            effects: self.effects,
            command: map(self.command),
            fallback: self.fallback,
            functions: self.functions,
            assets: self.assets,
            role: self.role,
            calls: self.calls,
            works_offline: self.works_offline,
            is_implied: self.is_implied,
            runner: self.runner,
            reason: self.reason,
            output: self.output,
            planned: self.planned,
            tolerated: self.tolerated,
            lenient: self.lenient,
            background: self.background,
            left_out: self.left_out,
            to_type: self.to_type,
            adjusted: self.adjusted,
            is_awaited: self.is_awaited,
            doubt: self.doubt,
        }
    }

    /// The same step with other evidence, for one that is made of several or of a part.
    pub fn with_evidence(&self, change: impl FnOnce(&mut Evidence)) -> Self
    where
        C: Clone,
    {
        let mut evidence = Evidence::clone(&self.evidence);
        change(&mut evidence);
        Self {
            evidence: Arc::new(evidence),
            ..self.clone()
        }
    }
}
