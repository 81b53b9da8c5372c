//! Learning the effects of imported steps by running them in the sandbox.
//!
//! What the file says always outranks the run. If a step that matters fails here and the file shows
//! no such failure, the rehearsal ends: pruning would drop that step, and a skill without it would
//! pass.

mod session;

use std::sync::LazyLock;

use std::collections::BTreeSet;

use jiff::Timestamp;
use recorder::import::{Item, Transcript};
use recorder::{Mode, Recording, Step};
use regex::Regex;
use serde::Serialize;
use snapshot::Store;
use verifier::replay::{End, Location, Reach, Run, Stage, Start};
use verifier::sandbox::{Kind, Sandbox};

use self::session::Session;
use crate::lower::lower;
use crate::program::{self, Runner};
use crate::table::Role;
use crate::{Decisions, Error, Progress, Result};

const NOT_FOUND: i32 = 127;

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?i)error|not found|no such|unknown|usage:|invalid|fail|fatal|cannot|can't|denied|traceback|unrecogni[sz]ed",
    )
    .expect("the pattern is valid")
});

/// What came of one step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "result", content = "why", rename_all = "kebab-case")]
pub enum Finding {
    /// It ran, and printed what the file shows.
    Same,
    /// It ran, and the file holds no output to compare.
    Ran,
    /// It ran, and printed something else.
    Differs,
    /// It stays as the file has it, with no effects.
    NotRun(String),
    /// It did not do here what it did then, so no later step was tried.
    Diverged(String),
}

#[derive(Debug)]
pub struct Rehearsal {
    /// One for each step that was reached.
    pub findings: Vec<Finding>,
    /// With what the steps did; none if one diverged.
    pub recording: Option<Recording>,
}

/// Runs the steps of `recording`, which was made from `transcript` and given a start state. New
/// content goes to `store`.
pub fn rehearse(
    recording: &Recording,
    transcript: &Transcript,
    store: &Store,
    sandbox: &Sandbox,
    progress: Progress,
) -> Result<Rehearsal> {
    if sandbox.kind() == Kind::None {
        return Err(Error::Unconfined);
    }
    let start = Start {
        tree: recording.start.clone().unwrap_or_default(),
        store: store.clone(),
        folder: recording
            .workspace
            .file_name()
            .map_or("work".into(), |name| name.to_string_lossy().into_owned()),
        recorded_path: Some(recording.workspace.clone()),
        borrowed: recording
            .borrowed
            .iter()
            .map(|path| (path.clone(), recording.workspace.join(path.as_path())))
            .collect(),
    };
    let mut rehearser = Rehearser {
        session: Session::new(Stage::new(sandbox, start)?, recording),
        one_step: Recording {
            start: None,
            steps: Vec::new(),
            ..recording.clone()
        },
        store,
        has_output: transcript.format.has_output(),
        missing: None,
        is_retyped: false,
        is_elsewhere: false,
    };
    // Dates in the results are those of this run.
    let mut rehearsed = Recording {
        started: Timestamp::now(),
        ..recording.clone()
    };
    let mut findings = Vec::new();
    for (step, item) in rehearsed.steps.iter_mut().zip(&transcript.items) {
        rehearser.is_retyped = recording
            .steps
            .get(step.index)
            .is_some_and(|next| is_retyped(step, next));
        progress(&format!("step {} of {}", step.index, recording.steps.len()));
        findings.push(rehearser.step(step, item)?);
        if let Some(Finding::Diverged(_)) = findings.last() {
            return Ok(Rehearsal {
                findings,
                recording: None,
            });
        }
    }
    rehearsed.ended_in = Some(rehearser.session.cwd);
    Ok(Rehearsal {
        findings,
        recording: Some(rehearsed),
    })
}

struct Rehearser<'a> {
    session: Session,
    /// The recording with only the step at hand, which is prepared as a draft would prepare it.
    one_step: Recording,
    store: &'a Store,
    has_output: bool,
    /// A step whose effects are unknown, and may be what a later one lacks.
    missing: Option<usize>,
    /// Whether the next step looks like this one with its program spelled right.
    is_retyped: bool,
    /// Whether the last step was typed on another machine.
    is_elsewhere: bool,
}

