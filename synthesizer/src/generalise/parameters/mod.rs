//! Parameters: found by reading, and kept only if a replay with another value proves them.

mod paths;
mod proof;
mod values;

use std::collections::BTreeMap;
use std::path::Path;

pub(crate) use values::values_in_goal;

use super::Harness;
use crate::Result;
use crate::action::{Action, Line};
use crate::lab::Lab;
use crate::parameter::{Kind, Parameter};
use crate::plan::{Plan, is_flag};
use crate::prose::Prose;
use crate::shell::{Insert, quote};
use crate::task::Task;

/// A parameter that is not proven yet.
#[derive(Debug, Clone)]
struct Candidate {
    parameter: Parameter,
    /// The values to try it with, the most telling first.
    others: Vec<String>,
}

pub(super) fn find(bench: &mut Harness, previous: Option<&Path>) -> Result<()> {
    let mut candidates = values::find(bench)?;
    for value in bench.plan.parameters.keys() {
        let is_path = paths::classify(bench, value).is_some();
        if !is_path && candidates.iter().all(|known| known.parameter.value != *value) {
            candidates.push(values::named(value, "value", bench));
        }
    }
    let is_wanted = |candidate: &Candidate| {
        bench.plan.parameters.get(&candidate.parameter.value).is_none_or(|flag| !flag.is_empty())
    };
    candidates.retain(is_wanted);
    // A file that is named after a version changes with the version, and needs no flag of its own.
    let mut found = paths::find(bench);
    found.retain(|path| {
        candidates
            .iter()
            .all(|value| value.parameter.sites(&Line::new(format!(": {}", quote(&path.parameter.value)))).is_empty())
    });
    found.retain(|path| is_wanted(path) || path.parameter.required);
    found.extend(candidates);
    proof::prove(bench, found)?;

    let asked = bench.plan.parameters.iter().filter(|(_, flag)| !flag.is_empty());
    let mut names = previous.map(|folder| inherit(bench.task, folder)).transpose()?.unwrap_or_default();
    for (value, flag) in asked {
        match bench.task.parameters.iter().find(|parameter| parameter.value == *value || parameter.recorded == *value) {
            Some(parameter) => drop(names.insert(parameter.value.clone(), flag.clone())),
            None => bench.notes.push(format!(
                "the plan asks for {flag}, but no kept step has `{value}`, or a replay with another value failed"
            )),
        }
    }
    rename(bench, &names);
    Ok(())
}

/// Takes a model's names and meanings for the parameters, and those of its further ones that a replay proves.
pub(crate) fn adopt(
    task: &mut Task,
    lab: &mut Lab,
    prose: &Prose,
    plan: &Plan,
    names_are_fixed: bool,
) -> Result<Vec<String>> {
    let mut bench = Harness { task, lab, plan, notes: Vec::new() };
    let is_new = |value: &&String| {
        !plan.parameters.contains_key(*value)
            && bench.task.parameters.iter().all(|known| !known.value.contains(*value) && !value.contains(&known.value))
    };
    let proposed: Vec<Candidate> = prose
        .proposed_parameters
        .keys()
        .filter(is_new)
        .map(|value| paths::classify(&bench, value).unwrap_or_else(|| values::named(value, "value", &bench)))
        .collect();
    let values: Vec<String> = proposed.iter().map(|candidate| candidate.parameter.value.clone()).collect();
    proof::prove(&mut bench, proposed)?;
    for value in values
        .iter()
        .filter(|value| bench.task.parameters.iter().all(|known| known.value != **value))
        .collect::<Vec<_>>()
    {
        bench.notes.push(format!("the model proposed `{value}` as a parameter, and no replay proved it"));
    }
    let mut names = BTreeMap::new();
    for parameter in &mut bench.task.parameters {
        let Some(words) = prose.parameters.get(&parameter.value).or(prose.proposed_parameters.get(&parameter.value))
        else {
            continue;
        };
        if !words.about.trim().is_empty() {
            parameter.about.clone_from(&words.about);
        }
        let is_free =
            !plan.parameters.contains_key(&parameter.value) && (!names_are_fixed || values.contains(&parameter.value));
        names.extend(is_free.then(|| (parameter.value.clone(), words.flag.clone())));
    }
    rename(&mut bench, &names);
    Ok(bench.notes)
}

