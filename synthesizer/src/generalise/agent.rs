//! Prose that the person wrote is never pasted again: the script collects what they looked at, and the agent writes.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use prompts::draft::{Outline, Section};
use regex::Regex;
use similar::{ChangeTag, TextDiff};
use snapshot::{Change, RelPath};

use super::{Harness, merged};
use crate::Result;
use crate::action::{Action, Doer, Line};
use crate::prepare::text_of;
use crate::programs::Role;
use crate::report::Reason;
use crate::shell::quote;
use crate::task::path_word;

const PROSE_ENDINGS: [&str; 6] = ["md", "markdown", "txt", "rst", "adoc", "org"];
/// How many words make prose, with headings and without.
const WORDS_UNDER_HEADINGS: usize = 6;
const WORDS_ALONE: usize = 20;
/// Looks that find one's way about, and tell nothing worth writing of.
const BEARINGS: [&str; 10] = ["ls", "pwd", "which", "type", "man", "help", "tree", "echo", "true", "sleep"];

static HEADING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^#{1,6} +\S").expect("the pattern is valid"));
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{L}+").expect("the pattern is valid"));
static SENTENCE_END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{L}[.!?](\s|$)|[。！？]").expect("the pattern is valid"));
static BY_THE_CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(ago|yesterday|today|date|[acm]time|mmin|newermt)\b").expect("the pattern is valid")
});

pub(super) fn hand_over(bench: &mut Harness) -> Result<()> {
    let edits = bench.task.actions.iter().filter(|action| action.role == Role::Editor && !action.is_stood_in());
    let paths: BTreeSet<RelPath> = edits.flat_map(|action| &action.changes).map(|change| change.path.clone()).collect();
    for path in paths {
        let is_edit =
            |action: &Action| action.role == Role::Editor && action.changes.iter().any(|change| change.path == path);
        let edits: Vec<&Action> = bench.task.actions.iter().filter(|action| is_edit(action)).collect();
        let (Some(change), Some(last)) =
            (snapshot::net(edits.iter().flat_map(|edit| &edit.changes)).pop(), edits.last())
        else {
            continue;
        };
        let id = format!("agent:{path}");
        let Some(sections) = sections(&change, bench)?.filter(|_| bench.allows(&id)) else { continue };
        let steps: Vec<usize> = edits.iter().flat_map(|edit| edit.steps.clone()).rev().collect();
        let written_at = steps.iter().copied().max().unwrap_or_default();
        let template = format!("assets/template-{}", path.name().to_string_lossy());
        let headings: String = sections
            .iter()
            .map(|section| {
                format!(" {}", quote(&format!("{}{}", if section.filled { "" } else { "?" }, section.start)))
            })
            .collect();
        let check = Action {
            steps: vec![written_at],
            line: Line::new(format!("has_sections {}{headings}", path_word(&path))),
            role: Role::Guard,
            changes: Vec::new(),
            assets: Default::default(),
            ..(*last).clone()
        };
        let assets = (!sections.is_empty())
            .then(|| Outline { sections }.render().map(|text| (template, text.into_bytes())))
            .transpose()?;
        let writing = Action {
            steps: vec![written_at],
            line: Line::new(":"),
            doer: Doer::Agent,
            changes: vec![change],
            assets: assets.into_iter().collect(),
            ..(*last).clone()
        };
        let others: Vec<Action> = bench.task.actions.iter().filter(|action| !is_edit(action)).cloned().collect();
        if !bench.take(merged(&others, [writing, check]))? {
            continue;
        }
        bench.rule(&steps, true, Reason::Needed, "it wrote prose, which the agent writes anew each time");
        // Git can be told what time it is, so that "a week ago" means the same in every replay.
        bench.lab.suite.env.insert("GIT_TEST_DATE_NOW".to_owned(), bench.lab.truth.ended.as_second().to_string());
        for look in looks(bench, &path, written_at) {
            let (steps, reason) = (
                look.steps.clone(),
                if look.collected { "the agent writes from what it prints" } else { "the person's check of the prose" },
            );
            let kind = if look.collected { Reason::Needed } else { Reason::Check };
            if bench.take_altering(merged(&bench.task.actions, [look]), "(answer)")? {
                bench.rule(&steps, true, kind, reason);
            }
        }
        bench.record(
            id,
            format!("the agent writes {path} from a template of its headings"),
            "the steps around it pass on the recorded text",
        );
    }
    Ok(())
}

