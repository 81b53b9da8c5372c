//! Values that are found in the start state, or that come from the clock.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use similar::{DiffTag, TextDiff};
use snapshot::RelPath;
use verifier::replay::Location;

use super::chosen::{choose, kind_of};
use super::search::{Insistence, Place, Search};
use super::{names, others};
use crate::Result;
use crate::evidence::{GIT_FOLDER, in_git, is_id, parents, text_of, workspace_path};
use crate::generalise::Facts;
use crate::program::{Form, Guard, Kind, Lookup, Pick, Source, StepId, Value};
use crate::shell::Edge;

const MOST_SIBLINGS: usize = 4;

/// What the script's `text_after` takes for one word.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]([0-9A-Za-z._+-]*[0-9A-Za-z])?|[A-Za-z_]\w*").expect("the pattern is valid")
});
static DIGITS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9]+").expect("the pattern is valid"));

/// One word that a step put in place of another in a file.
#[derive(Clone)]
pub(super) struct Replacement {
    step: StepId,
    file: Location,
    pub(super) old: String,
    pub(super) new: String,
    /// What stands before each in its line.
    pub(super) start: String,
    new_start: String,
}

pub(super) fn replacements(facts: &Facts) -> Result<Vec<Replacement>> {
    let mut found = Vec::new();
    for step in facts
        .program
        .steps
        .iter()
        .filter(|step| !step.is_stood_in())
    {
        for change in step
            .evidence
            .file_changes()
            .filter(|change| facts.example.at_start(&change.at).is_some())
        {
            let text = |entry: &Option<snapshot::Entry>| {
                text_of(entry.as_ref(), facts.example.store())
                    .map(|text| common::text::normalise(&text.unwrap_or_default()))
            };
            let (old, new) = (text(&change.before)?, text(&change.after)?);
            let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
            let diff = TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_slices(&old, &new);
            let replaced = diff
                .ops()
                .iter()
                .filter(|lines| lines.tag() == DiffTag::Replace);
            for (before, after) in replaced
                .flat_map(|lines| old[lines.old_range()].iter().zip(&new[lines.new_range()]))
            {
                // `v1.3.0` is a letter and a version.
                let words = |line: &'_ str| {
                    WORD.find_iter(&line.replace('v', " "))
                        .map(|word| word.range())
                        .filter(|range| {
                            line[range.clone()].starts_with(|c: char| c.is_ascii_digit())
                                || is_id(&line[range.clone()])
                        })
                        .collect::<Vec<_>>()
                };
                let (theirs, ours) = (words(before), words(after));
                let pairs = theirs.iter().zip(&ours).filter(|(a, b)| {
                    theirs.len() == ours.len() && before[(*a).clone()] != after[(*b).clone()]
                });
                found.extend(pairs.map(|(a, b)| Replacement {
                    step: step.id,
                    file: change.at.clone(),
                    old: before[a.clone()].to_owned(),
                    new: after[b.clone()].to_owned(),
                    start: before[..a.start].to_owned(),
                    new_start: after[..b.start].to_owned(),
                }));
            }
        }
    }
    Ok(found)
}

