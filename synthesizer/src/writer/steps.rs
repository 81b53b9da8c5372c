//! What to call a step, and how to tell that it is done.

use recorder::Recording;
use snapshot::RelPath;

use super::listed;
use crate::action::{Action, Doer, in_git};
use crate::assemble::is_inert;
use crate::outputs;
use crate::programs::{Known, Role};
use crate::shell::Flow;
use crate::task::Task;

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

fn written(action: &Action, task: &Task, recording: &Recording) -> Vec<RelPath> {
    let mut changes: Vec<_> = action.file_changes().cloned().collect();
    let inside =
        action.overwrites.iter().filter_map(|path| RelPath::new(path.strip_prefix(&recording.workspace).ok()?).ok());
    let unchanged: Vec<RelPath> = inside.filter(|path| !changes.iter().any(|change| change.path == *path)).collect();
    changes.retain(|change| change.after.is_some());
    [outputs::places(&changes, task, |path| action.names(path, recording)), unchanged].concat()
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
    let targets = written(action, task, recording);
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

/// The words that a step's title is made of. Each is empty where the step has none.
struct Parts {
    reads: String,
    writes: String,
    program: String,
    /// Every program of its pipelines that does some work.
    programs: String,
}

/// ` lead text`, or nothing if there is no text.
fn with(lead: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(" {lead} {text}").replace("  ", " ") }
}

fn or<'a>(text: &'a str, other: &'a str) -> &'a str {
    if text.is_empty() { other } else { text }
}

fn code<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    listed(&names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>())
}

pub(super) fn title(action: &Action, task: &Task, recording: &Recording) -> String {
    let name = |known: Known| known.key().rsplit('/').next().unwrap_or_default().to_owned();
    let mut programs: Vec<String> = action.line.known().filter(|known| !known.call.substituted).map(name).collect();
    programs.retain(|name| !["", "mkdir", "echo", "printf", "cat", "return", "set", ":", "["].contains(&name.as_str()));
    programs.dedup();
    let parts = Parts {
        reads: listed(&read(action, task, recording)),
        writes: nouns(&written(action, task, recording), task),
        program: code(&action.line.main().map(name)),
        programs: code(&programs),
    };
    let Parts { reads, writes, program, programs } = &parts;
    let parsed = &action.line.parsed;
    let removed =
        action.file_changes().filter(|change| change.after.is_none() && action.names(&change.path, recording));
    let removed = nouns(&removed.map(|change| change.path.clone()).collect::<Vec<_>>(), task);
    let flow = parsed.redirects().map(|redirect| redirect.flow).find(|flow| *flow != Flow::Read);
    let title = match (action.doer, action.role) {
        (Doer::Agent, _) => return format!("Write {writes}"),
        (Doer::Person, _) => return format!("Do by hand what was done{}{}", with("in", program), with("to", writes)),
        (_, Role::Editor) if !removed.is_empty() => format!("Delete {removed}"),
        (_, Role::Editor) if action.changes.iter().any(|change| change.before.is_some()) => format!("Edit {writes}"),
        (_, Role::Editor) => format!("Create {writes}"),
        (_, Role::Setting) if parsed.calls.iter().any(|call| call.deferred) => format!("Define {}", code(&parsed.sets)),
        (_, Role::Setting) if !parsed.sets.is_empty() => format!("Set {}", code(&parsed.sets)),
        _ if program.is_empty() && !parsed.sets.is_empty() => {
            format!("Set {}{}", code(&parsed.sets), with("from", reads))
        }
        (_, Role::Guard) => guard(action, &parts),
        (Doer::Outside, Role::Local) => format!("Write outside the folder{}", with("from", reads)),
        _ if action.collected => format!("Collect what {} prints{}", or(programs, program), with("of", reads)),
        (Doer::Script, Role::Look) => format!("Print the result of {}{}", or(programs, program), with("on", reads)),
        (Doer::Script, _) if flow.is_some() => {
            let verb = if flow == Some(Flow::Append) { "Add to" } else { "Write" };
            format!("{verb} {}{}{}", or(writes, "a working file"), with("from", reads), with("with", programs))
        }
        (Doer::Script, _) if program == "`tee`" => {
            format!("Write {}{}{}", or(writes, "a working file"), with("from", reads), with("with", programs))
        }
        _ => by_the_table(action, &parts, task, recording),
    };
    let values =
        task.parameters.iter().filter(|parameter| !parameter.kind.is_path() && !title.contains(&parameter.flag));
    let used =
        code(values.filter(|parameter| !parameter.sites(&action.line).is_empty()).map(|parameter| &parameter.flag));
    if used.is_empty() { title } else { format!("{title}, using {used}") }
}

