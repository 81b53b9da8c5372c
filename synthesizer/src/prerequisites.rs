//! The programs and secrets that a task needs, with the versions that were seen.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use recorder::Recording;
use regex::Regex;

use crate::Result;
use crate::action::{Action, Doer, Line};
use crate::lab::{Conditions, Lab, rc_functions};
use crate::programs::{Role, look_up};
use crate::task::{Task, Tool};

static VERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+(\.\d+)+").expect("the pattern is valid"));

/// Every program that the steps name, other than the shell's own and those that every system has.
pub(crate) fn tools(task: &Task, recording: &Recording) -> Vec<Tool> {
    let definitions = recording.steps.iter().flat_map(|step| &step.definitions);
    let functions = definitions
        .filter(|definition| definition.kind == recorder::DefinitionKind::Function)
        .map(|definition| &definition.name);
    let defined: BTreeSet<&String> =
        task.actions.iter().flat_map(|action| &action.line.parsed.sets).chain(functions).collect();
    let mut found: BTreeMap<String, bool> = BTreeMap::new();
    for action in task.actions.iter().filter(|action| !matches!(action.doer, Doer::Agent | Doer::Person)) {
        for known in action
            .line
            .parsed
            .calls
            .iter()
            .map(look_up)
            .filter(|known| !known.rule.base && known.rule.role != Role::Session)
        {
            let name = match known.call.words.first().and_then(|word| word.value()) {
                Some("apply_patch") => "patch",
                Some(name) => name,
                None => continue,
            };
            if name.chars().all(|c| c.is_ascii_alphanumeric() || "_.+-".contains(c))
                && !defined.contains(&name.to_owned())
            {
                *found.entry(name.to_owned()).or_default() |= !action.is_stood_in();
            }
        }
    }
    found.into_iter().map(|(name, replayed)| Tool { name, version: None, replayed }).collect()
}

/// Asks each tool for its version. One that is not there before the first step comes with a step, and is left out.
pub(crate) fn probe(tools: &mut Vec<Tool>, lab: &Lab) -> Result<()> {
    if tools.is_empty() {
        return Ok(());
    }
    let ask = |tool: &Tool| {
        format!("command -v {0} >/dev/null && echo \"{0} $(timeout 5 {0} --version 2>&1 | head -n 1)\"", tool.name)
    };
    let line = Line::new(tools.iter().map(ask).collect::<Vec<_>>().join("\n"));
    let trial = lab.run([&Action { line, answer: true, ..Action::default() }], &Conditions::default())?;
    let answer = trial.observed.outcome.answer.unwrap_or_default();
    tools.retain_mut(|tool| {
        let said = answer
            .lines()
            .find_map(|line| format!("{line} ").strip_prefix(&format!("{} ", tool.name)).map(str::to_owned));
        tool.version = said.as_deref().and_then(|said| VERSION.find(said)).map(|version| version.as_str().to_owned());
        said.is_some() || !tool.replayed
    });
    Ok(())
}

/// The secrets that a step expands, or that replays cannot do without.
pub(crate) fn secrets(task: &Task, recording: &Recording, env: &BTreeMap<String, String>) -> Vec<String> {
    let functions = rc_functions(&Vec::from_iter(&task.actions), recording);
    let lines = || task.actions.iter().map(|action| &action.line).chain(&functions);
    let is_used = |name: &String| lines().any(|line| line.parsed.uses.contains(name));
    let named = recording.secrets.iter().map(|secret| &secret.variable).filter(|name| is_used(name));
    let held = env.iter().filter(|(_, value)| recording.secrets.iter().any(|secret| value.contains(&secret.dummy)));
    named.chain(held.map(|(name, _)| name)).cloned().collect::<BTreeSet<_>>().into_iter().collect()
}
