//! Makes each client behave in a script as it did at the terminal, and stop at what a person would
//! have seen go wrong.

use std::path::Path;

use snapshot::Store;

use crate::evidence::text_of;
use crate::program::calls::ServiceCall;
use crate::program::{Assets, Runner, Step};
use crate::shell::{Call, Line};
use crate::similarity::{RETRY, similarity};
use crate::table::{Adjustment, Client, Condition, Role, WordEdit, look_up};
use crate::{Decisions, Result};

/// What the recording shows of a step's calls.
struct Seen {
    /// What the step printed, and what its clients did.
    output: String,
    has_error: bool,
    has_redirect: bool,
    made_numbered_copy: bool,
}

struct Edit {
    adjustment: &'static Adjustment,
    /// Among the words of the call as it was typed, with any program that runs the client.
    position: usize,
    edit: WordEdit,
}

pub(super) fn adjust(steps: &mut [Step], decisions: &Decisions, store: &Store) -> Result<()> {
    // Whether an error was mended depends on the steps after it.
    let mut without_error: Vec<String> = Vec::new();
    for step in steps.iter_mut().rev() {
        let calls = &step.line().parsed.calls;
        let clients: Vec<_> = calls.iter().flat_map(clients_in).collect();
        if clients.is_empty() || step.runner == Runner::Person {
            continue;
        }
        let mut seen = Seen::of(step, store)?;
        let error = clients
            .iter()
            .find_map(|(client, ..)| client.hidden_error(&seen.output));
        let text = step.line().text.clone();
        match error.filter(|_| step.evidence.succeeded()) {
            Some(_)
                if without_error
                    .iter()
                    .any(|later| similarity(later, &text) >= RETRY) =>
            {
                *step = step.with_evidence(|evidence| evidence.failed = true);
            }
            Some(error) => {
                step.doubt = Some(format!(
                    "step {} went on after “{}”, so the script goes on after any error there",
                    step.index(),
                    error.trim()
                ));
            }
            None if step.evidence.succeeded() => without_error.push(text),
            None => {}
        }
        seen.has_error |= error.is_some();
        adjust_step(step, &seen, decisions);
    }
    Ok(())
}

/// Marks each request that the person made to fail on an error, where the next thing that the task
/// does is a change outside. It must stay even if the task makes the same request afterwards.
pub(super) fn mark_tests(steps: &mut [Step]) {
    let mut change_follows = false;
    for step in steps.iter_mut().rev().filter(|step| step.role > Role::Look) {
        if step.runner != Runner::Download || step.leaves_a_trace() {
            change_follows = step.runner == Runner::Outside;
        } else if let Some(call) = step.line().parsed.only_call().filter(|_| change_follows) {
            step.is_awaited |= clients_in(call)
                .iter()
                .any(|(client, _, call)| client.tests_status(call));
        }
    }
}

impl Seen {
    fn of(step: &Step, store: &Store) -> Result<Self> {
        let replies = || step.calls.made.iter().map(|made| &made.call.reply);
        let mut output = step.evidence.output.clone();
        for reply in replies() {
            for printed in [&reply.stdout, &reply.stderr] {
                output.extend(text_of(printed.as_ref(), store)?);
            }
        }
        let is_numbered = |path: &Path| {
            let ending = path.extension().and_then(|ending| ending.to_str());
            ending.is_some_and(|ending| ending.parse::<u8>().is_ok())
                && !step
                    .line()
                    .text
                    .contains(&*path.file_name().unwrap_or_default().to_string_lossy())
        };
        Ok(Self {
            has_error: !step.worked() || replies().any(|reply| reply.is_failure()),
            has_redirect: replies()
                .any(|reply| matches!(reply.http_status, Some(301..=303 | 307 | 308)))
                || output.contains("[following]"),
            made_numbered_copy: step
                .evidence
                .changes
                .iter()
                .any(|change| is_numbered(change.at.path())),
            output,
        })
    }

    fn holds(&self, condition: Condition, client: &Client, call: &Call) -> bool {
        let changes = || client.reading(call).is_none();
        match condition {
            Condition::Fed => call.fed,
            Condition::NotFed => !call.fed,
            Condition::Changes => changes(),
            Condition::NoError => !self.has_error,
            Condition::NoRedirect => !self.has_redirect,
            Condition::NoNumberedCopy => !self.made_numbered_copy,
            Condition::StatusUnused => {
                let is_only_shown = !call.piped && !call.substituted && call.redirects.is_empty();
                // Beside a change or a download, a status on the screen was for the person to
                // judge.
                !client.asks_for_status(call)
                    || is_only_shown && (changes() || look_up(call).saves())
            }
        }
    }
}

