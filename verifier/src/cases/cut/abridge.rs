//! Shortens a long file that the task edits to the lines around the edits.
//!
//! The same lines go from the start state, from the expected result and from what a stand-in supplies, so the result
//! still comes from the recording.

use std::collections::{BTreeMap, BTreeSet};

use similar::{DiffOp, DiffTag};
use snapshot::{Change, Entry, RelPath};

use super::Cutter;
use super::choice::{Choice, Part, Place};
use super::whole::WholeCase;
use crate::Result;
use crate::cases::{Case, Rule, diff};
use crate::outcome::{Form, text};

/// A file of no more bytes than this is carried whole.
const SHORT: u64 = 6000;
/// The lines that stay at each end of the file, and on each side of an edit.
const CONTEXT: usize = 12;
/// Of the other lines that a script may look for, this many stay.
const MOST_LANDMARKS: usize = 30;

/// One case's version of a long file, and which of its lines stay.
pub(super) struct Abridged {
    /// As an expected result spells it.
    text: String,
    stays: Vec<bool>,
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn operations(old: &str, new: &str) -> Vec<DiffOp> {
    diff::operations(&lines(old), &lines(new))
}

impl Abridged {
    /// `later` are the texts that the file comes to have. `is_landmark` picks lines that a script may look for.
    fn new(text: String, later: &[String], is_landmark: impl Fn(&str) -> bool) -> Self {
        let count = lines(&text).len();
        let edits = later.iter().flat_map(|later| operations(&text, later));
        let edits = edits
            .filter(|edit| edit.tag() != DiffTag::Equal)
            .map(|edit| edit.old_range());
        let mut stays = vec![false; count];
        for edit in edits.chain([0..0, count..count]) {
            stays[edit.start.saturating_sub(CONTEXT)..count.min(edit.end + CONTEXT)].fill(true);
        }
        let landmarks = stays
            .iter_mut()
            .zip(lines(&text))
            .filter(|(stays, line)| !**stays && is_landmark(line));
        landmarks
            .take(MOST_LANDMARKS)
            .for_each(|(stays, _)| *stays = true);
        Self { text, stays }
    }

    /// Also keeps what `other`, another version of the file, does.
    fn keep_as(&mut self, other: &Self) {
        for operation in operations(&other.text, &self.text) {
            let (theirs, own) = (
                &other.stays[operation.old_range()],
                &mut self.stays[operation.new_range()],
            );
            if theirs.len() == own.len() {
                own.iter_mut()
                    .zip(theirs)
                    .for_each(|(own, theirs)| *own |= theirs);
            } else if theirs.is_empty() || theirs.contains(&true) {
                own.fill(true);
            }
        }
    }

    fn times_dropped(&self, text: &str) -> usize {
        let dropped = lines(&self.text)
            .into_iter()
            .zip(&self.stays)
            .filter(|(_, stays)| !**stays);
        dropped.map(|(line, _)| line.matches(text).count()).sum()
    }

    /// `version` without the lines that it shares with this one and that do not stay.
    fn shorten(&self, version: &str) -> String {
        let (version_lines, mut short) = (lines(version), String::new());
        for operation in operations(&self.text, version) {
            let stays = |at: usize| {
                operation.tag() != DiffTag::Equal || self.stays[operation.old_range().start + at]
            };
            let own = version_lines[operation.new_range()].iter().enumerate();
            short.extend(own.filter(|(at, _)| stays(*at)).map(|(_, line)| *line));
        }
        short
    }
}

impl Cutter<'_> {
    /// For each case, its version of each long file that any case edits.
    pub(super) fn find_abridged(&self) -> Result<Vec<BTreeMap<RelPath, Abridged>>> {
        let is_long = |change: &&Change| {
            change.before.as_ref().is_some_and(|old| old.size() > SHORT)
                && change.after.as_ref().is_some_and(Entry::is_file)
        };
        let edited = self
            .cases
            .iter()
            .flat_map(|case| &case.run.changes)
            .filter(is_long);
        let edited: BTreeSet<_> = edited
            .map(|change| Place::in_workspace(&change.path))
            .collect();
        let mut all = Vec::from_iter(
            self.cases
                .iter()
                .map(|_| BTreeMap::<RelPath, Abridged>::new()),
        );
        for place in edited.iter().filter(|place| !place.is_history()) {
            let versions = self.cases.iter().map(|case| self.abridged(case, place));
            let mut versions = versions.collect::<Result<Vec<_>>>()?;
            let [first, others @ ..] = &mut versions[..] else {
                continue;
            };
            // So the versions differ as little as they did, and a case that edits nothing has what the first one needs.
            let alike = others.iter_mut().filter(|_| !first.text.is_empty());
            alike.for_each(|other| other.keep_as(first));
            if first.stays.iter().filter(|stays| **stays).count() * 2 <= first.stays.len() {
                let versions = all
                    .iter_mut()
                    .zip(versions)
                    .filter(|(_, version)| !version.text.is_empty());
                versions.for_each(|(files, version)| _ = files.insert(place.path.clone(), version));
            }
        }
        Ok(all)
    }

