//! The built-in writer, which words a draft from recorded facts alone, and the brief that a model gets instead.

mod brief;
mod gotchas;
mod steps;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use recorder::Recording;
use regex::{Captures, Regex};

pub(crate) use brief::{brief, excerpt, notes};
pub(crate) use steps::done_when;

use crate::action::Doer;
use crate::parameter::{Kind, Parameter};
use crate::prose::{ParameterProse, Prose, StepProse, Trigger};
use crate::task::Task;

const FILLER: [&str; 22] = [
    "a", "an", "the", "of", "to", "for", "in", "into", "on", "and", "my", "our", "its", "their", "with", "from", "as",
    "at", "that", "this", "all", "it",
];
const NAME_WORDS: usize = 4;

static FLAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("--[a-z][a-z0-9-]*").expect("the pattern is valid"));

pub(crate) fn write(task: &Task, recording: &Recording) -> Prose {
    let steps: Vec<String> = task.actions.iter().map(|action| steps::title(action, task, recording)).collect();
    let title = match general_goal(task) {
        goal if goal.is_empty() => {
            steps.last().map_or("Repeat a recorded task".to_owned(), |title| title.replace('`', ""))
        }
        goal => capitalised(&goal),
    };
    let facts = Facts::of(task, recording);
    let parameter = |parameter: &crate::parameter::Parameter| {
        (parameter.value.clone(), ParameterProse { flag: parameter.flag.clone(), about: parameter.about.clone() })
    };
    Prose {
        name: name(task, &facts),
        description: description(&title, task, &facts),
        when_not: when_not(task, &facts),
        steps: (1..).zip(steps.into_iter().map(|title| StepProse { title, reason: String::new() })).collect(),
        gotchas: gotchas::cured(task).iter().filter_map(|cured| cured.sentence(recording)).take(5).collect(),
        parameters: task.parameters.iter().map(parameter).collect(),
        triggers: triggers(&title, task, &facts),
        title,
        ..Prose::default()
    }
}

/// The files of a task, by their recorded names.
struct Facts {
    reads: Vec<String>,
    edits: Vec<String>,
    makes: Vec<String>,
}

impl Facts {
    fn of(task: &Task, recording: &Recording) -> Self {
        let existed = |path: &snapshot::RelPath| {
            recording.start.as_ref().is_some_and(|start| start.get(path).is_some_and(|entry| entry.is_file()))
        };
        let (edits, makes): (Vec<_>, Vec<_>) = task.outputs(recording).into_iter().partition(existed);
        let mut reads: Vec<String> = Vec::new();
        let inputs = task
            .actions
            .iter()
            .flat_map(|action| task.inputs_of(action, recording))
            .filter(|path| !edits.contains(path) && !makes.contains(path) && !task.runs(path, recording));
        let flagged =
            task.parameters.iter().filter(|parameter| matches!(parameter.kind, Kind::InputFile | Kind::InputFolder));
        for name in flagged.map(|parameter| parameter.value.clone()).chain(inputs.map(|path| path.to_string())) {
            if !reads.iter().any(|known| std::path::Path::new(&name).starts_with(known)) {
                reads.push(name);
            }
        }
        let names = |paths: Vec<snapshot::RelPath>| paths.iter().map(ToString::to_string).collect();
        Self { reads, edits: names(edits), makes: names(makes) }
    }
}

/// `a`, `a and b`, `a, b and c`; a longer list is cut.
pub(crate) fn listed(items: &[String]) -> String {
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [most @ .., last] if items.len() <= 4 => format!("{} and {last}", most.join(", ")),
        _ => format!("{} and {} more", items[..3].join(", "), items.len() - 3),
    }
}

pub(crate) fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

/// The goal as it follows "asked to". A word in capitals, such as an acronym, stays.
fn as_request(title: &str) -> String {
    let mut chars = title.chars();
    match title.chars().nth(1).is_some_and(char::is_uppercase) {
        true => title.to_owned(),
        false => chars.next().into_iter().flat_map(char::to_lowercase).chain(chars).collect(),
    }
}

