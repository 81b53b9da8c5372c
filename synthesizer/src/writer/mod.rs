//! The built-in writer, which states recorded facts and nothing else, and the brief that a model
//! gets instead.

mod brief;
mod effects;
mod flags;
mod gotchas;

use std::collections::BTreeSet;

use judge::forms::Style;
use prompts::words::Words;

pub(crate) use brief::{brief, excerpt, notes};
pub(crate) use effects::{Doings, Target, in_markdown, of_step, shown};
pub(crate) use flags::{computed, guessed};

use crate::Result;
use crate::markdown::{code, one_line};
use crate::program::{Condition, Kind, Program, Runner, Step, Value};
use crate::prose::{ParameterProse, Prose, StepProse, Trigger};
use crate::shell::{Edge, is_wide, splice};
use crate::study::Study;

/// A name has at most this many words, or Chinese characters.
const NAME_WORDS: usize = 4;
const NAME_CHARACTERS: usize = 8;
const MOST_GOTCHAS: usize = 5;

pub(crate) fn write(study: &Study, say: Words) -> Result<Prose> {
    let program = study.program();
    let goal = one_line(&program.goal)
        .trim_end_matches(['.', '。'])
        .to_owned();
    let title = if goal.is_empty() {
        say.get("untitled")
    } else {
        capitalised(&without_values(&goal, program, &Value::placeholder))
    };
    let parameter = |(flag, value): (&str, &Value)| {
        Ok((
            value.recorded.clone(),
            ParameterProse {
                flag: flag.to_owned(),
                about: flags::about(value, study, say)?,
            },
        ))
    };
    let takes_data = program.guards.is_empty()
        && program
            .values
            .iter()
            .any(|value| value.kind == Kind::InputFile);
    let when_not = [
        ("other_layout", takes_data),
        ("other_symptoms", program.runbook),
    ];
    Ok(Prose {
        name: name(&goal, program, say),
        description: description(&title, program, say),
        when_not: when_not
            .into_iter()
            .filter(|(_, holds)| *holds)
            .map(|(key, _)| say.get(key))
            .collect(),
        steps: program
            .numbered()
            .map(|(number, step)| {
                (
                    number,
                    StepProse {
                        title: step_title(step, program, say),
                        reason: String::new(),
                    },
                )
            })
            .collect(),
        gotchas: gotchas::cured(study)
            .iter()
            .filter_map(|cured| cured.sentence(program, say))
            .take(MOST_GOTCHAS)
            .collect(),
        parameters: program.flags().map(parameter).collect::<Result<_>>()?,
        triggers: triggers(if goal.is_empty() { &title } else { &goal }, program, say),
        title,
    })
}

pub(crate) fn capitalised(text: &str) -> String {
    let (marks, rest) = text.split_at(text.find(|c| c != '*').unwrap_or_default());
    let mut chars = rest.chars();
    marks
        .chars()
        .chain(chars.next().into_iter().flat_map(char::to_uppercase))
        .chain(chars)
        .collect()
}

/// `text` with what `instead` gives in place of each value that will be another next time.
pub(crate) fn without_values(
    text: &str,
    program: &Program,
    instead: &dyn Fn(&Value) -> String,
) -> String {
    // A folder called `photos` is also just a word.
    let is_telling = |value: &&Value| {
        value.kind != Kind::Switch && (!value.kind.is_path() || value.recorded.contains(['.', '/']))
    };
    let mut values: Vec<&Value> = program
        .flags()
        .map(|(_, value)| value)
        .filter(is_telling)
        .collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.recorded.len()));
    let mut splices = Vec::new();
    for value in values {
        let styles = Style::ALL
            .iter()
            .filter(|_| value.kind == Kind::Name)
            .map(|style| style.of(&value.recorded));
        let edge = if value.kind.is_path() {
            Edge::Word
        } else {
            value.kind.edge()
        };
        for spelling in styles.chain([value.recorded.clone()]) {
            splices.extend(
                edge.matches(text, &spelling)
                    .map(|range| (range, instead(value))),
            );
        }
    }
    splice(text, splices)
}

/// The first words of the goal, in letters that every agent accepts in a name; failing those, the
/// programs.
fn name(goal: &str, program: &Program, say: Words) -> String {
    let filler = say.get("filler");
    let is_filler = |word: &str| filler.split(' ').any(|other| other == word);
    let general = without_values(goal, program, &|value| {
        if value.kind.is_path() {
            value
                .recorded
                .rsplit_once('.')
                .map_or("", |(stem, _)| stem)
                .to_owned()
        } else {
            " ".to_owned()
        }
    });
    let general = filler
        .split(' ')
        .filter(|word| word.contains(is_wide))
        .fold(general, |text, word| text.replace(word, " "));
    let spelled = deunicode::deunicode(&general).to_lowercase();
    let words = spelled
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() > 1 && word.starts_with(char::is_alphabetic) && !is_filler(word));
    let chosen: Vec<&str> = words
        .take(if goal.contains(is_wide) {
            NAME_CHARACTERS
        } else {
            NAME_WORDS
        })
        .collect();
    let by_effect = || {
        let main = program
            .steps
            .iter()
            .rev()
            .max_by_key(|step| (step.needs_consent(), step.evidence.changes.len().min(1)))?;
        let made = program
            .outputs()
            .first()
            .and_then(|at| Some(at.path().file_stem()?.to_string_lossy().into_owned()));
        skill::name::slug(&deunicode::deunicode(&format!(
            "{} {}",
            main.key()
                .filter(|_| !main.is_edit())
                .unwrap_or_else(|| "edit".to_owned()),
            made.unwrap_or_default()
        )))
    };
    skill::name::slug(&chosen.join("-"))
        .or_else(by_effect)
        .unwrap_or_else(|| "recorded-task".to_owned())
}

