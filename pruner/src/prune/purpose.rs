//! Which steps could matter at all, and which have a purpose that the outcome does not show.

use std::collections::{BTreeMap, BTreeSet};

use verifier::replay::Location;

use super::Steps;
use crate::evidence::in_git;
use crate::program::{Runner, Step};
use crate::similarity::similarity;
use crate::table::{Role, Trait};

/// How alike the words in which two commands differ must be, for the later to be the earlier one
/// corrected.
pub(super) const CORRECTED: f32 = 0.75;
const SYNTAX_ERROR: i32 = 2;

/// Why a step stays although the outcome is the same without it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Planned,
    Answer,
    /// No replay runs it.
    Unseen,
    /// It can stop the task.
    Check,
    /// It had nothing to do, but would on other data.
    OtherData,
    /// Nothing uses its reply, so the request itself may be the point.
    Ping,
}

/// What the traced replay shows of a step that changed nothing.
pub(super) struct Seen {
    /// It read something that an earlier step had changed.
    pub(super) follows_change: bool,
    pub(super) is_on_leftover: bool,
    /// What it printed is in the files that it read.
    pub(super) echoes: bool,
}

/// The steps that could matter. The rest failed, or are looks by the table, and left no trace.
pub(super) fn candidates(steps: &[Step]) -> Steps {
    let matters = |at: usize| {
        let (step, evidence) = (&steps[at], &steps[at].evidence);
        let has_job_before = steps[..at]
            .iter()
            .any(|earlier| earlier.background.is_some());
        let only_asks =
            step.runner == Runner::Download && !is_tested(step) && !step.calls.has_request();
        let acts = step.role > Role::Look && !only_asks || step.has(Trait::Waits) && has_job_before;
        let ran = step.line().parsed.valid || evidence.exit != Some(SYNTAX_ERROR);
        let writes = (!evidence.overwrites.is_empty() || step.known().any(|known| known.saves()))
            && step.worked();
        ran && !evidence.interrupted()
            && (step.leaves_a_trace()
                || writes
                || acts && evidence.succeeded()
                || step.runner == Runner::Person)
    };
    (0..steps.len())
        .filter(|&at| {
            steps[at]
                .planned
                .unwrap_or_else(|| steps[at].is_answer() || matters(at))
        })
        .collect()
}

/// Whether the step made a request that succeeded, and neither kept nor tested the reply.
pub(super) fn may_be_ping(step: &Step) -> bool {
    let only_asked = step.runner == Runner::Download
        && !step.leaves_a_trace()
        && step.evidence.overwrites.is_empty();
    only_asked && step.calls.has_request() && step.evidence.succeeded() && !is_tested(step)
}

/// Whether the step is a read that is made for its status, or pipes into a test, as in
/// `curl … | grep Welcome`.
fn is_tested(step: &Step) -> bool {
    let last = step.known().filter(|known| !known.call.substituted).last();
    let ends_in_test = step.line().parsed.calls.len() > 1
        && last.is_some_and(|known| known.rule.quiet.is_some() || known.rule.role == Role::Guard);
    // Nobody looks at a reply that is thrown away. A request may still be a ping.
    let is_silenced = step.role == Role::Fetch
        && !step.calls.has_request()
        && step.known().any(|known| known.call.silenced);
    ends_in_test || is_silenced || step.is_awaited || step.has(Trait::Guards)
}

