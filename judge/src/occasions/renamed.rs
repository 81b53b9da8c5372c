//! The renamed occasion: fresh values, and the recording with those swapped in.

use pruner::evidence::in_workspace;
use snapshot::RelPath;

use super::next_time::{stale_rules, writing_rules};
use super::swapped::Swapped;
use crate::Result;
use crate::doubts::ANOTHER_RECORDING;
use crate::facts::read_by;
use crate::finding::{Answer, Doubt, DoubtKind};
use crate::forms::{self, Kind};
use crate::fresh::{Values, stem_of};
use crate::inputs::Input;
use crate::occasion::{Occasion, Tried};
use crate::runs::Judge;

const DRAWS: u64 = 10;

pub(super) fn tries(judge: &Judge) -> Result<Vec<Tried>> {
    let facts = judge.facts;
    let chosen: Vec<&Input> = facts.given().filter(|input| shows(input, judge)).collect();
    let values = fresh(judge, &chosen, true);
    if values.renaming.is_empty() {
        return Ok(Vec::new());
    }
    let name = if chosen.is_empty() {
        "later-date"
    } else {
        "other-values"
    };
    let all = occasion(judge, name, values)?;
    let mut first = attempt(judge, &all)?;
    let mut tried = Vec::new();
    if !first.is_decided() {
        for input in chosen
            .iter()
            .filter(|_| all.values.day.is_some() || chosen.len() > 1)
        {
            let name = format!("other{}", &input.flag[1..]);
            let one = occasion(judge, &name, fresh(judge, &[input], false))?;
            tried.extend(judge.has_time().then(|| attempt(judge, &one)).transpose()?);
        }
        if facts.setting().is_dated && !chosen.is_empty() {
            tried.push(attempt(
                judge,
                &occasion(judge, "later-date", fresh(judge, &[], true))?,
            )?);
        }
    }
    if let Answer::Stopped { why } = &first.answer {
        // If the recorded commands fail there too, it is the made-up state that does not fit.
        let failed = judge.typed(&all)?.failed;
        if failed.iter().all(|&at| facts.program.steps[at].is_edit()) {
            let why = format!("it stops when {}: {why}", all.case.about);
            first
                .doubts
                .push(Doubt::new(DoubtKind::Stop, "stop", why, ANOTHER_RECORDING));
        }
    }
    if first.holds() {
        tried.extend(awkward_name(judge, &chosen)?);
    }
    tried.insert(0, first);
    Ok(tried)
}

/// Whether swapping `input` changes anything that a run could get wrong.
fn shows(input: &Input, judge: &Judge) -> bool {
    let facts = judge.facts;
    let mut arguments = judge.mocked.iter().flat_map(|step| step.arguments.values());
    // A check that has the file's name written into it would look at nothing.
    let checks = facts.program.steps.iter().filter(|step| step.is_check());
    let is_own = |path: &RelPath| facts.place_of(input) == Some(in_workspace(path));
    let read = checks.flat_map(read_by).filter(|path| !is_own(path));
    let mut texts = read.filter_map(|path| facts.texts.get(&path));
    match input.kind {
        Kind::Path if texts.any(|text| forms::holds(text, &input.recorded)) => false,
        Kind::Number if input.recorded.len() < 4 => false,
        Kind::Number => input.is_in(&facts.written),
        _ => {
            input.is_in(&facts.written)
                || facts.is_a_name(input)
                || arguments.any(|text| *text == input.recorded)
                || input.kind != Kind::Path && facts.used_texts().any(|text| input.is_in(text))
        }
    }
}

/// The first values from the seed that are not there yet.
fn fresh(judge: &Judge, chosen: &[&Input], moves_clock: bool) -> Values {
    let facts = judge.facts;
    let is_fresh = |values: &Values| {
        let mut texts = facts
            .used_texts()
            .chain(&facts.names)
            .chain([&facts.written]);
        !texts.any(|text| values.given.values().any(|it| forms::holds(text, &it.new)))
    };
    let draw = |stream| {
        facts
            .setting()
            .renamed(chosen, moves_clock, &mut judge.random(stream))
    };
    (0..DRAWS)
        .map(draw)
        .find(is_fresh)
        .unwrap_or_else(|| draw(DRAWS))
}

fn occasion(judge: &Judge, name: &str, mut values: Values) -> Result<Occasion> {
    // An input that holds a swapped value follows it, as the files do.
    for input in judge.facts.given() {
        let new = values.renaming.text(&input.recorded);
        if new != input.recorded && !values.given.contains_key(&input.flag) {
            values.give(input, new);
        }
    }
    let flags: Vec<&str> = values.given.keys().map(String::as_str).collect();
    let label = match flags[..] {
        [] => "on another day".to_owned(),
        _ => format!("with another {}", flags.join(" and ")),
    };
    let swaps = values
        .moves
        .iter()
        .map(|it| format!("{} is {}", it.old, it.new));
    let swaps: Vec<String> = swaps.map(|swap| crate::finding::short(&swap)).collect();
    let mut occasion = Occasion::new(name, label, format!("everywhere, {}", swaps.join(", ")));
    let swapped = Swapped::new(judge.facts, &values);
    occasion.case.expected = Some(swapped.expected(&judge.recorded_outcome()));
    swapped.begin(judge, &mut occasion.case)?;
    occasion.is_loose = swapped.is_loose();
    judge.set_values(&mut occasion, values)?;
    Ok(occasion)
}

fn attempt(judge: &Judge, occasion: &Occasion) -> Result<Tried> {
    let (facts, values) = (judge.facts, &occasion.values);
    let safeguards = [
        writing_rules(facts, values),
        stale_rules(facts, values, |_| None),
    ]
    .concat();
    judge.expect(occasion, &safeguards)
}

/// The first input file has a space in its name.
fn awkward_name(judge: &Judge, chosen: &[&Input]) -> Result<Option<Tried>> {
    let is_file =
        |input: &&&Input| input.kind == Kind::Path && judge.facts.place_of(input).is_some();
    let Some(input) = chosen.iter().find(is_file) else {
        return Ok(None);
    };
    let (mut values, mut name) = (Values::default(), input.recorded.clone());
    name.insert_str(stem_of(&input.recorded).end, " (new)");
    values.give(input, name);
    let mut occasion = occasion(judge, "awkward-name", values)?;
    occasion.label = "with an awkward name".to_owned();
    attempt(judge, &occasion.passing()).map(Some)
}
