//! SKILL.md: all that an agent needs to use the skill without opening the script.

use prompts::draft::{Input, Remedy, Skill, SkillStep};
use skill::places::LIBRARY;
use skill::{Document, Frontmatter};
use verifier::replay::Location;

use super::Pages;
use crate::Result;
use crate::evidence::in_git;
use crate::markdown::{cell, code, inline, is_inert, one_line, sentence};
use crate::program::{Runner, Step, Value};
use crate::script::{SCRIPT, may_hand_over};
use crate::shell::{Flow, quote};
use crate::table::is_steered_by;
use crate::writer::{self, shown};

/// Room for what promotion adds to the frontmatter.
const TOKEN_MARGIN: usize = 20;

impl Pages<'_> {
    pub(super) fn document(&self) -> Result<String> {
        let (program, say) = (self.program(), self.say);
        let tools = ["bash"]
            .into_iter()
            .chain(program.needs.tools.iter().map(|tool| tool.name.as_str()));
        let flags: Vec<&str> = program.flags().map(|(flag, _)| flag).collect();
        let outputs: Vec<String> = program
            .outputs()
            .iter()
            .map(|at| program.pattern(at))
            .collect();
        let metadata = [("inputs", flags.join(" ")), ("outputs", outputs.join(", "))]
            .into_iter()
            .filter(|(_, value)| !value.is_empty());
        let front = Frontmatter {
            name: self.prose.name.clone(),
            description: one_line(&self.prose.description).replace("!`", "! `"),
            compatibility: Some(say.with(
                "compatibility",
                &[&tools.collect::<Vec<_>>().join(&say.get("comma"))],
            )),
            metadata: metadata
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
            ..Frontmatter::default()
        };
        let mut body = self.body();
        // What has no room is in the worked example too, so the least needed goes first.
        loop {
            let text = Document {
                front: front.clone(),
                body: self.templates.render(&body)?,
            }
            .render();
            let excess = (skill::tokens(&text) + TOKEN_MARGIN).saturating_sub(skill::TOKEN_BUDGET);
            let is_plain = |step: &SkillStep| step.details.is_empty();
            if excess == 0 {
                return Ok(text);
            } else if let Some(step) = body.steps.iter_mut().rfind(|step| !step.reason.is_empty()) {
                step.reason.clear();
            } else if body.gotchas.len() > 2 {
                body.gotchas.pop();
            } else if body.notes.len() > 1 {
                body.notes.pop();
            } else if body.steps.len() > 1 {
                for _ in 0..(excess / 100).clamp(1, body.steps.len() - 1) {
                    body.steps.remove(
                        body.steps
                            .iter()
                            .rposition(is_plain)
                            .unwrap_or(body.steps.len() - 1),
                    );
                    body.more_steps += 1;
                }
            } else if body
                .gotchas
                .pop()
                .or(body.when_not.pop())
                .or(body.notes.pop())
                .is_none()
            {
                return Ok(text);
            }
        }
    }

    /// The skill's likeliest folder, from where the script is run. With it, the command mostly
    /// works as it stands.
    pub(super) fn folder(&self) -> String {
        self.program().roots.spell(&Location::Workspace(
            [LIBRARY, &self.prose.name].iter().collect(),
        ))
    }

    fn numbers(&self, holds: fn(&Step) -> bool) -> Option<String> {
        let numbers: Vec<String> = self
            .program()
            .numbered()
            .filter(|(_, step)| holds(step))
            .map(|(number, _)| number.to_string())
            .collect();
        (!numbers.is_empty()).then(|| numbers.join(&self.say.get("comma")))
    }

    fn body(&self) -> Skill {
        let program = self.program();
        let say = self.say;
        let prose = self.prose;
        let is_paused = |step: &Step| matches!(step.runner, Runner::Agent | Runner::Person);
        let outside = self.numbers(|step| step.needs_consent());
        let notes = writer::notes(self.study);
        let argument = |(flag, value): (&str, &Value)| match value.default_text() {
            _ if value.is_required() => Some(format!(" {flag} {}", value.placeholder())),
            Some(default) if default == value.recorded && is_inert(default) => {
                Some(format!(" {flag} {}", quote(default)))
            }
            // The recording had another value than the default, and the command has to give what it
            // gave.
            Some(_) => Some(format!(" {flag} {}", value.placeholder())),
            None => None,
        };
        let placeholders = program.flags().any(|(_, value)| value.is_required());
        let how_to_run = [
            Some(say.with("where_to_run", &[&code(&self.folder())])),
            placeholders.then(|| say.get("placeholders")),
            outside.as_ref().map(|steps| {
                say.with(
                    if program.runbook {
                        "consent_runbook"
                    } else {
                        "consent"
                    },
                    &[steps],
                )
            }),
            Some(say.get("dry_run")),
        ];
        let second_run = self.second_run();
        Skill {
            say,
            title: inline(&prose.title),
            opening: match self.numbers(is_paused) {
                _ if program.runbook => say.get("opening_runbook"),
                Some(steps) => say.with("opening_pause", &[&steps]),
                None => say.get(if self.fixed.is_empty() && self.study.task.reproduced {
                    "opening_plain"
                } else {
                    "opening_fixed"
                }),
            },
            warning: writer::warning(program, say),
            fixed: (!self.fixed.is_empty()).then(|| {
                say.with(
                    "fixed",
                    &[&self
                        .fixed
                        .iter()
                        .map(|text| code(text))
                        .collect::<Vec<_>>()
                        .join(&say.get("comma"))],
                )
            }),
            runbook: program.runbook,
            pause: program
                .numbered()
                .find(|(_, step)| is_paused(step))
                .map(|(number, _)| number),
            notes: notes
                .iter()
                .filter(|(step, _)| step.is_none())
                .map(|(_, note)| sentence(&say.with("note", &[note])))
                .collect(),
            when_not: prose.when_not.iter().map(|line| sentence(line)).collect(),
            prerequisites: self.prerequisites(),
            inputs: program
                .flags()
                .map(|(flag, value)| self.input(flag, value))
                .collect(),
            command: format!(
                "bash {}/{SCRIPT}{}{}",
                self.folder(),
                program.flags().filter_map(argument).collect::<String>(),
                if outside.is_some() { " --yes" } else { "" }
            ),
            how_to_run: how_to_run.into_iter().flatten().collect(),
            placeholders,
            consent: outside.map(|steps| format!("step {steps} acts")),
            steps: program
                .numbered()
                .map(|(number, step)| self.step(number, step, &notes))
                .collect(),
            more_steps: 0,
            outputs: program
                .outputs()
                .iter()
                .map(|at| code(&shown(at, program)))
                .collect(),
            answers: program.has_answer(),
            again: second_run
                .as_ref()
                .map(|clause| say.sentence(&[say.with("second_run", &[clause])])),
            second_run,
            errors: self.errors(),
            gotchas: prose.gotchas.iter().map(|line| sentence(line)).collect(),
        }
    }

    fn input(&self, flag: &str, value: &Value) -> Input {
        let (program, say) = (self.program(), self.say);
        Input {
            flag: flag.to_owned(),
            kind: value.kind.noun().to_owned(),
            default: value
                .default_text()
                .map(code)
                .or(writer::computed(value, program, say))
                .map(|text| cell(&text)),
            required: value.is_required(),
            about: cell(&inline(self.about(value))),
        }
    }

    fn prerequisites(&self) -> Vec<String> {
        let program = self.program();
        let needs = &self.program().needs;
        let say = self.say;
        let joined = |parts: Vec<String>| parts.join(&say.get("comma"));
        let tools = needs.tools.iter().map(|tool| {
            tool.version.as_ref().map_or(code(&tool.name), |version| {
                say.with("needs_version", &[&code(&tool.name), version])
            })
        });
        let listed = |key: &str, names: Vec<&String>| {
            (!names.is_empty()).then(|| {
                say.with(
                    key,
                    &[&joined(names.into_iter().map(|name| code(name)).collect())],
                )
            })
        };
        let files = program.fixed_files();
        let steers = |name: &&String| {
            program.steps.iter().any(|step| {
                step.is_stood_in()
                    && step
                        .known()
                        .any(|known| is_steered_by(known.call.program(), name))
            })
        };
        let (service, others) = needs.defaults.keys().partition(steers);
        let had_git = self
            .study
            .task
            .example()
            .is_some_and(|example| example.start().keys().any(|path| in_git(path.as_path())));
        let lines = [
            Some(
                [say.get("needs_base")]
                    .into_iter()
                    .chain(tools)
                    .collect::<Vec<_>>()
                    .join(&say.get("between_clauses")),
            ),
            had_git.then(|| say.get("needs_git")),
            listed(
                "needs_skills",
                Vec::from_iter(program.typed().callee_names()),
            ),
            listed("needs_files", files.iter().collect()),
            listed("needs_service", service),
            listed("needs_secrets", needs.secrets.iter().collect()),
            listed("needs_defaults", others),
        ];
        let packages = needs.packages.iter().map(|package| {
            say.with(
                "needs_package",
                &[&code(&package.name), &code(&package.install)],
            )
        });
        let folders = needs.borrowed.iter().map(|folder| match &folder.install {
            Some(command) => say.with(
                "needs_folder_by",
                &[&code(&folder.path.to_string()), &code(command)],
            ),
            None => say.with("needs_folder", &[&code(&folder.path.to_string())]),
        });
        lines
            .into_iter()
            .flatten()
            .chain(packages)
            .chain(folders)
            .map(|line| say.sentence(&[line]))
            .collect()
    }

    /// What running the script again in the same folder does.
    fn second_run(&self) -> Option<String> {
        let (program, say) = (self.program(), self.say);
        let guards = crate::script::protect::guards(program);
        if guards.iter().any(|guard| guard.stops_a_second_run) {
            return Some(say.get("stops_again"));
        }
        // With other inputs the results have other names, and a task that deletes keeps what it
        // made of that.
        let deletes = program
            .changes()
            .iter()
            .any(|change| change.after.is_none());
        let is_the_same = !deletes && !program.values.iter().any(Value::is_required);
        let clause = |key: &str, flow: Flow| {
            let is_written = |at: &Location| {
                let is_it = |step: &Step, word| {
                    program
                        .roots
                        .resolve_word(word, &step.evidence.cwd)
                        .as_ref()
                        == Some(at)
                };
                let mut flows = program.steps.iter().flat_map(|step| {
                    step.line()
                        .parsed
                        .redirects()
                        .filter(move |it| is_it(step, &it.target))
                });
                is_the_same && flows.next().is_some_and(|first| first.flow == flow)
            };
            let names: Vec<String> = program
                .outputs()
                .into_iter()
                .filter(is_written)
                .map(|at| code(&shown(&at, program)))
                .collect();
            (!names.is_empty()).then(|| say.with(key, &[&say.list(&names)]))
        };
        let repeats = program
            .has(Runner::Outside)
            .then(|| say.get("repeats_outside"));
        let clauses = [
            clause("overwrites", Flow::Write),
            clause("adds_to", Flow::Append),
            repeats,
        ];
        let clauses: Vec<String> = clauses.into_iter().flatten().collect();
        (!clauses.is_empty()).then(|| clauses.join(&say.get("between_clauses")))
    }

    fn errors(&self) -> Vec<Remedy> {
        let (program, say) = (self.program(), self.say);
        let keeps_changes = program.has(Runner::Outside) || program.has(Runner::NotUnderstood);
        let applies = [
            true,
            true,
            program.steps.iter().any(|step| step.needs_consent()),
            may_hand_over(program),
        ];
        let remedy = |(status, _): (u8, bool)| Remedy {
            status,
            cause: say.get(&format!(
                "cause_{status}{}",
                if status == 1 && keeps_changes {
                    "_outside"
                } else {
                    ""
                }
            )),
            remedy: say.get(&format!("remedy_{status}")),
        };
        (1..)
            .zip(applies)
            .filter(|(_, applies)| *applies)
            .map(remedy)
            .collect()
    }
}
