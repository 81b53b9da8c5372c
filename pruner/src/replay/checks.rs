//! A slow check, such as a test suite, runs again only in the replays that could make it end
//! otherwise.
//!
//! This only spares the time of drafting. The verdict comes from cases in which every step runs.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use snapshot::{RelPath, Tree};
use verifier::replay::{Job, Location};

use super::Trial;
use crate::evidence::parents;
use crate::program::{Output, Program, Runner, Step};
use crate::script::body;
use crate::shell::Line;
use crate::table::Role;

const SLOW: Duration = Duration::from_millis(500);
const SECONDS_A_DAY: i64 = 86_400;

/// For each slow check, by its position, a digest of all that could affect it in one replay.
pub(super) type Fingerprints = BTreeMap<usize, u64>;

/// The fingerprints with which checks have passed.
#[derive(Default)]
pub(super) struct Passed(Mutex<HashSet<u64>>);

impl Passed {
    /// `program` less the checks that have passed with these fingerprints.
    pub(super) fn left_out_of(&self, program: &Program, fingerprints: &Fingerprints) -> Program {
        let passed = self.all();
        without(
            program,
            fingerprints
                .iter()
                .filter(|(_, print)| passed.contains(print))
                .map(|(at, _)| *at),
        )
    }

    pub(super) fn learn(&self, fingerprints: &Fingerprints, trial: &Trial) {
        let has_passed = |at: usize| {
            trial.statuses[at] == Some(0) && trial.failures.iter().all(|failure| failure.step != at)
        };
        let passed = fingerprints
            .iter()
            .filter(|(at, _)| trial.attempts.is_empty() && has_passed(**at));
        self.all().extend(passed.map(|(_, print)| print));
    }

    fn all(&self) -> MutexGuard<'_, HashSet<u64>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn without(program: &Program, positions: impl Iterator<Item = usize>) -> Program {
    let mut program = program.clone();
    positions.for_each(|at| program.steps[at].command = Line::new(":"));
    program
}

/// The positions of the slow steps that leave nothing for the outcome or for a later step.
fn slow_checks(program: &Program) -> impl Iterator<Item = usize> {
    let is_one = |at: &usize| {
        let (step, later) = (&program.steps[*at], &program.steps[*at + 1..]);
        let is_cache = |file: &&Location| {
            file.is_cache() || RelPath::new(file.path()).is_ok_and(|path| snapshot::is_cache(&path))
        };
        let is_used = |file: &Location| {
            later
                .iter()
                .any(|other| inputs(other).any(|input| input == file))
        };
        let is_plain_pass = step.runner == Runner::Script
            && step.output == Output::Shown
            && step.evidence.exit == Some(0);
        let feeds_a_later_step = || {
            let written = step.effects.written.iter();
            written.filter(|file| !is_cache(file)).any(is_used)
        };
        // What a server that the task started would answer is in no file.
        let is_fully_traced = |step: &Step| step.background.is_none() && !step.effects.cut_short;
        step.evidence.duration >= SLOW
            && step.is_check()
            && is_plain_pass
            && !step.leaves_a_trace()
            && !step.effects.programs.is_empty()
            && !feeds_a_later_step()
            && program.steps[..=*at].iter().all(is_fully_traced)
    };
    (0..program.steps.len()).filter(is_one)
}

fn inputs(step: &Step) -> impl Iterator<Item = &Location> {
    let effects = &step.effects;
    [
        &effects.read,
        &effects.examined,
        &effects.listed,
        &effects.missed,
    ]
    .into_iter()
    .flatten()
}

/// A step with the earlier ones that feed it, and all that they look at.
#[derive(Default)]
struct Dependencies<'a> {
    steps: BTreeSet<usize>,
    inputs: BTreeSet<&'a Location>,
    listed: BTreeSet<&'a Location>,
}

impl<'a> Dependencies<'a> {
    fn of(program: &'a Program, position: usize) -> Self {
        let mut dependencies = Self::default();
        for (at, step) in program.steps[..=position].iter().enumerate().rev() {
            if at == position || dependencies.is_fed_by(step) {
                dependencies.steps.insert(at);
                dependencies.inputs.extend(inputs(step));
                dependencies.listed.extend(&step.effects.listed);
            }
        }
        dependencies
    }

