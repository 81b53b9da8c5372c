//! Failures that a later step cured. A plain typo teaches nothing, and is left out.

use std::collections::BTreeSet;

use recorder::Recording;

use super::listed;
use crate::action::{Action, Doer};
use crate::programs::Role;
use crate::similarity::similarity;
use crate::task::Task;

/// How alike a failed command and a kept one must be for the kept one to be its cure.
const RELATED: f32 = 0.6;
/// How alike two words must be for one to be the other mistyped.
const MISTYPED: f32 = 0.7;
const NOT_FOUND: i32 = 127;

pub(super) struct Cured<'a> {
    pub(super) failed: &'a Action,
    /// The script's step that does what the failed one tried.
    pub(super) number: usize,
    pub(super) retry: &'a Action,
    /// What the retry says that the failure did not. If nothing, a step between them was the cure.
    added: Vec<String>,
    between: Option<usize>,
}

pub(super) fn cured(task: &Task) -> Vec<Cured<'_>> {
    let is_kept = |action: &Action| task.rulings.get(&action.first_step()).is_some_and(|ruling| ruling.kept);
    let failures = task.recorded.iter().filter(|action| {
        !action.succeeded()
            && !action.interrupted()
            && action.exit != action.quiet_status()
            && !is_kept(action)
            && action.role != Role::Guard
    });
    let mut found: Vec<Cured> = Vec::new();
    for failed in failures.filter(|failed| failed.line.parsed.valid) {
        let later = task.recorded.iter().filter(|later| later.first_step() > failed.first_step() && later.succeeded());
        let mut retries = later.filter(|later| {
            later.line.key() == failed.line.key() && similarity(&later.line.text, &failed.line.text) >= RELATED
        });
        // The first retry that worked shows the cure, even if a better command replaced it.
        let Some(retry) = retries.next() else { continue };
        let Some(kept) = [retry].into_iter().chain(retries).find(|action| is_kept(action)) else { continue };
        let step_of = |action: &Action| {
            task.actions.iter().position(|step| step.steps.contains(&action.first_step())).map(|at| at + 1)
        };
        let Some(number) = step_of(kept) else { continue };
        let (before, after) = (words(failed), words(retry));
        let (gone, mut added): (Vec<&String>, Vec<String>) =
            (before.difference(&after).collect(), after.difference(&before).cloned().collect());
        let is_typo = |word: &String| {
            !word.starts_with('-')
                && gone.iter().any(|old| similarity(old, word) >= MISTYPED || old.contains('/') && word.contains('/'))
        };
        let mistyped = added.iter().any(is_typo) || failed.exit == Some(NOT_FOUND) && !gone.is_empty();
        added.retain(|word| !is_typo(word) && word.len() <= 40 && words(kept).contains(word));
        let between = task
            .recorded
            .iter()
            .rfind(|step| (failed.first_step() + 1..retry.first_step()).contains(&step.first_step()) && is_kept(step));
        let between = between.filter(|_| before == after).and_then(step_of);
        if !mistyped
            && (!added.is_empty() || between.is_some())
            && !found.iter().any(|known| known.number == number && known.added == added)
        {
            found.push(Cured { failed, number, retry, added, between });
        }
    }
    found
}

/// The words of its calls. Where the output goes has no bearing on why a command failed.
fn words(action: &Action) -> BTreeSet<String> {
    action
        .line
        .parsed
        .calls
        .iter()
        .flat_map(|call| call.words.iter().chain(&call.assignments))
        .map(|word| word.text.clone())
        .collect()
}

impl Cured<'_> {
    pub(super) fn sentence(&self, recording: &Recording) -> Option<String> {
        let program = self.failed.line.key()?;
        let symptom = symptom(&super::brief::impersonal(&self.failed.output, recording))
            .map_or(String::new(), |line| format!(" with “{line}”"));
        let outside = if self.failed.doer == Doer::Script { "" } else { " outside" };
        Some(match self.between {
            Some(cure) => format!(
                "Step {} needs step {cure} first. Without it, `{program}` fails{outside}{symptom}.",
                self.number
            ),
            None => {
                let added = listed(&self.added.iter().map(|word| format!("`{word}`")).collect::<Vec<_>>());
                format!("Step {} needs {added}. Without that, `{program}` fails{symptom}.", self.number)
            }
        })
    }
}

/// The line of a failure's output that says most.
fn symptom(output: &str) -> Option<String> {
    const TELLING: [&str; 9] =
        ["undefined", "no such", "not found", "denied", "error:", "cannot", "not set", "usage", "nothing"];
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let telling = TELLING.iter().find_map(|sign| lines().find(|line| line.to_lowercase().contains(sign)));
    let line = telling.or(lines().next_back())?;
    // Most programs put their own name, and a place, before what they have to say.
    let said = line.rsplit_once(": ").map_or(line, |(_, said)| said);
    Some(if said.len() > 12 { said } else { line }.replace('`', "'").chars().take(90).collect())
}
