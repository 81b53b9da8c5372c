//! Before anything is dropped: what the outcome is, and a traced replay that gives it.

use std::collections::BTreeSet;

use recorder::Recording;
use verifier::outcome::{Mismatch, Observed, Outcome};
use verifier::replay::{Location, Places, Reach};

use super::{Steps, ending, purpose};
use crate::Decisions;
use crate::evidence::{FileChange, Roots, below, net};
use crate::example::Example;
use crate::program::{Output, Program, Step};
use crate::replay::{Budget, Occasion, Replayer, Trial};
use crate::table::Role;
use crate::{Error, Result, lower, needs};

/// How often the masks of the calls are learnt anew before a step whose calls still differ is
/// mocked.
const MOST_LESSONS: usize = 3;

pub(super) struct Baseline<'a, 'b> {
    pub(super) whole: Program,
    pub(super) example: Example,
    pub(super) recording: &'b Recording,
    pub(super) budget: &'a Budget<'a>,
    /// The steps that are replayed.
    pub(super) working: Steps,
    pub(super) leftovers: BTreeSet<Location>,
    /// The paths in the home that were looked for on the real machine already.
    pub(super) fetched: BTreeSet<Location>,
    pub(super) reproduced: bool,
    pub(super) mismatches: Vec<Mismatch>,
    pub(super) notes: Vec<String>,
}

impl<'a, 'b> Baseline<'a, 'b> {
    pub(super) fn new(
        mut whole: Program,
        mut example: Example,
        recording: &'b Recording,
        decisions: &Decisions,
        leftovers: BTreeSet<Location>,
        budget: &'a Budget<'a>,
    ) -> Result<Self> {
        example.suite.env = needs::recorded_environment(recording);
        example.suite.home = lower::home_at_start(recording);
        example.suite.toolchains = needs::toolchains(&whole, recording);
        // The captured `~/venv/bin/activate` would take the place of the whole installation.
        let lent = example.suite.toolchains.clone();
        example
            .suite
            .home
            .retain(|path, _| !lent.iter().any(|folder| path.starts_with(folder)));
        example.suite.tests_home = whole.steps.iter().any(Step::writes_home);
        example.suite.ignore = decisions
            .ignore
            .iter()
            .cloned()
            .chain(leftovers.iter().map(Location::to_string))
            .collect();

        let counted = recording
            .steps
            .iter()
            .filter(|step| !decisions.drop.contains(&step.index));
        let mut end = example.start().clone();
        counted.for_each(|step| snapshot::apply(&mut end, &step.changes));
        example.changes = snapshot::diff(example.start(), &end);
        example
            .changes
            .retain(|change| !leftovers.contains(&FileChange::in_workspace(change).at));
        let counted = whole
            .steps
            .iter()
            .filter(|step| step.planned != Some(false));
        example.home_changes = below(
            Location::Home,
            &net(counted.flat_map(|step| &step.evidence.changes)),
        );
        let home = (&example.suite.home, example.home_changes.as_slice());
        let mut outcome = Outcome::with_home(
            &example.stage,
            (&[], &example.changes),
            home,
            &example.suite.ignore,
        )?;

        for step in whole.steps.iter_mut().filter(|step| {
            step.planned == Some(true) && step.role != Role::Check && step.evidence.printed()
        }) {
            step.output = Output::Answer;
        }
        if outcome.is_empty() && !whole.has_answer() {
            ending::mark_last_answer(&mut whole.steps);
        }
        let answers = || whole.steps.iter().filter(|step| step.is_answer());
        outcome.answer = whole.has_answer().then(|| {
            answers()
                .map(|step| step.evidence.output.as_str())
                .collect()
        });
        example.terminal = answers()
            .next()
            .map(|step| step.evidence.columns)
            .filter(|columns| *columns > 0);
        let may_be_the_point = |step: &Step| {
            step.is_stood_in() || step.role >= Role::Check && step.evidence.succeeded()
        };
        if outcome.is_empty() && !whole.steps.iter().any(may_be_the_point) {
            let failure = ending::never_succeeded(&whole.steps, &[], &whole.roots, &recording.name);
            return Err(failure.unwrap_or_else(|| Error::NoOutcome(recording.name.clone())));
        }

        let ends = recording
            .steps
            .iter()
            .filter_map(|step| step.started?.checked_add(step.duration).ok());
        let Roots {
            workspace, home, ..
        } = whole.roots.clone();
        let places = Places {
            workspace,
            home,
            temp: recording
                .env
                .get("TMPDIR")
                .map_or("/tmp", String::as_str)
                .into(),
        };
        example.truth = Observed {
            outcome,
            places,
            started: recording.started,
            ended: ends.max().unwrap_or(recording.started),
        };
        example.expected =
            Replayer::new(example.clone(), budget).learn(&example.truth, &[], &whole, &[]);
        let working = purpose::candidates(&whole.steps);
        Ok(Self {
            whole,
            example,
            recording,
            budget,
            working,
            leftovers,
            fetched: BTreeSet::new(),
            reproduced: false,
            mismatches: Vec::new(),
            notes: Vec::new(),
        })
    }

