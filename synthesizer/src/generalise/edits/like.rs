//! The same edit in several files is one edit of all files like them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use verifier::replay::Location;

use super::document::{Document, Place};
use super::tokens::Shape;
use super::{Edit, File};
use crate::Result;
use crate::evidence::{in_git, in_workspace};
use crate::generalise::Author;

/// Fewer files with different names may be alike by chance.
const MANY: usize = 3;

/// An edit of each file in `folder` that has one of `names` and the edit's place.
pub(super) struct Like {
    pub(super) folder: Location,
    pub(super) names: BTreeSet<String>,
    pub(super) edit: Edit,
}

impl Author<'_> {
    /// Takes the edits that several of `files` share out of them. With `is_searched`, a command found the files.
    pub(super) fn take_like_edits(
        &self,
        files: &mut [(&File, Vec<Edit>)],
        is_searched: bool,
    ) -> Result<Vec<Like>> {
        type Member = (usize, usize);
        let mut groups: BTreeMap<(Place, &str, &str), Vec<Member>> = BTreeMap::new();
        for (number, (_, edits)) in files.iter().enumerate() {
            for (at, edit) in edits.iter().enumerate() {
                if let Edit::Set {
                    place, old, new, ..
                } = edit
                {
                    let anywhere = Place {
                        sections: Vec::new(),
                        ..place.clone()
                    };
                    groups
                        .entry((anywhere, old, &new.text))
                        .or_default()
                        .push((number, at));
                }
            }
        }
        let (mut likes, mut taken) = (Vec::new(), BTreeSet::<Member>::new());
        for members in groups.values() {
            let own: Vec<(&File, &Edit)> = members
                .iter()
                .map(|&(number, at)| (files[number].0, &files[number].1[at]))
                .collect();
            if let Some(like) = self.like(&own, is_searched)? {
                likes.push(like);
                taken.extend(members);
            }
        }
        for (number, (_, edits)) in files.iter_mut().enumerate() {
            let mut at = 0..;
            edits.retain(|_| at.next().is_some_and(|at| !taken.contains(&(number, at))));
        }
        Ok(likes)
    }

    fn like(&self, members: &[(&File, &Edit)], is_searched: bool) -> Result<Option<Like>> {
        let edited: BTreeMap<&Location, &File> =
            members.iter().map(|(file, _)| (&file.at, *file)).collect();
        let name = |path: &Path| {
            path.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let own_names: BTreeSet<String> = edited.keys().map(|at| name(at.path())).collect();
        // No two files hold the same checksum by chance.
        let is_pinned =
            matches!(members[0].1, Edit::Set { place, .. } if place.shape == Shape::Hash);
        let is_pair = edited.len() > 1 && (own_names.len() == 1 || is_pinned);
        let is_many = is_searched || edited.len() >= MANY || is_pair;
        let is_local = edited.keys().all(|at| matches!(at, Location::Workspace(_)));
        let (
            Edit::Set {
                place, old, new, ..
            },
            true,
        ) = (members[0].1, is_many && is_local)
        else {
            return Ok(None);
        };
        let by_ending = |name: &str| {
            name.rsplit_once('.')
                .map(|(_, ending)| format!("*.{ending}"))
        };
        let is_one_name = own_names.len() == 1 && edited.len() > 1;
        let pattern = |name: &str| {
            by_ending(name)
                .filter(|_| !is_one_name)
                .unwrap_or(name.to_owned())
        };
        let names: BTreeSet<String> = own_names.iter().map(|name| pattern(name)).collect();
        let mut place = place.clone();
        if members
            .iter()
            .any(|(_, edit)| edit.sections() != place.sections)
        {
            place.sections.clear();
        }
        // The place must have nothing in the edited files that the person left alone.
        let is_swapped = |file: &File, spot| {
            file.changes
                .swaps
                .iter()
                .any(|it| it.spot == spot && it.new == new.text)
        };
        if !edited.values().all(|file| {
            file.old
                .find(&place)
                .into_iter()
                .all(|spot| is_swapped(file, spot))
        }) {
            return Ok(None);
        }
        let mut unedited: Vec<(PathBuf, String)> = Vec::new();
        for (path, entry) in self
            .start
            .iter()
            .filter(|(path, _)| !in_git(path.as_path()))
        {
            let own = name(path.as_path());
            if names.contains(&pattern(&own)) && !edited.contains_key(&in_workspace(path)) {
                let text = self
                    .text(Some(entry))?
                    .filter(|text| text.contains(&place.lead.text));
                let document = Document::new(&own, &text.unwrap_or_default());
                let tokens = document
                    .find(&place)
                    .into_iter()
                    .map(|spot| document.token(&spot).to_owned());
                unedited.extend(
                    tokens
                        .filter(|token| *token != new.text)
                        .map(|token| (path.as_path().to_owned(), token)),
                );
            }
        }
        let first = members[0].0.at.path();
        let shared = first
            .ancestors()
            .skip(1)
            .find(|folder| edited.keys().all(|at| at.path().starts_with(folder)));
        let mut folder = shared
            .filter(|_| !unedited.is_empty())
            .unwrap_or(Path::new(""))
            .to_owned();
        if unedited.iter().any(|(path, _)| path.starts_with(&folder)) {
            // What told the edited files from the others must then be their old value.
            if unedited.iter().any(|(_, token)| token == old) || !self.spellings().has(old) {
                return Ok(None);
            }
            (folder, place.shape) = (PathBuf::new(), Shape::Exactly(old.clone()));
        }
        let edit = Edit::Set {
            place,
            is_every: true,
            old: old.clone(),
            new: new.clone(),
        };
        Ok(Some(Like {
            folder: Location::Workspace(folder),
            names,
            edit,
        }))
    }
}
