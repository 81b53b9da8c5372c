//! The facts about a task that a writer is given.

use std::collections::{BTreeMap, BTreeSet};

use snapshot::Entry;
use verifier::replay::Location;

use super::gotchas;
use crate::Result;
use crate::evidence::{in_git, text_of};
use crate::plan::Remark;
use crate::program::{Program, Runner, Step};
use crate::prose::{Brief, BriefParameter, BriefStep, Failure};
use crate::report::Reason;
use crate::study::Study;

const EXCERPT_LINES: usize = 8;
const EXCERPT_COLUMNS: usize = 160;
const OUTPUT_BYTES: usize = 4096;
const FILES: usize = 6;
const PATHS: usize = 20;

/// The first lines of `text`, fit to be shown to others.
pub(crate) fn excerpt(text: &str, program: &Program) -> String {
    let mut lines = text.lines();
    let shown = lines.by_ref().take(EXCERPT_LINES).map(|line| {
        program
            .roots
            .impersonal(line)
            .chars()
            .take(EXCERPT_COLUMNS)
            .collect()
    });
    let mut shown: Vec<String> = shown.collect();
    shown.extend(lines.next().map(|_| "…".to_owned()));
    shown.join("\n")
}

/// What the person typed as comments, other than marks. Each comes with the number of the script's step that it is
/// about: the one on its line, or else the next. One that comes before any command is about the whole task.
pub(crate) fn notes(study: &Study) -> Vec<(Option<usize>, String)> {
    let (program, (recorded, rulings)) = (study.program(), study.recorded());
    let note = |step: &recorder::Step| {
        let Remark::Note(note) = Remark::of(step.command.as_deref()?)? else {
            return None;
        };
        let is_first = recorded.iter().all(|other| other.index() > step.index);
        let next = program
            .numbered()
            .find(|(_, own)| own.evidence.steps.iter().any(|index| *index >= step.index));
        Some((
            next.map(|(number, _)| number).filter(|_| !is_first),
            program.roots.impersonal(note),
        ))
    };
    let counts = |step: &&recorder::Step| {
        rulings
            .get(&step.index)
            .is_none_or(|ruling| ruling.reason != Reason::Failed)
    };
    study
        .recording
        .steps
        .iter()
        .filter(counts)
        .filter_map(note)
        .collect()
}

pub(crate) fn brief(study: &Study, name: Option<String>) -> Result<Brief> {
    let program = study.program();
    let output = |text: &str| {
        program
            .roots
            .impersonal(&text[..text.floor_char_boundary(OUTPUT_BYTES)])
    };
    let is_shown = |at: &&Location| matches!(at, Location::Workspace(_)) && !in_git(at.path());
    let step = |(number, step): (usize, &Step)| {
        let asset = step
            .assets
            .values()
            .next_back()
            .and_then(|content| std::str::from_utf8(content).ok());
        let kind = match step.runner {
            Runner::Script if step.is_check() => "check",
            Runner::Script => "local",
            Runner::Download | Runner::Outside | Runner::NotUnderstood => "external",
            Runner::Agent => "agent",
            Runner::Person => "interactive",
        };
        BriefStep {
            number,
            kind: kind.to_owned(),
            command: step.line().text.clone(),
            output: output(
                asset
                    .filter(|_| !step.evidence.printed())
                    .unwrap_or(&step.evidence.output),
            ),
            read: step
                .effects
                .read
                .iter()
                .filter(is_shown)
                .take(FILES)
                .map(|at| program.roots.spell(at))
                .collect(),
            changed: step
                .evidence
                .file_changes()
                .take(PATHS)
                .map(|change| program.roots.spell(&change.at))
                .collect(),
        }
    };
    let failure = |cured: &gotchas::Cured| Failure {
        command: cured.failed.line().text.clone(),
        output: output(&cured.failed.evidence.output),
        cure: cured.retry.line().text.clone(),
    };
    let excerpts = |files: Vec<(&Location, &Entry)>| -> Result<BTreeMap<String, String>> {
        let mut found = BTreeMap::new();
        for (at, entry) in files
            .into_iter()
            .filter(|(_, entry)| entry.is_file())
            .take(FILES)
        {
            found.extend(
                text_of(Some(entry), &study.store)?
                    .map(|text| (program.roots.spell(at), excerpt(&text, program))),
            );
        }
        Ok(found)
    };
    let named = program.steps.iter().flat_map(|step| {
        step.effects
            .read
            .iter()
            .filter(|at| step.evidence.named.contains(at))
    });
    let folders = program
        .values
        .iter()
        .filter_map(|value| value.location.as_ref());
    let samples = folders.filter_map(|folder| {
        program
            .steps
            .iter()
            .flat_map(|step| &step.effects.read)
            .find(|at| at.is_within(folder) && *at != folder)
    });
    let read: BTreeSet<&Location> = named
        .chain(samples)
        .filter(|at| !in_git(at.path()))
        .collect();
    // What the agent is to write must not be led by what was written last time.
    let by_agent: BTreeSet<&Location> = program
        .steps
        .iter()
        .filter(|step| step.runner == Runner::Agent)
        .flat_map(|step| &step.evidence.changes)
        .map(|change| &change.at)
        .collect();
    let made = program.changes();
    Ok(Brief {
        recording: study.recording.name.clone(),
        goal: program.goal.clone(),
        name,
        notes: notes(study).into_iter().map(|(_, note)| note).collect(),
        steps: program.numbered().map(step).collect(),
        failures: gotchas::cured(study).iter().map(failure).collect(),
        parameters: program
            .flags()
            .map(|(flag, value)| BriefParameter {
                flag: flag.to_owned(),
                recorded: value.recorded.clone(),
                kind: value.kind.noun().to_owned(),
                variable: value.name.clone(),
            })
            .collect(),
        inputs: excerpts(
            read.into_iter()
                .filter_map(|at| Some((at, study.judge()?.example.at_start(at)?)))
                .collect(),
        )?,
        outputs: excerpts(
            made.iter()
                .filter(|change| !by_agent.contains(&change.at))
                .filter_map(|change| Some((&change.at, change.after.as_ref()?)))
                .collect(),
        )?,
        tools: program
            .needs
            .tools
            .iter()
            .map(|tool| tool.name.clone())
            .collect(),
        variables: program.needs.secrets.clone(),
        fixed: study.fixed()?,
    })
}
