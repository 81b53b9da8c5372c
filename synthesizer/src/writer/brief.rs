//! The facts about a task that a writer is given.

use std::collections::{BTreeMap, BTreeSet};

use snapshot::Entry;
use verifier::replay::Location;

use crate::Result;
use crate::evidence::{in_git, text_of};
use crate::plan::Remark;
use crate::program::{Program, Runner};
use crate::prose::Brief;
use crate::report::Reason;
use crate::study::Study;

const EXCERPT_LINES: usize = 8;
const EXCERPT_COLUMNS: usize = 160;
const FILES: usize = 6;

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

/// What the person typed as comments, other than marks. Each comes with the number of the script's
/// step that it is about: the one on its line, or else the next. One that comes before any command
/// is about the whole task.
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

pub(crate) fn brief(study: &Study) -> Result<Brief> {
    let program = study.program();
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
        inputs: excerpts(
            read.into_iter()
                .filter_map(|at| Some((at, study.task.example()?.at_start(at)?)))
                .collect(),
        )?,
        outputs: excerpts(
            made.iter()
                .filter(|change| !by_agent.contains(&change.at))
                .filter_map(|change| Some((&change.at, change.after.as_ref()?)))
                .collect(),
        )?,
    })
}
