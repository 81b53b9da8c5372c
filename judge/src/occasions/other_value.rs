//! Another value for a flag that selects from the data as it is. The recorded commands say what is right.

use std::sync::LazyLock;

use pruner::shell::Edge;
use rayon::prelude::*;
use regex::bytes::Regex;

use crate::Result;
use crate::edits::tokens;
use crate::facts::Facts;
use crate::forms::{Day, Kind, Period, holds};
use crate::fresh::{Values, as_wide};
use crate::inputs::Input;
use crate::occasion::{Occasion, Tried};
use crate::runs::Judge;

const MOST_CANDIDATES: usize = 4;
const LARGEST_DATABASE: u64 = 64 << 20;

static TABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?i-u)CREATE TABLE "?(\w+)"#).expect("a valid pattern"));

/// For each input that none of the `earlier` tries varied.
pub(super) fn tries(judge: &Judge, earlier: &[Tried]) -> Result<Vec<Tried>> {
    let is_varied = |input: &Input| {
        earlier
            .iter()
            .any(|it| it.is_decided() && it.varied.contains(&input.flag))
    };
    let open: Vec<&Input> = judge
        .facts
        .given()
        .filter(|input| !is_varied(input))
        .collect();
    let tried: Vec<Option<Tried>> = open
        .par_iter()
        .map(|input| vary(judge, input))
        .collect::<Result<_>>()?;
    Ok(tried.into_iter().flatten().collect())
}

fn vary(judge: &Judge, input: &Input) -> Result<Option<Tried>> {
    let (facts, flag) = (judge.facts, &input.flag);
    let mut last = None;
    for other in candidates(input, facts)
        .into_iter()
        .take(MOST_CANDIDATES)
        .take_while(|_| judge.has_time())
    {
        let about = format!("{flag} {}", common::shell::quote(&other));
        let mut occasion = Occasion::new(
            &format!("another{}", &flag[1..]),
            format!("with another {flag}"),
            about,
        );
        occasion.proof = "vary";
        occasion.is_loose = is_counted_to(&input.recorded, &facts.typed)
            || may_mean_two_things(&input.recorded, &facts.typed);
        let mut values = Values::default();
        values.give(input, other);
        judge.set_values(&mut occasion, values)?;
        let typed = judge.typed(&occasion)?;
        // With the recorded result, a script that ignores the flag would hold too.
        let differs = !facts.example.expected.compare(&typed.observed).is_empty()
            || facts.replayer.own_cassette(&typed, facts.program).is_some()
            || judge
                .mocked
                .iter()
                .any(|step| step.arguments.values().any(|it| *it == input.recorded));
        if differs && typed.fault().is_none() {
            let tried = last.insert(judge.compare(&occasion, &typed)?);
            if tried.is_decided() {
                break;
            }
        }
    }
    Ok(last)
}

/// Whether `typed` counts up to `value`, as in `1 2 3`. With another value in its place, that means something else.
fn is_counted_to(value: &str, typed: &str) -> bool {
    let before = value.parse::<u64>().ok().and_then(|it| it.checked_sub(1));
    before.is_some_and(|before| holds(typed, &format!("{} {value}", as_wide(value, before))))
}

/// A digit that `typed` has twice may be a count here and a column there.
fn may_mean_two_things(value: &str, typed: &str) -> bool {
    value.len() == 1 && Edge::Number.matches(typed, value).count() > 1
}

fn candidates(input: &Input, facts: &Facts) -> Vec<String> {
    let old = input.recorded.as_str();
    if let Some((period, format)) = Period::read(old).filter(|_| input.kind == Kind::Period) {
        let near = [1, -1].into_iter().filter_map(|count| period.later(count));
        return near.filter_map(|it| it.spell(Day::First, format)).collect();
    }
    let is_sibling = |name: &&String| {
        let shape = |text: &str| text.replace(char::is_alphanumeric, "");
        *name != old && Kind::of(name) == Kind::of(old) && shape(name) == shape(old)
    };
    let siblings = facts
        .names
        .iter()
        .filter(is_sibling)
        .filter(|_| facts.is_a_name(input));
    let mut found: Vec<String> = siblings.take(2).cloned().collect();
    found.extend(other_tables(old, facts));
    if let Some(digits) = tokens(old)
        .flat_map(|it| it.split('.'))
        .find(|it| it.parse::<u32>().is_ok())
    {
        let number: u64 = digits.parse().unwrap_or_default();
        let others = [number / 2, number * 2, number + 1, number / 10];
        let others = others
            .into_iter()
            .filter(|&other| other > 0 && other != number);
        found.extend(others.map(|other| old.replacen(digits, &as_wide(digits, other), 1)));
    }
    if input.kind == Kind::Checksum {
        return Vec::new();
    }
    found.push(crate::random::Random(0).scramble(old));
    found.dedup();
    found
}

/// The other tables of a database that the steps use, if `name` is one of its tables.
fn other_tables(name: &str, facts: &Facts) -> Vec<String> {
    let example = facts.example;
    let binary = facts
        .used
        .iter()
        .filter(|path| !facts.texts.contains_key(path));
    let files = binary.filter_map(|path| example.start().get(path));
    let tables = |file: &snapshot::Entry| {
        let content = example.store().read(file.hash()?).ok()?;
        let found = TABLE.captures_iter(&content);
        let mut tables: Vec<String> = found
            .map(|it| String::from_utf8_lossy(&it[1]).into())
            .collect();
        tables.remove(tables.iter().position(|table| table == name)?);
        Some(tables)
    };
    let mut small = files.filter(|file| file.size() <= LARGEST_DATABASE);
    small.find_map(tables).unwrap_or_default()
}
