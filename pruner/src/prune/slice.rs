//! Follows the outcome, and the steps that have a purpose of their own, backwards through what each
//! step read.

use std::collections::{BTreeMap, BTreeSet};

use verifier::replay::Location;

use super::Steps;
use super::history::{History, Need};
use super::purpose::{self, Purpose};
use crate::Result;
use crate::evidence::{in_git, parents};
use crate::example::Example;
use crate::mentions::Mentions;
use crate::program::{Background, Runner, Step};
use crate::similarity::similarity;
use crate::table::{Role, Trait, is_steered_by};

/// How much a step is taken to depend on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    /// What it was seen to use.
    Usual,
    /// Also whatever is in the folders that it listed, and every exported variable.
    Great,
}

pub(super) struct Slicer<'a> {
    steps: &'a [Step],
    among: &'a Steps,
    leftovers: BTreeSet<Location>,
    mentions: &'a Mentions,
    history: History,
    /// The steps that stay even though the outcome is the same without them, and why.
    pub(super) purposes: BTreeMap<usize, Purpose>,
}

impl<'a> Slicer<'a> {
    pub(super) fn new(
        steps: &'a [Step],
        among: &'a Steps,
        leftovers: &BTreeSet<Location>,
        example: &Example,
        mentions: &'a Mentions,
    ) -> Result<Self> {
        let history = History::new(steps, among, example)?;
        let mut slicer = Self {
            steps,
            among,
            leftovers: leftovers.clone(),
            mentions,
            history,
            purposes: BTreeMap::new(),
        };
        let scratch = super::leftovers::scratch_files(steps);
        let observe = |at: usize| {
            let step = &steps[at];
            let follows_change = step.effects.read.iter().any(|path| {
                slicer
                    .history
                    .writer(path, at, Need::Content, &Steps::new())
                    .is_some()
            });
            let is_on_leftover = step
                .effects
                .read
                .iter()
                .any(|path| leftovers.contains(path))
                || !step.evidence.named.is_disjoint(&scratch);
            Some(purpose::Seen {
                follows_change,
                is_on_leftover,
                echoes: mentions.is_echo(step),
            })
        };
        slicer.purposes = purpose::of_all(steps, among, &observe);
        // What had nothing to do stays if its result would have mattered: a kept step reads its
        // file, or the file lasts.
        let kept = slicer.slice(Care::Usual);
        let idle = among
            .iter()
            .copied()
            .filter(|&at| purpose::had_nothing_to_do(steps, at) && slicer.would_matter(at, &kept));
        let idle: Vec<usize> = idle.filter(|at| !kept.contains(at)).collect();
        slicer
            .purposes
            .extend(idle.into_iter().map(|at| (at, Purpose::OtherData)));
        let mut kept = kept;
        for &at in among
            .iter()
            .rev()
            .filter(|&&at| purpose::may_be_ping(&steps[at]))
        {
            let later = kept.range(at + 1..).map(|&later| &steps[later]);
            if !kept.contains(&at) && !super::requests::is_repeated_by(&steps[at], later) {
                slicer.purposes.insert(at, Purpose::Ping);
                kept.insert(at);
            }
        }
        Ok(slicer)
    }

    fn would_matter(&self, at: usize, kept: &Steps) -> bool {
        let step = &self.steps[at];
        let is_own = |path: &&Location| {
            !in_git(path.path())
                && !step.effects.removed.contains(path)
                && !matches!(path, Location::Elsewhere(_))
        };
        let targets: BTreeSet<&Location> = step
            .effects
            .written
            .iter()
            .chain(&step.evidence.targets)
            .filter(is_own)
            .collect();
        let matters = |path: &Location| {
            for later in self.among.range(at + 1..) {
                let other = &self.steps[*later];
                if kept.contains(later) && other.effects.read.contains(path) {
                    return true;
                } else if other.effects.replaced.contains(path)
                    || other.effects.removed.contains(path)
                {
                    return false;
                }
            }
            !self.leftovers.contains(path)
        };
        let was_made_in_vain = |path: &Location| {
            self.among.range(..at).any(|earlier| {
                !kept.contains(earlier) && self.steps[*earlier].evidence.targets.contains(path)
            })
        };
        match step.has(Trait::Removes) {
            true => targets.is_empty() || !targets.iter().all(|path| was_made_in_vain(path)),
            false => targets.is_empty() || targets.iter().any(|path| matters(path)),
        }
    }

