//! The cassette of a program, and what a replay sent on it.

use std::collections::BTreeSet;

use recorder::cassette::HTTP;
use verifier::cassette::{Cassette, Made, Source};
use verifier::outcome::{Mismatch, Observed};
use verifier::replay::{Job, Run};

use super::{Replayer, Swaps, Trial};
use crate::Result;
use crate::program::calls::{Calls, loopback_address};
use crate::program::{Program, Step};

/// The calls of one replay, held against the cassette that answered them.
#[derive(Default)]
pub struct Sent {
    cassette: Cassette,
    made: Vec<Made>,
    /// Each call that was wrong, or was left out.
    pub mismatches: Vec<Mismatch>,
}

impl Sent {
    pub fn of(job: &Job, run: &Run, observed: &Observed) -> Self {
        let cassette = job.cassette.clone();
        let mismatches = cassette.mismatches(run, observed, &job.pins.time_zone);
        Self {
            cassette,
            made: run.calls.clone(),
            mismatches,
        }
    }

    /// The client of the first call that got no answer.
    pub fn unanswered(&self) -> Option<&str> {
        self.made
            .iter()
            .find(|made| made.answer.is_none())
            .map(|made| made.program.as_str())
    }
}

impl Replayer<'_> {
    /// The recorded calls of the steps.
    pub fn cassette(&self, program: &Program) -> Cassette {
        let played = program
            .numbered()
            .filter(|(_, step)| step.calls.are_played());
        let calls: Vec<_> = played
            .flat_map(|(number, step)| {
                step.calls
                    .expected
                    .iter()
                    .map(move |call| call.in_step(number))
            })
            .collect();
        if calls.is_empty() {
            return Cassette::default();
        }
        let running = program.steps.iter().filter(|step| !step.is_mocked());
        let local: BTreeSet<String> = running.flat_map(|step| real_calls(&step.calls)).collect();
        let recorded = self
            .example
            .suite
            .pins
            .clock
            .unwrap_or(self.example.truth.started);
        Cassette {
            recorded,
            calls,
            local: local.into_iter().collect(),
        }
    }

    /// The same with `swaps` in what is sent and in what is answered.
    pub fn swapped_cassette(&self, program: &Program, swaps: &Swaps) -> Result<Cassette> {
        Ok(self.cassette(program).reworded(
            |sent| swaps.text(sent),
            |got| swaps.content(got),
            self.example.store(),
        )?)
    }

    /// The calls of `trial` as a case's cassette. None if they are just the recorded ones.
    pub fn own_cassette(&self, trial: &Trial, program: &Program) -> Option<Cassette> {
        let sent = if trial.sent.made.is_empty() {
            Cassette {
                calls: Vec::new(),
                ..trial.sent.cassette.clone()
            }
        } else {
            self.with_inputs(program, &trial.before, |inputs| {
                trial.sent.cassette.as_sent_in(calls(trial), &[], inputs)
            })?
        };
        (sent.calls != self.cassette(program).calls).then_some(sent)
    }

    /// Works out what each of `steps` must send. `replays` ran on their cassette, and show what
    /// varies.
    pub fn learn_calls(
        &self,
        program: &Program,
        steps: Vec<&mut Step>,
        replays: &[&Trial],
    ) -> Result<()> {
        let made: Vec<_> = steps
            .iter()
            .flat_map(|step| step.calls.made.iter())
            .collect();
        if made.is_empty() {
            return Ok(());
        }
        let sources: Vec<Source> = made
            .iter()
            .map(|made| Source {
                step: 0,
                changes: made.changes,
                call: &made.call,
            })
            .collect();
        let replays: Vec<_> = replays.iter().copied().map(calls).collect();
        let (store, truth) = (self.example.store(), &self.example.truth);
        let learnt = self.with_inputs(program, &[], |inputs| {
            Cassette::learn(&sources, store, truth, &replays, inputs)
        })?;
        let mut learnt = learnt.calls.into_iter();
        for step in steps {
            step.calls.expected = learnt.by_ref().take(step.calls.made.len()).collect();
        }
        Ok(())
    }

    /// The position in `program` of the first step that did not make its recorded calls in `trial`.
    pub fn first_to_miss_a_call(&self, program: &Program, trial: &Trial) -> Option<usize> {
        let (cassette, zone) = (self.cassette(program), &self.example.suite.pins.time_zone);
        cassette
            .first_missed(&trial.sent.made, &trial.observed, zone)
            .map(|call| call.step - 1)
    }
}

fn calls(trial: &Trial) -> (&[Made], &Observed) {
    (&trial.sent.made, &trial.observed)
}

/// The clients, and the addresses of the task's own servers, that a step which runs calls for real.
fn real_calls(calls: &Calls) -> Vec<String> {
    let unplayed = calls
        .made
        .iter()
        .filter(|_| !calls.are_played())
        .filter_map(|made| match made.program() {
            HTTP => made
                .call
                .request
                .args
                .iter()
                .find_map(|arg| loopback_address(arg)),
            program => Some(program),
        });
    calls
        .local
        .iter()
        .cloned()
        .chain(unplayed.map(str::to_owned))
        .collect()
}
