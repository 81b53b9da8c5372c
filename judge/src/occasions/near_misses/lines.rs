//! The files that commands edit have gained lines: copies of the edited ones with another word, and unrelated ones.

use std::collections::BTreeSet;

use verifier::outcome::{Mismatch, Outcome, escape};

use super::{differences, weighed};
use crate::Result;
use crate::data::{Generator, document};
use crate::edits::{Edit, TOKEN, Writer};
use crate::facts::{Facts, has_ending};
use crate::forms;
use crate::occasion::{Occasion, Tried};
use crate::random::Random;
use crate::runs::Judge;

const MOST_FILES: usize = 10;
const MOST_WORDS: usize = 6;
const PROSE: [&str; 4] = ["adoc", "markdown", "md", "rst"];

/// An edited file as the occasion has it.
struct Grown<'a> {
    edit: &'a Edit,
    text: String,
    added: Vec<String>,
}

pub(super) fn attempt(judge: &Judge) -> Result<Option<Tried>> {
    let (facts, mut random) = (judge.facts, judge.random(300));
    let edits = facts.edits.iter().filter(|it| it.writer == Writer::Command);
    let grown = edits.filter_map(|edit| Grown::of(edit, facts, &mut random));
    let grown: Vec<Grown> = grown.take(MOST_FILES).collect();
    if grown.is_empty() {
        return Ok(None);
    }
    let mut state = judge.state();
    for file in &grown {
        state.write(&file.edit.path, &file.text, &file.edit.path)?;
    }
    let about = "the edited files have gained lines like their own";
    let mut occasion =
        Occasion::new("like-lines", "with lines like the edited ones", about).passing();
    state.begin(&mut occasion.case)?;
    let typed = judge.typed(&occasion)?;
    if typed.fault().is_some() || !typed.failures.is_empty() {
        return Ok(None);
    }
    let tried = judge.compare(&occasion, &typed)?;
    if tried.holds() {
        return Ok(weighed(judge, tried, None));
    }
    let wanted = &typed.observed.outcome;
    let departing = |file: &&Grown| {
        let name = file.edit.name();
        wanted.text(&name) != tried.outcome.text(&name)
    };
    let departing: Vec<&Grown> = grown.iter().filter(departing).collect();
    // What is made from a file that rightly differs may differ too.
    let difference = match departing.is_empty() {
        true => differences(&tried).first().cloned(),
        false => (departing.iter()).find_map(|it| it.fault(wanted, &tried.outcome, facts.sorts())),
    };
    Ok(weighed(judge, tried, difference))
}

impl<'a> Grown<'a> {
    fn of(edit: &'a Edit, facts: &Facts, random: &mut Random) -> Option<Self> {
        let before = edit.before.as_deref()?;
        if document(before).is_some() {
            let text = Generator::plain(random.fork()).moved_on(before)?;
            let added = Vec::new();
            return Some(Self { edit, text, added });
        }
        let lines: Vec<&str> = before.lines().collect();
        let is_kept = edit.after.lines().any(|line| lines.contains(&line)) || lines.len() == 1;
        if !is_kept || before.contains('\r') || !before.ends_with('\n') {
            return None;
        }
        let mut added = near_copies(edit, &lines, random);
        added.extend(unrelated(edit, &lines, facts, random));
        added.retain(|(_, line)| !lines.contains(&line.as_str()));
        let drift = drift(edit, facts);
        let mut text = String::new();
        for at in 0..=lines.len() {
            let new = added.iter().filter(|(place, _)| *place == at);
            text.extend(new.map(|(_, line)| format!("{line}\n")));
            text.extend(lines.get(at).map(|&line| match &drift {
                Some((old, new)) if old == line => format!("{new}\n"),
                _ => format!("{line}\n"),
            }));
        }
        let added: Vec<String> = added.into_iter().map(|(_, line)| line).collect();
        (!added.is_empty()).then_some(Self { edit, text, added })
    }

