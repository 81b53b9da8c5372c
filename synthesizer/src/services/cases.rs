//! The test cases of a task with a service: the service is down, and the caller names another.

use verifier::cases::Kind;
use verifier::replay::End;

use super::targets;
use crate::Result;
use crate::generalise::in_parallel;
use crate::judge::{Judge, Occasion};
use crate::program::{Program, Step};
use crate::script::Mode;

/// How many steps get a case in which their service is down.
const MOST_STEPS: usize = 8;

/// The cases that replays confirm, and the ways in which the script falls short.
pub(crate) fn occasions(program: &Program, judge: &Judge) -> Result<(Vec<Occasion>, Vec<String>)> {
    let cassette = judge.recorded_cassette(program);
    let mut firsts: Vec<(usize, usize)> = cassette.calls.iter().map(|call| call.step).zip(0..).collect();
    firsts.dedup_by_key(|(number, _)| *number);
    // A step that already failed in the recording, or that is there to find a failure, does not stop for one.
    firsts.retain(|&(number, call)| !cassette.calls[call].reply.is_failure() && program.steps[number - 1].worked());
    firsts.truncate(MOST_STEPS);
    let down = in_parallel(&firsts, |&(number, call)| {
        if !judge.budget.has_time() {
            return Ok(None);
        }
        let mut occasion =
            Occasion::new(&format!("service-down-{number}"), format!("the service of step {number} fails"));
        occasion.case.cassette = Some(cassette.failing(call, judge.example.store())?);
        stopping(occasion, number, program, judge).map(Some)
    })?;
    let (mut found, mut limits) = (Vec::new(), Vec::new());
    for result in down.into_iter().flatten() {
        match result {
            Ok(occasion) => found.push(occasion),
            Err(why) => limits.push(why),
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
) -> Result<std::result::Result<Occasion, String>> {
    let trial = judge.replay(program, &occasion, Mode::Observed)?;
    let status = match trial.end {
        End::Exited(status @ 1..) if trial.stopped_at == Some(number - 1) && trial.sent.mismatches.is_empty() => status,
        _ => return Ok(Err(format!("{}: the script does not stop at once", occasion.case.about))),
    };
    if trial.observed.outcome.paths().next().is_none() {
        occasion.case.kind = Kind::Error;
        occasion.case.args.extend(program.steps.iter().any(Step::needs_consent).then(|| "--yes".to_owned()));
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
    let mut occasion = Occasion::new("callers-target", "the caller's environment names another service");
    let played = program.steps.iter().filter(|step| step.calls.are_played());
    let variables = played.flat_map(|step| targets::variables(step, program)).filter(|variable| variable.is_callers);
    let other = |text: String| text.parse::<u16>().map_or(format!("{text}-other"), |number| (number ^ 1).to_string());
    occasion.case.env = variables.filter_map(|variable| Some((variable.name, other(variable.recorded?)))).collect();
    if occasion.case.env.is_empty() || !judge.budget.has_time() {
        return Ok(None);
    }
    Ok(judge.agreement(program, program, &occasion)?.ok().filter(|proven| proven.case.cassette.is_some()))
}
