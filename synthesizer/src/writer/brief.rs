//! The facts about a task that a writer is given.

use std::collections::BTreeMap;

use recorder::Recording;
use snapshot::{Entry, Store};

use super::gotchas;
use crate::Result;
use crate::action::Doer;
use crate::lab::Lab;
use crate::parameter::Kind;
use crate::plan::Remark;
use crate::prepare::text_of;
use crate::programs::Role;
use crate::prose::{Brief, BriefParameter, BriefStep, Failure};
use crate::task::Task;

const EXCERPT_LINES: usize = 8;
const EXCERPT_COLUMNS: usize = 160;
const OUTPUT_BYTES: usize = 4096;
const FILES: usize = 6;

/// `text` without the person's own folders.
pub(super) fn impersonal(text: &str, recording: &Recording) -> String {
    let folders = [(&recording.workspace, "."), (&recording.home, "~")];
    let folders = folders.into_iter().filter(|(folder, _)| folder.parent().is_some());
    folders.fold(text.to_owned(), |text, (folder, short)| text.replace(&*folder.to_string_lossy(), short))
}

/// The first lines of `text`, fit to be shown to others.
pub(crate) fn excerpt(text: &str, recording: &Recording) -> String {
    let mut lines = text.lines();
    let shown = lines
        .by_ref()
        .take(EXCERPT_LINES)
        .map(|line| impersonal(line, recording).chars().take(EXCERPT_COLUMNS).collect());
    let mut shown: Vec<String> = shown.collect();
    shown.extend(lines.next().map(|_| "…".to_owned()));
    shown.join("\n")
}

/// What the person typed as comments, other than marks.
pub(crate) fn notes(task: &Task, recording: &Recording) -> Vec<String> {
    let counts = |step: &&recorder::Step| {
        task.rulings.get(&step.index).is_none_or(|ruling| ruling.reason != crate::report::Reason::Failed)
    };
    let remarks = recording.steps.iter().filter(counts).filter_map(|step| Remark::of(step.command.as_deref()?));
    remarks
        .filter_map(|remark| if let Remark::Note(note) = remark { Some(impersonal(note, recording)) } else { None })
        .collect()
}

pub(crate) fn brief(
    task: &Task,
    recording: &Recording,
    lab: Option<&Lab>,
    store: &Store,
    name: Option<String>,
) -> Result<Brief> {
    let output = |text: &str| impersonal(&text[..text.floor_char_boundary(OUTPUT_BYTES)], recording);
    let steps = (1..).zip(&task.actions).map(|(number, action)| BriefStep {
        number,
        kind: match (action.doer, action.role) {
            (Doer::Script, Role::Check | Role::Guard) => "check",
            (Doer::Script, _) => "local",
            (Doer::Download | Doer::Outside, _) => "external",
            (Doer::Agent, _) => "agent",
            (Doer::Person, _) => "interactive",
        }
        .to_owned(),
        command: action.line.text.clone(),
        output: match action
            .assets
            .iter()
            .filter(|(name, _)| action.doer == Doer::Agent || action.line.text.contains(*name))
            .find_map(|(_, content)| std::str::from_utf8(content).ok())
        {
            Some(asset) if action.output.is_empty() => output(asset),
            _ => output(&action.output),
        },
        changed: action.file_changes().take(20).map(|change| change.path.to_string()).collect(),
    });
    let failure = |cured: &gotchas::Cured| Failure {
        command: cured.failed.line.text.clone(),
        output: output(&cured.failed.output),
        cure: cured.retry.line.text.clone(),
    };
    let captured =
        lab.iter().flat_map(|lab| &lab.suite.home).map(|(path, entry)| (format!("~/{path}"), Some(entry.clone())));
    let captured = captured.filter(|(name, _)| task.parameters.iter().any(|parameter| parameter.value == *name));
    let start = lab.map(Lab::start).into_iter().flat_map(|start| {
        let named = task.actions.iter().flat_map(|action| task.inputs_of(action, recording));
        let folders = task.parameters.iter().filter(|parameter| parameter.kind == Kind::InputFolder);
        let sample = folders.filter_map(|folder| {
            start.iter().find(|(path, entry)| entry.is_file() && path.as_path().starts_with(&folder.value))
        });
        named
            .filter_map(|path| start.get_key_value(&path))
            .chain(sample)
            .map(|(path, entry)| (path.to_string(), Some(entry.clone())))
    });
    let excerpts = |files: Vec<(String, Option<Entry>)>| -> Result<BTreeMap<String, String>> {
        let mut found = BTreeMap::new();
        for (name, entry) in
            files.into_iter().filter(|(_, entry)| entry.as_ref().is_some_and(Entry::is_file)).take(FILES)
        {
            found.extend(text_of(entry.as_ref(), store)?.map(|text| (name, excerpt(&text, recording))));
        }
        Ok(found)
    };
    // What the agent is to write must not be led by what was written last time.
    let by_agent: Vec<_> = task
        .actions
        .iter()
        .filter(|action| action.doer == Doer::Agent)
        .flat_map(|action| &action.changes)
        .map(|change| &change.path)
        .collect();
    let made = task.changes().into_iter().filter(|change| !by_agent.contains(&&change.path));
    Ok(Brief {
        recording: recording.name.clone(),
        goal: task.goal.clone(),
        name,
        notes: notes(task, recording),
        steps: steps.collect(),
        failures: gotchas::cured(task).iter().map(failure).collect(),
        parameters: task
            .parameters
            .iter()
            .map(|parameter| BriefParameter {
                flag: parameter.flag.clone(),
                recorded: parameter.value.clone(),
                kind: parameter.kind.noun().to_owned(),
            })
            .collect(),
        inputs: excerpts(captured.chain(start).collect())?,
        outputs: excerpts(made.map(|change| (change.path.to_string(), change.after)).collect())?,
        tools: task.tools.iter().map(|tool| tool.name.clone()).collect(),
        variables: task.secrets.clone(),
    })
}