/// The goal without the values that will be others next time.
fn general_goal(task: &Task) -> String {
    let mut goal = task.goal.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(['.', '。']).to_owned();
    let is_number = |parameter: &&Parameter| parameter.kind == Kind::Number && task.goal.contains(&parameter.value);
    let numbers = task.parameters.iter().filter(is_number).count();
    for parameter in &task.parameters {
        let placeholder = parameter.placeholder();
        for verb in ["named", "called"].iter().filter(|_| parameter.kind == Kind::Text) {
            goal = goal.replace(&format!("{verb} {}", parameter.value), &format!("{verb} {placeholder}"));
        }
        let general = match parameter.kind {
            Kind::Number if numbers > 1 => &placeholder,
            Kind::Version => "X.Y.Z",
            Kind::Date => "YYYY-MM-DD",
            Kind::Id | Kind::Number => "N",
            Kind::Url => "a URL",
            _ => continue,
        };
        let words = goal.split(' ').map(|word| {
            match word.trim_start_matches('v').trim_end_matches([',', ';', ':']) == parameter.value {
                true => word.replace(&parameter.value, general),
                false => word.to_owned(),
            }
        });
        goal = words.collect::<Vec<_>>().join(" ");
    }
    goal
}

/// Words of the goal that every loader accepts in a name; failing those, of the results and the programs.
fn name(task: &Task, facts: &Facts) -> String {
    let words = |text: &str| -> Vec<String> {
        let all = text.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_lowercase);
        all.filter(|word| {
            word.len() > 1 && word.starts_with(|c: char| c.is_alphabetic()) && !FILLER.contains(&word.as_str())
        })
        .collect()
    };
    let mut chosen = words(&task.goal);
    if chosen.len() < 2 {
        let programs = task.actions.iter().rev().filter_map(|action| action.line.key()).take(1);
        let stems = facts
            .makes
            .iter()
            .chain(&facts.edits)
            .filter_map(|path| Some(std::path::Path::new(path).file_stem()?.to_string_lossy().into_owned()));
        chosen.splice(0..0, words(&programs.chain(stems.take(1)).collect::<Vec<_>>().join(" ")));
    }
    chosen.truncate(NAME_WORDS);
    skill::name::slug(&chosen.join("-")).unwrap_or_else(|| "recorded-task".to_owned())
}

fn description(title: &str, task: &Task, facts: &Facts) -> String {
    let has = |doer: Doer| task.actions.iter().any(|action| action.doer == doer);
    let clause = |verb: &str, names: &[String]| (!names.is_empty()).then(|| format!("{verb} {}", listed(names)));
    let said = |holds: bool, text: &str| holds.then(|| text.to_owned());
    let does = [
        said(task.runbook, "is a runbook of steps to run one at a time"),
        said(has(Doer::Download) && !task.runbook, "fetches data"),
        clause("reads", &facts.reads),
        clause("edits", &facts.edits),
        clause(
            if has(Doer::Agent) { "collects the facts for, guides the writing of, and checks" } else { "writes" },
            &facts.makes,
        ),
        said(task.changes_git(), "records the result in git"),
        said(
            task.actions.iter().any(|action| action.answer) && !task.runbook && !has(Doer::Agent),
            "prints the answer",
        ),
        said(has(Doer::Outside), "acts outside the folder"),
    ];
    let does: Vec<String> = does.into_iter().flatten().collect();
    let tools: Vec<String> = task.tools.iter().map(|tool| tool.name.clone()).collect();
    let using = if tools.is_empty() { String::new() } else { format!(", using {}", listed(&tools)) };
    let what = if does.is_empty() { String::new() } else { format!(" It {}{using}.", listed(&does)) };
    let request = if title.is_ascii() {
        format!("asked to {}", as_request(title))
    } else {
        format!("the request is “{title}” or means the same")
    };
    let again = clause(", or to bring", &facts.makes).map_or(String::new(), |clause| clause + " up to date");
    let not_for = match (facts.edits.as_slice(), facts.reads.first()) {
        _ if task.runbook => "Not for faults with other symptoms.".to_owned(),
        ([], _) if has(Doer::Agent) => "Not for other kinds of writing.".to_owned(),
        ([], Some(input)) => format!("Not for other questions about {input}, or for data of another shape."),
        ([], None) => "Not for tasks that need other steps.".to_owned(),
        (edits, _) => format!("Not for other changes to {}.", listed(edits)),
    };
    format!("{title}.{what} Use when {request}{again}. {not_for}")
}

