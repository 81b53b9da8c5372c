//! Cuts a fixture's git history down to what a skill needs.
//!
//! A trace shows which pack git opened, and not which commits it read. So each cut is tried, the deepest first.

use common::shell::quote_bytes;
use snapshot::{RelPath, Tree};

use crate::replay::{Job, Stage};
use crate::{Error, Result};

/// How many commits to keep of each ref, and whether to drop every ref but the current branch.
const CUTS: [(usize, bool); 3] = [(1, true), (1, false), (50, false)];

/// `tree` with the least history in its `.git` of which `suffices` approves, or `None` if it needs all.
///
/// git runs on `stage`, whose store must hold `tree`.
pub fn trim_history<E: From<Error>>(
    stage: &Stage,
    tree: &Tree,
    mut suffices: impl FnMut(&Tree) -> Result<bool, E>,
) -> Result<Option<Tree>, E> {
    let Some(folder) = RelPath::new(".git")
        .ok()
        .filter(|folder| tree.get(folder).is_some_and(|entry| entry.is_dir()))
    else {
        return Ok(None);
    };
    let (before, mut refused) = (snapshot::diff(&stage.start().tree, tree), None);
    for (depth, is_one_branch) in CUTS {
        let arguments = format!(
            "{} {depth} {}",
            quote_bytes(folder.as_bytes()),
            if is_one_branch { "one" } else { "''" }
        );
        let script = format!("set -- {arguments}\n{}", include_str!("history.sh"));
        let run = stage
            .run(&Job {
                script,
                before: before.clone(),
                ..Job::default()
            })
            .map_err(Error::from)?;
        let mut trimmed = tree.clone();
        snapshot::apply(&mut trimmed, &run.changes);
        if !run.end.succeeded() || refused.as_ref() == Some(&trimmed) {
            continue;
        }
        if suffices(&trimmed)? {
            return Ok(Some(trimmed));
        }
        refused = Some(trimmed);
    }
    Ok(None)
}
