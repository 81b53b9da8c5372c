//! The manifest of an author's script.

use std::sync::LazyLock;

use pruner::evidence::{FileChange, in_git};
use pruner::program::Needs;
use pruner::shell::Edge;
use pruner::table::Role;
use pruner::{Runner, Task};
use regex::Regex;
use skill::manifest::{Call, Input, Manifest, Step, StepKind};
use verifier::replay::Location;

use super::script;
use super::trace::Traced;
use crate::proposal::Declared;

const MOST_PATHS: usize = 20;
/// How many lines say where an input stood, and how long each may be.
const MOST_PLACES: usize = 3;
const LONGEST_PLACE: usize = 200;

static STEP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?ms)^step_(\d+)\(\) \{\n(.*?)\n\}\n\n*(?:step_\d+\(\)|main\(\)|# )")
        .expect("the pattern is valid")
});

pub(super) fn of_command(task: &Task, declared: Declared, traced: &Traced) -> Manifest {
    let (step, roots) = (traced.step(), &task.program.roots);
    let spelled = |paths: Vec<&Location>| -> Vec<String> {
        let is_own = |at: &&Location| {
            matches!(at, Location::Workspace(_) | Location::Home(_))
                && !in_git(at.path())
                && !at.is_cache()
        };
        paths
            .into_iter()
            .filter(is_own)
            .take(MOST_PATHS)
            .map(|at| roots.spell(at))
            .collect()
    };
    let changed = |holds: fn(&FileChange) -> bool| {
        spelled(
            step.evidence
                .changes
                .iter()
                .filter(|change| holds(change))
                .map(|change| &change.at)
                .collect(),
        )
    };
    let inputs: Vec<Input> = declared
        .inputs
        .into_iter()
        .map(|input| with_kind(input, task, traced))
        .collect();
    let called = task.program.callee_names().into_iter().filter(|name| {
        step.assets
            .values()
            .any(|script| Edge::Word.is_in(&String::from_utf8_lossy(script), name))
    });
    let call = |name: &String| Call {
        skill: name.clone(),
        version: task.program.callees.0[name].version.clone(),
        step: 1,
    };
    let first_line = |step: &pruner::Step| {
        let line = roots.impersonal(step.line().text.lines().next().unwrap_or_default());
        line[..line.floor_char_boundary(LONGEST_PLACE)].to_owned()
    };
    let mut manifest = Manifest {
        outputs: changed(FileChange::leaves_file),
        steps: vec![Step {
            kind: kind(task, traced),
            command: script::command(&declared.run, &inputs),
            reads: spelled(step.effects.read.iter().collect()),
            writes: changed(FileChange::leaves_file),
            deletes: changed(|change| change.after.is_none()),
        }],
        calls: called.map(call).collect(),
        run: declared.run,
        stands_for: task
            .program
            .steps
            .iter()
            .filter(|step| step.role != Role::Editor)
            .map(first_line)
            .take(MOST_PATHS)
            .collect(),
        reasons: declared.reasons,
        inputs,
        ..Manifest::default()
    };
    add_needs(&mut manifest, &traced.needs);
    manifest.needs.files = traced
        .needs
        .files
        .iter()
        .map(|at| roots.spell(at))
        .collect();
    manifest
}

/// The most that the task does. The judge refutes a script that does more.
fn kind(task: &Task, traced: &Traced) -> StepKind {
    let program = &task.program;
    if program.has(Runner::Outside) || program.has(Runner::NotUnderstood) {
        StepKind::Outside
    } else if traced.step().writes_home() {
        StepKind::Home
    } else if program.has(Runner::Download) {
        StepKind::Download
    } else {
        StepKind::Local
    }
}

/// An input whose kind the author left open is a path if the script used what it names.
fn with_kind(mut input: Input, task: &Task, traced: &Traced) -> Input {
    if input.kind.is_empty() {
        let (step, roots) = (traced.step(), &task.program.roots);
        let at = roots.resolve(&input.recorded, &roots.first_folder);
        let change = step.evidence.changes.iter().find(|change| change.at == at);
        let looks_like_a_file = input.recorded.contains(['.', '/']);
        let is_file =
            step.effects.read.contains(&at) || change.is_some_and(FileChange::leaves_file);
        let kind = match () {
            () if step.effects.listed.contains(&at) => "folder",
            () if is_file && looks_like_a_file => "file",
            () => "text",
        };
        kind.clone_into(&mut input.kind);
    }
    input
}

pub(super) fn add_needs(manifest: &mut Manifest, needs: &Needs) {
    manifest.needs.tools = needs.tools.iter().map(|tool| tool.name.clone()).collect();
    manifest.needs.packages = needs
        .packages
        .iter()
        .map(|package| package.name.clone())
        .collect();
    manifest.needs.variables.clone_from(&needs.secrets);
}

/// Makes the commands in `manifest` those of `script`, whose steps may have been edited.
pub(super) fn read_steps(manifest: &mut Manifest, script: &str) {
    let mut from = 0;
    while let Some(found) = STEP.captures_at(script, from) {
        let Some((number, body)) = found[1].parse::<usize>().ok().zip(found.get(2)) else {
            break;
        };
        from = body.end();
        if number == manifest.steps.len() + 1 {
            manifest.steps.push(Step::default());
        }
        if let Some(step) = manifest.steps.get_mut(number.wrapping_sub(1)) {
            let commands = body.as_str().trim();
            if commands != step.command {
                commands.clone_into(&mut step.command);
            }
        }
    }
}

/// Notes where each input stands in the goal and the commands, so that the next version can find
/// its own values.
pub(super) fn note_places(manifest: &mut Manifest, task: &Task) {
    let lines = super::typed_lines(task);
    for input in &mut manifest.inputs {
        let holds_it =
            |line: &&String| line.len() <= LONGEST_PLACE && Edge::Word.is_in(line, &input.recorded);
        input.seen_in = lines
            .iter()
            .filter(holds_it)
            .take(MOST_PLACES)
            .cloned()
            .collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_follow_an_edited_script() {
        let step = Step {
            command: "sort a".into(),
            ..Step::default()
        };
        let mut manifest = Manifest {
            steps: vec![step],
            ..Manifest::default()
        };
        read_steps(
            &mut manifest,
            "step_1() {\n  cat <<E\n}\nE\n}\n\nstep_2() {\n  rm a\n}\n\nmain() {\n}\n",
        );
        assert_eq!(
            Vec::from_iter(manifest.steps.iter().map(|step| &step.command)),
            ["cat <<E\n}\nE", "rm a"]
        );
    }
}
