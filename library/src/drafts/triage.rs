//! Sorting recordings before a bulk run, so that each draft is of a task worth repeating.
//!
//! Long histories are split into the tasks that recur in them, repeats of one task are merged, and
//! one-off work is set aside. Nothing is deleted, and a recording that someone made on purpose is
//! never split or set aside.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use common::display::count;
use recorder::tasks::{self, Command, History, Occurrence};
use recorder::{Origin, Recording, Recordings, Step};
use serde::Serialize;
use snapshot::{Entry, Hash};
use synthesizer::Plan;

use crate::review::likeness::{Fingerprint, Groups};
use crate::{Result, chores};

/// The `format` of a recording that was split out of others.
const SPLIT_OUT: &str = "triage";
/// With more commands than this, looks aside, a recording is of several tasks.
const LONGEST_TASK: usize = 20;
const MOST_TASKS: usize = 12;
/// An agent that edits this often, or writes this many lines, is making something new.
const MANY_EDITS: usize = 5;
const MANY_LINES: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Split,
    Merged,
    SetAside,
}

/// A recording that gets no draft of its own.
#[derive(Debug, Clone, Serialize)]
pub struct Undrafted {
    pub recording: String,
    pub state: Fate,
    pub reason: String,
}

#[derive(Debug, Default)]
pub struct Triage {
    /// The recordings to draft, each with the other recordings of its task that have a start state.
    pub drafted: BTreeMap<String, Vec<String>>,
    pub undrafted: Vec<Undrafted>,
}

/// A recording, with what it did.
struct Candidate {
    recording: Recording,
    /// One command for each step. Those that only look, failed or are edits are left empty.
    work: History,
    edits: usize,
}

impl Candidate {
    fn of(recording: Recording) -> Self {
        let mut work = tasks::history_of(&recording);
        for (command, step) in work.iter_mut().zip(&recording.steps) {
            let alone = std::slice::from_ref(command);
            let only_looks = tasks::share_in(alone, alone) == 0.0 && step.changes.is_empty();
            if only_looks || step.is_edit || step.failed || step.exit.is_some_and(|exit| exit != 0)
            {
                *command = Command::default();
            }
        }
        let edits = recording
            .steps
            .iter()
            .filter(|step| step.is_edit || step.command.is_none())
            .count();
        Self {
            recording,
            work,
            edits,
        }
    }

    fn commands(&self) -> Vec<&str> {
        self.work
            .iter()
            .map(|command| command.text.as_str())
            .filter(|text| !text.is_empty())
            .collect()
    }

    /// Whether a person recorded or captured it as one task.
    fn is_deliberate(&self) -> bool {
        match &self.recording.origin {
            Origin::Recorded => true,
            Origin::Imported { format, .. } => {
                [crate::pack::FORMAT, chores::FORMAT].contains(&format.as_str())
            }
        }
    }

    fn is_split_out(&self) -> bool {
        matches!(&self.recording.origin, Origin::Imported { format, .. } if format == SPLIT_OUT)
    }

    /// Why it is no task for a skill, however many others look like it.
    fn unfit(&self) -> Option<String> {
        let edits = self.recording.steps.iter().filter(|step| step.is_edit);
        let lines: usize = edits
            .filter_map(|step| step.command.as_ref())
            .map(|edit| edit.lines().count())
            .sum();
        match self.commands().len() {
            _ if self.is_deliberate() || self.is_split_out() => None,
            0 if self.edits == 0 => Some("it only looks around, and changes nothing".into()),
            0 => Some("it only edits files".into()),
            _ if self.edits >= MANY_EDITS || lines >= MANY_LINES => Some(format!(
                "it is one piece of writing: {}, of {}",
                count(self.edits, "edit"),
                count(lines, "line")
            )),
            many if many > LONGEST_TASK => {
                Some(format!("no task recurs among its {many} commands"))
            }
            _ => None,
        }
    }

    /// Why it is not worth a draft if it was done only once.
    fn one_off(&self) -> Option<String> {
        if self.is_deliberate() || self.is_split_out() {
            None
        } else if self.recording.goal.is_none() {
            Some("it was done once, and has no goal to say what for".into())
        } else {
            (self.edits >= self.commands().len())
                .then(|| "it was done once, and is mostly edits".into())
        }
    }
}

