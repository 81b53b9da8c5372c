//! Groups commits by their places and subjects alone. Each is compared with a bounded number of
//! groups, so the time is linear.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::commit::Commit;
use super::text;

/// A chore was done at least this often.
pub(super) const FEWEST: usize = 3;
/// A commit of more files is no chore.
const MOST_FILES: usize = 200;
/// A commit looks for its group under so many of its places, and so many groups are remembered
/// under each.
const PLACES_TRIED: usize = 4;
const GROUPS_REMEMBERED: usize = 4;
/// The share of their places, or of their words, that like commits have in common.
pub(super) const ALIKE: f64 = 0.5;

/// Commits, as places in the history, the newest first.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Group {
    /// They have one subject, but for its values.
    pub(super) exact: Vec<usize>,
    /// Their subjects are only similar.
    pub(super) loose: Vec<usize>,
}

/// What a commit is grouped by. The lists are sorted hashes.
pub(super) struct Outline {
    places: Vec<u64>,
    words: Vec<u64>,
    first_word: u64,
    is_by_bot: bool,
}

impl Outline {
    pub(super) fn of(commit: &Commit, places: &[String]) -> Self {
        let words = text::words(&commit.subject);
        let is_fit = commit.files.len() <= MOST_FILES && !commit.moves_submodule;
        Self {
            places: hashes(if is_fit { places } else { &[] }),
            words: hashes(&words),
            first_word: hash(words.first()),
            is_by_bot: commit.is_by_bot(),
        }
    }

    pub(super) fn shared_places(&self, other: &Self) -> f64 {
        overlap(&self.places, &other.places)
    }

    /// From 0 to 1: the share of its places that the other has.
    pub(super) fn places_in(&self, other: &Self) -> f64 {
        common(&self.places, &other.places) as f64 / self.places.len().max(1) as f64
    }

    pub(super) fn shared_words(&self, other: &Self) -> f64 {
        overlap(&self.words, &other.words)
    }

    fn exact_match(&self, other: &Self) -> Option<f64> {
        (self.words == other.words)
            .then(|| self.shared_places(other))
            .filter(|places| *places >= ALIKE)
    }

    fn loose_match(&self, other: &Self) -> Option<f64> {
        let (places, words) = (self.shared_places(other), self.shared_words(other));
        let is_plain_from_places = self.first_word == other.first_word || self.places.len() > 1;
        let is_match = match self.places == other.places {
            true => words >= ALIKE || is_plain_from_places,
            false => words >= ALIKE && places >= ALIKE,
        };
        is_match.then_some(places + words)
    }
}

/// The groups of at least [`FEWEST`] commits. No commit is in two.
pub(super) fn groups(outlines: &[Outline]) -> Vec<Group> {
    let mut uses = HashMap::<u64, usize>::new();
    for place in outlines.iter().flat_map(|outline| &outline.places) {
        *uses.entry(*place).or_default() += 1;
    }
    // The rarest places tell a group best, but one that hardly recurs tells none.
    let telling = |outline: &Outline| {
        let mut places = outline.places.clone();
        places.retain(|place| uses[place] >= FEWEST);
        places.sort_by_key(|place| uses[place]);
        places.truncate(PLACES_TRIED);
        places
    };

    let mut same = Leaders::new(outlines, Outline::exact_match);
    let mut groups: Vec<Group> = Vec::new();
    for (at, outline) in outlines.iter().enumerate() {
        let key = |place| hash((place, &outline.words, outline.is_by_bot));
        let keys: Vec<u64> = telling(outline).into_iter().map(key).collect();
        if !keys.is_empty() {
            group_at(&mut groups, same.join(at, &keys)).exact.push(at);
        }
    }
    let (mut groups, small): (Vec<Group>, Vec<Group>) =
        (groups.into_iter()).partition(|group| group.exact.len() >= FEWEST);
    let mut left: Vec<usize> = small.into_iter().flat_map(|group| group.exact).collect();
    left.sort_unstable();

    let loose_keys = |outline: &Outline| {
        let key = |place| hash((place, outline.first_word, outline.is_by_bot));
        let keys = telling(outline).into_iter().map(key);
        Vec::from_iter(keys.chain([hash((&outline.places, outline.is_by_bot))]))
    };
    let mut similar = Leaders::new(outlines, Outline::loose_match);
    // The oldest come first, so that the newest are remembered.
    groups.reverse();
    for leader in groups.iter().map(|group| group.exact[0]) {
        similar.found(leader, &loose_keys(&outlines[leader]));
    }
    for at in left {
        let number = similar.join(at, &loose_keys(&outlines[at]));
        group_at(&mut groups, number).loose.push(at);
    }
    groups.retain(|group| group.exact.len() + group.loose.len() >= FEWEST);
    groups
}

/// `number` is that of a group, or the next one.
fn group_at(groups: &mut Vec<Group>, number: usize) -> &mut Group {
    if number == groups.len() {
        groups.push(Group::default());
    }
    &mut groups[number]
}

/// The first commit of each group, which stands for it.
struct Leaders<'a> {
    outlines: &'a [Outline],
    matches: fn(&Outline, &Outline) -> Option<f64>,
    leaders: Vec<usize>,
    /// The groups that were last met under each key, the latest first.
    recent: HashMap<u64, Vec<usize>>,
}

impl<'a> Leaders<'a> {
    fn new(outlines: &'a [Outline], matches: fn(&Outline, &Outline) -> Option<f64>) -> Self {
        Self {
            outlines,
            matches,
            leaders: Vec::new(),
            recent: HashMap::new(),
        }
    }

    /// The number of the group that suits the commit best, which may be a new one.
    fn join(&mut self, commit: usize, keys: &[u64]) -> usize {
        let scored = |group: &usize| {
            let leader = &self.outlines[self.leaders[*group]];
            Some(((self.matches)(&self.outlines[commit], leader)?, *group))
        };
        let known = keys.iter().filter_map(|key| self.recent.get(key)).flatten();
        match known.filter_map(scored).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((_, group)) => self.remember(group, keys),
            None => self.found(commit, keys),
        }
    }

    fn found(&mut self, commit: usize, keys: &[u64]) -> usize {
        self.leaders.push(commit);
        self.remember(self.leaders.len() - 1, keys)
    }

    fn remember(&mut self, group: usize, keys: &[u64]) -> usize {
        for key in keys {
            let recent = self.recent.entry(*key).or_default();
            recent.retain(|known| *known != group);
            recent.insert(0, group);
            recent.truncate(GROUPS_REMEMBERED);
        }
        group
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn hashes(texts: &[String]) -> Vec<u64> {
    let mut hashes: Vec<u64> = texts.iter().map(hash).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}

/// From 0 to 1: the share of all their items that both have.
fn overlap(one: &[u64], other: &[u64]) -> f64 {
    let both = common(one, other);
    both as f64 / (one.len() + other.len() - both).max(1) as f64
}

fn common(one: &[u64], other: &[u64]) -> usize {
    one.iter()
        .filter(|it| other.binary_search(it).is_ok())
        .count()
}
