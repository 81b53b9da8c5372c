//! `scripts/run.sh`.

use std::collections::BTreeSet;

use prompts::draft::{Script, ScriptParameter, ScriptStep};
use recorder::Recording;
use snapshot::RelPath;

use super::text::plain;
use crate::action::{Action, Doer, in_git};
use crate::lab::Prelude;
use crate::parameter::{Kind, Parameter, with_variables};
use crate::programs::Role;
use crate::prose::Prose;
use crate::shell::{double_quoted, quote, variable};
use crate::task::Task;
use crate::{Result, outputs};

/// Seconds that a step which reaches outside may take, unless it took a fifth of that when recorded.
const TIME_LIMIT: u64 = 300;

pub(super) fn script(task: &Task, prose: &Prose, prelude: &Prelude, recording: &Recording) -> Result<String> {
    let has = |doer: Doer| task.actions.iter().any(|action| action.doer == doer);
    let pauses = has(Doer::Agent) || has(Doer::Person);
    let resumable = pauses || task.runbook;
    let reversible = reversible_steps(task, recording);
    let saved = saved_paths(task, reversible);
    let mut checks = checks(task, recording, resumable);
    checks.extend((!saved.is_empty()).then(|| format!("back_up {}", saved.join(" "))));
    let steps: Vec<ScriptStep> = (1..)
        .zip(&task.actions)
        .map(|(number, action)| {
            let title = plain(prose.steps.get(&number).map_or("", |step| &step.title));
            ScriptStep {
                number,
                quoted_title: format!("\"{}\"", double_quoted(&title)),
                title,
                kind: kind(action).to_owned(),
                body: with_variables(&action.line, &task.parameters).body(),
                before: (number == reversible + 1 && !saved.is_empty())
                    .then(|| "keep_changes".to_owned())
                    .into_iter()
                    .collect(),
                after: rest_of_line(number, action),
            }
        })
        .collect();
    let outputs: Vec<String> = task.outputs(recording).iter().map(|path| outputs::word(path, task)).collect();
    let calls = checks.iter().chain(steps.iter().flat_map(|step| &step.before)).chain(&outputs);
    let called = calls.flat_map(|line| line.split(' '));
    let reaching = task.actions.iter().filter(|action| matches!(action.doer, Doer::Download | Doer::Outside));
    let script = Script {
        title: plain(&prose.title),
        parameters: task.parameters.iter().map(parameter).collect(),
        prelude: prelude.render(&Vec::from_iter(&task.actions), recording)?,
        uses: called.map(str::to_owned).collect(),
        outputs,
        carried: reaching
            .clone()
            .flat_map(|action| action.line.parsed.sets.clone())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        time_limit: reaching.map(|action| action.duration.as_secs() * 5).fold(TIME_LIMIT, u64::max),
        answers: task.actions.iter().any(|action| action.answer || action.collected),
        backs_up: !saved.is_empty(),
        consent: has(Doer::Outside),
        downloads: has(Doer::Download),
        reaches_outside: has(Doer::Download) || has(Doer::Outside),
        stood_in: task.actions.iter().any(Action::is_stood_in),
        steps,
        checks,
        pauses,
        resumable,
    };
    Ok(script.render()?)
}

fn kind(action: &Action) -> &'static str {
    match (action.doer, action.role) {
        (Doer::Script, Role::Setting) => "setting",
        (Doer::Script, Role::Guard | Role::Check) => "check",
        (Doer::Script, _) => "local",
        (Doer::Download, _) => "download",
        (Doer::Outside, _) => "outside",
        (Doer::Agent, _) => "agent",
        (Doer::Person, _) => "person",
    }
}

/// The other status that the step may end with, and where what it prints is kept.
fn rest_of_line(number: usize, action: &Action) -> String {
    let status = action
        .exit
        .filter(|exit| *exit != 0)
        .or(action.quiet_status())
        .map_or(String::new(), |status| format!(" {status}"));
    let file = match action.answer {
        true => "answer",
        false if action.collected => "data",
        false => return status,
    };
    format!("{status} >|\"$skill_temp/{file}.{number:03}.{}\"", data_key(number, action))
}

/// The name under which a step's output is handed to the agent.
pub(super) fn data_key(number: usize, action: &Action) -> String {
    let key = action.line.key().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("{key}_{number}")
}

fn parameter(parameter: &Parameter) -> ScriptParameter {
    let usage = format!("{} {}", parameter.flag, parameter.kind.noun().to_uppercase());
    let default = if parameter.required {
        "required".to_owned()
    } else {
        format!("default: {}", plain(parameter.default_value()))
    };
    ScriptParameter {
        flag: parameter.flag.clone(),
        variable: parameter.variable.clone(),
        default: match parameter.default_value().strip_prefix("~/") {
            _ if parameter.required => "''".to_owned(),
            Some(rest) => format!("\"$HOME/{}\"", double_quoted(rest)),
            None => format!("'{}'", parameter.default_value().replace('\'', r"'\''")),
        },
        usage: format!("{usage:22} {} ({default})", plain(&parameter.about).trim_end_matches('.')),
        is_path: parameter.kind.is_path(),
    }
}

