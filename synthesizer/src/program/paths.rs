//! The paths that a program is about, in words that are still true next time.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use verifier::replay::Location;

use super::{Command, Program, Source, Step, Value};
use crate::evidence::{FileChange, parents};
use crate::shell::quote;

/// More outputs than this are given by their top folders.
const LISTED: usize = 8;

/// A date, a time or a version.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[0-9]{6,}|[0-9]+[-._]W?[0-9]+)(?:[-._:T][0-9]+\b|[-._:T][0-9]{2,})*")
        .expect("the pattern is valid")
});

impl Program {
    /// The word by which the script names `location` when it begins.
    pub(crate) fn word(&self, location: &Location) -> Command {
        self.with_holes(self.roots.word_from(location, &self.roots.first_folder))
    }

    /// The same for a spelled path in which each `*` is a wildcard.
    pub(crate) fn glob(&self, pattern: &str) -> Command {
        let pattern = if pattern.starts_with(['-', '*']) {
            format!("./{pattern}")
        } else {
            pattern.to_owned()
        };
        let parts = pattern.split('*').map(|part| {
            if part.is_empty() {
                String::new()
            } else {
                quote(part)
            }
        });
        self.with_holes(parts.collect::<Vec<_>>().join("*"))
    }

    /// A word for a path, with the holes that the steps have in the paths that they name.
    fn with_holes(&self, word: String) -> Command {
        let is_in_path = |value: &Value| {
            value.kind.is_path() || self.steps.iter().any(|step| self.is_in_path(value, step))
        };
        let is_in_word = |value: &Value| word.contains(&value.recorded) || value.kind.is_path();
        self.with_holes_for(word.clone(), |value| {
            is_in_word(value)
                && !matches!(value.source, Source::Printed { .. })
                && is_in_path(value)
        })
    }

    fn with_holes_for(&self, word: String, is_wanted: impl Fn(&Value) -> bool) -> Command {
        Command::with_holes(word, self.values.iter().filter(|value| is_wanted(value)))
    }

    /// Whether `step` has a hole for `value` in the name of a file that it uses.
    pub(crate) fn is_in_path(&self, value: &Value, step: &Step) -> bool {
        let touched = step
            .evidence
            .file_changes()
            .map(|change| &change.at)
            .chain(&step.effects.read);
        let is_named = touched
            .into_iter()
            .any(|at| value.edge().is_in(&self.roots.spell(at), &value.recorded));
        step.uses(&value.name) && is_named
    }

    pub(crate) fn value_for(&self, location: &Location) -> Option<&Value> {
        self.values
            .iter()
            .find(|value| value.location.as_ref() == Some(location))
    }

    /// The files that must be there and that no flag names, as they are spelled.
    pub(crate) fn fixed_files(&self) -> Vec<String> {
        let fixed = self
            .needs
            .files
            .iter()
            .filter(|at| self.word(at).holes.is_empty());
        fixed.map(|at| self.roots.spell(at)).collect()
    }

    /// Where the results are.
    pub(crate) fn outputs(&self) -> Vec<Location> {
        let mut changes = self.changes();
        changes.retain(|change| matches!(change.at, Location::Workspace(_) | Location::Home(_)));
        places(&changes, |at| {
            self.steps
                .iter()
                .any(|step| step.evidence.named.contains(at))
        })
    }

    /// `location` as it is spelled, with `*` for each date or version that no command spells out:
    /// `backup-*.tar.gz`.
    pub(crate) fn pattern(&self, location: &Location) -> String {
        let starred = |stamp: &Captures| {
            let is_typed = self
                .steps
                .iter()
                .any(|step| step.line().text.contains(&stamp[0]));
            if is_typed {
                stamp[0].to_owned()
            } else {
                "*".to_owned()
            }
        };
        let is_new = self
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes)
            .any(|change| change.at == *location && change.creates());
        let text = self.roots.spell(location);
        if is_new && !text.contains('*') {
            STAMP.replace_all(&text, starred).into_owned()
        } else {
            text
        }
    }
}

/// Each file of `changes` that a command names, and the folder of each that none does.
pub(crate) fn places(
    changes: &[FileChange],
    is_named: impl Fn(&Location) -> bool,
) -> Vec<Location> {
    let made = changes
        .iter()
        .filter(|change| change.after.is_some())
        .map(|change| &change.at);
    let folders: BTreeSet<Location> = made.clone().filter_map(|at| parents(at).next()).collect();
    let leaves = made.filter(|at| !folders.contains(at));
    let mut places: BTreeSet<Location> = leaves
        .map(|at| {
            parents(at)
                .next()
                .filter(|_| !is_named(at))
                .unwrap_or_else(|| at.clone())
        })
        .collect();
    if places.len() > LISTED {
        places = places
            .iter()
            .map(|at| parents(at).last().unwrap_or_else(|| at.clone()))
            .collect();
    }
    places
        .iter()
        .filter(|at| !parents(at).any(|parent| places.contains(&parent)))
        .take(LISTED)
        .cloned()
        .collect()
}
