//! A parameter stays if, given another value and a start state to match, the recorded commands succeed and the
//! script's form of them gives the same outcome.

use std::collections::BTreeMap;

use snapshot::{Change, RelPath};

use super::{Candidate, Harness, as_the_script_has_it, moved, rename, values, with_values};
use crate::Result;
use crate::action::{Action, Line};
use crate::lab::Conditions;
use crate::parameter::{Form, Kind, Parameter};
use crate::prepare::text_of;
use crate::shell::{Quoting, quote, splice};
use crate::task::{Task, Variation, path_word};

const CASE: &str = "other-values";

/// Adds those of `candidates` that hold to the task's parameters.
pub(super) fn prove(bench: &mut Harness, mut candidates: Vec<Candidate>) -> Result<()> {
    candidates.retain(|candidate| !bench.task.users(&candidate.parameter).is_empty());
    let first_tries: Vec<(&Candidate, usize)> = candidates.iter().map(|candidate| (candidate, 0)).collect();
    if candidates.len() > 1 && attempt(bench, &first_tries)? {
        return Ok(());
    }
    for candidate in &candidates {
        let mut proven = false;
        for choice in 0..candidate.others.len() {
            proven = proven || attempt(bench, &[(candidate, choice)])?;
        }
        // The steps name a copy of this file that only the tests have, so it cannot stay as it is.
        if !proven && candidate.parameter.required && candidate.parameter.kind.is_path() {
            bench
                .task
                .parameters
                .push(Parameter { proof: "not proven under another name".to_owned(), ..candidate.parameter.clone() });
            rename(bench, &BTreeMap::new());
        } else if !proven && candidate.parameter.required {
            bench.notes.push(format!(
                "`{}` stays fixed in the script, as a replay with another value failed",
                candidate.parameter.value
            ));
        }
    }
    Ok(())
}

/// Tries each candidate with the other value of the given rank, on top of the parameters that are proven already.
fn attempt(bench: &mut Harness, tries: &[(&Candidate, usize)]) -> Result<bool> {
    let unchanged = bench.task.clone();
    let position = bench.task.variations.iter().position(|variation| variation.name == CASE);
    let mut values = position.map(|at| bench.task.variations.remove(at).values).unwrap_or_default();
    for &(candidate, rank) in tries {
        let Some(other) = candidate.others.get(rank) else { continue };
        let mut parameter = candidate.parameter.clone();
        parameter.restriction = restriction(&parameter, rank, bench.task);
        let only_external =
            bench.task.users(&parameter).iter().all(|number| bench.task.actions[number - 1].is_stood_in());
        parameter.proof = if only_external {
            "proven as far as the external step's arguments".to_owned()
        } else {
            format!("proven with {}", quote(other))
        };
        values.insert(parameter.value.clone(), other.clone());
        folder_of_output(bench.task, &parameter);
        bench.task.parameters.push(parameter);
    }
    rename(bench, &BTreeMap::new());
    let variation = variation(bench, values)?;
    let proven = bench.lab.has_time()
        && paths_are_all_found(bench, &variation)?
        && bench.lab.contrast(bench.task, &variation)?.is_ok();
    if proven {
        bench.task.variations.push(variation);
    } else {
        *bench.task = unchanged;
    }
    Ok(proven)
}

fn restriction(parameter: &Parameter, rank: usize, task: &Task) -> Option<Form> {
    let in_code = task.actions.iter().any(|action| {
        parameter.sites(&action.line).iter().any(|site| {
            let program = crate::parameter::place(&action.line, site).0;
            site.quoting.is_some_and(|quoting| quoting != Quoting::Bare || program == "sed")
                && site.word.text.contains([' ', '"', '\'', '/', '\n'])
                && !site.word.text.starts_with(&parameter.value)
                && !["echo", "git"].contains(&program.as_str())
        })
    });
    match parameter.kind {
        kind if kind.is_path() && rank > 0 => Some(Form::PLAIN_PATH),
        kind if kind.is_path() => in_code.then_some(Form::UNQUOTED),
        Kind::Text => in_code.then_some(Form::WORDS),
        _ => None,
    }
}

/// `mkdir reports` is there for `reports/totals.txt`, and so must follow that file.
fn folder_of_output(task: &mut Task, parameter: &Parameter) {
    let Some((folder, _)) = parameter.value.rsplit_once('/').filter(|_| parameter.kind.is_output()) else { return };
    let alone = task.changes().iter().all(|change| {
        let path = change.path.as_path();
        !path.starts_with(folder) || path.starts_with(&parameter.value) || path == std::path::Path::new(folder)
    });
    for action in task.actions.iter_mut().filter(|_| alone) {
        let makers = action
            .line
            .parsed
            .calls
            .iter()
            .filter(|call| call.program() == "mkdir" && call.arguments().iter().any(|word| word.text == "-p"));
        let words = makers
            .flat_map(|call| call.operands())
            .filter(|word| word.value().map(|text| text.trim_end_matches('/')) == Some(folder));
        let edits =
            words.map(|word| (word.range.clone(), format!("\"$(dirname {})\"", quote(&parameter.value)))).collect();
        action.line = Line::new(splice(&action.line.text, edits));
    }
}

