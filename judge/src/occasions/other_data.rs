//! Other data in the files that the steps read, and in the answers of services. The recorded commands say what is right.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex};

use pruner::Step;
use pruner::evidence::{in_workspace, parents, text_of, workspace_path};
use pruner::table::{Role, Setting, setting};
use regex::Regex;
use snapshot::{Entry, RelPath};
use verifier::replay::Location;

use crate::Result;
use crate::data::{Generator, fewer};
use crate::edits::{Edit, Writer};
use crate::facts::{Facts, has_ending, is_code, read_by, reads_git};
use crate::forms::Kind;
use crate::fresh::stem_of;
use crate::occasion::{Occasion, Tried};
use crate::runs::Judge;

const MOST_FILES: usize = 3;
const MOST_FOLDERS: usize = 2;
const MOST_AUTHORS_CASES: usize = 8;
const MOST_LIMITS: usize = 2;
const NANOSECONDS_A_DAY: i64 = 86_400_000_000_000;
/// A made-up line would only break these.
const SETTINGS: [&str; 11] = [
    "cfg", "conf", "env", "html", "ini", "lock", "svg", "toml", "xml", "yaml", "yml",
];

static COMPARED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:[<>]=?|-[gl][et]) *([0-9]{1,12})\b").expect("a valid pattern")
});

pub(super) fn tries(judge: &Judge) -> Result<Vec<Tried>> {
    let facts = judge.facts;
    let generator = Mutex::new(Generator {
        random: judge.random(200),
        limits: limits(facts),
        keeps_order: !facts.sorts(),
    });
    let more = |text: &str| generator.lock().ok()?.more(text);
    let files = data_files(facts);
    let mut tried = Vec::new();
    let mut add = |occasions: Vec<Option<Occasion>>| -> Result<()> {
        // Each is a plainer form of the one before, for when the recorded commands cannot take that.
        let mut occasions = occasions.into_iter().flatten().peekable();
        while let Some(occasion) = occasions.next().filter(|_| judge.has_time()) {
            let typed = judge.typed(&occasion)?;
            if typed.fault().is_none() && typed.failures.is_empty() || occasions.peek().is_none() {
                tried.push(judge.compare(&occasion, &typed)?);
                break;
            }
        }
        Ok(())
    };
    let rows = |name, files: &[Location], change: &dyn Fn(&str) -> Option<String>| {
        with_rows(judge, name, files, change)
    };
    let first = files.first().filter(|_| files.len() > 1).cloned();
    let only_first = first
        .map(|file| rows("more-rows", &[file], &more))
        .transpose()?;
    add(vec![
        rows("more-rows", &files, &more)?,
        only_first.flatten(),
    ])?;
    let with_fewer = rows("fewer-rows", &files[..files.len().min(1)], &fewer)?;
    add(vec![with_fewer.map(Occasion::passing)])?;
    add(vec![
        with_files(judge, " (new)")?,
        with_files(judge, "-new")?,
    ])?;
    for occasion in with_authors_files(judge)? {
        add(vec![Some(occasion)])?;
    }
    if let Some(occasion) = with_old_results(judge)? {
        tried.push(judge.expect(&occasion.passing(), &[])?);
    }
    Ok(tried)
}

fn working_steps<'a>(facts: &'a Facts) -> impl Iterator<Item = &'a Step> + Clone {
    let steps = facts.program.steps.iter();
    steps.filter(|step| step.role != Role::Editor && step.role != Role::Check && !step.is_mocked())
}

/// The files that the result is made from, those that an input names first.
fn data_files(facts: &Facts) -> Vec<Location> {
    let steps = working_steps(facts).filter(|step| !step.is_check());
    let is_data = |path: &RelPath| {
        let is_run = |step: &Step| step.effects.programs.contains(&in_workspace(path));
        let is_setting = has_ending(path, &SETTINGS)
            || path
                .to_string()
                .split('/')
                .any(|name| name.starts_with('.') || name == "Makefile");
        // A list that only gains an input is tried next time.
        let is_edited = |edit: &Edit| {
            let gains_input = edit.hunks.len() == 1
                && edit
                    .additions()
                    .flat_map(|hunk| &hunk.new)
                    .any(|line| facts.given().any(|it| it.is_in(line)));
            edit.path == *path
                && (edit.is_in_place() || gains_input || edit.writer != Writer::Command)
        };
        facts
            .texts
            .get(path)
            .is_some_and(|text| !text.starts_with("#!") && text.contains(['\n', ',', ' ']))
            && !(is_code(path) || is_setting || facts.edits.iter().any(is_edited))
            && !facts.program.steps.iter().any(is_run)
    };
    let read: BTreeSet<RelPath> = steps.clone().flat_map(read_by).filter(is_data).collect();
    let places: Vec<Location> = facts
        .given()
        .filter_map(|input| facts.place_of(input))
        .collect();
    let in_home = places
        .iter()
        .filter(|at| matches!(at, Location::Home(_)))
        .cloned();
    let mut files: Vec<Location> = read.iter().map(in_workspace).chain(in_home).collect();
    files.sort_by_cached_key(|at| {
        let is_named = steps.clone().any(|step| step.evidence.named.contains(at));
        (
            !places.contains(at),
            !is_named,
            u64::MAX - facts.example.at_start(at).map_or(0, Entry::size),
        )
    });
    files.truncate(MOST_FILES);
    files
}

