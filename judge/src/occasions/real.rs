//! A further real occasion of the task: another recording, or an earlier commit.

use std::collections::BTreeMap;

use jiff::Timestamp;
use pruner::Task;
use snapshot::{Change, Entry, Tree};
use verifier::cases::Case;
use verifier::outcome::{Observed, Outcome};

use crate::Result;
use crate::edits::Edit;
use crate::facts::{file_changes, typed_in};
use crate::finding::Answer;
use crate::forms;
use crate::fresh::Values;
use crate::occasion::{Agent, Occasion, Tried};
use crate::runs::Judge;

#[derive(Debug, Clone)]
pub struct Real {
    occasion: Occasion,
    /// By flag.
    values: BTreeMap<String, String>,
    /// Its goal, and what was typed in it.
    goal: String,
    typed: String,
    /// Whether a difference refutes.
    is_gate: bool,
}

impl Real {
    /// Another recording of `task`. The values of inputs that `values` lacks are read off what was typed in it.
    /// None if it has no start state.
    pub fn recorded(
        task: &Task,
        other: &Task,
        values: BTreeMap<String, String>,
    ) -> Result<Option<Self>> {
        let (Some(replayer), name) = (&other.replayer, &other.recording.name) else {
            return Ok(None);
        };
        let example = &replayer.example;
        let case_name = skill::name::slug(&format!("recording-{name}")).unwrap_or_default();
        let about = format!("the recording `{name}`");
        let mut occasion = Occasion::new(&case_name, format!("on {about}"), about);
        let cassette = replayer.cassette(&other.program);
        let replies = other
            .program
            .steps
            .iter()
            .flat_map(|step| step.calls.replies());
        let errors = cassette.calls.iter().flat_map(|call| &call.reply.stderr);
        let made = other
            .program
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes);
        let ends = example
            .changes
            .iter()
            .filter_map(|change| change.after.as_ref());
        let ends = ends.chain(made.filter_map(|change| change.after.as_ref()));
        let trees = example.start().values().chain(example.suite.home.values());
        for hash in trees
            .chain(replies)
            .chain(errors)
            .chain(ends)
            .filter_map(Entry::hash)
        {
            if !task.store.contains(hash) && other.store.contains(hash) {
                task.store.put_stream(other.store.reader(hash)?)?;
            }
        }
        let mut env = example.suite.env.clone();
        env.remove("PATH");
        occasion.case = Case {
            start: Some(example.start().clone()),
            home: Some(example.suite.home.clone()),
            clock: example.suite.pins.clock,
            env,
            expected: Some(example.expected.clone()),
            cassette: Some(cassette).filter(|own| !own.is_empty()),
            ..occasion.case
        };
        occasion.agent = Agent::Real(example.changes.clone());
        occasion.mocked = replayer.stand_ins(&other.program, &Default::default());
        Ok(Some(Self {
            occasion,
            values,
            goal: other.program.goal.clone(),
            typed: typed_in(other)?,
            is_gate: true,
        }))
    }

    /// An earlier commit of the chore, whose content is in the task's store. It can settle a doubt, and never refutes.
    /// None if the task has no start state.
    pub fn commit(
        task: &Task,
        name: &str,
        start: Tree,
        changes: Vec<Change>,
        clock: Timestamp,
        values: BTreeMap<String, String>,
    ) -> Result<Option<Self>> {
        let Some(replayer) = &task.replayer else {
            return Ok(None);
        };
        let example = &replayer.example;
        let before = snapshot::diff(example.start(), &start);
        let truth = Observed {
            outcome: Outcome::of(&example.stage, &before, &changes, &example.suite.ignore)?,
            started: clock,
            ended: clock,
            ..Observed::default()
        };
        let mut typed = String::new();
        for change in file_changes(&changes) {
            let text =
                |entry: &Option<Entry>| pruner::evidence::text_of(entry.as_ref(), &task.store);
            let edit = Edit::new(
                change.path.clone(),
                text(&change.before)?,
                text(&change.after)?.unwrap_or_default(),
            );
            typed.extend(edit.new_lines().flat_map(|line| [line, "\n"]));
        }
        let mut occasion = Occasion::new(
            name,
            "on an earlier commit",
            format!("the earlier commit {}", name.trim_start_matches("commit-")),
        );
        occasion.case.expected = Some(verifier::outcome::Expected::learn(&truth, &[]));
        occasion.case.start = Some(start);
        occasion.case.clock = Some(clock);
        occasion.agent = Agent::Real(changes);
        Ok(Some(Self {
            occasion,
            values,
            goal: String::new(),
            typed,
            is_gate: false,
        }))
    }

    pub(crate) fn name(&self) -> &str {
        &self.occasion.case.name
    }

    pub(crate) fn typed(&self) -> &str {
        &self.typed
    }

    pub(super) fn tried(&self, judge: &Judge) -> Result<Tried> {
        let facts = judge.facts;
        let mut values = Values::default();
        for input in &facts.inputs {
            let texts = [
                (&facts.program.goal, &self.goal),
                (&facts.typed, &self.typed),
            ];
            let read = || {
                texts
                    .into_iter()
                    .find_map(|(ours, theirs)| counterpart(ours, theirs, &input.recorded))
            };
            let value = self
                .values
                .get(&input.flag)
                .cloned()
                .or_else(|| read().filter(|_| input.is_given));
            if let Some(value) = value.filter(|value| *value != input.recorded) {
                values.give(input, value);
            }
        }
        let mut occasion = self.occasion.clone();
        occasion.case.expected = occasion
            .case
            .expected
            .map(|expected| judge.required(&expected, &values));
        occasion.values = values;
        occasion.proof = "other-recording";
        let mut tried = judge.insist(&occasion)?;
        if let (Answer::Refuted { differences, .. }, false) = (&tried.answer, self.is_gate) {
            // A commit shows what was done to files, and not how that was committed or tagged.
            let in_files = differences.iter().find(|it| it.path != ".git");
            tried.answer = in_files.map_or(Answer::Holds, |difference| Answer::Unproven {
                why: pruner::replay::described(difference),
            });
            tried.is_kept = false;
        }
        if !self.is_gate && tried.tasks.len() > judge.tasks.len() {
            let why = "the script would hand more over there".to_owned();
            (tried.answer, tried.is_kept) = (Answer::Unproven { why }, false);
        }
        Ok(tried)
    }
}

