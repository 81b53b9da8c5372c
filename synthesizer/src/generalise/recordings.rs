//! Several recordings of one task. Their steps are aligned, what differs becomes a value, and each is a test case.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use similar::{DiffTag, TextDiff};

use super::Generalised;
use crate::judge::Occasion;
use crate::program::{
    Command, Condition, Kind, Program, Proof, Shape, Source, Step, StepId, Value,
};
use crate::script::Mode;
use crate::shell::{Edge, splice};
use crate::similarity::similarity;
use crate::{Error, Result};

/// How alike two commands with one program must be, to be the same step with other values.
const SAME_STEP: f32 = 0.45;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)v?\d+(?:[.-]\d+)+|[^\W_]+|.").expect("the pattern is valid"));

/// Each text of the first recording that another has otherwise, with the other text.
pub(super) type Differences = BTreeMap<String, String>;

pub(super) struct Alignment {
    pub(super) differences: Differences,
    /// The other recording's step for each of the program's that it has.
    theirs: BTreeMap<StepId, Step>,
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

fn respelled<'a>(text: &str, swaps: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    splice(
        text,
        swaps
            .flat_map(|(old, new)| {
                Edge::Word
                    .matches(text, old)
                    .map(|range| (range, new.clone()))
            })
            .collect(),
    )
}

/// Aligns each of `others` with the program, and makes the steps that only some have optional.
pub(super) fn align(this: &mut Generalised, others: &[Generalised]) -> Result<Vec<Alignment>> {
    let mut alignments: Vec<Alignment> = Vec::new();
    for (rank, other) in others.iter().enumerate() {
        let (ours, theirs) = (this.program.steps.clone(), &other.program.steps);
        let pairs = pairs(&ours, theirs);
        let only_theirs: Vec<usize> = (0..theirs.len())
            .filter(|b| pairs.iter().all(|pair| pair.1 != *b))
            .collect();
        let only_ours: Vec<&Step> = (0..ours.len())
            .filter(|a| pairs.iter().all(|pair| pair.0 != *a))
            .map(|a| &ours[a])
            .collect();
        if pairs.len() < only_ours.len().max(only_theirs.len()).max(1) {
            let line = |step: &Step, name: &str| {
                format!(
                    "step {} of `{name}`: {}",
                    step.index(),
                    step.line().text.lines().next().unwrap_or_default()
                )
            };
            let steps = only_ours
                .iter()
                .map(|step| line(step, &this.recording.name))
                .chain(
                    only_theirs
                        .iter()
                        .map(|&b| line(&theirs[b], &other.recording.name)),
                );
            return Err(Error::OtherTask {
                name: other.recording.name.clone(),
                steps: steps.collect(),
            });
        }
        let differences: Differences = pairs
            .iter()
            .rev()
            .flat_map(|&(a, b)| differences(&gist(&ours[a]), &gist(&theirs[b])))
            .collect();
        let mut aligned: BTreeMap<StepId, Step> = pairs
            .iter()
            .map(|&(a, b)| (ours[a].id, theirs[b].clone()))
            .collect();
        for b in only_theirs {
            let before = pairs
                .iter()
                .rfind(|pair| pair.1 < b)
                .map_or((0, 0), |pair| ours[pair.0].id);
            let text = respelled(
                &theirs[b].line().text,
                differences.iter().map(|(old, new)| (new, old)),
            );
            let step = theirs[b].with_evidence(|evidence| {
                (evidence.steps, evidence.changes) = (Vec::new(), Vec::new())
            });
            let id = (before.0, before.1 + 10_000 * (rank + 1) + b);
            this.program.insert(step.with(|it| {
                it.id = id;
                it.command = Command::new(text);
            }));
            make_optional(&mut this.program, id, "no");
            aligned.insert(id, theirs[b].clone());
        }
        only_ours
            .iter()
            .filter(|step| step.condition.is_none())
            .for_each(|step| make_optional(&mut this.program, step.id, "yes"));
        alignments.push(Alignment {
            differences,
            theirs: aligned,
        });
    }
    Ok(alignments)
}

