//! The body of a step's function: its command with variables, and the check that an edit in place
//! changes something.

use crate::program::{Program, Step};
use crate::shell::{Call, Splice, Word};
use crate::table::{Trait, look_up};

pub(crate) fn body(step: &Step, program: &Program) -> String {
    let mut splices = super::protect::splices(step, program);
    let calls = step.line().parsed.calls.iter();
    splices.extend(calls.filter_map(|call| must_change(step, call)));
    splices.extend(
        step.command
            .fillings(|hole| Some(hole.encoding.of_variable(&hole.value))),
    );
    pruner::script::body_with(&step.recorded, splices)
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
