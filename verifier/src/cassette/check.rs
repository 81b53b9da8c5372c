//! How the calls of a run depart from a cassette.

use super::{Cassette, Made, Recorded, answered_by, request};
use crate::outcome::compare::resolved;
use crate::outcome::mask::Matcher;
use crate::outcome::{Mismatch, Observed};
use crate::replay::Run;

impl Cassette {
    /// Every call that `run` made and should not have, made otherwise, or left out.
    pub fn mismatches(&self, run: &Run, observed: &Observed, time_zone: &str) -> Vec<Mismatch> {
        let mut mismatches = self.wrong_calls(run, observed, time_zone);
        // A call that went astray is shown against the one that it probably stands for.
        let explained = run
            .calls
            .iter()
            .filter(|made| made.answer.is_none())
            .count();
        let unmade = self.unmade(run).skip(explained).map(|index| {
            Mismatch::new(self.calls[index].title(), "this call was never made")
                .between(&self.calls[index].request, "")
        });
        mismatches.extend(unmade);
        mismatches
    }

    /// Like [`Self::mismatches`], for a run that may stop early.
    pub fn wrong_calls(&self, run: &Run, observed: &Observed, time_zone: &str) -> Vec<Mismatch> {
        let matcher = Matcher::of(observed, time_zone);
        let (mut mismatches, mut unmade) = (Vec::new(), self.unmade(run));
        let (mut answered, mut latest_change) = (vec![false; self.calls.len()], 0);
        for Made {
            answer,
            request: sent,
            ..
        } in &run.calls
        {
            let fault = |summary: &str| Mismatch::new(request::title(sent), summary);
            let differs = |wanted: &str| {
                fault("this call is not on the cassette")
                    .between(&resolved(wanted, sent, &matcher), sent)
            };
            let Some((index, call)) =
                answer.and_then(|index| Some((index, self.calls.get(index)?)))
            else {
                mismatches.push(differs(
                    unmade.next().map_or("", |index| &self.calls[index].request),
                ));
                continue;
            };
            let is_repeated = std::mem::replace(&mut answered[index], true);
            if !matcher.fits(&call.request, sent) {
                mismatches.push(differs(&call.request));
            } else if call.changes && is_repeated {
                mismatches.push(fault("this change is sent more often than was recorded"));
            } else if call.changes && call.step < latest_change {
                mismatches.push(fault(&format!(
                    "this change is sent after that of step {latest_change}"
                )));
            }
            latest_change = latest_change.max(if call.changes { call.step } else { 0 });
        }
        mismatches.dedup();
        mismatches
    }

    /// The first call that is not among those `made` as it was recorded.
    pub fn first_missed(
        &self,
        made: &[Made],
        observed: &Observed,
        time_zone: &str,
    ) -> Option<&Recorded> {
        let matcher = Matcher::of(observed, time_zone);
        let is_made = |index, call: &Recorded| {
            answered_by(made, index).is_some_and(|made| matcher.fits(&call.request, &made.request))
        };
        self.calls
            .iter()
            .enumerate()
            .find(|(index, call)| !is_made(*index, call))
            .map(|(_, call)| call)
    }

    /// The changes that `run` sent.
    pub fn changes_sent<'a>(&self, run: &'a Run) -> impl Iterator<Item = &'a Made> {
        run.calls.iter().filter(|made| {
            made.answer
                .and_then(|index| self.calls.get(index))
                .is_some_and(|call| call.changes)
        })
    }

    fn unmade(&self, run: &Run) -> impl Iterator<Item = usize> {
        let made: std::collections::HashSet<_> =
            run.calls.iter().filter_map(|made| made.answer).collect();
        (0..self.calls.len()).filter(move |index| !made.contains(index))
    }
}

impl Made {
    pub(crate) fn forbidden(&self, why: &str) -> Mismatch {
        Mismatch::new(request::title(&self.request), why)
    }
}
