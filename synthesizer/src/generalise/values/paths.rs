//! The files and folders that could be flags.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use verifier::replay::Location;

use super::search::{Insistence, Search};
use crate::evidence::{in_git, parents};
use crate::lower::captured_inputs;
use crate::program::{Form, Kind, Program, Source, Value};
use crate::shell::{Edge, is_wide, quote};
use crate::table::Trait;

/// With more files of one kind than this, the files are the task's own structure and not its arguments.
const MOST: usize = 5;

pub(super) fn find(search: &mut Search) {
    let (facts, program) = (search.facts, search.program.clone());
    let mut paths: Vec<Location> = Vec::new();
    for step in program
        .steps
        .iter()
        .filter(|step| step.evidence.cwd == program.roots.first_folder)
    {
        let is_glob = |at: &Location| at.path().to_string_lossy().contains(['*', '?']);
        let mut named: Vec<Location> = step
            .evidence
            .named
            .iter()
            .filter_map(|at| {
                if is_glob(at) {
                    parents(at).next()
                } else {
                    Some(at.clone())
                }
            })
            .collect();
        named.retain(|at| {
            facts.example.at_start(at).is_some() && !step.evidence.overwrites.contains(at)
        });
        named.sort_by_key(|at| {
            step.line()
                .text
                .find(&*at.path().file_name().unwrap_or_default().to_string_lossy())
        });
        paths.extend(named);
    }
    paths.extend(program.outputs());
    // Files that share a folder move with it, unless the goal tells them apart.
    let is_shared = |folder: &Location| {
        let inside: BTreeSet<&Location> = paths
            .iter()
            .filter(|at| parents(at).next().as_ref() == Some(folder))
            .collect();
        let in_goal = |at: &&Location| {
            at.path()
                .file_name()
                .is_some_and(|name| program.goal.contains(&*name.to_string_lossy()))
        };
        let kinds: BTreeSet<bool> = inside
            .iter()
            .map(|at| facts.example.at_start(at).is_some())
            .collect();
        inside.len() > 1
            && kinds.len() == 1
            && !inside.iter().any(in_goal)
            && matches!(folder, Location::Workspace(_))
    };
    let folders: Vec<Location> = paths
        .iter()
        .filter_map(|at| parents(at).next())
        .filter(is_shared)
        .collect();
    paths.extend(folders);
    let mut seen = BTreeSet::new();
    paths.retain(|at| seen.insert(at.clone()));

    let (changes, captured) = (program.changes(), captured_inputs(facts.recording));
    // Under another name, a tracked file would be committed as another file.
    let is_committed =
        |at: &Location| program.changes_git() && matches!(at, Location::Workspace(_));
    let is_hidden = |at: &Location| {
        in_git(at.path())
            || at.path().iter().any(|name| {
                name.as_encoded_bytes().starts_with(b".")
                    || program
                        .needs
                        .dependency_folders
                        .contains(&*name.to_string_lossy())
            })
    };
    let is_own_setting = |at: &Location| {
        matches!(at, Location::Home(_)) && changes.iter().any(|change| change.at.is_within(at))
    };
    let is_free = |at: &&Location| {
        captured.contains_key(at)
            || !is_committed(at)
                && !is_hidden(at)
                && !is_own_setting(at)
                && !parents(at).any(|above| paths.contains(&above))
    };
    let mut found: Vec<(Kind, &Location)> = paths
        .iter()
        .filter(is_free)
        .filter_map(|at| Some((classify(search, at)?, at)))
        .collect();
    found.sort_by_key(|(kind, _)| *kind);
    let count = |kind: Kind| found.iter().filter(|(other, _)| *other == kind).count();
    for (kind, at) in found
        .iter()
        .filter(|(kind, at)| count(*kind) <= MOST || matches!(at, Location::Home(_)))
    {
        add(
            search,
            at,
            *kind,
            count(*kind) > 1,
            if captured.contains_key(at) {
                Insistence::Necessary
            } else {
                Insistence::Guessed
            },
        );
    }
    asked(search, &facts.plan.parameters);
    follow_inputs(&mut search.program);
    for value in search
        .program
        .values
        .clone()
        .iter()
        .filter(|value| !value.is_chosen() && value.kind.is_path())
    {
        // The input's proof covers it, and so must not give it another name as well.
        search
            .candidate(&value.name)
            .into_iter()
            .for_each(|candidate| candidate.is_chosen = false);
    }
}

pub(super) fn asked(search: &mut Search, asked: &BTreeMap<String, String>) {
    for (text, flag) in asked.iter().filter(|(_, flag)| !flag.is_empty()) {
        let at = search
            .program
            .roots
            .resolve(text, &search.program.roots.first_folder);
        let name = classify(search, &at)
            .filter(|_| search.program.value_for(&at).is_none())
            .and_then(|kind| add(search, &at, kind, false, Insistence::Asked));
        name.into_iter()
            .for_each(|name| super::names::give(&mut search.program, &name, flag));
    }
}

