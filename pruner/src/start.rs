//! How things stood when the task began, as far as a script's guards must know: they may not refuse
//! that occasion.

use std::collections::{BTreeMap, BTreeSet};

use verifier::replay::{Job, Location};

use crate::evidence::{GIT_FOLDER, beside, parents};
use crate::shell::Line;
use crate::table::{Harm, Trait};
use crate::{Example, Program, Result, Step};

/// The harms from which a repository is guarded.
const GIT_HARMS: [Harm; 5] = [
    Harm::DiscardsChanges,
    Harm::DiscardsNamed,
    Harm::DiscardsUntracked,
    Harm::DiscardsIgnored,
    Harm::Publishes,
];

#[derive(Debug, Clone, Default)]
pub struct Start {
    /// Those of the paths that the steps name which were there.
    pub existing: BTreeSet<Location>,
    /// The repositories in which a step commits, publishes or discards, by their folder.
    pub repositories: BTreeMap<Location, Repository>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Repository {
    /// None if HEAD was detached.
    pub branch: Option<String>,
    pub has_unpushed: bool,
    /// Each change that git saw, with the two letters that `git status --porcelain` gives it.
    pub work: Vec<(String, Location)>,
}

impl Start {
    pub(crate) fn of(program: &Program, example: &Example) -> Result<Self> {
        let is_there = |at: &Location| example.at_start(at).is_some();
        let named = program.steps.iter().flat_map(|step| &step.evidence.named);
        let mut start = Self {
            existing: named.filter(|at| is_there(at)).cloned().collect(),
            ..Self::default()
        };
        let is_guarded = |step: &&Step| {
            step.has(Trait::Commits)
                || step
                    .known()
                    .any(|known| GIT_HARMS.iter().any(|harm| known.may(*harm)))
        };
        for step in program.steps.iter().filter(is_guarded) {
            let mut folders = possible_repositories(step, &program.roots).into_iter();
            let folder = folders.find(|folder| is_there(&git_folder(folder)));
            if let Some(folder) = folder.filter(|folder| !start.repositories.contains_key(folder)) {
                let word = program
                    .roots
                    .word_from(&folder, &program.roots.first_folder);
                let script = format!("cd {word} || exit\n{}", prompts::draft::ASK_REPOSITORY);
                let run = example.stage.run(&Job {
                    script,
                    ..example.suite.job()
                })?;
                let repository = Repository::read(&String::from_utf8_lossy(&run.stdout), &folder);
                start
                    .repositories
                    .extend(repository.map(|repository| (folder, repository)));
            }
        }
        Ok(start)
    }

    /// The repository that `step` works in, if it was there before the task.
    pub fn repository_of<C: AsRef<Line>>(
        &self,
        step: &Step<C>,
        roots: &crate::evidence::Roots,
    ) -> Option<(&Location, &Repository)> {
        let folders = possible_repositories(step, roots);
        folders
            .iter()
            .find_map(|folder| self.repositories.get_key_value(folder))
    }
}

pub fn git_folder(repository: &Location) -> Location {
    beside(repository, repository.path().join(GIT_FOLDER))
}

/// The folder of the repository whose own files `at` is among.
pub fn repository_holding(at: &Location) -> Option<Location> {
    let mut above = [at.clone()].into_iter().chain(parents(at));
    let git = above.find(|above| above.path().ends_with(GIT_FOLDER))?;
    Some(beside(at, git.path().parent()?))
}

/// The repository that `step` changed, or else each folder from its own upwards.
fn possible_repositories<C>(step: &Step<C>, roots: &crate::evidence::Roots) -> Vec<Location> {
    let mut changes = step.evidence.changes.iter();
    if let Some(changed) = changes.find_map(|change| repository_holding(&change.at)) {
        return vec![changed];
    }
    let folder = roots.locate(&step.evidence.cwd);
    let upwards = parents(&folder).chain([beside(&folder, "")]);
    [folder.clone()].into_iter().chain(upwards).collect()
}

impl Repository {
    /// From what [`prompts::draft::ASK_REPOSITORY`] prints.
    fn read(printed: &str, folder: &Location) -> Option<Self> {
        let mut fields = printed.split_terminator('\0');
        let (branch, unpushed) = (fields.next()?.trim(), fields.next()?.trim());
        let entry = |entry: &str| {
            let (state, path) = (entry.get(..2)?, entry.get(3..)?.trim_end_matches('/'));
            Some((state.to_owned(), beside(folder, folder.path().join(path))))
        };
        Some(Self {
            branch: branch.strip_prefix("refs/heads/").map(str::to_owned),
            has_unpushed: !unpushed.is_empty(),
            work: fields.filter_map(entry).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::at;

    #[test]
    fn a_repository_is_read_with_its_branch_and_its_work() {
        let read = Repository::read("refs/heads/fix/a\n\0\0 M a b\0?? new/\0", &at("sub"));
        let work = vec![
            (" M".to_owned(), at("sub/a b")),
            ("??".to_owned(), at("sub/new")),
        ];
        assert_eq!(
            read,
            Some(Repository {
                branch: Some("fix/a".to_owned()),
                has_unpushed: false,
                work
            })
        );
        assert_eq!(Repository::read("", &at("")), None);
    }
}
