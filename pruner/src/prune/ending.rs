//! How a session ended: with an answer, with a failure that leaves a doubt, or with nothing that
//! ever worked.

use std::collections::BTreeSet;

use snapshot::Entry;
use verifier::replay::Location;

use crate::evidence::{FileChange, Roots};
use crate::program::{Output, Step};
use crate::similarity::similarity;
use crate::table::{Role, is_glance, tells_of_failure};
use crate::{Doubt, Error};

/// How alike a failed command and another must be for the first to be a slip of the second.
const SLIP: f32 = 0.7;
const NOT_FOUND: i32 = 127;

/// Makes the last thing that was printed the answer. A status other than 0 may come with it, as
/// from `diff`.
pub(super) fn mark_last_answer(steps: &mut [Step]) {
    // The step that only puts things back, as `git bisect reset` does, has nothing to say about the
    // task.
    let last_change = steps
        .iter()
        .rposition(|step| !step.evidence.changes.is_empty());
    let mut answering = (0..steps.len()).rev().filter(|&at| answers(&steps[at]));
    if let Some(at) = answering
        .clone()
        .find(|&at| Some(at) != last_change)
        .or(answering.next())
    {
        // The last part of a line that was split has what all its parts printed. A mocked one could
        // not repeat its share.
        let line = steps[at].index();
        let is_earlier_part = |step: &&mut Step| step.index() == line && step.is_stood_in();
        let mut parts: Vec<&mut Step> = steps[..at].iter_mut().filter(is_earlier_part).collect();
        if parts.iter().all(|part| !part.is_mocked()) {
            parts
                .iter_mut()
                .for_each(|part| part.output = Output::Answer);
            steps[at].output = Output::Answer;
        }
    }
}

/// Whether `step` printed a result, and not only why it could give none.
fn answers(step: &Step) -> bool {
    let evidence = &step.evidence;
    let starts: Vec<String> = step
        .known()
        .map(|known| format!("{}:", known.call.program()))
        .chain(["bash:".to_owned()])
        .collect();
    let lines = evidence
        .output
        .lines()
        .filter(|line| !line.trim().is_empty());
    let (messages, results): (Vec<&str>, Vec<&str>) =
        lines.partition(|line| starts.iter().any(|start| line.starts_with(start)));
    let only_warns =
        !evidence.failed && matches!(evidence.exit, Some(1 | 2)) && !results.is_empty();
    match step.role {
        _ if step.planned == Some(false) || !evidence.printed() => false,
        Role::Session | Role::Job => false,
        // What a search finds may well speak of errors.
        Role::Look if step.quiet_status().is_some() => {
            !results.is_empty() && (evidence.succeeded() || only_warns)
        }
        Role::Look if evidence.succeeded() => !results.is_empty(),
        Role::Look => {
            only_warns
                && !messages.iter().any(|line| tells_of_failure(line))
                && !results.iter().any(|line| line.starts_with("Try '"))
        }
        _ if evidence.succeeded() => true,
        Role::Unknown => {
            only_warns && evidence.exit == Some(1) && !tells_of_failure(&evidence.output)
        }
        _ => false,
    }
}

fn only_glances(step: &Step) -> bool {
    step.role <= Role::Look && step.known().all(|known| is_glance(&known))
}

/// The steps that tried something and failed, where nothing like them ever worked.
fn unmended(steps: &[Step]) -> impl DoubleEndedIterator<Item = &Step> {
    let failed = |step: &&Step| {
        let is_typo = step.evidence.exit == Some(NOT_FOUND) && step.line().parsed.words.len() == 1;
        let tries = step.role >= Role::Local || step.role == Role::Look && !only_glances(step);
        tries
            && !step.worked()
            && !step.evidence.interrupted()
            && !is_typo
            && step.planned.is_none()
            && !step.is_answer()
    };
    let is_mended = |step: &Step| {
        steps
            .iter()
            .filter(|other| other.worked() || other.is_answer())
            .any(|other| {
                other.key() == step.key()
                    || similarity(&other.line().text, &step.line().text) >= SLIP
            })
    };
    steps
        .iter()
        .filter(failed)
        .filter(move |step| !is_mended(step))
}

/// The error that says what failed, if something did and the `kept` steps achieve nothing without
/// it.
pub fn never_succeeded(
    steps: &[Step],
    kept: &[Step],
    roots: &Roots,
    recording: &str,
) -> Option<Error> {
    let last = unmended(steps).next_back()?;
    let programs: BTreeSet<Location> = unmended(steps)
        .flat_map(|step| {
            step.known()
                .filter_map(|known| roots.resolve_word(known.program_file()?, &step.evidence.cwd))
        })
        .collect();
    let achieves = |step: &Step| {
        let is_result = |change: &FileChange| match &change.after {
            Some(Entry::Dir { .. }) => false,
            Some(entry) if !step.worked() && entry.size() == 0 => false,
            _ => !programs.contains(&change.at),
        };
        let answers = step.is_answer() && !only_glances(step);
        let leaves_a_result = step.evidence.changes.iter().any(is_result);
        let checks_or_sends =
            step.role >= Role::Check && (step.is_stood_in() || !step.leaves_a_trace());
        step.planned == Some(true) || answers || leaves_a_result || step.worked() && checks_or_sends
    };
    (!kept.iter().any(achieves)).then(|| Error::NeverSucceeded {
        recording: recording.to_owned(),
        failure: failure(last),
    })
}

