//! The script that runs a program's steps as they were typed, and the parts of it that an author's script shares.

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
        script.steps.push(ScriptStep {
            number,
            title: String::new(),
            body: body_with(step, Vec::new(), &mut script.uses),
        });
    }
    script.main.push("finish".to_owned());
    script.uses.insert("finish".to_owned());
    Script {
        observed: true,
        as_typed: true,
        ..script
    }
}

/// All of a script that follows from the steps alone. It has no steps and no `main` yet.
pub fn base(program: &Program) -> Script {
    let reaching = program.steps.iter().filter(|step| step.is_stood_in());
    let mut functions: Vec<String> = Vec::new();
    for function in program.steps.iter().flat_map(|step| &step.functions) {
        functions.extend(Some(function.text.clone()).filter(|text| !functions.contains(text)));
    }
    let uses = program
        .steps
        .iter()
        .flat_map(functions_for)
        .chain(may_hand_over(program).then_some("hand_over"));
    Script {
        top: names_top(program)
            .then(|| quote(&program.roots.spell(&Location::Workspace(PathBuf::new())))),
        options: shell_options(program),
        path: program.needs.path.clone(),
        defaults: program.needs.defaults.clone(),
        functions,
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
        uses: uses.map(str::to_owned).collect(),
        ..Script::default()
    }
}

/// The script's functions that it takes to run `step`.
fn functions_for(step: &Step) -> Vec<&str> {
    let functions: &[&str] = match step.runner {
        Runner::Script => &[],
        Runner::Download if step.can_be_retried() => &["within_time_limit", "retry"],
        Runner::Download => &["within_time_limit", "read"],
        Runner::Outside | Runner::NotUnderstood => &["within_time_limit"],
        Runner::Agent | Runner::Person => &["hand_over"],
    };
    let mut functions = functions.to_vec();
    functions.extend(step.is_mocked().then_some("stand_in"));
    functions.extend(match step.background {
        Some(Background::Finishes) => &["start_job", "wait_for_job"][..],
        Some(Background::Serves(_)) => &["start_job", "wait_for_port"],
        Some(Background::Runs) => &["start_job"],
        None => &[],
    });
    let called = step.line().parsed.calls.iter().map(|call| call.program());
    functions.extend(called.filter(|name| STEP_FUNCTIONS.contains(name)));
    functions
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
        || program
            .called()
            .any(|callee| callee.has(&[StepKind::Agent, StepKind::Person, StepKind::Edit]))
}

/// Whether the script takes `--from` and `--step`.
pub fn is_resumable(program: &Program) -> bool {
    may_hand_over(program) || program.has(Runner::Outside) || program.has(Runner::NotUnderstood)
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

/// The status other than 0 that the step had in the recording, unless the call that gave it is excused by itself.
pub fn allowed_status<C: AsRef<Line>>(step: &Step<C>) -> Option<i32> {
    let is_excused = !step.is_mocked() && !step.lenient && step.output != Output::Findings;
    let exit = step.evidence.exit.filter(|exit| *exit != 0)?;
    let by_call =
        step.quiet_status() == Some(exit) || step.tolerated.values().any(|status| *status == exit);
    (!(is_excused && by_call)).then_some(exit)
}
