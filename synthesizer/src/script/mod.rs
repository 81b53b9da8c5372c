//! `scripts/run.sh`, from a program. Drafting replays the same script that ships.

mod backup;
mod body;
mod checks;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use prompts::draft::{Script, ScriptStep, ScriptValue};
use prompts::words::Words;
use skill::manifest::StepKind;
use verifier::replay::Location;

pub(crate) use body::{body, changed_in_place};

use crate::Result;
use crate::program::{
    Background, Condition, Output, Program, Runner, Source, Step, TOP_DIR, Value,
};
use crate::shell::{Quoting, double_quoted, quote, variable};
use crate::table::Role;

pub(crate) const SCRIPT: &str = "scripts/run.sh";
/// Seconds that a step which reaches outside may take, unless it took a fifth of that when recorded.
const TIME_LIMIT: u64 = 300;
/// The script's functions that a step's own text may call.
const STEP_FUNCTIONS: [&str; 6] = [
    "apply_edit",
    "replace_file",
    "has_sections",
    "stop_jobs",
    "use_skill",
    "skill_folder",
];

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

    fn step(&mut self, number: usize, step: &Step, title: &str, mode: Mode) {
        let is_strict = mode != Mode::AsTyped;
        for word in step.absent.iter().filter(|_| is_strict) {
            self.push_for(&[number], "need_absent", [word.with_variables()]);
        }
        let functions: &[&str] = match step.runner {
            Runner::Script => &[],
            Runner::Download if step.can_be_retried() => &["within_time_limit", "retry"],
            Runner::Download => &["within_time_limit", "read"],
            Runner::Outside | Runner::NotUnderstood => &["within_time_limit"],
            Runner::Agent | Runner::Person => &["hand_over"],
        };
        self.uses.extend(
            functions
                .iter()
                .copied()
                .chain(step.is_mocked().then_some("stand_in"))
                .map(str::to_owned),
        );
        if is_strict && matches!(step.runner, Runner::Outside | Runner::NotUnderstood) {
            self.push("keep_changes", [number.to_string()]);
        }
        if matches!(step.runner, Runner::Agent | Runner::Person) {
            self.lines
                .push(format!("skill_example=$skill_dir/{}", example_file(step)));
        }
        let allowed = allowed_status(step).map_or(String::new(), |status| format!(" {status}"));
        let title = double_quoted(title);
        let line = format!(
            "run_step {number} {} \"{title}\"{allowed}{}",
            kind(step),
            redirection(number, step, mode)
        );
        let condition = match &step.condition {
            Some(Condition::AfterFailure(id)) if is_strict => self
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
        self.uses
            .extend(step.background.map(|_| "start_job".to_owned()));
        match step.background {
            Some(Background::Finishes) => self.push("wait_for_job", []),
            Some(Background::Serves(port)) => self.push("wait_for_port", [port.to_string()]),
            Some(Background::Runs) | None => {}
        }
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
    let mut main = Main {
        program,
        words: labels.words,
        lines: Vec::new(),
        uses: BTreeSet::new(),
    };
    let title = |number: usize| labels.steps.get(&number).cloned().unwrap_or_default();
    if mode != Mode::AsTyped {
        checks::before_steps(&mut main);
        backup::back_up(&mut main);
    }
    let mut steps = Vec::new();
    for (number, step) in program.numbered() {
        main.step(number, step, &title(number), mode);
        checks::after_step(&mut main, number, step);
        let called = step.line().parsed.calls.iter().map(|call| call.program());
        main.uses.extend(
            called
                .filter(|name| STEP_FUNCTIONS.contains(name))
                .map(str::to_owned),
        );
        steps.push(ScriptStep {
            number,
            title: title(number),
            body: body::with_uses(step, &mut main.uses),
        });
    }
    main.finish();
    if may_hand_over(program) {
        main.uses.insert("hand_over".to_owned());
    }

    let reaching = program.steps.iter().filter(|step| step.is_stood_in());
    let mut shown: Vec<String> = program
        .values
        .iter()
        .map(|value| value.name.clone())
        .collect();
    shown.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let mut functions: Vec<String> = Vec::new();
    for function in program.steps.iter().flat_map(|step| &step.functions) {
        functions.extend(Some(function.text.clone()).filter(|text| !functions.contains(text)));
    }
    let script = Script {
        say: labels.words,
        title: labels.title.clone(),
        top: names_top(program)
            .then(|| quote(&program.roots.spell(&Location::Workspace(PathBuf::new())))),
        values: program
            .values
            .iter()
            .map(|value| script_value(value, labels, mode))
            .collect(),
        shown,
        options: shell_options(program),
        path: program.needs.path.clone(),
        defaults: program.needs.defaults.clone(),
        functions,
        steps,
        carried: Vec::from_iter(
            reaching
                .clone()
                .flat_map(|step| step.line().parsed.sets.clone())
                .collect::<BTreeSet<_>>(),
        ),
        calling: program
            .numbered()
            .filter(|(_, step)| step.only_callee().is_some())
            .map(|(number, _)| number)
            .collect(),
        played: program
            .numbered()
            .filter(|(_, step)| step.is_stood_in() && !step.is_mocked())
            .map(|(number, _)| number)
            .collect(),
        dependency_folders: program
            .needs
            .dependency_folders
            .iter()
            .map(|name| quote(name))
            .collect(),
        time_limit: reaching
            .map(|step| step.evidence.duration.as_secs() * 5)
            .fold(TIME_LIMIT, u64::max),
        answers: program.has_answer(),
        pauses: program.has(Runner::Agent) || program.has(Runner::Person),
        pipefail: !program.ignores_pipe_failures,
        resumable: is_resumable(program),
        observed: mode != Mode::Shipped,
        as_typed: mode == Mode::AsTyped,
        main: main.lines,
        uses: main.uses,
    };
    Ok(script.render()?)
}

/// The file of the skill that shows the agent how `step` was done when it was recorded.
pub(crate) fn example_file(step: &Step) -> String {
    format!("assets/example-{}-{}.diff", step.id.0, step.id.1)
}

/// Whether the script can end with status 4.
pub(crate) fn may_hand_over(program: &Program) -> bool {
    let changes_a_file = |step: &Step| {
        step.is_edit()
            && step
                .evidence
                .changes
                .iter()
                .any(|change| !change.creates() && change.leaves_file())
    };
    program
        .steps
        .iter()
        .any(|step| matches!(step.runner, Runner::Agent | Runner::Person) || changes_a_file(step))
        || program
            .called()
            .any(|callee| callee.has(&[StepKind::Agent, StepKind::Person, StepKind::Edit]))
}

/// Whether the script takes `--from` and `--step`.
fn is_resumable(program: &Program) -> bool {
    program.runbook
        || may_hand_over(program)
        || program.has(Runner::Outside)
        || program.has(Runner::NotUnderstood)
}

fn names_top(program: &Program) -> bool {
    let lines = program
        .steps
        .iter()
        .flat_map(|step| step.functions.iter().chain([step.line()]));
    let mut settings = program
        .needs
        .path
        .iter()
        .chain(program.needs.defaults.values());
    lines
        .into_iter()
        .any(|line| line.parsed.uses.contains(TOP_DIR))
        || settings.any(|text| text.contains(TOP_DIR))
}

/// Bash reads a function's body before any step runs, so a typed `shopt -s extglob` would come too late.
fn shell_options(program: &Program) -> Vec<String> {
    let words = || {
        program
            .steps
            .iter()
            .flat_map(|step| &step.line().parsed.words)
    };
    let is_bare = |word: &crate::shell::Word| {
        word.pieces
            .iter()
            .any(|piece| piece.quoting == Quoting::Bare)
    };
    let extended = words().any(|word| {
        is_bare(word)
            && ["!(", "@(", "+(", "*(", "?("]
                .iter()
                .any(|start| word.text.contains(start))
    });
    let is_wanted = |option: &&String| match option.as_str() {
        "extglob" => false,
        "globstar" => words().any(|word| word.text.contains("**")),
        _ => words().any(|word| word.glob),
    };
    program
        .shell_options
        .iter()
        .filter(is_wanted)
        .cloned()
        .chain(extended.then(|| "extglob".to_owned()))
        .collect()
}

fn kind(step: &Step) -> &'static str {
    match (step.runner, step.role) {
        (Runner::Script, _) if step.background.is_some() => "job",
        (Runner::Script, Role::Setting) => "setting",
        (Runner::Script, _) if step.is_check() => "check",
        (Runner::Script, _) => "local",
        (Runner::Download, _) if step.can_be_retried() => "download",
        (Runner::Download, _) => "read",
        (Runner::Outside | Runner::NotUnderstood, _) => "outside",
        (Runner::Agent, _) => "agent",
        (Runner::Person, _) => "person",
    }
}

