//! What the replay hook supplies in place of the steps that must not run.

use std::collections::BTreeMap;

use snapshot::{Change, Entry};
use verifier::cases::{StandIn, StandInKind};
use verifier::replay::Location;

use super::{Replayer, Swaps};
use crate::evidence::{below, text_of};
use crate::program::{Program, Runner, Step};
use crate::script;
use crate::table::Role;

impl Replayer<'_> {
    pub fn stand_ins(&self, program: &Program, swaps: &Swaps) -> Vec<StandIn> {
        let mocked = program.numbered().filter(|(_, step)| step.is_mocked());
        mocked
            .map(|(number, step)| self.stand_in(number, step, program, swaps))
            .collect()
    }

    fn stand_in(&self, number: usize, step: &Step, program: &Program, swaps: &Swaps) -> StandIn {
        let evidence = &step.evidence;
        // What an agent or a person writes follows the values. What comes from outside is only
        // named by them.
        let is_written = matches!(step.runner, Runner::Agent | Runner::Person);
        let respelled = |change: Change| {
            let text = text_of(change.after.as_ref(), self.example.store())
                .ok()
                .flatten()
                .filter(|_| is_written);
            let after = match (text, &change.after) {
                (Some(text), Some(Entry::File { mode, .. })) => self
                    .example
                    .store()
                    .file(swaps.text(&text).as_bytes(), *mode)
                    .ok(),
                _ => change.after.clone(),
            };
            Change {
                path: swaps.path(&change.path, &program.roots),
                after,
                ..change
            }
        };
        StandIn {
            step: number,
            kind: match step.runner {
                Runner::Agent => StandInKind::Agent,
                Runner::Person => StandInKind::Interactive,
                Runner::NotUnderstood => StandInKind::NotUnderstood,
                _ => StandInKind::External,
            },
            reason: if step.runner == Runner::NotUnderstood {
                step.reason.clone()
            } else {
                String::new()
            },
            body: script::body(step),
            arguments: self.arguments(number, step, program, swaps),
            stdout: if step.output == crate::program::Output::Shown {
                String::new()
            } else {
                evidence.output.clone()
            },
            exit: evidence.exit.unwrap_or(0),
            runs_offline: step.works_offline,
            files: below(Location::Workspace, &evidence.changes)
                .into_iter()
                .filter(|_| !step.works_offline)
                .map(respelled)
                .collect(),
            temp_files: below(Location::Temp, &evidence.changes),
            home_files: below(Location::Home, &evidence.changes),
            variables: evidence
                .variables
                .iter()
                .map(|(name, text)| (name.clone(), swaps.text(text)))
                .collect(),
            ..StandIn::default()
        }
    }

    /// `text` with a mask for whatever in it comes from the clock.
    pub fn pattern(&self, program: &Program, text: &str) -> String {
        self.with_inputs(program, &[], |inputs| {
            verifier::outcome::pattern(text, &self.example.truth, inputs)
        })
    }

    /// The value that each variable in `step` must have, as far as that is known.
    fn arguments(
        &self,
        number: usize,
        step: &Step,
        program: &Program,
        swaps: &Swaps,
    ) -> BTreeMap<String, String> {
        let mut arguments = BTreeMap::new();
        // A variable that an earlier step set is as much a part of the step as its own text.
        // Another case may give it another value, unless that step read no file of the task and has
        // no value in it.
        for name in &step.line().parsed.uses {
            let setter = program.steps[..number - 1]
                .iter()
                .rfind(|earlier| earlier.line().parsed.sets.contains(name));
            let is_settled = |setter: &&Step| {
                let looked_at = setter.effects.read.iter().chain(&setter.effects.listed);
                setter.role <= Role::Setting
                    && setter.line().parsed.uses.is_empty()
                    && swaps.line(setter.line()).text == setter.line().text
                    && looked_at
                        .into_iter()
                        .all(|at| matches!(at, Location::Elsewhere(_)))
            };
            let text = setter
                .filter(is_settled)
                .and_then(|setter| setter.evidence.variables.get(name));
            arguments.extend(text.map(|text| (name.clone(), self.pattern(program, text))));
        }
        arguments
    }
}
