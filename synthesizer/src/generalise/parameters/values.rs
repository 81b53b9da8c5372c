//! The values that could be flags: those in the goal, those that were tuned, and those that were copied.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Candidate, Harness};
use crate::Result;
use crate::action::{Action, Doer};
use crate::parameter::{Kind, Parameter, place};
use crate::prepare::text_of;
use crate::shell::{Call, Word};
use crate::similarity::similarity;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

static IN_GOAL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?:^|[^\w])'([^']+)'|"([^"]+)"|`([^`]+)`|“([^”]+)”|「([^」]+)」|\b(?:named|called) (\w(?:[\w./-]*\w)?)|(https?://\S*[\w/]|[0-9]{4}-[0-9]{2}(?:-[0-9]{2})?|[0-9]+(?:\.[0-9]+)*(?:-(?:rc|alpha|beta)[.0-9]*[0-9])?)"#,
    )
});
static VERSION: LazyLock<Regex> = LazyLock::new(|| regex(r"^\d+\.\d+\.\d+(-[\w.]+)?$"));
static DATE: LazyLock<Regex> = LazyLock::new(|| regex(r"^\d{4}-\d{2}-\d{2}$"));
static COPYABLE: LazyLock<Regex> = LazyLock::new(|| regex(r"\d{4}-\d{2}-\d{2}|\d+(\\?\.\d+){2,}|[\w-]*\d[\w-]*"));
static TOKEN: LazyLock<Regex> = LazyLock::new(|| regex(r"[\w.%]+"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"\d+"));
/// What leads up to a number that is part of the data's layout, and so of the task: a column, a header row.
static LAYOUT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^-[fk]$|^--(fields|key)=?$|N[RF] *[<>=!]*$|\+$|^-[fk][\d,-]+$"));
const SINCE: [&str; 4] = ["--since", "--until", "--after", "--before"];
const NO_NAME: &str = "the than from with for and over most least all each every named called one";

pub(crate) fn values_in_goal(goal: &str) -> Vec<String> {
    IN_GOAL
        .captures_iter(goal)
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .map(|value| value.as_str().to_owned())
        .collect()
}

pub(super) fn find(bench: &Harness) -> Result<Vec<Candidate>> {
    let task = &*bench.task;
    let in_goal = values_in_goal(&task.goal).into_iter().filter(|value| super::paths::classify(bench, value).is_none());
    let mut found: Vec<Candidate> = in_goal.map(|value| named(&value, "value", bench)).collect();
    for action in &task.actions {
        found.extend(copied(action, bench)?);
        found.extend(tuned(action, bench));
        found.extend(evident(action, bench));
    }
    let mut seen = BTreeSet::new();
    found.retain(|candidate| {
        !task.users(&candidate.parameter).is_empty() && seen.insert(candidate.parameter.value.clone())
    });
    let versions = found.iter().filter(|candidate| candidate.parameter.kind == Kind::Version).count();
    for Candidate { parameter, .. } in found.iter_mut().filter(|candidate| candidate.parameter.kind == Kind::Version) {
        let holders = holders(parameter, bench)?;
        (parameter.flag, parameter.about) = match holders.first() {
            Some((file, _)) => (
                "--old-version".to_owned(),
                format!("The version that `{file}` has now, such as {}: look it up there", parameter.value),
            ),
            None if versions > 1 => {
                ("--new-version".to_owned(), format!("The version to change to, such as {}", parameter.value))
            }
            None => ("--version".to_owned(), format!("The version, such as {}", parameter.value)),
        };
    }
    found.sort_by_key(|candidate| candidate.parameter.flag != "--old-version");
    Ok(found)
}