/// What stands in `theirs` where `value` stands in `ours`.
fn counterpart(ours: &str, theirs: &str, value: &str) -> Option<String> {
    let pieces = |text: &'_ str| -> Vec<String> {
        let is_same_kind = |a: &char, b: &char| a.is_alphanumeric() && b.is_alphanumeric();
        let chars: Vec<char> = text.chars().collect();
        chars
            .chunk_by(is_same_kind)
            .map(String::from_iter)
            .collect()
    };
    let start = forms::find(ours, value).next()?;
    let (before, own) = (pieces(&ours[..start]), pieces(value));
    let all = [
        before.clone(),
        own.clone(),
        pieces(&ours[start + value.len()..]),
    ]
    .concat();
    let theirs = pieces(theirs);
    let (first, end) = (before.len(), before.len() + own.len());
    let mut found = String::new();
    for op in similar::capture_diff_slices(similar::Algorithm::Patience, &all, &theirs) {
        let (old, new) = (op.old_range(), op.new_range());
        if old.len() == new.len() {
            let inside = old.zip(new).filter(|(at, _)| (first..end).contains(at));
            found.extend(inside.map(|(_, at)| theirs[at].as_str()));
        } else if first <= old.start && old.end <= end {
            found.extend(theirs[new].iter().map(String::as_str));
        } else if old.start < end && first < old.end {
            return None;
        }
    }
    Some(found).filter(|found| !found.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_off_the_same_place_in_another_recording() {
        for (ours, theirs, value, wanted) in [
            (
                "git tag v1.4.0 -m x",
                "git tag v1.5.12 -m x",
                "v1.4.0",
                "v1.5.12",
            ),
            (
                "grep ^acme, a > o/acme.csv",
                "grep ^nova-west, a > o/nova-west.csv",
                "acme",
                "nova-west",
            ),
            ("Release 1.4.0", "Release 2.0.0", "1.4.0", "2.0.0"),
        ] {
            assert_eq!(counterpart(ours, theirs, value).unwrap(), wanted);
        }
    }
}
