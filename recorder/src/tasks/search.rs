//! Finds recurring sequences of shapes, in time that grows in step with the history.
//!
//! A seed is a pair of shapes of which the second follows the first too often for chance. It grows,
//! before, between and after, by each shape that most of its occurrences have there.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

/// The next command of a task is among this many that follow, looks aside.
const WINDOW: usize = 6;
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_hours(2);
const LONGEST_TASK: usize = 30;
/// The share of its occurrences that a task keeps, at least, when it grows by a command.
const KEPT_SHARE: f64 = 0.7;
/// Few shapes are tried in one gap, so odds of about 100 to 1 will do, where a seed needs far more.
const EVIDENCE_TO_GROW: f64 = 4.6;
/// A short history is judged as part of one this much longer, or else all its commands would seem
/// common.
const UNSEEN_ITEMS: usize = 1000;

pub(super) struct Item<'a> {
    pub(super) text: &'a str,
    pub(super) shape: usize,
    pub(super) history: usize,
    pub(super) place: usize,
    pub(super) time: Option<Timestamp>,
}

/// For each occurrence, in order, the places of its items.
type Pattern = Vec<Vec<usize>>;

struct Search<'a> {
    items: &'a [Item<'a>],
    /// By shape.
    places: Vec<Vec<usize>>,
    /// By item: the run of work that it belongs to. A task lies within one.
    runs: Vec<usize>,
    fewest: usize,
    /// The evidence that chance alone is unlikely to give, in a history of this size.
    threshold: f64,
}

