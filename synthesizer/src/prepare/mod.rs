//! From a recording's steps to actions: self-contained bash, with no prompt and no path of the person's machine.

mod dialect;
mod edits;
mod portable;
mod roles;
mod split;

use std::collections::{BTreeMap, BTreeSet};

use recorder::{Mode, Recording, Shell, Step};
use snapshot::{Change, Store, Tree};

pub(crate) use edits::{Editing, text_of};
pub(crate) use portable::{WORK_DIR, captured_path, impersonal, outside_inputs};

use crate::Result;
use crate::action::{Action, Line, in_git, resolve};
use crate::plan::Plan;
use crate::programs::Role;
use crate::shell::{Flow, trailing_comment};

/// Words longer than this are prose or code, and are not searched for paths.
const LONGEST_PATH: usize = 4096;

/// What the shells say to a mistyped command, for imports that hold no status.
const NOT_FOUND: [&str; 2] = ["command not found", "Unknown command"];

/// The actions of `recording`, in order. A step that is only a comment has none.
///
/// `reaching` holds steps that a replay has shown to reach outside, although their text does not say so.
pub(crate) fn actions(
    recording: &Recording,
    plan: &Plan,
    editing: &Editing,
    reaching: &BTreeSet<usize>,
) -> Result<Vec<Action>> {
    let mut tree = recording.start.clone().unwrap_or_default();
    let mut preparer =
        Preparer { recording, reaching, functions: roles::rc_functions(recording), variables: Vec::new() };
    let mut actions: Vec<Action> = Vec::new();
    for (at, step) in recording.steps.iter().enumerate() {
        snapshot::apply(&mut tree, &step.changes);
        let mut action = recorded(step, recording.steps.get(at + 1), plan);
        let text = step.command.as_deref().map(|command| trailing_comment(command).0);
        if text == Some("") && action.changes.is_empty() {
            continue;
        }
        let parts = match text.filter(|text| !text.is_empty()) {
            Some(text) => preparer.command(text, step, action, &tree, editing.store)?,
            None => {
                action.role = Role::Editor;
                vec![action]
            }
        };
        for mut action in parts {
            note_rewrites(&mut action, &actions, &tree, recording);
            if action.role == Role::Editor {
                actions.extend(editing.actions(action)?);
            } else {
                push_or_join(&mut actions, action);
            }
        }
    }
    let written = actions.iter().flat_map(|action| &action.outside).filter(|file| crate::action::was_written(file));
    let made = written
        .map(|file| file.path.clone())
        .chain(actions.iter().flat_map(|action| action.overwrites.clone()))
        .collect();
    actions.iter_mut().for_each(|action| portable::rewrite(action, &made, recording));
    Ok(actions)
}

fn recorded(step: &Step, next: Option<&Step>, plan: &Plan) -> Action {
    let planned = plan.keep.contains(&step.index).then_some(true).or(plan.drop.contains(&step.index).then_some(false));
    // `git status`, or a prompt that runs it, refreshes the index and so seems to change something.
    let refresh = |change: &&Change| in_git(&change.path) && change.path.name() == "index";
    let changes: Vec<&Change> = step.changes.iter().filter(|change| !snapshot::is_cache(&change.path)).collect();
    let is_git = step.command.as_deref().is_some_and(|command| command.contains("git"));
    Action {
        steps: vec![step.index],
        exit: step.exit,
        failed: step.failed
            || step.exit.is_none()
                && NOT_FOUND.iter().any(|sign| step.output.lines().count() < 3 && step.output.contains(sign)),
        cwd: step.cwd.clone(),
        ends_in: next.map_or(&step.cwd, |next| &next.cwd).clone(),
        duration: step.duration,
        output: step.output.clone(),
        changes: changes.into_iter().filter(|change| is_git || !refresh(change)).cloned().collect(),
        outside: step.outside.clone(),
        variables: step.variables.clone(),
        planned,
        ..Action::default()
    }
}

struct Preparer<'a> {
    recording: &'a Recording,
    reaching: &'a BTreeSet<usize>,
    /// The role of each function that is defined so far.
    functions: BTreeMap<String, Role>,
    /// The variables that are set so far.
    variables: Vec<String>,
}

