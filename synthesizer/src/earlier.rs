//! Earlier commits that did the task. They teach, and never gate: most differences are other work in the commit.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use judge::{Answer, Finding, Real};
use pruner::Task;
use recorder::Recording;
use skill::manifest::Input;

use crate::Result;

/// A longer task is not replayed on the commits, since that would use up the time for the occasions that decide.
const LONGEST_TASK: Duration = Duration::from_secs(2);
/// So many of the commits that the skill does not reproduce are described.
const MOST_DIFFERENCES: usize = 2;

#[derive(Debug, Default)]
pub struct Earlier {
    /// The newest first.
    pub commits: Vec<EarlierCommit>,
    /// The values that the task wrote where they wrote others. Each is an input.
    pub varying: Vec<String>,
    /// The words of the task's new lines that they did not write, in lower case. Such a line is the agent's.
    pub changing: BTreeSet<String>,
    /// The values and the whole lines that all of them wrote too.
    pub fixed: BTreeSet<String>,
    /// For the brief and the report.
    pub hints: Vec<String>,
}

#[derive(Debug)]
pub struct EarlierCommit {
    /// Shortened.
    pub id: String,
    /// Its files are in the task's store.
    pub recording: Recording,
    /// Each value of the task, with what this commit had in its place.
    pub values: Vec<(String, String)>,
}

impl Earlier {
    /// The commits as occasions for a skill with these inputs.
    pub(crate) fn occasions(&self, task: &Task, inputs: &[Input]) -> Result<Vec<Real>> {
        let steps = task.program.steps.iter().filter(|step| !step.is_edit());
        let is_quick = steps.map(|step| step.evidence.duration).sum::<Duration>() <= LONGEST_TASK;
        let mut occasions = Vec::new();
        for commit in self.commits.iter().filter(|_| is_quick) {
            let given = inputs.iter().filter(|input| input.computed.is_none());
            let value =
                |input: &Input| Some((input.flag.clone(), commit.value_for(&input.recorded)?));
            let values: BTreeMap<String, String> = given.filter_map(value).collect();
            let Recording {
                start,
                steps,
                started,
                ..
            } = &commit.recording;
            let changes = snapshot::net(steps.iter().flat_map(|step| &step.changes));
            let start = start.clone().unwrap_or_default();
            occasions.extend(Real::commit(
                task,
                &commit.case(),
                start,
                changes,
                *started,
                values,
            )?);
        }
        Ok(occasions)
    }

    /// Whether a text in lower case has one of the `changing` words.
    pub(crate) fn has_changing(&self, text: &str) -> bool {
        let mut words = text.split(|c: char| !c.is_alphabetic());
        words.any(|word| self.changing.contains(word))
    }

    /// Whether a finding is about one of the commits.
    pub(crate) fn has(&self, finding: &Finding) -> bool {
        self.commits.iter().any(|it| it.case() == finding.case())
    }

    /// How many of the commits the skill reproduced, and how it differs from the latest of the others.
    pub(crate) fn notes(&self, findings: &[Finding], has_agent: bool) -> Vec<String> {
        let (mut tried, mut differences) = (0, Vec::new());
        for commit in &self.commits {
            let Some(finding) = findings.iter().find(|it| it.case() == commit.case()) else {
                continue;
            };
            tried += 1;
            if let Answer::Unproven { why } | Answer::Stopped { why } = &finding.result {
                let why = why.lines().next().unwrap_or_default();
                differences.push(format!(
                    "it differs from commit {}, which may have done more: {why}",
                    commit.id
                ));
            }
        }
        let help = if has_agent {
            ", given the steps that are not the script's"
        } else {
            ""
        };
        let total = match tried - differences.len() {
            _ if tried == 0 => return Vec::new(),
            0 => format!("it does none of the last {tried} commits of this task"),
            done => format!("it also does {done} of the last {tried} commits of this task{help}"),
        };
        [total]
            .into_iter()
            .chain(differences.into_iter().take(MOST_DIFFERENCES))
            .collect()
    }
}

impl EarlierCommit {
    fn case(&self) -> String {
        format!("commit-{}", self.id)
    }

    /// What it had for an input, whose value may be a part of one of `values`, or hold one.
    fn value_for(&self, recorded: &str) -> Option<String> {
        let pairs = || self.values.iter();
        let same = pairs()
            .find(|(ours, _)| ours == recorded)
            .map(|(_, theirs)| theirs.clone());
        let within = |(ours, theirs): &(String, String)| {
            let (before, after) = ours.split_once(recorded)?;
            Some(theirs.strip_prefix(before)?.strip_suffix(after)?.to_owned())
        };
        let around = |(ours, theirs): &(String, String)| {
            (ours.len() > 2 && recorded.contains(ours)).then(|| recorded.replacen(ours, theirs, 1))
        };
        same.or_else(|| pairs().find_map(within))
            .or_else(|| pairs().find_map(around))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_takes_what_the_commit_had_in_its_place() {
        let values = [("1", "0"), ("v1.4.0", "v1.3.9"), ("0.2", "0.1")];
        let commit = EarlierCommit {
            id: String::new(),
            recording: Recording::default(),
            values: values
                .map(|(ours, theirs)| (ours.into(), theirs.into()))
                .into(),
        };
        let found = ["1", "1.4.0", "0.2-beta", "name1"].map(|recorded| commit.value_for(recorded));
        assert_eq!(
            found.each_ref().map(Option::as_deref),
            [Some("0"), Some("1.3.9"), Some("0.1-beta"), None]
        );
    }
}
