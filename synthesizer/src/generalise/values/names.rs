//! Flags that are named for what their values mean.

use std::collections::BTreeMap;
use std::path::Path;

use super::search::{Place, Search};
use crate::evidence::in_git;
use crate::plan::is_flag;
use crate::program::{Encoding, Kind, Program, Source, Value};
use crate::shell::Edge;
use crate::table::Setting;

const ORDINALS: [&str; 8] = [
    "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth",
];

/// A flag of the skill's previous version.
#[derive(Debug, Clone)]
pub(crate) struct EarlierFlag {
    pub(crate) flag: String,
    /// Empty if it had none.
    pub(crate) default: String,
}

fn as_flag(words: &str) -> Option<String> {
    let name =
        crate::program::words_of(words.trim_matches(|c: char| !c.is_alphanumeric())).join("-");
    Some(format!("--{name}")).filter(|flag| name.len() > 2 && is_flag(flag))
}

/// The flags that would suit `value` at `places`, the most telling first.
pub(super) fn flags_for(value: &Value, places: &[Place], search: &Search) -> Vec<String> {
    let any = |holds: &dyn Fn(&Place) -> bool| places.iter().any(holds);
    let settings = places.iter().filter_map(|place| {
        if let Setting::Named(name) = place.setting()? {
            Some(format!("--{name}"))
        } else {
            None
        }
    });
    // `--log-group-name old`, `limit = 5` and `"port": 80` say what they hold.
    let is_label = |place: &&Place| {
        place.lead.starts_with("--")
            || place.lead.trim_end().ends_with(['=', ':'])
                && !place.lead.contains(['<', '>', '!', '$'])
    };
    let labels = places
        .iter()
        .filter(is_label)
        .filter(|place| !place.is_prose)
        .filter_map(|place| {
            as_flag(
                place
                    .lead
                    .trim_end_matches(['=', ':', ' ', '"', '\''])
                    .rsplit(['.', '['])
                    .next()?,
            )
        });
    let made = search
        .program
        .steps
        .iter()
        .flat_map(|step| &step.evidence.changes)
        .filter(|change| change.creates() && in_git(change.at.path()));
    let new_ref = made
        .map(|change| change.at.to_string())
        .find(|path| path.contains("/refs/") && path.ends_with(&value.recorded));
    let words = super::goal::words(&search.program.goal);
    // In "the last 30 days", the word after the number is its unit.
    let unit = words
        .iter()
        .skip_while(|word| **word != value.recorded)
        .nth(1)
        .filter(|word| word.ends_with('s') && word.len() > 3)
        .and_then(|word| as_flag(word));
    // In "bump the dependency express", the word before a text says what it is.
    let filler = prompts::words::Words::default().get("filler");
    let before = words
        .iter()
        .position(|word| *word == value.recorded)
        .and_then(|at| words.get(at.saturating_sub(2).max(1)..at));
    let noun = before
        .into_iter()
        .flatten()
        .rfind(|word| !filler.split(' ').any(|other| other == **word));
    let noun = noun
        .filter(|word| !super::goal::is_identifier(word))
        .and_then(|word| as_flag(word));
    let (is_sought, is_put) = (
        any(&|place| matches!(place.encoding, Encoding::Pattern { .. })),
        any(&|place| matches!(place.encoding, Encoding::Replacement { .. })),
    );
    let substitutes = search
        .program
        .steps
        .iter()
        .any(|step| step.has(crate::table::Trait::InPlace));
    let own = match value.kind {
        Kind::Name => new_ref.map_or("name", |path| {
            if path.contains("/tags/") {
                "tag"
            } else {
                "branch"
            }
        }),
        Kind::Number
            if any(&|place| {
                place.lead.contains(['<', '>']) && place.encoding == Encoding::Code
            }) =>
        {
            "limit"
        }
        Kind::Text if is_sought && substitutes && !is_put => "old",
        Kind::Text if is_put && !is_sought => "new",
        Kind::Text
            if is_sought
                || any(&|place| matches!(place.encoding, Encoding::Quoted(_) | Encoding::Sql)) =>
        {
            "match"
        }
        Kind::Url => "url",
        kind => kind.noun(),
    };
    let own = format!("--{own}");
    match value.kind {
        Kind::Version | Kind::Name | Kind::Url => [own].into_iter().chain(labels).collect(),
        Kind::Number => settings
            .chain(labels)
            .chain(unit)
            .chain(noun.filter(|_| own == "--number"))
            .chain([own])
            .collect(),
        Kind::Text if own == "--text" => settings.chain(labels).chain(noun).chain([own]).collect(),
        _ => settings.chain(labels).chain([own]).collect(),
    }
}