/// The step, its command and its last words.
fn failure(step: &Step) -> String {
    let short = |text: &str| text[..text.floor_char_boundary(120)].to_owned();
    let command = short(step.line().text.lines().next().unwrap_or_default());
    let said = step.evidence.output.trim().lines().next_back();
    let said = said.map(|line| format!(" with “{}”", short(line.trim())));
    format!(
        "step {}, `{command}`, failed{}",
        step.index(),
        said.unwrap_or_default()
    )
}

/// The reasons to think that the `kept` steps are not the attempt that was meant.
pub fn doubts(steps: &[Step], kept: &[Step]) -> Vec<Doubt> {
    let doubt = |step: &Step, why: String, option: &str| Doubt {
        id: format!("step:{}", step.index()),
        why,
        cure: format!(
            "if that is right, draft with `{option} {}`; otherwise record the task again",
            step.index()
        ),
    };
    let mut doubts = Vec::new();
    for step in kept.iter().filter(|step| step.planned.is_none()) {
        let has_odd_status = step.is_answer() && !step.worked() && step.role > Role::Look;
        let odd_status = has_odd_status.then(|| {
            format!(
                "what step {} printed is taken for the answer, although it exited 1",
                step.index()
            )
        });
        doubts.extend(
            step.doubt
                .clone()
                .or(odd_status)
                .map(|why| doubt(step, why, "--keep")),
        );
    }
    let is_last = |step: &&Step| kept.iter().all(|other| other.id < step.id);
    let unfinished = match kept.iter().any(Step::is_answer) {
        // An earlier attempt with the same program may have asked the wrong question.
        true => steps.iter().filter(is_last).rfind(|step| {
            step.role >= Role::Look
                && !step.worked()
                && !step.evidence.interrupted()
                && step.planned.is_none()
                && step.line().parsed.words.len() > 1
                && !only_glances(step)
                && step.role != Role::Setting
        }),
        false => unmended(steps)
            .filter(is_last)
            .rfind(|step| step.role >= Role::Local && step.role != Role::Fetch),
    };
    doubts.extend(unfinished.map(|step| {
        doubt(
            step,
            format!("{}, and the skill ends before it", failure(step)),
            "--drop",
        )
    }));
    doubts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{program, step};

    fn printing(steps: &[(&str, i32, &str)]) -> Vec<Step> {
        let made = (1..).zip(steps).map(|(index, (text, exit, output))| {
            step(index, text, "").with_evidence(|evidence| {
                evidence.exit = Some(*exit);
                evidence.output = (*output).to_owned();
            })
        });
        let mut steps: Vec<Step> = made.collect();
        mark_last_answer(&mut steps);
        steps
    }

    #[test]
    fn the_last_attempt_is_the_answer_if_it_only_warned_and_else_leaves_a_doubt() {
        for (last, answer, doubts_left) in [
            (
                (
                    "comm -23 a b",
                    1,
                    "comm: file 1 is not in sorted order\nfig\n",
                ),
                2,
                0,
            ),
            (
                ("du -s a b", 1, "du: cannot read directory 'a/x'\n4 a\n"),
                2,
                0,
            ),
            (
                ("./report a", 1, "warning: 2 rows skipped\ntotal 9\n"),
                2,
                1,
            ),
            (
                ("./report a", 1, "Traceback (most recent call last):\n"),
                1,
                1,
            ),
            (
                ("sort -Q a", 2, "sort: invalid option\nTry 'sort --help'\n"),
                1,
                1,
            ),
            (
                ("cat al | sort", 0, "cat: al: No such file or directory\n"),
                1,
                0,
            ),
            (("ls al", 2, "ls: cannot access 'al'\n"), 1, 0),
        ] {
            let steps = printing(&[("diff a b", 1, "< fig\n"), last]);
            let kept: Vec<Step> = steps
                .iter()
                .filter(|step| step.is_answer())
                .cloned()
                .collect();
            let found = (kept[0].index(), doubts(&steps, &kept).len());
            assert_eq!(found, (answer, doubts_left), "{last:?}");
        }
    }

    #[test]
    fn a_session_is_no_task_if_all_that_is_left_prepares_or_looks_at_what_failed() {
        let is_no_task = |steps: &[Step], kept: &[usize]| {
            let kept: Vec<Step> = kept.iter().map(|&at| steps[at].clone()).collect();
            never_succeeded(steps, &kept, &program(&[]).roots, "t").is_some()
        };
        let written = |then: (&str, &str)| {
            program(&[("echo a > a.py", "+a.py"), ("python3 a.py", "!"), then]).steps
        };
        assert!(is_no_task(&written(("ls", "")), &[0]));
        assert!(!is_no_task(&written(("python3 a.py b", "")), &[0]));
        assert!(!is_no_task(&written(("sort in > out", "+out")), &[0, 2]));

        let asked = |then| printing(&[("git merge x", 128, "fatal: no\n"), (then, 0, "a\n")]);
        assert!(is_no_task(&asked("git status"), &[1]));
        assert!(!is_no_task(&asked("git rev-list --count HEAD"), &[1]));
    }
}
