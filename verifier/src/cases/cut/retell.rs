//! Makes up a history that has, of the real one, only the chosen parts.

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::{Captures, Regex};
use snapshot::Tree;

use super::Cutter;
use super::choice::{Choice, Part, Place};
use super::repository::{RealCommit, Repository};
use super::whole::WholeCase;
use crate::cases::made_up::{Commit, History, status_of};
use crate::outcome::{Expected, Form, OLD_COMMIT};

/// A case that has more new refs than this has the user's own, under other names.
const MOST_NEW_REFS: usize = 3;

/// A made-up history, and the real commit that each of its own stands for.
pub(super) struct Retold<'a> {
    pub(super) history: History,
    real: Vec<&'a RealCommit>,
}

impl Cutter<'_> {
    /// The tags and branches that a case has beyond the first one's, as next time has last time's tag.
    pub(super) fn newer_history(&self, case: &WholeCase) -> Vec<Part> {
        let Some((own, first)) = self.repository(case).zip(self.repository(&self.cases[0])) else {
            return Vec::new();
        };
        let known: std::collections::BTreeSet<_> = first.refs().collect();
        let new: Vec<_> = own
            .refs()
            .filter(|name| !known.contains(name))
            .cloned()
            .map(Part::Ref)
            .collect();
        if new.len() <= MOST_NEW_REFS {
            new
        } else {
            Vec::new()
        }
    }
}

impl<'a> Retold<'a> {
    /// `tree` is the cut workspace. A commit that `expected` names is there too.
    pub(super) fn of(
        repository: &'a Repository,
        choice: &Choice,
        tree: &Tree,
        expected: Option<&Expected>,
    ) -> Self {
        let results = expected.into_iter().flat_map(|expected| &expected.items);
        let results: Vec<_> = results.filter(|item| item.form == Form::Git).collect();
        let (mut commits, mut real) = (Vec::new(), Vec::new());
        for (number, commit) in (1..).zip(&repository.commits) {
            let refs = commit
                .refs
                .iter()
                .filter(|(name, _)| choice.has(&Part::Ref(name.clone())));
            let is_told = commit
                .second
                .is_some_and(|second| choice.has(&Part::Message(second)));
            let is_named = results.iter().any(|item| {
                item.text
                    .contains(commit.id.get(..12).unwrap_or(&commit.id))
            });
            let is_head = number == repository.commits.len();
            let mut retold = Commit {
                message: if is_head {
                    "Start".into()
                } else {
                    format!("Earlier work {}", commits.len() + 1)
                },
                refs: refs
                    .map(|(name, note)| (name.clone(), note.as_ref().map(|_| "A tag".into())))
                    .collect(),
                ..Commit::default()
            };
            if is_told {
                retold.message.clone_from(&commit.message);
                retold.date = commit
                    .second
                    .and_then(|second| Timestamp::from_second(second).ok());
                retold.author = choice.has(&Part::Authors).then(|| commit.author.clone());
                retold.is_merge = commit.is_merge;
            }
            if is_head || is_told || is_named || !retold.refs.is_empty() {
                commits.push(retold);
                real.push(commit);
            }
        }
        let present = tree
            .keys()
            .filter_map(|path| status_of(&repository.status, path));
        let deleted = repository.status.iter().filter(|(path, status)| {
            status.contains('D') && choice.has(&Part::Name(Place::in_workspace(path)))
        });
        let settings = repository.settings.iter();
        let history = History {
            branch: repository.branch.clone(),
            commits,
            status: present
                .chain(deleted)
                .map(|(path, status)| (path.clone(), status.clone()))
                .collect(),
            settings: settings
                .filter(|(name, _)| choice.has(&Part::Setting(name.clone())))
                .cloned()
                .collect(),
        };
        Self { history, real }
    }

    /// `text` of an expected result, with the made-up commits in place of the real ones. `ids` are theirs.
    /// An id that the file had `before`, or that an argument gives, is just text.
    pub(super) fn rename_commits(&self, text: &str, before: &str, ids: &[String]) -> String {
        static COMMIT: LazyLock<Regex> = LazyLock::new(|| {
            let described = format!(r#"{OLD_COMMIT} (?<old>.+?) "(?<subject>.*)""#);
            Regex::new(&format!(r"{described}|(?-u:\b)[0-9a-f]{{7,40}}(?-u:\b)"))
                .expect("a valid pattern")
        });
        let with_id = |id: &str| {
            self.real
                .iter()
                .position(|commit| commit.id.starts_with(id))
        };
        let subject = |at: usize| {
            self.history.commits[at]
                .message
                .lines()
                .next()
                .unwrap_or_default()
        };
        let rename = |found: &Captures| {
            let Some(old) = found.name("old") else {
                let at = with_id(&found[0]).filter(|_| !before.contains(&found[0]));
                return at.map_or(found[0].to_owned(), |at| {
                    ids[at][..found[0].len()].to_owned()
                });
            };
            // Its id may be masked, or be that of an earlier made-up history.
            let by_subject = || (0..ids.len()).rfind(|at| subject(*at) == &found["subject"]);
            match with_id(old.as_str())
                .or_else(by_subject)
                .or(ids.len().checked_sub(1))
            {
                Some(at) => format!("{OLD_COMMIT} {:.12} \"{}\"", ids[at], subject(at)),
                None => found[0].to_owned(),
            }
        };
        COMMIT.replace_all(text, rename).into_owned()
    }
}
