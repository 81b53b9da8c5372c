//! One replay of a program's script in the sandbox, and what came of it.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use snapshot::{Change, RelPath};
use verifier::cases::Case;
use verifier::outcome::Observed;
use verifier::replay::{Effects, End, Job, Reach, Run};

use super::cassette::Sent;
use super::{Occasion, Replayer, checks};
use crate::program::{Program, Step};
use crate::script::{self, SCRIPT};
use crate::table::Role;
use crate::{Error, Result};

/// A replay may take this long, plus a multiple of what its steps took when they were recorded.
const PATIENCE: Duration = Duration::from_secs(15);
const SLOWDOWN: u32 = 10;
/// Wide enough that rendering an answer breaks no line.
pub const COLUMNS: u16 = 500;
/// The program's folder in a replay, beside the skills that it calls. No skill can have its name.
const FOLDER: &str = "skill/_";

/// Steps are given by their position in the program.
pub struct Trial {
    pub observed: Observed,
    /// What turned the example's start state into the occasion's, and what the run then changed.
    pub before: Vec<Change>,
    pub changes: Vec<Change>,
    pub home_changes: Vec<Change>,
    pub end: End,
    pub attempts: Vec<(usize, Reach)>,
    pub sent: Sent,
    /// The values that the script had at its end.
    pub values: BTreeMap<String, String>,
    /// The last line that the script wrote to stderr.
    last_words: String,
    /// A step that did not end has no status.
    pub statuses: Vec<Option<i32>>,
    pub failures: Vec<Failure>,
    /// The steps that did worse than in the recording.
    pub failed: Vec<usize>,
    /// What each step printed, unless that is an answer.
    pub said: BTreeMap<usize, String>,
    /// Empty unless the replay was traced.
    pub effects: BTreeMap<usize, Effects>,
}

/// A command or pipeline inside a step that ended with a status other than 0.
pub struct Failure {
    pub step: usize,
    /// The last command of the pipeline, as bash prints it.
    pub command: String,
    pub statuses: Vec<i32>,
}

impl Trial {
    /// Whether the step at `position` failed, or a command inside it did that nothing caught.
    pub fn has_failed_in(&self, position: usize) -> bool {
        self.failed.contains(&position) || self.failures.iter().any(|it| it.step == position)
    }

    /// What went wrong in the run itself, whatever its outcome.
    pub fn fault(&self) -> Option<String> {
        if let Some(client) = self.sent.unanswered() {
            return Some(format!(
                "the cassette has no answer for a further call of `{client}`"
            ));
        }
        match (self.attempts.first(), self.failed.first(), &self.end) {
            (Some((at, reach)), ..) => Some(format!("step {} of the script {reach}", at + 1)),
            (_, Some(at), _) => Some(format!("step {} of the script fails", at + 1)),
            (.., End::Exited(0)) => None,
            (.., End::Exited(_)) => Some(format!("the script stops: {}", self.last_words)),
            (.., end) => Some(format!("the script {}", verifier::verify::ending(end))),
        }
    }
}

impl Replayer<'_> {
    /// Runs `program` on the example as it is.
    pub fn run(&self, program: &Program) -> Result<Trial> {
        self.replay(program, &Occasion::default())
    }

    /// Runs the steps as a person would have typed them on `occasion`.
    pub fn replay(&self, program: &Program, occasion: &Occasion) -> Result<Trial> {
        let case = self.case(program, occasion)?;
        let swapped = occasion.swaps.program(program);
        self.budget.spend(|| self.carry_out(&swapped, &case, false))
    }

    /// Runs the steps as they were typed, and observes what each does.
    pub fn trace(&self, program: &Program) -> Result<Trial> {
        let case = self.case(program, &Occasion::default())?;
        self.budget.spend(|| self.carry_out(program, &case, true))
    }

    /// A job for `case` with the cassette of `program` and the skills that it calls. It has no
    /// script yet, and so no stand-ins: [`verifier::hook::supply`] adds those.
    pub fn job(&self, program: &Program, case: &Case) -> Result<Job> {
        let mut job = case.job(&self.example.stage, &self.example.suite)?;
        for callee in program.called() {
            job.support.extend(callee.support.clone());
        }
        let recorded = self.cassette(program);
        job.clients = recorded
            .calls
            .iter()
            .map(|call| call.program.clone())
            .collect();
        job.cassette = case.cassette.clone().unwrap_or(recorded);
        Ok(job)
    }

    fn carry_out(&self, program: &Program, case: &Case, trace: bool) -> Result<Trial> {
        let (example, store) = (&*self.example, self.example.store());
        let mut job = self.job(program, case)?;
        let mut checks = checks::fingerprints(program, &job, example.start());
        checks.retain(|_, _| !trace);
        let quicker = self.budget.passed.left_out_of(program, &checks);
        let script = script::as_typed(&quicker).render()?;
        for (path, content) in script::files(program, script, true) {
            let file = Change {
                path: RelPath::new(format!("{FOLDER}/{path}"))?,
                before: None,
                after: Some(store.file(&content, 0o644)?),
            };
            snapshot::apply(&mut job.support, &[file]);
        }
        let consent = if case.kind == verifier::cases::Kind::Error {
            ""
        } else {
            "--yes"
        };
        job.script = format!("exec bash \"$SKILLREC_SUPPORT\"/{FOLDER}/{SCRIPT} {consent}\n");
        verifier::hook::supply(&case.stand_ins, &mut job, store)?;
        job.terminal = example.terminal;
        job.trace = trace;
        let is_optional = !trace && self.budget.has_time();
        let until_end = self.budget.end().saturating_duration_since(Instant::now());
        job.limits.time = patience(program).min(if is_optional {
            self.budget.left().max(PATIENCE)
        } else {
            until_end
        });

        let run = example.stage.run(&job)?;
        if run.end == End::TimedOut && Instant::now() >= self.budget.end() {
            return Err(Error::OutOfTime);
        }
        let left_out = program
            .steps
            .iter()
            .zip(&quicker.steps)
            .filter(|(step, ran)| step.line().text != ran.line().text);
        self.budget
            .left_out(left_out.map(|(step, _)| step.evidence.duration).sum());
        let mut observed = Observed::of_job(&example.stage, &job, &run, &example.suite.ignore)?;
        observed.outcome.answer = program
            .has_answer()
            .then(|| recorder::render(&run.stdout, example.terminal.unwrap_or(COLUMNS)));
        let sent = Sent::of(&job, &run, &observed);
        let trial = Trial {
            sent,
            ..read(run, observed, job.before, program)
        };
        self.budget.passed.learn(&checks, &trial);
        Ok(trial)
    }
}

