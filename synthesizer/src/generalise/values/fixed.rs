//! The texts in the steps that look like data, and that no flag changes.

use std::collections::BTreeSet;

use super::search::{Place, Search};
use super::{chosen, goal};
use crate::Result;
use crate::generalise::Facts;
use crate::program::Kind;
use crate::shell::Edge;
use crate::table::Setting;

const MOST: usize = 8;
const LONGEST_PHRASE: usize = 12;

pub(crate) fn fixed_data(facts: &Facts) -> Result<Vec<String>> {
    let search = Search::new(facts)?;
    let from_goal = goal::marked_in_goal(&facts.program.goal)
        .into_iter()
        .filter(|text| {
            search
                .places(text, Edge::Word)
                .iter()
                .any(|place| is_meant(place) && place.file.is_none())
        });
    let looks_so = search.data().into_iter().filter(|text| {
        text.len() > 1
            && text.contains(|c: char| c.is_ascii_digit() || c == '@')
            && search.places(text, Edge::Version).iter().any(is_meant)
    });
    let all = from_goal
        .chain(written_phrase(&search))
        .chain(parts_of_names(&search))
        .chain(looks_so);
    let mut seen = BTreeSet::new();
    Ok(all
        .filter(|text| seen.insert(text.clone()))
        .take(MOST)
        .collect())
}

fn is_meant(place: &Place) -> bool {
    !place.is_context && place.setting() != Some(Setting::Layout) && !place.before.contains("://")
}

/// The longest run of the goal's words that a step writes into a file, such as a title.
fn written_phrase(search: &Search) -> Option<String> {
    let words = goal::words(&search.program.goal);
    let mut runs = (2..=words.len().min(LONGEST_PHRASE))
        .rev()
        .flat_map(|length| words.windows(length).map(|run| run.join(" ")));
    runs.find(|run| {
        search
            .places(run, Edge::Word)
            .iter()
            .any(|place| chosen::is_written(search, place, run))
    })
}

/// The words of a chosen name, where one step has them all in an order or a form that nothing computes.
fn parts_of_names(search: &Search) -> Vec<String> {
    let names = search
        .program
        .values
        .iter()
        .filter(|value| value.kind == Kind::Name && value.is_chosen());
    let split = names.map(|name| {
        name.recorded
            .split(|c: char| !c.is_alphanumeric())
            .collect::<Vec<_>>()
    });
    let has_all = |parts: &Vec<&str>| {
        let is_in = |step, part| {
            search
                .places_in(step, part, Edge::Word)
                .iter()
                .any(is_meant)
        };
        parts.len() > 1
            && search
                .program
                .steps
                .iter()
                .any(|step| parts.iter().all(|part| is_in(step, part)))
    };
    split.filter(has_all).flatten().map(str::to_owned).collect()
}