fn limits(facts: &Facts) -> Vec<u64> {
    let numbers = facts.given().filter(|input| input.kind == Kind::Number);
    let compared = COMPARED
        .captures_iter(&facts.typed)
        .map(|found| found.extract::<1>().1[0]);
    let all = compared.chain(numbers.map(|input| input.recorded.as_str()));
    let limits: BTreeSet<u64> = all
        .flat_map(str::parse)
        .filter(|&limit| limit > 1)
        .collect();
    limits.into_iter().rev().take(MOST_LIMITS).collect()
}

fn with_rows(
    judge: &Judge,
    name: &str,
    files: &[Location],
    change: &dyn Fn(&str) -> Option<String>,
) -> Result<Option<Occasion>> {
    let Facts {
        example,
        replayer,
        program,
        ..
    } = judge.facts;
    let (mut state, mut home) = (judge.state(), example.suite.home.clone());
    let mut changed = Vec::new();
    for file in files {
        let Some(text) =
            text_of(example.at_start(file), example.store())?.and_then(|text| change(&text))
        else {
            continue;
        };
        match workspace_path(file) {
            Some(path) => state.write(&path, &text, &path)?,
            None => drop(home.insert(
                RelPath::new(file.path())?,
                example.store().file(text.as_bytes(), 0o644)?,
            )),
        }
        changed.push(program.roots.spell(file));
    }
    // Only a list has rows. Any other answer may say what to call next.
    let recorded = replayer.cassette(program);
    let is_list = |text: &str| {
        text.trim_start().starts_with('[') || text.lines().count() > 2 && !text.contains(['{', '<'])
    };
    let answered = |text: &str| {
        change(text)
            .filter(|_| is_list(text))
            .unwrap_or_else(|| text.to_owned())
    };
    let cassette =
        Some(recorded.reworded(str::to_owned, answered, example.store())?).filter(|own| {
            *own != recorded && recorded.calls.iter().filter(|call| !call.changes).count() == 1
        });
    changed.extend(cassette.iter().map(|_| "the service's answer".to_owned()));

    let about = format!(
        "there are {} in {}",
        name.replace('-', " "),
        changed.join(", ")
    );
    let mut occasion = Occasion::new(name, "with other data", about);
    state.begin(&mut occasion.case)?;
    occasion.case.home = Some(home).filter(|home| *home != example.suite.home);
    occasion.case.cassette = cassette;
    Ok((!changed.is_empty()).then_some(occasion))
}

/// Where a step takes whatever files a folder holds: a copy of one of them, and copies around each limit of age.
fn with_files(judge: &Judge, mark: &str) -> Result<Option<Occasion>> {
    let facts = judge.facts;
    let (mut state, mut folders, mut added) = (judge.state(), BTreeSet::new(), Vec::new());
    for step in working_steps(facts).filter(|step| !reads_git(step)) {
        let Some(sample) = sample(step, facts)
            .filter(|it| folders.len() < MOST_FOLDERS && folders.insert(it.parent()))
        else {
            continue;
        };
        let Some(entry) = facts.example.start().get(&sample) else {
            continue;
        };
        // The copy begins and ends as the sample does, so that a glob for one fits the other.
        let named = |mark: &str| {
            let mut name = sample.to_string();
            name.insert_str(stem_of(&name).end, mark);
            RelPath::new(name)
        };
        let mut copies = vec![(named(mark)?, entry.clone())];
        for days in days(step) {
            let mut copy = entry.clone();
            if let Entry::File { modified, .. } = &mut copy {
                *modified = facts.now.timestamp().as_nanosecond() as i64
                    - days * NANOSECONDS_A_DAY
                    - NANOSECONDS_A_DAY / 2;
            }
            copies.push((named(&format!("-{days}-days"))?, copy));
        }
        // A program that searches by itself must choose as it did in subfolders.
        if step.line().parsed.words.iter().all(|word| !word.glob) {
            copies.push((
                RelPath::new(sample.as_path().with_file_name("more").join(sample.name()))?,
                entry.clone(),
            ));
        }
        for (path, copy) in copies {
            state.put(&path, Some(copy), &sample);
            added.push(path.to_string());
        }
    }
    let mut occasion = Occasion::new(
        "more-files",
        "with one more file",
        format!("there is also {}", added.join(", ")),
    );
    state.begin(&mut occasion.case)?;
    Ok((!added.is_empty()).then_some(occasion))
}

