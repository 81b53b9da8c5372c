//! The plan may swap a private input for a sample. All that the draft shows or expects then comes from a run on it.

use pruner::program::Output;
use pruner::{Program, Task};
use snapshot::RelPath;

use crate::evidence::FileChange;
use crate::plan::Plan;
use crate::{Error, Result};

const LARGEST: u64 = 64 << 20;

/// Makes `task` the one that its commands do on the plan's samples.
pub(crate) fn swap(task: &mut Task, plan: &Plan) -> Result<()> {
    let Some(first) = plan.samples.keys().next() else {
        return Ok(());
    };
    let (Some(replayer), program) = (
        task.replayer.clone().filter(|_| task.reproduced),
        &mut task.program,
    ) else {
        let why = "no replay reproduces the recording".to_owned();
        return Err(Error::Sample {
            name: first.clone(),
            why,
        });
    };
    let (mut tree, mut home, roots) = (
        replayer.example.start().clone(),
        replayer.example.suite.home.clone(),
        program.roots.clone(),
    );
    for (name, file) in &plan.samples {
        let fault = |why: &str| Error::Sample {
            name: name.clone(),
            why: why.to_owned(),
        };
        let file = roots.absolute(&roots.resolve(&file.to_string_lossy(), &roots.first_folder));
        if file.metadata().map_err(Error::file(&file))?.len() > LARGEST {
            return Err(fault("the sample is larger than 64 MiB"));
        }
        let sample = replayer
            .example
            .store()
            .file(&std::fs::read(&file).map_err(Error::file(&file))?, 0o644)?;
        let tree = if name.starts_with("~/") {
            &mut home
        } else {
            &mut tree
        };
        let path = RelPath::new(roots.resolve(name, &roots.first_folder).path()).ok();
        *path
            .and_then(|path| tree.get_mut(&path))
            .filter(|entry| entry.is_file())
            .ok_or_else(|| fault("the start state has no such file"))? = sample;
    }
    let mut example = replayer.example.restaged(tree, |_| true)?;
    example.suite.home = home;
    let sampled = replayer.of(example.clone());

    // Each step's effect is the difference between a run that ends with it and one that ends before it.
    let mut before = example.start().clone();
    for at in 0..program.steps.len() {
        let mut prefix = Program {
            steps: program.steps[..=at].to_vec(),
            ..program.clone()
        };
        prefix
            .steps
            .iter_mut()
            .enumerate()
            .for_each(|(other, step)| {
                step.output = if other == at {
                    Output::Answer
                } else {
                    Output::Shown
                }
            });
        let trial = sampled.run(&prefix)?;
        if trial.fault().is_some() {
            return Err(Error::Sample {
                name: first.clone(),
                why: format!("step {} fails on it", program.steps[at].index()),
            });
        }
        let mut after = example.start().clone();
        snapshot::apply(&mut after, &trial.changes);
        program.steps[at] = program.steps[at].with_evidence(|evidence| {
            let changes = snapshot::diff(&before, &after);
            evidence
                .changes
                .retain(|change| crate::evidence::workspace_path(&change.at).is_none());
            evidence.changes.extend(
                changes
                    .iter()
                    .filter(|change| !snapshot::is_cache(&change.path))
                    .map(FileChange::in_workspace),
            );
            evidence.output = trial.observed.outcome.answer.unwrap_or_default();
        });
        before = after;
    }
    let trial = sampled.run(program)?;
    (example.changes, example.home_changes) = (trial.changes.clone(), trial.home_changes.clone());
    task.replayer = Some(replayer.of(example).expecting(&trial, program)?);
    for step in &mut task.recorded {
        *step = step.with_evidence(|evidence| evidence.output.clear());
    }
    task.notes.push(
        "the expected results come from running the recorded commands on the plan's samples"
            .to_owned(),
    );
    Ok(())
}
