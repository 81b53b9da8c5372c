//! The static files that every skill's `run.sh` relies on.

use std::sync::LazyLock;

use crate::words::Language;

pub const RUNTIME: &str = "scripts/runtime.sh";
/// Holds those of the optional parts that the script calls.
const PARTS: &str = "scripts/runtime-parts.sh";

const HEADER: &str = include_str!("../draft/runtime/header.txt");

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
    include_str!("../draft/runtime/core/listing.sh"),
    include_str!("../draft/runtime/core/save.sh"),
    include_str!("../draft/runtime/core/undo.sh"),
    include_str!("../draft/runtime/core/results.sh"),
    include_str!("../draft/runtime/core/usage.sh"),
);

/// The parts that a skill carries only if its script calls one of their functions. A part may call those after it.
const OPTIONAL: [&str; 6] = [
    include_str!("../draft/runtime/calls.sh"),
    concat!(
        include_str!("../draft/runtime/lists.sh"),
        "# shellcheck disable=SC2016\nskill_lists_awk='\n",
        include_str!("../draft/runtime/lists.awk"),
        "'\n",
    ),
    concat!(
        include_str!("../draft/runtime/places.sh"),
        "# shellcheck disable=SC2016\nskill_places_awk='\n",
        include_str!("../draft/runtime/places.awk"),
        "'\n",
    ),
    include_str!("../draft/runtime/forms.sh"),
    include_str!("../draft/runtime/edits.sh"),
    include_str!("../draft/runtime/values.sh"),
];
const CHINESE: &str = include_str!("../draft/runtime/zh.sh");
const ATTRIBUTES: (&str, &str) = (
    ".gitattributes",
    include_str!("../draft/runtime/gitattributes"),
);

/// Makes a script run its steps as a prompt would, and take notes. Only replays have it.
pub const AS_TYPED: (&str, &str) = (
    "scripts/runtime-typed.sh",
    include_str!("../draft/runtime/typed.sh"),
);

static SHIPPED_CORE: LazyLock<String> = LazyLock::new(|| HEADER.to_owned() + &shipped(CORE));

/// The files that go with `script`, which is the text of a `run.sh`: each with its path in a skill.
pub fn files(script: &str, language: Language) -> Vec<(&'static str, String)> {
    let mut callers = vec![script];
    for part in OPTIONAL {
        if functions(part).any(|name| callers.iter().any(|caller| names(caller, name))) {
            callers.push(part);
        }
    }
    callers.extend((language == Language::Chinese).then_some(CHINESE));
    let parts: String = callers[1..].iter().map(|part| shipped(part)).collect();
    let mut files = vec![
        (RUNTIME, SHIPPED_CORE.clone()),
        (ATTRIBUTES.0, ATTRIBUTES.1.to_owned()),
    ];
    files.extend((!parts.is_empty()).then(|| (PARTS, [HEADER, &parts].concat())));
    files
}

/// `source` without its comments and empty lines, which every skill in a library would repeat.
fn shipped(source: &str) -> String {
    let is_code = |line: &&str| match line.trim().strip_prefix('#') {
        Some(comment) => comment.starts_with(" shellcheck ") && !comment.contains("shell="),
        None => !line.trim().is_empty(),
    };
    source.split_inclusive('\n').filter(is_code).collect()
}

/// Whether the file at `path` in a skill is one that skillrec copies there, whatever the task.
pub fn is_static(path: &str) -> bool {
    [RUNTIME, PARTS, ATTRIBUTES.0].contains(&path)
}

/// Whether it is such a file, and `content` is as this release writes it.
pub fn is_unchanged(path: &str, content: &[u8]) -> bool {
    match path {
        RUNTIME => content == SHIPPED_CORE.as_bytes(),
        PARTS => content
            .strip_prefix(HEADER.as_bytes())
            .is_some_and(|mut rest| {
                for part in OPTIONAL.into_iter().chain([CHINESE]) {
                    rest = rest.strip_prefix(shipped(part).as_bytes()).unwrap_or(rest);
                }
                rest.is_empty()
            }),
        _ => path == ATTRIBUTES.0 && content == ATTRIBUTES.1.as_bytes(),
    }
}

/// The names of the functions that `text` defines.
fn functions(text: &str) -> impl Iterator<Item = &str> {
    let heads = text.lines().filter_map(|line| line.split_once("() "));
    heads
        .map(|(name, _body)| name)
        .filter(|name| !name.contains(' '))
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
        OPTIONAL.into_iter().chain([CORE])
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

    fn parts(script: &str, language: Language) -> String {
        let found = files(script, language).into_iter();
        found
            .filter(|file| file.0 == PARTS)
            .map(|file| file.1)
            .collect()
    }

    #[test]
    fn a_script_gets_only_the_parts_that_it_calls() {
        assert_eq!(parts("sort my_as_sql", Language::English), "");
        let both = parts("x=$(as_sql a)", Language::Chinese);
        assert!(both.contains("as_sql()") && both.contains("translate()"));
        let places = parts("write_edits", Language::English);
        assert!(places.contains("set_token()") && !places.contains("apply_edit()"));
        assert!(parts("add_entry a last 0 b", Language::English).contains("add_entry()"));
    }

    #[test]
    fn a_line_more_in_a_file_is_a_change() {
        for (path, text) in files("write_edits; as_sql", Language::Chinese) {
            assert!(is_unchanged(path, text.as_bytes()), "{path}");
            assert!(!is_unchanged(path, (text + "rm x\n").as_bytes()), "{path}");
        }
    }

    #[test]
    fn the_awk_programs_can_stand_in_single_quotes() {
        assert!(!include_str!("../draft/runtime/places.awk").contains('\''));
        assert!(!include_str!("../draft/runtime/lists.awk").contains('\''));
    }
}
