//! The test cases of a task with a service: the service is down, and the caller names another.

use verifier::cases::Kind;
use verifier::replay::End;

use super::Limit;
use crate::Result;
use crate::generalise::in_parallel;
use crate::judge::{Judge, Occasion};
use crate::program::{Program, Step, targets};
use crate::script::Mode;
use crate::table::Trait;

/// How many steps get a case in which their service is down.
const MOST_STEPS: usize = 8;

/// The cases that replays confirm, and the ways in which the script falls short.
pub(super) fn occasions(program: &Program, judge: &Judge) -> Result<(Vec<Occasion>, Vec<Limit>)> {
    let cassette = judge.recorded_cassette(program);
    let mut firsts: Vec<(usize, usize)> = cassette
        .calls
        .iter()
        .map(|call| call.step)
        .zip(0..)
        .collect();
    firsts.dedup_by_key(|(number, _)| *number);
    // A step that failed in the recording too, or that waits for the service, does not stop for one error.
    let must_stop =
        |step: &Step| step.worked() && !(step.has(Trait::Waits) && step.line().parsed.compound);
    firsts.retain(|&(number, call)| {
        !cassette.calls[call].reply.is_failure() && must_stop(&program.steps[number - 1])
    });
    firsts.truncate(MOST_STEPS);
    let down = in_parallel(&firsts, |&(number, call)| {
        if !judge.budget.has_time() {
            return Ok(None);
        }
        let mut occasion = Occasion::new(
            &format!("service-down-{number}"),
            format!("the service of step {number} fails"),
        );
        let mut failing = cassette.failing(call, judge.example.store())?;
        occasion.case.cassette = Some(failing.clone());
        let at_once = stopping(occasion.clone(), number, program, judge)?;
        // `xargs` makes its other calls before it fails.
        failing.calls.extend(
            cassette.calls[call + 1..]
                .iter()
                .filter(|other| other.step == number)
                .cloned(),
        );
        if at_once.is_ok() || failing.calls.len() == call + 1 {
            return Ok(Some(at_once));
        }
        occasion.case.cassette = Some(failing);
        stopping(occasion, number, program, judge).map(Some)
    })?;
    let (mut found, mut limits) = (Vec::new(), Vec::new());
    for result in down.into_iter().flatten() {
        match result {
            Ok(occasion) => found.push(occasion),
            Err(limit) => limits.push(limit),
        }
    }
    found.extend(callers_target(program, judge)?);
    Ok((found, limits))
}

/// `occasion` as a case, if the script stops at the step with this number.
fn stopping(
    mut occasion: Occasion,
    number: usize,
    program: &Program,
    judge: &Judge,
) -> Result<std::result::Result<Occasion, Limit>> {
    let trial = judge.replay(program, &occasion, Mode::Observed)?;
    let status = match trial.end {
        End::Exited(status @ 1..)
            if trial.stopped_at == Some(number - 1) && trial.sent.mismatches.is_empty() =>
        {
            status
        }
        _ => {
            return Ok(Err(Limit {
                about: occasion.case.about,
                why: "the script does not stop for that".to_owned(),
            }));
        }
    };
    if trial.observed.outcome.paths().next().is_none() {
        occasion.case.kind = Kind::Error;
        occasion.case.args.extend(
            program
                .steps
                .iter()
                .any(|step| step.needs_consent())
                .then(|| "--yes".to_owned()),
        );
    } else {
        // What was done before a change outside stays, so that the task can go on from there.
        occasion.case.expected = Some(judge.expect(&trial, program, &occasion, Mode::Observed)?);
    }
    occasion.case.status = Some(status);
    occasion.stops_at = Some(number);
    Ok(Ok(occasion))
}

/// With other values in the caller's environment, the calls must go there.
fn callers_target(program: &Program, judge: &Judge) -> Result<Option<Occasion>> {
    let mut occasion = Occasion::new(
        "callers-target",
        "the caller's environment names another service",
    );
    let played = program.steps.iter().filter(|step| step.calls.are_played());
    let variables = played
        .flat_map(|step| targets::variables(step, program))
        .filter(|variable| variable.is_callers);
    let other = |text: String| {
        text.parse::<u16>()
            .map_or(format!("{text}-other"), |number| (number ^ 1).to_string())
    };
    occasion.case.env = variables
        .filter_map(|variable| Some((variable.name, other(variable.recorded?))))
        .collect();
    if occasion.case.env.is_empty() || !judge.budget.has_time() {
        return Ok(None);
    }
    Ok(judge
        .agreement(program, program, &occasion)?
        .ok()
        .filter(|proven| proven.case.cassette.is_some()))
}
