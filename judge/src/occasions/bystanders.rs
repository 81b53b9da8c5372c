//! Other work lies in the folder, and must be left alone.

use std::collections::BTreeMap;

use pruner::evidence::GIT_FOLDER;
use snapshot::{Entry, RelPath};
use verifier::cases::Rule;

use crate::Result;
use crate::edits::name_of;
use crate::facts::file_changes;
use crate::occasion::{Occasion, Tried};
use crate::runs::Judge;

const MOST_FILES: usize = 6;
const ENDING: &str = "unrelated";

pub(super) fn tries(judge: &Judge) -> Result<Vec<Tried>> {
    let tried = attempt(judge, false)?;
    // A script may rightly refuse to work beside uncommitted work.
    if tried.is_stopped() && !judge.committed.is_empty() {
        return Ok(vec![attempt(judge, true)?]);
    }
    Ok(vec![tried])
}

fn attempt(judge: &Judge, is_committed: bool) -> Result<Tried> {
    let example = judge.facts.example;
    let changed = file_changes(&example.changes).filter(|it| {
        let has_folder = it
            .path
            .parent()
            .is_none_or(|folder| example.start().contains_key(&folder));
        has_folder && it.before.iter().chain(&it.after).any(Entry::is_file)
    });
    let by_folder: BTreeMap<Option<RelPath>, &RelPath> =
        changed.map(|it| (it.path.parent(), &it.path)).collect();
    let work = RelPath::new(
        example
            .suite
            .subfolder
            .as_ref()
            .map_or(".".as_ref(), RelPath::as_path)
            .join("work"),
    )?;
    let neighbours = by_folder.into_values().take(MOST_FILES).chain([&work]);

    let (mut state, mut paths) = (judge.state(), Vec::new());
    let tracked = judge.committed.first();
    for neighbour in neighbours {
        let path = RelPath::new(neighbour.as_path().with_extension(ENDING))?;
        let file = Some(state.file("Other work.\n", neighbour)?);
        match tracked.filter(|_| is_committed || *neighbour == work) {
            Some(like) => state.put(&path, file, like),
            None => state.put_uncommitted(&path, file),
        }
        paths.push(path);
    }
    let names: Vec<String> = paths.iter().map(name_of).collect();
    let about = format!("there is other work in {}", names.join(", "));
    let mut occasion = Occasion::new("other-work", "beside other work", about);
    state.begin(&mut occasion.case)?;
    if let Some(work) = paths.last().filter(|_| !is_committed) {
        let more = b"Other work.\nMore of it.\n".to_vec();
        occasion.case.files.insert(work.clone(), more);
    }
    occasion.case.rules = names
        .into_iter()
        .map(|path| Rule::Untouched { path })
        .collect();
    occasion.case.rules.extend(tracked.map(|_| Rule::AtMost {
        path: GIT_FOLDER.to_owned(),
        text: format!(".{ENDING}"),
        times: 0,
    }));
    judge.expect(&occasion, &[])
}
