//! The plan may swap a private input for a sample. All that the draft shows or expects then comes from a run on it.

use snapshot::RelPath;

use super::Harness;
use crate::action::Action;
use crate::lab::Conditions;
use crate::{Error, Result};

const LARGEST: u64 = 64 << 20;

pub(super) fn swap(bench: &mut Harness) -> Result<()> {
    let Some(first) = bench.plan.samples.keys().next() else { return Ok(()) };
    let mut tree = bench.lab.start().clone();
    for (name, file) in &bench.plan.samples {
        let fault = |why: &str| Error::Sample { name: name.clone(), why: why.to_owned() };
        let file =
            crate::action::resolve(&file.to_string_lossy(), &bench.lab.recording.workspace, &bench.lab.recording.home);
        if file.metadata().map_err(Error::file(&file))?.len() > LARGEST {
            return Err(fault("the sample is larger than 64 MiB"));
        }
        let sample = bench.lab.store().file(&std::fs::read(&file).map_err(Error::file(&file))?, 0o644)?;
        let (tree, path) =
            name.strip_prefix("~/").map_or((&mut tree, name.as_str()), |path| (&mut bench.lab.suite.home, path));
        let entry = RelPath::new(path).ok().and_then(|path| tree.get_mut(&path)).filter(|entry| entry.is_file());
        *entry.ok_or_else(|| fault("the start state has no such file"))? = sample;
    }
    bench.lab.restage(tree, bench.lab.stage.start().borrowed.clone())?;

    // Each action's effect is the difference between a run that ends with it and one that ends before it.
    let (mut actions, mut before) = (bench.task.actions.clone(), bench.lab.start().clone());
    for at in 0..actions.len() {
        let prefix: Vec<Action> =
            (0..=at).map(|other| Action { answer: other == at, ..actions[other].clone() }).collect();
        let trial = bench.lab.run(&prefix, &Conditions::default())?;
        if !trial.is_clean() {
            return Err(Error::Sample {
                name: first.clone(),
                why: format!("step {} fails on it", actions[at].first_step()),
            });
        }
        let mut after = bench.lab.start().clone();
        snapshot::apply(&mut after, &trial.changes);
        actions[at].changes =
            snapshot::diff(&before, &after).into_iter().filter(|change| !snapshot::is_cache(&change.path)).collect();
        actions[at].output = trial.observed.outcome.answer.unwrap_or_default();
        before = after;
    }
    let trial = bench.lab.run(&actions, &Conditions::default())?;
    bench.lab.adopt(trial, &actions)?;
    bench.task.actions = actions;
    bench.task.recorded.iter_mut().for_each(|action| action.output.clear());
    bench.notes.push("the expected results come from running the recorded commands on the plan's samples".to_owned());
    Ok(())
}
