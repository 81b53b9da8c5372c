//! `references/example.md`: the task as it was recorded, to be done by hand.

use std::collections::BTreeMap;

use prompts::draft::{Example, ExampleStep, Excerpt};

use super::Pages;
use crate::markdown::{block, code, inline, sentence};
use crate::program::{Runner, Step, TOP_DIR, WORK_DIR};
use crate::script::example_file;
use crate::writer::excerpt;

impl Pages<'_> {
    /// The step as a person would type it, without the script's functions for other skills.
    fn by_hand(&self, step: &Step) -> String {
        let spelled = |call: &crate::shell::Call| {
            let name = call.arguments().first()?;
            let folder = format!("{}/{}", self.folder().rsplit_once('/')?.0, name.text);
            let text = match call.program() {
                crate::table::USE_SKILL => format!("bash {folder}/{}", crate::script::SCRIPT),
                crate::program::SKILL_FOLDER => format!("echo {folder}"),
                _ => return None,
            };
            Some((call.words[0].range.start..name.range.end, text))
        };
        crate::shell::splice(
            &step.line().text,
            step.line()
                .parsed
                .calls
                .iter()
                .filter_map(spelled)
                .collect(),
        )
    }

    pub(super) fn example(&self) -> Example {
        let (program, say) = (self.program(), self.say);
        let excerpts = |files: &BTreeMap<String, String>| {
            let filled = files.iter().filter(|(_, text)| !text.trim().is_empty());
            filled
                .map(|(name, text)| Excerpt {
                    name: code(name),
                    block: block("text", text),
                })
                .collect()
        };
        let step = |(number, step): (usize, &Step)| {
            let words = self.prose.steps.get(&number).cloned().unwrap_or_default();
            let output = excerpt(&step.evidence.output, program);
            let patches = step.is_edit()
                && step
                    .evidence
                    .changes
                    .iter()
                    .any(|change| change.before.is_some() && change.leaves_file());
            ExampleStep {
                number,
                title: inline(&words.title),
                remark: match step.runner {
                    Runner::Agent => say.with("example_agent", &[&code(&example_file(step))]),
                    Runner::Person => say.get("example_person"),
                    _ if patches => say.get("example_edit"),
                    _ => sentence(&words.reason),
                },
                command: match step.assets.get(&example_file(step)) {
                    _ if step.runner == Runner::Agent || step.line().text == ":" => String::new(),
                    Some(diff) if step.is_edit() => block("diff", &String::from_utf8_lossy(diff)),
                    _ => block("bash", &self.by_hand(step)),
                },
                output: if output.trim().is_empty() {
                    String::new()
                } else {
                    block("text", &output)
                },
            }
        };
        // The runtime's check of the agent's work cannot be typed.
        let is_for_a_person =
            |(_, step): &(usize, &Step)| !step.line().text.contains("has_sections ");
        let variables = [
            ("skill_dir", self.folder()),
            (WORK_DIR, "$PWD".to_owned()),
            (TOP_DIR, "$(git rev-parse --show-toplevel)".to_owned()),
        ];
        let used = variables.iter().filter(|(name, _)| {
            program
                .steps
                .iter()
                .any(|step| step.line().parsed.uses.contains(*name))
        });
        Example {
            say,
            title: inline(&self.prose.title),
            variables: say.list(
                &used
                    .map(|(name, value)| code(&format!("{name}={value}")))
                    .collect::<Vec<_>>(),
            ),
            inputs: excerpts(&self.brief.inputs),
            steps: program
                .numbered()
                .filter(is_for_a_person)
                .map(step)
                .collect(),
            outputs: excerpts(&self.brief.outputs),
        }
    }
}