/// Says what a guard asks for, since whoever fails it has to put that right.
fn guard(action: &Action, parts: &Parts) -> String {
    let Some(main) = action.line.main() else { return "Check".to_owned() };
    let pattern = main.call.operands().next().and_then(|word| word.value()).filter(|text| text.len() < 40);
    match (pattern.filter(|_| main.call.program().ends_with("grep")), main.rule.title.is_some()) {
        (Some(pattern), _) => {
            let has = if action.line.text.starts_with('!') { "has no line" } else { "has a line" };
            format!("Check that {} {has} matching `{pattern}`", or(&parts.reads, "the text"))
        }
        (None, true) if main.rule.role == Role::Guard => {
            main.rule.title.as_deref().unwrap_or_default().replace("{}", &parts.reads)
        }
        _ if action.line.text.len() < 40 => format!("Check that `{}` holds", action.line.text),
        _ => format!("Check{}{}", with("", &parts.reads), with("with", &parts.program)),
    }
}

fn by_the_table(action: &Action, parts: &Parts, task: &Task, recording: &Recording) -> String {
    let Parts { reads, writes, program, .. } = parts;
    let main = action.line.main();
    let Some(title) = main.as_ref().and_then(|known| known.rule.title.as_deref()) else {
        return format!(
            "Run {}{}{}",
            or(program, "the recorded commands"),
            with("on", reads),
            with("to write", writes)
        );
    };
    let operand = main.iter().flat_map(|known| known.call.operands()).last().and_then(|word| word.value());
    let object = match (reads.as_str(), writes.as_str()) {
        _ if action.moves() => match action.ends_in.strip_prefix(&recording.workspace).unwrap_or(&action.ends_in) {
            top if top.as_os_str().is_empty() => "the top folder".to_owned(),
            folder => RelPath::new(folder).map_or_else(|_| format!("`{}`", folder.display()), |path| noun(&path, task)),
        },
        ("", "") => operand.map_or("the working files".to_owned(), |word| format!("`{word}`")),
        (one, "") | ("", one) => one.to_owned(),
        _ if title.contains("{changed}") => format!("{writes} from {reads}"),
        _ if title.starts_with("Move") && reads.ends_with(&format!(" in {writes}")) => {
            return format!("Rename {reads}");
        }
        _ => format!("{reads} to {writes}"),
    };
    let title = if object.starts_with("the") { title.replace("the folder {}", "{}") } else { title.to_owned() };
    // Two edits of one file differ only in this.
    let edit =
        main.as_ref().filter(|known| known.rule.in_place).and_then(|known| known.call.operands().next()?.value());
    let has_no_flag = task.parameters.iter().all(|one| one.kind.is_path() || one.sites(&action.line).is_empty());
    let edit =
        edit.filter(|text| has_no_flag && text.len() < 40 && is_inert(text)).map(|text| format!(" with `{text}`"));
    title.replace("{changed}", "{}").replace("{program}", program).replace("{}", &object) + &edit.unwrap_or_default()
}

/// One sentence on how to tell that the step did its work.
pub(crate) fn done_when(action: &Action, task: &Task, recording: &Recording) -> String {
    let targets = written(action, task, recording);
    let moved = |kind: &str| {
        let refs = action
            .changes
            .iter()
            .filter(|change| in_git(&change.path) && change.after.as_ref().is_some_and(|entry| entry.is_file()));
        let name =
            refs.map(|change| change.path.to_string()).find_map(|path| Some(path.split_once(kind)?.1.to_owned()))?;
        Some(
            task.parameters.iter().fold(name, |name, parameter| parameter.replaced_in(&name, &parameter.placeholder())),
        )
    };
    let is_new = |path: &RelPath| {
        action.overwrites.contains(&recording.workspace.join(path.as_path()))
            || action.changes.iter().any(|change| change.path == *path && change.before.is_none())
    };
    let is_folder =
        |path: &RelPath| action.file_changes().any(|change| change.path != *path && change.path.starts_with(path));
    let agreeing =
        |one: &str, more: &str| format!("{} {}", nouns(&targets, task), if targets.len() > 1 { more } else { one });
    let only_names_a_commit =
        action.line.known().all(|known| ["git branch", "git checkout", "git switch"].contains(&&*known.key()));
    let sign = match (moved(".git/refs/tags/"), moved(".git/refs/heads/"), action.exit) {
        _ if action.collected => "it is in the JSON".to_owned(),
        _ if action.answer && targets.is_empty() => "it has printed its result".to_owned(),
        _ if !targets.is_empty() && targets.iter().all(is_folder) => agreeing("holds the results", "hold the results"),
        _ if !targets.is_empty() && targets.iter().all(is_new) => agreeing("exists", "exist"),
        _ if !targets.is_empty() => agreeing("has changed", "have changed"),
        (Some(tag), ..) => format!("`git tag` lists `{tag}`"),
        (_, Some(branch), _) if only_names_a_commit => format!("`git branch` lists `{branch}`"),
        (_, Some(_), _) => "`git log -1` shows it".to_owned(),
        _ if action.file_changes().next().is_some() => "it is gone".to_owned(),
        (.., Some(exit @ 1..)) => format!("it exits 0 or {exit}"),
        _ => "it exits 0".to_owned(),
    };
    format!("Done when {sign}.")
}
