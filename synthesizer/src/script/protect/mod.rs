//! What keeps a script from destroying, committing or publishing more than the recorded task did.
//!
//! Each guard follows from what the steps were seen to do, and lets the recorded occasion through.

mod deletions;
mod files;
mod globs;
mod repository;

use crate::program::{Program, Step};
use crate::shell::Splice;

/// A line of `main`.
pub(crate) struct Guard {
    pub(crate) line: String,
    /// None for one that is checked before any step.
    pub(crate) before_step: Option<usize>,
    /// What the plan lists under `undo` to go without it, and what it is for. Most cannot be left
    /// out.
    pub(crate) about: Option<(String, String)>,
    /// The task's own result makes it stop.
    pub(crate) stops_a_second_run: bool,
}

impl Guard {
    fn first(line: String) -> Self {
        Self {
            line,
            before_step: None,
            about: None,
            stops_a_second_run: false,
        }
    }

    fn before(step: usize, line: String) -> Self {
        Self {
            before_step: Some(step),
            ..Self::first(super::for_steps(&[step], line))
        }
    }
}

pub(crate) fn guards(program: &Program) -> Vec<Guard> {
    let all = [
        deletions::guards,
        globs::guards,
        files::guards,
        repository::guards,
    ]
    .map(|guards| guards(program));
    let mut guards: Vec<Guard> = Vec::new();
    for guard in all.into_iter().flatten() {
        let is_undone = guard
            .about
            .as_ref()
            .is_some_and(|(id, _)| program.undone.contains(id));
        if !is_undone && guards.iter().all(|other| other.line != guard.line) {
            guards.push(guard);
        }
    }
    guards
}

/// The guards of the repositories, for a script whose one step does all that `program` does.
pub(crate) fn of_whole(program: &Program) -> Vec<String> {
    let guards = repository::guards_for(program, |_| 1);
    guards.into_iter().map(|guard| guard.line).collect()
}

/// The guards that stand in the command of `step` itself.
pub(super) fn splices(step: &Step, program: &Program) -> Vec<Splice> {
    [
        deletions::splices(step, program),
        files::splices(step, program),
    ]
    .concat()
}

/// Puts `function` before each call of `step` that `is_wanted`.
fn wrapped(
    step: &Step,
    function: &str,
    is_wanted: impl Fn(&crate::table::Known) -> bool,
) -> Vec<Splice> {
    let calls = step
        .line()
        .parsed
        .running()
        .filter(|call| is_wanted(&crate::table::look_up(call)));
    let names = calls
        .filter_map(|call| call.words.first())
        .filter(|name| !name.range.is_empty());
    names
        .map(|name| (name.range.start..name.range.start, format!("{function} ")))
        .collect()
}

#[cfg(test)]
fn lines(guards: Vec<Guard>) -> Vec<String> {
    guards.into_iter().map(|guard| guard.line).collect()
}
