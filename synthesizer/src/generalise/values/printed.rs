//! Values that the person read on the screen, and then typed.

use std::sync::LazyLock;

use regex::Regex;

use super::search::{Insistence, Place, Search};
use crate::generalise::Facts;
use crate::program::{Kind, Output, Pick, Runner, Source, Step, Value};
use crate::shell::Edge;
use crate::table::{Role, Setting, Trait};

/// A word with a digit in it, as the script's `word_number` splits them.
static COPYABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9A-Za-z_]+([.-][0-9A-Za-z_]+)*").expect("the pattern is valid")
});

/// A text that a kept step has, and the step that printed it before anyone typed it.
struct Copied<'a> {
    text: String,
    source: &'a Step,
    /// None if nothing tells how to find it in what that step prints next time.
    pick: Option<Pick>,
}

fn copied<'a>(facts: &Facts<'a>) -> Vec<Copied<'a>> {
    let mut found: Vec<Copied> = Vec::new();
    for step in facts
        .program
        .steps
        .iter()
        .filter(|step| step.role > Role::Look || step.is_answer())
    {
        let words = step
            .line()
            .parsed
            .words
            .iter()
            .filter(|word| !word.text.contains("://") || step.is_stood_in());
        let tokens = words
            .flat_map(|word| {
                COPYABLE
                    .find_iter(&word.text)
                    .chain(super::search::DATA.find_iter(&word.text))
            })
            .map(|token| token.as_str());
        for text in tokens.filter(|token| token.contains(|c: char| c.is_ascii_digit())) {
            let earlier = || {
                facts
                    .recorded
                    .iter()
                    .take_while(|earlier| earlier.id < step.id)
            };
            let shows = |earlier: &&Step| {
                earlier.worked() && Edge::Number.is_in(&earlier.evidence.output, text)
            };
            let typed_at = earlier()
                .find(|earlier| Edge::Number.is_in(&earlier.line().text, text))
                .map_or(step.id, |earlier| earlier.id);
            let sources: Vec<&Step> = earlier()
                .take_while(|earlier| earlier.id < typed_at)
                .filter(shows)
                .collect();
            let picked = sources
                .iter()
                .rev()
                .find_map(|source| Some((*source, Some(pick(&source.evidence.output, text)?))));
            let Some((source, pick)) = picked.or(sources.first().map(|source| (*source, None)))
            else {
                continue;
            };
            // One digit is on every screen. It counts only as the first word of the last thing that was looked at.
            // A service's reply may also have it under a label, as a count of pages.
            let is_labelled = source.calls.are_played()
                && super::names::label(&source.evidence.output, text).is_some();
            let is_telling = text.len() > 1
                || (pick == Some(Pick::Word(1)) || pick.is_some() && is_labelled)
                    && earlier().last().is_some_and(|last| last.id == source.id)
                    && text != "0"
                    && text != "1";
            let names_a_file = facts
                .example
                .at_start(&facts.program.roots.resolve(text, &step.evidence.cwd))
                .is_some();
            if is_telling && !names_a_file && found.iter().all(|known| known.text != text) {
                found.push(Copied {
                    text: text.to_owned(),
                    source,
                    pick,
                });
            }
        }
    }
    found
}

fn pick(output: &str, text: &str) -> Option<Pick> {
    let lines: Vec<&str> = output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .collect();
    if let [line] = lines[..] {
        let words = line
            .split(|c: char| !c.is_ascii_alphanumeric() && !"._+-".contains(c))
            .filter(|word| !word.is_empty());
        return words
            .into_iter()
            .position(|word| word == text)
            .map(|at| Pick::Word(at + 1));
    }
    // Of several lines, only one that a label leads up to can be found again.
    let (line, range) = lines
        .iter()
        .find_map(|line| Some((line, Edge::Number.matches(line, text).next()?)))?;
    let start = &line[..range.start];
    let is_label = start.trim_end().ends_with([':', '='])
        && !start.contains(|c: char| c.is_ascii_digit())
        && lines
            .iter()
            .filter(|other| other.starts_with(start))
            .count()
            == 1;
    is_label.then(|| Pick::After(start.to_owned()))
}

