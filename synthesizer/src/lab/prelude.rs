//! What stands before the steps, in a replay and in the script alike: the parts of the person's shell that they need.

use std::collections::{BTreeMap, BTreeSet};

use recorder::{DefinitionKind, Recording};

use crate::Result;
use crate::action::{Action, Line};
use crate::prepare::{WORK_DIR, impersonal};
use crate::shell::double_quoted;

#[derive(Debug, Clone, Default)]
pub(crate) struct Prelude {
    /// Exported variables that the steps need, with their recorded values.
    pub(crate) defaults: BTreeMap<String, String>,
    pub(crate) pipefail: bool,
}

impl Prelude {
    pub(crate) fn render(&self, actions: &[&Action], recording: &Recording) -> Result<String> {
        let functions = rc_functions(actions, recording);
        let lines = || actions.iter().map(|action| &action.line).chain(&functions);
        let mentions = |text: &str| lines().any(|line| line.text.contains(text));
        let has_globs = lines().flat_map(|line| &line.parsed.words).any(|word| word.glob);
        // Bash reads a function's body before any step runs, so a typed `shopt -s extglob` would come too late.
        let extglob = lines().flat_map(|line| &line.parsed.words).any(|word| {
            ["!(", "@(", "+(", "*(", "?("].iter().any(|start| {
                word.pieces.iter().any(|piece| piece.quoting == crate::shell::Quoting::Bare)
                    && word.text.contains(start)
            })
        });
        let wanted = |option: &&String| match option.as_str() {
            "extglob" => false,
            "globstar" => mentions("**"),
            _ => has_globs,
        };
        let options =
            recording.shell_options.iter().filter(wanted).cloned().chain(extglob.then(|| "extglob".to_owned()));
        let portable = |value: &str| {
            let value = double_quoted(value)
                .replace('}', "\\}")
                .replace(&*recording.workspace.to_string_lossy(), &format!("${WORK_DIR}"));
            if recording.home.parent().is_some() {
                value.replace(&*recording.home.to_string_lossy(), "$HOME")
            } else {
                value
            }
        };
        let path = recording.env.get("PATH").map(std::env::split_paths).into_iter().flatten();
        Ok(prompts::draft::Prelude {
            pipefail: self.pipefail,
            options: options.collect(),
            path: path
                .filter(|folder| folder.starts_with(&recording.workspace))
                .map(|folder| portable(&folder.to_string_lossy()))
                .collect(),
            defaults: self.defaults.iter().map(|(name, value)| (name.clone(), portable(value))).collect(),
            patches: mentions("apply_patch "),
            must_change: mentions("must_change "),
            sections: mentions("has_sections "),
            functions: functions.iter().map(|line| line.text.clone()).collect(),
        }
        .render()?)
    }
}

/// The functions from the person's rc file that `actions` call. One that was typed in the recording is a step instead.
pub(crate) fn rc_functions(actions: &[&Action], recording: &Recording) -> Vec<Line> {
    let steps = actions.iter().flat_map(|action| &action.steps);
    let steps = steps.filter_map(|index| recording.steps.get(index.checked_sub(1)?));
    let called: Vec<_> = steps
        .flat_map(|step| &step.definitions)
        .filter(|definition| definition.kind == DefinitionKind::Function)
        .collect();
    if called.is_empty() {
        return Vec::new();
    }
    let commands = recording.steps.iter().filter_map(|step| step.command.as_deref());
    let typed = commands.filter(|text| text.contains("()") || text.contains("function")).map(Line::new);
    let mut defined: BTreeSet<String> = typed.flat_map(|line| line.parsed.sets).collect();
    defined.extend(actions.iter().flat_map(|action| action.line.parsed.sets.iter().cloned()));
    let lines = called.into_iter().filter(|definition| defined.insert(definition.name.clone()));
    let lines = lines.map(|definition| Line::new(definition.text.trim())).filter(|line| line.parsed.valid);
    lines.map(|line| impersonal(line, recording)).collect()
}