    /// The steps that no replay may take away: it cannot tell what a stood-in step needs.
    pub(super) fn fixed(&self) -> Steps {
        let own: Steps = self.purposes.keys().copied().collect();
        let unseen = self.closure(
            own.iter()
                .copied()
                .filter(|&at| self.steps[at].is_stood_in())
                .collect(),
            Care::Usual,
            false,
        );
        &own | &unseen
    }

    pub(super) fn slice(&self, care: Care) -> Steps {
        self.closure(self.purposes.keys().copied().collect(), care, true)
    }

    /// Those of `kept` that a later one with the same program may replace: they failed, it takes
    /// whatever files there are, or it is the same command corrected.
    pub(super) fn first_tries(&self, kept: &Steps) -> Steps {
        let takes_all = |step: &Step| step.line().parsed.words.iter().any(|word| word.glob);
        // Of two filters or statements, one may do the work of the other on this data alone.
        let corrects = |later: &Step, step: &Step| {
            let changed = |step: &Step| {
                BTreeSet::from_iter(step.evidence.changes.iter().map(|change| change.at.clone()))
            };
            step.known()
                .all(|known| known.rule.language.is_none() || known.has(Trait::Runs))
                && !step.has(Trait::Commits)
                && changed(step).is_subset(&changed(later))
                && similarity(&step.line().text, &later.line().text) >= purpose::CORRECTED
        };
        let is_first_try = |at: &usize| {
            let step = &self.steps[*at];
            let mut later = kept.range(at + 1..).map(|&later| &self.steps[later]);
            !step.evidence.changes.is_empty()
                && later.any(|later| {
                    later.key() == step.key()
                        && (!step.worked() || takes_all(later) || corrects(later, step))
                })
        };
        kept.iter().copied().filter(is_first_try).collect()
    }

    /// Each commit among `kept` with the reset that took it back. What it staged may or may not be
    /// needed afterwards.
    pub(super) fn commits_taken_back(&self, kept: &Steps) -> Vec<Steps> {
        let begins_with_commit = |trip: &Steps| {
            trip.first()
                .is_some_and(|&at| self.steps[at].has(Trait::Commits))
        };
        let trips = self.history.round_trips().into_iter();
        trips
            .filter(|trip| trip.is_subset(kept) && begins_with_commit(trip))
            .collect()
    }

    /// Steps that may cancel out, and so can only go together.
    pub(super) fn round_trips(&self) -> Vec<Steps> {
        let mut trips = self.history.round_trips();
        let movers: Vec<usize> = self
            .among
            .iter()
            .copied()
            .filter(|&at| self.steps[at].evidence.moves())
            .collect();
        for (end, &last) in movers.iter().enumerate() {
            let start = movers[..end].iter().rposition(|&first| {
                self.steps[first].evidence.cwd == self.steps[last].evidence.ends_in
            });
            trips.extend(start.map(|start| movers[start..=end].iter().copied().collect()));
        }
        trips.into_iter().collect()
    }

    /// `kept` with all that it depends on, and with `outcome` all that the outcome does.
    fn closure(&self, mut kept: Steps, care: Care, outcome: bool) -> Steps {
        loop {
            let count = kept.len();
            for (path, is_recorded) in self
                .history
                .paths()
                .filter(|(path, _)| outcome && !self.leftovers.contains(path))
            {
                let last = self.history.writer(path, usize::MAX, Need::Content, &kept);
                // A temporary file is no result, but the script cleans up the ones that it makes.
                let cleans_up = |at: &usize| self.steps[*at].effects.removed.contains(path);
                kept.extend(last.filter(|at| {
                    is_recorded && !matches!(path, Location::Temp(_)) || cleans_up(at)
                }));
            }
            let mut next = kept.last().copied();
            while let Some(at) = next {
                let needed: Vec<usize> = self
                    .files_for(at, care)
                    .filter_map(|(path, need)| self.history.writer(&path, at, need, &kept))
                    .collect();
                kept.extend(needed.into_iter().chain(self.settings_for(at, care)));
                next = kept.range(..at).next_back().copied();
            }
            kept.extend(
                self.moves_for(&kept)
                    .into_iter()
                    .chain(self.jobs_for(&kept))
                    .collect::<Vec<_>>(),
            );
            if kept.len() == count {
                return kept;
            }
        }
    }