/// Each client that `call` runs, also through `timeout`, `sudo` or `docker exec`: with the position
/// of its name, and as a call of its own.
fn clients_in(call: &Call) -> Vec<(&'static Client, usize, Call)> {
    let (mut found, mut rest) = (Vec::new(), call.clone());
    while let Some(name) = look_up(&rest).call.words.first() {
        let wrappers = rest
            .words
            .iter()
            .take_while(|word| word.range != name.range)
            .count();
        rest.words.drain(..wrappers);
        let Some(client) = Client::of(&rest) else {
            break;
        };
        found.push((client, call.words.len() - rest.words.len(), rest.clone()));
        let inner = client.inner_program(&rest).unwrap_or(rest.words.len());
        rest.words.drain(..inner);
    }
    found
}

/// The edits of `call` that the table has and that are `wanted`.
fn edits(call: &Call, wanted: impl Fn(&'static Adjustment, &Client, &Call) -> bool) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (client, start, own) in clients_in(call) {
        let mut adjustments = client.adjustments(&own);
        adjustments.retain(|(adjustment, ..)| wanted(adjustment, client, &own));
        adjustments.dedup_by_key(|(adjustment, ..)| &adjustment.id);
        edits.extend(
            adjustments
                .into_iter()
                .map(|(adjustment, position, edit)| Edit {
                    adjustment,
                    position: start + position,
                    edit,
                }),
        );
    }
    edits
}

fn adjust_step(step: &mut Step, seen: &Seen, decisions: &Decisions) {
    let (line, index) = (step.line().clone(), step.index());
    let is_wanted = |adjustment: &'static Adjustment, client: &Client, call: &Call| {
        !decisions
            .undo
            .contains(&format!("{}:{index}", adjustment.id))
            && adjustment
                .when
                .iter()
                .all(|condition| seen.holds(*condition, client, call))
    };
    let (mut splices, mut adjusted) = (Vec::new(), Vec::<&'static Adjustment>::new());
    for call in &line.parsed.calls {
        for Edit {
            adjustment,
            position,
            edit,
        } in edits(call, is_wanted)
        {
            let range = call.words[position].range.clone();
            match edit {
                _ if range.is_empty() => continue,
                WordEdit::AddAfter(words) => {
                    splices.push((range.end..range.end, format!(" {}", words.join(" "))))
                }
                WordEdit::Replace(word) => splices.push((range, word)),
            }
            if !adjusted
                .iter()
                .any(|other| std::ptr::eq(*other, adjustment))
            {
                adjusted.push(adjustment);
            }
        }
    }
    if splices.is_empty() {
        return;
    }
    // Only a step that runs for real can show that the task needs an error after all.
    if !step.is_stood_in() && step.fallback.is_none() && step.functions.is_empty() {
        step.fallback = Some((line.clone(), Assets::new()));
    }
    step.command = line.spliced(splices);
    step.calls.made = step
        .calls
        .made
        .iter()
        .map(|made| as_adjusted(made, &adjusted))
        .collect();
    step.adjusted = adjusted;
}

