//! A proposed change to a program, what it claims, and the judge's finding.

use std::sync::Arc;

use super::{Judge, Occasion, Trial, described};
use crate::Result;
use crate::program::{Program, Source, Step, Value};
use crate::report::{Ruling, SAME_OUTCOME};
use crate::script::Mode;

#[derive(Clone)]
pub(crate) struct Proposal {
    /// What to list under `undo` in the plan. A proposal without one is not reported.
    pub(crate) id: String,
    pub(crate) what: String,
    pub(crate) claim: Claim,
    change: Arc<dyn Fn(&mut Program) + Send + Sync>,
    /// What the report then says of these steps of the recording.
    pub(crate) rulings: Vec<(usize, Ruling)>,
}

#[derive(Debug, Clone)]
pub(crate) enum Claim {
    /// The script gives the recorded outcome.
    SameOutcome,
    /// The same, apart from this path or the answer.
    SameApartFrom(String),
    /// The script gives the recorded outcome, and on `occasion` it does what `reference` does as typed.
    Agrees {
        reference: Box<Program>,
        occasion: Box<Occasion>,
        evidence: String,
    },
    /// No replay can show it, for this reason. It must still not spoil the outcome.
    Untestable(&'static str),
}

pub(crate) enum Finding<'a> {
    /// With the evidence, the cases that it gives, and the judge from now on if the outcome was meant to change.
    Proven {
        evidence: String,
        cases: Vec<Occasion>,
        judge: Option<Judge<'a>>,
    },
    Untested(String),
    Refuted(String),
    /// Refuted, since the old value is still in the result. No other proof makes up for that.
    Stale(String),
}

impl Proposal {
    pub(crate) fn new(
        id: impl Into<String>,
        what: impl Into<String>,
        change: impl Fn(&mut Program) + Send + Sync + 'static,
    ) -> Self {
        Self {
            id: id.into(),
            what: what.into(),
            claim: Claim::SameOutcome,
            change: Arc::new(change),
            rulings: Vec::new(),
        }
    }

    pub(crate) fn claiming(self, claim: Claim) -> Self {
        Self { claim, ..self }
    }

    pub(crate) fn ruling(mut self, steps: impl IntoIterator<Item = usize>, ruling: Ruling) -> Self {
        self.rulings
            .extend(steps.into_iter().map(|step| (step, ruling.clone())));
        self
    }

    pub(crate) fn apply(&self, program: &mut Program) {
        (self.change)(program);
    }

    /// Whether one replay can judge it together with others.
    pub(crate) fn is_batched(&self) -> bool {
        matches!(self.claim, Claim::SameOutcome | Claim::Untestable(_))
    }

    /// The finding on a batched proposal, once the batch has given the recorded outcome.
    pub(crate) fn upheld<'a>(&self) -> Finding<'a> {
        match self.claim {
            Claim::Untestable(why) => Finding::Untested(why.to_owned()),
            _ => proven(SAME_OUTCOME, Vec::new()),
        }
    }
}

pub(super) fn proven<'a>(evidence: impl Into<String>, cases: Vec<Occasion>) -> Finding<'a> {
    Finding::Proven {
        evidence: evidence.into(),
        cases,
        judge: None,
    }
}

impl<'a> Judge<'a> {
    /// Why the script of `program` does not give the recorded outcome with the recorded values, if it does not.
    pub(crate) fn objection(&self, program: &Program) -> Result<Option<String>> {
        if !self.budget.has_time() {
            return Ok(Some("the time was up".to_owned()));
        }
        let trial = self.run(program, Mode::Observed)?;
        let misses = |value: &&Value| {
            !value.kind.is_path()
                && trial
                    .values
                    .get(&value.name)
                    .is_some_and(|found| *found != value.recorded)
        };
        let miscomputed = program.values.iter().find(misses);
        Ok(self
            .fault(&trial)
            .or(miscomputed.map(|value| format!("it computes `{}`", trial.values[&value.name]))))
    }