impl Preparer<'_> {
    fn command(
        &mut self,
        typed: &str,
        step: &Step,
        mut action: Action,
        tree: &Tree,
        store: &Store,
    ) -> Result<Vec<Action>> {
        let bash = dialect::to_bash(typed, self.recording.shell);
        action.line = dialect::expand_aliases(Line::new(bash), step, self.recording.shell);
        if self.recording.shell != Shell::Bash {
            dialect::offer_native(&mut action, typed, step, self.recording.shell, &self.variables);
        }
        action.line = edits::without_prompts(&action, step, self.recording, tree, store)?;
        self.variables.extend(action.line.parsed.sets.iter().cloned());
        roles::learn_functions(&action.line, &mut self.functions);
        self.describe(&mut action);
        if step.mode != Mode::Plain || step.asked_password {
            roles::judge_interactive(&mut action, step);
        }
        Ok(self.split(&action).unwrap_or_else(|| vec![action]))
    }

    /// Fills in all that follows from an action's line.
    fn describe(&self, action: &mut Action) {
        let (cwd, home) = (&action.cwd, &self.recording.home);
        let words = action.line.parsed.words.iter().filter(|word| word.text.len() < LONGEST_PATH);
        let parts = words.flat_map(|word| {
            word.text.split(|c: char| c.is_whitespace() || "'\"=@(),;<>|".contains(c)).chain([&*word.text])
        });
        action.named = parts.filter(|part| !part.is_empty()).map(|part| resolve(part, cwd, home)).collect();
        let written = action.line.parsed.redirects().filter(|redirect| redirect.flow == Flow::Write);
        action.overwrites = written.filter_map(|redirect| action.resolve(&redirect.target, self.recording)).collect();
        roles::assign(action, &self.functions, self.recording);
    }
}

/// Writing the same bytes again shows no change, and yet the later command is the one that the person settled on.
fn note_rewrites(action: &mut Action, earlier: &[Action], tree: &Tree, recording: &Recording) {
    let repeats = |other: &&Action| {
        action.changes.is_empty()
            && action.succeeded()
            && action.role > Role::Guard
            && other.line.text == action.line.text
            && other.cwd == action.cwd
    };
    let repeated = earlier
        .iter()
        .rfind(repeats)
        .into_iter()
        .flat_map(|other| other.file_changes())
        .map(|change| change.path.clone());
    let overwritten = action
        .overwrites
        .iter()
        .filter_map(|path| snapshot::RelPath::new(path.strip_prefix(&recording.workspace).ok()?).ok());
    for path in repeated.chain(overwritten).collect::<BTreeSet<_>>() {
        if let Some(entry) = tree.get(&path).filter(|_| action.changes.iter().all(|change| change.path != path)) {
            action.changes.push(Change { path, before: Some(entry.clone()), after: Some(entry.clone()) });
        }
    }
}

fn reads_last_command(line: &Line) -> bool {
    ["_", "?", "PIPESTATUS"].iter().any(|name| line.parsed.uses.contains(*name))
}

/// A function call changes `$_` and `$?`, so a command that reads them shares its function with the one before.
fn push_or_join(actions: &mut Vec<Action>, action: Action) {
    let first = action.line.parsed.running().find(|call| !call.substituted);
    let words = first.into_iter().flat_map(|call| call.words.iter().chain(&call.assignments));
    let reads = reads_last_command(&action.line)
        && (action.line.parsed.compound
            || words
                .into_iter()
                .any(|word| ["$_", "${_}", "$?", "PIPESTATUS"].iter().any(|name| word.text.contains(name))));
    let matters = (action.role > Role::Look || action.planned == Some(true)) && action.planned != Some(false);
    match actions.last_mut().filter(|before| reads && matters && before.line.parsed.valid) {
        None => actions.push(action),
        Some(before) => {
            before.steps.extend(action.steps);
            before.line = Line::new(format!("{}\n{}", before.line.text, action.line.text));
            before.native = None;
            before.role = before.role.max(action.role);
            if !before.is_stood_in() {
                (before.doer, before.evidence) = (action.doer, action.evidence);
            }
            (before.exit, before.failed, before.ends_in) = (action.exit, action.failed, action.ends_in);
            before.duration += action.duration;
            before.output += &action.output;
            before.changes = snapshot::net(before.changes.iter().chain(&action.changes));
            before.outside.extend(action.outside);
            before.variables.extend(action.variables);
            before.named.extend(action.named);
            before.planned = before.planned.or(action.planned);
        }
    }
}