    fn abridged(&self, whole: &WholeCase, place: &Place) -> Result<Abridged> {
        let mut case = whole.case.clone();
        let supplied = case.stand_ins.iter().flat_map(|step| &step.files);
        let changes = whole
            .run
            .changes
            .iter()
            .chain(supplied)
            .filter(|change| change.path == place.path);
        let mut later = changes
            .map(|change| self.text_of(change.after.as_ref()))
            .collect::<Result<Vec<_>>>()?;
        later.extend(expected_text(&mut case, &place.path).cloned());
        let values = || {
            whole
                .case
                .args
                .iter()
                .filter(|word| !word.starts_with('-') && word.len() > 2)
        };
        let ruled = |line: &str| {
            whole.case.rules.iter().any(|rule| match rule {
                Rule::Keeps { text, .. } | Rule::Follows { after: text, .. } => line.contains(text),
                _ => false,
            })
        };
        let is_landmark = |line: &str| {
            let words = line.trim_matches(|c: char| !c.is_alphanumeric());
            ruled(line)
                || values().any(|value| line.contains(value))
                || words.len() > 3 && self.tokens.own_scripts().contains(words)
        };
        Ok(Abridged::new(
            self.text_of(whole.start().get(place))?,
            &later,
            is_landmark,
        ))
    }

    /// Shortens the long files of `case`, which is made from `whole`, unless `choice` wants them whole.
    pub(super) fn abridge(
        &self,
        case: &mut Case,
        whole: &WholeCase,
        choice: &Choice,
    ) -> Result<()> {
        for (path, abridged) in whole
            .abridged
            .iter()
            .filter(|(path, _)| is_abridged(path, choice))
        {
            for rule in &mut case.rules {
                if let Rule::AtMost {
                    path: ruled,
                    text,
                    times,
                } = rule
                    && *ruled == text::escape_name(path.as_path())
                {
                    *times = times.saturating_sub(abridged.times_dropped(text));
                }
            }
            if let Some(expected) = expected_text(case, path) {
                *expected = abridged.shorten(expected);
            }
            let supplied = case.stand_ins.iter_mut().flat_map(|step| &mut step.files);
            let supplied = supplied
                .filter(|change| change.path == *path)
                .flat_map(|change| &mut change.after);
            for entry in case
                .start
                .iter_mut()
                .filter_map(|start| start.get_mut(path))
                .chain(supplied)
            {
                let short = abridged.shorten(&self.text_of(Some(entry))?);
                *entry = self.with_content(entry, &text::unescape(&short))?;
            }
        }
        Ok(())
    }
}

/// Whether `choice` shortens the file at `path`, if that is a long one. A real history has the whole.
pub(super) fn is_abridged(path: &RelPath, choice: &Choice) -> bool {
    choice.real_git.is_none() && !choice.has(&Part::AllLines(path.clone()))
}

fn expected_text<'a>(case: &'a mut Case, path: &RelPath) -> Option<&'a mut String> {
    let (path, mut items) = (
        text::escape_name(path.as_path()),
        case.expected.iter_mut().flat_map(|it| &mut it.items),
    );
    items
        .find(|item| item.path == path && item.form == Form::Text)
        .map(|item| &mut item.text)
}
