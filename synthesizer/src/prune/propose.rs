//! Which steps the outcome seems to depend on, going by the recorded changes and the parsed commands.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use recorder::Recording;
use snapshot::Entry;

use super::search::Steps;
use crate::action::{Action, in_git, was_written};
use crate::programs::Role;

struct Write<'a> {
    action: usize,
    before: Option<&'a Entry>,
    after: Option<&'a Entry>,
}

/// Who wrote each path, among some of the actions.
pub(super) struct History<'a> {
    actions: &'a [Action],
    among: &'a Steps,
    workspace: &'a Path,
    writes: BTreeMap<PathBuf, Vec<Write<'a>>>,
}

impl<'a> History<'a> {
    pub(super) fn new(actions: &'a [Action], among: &'a Steps, recording: &'a Recording) -> Self {
        let mut writes: BTreeMap<PathBuf, Vec<Write>> = BTreeMap::new();
        for (&at, action) in among.iter().map(|at| (at, &actions[*at])) {
            let inside = action.changes.iter().filter(|change| !is_bookkeeping(&change.path));
            let inside =
                inside.map(|change| (recording.workspace.join(change.path.as_path()), &change.before, &change.after));
            let outside = action.outside.iter().filter(|file| was_written(file));
            for (path, before, after) in
                inside.chain(outside.map(|file| (file.path.clone(), &file.before, &file.after)))
            {
                writes.entry(path).or_default().push(Write {
                    action: at,
                    before: before.as_ref(),
                    after: after.as_ref(),
                });
            }
        }
        Self { actions, among, workspace: &recording.workspace, writes }
    }

    /// The action that left `path` as it was before action `at`, unless that is how it began.
    fn writer(&self, path: &Path, at: usize) -> Option<usize> {
        let writes = self.writes.get(path)?;
        let last = writes[..writes.partition_point(|write| write.action < at)].last()?;
        (last.after != writes[0].before || !path.starts_with(self.workspace)).then_some(last.action)
    }

    /// The last writer of each path for which `counts` holds.
    pub(super) fn last_writers(&self, counts: impl Fn(&Path) -> bool) -> Steps {
        self.writes.keys().filter(|path| counts(path)).filter_map(|path| self.writer(path, usize::MAX)).collect()
    }

    /// `roots`, and all that they depend on.
    pub(super) fn closure(&self, roots: Steps) -> Steps {
        let (mut found, mut queue) = (Steps::new(), Vec::from_iter(roots));
        while !queue.is_empty() {
            while let Some(at) = queue.pop() {
                if found.insert(at) {
                    queue.extend(self.files_for(at).into_iter().chain(self.settings_for(at)));
                }
            }
            queue.extend(&self.moves_for(&found) - &found);
        }
        found
    }

    /// What action `at` reads that the outcome does not show: its folder, settings, and files that are later gone.
    pub(super) fn inputs_of(&self, at: usize) -> Steps {
        let is_input = |writer: &usize| {
            let written = self.writes.iter().filter(|(_, writes)| writes.iter().any(|write| write.action == *writer));
            written.into_iter().any(|(path, _)| {
                let is_own = self.writes[path].iter().any(|write| write.action == at);
                !is_own && self.writer(path, usize::MAX) != Some(*writer)
            })
        };
        let files = self.closure(self.files_for(at).into_iter().filter(is_input).collect());
        let moves = self.moves_for(&[at].into());
        &(&files | &moves) | &self.closure(self.settings_for(at))
    }

