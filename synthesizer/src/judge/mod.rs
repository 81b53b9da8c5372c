//! The judge runs a program on an example, and says whether a claim about it is proven, refuted or untested.
//!
//! It never changes, so its replays can run side by side.

mod proofs;
mod proposal;
mod respell;

use std::ops::Deref;

use pruner::Replayer;
use verifier::cases::{Case, StandIn};
use verifier::cassette::Cassette;
use verifier::outcome::Expected;

pub(crate) use proofs::Succession;
pub(crate) use proposal::{Claim, Finding, Proposal};
pub(crate) use pruner::replay::{ANSWER, Budget, Trial, described};

use crate::Result;
use crate::example::Example;
use crate::program::{Command, Program, Runner, Source, Values};
use crate::script::{self, Labels, Mode};
use crate::shell::Line;

#[derive(Clone)]
pub(crate) struct Judge<'a>(pub(crate) Replayer<'a>);

impl<'a> Deref for Judge<'a> {
    type Target = Replayer<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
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

impl Judge<'_> {
    /// A judge of another example.
    pub(crate) fn of(&self, example: Example) -> Self {
        Self(self.0.of(example))
    }

    /// Runs `program` on the example as it is.
    pub(crate) fn run(&self, program: &Program, mode: Mode) -> Result<Trial> {
        self.replay(program, &Occasion::default(), mode)
    }

    pub(crate) fn replay(
        &self,
        program: &Program,
        occasion: &Occasion,
        mode: Mode,
    ) -> Result<Trial> {
        let (typed, occasion) = self.typed(program, occasion)?;
        if mode == Mode::AsTyped {
            return Ok(self.0.replay(&typed, &occasion)?);
        }
        let render = |quicker: &pruner::Program| {
            let mut program = program.clone();
            for (at, step) in quicker.steps.iter().enumerate() {
                if step.line().text != typed.steps[at].line().text {
                    program.steps[at].command = Command::new(":");
                }
            }
            Ok(script::parts(&program, &Labels::default(), mode).render()?)
        };
        Ok(self.0.replay_script(&typed, &occasion.case, &render)?)
    }

    /// Runs the steps as they were typed, and observes what each does.
    pub(crate) fn trace(&self, program: &Program) -> Result<Trial> {
        Ok(self
            .0
            .trace(&as_typed(program, &Occasion::default().values(program)))?)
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
        if !self.example.expected.masks().is_empty() {
            for seconds in [0, 1] {
                replays.push(
                    self.replay(program, &self.later(occasion, seconds), mode)?
                        .observed,
                );
            }
        }
        Ok(self.learn(&first.observed, &replays, &program.typed(), &first.before))
    }

    pub(crate) fn later(&self, occasion: &Occasion, seconds: i64) -> Occasion {
        let typed = pruner::Occasion {
            case: occasion.case.clone(),
            ..Default::default()
        };
        Occasion {
            case: self.0.later(&typed, seconds).case,
            ..occasion.clone()
        }
    }

    /// A judge that expects what `trial`, a replay of `program` on the example, gave.
    pub(crate) fn expecting(&self, trial: &Trial, program: &Program, mode: Mode) -> Result<Self> {
        Ok(self.of(Example {
            expected: self.expect(trial, program, &Occasion::default(), mode)?,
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

    pub(crate) fn recorded_cassette(&self, program: &Program) -> Cassette {
        self.cassette(&as_typed(program, &Occasion::default().values(program)))
    }

    /// The calls of `trial` as a case's cassette. None if they are just the recorded ones.
    fn own_cassette(&self, trial: &Trial, program: &Program) -> Option<Cassette> {
        self.0.own_cassette(
            trial,
            &as_typed(program, &Occasion::default().values(program)),
        )
    }

    fn agreed_cassette(
        &self,
        trials: [&Trial; 2],
        reference: &Program,
        occasion: &Occasion,
    ) -> Result<Option<Option<Cassette>>> {
        let (typed, occasion) = self.typed(reference, occasion)?;
        Ok(self.0.agreed_cassette(trials, &typed, &occasion)?)
    }

    /// The steps with the occasion's values in them, and a case that has its stand-ins and its cassette.
    fn typed(
        &self,
        program: &Program,
        occasion: &Occasion,
    ) -> Result<(pruner::Program, pruner::Occasion)> {
        let values = occasion.values(program);
        let (typed, swaps) = (as_typed(program, &values), respell::forth(program, &values));
        let mut case = self.case(program, occasion);
        // An error case has the suite's cassette as it is.
        if case.cassette.is_none() && case.kind != verifier::cases::Kind::Error && !swaps.is_empty()
        {
            case.cassette = Some(self.swapped_cassette(&typed, &swaps)?);
        }
        Ok((
            typed,
            pruner::Occasion {
                case,
                ..Default::default()
            },
        ))
    }

    fn stand_ins(&self, program: &Program, values: &Values) -> Vec<StandIn> {
        let recorded = program.typed();
        let mut stand_ins = self
            .0
            .stand_ins(&recorded, &respell::forth(program, values));
        stand_ins.retain(|stand_in| !program.steps[stand_in.step - 1].is_off(values));
        for stand_in in &mut stand_ins {
            let (step, earlier) = (
                &program.steps[stand_in.step - 1],
                &program.steps[..stand_in.step - 1],
            );
            stand_in.body = script::body(step, program);
            stand_in.arguments.retain(|name, _| {
                let setter = earlier
                    .iter()
                    .rfind(|step| step.line().parsed.sets.contains(name));
                setter.is_none_or(|setter| setter.command.holes.is_empty())
            });
            for value in program.values.iter().filter(|value| step.uses(&value.name)) {
                let text = &values[&value.name];
                if !text.starts_with('~') && !matches!(value.source, Source::Printed { .. }) {
                    stand_in
                        .arguments
                        .insert(value.name.clone(), self.pattern(&recorded, text));
                }
            }
        }
        stand_ins
    }
}

/// `program` as a person would type it with `values`.
pub(crate) fn as_typed(program: &Program, values: &Values) -> pruner::Program {
    let mut differing = values.clone();
    differing.retain(|name, text| {
        program
            .value(name)
            .is_some_and(|value| value.recorded != *text)
    });
    let mut typed = program.typed();
    for (step, typed) in program.steps.iter().zip(&mut typed.steps) {
        if step.is_off(values) {
            typed.command = Line::new(":");
            typed.runner = Runner::Script;
            typed.calls = Default::default();
        } else if !step.command.holes.is_empty() {
            typed.command = Line::new(step.command.with_values(&differing));
        }
    }
    typed
}
