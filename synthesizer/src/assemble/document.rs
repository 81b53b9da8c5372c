//! SKILL.md: all that an agent needs to use the skill without opening the script.

use prompts::draft::{Input, Remedy, Skill, SkillStep};
use recorder::Recording;
use skill::{Document, Frontmatter};

use super::Assembly;
use super::details::details;
use super::script::{fixed_inputs, reversible_steps};
use super::text::{code, inline, is_inert, one_line, sentence};
use crate::Result;
use crate::action::{Action, Doer};
use crate::lab::Prelude;
use crate::programs::{Role, is_steered_by};
use crate::prose::Prose;
use crate::shell::quote;
use crate::task::{SecondRun, Task};
use crate::writer::{done_when, listed, notes};

/// Room for what promotion adds to the frontmatter.
const TOKEN_MARGIN: usize = 20;

pub(super) fn document(assembly: &Assembly) -> Result<String> {
    let Assembly { task, prose, prelude, recording, templates, .. } = assembly;
    let tools: Vec<String> =
        ["bash 3.2 or later".to_owned()].into_iter().chain(task.tools.iter().map(|tool| tool.name.clone())).collect();
    let flags: Vec<&str> = task.parameters.iter().map(|parameter| parameter.flag.as_str()).collect();
    let outputs: Vec<String> = task.outputs(recording).iter().map(ToString::to_string).collect();
    let metadata = [("inputs", flags.join(" ")), ("outputs", outputs.join(", "))]
        .into_iter()
        .filter(|(_, value)| !value.is_empty());
    let front = Frontmatter {
        name: prose.name.clone(),
        description: one_line(&prose.description).replace("!`", "! `"),
        compatibility: Some(format!("Needs {}.", tools.join(", "))),
        metadata: metadata.map(|(key, value)| (key.to_owned(), value)).collect(),
        ..Frontmatter::default()
    };
    let mut body = body(task, prose, prelude, recording);
    // What has no room is in the worked example too, so the least needed goes first.
    loop {
        let text = Document { front: front.clone(), body: templates.render(&body)? }.render();
        if skill::tokens(&text) + TOKEN_MARGIN <= skill::TOKEN_BUDGET {
            return Ok(text);
        }
        let is_plain = |step: &SkillStep| step.details.is_empty();
        if let Some(step) = body.steps.iter_mut().rfind(|step| !step.reason.is_empty()) {
            step.reason.clear();
        } else if body.gotchas.len() > 2 {
            body.gotchas.pop();
        } else if body.notes.len() > 1 {
            body.notes.pop();
        } else if let Some(at) =
            body.steps.iter().rposition(is_plain).or(body.steps.len().checked_sub(1)).filter(|_| body.steps.len() > 1)
        {
            body.steps.remove(at);
            body.more_steps += 1;
        } else if body.gotchas.pop().or(body.when_not.pop()).or(body.notes.pop()).is_none() {
            return Ok(text);
        }
    }
}

fn body(task: &Task, prose: &Prose, prelude: &Prelude, recording: &Recording) -> Skill {
    let numbers = |wanted: &dyn Fn(&Action) -> bool| {
        (1..).zip(&task.actions).filter(|(_, action)| wanted(action)).map(|(number, _)| number).collect::<Vec<usize>>()
    };
    let outside = numbers(&|action| action.doer == Doer::Outside);
    let paused = numbers(&|action| matches!(action.doer, Doer::Agent | Doer::Person));
    let inputs = task.parameters.iter().map(|parameter| Input {
        flag: parameter.flag.clone(),
        kind: parameter.kind.noun().to_owned(),
        default: (!parameter.required).then(|| code(parameter.default_value())),
        required: parameter.required,
        about: [sentence(&parameter.about)]
            .into_iter()
            .chain(parameter.restriction.map(|form| sentence(&format!("It takes {}", form.what))))
            .collect::<Vec<_>>()
            .join(" "),
    });
    let arguments = task.parameters.iter().filter_map(|parameter| match parameter.required {
        true => Some(format!(" {} {}", parameter.flag, parameter.placeholder())),
        false => is_inert(&parameter.value).then(|| format!(" {} {}", parameter.flag, quote(&parameter.value))),
    });
    let steps = (1..).zip(&task.actions).map(|(number, action)| {
        let words = prose.steps.get(&number).cloned().unwrap_or_default();
        let title = inline(words.title.trim_end_matches(['.', '。']));
        SkillStep {
            number,
            title,
            reason: sentence(&words.reason),
            done: inline(&done_when(action, task, recording)),
            details: details(number, action, task, recording),
        }
    });
    Skill {
        title: inline(&prose.title),
        runbook: task.runbook,
        pause: paused.first().copied(),
        notes: notes(task, recording)
            .iter()
            .map(|note| sentence(&format!("Note from the recording: {note}")))
            .collect(),
        when_not: prose.when_not.iter().map(|line| sentence(line)).collect(),
        prerequisites: prerequisites(task, prelude, recording),
        inputs: inputs.collect(),
        command: format!(
            "bash SKILL_FOLDER/scripts/run.sh{}{}",
            arguments.collect::<String>(),
            if outside.is_empty() { "" } else { " --yes" }
        ),
        placeholders: task.parameters.iter().any(|parameter| parameter.required),
        consent: (!outside.is_empty())
            .then(|| format!("{} {}", step_list(&outside), if outside.len() > 1 { "act" } else { "acts" })),
        steps: steps.collect(),
        more_steps: 0,
        outputs: outputs(task, recording),
        answers: task.actions.iter().any(|action| action.answer),
        second_run: task.second_run.as_ref().and_then(|second| second_run(second, task, !outside.is_empty())),
        errors: errors(task, recording, &outside, &paused),
        gotchas: prose.gotchas.iter().map(|line| sentence(line)).collect(),
    }
}

