//! What to call a step, and how to tell that it is done.

use recorder::Recording;
use snapshot::RelPath;

use super::listed;
use crate::action::{Action, Doer, in_git};
use crate::programs::Role;
use crate::shell::Flow;
use crate::task::{Task, outputs};

/// A path as the reader knows it: by its flag if it has one.
fn noun(path: &RelPath, task: &Task) -> String {
    let holder = task.parameters.iter().find(|parameter| {
        parameter.kind.is_output() && std::path::Path::new(&parameter.value).parent() == Some(path.as_path())
    });
    let above = path.parents().find_map(|parent| Some((task.parameter_for(&parent)?, path.strip_prefix(&parent)?)));
    match (task.parameter_for(path), holder, above) {
        (Some(parameter), ..) => format!("the `{}` {}", parameter.flag, parameter.kind.noun()),
        (_, Some(output), _) => format!("the folder of the `{}` file", output.flag),
        (.., Some((folder, rest))) => format!("`{rest}` in the `{}` folder", folder.flag),
        _ => format!("`{path}`"),
    }
}

fn nouns(paths: &[RelPath], task: &Task) -> String {
    listed(&paths.iter().map(|path| noun(path, task)).collect::<Vec<_>>())
}

fn written(action: &Action, recording: &Recording) -> Vec<RelPath> {
    let mut changes: Vec<_> = action.file_changes().cloned().collect();
    let inside =
        action.overwrites.iter().filter_map(|path| RelPath::new(path.strip_prefix(&recording.workspace).ok()?).ok());
    let unchanged: Vec<RelPath> = inside.filter(|path| !changes.iter().any(|change| change.path == *path)).collect();
    changes.retain(|change| change.after.is_some());
    [outputs(&changes, |path| action.names(path, recording)), unchanged].concat()
}

/// What the action reads: files that were there or that earlier steps made, globs, and inputs from elsewhere.
fn read(action: &Action, task: &Task, recording: &Recording) -> Vec<String> {
    let earlier = task.actions.iter().take_while(|other| !std::ptr::eq(*other, action)).flat_map(Action::file_changes);
    let mut paths = task.inputs_of(action, recording);
    for change in earlier.filter(|change| {
        change.after.as_ref().is_some_and(|entry| entry.is_file()) && action.names(&change.path, recording)
    }) {
        if !paths.contains(&change.path) {
            paths.push(change.path.clone());
        }
    }
    let programs: Vec<_> =
        action.line.known().filter_map(|known| action.resolve(known.program_file()?, recording)).collect();
    let targets = written(action, recording);
    paths.retain(|path| !targets.contains(path) && !programs.contains(&recording.workspace.join(path.as_path())));
    let globs = action
        .line
        .parsed
        .words
        .iter()
        .filter(|word| word.glob && word.literal && word.text.contains('*') && !word.text.starts_with('-'));
    let globs =
        globs.filter_map(|word| RelPath::new(&word.text).ok()).map(|glob| format!("each {}", noun(&glob, task)));
    let outside = task
        .parameters
        .iter()
        .filter(|parameter| parameter.value.starts_with('~') || parameter.kind == crate::parameter::Kind::Url);
    let outside = outside
        .filter(|parameter| !parameter.sites(&action.line).is_empty())
        .map(|parameter| format!("the `{}` {}", parameter.flag, parameter.kind.noun()));
    paths.iter().map(|path| noun(path, task)).chain(globs).chain(outside).collect()
}

