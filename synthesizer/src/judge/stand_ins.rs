//! What the replay hook supplies in place of the steps that must not run.

use snapshot::{Change, Entry};
use verifier::cases::{StandIn, StandInKind};
use verifier::replay::Location;

use super::{Judge, Respelling};
use crate::evidence::{below, text_of};
use crate::program::{Program, Runner, Source, Step, Values};
use crate::script;
use crate::table::Role;

impl Judge<'_> {
    pub(super) fn stand_ins(&self, program: &Program, values: &Values) -> Vec<StandIn> {
        let respelling = Respelling::of(program, values);

        let stood_in = program
            .numbered()
            .filter(|(_, step)| step.is_mocked() && !step.is_off(values));
        stood_in
            .map(|(number, step)| self.stand_in(number, step, program, values, &respelling))
            .collect()
    }

    fn stand_in(
        &self,
        number: usize,
        step: &Step,
        program: &Program,
        values: &Values,
        respelling: &Respelling,
    ) -> StandIn {
        let evidence = &step.evidence;
        // What an agent or a person writes follows the values. What comes from outside is only named by them.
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
                    .file(respelling.text(&text).as_bytes(), *mode)
                    .ok(),
                _ => change.after.clone(),
            };
            Change {
                path: respelling.path(&change.path, &program.roots),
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
            arguments: self.arguments(number, step, program, values),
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
                .map(|(name, text)| (name.clone(), respelling.text(text)))
                .collect(),
            ..StandIn::default()
        }
    }

    /// The value that each variable in `step` must have, as far as that is known.
    fn arguments(&self, number: usize, step: &Step, program: &Program, values: &Values) -> Values {
        let pattern = |text: &str| {
            self.with_inputs(program, &[], |inputs| {
                verifier::outcome::pattern(text, &self.example.truth, inputs)
            })
        };
        let is_known = |value: &&crate::program::Value| {
            step.uses(&value.name)
                && !values[&value.name].starts_with('~')
                && !matches!(value.source, Source::Printed { .. })
        };
        let mut arguments: Values = program
            .values
            .iter()
            .filter(is_known)
            .map(|value| (value.name.clone(), pattern(&values[&value.name])))
            .collect();
        // A variable that an earlier step set is as much a part of the step as its own text. Another case may give it
        // another value, unless that step read no file of the task and has no value in it.
        for name in &step.line().parsed.uses {
            let setter = program.steps[..number - 1]
                .iter()
                .rfind(|earlier| earlier.line().parsed.sets.contains(name));
            let is_settled = |setter: &&Step| {
                let looked_at = setter.effects.read.iter().chain(&setter.effects.listed);
                setter.role <= Role::Setting
                    && setter.line().parsed.uses.is_empty()
                    && setter.command.holes.is_empty()
                    && looked_at
                        .into_iter()
                        .all(|at| matches!(at, Location::Elsewhere(_)))
            };
            let text = setter
                .filter(is_settled)
                .and_then(|setter| setter.evidence.variables.get(name));
            arguments.extend(text.map(|text| (name.clone(), pattern(text))));
        }
        arguments
    }
}
