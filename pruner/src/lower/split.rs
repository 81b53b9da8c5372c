//! `make && scp …` as two steps, so that its local part stays under test.

use verifier::replay::Location;

use super::{Lowering, reads_last_command};
use crate::program::{Runner, Step};
use crate::shell::Line;
use crate::shell::split_list;
use crate::table::{Role, Trait};

fn is_external(part: &Step) -> bool {
    part.is_stood_in() || part.role == Role::Either
}

impl Lowering<'_> {
    /// None if the line is not mixed, or if the recording does not tell which part did what.
    pub(super) fn split(&self, whole: &Step) -> Option<Vec<Step>> {
        let is_mixed = is_external(whole) && whole.runner != Runner::Person
            || self.reaching.contains(&whole.index());
        let texts =
            split_list(&whole.line().text).filter(|_| is_mixed && whole.evidence.succeeded())?;
        let parts: Vec<Step> = texts
            .iter()
            .enumerate()
            .map(|(at, text)| self.part(whole, text, at == 0, at + 1 == texts.len()))
            .collect();
        let depends = parts[1..]
            .iter()
            .any(|part| reads_last_command(part.line()) || part.has(Trait::Moves));
        if parts.iter().all(is_external)
            || depends
            || whole.evidence.moves() && !parts[0].has(Trait::Moves)
        {
            return None;
        }
        let mut changes = vec![Vec::new(); parts.len()];
        for change in &whole.evidence.changes {
            changes[owner(&parts, &change.at)?].push(change.clone());
        }
        let with_changes = |(part, changes): (&Step, _)| {
            self.described(part.with_evidence(|evidence| evidence.changes = changes))
        };
        let mut parts: Vec<Step> = parts.iter().zip(changes).map(with_changes).collect();
        mark_awaited(&mut parts, whole);
        (0..parts.len())
            .all(|at| can_stand_in(&parts[at], &parts[at + 1..], whole))
            .then_some(parts)
    }

    fn part(&self, whole: &Step, text: &str, is_first: bool, is_last: bool) -> Step {
        let command = Line::new(text);
        let part = whole.with_evidence(|evidence| {
            evidence.changes.clear();
            evidence
                .variables
                .retain(|name, _| command.parsed.sets.contains(name));
            // Only a `cd` at the start of the line is followed.
            if !is_first {
                evidence.cwd = evidence.ends_in.clone();
            }
            if !is_last {
                evidence.output.clear();
            }
        });
        self.described(Step {
            command,
            fallback: None,
            ..part
        })
    }
}

/// Marks each read or search that stands before `&&` and a part that acts. Alone, it would pass for
/// a look.
fn mark_awaited(parts: &mut [Step], whole: &Step) {
    let mut rest = whole.line().text.as_str();
    for at in 0..parts.len() {
        rest = rest
            .split_once(&parts[at].line().text)
            .map_or("", |(_, rest)| rest);
        let acts = |later: &Step| later.role >= Role::Local && later.role != Role::Fetch;
        let is_condition = rest.trim_start().starts_with("&&") && parts[at + 1..].iter().any(acts);
        let part = &mut parts[at];
        if is_condition && part.role == Role::Look && part.quiet_status().is_some() {
            part.role = Role::Guard;
        }
        part.is_awaited = is_condition && part.runner == Runner::Download && !part.leaves_a_trace();
    }
}

/// The part that made a file: the first to name it, unless that one may only be sending it, and
/// then the first that builds anything. Beside a download, a file that no part names could have
/// come from any.
fn owner(parts: &[Step], file: &Location) -> Option<usize> {
    let may_send = |part: &Step| {
        (part.runner == Runner::Outside || part.role == Role::Unknown)
            && !part.evidence.targets.contains(file)
    };
    let named = parts
        .iter()
        .position(|part| part.evidence.named.contains(file))
        .filter(|&at| !may_send(&parts[at]));
    let only_sends = parts
        .iter()
        .all(|part| part.runner != Runner::Download && part.role != Role::Either);
    named.or(parts
        .iter()
        .position(|part| !is_external(part) && part.role >= Role::Local)
        .filter(|_| only_sends))
}

/// What an external part wrote is known only if it is still there at the end of the line, as it
/// was.
fn can_stand_in(part: &Step, later: &[Step], whole: &Step) -> bool {
    let is_lost = part.runner == Runner::Download
        && !part.leaves_a_trace()
        && !whole.evidence.changes.is_empty();
    let is_rewritten = part.evidence.changes.iter().any(|change| {
        later
            .iter()
            .any(|later| later.evidence.targets.contains(&change.at))
    });
    !part.is_stood_in() || !is_lost && !is_rewritten
}
