//! Error cases: inputs on which the script must stop and change nothing.

use std::collections::BTreeMap;

use verifier::cases::{Case, Kind as CaseKind};

use crate::Result;
use crate::action::Doer;
use crate::assemble::{fixed_inputs, reversible_steps};
use crate::lab::{Conditions, Lab};
use crate::parameter::Kind;
use crate::programs::Role;
use crate::task::{Task, path_word};

pub(super) fn add(task: &mut Task, lab: &Lab) -> Result<()> {
    let usual = super::arguments(task, &BTreeMap::new());
    let consent = task.actions.iter().any(|action| action.doer == Doer::Outside);
    let case = |name: &str, about: String, mut args: Vec<String>| {
        args.extend((consent && name != "no-consent").then(|| "--yes".to_owned()));
        Case { name: name.to_owned(), kind: CaseKind::Error, about, args, ..Case::default() }
    };
    let mut cases = Vec::new();
    if let Some(input) = task
        .parameters
        .iter()
        .find(|parameter| matches!(parameter.kind, Kind::InputFile | Kind::InputFolder | Kind::EditedFile))
    {
        let args = super::arguments(task, &[(input.value.clone(), "no-such-file".to_owned())].into());
        cases.push(case("missing-input", format!("{} names nothing", input.flag), args));
    } else if let Some(path) = fixed_inputs(task, lab.recording).first().filter(|path| lab.start().contains_key(path)) {
        cases.push(Case {
            setup: Some(format!("rm -r {}", path_word(path))),
            ..case("missing-input", format!("{path} is missing"), usual.clone())
        });
    }
    if let Some(tool) = task.tools.iter().rfind(|tool| tool.replayed) {
        cases.push(Case {
            without_tools: vec![tool.name.clone()],
            ..case("missing-tool", format!("{} is not installed", tool.name), usual.clone())
        });
    }
    if let Some(required) = task.parameters.iter().find(|parameter| parameter.required) {
        let args = usual.chunks(2).filter(|pair| pair[0] != required.flag).flatten().cloned().collect();
        cases.push(case("missing-value", format!("{} is not given", required.flag), args));
    }
    if consent {
        cases.push(case("no-consent", "--yes is not given".to_owned(), usual.clone()));
    }
    for (number, action) in (1..).zip(&task.actions).filter(|(_, action)| action.doer == Doer::Agent) {
        let files = action.changes.iter().map(|change| (change.path.clone(), Vec::new())).collect();
        let args = [usual.clone(), vec!["--from".to_owned(), (number + 1).to_string()]].concat();
        cases.push(Case {
            files,
            ..case(&format!("unwritten-{number}"), "the agent's text has none of its sections".to_owned(), args)
        });
    }
    for at in 0..reversible_steps(task, lab.recording) {
        if let Some((name, setup)) = stopping(task, at, lab)? {
            cases.push(Case {
                setup: Some(setup),
                ..case(&format!("{name}-{}", at + 1), format!("step {} must stop the script", at + 1), usual.clone())
            });
        }
    }
    task.cases.extend(cases);
    Ok(())
}

/// A change to the start state on which the guard or the edit at `at` is the first step to fail.
fn stopping(task: &Task, at: usize, lab: &Lab) -> Result<Option<(&'static str, String)>> {
    let action = &task.actions[at];
    let is_edit = ["must_change ", "apply_patch "].iter().any(|call| action.line.text.contains(call));
    if action.role != Role::Guard && !is_edit {
        return Ok(None);
    }
    let is_file = |path: &snapshot::RelPath| lab.start().get(path).is_some_and(|entry| entry.is_file());
    let named = task.inputs_of(action, lab.recording).into_iter().filter(is_file).map(|path| path_word(&path));
    let mut setups: Vec<String> =
        named.take(2).flat_map(|path| [format!("echo 'other text' > {path}"), format!("rm {path}")]).collect();
    if action.line.text.contains("git ") {
        setups.push("echo 'not committed' >> \"$(git -c core.quotepath=off ls-files | head -n 1)\"".to_owned());
    }
    for setup in setups.into_iter().take_while(|_| lab.has_time()) {
        let Ok(before) = (Case { setup: Some(setup.clone()), ..Case::default() }).prepare(&lab.stage, &lab.suite)
        else {
            continue;
        };
        let trial = lab.run(&task.actions[..=at], &Conditions { before, ..Conditions::default() })?;
        if trial.failed == [at] {
            return Ok(Some((if is_edit { "edit-misfit" } else { "guard" }, setup)));
        }
    }
    Ok(None)
}