fn step_list(numbers: &[usize]) -> String {
    format!(
        "step{} {}",
        if numbers.len() > 1 { "s" } else { "" },
        listed(&numbers.iter().map(ToString::to_string).collect::<Vec<_>>())
    )
}

fn prerequisites(task: &Task, prelude: &Prelude, recording: &Recording) -> Vec<String> {
    let tool = |tool: &crate::task::Tool| {
        format!(
            "`{}`{}",
            tool.name,
            tool.version.as_ref().map_or(String::new(), |version| format!(" (recorded with {version})"))
        )
    };
    let tools: Vec<String> = task.tools.iter().map(tool).collect();
    let codes = |names: Vec<String>| names.iter().map(|name| code(name)).collect::<Vec<_>>().join(", ");
    let line = |lead: &str, names: Vec<String>, rest: &str| {
        (!names.is_empty()).then(|| format!("{lead} {}{rest}.", codes(names)))
    };
    let uses_git = task.tools.iter().any(|tool| tool.name == "git")
        && recording.start.iter().flatten().any(|(path, _)| path.as_bytes() == b".git");
    let lines = [
        Some(format!(
            "Bash 3.2 or later and the standard Unix tools{}{}.",
            if tools.is_empty() { "" } else { "; " },
            tools.join(", ")
        )),
        line("The Python packages", task.packages.clone(), ": `pip install -r SKILL_FOLDER/scripts/requirements.txt`"),
        uses_git.then(|| "The folder is a git repository.".to_owned()),
        line(
            "In the folder:",
            fixed_inputs(task, recording)
                .iter()
                .filter(|path| path.parents().all(|parent| task.parameter_for(&parent).is_none()))
                .map(ToString::to_string)
                .collect(),
            "",
        ),
        line(
            "Access to the same service. It was chosen by the environment variables",
            recording
                .env
                .keys()
                .filter(|name| task.tools.iter().any(|tool| is_steered_by(&tool.name, name)))
                .cloned()
                .collect(),
            "",
        ),
        line("Secrets in the environment:", task.secrets.clone(), ". Ask the user to set them, and never print them"),
        line(
            "Optional environment variables, with defaults from the recording:",
            prelude.defaults.keys().cloned().collect(),
            "",
        ),
    ];
    let installed = task.borrowed.iter().filter(|folder| folder.path.name() != "target").map(|folder| {
        let how = folder.install.as_ref().map_or(String::new(), |command| format!(": {} makes it", code(command)));
        format!("The dependencies in {}{how}.", code(&folder.path.to_string()))
    });
    lines.into_iter().flatten().chain(installed).collect()
}

fn outputs(task: &Task, recording: &Recording) -> Vec<String> {
    let changes = task.changes();
    let mut lines: Vec<String> = task
        .outputs(recording)
        .iter()
        .map(|path| {
            let edited = changes.iter().any(|change| change.path == *path && change.before.is_some());
            let flag = task
                .parameter_for(path)
                .map_or(String::new(), |parameter| format!(", or what `{}` names", parameter.flag));
            let is_folder = changes.iter().any(|change| change.path != *path && change.path.starts_with(path));
            format!(
                "{}{}{flag}{}.",
                if is_folder { "Files in " } else { "" },
                code(&path.to_string()),
                if edited { ": changed in place" } else { "" }
            )
        })
        .collect();
    let removed: Vec<String> = changes
        .iter()
        .filter(|change| change.after.is_none() && change.before.as_ref().is_some_and(|entry| !entry.is_dir()))
        .map(|change| code(&change.path.to_string()))
        .collect();
    lines.extend(
        (!removed.is_empty()).then(|| format!("Files are moved or deleted: in the recording, {}.", listed(&removed))),
    );
    lines.extend(
        task.changes_git()
            .then(|| "Changes to the git repository. Nothing is pushed unless a step says so.".to_owned()),
    );
    lines.extend(
        task.actions
            .iter()
            .any(|action| action.answer && !action.collected)
            .then(|| "The result, on stdout. Progress goes to stderr.".to_owned()),
    );
    lines
}

