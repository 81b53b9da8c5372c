//! A fix between a failing check and a passing one is the agent's.

use std::sync::LazyLock;

use regex::Regex;
use verifier::replay::Location;

use super::Author;
use crate::Result;
use crate::evidence::FileChange;
use crate::program::{Command, Condition, Step};
use crate::report::{Reason, Ruling};
use crate::table::Role;

static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\bFAIL(ED)?\b|\b[1-9][0-9]* (failed|failing|errors?)\b|(?m)^error\b")
        .expect("a valid pattern")
});

/// Whether `step` found something wrong. A pipe into `tail` hides the status, but not the words.
fn has_failed(step: &Step) -> bool {
    let is_piped = step.line().parsed.calls.iter().any(|call| call.piped);
    matches!(step.evidence.exit, Some(1..=125))
        || is_piped && FAILURE.is_match(&step.evidence.output)
}

/// Whether `at` is a file such as `MERGE_HEAD`, by which git remembers that it is in the middle of something.
fn is_git_marker(at: &Location) -> bool {
    let path = at.path();
    path.parent()
        .is_some_and(|folder| folder.ends_with(crate::evidence::GIT_FOLDER))
        && path.to_string_lossy().ends_with("_HEAD")
        && !path.ends_with("ORIG_HEAD")
}

impl Author<'_> {
    /// A check that failed runs again, and only if it fails does the agent get its findings.
    pub(super) fn hand_over_fixes(&mut self) -> Result<()> {
        let spellings = self.spellings();
        let is_check =
            |step: &&Step| has_failed(step) && !step.is_stood_in() && step.role >= Role::Guard;
        for failure in self
            .recorded
            .iter()
            .filter(is_check)
            .cloned()
            .collect::<Vec<_>>()
        {
            let Some((fixes, passes)) = self.fixes_after(&failure) else {
                continue;
            };
            // Edits that each write an input are the task itself, and no reaction to a finding.
            let files = self.edited_files()?;
            let writes_input = |fix: &Step| {
                let written = files
                    .iter()
                    .filter(|file| file.step == fix.id)
                    .flat_map(|file| file.changes.written());
                written
                    .chain(
                        fix.evidence
                            .changes
                            .iter()
                            .all(FileChange::creates)
                            .then_some(fix.line().text.as_str()),
                    )
                    .flat_map(|text| spellings.find(text))
                    .any(|(_, it)| self.stated.contains(&it.value))
            };
            let mut fix = self.agent_step(&fixes)?;
            let id = format!(
                "agent:{}",
                fix.evidence
                    .named
                    .first()
                    .map(ToString::to_string)
                    .unwrap_or_default()
            );
            if fixes.iter().all(writes_input)
                || !self.allows(
                    id,
                    format!(
                        "the agent fixes what step {} finds, if it finds anything",
                        failure.index()
                    ),
                )
            {
                continue;
            }
            // After a merge that stopped, staging the resolution and going on belong to it too.
            let last = if passes.key() == failure.key() && passes.is_check() {
                fix.id
            } else {
                passes.id
            };
            let (condition, finishing) = (Some(Condition::AfterFailure(failure.id)), fix.id..=last);
            fix.command = Command::new(":");
            self.rule(
                &fixes,
                Ruling::kept(
                    Reason::Needed,
                    "it fixed what a step found, which takes the agent's judgement",
                ),
            );
            self.rule(
                [&failure],
                Ruling::kept(Reason::Needed, "the agent works from what it finds"),
            );
            self.program.replace(&fixes, fix);
            for step in self
                .program
                .steps
                .iter_mut()
                .filter(|step| finishing.contains(&step.id))
            {
                step.condition.clone_from(&condition);
            }
            self.program.insert(failure.as_findings());
        }
        Ok(())
    }

    /// The edits that put a failed check or a stopped merge right, and the step that shows it.
    fn fixes_after(&self, failure: &Step) -> Option<(Vec<Step>, Step)> {
        let markers = failure
            .evidence
            .changes
            .iter()
            .filter(|change| change.creates() && is_git_marker(&change.at));
        let markers: Vec<&Location> = markers.map(|change| &change.at).collect();
        let ends_it = |step: &&Step| match markers.is_empty() {
            true => {
                step.key() == failure.key()
                    && !step.leaves_a_trace()
                    && step.evidence.succeeded()
                    && !has_failed(step)
            }
            false => step
                .evidence
                .changes
                .iter()
                .any(|change| change.after.is_none() && markers.contains(&&change.at)),
        };
        let later = self
            .program
            .steps
            .iter()
            .filter(|step| step.id > failure.id);
        let passes = later.clone().find(ends_it)?;
        let fixes: Vec<Step> = later
            .filter(|step| step.id < passes.id && step.is_edit())
            .cloned()
            .collect();
        (!fixes.is_empty()).then(|| (fixes, passes.clone()))
    }
}
