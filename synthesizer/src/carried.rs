//! What a draft carries of the recording.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use pruner::Task;
use skill::{File, Files};
use verifier::cases::{Cut, Cutting, Suite};
use verifier::replay::Run;

use crate::Result;
use crate::plan::Plan;

/// Cuts `suite` down to what its results depend on, and swaps generated-looking tokens in it and in the skill's `folder`.
pub(crate) fn cut(
    folder: &Path,
    suite: &Suite,
    runs: &HashMap<String, Arc<Run>>,
    task: &Task,
    plan: &Plan,
    options: &verifier::Options,
) -> Result<Cut> {
    let program = &task.program;
    let script = pruner::script::as_typed(program).render()?;
    let files = pruner::script::files(program, script, true).into_iter();
    let recorded = Files(
        files
            .map(|(path, content)| (path.into(), File::new(content)))
            .collect(),
    );
    let cutting = Cutting {
        options,
        runs,
        recorded: &recorded,
        goal: &program.goal,
        keeps_all_files: plan.undo.contains("shrink"),
    };
    let stage = task.example().map(|example| &*example.stage);
    Ok(verifier::cases::cut(folder, suite, stage, &cutting)?)
}
