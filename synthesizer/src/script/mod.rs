//! `scripts/run.sh`, from a program. Drafting replays the same script that ships.

mod backup;
mod body;
mod checks;

use std::collections::{BTreeMap, BTreeSet};

use prompts::draft::{Script, ScriptStep, ScriptValue};
use prompts::words::Words;
use pruner::script::{example_line, run_line, wait_line};

pub(crate) use body::{body, changed_in_place};
pub(crate) use pruner::script::{SCRIPT, example_file};

use crate::Result;
use crate::program::{Condition, Output, Program, Runner, Source, Step, Value};
use crate::shell::{double_quoted, variable};

/// Who the script is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Shipped,
    /// The judge: it does the same, and takes notes.
    Observed,
    /// The judge, to learn what the steps do: nothing is checked, and no failure stops it.
    AsTyped,
}

/// The script's words. Each is one line of plain text.
#[derive(Debug, Clone, Default)]
pub(crate) struct Labels {
    pub(crate) words: Words,
    pub(crate) title: String,
    /// By the step's number.
    pub(crate) steps: BTreeMap<usize, String>,
    /// By the value's name.
    pub(crate) values: BTreeMap<String, String>,
}

/// The lines of `main` as they are written, and the script's functions that they call.
struct Main<'a> {
    program: &'a Program,
    words: Words,
    lines: Vec<String>,
    uses: BTreeSet<String>,
}

impl Main<'_> {
    /// A call of one of the script's functions.
    fn call(&mut self, function: &str, arguments: impl IntoIterator<Item = String>) -> String {
        self.uses.insert(function.to_owned());
        [function.to_owned()]
            .into_iter()
            .chain(arguments)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn push(&mut self, function: &str, arguments: impl IntoIterator<Item = String>) {
        let line = self.call(function, arguments);
        self.lines.push(line);
    }

    /// A call that is made only if one of `steps` will run.
    fn push_for(
        &mut self,
        steps: &[usize],
        function: &str,
        arguments: impl IntoIterator<Item = String>,
    ) {
        let line = self.call(function, arguments);
        let wanted: Vec<String> = steps
            .iter()
            .map(|step| format!("will_run {step}"))
            .collect();
        self.lines
            .push(match is_resumable(self.program) && !steps.is_empty() {
                true => format!("if {}; then {line}; fi", wanted.join(" || ")),
                false => line,
            });
    }

    fn step(&mut self, number: usize, step: &Step, title: &str) {
        for word in &step.absent {
            self.push_for(&[number], "need_absent", [word.with_variables()]);
        }
        if matches!(step.runner, Runner::Outside | Runner::NotUnderstood) {
            self.push("keep_changes", [number.to_string()]);
        }
        self.lines.extend(example_line(step));
        let line = run_line(number, step, title) + &redirection(number, step);
        let condition = match &step.condition {
            Some(Condition::AfterFailure(id)) => self
                .program
                .number_of(*id)
                .map(|earlier| self.call("has_failed", [earlier.to_string()])),
            Some(Condition::Switch(name)) => Some(format!("[ {} = yes ]", variable(name))),
            _ => None,
        };
        let line = match condition {
            Some(condition) => {
                format!(
                    "if {condition}; then {line}; else {}; fi",
                    self.call("skip_step", [number.to_string()])
                )
            }
            None => line,
        };
        self.lines.push(line);
        self.lines.extend(wait_line(step));
    }

    fn finish(&mut self) {
        let program = self.program;
        let mut words = Vec::new();
        for output in program.outputs() {
            let pattern = program.pattern(&output);
            words.push(match pattern == program.roots.spell(&output) {
                true => program.word(&output).with_variables(),
                false => format!(
                    "\"$(cd \"$work_dir\" && {})\"",
                    self.call("newest", [program.glob(&pattern).with_variables()])
                ),
            });
            self.uses.insert("outputs".to_owned());
        }
        self.push("finish", words);
    }
}

pub(crate) fn render(program: &Program, labels: &Labels, mode: Mode) -> Result<String> {
    Ok(parts(program, labels, mode).render()?)
}

pub(crate) fn parts(program: &Program, labels: &Labels, mode: Mode) -> Script {
    let base = pruner::script::base(&program.typed());
    let mut main = Main {
        program,
        words: labels.words,
        lines: Vec::new(),
        uses: base.uses.clone(),
    };
    let title = |number: usize| labels.steps.get(&number).cloned().unwrap_or_default();
    checks::before_steps(&mut main);
    backup::back_up(&mut main);
    let mut steps = Vec::new();
    for (number, step) in program.numbered() {
        main.step(number, step, &title(number));
        checks::after_step(&mut main, number, step);
        steps.push(ScriptStep {
            number,
            title: title(number),
            body: body::with_uses(step, &mut main.uses),
        });
    }
    main.finish();

    let mut shown: Vec<String> = program
        .values
        .iter()
        .map(|value| value.name.clone())
        .collect();
    shown.sort_by_key(|name| std::cmp::Reverse(name.len()));
    Script {
        say: labels.words,
        title: labels.title.clone(),
        values: program
            .values
            .iter()
            .map(|value| script_value(value, labels))
            .collect(),
        shown,
        steps,
        resumable: is_resumable(program),
        observed: mode != Mode::Shipped,
        main: main.lines,
        uses: main.uses,
        ..base
    }
}

/// Whether the script can end with status 4.
pub(crate) fn may_hand_over(program: &Program) -> bool {
    pruner::script::may_hand_over(&program.typed())
}

/// Whether the script takes `--from` and `--step`.
fn is_resumable(program: &Program) -> bool {
    program.runbook || pruner::script::is_resumable(&program.typed())
}

/// Where what the step prints goes.
fn redirection(number: usize, step: &Step) -> String {
    let to = |file: &str| {
        format!(
            " >|\"$skill_temp/{file}.{number:03}.{}\"",
            data_key(number, step)
        )
    };
    match step.output {
        Output::Captured => format!(" >|\"$skill_temp/printed.{number}\""),
        Output::Answer | Output::Facts => to("answer"),
        Output::Findings => to("data") + " 2>&1",
        Output::Shown => String::new(),
    }
}

/// The name under which a step's output is handed to the agent.
pub(crate) fn data_key(number: usize, step: &Step) -> String {
    format!(
        "{}_{number}",
        step.key()
            .unwrap_or_default()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
    )
}

fn script_value(value: &Value, labels: &Labels) -> ScriptValue {
    let about = labels.values.get(&value.name).map_or("", String::as_str);
    let usage = format!(
        "{} {}",
        value.flag.as_deref().unwrap_or_default(),
        value.kind.noun().to_uppercase()
    );
    let default = value.default_text();
    ScriptValue {
        variable: value.name.clone(),
        flag: value.flag.clone(),
        default: match default
            .and_then(|text| text.strip_prefix("~/"))
            .filter(|_| value.kind.is_path())
        {
            Some(rest) => format!("\"$HOME/{}\"", double_quoted(rest)),
            None => format!(
                "'{}'",
                common::shell::in_single_quotes(&value.as_held(default.unwrap_or_default()))
            ),
        },
        usage: format!("{usage:22} {about}"),
        is_path: value.kind.is_path(),
        is_carried: value.flag.is_some()
            && !matches!(value.source, Source::Chosen { .. } | Source::Form { .. }),
    }
}
