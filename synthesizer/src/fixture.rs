//! Cuts the start state down to what the steps read, so that a skill carries nothing else of the user's.

use std::collections::{BTreeMap, BTreeSet};

use snapshot::{Entry, RelPath, Tree};
use verifier::replay::{Job, Location};

use crate::Result;
use crate::evidence::{GIT_FOLDER, in_git, parents};
use crate::example::Example;
use crate::judge::Judge;
use crate::program::{Program, Step};
use crate::script::Mode;
use crate::table::TABLE;

/// Empty stand-ins for this many other files of each folder show a delete that is too broad.
const BYSTANDERS: usize = 5;
/// This many of the last names in a folder that gets a new file stay, to tell what the next name would be.
const NEIGHBOURS: usize = 20;

/// The paths that the steps use.
#[derive(Default)]
struct Uses {
    read: BTreeSet<Location>,
    /// Only their names, sizes or times were looked at.
    examined: BTreeSet<Location>,
    listed: BTreeSet<Location>,
    /// All that lies below these counts as read.
    whole: BTreeSet<Location>,
    receiving: BTreeSet<Location>,
}

/// A judge whose example has the least start state that gives the outcome, and has all that `readers` read.
/// None if only the whole gives the outcome.
pub(crate) fn shrink<'a>(
    judge: &Judge<'a>,
    program: &Program,
    readers: &[Step],
) -> Result<Option<Judge<'a>>> {
    let (example, uses) = (&*judge.example, Uses::of(program, readers));
    let is_used = |folder: &RelPath| {
        let folder = crate::evidence::in_workspace(folder);
        let is_named = program
            .steps
            .iter()
            .any(|step| step.is_stood_in() && step.role == crate::table::Role::Either);
        is_named
            || uses
                .read
                .iter()
                .chain(&uses.examined)
                .chain(&uses.whole)
                .any(|at| at.is_within(&folder) && *at != folder)
    };
    if program.steps.iter().any(|step| step.effects.cut_short) {
        return Ok(None);
    }
    for keeps_examined in [false, true] {
        let cut = |tree: &Tree, root: fn(std::path::PathBuf) -> Location| {
            uses.cut(tree, root, keeps_examined, example)
        };
        let mut smaller = example.restaged(cut(example.start(), Location::Workspace)?, is_used)?;
        smaller.suite.home = cut(&example.suite.home, Location::Home)?;
        smaller.suite.toolchains.retain(|folder| {
            uses.read
                .iter()
                .chain(&uses.examined)
                .any(|at| at.is_within(&Location::Home(folder.as_path().to_owned())))
        });
        let is_same = smaller.start() == example.start()
            && smaller.suite == example.suite
            && smaller.stage.start().borrowed == example.stage.start().borrowed;
        let smaller = judge.of(smaller);
        if is_same
            || smaller
                .fault(&smaller.run(program, Mode::AsTyped)?)
                .is_none()
        {
            return Ok(Some(
                with_least_history(&smaller, program, readers)?.unwrap_or(smaller),
            ));
        }
    }
    Ok(None)
}

/// A judge whose start state has only as much of git's history as `program` needs. None if it needs all.
fn with_least_history<'a>(
    judge: &Judge<'a>,
    program: &Program,
    readers: &[Step],
) -> Result<Option<Judge<'a>>> {
    let example = &*judge.example;
    let reads_git = |step: &Step| step.effects.read.iter().any(|at| in_git(at.path()));
    // What a look prints may become a value, and no replay of the program would show that it changed.
    let is_looked_at = readers
        .iter()
        .any(|step| program.number_of(step.id).is_none() && reads_git(step));
    if is_looked_at || !program.steps.iter().any(reads_git) || !judge.budget.has_time() {
        return Ok(None);
    }
    let latest_tag = |example: &Example| -> Result<String> {
        let run = example.stage.run(&Job {
            script: TABLE.lookups.latest_tag.clone(),
            ..example.suite.job()
        })?;
        Ok(String::from_utf8_lossy(&run.stdout)
            .trim()
            .trim_start_matches('v')
            .to_owned())
    };
    // The script may come to look a tag up that the steps name.
    let has_tags = example.start().keys().any(|path| {
        path.as_path().starts_with(".git/refs/tags") && !path.as_path().ends_with("tags")
            || path.as_path() == std::path::Path::new(".git/packed-refs")
    });
    let is_named = |tag: &String| {
        !tag.is_empty()
            && program
                .steps
                .iter()
                .any(|step| step.line().text.contains(tag))
    };
    let named_tag = has_tags
        .then(|| latest_tag(example))
        .transpose()?
        .filter(is_named);
    let mut found = None;
    verifier::cases::trim_history(&example.stage, example.start(), |tree| -> Result<bool> {
        let trimmed = judge.of(example.restaged(tree.clone(), |_| true)?);
        if !judge.budget.has_time()
            || named_tag.is_some() && named_tag != Some(latest_tag(&trimmed.example)?)
        {
            return Ok(false);
        }
        let trial = trimmed.run(program, Mode::AsTyped)?;
        if trimmed.fault(&trial).is_none() {
            // The recorded changes to git's files would not fit the new ones.
            found = Some(judge.of(Example {
                changes: trial.changes,
                ..Example::clone(&trimmed.example)
            }));
        }
        Ok(found.is_some())
    })?;
    Ok(found)
}

