//! Changes from another window that have nothing to do with the task. In doubt a change is part of
//! it.

use std::collections::BTreeSet;

use recorder::Recording;
use snapshot::Store;
use verifier::replay::Location;

use crate::evidence::{FileChange, net, parents, text_of};
use crate::program::{Program, Step};
use crate::shell::is_wide;
use crate::table::Trait;
use crate::{Decisions, Result};

/// Shorter words are in any text.
const SHORTEST_WORD: usize = 4;

/// The paths that changed between commands, and that no command, and no word of the task, has to do
/// with.
pub(super) fn find(
    whole: &Program,
    recording: &Recording,
    decisions: &Decisions,
    store: &Store,
) -> Result<BTreeSet<Location>> {
    // An agent's edits and a commit's have no command either, but nor have they a terminal.
    let was_typed = recording.steps.iter().any(|step| step.columns > 0);
    let has_no_command = |step: &Step| {
        recording
            .steps
            .get(step.index() - 1)
            .is_some_and(|step| step.command.is_none())
    };
    let (between, typed): (Vec<&Step>, Vec<&Step>) =
        whole.steps.iter().partition(|step| has_no_command(step));
    // A task that consists of edits may well have more of them elsewhere.
    let commands = || typed.iter().filter(|step| !step.is_edit());
    let has_own_result = !net(commands().flat_map(|step| &step.evidence.changes)).is_empty()
        || commands().any(|step| step.needs_consent());
    let mut unrelated = BTreeSet::new();
    if !was_typed || !has_own_result {
        return Ok(unrelated);
    }
    let arguments = typed
        .iter()
        .flat_map(|step| &step.line().parsed.calls)
        .flat_map(|call| call.operands());
    let said: BTreeSet<String> = arguments
        .map(|word| word.text.as_str())
        .chain([whole.goal.as_str()])
        .flat_map(words)
        .collect();
    let mut related = BTreeSet::new();
    // What was saved at one time belongs together.
    for saved in between.chunk_by(|a, b| a.index() == b.index()) {
        let changes = || saved.iter().flat_map(|step| &step.evidence.changes);
        let mut is_related = saved
            .iter()
            .any(|step| !step.is_edit() || step.planned.is_some());
        for change in changes() {
            is_related = is_related
                || decisions.undo.contains(&format!("leftover:{}", change.at))
                || typed
                    .iter()
                    .any(|step| uses(step, &change.at, step.id > saved[0].id))
                || !new_words(change, store)?.is_disjoint(&said);
        }
        let paths = if is_related {
            &mut related
        } else {
            &mut unrelated
        };
        paths.extend(changes().map(|change| change.at.clone()));
    }
    Ok(&unrelated - &related)
}

fn uses(step: &Step, path: &Location, is_later: bool) -> bool {
    let (evidence, effects) = (&step.evidence, &step.effects);
    let is_about = |at: &Location| {
        evidence.named.contains(at) || evidence.changes.iter().any(|change| change.at == *at)
    };
    // Git opens every changed file, only to see that it has changed.
    let reads = !step.has(Trait::Records)
        && [&effects.read, &effects.written, &effects.programs]
            .iter()
            .any(|paths| paths.contains(path));
    let may_take_anything =
        step.has(Trait::TakesAll) || effects.cut_short || step.is_mocked() && step.needs_consent();
    is_about(path)
        || parents(path).any(|folder| is_about(&folder))
        || reads
        || is_later && may_take_anything
}

/// The words of the path, and those that the change brought into the file.
fn new_words(change: &FileChange, store: &Store) -> Result<BTreeSet<String>> {
    let [before, after] =
        [&change.before, &change.after].map(|entry| text_of(entry.as_ref(), store));
    let (before, after) = (before?.unwrap_or_default(), after?.unwrap_or_default());
    let old: BTreeSet<&str> = before.lines().collect();
    let name = change.at.path().with_extension("");
    let name = name.to_string_lossy();
    let lines = after.lines().filter(|line| !old.contains(line));
    Ok(lines.chain([&*name]).flat_map(words).collect())
}

/// In lower case. A version counts as one word, and in Chinese each two characters do.
fn words(text: &str) -> Vec<String> {
    let is_version =
        |part: &str| part.contains('.') && part.chars().all(|c| c.is_ascii_digit() || c == '.');
    let versions = text
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .map(|part| part.trim_matches('.'))
        .filter(|part| is_version(part));
    let plain = text
        .split(|c: char| !c.is_alphanumeric() || is_wide(c))
        .filter(|word| word.len() >= SHORTEST_WORD);
    let letters: Vec<char> = text.chars().collect();
    let pairs = letters
        .windows(2)
        .filter(|pair| pair.iter().all(|c| is_wide(*c)))
        .map(String::from_iter);
    versions
        .chain(plain)
        .map(str::to_lowercase)
        .chain(pairs)
        .collect()
}
