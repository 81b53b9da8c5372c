//! Reads the hook's log, and compares it with the case.

use std::collections::BTreeMap;

use crate::cases::StandIn;
use crate::outcome::{Mismatch, text};
use crate::replay::Run;

/// One use of the hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call {
    pub step: usize,
    /// The value that each variable named in the stand-in's `arguments` had.
    pub arguments: BTreeMap<String, String>,
    /// The folder that the script was in.
    pub folder: String,
    /// The steps that had ended, if the dispatcher keeps count.
    done: Option<Vec<usize>>,
    defined: Vec<usize>,
    body: String,
    recorded_body: String,
}

/// The calls of the hook in `run`, in order.
pub fn calls(run: &Run) -> Vec<Call> {
    let log = String::from_utf8_lossy(run.notes.get("stand-ins").map_or(&[][..], Vec::as_slice));
    let mut fields = log.split_terminator('\0');
    std::iter::from_fn(|| {
        let step = fields.next()?.parse().unwrap_or_default();
        let done = fields
            .next()?
            .split_whitespace()
            .map(|step| step.parse().ok())
            .collect();
        let defined = fields
            .next()?
            .lines()
            .filter_map(|line| line.rsplit_once(" step_")?.1.parse().ok())
            .collect();
        let (body, recorded_body, folder) = (
            fields.next()?.into(),
            fields.next()?.into(),
            fields.next()?.into(),
        );
        let count: usize = fields.next()?.parse().ok()?;
        let arguments = (0..count)
            .map(|_| Some((fields.next()?.into(), fields.next()?.into())))
            .collect::<Option<_>>()?;
        Some(Call {
            step,
            arguments,
            folder,
            done,
            defined,
            body,
            recorded_body,
        })
    })
    .collect()
}

/// How `calls` depart from `stand_ins`. `fits` tells whether a value matches an expected one.
pub(crate) fn check(
    stand_ins: &[StandIn],
    calls: &[Call],
    fits: impl Fn(&str, &str) -> bool,
) -> Vec<Mismatch> {
    let at = |step: usize, summary: String| Mismatch::new(format!("step {step}"), summary);
    let wanted: Vec<_> = stand_ins.iter().map(|stand_in| stand_in.step).collect();
    let called: Vec<_> = calls.iter().map(|call| call.step).collect();
    let times = |steps: &[usize], step| steps.iter().filter(|&&other| other == step).count();
    let mut faults = Vec::new();
    for step in wanted
        .iter()
        .chain(&called)
        .copied()
        .collect::<std::collections::BTreeSet<_>>()
    {
        match (times(&wanted, step), times(&called, step)) {
            (wanted, called) if wanted == called => {}
            (_, 0) => faults.push(at(step, "was never reached through the dispatcher".into())),
            (0, _) => faults.push(at(
                step,
                "acts outside the workspace, and this case has no stand-in for it".into(),
            )),
            (wanted, called) => {
                faults.push(at(step, format!("was called {called} times, not {wanted}")))
            }
        }
    }
    if !faults.is_empty() {
        return faults;
    }
    for (stand_in, call) in stand_ins.iter().zip(calls) {
        if call.step != stand_in.step {
            faults.push(at(
                call.step,
                format!("is out of order: it came before step {}", stand_in.step),
            ));
            break;
        }
        if let Some(why) = misplaced(call) {
            faults.push(at(call.step, format!("is out of order: {why}")));
        }
        if call.body != call.recorded_body || call.body.is_empty() {
            let summary = "was edited, and a replay cannot run it to see whether it still works";
            faults.push(at(call.step, summary.into()).between(&call.recorded_body, &call.body));
        }
        for (name, wanted) in &stand_in.arguments {
            let found = text::escape(
                call.arguments
                    .get(name)
                    .map_or("", String::as_str)
                    .as_bytes(),
            );
            if !fits(wanted, &found) {
                let fault = at(call.step, format!("was given another ${name}"));
                faults.push(fault.between(&format!("{wanted}\n"), &format!("{found}\n")));
            }
        }
    }
    faults
}

/// Like [`check`], for a run in which the steps' functions were replaced, so that neither their text nor the
/// dispatcher's count says anything.
pub(crate) fn check_unannounced(
    stand_ins: &[StandIn],
    calls: &[Call],
    fits: impl Fn(&str, &str) -> bool,
) -> Vec<Mismatch> {
    let as_recorded = |call: &Call| Call {
        body: call.recorded_body.clone(),
        done: None,
        ..call.clone()
    };
    check(
        stand_ins,
        &calls.iter().map(as_recorded).collect::<Vec<_>>(),
        fits,
    )
}

/// An upload that comes before the step that makes its file leaves the same files behind, so only this can tell.
fn misplaced(call: &Call) -> Option<String> {
    let done = call.done.as_ref()?;
    let skipped = call
        .defined
        .iter()
        .filter(|&&step| step < call.step && !done.contains(&step))
        .min();
    let early = done.iter().find(|&&step| step > call.step);
    skipped
        .map(|step| format!("it came before step {step}"))
        .or(early.map(|step| format!("it came after step {step}")))
}
