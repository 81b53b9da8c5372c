//! Occasions that the author of a proposal never saw, on which a command that only repeats the recording goes wrong.

use std::collections::BTreeSet;

use crate::Result;
use crate::evidence::{FileChange, in_git, text_of, workspace_path};
use crate::generalise::Generalised;
use crate::judge::{ANSWER, Occasion};
use crate::program::Program;
use crate::script::Mode;

const MOST_FILES: usize = 3;

/// Other content for the files that the first `steps` steps read, the state in which the recording ended, and another day.
pub(super) fn occasions(this: &Generalised, steps: usize) -> Result<Vec<Occasion>> {
    let (program, example) = (&this.program, &*this.judge.example);
    let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
    let read = program.steps[..steps]
        .iter()
        .rev()
        .flat_map(|step| &step.effects.read);
    for at in read
        .filter(|at| !in_git(at.path()) && example.at_start(at).is_some() && seen.insert(*at))
        .take(MOST_FILES)
    {
        let (Some(path), Some(text)) = (
            workspace_path(at),
            text_of(example.at_start(at), example.store())?,
        ) else {
            continue;
        };
        for (how, content) in other_contents(&text) {
            let mut occasion = Occasion::new("unseen-input", format!("{how} in {at}"));
            occasion
                .case
                .files
                .insert(path.clone(), content.into_bytes());
            occasion.case.setup = this.judge.commit(
                program,
                [program.roots.word_from(at, &program.roots.first_folder)].into(),
            );
            found.push(occasion);
        }
    }
    let mut ended = Occasion::new("unseen-start", "the recording's end state as the start");
    (ended.case.start, ended.given) = (
        Some(example.end()),
        crate::generalise::values::next(program),
    );
    Ok(found
        .into_iter()
        .chain([ended, this.judge.another_day("another-day")])
        .collect())
}

/// No line moves in these, since a recorded command may well go by line numbers.
fn other_contents(text: &str) -> Vec<(&'static str, String)> {
    let lines: Vec<&str> = text.lines().collect();
    let with = |changed: Vec<String>| {
        changed
            .into_iter()
            .map(|line| line + "\n")
            .collect::<String>()
    };
    let next_digit = |c: char| {
        c.to_digit(10)
            .and_then(|digit| char::from_digit(digit % 9 + 1, 10))
            .unwrap_or(c)
    };
    let other_digits = |line: &&str| line.chars().map(next_digit).collect::<String>();
    let other_letters = |line: &&str| line.replace(['a', 'e'], "o").replace(['n', 's', 't'], "k");
    let same = || lines.iter().map(|line| (*line).to_owned());
    let later = || lines.iter().skip(usize::from(lines.len() > 1));
    let contents = [
        (
            "more rows with other numbers",
            with(same().chain(later().map(other_digits)).collect()),
        ),
        (
            "a row with other letters",
            with(same().chain(lines.last().map(other_letters)).collect()),
        ),
        (
            "fewer rows",
            with(same().take(lines.len().div_ceil(2)).collect()),
        ),
    ];
    contents
        .into_iter()
        .filter(|(_, content)| content != text)
        .collect()
}

/// Whether the recorded steps work on `occasion`, and the one at `at` then gives another result than it did.
pub(super) fn changes_result(this: &Generalised, at: usize, occasion: &Occasion) -> Result<bool> {
    let step = &this.program.steps[at];
    let until = Program {
        steps: this.program.steps[..=at].to_vec(),
        ..this.program.clone()
    };
    let (whole, part) = rayon::join(
        || this.judge.replay(&this.program, occasion, Mode::AsTyped),
        || this.judge.replay(&until, occasion, Mode::AsTyped),
    );
    let (whole, part) = (whole?, part?);
    let differs = |recorded: &FileChange| {
        let now = part
            .changes
            .iter()
            .map(FileChange::in_workspace)
            .find(|change| change.at == recorded.at);
        now.is_some_and(|now| {
            now.after.as_ref().and_then(snapshot::Entry::hash)
                != recorded.after.as_ref().and_then(snapshot::Entry::hash)
        })
    };
    let answers_otherwise = step.is_answer()
        && this
            .judge
            .mismatches(&whole)
            .iter()
            .any(|mismatch| mismatch.path == ANSWER);
    Ok(whole.fault().is_none() && (answers_otherwise || step.evidence.file_changes().any(differs)))
}
