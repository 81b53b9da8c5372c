//! The files and folders that could be flags.

use std::collections::BTreeSet;
use std::path::Path;

use snapshot::RelPath;

use super::{Candidate, Harness};
use crate::action::{Place, in_git};
use crate::parameter::{Kind, Parameter};
use crate::prepare::{captured_path, text_of};

/// With more files of one kind than this, the files are the task's own structure and not its arguments.
const MOST: usize = 5;

pub(super) fn find(bench: &Harness) -> Vec<Candidate> {
    let (task, recording, start) = (&*bench.task, bench.lab.recording, bench.lab.start());
    let changes = task.changes();
    let named = task.actions.iter().filter(|action| action.cwd == recording.workspace).flat_map(|action| {
        let globs = action
            .line
            .parsed
            .words
            .iter()
            .filter(|word| word.glob)
            .filter_map(|word| RelPath::new(&word.text).ok()?.parent());
        task.inputs_of(action, recording).into_iter().chain(globs)
    });
    let mut seen = BTreeSet::new();
    let mut paths: Vec<RelPath> = named
        .filter(|path| start.contains_key(path))
        .chain(task.outputs(recording))
        .filter(|path| seen.insert(path.clone()))
        .collect();
    // Files that share a folder move with it.
    let shared = |folder: &RelPath| {
        paths.iter().filter(|path| path.parent().as_ref() == Some(folder)).count() > 1
            && paths
                .iter()
                .filter(|path| path.starts_with(folder))
                .map(|path| start.contains_key(path))
                .collect::<BTreeSet<_>>()
                .len()
                == 1
    };
    let folders: Vec<RelPath> =
        paths.iter().filter_map(RelPath::parent).filter(shared).filter(|folder| seen.insert(folder.clone())).collect();
    let asked = bench
        .plan
        .parameters
        .keys()
        .filter_map(|value| RelPath::new(value).ok())
        .filter(|path| seen.insert(path.clone()));
    paths.extend(folders.into_iter().chain(asked));
    let is_asked = |path: &RelPath| bench.plan.parameters.contains_key(&path.to_string());
    // Under another name, a tracked file would be committed as another file.
    let is_committed = |path: &RelPath| {
        task.changes_git() && (start.contains_key(path) || changes.iter().any(|change| change.path.starts_with(path)))
    };
    let is_hidden = |path: &RelPath| {
        in_git(path) || path.name().as_encoded_bytes().starts_with(b".") || recording.borrowed.contains(path)
    };
    let own = paths.iter().filter(|path| {
        is_asked(path)
            || !is_committed(path) && !is_hidden(path) && !path.parents().any(|parent| paths.contains(&parent))
    });
    let mut found: Vec<Candidate> =
        outside(bench).chain(own.filter_map(|path| classify(bench, &path.to_string()))).collect();
    found.sort_by_key(|candidate| candidate.parameter.kind);
    let kinds: Vec<Kind> = found.iter().map(|candidate| candidate.parameter.kind).collect();
    let count = |kind: Kind| kinds.iter().filter(|other| **other == kind).count();
    found.retain(|Candidate { parameter, .. }| {
        count(parameter.kind) <= MOST
            || parameter.value.starts_with('~')
            || bench.plan.parameters.contains_key(&parameter.value)
    });
    for Candidate { parameter, .. } in found.iter_mut().filter(|candidate| count(candidate.parameter.kind) > 1) {
        let stem = Path::new(&parameter.value)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .replace(['_', ' ', '.'], "-");
        let flag = format!("--{stem}-{}", if parameter.kind.noun() == "file" { "file" } else { "dir" });
        if crate::plan::is_flag(&flag) {
            parameter.flag = flag;
        }
    }
    found
}

