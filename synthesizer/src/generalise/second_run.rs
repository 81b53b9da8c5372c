//! Runs the task twice in one folder, so that a file which it began afresh does not double.

use std::collections::BTreeSet;

use snapshot::{Change, RelPath};
use verifier::outcome::{Observed, Outcome};

use super::Harness;
use crate::action::{Action, Line};
use crate::lab::Conditions;
use crate::shell::{Flow, splice};
use crate::task::{SecondRun, path_word};
use crate::{Result, outputs};

pub(super) fn study(bench: &mut Harness) -> Result<()> {
    if bench.task.changes().is_empty() && !bench.task.changes_git() || !bench.lab.has_time() {
        return Ok(());
    }
    spare_working_names(bench);
    let mut second = run_twice(bench)?;
    let fresh: Vec<RelPath> = second
        .adds_to
        .iter()
        .filter(|path| !bench.lab.start().contains_key(path) && bench.allows(&format!("fresh:{path}")))
        .cloned()
        .collect();
    let mut refused = Vec::new();
    for path in &fresh {
        let what = match begun_anew(bench, path) {
            Some(actions) if bench.take(actions.clone())? => "is begun anew",
            _ => {
                refused.push(path.clone());
                bench.task.checks.push(format!("need_absent {}", path_word(path)));
                "must not exist yet"
            }
        };
        bench.record(
            format!("fresh:{path}"),
            format!("{path} {what}"),
            "a second run of the recorded commands added to it",
        );
    }
    if refused.len() < fresh.len() {
        second = run_twice(bench)?;
    }
    bench.task.second_run = Some(SecondRun { refuses: refused, ..second });
    Ok(())
}

/// A working file that the task makes and deletes again must not take the place of one of the user's.
fn spare_working_names(bench: &mut Harness) {
    let (lasting, recording) = (bench.task.changes(), bench.lab.recording);
    let made = bench.task.actions.iter().flat_map(|action| {
        action.file_changes().filter(|change| change.before.is_none() && action.names(&change.path, recording))
    });
    let working: BTreeSet<RelPath> = made
        .map(|change| change.path.clone())
        .filter(|path| lasting.iter().all(|change| change.path != *path) && !bench.lab.start().contains_key(path))
        .collect();
    for path in working.iter().filter(|path| path.parents().all(|parent| !working.contains(&parent))) {
        let id = format!("fresh:{path}");
        if bench.allows(&id) {
            bench.task.checks.push(format!("need_absent {}", path_word(path)));
            bench.record(id, format!("{path} must not exist yet"), "the recorded commands write it and delete it");
        }
    }
}

fn run_twice(bench: &Harness) -> Result<SecondRun> {
    let (lab, task) = (&*bench.lab, &*bench.task);
    let first = lab.run(&task.actions, &Conditions::default())?;
    let second = lab.run(&task.actions, &Conditions { before: first.changes.clone(), ..Conditions::default() })?;
    let mut outcome =
        Outcome::of(&lab.stage, &[], &snapshot::net(first.changes.iter().chain(&second.changes)), &lab.suite.ignore)?;
    outcome.answer = first.observed.outcome.answer;
    let differing = lab.expected.compare(&Observed { outcome, started: first.observed.started, ..second.observed });
    // A file that is written anew differs too when the first run used its input up.
    let is_anew = |path: &RelPath| {
        task.actions.iter().any(|action| action.overwrites.contains(&lab.recording.workspace.join(path.as_path())))
    };
    let grew = |change: &Change| matches!((&change.before, &change.after), (Some(old), Some(new)) if new.is_file() && new.size() >= old.size());
    let has_grown =
        |path: &RelPath| !is_anew(path) && second.changes.iter().any(|change| change.path == *path && grew(change));
    let adds = |path: &RelPath| has_grown(path) && differing.iter().any(|mismatch| mismatch.path == path.to_string());
    let new = second.changes.iter().filter(|change| change.before.is_none());
    let further: BTreeSet<RelPath> = new.map(|change| outputs::pattern(&change.path, task)).collect();
    let (makes, rest): (Vec<_>, Vec<_>) =
        task.outputs(lab.recording).into_iter().partition(|path| further.contains(path));
    let (adds_to, overwrites) = rest.into_iter().partition(adds);
    Ok(SecondRun { overwrites, adds_to, makes, refuses: Vec::new(), stops_at: second.failed.first().map(|at| at + 1) })
}

/// The actions with `path` emptied by the first that appends to it.
fn begun_anew(bench: &Harness, path: &RelPath) -> Option<Vec<Action>> {
    let recording = bench.lab.recording;
    let absolute = recording.workspace.join(path.as_path());
    let mut actions = bench.task.actions.clone();
    let first = actions.iter_mut().find(|action| action.changes.iter().any(|change| change.path == *path))?;
    let text = &first.line.text;
    let tees = first
        .line
        .known()
        .filter(|known| known.call.program() == "tee")
        .flat_map(|known| known.call.operands().cloned().collect::<Vec<_>>());
    let appended = first
        .line
        .parsed
        .redirects()
        .filter(|redirect| redirect.flow == Flow::Append)
        .map(|redirect| redirect.target.clone());
    let target = appended.chain(tees).find(|word| first.resolve(word, recording).as_ref() == Some(&absolute))?;
    let operator = text[..target.range.start].trim_end().strip_suffix(">>").map(str::len);
    first.line = Line::new(match operator.filter(|_| first.line.parsed.only_call().is_some()) {
        Some(at) => splice(text, vec![(at..at + 1, String::new())]),
        None => format!(": > {}\n{text}", &text[target.range]),
    });
    first.overwrites.insert(absolute);
    Some(actions)
}