/// The other values, and the start state changed to match them.
fn variation(bench: &mut Harness, values: BTreeMap<String, String>) -> Result<Variation> {
    let mut variation = Variation {
        name: CASE.to_owned(),
        about: "another value for each flag, with awkward file names".to_owned(),
        ..Variation::default()
    };
    let mut setup = Vec::new();
    for parameter in bench.task.parameters.clone() {
        let Some(other) = values.get(&parameter.value) else { continue };
        if let (Some(old), Some(new)) = (parameter.value.strip_prefix("~/"), other.strip_prefix("~/")) {
            let after = bench.lab.suite.home.get(&RelPath::new(old)?).cloned();
            variation.home.push(Change { path: RelPath::new(new)?, before: None, after });
            continue;
        }
        for (path, text) in values::holders(&parameter, bench)?.into_iter().filter(|_| !parameter.kind.is_path()) {
            let text = variation.files.get(&path).map_or(text, |earlier| String::from_utf8_lossy(earlier).into_owned());
            variation.files.insert(path, parameter.replaced_in(&text, other).into_bytes());
        }
        let named = bench.task.actions.iter().flat_map(|action| bench.task.inputs_of(action, bench.lab.recording));
        let paths: std::collections::BTreeSet<RelPath> =
            if parameter.kind.is_path() { [RelPath::new(&parameter.value)?].into() } else { named.collect() };
        for path in paths.iter().filter(|path| bench.lab.start().contains_key(path)) {
            let new = moved(path, &parameter, other);
            setup.extend((new != *path).then(|| format!("mv {} {}", path_word(path), path_word(&new))));
        }
    }
    setup.splice(0..0, bench.task.commit(&variation.files, bench.lab.start()));
    variation.setup = Some(setup.join("\n")).filter(|setup| !setup.is_empty());
    Ok(Variation { values, ..variation })
}

/// Whether the recorded outcome comes out with the paths renamed and renamed back. A program that finds a file by
/// itself, as make does, may otherwise fail in silence, and the same in both forms.
fn paths_are_all_found(bench: &Harness, variation: &Variation) -> Result<bool> {
    let (task, lab) = (&*bench.task, &*bench.lab);
    let paths: Vec<(&Parameter, &String)> = task
        .parameters
        .iter()
        .filter(|parameter| parameter.kind.is_path())
        .filter_map(|parameter| Some((parameter, variation.values.get(&parameter.value)?)))
        .collect();
    if paths.is_empty() {
        return Ok(true);
    }
    let renaming = |back: bool| {
        let moves =
            paths.iter().filter(|(parameter, _)| !parameter.value.starts_with('~')).map(|(parameter, other)| {
                let names = [quote(&format!("./{}", parameter.value)), quote(&format!("./{other}"))];
                let (from, to) = (&names[usize::from(back)], &names[usize::from(!back)]);
                format!("\n[ ! -e {from} ] || mv -T {from} {to}")
            });
        Action { line: Line::new(format!("cd \"$work_dir\"{}", moves.collect::<String>())), ..Action::default() }
    };
    let values = paths.iter().map(|(parameter, other)| (parameter.value.clone(), (*other).clone())).collect();
    let actions = [vec![renaming(false)], with_values(task, &values), vec![renaming(true)]].concat();
    let mut home = lab.suite.home.clone();
    snapshot::apply(&mut home, &variation.home);
    home.retain(|path, _| paths.iter().all(|(parameter, _)| parameter.value != format!("~/{path}")));
    let trial = lab.run(&actions, &Conditions { home: Some(home), ..Conditions::default() })?;
    let names: Vec<String> = paths
        .iter()
        .map(|(parameter, other)| {
            as_the_script_has_it(parameter, other).rsplit('/').next().unwrap_or_default().to_owned()
        })
        .collect();
    let recorded = task.changes();
    for mismatch in lab.mismatches(&trial) {
        let made = |changes: &[Change]| {
            changes
                .iter()
                .find(|change| change.path.to_string() == mismatch.path)
                .and_then(|change| change.after.clone())
                .filter(|entry| entry.size() > 0)
        };
        // A result may hold its input's name, and in a binary one that cannot be seen.
        let is_binary = match (made(&recorded), made(&trial.changes)) {
            (Some(old), Some(_)) => {
                text_of(Some(&old), lab.store())?.is_none() && !mismatch.diff.contains("\n-")
                    || mismatch.diff.contains("blake3")
            }
            _ => false,
        };
        let holds_name = mismatch
            .diff
            .lines()
            .any(|line| line.starts_with('+') && names.iter().any(|name| line.contains(name.as_str())));
        if !holds_name && !is_binary {
            return Ok(false);
        }
    }
    Ok(trial.is_clean())
}
