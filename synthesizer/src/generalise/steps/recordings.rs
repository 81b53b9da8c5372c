//! Several recordings of one task. Their steps are aligned: what differs is an input, and a step that only some have is optional.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use similar::{DiffTag, TextDiff};

use crate::generalise::Author;
use crate::program::{Command, Condition, Kind, Shape, Source, Step, StepId, Value};
use crate::shell::{Edge, splice};
use crate::similarity::similarity;
use crate::{Error, Result};

/// The steps of each further recording are numbered this far after the step that they follow.
const APART: usize = 10_000;
/// How alike two commands with one program must be, to be the same step with other values.
const SAME_STEP: f32 = 0.45;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)v?\d+(?:[.-]\d+)+|[^\W_]+|.").expect("the pattern is valid"));

impl Author<'_> {
    /// Returns the texts that the others have otherwise, the longest first.
    pub(in crate::generalise) fn align(&mut self, others: &[Author]) -> Result<Vec<String>> {
        let (mut varying, mut had): (Vec<String>, Vec<Vec<StepId>>) = Default::default();
        for (rank, other) in (1..).zip(others) {
            let (ours, theirs) = (self.program.steps.clone(), &other.program.steps);
            let pairs = pairs(&ours, theirs);
            let only_ours: Vec<&Step> = (0..ours.len())
                .filter(|a| pairs.iter().all(|pair| pair.0 != *a))
                .map(|a| &ours[a])
                .collect();
            let only_theirs: Vec<usize> = (0..theirs.len())
                .filter(|b| pairs.iter().all(|pair| pair.1 != *b))
                .collect();
            if pairs.len() < only_ours.len().max(only_theirs.len()).max(1) {
                let line = |step: &Step, of: &Author| {
                    let first = step.line().text.lines().next().unwrap_or_default();
                    format!("step {} of `{}`: {first}", step.index(), of.recording.name)
                };
                let steps = only_ours
                    .iter()
                    .map(|step| line(step, self))
                    .chain(only_theirs.iter().map(|&b| line(&theirs[b], other)));
                return Err(Error::OtherTask {
                    name: other.recording.name.clone(),
                    steps: steps.collect(),
                });
            }
            let differing = pairs
                .iter()
                .rev()
                .flat_map(|&(a, b)| differences(&gist(&ours[a]), &gist(&theirs[b])));
            let differing: BTreeMap<String, String> = differing.collect();
            let mut own: Vec<StepId> = pairs.iter().map(|&(a, _)| ours[a].id).collect();
            for b in only_theirs {
                let before = pairs
                    .iter()
                    .rfind(|pair| pair.1 < b)
                    .map_or((0, 0), |pair| ours[pair.0].id);
                let text = &theirs[b].line().text;
                let swaps = differing.iter().flat_map(|(own, other)| {
                    Edge::Word
                        .matches(text, other)
                        .map(|range| (range, own.clone()))
                });
                let mut step =
                    theirs[b].with_evidence(|it| (it.steps, it.changes) = Default::default());
                (step.id, step.command) = (
                    (before.0, before.1 + APART * rank + b),
                    Command::new(splice(text, swaps.collect())),
                );
                self.program.insert(step.clone());
                self.make_optional(step.id, "no");
                own.push(step.id);
            }
            for step in only_ours.iter().filter(|step| step.condition.is_none()) {
                self.make_optional(step.id, "yes");
            }
            varying.extend(differing.into_keys());
            had.push(own);
        }
        for own in had {
            let answer = |(flag, value): (&str, &Value)| {
                let is_run = self
                    .program
                    .steps
                    .iter()
                    .any(|step| step.uses(&value.name) && own.contains(&step.id));
                (
                    flag.to_owned(),
                    if is_run { "yes" } else { "no" }.to_owned(),
                )
            };
            self.switches
                .push(self.program.flags().map(answer).collect());
        }
        varying.sort_by_key(|text| std::cmp::Reverse(text.len()));
        Ok(varying)
    }

    fn make_optional(&mut self, id: StepId, recorded: &str) {
        let key = self
            .program
            .step(id)
            .and_then(|step| skill::name::slug(&step.key()?));
        let name = self
            .program
            .free_name(&format!("with-{}", key.as_deref().unwrap_or("step")));
        self.program.change_step(id, |step| {
            step.condition = Some(Condition::Switch(name.clone()))
        });
        let source = Source::Chosen {
            default: Some(recorded.to_owned()),
        };
        self.program.values.push(Value {
            flag: Some(format!("--{}", name.replace('_', "-"))),
            name,
            shapes: [Shape::YesOrNo].into(),
            is_placed: true,
            ..Value::new(Kind::Switch, recorded, source)
        });
    }
}

