//! Numbers and settings that a person would change: those in the goal, those that were tuned, and thresholds.

use std::collections::BTreeSet;

use super::chosen::{choose, kind_of};
use super::search::{Insistence, Place, Search};
use super::{goal, names, others};
use crate::program::{Encoding, Kind, Source, Step, Value};
use crate::shell::{Edge, Word};
use crate::table::Setting;

/// A flag with the recorded number as its default, at just these places.
fn tunable(
    search: &mut Search,
    text: &str,
    places: &[Place],
    tried: Option<String>,
    insistence: Insistence,
) {
    let kind = if text.starts_with(|c: char| c.is_ascii_digit()) && !text.contains(' ') {
        Kind::Number
    } else {
        Kind::Text
    };
    // One text is one value. Where it has a second meaning, it stays as it is.
    if let Some(name) = search
        .program
        .values
        .iter()
        .find(|value| value.recorded == text)
        .map(|value| value.name.clone())
    {
        return search.add_places_like(&name, places);
    }
    let value = Value {
        kind,
        recorded: text.to_owned(),
        source: Source::Chosen {
            default: Some(text.to_owned()),
        },
        ..Value::default()
    };
    let flags = names::flags_for(&value, places, search);
    let siblings = tried
        .into_iter()
        .chain(others::numbers_near(text))
        .collect();
    if let Some(candidate) = search
        .add(value, &flags, places, insistence)
        .and_then(|name| search.candidate(&name))
    {
        (candidate.renames, candidate.siblings) = (Vec::new(), siblings);
    }
}

pub(super) fn from_goal(search: &mut Search) {
    let goal = search.program.goal.clone();
    for text in goal::words(&goal)
        .into_iter()
        .filter(|word| kind_of(word) == Kind::Number)
    {
        let places: Vec<Place> = search
            .places(text, Edge::Number)
            .into_iter()
            .filter(|place| place.setting() != Some(Setting::Layout) && !place.is_context)
            .collect();
        // A single digit turns up by chance, so it counts only where it has one meaning. Names and sentences repeat it.
        let meanings: BTreeSet<_> = places
            .iter()
            .filter(|place| place.file.is_none() && !place.is_prose)
            .map(|place| (&place.program, &place.lead))
            .collect();
        if text.len() > 1 {
            choose(search, text, Kind::Number, false, Insistence::Wanted);
        } else if meanings.len() == 1 {
            tunable(search, text, &places, None, Insistence::Wanted);
        }
    }
}

/// The numbers that the person tried in other sizes, those that the table knows as settings, and those that code
/// compares with.
pub(super) fn settings(search: &mut Search) {
    for step in search
        .program
        .steps
        .clone()
        .iter()
        .filter(|step| !step.is_edit())
    {
        for (word, text, tried) in tuned(step, search) {
            let places = Vec::from_iter(search.place_within(step, word, &text, Edge::Number));
            if places
                .iter()
                .all(|place| place.setting() != Some(Setting::Layout))
            {
                tunable(search, &text, &places, Some(tried), Insistence::Wanted);
            }
        }
        for word in step
            .line()
            .parsed
            .words
            .iter()
            .filter(|word| word.delimiter.is_none())
        {
            let whole = word.value().map(|text| {
                text.split_once('=')
                    .filter(|_| text.starts_with("--"))
                    .map_or(text, |(_, value)| value)
                    .trim_start_matches(['+', '-'])
            });
            let numbers = super::search::DATA
                .find_iter(&word.text)
                .map(|found| found.as_str())
                .filter(|text| kind_of(text) == Kind::Number);
            for text in whole
                .into_iter()
                .chain(numbers)
                .map(str::to_owned)
                .collect::<Vec<_>>()
            {
                let mut places =
                    Vec::from_iter(search.place_within(step, word, &text, Edge::Number));
                let is_threshold = |place: &Place| {
                    place.encoding == Encoding::Code
                        && place.lead.trim_end_matches('=').ends_with(['<', '>'])
                        && text != "0"
                };
                places.retain(|place| {
                    place
                        .setting()
                        .map_or(is_threshold(place), |setting| setting != Setting::Layout)
                });
                let is_named = places.iter().any(|place| place.setting().is_some())
                    && text != "1"
                    && !step.is_check();
                tunable(
                    search,
                    &text,
                    &places,
                    None,
                    if is_named {
                        Insistence::Wanted
                    } else {
                        Insistence::Guessed
                    },
                );
            }
        }
    }
}

/// Where `step` differs from a dropped attempt in one number, or in what a variable is set to, and in nothing else but
/// its files: the word, the value, and the one that was tried.
fn tuned<'a>(step: &'a Step, search: &Search) -> Vec<(&'a Word, String, String)> {
    let facts = search.facts;
    let is_attempt = |other: &&Step| {
        other.id < step.id
            && other.evidence.succeeded()
            && facts
                .rulings
                .get(&other.index())
                .is_some_and(|ruling| !ruling.kept)
    };
    let is_file = |step: &Step, word: &Word| {
        let at = facts.program.roots.resolve_word(word, &step.evidence.cwd);
        at.is_some_and(|at| {
            facts.example.at_start(&at).is_some()
                || step.evidence.targets.contains(&at)
                || step.evidence.changes.iter().any(|change| change.at == at)
        })
    };
    let tokens = |text: &str| {
        text.split_inclusive(|c: char| !c.is_alphanumeric() && !".%".contains(c))
            .map(|token| token.to_owned())
            .collect::<Vec<_>>()
    };
    let ours: Vec<&Word> = step
        .line()
        .parsed
        .words
        .iter()
        .filter(|word| !is_file(step, word))
        .collect();
    let difference = |attempt: &Step| {
        let theirs: Vec<&Word> = attempt
            .line()
            .parsed
            .words
            .iter()
            .filter(|word| !is_file(attempt, word))
            .collect();
        let mut words = ours.iter().zip(&theirs).filter(|(a, b)| a.text != b.text);
        let (word, other) = words
            .next()
            .filter(|_| words.next().is_none() && attempt.key() == step.key())?;
        let (own, tried) = (tokens(&word.text), tokens(&other.text));
        let mut differing = own.iter().zip(&tried).filter(|(a, b)| a != b);
        let (a, b) = differing
            .next()
            .filter(|_| differing.next().is_none() && own.len() == tried.len())?;
        let [a, b] = [a, b].map(|token| {
            token
                .trim_end_matches(|c: char| !c.is_alphanumeric() && c != '%')
                .to_owned()
        });
        let is_number = |text: &String| text.starts_with(|c: char| c.is_ascii_digit());
        let is_assigned =
            !step.line().parsed.sets.is_empty() && word.text.ends_with(&format!("={a}"));
        (a != b && (is_number(&a) && is_number(&b) || is_assigned)).then_some((*word, a, b))
    };
    facts
        .recorded
        .iter()
        .rev()
        .filter(is_attempt)
        .take(50)
        .filter_map(difference)
        .collect()
}
