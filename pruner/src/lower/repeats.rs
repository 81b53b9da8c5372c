//! Commands that were typed again and are one step: a question that was asked until its answer
//! changed, and a commit that a hook refused once.

use std::collections::BTreeSet;

use crate::program::{Runner, Step};
use crate::shell::{Line, quote};
use crate::table::{Role, Trait};

/// Asking this often is waiting for something, even if the answers do not show for what.
const SURELY_WAITING: usize = 3;

/// Makes a wait of the last in each run of one and the same read.
pub(super) fn mark_waits(steps: &mut [Step]) {
    let only_asks = |step: &Step| {
        step.runner == Runner::Download
            && !step.leaves_a_trace()
            && step.line().parsed.redirects().next().is_none()
            && !step.line().parsed.compound
    };
    // An answer that changes after the task has acted was not waited for.
    let acts = |step: &Step| step.role > Role::Editor && !only_asks(step);
    let mut start = 0;
    while start < steps.len() {
        let end = (start..steps.len())
            .find(|&at| acts(&steps[at]))
            .unwrap_or(steps.len());
        let is_followed = steps[end..].iter().any(|step| acts(step) && step.worked());
        let asking: Vec<usize> = (start..end).filter(|&at| only_asks(&steps[at])).collect();
        let questions: BTreeSet<String> = asking
            .iter()
            .map(|&at| steps[at].line().text.clone())
            .collect();
        for question in questions {
            let same: Vec<usize> = asking
                .iter()
                .copied()
                .filter(|&at| steps[at].line().text == question)
                .collect();
            if let [first, .., last] = same[..] {
                let asked = Asked {
                    times: same.len(),
                    failed_at_first: !steps[first].evidence.succeeded(),
                    answers: [first, last].map(|at| shown_by_line(steps, at)),
                    is_followed,
                };
                make_wait(&mut steps[last], &asked);
            }
        }
        start = end + 1;
    }
}

/// How it went when one thing was asked again and again.
struct Asked {
    times: usize,
    failed_at_first: bool,
    /// The first and the last.
    answers: [String; 2],
    /// Whether the task went on afterwards.
    is_followed: bool,
}

/// Of a line that was split, such as `curl …; echo`, the last part has all the output.
fn shown_by_line(steps: &[Step], at: usize) -> String {
    let parts = steps[at..]
        .iter()
        .take_while(|part| part.index() == steps[at].index());
    parts.map(|part| part.evidence.output.as_str()).collect()
}

fn make_wait(step: &mut Step, asked: &Asked) {
    if !step.evidence.succeeded() || step.planned == Some(false) {
        return;
    }
    let ([first, last], text) = (&asked.answers, &step.line().text);
    let calls = step.line().parsed.calls.iter();
    let is_one_pipeline = calls
        .filter(|call| !call.substituted && !call.piped)
        .count()
        == 1;
    let condition = match awaited(first, last, asked.is_followed) {
        _ if asked.failed_at_first => text.clone(),
        Some(test) if is_one_pipeline => format!("{text} | {test}"),
        Some(test) => format!("{{ {text}; }} | {test}"),
        None => {
            if asked.is_followed && first != last && asked.times >= SURELY_WAITING {
                step.is_awaited = true;
                step.doubt = Some(format!(
                    "step {} was asked until its answer changed, but it is not clear which answer to wait for, so the script asks once",
                    step.index()
                ));
            }
            return;
        }
    };
    let waiting = Line::new(format!(
        "until {condition}; do keep_waiting || return; done"
    ));
    if waiting.parsed.valid {
        step.command = waiting;
        step.is_awaited = true;
    }
}

/// The test that the `last` answer passes and the `first` does not. Only a word or a full count can
/// come again next time.
fn awaited(first: &str, last: &str, is_followed: bool) -> Option<String> {
    fn words(text: &str) -> Vec<&str> {
        let parts = text.split(|c: char| !c.is_alphanumeric() && !"_/%".contains(c));
        parts.filter(|word| !word.is_empty()).collect()
    }
    let is_name = |word: &str| word.chars().all(|c| c.is_alphabetic() || c == '_');
    let is_full = |word: &str| {
        ["0", "100", "100%"].contains(&word)
            || word.split_once('/').is_some_and(|(done, all)| done == all)
    };
    let (before, after) = (words(first), words(last));
    let gone = before
        .iter()
        .position(|word| is_name(word) && !after.contains(word));
    // Prefer the new word at the place of the one that went, as `done` for `running`. Other new
    // words, such as a file's name, may not come again next time.
    let new_from = |start: usize| {
        let mut rest = after.iter().skip(start).chain(&after);
        rest.find(|word| is_name(word) && !before.contains(word))
    };
    let full = after
        .iter()
        .find(|word| is_followed && is_full(word) && !before.contains(word));
    match (gone, new_from(gone.unwrap_or(0)), full) {
        (Some(_), Some(word), _) | (None, _, Some(word)) => {
            Some(format!("answer_has {}", quote(word)))
        }
        (Some(gone), None, _) => Some(format!("answer_lacks {}", quote(before[gone]))),
        (None, word, None) => word
            .filter(|_| is_followed)
            .map(|word| format!("answer_has {}", quote(word))),
    }
}

