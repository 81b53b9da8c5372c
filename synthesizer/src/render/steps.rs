//! The steps in SKILL.md: each with its command, its observed effect, and what its reader has to do
//! about it.

use prompts::draft::SkillStep;

use super::Pages;
use crate::markdown::{code, inline, is_inert, one_line, sentence};
use crate::program::{Runner, Step, Value};
use crate::script::SCRIPT;
use crate::writer::{self, excerpt};

const COLUMNS: usize = 120;
const SAMPLE_LINES: usize = 4;
/// More of what was typed into a console stands only in the step's example file.
const TYPED_LINES: usize = 20;

impl Pages<'_> {
    pub(super) fn step(
        &self,
        number: usize,
        step: &Step,
        notes: &[(Option<usize>, String)],
    ) -> SkillStep {
        let (program, say) = (self.program(), self.say);
        let words = self.prose.steps.get(&number).cloned().unwrap_or_default();
        let title = inline(words.title.trim_end_matches(['.', '。']));
        let has_command =
            !step.is_edit() && step.runner != Runner::Agent && step.line().text != ":";
        let is_titled = !has_command || words.title != writer::step_title(step, program, say);
        let lead = [
            is_titled.then(|| say.sentence(std::slice::from_ref(&title))),
            has_command.then(|| self.command(step)),
        ];
        let own_notes = notes
            .iter()
            .filter(|(at, _)| *at == Some(number))
            .map(|(_, note)| sentence(&say.with("note", &[note])));
        // The title of an edit, or of the agent's step, says it all.
        let is_said = (step.is_edit() || step.runner == Runner::Agent)
            && step
                .evidence
                .changes
                .iter()
                .all(|change| change.after.is_some());
        SkillStep {
            number,
            title,
            lead: lead.into_iter().flatten().collect::<Vec<_>>().join(" "),
            reason: sentence(&words.reason),
            done: if is_said && step.condition.is_none() {
                String::new()
            } else {
                writer::of_step(step, program, say)
            },
            details: own_notes.chain(self.instructions(number, step)).collect(),
        }
    }

    /// With the flags in place, and cut to one line.
    fn command(&self, step: &Step) -> String {
        let text = step.command.with_placeholders(self.program());
        let has_heredoc = step
            .line()
            .parsed
            .words
            .iter()
            .any(|word| word.delimiter.is_some());
        let text = if has_heredoc {
            format!("{} …", text.lines().next().unwrap_or_default())
        } else {
            text.replace("do\n", "do ")
                .replace("\\\n", " ")
                .replace('\n', "; ")
        };
        let text = one_line(&text);
        code(&if text.chars().count() > COLUMNS {
            text.chars().take(COLUMNS).chain(['…']).collect()
        } else {
            text
        })
    }

    fn instructions(&self, number: usize, step: &Step) -> Vec<String> {
        let say = self.say;
        let then = say.with("yours_then", &[&code(&format!("--from {}", number + 1))]);
        let template = step
            .assets
            .keys()
            .find(|name| **name != crate::script::example_file(step));
        match step.runner {
            Runner::Agent => [say.get("yours")]
                .into_iter()
                .chain(template.map(|name| say.with("yours_template", &[&code(name)])))
                .chain([then])
                .collect(),
            Runner::Person if !step.to_type.is_empty() => {
                let fits = step.to_type.len() <= TYPED_LINES
                    && step.to_type.iter().all(|line| is_inert(line));
                let block = ["```text".to_owned()]
                    .into_iter()
                    .chain(step.to_type.clone())
                    .chain(["```".to_owned()]);
                let typed = [say.get("yours_typed")]
                    .into_iter()
                    .chain(block)
                    .filter(|_| fits);
                [say.get("yours_console")]
                    .into_iter()
                    .chain(typed)
                    .chain([then])
                    .collect()
            }
            Runner::Person => vec![say.get("yours_interactive"), then],
            _ if self.program().runbook => self.alone(number, step),
            _ => Vec::new(),
        }
    }

    /// How to run one step of a runbook, and what to make of its output.
    fn alone(&self, number: usize, step: &Step) -> Vec<String> {
        let (program, say) = (self.program(), self.say);
        let required = || program.flags().filter(|(_, value)| value.is_required());
        let needed = required().filter(|(_, value)| program.users(value).contains(&number));
        let flags: String = needed
            .map(|(flag, value)| format!(" {flag} {}", value.placeholder()))
            .collect();
        let call = format!(
            "bash {}/{SCRIPT} --step {number}{flags}{}",
            self.folder(),
            if step.needs_consent() { " --yes" } else { "" }
        );
        let mut lines = vec![say.with("run_alone", &[&code(&call)])];
        let output = &step.evidence.output;
        let sample = excerpt(output, program);
        let sample: Vec<&str> = sample
            .lines()
            .filter(|line| is_inert(line) && line.chars().any(char::is_alphanumeric))
            .take(SAMPLE_LINES)
            .collect();
        if !sample.is_empty() {
            let block = ["```text"]
                .into_iter()
                .chain(sample)
                .chain(["```"])
                .map(|line| line.chars().take(COLUMNS).collect());
            lines.extend([say.get("it_printed")].into_iter().chain(block));
        }
        for (flag, value) in required().filter(|(_, value)| {
            value.edge().is_in(output, &value.recorded)
                && program.users(value).first() > Some(&number)
        }) {
            lines.push(match column(output, value) {
                Some(name) => say.with("look_in_column", &[&code(flag), &code(name)]),
                None => say.with("look_for", &[&code(flag)]),
            });
        }
        lines
    }
}

/// The heading above `value`, if `output` is a table.
fn column<'a>(output: &'a str, value: &Value) -> Option<&'a str> {
    let heading = crate::generalise::heading_above(output, &value.recorded)?;
    heading
        .chars()
        .all(|c| c.is_alphabetic() || "_- ".contains(c))
        .then_some(heading)
}
