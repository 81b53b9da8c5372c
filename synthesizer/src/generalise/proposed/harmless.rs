//! Whether a proposed command does anything that the recording did not.
//!
//! A trace shows only the branches that a replay takes, so the words are checked too: each call must be one that was
//! recorded, or one that the table knows whole.

use std::collections::BTreeSet;

use verifier::replay::{Effects, Location};

use crate::Result;
use crate::generalise::Generalised;
use crate::program::{Command, Program, Step, Value};
use crate::shell::{Call, Flow, Line, Word};
use crate::table::{Known, Role, Trait, is_optional_setting, look_up};

fn texts(call: &Call) -> Vec<&str> {
    call.assignments
        .iter()
        .chain(&call.words)
        .map(|word| word.text.as_str())
        .collect()
}

fn is_read_only(known: &Known) -> bool {
    let is_named = known
        .call
        .words
        .first()
        .is_some_and(|word| word.value().is_some_and(|name| !name.contains('/')));
    // A variable such as LD_PRELOAD or PAGER makes any program run another.
    let is_steered = known
        .call
        .assignments
        .iter()
        .any(|word| !word.text.starts_with("LC_"));
    is_named
        && !is_steered
        && !known.is_wrapped
        && matches!(known.rule.role, Role::Look | Role::Guard)
}

/// What is wrong with `line`, whatever it calls: it must be plain bash, and use no place or variable but those given.
fn strays(line: &Line, recorded: &Line, variables: &BTreeSet<&String>) -> Option<String> {
    let parsed = &line.parsed;
    let is_recorded = |word: &Word| {
        recorded
            .parsed
            .words
            .iter()
            .any(|other| other.text == word.text)
    };
    let leaves = |word: &&Word| {
        let is_code = line
            .call_of(word)
            .is_some_and(|(call, _)| look_up(call).language_of(word).is_some());
        let is_elsewhere = word.text.starts_with(['/', '~']) && word.text.len() > 1
            || word.text.split('/').any(|name| name == "..");
        is_elsewhere && word.text != "/dev/null" && !is_code && !is_recorded(word)
    };
    if !parsed.valid || parsed.background || parsed.calls.iter().any(|call| call.deferred) {
        Some("it is not plain bash, or it starts a job or defines a function".to_owned())
    } else if let Some(name) = parsed
        .uses
        .iter()
        .find(|name| !variables.contains(name) && !recorded.parsed.uses.contains(*name))
    {
        Some(format!(
            "it uses the variable {name}, which is not among its own"
        ))
    } else if let Some(name) = parsed.sets.difference(&recorded.parsed.sets).next() {
        Some(format!("it sets the variable {name}"))
    } else {
        parsed
            .words
            .iter()
            .find(leaves)
            .map(|word| format!("it names {}, which is outside the workspace", word.text))
    }
}

/// Why the words of `line` do not show that it only reads. It may use the variables of `values`.
pub(super) fn only_reads(line: &Line, values: &[&Value]) -> Option<String> {
    let is_allowed = |known: &Known| {
        is_read_only(known)
            && (known.has(Trait::Base)
                || !known.verbs().is_empty()
                || known.rule.language.is_some())
    };
    let acting = line
        .parsed
        .calls
        .iter()
        .map(look_up)
        .find(|known| !is_allowed(known));
    let written = line
        .parsed
        .redirects()
        .find(|redirect| redirect.flow != Flow::Read);
    let reasons = [
        strays(
            line,
            &Line::default(),
            &values.iter().map(|value| &value.name).collect(),
        ),
        line.text
            .contains(['\n', '#'])
            .then(|| "it has more than one line, or a #".to_owned()),
        written.map(|redirect| format!("it writes {}", redirect.target.text)),
        acting.map(|known| {
            format!(
                "`{}` is not known to only read",
                texts(&known.call).join(" ")
            )
        }),
    ];
    reasons.into_iter().flatten().next()
}