/// `observe` is None for each step of a recording that was not replayed.
pub(super) fn of_all(
    steps: &[Step],
    among: &Steps,
    observe: &dyn Fn(usize) -> Option<Seen>,
) -> BTreeMap<usize, Purpose> {
    let purpose = |at: usize| {
        let step = &steps[at];
        let later = among
            .range(at + 1..)
            .map(|later| &steps[*later])
            .filter(|later| later.worked());
        match step.role {
            _ if step.is_answer() => Some(Purpose::Answer),
            _ if step.planned == Some(true) => Some(Purpose::Planned),
            // All that a change from another window did is in the recording.
            Role::Editor if step.line().text == ":" => None,
            _ if step.runner == Runner::Person => Some(Purpose::Unseen),
            _ if !step.evidence.succeeded() => None,
            _ if step.needs_consent() && step.is_stood_in() => Some(Purpose::Unseen),
            _ if step.background.is_some() || may_be_ping(step) && step.role == Role::Fetch => None,
            Role::Guard => {
                let mut before_any_change =
                    later.take_while(|later| later.evidence.changes.is_empty());
                (!before_any_change.any(|later| later.line().text == step.line().text))
                    .then_some(Purpose::Check)
            }
            role if role < Role::Check || role > Role::Check && step.leaves_a_trace() => None,
            Role::Unknown if shows_one_of_several(steps, at) => None,
            // After a change outside, the same read tells something else.
            _ if later
                .take_while(|later| {
                    step.runner != Runner::Download || later.runner != Runner::Outside
                })
                .any(|later| covers(later, step)) =>
            {
                None
            }
            _ => observe(at)
                .is_none_or(|seen| can_stop_the_task(step, &seen))
                .then_some(Purpose::Check),
        }
    };
    among
        .iter()
        .filter_map(|&at| Some((at, purpose(at)?)))
        .collect()
}

/// Whether a step that left no trace is a check, and not a look.
fn can_stop_the_task(step: &Step, seen: &Seen) -> bool {
    let (effects, output) = (&step.effects, step.evidence.output.trim());
    let is_own = |at: &Location| !matches!(at, Location::Elsewhere(_)) && !at.is_cache();
    let only_reads =
        !effects.cut_short && !effects.written.iter().chain(&effects.removed).any(is_own);
    let is_verdict = is_verdict(output);
    let reads_the_task = effects.read.iter().chain(&effects.listed).any(is_own);
    match step.role {
        _ if seen.is_on_leftover => false,
        Role::Check | Role::Either | Role::Remote => true,
        _ if is_tested(step) || output.is_empty() => true,
        _ if only_reads && !is_verdict && only_prints(step) => false,
        _ => !seen.echoes && (!only_reads || reads_the_task && (seen.follows_change || is_verdict)),
    }
}

/// Whether `output` only says that all is well.
fn is_verdict(output: &str) -> bool {
    output.trim().lines().count() == 1 && !output.contains(|c: char| c.is_ascii_digit())
}

/// Whether the step prints one of several like files that an earlier step made. Next time there
/// will be others.
fn shows_one_of_several(steps: &[Step], at: usize) -> bool {
    let step = &steps[at];
    let picks_from = |maker: &Step| {
        let made = || {
            maker
                .evidence
                .file_changes()
                .filter(|change| change.creates() && change.leaves_file())
                .map(|change| &change.at)
        };
        let [one] = made()
            .filter(|file| step.evidence.named.contains(file))
            .collect::<Vec<_>>()[..]
        else {
            return false;
        };
        let is_alike = |file: &&Location| {
            file.path().parent() == one.path().parent()
                && file.path().extension() == one.path().extension()
        };
        let is_run = step.known().any(|known| {
            known
                .program_file()
                .is_some_and(|word| one.path().ends_with(word.text.trim_start_matches("./")))
        });
        made().filter(is_alike).count() > 1
            && !maker.evidence.named.contains(one)
            && !is_run
            && (maker.line().parsed.compound || !is_verdict(&step.evidence.output))
    };
    step.evidence.printed() && steps[..at].iter().any(picks_from)
}

/// Whether the step, although its program can write, only printed something of what an earlier step
/// made.
fn shows_a_result(steps: &[Step], at: usize) -> bool {
    let (step, effects) = (&steps[at], &steps[at].effects);
    let mut made = steps[..at]
        .iter()
        .flat_map(|earlier| earlier.evidence.file_changes());
    step.evidence.printed()
        && step.evidence.targets.is_empty()
        && !step.line().parsed.compound
        && !effects
            .written
            .iter()
            .any(|at| matches!(at, Location::Workspace(_)))
        && !effects.read.iter().any(|at| in_git(at.path()))
        && made.any(|change| effects.read.contains(&change.at))
}

/// Whether the step is code that was typed on the spot, as in `python3 -c`, and has no word with
/// which to stop.
fn only_prints(step: &Step) -> bool {
    let can_stop = crate::table::TABLE
        .stopping_words
        .iter()
        .any(|word| step.line().text.contains(word));
    step.known()
        .all(|known| known.runs_inline_code() || known.rule.role <= Role::Look)
        && !can_stop
}