/// What counts of a step's text: of an edit, only the lines that it changes.
fn gist(step: &Step) -> String {
    let is_context = |line: &&str| {
        step.is_edit()
            && step.evidence.changes.iter().all(|change| !change.creates())
            && line.starts_with([' ', '<', '>'])
    };
    step.line()
        .text
        .lines()
        .filter(|line| !is_context(line))
        .collect::<Vec<_>>()
        .join("\n")
}

fn likeness(ours: &Step, theirs: &Step) -> f32 {
    let programs = |step: &Step| {
        step.known()
            .map(|known| known.call.program().to_owned())
            .collect::<Vec<_>>()
    };
    let is_same_shape = ours.runner == theirs.runner
        && programs(ours) == programs(theirs)
        && ours.line().parsed.words.len() == theirs.line().parsed.words.len();
    Some(similarity(&gist(ours), &gist(theirs)))
        .filter(|likeness| is_same_shape && *likeness >= SAME_STEP)
        .unwrap_or(0.0)
}

/// The positions of the steps that are the same, in order, with the greatest likeness in all.
fn pairs(ours: &[Step], theirs: &[Step]) -> Vec<(usize, usize)> {
    let mut best = vec![vec![0.0_f32; theirs.len() + 1]; ours.len() + 1];
    for (a, b) in (0..ours.len())
        .rev()
        .flat_map(|a| (0..theirs.len()).rev().map(move |b| (a, b)))
    {
        best[a][b] = (best[a + 1][b + 1] + likeness(&ours[a], &theirs[b]))
            .max(best[a + 1][b])
            .max(best[a][b + 1]);
    }
    let (mut a, mut b, mut found) = (0, 0, Vec::new());
    while a < ours.len() && b < theirs.len() {
        if best[a][b] == best[a + 1][b] {
            a += 1;
        } else if best[a][b] == best[a][b + 1] {
            b += 1;
        } else {
            found.push((a, b));
            (a, b) = (a + 1, b + 1);
        }
    }
    found
}

fn differences(ours: &str, theirs: &str) -> Vec<(String, String)> {
    let (old, new): (Vec<&str>, Vec<&str>) = (
        TOKEN.find_iter(ours).map(|token| token.as_str()).collect(),
        TOKEN
            .find_iter(theirs)
            .map(|token| token.as_str())
            .collect(),
    );
    let diff = TextDiff::from_slices(&old, &new);
    let replaced = diff
        .ops()
        .iter()
        .filter(|change| change.tag() == DiffTag::Replace);
    let bare = |text: String| {
        text.strip_prefix('v')
            .filter(|rest| Shape::Version.accepts(rest))
            .map_or(text.clone(), str::to_owned)
    };
    replaced
        .map(|change| {
            (
                bare(old[change.old_range()].concat()),
                bare(new[change.new_range()].concat()),
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_align_around_one_that_only_some_have() {
        let steps = |lines: &[&str]| {
            lines
                .iter()
                .map(|line| Step::default().with(|it| it.command = Command::new(*line)))
                .collect::<Vec<_>>()
        };
        let (ours, theirs) = (
            steps(&["grep acme a > acme.csv", "wc -l acme.csv"]),
            steps(&[
                "grep nova a > nova.csv",
                "gzip -k nova.csv",
                "wc -l nova.csv",
            ]),
        );
        assert_eq!(pairs(&ours, &theirs), [(0, 0), (1, 2)]);
    }

    #[test]
    fn a_version_or_a_date_differs_whole() {
        assert_eq!(
            differences("tag v1.4.0 2030-01-05 a_b", "tag v1.5.0 2030-01-06 a_c"),
            [("1.4.0", "1.5.0"), ("2030-01-05", "2030-01-06"), ("b", "c")]
                .map(|(a, b)| (a.to_owned(), b.to_owned()))
        );
    }
}
