//! Keeps a journal within its bounds, by making its oldest requests part of its start state.

use jiff::{SignedDuration, Timestamp};

use super::TurnKind;
use crate::journal::Journal;
use crate::{Result, Step};

const OLDEST: SignedDuration = SignedDuration::from_hours(14 * 24);
const MOST_STEPS: usize = 5000;
/// Of output and of replaced versions of files, before compression.
const MOST_BYTES: u64 = 512 << 20;

/// Trims a journal that is past a bound to half of each, so that this is seldom needed. Gives the
/// number of steps that went, by which the others' indexes have fallen.
pub(super) fn trim(journal: &mut Journal, now: Timestamp) -> Result<usize> {
    let steps = &journal.recording().steps;
    if first_kept(steps, now, 1) == 0 {
        return Ok(0);
    }
    let dropped = first_kept(steps, now, 2);
    journal.forget_first(dropped).map(|()| dropped)
}

/// The place of the oldest request from which on the steps fit into one `part` of each bound.
fn first_kept(steps: &[Step], now: Timestamp, part: u32) -> usize {
    let mut bytes = 0;
    let fits = |(count, step): &(usize, &Step)| {
        let replaced = step
            .changes
            .iter()
            .map(|change| &change.before)
            .chain(step.outside.iter().map(|file| &file.after));
        bytes +=
            step.output.len() as u64 + replaced.flatten().map(snapshot::Entry::size).sum::<u64>();
        let is_recent = step
            .started
            .is_none_or(|started| now.duration_since(started) <= OLDEST / part as i32);
        is_recent && *count < MOST_STEPS / part as usize && bytes <= MOST_BYTES / u64::from(part)
    };
    let fitting = steps.len() - steps.iter().rev().enumerate().take_while(fits).count();
    let is_request = |step: &Step| {
        step.turn
            .as_ref()
            .is_some_and(|turn| turn.kind == TurnKind::Request)
    };
    if fitting == 0 {
        0
    } else {
        steps[fitting..]
            .iter()
            .position(is_request)
            .map_or(steps.len(), |at| fitting + at)
    }
}
