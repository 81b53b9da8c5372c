//! The task is done a second time with the same values: a late file has come, or a name is in use.

use snapshot::{Change, Entry};
use verifier::outcome::Mismatch;

use super::{differences, weighed};
use crate::Result;
use crate::edits::Writer;
use crate::facts::file_changes;
use crate::finding::short;
use crate::occasion::{Occasion, Tried};
use crate::runs::Judge;

pub(super) fn attempt(judge: &Judge) -> Result<Option<Tried>> {
    let (facts, example) = (judge.facts, judge.facts.example);
    let is_moved = |gone: &&Change| {
        let hash = gone.before.as_ref().and_then(Entry::hash);
        let is_copy = |new: &Change| new.after.as_ref().and_then(Entry::hash) == hash;
        gone.after.is_none()
            && facts.texts.contains_key(&gone.path)
            && example.changes.iter().any(is_copy)
    };
    let late = file_changes(&example.changes).find(is_moved);
    let steps = &facts.program.steps;
    let mut edits = facts.edits.iter().filter(|it| it.before.is_some());
    let checks_entries = steps.iter().any(|step| step.is_check())
        && edits.any(|edit| edit.writer == Writer::Command && !edit.is_in_place());
    if late.is_none() && !checks_entries || facts.program.changes_git() {
        return Ok(None);
    }
    let about = late.map_or("it is run a second time".to_owned(), |file| {
        format!("{} has come again, with other content", file.path)
    });
    let mut occasion = Occasion::new("second-run", "a second time", about).passing();
    occasion.case.start = Some(example.end());
    occasion.case.home = example.home_at_end();
    if let Some(Change { path, .. }) = late {
        let text = &facts.texts[path];
        let longer = format!(
            "{text}{}",
            text.split_inclusive('\n').next_back().unwrap_or("\n")
        );
        occasion.case.files.insert(path.clone(), longer.into());
    }
    let typed = judge.typed(&occasion)?;
    if let Some(check) = typed.failed.first().map(|&at| &steps[at]) {
        if !check.is_check() {
            return Ok(None);
        }
        occasion.gives_all = true;
        let (case, ran, tasks) = judge.run(&occasion)?;
        let has_gone_on = ran.run.end.succeeded() && ran.observed.outcome.paths().next().is_some();
        let tried = occasion.ran(case, &ran, tasks);
        let summary = format!("succeeds, where `{}` fails", short(&check.line().text));
        let difference = Mismatch::new("the script", summary);
        return Ok(weighed(judge, tried, Some(difference)).filter(|_| has_gone_on));
    }
    if late.is_none() {
        return Ok(None);
    }
    let tried = judge.compare(&occasion, &typed)?;
    // A script may well spare a list a second entry.
    let is_made = |it: &&Mismatch| {
        facts
            .edit(&it.path)
            .is_some_and(|edit| edit.before.is_none())
    };
    let difference = differences(&tried).iter().find(is_made).cloned();
    Ok(weighed(judge, tried, difference))
}