/// What a new value takes the place of is looked up. A part of a version follows the version.
pub(super) fn replaced(search: &mut Search) {
    let all = search.replacements.clone();
    let is_new = |value: &Value| {
        matches!(
            value.source,
            Source::Chosen { .. } | Source::Printed { .. } | Source::Clock { .. }
        )
    };
    let mut old_of: BTreeMap<String, String> = BTreeMap::new();
    for one in &all {
        let Some(new) = search
            .program
            .values
            .iter()
            .find(|value| is_new(value) && value.recorded == one.new)
            .cloned()
        else {
            continue;
        };
        let edge = if new.kind == Kind::Version {
            Edge::Version
        } else {
            Edge::Number
        };
        let places = if one.old.len() > 2 {
            search.places(&one.old, edge)
        } else {
            places_of(search, one, &one.old, &one.start)
        };
        let lookup = Lookup::InFile {
            file: one.file.clone(),
            pick: Pick::After(one.start.clone()),
        };
        let value = Value {
            kind: new.kind,
            recorded: one.old.clone(),
            source: Source::Found(lookup),
            ..Value::default()
        };
        let flag = format!(
            "--old-{}",
            new.flag
                .as_deref()
                .unwrap_or_default()
                .trim_start_matches('-')
                .trim_start_matches("new-")
        );
        let Some(old) = search.add(value, &[flag], &places, Insistence::Wanted) else {
            continue;
        };
        if new.kind == Kind::Version {
            let series = Form::Parts(1, 2);
            let places = search.places(&series.of(&one.old), Edge::Version);
            search.add_form(&old, series, &places);
        }
        old_of.insert(new.name, old);
    }
    let versions: Vec<Value> = search
        .program
        .values
        .iter()
        .filter(|value| value.kind == Kind::Version && value.is_chosen())
        .cloned()
        .collect();
    for version in &versions {
        let old_text = all
            .iter()
            .find(|one| one.new == version.recorded)
            .map(|one| one.old.clone());
        let (count, mut written) = (version.recorded.split(['.', '-', '+']).count(), Vec::new());
        for one in &all {
            let part = |number: usize, text: &str| Form::Parts(number, number).of(text);
            let fits = |number: &usize| {
                part(*number, &version.recorded) == one.new
                    && old_text
                        .as_ref()
                        .is_none_or(|old| part(*number, old) == one.old)
            };
            let Some(number) = (1..=count).rev().find(fits).filter(|_| count > 1) else {
                continue;
            };
            let places = places_of(search, one, &one.new, &one.new_start);
            written.extend((!places.is_empty()).then_some(number));
            search.add_form(&version.name, Form::Parts(number, number), &places);
            let places = places_of(search, one, &one.old, &one.start);
            match old_of.get(&version.name) {
                Some(old) => search.add_form(old, Form::Parts(number, number), &places),
                None => {
                    let lookup = Lookup::InFile {
                        file: one.file.clone(),
                        pick: Pick::After(one.start.clone()),
                    };
                    let value = Value {
                        kind: Kind::Number,
                        recorded: one.old.clone(),
                        source: Source::Found(lookup),
                        ..Value::default()
                    };
                    search.add(
                        value,
                        &[format!("--old-part-{number}")],
                        &places,
                        Insistence::Wanted,
                    );
                }
            }
        }
        // A file has the parts apart, and the recording shows how to write only some of them.
        let unwritten =
            (1..=count).filter(|number| !written.is_empty() && !written.contains(number));
        search
            .program
            .guards
            .extend(unwritten.map(|part| Guard::SamePart {
                new: version.name.clone(),
                old: old_of.get(&version.name).cloned(),
                part,
            }));
        if let Some(candidate) = search
            .candidate(&version.name)
            .filter(|_| !written.is_empty())
        {
            candidate.renames = vec![others::with_parts(
                &version.recorded,
                &written,
                |number, _| 730 + number as u64,
            )];
        }
    }
}

/// Where the short `text` of a replacement stands in its step: after the end of `start`, or else in its only place.
fn places_of(search: &Search, replacement: &Replacement, text: &str, start: &str) -> Vec<Place> {
    let step = search
        .program
        .steps
        .iter()
        .find(|step| step.id == replacement.step);
    let places: Vec<Place> = step
        .map(|step| search.places_in(step, text, Edge::Number))
        .unwrap_or_default()
        .into_iter()
        .filter(|place| !place.is_context)
        .collect();
    let end = &start[start.floor_char_boundary(start.len().saturating_sub(6))..];
    let after_start: Vec<Place> = places
        .iter()
        .filter(|place| place.before.ends_with(end))
        .cloned()
        .collect();
    if after_start.is_empty() && places.len() == 1 {
        places
    } else {
        after_start
    }
}