/// The candidate for `value`, if it is a path that the steps name and do not run.
pub(super) fn classify(bench: &Harness, value: &str) -> Option<Candidate> {
    let (task, recording) = (&*bench.task, bench.lab.recording);
    let path = RelPath::new(value).ok()?;
    let absolute = recording.workspace.join(path.as_path());
    let changes = task.changes();
    let change = changes.iter().find(|change| change.path == path);
    let (before, after) = (bench.lab.start().get(&path), change.and_then(|change| change.after.as_ref()));
    let overwritten = task
        .actions
        .iter()
        .find(|action| action.named.contains(&absolute))
        .is_some_and(|first| first.overwrites.contains(&absolute));
    let receives = changes.iter().any(|change| change.before.is_none() && change.path.starts_with(&path));
    let is_read = task.actions.iter().any(|action| {
        action.line.parsed.words.iter().any(|word| word.glob && Path::new(&word.text).starts_with(value))
    });
    let (kind, flag, about) = match (before, after) {
        _ if task.runs(&path, recording) => return None,
        (Some(entry), _) if entry.is_dir() && receives && !is_read => {
            (Kind::OutputFolder, "--output-dir", "The folder for the results, which must exist".to_owned())
        }
        (Some(entry), _) if entry.is_dir() => {
            (Kind::InputFolder, "--input-dir", "The folder to take the files from".to_owned())
        }
        (Some(_), Some(_)) if !overwritten => (Kind::EditedFile, "--file", "The file to change in place".to_owned()),
        (Some(entry), None) if entry.is_file() && !overwritten => {
            (Kind::InputFile, "--input", format!("The file to read{}", columns(bench, entry)))
        }
        (None, Some(entry)) if entry.is_dir() => {
            (Kind::OutputFolder, "--output-dir", "The folder for the results".to_owned())
        }
        (_, Some(entry)) if entry.is_file() => (Kind::OutputFile, "--output", "The file to write".to_owned()),
        _ => return None,
    };
    Some(candidate(Parameter {
        flag: flag.to_owned(),
        kind,
        value: value.to_owned(),
        recorded: value.to_owned(),
        about,
        ..Parameter::default()
    }))
}

/// The files that were captured from outside the workspace.
fn outside<'a>(bench: &'a Harness) -> impl Iterator<Item = Candidate> + 'a {
    let recording = bench.lab.recording;
    let files: BTreeSet<_> =
        bench.task.actions.iter().flat_map(|action| &action.outside).map(|file| &file.path).collect();
    files.into_iter().filter_map(move |file| {
        let path = captured_path(file, recording)?;
        let about = format!("The file to read{}", columns(bench, bench.lab.suite.home.get(&path)?));
        // Only a file in the home folder can be expected in the same place on another machine.
        let required = !matches!(Place::of(file, recording), Place::Home(_));
        let recorded = file.to_string_lossy().into_owned();
        Some(candidate(Parameter {
            flag: "--input".to_owned(),
            kind: Kind::InputFile,
            value: format!("~/{path}"),
            recorded,
            required,
            about,
            ..Parameter::default()
        }))
    })
}

/// Tries a name with a leading dash, a space and a dollar sign first, then a plain one.
fn candidate(parameter: Parameter) -> Candidate {
    let (folder, name) = parameter
        .value
        .rsplit_once('/')
        .map_or((String::new(), parameter.value.as_str()), |(folder, name)| (format!("{folder}/"), name));
    Candidate { others: vec![format!("{folder}-other ${name}"), format!("{folder}other-{name}")], parameter }
}

/// The header of a table, which tells an agent whether its data fits.
fn columns(bench: &Harness, entry: &snapshot::Entry) -> String {
    let text = text_of(Some(entry), bench.lab.store()).ok().flatten().unwrap_or_default();
    let header = text.trim_start_matches('\u{feff}').lines().next().unwrap_or_default().trim();
    let is_header = header.len() < 120
        && header.contains([',', ';', '\t'])
        && header.chars().all(|c| c.is_alphabetic() || ",;\t _-\"".contains(c))
        && !header.contains(", ");
    if is_header { format!(", with the columns `{}`", header.replace('\t', " ")) } else { String::new() }
}
