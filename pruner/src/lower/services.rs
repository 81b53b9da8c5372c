//! Gives each step its recorded calls, and settles by them who carries it out and whether it
//! failed.

use recorder::cassette::{Call, HTTP};
use recorder::{Mode, Recording};

use super::jobs::is_stop;
use crate::Decisions;
use crate::program::calls::{Calls, Playback, ServiceCall, loopback_port, play};
use crate::program::{Runner, Step};
use crate::shell::{Line, Status};
use crate::table::{self, Client, Role};

/// The methods that HTTP defines as safe.
const READS: [&str; 3] = ["GET", "HEAD", "OPTIONS"];

pub(super) fn attach(steps: &mut [Step], recording: &Recording, decisions: &Decisions) {
    let mut has_job = false;
    for parts in steps.chunk_by_mut(|a, b| a.index() == b.index()) {
        let mut indices: Vec<usize> = parts
            .iter()
            .flat_map(|part| part.evidence.steps.clone())
            .collect();
        indices.dedup();
        let recorded: Vec<&recorder::Step> = indices
            .iter()
            .filter_map(|index| recording.steps.get(index - 1))
            .collect();
        let calls: Vec<&Call> = recorded.iter().flat_map(|step| &step.calls).collect();
        // What was typed into a client is not on the cassette. With samples, the cassette would
        // hold the real data.
        let is_whole = recorded
            .iter()
            .all(|step| step.mode == Mode::Plain && step.answers.is_empty())
            && recording.start.is_some()
            && !decisions.has_samples;
        let shares = share_out(&calls, parts);
        for (part, calls) in parts.iter_mut().zip(shares) {
            part.calls = sorted(&calls, part);
            if is_whole && is_playable(part) {
                part.calls.state = Playback::Playable;
            }
            let is_loopback = |arg: &String| loopback_port(arg).is_some();
            let may_call_job = has_job
                && calls
                    .iter()
                    .any(|call| call.request.args.iter().any(is_loopback));
            if part.runner != Runner::Script || !may_call_job {
                play(part);
            }
            // No replay will show what its other programs do with the reply.
            if part.runner == Runner::Download && part.is_mocked() && part.may_do_anything() {
                part.runner = Runner::Outside;
                part.reason =
                    "it reads from a service, and runs a program that may send on".to_owned();
            }
            judge_by_replies(part);
            has_job = has_job && !is_stop(part) || part.background.is_some();
        }
    }
}

/// The calls of each part of one line. If that cannot be told, no part gets any.
fn share_out<'a>(calls: &[&'a Call], parts: &[Step]) -> Vec<Vec<&'a Call>> {
    let may_call = |part: &Step| {
        part.role >= Role::Local || !part.line().parsed.sets.is_empty() && !part.is_implied
    };
    let names = |part: &Step, call: &Call| {
        part.known()
            .filter(|known| known.call.program() == call.request.program)
            .count()
    };
    if parts.len() == 1 || parts.iter().filter(|part| may_call(part)).count() == 1 {
        return parts
            .iter()
            .map(|part| {
                if parts.len() == 1 || may_call(part) {
                    calls.to_vec()
                } else {
                    Vec::new()
                }
            })
            .collect();
    }
    let mut shares = vec![Vec::new(); parts.len()];
    let mut at = 0;
    for call in calls {
        let has_room = |at: &usize| {
            let taken = shares[*at]
                .iter()
                .filter(|other: &&&Call| other.request.program == call.request.program);
            let is_last = parts[*at + 1..].iter().all(|later| names(later, call) == 0);
            taken.count() < names(&parts[*at], call) || is_last && names(&parts[*at], call) > 0
        };
        let mut unknown =
            (at..parts.len()).filter(|&at| matches!(parts[at].role, Role::Unknown | Role::Either));
        let only_unknown = unknown.next().filter(|_| unknown.next().is_none());
        let Some(owner) = (at..parts.len()).find(has_room).or(only_unknown) else {
            return vec![Vec::new(); parts.len()];
        };
        shares[owner].push(*call);
        at = owner;
    }
    shares
}

/// Tells reads, changes and local work apart, by the arguments that each call really had.
fn sorted(calls: &[&Call], step: &Step) -> Calls {
    let (mut made, mut local) = (Vec::new(), std::collections::BTreeSet::new());
    for &call in calls {
        match role(call) {
            Role::Fetch => made.push(ServiceCall {
                call: call.clone(),
                changes: false,
            }),
            role if role > Role::Check => made.push(ServiceCall {
                call: call.clone(),
                changes: true,
            }),
            _ => _ = local.insert(call.request.program.clone()),
        }
    }
    // `curl -X "$METHOD"` may have only read this time.
    if step.runner == Runner::Outside && made.iter().all(|made| !made.changes) {
        made.iter_mut().for_each(|made| made.changes = true);
    }
    Calls {
        made: made.into(),
        local,
        ..Calls::default()
    }
}

fn role(call: &Call) -> Role {
    if let Some((method, _)) = call.request.http() {
        return if READS.contains(&method) {
            Role::Fetch
        } else {
            Role::Remote
        };
    }
    let line = Line::new(common::shell::join(
        [&call.request.program]
            .into_iter()
            .chain(&call.request.args),
    ));
    let role = table::main_call(&line).map_or(Role::Unknown, |known| known.rule.role);
    // A query on the command line says nothing about those that were fed to the client.
    let was_fed = call.request.input.is_some();
    if role == Role::Fetch && was_fed {
        Role::Remote
    } else {
        role
    }
}