fn second_run(second: &SecondRun, task: &Task, acts_outside: bool) -> Option<String> {
    let names = |paths: &[snapshot::RelPath]| {
        listed(
            &paths
                .iter()
                .map(|path| {
                    task.parameter_for(path).map_or_else(
                        || code(&path.to_string()),
                        |parameter| {
                            format!(
                                "{}the `{}` {}",
                                if parameter.kind.noun() == "folder" { "its files in " } else { "" },
                                parameter.flag,
                                parameter.kind.noun()
                            )
                        },
                    )
                })
                .collect::<Vec<_>>(),
        )
    };
    if !second.refuses.is_empty() {
        return Some(format!("refuses to begin until {} is moved away", names(&second.refuses)));
    }
    if let Some(step) = second.stops_at {
        return Some(format!("with the same values stops at step {step}, because its work is done"));
    }
    let clause =
        |verb: &str, paths: &[snapshot::RelPath]| (!paths.is_empty()).then(|| format!("{verb} {}", names(paths)));
    let clauses = [
        clause("overwrites", &second.overwrites),
        clause("adds to", &second.adds_to),
        clause("makes another", &second.makes),
        acts_outside.then(|| "repeats the effect outside the folder".to_owned()),
    ];
    Some(clauses.into_iter().flatten().collect::<Vec<_>>().join(", and ")).filter(|text| !text.is_empty())
}

fn errors(task: &Task, recording: &Recording, outside: &[usize], paused: &[usize]) -> Vec<Remedy> {
    let row = |status, cause: String, remedy: &str| Remedy { status, cause, remedy: remedy.to_owned() };
    let those = |wanted: &dyn Fn(&Action) -> bool| {
        Some(
            (1..)
                .zip(&task.actions)
                .filter(|(_, action)| wanted(action))
                .map(|(number, _)| number)
                .collect::<Vec<usize>>(),
        )
        .filter(|numbers| !numbers.is_empty())
    };
    let named = |numbers: Vec<usize>| crate::writer::capitalised(&step_list(&numbers));
    let is_edit = |action: &Action| ["must_change ", "apply_patch "].iter().any(|call| action.line.text.contains(call));
    let reversible = reversible_steps(task, recording);
    let state = match reversible {
        _ if task.changes().is_empty() => String::new(),
        all if all == task.actions.len() => " Changed files were put back.".to_owned(),
        some if task.actions[..some]
            .iter()
            .flat_map(|action| &action.changes)
            .all(|change| change.after.as_ref().is_some_and(|entry| entry.is_dir())) =>
        {
            " Earlier changes stay.".to_owned()
        }
        some => format!(" Up to step {some}, changed files are put back; after it they stay."),
    };
    let rows = [
        those(&is_edit).map(|steps| {
            row(
                1,
                format!("{}: the edit does not fit.", named(steps)),
                "Look at the file. Correct the flags, or tell the user that it is done already or has changed.",
            )
        }),
        those(&|action| matches!(action.role, Role::Guard | Role::Check) && !action.is_stood_in()).map(|steps| {
            row(
                1,
                format!("{}: a check failed.", named(steps)),
                "Mend what it reports, or tell the user. Never skip it.",
            )
        }),
        those(&|action| action.doer == Doer::Download).map(|steps| {
            row(1, format!("{}: no answer in three tries.", named(steps)), "Check the address and the connection.")
        }),
        Some(row(
            1,
            format!("A step failed; the message names it.{state}"),
            if outside.is_empty() {
                "Read its output on stderr, mend the cause, and run it again."
            } else {
                "Read its output on stderr. See whether the outside effect took place before you run it again."
            },
        )),
        (!outside.is_empty()).then(|| {
            row(3, "`--yes` is missing. Nothing was changed.".to_owned(), "Add it once the user wants the effect.")
        }),
        (!paused.is_empty()).then(|| row(4, format!("No error: {} is yours.", step_list(paused)), "Do as Steps says.")),
    ];
    rows.into_iter().flatten().collect()
}
