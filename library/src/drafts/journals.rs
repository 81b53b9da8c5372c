//! Makes recordings of the tasks that repeat in agents' journals, so that none needs a `capture`.

use std::collections::{BTreeMap, BTreeSet};

use recorder::Recordings;
use recorder::agents::{self, Project, Request, Selection};
use recorder::tasks::{self, History};
use synthesizer::Plan;

use crate::suggest::{MOST_EXAMPLES, name_of};
use crate::{Result, Settings, chores};

/// Stores the latest occurrences of each repeated task that has no recording yet. The latest has
/// the others as further examples in its plan.
pub(super) fn capture_repeats(settings: &Settings, recordings: &Recordings) -> Result<()> {
    let stored = recordings.names()?.into_iter();
    let stored = stored.filter_map(|name| recordings.outline(&name).ok());
    let recorded: BTreeSet<_> = stored
        .flat_map(|it| it.steps)
        .filter_map(|it| it.started)
        .collect();
    for project in &Project::all(&crate::settings::home()?) {
        let Ok(Some(journal)) = project.journal() else {
            continue;
        };
        let mut requests = agents::requests(&journal);
        requests.retain(|request| request.is_task);
        for task in repeats(&requests) {
            let mut times = task.iter().flat_map(|request| &request.times);
            if !times.any(|time| recorded.contains(time)) {
                // One project's journal must not cost the other drafts.
                capture(project, recordings, &task).unwrap_or_else(|error| settings.warn(error));
            }
        }
    }
    Ok(())
}

/// The requests of each task, the oldest first. They ask in the same words for changes to the same
/// files, or they run the same commands. No request is in two tasks.
fn repeats(requests: &[Request]) -> Vec<Vec<&Request>> {
    let mut asked_alike = BTreeMap::<_, BTreeSet<usize>>::new();
    for (at, request) in requests.iter().enumerate() {
        let changed = request
            .changed
            .iter()
            .map(|path| chores::shape(&path.to_string()));
        let key = (chores::words(&request.text), BTreeSet::from_iter(changed));
        if !key.1.is_empty() {
            asked_alike.entry(key).or_default().insert(at);
        }
    }
    let histories: Vec<History> = requests.iter().map(|it| it.commands.clone()).collect();
    let run_alike = tasks::repeated(&histories, tasks::FEWEST_REPEATS).into_iter();
    let run_alike = run_alike.map(|task| {
        // A build and a test at the end of all sorts of work do not make that work one task.
        let is_most = |one: &&tasks::Occurrence| {
            let work = histories[one.history]
                .iter()
                .filter(|it| !tasks::is_look(&it.text));
            2 * one.commands.len() >= work.count() + requests[one.history].edits
        };
        BTreeSet::from_iter(
            task.occurrences
                .iter()
                .filter(is_most)
                .map(|one| one.history),
        )
    });
    let (mut taken, mut found) = (BTreeSet::new(), Vec::new());
    for task in asked_alike.into_values().chain(run_alike) {
        if task.len() >= tasks::FEWEST_REPEATS && task.is_disjoint(&taken) {
            found.push(task.iter().map(|at| &requests[*at]).collect());
            taken.extend(task);
        }
    }
    found
}

fn capture(project: &Project, recordings: &Recordings, task: &[&Request]) -> Result<()> {
    let goals: Vec<&str> = task.iter().map(|request| request.text.as_str()).collect();
    let texts = |it: &&Request| Vec::from_iter(it.commands.iter().map(|it| it.text.clone()));
    let stem = [name_of(&goals, &Vec::from_iter(task.iter().map(texts)))];
    let mut captured = Vec::new();
    for request in task.iter().rev().take(MOST_EXAMPLES) {
        let name = chores::first_free(&stem, |name| !recordings.has(name));
        let selection = Selection::Number(request.number);
        captured.push(agents::capture(project, recordings, &name, selection, None)?.0);
    }
    let folder = recordings.folder(&captured[0].name);
    let mut plan = Plan::load(&folder, &captured[0])?;
    plan.with = captured.into_iter().skip(1).map(|it| it.name).collect();
    Ok(plan.save(&folder)?)
}
