//! What was written to files during `# pause`. It is no part of the task, and as private as a
//! secret.

use std::collections::HashSet;

use snapshot::{Change, Entry, RelPath, Store};

use crate::Step;

/// More new lines than this were not written by hand: they are a download, or a program's output.
const MOST_LINES: usize = 1000;
/// A shorter value is not sought in other text, so its whole line is.
const SHORTEST_VALUE: usize = 8;

/// What `changes` newly wrote in text files: of each line, the value after its `=` or `:`, or else
/// all of it.
pub(crate) fn written(changes: &[Change], store: &Store) -> snapshot::Result<Vec<String>> {
    // What a pull or a checkout brings is the project's own text, which must stay as it is
    // everywhere else.
    let moves_head = |change: &Change| {
        change.path.as_path().ends_with(".git/ORIG_HEAD")
            || change.path.as_path().ends_with(".git/HEAD")
    };
    if changes.iter().any(moves_head) {
        return Ok(Vec::new());
    }
    let text = |entry: &Option<Entry>| -> snapshot::Result<String> {
        let hash = entry.as_ref().and_then(Entry::hash);
        let content = hash.map_or(Ok(Vec::new()), |hash| store.read(hash))?;
        let text = common::text::from_utf16(&content).or_else(|| common::text::from_bytes(content));
        Ok(common::text::normalise(&text.unwrap_or_default()))
    };
    let own = || {
        let is_own = |change: &&Change| repository(&change.path).is_none();
        changes.iter().filter(is_own)
    };
    // A line that only moved to another file is not new.
    let before = own().map(|change| text(&change.before));
    let before = before.collect::<snapshot::Result<Vec<_>>>()?;
    let old: HashSet<&str> = before.iter().flat_map(|text| text.lines()).collect();
    let mut written = Vec::new();
    for change in own() {
        let after = text(&change.after)?;
        let new: Vec<&str> = after.lines().filter(|line| !old.contains(line)).collect();
        if written.len() + new.len() <= MOST_LINES {
            written.extend(new.into_iter().filter_map(private_part).map(String::from));
        }
    }
    Ok(written)
}

fn private_part(line: &str) -> Option<&str> {
    let value = line.split_once(['=', ':']).map(|(_, value)| value);
    let value = value.map(|value| value.trim_matches([' ', '\t', '"', '\'', ',', ';']));
    let part = value.filter(|value| value.len() >= SHORTEST_VALUE);
    let part = part.unwrap_or(line.trim());
    (!part.contains("dummy-") && part.contains(char::is_alphanumeric)).then_some(part)
}

/// Whether `change` could as well have been made before `steps`, since they left its path alone.
pub(crate) fn could_precede(change: &Change, steps: &[Step]) -> bool {
    // All of a repository's own files stand or fall together.
    let path = repository(&change.path).unwrap_or_else(|| change.path.clone());
    let overlaps = |other: &Change| other.path.starts_with(&path) || path.starts_with(&other.path);
    !steps.iter().flat_map(|step| &step.changes).any(overlaps)
}

fn repository(path: &RelPath) -> Option<RelPath> {
    path.parents().find(|folder| folder.name() == ".git")
}