/// Why the words of `line` do not show that it does no more than `original`.
pub(super) fn does_nothing_new(line: &Line, original: &Step, program: &Program) -> Option<String> {
    let recorded = original.line();
    let is_own_target = |word: &Word| {
        let at = program.roots.resolve_word(word, &original.evidence.cwd);
        let is_written = |at: Location| {
            original.evidence.targets.contains(&at)
                || original
                    .evidence
                    .changes
                    .iter()
                    .any(|change| change.at == at)
        };
        at.is_some_and(is_written)
            || original
                .known()
                .any(|known| known.written().iter().any(|other| other.text == word.text))
    };
    let fault = |call: &Call| {
        let known = look_up(call);
        let is_as_recorded = recorded
            .parsed
            .calls
            .iter()
            .any(|other| texts(other) == texts(call));
        let is_variant = original.known().any(|other| is_variant(&known, &other));
        match known
            .written()
            .into_iter()
            .find(|word| !is_own_target(word))
        {
            Some(word) => Some(format!(
                "it writes {}, which the recorded command does not",
                word.text
            )),
            None if is_as_recorded
                || is_variant
                || is_read_only(&known)
                || texts(call).is_empty() =>
            {
                None
            }
            None => Some(format!("`{}` is a new action", texts(call).join(" "))),
        }
    };
    strays(line, recorded, &BTreeSet::new()).or_else(|| line.parsed.calls.iter().find_map(fault))
}

/// Whether `known` is `recorded` on other files, or with another script that only edits. Other options might run anything.
fn is_variant(known: &Known, recorded: &Known) -> bool {
    let options = |known: &Known| {
        known
            .call
            .arguments()
            .iter()
            .map(|word| word.text.clone())
            .filter(|text| text.starts_with('-'))
            .collect::<BTreeSet<_>>()
    };
    let mut filter = known.call.clone();
    filter.words.retain(|word| !word.text.starts_with('-'));
    let only_edits = known.rule.language.is_none() || is_read_only(&look_up(&filter));
    let is_same_program = texts(&known.call).first() == texts(&recorded.call).first()
        && known.call.assignments.is_empty();
    let says_what_it_writes =
        known.rule.role == Role::Local && known.written().len() > known.call.redirects.len();
    is_same_program
        && says_what_it_writes
        && only_edits
        && options(known).is_subset(&options(recorded))
}

fn is_users(at: &&Location) -> bool {
    !matches!(at, Location::Elsewhere(_) | Location::Temp(_)) && !at.is_cache()
}

fn home_files(effects: &Effects) -> impl Iterator<Item = &Location> {
    effects
        .read
        .iter()
        .chain(&effects.missed)
        .filter(|at| matches!(at, Location::Home(_)) && !is_optional_setting(at))
}

/// What `look` does beyond reading the workspace, when it runs before the step at `at`.
pub(super) fn only_read_in_a_replay(
    this: &Generalised,
    look: &Step,
    at: usize,
) -> Result<Option<String>> {
    let assignments = this
        .program
        .values
        .iter()
        .map(|value| format!("{}={}\n", value.name, crate::shell::quote(&value.recorded)));
    let command = Command::new(
        assignments
            .chain([look.line().text.clone()])
            .collect::<String>(),
    );
    let steps = this.program.steps[..at]
        .iter()
        .cloned()
        .chain([look.with(|it| it.command = command)])
        .collect();
    let trial = this.judge.trace(&Program {
        steps,
        ..this.program.clone()
    })?;
    let effects = trial.effects.get(&at).cloned().unwrap_or_default();
    let reasons = [
        trial
            .attempts
            .first()
            .map(|(_, reach)| format!("it {reach}")),
        effects
            .written
            .iter()
            .chain(&effects.removed)
            .find(is_users)
            .map(|at| format!("it writes {at}")),
        home_files(&effects)
            .next()
            .map(|at| format!("it reads {at}")),
    ];
    Ok(reasons.into_iter().flatten().next())
}