fn read(run: Run, observed: Observed, before: Vec<Change>, program: &Program) -> Trial {
    let note = |name: &str| {
        String::from_utf8_lossy(run.notes.get(name).map_or(&[], Vec::as_slice)).into_owned()
    };
    let position = |number: &str| {
        number
            .trim()
            .parse::<usize>()
            .ok()?
            .checked_sub(1)
            .filter(|at| *at < program.steps.len())
    };
    let fields = |name: &str| {
        note(name)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let failure = |fields: &[String]| {
        let statuses = fields[2]
            .split(' ')
            .filter_map(|status| status.parse().ok())
            .collect();
        Some(Failure {
            step: position(&fields[0])?,
            command: fields[1].clone(),
            statuses,
        })
    };
    let failures: Vec<Failure> = fields("failures")
        .chunks_exact(3)
        .filter_map(failure)
        .collect();
    let mut statuses = vec![None; program.steps.len()];
    for (number, status) in note("statuses")
        .lines()
        .filter_map(|line| line.split_once(' '))
    {
        position(number)
            .into_iter()
            .for_each(|at| statuses[at] = status.parse().ok());
    }
    let did_worse = |at: &usize| {
        let step = &program.steps[*at];
        // At a prompt, a pipeline's status is that of its last program.
        let last_of_pipe = failures
            .iter()
            .rfind(|failure| failure.step == *at && failure.statuses.len() > 1);
        let is_fine = |status: i32| {
            status == 0 || Some(status) == step.evidence.exit || Some(status) == step.quiet_status()
        };
        let ends_well = last_of_pipe
            .and_then(|failure| failure.statuses.last())
            .is_some_and(|last| is_fine(*last));
        !statuses[*at]
            .is_some_and(|status| is_fine(status) || ends_well || !step.evidence.succeeded())
    };
    let said = (0..program.steps.len()).map(|at| (at, note(&format!("said.{}", at + 1))));
    let stderr = String::from_utf8_lossy(&run.stderr);
    Trial {
        failed: (0..program.steps.len()).filter(did_worse).collect(),
        values: fields("values")
            .chunks_exact(2)
            .map(|pair| (pair[0].clone(), pair[1].clone()))
            .collect(),
        last_words: stderr
            .lines()
            .next_back()
            .unwrap_or_default()
            .trim_start_matches("error: ")
            .replace(" ()", ""),
        said: said.collect(),
        attempts: run
            .attempts
            .iter()
            .filter_map(|attempt| Some((position(&attempt.phase)?, attempt.what.clone())))
            .collect(),
        effects: run
            .effects
            .into_iter()
            .filter_map(|(phase, effects)| Some((position(&phase)?, effects)))
            .collect(),
        changes: run.changes,
        home_changes: run.home_changes,
        end: run.end,
        sent: Sent::default(),
        observed,
        before,
        statuses,
        failures,
    }
}

/// How long a replay of `program` may take. Time that was spent in an editor, or until Ctrl-C, says
/// nothing.
pub fn patience(program: &Program) -> Duration {
    let is_timed = |step: &&Step| {
        (!step.is_mocked() || step.works_offline)
            && !step.evidence.interrupted()
            && step.role != Role::Editor
    };
    let has_job = program.steps.iter().any(|step| step.background.is_some());
    PATIENCE * if has_job { 4 } else { 1 }
        + program
            .steps
            .iter()
            .filter(is_timed)
            .map(|step| step.evidence.duration)
            .sum::<Duration>()
            * SLOWDOWN
}
