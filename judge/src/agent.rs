//! What stands in for the agent, and for the steps that a replay must not run.

use std::path::Path;

use pruner::evidence::{in_workspace, text_of};
use snapshot::{Change, Entry, RelPath};
use verifier::cases::{StandIn, StandInKind};
use verifier::outcome::rewrite_plain;

use crate::Result;
use crate::edits::{Writer, name_of};
use crate::facts::{Facts, file_changes};
use crate::fresh::Values;
use crate::renaming::Renaming;

impl Facts<'_> {
    /// The agent's answer to `task`: those of `changes` that it names, with the occasion's swaps. If it names none, the
    /// agent does all that was done by hand.
    pub(crate) fn hand_over(
        &self,
        turn: usize,
        task: &str,
        changes: &[Change],
        renaming: &Renaming,
    ) -> Result<StandIn> {
        let spelled = |path: &RelPath| {
            self.program
                .roots
                .spell(&in_workspace(&renaming.path(path)))
        };
        let is_file = |change: &&Change| !change.after.as_ref().is_some_and(Entry::is_dir);
        let files: Vec<&Change> = file_changes(changes).filter(is_file).collect();
        let known: Vec<String> = files.iter().map(|it| spelled(&it.path)).collect();
        let is_named = |change: &&&Change| {
            // The agent chooses a new file's name, so the task may give only its folder.
            let folder = change.path.parent().filter(|_| change.before.is_none());
            let folder = folder.as_ref().map(spelled);
            names(task, &spelled(&change.path))
                || folder.is_some_and(|it| names_open_file(task, &it, &change.path, &known))
        };
        let mut named: Vec<&Change> = files.iter().filter(is_named).copied().collect();
        if named.is_empty() {
            let is_by_hand = |change: &&Change| {
                let edit = self.edit(&name_of(&change.path));
                edit.is_some_and(|edit| edit.writer != Writer::Command && !edit.is_helper)
            };
            named = files.into_iter().filter(is_by_hand).collect();
        }
        let written = |change| self.renamed(change, renaming, true);
        Ok(StandIn {
            step: turn,
            kind: StandInKind::HandOver,
            title: task.lines().next().unwrap_or_default().to_owned(),
            files: named.into_iter().map(written).collect::<Result<_>>()?,
            ..StandIn::default()
        })
    }

    /// `recorded`, a stand-in for one of the script's steps, on an occasion with other `values`.
    pub(crate) fn stand_in(
        &self,
        recorded: &StandIn,
        values: &Values,
        is_recorded: bool,
    ) -> Result<StandIn> {
        let renaming = &values.renaming;
        // What an agent or a person writes follows the values. What comes from outside is only named by them.
        let is_written = matches!(recorded.kind, StandInKind::Agent | StandInKind::Interactive);
        let mut stand_in = recorded.clone();
        for change in &mut stand_in.files {
            *change = self.renamed(change, renaming, is_written)?;
        }
        for text in stand_in.variables.values_mut() {
            *text = renaming.text(text);
        }
        // The script may rightly work the other variables out anew.
        let is_given = |text: &String| self.given().any(|input| input.recorded == *text);
        stand_in
            .arguments
            .retain(|_, text| is_recorded || is_given(text));
        for text in stand_in.arguments.values_mut() {
            *text = rewrite_plain(text, |text| values.new_for(text).unwrap_or(text).to_owned());
        }
        Ok(stand_in)
    }

    fn renamed(&self, change: &Change, renaming: &Renaming, is_written: bool) -> Result<Change> {
        let store = self.example.store();
        let after = match (text_of(change.after.as_ref(), store)?, &change.after) {
            (Some(text), Some(Entry::File { mode, .. })) if is_written => {
                Some(store.file(renaming.text(&text).as_bytes(), *mode)?)
            }
            _ => change.after.clone(),
        };
        let (path, before) = (renaming.path(&change.path), None);
        Ok(Change {
            path,
            before,
            after,
        })
    }
}

fn is_in_path(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-/".contains(c)
}

/// What follows each place in `task` where a path begins with `start`.
fn rests<'a>(task: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    let begins = |at: usize| {
        !task[..at]
            .trim_end_matches("./")
            .ends_with(|c| is_in_path(c) || c == '.')
    };
    let places = task.match_indices(start).filter(move |(at, _)| begins(*at));
    places.map(|(at, start)| &task[at + start.len()..])
}

fn names(task: &str, path: &str) -> bool {
    rests(task, path).any(|rest| {
        !rest
            .strip_prefix('.')
            .unwrap_or(rest)
            .starts_with(is_in_path)
    })
}

/// Whether `task` names a file like `path` in `folder`, and leaves its name open: `notes/`, `notes/fix_*.md`, or
/// `notes/fix_TIME.md`, which is none of the `known` files.
fn names_open_file(task: &str, folder: &str, path: &RelPath, known: &[String]) -> bool {
    let start = format!("{folder}/");
    rests(task, &start).any(|rest| {
        let word = rest.split_whitespace().next().unwrap_or_default();
        let name = word.trim_end_matches(|c: char| !c.is_alphanumeric());
        let is_like = Path::new(name).extension() == path.as_path().extension()
            && !known.contains(&format!("{start}{name}"));
        !rest.starts_with(is_in_path)
            || (word.contains(['*', '<']) || is_like) && !word.contains('/')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_names_a_whole_path_or_an_open_folder() {
        let task =
            "Write docs/NEWS.md, ./a.txt. Add a file in notes/ and log/fix_*.md, db/TIME.md.";
        assert!(
            ["docs/NEWS.md", "a.txt"]
                .iter()
                .all(|path| names(task, path))
        );
        assert!(
            !["NEWS.md", "docs/NEWS"]
                .iter()
                .any(|path| names(task, path))
        );
        let (like, known) = (RelPath::new("any.md").unwrap(), ["docs/NEWS.md".to_owned()]);
        assert_eq!(
            ["notes", "log", "db", "docs"].map(|it| names_open_file(task, it, &like, &known)),
            [true, true, true, false]
        );
    }
}
