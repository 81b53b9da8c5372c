//! A draft's test cases. No expected result comes from a model, or from the script under test.

mod boundary;
mod errors;
mod previous;
mod strength;

use std::collections::BTreeMap;

use verifier::cases::{Case, Kind, StandIn, Suite};

pub(crate) use previous::{carry_over, flags as previous_flags};
pub(crate) use strength::strength;

use crate::Result;
use crate::action::Action;
use crate::lab::{Lab, stand_ins};
use crate::parameter::with_variables;
use crate::prose::{ProposedCase, Prose};
use crate::task::Task;

/// Adds the boundary and error cases that apply to the task.
pub(crate) fn add_cases(task: &mut Task, lab: &mut Lab, proposed: &[ProposedCase]) -> Result<()> {
    boundary::add(task, lab, proposed)?;
    errors::add(task, lab)
}

pub(crate) fn suite(task: &Task, prose: &Prose, lab: &Lab) -> Suite {
    let normal = Case {
        name: "normal".to_owned(),
        kind: Kind::Normal,
        about: "the recording".to_owned(),
        args: arguments(task, &BTreeMap::new()),
        expected: Some(lab.expected.clone()),
        ..Case::default()
    };
    let mut cases = [vec![normal], task.cases.clone()].concat();
    for case in &mut cases {
        let actions = crate::generalise::with_values(task, &values(task, &case.args));
        case.stand_ins = supplied(task, &actions, &case.args, prose, lab);
    }
    let mut env = lab.suite.env.clone();
    // The tools are prerequisites, to be found wherever the machine that verifies has them.
    env.remove("PATH");
    Suite {
        start: Some(lab.start().clone()),
        env,
        tools: task.tools.iter().filter(|tool| tool.replayed).map(|tool| tool.name.clone()).collect(),
        borrowed: lab.borrowed(&task.changes()),
        steps: task.actions.len(),
        cases,
        ..lab.suite.clone()
    }
}

/// The script's arguments: the flags in `other`, which is by recorded value, and each whose default is not
/// the recorded value.
pub(crate) fn arguments(task: &Task, other: &BTreeMap<String, String>) -> Vec<String> {
    let given = task.parameters.iter().filter_map(|parameter| {
        let value = other
            .get(&parameter.value)
            .or((parameter.required || parameter.inherited.is_some()).then_some(&parameter.value))?;
        Some([parameter.flag.clone(), value.clone()])
    });
    given.flatten().collect()
}

/// The inverse of [`arguments`].
fn values(task: &Task, args: &[String]) -> BTreeMap<String, String> {
    let value = |pair: &[String]| {
        Some((task.parameters.iter().find(|parameter| parameter.flag == pair[0])?.value.clone(), pair[1].clone()))
    };
    args.windows(2).filter_map(value).collect()
}

/// The stand-ins of one case, each with the text that the script has for it and the values that it must be given.
fn supplied(task: &Task, actions: &[Action], args: &[String], prose: &Prose, lab: &Lab) -> Vec<StandIn> {
    let values = values(task, args);
    let pattern =
        |value: &str| lab.with_inputs(actions, &[], |inputs| verifier::outcome::pattern(value, &lab.truth, inputs));
    let mut supplied = stand_ins(actions, lab.recording);
    for stand_in in &mut supplied {
        let line = with_variables(&task.actions[stand_in.step - 1].line, &task.parameters);
        stand_in.title =
            prose.steps.get(&stand_in.step).map(|step| crate::assemble::one_line(&step.title)).unwrap_or_default();
        stand_in.body = line.body();
        for parameter in task.parameters.iter().filter(|parameter| line.parsed.uses.contains(&parameter.variable)) {
            let value = crate::generalise::as_the_script_has_it(
                parameter,
                values.get(&parameter.value).unwrap_or(&parameter.value),
            );
            if !value.starts_with('~') {
                stand_in.arguments.insert(parameter.variable.clone(), pattern(&value));
            }
        }
        // A variable that an earlier step set is as much a part of the step as its own text.
        for name in &line.parsed.uses {
            let setter = actions[..stand_in.step - 1].iter().rfind(|action| action.line.parsed.sets.contains(name));
            // Another case may give it another value, unless it comes from the command alone, or from the clock.
            let is_settled = |setter: &&Action| {
                setter.line.parsed.uses.is_empty()
                    && setter
                        .line
                        .parsed
                        .calls
                        .iter()
                        .all(|call| ["", "export", "date", "mktemp"].contains(&call.program()))
            };
            let is_varied = |setter: &&Action| {
                task.parameters
                    .iter()
                    .any(|parameter| values.get(&parameter.value).is_some_and(|other| setter.line.text.contains(other)))
            };
            if let Some(value) = setter
                .filter(is_settled)
                .filter(|setter| !is_varied(setter))
                .and_then(|setter| setter.variables.get(name))
            {
                stand_in.arguments.insert(name.clone(), pattern(value));
            }
        }
    }
    supplied
}
