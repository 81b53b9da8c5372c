//! Replays lists of actions in the sandbox, and holds what they do against the recording.

mod contrast;
mod prelude;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use prompts::draft::{Replay, ReplayStep};
use recorder::Recording;
use snapshot::{Change, RelPath, Store, Tree};
use verifier::cases::{Borrowed, StandIn, StandInKind, Suite};
use verifier::outcome::{Expected, Inputs, Mismatch, Observed};
use verifier::replay::{End, Reach, Stage, Start};

pub(crate) use contrast::Disagreement;
pub(crate) use prelude::{Prelude, rc_functions};

use crate::action::{Action, Doer, Place, was_written};
use crate::programs::Role;
use crate::shell::quote;
use crate::{Progress, Result};

/// A replay may take this long, plus a multiple of what its steps took when they were recorded.
const PATIENCE: Duration = Duration::from_secs(15);
const SLOWDOWN: u32 = 10;

pub(crate) struct Lab<'a> {
    pub(crate) recording: &'a Recording,
    pub(crate) stage: Stage,
    /// The surroundings of every replay, which become those of the test cases.
    pub(crate) suite: Suite,
    pub(crate) prelude: Prelude,
    /// What the task is to give, and the same with its masks.
    pub(crate) truth: Observed,
    pub(crate) expected: Expected,
    /// Set while answers are held against what a terminal showed.
    pub(crate) terminal: Option<u16>,
    pub(crate) replays: Cell<usize>,
    pub(crate) deadline: Instant,
    pub(crate) progress: Progress<'a>,
}

/// How a replay differs from the recording's.
#[derive(Debug, Clone, Default)]
pub(crate) struct Conditions {
    pub(crate) before: Vec<Change>,
    /// Shell variables, as the script's flags would set them.
    pub(crate) variables: BTreeMap<String, String>,
    /// In place of the suite's.
    pub(crate) home: Option<Tree>,
    pub(crate) env: Option<BTreeMap<String, String>>,
}

pub(crate) struct Trial {
    pub(crate) observed: Observed,
    pub(crate) changes: Vec<Change>,
    /// By position in the list that was replayed. None for an action that did not end.
    pub(crate) statuses: Vec<Option<i32>>,
    /// The positions of the actions that did worse than in the recording.
    pub(crate) failed: Vec<usize>,
    pub(crate) attempts: Vec<(usize, Reach)>,
    pub(crate) end: End,
}

impl Trial {
    pub(crate) fn is_clean(&self) -> bool {
        self.failed.is_empty() && self.attempts.is_empty()
    }
}

