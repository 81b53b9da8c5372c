//! The body of a step's function: its command with variables, and the check that an edit in place changes something.

use std::collections::BTreeSet;

use crate::program::Step;
use crate::shell::{Call, Splice, Word};
use crate::table::{Trait, look_up};

pub(crate) fn body(step: &Step) -> String {
    with_uses(step, &mut BTreeSet::new())
}

/// Adds the script's functions that the body calls to `uses`.
pub(super) fn with_uses(step: &Step, uses: &mut BTreeSet<String>) -> String {
    let command = &step.command;
    let encoders = command
        .holes
        .iter()
        .filter_map(|hole| hole.encoding.function());
    uses.extend(encoders.map(str::to_owned));
    let calls = step.line().parsed.calls.iter();
    let mut splices: Vec<Splice> = calls.filter_map(|call| must_change(step, call)).collect();
    if !splices.is_empty() {
        uses.insert("must_change".to_owned());
    }
    splices.extend(command.fillings(|hole| Some(hole.encoding.of_variable(&hole.value))));
    pruner::script::body_with(&step.recorded, splices, uses)
}

fn must_change(step: &Step, call: &Call) -> Option<Splice> {
    let files = changed_in_place(step, call);
    if !step.must_change || step.lenient || files.is_empty() {
        return None;
    }
    let start = call
        .words
        .first()
        .filter(|word| !word.range.is_empty())?
        .range
        .start;
    let is_open = files.iter().any(|word| word.glob || !word.literal);
    let files: Vec<String> = files
        .iter()
        .map(|word| step.command.part(word.range.clone()).with_variables())
        .collect();
    let some = if is_open { "--some " } else { "" };
    Some((
        start..start,
        format!("must_change {some}{} -- ", files.join(" ")),
    ))
}

/// The operands of `call` that name files which it edited in place when it was recorded.
pub(crate) fn changed_in_place<'a>(step: &Step, call: &'a Call) -> Vec<&'a Word> {
    let known = look_up(call);
    let is_plain = !step.line().parsed.compound && !call.substituted && !known.is_wrapped;
    let edited = || {
        step.evidence
            .changes
            .iter()
            .filter(|change| !change.creates())
            .map(|change| change.at.path())
    };
    let names_edited = |word: &&Word| match word.value() {
        Some(name) => {
            edited().any(|path| path.file_name() == std::path::Path::new(name).file_name())
        }
        None => {
            call.words
                .last()
                .is_some_and(|last| last.range == word.range)
                && edited().next().is_some()
        }
    };
    call.operands()
        .skip(1)
        .filter(|_| is_plain && known.has(Trait::InPlace))
        .filter(names_edited)
        .collect()
}