/// The candidate for a value that someone named. A short number counts only where it has one meaning.
pub(super) fn named(value: &str, fallback: &str, bench: &Harness) -> Candidate {
    let goal = bench.task.goal.to_lowercase();
    let kind = match value {
        _ if VERSION.is_match(value)
            || value.contains('.')
                && [format!("version {value}"), format!("v{value}")].iter().any(|said| goal.contains(said)) =>
        {
            Kind::Version
        }
        _ if DATE.is_match(value) => Kind::Date,
        _ if value.contains("://") => Kind::Url,
        _ if value.starts_with(|c: char| c.is_ascii_digit())
            && TOKEN.find(value).is_some_and(|token| token.len() == value.len()) =>
        {
            Kind::Number
        }
        _ => Kind::Text,
    };
    let required = matches!(kind, Kind::Version | Kind::Date);
    let mut parameter =
        Parameter { kind, value: value.to_owned(), recorded: value.to_owned(), required, ..Parameter::default() };
    let places = bench.task.actions.iter().flat_map(|action| {
        parameter.sites(&action.line).iter().map(|site| place(&action.line, site)).collect::<Vec<_>>()
    });
    let places: BTreeSet<(String, String)> = places.filter(|(_, lead)| !LAYOUT.is_match(lead)).collect();
    if kind == Kind::Number && value.len() < 3 {
        // Words that repeat it, such as a file's name or a heading, would then be wrong; another program's number is chance.
        parameter.place = Some(
            places.first().filter(|_| places.len() == 1).cloned().unwrap_or(("nowhere".to_owned(), String::new())),
        );
    }
    described(parameter, places.first(), fallback, bench)
}

/// Gives a parameter its flag, its meaning and the values to try.
fn described(mut parameter: Parameter, at: Option<&(String, String)>, fallback: &str, bench: &Harness) -> Candidate {
    let value = parameter.value.clone();
    let (program, lead) = at.map_or(("", ""), |(program, lead)| (program.as_str(), lead.as_str()));
    let is_name = |word: &String| {
        word.len() > 2 && !NO_NAME.split(' ').any(|filler| filler == word) && crate::plan::is_flag(&format!("--{word}"))
    };
    let label = lead
        .trim_end_matches(['=', ':', ' '])
        .rsplit(['/', '^', '(', '.'])
        .next()
        .unwrap_or_default()
        .trim_start_matches('-')
        .replace('_', "-")
        .to_lowercase();
    let words: Vec<String> = bench
        .task
        .goal
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase())
        .collect();
    let position = words.iter().position(|word| *word == value.to_lowercase());
    let beside = position
        .into_iter()
        .flat_map(|at| [at.checked_sub(1).filter(|before| *before > 0), Some(at + 1)])
        .flatten()
        .filter_map(|at| words.get(at).cloned());
    let before = |back: usize| words.get(position?.checked_sub(back)?);
    let follows = |any: &[&str]| before(1).is_some_and(|word| any.contains(&word.as_str()));
    let name = match parameter.kind {
        Kind::Url => "url".to_owned(),
        _ if follows(&["named", "called"]) => before(2).cloned().filter(is_name).unwrap_or("name".to_owned()),
        _ if is_name(&label) => label,
        Kind::Date => "date".to_owned(),
        _ if follows(&["over", "under", "above", "below"]) => "limit".to_owned(),
        _ if ["head", "tail"].contains(&program) => "count".to_owned(),
        _ => beside.into_iter().find(is_name).unwrap_or_else(|| fallback.to_owned()),
    };
    parameter.about = match (parameter.kind, program) {
        (Kind::Url, _) => "The address to fetch".to_owned(),
        _ if follows(&["named", "called"]) && name != "name" => format!("The name of the {name}"),
        (_, "") if lead.ends_with('=') => format!("The value of `{}`", lead.trim_end_matches('=')),
        (_, "") => format!("The {name}"),
        _ if lead.starts_with('-') && lead.len() > 1 => {
            format!("What `{program} {}` is given", lead.trim_end_matches('='))
        }
        _ => format!("The {} that `{program}` is given", name.replace('-', " ")),
    };
    if parameter.required {
        parameter.about += &format!(", such as {value}");
    }
    parameter.flag = format!("--{name}");
    let shifted = |by: i64| {
        let last = NUMBER.find_iter(&value).last()?;
        let number = last.as_str().parse::<i64>().ok()?.checked_add(by).filter(|number| *number > 0)?;
        Some(format!(
            "{}{number:0width$}{}",
            &value[..last.start()],
            &value[last.end()..],
            width = if last.as_str().starts_with('0') || parameter.kind == Kind::Date { last.len() } else { 0 }
        ))
    };
    let others = match parameter.kind {
        Kind::Version => vec![shifted(17)],
        Kind::Date => vec![shifted(-1), shifted(1)],
        Kind::Url => vec![Some(format!("{}/other", value.trim_end_matches('/')))],
        _ => vec![shifted(1), shifted(-1), Some(format!("{value}x")).filter(|_| parameter.kind == Kind::Text)],
    };
    Candidate { parameter, others: others.into_iter().flatten().collect() }
}