    fn is_fed_by(&self, step: &Step) -> bool {
        let is_seen = |changed: &Location| {
            let is_at_or_above_input = self.inputs.range::<&Location, _>(changed..).next();
            is_at_or_above_input.is_some_and(|input| input.is_within(changed))
                || self.listed.contains(&folder_of(changed))
        };
        let recorded = step.evidence.changes.iter().map(|change| &change.at);
        step.role == Role::Setting
            || step.evidence.moves()
            || !step.line().parsed.sets.is_empty()
            || step
                .effects
                .written
                .iter()
                .chain(&step.effects.removed)
                .chain(recorded)
                .any(is_seen)
    }
}

fn folder_of(file: &Location) -> Location {
    parents(file)
        .next()
        .unwrap_or_else(|| crate::evidence::beside(file, ""))
}

/// `start` is the stage's start state.
pub(super) fn fingerprints(program: &Program, job: &Job, start: &Tree) -> Fingerprints {
    let fingerprint = |check: usize| {
        let dependencies = Dependencies::of(program, check);
        let mut workspace = start.clone();
        let mut hasher = DefaultHasher::new();
        snapshot::apply(&mut workspace, &job.before);
        let mut add = |part: &dyn std::fmt::Debug| format!("{part:?}").hash(&mut hasher);
        let day = job
            .pins
            .clock
            .map(|clock| clock.as_second() / SECONDS_A_DAY);
        add(&(
            day,
            &job.env,
            &job.folder,
            &job.git,
            &job.toolchains,
            &job.without_tools,
        ));
        add(&body(&program.steps[check]));
        for step in dependencies.steps.iter().map(|&at| &program.steps[at]) {
            add(&(&step.line().text, &step.assets, step.runner));
        }
        for input in &dependencies.inputs {
            let tree = match input {
                Location::Workspace(_) => &workspace,
                Location::Home(_) => &job.home,
                Location::Temp(_) => &job.temp,
                Location::Elsewhere(_) => continue,
            };
            let path = RelPath::new(input.path()).ok();
            add(&path.as_ref().and_then(|path| tree.get(path)));
            if dependencies.listed.contains(input) {
                let names = |paths: &mut dyn Iterator<Item = &RelPath>| -> Vec<RelPath> {
                    paths
                        .filter(|inner| inner.parent() == path)
                        .cloned()
                        .collect()
                };
                add(&match &path {
                    Some(folder) => {
                        names(&mut snapshot::below(tree, folder).map(|(inner, _)| inner))
                    }
                    None => names(&mut tree.keys()),
                });
            }
        }
        (check, hasher.finish())
    };
    slow_checks(program).map(fingerprint).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use verifier::sandbox::Choice;

    use super::*;
    use crate::replay::{Budget, Occasion, Replayer};
    use crate::testing::{example, program};

    /// Whether the check, which is the second step, ran on each of `occasions` in turn.
    fn runs(first_step: &str, occasions: &[&[(&str, &str)]]) -> Vec<bool> {
        let files = [
            ("src/a", "a\n"),
            ("notes", "x\n"),
            ("seed", "1\n"),
            ("test.sh", "echo ran; ! grep -rq bad src"),
        ];
        let mut program = program(&[(first_step, ""), ("sh test.sh", "")]);
        let hurried = AtomicBool::new(false);
        let budget = Budget::new(None, &hurried, &|_| {});
        let replayer = Replayer::new(example(&files, Choice::Auto), &budget);
        let mut effects = replayer.trace(&program).unwrap().effects;
        for (at, step) in program.steps.iter_mut().enumerate() {
            step.effects = Arc::new(effects.remove(&at).unwrap());
            *step = step.with_evidence(|evidence| evidence.duration = SLOW * at as u32);
        }
        let ran = |files: &&[(&str, &str)]| {
            let mut occasion = Occasion::default();
            occasion.case.files = files
                .iter()
                .map(|(path, text)| (RelPath::new(path).unwrap(), (*text).into()))
                .collect();
            replayer.replay(&program, &occasion).unwrap().said[&1] == "ran\n"
        };
        occasions.iter().map(ran).collect()
    }

    #[test]
    fn a_slow_check_runs_again_only_where_its_files_differ_or_it_failed() {
        let bad = &[("src/a", "bad")][..];
        let occasions = [
            &[][..],
            &[],
            &[("notes", "y")],
            &[("seed", "2")],
            &[("src/new", "")],
            bad,
            bad,
        ];
        assert_eq!(
            runs("cp seed copy", &occasions),
            [true, false, false, false, true, true, true]
        );
    }

    #[test]
    fn what_an_earlier_step_makes_its_files_from_counts_too() {
        assert_eq!(
            runs("cp seed src/b", &[&[], &[("notes", "y")], &[("seed", "2")]]),
            [true, false, true]
        );
    }
}
