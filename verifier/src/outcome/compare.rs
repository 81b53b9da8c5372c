//! An expected outcome, and how an observed one differs from it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};

use super::content::document::LAYOUT;
use super::mask::{self, Matcher};
use super::{Form, Item, Observed, text};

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
    /// The first lines in which the two differ.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actual: Vec<String>,
}

impl Mismatch {
    pub fn new(path: impl Into<String>, summary: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            summary: summary.into(),
            diff: String::new(),
            expected: Vec::new(),
            actual: Vec::new(),
        }
    }

    pub fn between(mut self, expected: &str, actual: &str) -> Self {
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(expected, actual);
        let side = |tag| {
            let own = diff.iter_all_changes().filter(|line| line.tag() == tag);
            let short = |line: &str| line[..line.floor_char_boundary(LONGEST_LINE)].to_owned();
            let lines = own.map(|line| short(line.value().trim_end_matches('\n')));
            lines.take(LONGEST_DIFF).collect()
        };
        (self.expected, self.actual) = (side(ChangeTag::Delete), side(ChangeTag::Insert));
        let whole = diff.unified_diff().header("expected", "actual").to_string();
        let mut lines = whole.lines();
        for line in lines.by_ref().take(LONGEST_DIFF) {
            let shown = &line[..line.floor_char_boundary(LONGEST_LINE)];
            self.diff.extend([
                shown,
                if shown.len() < line.len() {
                    "…\n"
                } else {
                    "\n"
                },
            ]);
        }
        match lines.count() {
            0 => {}
            more => self.diff.push_str(&format!("… {more} more lines\n")),
        }
        self
    }
}

/// An answer without the blank space that a terminal does not show.
pub(super) fn answer(observed: &Observed) -> Option<String> {
    let answer =
        skill::secrets::with_dummies(Path::new(""), observed.outcome.answer.as_ref()?.as_bytes());
    Some(tidy_answer(&text::escape(&answer)))
}

pub(crate) fn tidy_answer(answer: &str) -> String {
    answer
        .trim_end()
        .trim_start_matches('\n')
        .lines()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}

impl Expected {
    /// The files of which nothing but the size is compared, since all of them differs in every run.
    pub fn uncompared(&self) -> impl Iterator<Item = &str> {
        let random = self
            .items
            .iter()
            .filter(|it| mask::random::is_mask(&it.text));
        random.map(|item| &*item.path)
    }

    pub fn masks(&self) -> Vec<Mask> {
        let texts = self
            .items
            .iter()
            .flat_map(|item| [(&*item.path, &item.path), (&item.path, &item.text)]);
        let masks = texts
            .chain(self.answer.iter().map(|answer| (ANSWER, answer)))
            .flat_map(|(path, pattern)| {
                mask::described(pattern).into_iter().map(move |what| Mask {
                    path: path.into(),
                    what,
                })
            });
        masks.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Whether doing nothing satisfies it.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.answer.as_deref().is_none_or(str::is_empty)
    }

    /// The paths that must change, with any masks in them.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.items.iter().map(|item| &*item.path)
    }

    /// Each path and the answer, with its content unless that is binary.
    pub fn texts(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let items = self.items.iter().map(|item| {
            (
                &*item.path,
                (item.form != Form::Binary).then_some(&*item.text),
            )
        });
        items.chain(
            self.answer
                .iter()
                .map(|answer| (ANSWER, Some(answer.as_str()))),
        )
    }

    /// The same with other paths and texts. `rewrite` gets each path and its text, and may strike the pair out.
    pub fn rewritten(&self, rewrite: impl Fn(&str, &str) -> Option<(String, String)>) -> Self {
        let item = |item: &Item| {
            let (path, text) = rewrite(&item.path, &item.text)?;
            Some(Item {
                path,
                text,
                ..*item
            })
        };
        let answer = |answer: &String| Some(rewrite(ANSWER, answer)?.1);
        Self {
            items: self.items.iter().filter_map(item).collect(),
            answer: self.answer.as_ref().and_then(answer),
            time_zone: self.time_zone.clone(),
        }
    }

    pub fn has_answer(&self) -> bool {
        self.answer.is_some()
    }

    pub fn compare(&self, observed: &Observed) -> Vec<Mismatch> {
        let matcher = Matcher::of(observed, &self.time_zone);
        let mut left: BTreeMap<&str, &Item> = observed
            .outcome
            .items
            .values()
            .map(|item| (&*item.path, item))
            .collect();
        let named: Vec<_> = self
            .items
            .iter()
            .map(|item| left.remove(&*item.path))
            .collect();
        let mut mismatches = Vec::new();
        for (expected, named) in self.items.iter().zip(named) {
            match named.or_else(|| take_fitting(expected, &mut left, &matcher)) {
                Some(actual) => {
                    let fits_closed = || {
                        let is_old = expected.form != Form::Document;
                        let closed = is_old.then(|| observed.outcome.with_documents_closed(actual));
                        closed
                            .flatten()
                            .is_some_and(|it| differences(expected, &it, &matcher).is_none())
                    };
                    mismatches
                        .extend(differences(expected, actual, &matcher).filter(|_| !fits_closed()));
                }
                None => mismatches.push(missing(expected)),
            }
        }
        mismatches.extend(left.into_values().map(stray));
        if let Some(expected) = &self.answer {
            let actual = answer(observed).unwrap_or_default();
            if !matcher.fits(expected, &actual) {
                let shown = resolved(expected, &actual, &matcher);
                mismatches.push(
                    Mismatch::new(ANSWER, "the printed answer differs").between(&shown, &actual),
                );
            }
        }
        mismatches
    }
}