impl Rehearser<'_> {
    fn step(&mut self, step: &mut Step, item: &Item) -> Result<Finding> {
        step.cwd = self.session.cwd.clone();
        step.started = Some(Timestamp::now());
        self.one_step.steps = vec![step.clone()];
        let actions = lower(
            &self.one_step,
            &Decisions::default(),
            self.store,
            &BTreeSet::new(),
            &Default::default(),
        )?;
        let is_editor = |action: &program::Step| {
            action
                .main_call()
                .is_some_and(|known| known.rule.role == Role::Editor)
        };
        if actions.iter().any(is_editor) && step.mode != Mode::Interactive {
            return Ok(Finding::Diverged(
                "it opened an editor, and the file does not hold what was saved there".to_owned(),
            ));
        }
        // What follows a login, such as `ssh`, happened on the other machine.
        let is_login = actions
            .iter()
            .flat_map(|action| action.known())
            .any(|known| known.rule.role >= Role::Fetch);
        self.is_elsewhere = step.mode == Mode::Interactive && (self.is_elsewhere || is_login);
        if step.mode == Mode::Interactive && !self.is_elsewhere {
            return Ok(Finding::Diverged(
                "it was interactive, and the file does not hold what it changed".to_owned(),
            ));
        }
        let not_run = |why: &str| Ok(Finding::NotRun(why.to_owned()));
        match step.mode {
            _ if actions.is_empty() => return Ok(Finding::Ran),
            _ if step.failed && step.columns > 0 => return not_run("it was interrupted"),
            Mode::Interactive => return not_run("it ran on another machine"),
            Mode::FullScreen if actions.iter().all(|action| action.role <= Role::Look) => {
                return not_run("it filled the screen");
            }
            _ => {}
        }
        // Of `make && scp …`, the first part still runs.
        let (local, rest) = actions.split_at(
            actions
                .iter()
                .position(program::Step::is_stood_in)
                .unwrap_or(actions.len()),
        );
        let text: Vec<&str> = local
            .iter()
            .map(|action| action.line().text.as_str())
            .collect();
        let run = (!local.is_empty())
            .then(|| self.session.try_out(&text.join(" && "), step))
            .transpose()?;
        let sets = local.iter().flat_map(|action| &action.line().parsed.sets);
        let reached = run
            .iter()
            .flat_map(|run| &run.attempts)
            .find(|attempt| attempt.phase == "step")
            .map(|attempt| &attempt.what);
        let outside = match (reached, rest.first()) {
            (Some(reach @ Reach::NeedsBubblewrap(_)), _) => {
                return Ok(Finding::Diverged(format!("it {reach}")));
            }
            (Some(reach), _) => Some(format!("it {reach}")),
            (None, action) => action.map(|action| action.reason.clone()),
        };
        let Some(run) = run.as_ref().filter(|_| outside.is_none()) else {
            if let Some(run) = run
                .as_ref()
                .filter(|run| reached.is_none() && run.end == End::Exited(0))
            {
                self.session.adopt(run, step, sets)?;
            }
            return Ok(self.outside(step, &actions, outside.unwrap_or_default()));
        };
        let End::Exited(status) = run.end else {
            return Ok(Finding::Diverged(
                "it went past the sandbox's limits of time or size".to_owned(),
            ));
        };
        let shown = |bytes: &[u8]| {
            self.session
                .as_recorded(&recorder::render(bytes, step.columns), run)
        };
        let (stdout, stderr) = (shown(&run.stdout), shown(&run.stderr));
        let is_same = words(&step.output) == words(&format!("{stdout}{stderr}"));
        if let Some(finding) = self.disagreement(step, item, local, run, is_same) {
            return Ok(finding);
        }
        self.session.adopt(run, step, sets)?;
        step.exit = Some(status);
        step.failed = false;
        step.output_cut = false;
        step.output = if status == 0 {
            stdout
        } else {
            stdout + &stderr
        };
        step.duration = run.ended.duration_since(run.started).unsigned_abs();
        if item.is_edit && !step.changes.is_empty() {
            // A draft makes a patch of it, as of a change in an editor.
            step.command = None;
            step.exit = None;
        }
        Ok(match is_same {
            _ if !self.has_output || item.is_edit => Finding::Ran,
            true => Finding::Same,
            false => Finding::Differs,
        })
    }

    /// A step that reaches outside keeps what the file says. If it wrote into the workspace too,
    /// that is lost.
    fn outside(&mut self, step: &Step, actions: &[program::Step], why: String) -> Finding {
        let is_inside = |at: &Location| matches!(at, Location::Workspace(_));
        let brings = |action: &program::Step| {
            action.is_stood_in()
                && (action.evidence.overwrites.iter().any(is_inside)
                    || !action.line().parsed.sets.is_empty())
        };
        let has_failed = step.failed || step.exit.is_some_and(|exit| exit != 0);
        if actions.iter().any(brings) && !has_failed {
            return Finding::Diverged(format!("{why}, and the file does not hold what it brought"));
        }
        if !actions
            .iter()
            .all(|action| action.runner == Runner::Outside)
        {
            self.missing = Some(step.index);
        }
        Finding::NotRun(why)
    }

    /// What to say instead of adopting `run`, if it succeeded where the file shows a failure or the
    /// other way round.
    fn disagreement(
        &self,
        step: &Step,
        item: &Item,
        actions: &[program::Step],
        run: &Run,
        is_same: bool,
    ) -> Option<Finding> {
        let End::Exited(status) = run.end else {
            return None;
        };
        let is_fine = |status: i32| {
            status == 0 || actions.last().and_then(program::Step::quiet_status) == Some(status)
        };
        let failed_then = match step.exit {
            Some(exit) => !is_fine(exit),
            None if step.failed => true,
            None if is_fine(status) || item.is_edit => false,
            None if !self.has_output => {
                if status == NOT_FOUND {
                    self.is_retyped
                } else {
                    self.missing.is_none()
                }
            }
            None => (is_same && status != NOT_FOUND) || COMPLAINT.is_match(&step.output),
        };
        let said = recorder::render(&[&run.stdout[..], &run.stderr].concat(), 0);
        let said = said
            .lines()
            .next_back()
            .map(|line| format!(" ({line})"))
            .unwrap_or_default();
        let here =
            format!("it fails here with status {status}{said}, and the file shows no failure");
        match (failed_then, is_fine(status)) {
            (true, true) if status == 0 => Some(Finding::NotRun(
                "it failed in the file, but would succeed here".to_owned(),
            )),
            (true, _) | (false, true) => None,
            (false, false) if actions.iter().all(|action| action.role <= Role::Look) => {
                Some(Finding::NotRun(here))
            }
            // A draft stands in for such a step, and so is at best partial.
            (false, false)
                if status == NOT_FOUND
                    && actions.iter().all(|action| {
                        action.role == Role::Unknown && action.evidence.overwrites.is_empty()
                    }) =>
            {
                Some(Finding::NotRun(here))
            }
            (false, false) if actions.iter().any(|action| action.role == Role::Either) => Some(
                Finding::NotRun("it needs something outside the workspace".to_owned()),
            ),
            (false, false) => Some(Finding::Diverged(match self.missing {
                Some(earlier) => {
                    format!("{here}; it may need what step {earlier} brought from outside")
                }
                None => here,
            })),
        }
    }
}

fn is_retyped(step: &Step, next: &Step) -> bool {
    let program = |step: &Step| {
        step.command
            .iter()
            .flat_map(|text| text.split_whitespace())
            .next()
            .map(str::to_owned)
    };
    let (Some(wrong), Some(right)) = (program(step), program(next)) else {
        return false;
    };
    wrong != right
        && wrong.len().abs_diff(right.len()) <= 2
        && wrong.chars().filter(|c| !right.contains(*c)).count() <= usize::from(wrong.len() > 2)
}

/// Output is compared without its layout, which depends on the terminal and on how stdout and
/// stderr were mixed.
fn words(output: &str) -> Vec<&str> {
    let mut words: Vec<&str> = output.split_whitespace().collect();
    words.sort_unstable();
    words
}