/// Whether `later` does at least what `earlier` did: `pytest` repeats `pytest a.py`, but
/// `pytest b.py` does not. A program that printed its result and is then run again with other words
/// was being tried out.
fn covers(later: &Step, earlier: &Step) -> bool {
    let operands = |step: &Step| {
        step.main_call()
            .iter()
            .flat_map(|known| known.call.operands().map(|word| word.text.clone()))
            .collect::<BTreeSet<_>>()
    };
    let was_tried = earlier.role == Role::Unknown
        && earlier.evidence.printed()
        && !later.evidence.overwrites.is_empty();
    let is_same_kind = later.evidence.cwd == earlier.evidence.cwd
        && later.key() == earlier.key()
        && (is_tested(later) || !is_tested(earlier));
    is_same_kind && (was_tried || operands(later).is_subset(&operands(earlier)))
}

/// Whether a step that is there to change files changed none, and was not then corrected or
/// repeated.
pub(super) fn had_nothing_to_do(steps: &[Step], at: usize) -> bool {
    let step = &steps[at];
    let words = |step: &Step| {
        step.line()
            .parsed
            .words
            .iter()
            .map(|word| word.text.clone())
            .collect::<Vec<_>>()
    };
    let only_in = |these: &[String], those: &[String]| {
        these
            .iter()
            .filter(|word| !those.contains(word))
            .cloned()
            .collect::<Vec<_>>()
            .join(" ")
    };
    let ours = words(step);
    let is_correction = |later: &Step| {
        let theirs = words(later);
        let (gone, added) = (only_in(&ours, &theirs), only_in(&theirs, &ours));
        let does_work = !later.evidence.changes.is_empty()
            && (gone.is_empty()
                || added.is_empty() && !step.has(Trait::Removes)
                || similarity(&gone, &added) >= CORRECTED);
        later.worked()
            && later.evidence.cwd == step.evidence.cwd
            && later.key() == step.key()
            && does_work
    };
    let is_repeat = steps[..at]
        .iter()
        .rev()
        .find(|earlier| earlier.role > Role::Look)
        .is_some_and(|earlier| earlier.worked() && earlier.line().text == step.line().text);
    let writes = step.role == Role::Local
        || step.role > Role::Check
            && step
                .effects
                .written
                .iter()
                .any(|at| matches!(at, Location::Workspace(_)) && !in_git(at.path()));
    let makes_anew = step
        .effects
        .replaced
        .iter()
        .any(|at| !step.effects.removed.contains(at) && !in_git(at.path()))
        || !step.evidence.overwrites.is_empty();
    let is_idle = step
        .evidence
        .changes
        .iter()
        .all(|change| super::history::is_bookkeeping(&change.at));
    writes
        && is_idle
        && !makes_anew
        && step.evidence.succeeded()
        && step.background.is_none()
        && !is_repeat
        && !shows_a_result(steps, at)
        && !steps[at + 1..].iter().any(is_correction)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    fn checks(steps: &[(&str, &str)]) -> Vec<usize> {
        let steps = program(steps).steps;
        of_all(&steps, &candidates(&steps), &|_| None)
            .into_keys()
            .collect()
    }

    #[test]
    fn a_check_stays_unless_a_later_one_covers_it() {
        assert_eq!(checks(&[("pytest a.py", ""), ("pytest", "")]), [1]);
        assert_eq!(checks(&[("pytest a.py", ""), ("pytest b.py", "")]), [0, 1]);
        assert_eq!(
            checks(&[
                ("pip install a", ""),
                ("pip install b", ""),
                ("pytest", "!"),
                ("ls", "")
            ]),
            [0, 1]
        );
    }

    #[test]
    fn an_edit_that_changed_nothing_stays_unless_it_was_then_corrected() {
        let is_idle = |later: &str| {
            had_nothing_to_do(
                &program(&[("sed -i s/colour/color/ a", ""), (later, "~a")]).steps,
                0,
            )
        };
        assert!(is_idle("sed -i /^$/d a"));
        assert!(!is_idle("sed -i s/Colour/color/ a"));
    }
}