/// The item that a masked path means. Of several, one with the right content.
fn take_fitting<'a>(
    expected: &Item,
    left: &mut BTreeMap<&str, &'a Item>,
    matcher: &Matcher,
) -> Option<&'a Item> {
    let (start, _) = expected.path.split_once(text::OPEN)?;
    let near = left
        .range::<str, _>((Bound::Included(start), Bound::Unbounded))
        .map(|(_, item)| *item);
    let mut fitting = near
        .take_while(|item| item.path.starts_with(start))
        .filter(|item| matcher.fits(&expected.path, &item.path));
    let first = fitting.next()?;
    let best = std::iter::once(first)
        .chain(fitting)
        .find(|item| matcher.fits(&expected.text, &item.text));
    left.remove(&*best.unwrap_or(first).path)
}

fn differences(expected: &Item, actual: &Item, matcher: &Matcher) -> Option<Mismatch> {
    let mut faults = Vec::new();
    let shown = (!matcher.fits(&expected.text, &actual.text))
        .then(|| resolved(&expected.text, &actual.text, matcher));
    match (&shown, expected.form) {
        // Random bytes are text or not by chance.
        (None, _) if mask::random::is_mask(&expected.text) => {}
        _ if expected.form != actual.form => {
            faults.push(format!(
                "is {}, but should be {}",
                actual.form.noun(),
                expected.form.noun()
            ));
        }
        (None, _) => {}
        (Some(_), Form::Link) => faults.push("points elsewhere".into()),
        (Some(shown), Form::Archive | Form::Document | Form::Git | Form::Sqlite) => {
            faults.push(differing_parts(shown, &actual.text))
        }
        (Some(_), _) => faults.push("the content differs".into()),
    }
    if let Some((wanted, found)) = expected
        .mode
        .zip(actual.mode)
        .filter(|(wanted, found)| wanted != found)
    {
        faults.push(format!(
            "has mode {found:03o}, but should have {wanted:03o}"
        ));
    }
    let shown = shown.as_ref().unwrap_or(&actual.text);
    (!faults.is_empty())
        .then(|| Mismatch::new(&actual.path, faults.join("; ")).between(shown, &actual.text))
}

/// `pattern`, with each masked line that has a match in `actual` replaced by it, so that a diff shows only faults.
pub(crate) fn resolved(pattern: &str, actual: &str, matcher: &Matcher) -> String {
    const NEARBY: usize = 20;
    let lines: Vec<_> = actual.split('\n').collect();
    let resolve = |(index, wanted): (usize, _)| {
        let mut nearby = (0..NEARBY)
            .flat_map(|away| [index + away, index.wrapping_sub(away)])
            .filter_map(|at| lines.get(at));
        nearby
            .find(|line| matcher.fits_line(wanted, line))
            .map_or(wanted, |line| *line)
    };
    pattern
        .split('\n')
        .enumerate()
        .map(resolve)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Names the members, commits or tables in which two structured texts differ.
fn differing_parts(expected: &str, actual: &str) -> String {
    const MOST_NAMED: usize = 3;
    fn parts(text: &str) -> BTreeMap<&str, Vec<&str>> {
        let lines: Vec<_> = text.lines().collect();
        lines
            .chunk_by(|_, next| next.starts_with(' '))
            .map(|part| (part[0], part.into()))
            .collect()
    }
    let (expected, actual) = (parts(expected), parts(actual));
    let lost = expected
        .iter()
        .filter_map(|(name, content)| match actual.get(name) {
            None => Some(format!("lacks {name}")),
            Some(other) => (other != content).then(|| format!("differs in {name}")),
        });
    let gained = actual
        .keys()
        .filter(|name| !expected.contains_key(*name))
        .map(|name| format!("has an extra {name}"));
    let mut all: Vec<_> = lost.chain(gained).collect();
    // Other words mostly bring another layout with them.
    let layout = format!("differs in {LAYOUT}");
    match &mut all[..] {
        [only] if *only == layout => {
            *only += " alone, such as its fonts or widths; another version of the program that writes it can do that"
        }
        _ => all.retain(|part| *part != layout),
    }
    if all.len() > MOST_NAMED {
        all[MOST_NAMED] = format!("and {} more", all.len() - MOST_NAMED);
        all.truncate(MOST_NAMED + 1);
    }
    if all.is_empty() {
        "the content differs".into()
    } else {
        all.join("; ")
    }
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
