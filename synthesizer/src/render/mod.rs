//! Writes a program and its words out as a skill's folder.

mod document;
mod example;
mod manifest;
mod steps;

use prompts::templates::Templates;
use prompts::words::Words;
use serde_json::json;
use skill::{File, Files};

use crate::markdown::plain;
use crate::program::{Program, Value};
use crate::prose::{Brief, Prose};
use crate::script::{self, Labels, SCRIPT};
use crate::study::Study;
use crate::{Result, writer};

/// All that a skill's files are made from.
pub(crate) struct Pages<'a> {
    pub(crate) study: &'a Study<'a>,
    pub(crate) say: Words,
    pub(crate) prose: &'a Prose,
    pub(crate) brief: &'a Brief,
    /// Values that look like data, and that no flag changes.
    pub(crate) fixed: &'a [String],
    pub(crate) templates: &'a Templates,
}

impl Pages<'_> {
    fn program(&self) -> &Program {
        self.study.program()
    }

    /// All but `tests/`.
    pub(crate) fn files(&self) -> Result<Files> {
        let program = self.program();
        let pretty = |value: serde_json::Value| format!("{value:#}\n");
        let script = script::render(program, &self.labels())?;
        let runtime = prompts::runtime::files(&script, self.say.0);
        let texts = [
            (skill::SKILL_FILE, self.document()?),
            (SCRIPT, script),
            (skill::manifest::FILE, self.manifest().to_json()),
            (
                "scripts/requirements.txt",
                program
                    .needs
                    .requirements
                    .iter()
                    .map(|line| format!("{line}\n"))
                    .collect(),
            ),
            (
                "references/example.md",
                self.templates.render(&self.example())?,
            ),
            ("evals/evals.json", pretty(self.evals())),
            ("evals/triggers.json", pretty(json!(self.prose.triggers))),
        ];
        let texts = texts
            .into_iter()
            .chain(runtime)
            .filter(|(_, text)| !text.is_empty())
            .map(|(path, text)| (path.to_owned(), text.into_bytes()));
        let contents = texts.chain(program.steps.iter().flat_map(|step| step.assets.clone()));
        let files = contents.map(|(path, content)| {
            (
                path.clone().into(),
                File {
                    content,
                    executable: path == SCRIPT,
                },
            )
        });
        Ok(Files(files.collect()))
    }

    /// The words of the script.
    pub(crate) fn labels(&self) -> Labels {
        let (program, say) = (self.program(), self.say);
        let usage = |(_, value): (&str, &Value)| {
            let default = value
                .default_text()
                .map(str::to_owned)
                .or(writer::computed(value, program, say));
            let default = default.map_or(say.get("is_required"), |default| {
                format!("{}: {default}", say.get("default"))
            });
            (
                value.name.clone(),
                plain(&format!(
                    "{} ({default})",
                    self.about(value).trim_end_matches(['.', '。'])
                )),
            )
        };
        Labels {
            words: say,
            title: plain(&self.prose.title),
            steps: self
                .prose
                .steps
                .iter()
                .map(|(number, step)| (*number, plain(&step.title)))
                .collect(),
            values: program.flags().map(usage).collect(),
        }
    }

    fn about(&self, value: &Value) -> &str {
        self.prose
            .parameters
            .get(&value.recorded)
            .map_or("", |words| &words.about)
    }

    fn evals(&self) -> serde_json::Value {
        let (program, say) = (self.program(), self.say);
        let goal = if program.goal.is_empty() {
            &self.prose.title
        } else {
            &program.goal
        };
        let unsaid = program
            .flags()
            .filter(|(_, value)| value.is_chosen() && !goal.contains(&value.recorded));
        let values = unsaid.map(|(flag, value)| {
            say.with(
                "eval_value",
                &[&flag[2..].replace('-', " "), &value.recorded],
            )
        });
        let sentences = [goal.trim_end_matches(['.', '。']).to_owned()]
            .into_iter()
            .chain(values)
            .map(|text| say.sentence(&[text]));
        let answer = program.has_answer().then(|| {
            "The reply gives the result that the normal case in tests/ expects".to_owned()
        });
        let outputs = program
            .outputs()
            .into_iter()
            .map(|at| format!("{} matches the normal case in tests/", program.pattern(&at)));
        let start = self.study.task.example().map(|_| "tests/start.tar.gz");
        json!({
            "skill_name": self.prose.name,
            "evals": [{
                "id": 1,
                "prompt": sentences.collect::<Vec<_>>().join(&say.get("between_sentences")),
                "expected_output": "The outcome of the normal case in tests/cases.yaml, from its start state.",
                "files": Vec::from_iter(start),
                "expectations": outputs.chain(answer).collect::<Vec<_>>(),
            }],
        })
    }
}
