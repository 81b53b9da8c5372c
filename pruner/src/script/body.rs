//! The body of a step's function: its command, and the wrappers that decide what a failure is.

use crate::program::Step;
use crate::shell::{Call, Line, Splice, Status, quote, splice};
use crate::table::{Role, Trait, look_up};

pub fn body(step: &Step) -> String {
    body_with(step, Vec::new())
}

/// The same with an author's `splices`, before which the wrappers go.
pub fn body_with<C: AsRef<Line>>(step: &Step<C>, splices: Vec<Splice>) -> String {
    let line = step.line();
    let calls = line
        .parsed
        .calls
        .iter()
        .enumerate()
        .filter(|_| !step.lenient);
    let wrappers = calls.filter_map(|(at, call)| wrapper(step, at, call));
    let splices: Vec<Splice> = wrappers.chain(splices).collect();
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

fn wrapper<C: AsRef<Line>>(step: &Step<C>, at: usize, call: &Call) -> Option<Splice> {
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
    if goes_unseen {
        words.push(if call.piped { "must_feed " } else { "must " }.to_owned());
    }
    words.extend(excused.map(|status| format!("may_exit {status} ")));
    (!words.is_empty()).then(|| (start..start, words.concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body_of(text: &str, role: Role) -> String {
        body(&Step {
            command: Line::new(text),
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
            "must_feed cat a | grep -q x || touch c"
        );
    }
}
