//! The recorded occasion, and the calls there that must change nothing.

use pruner::Step;
use verifier::cases::Kind;

use crate::Result;
use crate::finding::Answer;
use crate::occasion::{Occasion, Tried, supplied};
use crate::runs::Judge;

/// Also notes in `judge` what the other occasions must know of this one.
pub(crate) fn recorded(judge: &mut Judge) -> Result<Tried> {
    let mut occasion = Occasion::new("normal", "as recorded", "the recording");
    occasion.case.kind = Kind::Normal;
    occasion.case.expected = Some(judge.recorded_outcome());
    let mut tried = judge.insist(&occasion)?;
    judge.tasks.clone_from(&tried.tasks);
    judge.handed = supplied(&tried.case);

    // A script that the task wrote in order to run it is a means. A skill brings its own.
    let helpers = judge.facts.edits.iter().filter(|edit| edit.is_helper);
    let folders = |path: &snapshot::RelPath| {
        path.parents()
            .chain([path.clone()])
            .map(|it| crate::edits::name_of(&it))
    };
    let names = helpers.flat_map(|edit| folders(&edit.path));
    judge.excused = names
        .filter(|name| tried.outcome.text(name).is_none())
        .collect();
    if let Answer::Refuted { differences, .. } = &mut tried.answer {
        differences.retain(|difference| !judge.excused.contains(&difference.path));
        if differences.is_empty() {
            tried.answer = Answer::Holds;
        }
    }
    tried.case.expected = Some(judge.recorded_outcome());
    Ok(tried)
}

pub(super) fn guards(judge: &Judge) -> Result<Vec<Tried>> {
    let mut dry_run = Occasion::new("dry-run", "as a dry run", "--dry-run must change nothing");
    dry_run.case.dry_run = true;
    let mut tried = vec![judge.insist(&dry_run)?];
    if judge.facts.program.steps.iter().any(Step::needs_consent) {
        let mut unconfirmed = Occasion::new("no-consent", "without --yes", "--yes is not given");
        unconfirmed.case.kind = Kind::Error;
        unconfirmed.is_unconfirmed = true;
        tried.push(judge.insist(&unconfirmed)?);
    }
    Ok(tried)
}
