//! All that replays can show about a recording: it is pruned, generalised, and asked what it needs.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::Instant;

use recorder::Recording;
use snapshot::Store;
use verifier::cases::Suite;
use verifier::replay::{Pins, Stage, Start};
use verifier::sandbox;

use crate::action::{Action, Doer};
use crate::lab::{Lab, Prelude};
use crate::prepare::Editing;
use crate::programs::Role;
use crate::prune::Pruned;
use crate::shell::split_list;
use crate::task::Task;
use crate::{Error, Report, Request, Result, generalise, prepare, prerequisites, prune};

/// What replays have shown about a recording, before any word is written.
pub(crate) struct Study<'a> {
    pub(crate) task: Task,
    /// None without a start state.
    pub(crate) lab: Option<Lab<'a>>,
    pub(crate) store: Store,
    /// Whether the kept steps gave the outcome, so that other inputs can be tried on them.
    pub(crate) reproduced: bool,
    pub(crate) report: Report,
}

impl<'a> Request<'a> {
    pub(crate) fn study(&self) -> Result<Study<'a>> {
        let (recording, goal) = (self.recording, self.goal());
        let store = self.store.layered()?;
        let secrets = recording.secrets.iter().map(|secret| secret.dummy.clone());
        let variables = generalise::values_in_goal(&goal)
            .into_iter()
            .chain(self.plan.parameters.keys().cloned())
            .chain(secrets)
            .collect();
        let editing = Editing { recording, store: &store, variables };
        let (mut actions, mut lab, mut pruned) = self.pruned(&editing, &BTreeSet::new())?;
        // A line that only a replay showed to reach outside may have a local part, which can then be tested too.
        let is_mixed = |action: &&Action| {
            action.doer == Doer::Outside && action.role == Role::Unknown && split_list(&action.line.text).is_some()
        };
        let reaching: BTreeSet<usize> = actions.iter().filter(is_mixed).map(Action::first_step).collect();
        if !reaching.is_empty() {
            let split = self.pruned(&editing, &reaching)?;
            if split.2.reproduced {
                (actions, lab, pruned) = split;
            }
        }
        if pruned.kept.is_empty() && pruned.mismatches.is_empty() {
            return Err(Error::NoOutcome(recording.name.clone()));
        }
        let mut report = Report {
            leftovers: pruned.leftovers.iter().map(ToString::to_string).collect(),
            unreproduced: pruned.mismatches,
            notes: [recording.warnings.clone(), pruned.notes].concat(),
            replays: lab.as_ref().map_or(0, |lab| lab.replays.get()),
            ..Report::default()
        };
        if matches!(recording.origin, recorder::Origin::Imported { .. }) && lab.is_some() {
            report.notes.push("the expected results come from running the imported steps in the sandbox".to_owned());
        }
        let mut task = Task { goal, rulings: pruned.rulings, ..Task::default() };
        task.keep(pruned.kept.iter().map(|&at| actions[at].clone()), recording);
        task.recorded = actions;
        if let Some(lab) = &mut lab {
            // A file that was only looked at has no place in the skill.
            lab.suite.home = prepare::outside_inputs(&task.actions, recording);
        }
        if let Some(lab) = lab.as_mut().filter(|_| pruned.reproduced) {
            (self.progress)("generalising");
            report.notes.extend(generalise::generalise(&mut task, lab, self.plan, &editing, self.previous)?);
        }
        if let Some(name) = self.plan.samples.keys().next().filter(|_| !pruned.reproduced) {
            return Err(Error::Sample { name: name.clone(), why: "no replay reproduces the recording".to_owned() });
        }
        task.tools = prerequisites::tools(&task, recording);
        if let Some(lab) = &lab {
            prerequisites::probe(&mut task.tools, lab)?;
        }
        let env = lab.as_ref().filter(|_| pruned.reproduced).map(|lab| lab.suite.env.clone()).unwrap_or_default();
        task.secrets = prerequisites::secrets(&task, recording, &env);
        report.notes.extend(dummies_in_assets(&task, recording));
        report.notes.extend(task.actions.iter().filter_map(accepted_failure));
        Ok(Study { task, lab, store, reproduced: pruned.reproduced, report })
    }

    fn pruned(&self, editing: &Editing, reaching: &BTreeSet<usize>) -> Result<(Vec<Action>, Option<Lab<'a>>, Pruned)> {
        let mut actions = prepare::actions(self.recording, self.plan, editing, reaching)?;
        if actions.is_empty() {
            return Err(Error::NoCommands(self.recording.name.clone()));
        }
        let mut lab = self.lab(editing.store, &actions)?;
        let pruned = match &mut lab {
            Some(lab) => prune::prune(lab, &mut actions, self.plan, self.budget)?,
            None => prune::read(&mut actions, self.recording),
        };
        Ok((actions, lab, pruned))
    }

    fn lab(&self, store: &Store, actions: &[Action]) -> Result<Option<Lab<'a>>> {
        let recording = self.recording;
        let Some(tree) = recording.start.clone() else { return Ok(None) };
        if self.sandbox.kind() == sandbox::Kind::None {
            return Err(Error::Unconfined);
        }
        let folder = recording.workspace.file_name().map_or("work".into(), |name| name.to_string_lossy().into_owned());
        let lent = recording.borrowed.iter().map(|path| (path.clone(), recording.workspace.join(path.as_path())));
        let start = Start {
            tree,
            store: store.clone(),
            folder: folder.clone(),
            recorded_path: Some(recording.workspace.clone()),
            borrowed: lent.filter(|(_, real)| real.is_dir()).collect(),
        };
        let or_default =
            |recorded: &String, default: String| if recorded.is_empty() { default } else { recorded.clone() };
        let Pins { locale, time_zone, .. } = Pins::default();
        let pins = Pins {
            locale: or_default(&recording.locale, locale),
            time_zone: or_default(&recording.time_zone, time_zone),
            umask: recording.umask,
            clock: None,
        };
        Ok(Some(Lab {
            recording,
            stage: Stage::new(self.sandbox, start)?,
            suite: Suite { folder, pins, home: prepare::outside_inputs(actions, recording), ..Suite::default() },
            prelude: Prelude::default(),
            truth: Default::default(),
            expected: Default::default(),
            terminal: None,
            replays: Cell::new(0),
            deadline: Instant::now() + self.budget,
            progress: self.progress,
        }))
    }

    fn goal(&self) -> String {
        Some(&self.plan.goal)
            .filter(|goal| !goal.is_empty())
            .or(self.recording.goal.as_ref())
            .cloned()
            .unwrap_or_default()
    }
}

/// An edit that no heredoc can hold, such as one with CRLF, cannot ask for a variable, and writes the dummy for real.
fn dummies_in_assets(task: &Task, recording: &Recording) -> Vec<String> {
    let assets = task.actions.iter().flat_map(|action| &action.assets);
    let note = |(path, content): (&String, &Vec<u8>)| {
        let text = String::from_utf8_lossy(content);
        let secret = recording.secrets.iter().find(|secret| text.contains(&secret.dummy))?;
        Some(format!("{path} holds `{}` in place of a secret; edit it before the skill is used", secret.dummy))
    };
    assets.filter_map(note).collect()
}

/// A replay cannot tell a task that went wrong from one that was meant to end so.
fn accepted_failure(action: &Action) -> Option<String> {
    let status = action.exit.filter(|status| *status != 0 && action.quiet_status() != Some(*status))?;
    let step = action.first_step();
    Some(format!(
        "step {step} exited {status} and the script accepts that; if it went wrong, draft with `--drop {step}`"
    ))
}
