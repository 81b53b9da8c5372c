//! What each range of steps may change, which the script saves so that a failure can put it back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use pruner::start::{git_folder, repository_holding};
use verifier::replay::Location;

use super::call;
use crate::evidence::{GIT_FOLDER, parents};
use crate::program::{Kind, Program, Runner, Source, Step};
use crate::table::{Harm, Role, Trait};

/// Steps that follow each other, with no step between them that could take long and only reads.
struct Range {
    first: usize,
    last: usize,
    places: BTreeSet<Location>,
}

/// The `may_change` lines of `main`. What follows a step that acts outside is never undone.
pub(crate) fn ranges(program: &Program) -> Vec<String> {
    let is_undoable = |(_, step): &(usize, &Step)| {
        !matches!(step.runner, Runner::Outside | Runner::NotUnderstood)
    };
    let (mut ranges, mut is_open) = (Vec::<Range>::new(), false);
    for (number, step) in program.numbered().take_while(is_undoable) {
        let places = places(step, program);
        // A check may be slow, and what changes elsewhere while it runs is someone else's.
        let stands_alone = step.is_check() || places.is_empty() && step.role > Role::Guard;
        match ranges.last_mut() {
            _ if places.is_empty() => is_open &= !stands_alone,
            Some(range) if is_open && !stands_alone => {
                range.last = number;
                range.places.extend(places);
            }
            _ => {
                ranges.push(Range {
                    first: number,
                    last: number,
                    places,
                });
                is_open = !stands_alone;
            }
        }
    }
    ranges.iter().map(|range| range.line(program)).collect()
}

impl Range {
    fn line(&self, program: &Program) -> String {
        let Self {
            first,
            last,
            places,
        } = self;
        let has_flag = |at: &Location| program.value_for(at).is_some();
        // A flag may name a place outside the folder that covers the recorded one.
        let is_covered = |at: &&Location| {
            let covers = |other: &Location| {
                other != *at && at.is_within(other) && (has_flag(other) || !has_flag(at))
            };
            !at.path().ends_with(GIT_FOLDER) && places.iter().any(covers)
        };
        let steps = &program.steps[first - 1..*last];
        let changed = || {
            steps
                .iter()
                .flat_map(|step| step.evidence.file_changes())
                .map(|change| &change.at)
        };
        let flagged = program
            .values
            .iter()
            .filter_map(|value| value.location.as_ref());
        let flagged = flagged
            .filter(|at| places.contains(&top()) && changed().any(|changed| changed.is_within(at)));
        let places: BTreeSet<&Location> = places
            .iter()
            .filter(|at| !is_covered(at))
            .chain(flagged)
            .collect();
        let word = |at: &&Location| {
            let is_folder = program
                .value_for(at)
                .is_some_and(|value| value.kind == Kind::InputFolder);
            let holds_changes = changed().any(|changed| changed.is_within(at))
                && changed().all(|changed| changed != *at);
            // With a slash, a link stands for the folder that it leads to.
            program.word(at).with_variables() + if is_folder || holds_changes { "/" } else { "" }
        };
        let steps = if first == last {
            first.to_string()
        } else {
            format!("{first}-{last}")
        };
        call(
            "may_change",
            [steps].into_iter().chain(places.iter().map(word)),
        )
    }
}

fn places(step: &Step, program: &Program) -> BTreeSet<Location> {
    let changed = step.evidence.changes.iter().map(|change| &change.at);
    let is_saved = |at: &&Location| matches!(at, Location::Workspace(_) | Location::Home(_));
    let mut places = BTreeSet::new();
    for at in changed.chain(&step.evidence.targets).filter(is_saved) {
        match repository_holding(at) {
            None => places.extend([scope(at, step, program)]),
            Some(repository) => {
                places.insert(git_folder(&repository));
                // Any other use of git may change any file of the work tree.
                places.extend((!only_records(step) && !step.is_check()).then_some(repository));
            }
        }
    }
    // It had nothing to do when it was recorded, so only its words tell where it will act.
    let deletes = step.known().any(|known| known.may(Harm::Deletes));
    let shows_no_place = step.evidence.changes.is_empty() && step.evidence.targets.is_empty();
    if (step.role == Role::Local || deletes) && shows_no_place {
        places.insert(top());
        places.extend(
            step.known()
                .any(|known| known.call.program() == "git")
                .then(|| git_folder(&top())),
        );
    }
    places
}

/// Whether `step` leaves the work tree alone, which may be far too large to save.
fn only_records(step: &Step) -> bool {
    step.has(Trait::Records)
        && step
            .known()
            .all(|known| known.has(Trait::Records) || known.rule.role <= Role::Guard)
}

fn top() -> Location {
    Location::Workspace(PathBuf::new())
}

/// The least that is sure to hold, next time too, what `step` changed at `at`.
fn scope(at: &Location, step: &Step, program: &Program) -> Location {
    let is_glob = |named: &Location| {
        named
            .path()
            .to_string_lossy()
            .contains(['*', '?', '[', '{'])
    };
    let is_printed = |name: &str| {
        program
            .value(name)
            .is_some_and(|value| matches!(value.source, Source::Printed { .. }))
    };
    let is_known_early = !step
        .command
        .holes
        .iter()
        .any(|hole| is_printed(&hole.value));
    let named = || step.evidence.named.iter().filter(|_| is_known_early);
    let fixed_part = |named: &Location| {
        [named.clone()]
            .into_iter()
            .chain(parents(named))
            .find(|above| !is_glob(above))
    };
    let holders = named()
        .filter_map(fixed_part)
        .filter(|holder| at.is_within(holder) && holder.path().file_name().is_some());
    // A new folder above a named path is saved as absent along with that path.
    let inside = || {
        named()
            .find(|named| named.is_within(at) && !is_glob(named))
            .cloned()
    };
    match holders.max().or_else(inside) {
        Some(place) => place,
        None if matches!(at, Location::Home(_)) && !is_glob(at) => at.clone(),
        // A check builds or reports in the same place each time.
        None if step.is_check() => parents(at).last().unwrap_or_else(|| at.clone()),
        None => top(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    #[test]
    fn a_check_parts_the_ranges_and_a_search_may_change_anything() {
        let steps = [
            ("sort -o a a", "~a"),
            ("cd .", ""),
            ("cp a b", "+b"),
            ("sh test.sh", ""),
            ("git commit -am x", "~.git/index"),
            ("make test", "+build/out/log"),
            ("sh build.sh", "+dist/a"),
        ];
        let lines = [
            "may_change 1-3 a b",
            "may_change 5 .git",
            "may_change 6 build/",
            "may_change 7 ./",
        ];
        assert_eq!(ranges(&program(&steps)), lines);
    }
}
