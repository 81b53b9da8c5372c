//! A hash of what a `partial` verdict leaves unproven. Once it changes, the verdict has to be accepted again.

use std::collections::BTreeSet;

use snapshot::{Hash, Store};

use super::tested::TestedSkill;
use crate::Result;
use crate::cases::Suite;

/// `unlocked` are the borrowed folders without a matching lock file.
pub(super) fn of_unproven(
    suite: &Suite,
    unlocked: &[String],
    tested: &TestedSkill,
    store: &Store,
) -> Result<String> {
    // The script's mocked steps have the same bodies as these, or the verdict would be `fail`.
    let steps: BTreeSet<_> = suite
        .cases
        .iter()
        .flat_map(|case| &case.stand_ins)
        .map(|step| (step.step, step.body.trim()))
        .collect();
    let mut text: String = steps
        .iter()
        .map(|(step, body)| format!("step {step}\0{body}\0"))
        .collect();
    text.extend(unlocked.iter().map(|path| format!("borrowed {path}\0")));
    text.extend(suite.doubts.iter().map(|doubt| format!("doubt {doubt}\0")));
    let changes: Vec<_> = suite.changing_calls().collect();
    text.extend(
        changes
            .iter()
            .map(|call| format!("call {}\0", call.request)),
    );
    let acts_outside = !steps.is_empty() || !changes.is_empty();
    // Any line of a script, and any asset, may feed an outside step on other data than the cases'.
    if acts_outside && !suite.is_version_1 {
        let scripts = tested.text(store)?;
        text.extend(
            scripts
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with('#'))
                .flat_map(|line| [line, "\n"]),
        );
        text.extend(tested.assets().map(|hash| format!("asset {hash}\0")));
    }
    Ok(Hash::of(text.as_bytes()).to_string())
}
