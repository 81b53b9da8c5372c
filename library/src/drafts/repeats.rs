//! Finds the library skills whose work a new draft does again.

use std::path::Path;

use common::{display, shell};
use skill::manifest::{Manifest, StepKind};

use crate::Settings;
use crate::review::likeness::varies;

/// A skill of fewer fixed words, such as a bare `cp`, is part of too many tasks to be worth a
/// mention.
const FEWEST_WORDS: usize = 3;

/// A note for the report of the draft in `folder`, for each skill that it repeats.
pub(super) fn notes(settings: &Settings, folder: &Path, recording: &str) -> Vec<String> {
    let Ok(Some(draft)) = Manifest::read(folder) else {
        return Vec::new();
    };
    let own = commands(&draft);
    let skills = settings
        .libraries()
        .into_iter()
        .flat_map(|library| library.folders().unwrap_or_default());
    let note = |skill: std::path::PathBuf| {
        let name = skill
            .file_name()
            .filter(|name| Some(*name) != folder.file_name())?
            .to_str()?;
        let theirs = commands(&Manifest::read(&skill).ok()??);
        // An author's script has no steps to point at.
        let numbers = find(&theirs, &own)
            .filter(|numbers| draft.run.is_empty() || numbers.len() == own.len())?;
        let call = format!(
            "bash {}",
            shell::quote(&display::path(&skill.join("scripts/run.sh")))
        );
        let next = format!("`skillrec draft {recording} --as {name}` makes this its next version");
        Some(if numbers.len() == own.len() {
            format!("the library's `{name}` does this already: use it, or {next}")
        } else {
            let steps = Vec::from_iter(numbers.iter().map(ToString::to_string)).join(", ");
            format!(
                "the library's `{name}` does the script's step {steps}: record the task with `{call}` there to call it, or {next}"
            )
        })
    };
    skills.filter_map(note).collect()
}

/// The number and the words of each step that does something.
fn commands(manifest: &Manifest) -> Vec<(usize, Vec<String>)> {
    let working = (1..)
        .zip(manifest.commands())
        .filter(|(number, _): &(usize, &str)| {
            let kind = manifest.steps.get(number - 1).map(|step| step.kind);
            !matches!(kind, Some(StepKind::Setting | StepKind::Check))
        });
    let words = |command: &str| {
        command
            .split_whitespace()
            .map(|word| word.replace(['"', '\''], ""))
            .collect()
    };
    working
        .map(|(number, command)| (number, words(command)))
        .collect()
}

/// The numbers of the steps of `whole` that are those of `part`, in order.
fn find(part: &[(usize, Vec<String>)], whole: &[(usize, Vec<String>)]) -> Option<Vec<usize>> {
    let is_variable = |word: &str| {
        word.split('$')
            .skip(1)
            .any(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase() || c == '{'))
    };
    let is_file = |word: &str| varies(word) && word.contains('.');
    let is_same = |(a, b): (&String, &String)| {
        a == b || is_variable(a) || is_variable(b) || (is_file(a) && is_file(b))
    };
    let fixed = part
        .iter()
        .flat_map(|(_, words)| words)
        .filter(|word| !is_variable(word) && !is_file(word));
    let mut rest = whole.iter();
    let mut next = |wanted: &[String]| {
        rest.find(|(_, words)| words.len() == wanted.len() && words.iter().zip(wanted).all(is_same))
    };
    let numbers = part
        .iter()
        .map(|(_, words)| next(words).map(|(number, _)| *number))
        .collect::<Option<_>>();
    numbers.filter(|_| fixed.count() >= FEWEST_WORDS)
}

#[cfg(test)]
mod tests {
    use skill::manifest::Step;

    use super::*;

    fn found(part: &[&str], whole: &[&str]) -> Option<Vec<usize>> {
        let step = |command: &&str| Step {
            command: command.to_string(),
            ..Step::default()
        };
        let [part, whole] = [part, whole].map(|steps| {
            commands(&Manifest {
                steps: steps.iter().map(step).collect(),
                ..Manifest::default()
            })
        });
        find(&part, &whole)
    }

    #[test]
    fn the_same_commands_on_other_files_are_found_in_order() {
        let skill = ["sort -u \"$input\" > a.txt", "head -3 a.txt > \"$output\""];
        assert_eq!(
            found(
                &skill,
                &[
                    "mkdir out",
                    "sort -u in.txt > b.txt",
                    "head -3 b.txt > top.txt"
                ]
            ),
            Some(vec![2, 3])
        );
        assert_eq!(
            found(
                &skill,
                &["head -3 b.txt > top.txt", "sort -u in.txt > b.txt"]
            ),
            None
        );
        assert_eq!(
            found(
                &skill,
                &["sort -r in.txt > b.txt", "head -3 b.txt > top.txt"]
            ),
            None
        );
        assert_eq!(
            found(&["cp \"$input\" \"$output\""], &["cp a.txt b.txt"]),
            None
        );
    }
}
