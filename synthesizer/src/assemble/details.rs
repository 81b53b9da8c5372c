//! What SKILL.md adds to a step that its reader runs alone, or does themselves.

use recorder::Recording;

use super::script::data_key;
use super::text::{code, is_inert};
use crate::action::{Action, Doer};
use crate::parameter::Parameter;
use crate::task::Task;
use crate::writer::{excerpt, listed};

const COLUMNS: usize = 100;

pub(super) fn details(number: usize, action: &Action, task: &Task, recording: &Recording) -> Vec<String> {
    let again = format!("Then run the same command with `--from {}`.", number + 1);
    match action.doer {
        Doer::Agent => {
            let keys = (1..number)
                .zip(&task.actions)
                .filter(|(_, earlier)| earlier.collected || earlier.answer)
                .map(|(number, earlier)| format!("`{}`", data_key(number, earlier)));
            let keys = listed(&keys.collect::<Vec<_>>());
            let template = task
                .actions
                .iter()
                .skip(number - 1)
                .flat_map(|action| action.assets.keys())
                .find(|name| name.contains("template"));
            vec![
                format!(
                    "**This step is yours.** The script stops here with status 4, and prints JSON whose `data` holds {}.",
                    if keys.is_empty() { "nothing more" } else { &keys }
                ),
                template.map_or("Write it anew from that data alone.".to_owned(), |name| {
                    format!(
                        "Copy the headings of {}, and fill each section anew from that data alone.",
                        code(&format!("SKILL_FOLDER/{name}"))
                    )
                }),
                format!("{again} That call fails if a section is missing or empty."),
            ]
        }
        Doer::Person => vec![format!(
            "**This step was interactive and cannot be replayed.** The script stops here with status 4. Do it as the worked example shows, or ask the user to. {again}"
        )],
        _ if task.runbook => alone(number, action, task, recording),
        _ => Vec::new(),
    }
}

/// How to run one step of a runbook, and what to make of its output.
fn alone(number: usize, action: &Action, task: &Task, recording: &Recording) -> Vec<String> {
    let required = || task.parameters.iter().filter(|parameter| parameter.required);
    let needed = required().filter(|parameter| task.users(parameter).contains(&number));
    let flags: String = needed.map(|parameter| format!(" {} {}", parameter.flag, parameter.placeholder())).collect();
    let acts = action.doer == Doer::Outside;
    let mut lines = vec![format!(
        "Run `bash SKILL_FOLDER/scripts/run.sh --step {number}{flags}{}`.",
        if acts { " --yes" } else { "" }
    )];
    let command = required()
        .fold(action.line.text.clone(), |text, parameter| parameter.replaced_in(&text, &parameter.placeholder()));
    if acts && command.len() <= COLUMNS && is_inert(&command) {
        lines.push(format!("This changes something, so be sure that the user wants it: {}.", code(&command)));
    }
    let sample = excerpt(&action.output, recording);
    let sample: Vec<&str> =
        sample.lines().filter(|line| is_inert(line) && line.chars().any(char::is_alphanumeric)).take(4).collect();
    if !sample.is_empty() {
        let block = ["It printed:", "```text"].into_iter().chain(sample).chain(["```"]);
        lines.extend(block.map(|line| line.chars().take(COLUMNS).collect::<String>()));
    }
    for parameter in
        required().filter(|parameter| parameter.is_in(&action.output) && task.users(parameter).first() > Some(&number))
    {
        let place =
            column(&action.output, parameter).map_or(String::new(), |name| format!(", in the column {}", code(name)));
        let (flag, value) = (&parameter.flag, code(&parameter.value));
        lines.push(format!("Look for the value of `{flag}` here{place}: it was {value}, and will be another. If there is none, stop and report that."));
    }
    lines
}

/// The heading above the parameter's value, if `output` is a table.
fn column<'a>(output: &'a str, parameter: &Parameter) -> Option<&'a str> {
    let cells = |line: &'a str| {
        if line.contains('|') { line.split('|').collect() } else { line.split_whitespace().collect::<Vec<_>>() }
    };
    let row = output.lines().skip(1).find(|line| parameter.is_in(line))?;
    let at = cells(row).iter().position(|cell| parameter.is_in(cell))?;
    cells(output.lines().next()?)
        .get(at)
        .map(|name| name.trim())
        .filter(|name| name.chars().all(|c| c.is_alphabetic() || "_- ".contains(c)))
}
