//! Files that an abandoned attempt left behind. In doubt a file is no leftover.

use std::collections::BTreeSet;

use verifier::replay::Location;

use crate::Decisions;
use crate::evidence::{FileChange, net};
use crate::program::{Program, Step};
use crate::similarity::{RETRY, similarity};
use crate::table::{Role, Trait, is_throwaway};

pub(super) fn find(whole: &Program, decisions: &Decisions) -> BTreeSet<Location> {
    let lasting = net(whole.steps.iter().flat_map(|step| &step.evidence.changes));
    let is_new_file = |change: &&FileChange| {
        change.creates() && change.leaves_file() && matches!(change.at, Location::Workspace(_))
    };
    let is_leftover = |change: &&FileChange| {
        let name = change
            .at
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let writes_it = |step: &Step| {
            step.evidence
                .changes
                .iter()
                .any(|other| other.at == change.at)
        };
        let is_wanted = whole.goal.to_lowercase().contains(&name.to_lowercase())
            || decisions.undo.contains(&format!("leftover:{}", change.at))
            || whole.steps.iter().any(|step| {
                (step.is_stood_in() && !step.calls.all_failed() || step.planned == Some(true))
                    && step.evidence.named.contains(&change.at)
            });
        let mut writers = whole
            .steps
            .iter()
            .enumerate()
            .filter(|(_, step)| writes_it(step));
        let is_empty = change.after.as_ref().is_some_and(|entry| entry.size() == 0);
        let is_abandoned = |(at, step): (usize, &Step)| {
            let is_retried = is_empty
                && whole.steps[at + 1..]
                    .iter()
                    .any(|later| retries(later, step, &change.at));
            let is_error_page = step.evidence.failed && step.calls.all_failed();
            step.evidence.changes.len() == 1 && (is_throwaway(&name) || is_retried || is_error_page)
        };
        !is_wanted && writers.all(is_abandoned)
    };
    let leftovers: BTreeSet<Location> = lasting
        .iter()
        .filter(is_new_file)
        .filter(is_leftover)
        .map(|change| change.at.clone())
        .collect();
    // If nothing else came of the task, they are its result, whatever their names.
    let has_more = lasting.len() > leftovers.len() || whole.steps.iter().any(Step::is_stood_in);
    if has_more { leftovers } else { BTreeSet::new() }
}

/// The files that were written by hand only to be tried, and were then deleted or left in the
/// temporary folder. A test in such a file was thrown away, and so is no check of the task.
pub(super) fn scratch_files(steps: &[Step]) -> BTreeSet<Location> {
    let lasting = net(steps.iter().flat_map(|step| &step.evidence.changes));
    let is_typed = |step: &Step| {
        step.is_edit()
            || step.role == Role::Local
                && step
                    .line()
                    .parsed
                    .calls
                    .iter()
                    .any(|call| call.input.is_some())
    };
    let is_scratch = |file: &&Location| {
        let stays =
            !matches!(file, Location::Temp(_)) && lasting.iter().any(|change| change.at == **file);
        let leads_to_more = |step: &Step| {
            let uses_it =
                step.evidence.named.contains(*file) && !is_typed(step) && !step.has(Trait::Removes);
            uses_it && (step.leaves_a_trace() || step.is_stood_in() || step.planned == Some(true))
        };
        !stays && !steps.iter().any(leads_to_more)
    };
    let written = steps
        .iter()
        .filter(|step| is_typed(step))
        .flat_map(|step| &step.evidence.changes);
    let new = written
        .filter(|change| change.creates() && change.leaves_file())
        .map(|change| &change.at);
    new.filter(is_scratch).cloned().collect()
}

/// Whether `later` does what `failed` tried, which left `file`, and writes elsewhere.
fn retries(later: &Step, failed: &Step, file: &Location) -> bool {
    let method = |step: &Step| {
        let calls = step.line().parsed.calls.iter();
        calls
            .flat_map(|call| &call.words)
            .map(|word| word.text.to_lowercase())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let is_retry = match failed.worked() {
        // Finding nothing is a result too, unless the same search came again.
        true => !failed.evidence.succeeded() && method(later) == method(failed),
        false => similarity(&method(later), &method(failed)) >= RETRY,
    };
    is_retry
        && later.worked()
        && !later.evidence.changes.is_empty()
        && !later.evidence.named.contains(file)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    #[test]
    fn only_a_plainly_throwaway_name_beside_a_result_is_a_leftover() {
        let found = |steps: &[(&str, &str)]| {
            find(&program(steps), &Decisions::default())
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            found(&[
                ("sort a > try1.txt", "+try1.txt"),
                ("sort -u a > list.txt", "+list.txt")
            ]),
            ["try1.txt"]
        );
        assert_eq!(
            found(&[
                ("sort a > test.txt", "+test.txt"),
                ("sort -u a > list.txt", "+list.txt")
            ]),
            [""; 0]
        );
        assert_eq!(found(&[("sort a > try1.txt", "+try1.txt")]), [""; 0]);
    }
}
