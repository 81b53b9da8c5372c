//! `run.sh` for an author's command: one step, with the flags, the guards and the undo that every
//! skill has.

use std::collections::BTreeSet;
use std::path::PathBuf;

use common::shell::quote;
use prompts::draft::{Script, ScriptStep, ScriptValue};
use prompts::words::Words;
use pruner::shell::{Edge, Insert, Line, Site, filled, sites, splice};
use pruner::start::{git_folder, repository_holding};
use pruner::{Program, Task};
use skill::manifest::{FILE, Input, Manifest, StepKind};
use verifier::replay::Location;

use super::trace::Traced;
use crate::markdown::plain;
use crate::proposal::Proposal;
use crate::{Error, Result};

/// A shorter value stands in a path only by chance.
const SHORTEST_IN_A_PATH: usize = 3;

/// The path in the skill that a word of `run` names, if it names one.
pub(super) fn skill_path(word: &str) -> Option<&str> {
    Some(word.strip_prefix("./").unwrap_or(word)).filter(|path| path.starts_with("scripts/"))
}

/// `run` with an interpreter before a script, since installers drop the run bit.
pub(super) fn runnable(mut run: Vec<String>, proposal: &Proposal) -> Result<Vec<String>> {
    let fault = |why: String| Error::Proposal(format!("{FILE}: {why}"));
    let mut paths = run.iter().filter_map(|word| skill_path(word));
    if let Some(missing) = paths.find(|path| !proposal.files.contains_key(*path)) {
        return Err(fault(format!(
            "`run` names {missing}, which is not among the proposed files"
        )));
    }
    let first = run.first().filter(|word| !word.is_empty());
    let first = first.ok_or_else(|| {
        fault(r#"it needs a `run`, such as ["python3", "scripts/task.py"]"#.to_owned())
    })?;
    if let Some(script) = skill_path(first).and_then(|path| proposal.text(path)) {
        let line = script
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("#!"));
        let line = line.ok_or_else(|| {
            fault(format!(
                "`run` must begin with the program that runs {first}"
            ))
        })?;
        let words = line
            .split_whitespace()
            .skip_while(|word| word.ends_with("/env") || *word == "-S");
        run.splice(0..0, words.map(str::to_owned));
    }
    Ok(run)
}

/// `run` as words of bash.
pub(super) fn words(run: &[String]) -> Vec<String> {
    let word = |word: &String| match skill_path(word) {
        Some(path) => format!("\"$skill_dir\"/{}", quote(path)),
        None => quote(word),
    };
    run.iter().map(word).collect()
}

/// The command with each input. One that the script can work out is passed on only if it was given.
pub(super) fn command(run: &[String], inputs: &[Input]) -> String {
    let argument = |input: &Input| match (&input.flag, variable(input), &input.computed) {
        (flag, name, None) => format!("{flag} \"${name}\""),
        (flag, name, Some(_)) => format!("${{{name}:+{flag} \"${name}\"}}"),
    };
    let words: Vec<String> = words(run)
        .into_iter()
        .chain(inputs.iter().map(argument))
        .collect();
    words.join(" ")
}

/// Its prefix keeps it apart from the runtime's variables, and from those that the script inherits.
fn variable(input: &Input) -> String {
    format!("given_{}", input.flag[2..].replace('-', "_"))
}

fn is_path(input: &Input) -> bool {
    ["file", "folder"].contains(&input.kind.as_str())
}

pub(super) fn render(
    task: &Task,
    manifest: &Manifest,
    traced: &Traced,
    title: String,
    say: Words,
) -> Result<String> {
    let program = Program {
        needs: traced.needs.clone(),
        ..traced.program.clone()
    };
    let mut script = pruner::script::base(&program);
    script.settings.push("skill_has_result=1".to_owned());
    let mut main = checks(task, manifest, traced);
    main.push(format!(
        "may_change 1 {}",
        places(manifest, traced).join(" ")
    ));
    main.push("begin_steps".to_owned());
    let redirection = if program.has_answer() {
        " >|\"$skill_temp/answer.001.script\""
    } else {
        ""
    };
    // Also a script that calls a service is undone when it fails: most such failures come before
    // the call.
    main.push(format!("run_step 1 local {}{redirection}", quote(&title)));
    let outputs = manifest
        .outputs
        .iter()
        .map(|path| format!(" {}", pruner::shell::quote(path)));
    main.push(with_inputs(
        &format!("finish{}", String::from_iter(outputs)),
        &manifest.inputs,
    ));
    let body = format!("  run_program {}", manifest.steps[0].command);
    let script = Script {
        say,
        title,
        values: manifest
            .inputs
            .iter()
            .map(|input| value(input, say))
            .collect(),
        steps: vec![ScriptStep { number: 1, body }],
        main,
        ..script
    };
    Ok(script.render()?)
}