/// The number in a new file's name that is one more than its siblings' highest, and that highest number too.
pub(super) fn counters(search: &mut Search) {
    let start = search.facts.example.start();
    for change in search
        .program
        .changes()
        .iter()
        .filter(|change| change.creates() && matches!(change.at, Location::Workspace(_)))
    {
        let name = change
            .at
            .path()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        // Eight digits are a date, unless they are padded.
        let Some(digits) = DIGITS
            .find(&name)
            .filter(|digits| digits.len() < 8 || digits.as_str().starts_with('0'))
        else {
            continue;
        };
        let (lead, folder) = (
            &name[..digits.start()],
            parents(&change.at)
                .next()
                .unwrap_or(Location::Workspace("".into())),
        );
        let inside: Vec<&RelPath> = match workspace_path(&folder) {
            Some(folder) => snapshot::below(start, &folder)
                .map(|(path, _)| path)
                .collect::<Vec<_>>()
                .into_iter()
                .cloned()
                .filter_map(|path| start.get_key_value(&path).map(|(path, _)| path))
                .collect(),
            None => start.keys().collect(),
        };
        let number = |path: &&RelPath| {
            let name = path.name().to_string_lossy();
            let rest = name
                .strip_prefix(lead)
                .filter(|_| path.as_path().parent() == Some(folder.path()))?;
            DIGITS
                .find(rest)
                .filter(|digits| digits.start() == 0)?
                .as_str()
                .parse::<u64>()
                .ok()
        };
        let Some(highest) = inside
            .iter()
            .filter_map(number)
            .max()
            .filter(|highest| digits.as_str().parse() == Ok(highest + 1))
        else {
            continue;
        };
        let width = if digits.as_str().starts_with('0') {
            digits.len()
        } else {
            0
        };
        for (plus, flag) in [(1, "--number"), (0, "--last-number")] {
            let text = format!("{:0width$}", highest + u64::from(plus));
            let is_meant = |place: &Place| {
                place
                    .file
                    .as_ref()
                    .is_some_and(|file| file.is_within(&change.at))
                    && plus == 1
                    && place.before.ends_with(lead)
                    || text.len() > 2 && place.file.is_none()
            };
            let places: Vec<Place> = search
                .places(&text, Edge::Digits)
                .into_iter()
                .filter(is_meant)
                .collect();
            let lookup = Lookup::Highest {
                folder: folder.clone(),
                start: lead.to_owned(),
                width,
                plus,
            };
            let value = Value {
                kind: Kind::Number,
                recorded: text,
                source: Source::Found(lookup),
                ..Value::default()
            };
            if search
                .add(value, &[flag.to_owned()], &places, Insistence::Wanted)
                .is_none()
            {
                break;
            }
        }
    }
}

/// The repository's branches or tags at the start.
fn refs_of(search: &Search, kind: &str) -> Vec<String> {
    let (example, folder) = (search.facts.example, format!("{GIT_FOLDER}/refs/{kind}/"));
    let Ok(top) = RelPath::new(&folder) else {
        return Vec::new();
    };
    let loose = snapshot::below(example.start(), &top)
        .filter(|(_, entry)| entry.is_file())
        .filter_map(|(path, _)| Some(path.to_string().strip_prefix(&folder)?.to_owned()));
    let packed = git_file(search, "packed-refs");
    let packed = packed
        .lines()
        .filter_map(|line| Some(line.split_once(&format!(" refs/{kind}/"))?.1.to_owned()));
    loose.chain(packed).collect()
}

fn git_file(search: &Search, name: &str) -> String {
    let example = search.facts.example;
    text_of(
        example.at_start(&Location::Workspace([GIT_FOLDER, name].iter().collect())),
        example.store(),
    )
    .ok()
    .flatten()
    .unwrap_or_default()
}

pub(super) fn is_ref(search: &Search, text: &str) -> bool {
    ["heads", "tags"]
        .iter()
        .any(|kind| refs_of(search, kind).iter().any(|name| name == text))
}