/// The headings of what `change` added, if that is prose.
fn sections(change: &Change, bench: &Harness) -> Result<Option<Vec<Section>>> {
    let ending = change.path.as_path().extension().map(|ending| ending.to_string_lossy().to_lowercase());
    let old = text_of(change.before.as_ref(), bench.lab.store())?.unwrap_or_default();
    let Some(new) = text_of(change.after.as_ref(), bench.lab.store())? else { return Ok(None) };
    let diff = TextDiff::from_lines(&old, &new);
    let lines = |tag: ChangeTag| {
        diff.iter_all_changes()
            .filter(move |line| line.tag() == tag)
            .map(|line| line.value().trim_start_matches('\u{feff}').trim_end())
    };
    let (mut sections, mut body) = (Vec::<Section>::new(), String::new());
    for line in lines(ChangeTag::Insert).filter(|line| !line.is_empty()) {
        if HEADING.is_match(line) {
            // A number in a heading is this week's, so only what comes before it is fixed.
            let fixed = line.char_indices().skip_while(|(_, c)| !c.is_alphabetic()).find(|(_, c)| c.is_ascii_digit());
            let start = line[..fixed.map_or(line.len(), |(at, _)| at)].trim_end();
            let start = if start.chars().any(char::is_alphabetic) {
                start
            } else {
                start.split(' ').next().unwrap_or_default()
            };
            sections.push(Section {
                start: start.to_owned(),
                goes_on: start.len() < line.len(),
                filled: false,
                bullets: false,
            });
        } else {
            body = body + line + "\n";
            if let Some(section) = sections.last_mut() {
                (section.filled, section.bullets) = (true, section.bullets || line.starts_with(['-', '*']));
            }
        }
    }
    // A correction takes out about as much as it puts in.
    let words = WORD
        .find_iter(&body)
        .count()
        .saturating_sub(lines(ChangeTag::Delete).map(|line| WORD.find_iter(line).count()).sum());
    let is_prose = match ending.as_deref() {
        Some(ending) if !PROSE_ENDINGS.contains(&ending) => false,
        Some("md" | "markdown") if !sections.is_empty() => words >= WORDS_UNDER_HEADINGS,
        _ => words >= WORDS_ALONE && SENTENCE_END.find_iter(&body).count() >= 2,
    };
    Ok((is_prose && !new.starts_with("#!")).then_some(sections))
}

/// What the person read before they wrote, as data to collect, and how they searched the text afterwards, as checks.
fn looks(bench: &Harness, path: &RelPath, written_at: usize) -> Vec<Action> {
    let recording = bench.lab.recording;
    let is_dropped = |action: &&Action| {
        bench.task.rulings.get(&action.first_step()).is_some_and(|ruling| !ruling.kept && ruling.reason == Reason::Look)
    };
    let mut found: Vec<Action> = Vec::new();
    for look in bench
        .task
        .recorded
        .iter()
        .filter(is_dropped)
        .filter(|look| look.cwd == recording.workspace && look.role != Role::Session)
    {
        let Some(main) = look.line.main() else { continue };
        let program = main.call.program();
        if look.first_step() > written_at {
            if look.names(path, recording) && look.line.parsed.only_call().is_some() && program.ends_with("grep") {
                // A search that found nothing, as for TODO, must find nothing again.
                let text = if look.succeeded() { look.line.text.clone() } else { format!("! {}", look.line.text) };
                found.push(Action { line: Line::new(text), role: Role::Guard, exit: Some(0), ..look.clone() });
            }
        } else if look.succeeded()
            && !look.names(path, recording)
            && !BEARINGS.contains(&program)
            && main.rule.role != Role::Editor
            && !main.call.arguments().iter().any(|word| word.text == "--help")
        {
            // Of several tries at one question, the last is the one that was meant.
            found.retain(|earlier| {
                earlier.line.key() != look.line.key()
                    || bench.task.inputs_of(earlier, recording) != bench.task.inputs_of(look, recording)
                    || earlier.is_stood_in() && earlier.line.text != look.line.text
            });
            let steady = program == "git" || look.is_stood_in() || !BY_THE_CLOCK.is_match(&look.line.text);
            found.push(Action { collected: true, answer: steady, ..look.clone() });
        }
    }
    found
}