fn value(input: &Input, say: Words) -> ScriptValue {
    let usage = format!("{} {}", input.flag, plain(&input.kind).to_uppercase());
    ScriptValue {
        variable: variable(input),
        flag: Some(input.flag.clone()),
        default: quote(input.default.as_deref().unwrap_or_default()),
        usage: format!("{usage:22} {}", plain(&super::page::about(input, say))),
        is_path: is_path(input),
        is_carried: false,
    }
}

/// The lines that stop the script before anything is changed.
fn checks(task: &Task, manifest: &Manifest, traced: &Traced) -> Vec<String> {
    let (needs, roots) = (&traced.needs, &task.program.roots);
    let mut lines = Vec::from_iter(
        manifest
            .calls
            .iter()
            .map(|call| format!("need_skill {}", quote(&call.skill))),
    );
    lines.extend(
        needs
            .tools
            .iter()
            .map(|tool| format!("need_tool {}", quote(&tool.name))),
    );
    for words in needs.python_modules() {
        lines.push(format!("need_module {}", common::shell::join(words)));
    }
    lines.extend(
        needs
            .secrets
            .iter()
            .map(|name| format!("need_variable {}", quote(name))),
    );
    for input in &manifest.inputs {
        let (flag, name) = (&input.flag, variable(input));
        if input.required {
            lines.push(format!("need_value {flag} \"${name}\""));
        }
        let at = roots.resolve(&input.recorded, &roots.first_folder);
        let was_there = task
            .example()
            .is_some_and(|example| example.at_start(&at).is_some());
        let effects = &traced.step().effects;
        let is_read = effects.read.contains(&at) || effects.listed.contains(&at);
        let is_given_path = is_path(input) && input.computed.is_none();
        if is_given_path && was_there && is_read {
            lines.push(format!("! is_start || need_file \"${name}\" {flag}"));
        }
        let mut changes = traced.step().evidence.file_changes();
        let is_emptied = changes.any(|change| change.after.is_none() && change.at.is_within(&at));
        let here = roots.locate(&roots.first_folder);
        let is_below_here = at.is_within(&here) && at != here;
        if is_given_path && is_emptied && is_below_here {
            lines.push(format!("need_inside \"${name}\""));
        }
    }
    let recorded = Program {
        needs: needs.clone(),
        ..task.program.clone()
    };
    let guards = crate::script::protect::of_whole(&recorded.into());
    lines.extend(
        guards
            .iter()
            .map(|line| with_inputs(line, &manifest.inputs)),
    );
    if matches!(manifest.steps[0].kind, StepKind::Outside | StepKind::Home) {
        lines.push("need_consent 1".to_owned());
    }
    lines
}

/// All of the project, since next time the script may write a file that it did not in the trace.
/// Beside that, the repositories and the places in the home that it changed, and each path that it
/// is given to write.
fn places(manifest: &Manifest, traced: &Traced) -> Vec<String> {
    let roots = &traced.program.roots;
    let top = Location::Workspace(PathBuf::new());
    let word = |at: &Location| roots.word_from(at, &roots.first_folder);
    let mut places = BTreeSet::from([format!("{}/", word(&top))]);
    for change in &traced.step().evidence.changes {
        match (repository_holding(&change.at), &change.at) {
            (Some(repository), _) => places.extend([word(&git_folder(&repository))]),
            (None, at @ Location::Home(_)) => places.extend([word(at)]),
            _ => {}
        }
    }
    for input in manifest
        .inputs
        .iter()
        .filter(|input| is_path(input) && input.computed.is_none())
    {
        let at = roots.resolve(&input.recorded, &roots.first_folder);
        if traced
            .step()
            .evidence
            .changes
            .iter()
            .any(|change| change.at.is_within(&at))
        {
            places.insert(format!("\"${}\"", variable(input)));
        }
    }
    Vec::from_iter(places)
}

/// A line of `main` with each input's variable in place of its recorded value.
fn with_inputs(text: &str, inputs: &[Input]) -> String {
    let line = Line::new(text);
    let mut given: Vec<&Input> = inputs
        .iter()
        .filter(|input| input.computed.is_none() && input.recorded.len() >= SHORTEST_IN_A_PATH)
        .collect();
    given.sort_by_key(|input| std::cmp::Reverse(input.recorded.len()));
    let mut found: Vec<(Site, Insert)> = Vec::new();
    for input in given {
        for site in sites(&line, &input.recorded, Edge::Word) {
            let is_apart = |(other, _): &(Site, Insert)| {
                other.range.end <= site.range.start || site.range.end <= other.range.start
            };
            if site.word.range.start > 0 && found.iter().all(is_apart) {
                found.push((site, Insert::Variable(variable(input))));
            }
        }
    }
    splice(text, filled(&line, found))
}
