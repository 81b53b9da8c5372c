//! The static files that every skill's `run.sh` relies on.

use crate::words::Language;

pub const RUNTIME: &str = "scripts/runtime.sh";

/// `scripts/runtime.sh`. Its source is kept in one file for each job.
const CORE: &str = concat!(
    include_str!("../draft/runtime/core/start.sh"),
    include_str!("../draft/runtime/core/flags.sh"),
    include_str!("../draft/runtime/core/guards.sh"),
    include_str!("../draft/runtime/core/losses.sh"),
    include_str!("../draft/runtime/core/repository.sh"),
    include_str!("../draft/runtime/core/lock.sh"),
    include_str!("../draft/runtime/core/resume.sh"),
    include_str!("../draft/runtime/core/steps.sh"),
    include_str!("../draft/runtime/core/jobs.sh"),
    include_str!("../draft/runtime/core/calls.sh"),
    include_str!("../draft/runtime/core/listing.sh"),
    include_str!("../draft/runtime/core/save.sh"),
    include_str!("../draft/runtime/core/undo.sh"),
    include_str!("../draft/runtime/core/results.sh"),
    include_str!("../draft/runtime/core/usage.sh"),
);

/// A file of a skill: its path there, and its text.
pub type File = (&'static str, &'static str);

/// The parts that a skill carries only if its script calls one of their functions.
const OPTIONAL: [File; 4] = [
    PLACES,
    (
        "scripts/runtime-forms.sh",
        include_str!("../draft/runtime/forms.sh"),
    ),
    (
        "scripts/runtime-edits.sh",
        include_str!("../draft/runtime/edits.sh"),
    ),
    (
        "scripts/runtime-values.sh",
        include_str!("../draft/runtime/values.sh"),
    ),
];
const PLACES: File = (
    "scripts/runtime-places.sh",
    include_str!("../draft/runtime/places.sh"),
);
/// The program that [`PLACES`] runs.
const PLACES_AWK: File = (
    "scripts/runtime-places.awk",
    include_str!("../draft/runtime/places.awk"),
);
const CHINESE: File = (
    "scripts/runtime-zh.sh",
    include_str!("../draft/runtime/zh.sh"),
);
const ATTRIBUTES: File = (
    ".gitattributes",
    include_str!("../draft/runtime/gitattributes"),
);

/// Makes a script run its steps as a prompt would, and take notes. Only replays have it.
pub const AS_TYPED: File = (
    "scripts/runtime-typed.sh",
    include_str!("../draft/runtime/typed.sh"),
);

/// The files that go with `script`, which is the text of a `run.sh`.
pub fn files(script: &str, language: Language) -> Vec<File> {
    let mut files = vec![(RUNTIME, CORE), ATTRIBUTES];
    let mut callers = vec![script];
    // A part may call those after it.
    for part @ (_, text) in OPTIONAL {
        if functions(text).any(|name| callers.iter().any(|caller| names(caller, name))) {
            files.push(part);
            files.extend((part == PLACES).then_some(PLACES_AWK));
            callers.push(text);
        }
    }
    files.extend((language == Language::Chinese).then_some(CHINESE));
    files
}

/// Whether the file at `path` in a skill is one that skillrec copies there unchanged.
pub fn is_static(path: &str) -> bool {
    text_of(path).is_some()
}

/// The text of such a file.
pub fn text_of(path: &str) -> Option<&'static str> {
    let mut all = OPTIONAL
        .into_iter()
        .chain([(RUNTIME, CORE), PLACES_AWK, CHINESE, ATTRIBUTES]);
    all.find(|(own, _)| *own == path).map(|(_, text)| text)
}

/// The names of the functions that `text` defines.
fn functions(text: &str) -> impl Iterator<Item = &str> {
    let heads = text
        .lines()
        .filter_map(|line| line.strip_suffix("() {").or(line.strip_suffix("() (")));
    heads.filter(|name| !name.starts_with(' '))
}

fn names(script: &str, function: &str) -> bool {
    let code = script
        .lines()
        .filter(|line| !line.trim_start().starts_with("# "));
    code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .any(|word| word == function)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn all_code() -> impl Iterator<Item = &'static str> {
        OPTIONAL.iter().map(|(_, text)| *text).chain([CORE])
    }

    /// The formats that `code` gives to the functions which make messages.
    fn messages(code: &str) -> Vec<&str> {
        let makers = [
            "stop ",
            "phrase ",
            "tell ",
            "because ",
            "help_line ",
            "tell_of_",
        ];
        let lines = code
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'));
        let calls = lines.flat_map(|line| {
            let starts = makers.iter().flat_map(|maker| line.match_indices(maker));
            let is_unquoted = |at: &usize| line[..*at].matches('\'').count().is_multiple_of(2);
            starts
                .map(|(at, _)| at)
                .filter(is_unquoted)
                .map(|at| &line[at..])
        });
        // A line of help has its flag before the format.
        let quoted = calls.filter_map(|call| {
            call.split('\'')
                .skip(1)
                .step_by(2)
                .find(|text| !text.starts_with("--"))
        });
        quoted
            .filter(|text| text.contains(char::is_alphabetic) && *text != "%s")
            .collect()
    }

    #[test]
    fn every_message_has_a_translation_with_the_same_places_and_none_is_left_over() {
        let used: BTreeSet<&str> = all_code().flat_map(messages).collect();
        let mut translated = BTreeSet::new();
        for line in CHINESE
            .1
            .lines()
            .filter(|line| line.contains(") skill_phrase="))
        {
            let parts: Vec<&str> = line.split('\'').collect();
            assert_eq!(
                parts[1].matches("%s").count(),
                parts[3].matches("%s").count(),
                "{line}"
            );
            translated.insert(parts[1]);
        }
        let unmatched: Vec<_> = used.symmetric_difference(&translated).collect();
        assert!(unmatched.is_empty(), "{unmatched:#?}");
    }

    #[test]
    fn no_function_is_defined_twice() {
        let mut seen = BTreeSet::new();
        let twice: Vec<&str> = all_code()
            .flat_map(functions)
            .filter(|name| !seen.insert(*name))
            .collect();
        assert!(twice.is_empty(), "{twice:?}");
    }

    #[test]
    fn a_script_gets_only_the_parts_that_it_calls() {
        let paths =
            |script, language| Vec::from_iter(files(script, language).iter().map(|file| file.0));
        assert_eq!(
            paths("sort my_as_sql", Language::English),
            [RUNTIME, ".gitattributes"]
        );
        assert_eq!(
            paths("x=$(as_sql a)", Language::Chinese)[2..],
            ["scripts/runtime-values.sh", "scripts/runtime-zh.sh"]
        );
    }
}
