//! Lines and files that are nearly like the task's own. They show a script that takes too much, or too little.
//!
//! The recorded commands say what is right. But a script may know better there, so a difference is only a doubt.

mod again;
mod files;
mod lines;

use verifier::outcome::Mismatch;

use crate::Result;
use crate::finding::{Answer, Doubt, DoubtKind, short};
use crate::forms::spellings;
use crate::occasion::Tried;
use crate::runs::Judge;

pub(super) fn tries(judge: &Judge) -> Result<Vec<Tried>> {
    // Commands that have a result typed in are no guide to other states.
    let mut worked_out = judge.suspects.iter().filter(|it| it.is_worked_out());
    let is_a_form = |value: &str| {
        let mut all = judge
            .facts
            .given()
            .flat_map(|it| spellings(it.kind, &it.recorded));
        all.any(|it| it.text == value)
    };
    if worked_out.any(|it| !is_a_form(&it.value)) {
        return Ok(Vec::new());
    }
    let mut tried = Vec::new();
    for attempt in [lines::attempt, files::attempt, again::attempt] {
        if judge.has_time() {
            tried.extend(attempt(judge)?);
        }
    }
    Ok(tried)
}

fn differences(tried: &Tried) -> &[Mismatch] {
    match &tried.answer {
        Answer::Refuted { differences, .. } => differences,
        _ => &[],
    }
}

/// `tried`, with a doubt for `difference`. None if the script stopped or asked for help, as it rightly may.
fn weighed(judge: &Judge, mut tried: Tried, difference: Option<Mismatch>) -> Option<Tried> {
    if tried.is_stopped() || tried.tasks.len() > judge.tasks.len() {
        return None;
    }
    tried.doubts.clear();
    let Some(difference) = difference else {
        return tried.holds().then_some(tried);
    };
    let mut why = format!(
        "it departs from the recorded commands when {}: {} {}",
        tried.case.about, difference.path, difference.summary
    );
    for (side, lines) in [("they", &difference.expected), ("it", &difference.actual)] {
        why.extend(
            lines
                .first()
                .map(|it| format!("; {side} left `{}`", short(it))),
        );
    }
    let cure = "let the script do as they do";
    let doubt = Doubt::new(DoubtKind::Difference, &tried.case.name, why.clone(), cure);
    tried.doubts.push(doubt);
    tried.answer = Answer::Unproven { why };
    Some(tried)
}