/// A file that `step` came upon in a folder. One that the task goes on to use is better than one that it passed over.
fn sample(step: &Step, facts: &Facts) -> Option<RelPath> {
    let is_listed = |at: &&Location| {
        let folder = parents(at).next().unwrap_or(Location::Workspace("".into()));
        let is_run =
            step.role >= Role::Unknown && workspace_path(at).is_some_and(|path| is_code(&path));
        matches!(at, Location::Workspace(_))
            && facts.example.at_start(at).is_some_and(Entry::is_file)
            && step.effects.listed.contains(&folder)
            && !step.evidence.named.contains(at)
            && !is_run
    };
    let later = facts
        .program
        .steps
        .iter()
        .filter(|other| other.id >= step.id && !reads_git(other));
    let used = later.flat_map(|other| other.effects.removed.iter().chain(&other.effects.read));
    used.chain(&step.effects.examined)
        .find(is_listed)
        .and_then(workspace_path)
}

/// Ages on both sides of each limit of age in `step`.
fn days(step: &Step) -> Vec<i64> {
    let mut days = Vec::new();
    for known in step.known() {
        for pair in known.call.arguments().windows(2) {
            let is_age = matches!(
                setting(known.call.program(), &pair[0].text),
                Some(Setting::Named("days"))
            );
            let limit = pair[1]
                .text
                .trim_start_matches(['+', '-'])
                .parse::<u16>()
                .ok();
            let limit = limit
                .filter(|&limit| is_age && limit < 10_000)
                .map(i64::from);
            days.extend(
                limit
                    .into_iter()
                    .flat_map(|limit| (limit - 1).max(0)..=limit + 1),
            );
        }
    }
    days
}

/// Each file that a step begins anew is there already, with other content.
fn with_old_results(judge: &Judge) -> Result<Option<Occasion>> {
    let facts = judge.facts;
    let begun = working_steps(facts).flat_map(|step| &step.evidence.overwrites);
    let is_result = |path: &RelPath| {
        let mut edits = facts.edits.iter();
        edits.any(|edit| edit.path == *path && edit.before.is_none() && !edit.is_helper)
            && path
                .parent()
                .is_none_or(|folder| facts.example.start().contains_key(&folder))
    };
    let mut occasion = Occasion::new(
        "old-results",
        "over an old result",
        "the results of an earlier run are there",
    );
    for path in begun.filter_map(workspace_path).filter(is_result) {
        occasion
            .case
            .files
            .insert(path, b"an old result\n".to_vec());
    }
    occasion.gives_all = true;
    occasion.case.expected = Some(judge.recorded_outcome());
    Ok((!occasion.case.files.is_empty() && !facts.program.changes_git()).then_some(occasion))
}

/// An author may bring data, as `tests/inputs/CASE/PATH`. It cannot bring the result.
fn with_authors_files(judge: &Judge) -> Result<Vec<Occasion>> {
    let mut states = BTreeMap::new();
    for (path, file) in &judge.files.0 {
        let mut names = path
            .strip_prefix("tests/inputs")
            .unwrap_or("".as_ref())
            .iter();
        let (Some(case), Ok(path)) = (names.next(), RelPath::new(names.as_path())) else {
            continue;
        };
        if !pruner::evidence::in_git(path.as_path()) {
            let entry = judge.facts.example.store().file(&file.content, 0o644)?;
            let state = states
                .entry(case.to_string_lossy())
                .or_insert_with(|| judge.state());
            state.put(&path, Some(entry), &path);
        }
    }
    let occasion = |(case, state): (std::borrow::Cow<str>, crate::state::State)| {
        let name = skill::name::slug(&format!("own-{case}")).unwrap_or_default();
        let mut occasion = Occasion::new(
            &name,
            "with its author's data",
            format!("the author's data `{case}`"),
        );
        state.begin(&mut occasion.case)?;
        Ok(occasion)
    };
    let states = states.into_iter().take(MOST_AUTHORS_CASES);
    states.map(occasion).collect()
}
