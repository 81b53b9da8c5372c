//! The body of a step's function: its command with variables, and the wrappers that decide what a failure is.

use std::collections::BTreeSet;

use crate::program::Step;
use crate::shell::{Call, Line, Splice, Status, Word, quote, splice};
use crate::table::{Role, Trait, look_up};

pub(crate) fn body(step: &Step) -> String {
    with_uses(step, &mut BTreeSet::new())
}

/// Adds the script's functions that the body calls to `uses`.
pub(super) fn with_uses(step: &Step, uses: &mut BTreeSet<String>) -> String {
    let (command, line) = (&step.command, step.line());
    uses.extend(
        command
            .holes
            .iter()
            .filter_map(|hole| hole.encoding.function())
            .map(str::to_owned),
    );
    let mut splices = command.fillings(|hole| Some(hole.encoding.of_variable(&hole.value)));
    for (at, call) in line
        .parsed
        .calls
        .iter()
        .enumerate()
        .filter(|_| !step.lenient)
    {
        splices.extend(wrapper(step, at, call, uses));
    }
    // A syntax error in one function would spoil the whole script.
    let text = if line.parsed.valid {
        splice(&line.text, splices)
    } else {
        format!("eval {}", quote(&line.text))
    };
    let text = indented(&text, line);
    if step.lenient {
        format!("  set +o pipefail\n  {{\n{text}\n  }} || return")
    } else {
        text
    }
}

/// Lines inside a string or a here-document cannot be indented.
fn indented(text: &str, line: &Line) -> String {
    let spans_lines = line
        .parsed
        .words
        .iter()
        .any(|word| word.delimiter.is_some() || word.text.contains('\n'));
    let is_rigid = spans_lines || !line.parsed.valid || text.contains("\\\n");
    format!(
        "  {}",
        if is_rigid {
            text.to_owned()
        } else {
            text.replace('\n', "\n  ")
        }
    )
}

fn wrapper(step: &Step, at: usize, call: &Call, uses: &mut BTreeSet<String>) -> Option<Splice> {
    let start = call
        .words
        .first()
        .filter(|word| !word.range.is_empty())?
        .range
        .start;
    let (known, calls) = (look_up(call), &step.line().parsed.calls);
    let later = || {
        calls[at + 1..]
            .iter()
            .filter(|other| other.substituted == call.substituted)
    };
    let ends_line = !call.substituted && later().all(|other| other.words.is_empty());
    let is_asked = !call.piped && call.status != Status::Reported;
    let quiet = if ends_line {
        step.quiet_status()
    } else {
        known.rule.quiet
    };
    let excused = step
        .tolerated
        .get(&at)
        .copied()
        .or(quiet.filter(|_| !is_asked));
    let is_test = known.rule.quiet.is_some()
        || matches!(known.rule.role, Role::Guard | Role::Setting | Role::Session);
    let goes_unseen = match call.status {
        Status::Reported => false,
        Status::EndsLine | Status::Tested => call.piped,
        Status::Lost => call.piped || !is_test || known.has(Trait::Moves),
    };
    let mut words = Vec::new();
    let mut wrap = |function: &str, arguments: String| {
        uses.insert(function.to_owned());
        words.push(format!("{function} {arguments}"));
    };
    if goes_unseen {
        wrap("must", String::new());
    }
    if let Some(status) = excused {
        wrap("may_exit", format!("{status} "));
    }
    let files = if step.must_change {
        changed_in_place(step, call)
    } else {
        Vec::new()
    };
    if !files.is_empty() {
        let is_open = files.iter().any(|word| word.glob || !word.literal);
        let files: Vec<String> = files
            .iter()
            .map(|word| step.command.part(word.range.clone()).with_variables())
            .collect();
        wrap(
            "must_change",
            format!(
                "{}{} -- ",
                if is_open { "--some " } else { "" },
                files.join(" ")
            ),
        );
    }
    (!words.is_empty()).then(|| (start..start, words.concat()))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Command;

    fn body_of(text: &str, role: Role) -> String {
        body(&Step {
            command: Command::new(text),
            role,
            ..Step::default()
        })
        .trim()
        .to_owned()
    }

    #[test]
    fn a_filter_may_find_nothing_and_a_check_may_not() {
        assert_eq!(
            body_of("grep -v x a | sort > b", Role::Local),
            "may_exit 1 grep -v x a | sort > b"
        );
        assert_eq!(
            body_of("grep x a > b", Role::Local),
            "may_exit 1 grep x a > b"
        );
        assert_eq!(
            body_of("./probe | grep up", Role::Unknown),
            "./probe | grep up"
        );
        assert_eq!(
            body_of("if grep x a; then touch b; fi", Role::Local),
            "if grep x a; then touch b; fi"
        );
    }

    #[test]
    fn a_failure_that_bash_would_not_report_is_caught() {
        assert_eq!(body_of("cp a b && rm a", Role::Local), "cp a b && rm a");
        assert_eq!(
            body_of("cp a b && rm a; touch c", Role::Local),
            "must cp a b && rm a; touch c"
        );
        assert_eq!(
            body_of("test -f a && rm a; touch c", Role::Local),
            "test -f a && rm a; touch c"
        );
        assert_eq!(
            body_of("cat a | grep -q x || touch c", Role::Local),
            "must cat a | grep -q x || touch c"
        );
    }
}