/// Joins each commit that a hook refused, after it had tidied some files, with the one that then
/// went through.
///
/// Next time the hook may have nothing to tidy, so the second try runs only if the first fails.
pub(super) fn join_refused_commits(steps: &mut Vec<Step>) {
    let commits =
        |step: &Step| step.has(Trait::Commits) && step.planned.is_none() && !step.is_stood_in();
    let only_stages = |step: &Step| {
        step.known().all(|known| {
            known.has(Trait::Records) && !known.has(Trait::Commits) || known.rule.role <= Role::Look
        }) && step.role > Role::Editor
    };
    for at in (0..steps.len()).rev() {
        let refused = &steps[at];
        if !commits(refused) || refused.worked() || refused.evidence.file_changes().next().is_none()
        {
            continue;
        }
        let is_between = |step: &&Step| step.role <= Role::Look || only_stages(step);
        let end = at + 1 + steps[at + 1..].iter().take_while(is_between).count();
        if !steps
            .get(end)
            .is_some_and(|again| commits(again) && again.worked())
        {
            continue;
        }
        let (parts, looks): (Vec<Step>, Vec<Step>) = steps[at + 1..=end]
            .iter()
            .cloned()
            .partition(|step| step.role > Role::Look && step.worked());
        let texts: Vec<&str> = parts.iter().map(|part| part.line().text.as_str()).collect();
        // The first try may have staged files too. If it did no more, the later message is the one
        // that was meant.
        let first = match refused.line().parsed.only_call() {
            Some(_) => texts[texts.len() - 1],
            None => &refused.line().text,
        };
        let command = Line::new(format!("{first} || {{ {}; }}", texts.join(" && ")));
        if command.parsed.valid {
            let joined = refused.with_evidence(|evidence| {
                parts.iter().for_each(|part| evidence.add(&part.evidence))
            });
            let joined = Step {
                command,
                fallback: None,
                ..joined
            };
            steps.splice(at..=end, [joined].into_iter().chain(looks));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    #[test]
    fn the_answer_that_was_waited_for_is_told_from_what_changes_anyway() {
        for (first, last, test) in [
            ("running", "done", Some("answer_has done")),
            (
                r#"{"state": "queued", "age": 3}"#,
                r#"{"state": "ready", "age": 9, "file": "x"}"#,
                Some("answer_has ready"),
            ),
            (
                "web Running 9s\ndb Pending 1s",
                "web Running 20s\ndb Running 12s",
                Some("answer_lacks Pending"),
            ),
            ("web 1/3 4s", "web 3/3 50s", Some("answer_has 3/3")),
            ("7", "0", Some("answer_has 0")),
            ("price 7", "price 9", None),
            ("done", "done", None),
        ] {
            assert_eq!(awaited(first, last, true).as_deref(), test, "{first}");
        }
    }

    #[test]
    fn a_read_that_failed_and_then_succeeded_is_a_wait_unless_the_task_acted_between() {
        let last = |between: &str| {
            let mut steps =
                program(&[("gh pr checks", "!"), (between, ""), ("gh pr checks", "")]).steps;
            (steps[0].runner, steps[2].runner) = (Runner::Download, Runner::Download);
            mark_waits(&mut steps);
            steps[2].line().text.clone()
        };
        assert_eq!(
            last("sleep 9"),
            "until gh pr checks; do keep_waiting || return; done"
        );
        assert_eq!(last("git push"), "gh pr checks");
    }

    #[test]
    fn a_commit_that_a_hook_refused_once_is_one_step() {
        let mut steps = program(&[
            ("git commit -m a", "~names !"),
            ("git diff", ""),
            ("git add -u", ""),
            ("git commit -m b", "~.git/HEAD"),
        ])
        .steps;
        join_refused_commits(&mut steps);
        let texts: Vec<&str> = steps.iter().map(|step| step.line().text.as_str()).collect();
        assert_eq!(
            texts,
            [
                "git commit -m b || { git add -u && git commit -m b; }",
                "git diff"
            ]
        );
        assert!(steps[0].worked() && steps[0].evidence.steps == [1, 3, 4]);
    }
}
