//! The steps of a drafted script that a replay must not run.

use pruner::script::SCRIPT;
use pruner::{Runner, Swaps};
use skill::manifest::{Manifest, StepKind};
use verifier::cases::{StandIn, StandInKind};

use crate::study::Study;
use crate::wrap::{Assembled, Script};

/// What stands in for them on the recorded occasion.
pub(crate) fn of(study: &Study, skill: &Assembled) -> Vec<StandIn> {
    let Some(replayer) = study
        .task
        .replayer
        .as_ref()
        .filter(|_| skill.script != Script::Wrapped)
    else {
        return Vec::new();
    };
    let (program, typed) = (study.program(), study.program().typed());
    let mut stand_ins = replayer.stand_ins(&typed, &Swaps::default());
    // The judge plays the agent at a real hand-over. Only a replay with the hook never gets to one.
    if stand_ins.iter().all(|it| it.kind == StandInKind::Agent) {
        return Vec::new();
    }
    let script = skill.files.text(SCRIPT).unwrap_or_default();
    let is_given = |flag: &String| {
        let mut inputs = skill.manifest.inputs.iter();
        inputs.any(|input| input.flag == *flag && input.computed.is_none())
    };
    for stand_in in &mut stand_ins {
        let (earlier, step) = (
            &program.steps[..stand_in.step - 1],
            &program.steps[stand_in.step - 1],
        );
        stand_in.title = step.key().unwrap_or_default();
        // A variable that is set from an input has that input's value, and not the recorded text.
        stand_in.arguments.retain(|name, _| {
            let setter = earlier
                .iter()
                .rfind(|it| it.line().parsed.sets.contains(name));
            setter.is_none_or(|setter| setter.command.holes.is_empty())
        });
        if skill.script == Script::BuiltIn {
            let given = program
                .values
                .iter()
                .filter(|it| it.flag.as_ref().is_some_and(is_given));
            for value in given.filter(|it| step.uses(&it.name) && !it.recorded.starts_with('~')) {
                let text = verifier::outcome::escape(value.recorded.as_bytes());
                stand_in.arguments.insert(value.name.clone(), text);
            }
        } else {
            let rank = earlier
                .iter()
                .filter(|it| it.runner != Runner::Script)
                .count();
            stand_in.step = number_in(&skill.manifest, rank).unwrap_or(stand_in.step);
        }
        stand_in.body = body(&script, stand_in.step).unwrap_or_default().to_owned();
    }
    stand_ins
}

/// The number of the step that has `rank` others before it which are not the script's alone to do.
fn number_in(manifest: &Manifest, rank: usize) -> Option<usize> {
    use StepKind::{Agent, Download, Outside, Person};
    let steps = (1..).zip(&manifest.steps);
    let mut others =
        steps.filter(|(_, step)| matches!(step.kind, Download | Outside | Agent | Person));
    others.nth(rank).map(|(number, _)| number)
}

fn body(script: &str, number: usize) -> Option<&str> {
    let (_, rest) = script.split_once(&format!("\nstep_{number}() {{\n"))?;
    let next = rest.find(&format!("\nstep_{}() {{\n", number + 1));
    let own = &rest[..next.or_else(|| rest.rfind("\nmain() {\n"))?];
    Some(&own[..own.rfind("\n}")?])
}
