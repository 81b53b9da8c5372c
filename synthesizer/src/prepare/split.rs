//! `make && scp …` as two actions, so that its local part stays under test.

use super::{Preparer, reads_last_command, roles};
use crate::action::{Action, Doer, Line};
use crate::programs::Role;
use crate::shell::split_list;

fn is_external(part: &Action) -> bool {
    part.is_stood_in() || part.role == Role::Either
}

impl Preparer<'_> {
    /// None if the line is not mixed, or if the recording does not tell which part did what.
    pub(super) fn split(&self, whole: &Action) -> Option<Vec<Action>> {
        let mixed = is_external(whole) && whole.doer != Doer::Person || self.reaching.contains(&whole.first_step());
        let texts = split_list(&whole.line.text).filter(|_| mixed && whole.succeeded())?;
        let mut parts: Vec<Action> =
            texts.iter().enumerate().map(|(at, text)| self.part(whole, text, at == 0, at + 1 == texts.len())).collect();
        let is_cd = |part: &Action| part.line.key().is_some_and(|key| key == "cd");
        let depends = parts[1..].iter().any(|part| reads_last_command(&part.line) || is_cd(part));
        if parts.iter().all(is_external) || depends || whole.moves() && !is_cd(&parts[0]) {
            return None;
        }
        for change in &whole.changes {
            let owner = self.owner(&parts, &change.path)?;
            parts[owner].changes.push(change.clone());
        }
        (0..parts.len()).all(|at| self.can_stand_in(&parts[at], &parts[at + 1..], whole)).then_some(parts)
    }

    fn part(&self, whole: &Action, text: &str, is_first: bool, is_last: bool) -> Action {
        let mut part =
            Action { line: Line::new(text), changes: Vec::new(), outside: Vec::new(), native: None, ..whole.clone() };
        // Only a `cd` at the start of the line is followed.
        if !is_first {
            part.cwd.clone_from(&whole.ends_in);
        }
        if !is_last {
            part.output.clear();
        }
        self.describe(&mut part);
        part.outside = whole.outside.iter().filter(|file| part.named.contains(&file.path)).cloned().collect();
        part.variables.retain(|name, _| part.line.parsed.sets.contains(name));
        part
    }

    /// The part that made a file: the first to name it, unless that one may only be sending it, and then the first that
    /// builds anything. Beside a download, a file that no part names could have come from any.
    fn owner(&self, parts: &[Action], path: &snapshot::RelPath) -> Option<usize> {
        let absolute = self.recording.workspace.join(path.as_path());
        let may_send = |part: &Action| {
            (part.doer == Doer::Outside || part.role == Role::Unknown) && !part.overwrites.contains(&absolute)
        };
        let named = parts.iter().position(|part| part.named.contains(&absolute)).filter(|&at| !may_send(&parts[at]));
        let only_sends = parts.iter().all(|part| part.doer != Doer::Download && part.role != Role::Either);
        named.or(parts.iter().position(|part| !is_external(part) && part.role >= Role::Local).filter(|_| only_sends))
    }

    /// What an external part wrote is known only if it is still there at the end of the line, as it was.
    fn can_stand_in(&self, part: &Action, later: &[Action], whole: &Action) -> bool {
        let is_lost = part.doer == Doer::Download && !part.leaves_a_trace() && !whole.changes.is_empty();
        let targets: Vec<_> = later.iter().flat_map(|later| roles::written(later, self.recording)).collect();
        let is_rewritten =
            part.changes.iter().any(|change| targets.contains(&self.recording.workspace.join(change.path.as_path())));
        !part.is_stood_in() || !is_lost && !is_rewritten
    }
}