impl Triage {
    /// Stores each task that it splits out as a recording of its own. Those in `untouched` are only
    /// passed on.
    pub fn of(recordings: &Recordings, untouched: &BTreeSet<String>) -> Result<Self> {
        let (mut triage, mut candidates) = (Self::default(), Vec::new());
        for name in recordings.names()? {
            // Drafting reports one that cannot be read.
            match recordings
                .outline(&name)
                .ok()
                .filter(|_| !untouched.contains(&name))
            {
                Some(recording) => candidates.push(Candidate::of(recording)),
                None => _ = triage.drafted.insert(name, Vec::new()),
            }
        }
        triage.merge_examples(recordings, &mut candidates)?;
        triage.split(recordings, &mut candidates)?;
        candidates.retain(|it| {
            it.unfit()
                .map(|reason| triage.leave(it, Fate::SetAside, reason))
                .is_none()
        });
        triage.merge(candidates);
        triage
            .undrafted
            .sort_by(|a, b| a.recording.cmp(&b.recording));
        Ok(triage)
    }

    fn leave(&mut self, candidate: &Candidate, state: Fate, reason: String) {
        self.undrafted.push(Undrafted {
            recording: candidate.recording.name.clone(),
            state,
            reason,
        });
    }

    /// A recording that another's plan has as a further example needs no draft of its own.
    fn merge_examples(
        &mut self,
        recordings: &Recordings,
        candidates: &mut Vec<Candidate>,
    ) -> Result<()> {
        let mut leaders = BTreeMap::new();
        for name in recordings.names()? {
            let recording = recordings
                .outline(&name)
                .ok()
                .filter(|_| !leaders.contains_key(&name));
            let plan = recording.and_then(|it| Plan::load(&recordings.folder(&name), &it).ok());
            let examples = plan.into_iter().flat_map(|plan| plan.with);
            leaders.extend(examples.map(|example| (example, name.clone())));
        }
        candidates.retain(|it| {
            let leader = leaders.get(&it.recording.name);
            let reason = leader.map(|leader| format!("it is an example for {leader}"));
            reason
                .map(|reason| self.leave(it, Fate::Merged, reason))
                .is_none()
        });
        Ok(())
    }

    /// Puts the recurring tasks in place of the candidates that hold more than one task.
    fn split(&mut self, recordings: &Recordings, candidates: &mut Vec<Candidate>) -> Result<()> {
        let may_split = |it: &Candidate| !it.is_deliberate() && !it.is_split_out();
        let histories: Vec<History> = candidates
            .iter()
            .map(|it| {
                if may_split(it) {
                    it.work.clone()
                } else {
                    Vec::new()
                }
            })
            .collect();
        let mut holds = BTreeMap::<usize, Vec<String>>::new();
        for task in tasks::repeated(&histories, tasks::FEWEST_REPEATS)
            .into_iter()
            .take(MOST_TASKS)
        {
            let is_part = |one: &&Occurrence| {
                candidates[one.history].commands().len() > 2 * one.commands.len()
            };
            let sources: BTreeSet<usize> = task
                .occurrences
                .iter()
                .filter(is_part)
                .map(|one| one.history)
                .collect();
            let time = |one: &&Occurrence| histories[one.history][one.commands[0]].time;
            let Some(latest) = task.occurrences.iter().filter(is_part).max_by_key(time) else {
                continue;
            };
            let texts = |one: &Occurrence| {
                let text = |at: &usize| histories[one.history][*at].text.clone();
                one.commands.iter().map(text).collect()
            };
            let name = split_out(
                recordings,
                &candidates[latest.history].recording.name,
                &latest.commands,
                &tasks::name(&Vec::from_iter(task.occurrences.iter().map(texts))),
            )?;
            let found = format!("{name} ({})", count(task.occurrences.len(), "time"));
            sources
                .into_iter()
                .for_each(|source| holds.entry(source).or_default().push(found.clone()));
            if !self.drafted.contains_key(&name)
                && candidates.iter().all(|it| it.recording.name != name)
            {
                candidates.push(Candidate::of(recordings.outline(&name)?));
            }
        }
        for (at, found) in holds.into_iter().rev() {
            let source = candidates.remove(at);
            self.leave(
                &source,
                Fate::Split,
                format!("it holds {}", found.join(", ")),
            );
        }
        Ok(())
    }