fn make_optional(program: &mut Program, id: StepId, recorded: &str) {
    let key = program
        .steps
        .iter()
        .find(|step| step.id == id)
        .and_then(|step| step.key())
        .and_then(|key| skill::name::slug(&key));
    let name = program.free_name(&format!(
        "with-{}",
        key.unwrap_or_else(|| "step".to_owned())
    ));
    program.change_step(id, |step| {
        step.condition = Some(Condition::Switch(name.clone()))
    });
    program.values.push(Value {
        flag: Some(format!("--{}", name.replace('_', "-"))),
        name,
        kind: Kind::Switch,
        recorded: recorded.to_owned(),
        source: Source::Chosen {
            default: Some(recorded.to_owned()),
        },
        shapes: vec![Shape::YesOrNo],
        ..Value::default()
    });
}

/// Runs the script on the other recording's start state, with its values, and makes that a case.
pub(super) fn prove(
    this: &mut Generalised,
    other: &Generalised,
    alignment: &Alignment,
) -> Result<()> {
    let name = &other.recording.name;
    let mut occasion = Occasion::new(
        &skill::name::slug(&format!("recording-{name}")).unwrap_or_default(),
        format!("the recording `{name}`"),
    );
    for value in &this.program.values {
        let is_run =
            |step: &Step| step.uses(&value.name) && alignment.theirs.contains_key(&step.id);
        let text = match value.kind {
            Kind::Switch => if this.program.steps.iter().any(is_run) {
                "yes"
            } else {
                "no"
            }
            .to_owned(),
            _ => respelled(&value.recorded, alignment.differences.iter()),
        };
        let values = if value.is_chosen() || value.kind.is_path() {
            &mut occasion.given
        } else {
            &mut occasion.computed
        };
        values.extend(
            (text != value.recorded && value.flag.is_some()).then(|| (value.name.clone(), text)),
        );
    }
    // What stands in for an outside step is what that recording got.
    let mut as_theirs = this.program.clone();
    as_theirs.steps.iter_mut().for_each(|step| {
        if let Some(theirs) = alignment.theirs.get(&step.id) {
            (step.evidence, step.calls) = (theirs.evidence.clone(), theirs.calls.clone());
        }
    });
    let example = &other.judge.example;
    let case = &mut occasion.case;
    (case.start, case.home, case.clock) = (
        Some(example.start().clone()),
        Some(example.suite.home.clone()),
        example.suite.pins.clock,
    );
    case.env = example
        .suite
        .env
        .clone()
        .into_iter()
        .filter(|(name, _)| name != "PATH")
        .collect();
    case.expected = Some(example.expected.clone());
    occasion.case.stand_ins = other.judge.case(&as_theirs, &occasion).stand_ins;
    let cassette = other.judge.cassette(&crate::judge::as_typed(
        &as_theirs,
        &this.program.values_with(&occasion.given),
    ));
    let replies = cassette.calls.iter().flat_map(|call| {
        call.reply
            .stdout
            .iter()
            .chain(&call.reply.stderr)
            .chain(call.reply.files.iter().map(|file| &file.content))
    });
    occasion.case.cassette = Some(cassette.clone()).filter(|own| !own.is_empty());
    let supplied = occasion.case.stand_ins.iter().flat_map(|step| {
        step.files
            .iter()
            .chain(&step.temp_files)
            .chain(&step.home_files)
    });
    let entries = example
        .start()
        .values()
        .chain(example.suite.home.values())
        .chain(replies)
        .chain(supplied.filter_map(|change| change.after.as_ref()));
    for hash in entries.filter_map(snapshot::Entry::hash) {
        this.judge
            .example
            .store()
            .put_stream(example.store().reader(hash)?)?;
    }
    let trial = this
        .judge
        .replay(&this.program, &occasion, Mode::Observed)?;
    // A recording that the script gets wrong stays as a case, so that the verdict says so.
    match other.judge.fault(&trial) {
        Some(why) => this.notes.push(format!(
            "the script does not give the outcome of `{name}`: {why}"
        )),
        None => {
            for value in occasion.given.keys().chain(occasion.computed.keys()) {
                this.credit(
                    value,
                    Proof::OtherRecording,
                    format!("the recording `{name}`"),
                );
            }
        }
    }
    this.add_occasions(vec![occasion]);
    Ok(())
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
