//! The script that runs a program's steps as they were typed, and the parts of it that an author's
//! script shares.

mod body;

use std::collections::BTreeSet;
use std::path::PathBuf;

use prompts::draft::{Script, ScriptStep};
use skill::manifest::StepKind;
use verifier::replay::Location;

pub use body::{body, body_with};

use crate::program::{Background, Output, Program, Runner, Step, TOP_DIR};
use crate::shell::{Line, Quoting, double_quoted, quote};
use crate::table::Role;

pub const SCRIPT: &str = "scripts/run.sh";
/// Seconds that a step which reaches outside may take, unless it took a fifth of that when
/// recorded.
const TIME_LIMIT: u64 = 300;

/// Whether `text` is a `run.sh` that skillrec wrote, with or without later edits.
pub fn is_drafted(text: &str) -> bool {
    text.contains("run_step 1 ") && text.contains("step_1()")
}

/// Nothing is checked and no failure stops it, as at a prompt. It takes notes for the replay.
pub fn as_typed(program: &Program) -> Script {
    let mut script = base(program);
    for (number, step) in program.numbered() {
        let redirection = match step.output {
            Output::Answer | Output::Facts => String::new(),
            _ => format!(" >|\"$SKILLREC_NOTES/said.{number}\" 2>&1"),
        };
        script.main.extend(example_line(step));
        script.main.push(run_line(number, step, "") + &redirection);
        script.main.extend(wait_line(step));
        let body = body(step);
        script.steps.push(ScriptStep { number, body });
    }
    script.main.push("finish".to_owned());
    script
}

/// `script` with all the files that it needs, by their paths in a skill.
pub fn files(program: &Program, script: String, is_as_typed: bool) -> Vec<(String, Vec<u8>)> {
    let mut runtime = prompts::runtime::files(&script, Default::default());
    let (path, text) = prompts::runtime::AS_TYPED;
    runtime.extend(is_as_typed.then(|| (path, text.to_owned())));
    let runtime = runtime
        .into_iter()
        .map(|(path, text)| (path.into(), text.into()));
    let assets = program.steps.iter().flat_map(|step| step.assets.clone());
    assets
        .chain(runtime)
        .chain([(SCRIPT.into(), script.into())])
        .collect()
}

/// All of a script that follows from the steps alone. It has no steps and no `main` yet.
pub fn base(program: &Program) -> Script {
    let mut functions: Vec<String> = Vec::new();
    for function in program.steps.iter().flat_map(|step| &step.functions) {
        functions.extend(Some(function.text.clone()).filter(|text| !functions.contains(text)));
    }
    Script {
        settings: [runtime_settings(program), shell_settings(program)].concat(),
        functions,
        ..Script::default()
    }
}

/// The runtime's variables that differ from their defaults. Its first lines explain each.
fn runtime_settings(program: &Program) -> Vec<String> {
    let reaching = || program.steps.iter().filter(|step| step.is_stood_in());
    let numbers = |holds: fn(&Step) -> bool| -> Vec<String> {
        let steps = program.numbered().filter(|(_, step)| holds(step));
        steps.map(|(number, _)| number.to_string()).collect()
    };
    let carried: BTreeSet<String> = reaching()
        .flat_map(|step| step.line().parsed.sets.clone())
        .collect();
    let lists = [
        ("skill_carried", Vec::from_iter(carried)),
        (
            "skill_calling",
            numbers(|step| step.only_callee().is_some()),
        ),
        (
            "skill_played",
            numbers(|step| step.is_stood_in() && !step.is_mocked()),
        ),
    ];
    let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
    let mut lines: Vec<String> = lists
        .map(|(name, items)| format!("{name}={}", quote(&items.join(" "))))
        .collect();
    let slowest = reaching()
        .map(|step| step.evidence.duration.as_secs() * 5)
        .max();
    lines.extend(
        slowest
            .filter(|limit| *limit > TIME_LIMIT)
            .map(|limit| format!("skill_time_limit={limit}")),
    );
    if program.ignores_pipe_failures {
        lines.push("skill_pipefail=+o".to_owned());
    }
    let dependencies = &program.needs.dependency_folders;
    if !dependencies.is_empty() {
        lines.push(format!(
            "skill_dependencies=({})",
            common::shell::join(dependencies)
        ));
    }
    lines
}

/// The lines that make the shell what the steps were typed into.
fn shell_settings(program: &Program) -> Vec<String> {
    let needs = &program.needs;
    let options = shell_options(program);
    let mut lines = Vec::new();
    if names_top(program) {
        let top = quote(&program.roots.spell(&Location::Workspace(PathBuf::new())));
        lines.push(format!("{TOP_DIR}=$(cd -P {top} && pwd) || exit 2"));
    }
    if !options.is_empty() {
        lines.push(format!("shopt -s {}", options.join(" ")));
    }
    if !needs.path.is_empty() {
        lines.push(format!("PATH=\"{}:$PATH\"", needs.path.join(":")));
    }
    let defaults = needs.defaults.iter();
    lines.extend(defaults.map(|(name, value)| format!("export {name}=\"${{{name}:-{value}}}\"")));
    lines
}

/// The line of `main` that names the example for a step which is handed over.
pub fn example_line<C: AsRef<Line>>(step: &Step<C>) -> Option<String> {
    matches!(step.runner, Runner::Agent | Runner::Person)
        .then(|| format!("skill_example=$skill_dir/{}", example_file(step)))
}

/// The line of `main` that runs `step`.
pub fn run_line<C: AsRef<Line>>(number: usize, step: &Step<C>, title: &str) -> String {
    let allowed = allowed_status(step).map_or(String::new(), |status| format!(" {status}"));
    format!(
        "run_step {number} {} \"{}\"{allowed}",
        kind(step),
        double_quoted(title)
    )
}

/// The line of `main` that waits for the job which `step` starts.
pub fn wait_line<C>(step: &Step<C>) -> Option<String> {
    match step.background? {
        Background::Finishes => Some("wait_for_job".to_owned()),
        Background::Serves(port) => Some(format!("wait_for_port {port}")),
        Background::Runs => None,
    }
}

/// The file of the skill that shows the agent how `step` was done when it was recorded.
pub fn example_file<C: AsRef<Line>>(step: &Step<C>) -> String {
    format!("assets/example-{}-{}.diff", step.id.0, step.id.1)
}

/// Whether the script can end with status 4.
pub fn may_hand_over(program: &Program) -> bool {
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
        || program.called().any(|callee| {
            let is_an_authors = callee.known().any(|manifest| !manifest.run.is_empty());
            is_an_authors || callee.has(&[StepKind::Agent, StepKind::Person, StepKind::Edit])
        })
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

/// Bash reads a function's body before any step runs, so a typed `shopt -s extglob` would come too
/// late.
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

pub fn kind<C: AsRef<Line>>(step: &Step<C>) -> &'static str {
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

/// The status other than 0 that the step had in the recording, unless the call that gave it is
/// excused by itself.
pub fn allowed_status<C: AsRef<Line>>(step: &Step<C>) -> Option<i32> {
    let is_excused = !step.is_mocked() && !step.lenient && step.output != Output::Findings;
    let exit = step.evidence.exit.filter(|exit| *exit != 0)?;
    let by_call =
        step.quiet_status() == Some(exit) || step.tolerated.values().any(|status| *status == exit);
    (!(is_excused && by_call)).then_some(exit)
}
