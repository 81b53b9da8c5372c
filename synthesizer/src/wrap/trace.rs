//! What an author's script does and needs, from one traced run on the recorded start state.

use std::collections::BTreeSet;
use std::sync::Arc;

use pruner::evidence::{Evidence, FileChange, in_git, net};
use pruner::program::calls::{Calls, Playback};
use pruner::program::{Needs, Output};
use pruner::shell::Line;
use pruner::table::Role;
use pruner::{Program, Runner, Step, Task, needs};
use skill::manifest::Manifest;
use verifier::replay::Location;

use super::script;
use crate::Result;
use crate::proposal::{Declared, Proposal};

/// The files that the manifest lists as needed.
const MOST_FILES: usize = 12;

pub(super) struct Traced {
    /// The task as one step, which runs the author's command. Its changes are those of the
    /// recording and of the trace.
    pub(super) program: Program,
    pub(super) needs: Needs,
}

impl Traced {
    pub(super) fn step(&self) -> &Step {
        &self.program.steps[0]
    }
}

pub(super) fn run(task: &Task, proposal: &Proposal, declared: &Declared) -> Result<Traced> {
    let given = declared
        .inputs
        .iter()
        .filter(|input| input.computed.is_none());
    let arguments =
        given.flat_map(|input| [input.flag.clone(), pruner::shell::quote(&input.recorded)]);
    let words: Vec<String> = script::words(&declared.run)
        .into_iter()
        .chain(arguments)
        .collect();
    let mut program = Program {
        steps: vec![whole_task(task, proposal, words.join(" "))],
        ..task.program.clone()
    };
    if let Some(replayer) = &task.replayer {
        let mut trial = replayer.trace(&program)?;
        let in_home = trial.home_changes.iter().map(|change| FileChange {
            at: Location::Home(change.path.as_path().to_owned()),
            ..FileChange::in_workspace(change)
        });
        let seen: Vec<FileChange> = trial
            .changes
            .iter()
            .map(FileChange::in_workspace)
            .chain(in_home)
            .collect();
        let step = &mut program.steps[0];
        step.effects = Arc::new(trial.effects.remove(&0).unwrap_or_default());
        *step = step.with_evidence(|evidence| {
            let recorded: BTreeSet<Location> = evidence
                .changes
                .iter()
                .map(|change| change.at.clone())
                .collect();
            let further = seen
                .into_iter()
                .filter(|change| !recorded.contains(&change.at) && !change.at.is_cache());
            evidence.changes.extend(further);
        });
    }
    let mut needs = needs::find(&program, task.recording, task.example())?;
    let recorded = task.needs()?;
    add_mentioned(&mut needs, &recorded, proposal);
    needs.start = recorded.start;
    let is_needed = |at: &&Location| {
        let spelled = program.roots.spell(at);
        let is_given = declared
            .inputs
            .iter()
            .any(|input| input.recorded == spelled);
        matches!(at, Location::Workspace(_))
            && !in_git(at.path())
            && !is_given
            && task
                .example()
                .is_some_and(|example| example.at_start(at).is_some())
            && proposal.mentions(&spelled)
    };
    needs.files = program.steps[0]
        .effects
        .read
        .iter()
        .filter(is_needed)
        .take(MOST_FILES)
        .cloned()
        .collect();
    Ok(Traced { program, needs })
}

/// What a `run.sh` that is kept as it stands needs: all that the task does, and what the commands
/// in `manifest` name.
pub(super) fn kept_script(task: &Task, proposal: &Proposal, manifest: &Manifest) -> Result<Needs> {
    let commands: Vec<&str> = manifest
        .steps
        .iter()
        .map(|step| step.command.as_str())
        .collect();
    let program = Program {
        steps: vec![whole_task(task, proposal, commands.join("\n"))],
        ..task.program.clone()
    };
    let recorded = task.needs()?;
    let mut needs = Needs {
        tools: needs::find(&program, task.recording, task.example())?.tools,
        ..recorded.clone()
    };
    needs
        .tools
        .retain(|tool| recorded.tools.iter().all(|known| known.name != tool.name));
    add_mentioned(&mut needs, &recorded, proposal);
    Ok(needs)
}

/// A trace misses what comes after a hand-over, so what the recording needed counts too if a script
/// names it.
fn add_mentioned(needs: &mut Needs, recorded: &Needs, proposal: &Proposal) {
    for tool in &recorded.tools {
        if proposal.mentions(&tool.name) && needs.tools.iter().all(|own| own.name != tool.name) {
            needs.tools.push(tool.clone());
        }
    }
    for package in &recorded.packages {
        if proposal.mentions(&package.name)
            && needs.packages.iter().all(|own| own.name != package.name)
        {
            needs.packages.push(package.clone());
        }
    }
}

/// One step that runs `command` in place of all the task's steps, on their cassette.
fn whole_task(task: &Task, proposal: &Proposal, command: String) -> Step {
    let steps = &task.program.steps;
    let played = || {
        steps
            .iter()
            .map(|step| &step.calls)
            .filter(|calls| calls.are_played())
    };
    let calls = Calls {
        made: played()
            .flat_map(|calls| calls.made.iter().cloned())
            .collect(),
        expected: played()
            .flat_map(|calls| calls.expected.iter().cloned())
            .collect(),
        local: steps
            .iter()
            .flat_map(|step| step.calls.local.clone())
            .collect(),
        state: Playback::Played,
    };
    let evidence = Evidence {
        steps: vec![1],
        exit: Some(0),
        cwd: task.program.roots.first_folder.clone(),
        ends_in: task.program.roots.first_folder.clone(),
        duration: steps
            .iter()
            .filter(|step| step.role != Role::Editor)
            .map(|step| step.evidence.duration)
            .sum(),
        changes: net(steps.iter().flat_map(|step| &step.evidence.changes)),
        ..Evidence::default()
    };
    let mut assets = proposal.files.clone();
    assets.retain(|path, _| {
        (path.starts_with("scripts/") || path.starts_with("assets/"))
            && path != pruner::script::SCRIPT
            && !prompts::runtime::is_static(path)
    });
    Step {
        evidence: Arc::new(evidence),
        command: Line::new(command),
        assets,
        role: Role::Unknown,
        runner: Runner::Script,
        output: if task.program.has_answer() {
            Output::Answer
        } else {
            Output::Shown
        },
        calls,
        ..Step::default()
    }
}
