//! Takes the person's own folders and secrets out of a command.

use std::collections::BTreeSet;
use std::path::Path;

use recorder::Recording;
use snapshot::{Change, Tree};

use crate::action::{Action, Line, Place};
use crate::shell::{Edge, Insert, Site, replace, sites, splice};

/// The script's variable for the folder that it was started in.
pub(crate) const WORK_DIR: &str = "work_dir";
/// What stands for `/tmp`, which a replay without mounts has to keep elsewhere.
pub(crate) const TEMP: &str = "TMPDIR:-/tmp";

pub(super) fn rewrite(action: &mut Action, recording: &Recording) {
    // A socket or a lock in /tmp is where its daemon put it.
    let is_temporary = |path: &Path| matches!(Place::of(path, recording), Place::Temporary(_));
    let uses_temp = !action.is_stood_in() || action.outside.iter().any(|file| is_temporary(&file.path));
    for line in [Some(&mut action.line), action.native.as_mut()].into_iter().flatten() {
        for (folder, name) in [(&recording.workspace, WORK_DIR), (&recording.home, "HOME")] {
            if folder.parent().is_some() {
                *line = substituted(line, &folder.to_string_lossy(), Edge::Folder, name, |_| true);
            }
        }
        if let Ok(rest) = recording.workspace.strip_prefix(&recording.home) {
            *line = below_home(line, &format!("~/{}", rest.display()));
        }
        let is_file =
            |site: &Site| action.outside.iter().any(|file| site.word.text.ends_with(&*file.path.to_string_lossy()));
        let stood_in = action.doer != crate::action::Doer::Script;
        if uses_temp {
            *line = substituted(line, "/tmp", Edge::Folder, TEMP, |site| !stood_in || is_file(site));
        }
        for secret in &recording.secrets {
            *line = substituted(line, &secret.dummy, Edge::Anywhere, &secret.variable, |_| true);
        }
        *line = global_declarations(line);
    }
}

fn substituted(line: &Line, value: &str, edge: Edge, name: &str, wanted: impl Fn(&Site) -> bool) -> Line {
    let mut found = sites(&line.text, &line.parsed, value, edge);
    found.retain(wanted);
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

/// The files that steps read from the home folder, as they were when first named.
pub(crate) fn outside_inputs(recording: &Recording) -> Tree {
    let mut seen = BTreeSet::new();
    let files = recording.steps.iter().flat_map(|step| &step.outside).filter(|file| seen.insert(&file.path));
    let mut tree = Tree::new();
    for file in files.filter(|file| file.before.is_some() && file.before == file.after) {
        if let Place::Home(path) = Place::of(&file.path, recording) {
            snapshot::apply(&mut tree, &[Change { path, before: None, after: file.before.clone() }]);
        }
    }
    tree
}
