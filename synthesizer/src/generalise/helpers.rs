//! A program that the person wrote in an editor and then ran goes into the skill, and not into the user's folder.

use std::collections::BTreeSet;

use verifier::replay::Location;

use super::{Facts, ids};
use crate::Result;
use crate::evidence::text_of;
use crate::judge::{Claim, Proposal};
use crate::program::{Program, Step};
use crate::report::{Reason, Ruling};
use crate::shell::{Splice, double_quoted};
use crate::table::Role;

pub(super) fn bundle(facts: &Facts) -> Result<Vec<Proposal>> {
    let program = facts.program;
    let edited = program
        .steps
        .iter()
        .filter(|step| step.is_edit())
        .flat_map(|step| &step.evidence.changes)
        .map(|change| &change.at);
    let written: BTreeSet<&Location> = edited
        .filter(|at| matches!(at, Location::Workspace(_)) && facts.example.at_start(at).is_none())
        .collect();
    let mut proposals = Vec::new();
    for file in written {
        let name = file
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let last = program
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes)
            .rfind(|change| change.at == *file);
        let Some(source) = text_of(
            last.and_then(|change| change.after.as_ref()),
            facts.example.store(),
        )?
        else {
            continue;
        };
        let has_secret = facts
            .recording
            .secrets
            .iter()
            .any(|secret| source.contains(&secret.dummy));
        let asset = format!(
            "scripts/{}",
            if name == "run.sh" { "helper.sh" } else { &name }
        );
        let runs_it =
            |step: &Step| !from_the_skill(step, file, &asset, &source, program).is_empty();
        // What no replay runs cannot show whether it still finds the file.
        let is_sent = program
            .steps
            .iter()
            .any(|step| step.is_stood_in() && step.evidence.named.contains(file) && !runs_it(step));
        if has_secret
            || is_sent
            || program.goal.contains(&*name)
            || !program.steps.iter().any(runs_it)
        {
            continue;
        }
        let only_changes_it = |step: &&Step| {
            !step.evidence.changes.is_empty()
                && step
                    .evidence
                    .changes
                    .iter()
                    .all(|change| change.at == *file)
        };
        let (edits, others): (Vec<&Step>, Vec<&Step>) = program
            .steps
            .iter()
            .filter(only_changes_it)
            .partition(|step| step.is_edit());
        let (gone, helper) = (&ids(&edits) | &ids(&others), file.clone());
        let change = move |program: &mut Program| {
            program.steps.retain(|step| !gone.contains(&step.id));
            for at in 0..program.steps.len() {
                let splices = from_the_skill(&program.steps[at], &helper, &asset, &source, program);
                let step = &mut program.steps[at];
                step.assets.extend(
                    (!splices.is_empty()).then(|| (asset.clone(), source.as_bytes().to_vec())),
                );
                step.command.splice(splices);
                *step =
                    step.with_evidence(|evidence| evidence.named.retain(|named| *named != helper));
            }
        };
        let indices = |steps: &[&Step]| {
            steps
                .iter()
                .flat_map(|step| step.evidence.steps.clone())
                .collect::<Vec<_>>()
        };
        proposals.push(
            Proposal::new(
                format!("helper:{file}"),
                format!("{file} is bundled in scripts/, and is not left in the folder"),
                change,
            )
            .claiming(Claim::SameApartFrom(file.to_string()))
            .ruling(
                indices(&others),
                Ruling::dropped(Reason::Superseded, "the helper is bundled in the skill"),
            )
            .ruling(
                indices(&edits),
                Ruling::kept(
                    Reason::Needed,
                    "it wrote a helper, which is bundled in the skill",
                ),
            ),
        );
    }
    Ok(proposals)
}

/// The splices that make `step` run `file` from the skill. A test is no helper.
fn from_the_skill(
    step: &Step,
    file: &Location,
    asset: &str,
    source: &str,
    program: &Program,
) -> Vec<Splice> {
    let word = format!("\"$skill_dir/{}\"", double_quoted(asset));
    // Installers drop the run bit, so the interpreter is named.
    let first_line = source
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"));
    let interpreter = first_line.map_or("bash", |line| {
        line.trim()
            .trim_start_matches("/usr/bin/env ")
            .trim_start_matches("/usr")
            .trim_start_matches("/bin/")
    });
    let splice = |known: crate::table::Known| {
        let named = known.program_file().filter(|named| {
            program
                .roots
                .resolve_word(named, &step.evidence.cwd)
                .as_ref()
                == Some(file)
        })?;
        let is_command = known
            .call
            .words
            .first()
            .is_some_and(|first| first.range == named.range);
        Some((
            named.range.clone(),
            if is_command {
                format!("{interpreter} {word}")
            } else {
                word.clone()
            },
        ))
    };
    step.known()
        .filter(|known| known.rule.role != Role::Check)
        .filter_map(splice)
        .collect()
}
