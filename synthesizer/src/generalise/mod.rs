//! The next time: what makes the script right on other data. Each proposer is a pure function, and the judge decides.

mod agent;
mod callees;
mod helpers;
mod loops;
mod recordings;
mod runbook;
mod sturdy;
mod succession;
#[cfg(test)]
mod tests;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use recorder::Recording;

pub(crate) use succession::SecondRun;
pub(crate) use values::{EarlierFlag, add_untested, fixed_data, heading_above};

use crate::example::Example;
use crate::judge::{Finding, Judge, Occasion, Proposal};
use crate::plan::Plan;
use crate::program::{Program, Proof, Step};
use crate::report::{Generalisation, Reason, Ruling, SAME_OUTCOME};
use crate::script::Mode;
use crate::study::Pruned;
use crate::{Result, needs, samples};

/// What a proposer may go by.
pub(crate) struct Facts<'a> {
    pub(crate) program: &'a Program,
    /// Every step of the recording, and what became of each.
    pub(crate) recorded: &'a [Step],
    pub(crate) rulings: &'a BTreeMap<usize, Ruling>,
    /// With the whole start state.
    pub(crate) example: &'a Example,
    pub(crate) recording: &'a Recording,
    pub(crate) plan: &'a Plan,
}

impl Facts<'_> {
    /// The recording's steps that were dropped for `reason`.
    fn dropped(&self, reason: Reason) -> impl DoubleEndedIterator<Item = &Step> {
        self.recorded.iter().filter(move |step| {
            self.rulings
                .get(&step.index())
                .is_some_and(|ruling| !ruling.kept && ruling.reason == reason)
        })
    }
}

/// A program as far as it is proven, and the account of how it got so.
pub(crate) struct Generalised<'a> {
    pub(crate) program: Program,
    pub(crate) judge: Judge<'a>,
    pub(crate) recorded: Vec<Step>,
    pub(crate) rulings: BTreeMap<usize, Ruling>,
    pub(crate) made: Vec<Generalisation>,
    /// The occasions that proofs ran on, which become test cases.
    pub(crate) occasions: Vec<Occasion>,
    /// What proved each value, by its name.
    pub(crate) evidence: BTreeMap<String, Vec<String>>,
    pub(crate) second_run: Option<SecondRun>,
    pub(crate) notes: Vec<String>,
    /// What rules out `pass`.
    pub(crate) doubts: Vec<String>,
    whole_example: Arc<Example>,
    recording: &'a Recording,
    plan: Plan,
}

impl<'a> Generalised<'a> {
    /// Settles the steps, and cuts the start state down to what they read. `pruned` must have reproduced the recording.
    pub(crate) fn steps(
        pruned: Pruned<'a>,
        judge: Judge<'a>,
        recording: &'a Recording,
        plan: &Plan,
    ) -> Result<Self> {
        let Pruned {
            mut program,
            mut recorded,
            rulings,
            ..
        } = pruned;
        let judge = samples::swap(&mut program, &judge, plan)?;
        let (made, occasions, evidence, mut notes, doubts): (_, _, _, Vec<String>, _) =
            Default::default();
        if !plan.samples.is_empty() {
            recorded = recorded
                .iter()
                .map(|step| step.with_evidence(|evidence| evidence.output.clear()))
                .collect();
            notes.push("the expected results come from running the recorded commands on the plan's samples".to_owned());
        }
        let whole_example = Arc::clone(&judge.example);
        let mut this = Self {
            program,
            judge,
            recorded,
            rulings,
            made,
            occasions,
            evidence,
            second_run: None,
            notes,
            doubts,
            whole_example,
            recording,
            plan: plan.clone(),
        };
        this.stop_at_failures()?;
        this.consider(callees::pass_up(&this.facts())?)?;
        for proposer in [
            sturdy::tidy,
            helpers::bundle,
            agent::hand_over,
            runbook::keep_diagnosis,
        ] {
            this.consider(proposer(&this.facts())?)?;
        }
        this.trace_looks()?;
        this.consider(loops::roll(&this.facts())?)?;
        Ok(this)
    }

    /// Finds the values and the guards, and runs the proofs. `others` are further recordings of the task.
    pub(crate) fn finish(
        &mut self,
        others: &[Generalised<'a>],
        earlier: &[EarlierFlag],
    ) -> Result<()> {
        let alignments = recordings::align(self, others)?;
        self.program.needs = needs::find(
            &self.program.typed(),
            self.recording,
            Some(&self.judge.example),
        )?;
        self.consider(sturdy::tighten(&self.facts()))?;
        let varying = alignments
            .iter()
            .flat_map(|alignment| alignment.differences.clone())
            .collect();
        values::prove(self, &varying, earlier)?;
        self.program.undone.clone_from(&self.plan.undo);
        let guards = crate::script::protect::guards(&self.program);
        for (id, what) in guards.into_iter().filter_map(|guard| guard.about) {
            self.record(&id, &what, SAME_OUTCOME);
        }
        succession::study(self)?;
        for (other, alignment) in others.iter().zip(&alignments) {
            recordings::prove(self, other, alignment)?;
        }
        if !self.judge.budget.has_time() {
            self.notes.push(
                "the proofs ran out of time, so some generalisations may be missing; `--budget` gives them more"
                    .to_owned(),
            );
        }
        Ok(())
    }

    pub(crate) fn facts(&self) -> Facts<'_> {
        let Self {
            program,
            recorded,
            rulings,
            recording,
            plan,
            ..
        } = self;
        Facts {
            program,
            recorded,
            rulings,
            example: &self.whole_example,
            recording,
            plan,
        }
    }

