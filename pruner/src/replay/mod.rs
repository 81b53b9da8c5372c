//! Replays of a program's steps, as they were typed, on an example or on another occasion.
//!
//! A [`Replayer`] never changes, so its replays can run side by side.

mod budget;
mod by_process;
mod cassette;
mod checks;
mod respell;
mod run;
mod stand_ins;

use std::sync::Arc;

use snapshot::{Change, Tree};
use verifier::cases::Case;
use verifier::outcome::{Expected, Inputs, Mismatch, Observed};
use verifier::replay::Pins;

pub use budget::Budget;
pub use cassette::Sent;
pub use respell::{Swap, Swaps};
pub use run::{COLUMNS, Failure, Trial, patience};

use crate::Result;
use crate::evidence::below;
use crate::example::Example;
use crate::program::Program;

/// The name under which a difference in the printed answer is reported.
pub const ANSWER: &str = "(answer)";

#[derive(Clone)]
pub struct Replayer<'a> {
    pub example: Arc<Example>,
    pub budget: &'a Budget<'a>,
}

/// How a replay's start differs from the example's, and the literals that differ.
#[derive(Debug, Clone, Default)]
pub struct Occasion {
    pub case: Case,
    /// These are made in the commands, the cassette and the stand-ins, but not in the start state.
    pub swaps: Swaps,
}

impl<'a> Replayer<'a> {
    pub fn new(example: Example, budget: &'a Budget<'a>) -> Self {
        Self {
            example: Arc::new(example),
            budget,
        }
    }

    /// A replayer of another example.
    pub fn of(&self, example: Example) -> Self {
        Self::new(example, self.budget)
    }

    pub fn mismatches(&self, trial: &Trial) -> Vec<Mismatch> {
        [
            self.example.expected.compare(&trial.observed),
            trial.sent.mismatches.clone(),
        ]
        .concat()
    }

    /// How `trial` falls short of the example, in words. None if it gives the outcome without a
    /// fault.
    pub fn fault(&self, trial: &Trial) -> Option<String> {
        trial
            .fault()
            .or_else(|| self.mismatches(trial).first().map(described))
    }

    /// What `truth` holds, with the masks that `replays` of `program` give cause for.
    pub fn learn(
        &self,
        truth: &Observed,
        replays: &[Observed],
        program: &Program,
        before: &[Change],
    ) -> Expected {
        self.with_inputs(program, before, |inputs| {
            Expected::learn_from(truth, replays, inputs)
        })
    }

    /// Hands `use_them` all that `program` is given, in which a date is data and not the clock.
    pub fn with_inputs<T>(
        &self,
        program: &Program,
        before: &[Change],
        use_them: impl FnOnce(&Inputs) -> T,
    ) -> T {
        let (mut text, mut files) = (String::new(), before.to_vec());
        for step in &program.steps {
            text.extend([&step.line().text, "\n"]);
            let reply = |(number, entry): (usize, &snapshot::Entry)| {
                let path =
                    snapshot::RelPath::new(format!("reply-{}-{number}.data", step.index())).ok()?;
                Some(Change {
                    path,
                    before: None,
                    after: Some(entry.clone()),
                })
            };
            files.extend(step.calls.replies().enumerate().filter_map(reply));
            if step.is_mocked() {
                text += &step.evidence.output;
                files.extend(below(
                    verifier::replay::Location::Workspace,
                    &step.evidence.changes,
                ));
            }
        }
        let Example { stage, suite, .. } = &*self.example;
        files.extend(snapshot::diff(&Tree::new(), &suite.home));
        use_them(&Inputs {
            start: Some(stage.start()),
            before: &files,
            text: &text,
            time_zone: &suite.pins.time_zone,
        })
    }

    /// What `first`, a replay of `program` on `occasion`, gives cause to expect. It is run again if
    /// results vary.
    pub fn expect(
        &self,
        first: &Trial,
        program: &Program,
        occasion: &Occasion,
    ) -> Result<Expected> {
        let mut replays = Vec::new();
        for seconds in [0, 1]
            .into_iter()
            .filter(|_| !self.example.expected.masks().is_empty())
        {
            replays.push(
                self.replay(program, &self.later(occasion, seconds))?
                    .observed,
            );
        }
        Ok(self.learn(&first.observed, &replays, program, &first.before))
    }

    /// `occasion`, some seconds later. Two replays from one moment would agree on whatever comes
    /// from the clock.
    pub fn later(&self, occasion: &Occasion, seconds: i64) -> Occasion {
        let mut later = occasion.clone();
        let pins = &self.example.suite.pins;
        later.case.clock = Pins {
            clock: occasion.case.clock.or(pins.clock),
            ..pins.clone()
        }
        .later(seconds)
        .clock;
        later
    }

    /// A replayer that expects what `trial`, a replay of `program` on the example, gave.
    pub fn expecting(&self, trial: &Trial, program: &Program) -> Result<Self> {
        let expected = self.expect(trial, program, &Occasion::default())?;
        Ok(self.of(Example {
            expected,
            truth: trial.observed.clone(),
            ..Example::clone(&self.example)
        }))
    }

    /// `occasion` as a test case, with the stand-ins for `program`, and with its cassette if that
    /// is not the recorded one.
    pub fn case(&self, program: &Program, occasion: &Occasion) -> Result<Case> {
        let mut case = occasion.case.clone();
        if case.stand_ins.is_empty() {
            case.stand_ins = self.stand_ins(program, &occasion.swaps);
        }
        if case.cassette.is_none() && !occasion.swaps.is_empty() {
            case.cassette = Some(self.swapped_cassette(program, &occasion.swaps)?);
        }
        Ok(case)
    }
}

pub fn described(mismatch: &Mismatch) -> String {
    let mut changed = mismatch
        .diff
        .lines()
        .skip(2)
        .filter(|line| line.starts_with(['-', '+']));
    let line = changed.next().map_or(String::new(), |line| {
        format!(" ({})", &line[..line.floor_char_boundary(80)])
    });
    format!("{}: {}{line}", mismatch.path, mismatch.summary)
}
