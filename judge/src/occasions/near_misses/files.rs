//! Beside a file that a wildcard or an input picks, there are others with nearly its name. The result stays the same.

use jiff::ToSpan;
use jiff::civil::Date;
use pruner::evidence::workspace_path;
use snapshot::{Entry, RelPath};

use super::{differences, weighed};
use crate::Result;
use crate::edits::TOKEN;
use crate::facts::{is_code, read_by, reads_git};
use crate::forms::{Day, Period};
use crate::occasion::{Occasion, Tried};
use crate::random::Random;
use crate::runs::Judge;

const MOST_COPIES: usize = 6;

pub(super) fn attempt(judge: &Judge) -> Result<Option<Tried>> {
    let (facts, mut random) = (judge.facts, judge.random(301));
    let start = facts.example.start();
    let steps = facts.program.steps.iter().filter(|step| !reads_git(step));
    let mut used = steps.flat_map(|step| {
        let removed = step.effects.removed.iter().filter_map(workspace_path);
        removed.chain(read_by(step))
    });
    let is_picked = |path: &RelPath| {
        let name = path.name().to_string_lossy();
        let is_named_after = || {
            facts
                .given()
                .any(|it| facts.place_of(it).is_none() && it.is_in(&name))
        };
        start.get(path).is_some_and(Entry::is_file)
            && !is_code(path)
            && facts.edits.iter().all(|edit| edit.path != *path)
            && (facts.wildcards.is_match(path.as_path()) || is_named_after())
    };
    let Some(sample) = used.find(is_picked) else {
        return Ok(None);
    };
    let (mut state, mut added) = (judge.state(), Vec::new());
    for name in near_names(&sample.name().to_string_lossy(), &mut random) {
        let path = RelPath::new(sample.as_path().with_file_name(name))?;
        if !start.contains_key(&path) && !facts.wildcards.is_match(path.as_path()) {
            state.put(&path, start.get(&sample).cloned(), &sample);
            added.push(path.to_string());
        }
    }
    if added.is_empty() {
        return Ok(None);
    }
    let about = format!("there is also {}", added.join(", "));
    let mut occasion = Occasion::new("like-names", "beside files with like names", about).passing();
    occasion.case.expected = Some(judge.recorded_outcome());
    occasion.gives_all = true;
    state.begin(&mut occasion.case)?;
    let tried = judge.expect(&occasion, &[])?;
    let difference = differences(&tried).first().cloned();
    Ok(weighed(judge, tried, difference))
}

/// `name`, each time with another token in the place of one.
fn near_names(name: &str, random: &mut Random) -> Vec<String> {
    let near = |token: regex::Match| {
        let other = match (token.as_str().parse::<Date>(), Period::read(token.as_str())) {
            (Ok(day), _) => day.saturating_add(1.month()).to_string(),
            (_, Some((period, format))) => period.later(1)?.spell(Day::First, format)?,
            _ => random.scramble(token.as_str()),
        };
        Some([&name[..token.start()], &other, &name[token.end()..]].concat())
    };
    TOKEN
        .find_iter(name)
        .take(MOST_COPIES)
        .filter_map(near)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_near_name_differs_in_one_token() {
        let names = near_names("bill-2031-05-03.pdf", &mut Random(1));
        assert!(names[0].ends_with("-2031-05-03.pdf") && !names[0].starts_with("bill"));
        assert_eq!(names[1], "bill-2031-06-03.pdf");
        assert!(names[2].starts_with("bill-2031-05-03.") && !names[2].ends_with("pdf"));
    }
}
