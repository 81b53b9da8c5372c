//! Finds a small choice on which every case behaves as it did, in few runs.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use rayon::prelude::*;
use snapshot::Tree;

use super::Cutter;
use super::choice::{Choice, Part};
use super::offers::Offer;
use super::strict::Likeness;
use super::whole::WholeCase;
use crate::Result;
use crate::cases::trim_history;

/// How often a case may run again for what it lacked. Each run shows only the first link of a chain.
const MOST_ROUNDS: usize = 4;
/// The runs that may be spent on dropping what is not needed, of one offer of files, and of the tokens.
const RUNS_FOR_FILES: usize = 16;
const RUNS_FOR_TOKENS: usize = 64;
/// Only the recorded case, and one that fails, may add more than this to a skill.
const MOST_BYTES_FOR_A_CASE: u64 = 200_000;

impl Cutter<'_> {
    /// `choice`, with what the cases need beyond it. A case that needs too much is left out.
    pub(super) fn settle(&mut self, mut choice: Choice) -> Result<Choice> {
        choice = self.grow(&self.cases[0], choice)?;
        let mut unchecked = 1;
        // What one case adds seldom breaks another, but a second pass shows it.
        for _ in 0..3 {
            let differs = |at: usize| Ok((!self.is_same(&self.cases[at], &choice)?).then_some(at));
            let differing = (unchecked..self.cases.len()).into_par_iter().map(differs);
            let differing: Vec<_> = differing
                .filter_map(Result::transpose)
                .collect::<Result<_>>()?;
            let mut has_grown = false;
            for at in differing.into_iter().rev() {
                let case = &self.cases[at];
                let grown = self.grow(case, choice.clone())?;
                let is_costly = grown.real_git.as_ref().map(Arc::as_ptr)
                    != choice.real_git.as_ref().map(Arc::as_ptr)
                    || self.bytes(case, &grown) > self.bytes(case, &choice) + MOST_BYTES_FOR_A_CASE;
                if is_costly && at > 0 && case.behaviour.passes() {
                    self.left_out.push(self.cases.remove(at).case.name);
                } else {
                    (choice, has_grown) = (grown, true);
                }
            }
            if !has_grown {
                break;
            }
            unchecked = 0;
        }
        Ok(choice)
    }

    pub(super) fn is_same(&self, case: &WholeCase, choice: &Choice) -> Result<bool> {
        Ok(matches!(self.compare(case, choice)?, Likeness::Same))
    }

    /// The size of the files that `choice` keeps for `case`.
    pub(super) fn bytes(&self, case: &WholeCase, choice: &Choice) -> u64 {
        let start = case.start();
        let kept = choice.places().filter(|place| choice.has_content(place));
        kept.filter_map(|place| start.get(place))
            .map(snapshot::Entry::size)
            .sum()
    }

    /// Takes one offer after another until the case works, and then gives back what it does not need.
    fn grow(&self, case: &WholeCase, least: Choice) -> Result<Choice> {
        let (mut choice, mut taken) = (least.clone(), Vec::new());
        let mut works = self.supply(case, &mut choice)?;
        let least = choice.clone();
        for offer in Offer::IN_ORDER {
            // A case that fails on the whole project too is not worth more time than there is.
            if works || self.is_late() && !case.behaviour.passes() {
                break;
            }
            if offer == Offer::Everything {
                works = self.try_real_history(case, &mut choice)?;
            }
            let mut parts = if works {
                Vec::new()
            } else {
                self.offer(offer, case, &choice)?
            };
            parts.retain(|part| choice.parts.insert(part.clone()));
            if !parts.is_empty() {
                // The files that were just added may hold tokens that matter.
                let tokens = if offer > Offer::Tokens {
                    self.offer(Offer::Tokens, case, &choice)?
                } else {
                    Vec::new()
                };
                choice.parts.extend(tokens);
                taken.push((offer, parts));
                works = self.supply(case, &mut choice)?;
            }
        }
        if !works && !case.is_unsteady.swap(true, Ordering::Relaxed) {
            return self.grow(case, least);
        } else if !works {
            // Nothing helps, as when the result differs from run to run. Then nothing speaks for carrying more.
            let used = self.offer(Offer::Used, case, &least)?;
            return Ok(Choice {
                parts: least.parts.iter().cloned().chain(used).collect(),
                ..least
            });
        }
        for (offer, parts) in taken
            .into_iter()
            .rev()
            .filter(|(offer, _)| *offer != Offer::Tokens)
        {
            let runs = if offer == Offer::Quoted || self.is_late() {
                1
            } else {
                RUNS_FOR_FILES
            };
            choice = self.without_unneeded(case, choice, parts, runs)?;
        }
        let is_new_token = |part: &&Part| matches!(part, Part::Token(_)) && !least.has(part);
        let tokens = choice.parts.iter().filter(is_new_token).cloned().collect();
        self.without_unneeded(case, choice, tokens, RUNS_FOR_TOKENS)
    }

    /// Adds what the case looks for by name, and says whether it then works.
    fn supply(&self, case: &WholeCase, choice: &mut Choice) -> Result<bool> {
        for _ in 0..MOST_ROUNDS {
            match self.compare(case, choice)? {
                Likeness::Same => return Ok(true),
                Likeness::Lacks(parts) => choice.parts.extend(parts),
                Likeness::Differs => break,
            }
        }
        Ok(false)
    }

    /// Puts in the least of the real history on which the case works, or else all of it.
    fn try_real_history(&self, case: &WholeCase, choice: &mut Choice) -> Result<bool> {
        if case.repository.is_none() {
            return Ok(false);
        }
        let only_git = |tree: &Tree| {
            let own = tree
                .iter()
                .filter(|(path, _)| path.as_path().starts_with(".git"));
            Some(Arc::new(
                own.map(|(path, entry)| (path.clone(), entry.clone()))
                    .collect(),
            ))
        };
        let mut whole = self.whole_stage.start().tree.clone();
        snapshot::apply(&mut whole, &self.cases[0].before);
        let mut works_on = |tree: &Tree| {
            choice.real_git = only_git(tree);
            self.supply(case, choice)
        };
        Ok(trim_history(self.whole_stage, &whole, &mut works_on)?.is_some() || works_on(&whole)?)
    }

    /// Drops all of `parts` that it can in so many runs: first the whole, then halves, then quarters.
    fn without_unneeded(
        &self,
        case: &WholeCase,
        mut choice: Choice,
        parts: Vec<Part>,
        runs: usize,
    ) -> Result<Choice> {
        let mut groups = VecDeque::from([&parts[..]]);
        for _ in 0..runs {
            let Some(group) = groups.pop_front().filter(|group| !group.is_empty()) else {
                break;
            };
            let smaller = choice.without(group);
            if self.is_same(case, &smaller)? {
                choice = smaller;
            } else if group.len() > 1 {
                groups.extend(<[_; 2]>::from(group.split_at(group.len() / 2)));
            }
        }
        Ok(choice)
    }

    fn is_late(&self) -> bool {
        self.cutting
            .options
            .deadline
            .is_some_and(|deadline| Instant::now() >= deadline)
    }
}