/// What `at` is to the task. None for a program that it runs.
fn classify(search: &Search, at: &Location) -> Option<Kind> {
    let program = &search.program;
    let runs_it = program.steps.iter().any(|step| {
        step.known()
            .filter_map(|known| {
                program
                    .roots
                    .resolve_word(known.program_file()?, &step.evidence.cwd)
            })
            .any(|file| file.is_within(at))
    });
    let changes = program.changes();
    let (before, after) = (
        search.facts.example.at_start(at),
        changes
            .iter()
            .find(|change| change.at == *at)
            .and_then(|change| change.after.as_ref()),
    );
    let first = program
        .steps
        .iter()
        .find(|step| step.evidence.named.contains(at));
    let is_overwritten = first.is_some_and(|step| {
        step.evidence.overwrites.contains(at) || step.effects.replaced.contains(at)
    });
    let receives = changes
        .iter()
        .any(|change| change.creates() && change.at.is_within(at));
    let is_read = program.steps.iter().any(|step| {
        step.effects
            .read
            .iter()
            .any(|read| read.is_within(at) && search.facts.example.at_start(read).is_some())
    });
    let is_cleared =
        first.is_some_and(|step| step.has(Trait::Removes) && step.evidence.targets.contains(at));
    Some(match (before, after) {
        // A flag would let a slip of the caller's delete any folder.
        _ if runs_it || is_cleared && before.or(after).is_some_and(|entry| entry.is_dir()) => {
            return None;
        }
        (Some(entry), _) if entry.is_dir() && receives && !is_read => Kind::OutputFolder,
        (Some(entry), _) if entry.is_dir() => Kind::InputFolder,
        (Some(_), Some(_)) if !is_overwritten => Kind::EditedFile,
        (Some(entry), None) if entry.is_file() && !is_overwritten => Kind::InputFile,
        (None, Some(entry)) if entry.is_dir() => Kind::OutputFolder,
        (_, Some(entry)) if entry.is_file() => Kind::OutputFile,
        _ => return None,
    })
}

fn add(
    search: &mut Search,
    at: &Location,
    kind: Kind,
    has_company: bool,
    insistence: Insistence,
) -> Option<String> {
    let text = search.program.roots.spell(at);
    // A file that is named after another value changes with that value, and needs no flag of its own.
    if !search.program.word(at).holes.is_empty() && insistence < Insistence::Asked {
        return None;
    }
    if kind.is_output() {
        make_its_folder(&mut search.program, &text, at);
    }
    let is_here = |place: &super::search::Place| {
        let is_word = kind.edge() == Edge::Folder
            && !text.contains('/')
            && (place.is_prose || !place.before.is_empty() && !place.before.ends_with('='));
        let step = search
            .program
            .steps
            .iter()
            .find(|step| step.id == place.step);
        step.is_some_and(|step| {
            (step.evidence.cwd == search.program.roots.first_folder || text.starts_with('~'))
                && (!is_word || step.line().text[place.range.end..].starts_with('/'))
        })
    };
    let places: Vec<_> = search
        .places(&text, kind.edge())
        .into_iter()
        .filter(is_here)
        .collect();
    let usual = match kind {
        Kind::InputFile => "--input",
        Kind::InputFolder => "--input-dir",
        Kind::EditedFile => "--file",
        Kind::OutputFile => "--output",
        _ => "--output-dir",
    };
    let stem = Path::new(&text)
        .file_stem()
        .and_then(|stem| skill::name::slug(&stem.to_string_lossy()));
    let own = stem
        .filter(|stem| has_company && stem.len() > 1)
        .map(|stem| {
            format!(
                "--{stem}-{}",
                if kind.noun() == "file" { "file" } else { "dir" }
            )
        });
    let default = (insistence != Insistence::Necessary).then(|| text.clone());
    let value = Value {
        kind,
        recorded: text,
        location: Some(at.clone()),
        source: Source::Chosen { default },
        ..Value::default()
    };
    search.add(
        value,
        &own.into_iter()
            .chain([usual.to_owned()])
            .collect::<Vec<_>>(),
        &places,
        insistence,
    )
}