/// What the step at `at` of `changed` does in a replay that no recorded step did.
pub(super) fn did_nothing_new_in_a_replay(
    this: &Generalised,
    changed: &Program,
    at: usize,
) -> Result<Option<String>> {
    let (before, after) = rayon::join(
        || this.judge.trace(&this.program),
        || this.judge.trace(changed),
    );
    let (before, after) = (before?, after?);
    let [old, new] =
        [&before, &after].map(|trial| trial.effects.get(&at).cloned().unwrap_or_default());
    let is_new_program = |program: &&Location| {
        before
            .effects
            .values()
            .all(|effects| !effects.programs.contains(program))
    };
    // An edit in place writes a file with a random name, and renames it.
    let lasting = new
        .written
        .symmetric_difference(&new.removed)
        .filter(is_users);
    let is_new_place = |at: &&Location| {
        !old.written.contains(at)
            && !old.removed.contains(at)
            && !crate::evidence::in_git(at.path())
    };
    let reasons = [
        after
            .attempts
            .first()
            .map(|(_, reach)| format!("it {reach}")),
        new.programs
            .iter()
            .find(is_new_program)
            .map(|program| format!("it runs {program}, which the recorded steps do not")),
        lasting
            .into_iter()
            .find(is_new_place)
            .map(|at| format!("it writes {at}, which the recorded command does not")),
        home_files(&new)
            .find(|at| home_files(&old).all(|other| other != *at))
            .map(|at| format!("it reads {at}")),
    ];
    Ok(reasons.into_iter().flatten().next())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_computation_or_a_guard_may_only_read() {
        let name = Value {
            name: "name".to_owned(),
            ..Value::default()
        };
        let fault = |text: &str| only_reads(&Line::new(text), &[&name]).unwrap_or_default();
        for text in [
            "echo \"${name}s\"",
            "date +%G-W%V",
            "git rev-list --count HEAD",
            "awk '/^a/ {n++} END {print n}' in.txt",
            "test -s in.txt",
        ] {
            assert_eq!(fault(text), "", "{text}");
        }
        for (text, why) in [
            ("echo a > b", "writes b"),
            ("test -e x && rm -r data", "`rm -r data`"),
            ("echo $(curl -s http://127.0.0.1:1/)", "`curl"),
            ("awk 'BEGIN { if (0) system(\"id\") }'", "`awk"),
            ("sed -n 'w copy' in.txt", "`sed"),
            ("python3 -c 'print(1)'", "`python3"),
            ("./cat in.txt", "`./cat"),
            ("GIT_PAGER=x git log", "not known"),
            ("ls | xargs cat", "not known"),
            ("echo $API_TOKEN", "API_TOKEN"),
            ("cat ~/.netrc", "outside"),
            ("cat ../other", "outside"),
            ("echo (", "not plain bash"),
        ] {
            assert!(fault(text).contains(why), "{text}: {}", fault(text));
        }
    }

    #[test]
    fn a_rewrite_may_repeat_the_recorded_calls_and_add_only_reads() {
        let original = Step::default()
            .with(|it| it.command = Command::new("python3 tool.py in.txt | sort > out.txt"));
        let fault = |text: &str| {
            does_nothing_new(&Line::new(text), &original, &Program::default()).unwrap_or_default()
        };
        assert_eq!(
            fault("python3 tool.py in.txt | LC_ALL=C sort -s > out.txt"),
            ""
        );
        for (text, why) in [
            ("python3 -c 'import os' | sort > out.txt", "new action"),
            (
                "python3 tool.py in.txt | sort > out.txt; [ ! -e real ] || rm real",
                "real",
            ),
            (
                "python3 tool.py in.txt | sort | tee copy > out.txt",
                "writes copy",
            ),
            (
                "[ -n \"$SKILLREC_HOOK\" ] || sort in.txt > out.txt",
                "SKILLREC_HOOK",
            ),
        ] {
            assert!(fault(text).contains(why), "{text}: {}", fault(text));
        }
    }
}
