//! Takes the person's own folders and secrets out of a command.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use recorder::Recording;
use snapshot::{Change, RelPath, Tree};

use crate::action::{Action, Line, Place, was_written};
use crate::shell::{Edge, Insert, replace, sites, splice};

/// The script's variable for the folder that it was started in.
pub(crate) const WORK_DIR: &str = "work_dir";

/// `made` holds the files outside the workspace that some step writes, which are no inputs.
pub(super) fn rewrite(action: &mut Action, made: &BTreeSet<PathBuf>, recording: &Recording) {
    action.line = captured(&action.line, action, made, recording);
    for line in [Some(&mut action.line), action.native.as_mut()].into_iter().flatten() {
        *line = global_declarations(&impersonal(line.clone(), recording));
    }
}

/// `line` with variables for the workspace, the home folder and each secret.
pub(crate) fn impersonal(mut line: Line, recording: &Recording) -> Line {
    for (folder, name) in [(&recording.workspace, WORK_DIR), (&recording.home, "HOME")] {
        if folder.parent().is_some() {
            line = substituted(&line, &folder.to_string_lossy(), Edge::Folder, name);
        }
    }
    if let Ok(rest) = recording.workspace.strip_prefix(&recording.home) {
        line = below_home(&line, &format!("~/{}", rest.display()));
    }
    for secret in &recording.secrets {
        line = substituted(&line, &secret.dummy, Edge::Anywhere, &secret.variable);
    }
    line
}

fn substituted(line: &Line, value: &str, edge: Edge, name: &str) -> Line {
    let found = sites(&line.text, &line.parsed, value, edge);
    if found.is_empty() { line.clone() } else { Line::new(replace(&line.text, &found, Insert::Variable(name))) }
}

/// The workspace, spelled from the home folder.
fn below_home(line: &Line, workspace: &str) -> Line {
    let edits = line.parsed.words.iter().filter_map(|word| {
        let rest = word.text.strip_prefix(workspace).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        let rest = if word.value().is_some() && !rest.is_empty() { crate::shell::quote(rest) } else { rest.to_owned() };
        Some((word.range.clone(), format!("{}{rest}", crate::shell::variable(WORK_DIR))))
    });
    Line::new(splice(&line.text, edits.collect()))
}

/// In a function, `declare` makes a variable that the next step cannot see.
fn global_declarations(line: &Line) -> Line {
    let declarations = line.parsed.running().filter(|call| ["declare", "typeset"].contains(&call.program()));
    let edits = declarations.filter_map(|call| {
        let first = call.operands().next()?;
        let options: Vec<&str> =
            call.arguments().iter().map(|word| &*word.text).filter(|text| text.starts_with('-')).collect();
        let name = &call.words[0].range;
        // Bash 3.2 has no `-g`, so it is used only where nothing else will do.
        Some(match options[..] {
            [] | ["-a"] if call.operands().all(|word| word.text.contains('=')) => {
                (name.start..first.range.start, String::new())
            }
            ["-x"] => (name.start..first.range.start, "export ".to_owned()),
            _ => (name.clone(), "declare -g".to_owned()),
        })
    });
    Line::new(splice(&line.text, edits.collect()))
}

/// Where a replay's home folder has a file that was captured from outside the workspace.
pub(crate) fn captured_path(file: &Path, recording: &Recording) -> Option<RelPath> {
    let mut named = recording.steps.iter().flat_map(|step| &step.outside).filter(|other| other.path == file);
    named.next().filter(|first| first.before.is_some() && !was_written(first))?;
    match Place::of(file, recording) {
        Place::Home(path) => Some(path),
        _ if named.any(was_written) => None,
        _ => RelPath::new(Path::new("inputs").join(file.file_name()?)).ok(),
    }
}

/// The files that `actions` read from outside the workspace, as a replay's home folder.
pub(crate) fn outside_inputs(actions: &[Action], recording: &Recording) -> Tree {
    let mut tree = Tree::new();
    for file in actions.iter().filter(|action| !action.is_stood_in()).flat_map(|action| &action.outside).rev() {
        if let Some(path) = captured_path(&file.path, recording) {
            snapshot::apply(&mut tree, &[Change { path, before: None, after: file.before.clone() }]);
        }
    }
    tree
}

/// Names each captured file by its place in a replay's home folder, however it was spelled.
fn captured(line: &Line, action: &Action, made: &BTreeSet<PathBuf>, recording: &Recording) -> Line {
    let edits = line.parsed.words.iter().filter(|_| !action.is_stood_in()).filter_map(|word| {
        let path = captured_path(&action.resolve(word, recording).filter(|file| !made.contains(file))?, recording)?;
        Some((word.range.clone(), crate::shell::quote(&format!("~/{path}"))))
    });
    Line::new(splice(&line.text, edits.collect()))
}