    /// Judges `changed`, which is a program with `proposal` applied.
    pub(crate) fn rule(&self, changed: &Program, proposal: &Proposal) -> Result<Finding<'a>> {
        if let Claim::SameApartFrom(excused) = &proposal.claim
            && self.budget.has_time()
        {
            let trial = self.run(changed, Mode::Observed)?;
            let other = self
                .mismatches(&trial)
                .iter()
                .find(|mismatch| mismatch.path != *excused)
                .map(described);
            return Ok(match trial.fault().or(other) {
                Some(why) => Finding::Refuted(why),
                None => {
                    let judge = Some(self.expecting(&trial, changed, Mode::Observed)?);
                    Finding::Proven {
                        evidence: "a replay gives the rest of the outcome".to_owned(),
                        cases: Vec::new(),
                        judge,
                    }
                }
            });
        }
        if let Some(why) = self.objection(changed)? {
            return Ok(Finding::Refuted(why));
        }
        let Claim::Agrees {
            reference,
            occasion,
            evidence,
        } = &proposal.claim
        else {
            return Ok(proposal.upheld());
        };
        Ok(match self.agreement(changed, reference, occasion)? {
            Ok(case) => proven(evidence, vec![case]),
            Err(why) => Finding::Refuted(why),
        })
    }

    /// `occasion` with the values that the script of `program` works out on it, which a person would have typed.
    pub(crate) fn with_computed(&self, program: &Program, occasion: &Occasion) -> Result<Occasion> {
        let mut occasion = occasion.clone();
        let is_open = |value: &&Value| {
            let is_settled = occasion.computed.contains_key(&value.name)
                || occasion.given.contains_key(&value.name);
            !is_settled && matches!(value.source, Source::Printed { .. } | Source::Found(_))
        };
        let open: Vec<&Value> = program.values.iter().filter(is_open).collect();
        let is_needed = |step: &Step| {
            open.iter().any(
                |value| matches!(value.source, Source::Printed { step: id, .. } if step.id <= id),
            )
        };
        if !open.is_empty() {
            let steps = program
                .steps
                .iter()
                .filter(|step| is_needed(step))
                .cloned()
                .collect();
            let mut asking = occasion.clone();
            asking.case.stand_ins.clear();
            let found = match self.replay(
                &Program {
                    steps,
                    guards: Vec::new(),
                    ..program.clone()
                },
                &asking,
                Mode::Observed,
            ) {
                Err(crate::Error::Pruner(pruner::Error::Verifier(verifier::Error::Setup {
                    ..
                }))) => return Ok(occasion),
                trial => trial?.values,
            };
            let text = |value: &Value| {
                found
                    .get(&value.name)
                    .filter(|text| !text.is_empty())
                    .cloned()
            };
            occasion.computed.extend(
                open.into_iter()
                    .filter_map(|value| Some((value.name.clone(), text(value)?))),
            );
        }
        Ok(occasion)
    }

    /// `occasion` with what `reference` gives on it as typed, if the script of `program` gives the same.
    pub(crate) fn agreement(
        &self,
        program: &Program,
        reference: &Program,
        occasion: &Occasion,
    ) -> Result<std::result::Result<Occasion, String>> {
        self.agreement_after(program, reference, occasion, [None, None])
    }

    /// The same, where the replay as typed, or the script's, has been made already.
    pub(crate) fn agreement_after(
        &self,
        program: &Program,
        reference: &Program,
        given: &Occasion,
        [typed, script]: [Option<Trial>; 2],
    ) -> Result<std::result::Result<Occasion, String>> {
        let occasion = &self.with_computed(program, given)?;
        let typed = typed.filter(|_| occasion.computed == given.computed);
        let (typed, script) = rayon::join(
            || typed.map_or_else(|| self.replay(reference, occasion, Mode::AsTyped), Ok),
            || script.map_or_else(|| self.replay(program, occasion, Mode::Observed), Ok),
        );
        let (typed, script) = match (typed, script) {
            (
                Err(crate::Error::Pruner(pruner::Error::Verifier(verifier::Error::Setup {
                    why,
                    ..
                }))),
                _,
            ) => {
                return Ok(Err(why));
            }
            (typed, script) => (typed?, script?),
        };
        if let Some(at) = typed
            .failed
            .first()
            .filter(|_| typed.sent.unanswered().is_none())
        {
            return Ok(Err(format!(
                "the recorded commands fail at step {} of the script",
                at + 1
            )));
        }
        if let Some(why) = typed.fault().or(script.fault()) {
            return Ok(Err(why));
        }
        let expected = self.expect(&typed, reference, occasion, Mode::AsTyped)?;
        if let Some(mismatch) = expected.compare(&script.observed).first() {
            return Ok(Err(described(mismatch)));
        }
        let Some(cassette) = self.agreed_cassette([&typed, &script], reference, occasion)? else {
            return Ok(Err(
                "the script and the recorded commands send different calls".to_owned(),
            ));
        };
        let mut occasion = occasion.clone();
        occasion.case.cassette = cassette;
        occasion.case.expected = Some(expected);
        Ok(Ok(occasion))
    }
}