impl Uses {
    fn of(program: &Program, readers: &[Step]) -> Self {
        let mut uses = Self::default();
        for step in readers {
            let effects = &step.effects;
            let changed = step
                .evidence
                .changes
                .iter()
                .filter(|change| change.after.is_some())
                .map(|change| &change.at);
            uses.read.extend(
                effects
                    .read
                    .iter()
                    .chain(&effects.programs)
                    .chain(&effects.written)
                    .chain(changed)
                    .cloned(),
            );
            let removed = step
                .evidence
                .changes
                .iter()
                .map(|change| &change.at)
                .chain(&effects.removed);
            uses.examined
                .extend(effects.examined.iter().chain(removed).cloned());
            uses.listed.extend(effects.listed.iter().cloned());
            uses.receiving.extend(
                step.evidence
                    .changes
                    .iter()
                    .filter(|change| change.creates())
                    .filter_map(|change| parents(&change.at).next()),
            );
            uses.examined.extend(
                [&step.evidence.cwd, &step.evidence.ends_in]
                    .map(|folder| program.roots.locate(folder)),
            );
            // A folder that is renamed stands for all below it, and so does a repository.
            uses.whole
                .extend(effects.read.intersection(&effects.removed).cloned());
            let in_repository = effects
                .read
                .iter()
                .chain(step.evidence.changes.iter().map(|change| &change.at))
                .filter(|at| in_git(at.path()));
            uses.whole.extend(in_repository.filter_map(|at| {
                parents(at)
                    .chain([at.clone()])
                    .find(|above| above.path().ends_with(GIT_FOLDER))
            }));
            if step.is_stood_in() {
                uses.read.extend(step.evidence.named.iter().cloned());
            }
        }
        uses
    }

    fn cut(
        &self,
        tree: &Tree,
        root: fn(std::path::PathBuf) -> Location,
        keeps_examined: bool,
        example: &Example,
    ) -> Result<Tree> {
        let at = |path: &RelPath| root(path.as_path().to_owned());
        let folder_of =
            |path: &RelPath| root(path.as_path().parent().unwrap_or(path.as_path()).to_owned());
        let is_read = |path: &RelPath| {
            self.read.contains(&at(path))
                || path
                    .parents()
                    .chain([path.clone()])
                    .any(|above| self.whole.contains(&at(&above)))
        };
        let is_seen = |path: &RelPath| {
            self.examined.contains(&at(path))
                || self.listed.contains(&at(path))
                || self.listed.contains(&folder_of(path))
        };
        let used = tree.keys().filter(|path| is_read(path) || is_seen(path));
        let holding = self
            .receiving
            .iter()
            .filter(|folder| folder.is_within(&root("".into())))
            .filter_map(|folder| RelPath::new(folder.path()).ok());
        let mut kept: BTreeSet<RelPath> = used
            .cloned()
            .chain(holding)
            .flat_map(|path| path.parents().chain([path]))
            .collect();
        let mut bystanders: BTreeMap<Location, usize> = BTreeMap::new();
        for (path, entry) in tree.iter().rev().filter(|(path, _)| {
            matches!(at(path), Location::Workspace(_)) && !in_git(path.as_path())
        }) {
            let is_receiving = self.receiving.contains(&folder_of(path));
            if !kept.contains(path)
                && (entry.is_file() || is_receiving && entry.is_dir())
                && path.parent().is_none_or(|folder| kept.contains(&folder))
            {
                let count = bystanders.entry(folder_of(path)).or_default();
                *count += 1;
                kept.extend(
                    (*count <= if is_receiving { NEIGHBOURS } else { BYSTANDERS })
                        .then(|| path.clone()),
                );
            }
        }
        let empty = example.store().put(&[])?;
        let entry = |(path, entry): (&RelPath, &Entry)| match entry {
            Entry::File { mode, modified, .. }
                if !(is_read(path) || keeps_examined && is_seen(path)) =>
            {
                (
                    path.clone(),
                    Entry::File {
                        hash: empty,
                        size: 0,
                        mode: *mode,
                        modified: *modified,
                    },
                )
            }
            _ => (path.clone(), entry.clone()),
        };
        Ok(tree
            .iter()
            .filter(|(path, _)| kept.contains(*path))
            .map(entry)
            .collect())
    }
}
