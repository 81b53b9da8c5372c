//! A deletion stays where it was meant, whatever a flag says and whatever a variable holds.

use std::collections::BTreeSet;
use std::path::PathBuf;

use verifier::replay::Location;

use super::{Guard, wrapped};
use crate::program::{Program, Step, TOP_DIR, Value, WORK_DIR};
use crate::script::{call, for_steps};
use crate::shell::{Splice, Word, variable};
use crate::table::{Harm, Trait, look_up};

fn deletes(step: &Step) -> bool {
    step.known().any(|known| known.may(Harm::Deletes))
}

/// Whether `step` deletes, or chooses the folder or a variable of a later step that does.
fn feeds_a_deletion(step: &Step, program: &Program) -> bool {
    let mut used = BTreeSet::new();
    let mut is_deleting_later = false;
    for other in program.steps.iter().rev() {
        let parsed = &other.line().parsed;
        let feeds = deletes(other)
            || is_deleting_later && other.has(Trait::Moves)
            || parsed.sets.iter().any(|name| used.contains(name));
        if other.id == step.id {
            return feeds;
        }
        is_deleting_later |= deletes(other);
        used.extend(parsed.uses.iter().filter(|_| feeds));
    }
    deletes(step)
}

pub(super) fn guards(program: &Program) -> Vec<Guard> {
    let guard = |(flag, value): (&str, &Value)| {
        let feeding = program
            .numbered()
            .filter(|(_, step)| is_fed_by(step, value, program));
        let steps: Vec<usize> = feeding.map(|(number, _)| number).collect();
        let line = match &value.location {
            _ if steps.is_empty() => return None,
            Some(at) => call(
                "need_inside",
                [variable(&value.name)]
                    .into_iter()
                    .chain(bound(at, program)?),
            ),
            None if value.recorded.contains('/') => return None,
            None => call("need_plain_name", [flag.to_owned(), variable(&value.name)]),
        };
        Some(Guard::first(for_steps(&steps, line)))
    };
    program.flags().filter_map(guard).collect()
}

/// The further word of `need_inside` for a flag that named `at`. None if that was no place inside
/// the project: a step that acts there needs `--yes` anyway.
fn bound(at: &Location, program: &Program) -> Option<Option<String>> {
    let here = program.roots.locate(&program.roots.first_folder);
    let top = Location::Workspace(PathBuf::new());
    let is_inside = at.is_within(&top) && !here.is_within(at);
    is_inside.then(|| (!at.is_within(&here)).then(|| program.word(&top).with_variables()))
}

fn is_fed_by(step: &Step, value: &Value, program: &Program) -> bool {
    let line = step.line();
    let holes = || {
        step.command
            .holes
            .iter()
            .filter(|hole| program.family(value).any(|form| form.name == hole.value))
    };
    let holds_value = |word: &Word| holes().any(|hole| word.range.contains(&hole.range.start));
    let mut deleting = step.known().filter(|known| known.may(Harm::Deletes));
    let is_operand = deleting.any(|known| known.call.operands().any(holds_value));
    let Some(at) = &value.location else {
        let is_in_path = |word: &Word| holds_value(word) && word.text.contains('/');
        return is_operand
            && (step.has(Trait::Removes) || line.parsed.words.iter().any(is_in_path));
    };
    let loses_files = step
        .evidence
        .file_changes()
        .any(|change| change.after.is_none() && change.at != *at && change.at.is_within(at));
    let is_folder = value.kind.noun() == "folder";
    is_operand
        || holes().next().is_some() && (loses_files || is_folder && feeds_a_deletion(step, program))
}