    /// Any failure inside a step stops the script. A step that cannot be held to that is held to its last status.
    fn stop_at_failures(&mut self) -> Result<()> {
        let strict = self.program.clone();
        self.program.ignores_pipe_failures = self.plan.undo.contains("pipefail");
        loop {
            let trial = self.judge.run(&self.program, Mode::Observed)?;
            if self.judge.fault(&trial).is_none() {
                break;
            }
            let suspects = self
                .program
                .steps
                .iter_mut()
                .enumerate()
                .filter(|(at, step)| {
                    !step.lenient && trial.stopped_at.is_none_or(|stop| stop == *at)
                });
            if suspects.fold(0, |count, (_, step)| {
                count + usize::from(!std::mem::replace(&mut step.lenient, true))
            }) == 0
            {
                self.program = strict;
                return Ok(());
            }
        }
        let loosened = self
            .program
            .steps
            .iter()
            .zip(&strict.steps)
            .filter(|(now, before)| now.lenient && !before.lenient);
        self.notes.extend(loosened.map(|(step, _)| {
            format!(
                "something inside step {} fails even in the recording, so only its last status is checked",
                step.index()
            )
        }));
        if !self.program.ignores_pipe_failures
            && self
                .program
                .steps
                .iter()
                .any(|step| step.line().parsed.calls.iter().any(|call| call.piped))
        {
            self.record(
                "pipefail",
                "a failure anywhere in a pipeline stops the script",
                SAME_OUTCOME,
            );
        }
        Ok(())
    }

    fn record(&mut self, id: &str, what: &str, proof: &str) {
        self.made.extend((!id.is_empty()).then(|| Generalisation {
            id: id.to_owned(),
            what: what.to_owned(),
            proof: proof.to_owned(),
        }));
    }

    /// Takes each of `proposals` that the plan allows and the judge does not refute.
    fn consider(&mut self, mut proposals: Vec<Proposal>) -> Result<()> {
        proposals.retain(|proposal| !self.plan.undo.contains(&proposal.id));
        let (batched, single): (Vec<_>, Vec<_>) =
            proposals.into_iter().partition(Proposal::is_batched);
        self.consider_together(&batched)?;
        for proposal in single {
            let mut changed = self.program.clone();
            proposal.apply(&mut changed);
            let finding = self.judge.rule(&changed, &proposal)?;
            self.take(&proposal, finding);
        }
        Ok(())
    }

    /// One replay judges them all. Only if that fails is each half judged by itself.
    fn consider_together(&mut self, proposals: &[Proposal]) -> Result<()> {
        let mut changed = self.program.clone();
        proposals
            .iter()
            .for_each(|proposal| proposal.apply(&mut changed));
        if proposals.is_empty() || self.judge.objection(&changed)?.is_none() {
            proposals
                .iter()
                .for_each(|proposal| self.take(proposal, proposal.upheld()));
        } else if proposals.len() > 1 {
            let (first, second) = proposals.split_at(proposals.len() / 2);
            self.consider_together(first)?;
            self.consider_together(second)?;
        }
        Ok(())
    }

    fn take(&mut self, proposal: &Proposal, finding: Finding<'a>) {
        let proof = match finding {
            Finding::Refuted(_) | Finding::Stale(_) => return,
            Finding::Untested(why) => format!("untested, as {why}"),
            Finding::Proven {
                evidence,
                cases,
                judge,
            } => {
                self.add_occasions(cases);
                self.judge = judge.unwrap_or_else(|| self.judge.clone());
                evidence
            }
        };
        proposal.apply(&mut self.program);
        self.rulings.extend(proposal.rulings.iter().cloned());
        self.record(&proposal.id, &proposal.what, &proof);
    }

    /// Notes that the value called `name` passed `proof`. What was said of why it is untested goes.
    fn credit(&mut self, name: &str, proof: Proof, evidence: String) {
        for value in self
            .program
            .values
            .iter_mut()
            .filter(|value| value.name == name)
        {
            let said = self.evidence.entry(name.to_owned()).or_default();
            if value.proofs.is_empty() {
                said.clear();
            }
            said.push(evidence.clone());
            value.proofs.insert(proof);
        }
    }

    fn add_occasions(&mut self, occasions: Vec<Occasion>) {
        self.judge.budget.reserve(occasions.len());
        self.occasions.extend(occasions);
    }

    /// Finds what the looks read that a value may be taken from.
    fn trace_looks(&mut self) -> Result<()> {
        let mut readers = self.program.clone();
        values::printing_steps(&self.facts())
            .into_iter()
            .for_each(|step| readers.insert(step));
        let is_untraced = |step: &Step| {
            !step.is_stood_in()
                && step.role <= crate::table::Role::Guard
                && *step.effects == Default::default()
                && step.role != crate::table::Role::Setting
        };
        if readers.steps.iter().any(is_untraced) {
            let mut effects = self.judge.trace(&readers)?.effects;
            for (at, step) in readers
                .steps
                .iter_mut()
                .enumerate()
                .filter(|(_, step)| is_untraced(step))
            {
                step.effects = Arc::new(effects.remove(&at).unwrap_or_default());
                self.program
                    .change_step(step.id, |own| own.effects = Arc::clone(&step.effects));
                self.recorded
                    .iter_mut()
                    .filter(|own| own.id == step.id)
                    .for_each(|own| own.effects = Arc::clone(&step.effects));
            }
        }
        Ok(())
    }
}

/// Each of `items` with what `judge` makes of it, worked out side by side.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    judge: impl Fn(&T) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    items.par_iter().map(judge).collect()
}

fn ids(steps: &[&Step]) -> BTreeSet<crate::program::StepId> {
    steps.iter().map(|step| step.id).collect()
}