/// The heading of the column in which `text` stands, if `output` is a table.
pub(crate) fn heading_above<'a>(output: &'a str, text: &str) -> Option<&'a str> {
    let cells = |line: &'a str| {
        if line.contains('|') {
            line.split('|').collect()
        } else {
            line.split_whitespace().collect::<Vec<_>>()
        }
    };
    let row = output
        .lines()
        .skip(1)
        .find(|line| Edge::Number.is_in(line, text))?;
    let at = cells(row)
        .iter()
        .position(|cell| Edge::Number.is_in(cell, text))?;
    cells(output.lines().next()?)
        .get(at)
        .map(|name| name.trim())
}

/// The flag for `text` by what `output` calls it: the word before its colon, or the heading of its column.
pub(super) fn label(output: &str, text: &str) -> Option<String> {
    let line = output.lines().find(|line| Edge::Number.is_in(line, text))?;
    let before = line[..line.find(text)?]
        .trim_end()
        .strip_suffix([':', '='])
        .and_then(as_flag);
    before.or_else(|| as_flag(heading_above(output, text)?))
}

/// The first of `wanted` that no value has; failing that, the last with an ordinal before it.
pub(super) fn free_flag<'a>(program: &Program, wanted: impl Iterator<Item = &'a String>) -> String {
    let wanted: Vec<String> = wanted.filter(|flag| is_flag(flag)).cloned().collect();
    let last = wanted.last().map_or("value", |flag| &flag[2..]).to_owned();
    let further = ORDINALS
        .iter()
        .map(|ordinal| format!("--{ordinal}-{last}"))
        .chain((10..).map(|number| format!("--{last}-{number}")));
    wanted
        .into_iter()
        .chain(further)
        .find(|flag| program.flags().all(|(taken, _)| taken != flag))
        .unwrap_or_default()
}

/// Gives `flag` to the value called `name`. Another value that has it gets a new one.
pub(crate) fn give(program: &mut Program, name: &str, flag: &str) {
    let spare = free_flag(program, [&flag.to_owned()].into_iter());
    for value in program
        .values
        .iter_mut()
        .filter(|value| value.flag.is_some() && is_flag(flag))
    {
        if value.name == name {
            value.flag = Some(flag.to_owned());
        } else if value.flag.as_deref() == Some(flag) {
            value.flag = Some(spare.clone());
        }
    }
}

/// Whether `text` is how the recording, or the report, has `value`.
pub(super) fn is_spelled(value: &Value, text: &str, program: &Program) -> bool {
    value.flag.is_some()
        && (value.recorded == text
            || value
                .location
                .as_ref()
                .is_some_and(|at| program.roots.absolute(at) == Path::new(text)))
}

/// The previous version's flags stay, and the plan overrules all.
pub(super) fn settle(
    program: &mut Program,
    asked: &BTreeMap<String, String>,
    earlier: &[EarlierFlag],
    is_there: &dyn Fn(&str) -> bool,
) {
    let ending = |text: &str| {
        Path::new(text)
            .extension()
            .map(ToOwned::to_owned)
            .filter(|_| !text.starts_with(|c: char| c.is_ascii_digit()))
    };
    type Fits<'a> = &'a dyn Fn(&Value, &EarlierFlag) -> bool;
    // That of the same value, or the same flag, or else the only one left with its ending.
    let ways: [Fits; 3] = [
        &|new, old| new.recorded == old.default,
        &|new, old| new.flag.as_ref() == Some(&old.flag),
        &|new, old| ending(&new.recorded) == ending(&old.default),
    ];
    let (mut left, mut given) = (earlier.to_vec(), BTreeMap::new());
    for fits in ways {
        for value in program
            .values
            .iter_mut()
            .filter(|value| value.flag.is_some())
        {
            let Some(at) = left
                .iter()
                .position(|old| fits(value, old))
                .filter(|_| !given.contains_key(&value.name))
            else {
                continue;
            };
            let old = left.remove(at);
            // Callers rely on a path's default, unless the project no longer has that input.
            if value.kind.is_path()
                && !old.default.is_empty()
                && (!value.kind.is_input() || is_there(&old.default))
            {
                value.source = Source::Chosen {
                    default: Some(old.default),
                };
            }
            given.insert(value.name.clone(), old.flag);
        }
    }
    let wanted = |value: &Value| {
        asked
            .iter()
            .find(|(text, flag)| !flag.is_empty() && is_spelled(value, text, program))
            .map(|(_, flag)| (value.name.clone(), flag.clone()))
    };
    given.extend(program.values.iter().filter_map(wanted).collect::<Vec<_>>());
    given
        .iter()
        .for_each(|(name, flag)| give(program, name, flag));
}