    fn files_for(&self, at: usize, care: Care) -> impl Iterator<Item = (Location, Need)> {
        let (step, effects) = (&self.steps[at], &self.steps[at].effects);
        // `mktemp` gave the recording another name than the replay, whose own name for it is among
        // the effects.
        let is_known = |at: &&Location| {
            !matches!(at, Location::Temp(_)) || step.is_stood_in() || effects.written.contains(at)
        };
        let changed = || {
            step.evidence
                .changes
                .iter()
                .map(|change| &change.at)
                .filter(is_known)
        };
        let mut needs: BTreeMap<Location, Need> = BTreeMap::new();
        let is_moved = |path: &Location| parents(path).any(|above| effects.read.contains(&above));
        let used = effects
            .examined
            .iter()
            .chain(&effects.missed)
            .chain(&effects.written)
            .chain(changed())
            .chain(&effects.removed);
        for path in used.filter(|path| {
            !effects.replaced.contains(path) && !step.evidence.overwrites.contains(path)
        }) {
            match effects.removed.contains(path)
                || parents(path).any(|above| effects.removed.contains(&above))
            {
                true if is_moved(path) => needs.insert(path.clone(), Need::Content),
                // What lay in a folder does not matter to deleting the folder.
                true if parents(path).any(|above| effects.removed.contains(&above)) => None,
                true => needs.insert(path.clone(), Need::Existence),
                false => needs.insert(path.clone(), Need::Content),
            };
        }
        // A folder can only be made where nothing is, and a file only be begun by appending.
        let begun = effects.replaced.iter().filter(|path| {
            step.evidence
                .changes
                .iter()
                .any(|change| change.at == **path && change.creates())
        });
        needs.extend(
            begun
                .filter(|path| !step.evidence.overwrites.contains(path))
                .map(|path| (path.clone(), Need::Existence)),
        );
        needs.extend(
            effects
                .read
                .iter()
                .chain(&effects.programs)
                .map(|path| (path.clone(), Need::Content)),
        );
        let listed = effects
            .listed
            .iter()
            .filter(|folder| care == Care::Great && !effects.removed.contains(folder));
        let is_blind = effects.cut_short || step.is_stood_in() && step.runner != Runner::Download;
        let is_in_named = |path: &Location| {
            let mut named = step.evidence.named.iter();
            named.any(|named| path.is_within(named) && named.path().file_name().is_some())
        };
        // No trace shows all that such a step reads, so it depends on whatever it could have read.
        let may_have_read = |path: &&Location| {
            let is_in_reach = step.is_stood_in() && is_in_named(path)
                || is_blind && !self.leftovers.contains(path);
            is_in_reach && !step.evidence.overwrites.contains(path)
        };
        let children = listed.flat_map(|folder| self.history.children(folder));
        needs.extend(children.map(|path| (path.clone(), Need::Content)));
        if step.is_stood_in() || is_blind {
            let written = self.history.paths().map(|(path, _)| path);
            let unseen = written.filter(may_have_read);
            needs.extend(unseen.map(|path| (path.clone(), Need::Content)));
        }
        let touched = needs
            .keys()
            .chain(&effects.replaced)
            .chain(changed())
            .filter(|path| !matches!(path, Location::Elsewhere(_)));
        let folders: BTreeSet<Location> = touched
            .flat_map(parents)
            .filter(|folder| {
                !effects.replaced.contains(folder) && !effects.removed.contains(folder)
            })
            .collect();
        needs
            .into_iter()
            .chain(folders.into_iter().map(|folder| (folder, Need::Content)))
    }

