//! The environment variables that replays are given.

use std::collections::BTreeMap;
use std::path::Path;

use recorder::Recording;
use verifier::replay::{IN_HOME, Location};

use super::PATH;
use crate::mentions::Mentions;
use crate::program::{Callee, Program, Step};
use crate::table::is_own_variable;

type Environment = BTreeMap<String, String>;

/// What the first replay is given: all that was exported, with dummies for secrets.
pub fn recorded_environment(recording: &Recording) -> Environment {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let exported = recording
        .env
        .iter()
        .filter(|(name, _)| *name == PATH || !is_own_variable(name) && is_name(name));
    let secrets = recording
        .secrets
        .iter()
        .filter(|secret| !secret.computed)
        .map(|secret| (&secret.variable, &secret.dummy));
    let roots = crate::evidence::Roots::of(recording);
    let portable = |path: &str| match roots.locate(Path::new(path)) {
        Location::Home(rest) if rest.file_name().is_some() => {
            format!("{IN_HOME}/{}", rest.display())
        }
        _ => path.to_owned(),
    };
    let placed = |name: &String, value: &String| match name.as_str() {
        PATH => value.clone(),
        _ => value.split(':').map(portable).collect::<Vec<_>>().join(":"),
    };
    exported
        .chain(secrets)
        .map(|(name, value)| (name.clone(), placed(name, value)))
        .collect()
}

/// The part of `environment` that the steps name, that the files they read name, or that their
/// programs obey.
pub fn used_variables(
    program: &Program,
    recording: &Recording,
    environment: &Environment,
    mentions: &Mentions,
) -> Environment {
    let is_used = |name: &str| {
        // A secret that only stood in a file reached no program as a variable.
        let exports_it = |step: &recorder::Step| {
            step.exported.contains_key(name) && step.command.iter().any(|text| text.contains(name))
        };
        let was_exported =
            recording.env.contains_key(name) || recording.steps.iter().any(exports_it);
        // Once a step has set it, the later ones do not see the recorded value.
        let sets_it = |step: &Step| {
            step.line().parsed.sets.contains(name) && !step.line().parsed.uses.contains(name)
        };
        let callee_needs_it = || {
            let mut manifests = program.called().flat_map(Callee::known);
            manifests.any(|callee| callee.needs.variables.iter().any(|it| it == name))
        };
        let reads_it = |step: &Step| {
            let obeys_it = was_exported && !step.is_edit() && mentions.obeys(step, name);
            !step.is_implied && (obeys_it || step.line().parsed.uses.contains(name))
        };
        let mut until_set = program.steps.iter().take_while(|step| !sets_it(step));
        name == PATH || callee_needs_it() || until_set.any(reads_it)
    };
    environment
        .iter()
        .filter(|(name, _)| is_used(name))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}