/// Everything that can be known to be wrong before a step has changed anything.
fn checks(task: &Task, recording: &Recording, resumable: bool) -> Vec<String> {
    let only_for = |steps: &[usize], check: String| match resumable && !steps.is_empty() {
        true => format!(
            "if {}; then {check} ; fi",
            steps.iter().map(|step| format!("will_run {step}")).collect::<Vec<_>>().join(" || ")
        )
        .replace(" ; fi", "; fi"),
        false => check,
    };
    let mut lines = Vec::new();
    for parameter in &task.parameters {
        let (flag, value, users) = (&parameter.flag, variable(&parameter.variable), task.users(parameter));
        if let Some(form) = parameter.form() {
            lines.push(only_for(
                &users,
                format!(
                    "need_form {flag} {value} \"{}\" \"{}\"",
                    double_quoted(form.pattern).replace("\\$", "$").replace("*$^", "*\\$^"),
                    double_quoted(form.what)
                ),
            ));
        }
        if matches!(parameter.kind, Kind::InputFile | Kind::InputFolder | Kind::EditedFile) {
            lines.push(only_for(&users, format!("need_file {value} {flag}")));
        }
    }
    let of_kind = |kind: Kind| task.parameters.iter().filter(move |parameter| parameter.kind == kind);
    for (input, output) in
        of_kind(Kind::InputFile).flat_map(|input| of_kind(Kind::OutputFile).map(move |output| (input, output)))
    {
        lines.push(format!("need_different {} {}", variable(&input.variable), variable(&output.variable)));
    }
    lines.extend(fixed_inputs(task, recording).iter().map(|path| format!("need_file {}", task.word(path))));
    lines.extend(task.checks.iter().map(|check| only_for(&[1], task.spell(check))));
    // A replay stands in for the steps that use the other tools, so a test machine need not have them.
    let unless_replay = |tool: &crate::task::Tool| if tool.replayed { "" } else { "[ -n \"${SKILLREC_HOOK:-}\" ] || " };
    lines.splice(0..0, task.tools.iter().map(|tool| format!("{}need_tool {}", unless_replay(tool), tool.name)));
    lines.extend(task.secrets.iter().map(|name| format!("need_variable {}", quote(name))));
    let outside = (1..).zip(&task.actions).filter(|(_, action)| action.doer == Doer::Outside);
    lines.extend(
        outside
            .take(if resumable { usize::MAX } else { 1 })
            .map(|(number, _)| only_for(&[number], format!("need_consent {number}"))),
    );
    lines
}

/// Files that the steps read and that no flag names. One that a step only deletes or writes need not exist.
pub(crate) fn fixed_inputs(task: &Task, recording: &Recording) -> Vec<RelPath> {
    let mut paths = BTreeSet::new();
    for action in task.actions.iter().filter(|action| action.role != Role::Guard && action.succeeded()) {
        for known in action.line.known().filter(|known| known.call.program() != "rm" && known.call.program() != "mkdir")
        {
            let read = known
                .call
                .redirects
                .iter()
                .filter(|redirect| redirect.flow == crate::shell::Flow::Read)
                .map(|redirect| &redirect.target);
            let prints = ["echo", "printf", "touch", "tee"].contains(&known.call.program());
            let words =
                known.call.words.iter().filter(|_| !prints).chain(read).filter(|word| word.text.contains(['.', '/']));
            let named: Vec<_> = words.filter_map(|word| action.resolve(word, recording)).collect();
            paths.extend(
                task.inputs_of(action, recording)
                    .into_iter()
                    .filter(|path| named.contains(&recording.workspace.join(path.as_path()))),
            );
        }
    }
    let made_anew = |path: &RelPath| {
        task.actions.iter().any(|action| action.overwrites.contains(&recording.workspace.join(path.as_path())))
    };
    paths.into_iter().filter(|path| task.parameter_for(path).is_none() && !made_anew(path)).take(12).collect()
}

/// How many of the first steps change only files that can be named beforehand, and so can be put back.
pub(crate) fn reversible_steps(task: &Task, recording: &Recording) -> usize {
    let is_reversible = |action: &&Action| {
        let can_restore = |change: &snapshot::Change| {
            let was_file = change.before.as_ref().is_none_or(|entry| entry.is_file());
            !in_git(&change.path) && was_file && action.names(&change.path, recording)
        };
        let loops = action.line.parsed.compound && !action.changes.is_empty();
        matches!(action.doer, Doer::Script | Doer::Download) && !loops && action.changes.iter().all(can_restore)
    };
    task.actions.iter().take_while(is_reversible).count()
}

fn saved_paths(task: &Task, reversible: usize) -> Vec<String> {
    let paths: BTreeSet<&RelPath> =
        task.actions[..reversible].iter().flat_map(|action| &action.changes).map(|change| &change.path).collect();
    let mut words: Vec<String> = paths.into_iter().map(|path| task.word(path)).collect();
    words.dedup();
    words
}