    fn files_for(&self, at: usize) -> Steps {
        let action = &self.actions[at];
        let changed: Vec<PathBuf> =
            action.changes.iter().map(|change| self.workspace.join(change.path.as_path())).collect();
        let mut read: BTreeSet<&Path> = changed.iter().chain(&action.named).flat_map(|path| path.ancestors()).collect();
        for path in action
            .named
            .iter()
            .filter(|path| !action.moves() && !self.workspace.starts_with(path) || action.is_stood_in())
        {
            let pattern = path.to_string_lossy();
            if pattern.contains(['*', '?']) {
                let glob =
                    GlobBuilder::new(&pattern).literal_separator(true).build().map(|glob| glob.compile_matcher());
                read.extend(
                    glob.iter()
                        .flat_map(|glob| self.writes.keys().filter(|known| glob.is_match(known)))
                        .map(PathBuf::as_path),
                );
            } else {
                let below = self.writes.range(path.clone()..).map(|(known, _)| known.as_path());
                read.extend(below.take_while(|known| known.starts_with(path)));
            }
        }
        read.into_iter()
            .filter(|path| !action.overwrites.contains(*path))
            .filter_map(|path| self.writer(path, at))
            .collect()
    }

    /// The last setter of each name that it uses, and of each that a program could read unseen.
    fn settings_for(&self, at: usize) -> Steps {
        let parsed = &self.actions[at].line.parsed;
        let mut wanted: BTreeSet<&str> =
            parsed.uses.iter().map(String::as_str).chain(parsed.calls.iter().map(|call| call.program())).collect();
        let runs_programs = self.actions[at].role >= Role::Check || self.actions[at].is_stood_in();
        let (mut settled, mut found) = (BTreeSet::new(), Steps::new());
        for (&earlier, action) in self.among.range(..at).rev().map(|at| (at, &self.actions[*at])) {
            let sets = &action.line.parsed.sets;
            let program = action.line.parsed.running().next().map_or("", |call| call.program());
            let exported = runs_programs && program == "export" && sets.iter().any(|name| !settled.contains(name));
            let option = action.role == Role::Setting && sets.is_empty() && !action.moves() && program != "cd";
            if exported || option || sets.iter().any(|name| wanted.contains(name.as_str()) && !settled.contains(name)) {
                found.insert(earlier);
                // A function's body reads its variables when it is called.
                wanted.extend(action.line.parsed.uses.iter().map(String::as_str));
                settled.extend(sets);
            }
        }
        found
    }

    /// The changes of folder that lead each of `found` to where it ran, without the round trips.
    fn moves_for(&self, found: &Steps) -> Steps {
        let (mut moves, mut pending) = (Steps::new(), Vec::<usize>::new());
        for (&at, action) in self.among.iter().map(|at| (at, &self.actions[*at])) {
            if found.contains(&at) {
                moves.extend(pending.drain(..));
            } else if action.moves() {
                match pending.iter().position(|&earlier| self.actions[earlier].cwd == action.ends_in) {
                    Some(start) => pending.truncate(start),
                    None => pending.push(at),
                }
            }
        }
        moves
    }

    /// Runs of actions after which a path is as it was before them.
    pub(super) fn round_trips(&self) -> Vec<Steps> {
        let mut groups = BTreeSet::new();
        for writes in self.writes.values() {
            for (end, last) in writes.iter().enumerate() {
                if let Some(start) = writes[..end].iter().rposition(|first| first.before == last.after) {
                    groups.insert(writes[start..=end].iter().map(|write| write.action).collect());
                }
            }
        }
        let movers: Vec<usize> = self.among.iter().copied().filter(|&at| self.actions[at].moves()).collect();
        for (end, &last) in movers.iter().enumerate() {
            if let Some(start) =
                movers[..end].iter().rposition(|&first| self.actions[first].cwd == self.actions[last].ends_in)
            {
                groups.insert(movers[start..=end].iter().copied().collect());
            }
        }
        groups.into_iter().collect()
    }
}

/// What git keeps that says nothing about the repository's state.
fn is_bookkeeping(path: &snapshot::RelPath) -> bool {
    let mut inside = path.as_path().iter().skip_while(|name| *name != ".git").skip(1);
    in_git(path)
        && inside.next().is_some_and(|name| !["refs", "HEAD", "index", "config"].iter().any(|own| name == *own))
}