/// `made` with the arguments that it has once its command is `adjusted`.
fn as_adjusted(made: &ServiceCall, adjusted: &[&'static Adjustment]) -> ServiceCall {
    let mut made = made.clone();
    let (request, reply) = (&mut made.call.request, &mut made.call.reply);
    let line = Line::new(common::shell::join(
        [&request.program].into_iter().chain(&request.args),
    ));
    let Some(call) = line.parsed.only_call() else {
        return made;
    };
    let mut edits = edits(call, |adjustment, _, _| {
        adjusted
            .iter()
            .any(|other| std::ptr::eq(*other, adjustment))
    });
    edits.sort_by_key(|edit| edit.position);
    // The word at position 1 is argument 0.
    for Edit { position, edit, .. } in edits.into_iter().rev() {
        match edit {
            WordEdit::Replace(word) => request.args[position - 1] = word,
            WordEdit::AddAfter(words) => {
                let files = request.files.iter_mut().chain(&mut reply.files);
                let places = files.filter_map(|file| file.place.argument.as_mut());
                places
                    .filter(|at| **at >= position)
                    .for_each(|at| *at += words.len());
                request
                    .args
                    .splice(position..position, words.into_iter().map(str::to_owned));
            }
        }
    }
    made
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    fn adjusted(steps: &[(&str, &str)], undo: &[&str]) -> Vec<Step> {
        let silent: Vec<_> = steps.iter().map(|(text, _)| (*text, "")).collect();
        let printing = |(step, (_, output)): (Step, &(&str, &str))| {
            step.with_evidence(|evidence| evidence.output = (*output).to_owned())
        };
        let mut steps: Vec<Step> = program(&silent)
            .steps
            .into_iter()
            .zip(steps)
            .map(printing)
            .collect();
        let decisions = Decisions {
            undo: undo.iter().map(|id| (*id).to_owned()).collect(),
            ..Decisions::default()
        };
        adjust(&mut steps, &decisions, &Store::temporary().unwrap()).unwrap();
        steps
    }

    /// What a script gains stands in «», and what it loses in ‹›.
    #[test]
    fn each_client_gets_what_it_needs_in_a_script() {
        let without = |text: &str, [open, close]: [char; 2]| {
            let parts = text.split([open, close]).step_by(2);
            parts.collect::<String>().replace(['«', '»', '‹', '›'], "")
        };
        for case in [
            "curl« --fail --show-error --location --max-redirs 0» -s -o a http://h",
            "curl -q« --fail --show-error» -L http://h",
            "curl« --fail --show-error --location --max-redirs 0» -d@file http://h",
            "curl« --post301» -fL -d a=1 http://h",
            "curl« --fail-early» -fLO http://h/a -O http://h/b",
            "curl« --fail --show-error --post301» -L -w '%{http_code}' -T a http://h",
            "code=$(curl -w '%{http_code}' -T a http://h)",
            "curl -sI http://h | grep Location",
            "xargs -n 1 wget« -x -nH --cut-dirs=99» -q < list",
            "wget -qO a http://h",
            "wget« --max-redirect=0» -O- --post-data a=1 http://h",
            "http« --check-status --ignore-stdin» :80/a > a",
            "cat a | http« --check-status» :80/a",
            "while read a; do http« --check-status» :80/$a; done < list",
            "psql« --set=ON_ERROR_STOP=1» -qf a.sql",
            "psql« --set=ON_ERROR_STOP=1» -c 'delete from a' -c 'delete from b'",
            "gzip -dc a.gz | sudo -u postgres psql« --set=ON_ERROR_STOP=1» shop",
            "psql -v ON_ERROR_STOP=1 -f a.sql",
            "psql -c 'select 1'",
            "sqlite3« -bail» a.db < a.sql",
            "redis-cli« -e» -n 2 set a -e",
            "docker exec -i‹t› web ls -t",
            "sudo docker run --rm -v a:b -i ‹-t›«--tty=false» image -t",
            "docker run -dit image",
            "docker exec -i db psql« --set=ON_ERROR_STOP=1» -U a < a.sql",
            "docker compose -f a.yml exec« -T» cache redis-cli« -e» flushall",
            "kubectl exec db -- psql« --set=ON_ERROR_STOP=1» -f a.sql",
            "gh run watch« --exit-status» 12",
            "sudo apt install curl wget",
        ] {
            let (typed, wanted) = (without(case, ['«', '»']), without(case, ['‹', '›']));
            assert_eq!(adjusted(&[(&typed, "")], &[])[0].line().text, wanted);
        }
    }

    #[test]
    fn a_request_that_was_told_to_fail_guards_the_change_after_it() {
        let mut steps = program(&[
            ("curl -s h", ""),
            ("curl -sf h", ""),
            ("ls", ""),
            ("kubectl apply", ""),
            ("curl -sf h", ""),
        ])
        .steps;
        for step in &mut steps {
            step.runner = match step.role {
                Role::Fetch => Runner::Download,
                Role::Remote => Runner::Outside,
                _ => Runner::Script,
            };
        }
        mark_tests(&mut steps);
        let awaited = steps.iter().filter(|step| step.is_awaited).map(Step::index);
        assert_eq!(awaited.collect::<Vec<_>>(), [2]);
    }

    #[test]
    fn an_adjustment_can_be_undone() {
        let steps = adjusted(&[("curl -f h", "")], &["redirects:1"]);
        assert_eq!(steps[0].line().text, "curl -f h");
    }

    #[test]
    fn a_hidden_error_is_a_failed_attempt_if_it_was_mended_and_else_a_doubt() {
        let failing = ("psql -f a.sql", "psql:a.sql:1: ERROR:  no such table\n");
        let mended = adjusted(&[failing, ("psql -f a.sql", "DELETE 1\n")], &[]);
        assert!(!mended[0].worked() && mended[1].worked() && mended[1].doubt.is_none());

        let left = &adjusted(&[failing], &[])[0];
        assert_eq!(left.line().text, "psql -f a.sql");
        assert!(left.worked() && left.doubt.as_ref().unwrap().contains("no such table"));
    }
}