/// The branches, tags and commits that the steps name. Each is tried with a sibling of its kind.
pub(super) fn refs(search: &mut Search) -> Result<()> {
    let uses_git: Vec<StepId> = search
        .program
        .steps
        .iter()
        .filter(|step| {
            step.effects.read.iter().any(|at| in_git(at.path()))
                || step.key().is_some_and(|key| key.starts_with("git "))
        })
        .map(|step| step.id)
        .collect();
    let is_argument = |place: &Place| {
        uses_git.contains(&place.step)
            && !place.is_prose
            && place.file.is_none()
            && (place.before.is_empty() || place.before.ends_with(['.', '/', ':']))
    };
    let current = git_file(search, "HEAD")
        .trim()
        .rsplit_once("refs/heads/")
        .map(|(_, name)| name.to_owned());
    let (branches, tags) = (refs_of(search, "heads"), refs_of(search, "tags"));
    let makes_tag = search
        .program
        .steps
        .iter()
        .flat_map(|step| &step.evidence.changes)
        .any(|change| {
            change.creates()
                && change
                    .at
                    .path()
                    .starts_with(format!("{GIT_FOLDER}/refs/tags"))
        });
    for (names, flag) in [(&tags, "--tag"), (&branches, "--branch")] {
        let mut longest_first: Vec<&String> = names
            .iter()
            .filter(|name| {
                search
                    .program
                    .steps
                    .iter()
                    .any(|step| step.line().text.contains(*name))
            })
            .collect();
        longest_first.sort_by_key(|name| std::cmp::Reverse(name.len()));
        for name in longest_first {
            let ends_there = |place: &Place| {
                search.program.steps.iter().any(|step| {
                    step.id == place.step
                        && !step.line().text[place.range.end..].starts_with(['-', '_'])
                })
            };
            let places: Vec<Place> = search
                .places(name, Edge::Word)
                .into_iter()
                .filter(ends_there)
                .collect();
            if !places.iter().any(is_argument) {
                continue;
            }
            let starts_range = search
                .program
                .steps
                .iter()
                .any(|step| step.line().text.contains(&format!("{name}..")));
            let is_current = Some(name) == current.as_ref();
            // A task that goes to another branch and comes back goes back to wherever it began.
            let returns = is_current
                && search
                    .program
                    .steps
                    .iter()
                    .filter(|step| {
                        step.evidence.changes.iter().any(|change| {
                            change.at.path().ends_with("HEAD")
                                && change.at.path().iter().count() == 2
                        })
                    })
                    .count()
                    > 1;
            let (source, flag) = match flag {
                "--tag" if makes_tag || starts_range => {
                    (Source::Found(Lookup::LatestTag), "--last-tag")
                }
                _ if returns => (Source::Found(Lookup::CurrentBranch), "--start-branch"),
                _ if is_current && !search.facts.plan.parameters.contains_key(name) => continue,
                "--tag" => (Source::Chosen { default: None }, flag),
                _ => (
                    Source::Chosen {
                        default: Some(name.clone()),
                    },
                    flag,
                ),
            };
            let mut siblings: Vec<String> = names
                .iter()
                .filter(|other| *other != name && Some(*other) != current.as_ref())
                .cloned()
                .collect();
            siblings.sort_by_cached_key(|other| {
                std::cmp::Reverse((crate::similarity::similarity(other, name) * 100.0) as u32)
            });
            siblings.truncate(MOST_SIBLINGS);
            let value = Value {
                kind: Kind::Ref,
                recorded: name.clone(),
                source,
                ..Value::default()
            };
            let is_chosen = value.is_chosen();
            if let Some(candidate) = search
                .add(value, &[flag.to_owned()], &places, Insistence::Wanted)
                .and_then(|name| search.candidate(&name))
            {
                candidate.siblings = if is_chosen { siblings } else { Vec::new() };
            }
        }
    }
    for id in search.data().into_iter().filter(|text| is_id(text)) {
        let places = search.places(&id, Edge::Number);
        if places.iter().any(is_argument) {
            let printed = search
                .facts
                .recorded
                .iter()
                .filter(|step| step.evidence.output.contains(&id))
                .flat_map(|step| step.evidence.output.split_whitespace());
            let siblings = printed
                .filter(|other| {
                    other.len() == id.len()
                        && **other != id
                        && other.chars().all(|c| c.is_ascii_hexdigit())
                })
                .take(MOST_SIBLINGS)
                .map(str::to_owned)
                .collect();
            let value = Value {
                kind: Kind::Ref,
                recorded: id,
                ..Value::default()
            };
            search
                .add(value, &["--commit".to_owned()], &places, Insistence::Wanted)
                .and_then(|name| search.candidate(&name))
                .into_iter()
                .zip([siblings])
                .for_each(|(candidate, siblings)| candidate.siblings = siblings);
        }
    }
    Ok(())
}

/// The day of the recording, or the one before, is computed. Any other date that was typed is the caller's to give.
pub(super) fn dates(search: &mut Search) {
    let pins = &search.facts.example.suite.pins;
    let zone = jiff::tz::TimeZone::get(&pins.time_zone)
        .or_else(|_| jiff::tz::TimeZone::posix(&pins.time_zone))
        .unwrap_or(jiff::tz::TimeZone::UTC);
    let today = zone
        .to_datetime(pins.clock.unwrap_or(search.facts.recording.started))
        .date();
    for text in search
        .data()
        .into_iter()
        .filter(|text| kind_of(text) == Kind::Date)
    {
        let is_new_text = |place: &Place| {
            !place.is_context
                && !place.before.contains("://")
                && !place
                    .before
                    .rsplit('\n')
                    .next()
                    .is_some_and(|line| line.starts_with('-') && place.before.contains('\n'))
        };
        let places: Vec<Place> = search
            .places(&text, Edge::Word)
            .into_iter()
            .filter(is_new_text)
            .collect();
        match [Some(today), today.yesterday().ok()]
            .iter()
            .position(|day| day.is_some_and(|day| day.to_string() == text))
        {
            Some(days_ago) => {
                let value = Value {
                    kind: Kind::Date,
                    recorded: text,
                    source: Source::Clock {
                        days_ago: days_ago as u8,
                    },
                    ..Value::default()
                };
                let flags = names::flags_for(&value, &places, search);
                search.add(value, &flags, &places, Insistence::Wanted);
            }
            None if places.is_empty() || super::chosen::is_replaced(search, &text) => {}
            None => drop(choose(search, &text, Kind::Date, true, Insistence::Wanted)),
        }
    }
}
