//! Which skills a branch touched, and how.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skill::Files;
use skill::places::resolve;

use crate::behaviour::{self, Change};
use crate::git::Repository;
use crate::settings::FILE_NAME;
use crate::{Result, calls};

/// The work since the current branch left a ref, committed or not.
pub struct Branch {
    /// Each repository, with the commit at which its branch left the ref.
    forks: Vec<(Repository, String)>,
    touched: BTreeSet<PathBuf>,
}

impl Branch {
    /// For the repositories that hold `folders`.
    pub fn since(base: &str, folders: &[PathBuf]) -> Result<Self> {
        let mut branch = Self {
            forks: Vec::new(),
            touched: BTreeSet::new(),
        };
        for folder in folders {
            let repository = Repository::around(folder)?;
            if branch
                .forks
                .iter()
                .all(|(known, _)| known.top() != repository.top())
            {
                let commit = repository.fork_point(base)?;
                branch.touched.extend(repository.changed_since(&commit)?);
                branch.forks.push((repository, commit));
            }
        }
        Ok(branch)
    }

    /// Whether the branch touched the skill, or one that it calls, even by deleting that.
    pub fn affects(&self, skill: &Path) -> bool {
        let is_touched = |folder: &Path| self.touches(folder) || self.touches(&resolve(folder));
        is_touched(skill)
            || calls::reached_from(skill)
                .iter()
                .any(|callee| is_touched(callee))
    }

    /// Whether it touched the settings of the project that holds the skill.
    pub fn changes_rules_for(&self, skill: &Path) -> bool {
        skill
            .ancestors()
            .any(|above| self.touched.contains(&above.join(FILE_NAME)))
    }

    fn touches(&self, folder: &Path) -> bool {
        let inside = self
            .touched
            .range(folder.to_owned()..)
            .next()
            .is_some_and(|file| file.starts_with(folder));
        // Git names a changed submodule or link, and not what is below it.
        inside || folder.ancestors().any(|above| self.touched.contains(above))
    }

    /// What the branch changed in the skill's behaviour. Nothing, if that cannot be read.
    pub fn changes(&self, skill: &Path) -> Vec<Change> {
        let real = resolve(skill);
        let fork = self
            .forks
            .iter()
            .find(|(repository, _)| real.starts_with(repository.top()));
        let old = fork.and_then(|(repository, commit)| repository.files(commit, &real).ok());
        old.zip(Files::read(skill).ok())
            .map(|(old, new)| behaviour::changes(&old, &new))
            .unwrap_or_default()
    }
}