/// Makes each variable and substitution in a path that `step` may delete stop the script if it is
/// empty.
pub(super) fn splices(step: &Step, program: &Program) -> Vec<Splice> {
    let line = step.line();
    if !line.parsed.valid || !feeds_a_deletion(step, program) {
        return Vec::new();
    }
    let (mut splices, mut has_substitution) = (Vec::new(), false);
    let words = line
        .parsed
        .words
        .iter()
        .filter(|word| is_path_that_widens(word, step));
    for range in words.flat_map(|word| &word.expansions) {
        let text = &line.text[range.clone()];
        let name = text.trim_start_matches('$');
        let name = name
            .strip_prefix('{')
            .and_then(|name| name.strip_suffix('}'))
            .unwrap_or(name);
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if [WORK_DIR, TOP_DIR, "skill_dir"].contains(&name) || !is_name && name.len() == 1 {
            continue;
        } else if is_name {
            splices.push((range.clone(), format!("${{{name}:?}}")));
        } else {
            splices.push((range.start..range.start, "$(not_empty \"".to_owned()));
            splices.push((range.end..range.end, "\")".to_owned()));
            has_substitution = true;
        }
    }
    let mut all = wrapped(step, "unless_failed", |known| {
        has_substitution && known.may(Harm::Deletes)
    });
    all.extend(splices);
    all
}

/// Whether `word` would name more, and not just nothing, if one of its expansions were empty.
fn is_path_that_widens(word: &Word, step: &Step) -> bool {
    let line = step.line();
    let has_slash = word
        .pieces
        .iter()
        .any(|piece| line.text[piece.range.clone()].contains('/'));
    let Some((call, position)) = line.call_of(word) else {
        return (has_slash || word.glob) && word.delimiter.is_none();
    };
    let known = look_up(call);
    let is_code = known.language_of(word).is_some() || word.delimiter.is_some();
    // Without their operand, these take the home folder or this one.
    let has_default = position == Some(1) && (known.has(Trait::Moves) || call.program() == "find");
    let is_assigned = call
        .assignments
        .iter()
        .any(|other| other.range == word.range);
    let is_listed = position.is_some()
        && (known.may(Harm::Deletes) || known.has(Trait::Moves) || call.piped || call.substituted);
    !is_code && (has_default || (has_slash || word.glob) && (is_assigned || is_listed))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Kind;
    use crate::script::body;
    use crate::script::protect::lines;
    use crate::shell::Edge;
    use crate::testing::{at, program};

    #[test]
    fn nothing_in_a_deleted_path_may_be_empty() {
        let bodies = |texts: &[&str]| {
            let program = program(&Vec::from_iter(texts.iter().map(|text| (*text, ""))));
            Vec::from_iter(
                program
                    .steps
                    .iter()
                    .map(|step| body(step, &program).trim().to_owned()),
            )
        };
        for (typed, guarded) in [
            ("rm -rf out/$R", "rm -rf out/${R:?}"),
            ("rm -f $files", "rm -f $files"),
            ("find \"$D\" -delete", "find \"${D:?}\" -delete"),
            (
                "for f in $D/*; do rm \"$f\"; done",
                "for f in ${D:?}/*; do rm \"$f\"; done",
            ),
            (
                "rm -r \"a/$(cat b)\"",
                "unless_failed rm -r \"a/$(not_empty \"$(cat b)\")\"",
            ),
            ("cp a out/$R", "cp a out/$R"),
        ] {
            assert_eq!(bodies(&[typed]), [guarded]);
        }
        assert_eq!(
            bodies(&["D=out/$R", "E=x/$R", "cd $W", "rm -r $D"]),
            ["D=out/${R:?}", "E=x/$R", "cd ${W:?}", "rm -r $D"]
        );
    }

    #[test]
    fn a_flag_that_feeds_a_deletion_must_stay_inside() {
        let guarded = |steps: &[(&str, &str)]| {
            let mut program = program(steps);
            program.steps[0]
                .command
                .add_all("folder", "cache", Edge::Folder);
            program.values.push(Value {
                name: "folder".to_owned(),
                flag: Some("--folder".to_owned()),
                kind: Kind::InputFolder,
                recorded: "cache".to_owned(),
                location: Some(at("cache")),
                ..Value::default()
            });
            lines(guards(&program))
        };
        let inside = ["will_run 1 && need_inside \"$folder\""];
        assert_eq!(guarded(&[("rm -rf cache/*", "")]), inside);
        assert_eq!(guarded(&[("python3 tidy.py cache", "-cache/a")]), inside);
        assert_eq!(guarded(&[("cd cache", ""), ("rm *", "")]), inside);
        assert_eq!(guarded(&[("cp -r cache b", "+b"), ("rm c", "-c")]), [""; 0]);
    }
}