pub(super) fn title(action: &Action, task: &Task, recording: &Recording) -> String {
    let (reads, targets) = (listed(&read(action, task, recording)), nouns(&written(action, recording), task));
    let with = |lead: &str, text: &str| if text.is_empty() { String::new() } else { format!(" {lead} {text}") };
    let main = action.line.main();
    let program = main.as_ref().map_or(String::new(), |known| {
        let key = known.key();
        format!("`{}`", key.rsplit_once('/').map_or(key.as_str(), |(_, name)| name))
    });
    let parsed = &action.line.parsed;
    let code = |names: Vec<String>| listed(&names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>());
    let removed: Vec<RelPath> = action
        .file_changes()
        .filter(|change| change.after.is_none() && action.names(&change.path, recording))
        .map(|change| change.path.clone())
        .collect();
    let mut filters: Vec<String> = action
        .line
        .known()
        .filter(|known| !known.call.substituted)
        .map(|known| known.call.program().to_owned())
        .collect();
    filters.retain(|name| !["", "mkdir", "echo", "printf", "cat", "return", ":"].contains(&name.as_str()));
    filters.dedup();
    let flow = parsed.redirects().map(|redirect| redirect.flow).find(|flow| *flow != Flow::Read);
    match (action.doer, action.role) {
        (Doer::Agent, _) => format!("Write {targets}"),
        (Doer::Person, _) => format!("Do by hand what was done{}{}", with("in", &program), with("to", &targets)),
        (_, Role::Editor) if !removed.is_empty() => format!("Delete {}", nouns(&removed, task)),
        (_, Role::Editor) if action.changes.iter().any(|change| change.before.is_some()) => format!("Edit {targets}"),
        (_, Role::Editor) => format!("Create {targets}"),
        (_, Role::Setting) if parsed.calls.iter().any(|call| call.deferred) => {
            format!("Define {}", code(parsed.sets.iter().cloned().collect()))
        }
        (_, Role::Setting) if !parsed.sets.is_empty() => format!("Set {}", code(parsed.sets.iter().cloned().collect())),
        (_, Role::Guard) if main.as_ref().is_none_or(|known| known.rule.title.is_none()) => {
            format!("Check{}{}", with("", &reads).replacen("  ", " ", 1), with("with", &program))
        }
        (Doer::Outside, Role::Local) => format!("Write{} outside the folder", with("", &reads).replacen("  ", " ", 1)),
        (Doer::Script, Role::Look) => format!(
            "Print the result of {}{}",
            code(filters).replace(" and ", ", ").trim_or(&program),
            with("on", &reads)
        ),
        (Doer::Script, _) if flow.is_some() => {
            let target = if targets.is_empty() { "a working file" } else { &targets };
            let verb = if flow == Some(Flow::Append) { "Add to" } else { "Write" };
            format!("{verb} {target}{}{}", with("from", &reads), with("with", &code(filters)))
        }
        _ => {
            let moved = main
                .iter()
                .flat_map(|known| known.call.operands())
                .last()
                .and_then(|word| word.value())
                .filter(|_| action.role == Role::Setting);
            let object = match (reads.is_empty(), targets.is_empty()) {
                _ if action.moves() => format!(
                    "`{}`",
                    action.ends_in.strip_prefix(&recording.workspace).unwrap_or(&action.ends_in).join("").display()
                )
                .replace("``", "the top folder"),
                (false, false) => format!("{reads} to {targets}"),
                (true, false) => targets.clone(),
                (false, true) => reads.clone(),
                (true, true) => moved.map_or("files".to_owned(), |word| format!("`{word}`")),
            };
            match main.as_ref().and_then(|known| known.rule.title.as_deref()) {
                Some(title) => title
                    .replace("folder {}", if object.starts_with("the") { "{}" } else { "folder {}" })
                    .replace("the {}", "{}")
                    .replace("{}", &object)
                    .replace("{program}", &program),
                None => format!(
                    "Run {}{}{}",
                    program.trim_or("the recorded commands"),
                    with("on", &reads),
                    with("to write", &targets)
                ),
            }
        }
    }
}

trait TrimOr {
    fn trim_or(&self, other: &str) -> String;
}

impl TrimOr for String {
    fn trim_or(&self, other: &str) -> String {
        if self.is_empty() { other.to_owned() } else { self.clone() }
    }
}

/// One sentence on how to tell that the step did its work.
pub(crate) fn done_when(action: &Action, task: &Task, recording: &Recording) -> String {
    let targets = written(action, recording);
    let changed = |name: &str| {
        action.changes.iter().any(|change| {
            in_git(&change.path) && change.after.is_some() && change.path.as_path().to_string_lossy().contains(name)
        })
    };
    let is_new = |path: &RelPath| {
        action.overwrites.contains(&recording.workspace.join(path.as_path()))
            || action.changes.iter().any(|change| change.path == *path && change.before.is_none())
    };
    let is_folder =
        |path: &RelPath| action.file_changes().any(|change| change.path != *path && change.path.starts_with(path));
    let (names, several) = (nouns(&targets, task), targets.len() > 1);
    let agreeing = |one: &str, more: &str| format!("{names} {}", if several { more } else { one });
    let sign = match action.exit {
        _ if action.answer && targets.is_empty() => "it has printed its result".to_owned(),
        _ if !targets.is_empty() && targets.iter().all(is_folder) => agreeing("holds the results", "hold the results"),
        _ if !targets.is_empty() && targets.iter().all(is_new) => agreeing("exists", "exist"),
        _ if !targets.is_empty() => agreeing("has changed", "have changed"),
        _ if changed("refs/tags/") => "`git tag` lists the new tag".to_owned(),
        _ if changed("refs/heads/") => "`git log -1` shows the new state".to_owned(),
        _ if action.file_changes().next().is_some() => "those files are gone".to_owned(),
        Some(exit @ 1..) => format!("it exits 0 or {exit}"),
        _ => "it exits 0".to_owned(),
    };
    format!("Done when {sign}.")
}