/// The previous version's flag for each value: that of the same value, or else the only one left with its ending.
/// A path also keeps its old default, which callers rely on.
fn inherit(task: &mut Task, previous: &Path) -> Result<BTreeMap<String, String>> {
    let mut old = crate::suite::previous_flags(previous)?;
    let mut names = BTreeMap::new();
    let ending = |value: &str| {
        Path::new(value).extension().map(ToOwned::to_owned).filter(|_| !value.starts_with(|c: char| c.is_ascii_digit()))
    };
    type Fits<'a> = &'a dyn Fn(&Parameter, &(String, String)) -> bool;
    let ways: [Fits; 3] =
        [&|new, (_, value)| new.value == *value, &|new, (flag, _)| new.flag == *flag, &|new, (_, value)| {
            ending(&new.value) == ending(value)
        }];
    for fits in ways {
        for parameter in &mut task.parameters {
            if let Some(at) =
                old.iter().position(|old| fits(parameter, old)).filter(|_| !names.contains_key(&parameter.value))
            {
                let (flag, default) = old.remove(at);
                names.insert(parameter.value.clone(), flag);
                parameter.inherited = Some(default)
                    .filter(|default| parameter.kind.is_path() && !default.is_empty() && *default != parameter.value);
            }
        }
    }
    Ok(names)
}

/// Gives each parameter its flag in `names`, or else the one that it has, made unique, and a variable to match.
fn rename(bench: &mut Harness, names: &BTreeMap<String, String>) {
    let mut parameters = std::mem::take(&mut bench.task.parameters);
    let order: Vec<String> = parameters.iter().map(|parameter| parameter.value.clone()).collect();
    parameters.sort_by_key(|parameter| !names.contains_key(&parameter.value));
    for mut parameter in parameters {
        let wanted = [names.get(&parameter.value), Some(&parameter.flag)]
            .into_iter()
            .flatten()
            .find(|flag| is_flag(flag))
            .map_or("--value", String::as_str)
            .to_owned();
        let mut flags = [wanted.clone()].into_iter().chain((2..).map(|number| format!("{wanted}-{number}")));
        parameter.flag =
            flags.find(|flag| bench.task.parameters.iter().all(|other| other.flag != *flag)).unwrap_or_default();
        parameter.variable = bench.free_name(&parameter.flag[2..].replace('-', "_").replace("skill_", "the_"));
        bench.task.parameters.push(parameter);
    }
    bench.task.parameters.sort_by_key(|parameter| order.iter().position(|value| *value == parameter.value));
}

/// What the script's variable holds when its flag is given `value`.
pub(crate) fn as_the_script_has_it(parameter: &Parameter, value: &str) -> String {
    if parameter.kind.is_path() && value.starts_with('-') { format!("./{value}") } else { value.to_owned() }
}

/// The task's actions as the person would have typed them with other values, which are given by the recorded ones.
pub(crate) fn with_values(task: &Task, values: &BTreeMap<String, String>) -> Vec<Action> {
    let mut changed: Vec<(&Parameter, &String)> =
        task.parameters.iter().filter_map(|parameter| Some((parameter, values.get(&parameter.value)?))).collect();
    changed.sort_by_key(|(parameter, _)| std::cmp::Reverse(parameter.value.len()));
    let respelled = |action: &Action| {
        let mut action = action.clone();
        // Each value is first set apart by a mark, so that a new value is never taken for another's recorded one.
        let marked =
            |at: usize| Parameter { value: format!("SKILLREC{at}MARK"), kind: Kind::Mark, ..Parameter::default() };
        for (at, (parameter, _)) in changed.iter().enumerate() {
            action.line = parameter.put(&action.line, Insert::Value(&marked(at).value));
        }
        for (at, (parameter, value)) in changed.iter().enumerate() {
            action.line = marked(at).put(&action.line, Insert::Value(&as_the_script_has_it(parameter, value)));
            action.changes.iter_mut().for_each(|change| change.path = moved(&change.path, parameter, value));
            action
                .variables
                .values_mut()
                .filter(|held| **held == parameter.value)
                .for_each(|held| *held = (*value).clone());
        }
        action
    };
    task.actions.iter().map(respelled).collect()
}

/// Where `path` is when `parameter` has the value `other`.
fn moved(path: &snapshot::RelPath, parameter: &Parameter, other: &str) -> snapshot::RelPath {
    let line = parameter.put(&Line::new(format!(": {}", quote(&path.to_string()))), Insert::Value(other));
    line.parsed.words.last().and_then(|word| snapshot::RelPath::new(&word.text).ok()).unwrap_or_else(|| path.clone())
}
