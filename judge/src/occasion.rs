//! An occasion to try a skill on, and what came of trying it.

use std::collections::BTreeSet;
use std::sync::Arc;

use snapshot::Change;
use verifier::cases::{Case, StandIn};
use verifier::outcome::Outcome;
use verifier::replay::Run;
use verifier::verify::CaseRun;

use crate::finding::{Answer, Doubt, Finding};
use crate::fresh::Values;

#[derive(Debug, Clone, Default)]
pub(crate) struct Occasion {
    /// The start state, the clock and what must hold. The arguments and the stand-ins are filled in for each run.
    pub(crate) case: Case,
    pub(crate) values: Values,
    /// Completes "tested …".
    pub(crate) label: String,
    /// What skillrec.json calls a flag's holding here.
    pub(crate) proof: &'static str,
    pub(crate) agent: Agent,
    /// What the mocked steps gave in another recording.
    pub(crate) mocked: Vec<StandIn>,
    /// The inputs that the script would work out are given too, since the recorded commands have them typed in.
    pub(crate) gives_all: bool,
    /// The script must be kept from `--yes`.
    pub(crate) is_unconfirmed: bool,
    /// The result has parts that the judge cannot foresee, and that the recorded commands may have wrong.
    pub(crate) is_loose: bool,
    /// It becomes no case if the skill holds.
    pub(crate) is_passing: bool,
}

/// What the agent does at a hand-over.
#[derive(Debug, Clone, Default)]
pub(crate) enum Agent {
    /// As in the recording, with the occasion's swaps.
    #[default]
    Recorded,
    /// As on another real occasion.
    Real(Vec<Change>),
    Idle,
}

#[derive(Debug)]
pub(crate) struct Tried {
    pub(crate) case: Case,
    pub(crate) values: Values,
    label: String,
    pub(crate) proof: &'static str,
    pub(crate) answer: Answer,
    pub(crate) outcome: Outcome,
    /// The task of each hand-over.
    pub(crate) tasks: Vec<String>,
    /// The requests for which the cassette had no answer.
    pub(crate) unanswered: Vec<String>,
    /// The flags of whose other values the result is a proof.
    pub(crate) varied: Vec<String>,
    pub(crate) doubts: Vec<Doubt>,
    /// Whether it becomes a case if it holds. One that refutes always does.
    pub(crate) is_kept: bool,
    pub(crate) traced: Option<Arc<Run>>,
}

impl Occasion {
    pub(crate) fn new(name: &str, label: impl Into<String>, about: impl Into<String>) -> Self {
        Self {
            case: Case {
                name: name.to_owned(),
                about: about.into(),
                ..Case::default()
            },
            label: label.into(),
            proof: "rename",
            ..Self::default()
        }
    }

    /// What came of it, if the skill was not even run.
    pub(crate) fn unproven(&self, why: impl Into<String>) -> Tried {
        let mut tried = self.tried(self.case.clone(), Outcome::default(), Vec::new());
        tried.answer = Answer::Unproven { why: why.into() };
        tried
    }

    /// The same, as one that becomes no case if the skill holds.
    pub(crate) fn passing(mut self) -> Self {
        self.is_passing = true;
        self
    }

    pub(crate) fn ran(&self, case: Case, ran: &CaseRun, tasks: Vec<String>) -> Tried {
        Tried {
            traced: (!self.is_passing).then(|| Arc::new(ran.run.clone())),
            ..self.tried(case, ran.observed.outcome.clone(), tasks)
        }
    }

    fn tried(&self, case: Case, outcome: Outcome, tasks: Vec<String>) -> Tried {
        Tried {
            case,
            values: self.values.clone(),
            label: self.label.clone(),
            proof: self.proof,
            answer: Answer::Holds,
            outcome,
            tasks,
            unanswered: Vec::new(),
            varied: self.values.given.keys().cloned().collect(),
            doubts: Vec::new(),
            is_kept: !self.is_passing,
            traced: None,
        }
    }
}

impl Tried {
    pub(crate) fn holds(&self) -> bool {
        self.answer == Answer::Holds
    }

    /// Whether it holds or refutes, so that no other try is needed.
    pub(crate) fn is_decided(&self) -> bool {
        matches!(self.answer, Answer::Holds | Answer::Refuted { .. })
    }

    pub(crate) fn is_stopped(&self) -> bool {
        matches!(self.answer, Answer::Stopped { .. })
    }

    pub(crate) fn finding(&self) -> Finding {
        let dry_run = self.case.dry_run.then_some("--dry-run");
        let words = self.case.args.iter().map(String::as_str).chain(dry_run);
        Finding {
            id: format!("case:{}", self.case.name),
            occasion: self.label.clone(),
            about: self.case.about.clone(),
            command: common::shell::join(["scripts/run.sh"].into_iter().chain(words)),
            result: self.answer.clone(),
        }
    }
}

/// The paths that the case supplies, and that so prove nothing. They are spelled as in an expected result.
pub(crate) fn supplied(case: &Case) -> BTreeSet<String> {
    let files = case.stand_ins.iter().flat_map(|step| &step.files);
    let own = files.filter(|change| !pruner::evidence::in_git(change.path.as_path()));
    own.map(|change| crate::edits::name_of(&change.path))
        .collect()
}