    /// How `actual` has this file wrong. It may spare an added line that the commands change, and put it elsewhere.
    fn fault(&self, wanted: &Outcome, actual: &Outcome, is_sorted: bool) -> Option<Mismatch> {
        let name = self.edit.name();
        let (wanted, actual) = (wanted.text(&name)?, actual.text(&name).unwrap_or_default());
        let is_sound = match (document(wanted), document(actual)) {
            (Some(wanted), actual) => Some(wanted) == actual,
            _ => !is_sorted && self.has_recorded_lines(wanted, actual),
        };
        let only_in = |one: &str, other: &str| {
            let others: BTreeSet<&str> = other.lines().collect();
            let own = one.split_inclusive('\n');
            String::from_iter(own.filter(|it| !others.contains(it.trim_end_matches('\n'))))
        };
        let spared: String = self.added.iter().map(|it| format!("{it}\n")).collect();
        let surplus = only_in(actual, &format!("{wanted}{spared}"));
        let difference = Mismatch::new(name, "has other lines, or another order");
        (!is_sound).then(|| difference.between(&only_in(wanted, actual), &surplus))
    }

    fn has_recorded_lines(&self, wanted: &str, actual: &str) -> bool {
        let recorded = escape(self.edit.after.as_bytes());
        let known: BTreeSet<&str> = recorded.lines().collect();
        let (own, others): (Vec<&str>, Vec<&str>) =
            actual.lines().partition(|it| known.contains(it));
        let is_allowed = |line: &&str| {
            wanted.lines().any(|it| it == *line)
                || self.added.iter().any(|it| escape(it.as_bytes()) == *line)
        };
        own.into_iter().eq(recorded.lines())
            && others.len() == self.added.len()
            && others.iter().all(is_allowed)
    }
}

/// Copies of the first line in which a token is replaced, each with another word, and the line that each goes before.
fn near_copies(edit: &Edit, lines: &[&str], random: &mut Random) -> Vec<(usize, String)> {
    let Some(pair) = edit.pairs().next().filter(|_| edit.is_in_place()) else {
        return Vec::new();
    };
    let line = pair.old_line.as_str();
    let at = lines.iter().position(|it| *it == line).unwrap_or_default();
    let words = TOKEN.find_iter(line).filter(|word| {
        let word = word.as_str();
        word.len() > 1 && word.chars().all(char::is_alphabetic) && word != pair.old
    });
    let copy = |word: regex::Match| {
        let other = random.scramble(word.as_str());
        (
            at + 1,
            [&line[..word.start()], &other, &line[word.end()..]].concat(),
        )
    };
    words.take(MOST_WORDS).map(copy).collect()
}

/// For a file that only gains lines: made-up ones before the new lines and at the end, and prose that only looks like more.
fn unrelated(
    edit: &Edit,
    lines: &[&str],
    facts: &Facts,
    random: &mut Random,
) -> Vec<(usize, String)> {
    let Some(first) = edit.hunks.first().filter(|it| it.old.is_empty()) else {
        return Vec::new();
    };
    let filled_before = |end: usize| (0..end).rfind(|&at| !lines[at].trim().is_empty());
    let is_heading = |at: usize| lines[at].starts_with(['#', '[']);
    let (above, last) = (filled_before(first.at), filled_before(lines.len()));
    let mut added = Vec::new();
    // The first line may be a table's header.
    for (like, at) in [above.map(|it| (it, it)), last.map(|it| (it, it + 1))]
        .into_iter()
        .flatten()
    {
        if like > 0 && !is_heading(like) {
            added.push((at, random.scramble(lines[like])));
        }
    }
    if has_ending(&edit.path, &PROSE) {
        let heading = above.filter(|&at| is_heading(at));
        let title = heading.map(|at| lines[at].trim_start_matches(['#', ' ']));
        added.extend(title.map(|title| (lines.len(), format!("See {title} above."))));
        let mut results = facts.edits.iter().filter(|it| it.before.is_none());
        let is_copied = |line: &str| {
            line.starts_with("- ") && results.any(|it| it.after.lines().any(|own| own == line))
        };
        let copied = lines.iter().copied().position(is_copied);
        added.extend(copied.map(|at| (at + 1, "  and a second line".to_owned())));
    }
    added
}

/// The edited line, and the same with another old value, if other files had the same one and no command names it.
fn drift(edit: &Edit, facts: &Facts) -> Option<(String, String)> {
    let pair = edit.pairs().next()?;
    let mut alike = facts
        .edits
        .iter()
        .filter(|it| it.pairs().any(|own| own.old_line == pair.old_line));
    let is_second = alike.nth(1)?.path == edit.path;
    let is_open = pair.old.ends_with(|c: char| c.is_ascii_digit())
        && !forms::holds(&facts.typed.replace(r"\.", "."), &pair.old);
    let other = pair
        .old_line
        .replacen(&pair.old, &format!("{}1", pair.old), 1);
    (is_second && is_open).then(|| (pair.old_line.clone(), other))
}