/// What the script calls a step in its messages.
pub(crate) fn step_title(step: &Step, program: &Program, say: Words) -> String {
    let files: Vec<String> = step
        .evidence
        .file_changes()
        .map(|change| code(&shown(&change.at, program)))
        .collect();
    let failed = if let Some(Condition::AfterFailure(id)) = step.condition {
        program.number_of(id)
    } else {
        None
    };
    let asking = failed.and_then(|number| program.steps[number - 1].only_callee());
    if let Some(name) = asking.filter(|_| step.runner == Runner::Agent) {
        return say.with("for_skill", &[&code(name)]);
    } else if let Some((name, _)) = program.callees.of(step.line()).next() {
        return say.with("use_skill", &[&code(name)]);
    }
    match (step.runner, failed) {
        (Runner::Agent, Some(number)) => say.with("fix", &[&number.to_string()]),
        (Runner::Agent, _) if !files.is_empty() => say.with("write", &[&say.list(&files)]),
        (Runner::Person, _) if !step.to_type.is_empty() => say.get("in_console"),
        (Runner::Agent | Runner::Person, _) => say.get("by_hand"),
        _ if step.is_edit() && !files.is_empty() => say.with("edit", &[&say.list(&files)]),
        _ => step
            .key()
            .filter(|key| {
                program
                    .flags()
                    .all(|(_, value)| !key.contains(&value.recorded))
            })
            .unwrap_or_else(|| say.get("shell_step")),
    }
}

/// The programs with which steps of this runner reach outside.
fn clients(program: &Program, runners: &[Runner]) -> Vec<String> {
    let steps = program
        .steps
        .iter()
        .filter(|step| runners.contains(&step.runner));
    Vec::from_iter(steps.filter_map(|step| step.key()).collect::<BTreeSet<_>>())
}

/// What the skill deletes or sends, as a sentence of Markdown.
pub(crate) fn warning(program: &Program, say: Words) -> Option<String> {
    let mut clauses =
        Doings::of(&program.steps).losses(say, &|target| in_markdown(target, program, say));
    let acting: Vec<String> = clients(program, &[Runner::Outside, Runner::NotUnderstood])
        .iter()
        .map(|name| code(name))
        .collect();
    clauses.extend(
        (!acting.is_empty())
            .then(|| format!("**{}**", say.with("acts_with", &[&say.list(&acting)]))),
    );
    (!clauses.is_empty()).then(|| {
        say.sentence(&[say.with("it_does", &[&clauses.join(&say.get("between_clauses"))])])
    })
}

fn description(title: &str, program: &Program, say: Words) -> String {
    let path = |at: &verifier::replay::Location| match program.value_for(at) {
        Some(value) if value.kind.noun() == "folder" => say.get("a_folder"),
        Some(_) => at.path().extension().map_or(say.get("a_file"), |ending| {
            say.with(
                "a_file_of_kind",
                &[&format!(".{}", ending.to_string_lossy())],
            )
        }),
        None => shown(at, program),
    };
    let doings = Doings::of(&program.steps);
    let mut clauses = doings.clauses(say, &|target| match target {
        Target::Path(at) => path(at),
        Target::FilesIn(at) if program.roots.spell(at) == "." => say.get("files_here"),
        Target::FilesIn(at) => say.with("files_in", &[&path(at)]),
    });
    let reaching = [
        ("fetches_with", clients(program, &[Runner::Download])),
        (
            "acts_with",
            clients(program, &[Runner::Outside, Runner::NotUnderstood]),
        ),
    ];
    clauses.extend(
        reaching
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(key, names)| say.with(key, &[&say.list(names)])),
    );
    let answers = program.has_answer() && !program.runbook && !program.has(Runner::Agent);
    let facts = [
        ("changes_git", program.changes_git()),
        ("answers", answers),
        ("has_agent_step", program.has(Runner::Agent)),
        ("is_runbook", program.runbook),
    ];
    clauses.extend(
        facts
            .into_iter()
            .filter(|(_, holds)| *holds)
            .map(|(key, _)| say.get(key)),
    );
    let sentences = [
        Some(title.to_owned()),
        (!clauses.is_empty()).then(|| {
            say.with(
                "it_does",
                &[&clauses.join(&say.get("between_clauses")).replace("**", "")],
            )
        }),
        Some(say.get("use_when")),
        (!doings.changes.is_empty())
            .then(|| say.get("not_for_edits"))
            .or((!doings.reads.is_empty()).then(|| say.get("not_for_data"))),
    ];
    sentences
        .into_iter()
        .flatten()
        .map(|text| say.sentence(&[text]))
        .collect::<Vec<_>>()
        .join(&say.get("between_sentences"))
}

/// The goal in other frames, and near misses: requests that have its words and need something else.
fn triggers(goal: &str, program: &Program, say: Words) -> Vec<Trigger> {
    let framed = |keys: &[&str]| {
        keys.iter()
            .map(|key| say.with(key, &[goal]))
            .collect::<Vec<_>>()
    };
    let wanted = [vec![goal.to_owned()], framed(&["ask_1", "ask_2", "ask_3"])].concat();
    let about_tools = program
        .needs
        .tools
        .iter()
        .take(1)
        .map(|tool| say.with("miss_tool", &[&tool.name]));
    let unwanted = framed(&["miss_1", "miss_2", "miss_3", "miss_4"])
        .into_iter()
        .chain(about_tools)
        .collect();
    let labelled = |queries: Vec<String>, should_trigger| {
        queries.into_iter().map(move |query| Trigger {
            query,
            should_trigger,
        })
    };
    labelled(wanted, true)
        .chain(labelled(unwanted, false))
        .collect()
}