/// The patterns with at least `fewest` occurrences, the most worth a skill first.
pub(super) fn patterns(items: &[Item], fewest: usize) -> Vec<Pattern> {
    let search = Search::new(items, fewest);
    let (mut is_taken, mut found) = (vec![false; items.len()], Vec::new());
    for (first, second) in search.seeds() {
        let mut pattern = search.pairs(first, second);
        pattern.retain(|pair| !pair.iter().all(|&at| is_taken[at]));
        if search.evidence(
            pattern.len(),
            search.places[first].len(),
            WINDOW as f64,
            second,
        ) >= search.threshold
        {
            while let Some(longer) = search
                .grown(&pattern)
                .filter(|_| pattern[0].len() < LONGEST_TASK)
            {
                pattern = longer;
            }
            let is_new = pattern.iter().filter(|places| {
                2 * places.iter().filter(|&&at| is_taken[at]).count() <= places.len()
            });
            let is_new = is_new.count() >= fewest;
            pattern.iter().flatten().for_each(|&at| is_taken[at] = true);
            found.extend(is_new.then(|| (search.worth(&pattern), pattern)));
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().map(|(_, pattern)| pattern).collect()
}

impl<'a> Search<'a> {
    fn new(items: &'a [Item<'a>], fewest: usize) -> Self {
        let mut places =
            vec![Vec::new(); items.iter().map(|item| item.shape + 1).max().unwrap_or(0)];
        let mut runs = Vec::with_capacity(items.len());
        for (at, item) in items.iter().enumerate() {
            places[item.shape].push(at);
            let before = &items[at.saturating_sub(1)];
            let has_paused = before
                .time
                .zip(item.time)
                .is_some_and(|(before, now)| now.duration_since(before) > LONGEST_PAUSE);
            runs.push(
                runs.last().unwrap_or(&0)
                    + usize::from(has_paused || before.history != item.history),
            );
        }
        Self {
            items,
            places,
            runs,
            fewest,
            threshold: ((items.len() + 1) as f64).ln() + 2.0,
        }
    }

    /// The places after `at` where the next item of a task may be.
    fn after(&self, at: usize) -> Range<usize> {
        at + 1
            ..at + 1
                + self.runs[at + 1..]
                    .iter()
                    .take(WINDOW)
                    .take_while(|&&run| run == self.runs[at])
                    .count()
    }

    fn before(&self, at: usize) -> Range<usize> {
        at - self.runs[..at]
            .iter()
            .rev()
            .take(WINDOW)
            .take_while(|&&run| run == self.runs[at])
            .count()..at
    }

    fn frequency(&self, shape: usize) -> f64 {
        self.places[shape].len() as f64 / (self.items.len() + UNSEEN_ITEMS) as f64
    }

    /// How much better than chance it is to meet `shape` in `hits` of so many windows of this
    /// width: the log of the likelihood ratio.
    fn evidence(&self, hits: usize, windows: usize, width: f64, shape: usize) -> f64 {
        let seen = hits as f64 / windows as f64;
        let chance = 1.0 - (1.0 - self.frequency(shape)).powf(width);
        if hits < self.fewest || seen <= chance {
            return 0.0;
        }
        let misses = if hits < windows {
            (windows - hits) as f64 * ((1.0 - seen) / (1.0 - chance)).ln()
        } else {
            0.0
        };
        hits as f64 * (seen / chance).ln() + misses
    }

    /// The items that follow the one at `at`, up to the next of its own shape.
    fn followers(&self, at: usize) -> impl Iterator<Item = usize> {
        self.after(at)
            .take_while(move |&next| self.items[next].shape != self.items[at].shape)
    }

    /// The best supported first.
    fn seeds(&self) -> Vec<(usize, usize)> {
        let mut seeds = Vec::new();
        for (first, places) in self
            .places
            .iter()
            .enumerate()
            .filter(|(_, places)| places.len() >= self.fewest)
        {
            for (second, hits) in self.count_shapes(places.iter().map(|&at| self.followers(at))) {
                let evidence = self.evidence(hits, places.len(), WINDOW as f64, second);
                seeds.extend((evidence >= self.threshold).then_some((evidence, first, second)));
            }
        }
        seeds.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        seeds
            .into_iter()
            .map(|(_, first, second)| (first, second))
            .collect()
    }

    /// In how many of the windows each shape occurs.
    fn count_shapes(
        &self,
        windows: impl Iterator<Item = impl Iterator<Item = usize>>,
    ) -> impl Iterator<Item = (usize, usize)> {
        let mut counts = HashMap::<usize, (usize, usize)>::new();
        for (number, window) in (1..).zip(windows) {
            for at in window {
                let (count, last) = counts.entry(self.items[at].shape).or_default();
                *count += usize::from(std::mem::replace(last, number) != number);
            }
        }
        counts.into_iter().map(|(shape, (count, _))| (shape, count))
    }

    fn pairs(&self, first: usize, second: usize) -> Pattern {
        let pair = |&at: &usize| {
            Some(vec![
                at,
                self.followers(at)
                    .find(|&next| self.items[next].shape == second)?,
            ])
        };
        self.places[first].iter().filter_map(pair).collect()
    }

    /// Where an item could be added to the `nth` occurrence before its `slot`th, without reaching
    /// into another.
    fn gap(&self, pattern: &Pattern, nth: usize, slot: usize) -> Range<usize> {
        let places = &pattern[nth];
        if slot == 0 {
            let window = self.before(places[0]);
            let previous = nth.checked_sub(1).and_then(|nth| pattern[nth].last());
            window.start.max(previous.map_or(0, |end| end + 1))..window.end
        } else {
            let window = self.after(places[slot - 1]);
            let next = places
                .get(slot)
                .or(pattern.get(nth + 1).map(|next| &next[0]));
            window.start..window.end.min(next.copied().unwrap_or(usize::MAX))
        }
    }

    /// The pattern with one more item, if any belongs to it.
    fn grown(&self, pattern: &Pattern) -> Option<Pattern> {
        let (mut best, length) = (None, pattern[0].len());
        for slot in 0..=length {
            let gaps = || (0..pattern.len()).map(|nth| self.gap(pattern, nth, slot));
            let width = gaps().map(|gap| gap.len()).sum::<usize>() as f64 / pattern.len() as f64;
            for (shape, hits) in self.count_shapes(gaps()) {
                let evidence = self.evidence(hits, pattern.len(), width, shape);
                if hits as f64 >= KEPT_SHARE * pattern.len() as f64 && evidence >= EVIDENCE_TO_GROW
                {
                    // Between back-to-back repeats, an item fits the end of one as well as the
                    // start of the next.
                    best = best.max(Some((
                        hits,
                        slot,
                        self.items.len() - self.places[shape].len(),
                        shape,
                    )));
                }
            }
        }
        let (_, slot, _, shape) = best?;
        let longer = |nth: usize| {
            let fitting = self
                .gap(pattern, nth, slot)
                .filter(|&at| self.items[at].shape == shape);
            let neighbour = pattern[nth][slot.saturating_sub(1)];
            let at = fitting.max_by_key(|&at| {
                (
                    self.shared_words(at, neighbour),
                    Reverse(at.abs_diff(neighbour)),
                )
            })?;
            Some([&pattern[nth][..slot], &[at], &pattern[nth][slot..]].concat())
        };
        Some((0..pattern.len()).filter_map(longer).collect())
    }

    /// Of two commands with one shape, the one that has the task's values is the task's.
    fn shared_words(&self, first: usize, second: usize) -> usize {
        let words = |at: usize| {
            self.items[at]
                .text
                .split(|c: char| !c.is_alphanumeric())
                .filter(|word| !word.is_empty())
                .take(50)
        };
        words(first)
            .filter(|word| words(second).any(|other| other == *word))
            .count()
    }

    /// A long task of uncommon commands is hard to remember, and so worth more than a daily
    /// `git add` and `git commit`. A command that is repeated within it was being retried, and so
    /// was a task that is repeated within one sitting.
    fn worth(&self, pattern: &Pattern) -> f64 {
        let shapes: BTreeSet<usize> = pattern[0].iter().map(|&at| self.items[at].shape).collect();
        let rarity: f64 = shapes
            .iter()
            .map(|&shape| -self.frequency(shape).ln())
            .sum();
        let is_new_sitting = |pair: &&[Vec<usize>]| {
            let (earlier, later) = (pair[0][0], pair[1][0]);
            self.runs[earlier] != self.runs[later]
                || (self.items[later].time.is_none() && later - earlier > LONGEST_TASK)
        };
        let sittings = 1 + pattern.windows(2).filter(is_new_sitting).count();
        let retries = (pattern[0].len() - shapes.len()) as f64 / pattern[0].len() as f64;
        rarity * (1.0 - retries) * (sittings as f64 + 0.1).ln().sqrt()
    }
}