/// Whether the script can run `source` again for its value: it is a look in a folder that the script goes to.
fn can_repeat(source: &Step, facts: &Facts) -> bool {
    let before = facts.program.steps.iter().rfind(|step| step.id < source.id);
    let is_there = before.map_or(&facts.program.roots.first_folder, |step| {
        &step.evidence.ends_in
    }) == &source.evidence.cwd;
    let is_read =
        source.runner == Runner::Download && !source.is_mocked() && !facts.program.runbook;
    let kept = facts.program.steps.iter().find(|step| step.id == source.id);
    is_there
        && (!source.is_stood_in() || is_read)
        && !source.leaves_a_trace()
        && !source.has(Trait::Idle)
        && kept.is_none_or(|kept| is_read && kept.output == Output::Shown)
}

/// The dropped steps that a value may be taken from.
pub(in crate::generalise) fn printing_steps(facts: &Facts) -> Vec<Step> {
    copied(facts)
        .into_iter()
        .filter(|one| {
            one.pick.is_some()
                && can_repeat(one.source, facts)
                && facts.program.number_of(one.source.id).is_none()
        })
        .map(|one| one.source.clone())
        .collect()
}

pub(super) fn printed(search: &mut Search) {
    let facts = search.facts;
    for Copied { text, source, pick } in copied(facts) {
        let is_line_number = source.evidence.output.starts_with(&format!("{text}:"));
        let is_meant = |place: &Place| {
            place.step > source.id
                && !place.is_context
                && (is_line_number
                    || place
                        .setting()
                        .is_none_or(|setting| text.len() > 1 && setting != Setting::Layout))
        };
        let places: Vec<Place> = search
            .places(&text, Edge::Number)
            .into_iter()
            .filter(is_meant)
            .collect();
        let goes_outside = places.iter().any(|place| {
            search
                .program
                .steps
                .iter()
                .any(|step| step.id == place.step && step.is_stood_in())
        });
        let is_in_a_name = places.iter().all(|place| {
            place
                .file
                .as_ref()
                .is_some_and(|file| facts.example.at_start(file).is_some())
        });
        let kind = match super::chosen::kind_of(&text) {
            Kind::Text => Kind::Id,
            kind => kind,
        };
        let mut value = Value {
            kind,
            recorded: text.clone(),
            ..Value::default()
        };
        let label = super::names::label(&source.evidence.output, &text);
        let key = source
            .key()
            .and_then(|key| skill::name::slug(&key))
            .map(|key| format!("--{key}-{}", kind.noun()));
        // What a change is done to, such as a process to end, is never picked from a service's reply unseen.
        let is_picked_by_eye = source.is_stood_in()
            && places.iter().any(|place| {
                facts
                    .program
                    .steps
                    .iter()
                    .any(|step| step.id == place.step && step.needs_consent())
            });
        match pick.filter(|_| can_repeat(source, facts) && !is_picked_by_eye) {
            _ if is_in_a_name => {}
            Some(pick) => {
                value.source = Source::Printed {
                    step: source.id,
                    pick,
                };
                let flags: Vec<String> = is_line_number
                    .then(|| "--line".to_owned())
                    .into_iter()
                    .chain(label)
                    .chain([format!("--{}", kind.noun())])
                    .chain(key)
                    .collect();
                if search
                    .add(value, &flags, &places, Insistence::Wanted)
                    .is_some()
                {
                    let kept = search
                        .program
                        .steps
                        .iter()
                        .find(|step| step.id == source.id);
                    let mut captured = kept
                        .unwrap_or(source)
                        .with(|it| it.output = Output::Captured);
                    let additions = crate::generalise::sturdy::all_additions(&captured);
                    captured.command.splice(additions);
                    search.program.insert(captured);
                }
            }
            // What was picked from a list by eye, or came from outside, has to be given each time.
            None if goes_outside || text.len() > 2 && source.is_stood_in() => {
                value.kind = Kind::Id;
                let mut flags = super::names::flags_for(&value, &places, search);
                let plainest = flags.pop();
                flags.extend(label.into_iter().chain(plainest));
                search.add(value, &flags, &places, Insistence::Necessary);
            }
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_printed_value_is_found_again_only_by_its_place_in_one_line_or_by_its_label() {
        assert_eq!(pick("  12 rows\n", "12"), Some(Pick::Word(1)));
        assert_eq!(
            pick("Files: 3\nTotal: 12\n", "12"),
            Some(Pick::After("Total: ".into()))
        );
        assert_eq!(pick("a 3\nb 12\n", "12"), None);
        assert_eq!(pick("id: 3\nid: 12\n", "12"), None);
    }
}
