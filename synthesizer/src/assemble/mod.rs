//! Writes a task and its words out as a skill's folder.

mod details;
mod document;
mod script;
mod text;

use std::path::Path;

use prompts::draft::{Example, ExampleStep, Excerpt};
use prompts::templates::Templates;
use recorder::Recording;
use serde_json::json;
use skill::{File, Files};

pub(crate) use script::{fixed_inputs, reversible_steps};
pub(crate) use text::{is_inert, one_line};

use crate::Result;
use crate::action::Doer;
use crate::lab::Prelude;
use crate::prose::{Brief, Prose};
use crate::task::Task;
use crate::writer::excerpt;

pub(crate) const SCRIPT: &str = "scripts/run.sh";

pub(crate) struct Assembly<'a> {
    pub(crate) task: &'a Task,
    pub(crate) prose: &'a Prose,
    pub(crate) brief: &'a Brief,
    pub(crate) prelude: &'a Prelude,
    pub(crate) recording: &'a Recording,
    pub(crate) templates: &'a Templates,
}

impl Assembly<'_> {
    /// Writes all but `tests/` into `folder`.
    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let Self { task, prose, templates, .. } = self;
        let pretty = |value: serde_json::Value| format!("{value:#}\n");
        let texts = [
            (skill::SKILL_FILE, document::document(self)?),
            (SCRIPT, self.script(task)?),
            ("references/example.md", templates.render(&self.example())?),
            ("evals/evals.json", pretty(self.evals())),
            ("evals/triggers.json", pretty(json!(prose.triggers))),
        ];
        let assets = task.actions.iter().flat_map(|action| action.assets.clone());
        let contents = texts.into_iter().map(|(path, text)| (path.to_owned(), text.into_bytes())).chain(assets);
        let files = contents.map(|(path, content)| (path.clone().into(), File { content, executable: path == SCRIPT }));
        Ok(Files(files.collect()).write(folder)?)
    }

    /// The script of `task`, which may be this assembly's with a step left out.
    pub(crate) fn script(&self, task: &Task) -> Result<String> {
        script::script(task, self.prose, self.prelude, self.recording)
    }

    fn example(&self) -> Example {
        let excerpts = |files: &std::collections::BTreeMap<String, String>| {
            let filled = files.iter().filter(|(_, text)| !text.trim().is_empty());
            filled.map(|(name, text)| Excerpt { name: text::code(name), block: text::block("text", text) }).collect()
        };
        let steps = (1..).zip(&self.task.actions).map(|(number, action)| {
            let words = self.prose.steps.get(&number).cloned().unwrap_or_default();
            let output = excerpt(&action.output, self.recording);
            let remark = match action.doer {
                Doer::Agent => "Write it from the template in `assets/`, with what the steps above printed.".to_owned(),
                Doer::Person => "This was done by hand, and cannot be replayed.".to_owned(),
                _ => text::sentence(&words.reason),
            };
            let is_typed = action.doer != Doer::Agent && action.line.text != ":";
            ExampleStep {
                number,
                title: text::inline(&words.title),
                remark,
                command: if is_typed {
                    text::block("bash", &crate::generalise::by_hand(&action.line))
                } else {
                    String::new()
                },
                output: if output.trim().is_empty() { String::new() } else { text::block("text", &output) },
            }
        });
        let uses =
            |name: &&(&str, &str)| self.task.actions.iter().any(|action| action.line.parsed.uses.contains(name.0));
        let variables = [("skill_dir", "`skill_dir=SKILL_FOLDER`"), (crate::prepare::WORK_DIR, "`work_dir=$PWD`")];
        Example {
            title: text::inline(&self.prose.title),
            variables: variables
                .iter()
                .filter(uses)
                .map(|(_, assignment)| *assignment)
                .collect::<Vec<_>>()
                .join(" and "),
            inputs: excerpts(&self.brief.inputs),
            steps: steps.collect(),
            outputs: excerpts(&self.brief.outputs),
        }
    }

    fn evals(&self) -> serde_json::Value {
        let task = self.task;
        let goal = if task.goal.is_empty() { &self.prose.title } else { &task.goal };
        let unsaid = task.parameters.iter().filter(|parameter| !goal.contains(&parameter.value));
        let values: String = unsaid
            .map(|parameter| format!(" The {} is {}.", parameter.flag[2..].replace('-', " "), parameter.value))
            .collect();
        let outputs = task.outputs(self.recording);
        let answer = task
            .actions
            .iter()
            .any(|action| action.answer)
            .then(|| "The reply gives the result that the normal case in tests/ expects".to_owned());
        let expectations: Vec<String> =
            outputs.iter().map(|path| format!("{path} matches the normal case in tests/")).chain(answer).collect();
        json!({
            "skill_name": self.prose.name,
            "evals": [{
                "id": 1,
                "prompt": format!("{}.{values}", goal.trim_end_matches('.')),
                "expected_output": "The outcome of the normal case in tests/cases.yaml, from its start state.",
                "files": if self.recording.start.is_some() { vec!["tests/start.tar.gz"] } else { Vec::new() },
                "expectations": expectations,
            }],
        })
    }
}