fn when_not(task: &Task, facts: &Facts) -> Vec<String> {
    let code = |names: &[String]| listed(&names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>());
    let is_data = task.parameters.iter().any(|parameter| parameter.kind == Kind::InputFile);
    let mut lines = Vec::new();
    if is_data && !facts.reads.is_empty() {
        lines.push(format!("The data is laid out differently from {} in the worked example. The script does not check that, and its result would be wrong.", code(&facts.reads)));
    }
    if !facts.edits.is_empty() {
        lines.push(format!(
            "{} should change in another way: the edit is fixed, apart from the flags.",
            code(&facts.edits)
        ));
    }
    if task.changes_git() {
        lines.push("The folder has unrelated work that must stay out of git's history.".to_owned());
    }
    if task.runbook {
        lines.push(
            "What the first steps print does not look like their sample output. Report that, and change nothing."
                .to_owned(),
        );
    } else if task.actions.iter().any(|action| action.doer == Doer::Outside) {
        lines.push("The user has not asked for the effect outside the folder. A replay could not test it.".to_owned());
    }
    if task.actions.iter().any(|action| action.doer == Doer::Agent) {
        lines.push(
            "The text needs facts that the steps do not collect, or other sections than the template's.".to_owned(),
        );
    }
    if lines.is_empty() {
        lines.push("The request needs more, fewer or other steps than those below.".to_owned());
    }
    lines
}

fn triggers(title: &str, task: &Task, facts: &Facts) -> Vec<Trigger> {
    let goal = if task.goal.is_empty() { title } else { task.goal.trim_end_matches('.') };
    let request = as_request(goal);
    let mut wanted = vec![goal.to_owned()];
    if goal.is_ascii() {
        wanted.extend([
            format!("Please {request}."),
            format!("Can you {request}, the same way as last time?"),
            format!("I have new data. I need you to {request}."),
        ]);
    }
    wanted.extend(facts.makes.iter().take(2).map(|name| format!("{name} is out of date. Make it again.")));
    let mut unwanted = vec!["What is in this folder?".to_owned(), "Write a README for this project.".to_owned()];
    unwanted.extend(
        facts
            .reads
            .iter()
            .chain(&facts.edits)
            .take(2)
            .flat_map(|name| [format!("When was {name} last changed?"), format!("Email {name} to the team.")]),
    );
    unwanted.extend(facts.makes.iter().take(1).map(|name| format!("Delete {name}.")));
    unwanted.extend(task.tools.iter().take(2).map(|tool| format!("How do I install {}?", tool.name)));
    let labelled =
        |queries: Vec<String>, should_trigger| queries.into_iter().map(move |query| Trigger { query, should_trigger });
    labelled(wanted, true).chain(labelled(unwanted, false)).collect()
}

/// `prose`, with each field that is still the `old` built-in text replaced by the `new`.
pub(crate) fn refreshed(mut prose: Prose, old: &Prose, new: Prose) -> Prose {
    fn take<T: PartialEq>(field: &mut T, old: &T, new: T) {
        if field == old {
            *field = new;
        }
    }
    take(&mut prose.title, &old.title, new.title);
    take(&mut prose.description, &old.description, new.description);
    take(&mut prose.when_not, &old.when_not, new.when_not);
    for (number, step) in new.steps {
        let field = prose.steps.entry(number).or_insert_with(|| step.clone());
        take(&mut field.title, &old.steps.get(&number).map(|old| old.title.clone()).unwrap_or_default(), step.title);
    }
    prose
}

/// `prose`, with each flag that it names as the script has it: the plan or an earlier version may overrule a model.
pub(crate) fn with_flags(mut prose: Prose, flags: &BTreeMap<String, String>) -> Prose {
    let steps = prose.steps.values_mut().flat_map(|step| [&mut step.title, &mut step.reason]);
    for text in steps.chain([&mut prose.description]).chain(&mut prose.when_not).chain(&mut prose.gotchas) {
        *text = FLAG
            .replace_all(text, |found: &Captures| flags.get(&found[0]).cloned().unwrap_or_else(|| found[0].to_owned()))
            .into_owned();
    }
    prose
}
