//! What an action is for, and who carries it out, as far as its text and the recording tell.

use std::collections::BTreeMap;
use std::path::PathBuf;

use recorder::{DefinitionKind, Mode, Recording, Step};

use crate::action::{Action, Doer, Line, Place, was_written};
use crate::programs::{Role, look_up};
use crate::shell::Flow;

pub(super) fn rc_functions(recording: &Recording) -> BTreeMap<String, Role> {
    let mut functions = BTreeMap::new();
    let definitions = recording.steps.iter().flat_map(|step| &step.definitions);
    for definition in definitions.filter(|definition| definition.kind == DefinitionKind::Function) {
        learn_functions(&Line::new(&definition.text), &mut functions);
    }
    functions
}

/// A function has the role of its body.
pub(super) fn learn_functions(line: &Line, functions: &mut BTreeMap<String, Role>) {
    let body = line.parsed.calls.iter().filter(|call| call.deferred);
    let role = body.map(|call| {
        let writes = call.redirects.iter().any(|redirect| redirect.flow != Flow::Read);
        let role = functions.get(call.program()).copied().unwrap_or_else(|| look_up(call).rule.role);
        role.max(if writes { Role::Local } else { Role::Look })
    });
    if let Some(role) = role.max() {
        functions.extend(line.parsed.sets.iter().map(|name| (name.clone(), role)));
    }
}

/// The absolute paths that an action's text says it writes.
pub(super) fn written(action: &Action, recording: &Recording) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for known in action.line.known() {
        let redirected = known.call.redirects.iter().filter(|redirect| redirect.flow != Flow::Read);
        let words = redirected.map(|redirect| &redirect.target).chain(known.written());
        paths.extend(words.filter_map(|word| action.resolve(word, recording)));
    }
    paths.retain(|path| !path.starts_with("/dev"));
    paths
}

pub(super) fn assign(action: &mut Action, functions: &BTreeMap<String, Role>, recording: &Recording) {
    action.role = role(action, functions);
    if action.role <= Role::Look {
        action.changes.retain(|change| change.path.name() != "index" || !crate::action::in_git(&change.path));
    }
    if action.role == Role::Fetch {
        // A temporary file that a download names is where it puts its result, even if that was there from last time.
        let temporary =
            action.outside.iter_mut().filter(|file| matches!(Place::of(&file.path, recording), Place::Temporary(_)));
        temporary.filter(|file| file.before == file.after).for_each(|file| file.before = None);
    }
    let is_outside = |path: &PathBuf| matches!(Place::of(path, recording), Place::Home(_) | Place::Elsewhere);
    let changed = action.outside.iter().filter(|file| was_written(file)).map(|file| file.path.clone());
    // After a `cd` in the same line, its relative paths are not known.
    let changes_folder = action.line.known().any(|known| ["cd", "pushd"].contains(&known.call.program()));
    // An import may not know its folders either.
    let is_relative = |path: &PathBuf| {
        !action
            .line
            .parsed
            .words
            .iter()
            .any(|word| word.text.starts_with(['/', '~']) && action.resolve(word, recording).as_ref() == Some(path))
    };
    let said = written(action, recording)
        .into_iter()
        .filter(|path| !changes_folder && (recording.start.is_some() || !is_relative(path)));
    let write = changed.chain(said).find(is_outside);
    let program = action.line.known().find(|known| known.rule.role == action.role).map(|known| known.key());
    let by_name = |what: &str| Some(format!("`{}` {what}", program.as_deref().unwrap_or("it")));
    (action.doer, action.evidence) = match (write.map(|path| (Place::of(&path, recording), path)), action.role) {
        (Some((Place::Home(rest), _)), _) => (Doer::Outside, Some(format!("it writes to ~/{rest}"))),
        (Some((_, path)), _) => (Doer::Outside, Some(format!("it writes to {}", path.display()))),
        (None, Role::Either) if recording.start.is_none() => (Doer::Outside, by_name("may act outside the workspace")),
        (None, Role::Remote) => (Doer::Outside, by_name("acts outside the workspace")),
        (None, Role::Fetch) => (Doer::Download, by_name("reads from outside the workspace")),
        _ => (Doer::Script, None),
    };
}

fn role(action: &Action, functions: &BTreeMap<String, Role>) -> Role {
    let parsed = &action.line.parsed;
    if !parsed.valid {
        return Role::Unknown;
    }
    let roles = action.line.known().map(|known| match functions.get(known.call.program()) {
        Some(role) => *role,
        // A redirection on a loop or a group.
        None if known.call.words.is_empty() && known.call.assignments.is_empty() => Role::Look,
        // `X=$(./tool)` is there for X, and goes when X is never used.
        None if known.call.substituted && !parsed.sets.is_empty() && known.rule.role < Role::Either => Role::Look,
        None => known.rule.role,
    });
    let writes = parsed.redirects().any(|redirect| redirect.flow != Flow::Read);
    match roles.max().unwrap_or(Role::Setting) {
        role if writes => role.max(Role::Local),
        // A guard whose failure is caught guards nothing.
        Role::Guard if (parsed.compound || action.line.text.contains("||")) && !action.line.text.contains("exit") => {
            if parsed.sets.is_empty() {
                Role::Look
            } else {
                Role::Setting
            }
        }
        role => role,
    }
}

/// Settles a step that took over the terminal, or asked for a password.
pub(super) fn judge_interactive(action: &mut Action, step: &Step) {
    let is_shell = action.line.main().is_some_and(|known| known.call.program().ends_with("sh"));
    let needs_person = match step.mode {
        _ if action.role <= Role::Editor && step.mode != Mode::Interactive => return,
        Mode::Interactive => {
            is_shell
                || step.exit.is_none() && action.role > Role::Look
                || action.doer == Doer::Outside
                || action.leaves_a_trace()
        }
        // Git and database clients only show a pager, or an editor whose message was made an argument.
        Mode::FullScreen if action.is_stood_in() || action.line.text.contains("--message") => return,
        Mode::FullScreen if action.role == Role::Check => return,
        Mode::FullScreen => action.leaves_a_trace() || action.role == Role::Local,
        Mode::Plain => !action.is_stood_in(),
    };
    if needs_person {
        action.doer = Doer::Person;
        action.evidence = Some("it was interactive, so it cannot be replayed".to_owned());
    } else if step.mode != Mode::Plain {
        action.role = Role::Look;
    }
}