/// Values that are inputs by their nature: the address of a download, the start of a period.
fn evident(action: &Action, bench: &Harness) -> Vec<Candidate> {
    let mut values = Vec::new();
    for call in &action.line.parsed.calls {
        for (before, word) in call.words.iter().zip(call.arguments()) {
            let Some(text) = word.value() else { continue };
            let period = SINCE.iter().find_map(|option| {
                text.strip_prefix(&format!("{option}=")).or((before.text == *option).then_some(text))
            });
            values.extend(
                period.or((action.doer == Doer::Download
                    && !bench.task.runbook
                    && text.starts_with("http")
                    && text.contains("://"))
                .then_some(text)),
            );
        }
    }
    values.into_iter().map(|value| named(value, "value", bench)).collect()
}

/// The text files of the start state in which an edit or a guard looks for the parameter's value.
pub(super) fn holders(parameter: &Parameter, bench: &Harness) -> Result<Vec<(snapshot::RelPath, String)>> {
    let mut found = Vec::new();
    let reads = |action: &&Action| {
        action.role == crate::programs::Role::Guard
            || action.role == crate::programs::Role::Editor
            || action.line.known().any(|known| known.rule.in_place)
    };
    for action in bench.task.actions.iter().filter(reads).filter(|action| !parameter.sites(&action.line).is_empty()) {
        let changed = action.file_changes().map(|change| change.path.clone());
        for path in bench.task.inputs_of(action, bench.lab.recording).into_iter().chain(changed) {
            let text = text_of(bench.lab.start().get(&path), bench.lab.store())?.filter(|text| parameter.is_in(text));
            found.extend(text.filter(|_| found.iter().all(|(known, _)| *known != path)).map(|text| (path, text)));
        }
    }
    Ok(found)
}

/// Values that the person read, on the screen or in a file, before they typed them.
fn copied(action: &Action, bench: &Harness) -> Result<Vec<Candidate>> {
    let earlier = || bench.task.recorded.iter().take_while(|earlier| earlier.first_step() < action.first_step());
    let tokens = action
        .line
        .parsed
        .words
        .iter()
        .filter(|word| !word.text.contains("://"))
        .flat_map(|word| COPYABLE.find_iter(&word.text));
    let tokens: BTreeSet<String> =
        tokens.map(|token| token.as_str().trim_start_matches('-').replace('\\', "")).collect();
    let mut found = Vec::new();
    for value in tokens.iter().filter(|value| value.len() >= 3 || action.is_stood_in() && value.len() == 2) {
        let mut candidate = named(value, "value", bench);
        let parameter = &mut candidate.parameter;
        let first_seen =
            earlier().find(|earlier| parameter.is_in(&earlier.output) || parameter.is_in(&earlier.line.text));
        let source = first_seen.filter(|earlier| !parameter.is_in(&earlier.line.text));
        if let Some(source) = source.filter(|_| action.is_stood_in() && parameter.kind != Kind::Version) {
            let is_process =
                ["kill", "_backend", "pid"].iter().any(|sign| action.line.text.to_lowercase().contains(sign));
            let number = bench.task.actions.iter().position(|step| step.steps == source.steps).map(|at| at + 1);
            (parameter.kind, parameter.required, parameter.place) = (Kind::Id, true, None);
            parameter.flag = if is_process { "--pid" } else { "--id" }.to_owned();
            let shown_by = number.map_or_else(
                || format!("`{}`", source.line.key().unwrap_or_default()),
                |number| format!("step {number}"),
            );
            parameter.about =
                format!("The {} to act on, as {shown_by} shows it now", if is_process { "process" } else { "id" });
            found.push(candidate);
        } else if parameter.kind == Kind::Date {
            parameter.required = SINCE.iter().any(|option| action.line.text.contains(option));
            found.push(candidate);
        } else if parameter.kind == Kind::Version
            && (source.is_some() || action.line.known().any(|known| known.rule.in_place || known.key() == "git tag"))
            || source.is_some() && parameter.kind == Kind::Number && !holders(parameter, bench)?.is_empty()
        {
            found.push(candidate);
        }
    }
    Ok(found)
}