/// Whether the calls are all that `step` does outside, as far as its text tells.
fn is_playable(step: &Step) -> bool {
    let made = &step.calls.made;
    let is_covered = |known: table::Known| {
        known.rule.role < Role::Fetch
            || made
                .iter()
                .any(|made| [known.call.program(), HTTP].contains(&made.program()))
    };
    !made.is_empty()
        && made.iter().all(|made| made.call.not_stored.is_none())
        && matches!(
            step.runner,
            Runner::Script | Runner::Download | Runner::Outside
        )
        && step.background.is_none()
        && step.known().all(is_covered)
}

/// The reply says whether a call failed, whatever the status of its client or of the line.
fn judge_by_replies(step: &mut Step) {
    // Only known clients are judged by their replies: a user's program may expect an error.
    let clients: Vec<table::Known> = step
        .known()
        .filter(|known| known.rule.role >= Role::Fetch || Client::of(&known.call).is_some())
        .collect();
    // `curl -w '%{http_code}'` is asked for the status.
    let reports_status = |known: &table::Known| {
        Client::of(&known.call).is_some_and(|client| client.asks_for_status(&known.call))
    };
    let is_tested = step
        .known()
        .last()
        .is_some_and(|last| last.rule.quiet.is_some() || last.rule.role == Role::Guard)
        && step.evidence.changes.is_empty();
    let is_meant = is_tested
        || clients.iter().any(|known| {
            known.call.status == Status::Tested || reports_status(known) && step.leaves_a_trace()
        });
    if step.calls.all_failed() && !clients.is_empty() && !is_meant && step.evidence.succeeded() {
        *step = step.with_evidence(|evidence| evidence.failed = true);
    }
}

#[cfg(test)]
mod tests {
    use recorder::cassette::{Reply, Request};

    use super::*;

    /// Each part's runner, number of calls and success, for a line that made these calls with these
    /// HTTP statuses.
    fn lowered(line: &str, calls: &[(&str, u16)]) -> Vec<(Runner, usize, bool)> {
        let call = |(words, status): &(&str, u16)| {
            let words: Vec<String> = words.split(' ').map(str::to_owned).collect();
            let reply = Reply {
                http_status: Some(*status),
                ..Reply::default()
            };
            Call {
                request: Request::new(&words[0], words[1..].to_vec()),
                reply,
                not_stored: None,
            }
        };
        let step = recorder::Step {
            index: 1,
            command: Some(line.to_owned()),
            cwd: "/w".into(),
            exit: Some(0),
            calls: calls.iter().map(call).collect(),
            ..Default::default()
        };
        let recording = Recording {
            workspace: "/w".into(),
            start: Some(Default::default()),
            steps: vec![step],
            ..Default::default()
        };
        let store = snapshot::Store::temporary().unwrap();
        let steps = crate::lower::lower(
            &recording,
            &Decisions::default(),
            &store,
            &Default::default(),
            &Default::default(),
        )
        .unwrap();
        let played = |step: &Step| {
            if step.calls.are_played() {
                step.calls.made.len()
            } else {
                0
            }
        };
        steps
            .iter()
            .map(|step| (step.runner, played(step), step.evidence.succeeded()))
            .collect()
    }

    #[test]
    fn the_arguments_that_a_call_had_tell_a_read_from_a_change() {
        assert_eq!(
            lowered("curl $O h", &[("curl -s h", 200)]),
            [(Runner::Download, 1, true)]
        );
        assert_eq!(
            lowered("curl $O h", &[("curl -d x h", 200)]),
            [(Runner::Outside, 1, true)]
        );
        assert_eq!(
            lowered("curl -X $M h", &[("curl -X GET h", 200)]),
            [(Runner::Outside, 1, true)]
        );
        assert_eq!(
            lowered("./tool", &[("(http) GET http://h", 200)]),
            [(Runner::Download, 1, true)]
        );
        assert_eq!(
            lowered("./tool", &[("(http) PUT http://h", 200)]),
            [(Runner::Outside, 1, true)]
        );
        assert_eq!(
            lowered("./tool", &[("rsync -a a b", 0)]),
            [(Runner::Script, 0, true)]
        );
    }

    #[test]
    fn a_line_is_played_only_if_each_client_in_it_was_recorded() {
        assert_eq!(
            lowered("curl h || kubectl delete x", &[("curl h", 200)]),
            [(Runner::Outside, 0, true)]
        );
        let parts = lowered(
            "curl a && mkdir b && curl -d x c",
            &[("curl a", 200), ("curl -d x c", 200)],
        );
        assert_eq!(
            parts,
            [
                (Runner::Download, 1, true),
                (Runner::Script, 0, true),
                (Runner::Outside, 1, true)
            ]
        );
    }

    #[test]
    fn an_error_reply_fails_a_step_unless_the_step_asks_for_it() {
        for (line, call, succeeded) in [
            ("curl h | jq .", "curl h", false),
            ("curl h || true", "curl h", true),
            ("curl -I h | grep 404", "curl -I h", true),
            (
                "code=$(curl -w %{http_code} h)",
                "curl -w %{http_code} h",
                true,
            ),
            ("./tool", "curl h", true),
        ] {
            assert_eq!(lowered(line, &[(call, 404)])[0].2, succeeded, "{line}");
        }
    }
}
