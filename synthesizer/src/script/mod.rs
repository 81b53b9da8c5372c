//! `scripts/run.sh`, from a program. The functions that it calls are in [`prompts::runtime`].

mod backup;
mod body;
mod checks;
pub(crate) mod protect;
mod values;

use std::collections::BTreeMap;

use prompts::draft::{Script, ScriptStep, ScriptValue};
use prompts::words::Words;
use pruner::script::{example_line, run_line, wait_line};

pub(crate) use body::{body, changed_in_place};
pub(crate) use pruner::script::{SCRIPT, example_file};

use crate::Result;
use crate::program::{Condition, Output, Program, Source, Step, Value};
use crate::shell::{double_quoted, variable};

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

/// The lines of `main` as they are written.
struct Main<'a> {
    program: &'a Program,
    words: Words,
    lines: Vec<String>,
}

/// A call of one of the runtime's functions.
fn call(function: &str, arguments: impl IntoIterator<Item = String>) -> String {
    let words: Vec<String> = [function.to_owned()].into_iter().chain(arguments).collect();
    words.join(" ")
}

/// `line`, for a call of the script that runs one of `steps`.
fn for_steps(steps: &[usize], line: String) -> String {
    match steps {
        [] => line,
        _ => format!(
            "{} && {line}",
            call("will_run", steps.iter().map(usize::to_string))
        ),
    }
}

impl Main<'_> {
    fn push(&mut self, function: &str, arguments: impl IntoIterator<Item = String>) {
        self.lines.push(call(function, arguments));
    }

    /// A call that is made only if one of `steps` will run.
    fn push_for(
        &mut self,
        steps: &[usize],
        function: &str,
        arguments: impl IntoIterator<Item = String>,
    ) {
        self.lines.push(for_steps(steps, call(function, arguments)));
    }

    fn step(&mut self, number: usize, step: &Step, title: &str) {
        self.lines.extend(example_line(step));
        let line = match &step.task {
            Some(task) => format!("run_step {number} agent {task}"),
            None => run_line(number, step, title) + &redirection(number, step),
        };
        let condition = match &step.condition {
            Some(Condition::AfterFailure(id)) => self
                .program
                .number_of(*id)
                .map(|earlier| call("has_failed", [earlier.to_string()])),
            Some(Condition::Switch(name)) => Some(format!("[ {} = yes ]", variable(name))),
            _ => None,
        };
        let line = match condition {
            Some(condition) => {
                format!(
                    "if {condition}; then {line}; else {}; fi",
                    call("skip_step", [number.to_string()])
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
                    call("newest", [program.glob(&pattern).with_variables()])
                ),
            });
        }
        self.push("finish", words);
    }
}

pub(crate) fn render(program: &Program, labels: &Labels) -> Result<String> {
    let mut script = pruner::script::base(&program.typed());
    let mut main = Main {
        program,
        words: labels.words,
        lines: Vec::new(),
    };
    let guards = protect::guards(program);
    let guard_lines = |step: Option<usize>| {
        let due = guards.iter().filter(move |guard| guard.before_step == step);
        due.map(|guard| guard.line.clone())
    };
    checks::before_steps(&mut main);
    main.lines.extend(guard_lines(None));
    checks::consent(&mut main);
    main.lines.extend(backup::ranges(program));
    main.push("begin_steps", []);
    for (number, step) in program.numbered() {
        main.lines.extend(guard_lines(Some(number)));
        main.step(
            number,
            step,
            labels.steps.get(&number).map_or("", String::as_str),
        );
        values::after_step(&mut main, step);
        let body = body(step, program);
        script.steps.push(ScriptStep { number, body });
    }
    main.finish();
    if program.steps.iter().any(|step| step.is_answer()) || may_hand_over(program) {
        script.settings.push("skill_has_result=1".to_owned());
    }
    let script = Script {
        say: labels.words,
        title: labels.title.clone(),
        values: program
            .values
            .iter()
            .map(|value| script_value(value, labels))
            .collect(),
        main: main.lines,
        ..script
    };
    Ok(script.render()?)
}

/// Whether the script can end with status 4.
pub(crate) fn may_hand_over(program: &Program) -> bool {
    pruner::script::may_hand_over(&program.typed())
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
