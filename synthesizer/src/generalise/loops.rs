//! One command that was repeated over every file of a kind becomes a loop.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use snapshot::RelPath;

use super::Harness;
use crate::Result;
use crate::action::{Action, Line};
use crate::lab::Conditions;
use crate::programs::Role;
use crate::shell::{Edge, Insert, quote, replace, sites};
use crate::task::Variation;

/// Two files may well be all there are by chance, so they make a loop only if the goal says so.
const REPEATS: usize = 3;
/// Sorts after the names that people give, and has a space in it.
const ADDED: &str = "zz added";

static SAYS_ALL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)\b(all|each|every)\b|每|所有|全部").expect("the pattern is valid"));

/// The files of one folder with one ending, and a command with variables where it named one of them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    folder: Option<RelPath>,
    ending: String,
    body: String,
}

/// Actions that fit one pattern: the position of each, and the file that it names.
type Members = Vec<(usize, RelPath)>;

pub(super) fn roll(bench: &mut Harness) -> Result<()> {
    let variables = ["file", "name", "stem"].map(|name| bench.free_name(name));
    let mut tried = BTreeSet::new();
    while let Some((pattern, members)) =
        repeats(bench, &variables).into_iter().find(|(pattern, _)| !tried.contains(&pattern.body))
    {
        tried.insert(pattern.body.clone());
        let id = format!("loop:{}", bench.task.actions[members[0].0].first_step());
        if bench.allows(&id) {
            attempt(bench, id, &pattern, &members, &variables)?;
        }
    }
    Ok(())
}

/// `action`'s line with the path, the name and the stem of `file` replaced.
fn over(action: &Action, file: &RelPath, inserts: [Insert; 3], bench: &Harness) -> Line {
    let path = file.as_path();
    let values =
        [path.as_os_str(), file.name(), path.file_stem().unwrap_or_default()].map(|text| text.to_string_lossy());
    let mut line = action.line.clone();
    for ((value, edge), insert) in values.iter().zip([Edge::File, Edge::Stem, Edge::Stem]).zip(inserts) {
        let mut found = sites(&line.text, &line.parsed, value, edge);
        // A short stem turns up by chance, so it counts only in a path that the action changed.
        let is_changed = |site: &crate::shell::Site| {
            action.resolve(site.word, bench.lab.recording).is_some_and(|path| {
                action.changes.iter().any(|change| bench.lab.recording.workspace.join(change.path.as_path()) == path)
            })
        };
        found.retain(|site| {
            edge == Edge::File || is_changed(site) || value.len() > 3 && !site.word.text.contains(ADDED)
        });
        line = Line::new(replace(&line.text, &found, insert));
    }
    line
}

/// Each pattern whose actions cover all files of their kind.
fn repeats(bench: &Harness, variables: &[String; 3]) -> Vec<(Pattern, Members)> {
    let recording = bench.lab.recording;
    let mut tree = bench.lab.start().clone();
    let mut found: BTreeMap<Pattern, (Members, BTreeSet<RelPath>)> = BTreeMap::new();
    for (at, action) in bench.task.actions.iter().enumerate() {
        let fits = action.cwd == recording.workspace
            && !action.is_stood_in()
            && !action.line.parsed.compound
            && !action.line.text.contains('\n');
        let named = action.named.iter().filter(|_| {
            fits && action.role != Role::Editor && !action.answer && action.accepts(action.exit.unwrap_or(0))
        });
        let files = named.filter_map(|path| RelPath::new(path.strip_prefix(&recording.workspace).ok()?).ok());
        for file in files.filter(|file| tree.get(file).is_some_and(|entry| entry.is_file())) {
            let Some(ending) = file.as_path().extension().and_then(|ending| ending.to_str()) else { continue };
            let body = over(action, &file, [0, 1, 2].map(|at| Insert::Variable(&variables[at])), bench).text;
            let pattern = Pattern { folder: file.parent(), ending: ending.to_owned(), body };
            let is_kin = |other: &&RelPath| {
                other.parent() == file.parent()
                    && other.as_path().extension() == file.as_path().extension()
                    && !other.name().as_encoded_bytes().starts_with(b".")
            };
            let (members, _) = found.entry(pattern).or_insert_with(|| {
                // Files that later steps make count too, unless the command itself makes them.
                let later = bench.task.actions[at..]
                    .iter()
                    .filter(|later| later.line.key() != action.line.key())
                    .flat_map(|later| &later.changes);
                let later = later.filter(|change| {
                    change.before.is_none()
                        && file.parent().is_some_and(|folder| !bench.lab.start().contains_key(&folder))
                });
                (Vec::new(), tree.keys().chain(later.map(|change| &change.path)).filter(is_kin).cloned().collect())
            });
            members.push((at, file));
        }
        snapshot::apply(&mut tree, &action.changes);
    }
    let enough = if SAYS_ALL.is_match(&bench.task.goal) { 2 } else { REPEATS };
    let covers = |(members, kin): &(Members, BTreeSet<RelPath>)| {
        members.len() >= enough
            && members.len() == kin.len()
            && members.iter().map(|(_, file)| file.clone()).collect::<BTreeSet<_>>() == *kin
    };
    let mut whole: Vec<_> = found
        .into_iter()
        .filter(|(_, group)| covers(group))
        .map(|(pattern, (members, _))| (pattern, members))
        .collect();
    whole.sort_by_key(|(_, members)| members[0].0);
    whole
}