    pub(super) fn replayer(&self) -> Replayer<'a> {
        Replayer::new(self.example.clone(), self.budget)
    }

    /// The steps that are replayed, with their changes as they were recorded.
    pub(super) fn program(&self) -> Program {
        Program {
            steps: self
                .working
                .iter()
                .map(|&at| self.whole.steps[at].clone())
                .collect(),
            ..self.whole.clone()
        }
    }

    /// Tries what could make a replay agree with the recording, the likeliest first, and stops at
    /// what does.
    pub(super) fn establish(&mut self) -> Result<()> {
        self.expect_calls()?;
        let Some(trial) = self.attempt()? else {
            return Ok(());
        };
        let remedies: [fn(&mut Self) -> Result<bool>; 5] = [
            Self::use_fallbacks,
            Self::fetch_settings,
            Self::replay_failures,
            Self::replay_no_failures,
            Self::mock_calls,
        ];
        for remedy in remedies {
            if self.reproduced || !self.budget.has_time() {
                break;
            }
            let saved = (
                self.whole.clone(),
                self.example.clone(),
                self.working.clone(),
                self.mismatches.clone(),
            );
            if remedy(self)? && (self.attempt()?.is_none() || !self.reproduced) {
                (self.whole, self.example, self.working, self.mismatches) = saved;
            } else if self.reproduced {
                self.undo_fallbacks(&saved.0)?;
            }
        }
        if !self.reproduced {
            self.notes.splice(0..0, self.diagnosis(&trial));
        }
        Ok(())
    }

    /// Replays the working steps until each is faithful or stood in for, and learns the masks.
    /// None if this machine's sandbox cannot run them.
    fn attempt(&mut self) -> Result<Option<Trial>> {
        let mut lessons = 0..MOST_LESSONS;
        let trial = loop {
            let trial = self.replayer().trace(&self.program())?;
            if let Some((at, reach)) = trial
                .attempts
                .iter()
                .find(|(_, reach)| matches!(reach, Reach::NeedsBubblewrap(_)))
            {
                self.notes.push(format!(
                    "step {} {reach}",
                    self.program().steps[*at].index()
                ));
                return Ok(None);
            } else if !self.correct(&trial)?
                && !self.correct_calls(&trial, lessons.next().is_some())?
            {
                break trial;
            }
        };
        let (replayer, program) = (self.replayer(), self.program());
        if !replayer.mismatches(&trial).is_empty() {
            // What two replays of the same steps disagree on cannot be expected.
            let again = replayer.replay(&program, &replayer.later(&Occasion::default(), 1))?;
            let expected = replayer.learn(
                &self.example.truth,
                &[trial.observed.clone(), again.observed],
                &program,
                &[],
            );
            if expected.compare(&trial.observed).is_empty() {
                self.example.expected = expected;
            }
        }
        self.mismatches = self.example.expected.compare(&trial.observed);
        self.reproduced = self.mismatches.is_empty();
        self.note_failures(&trial);
        Ok(Some(trial))
    }

    fn use_fallbacks(&mut self) -> Result<bool> {
        let mut changed = false;
        for &at in &self.working {
            changed |= use_fallback(&mut self.whole.steps[at]);
        }
        Ok(changed)
    }

    /// Takes the first form of each step back, from `before`, wherever that gives the outcome too.
    fn undo_fallbacks(&mut self, before: &Program) -> Result<()> {
        for at in self.working.clone() {
            let first = &before.steps[at];
            if first.fallback.is_some()
                && self.whole.steps[at].fallback.is_none()
                && self.budget.has_time()
            {
                let blunt = std::mem::replace(&mut self.whole.steps[at], first.clone());
                let replayer = self.replayer();
                if replayer.fault(&replayer.run(&self.program())?).is_some() {
                    self.whole.steps[at] = blunt;
                }
            }
        }
        Ok(())
    }

    /// A step that failed, or only seemed to look, may have left something that the recording did
    /// not see.
    fn replay_failures(&mut self) -> Result<bool> {
        let could_run = |step: &Step| {
            let ended = !step.evidence.interrupted() || step.leaves_a_trace();
            step.planned != Some(false)
                && step.line().parsed.valid
                && step.role != Role::Session
                && !step.is_stood_in()
                && ended
        };
        let count = self.working.len();
        self.working
            .extend((0..self.whole.steps.len()).filter(|&at| could_run(&self.whole.steps[at])));
        Ok(self.working.len() > count)
    }

    /// A failed attempt may do more harm in a replay than it did at the time.
    fn replay_no_failures(&mut self) -> Result<bool> {
        let count = self.working.len();
        self.working.retain(|&at| self.whole.steps[at].worked());
        Ok(self.working.len() < count)
    }

    /// Which step differed, the likely cause, and the way out.
    fn diagnosis(&self, trial: &Trial) -> Option<String> {
        let (path, program) = (&self.mismatches.first()?.path, self.program());
        let gives_it = |step: &Step| match path.as_str() {
            crate::replay::ANSWER => step.is_answer(),
            _ => step
                .evidence
                .changes
                .iter()
                .map(|change| &change.at)
                .chain(&step.effects.written)
                .any(|at| at.to_string().starts_with(path)),
        };
        let Some(step) = program.steps.iter().rfind(|step| gives_it(step)) else {
            return Some(format!(
                "no replayed step makes {path}; keep the step that does with `--keep N`, or list the path under `ignore` in the plan"
            ));
        };
        let is_own = |at: &&Location| {
            !crate::table::is_optional_setting(at)
                && !matches!(at, Location::Workspace(_) | Location::Temp(_))
        };
        let said = program
            .steps
            .iter()
            .position(|other| other.id == step.id)
            .and_then(|at| trial.said.get(&at)?.lines().next_back());
        let cause = match (
            step.effects.missed.iter().find(is_own),
            said.filter(|line| !step.evidence.output.contains(line.trim())),
        ) {
            (_, Some(line)) => format!(
                "there it printed “{}”",
                &line[..line.floor_char_boundary(120)]
            ),
            (Some(missed), _) => format!("it looked for {missed}, which a replay lacks"),
            _ => "it may depend on the machine, the moment or chance".to_owned(),
        };
        Some(format!(
            "step {} gives another {path} in a replay: {cause}. If that does not matter, list the path under `ignore` in the plan; if a dropped step is missing, add `--keep N`",
            step.index()
        ))
    }
}

/// Puts the blunter form of `step` in its place, if it has one.
pub(super) fn use_fallback(step: &mut Step) -> bool {
    let Some((line, assets)) = step.fallback.take() else {
        return false;
    };
    step.command = line;
    step.assets = assets;
    step.functions = Vec::new();
    step.left_out.clear();
    step.adjusted.clear();
    true
}
