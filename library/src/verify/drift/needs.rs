//! The assumptions that can be checked without running anything.

use std::path::Path;

use skill::manifest::{Input, StepKind};
use snapshot::{Change, Entry, RelPath};

use super::{Assumption, Drift, Subject};

impl Subject<'_> {
    /// Gives the inputs that the caller brings along each time, as the skill's cases have them.
    pub(super) fn check_needs(&self, drift: &mut Drift) -> Vec<Change> {
        let needs = &self.manifest.needs;
        for tool in needs.tools.iter().filter(|tool| !self.is_installed(tool)) {
            drift.breaks(
                Assumption::Tool,
                format!("the tool `{tool}` is not on PATH"),
            );
        }
        for name in needs
            .variables
            .iter()
            .filter(|name| std::env::var_os(name).is_none_or(|value| value.is_empty()))
        {
            drift.breaks(
                Assumption::Variable,
                format!("the variable {name} is not set"),
            );
        }
        if let Some(folder) = self
            .harness
            .suite()
            .subfolder
            .as_ref()
            .filter(|folder| self.is_gone(folder))
        {
            drift.breaks(Assumption::File, self.fate(folder));
            return Vec::new();
        }
        let is_in_home = |rest: &str| dirs::home_dir().is_some_and(|home| home.join(rest).exists());
        for file in needs.files.iter().filter(|file| {
            file.strip_prefix("~/")
                .is_some_and(|rest| !is_in_home(rest))
        }) {
            drift.breaks(Assumption::File, format!("{file} is gone"));
        }
        let named = |input: &Input| self.place(&input.recorded).filter(|_| is_path(input));
        let flagged: Vec<RelPath> = self.manifest.inputs.iter().filter_map(named).collect();
        let edits = self
            .manifest
            .steps
            .iter()
            .filter(|step| step.kind == StepKind::Edit);
        let fixed = needs
            .files
            .iter()
            .chain(edits.flat_map(|step| &step.writes))
            .filter_map(|path| self.place(path));
        let is_fixed = |path: &RelPath| !flagged.iter().any(|named| path.starts_with(named));
        let mut supplied = Vec::new();
        for path in fixed.filter(|path| is_fixed(path) && self.is_gone(path)) {
            match self.is_used_up(&path) {
                true => supplied.push(path),
                false => drift.breaks(Assumption::File, self.fate(&path)),
            }
        }
        for input in &self.manifest.inputs {
            let Some(path) = named(input).filter(|path| self.is_gone(path)) else {
                continue;
            };
            if input.default.is_some() && !self.is_used_up(&path) && self.was_part_of_project(&path)
            {
                drift.breaks(
                    Assumption::File,
                    format!("{}, and is the default of {}", self.fate(&path), input.flag),
                );
            } else {
                supplied.push(path);
            }
        }
        drift.notes.extend(
            supplied
                .iter()
                .map(|path| format!("{path} is not here, so the recorded one was used")),
        );
        let entries = supplied
            .iter()
            .flat_map(|path| snapshot::below(self.fixture(), path));
        entries
            .map(|(path, entry)| Change {
                path: path.clone(),
                before: None,
                after: Some(entry.clone()),
            })
            .collect()
    }

    /// What became of the files which these steps read in the recording, and which the project has
    /// lost.
    pub(super) fn lost_reads(
        &self,
        steps: &[skill::manifest::Step],
        supplied: &[Change],
    ) -> Vec<String> {
        let read = steps
            .iter()
            .flat_map(|step| &step.reads)
            .filter_map(|path| self.place(path));
        let is_lost = |path: &RelPath| {
            let is_supplied = supplied.iter().any(|change| change.path == *path);
            self.is_gone(path)
                && !is_supplied
                && !self.is_used_up(path)
                && self.was_part_of_project(path)
        };
        read.filter(is_lost).map(|path| self.fate(&path)).collect()
    }

    /// A project may bring its own tools, in a folder that the script puts on `PATH`.
    fn is_installed(&self, tool: &str) -> bool {
        let on_path = std::env::var_os("PATH").unwrap_or_default();
        let borrowed = self
            .project
            .stage
            .start()
            .borrowed
            .iter()
            .flat_map(|(_, real)| [real.join("bin"), real.join(".bin")]);
        let is_program =
            |entry: &Entry| matches!(entry, Entry::File { mode, .. } if mode & 0o100 != 0);
        std::env::split_paths(&on_path)
            .chain(borrowed)
            .any(|folder| folder.join(tool).is_file())
            || self
                .project
                .tree()
                .iter()
                .any(|(path, entry)| path.name() == tool && is_program(entry))
    }

    fn is_gone(&self, path: &RelPath) -> bool {
        self.fixture().contains_key(path) && self.project.top.join(path).symlink_metadata().is_err()
    }

    /// Whether the task itself deletes or moves it.
    fn is_used_up(&self, path: &RelPath) -> bool {
        let deleted = self.manifest.steps.iter().flat_map(|step| &step.deletes);
        deleted
            .filter_map(|deleted| self.place(deleted))
            .any(|deleted| path.starts_with(&deleted))
    }

    /// As opposed to a download or an export that only lay there for the recording.
    fn was_part_of_project(&self, path: &RelPath) -> bool {
        let commits = |repository: &crate::git::Repository| {
            repository.commits(&self.project.top.join(path), 1).ok()
        };
        let was_committed = self
            .project
            .repository
            .as_ref()
            .and_then(commits)
            .is_some_and(|found| !found.is_empty());
        was_committed || self.newcomers().any(|(_, entry)| self.is_copy(entry, path))
    }

    fn fate(&self, path: &RelPath) -> String {
        let copy = self
            .newcomers()
            .find(|(_, entry)| self.is_copy(entry, path));
        let namesakes: Vec<_> = self
            .newcomers()
            .filter(|(other, _)| other.name() == path.name())
            .collect();
        match (copy, &namesakes[..]) {
            (Some((other, _)), _) => format!("{path} has moved to {other}"),
            (None, [(other, _)]) => format!("{path} has moved, probably to {other}"),
            (None, _) => format!("{path} is gone"),
        }
    }

    fn is_copy(&self, entry: &Entry, of: &RelPath) -> bool {
        entry.size() > 0
            && self
                .fixture()
                .get(of)
                .is_some_and(|old| old.hash() == entry.hash())
    }

    /// What the project has and the cases' start state lacks, apart from git's files and skills'
    /// own.
    fn newcomers(&self) -> impl Iterator<Item = (&RelPath, &Entry)> {
        let tree = self.project.tree();
        let is_skill = move |folder: RelPath| {
            folder
                .join(skill::SKILL_FILE)
                .is_ok_and(|page| tree.contains_key(&page))
        };
        let is_own = move |path: &RelPath| {
            !path.as_path().starts_with(Path::new(".git")) && !path.parents().any(is_skill)
        };
        tree.iter()
            .filter(move |(path, _)| !self.fixture().contains_key(path) && is_own(path))
    }
}

pub(super) fn is_path(input: &Input) -> bool {
    ["file", "folder"].contains(&input.kind.as_str())
}
