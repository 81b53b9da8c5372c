//! The judge runs a program on an example, and says whether a claim about it is proven, refuted or untested.
//!
//! It never changes, so its replays can run side by side.

mod budget;
mod cassette;
mod checks;
mod proofs;
mod proposal;
mod replay;
mod respell;
mod stand_ins;

use std::sync::Arc;

use snapshot::{Change, Tree};
use verifier::cases::Case;
use verifier::outcome::{Expected, Inputs, Mismatch, Observed};
use verifier::replay::Pins;

pub(crate) use budget::Budget;
pub(crate) use checks::without_step;
pub(crate) use proofs::Succession;
pub(crate) use proposal::{Claim, Finding, Proposal};
pub(crate) use replay::{Failure, Trial, patience};
pub(crate) use respell::Respelling;

use crate::Result;
use crate::evidence::below;
use crate::example::Example;
use crate::program::{Program, Values};
use crate::script::Mode;

/// The name under which a difference in the printed answer is reported.
pub(crate) const ANSWER: &str = "(answer)";

#[derive(Clone)]
pub(crate) struct Judge<'a> {
    pub(crate) example: Arc<Example>,
    pub(crate) budget: &'a Budget<'a>,
}

/// An occasion to try a program on: how its start differs from the example's, and the values that differ.
#[derive(Debug, Clone, Default)]
pub(crate) struct Occasion {
    pub(crate) case: Case,
    /// What the flags are given.
    pub(crate) given: Values,
    /// What the script must work out by itself.
    pub(crate) computed: Values,
    /// A value whose flag is not given, although it is required.
    pub(crate) left_out: Option<String>,
    /// The step at which the script must stop, where that is not before it changes anything.
    pub(crate) stops_at: Option<usize>,
}

impl Occasion {
    pub(crate) fn new(name: &str, about: impl Into<String>) -> Self {
        Self {
            case: Case {
                name: name.to_owned(),
                about: about.into(),
                ..Case::default()
            },
            ..Self::default()
        }
    }

    fn values(&self, program: &Program) -> Values {
        program.values_with(
            &self
                .given
                .clone()
                .into_iter()
                .chain(self.computed.clone())
                .collect(),
        )
    }
}

impl<'a> Judge<'a> {
    pub(crate) fn new(example: Example, budget: &'a Budget<'a>) -> Self {
        Self {
            example: Arc::new(example),
            budget,
        }
    }

    /// A judge of another example.
    pub(crate) fn of(&self, example: Example) -> Self {
        Self::new(example, self.budget)
    }

    pub(crate) fn mismatches(&self, trial: &Trial) -> Vec<Mismatch> {
        [
            self.example.expected.compare(&trial.observed),
            trial.sent.mismatches.clone(),
        ]
        .concat()
    }

    /// How `trial` falls short of the example, in words. None if it gives the outcome without a fault.
    pub(crate) fn fault(&self, trial: &Trial) -> Option<String> {
        trial
            .fault()
            .or_else(|| self.mismatches(trial).first().map(described))
    }

    /// What `truth` holds, with the masks that `replays` of `program` give cause for.
    pub(crate) fn learn(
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
    pub(crate) fn with_inputs<T>(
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

    /// What `first`, a replay of `program` on `occasion`, gives cause to expect. It is run again if results vary.
    pub(crate) fn expect(
        &self,
        first: &Trial,
        program: &Program,
        occasion: &Occasion,
        mode: Mode,
    ) -> Result<Expected> {
        let mut replays = Vec::new();
        for seconds in [0, 1]
            .into_iter()
            .filter(|_| !self.example.expected.masks().is_empty())
        {
            replays.push(
                self.replay(program, &self.later(occasion, seconds), mode)?
                    .observed,
            );
        }
        Ok(self.learn(&first.observed, &replays, program, &first.before))
    }

    /// `occasion`, some seconds later. Two replays from one moment would agree on whatever comes from the clock.
    pub(crate) fn later(&self, occasion: &Occasion, seconds: i64) -> Occasion {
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

    /// The example on another day, in another month and year.
    pub(crate) fn another_day(&self, name: &str) -> Occasion {
        const DAYS: i64 = 400;
        self.later(
            &Occasion::new(name, format!("it is {DAYS} days later")),
            DAYS * 86_400,
        )
    }

    /// A judge that expects what `trial`, a replay of `program` on the example, gave.
    pub(crate) fn expecting(&self, trial: &Trial, program: &Program, mode: Mode) -> Result<Self> {
        let expected = self.expect(trial, program, &Occasion::default(), mode)?;
        Ok(self.of(Example {
            expected,
            truth: trial.observed.clone(),
            ..Example::clone(&self.example)
        }))
    }

    /// `occasion` as a test case of `program`.
    pub(crate) fn case(&self, program: &Program, occasion: &Occasion) -> Case {
        let mut case = occasion.case.clone();
        case.args.splice(
            0..0,
            program.arguments(&occasion.given, occasion.left_out.as_deref()),
        );
        if case.stand_ins.is_empty() {
            case.stand_ins = self.stand_ins(program, &occasion.values(program));
            case.stand_ins
                .retain(|stand_in| occasion.stops_at.is_none_or(|last| stand_in.step <= last));
        }
        case
    }
}

pub(crate) fn described(mismatch: &Mismatch) -> String {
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