    /// The last setter of each variable that the step uses or that its programs could read, and
    /// every shell option.
    fn settings_for(&self, at: usize, care: Care) -> Steps {
        let step = &self.steps[at];
        let lines = || {
            step.functions
                .iter()
                .chain([step.line()])
                .map(|line| &line.parsed)
        };
        let mut wanted: BTreeSet<&str> = lines()
            .flat_map(|parsed| {
                parsed
                    .uses
                    .iter()
                    .map(String::as_str)
                    .chain(parsed.calls.iter().map(|call| call.program()))
            })
            .collect();
        let (mut settled, mut found) = (BTreeSet::new(), Steps::new());
        let setters = self
            .among
            .range(..at)
            .rev()
            .map(|earlier| (*earlier, &self.steps[*earlier]));
        for (earlier, setter) in setters.filter(|(_, setter)| {
            setter.role == Role::Setting || !setter.line().parsed.sets.is_empty()
        }) {
            let parsed = &setter.line().parsed;
            let is_exported =
                setter.is_implied || parsed.running().any(|call| call.program() == "export");
            let is_obeyed = |name: &str| {
                let is_unseen = care == Care::Great || step.is_stood_in() && !setter.is_implied;
                step.role > Role::Setting
                    && (is_steered_by("*", name)
                        || is_exported && (is_unseen || self.mentions.obeys(step, name)))
            };
            let is_needed = parsed.sets.iter().any(|name| {
                !settled.contains(name) && (wanted.contains(name.as_str()) || is_obeyed(name))
            });
            let is_option = setter.role == Role::Setting
                && parsed.sets.is_empty()
                && !setter.has(Trait::Moves)
                && !setter.is_implied;
            // `export TOKEN=secret` has become `export TOKEN=$TOKEN`, which the caller's
            // environment does.
            let is_idle = parsed.words.len() == 2
                && parsed
                    .sets
                    .iter()
                    .any(|name| parsed.words[1].text == format!("{name}=${name}"));
            if (is_needed || is_option) && !is_idle {
                found.insert(earlier);
                // A function's body reads its variables when it is called.
                wanted.extend(parsed.uses.iter().map(String::as_str));
                settled.extend(
                    parsed
                        .sets
                        .iter()
                        .filter(|name| !parsed.uses.contains(*name)),
                );
            }
        }
        found
    }

    /// The changes of folder that lead each of `kept` to where it ran, without the round trips.
    fn moves_for(&self, kept: &Steps) -> Steps {
        let (mut moves, mut pending) = (Steps::new(), Vec::<usize>::new());
        for (&at, step) in self.among.iter().map(|at| (at, &self.steps[*at])) {
            if kept.contains(&at) && !step.is_implied {
                moves.extend(pending.drain(..));
            } else if step.evidence.moves() {
                match pending
                    .iter()
                    .position(|&earlier| self.steps[earlier].evidence.cwd == step.evidence.ends_in)
                {
                    Some(start) => pending.truncate(start),
                    None => pending.push(at),
                }
            }
        }
        moves
    }

    /// The jobs that run beside kept steps, with the steps that wait for them and stop them.
    fn jobs_for(&self, kept: &Steps) -> Steps {
        let (mut found, mut live) = (Steps::new(), Vec::<usize>::new());
        for (&at, step) in self.among.iter().map(|at| (at, &self.steps[*at])) {
            let is_unwatched = |job: &usize| self.steps[*job].background == Some(Background::Runs);
            match step.role {
                _ if matches!(
                    step.background,
                    Some(Background::Serves(_) | Background::Runs)
                ) =>
                {
                    live.push(at)
                }
                Role::Job if live.drain(..).any(|job| kept.contains(&job)) => found.extend([at]),
                _ if step.has(Trait::Waits)
                    && live
                        .iter()
                        .any(|job| kept.contains(job) && is_unwatched(job)) =>
                {
                    found.extend([at])
                }
                _ if kept.contains(&at) && step.role != Role::Job => found.extend(&live),
                _ => {}
            }
        }
        found
    }
}
