//! The search for the fewest steps that still give the outcome. It knows steps only by number.

use std::collections::{BTreeSet, HashMap};

pub type Steps = BTreeSet<usize>;

/// What replaying some steps showed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Replayed {
    /// The outcome is the same. These steps, which succeeded in the recording, now failed.
    Same(Steps),
    Differs,
    /// The budget is spent, and nothing was run.
    OutOfBudget,
}

pub struct Space {
    /// Known to give the outcome.
    pub working: Steps,
    /// Likely to give it too.
    pub proposal: Steps,
    /// Never removed.
    pub fixed: Steps,
    /// Steps that may cancel out, and so can only go together.
    pub groups: Vec<Steps>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Selection {
    pub kept: Steps,
    /// Kept only because the budget ran out.
    pub in_doubt: Steps,
}

pub fn search<E>(
    space: &Space,
    replay: impl FnMut(&Steps) -> Result<Replayed, E>,
) -> Result<Selection, E> {
    let mut search = Search {
        space,
        replay,
        kept: space.working.clone(),
        seen: HashMap::new(),
        spent: false,
    };
    let unproposed = &space.working - &space.proposal;
    if !search.remove(&unproposed)? {
        search.remove_by_halves(&Vec::from_iter(&unproposed - &space.fixed))?;
    }
    let mut needed = Steps::new();
    loop {
        let before = search.kept.len();
        for group in &space.groups {
            if group.intersection(&search.kept).count() > 1 {
                search.remove(group)?;
            }
        }
        // Earliest first: of two steps that do the same, the person settled on the later.
        for step in &search.kept - &space.fixed {
            if search.kept.contains(&step) && !search.remove(&[step].into())? && !search.spent {
                needed.insert(step);
            }
        }
        if search.kept.len() == before || search.spent {
            let in_doubt = &(&search.kept - &space.fixed) - &needed;
            return Ok(Selection {
                kept: search.kept,
                in_doubt,
            });
        }
    }
}

struct Search<'a, F> {
    space: &'a Space,
    replay: F,
    kept: Steps,
    seen: HashMap<Steps, Replayed>,
    spent: bool,
}

impl<E, F: FnMut(&Steps) -> Result<Replayed, E>> Search<'_, F> {
    /// Removes `steps` if the outcome stays, and with them the steps that only cleaned up after
    /// them.
    fn remove(&mut self, steps: &Steps) -> Result<bool, E> {
        let mut rest = &self.kept - &(steps - &self.space.fixed);
        while rest != self.kept {
            let replayed = match self.seen.get(&rest) {
                Some(known) => known.clone(),
                None if self.spent => Replayed::OutOfBudget,
                None => (self.replay)(&rest)?,
            };
            self.spent |= replayed == Replayed::OutOfBudget;
            self.seen.insert(rest.clone(), replayed.clone());
            match replayed {
                Replayed::Same(failed) if failed.is_empty() => self.kept = rest.clone(),
                Replayed::Same(failed) if failed.is_disjoint(&self.space.fixed) => {
                    rest = &rest - &failed
                }
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn remove_by_halves(&mut self, steps: &[usize]) -> Result<(), E> {
        if steps.len() > 1 {
            let halves = steps.split_at(steps.len() / 2);
            for half in [halves.0, halves.1] {
                if !self.remove(&half.iter().copied().collect())? {
                    self.remove_by_halves(half)?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use proptest::collection::btree_set;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn space(count: usize, proposal: &Steps) -> Space {
        Space {
            working: (0..count).collect(),
            proposal: proposal.clone(),
            fixed: Steps::new(),
            groups: Vec::new(),
        }
    }

    fn run(space: &Space, mut replay: impl FnMut(&Steps) -> Replayed) -> Selection {
        search(space, |steps| Ok::<_, Infallible>(replay(steps))).unwrap()
    }

    fn same_if(holds: bool) -> Replayed {
        if holds {
            Replayed::Same(Steps::new())
        } else {
            Replayed::Differs
        }
    }

    #[test]
    fn a_right_proposal_costs_one_replay_and_one_for_each_needed_step() {
        let needed: Steps = (0..100).step_by(10).collect();
        let mut replays = 0;
        let found = run(&space(100, &needed), |steps| {
            replays += 1;
            same_if(needed.is_subset(steps))
        });
        assert_eq!((found.kept, replays), (needed, 11));
    }

    #[test]
    fn steps_that_cancel_out_go_together() {
        let mut space = space(5, &(0..5).collect());
        space.groups.push([0, 1].into());
        // 1 undoes 0, and 3 fails without 2, whose work it removes.
        let found = run(&space, |steps| {
            match (steps.contains(&2), steps.contains(&3)) {
                _ if !steps.contains(&4) || steps.contains(&0) != steps.contains(&1) => {
                    Replayed::Differs
                }
                (true, false) => Replayed::Differs,
                (false, true) => Replayed::Same([3].into()),
                _ => same_if(true),
            }
        });
        assert_eq!(found.kept, [4].into());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_needed_step_is_lost_whatever_the_proposal_and_the_budget(
            needed in btree_set(0..40_usize, 0..10), proposal in btree_set(0..40_usize, 0..30), budget in 0..200_usize,
        ) {
            let mut left = budget;
            let found = run(&space(40, &proposal), |steps| match left.checked_sub(1) {
                Some(rest) => { left = rest; same_if(needed.is_subset(steps)) }
                None => Replayed::OutOfBudget,
            });
            prop_assert!(needed.is_subset(&found.kept));
            prop_assert!((&found.kept - &found.in_doubt).is_subset(&needed));
            prop_assert!(left == 0 || found.in_doubt.is_empty());
        }
    }
}
