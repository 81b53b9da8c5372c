//! Where a task's results are, in words that are still true next time.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use snapshot::{Change, RelPath};

use crate::shell::quote;
use crate::task::Task;

/// More outputs than this are given by their top folders.
const LISTED: usize = 8;

/// A date, a time or a version.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[0-9]{6,}|[0-9]+[-._]W?[0-9]+)(?:[-._:T][0-9]+\b|[-._:T][0-9]{2,})*").expect("the pattern is valid")
});

/// Each file that a command names, and the folder of each that none does. A new name whose date or version no
/// command spells out will differ next time, so it is given as a pattern: `backup-*.tar.gz`.
pub(crate) fn places(changes: &[Change], task: &Task, is_named: impl Fn(&RelPath) -> bool) -> Vec<RelPath> {
    let made = changes.iter().filter(|change| change.after.is_some());
    let parents: BTreeSet<RelPath> = made.clone().filter_map(|change| change.path.parent()).collect();
    let new: BTreeSet<&RelPath> =
        made.clone().filter(|change| change.before.is_none()).map(|change| &change.path).collect();
    let leaves = made.map(|change| &change.path).filter(|path| !parents.contains(path));
    let mut places: BTreeSet<RelPath> =
        leaves.map(|path| path.parent().filter(|_| !is_named(path)).unwrap_or_else(|| path.clone())).collect();
    if places.len() > LISTED {
        places = places.into_iter().map(|path| path.parents().last().unwrap_or(path)).collect();
    }
    let outermost = places.iter().filter(|path| !path.parents().any(|parent| places.contains(&parent)));
    let lasting = outermost.map(|path| if new.contains(path) { pattern(path, task) } else { path.clone() });
    lasting.collect::<BTreeSet<_>>().into_iter().take(LISTED).collect()
}

/// `path`, with `*` for each stamp that a step worked out.
pub(crate) fn pattern(path: &RelPath, task: &Task) -> RelPath {
    let starred = |stamp: &Captures| {
        let is_typed = task.actions.iter().any(|action| action.line.text.contains(&stamp[0]));
        if is_typed { stamp[0].to_owned() } else { "*".to_owned() }
    };
    let text = path.as_path().to_str().filter(|text| !text.contains('*'));
    text.and_then(|text| RelPath::new(&*STAMP.replace_all(text, starred)).ok()).unwrap_or_else(|| path.clone())
}

/// The word of bash for one of the task's outputs. For a pattern, it finds what was written last.
pub(crate) fn word(output: &RelPath, task: &Task) -> String {
    let text = output.to_string();
    if !text.contains('*') || task.changes().iter().any(|change| change.path.starts_with(output)) {
        return task.word(output);
    }
    let text = if text.starts_with(['-', '~', '*']) { format!("./{text}") } else { text };
    let parts = text.split('*').map(|part| if part.is_empty() { String::new() } else { quote(part) });
    let glob = task.spell(&format!(": {}", parts.collect::<Vec<_>>().join("*")));
    format!("\"$(cd \"$work_dir\" && newest {})\"", &glob[2..])
}