fn attempt(
    bench: &mut Harness,
    id: String,
    pattern: &Pattern,
    members: &[(usize, RelPath)],
    variables: &[String; 3],
) -> Result<()> {
    let (actions, [file, name, stem]) = (&bench.task.actions, variables);
    let (first, (last, sample)) = (members[0].0, &members[members.len() - 1]);
    let folder = pattern.folder.as_ref().map_or(String::new(), |folder| format!("{folder}/"));
    let glob =
        format!("{}*.{}", if folder.is_empty() { "./".to_owned() } else { quote(&folder) }, quote(&pattern.ending));
    let uses = Line::new(&pattern.body).parsed.uses;
    let lines = [
        (uses.contains(name) || uses.contains(stem)).then(|| format!("{name}=${{{file}##*/}}")),
        uses.contains(stem).then(|| format!("{stem}=${{{name}%.*}}")),
        Some(format!(
            "{}{} || return",
            pattern.body,
            actions[first].quiet_status().map_or(String::new(), |status| format!(" || [ $? -eq {status} ]"))
        )),
    ];
    let body: String = lines.into_iter().flatten().map(|line| format!("  {line}\n")).collect();
    let each = || members.iter().map(|(at, _)| &actions[*at]);
    let rolled = Action {
        steps: each().flat_map(|action| action.steps.clone()).collect(),
        line: Line::new(format!("for {file} in {glob}; do\n{body}done")),
        exit: Some(0),
        duration: each().map(|action| action.duration).sum(),
        changes: snapshot::net(each().flat_map(|action| &action.changes)),
        // Only what every round names is named by the loop.
        named: each().map(|action| action.named.clone()).reduce(|a, b| &a & &b).unwrap_or_default(),
        overwrites: BTreeSet::new(),
        ..actions[first].clone()
    };
    let others =
        actions.iter().enumerate().filter(|(at, _)| *at == first || members.iter().all(|(member, _)| member != at));
    let looped: Vec<Action> =
        others.map(|(at, action)| if at == first { rolled.clone() } else { action.clone() }).collect();

    // The proof: with one more file, the loop does what typing the command once more does.
    let added = RelPath::new(format!("{folder}{ADDED}.{}", pattern.ending))?;
    let made = actions
        .iter()
        .flat_map(|action| &action.changes)
        .find(|change| change.path == *sample)
        .and_then(|change| change.after.as_ref());
    let Some(hash) = bench.lab.start().get(sample).or(made).and_then(|entry| entry.hash()) else { return Ok(()) };
    let variation = Variation {
        name: "one-more-file".to_owned(),
        about: format!("one more file like {sample}"),
        files: [(added.clone(), bench.lab.store().read(hash)?)].into(),
        ..Variation::default()
    };
    let spelled = [
        if folder.is_empty() { format!("./{added}") } else { added.to_string() },
        added.name().to_string_lossy().into_owned(),
        ADDED.to_owned(),
    ];
    let once_more = over(&actions[*last], sample, [0, 1, 2].map(|at| Insert::Value(&spelled[at])), bench);
    let mut typed = actions.clone();
    typed.insert(last + 1, Action { line: once_more, ..actions[*last].clone() });
    let conditions =
        Conditions { before: variation.case().prepare(&bench.lab.stage, &bench.lab.suite)?, ..Conditions::default() };
    let (reference, trial) = (bench.lab.run(&typed, &conditions)?, bench.lab.run(&looped, &conditions)?);
    let agrees = reference.is_clean()
        && trial.is_clean()
        && bench.lab.expect(&reference, &typed, &conditions)?.compare(&trial.observed).is_empty();
    let is_input = bench.lab.start().contains_key(sample);
    if agrees && bench.take(looped)? {
        bench.record(
            id,
            format!("{} commands became a loop over {folder}*.{}", members.len(), pattern.ending),
            "with a file added, it does what one more such command does",
        );
        if is_input {
            bench.task.variations.push(variation);
        }
    }
    Ok(())
}
