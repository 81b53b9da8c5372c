//! What the calls say about whether a step is needed.

use crate::program::calls::ServiceCall;
use crate::program::{Program, Runner, Step};
use crate::table::is_throwaway;

/// Whether `later` makes each request of `step` again.
pub(super) fn is_repeated_by<'a>(
    step: &Step,
    later: impl Iterator<Item = &'a Step> + Clone,
) -> bool {
    let again = later
        .flat_map(|later| later.calls.made.iter())
        .filter(|again| !again.changes);
    step.calls.made.iter().all(|made| {
        again
            .clone()
            .any(|again| made.addresses().is_subset(&again.addresses()))
    })
}

/// What the service said to a step that failed by its replies.
pub(super) fn why_failed(step: &Step) -> Option<String> {
    let last = step.calls.made.last().filter(|_| step.calls.all_failed())?;
    Some(match last.call.reply.http_status {
        Some(status @ 400..) => format!("the service answered {status}"),
        _ => format!("`{}` exited {}", last.program(), last.call.reply.status),
    })
}

/// What a reviewer should know about the kept steps' calls, the gravest first.
pub fn notes(program: &Program) -> Vec<String> {
    let steps = &program.steps;
    let trials = steps.iter().enumerate().filter_map(|(at, step)| {
        let mut later = steps[at + 1..].iter();
        let real = later.find(|later| is_trial_of(step, later))?.index();
        let step = step.index();
        Some(format!(
            "step {step} looks like a trial of step {real}, and every run would send it again; if so, draft with `--drop {step}`"
        ))
    });
    let unstored = steps
        .iter()
        .filter(|step| step.is_mocked())
        .filter_map(|step| {
            let (made, why) = step
                .calls
                .made
                .iter()
                .find_map(|made| Some((made, made.call.not_stored.as_ref()?)))?;
            Some(format!(
                "step {} is mocked: its call of `{}` was not stored, as {why}",
                step.index(),
                made.program()
            ))
        });
    trials.chain(unstored).collect()
}

/// Whether both send a change to one address, and `step` has a throwaway word, or made-up content
/// where `later` has data.
fn is_trial_of(step: &Step, later: &Step) -> bool {
    let changes = |step: &Step| -> Vec<ServiceCall> {
        step.calls
            .made
            .iter()
            .filter(|made| made.changes)
            .cloned()
            .collect()
    };
    let (ours, theirs) = (changes(step), changes(later));
    let is_alike =
        |a: &ServiceCall, b: &ServiceCall| a.is_request() && a.addresses() == b.addresses();
    let has_data = |step: &Step, calls: &[ServiceCall]| {
        let is_fed = calls
            .iter()
            .any(|made| made.call.request.input.is_some() || !made.call.request.files.is_empty());
        let is_computed = |word: &crate::shell::Word| !word.literal && !word.text.contains("://");
        is_fed || step.line().parsed.words.iter().any(is_computed)
    };
    let words = |step: &Step| -> Vec<String> {
        step.line()
            .text
            .split(|c: char| !c.is_alphanumeric())
            .map(str::to_lowercase)
            .collect()
    };
    let is_telling =
        |word: &String| is_throwaway(word) || crate::table::TABLE.trial_words.contains(word);
    let says_so = words(step)
        .iter()
        .any(|word| is_telling(word) && !words(later).contains(word));
    step.runner == Runner::Outside
        && step.planned.is_none()
        && ours.iter().any(|a| theirs.iter().any(|b| is_alike(a, b)))
        && (says_so || !has_data(step, &ours) && has_data(later, &theirs))
}
