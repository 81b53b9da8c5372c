//! An expected outcome, and how an observed one differs from it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::TextDiff;
use snapshot::Change;

use super::{Form, Item, Observed, text};
use crate::replay::Start;

/// The name under which a difference in the printed answer is reported.
pub(crate) const ANSWER: &str = "(answer)";

const LONGEST_DIFF: usize = 200;
const LONGEST_LINE: usize = 1000;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Expected {
    pub(crate) items: Vec<Item>,
    /// `None` accepts any output.
    pub(crate) answer: Option<String>,
    /// The zone in which clock masks are read, besides UTC.
    pub(crate) time_zone: String,
}

/// What the steps were given. A value that is found here may be data, however much it looks like the clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct Inputs<'a> {
    pub start: Option<&'a Start>,
    pub before: &'a [Change],
    /// The commands, and the output of stand-ins.
    pub text: &'a str,
    pub time_zone: &'a str,
}

/// A part of an expected result that may vary.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Mask {
    pub path: String,
    pub what: String,
}

impl std::fmt::Display for Mask {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.path, self.what)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mismatch {
    pub path: String,
    pub summary: String,
    /// Unified and uncoloured; empty when the summary says it all.
    pub diff: String,
}

impl Mismatch {
    pub(crate) fn new(path: impl Into<String>, summary: impl Into<String>) -> Self {
        Self { path: path.into(), summary: summary.into(), diff: String::new() }
    }

    pub(crate) fn between(mut self, expected: &str, actual: &str) -> Self {
        let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(expected, actual);
        let whole = diff.unified_diff().header("expected", "actual").to_string();
        let mut lines = whole.lines();
        for line in lines.by_ref().take(LONGEST_DIFF) {
            let shown = &line[..line.floor_char_boundary(LONGEST_LINE)];
            self.diff.extend([shown, if shown.len() < line.len() { "…\n" } else { "\n" }]);
        }
        match lines.count() {
            0 => {}
            more => self.diff.push_str(&format!("… {more} more lines\n")),
        }
        self
    }
}

/// `value`, which arose in `truth`, in the form of an expected result.
pub fn pattern(value: &str, _truth: &Observed, _inputs: &Inputs) -> String {
    text::escape(value.as_bytes())
}

/// An answer without the blank space that a terminal does not show.
fn answer(observed: &Observed) -> Option<String> {
    Some(tidy_answer(&text::escape(observed.outcome.answer.as_ref()?.as_bytes())))
}

pub(crate) fn tidy_answer(answer: &str) -> String {
    answer.trim_end().trim_start_matches('\n').lines().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

impl Expected {
    /// [`Self::learn_from`] with no known inputs.
    pub fn learn(truth: &Observed, replays: &[Observed]) -> Self {
        Self::learn_from(truth, replays, &Inputs::default())
    }

    /// What `truth` holds. `replays` are other runs of the same steps.
    pub fn learn_from(truth: &Observed, _replays: &[Observed], inputs: &Inputs) -> Self {
        let items = truth.outcome.items.values().cloned().collect();
        Self { items, answer: answer(truth), time_zone: inputs.time_zone.into() }
    }

    pub fn masks(&self) -> Vec<Mask> {
        Vec::new()
    }

    /// Whether doing nothing satisfies it.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.answer.as_deref().is_none_or(str::is_empty)
    }

    pub fn has_answer(&self) -> bool {
        self.answer.is_some()
    }

    pub fn compare(&self, observed: &Observed) -> Vec<Mismatch> {
        let mut left: BTreeMap<&str, &Item> = observed.outcome.items.values().map(|item| (&*item.path, item)).collect();
        let mut mismatches = Vec::new();
        for expected in &self.items {
            match left.remove(&*expected.path) {
                Some(actual) => mismatches.extend(differences(expected, actual)),
                None => mismatches.push(missing(expected)),
            }
        }
        mismatches.extend(left.into_values().map(stray));
        if let Some(expected) = &self.answer {
            let actual = answer(observed).unwrap_or_default();
            if *expected != actual {
                mismatches.push(Mismatch::new(ANSWER, "the printed answer differs").between(expected, &actual));
            }
        }
        mismatches
    }
}

fn differences(expected: &Item, actual: &Item) -> Option<Mismatch> {
    let mut faults = Vec::new();
    if expected.form != actual.form {
        faults.push(format!("is {}, but should be {}", actual.form.noun(), expected.form.noun()));
    } else if expected.text != actual.text {
        faults.push(if expected.form == Form::Link { "points elsewhere" } else { "the content differs" }.into());
    }
    if let Some((wanted, found)) = expected.mode.zip(actual.mode).filter(|(wanted, found)| wanted != found) {
        faults.push(format!("has mode {found:03o}, but should have {wanted:03o}"));
    }
    (!faults.is_empty()).then(|| Mismatch::new(&actual.path, faults.join("; ")).between(&expected.text, &actual.text))
}

fn missing(expected: &Item) -> Mismatch {
    let summary = match expected.form {
        Form::Deleted => "should have been deleted".into(),
        form => format!("was not made or changed; it should be {}", form.noun()),
    };
    Mismatch::new(&expected.path, summary).between(&expected.text, "")
}

fn stray(actual: &Item) -> Mismatch {
    let summary = match actual.form {
        Form::Deleted => "was deleted, but should stay",
        _ => "was made or changed, but should not have been",
    };
    Mismatch::new(&actual.path, summary).between("", &actual.text)
}