/// The status other than 0 that the step had in the recording, unless the call that gave it is excused by itself.
pub(crate) fn allowed_status(step: &Step) -> Option<i32> {
    let is_excused = !step.is_mocked() && !step.lenient && step.output != Output::Findings;
    let exit = step.evidence.exit.filter(|exit| *exit != 0)?;
    let by_call =
        step.quiet_status() == Some(exit) || step.tolerated.values().any(|status| *status == exit);
    (!(is_excused && by_call)).then_some(exit)
}

/// Where what the step prints goes.
fn redirection(number: usize, step: &Step, mode: Mode) -> String {
    let to = |file: &str| {
        format!(
            " >|\"$skill_temp/{file}.{number:03}.{}\"",
            data_key(number, step)
        )
    };
    match (&step.output, mode) {
        (Output::Captured, _) => format!(" >|\"$skill_temp/printed.{number}\""),
        (Output::Answer | Output::Facts, Mode::AsTyped) => String::new(),
        (_, Mode::AsTyped) => format!(" >|\"$SKILLREC_NOTES/said.{number}\" 2>&1"),
        (Output::Answer | Output::Facts, _) => to("answer"),
        (Output::Findings, _) => to("data") + " 2>&1",
        (Output::Shown, _) => String::new(),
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

fn script_value(value: &Value, labels: &Labels, mode: Mode) -> ScriptValue {
    let about = labels.values.get(&value.name).map_or("", String::as_str);
    let usage = format!(
        "{} {}",
        value.flag.as_deref().unwrap_or_default(),
        value.kind.noun().to_uppercase()
    );
    let default = if mode == Mode::AsTyped {
        Some(value.recorded.as_str())
    } else {
        value.default_text()
    };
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
