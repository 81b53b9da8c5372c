//! From a recording's steps to a program's: self-contained bash, with no prompt and no path of the
//! person's machine.

mod calls;
mod clients;
mod console;
mod dialect;
mod edits;
mod git_index;
mod jobs;
mod portable;
mod repeats;
mod roles;
mod services;
mod shell_state;
mod split;
mod unattended;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use recorder::{Mode, Recording, Shell};
use snapshot::{Store, Tree};
use verifier::replay::Location;

pub use calls::Library;
pub use calls::callees;
pub use console::left_out_note;
pub use dialect::with_quoted_variables;
pub use edits::Editing;
pub use git_index::staged_digest;
pub use portable::{captured_inputs, double_quoted_portably, home_at_start};

use crate::Decisions;
use crate::Result;
use crate::evidence::{Evidence, FileChange, Roots};
use crate::program::{Callees, Runner, Step};
use crate::shell::{Line, trailing_comment};
use crate::table::Role;

/// What the shells say to a mistyped command, for imports that hold no status.
const NOT_FOUND: [&str; 2] = ["command not found", "Unknown command"];

/// The steps of `recording`, in order. One that is only a comment gives none, and one may give
/// several.
///
/// `reaching` holds steps that a replay has shown to reach outside, although their text does not
/// say so.
pub fn lower(
    recording: &Recording,
    decisions: &Decisions,
    store: &Store,
    reaching: &BTreeSet<usize>,
    callees: &Callees,
) -> Result<Vec<Step>> {
    let roots = Roots::of(recording);
    let mut lowering = Lowering {
        editing: Editing {
            recording,
            store,
            roots: roots.clone(),
        },
        recording,
        reaching,
        callees,
        roots,
        tree: recording.start.clone().unwrap_or_default(),
        functions: roles::rc_functions(recording),
        variables: Vec::new(),
        path: recording.env.get("PATH").cloned().unwrap_or_default(),
    };
    let mut steps: Vec<Step> = Vec::new();
    for (at, recorded) in recording.steps.iter().enumerate() {
        snapshot::apply(&mut lowering.tree, &recorded.changes);
        let evidence = lowering.evidence(recorded, recording.steps.get(at + 1))?;
        let step = Step {
            planned: decisions.decision(recorded.index),
            evidence: Arc::new(evidence),
            ..Step::default()
        };
        let parts = match recorded
            .command
            .as_deref()
            .map(|command| trailing_comment(command).0)
        {
            Some("") if step.evidence.changes.is_empty() => continue,
            None | Some("") => vec![Step {
                role: Role::Editor,
                ..step
            }],
            Some(typed) => lowering.command(typed, recorded, step)?,
        };
        let mut lowered = Vec::new();
        for part in parts {
            lowered.extend(if part.role == Role::Editor {
                lowering.editing.steps(part)?
            } else {
                vec![part]
            });
        }
        for (part, step) in lowered.into_iter().enumerate() {
            let mut step = Step {
                id: (recorded.index, part),
                ..step
            };
            console::hand_over(&mut step, &recorded.typed);
            push_or_join(&mut steps, step);
        }
    }
    jobs::mark(&mut steps);
    services::attach(&mut steps, recording, decisions);
    repeats::mark_waits(&mut steps);
    clients::mark_tests(&mut steps);
    clients::adjust(&mut steps, decisions, store)?;
    repeats::join_refused_commits(&mut steps);
    steps
        .iter_mut()
        .for_each(|step| portable::rewrite(step, recording));
    Ok(steps)
}

struct Lowering<'a> {
    recording: &'a Recording,
    reaching: &'a BTreeSet<usize>,
    callees: &'a Callees,
    roots: Roots,
    editing: Editing<'a>,
    /// This and the fields below follow the recording: they hold the workspace, the role of each
    /// function, the names of the variables and `PATH` after the step that is being lowered.
    tree: Tree,
    functions: BTreeMap<String, Role>,
    variables: Vec<String>,
    path: String,
}