/// `mkdir -p reports` is there for `reports/totals.txt`, and so must follow that file.
fn make_its_folder(program: &mut Program, output: &str, at: &Location) {
    let Some(folder) = parents(at).next() else {
        return;
    };
    let is_alone = program.changes().iter().all(|change| {
        !change.at.is_within(&folder) || change.at.is_within(at) || change.at == folder
    });
    let (roots, spelled) = (program.roots.clone(), program.roots.spell(&folder));
    for step in program
        .steps
        .iter_mut()
        .filter(|step| is_alone && step.evidence.cwd == roots.first_folder)
    {
        let makers = step.known().filter(|known| {
            known.call.arguments().iter().any(|word| word.text == "-p")
                && known.rule.role == crate::table::Role::Local
                && !known.has(Trait::Copies)
        });
        let words: Vec<_> = makers
            .flat_map(|known| {
                known
                    .written()
                    .into_iter()
                    .filter(|word| {
                        word.value().map(|text| text.trim_end_matches('/')) == Some(&spelled)
                    })
                    .map(|word| word.range.clone())
                    .collect::<Vec<_>>()
            })
            .collect();
        step.command.splice(
            words
                .into_iter()
                .map(|range| (range, format!("\"$(dirname {})\"", quote(output))))
                .collect(),
        );
    }
}

/// An output whose name shares a part with an input's follows that input.
fn follow_inputs(program: &mut Program) {
    let inputs: Vec<(String, String)> = program
        .values
        .iter()
        .filter(|value| value.kind == Kind::InputFile)
        .map(|value| (value.name.clone(), value.recorded.clone()))
        .collect();
    let mut followers = Vec::new();
    for output in program
        .values
        .iter_mut()
        .filter(|value| value.kind == Kind::OutputFile)
    {
        let forms: Vec<_> = inputs
            .iter()
            .filter_map(|(name, input)| Some((name.clone(), shared_name(input, &output.recorded)?)))
            .collect();
        if let [(of, form)] = &forms[..] {
            output.source = Source::Form {
                of: of.clone(),
                form: form.clone(),
            };
            followers.push((output.name.clone(), form.of("")));
        }
    }
    // `--feb-ranked-file` would be a poor name for the output of `mar.csv`.
    for (name, rest) in followers {
        let is_after_its_file = program
            .value(&name)
            .and_then(|value| value.flag.as_ref())
            .is_some_and(|flag| flag.ends_with("-file"));
        let flags = Path::new(&rest)
            .file_stem()
            .and_then(|stem| skill::name::slug(&stem.to_string_lossy()))
            .map(|stem| format!("--{stem}-file"));
        let flag = super::names::free_flag(program, flags.iter().chain([&"--output".to_owned()]));
        if is_after_its_file {
            super::names::give(program, &name, &flag);
        }
    }
}

/// How `output` is named after `input`, by the longest run of whole words that their names share.
fn shared_name(input: &str, output: &str) -> Option<Form> {
    let name = input.rsplit('/').next()?;
    let (stem, own_start) = (
        name.rsplit_once('.').map_or(name, |(stem, _)| stem),
        output.rfind('/').map_or(0, |at| at + 1),
    );
    let own_end = output[own_start..]
        .rfind('.')
        .map_or(output.len(), |at| own_start + at);
    let is_cut = |at: &usize| {
        *at == 0
            || *at == stem.len()
            || stem[..*at].ends_with(|c: char| !c.is_alphanumeric() || is_wide(c))
            || stem[*at..].starts_with(|c: char| !c.is_alphanumeric() || is_wide(c))
    };
    let cuts: Vec<usize> = stem
        .char_indices()
        .map(|(at, _)| at)
        .chain([stem.len()])
        .filter(is_cut)
        .collect();
    let runs = cuts.iter().flat_map(|&start| {
        cuts.iter()
            .filter(move |&&end| end > start)
            .map(move |&end| start..end)
    });
    let is_word = |run: &str| {
        run.chars().count() > 1
            && run.starts_with(char::is_alphanumeric)
            && run.ends_with(char::is_alphanumeric)
    };
    let shared = runs
        .filter(|run| is_word(&stem[run.clone()]))
        .filter_map(|run| {
            Some((
                Edge::Word
                    .matches(&output[own_start..own_end], &stem[run.clone()])
                    .next()?,
                run,
            ))
        });
    let (ours, theirs) = shared.max_by_key(|(_, run)| run.len())?;
    Some(Form::Renamed {
        old_start: name[..theirs.start].to_owned(),
        old_end: name[theirs.end..].to_owned(),
        start: output[..own_start + ours.start].to_owned(),
        end: output[own_start + ours.end..].to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::shared_name;

    #[test]
    fn an_output_follows_the_part_of_its_name_that_an_input_has() {
        let follows = |input, output, next| shared_name(input, output).map(|form| form.of(next));
        assert_eq!(
            follows("十一月订单.csv", "十一月汇总.csv", "in/十二月订单.csv").as_deref(),
            Some("十二月汇总.csv")
        );
        assert_eq!(
            follows("nov-orders.csv", "out/totals-nov.txt", "dec-orders.csv").as_deref(),
            Some("out/totals-dec.txt")
        );
        assert_eq!(
            follows("guide.md", "guide.html", "faq.txt").as_deref(),
            Some("faq.html")
        );
        assert_eq!(follows("names.txt", "named.txt", "x"), None);
    }
}
