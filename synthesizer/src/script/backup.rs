//! What the script saves before its steps run, so that a failure can put it back.

use std::collections::BTreeSet;
use std::path::PathBuf;

use verifier::replay::Location;

use super::Main;
use crate::evidence::{GIT_FOLDER, beside, parents};
use crate::program::{Program, Runner, Source, Step};
use crate::table::{Role, Trait};

pub(super) fn back_up(main: &mut Main) {
    let program = main.program;
    let is_undoable =
        |step: &&Step| !matches!(step.runner, Runner::Outside | Runner::NotUnderstood);
    let (mut places, mut repositories) = (BTreeSet::new(), BTreeSet::new());
    for step in program.steps.iter().take_while(is_undoable) {
        let changed = step.evidence.changes.iter().map(|change| &change.at);
        for at in changed
            .chain(&step.evidence.targets)
            .filter(|at| matches!(at, Location::Workspace(_) | Location::Home(_)))
        {
            let repository = parents(at)
                .chain([at.clone()])
                .find(|above| above.path().ends_with(GIT_FOLDER));
            match repository {
                None => places.extend([scope(at, step, program)]),
                Some(_) => places.extend((!only_records(step)).then(top)),
            }
            repositories.extend(repository);
        }
        // It had nothing to do when it was recorded, so nothing tells where it will act.
        if step.role == Role::Local
            && step.evidence.changes.is_empty()
            && step.evidence.targets.is_empty()
            && !step.has(Trait::Removes)
        {
            places.insert(top());
        }
    }
    // A flag may name a place outside the folder that covers the recorded one.
    let is_covered = |at: &&Location| {
        let is_inside = places
            .iter()
            .any(|other| other != *at && at.is_within(other) && program.value_for(other).is_none());
        is_inside && program.value_for(at).is_none()
            || parents(at)
                .any(|above| places.contains(&above) && program.value_for(&above).is_some())
    };
    let flagged = program
        .values
        .iter()
        .filter(|value| value.kind.is_path() && places.contains(&top()))
        .filter_map(|value| value.location.as_ref());
    let written = flagged.filter(|at| {
        program
            .changes()
            .iter()
            .any(|change| change.at.is_within(at))
    });
    let places: BTreeSet<&Location> = places
        .iter()
        .filter(|at| !is_covered(at))
        .chain(written)
        .collect();
    let mut words: Vec<String> = places
        .iter()
        .map(|at| program.word(at).with_variables())
        .collect();
    let mut hooked = Vec::new();
    for repository in repositories {
        let is_new = program
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes)
            .any(|change| change.at == repository && change.creates());
        let folder = program
            .word(
                &parents(&repository)
                    .next()
                    .unwrap_or_else(|| beside(&repository, "")),
            )
            .with_variables();
        words.push(match is_new {
            true => program.word(&repository).with_variables(),
            false => format!("\"$({})\"", main.call("git_folder", [folder.clone()])),
        });
        hooked.extend((!is_new && !places.contains(&top())).then_some(folder));
    }
    if !words.is_empty() {
        main.push("back_up", words);
    }
    hooked
        .into_iter()
        .for_each(|folder| main.push("back_up_if_hooked", [folder]));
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
        None => top(),
    }
}