impl Lowering<'_> {
    fn evidence(&self, step: &recorder::Step, next: Option<&recorder::Step>) -> Result<Evidence> {
        let mut changes = Vec::new();
        for change in step
            .changes
            .iter()
            .filter(|change| !snapshot::is_cache(&change.path))
            .map(FileChange::in_workspace)
        {
            // `git status`, or a prompt that runs it, refreshes the index and so seems to change
            // something.
            let digest = |entry| staged_digest(&change.at, entry, self.editing.store);
            let before = digest(change.before.as_ref())?;
            if before.is_none() || before != digest(change.after.as_ref())? {
                changes.push(change);
            }
        }
        for file in step
            .outside
            .iter()
            .filter(|file| portable::was_written(file))
        {
            let at = self.roots.locate(&file.path);
            // A replay's temporary folder begins empty.
            let before = file
                .before
                .clone()
                .filter(|_| !matches!(at, Location::Temp(_)) || file.before != file.after);
            changes.extend(
                (before != file.after && !at.is_cache()).then(|| FileChange {
                    at,
                    before,
                    after: file.after.clone(),
                }),
            );
        }
        let is_not_found = step.output.lines().count() < 3
            && NOT_FOUND.iter().any(|sign| step.output.contains(sign));
        Ok(Evidence {
            steps: vec![step.index],
            exit: step.exit,
            failed: step.failed || step.exit.is_none() && is_not_found,
            cwd: step.cwd.clone(),
            ends_in: step
                .ended_in
                .as_ref()
                .or(next.map(|next| &next.cwd))
                .unwrap_or(&step.cwd)
                .clone(),
            duration: step.duration,
            mode: step.mode,
            output: step.output.clone(),
            columns: step.columns,
            changes,
            variables: step.variables.clone(),
            ..Evidence::default()
        })
    }

    fn command(
        &mut self,
        typed: &str,
        recorded: &recorder::Step,
        mut step: Step,
    ) -> Result<Vec<Step>> {
        if recorded.may_not_have_run {
            step.doubt = Some(format!(
                "step {0} is taken to have run, but zsh shows a line that Ctrl-C abandoned in the same way \
                 (`--drop {0}` leaves it out)",
                recorded.index
            ));
        }
        let line = dialect::to_bash(typed, recorded, self.recording);
        let mut steps = Vec::new();
        let (results, rest) = self.shell_results(line, recorded, &mut step);
        if let Some(line) = rest {
            let line = self.with_calls(unattended::without_prompts(line, recorded, self)?, &step);
            step.command = portable::with_captured_inputs(line, &step.evidence.cwd, self.recording);
            step.functions = roles::called_functions(recorded, self.recording);
            if self.recording.shell != Shell::Bash && results.is_empty() {
                dialect::offer_own_shell(
                    &mut step,
                    typed,
                    recorded,
                    self.recording.shell,
                    &self.variables,
                );
            }
            self.variables
                .extend(step.line().parsed.sets.iter().cloned());
            roles::learn_functions(step.line(), &mut self.functions);
            let reading_role = console::feed(&mut step, &recorded.typed);
            step = self.described(step);
            if let Some(role) = reading_role {
                let runner = if role == Role::Fetch {
                    Runner::Download
                } else {
                    Runner::Script
                };
                step.role = role;
                step.runner = runner;
                step.reason = "it reads from a service".to_owned();
            }
            if step.evidence.mode != Mode::Plain || recorded.asked_password {
                roles::judge_interactive(&mut step);
            }
            steps = self.split(&step).unwrap_or_else(|| vec![step.clone()]);
        }
        let after_prompt = self.prompt_results(recorded, &step, results.is_empty());
        Ok([results, steps, after_prompt].concat())
    }
}

fn reads_last_command(line: &Line) -> bool {
    ["_", "?", "PIPESTATUS"]
        .iter()
        .any(|name| line.parsed.uses.contains(*name))
}

/// A function call changes `$_` and `$?`, so a command that reads them shares its function with the
/// one before.
fn push_or_join(steps: &mut Vec<Step>, step: Step) {
    let line = step.line();
    let first = line.parsed.running().find(|call| !call.substituted);
    let mut words = first
        .into_iter()
        .flat_map(|call| call.words.iter().chain(&call.assignments));
    let at_once = words.any(|word| {
        ["$_", "${_}", "$?", "PIPESTATUS"]
            .iter()
            .any(|name| word.text.contains(name))
    });
    let reads = reads_last_command(line) && (line.parsed.compound || at_once);
    let matters = step.planned.unwrap_or(step.role > Role::Look);
    let Some(before) = steps
        .last_mut()
        .filter(|before| reads && matters && before.line().parsed.valid)
    else {
        return steps.push(step);
    };
    *before = before.with_evidence(|joined| joined.add(&step.evidence));
    // A command that reads `$?` handles a failure itself, so the script must not stop before it.
    before.lenient = !line.parsed.uses.contains("_");
    before.command = Line::new(format!("{}\n{}", before.line().text, line.text));
    before.functions.extend(step.functions);
    before.fallback = None;
    before.doubt = before.doubt.take().or(step.doubt);
    before.role = before.role.max(step.role);
    before.planned = before.planned.or(step.planned);
    if !before.is_stood_in() {
        before.runner = step.runner;
        before.reason = step.reason;
    }
}