    /// Of the recordings of one task, the one that can be proven and was made last leads.
    fn merge(&mut self, mut candidates: Vec<Candidate>) {
        candidates.sort_by_key(|it| {
            let Recording {
                start,
                goal,
                started,
                ..
            } = &it.recording;
            Reverse((
                start.is_some(),
                it.is_deliberate(),
                goal.is_some(),
                *started,
            ))
        });
        let (mut groups, mut members) =
            (Groups::default(), BTreeMap::<usize, Vec<&Candidate>>::new());
        for (at, candidate) in candidates.iter().enumerate() {
            let goal = candidate.recording.goal.as_deref().unwrap_or_default();
            let near = groups.join(
                at,
                &Fingerprint::new(goal, &candidate.commands().join("\n")),
            );
            // A like title does not make two tasks one; the kinds of command must agree too.
            let (ours, theirs) = (&candidate.work, &candidates[near].work);
            let is_same = tasks::share_in(ours, theirs).min(tasks::share_in(theirs, ours)) >= 0.75;
            members
                .entry(if is_same { near } else { at })
                .or_default()
                .push(candidate);
        }
        for group in members.into_values() {
            let [leader, others @ ..] = &group[..] else {
                continue;
            };
            if let Some(reason) = leader.one_off().filter(|_| others.is_empty()) {
                self.leave(leader, Fate::SetAside, reason);
                continue;
            }
            let name = &leader.recording.name;
            others.iter().for_each(|other| {
                self.leave(
                    other,
                    Fate::Merged,
                    format!("it is the same task as {name}"),
                )
            });
            let provable = others
                .iter()
                .filter(|other| other.recording.start.is_some());
            self.drafted.insert(
                name.clone(),
                provable.map(|other| other.recording.name.clone()).collect(),
            );
        }
    }
}

/// Stores some steps of a recording as a new one, unless an earlier run did. Gives its name.
fn split_out(
    recordings: &Recordings,
    source: &str,
    places: &[usize],
    stem: &str,
) -> Result<String> {
    let mut whole = recordings.load_as_stored(source)?;
    let commands: Vec<String> = places
        .iter()
        .filter_map(|&at| whole.steps[at].command.clone())
        .collect();
    let origin = Origin::Imported {
        format: SPLIT_OUT.into(),
        digest: Hash::of(commands.join("\0").as_bytes()).to_string(),
    };
    let is_usable = |name: &str| {
        !recordings.has(name) || recordings.outline(name).is_ok_and(|it| it.origin == origin)
    };
    let name = chores::first_free(&[chores::slug(stem).unwrap_or_default()], is_usable);
    if recordings.has(&name) {
        return Ok(name);
    }
    let (first, last) = (places[0], places[places.len() - 1]);
    let mut steps: Vec<Step> = match &mut whole.start {
        // A replay needs every change between the task's commands too.
        Some(start) => {
            whole.steps[..first]
                .iter()
                .for_each(|step| snapshot::apply(start, &step.changes));
            whole.steps[first..=last].to_vec()
        }
        None => places.iter().map(|&at| whole.steps[at].clone()).collect(),
    };
    steps
        .iter_mut()
        .zip(1..)
        .for_each(|(step, index)| step.index = index);
    let (from, to) = (recordings.store(source)?, recordings.store(&name)?);
    let changed = steps
        .iter()
        .flat_map(|step| &step.changes)
        .flat_map(|change| [&change.before, &change.after])
        .flatten();
    for hash in whole
        .start
        .iter()
        .flat_map(|start| start.values())
        .chain(changed)
        .filter_map(Entry::hash)
    {
        to.put_stream(from.reader(hash)?)?;
    }
    to.sync()?;
    let began_in = steps[0]
        .cwd
        .strip_prefix(&whole.workspace)
        .ok()
        .and_then(|inner| snapshot::RelPath::new(inner).ok());
    let started = steps[0].started.unwrap_or(whole.started);
    let warnings = vec![format!(
        "it is steps {} to {} of recording {source}",
        first + 1,
        last + 1
    )];
    let task = Recording {
        name: name.clone(),
        named: true,
        goal: None,
        origin,
        began_in,
        started,
        steps,
        warnings,
        ..whole
    };
    recordings.save(&task)?;
    Ok(name)
}
