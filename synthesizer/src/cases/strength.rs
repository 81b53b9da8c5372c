//! Tests the tests: leaves a needed step out of the script, and sees whether a case notices.

use std::path::Path;
use std::time::Instant;

use skill::Files;
use verifier::cases::Suite;
use verifier::sandbox::Scratch;
use verifier::{Options, Verdict};

use crate::generalise::in_parallel;
use crate::judge::{Judge, patience, without_step};
use crate::report::{Reason, Strength};
use crate::script::{self, Labels, Mode, SCRIPT};
use crate::study::Study;
use crate::{Error, Result};

/// Of more needed steps than this, an even sample is tried, so that the time grows with the steps and not their square.
const SAMPLE: usize = 5;

pub(crate) fn strength(
    study: &Study,
    judge: &Judge,
    folder: &Path,
    suite: &Suite,
) -> Result<Strength> {
    let (program, rulings) = (study.program(), study.recorded().1);
    let is_needed = |at: &usize| {
        let step = &program.steps[*at];
        !step.is_implied
            && step.line().text != ":"
            && rulings
                .get(&step.index())
                .is_some_and(|ruling| matches!(ruling.reason, Reason::Needed | Reason::External))
    };
    let needed: Vec<usize> = (0..program.steps.len()).filter(is_needed).collect();
    let sample: Vec<usize> = needed
        .iter()
        .copied()
        .step_by(needed.len().div_ceil(SAMPLE).max(1))
        .collect();
    let mut files = Files::read(folder)?;
    files.0.retain(|path, _| !path.starts_with("tests"));
    let scratch = Scratch::new()?;
    let is_caught = |&at: &usize| {
        let (place, without) = (scratch.subfolder()?, without_step(program, at));
        let copy = place.path().join(folder.file_name().unwrap_or_default());
        files.write(&copy)?;
        std::fs::write(
            copy.join(SCRIPT),
            script::render(&without, &Labels::default(), Mode::Shipped)?,
        )
        .map_err(Error::file(copy.join(SCRIPT)))?;
        for case in suite.cases.iter().filter(|case| !case.changes_nothing()) {
            let options = Options {
                only_case: Some(case.name.clone()),
                callees: program.typed().callee_folders(),
                time_limit: Some(patience(program)),
                deadline: Some(judge.budget.end()),
                ..Options::default()
            };
            if !judge.budget.has_time() {
                return Ok(None);
            }
            match verifier::verify_on(&judge.example.stage, &copy, suite, &options)?.verdict {
                Verdict::Fail => return Ok(Some(true)),
                _ if Instant::now() >= judge.budget.end() => return Ok(None),
                _ => {}
            }
        }
        Ok(Some(false))
    };
    let results = in_parallel(&sample, is_caught)?;
    let missed: Vec<usize> = sample
        .iter()
        .zip(&results)
        .filter(|(_, caught)| **caught == Some(false))
        .map(|(at, _)| at + 1)
        .collect();
    let tried = results.iter().flatten().count();
    Ok(Strength {
        caught: tried - missed.len(),
        tried,
        missed,
    })
}