/// Values that differ between this action and a dropped attempt that is otherwise the same.
fn tuned(action: &Action, bench: &Harness) -> Vec<Candidate> {
    let is_attempt = |other: &&Action| {
        other.succeeded()
            && other.first_step() < action.first_step()
            && bench.task.rulings.get(&other.first_step()).is_some_and(|ruling| !ruling.kept)
    };
    let texts = |call: &Call| settings(call).iter().map(|word| word.text.clone()).collect::<Vec<_>>();
    let ours: Vec<Vec<String>> = action.line.parsed.calls.iter().map(texts).collect();
    let attempts = bench.task.recorded.iter().filter(is_attempt).filter_map(|other| {
        let mut changed = other.line.parsed.calls.iter().filter(|call| !ours.contains(&texts(call)));
        // A permission or a choice of columns is right or wrong, and not a matter of taste.
        changed.next().filter(|call| changed.next().is_none() && !["chmod", "comm"].contains(&call.program()))
    });
    let mut found = Vec::new();
    for (call, attempt) in attempts.flat_map(|attempt| action.line.parsed.calls.iter().map(move |call| (call, attempt)))
    {
        let Some((word, value, other)) = one_difference(call, attempt) else { continue };
        let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        let kind = if is_number(&value) && is_number(&other) { Kind::Number } else { Kind::Text };
        let mut parameter = Parameter { kind, recorded: value.clone(), value, ..Parameter::default() };
        let Some(at) = parameter
            .sites(&action.line)
            .iter()
            .find(|site| site.word.range == word.range)
            .map(|site| place(&action.line, site))
        else {
            continue;
        };
        let is_setting = call.words.is_empty() || at.1.starts_with('-') && at.1.len() > 2 && call.program() != "git";
        if !LAYOUT.is_match(&at.1) && (kind == Kind::Number || is_setting && similarity(&parameter.value, &other) < 0.6)
        {
            parameter.place = Some(at.clone());
            let mut candidate = described(parameter, Some(&at), "value", bench);
            candidate.others.insert(0, other);
            found.push(candidate);
        }
    }
    found
}

/// The one token in which two calls differ, files aside: its word in `call`, and the token in each.
fn one_difference<'a>(call: &'a Call, attempt: &Call) -> Option<(&'a Word, String, String)> {
    let (ours, theirs) = (settings(call), settings(attempt));
    let mut differing = ours.iter().zip(&theirs).filter(|(a, b)| a.text != b.text);
    let (word, other) = differing
        .next()
        .filter(|_| differing.next().is_none() && ours.len() == theirs.len() && call.program() == attempt.program())?;
    let same_shape = TOKEN.replace_all(&word.text, "") == TOKEN.replace_all(&other.text, "");
    let mut tokens =
        TOKEN.find_iter(&word.text).zip(TOKEN.find_iter(&other.text)).filter(|(a, b)| a.as_str() != b.as_str());
    let (value, other) = tokens
        .next()
        .filter(|(value, _)| same_shape && tokens.next().is_none() && (value.start() > 0 || !call.words.is_empty()))?;
    Some((word, value.as_str().to_owned(), other.as_str().to_owned()))
}

/// The words of a call that are no files.
fn settings(call: &Call) -> Vec<&Word> {
    let is_file = |word: &&Word| {
        !word.literal
            || std::path::Path::new(&word.text).extension().is_some_and(|ending| {
                ending.to_string_lossy().chars().all(|c| c.is_ascii_alphanumeric())
                    && !ending.to_string_lossy().starts_with(|c: char| c.is_ascii_digit())
            })
    };
    call.assignments
        .iter()
        .chain(call.words.iter().take(1))
        .chain(call.arguments().iter().filter(|word| !is_file(word)))
        .collect()
}