impl Lab<'_> {
    pub(crate) fn store(&self) -> &Store {
        &self.stage.start().store
    }

    pub(crate) fn start(&self) -> &Tree {
        &self.stage.start().tree
    }

    /// The folders that replays borrow, for a task that makes `changes`.
    pub(crate) fn borrowed(&self, changes: &[Change]) -> Vec<Borrowed> {
        let whole = self.recording.start.as_ref().unwrap_or(self.start());
        self.stage.start().borrowed.iter().map(|(path, _)| Borrowed::describe(path, whole, changes)).collect()
    }

    pub(crate) fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    pub(crate) fn run<'b>(
        &self,
        actions: impl IntoIterator<Item = &'b Action>,
        conditions: &Conditions,
    ) -> Result<Trial> {
        let actions: Vec<&Action> = actions.into_iter().collect();
        self.replays.set(self.replays.get() + 1);
        (self.progress)(&format!("replay {}", self.replays.get()));
        let mut job = self.suite.job();
        let steps = actions.iter().enumerate().map(|(at, action)| ReplayStep {
            number: at + 1,
            definition: quote(&format!("step_{}() {{\n{}\n}}", at + 1, action.line.body())),
            stood_in: action.is_stood_in(),
            answer: action.answer,
        });
        let value = |text: &String| quote(text);
        let variables = conditions.variables.iter().map(|(name, text)| format!("{name}={}", value(text))).collect();
        let prelude = self.prelude.render(&actions, self.recording)?;
        job.script = Replay { variables, prelude, steps: steps.collect() }.render()?;
        for (path, content) in actions.iter().flat_map(|action| &action.assets) {
            let after = Some(self.store().file(content, 0o644)?);
            snapshot::apply(&mut job.support, &[Change { path: RelPath::new(path)?, before: None, after }]);
        }
        verifier::hook::supply(&stand_ins(actions.iter().copied(), self.recording), &mut job, self.store())?;
        job.before.clone_from(&conditions.before);
        job.home = conditions.home.clone().unwrap_or(job.home);
        job.env = conditions.env.clone().unwrap_or(job.env);
        job.terminal = self.terminal;
        job.limits.time = patience(actions.iter().copied());
        let run = self.stage.run(&job)?;

        let log = String::from_utf8_lossy(run.notes.get("statuses").map_or(&[], Vec::as_slice));
        let mut statuses: Vec<Option<i32>> = log.lines().map(|status| status.parse().ok()).collect();
        statuses.resize(actions.len(), None);
        let worse =
            |at: &usize| !statuses[*at].is_some_and(|status| actions[*at].accepts(status) || !actions[*at].succeeded());
        let position = |phase: &str| phase.parse::<usize>().ok()?.checked_sub(1).filter(|at| *at < actions.len());
        let mut observed = Observed::of(&self.stage, &conditions.before, &run, &self.suite.ignore)?;
        let answered = actions.iter().any(|action| action.answer);
        observed.outcome.answer = answered.then(|| recorder::render(&run.stdout, self.terminal.unwrap_or(80)));
        Ok(Trial {
            observed,
            failed: (0..actions.len()).filter(worse).collect(),
            statuses,
            attempts: run
                .attempts
                .into_iter()
                .filter_map(|attempt| Some((position(&attempt.phase)?, attempt.what)))
                .collect(),
            changes: run.changes,
            end: run.end,
        })
    }

    pub(crate) fn mismatches(&self, trial: &Trial) -> Vec<Mismatch> {
        self.expected.compare(&trial.observed)
    }

    /// Whether `actions` run without a fault and give the expected outcome. False once the time is up.
    pub(crate) fn proves(&self, actions: &[Action]) -> Result<bool> {
        if !self.has_time() {
            return Ok(false);
        }
        let trial = self.run(actions, &Conditions::default())?;
        Ok(trial.is_clean() && self.mismatches(&trial).is_empty())
    }

    /// What `truth` holds, with the masks that `replays` of the same `actions` give cause for.
    pub(crate) fn learn<'b>(
        &self,
        truth: &Observed,
        replays: &[Observed],
        actions: impl IntoIterator<Item = &'b Action>,
        before: &[Change],
    ) -> Expected {
        self.with_inputs(actions, before, |inputs| Expected::learn_from(truth, replays, inputs))
    }

    /// Hands `use_them` all that `actions` are given, in which a date is data and not the clock.
    pub(crate) fn with_inputs<'b, T>(
        &self,
        actions: impl IntoIterator<Item = &'b Action>,
        before: &[Change],
        use_them: impl FnOnce(&Inputs) -> T,
    ) -> T {
        let (mut text, mut files) = (String::new(), before.to_vec());
        for action in actions {
            text.extend([&action.line.text, "\n"]);
            if action.is_stood_in() {
                text += &action.output;
                files.extend(action.changes.iter().cloned());
            }
        }
        files.extend(snapshot::diff(&Tree::new(), &self.suite.home));
        use_them(&Inputs {
            start: Some(self.stage.start()),
            before: &files,
            text: &text,
            time_zone: &self.suite.pins.time_zone,
        })
    }

    /// Expects from now on what `trial`, a replay of `actions`, gave.
    pub(crate) fn adopt(&mut self, trial: Trial, actions: &[Action]) -> Result<()> {
        self.expected = self.expect(&trial, actions, &Conditions::default())?;
        self.truth = trial.observed;
        Ok(())
    }

    /// Begins replays from `tree`, with these borrowed folders, and gives back the stage that they began from.
    pub(crate) fn restage(&mut self, tree: Tree, borrowed: Vec<(RelPath, PathBuf)>) -> Result<Stage> {
        let Start { store, folder, recorded_path, .. } = self.stage.start();
        let start = Start {
            tree,
            store: store.clone(),
            folder: folder.clone(),
            recorded_path: recorded_path.clone(),
            borrowed,
        };
        let stage = Stage::new(self.stage.sandbox(), start)?;
        Ok(std::mem::replace(&mut self.stage, stage))
    }

    /// What `first`, a replay of `actions`, gives cause to expect. It is run again if the task's result varies.
    pub(crate) fn expect(&self, first: &Trial, actions: &[Action], conditions: &Conditions) -> Result<Expected> {
        let mut replays = Vec::new();
        if !self.expected.masks().is_empty() {
            replays.push(self.run(actions, conditions)?.observed);
            verifier::outcome::wait_for_another_second(&first.observed);
            replays.push(self.run(actions, conditions)?.observed);
        }
        Ok(self.learn(&first.observed, &replays, actions, &conditions.before))
    }
}

/// How long a replay of `actions` may take. Time that was spent in an editor, or until Ctrl-C, says nothing.
pub(crate) fn patience<'a>(actions: impl IntoIterator<Item = &'a Action>) -> Duration {
    let timed = actions
        .into_iter()
        .filter(|action| !action.is_stood_in() && !action.interrupted() && action.role != Role::Editor);
    PATIENCE + timed.map(|action| action.duration).sum::<Duration>() * SLOWDOWN
}

/// What the hook supplies for those of `actions` that cannot run, numbered by their place in the list.
pub(crate) fn stand_ins<'a>(actions: impl IntoIterator<Item = &'a Action>, recording: &Recording) -> Vec<StandIn> {
    let stand_in = |(at, action): (usize, &Action)| {
        let temporary = action.outside.iter().filter(|file| was_written(file)).filter_map(|file| {
            let Place::Temporary(path) = Place::of(&file.path, recording) else { return None };
            Some(Change { path, before: None, after: file.after.clone() })
        });
        StandIn {
            step: at + 1,
            kind: match action.doer {
                Doer::Agent => StandInKind::Agent,
                Doer::Person => StandInKind::Interactive,
                _ => StandInKind::External,
            },
            body: action.line.body(),
            stdout: if action.answer { action.output.clone() } else { String::new() },
            exit: action.exit.unwrap_or(0),
            files: action.changes.clone(),
            temp_files: temporary.collect(),
            variables: action.variables.clone(),
            ..StandIn::default()
        }
    };
    actions.into_iter().enumerate().filter(|(_, action)| action.is_stood_in()).map(stand_in).collect()
}
