//! Cuts a large start state down to what the task touches, and some bystanders that show too broad a delete.

use std::collections::{BTreeMap, BTreeSet};

use globset::GlobBuilder;
use snapshot::{RelPath, Tree};

use super::{Harness, SAME_OUTCOME};
use crate::Result;
use crate::action::{Action, in_git};
use crate::programs::Role;

const LARGE_COUNT: usize = 2000;
const LARGE_BYTES: u64 = 32 << 20;
/// For each folder that stays.
const BYSTANDERS: usize = 5;
const SMALL_FILE: u64 = 256 << 10;

/// A dependency folder that the task does not use must not be asked of whoever verifies it.
pub(super) fn borrowed_folders(bench: &mut Harness) -> Result<()> {
    // Without its build folder, a build gives the same and only takes far longer.
    let builds =
        bench.task.actions.iter().any(|action| action.line.known().any(|known| known.call.program() == "cargo"));
    for (path, _) in
        bench.lab.stage.start().borrowed.clone().iter().filter(|(path, _)| !builds || path.name() != "target")
    {
        let others = bench.lab.stage.start().borrowed.iter().filter(|(other, _)| other != path).cloned().collect();
        let with_it = bench.lab.restage(bench.lab.start().clone(), others)?;
        let is_named = |action: &Action| {
            action.is_stood_in() && (action.role == Role::Either || action.line.text.contains(&path.to_string()))
        };
        if bench.task.actions.iter().any(is_named) || !bench.lab.proves(&bench.task.actions)? {
            bench.lab.stage = with_it;
        }
    }
    bench.task.borrowed = bench.lab.borrowed(&bench.task.changes());
    Ok(())
}

pub(super) fn start_state(bench: &mut Harness) -> Result<()> {
    let whole = bench.lab.start();
    let count = whole.len();
    if count <= LARGE_COUNT && whole.values().map(|entry| entry.size()).sum::<u64>() <= LARGE_BYTES
        || !bench.allows("shrink")
    {
        return Ok(());
    }
    for tree in [needed(bench, false), needed(bench, true)] {
        let kept = tree.len();
        let larger = bench.lab.restage(tree, bench.lab.stage.start().borrowed.clone())?;
        if kept < count && bench.lab.proves(&bench.task.actions)? {
            bench.record(
                "shrink".to_owned(),
                format!("the tests carry {kept} of the {count} files and folders of the start state"),
                SAME_OUTCOME,
            );
            return Ok(());
        }
        bench.lab.stage = larger;
    }
    bench.notes.push(format!(
        "the tests carry all {count} files and folders of the start state, as no smaller part gave the outcome"
    ));
    Ok(())
}

/// What the steps name or change. With `widely`, the whole folders that those lie in, and the usual source folders.
fn needed(bench: &Harness, widely: bool) -> Tree {
    let (whole, workspace) = (bench.lab.start(), &bench.lab.recording.workspace);
    let actions = &bench.task.actions;
    let named = actions
        .iter()
        .flat_map(|action| &action.named)
        .filter_map(|path| RelPath::new(path.strip_prefix(workspace).ok()?).ok());
    let mut roots: BTreeSet<RelPath> = named
        .chain(actions.iter().flat_map(|action| action.file_changes()).map(|change| change.path.clone()))
        .collect();
    let globs = roots.iter().map(ToString::to_string).filter(|text| text.contains(['*', '?']));
    let globs: Vec<_> = globs
        .filter_map(|text| GlobBuilder::new(&text).literal_separator(true).build().ok())
        .map(|glob| glob.compile_matcher())
        .collect();
    if widely {
        roots.extend(roots.clone().iter().filter_map(RelPath::parent));
        roots.extend(
            ["src", "lib", "test", "tests", "include", "scripts"].iter().filter_map(|name| RelPath::new(name).ok()),
        );
    }
    let uses_git = actions.iter().any(|action| action.line.parsed.calls.iter().any(|call| call.program() == "git"));
    let is_wanted = |path: &RelPath| roots.contains(path) || globs.iter().any(|glob| glob.is_match(path.as_path()));
    let mut kept: BTreeSet<RelPath> = BTreeSet::new();
    for (path, entry) in whole {
        let at_top = path.parent().is_none() && !entry.is_dir() && entry.size() <= SMALL_FILE && widely;
        if at_top || uses_git && in_git(path) || is_wanted(path) || path.parents().any(|parent| is_wanted(&parent)) {
            kept.extend(path.parents().chain([path.clone()]));
        }
    }
    kept.extend(roots.iter().flat_map(RelPath::parents));
    let mut bystanders: BTreeMap<Option<RelPath>, usize> = BTreeMap::new();
    let stays = |(path, entry): &(&RelPath, &snapshot::Entry)| {
        let parent = path.parent();
        kept.contains(*path)
            || entry.is_file()
                && entry.size() <= SMALL_FILE
                && parent.as_ref().is_none_or(|parent| kept.contains(parent))
                && {
                    let count = bystanders.entry(parent).or_default();
                    *count += 1;
                    *count <= BYSTANDERS
                }
    };
    whole.iter().filter(stays).map(|(path, entry)| (path.clone(), entry.clone())).collect()
}
