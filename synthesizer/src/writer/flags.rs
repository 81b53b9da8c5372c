//! What each flag means, in words.

use prompts::words::Words;

use crate::Result;
use crate::evidence::text_of;
use crate::markdown::code;
use crate::program::{Kind, Lookup, Program, Source, Value};
use crate::study::Study;

const LONGEST_HEADER: usize = 120;

/// The header of a table, which tells an agent whether its data fits.
pub(crate) fn columns(text: &str) -> Option<String> {
    let header = common::text::normalise(text.lines().next()?)
        .trim()
        .to_owned();
    let is_names = header
        .chars()
        .all(|c| c.is_alphabetic() || ",;\t _-\"".contains(c))
        && !header.contains(", ");
    (header.len() < LONGEST_HEADER && header.contains([',', ';', '\t']) && is_names)
        .then_some(header)
}

pub(super) fn about(value: &Value, study: &Study, say: Words) -> Result<String> {
    let program = study.program();
    let users = program
        .users(value)
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(&say.get("comma"));
    let file = study
        .judge()
        .zip(value.location.as_ref())
        .and_then(|(judge, at)| judge.example.at_start(at));
    let meaning = match value.kind {
        Kind::InputFile => match text_of(file, &study.store)?.as_deref().and_then(columns) {
            Some(header) => say.with("about_columns", &[&code(&header)]),
            None => say.get("about_input_file"),
        },
        Kind::InputFolder => say.get("about_input_folder"),
        Kind::EditedFile => say.get("about_edited_file"),
        Kind::OutputFile => say.get("about_output_file"),
        Kind::OutputFolder => say.get("about_output_folder"),
        Kind::Name => say.get("about_name"),
        Kind::Switch => say.with("about_switch", &[&users]),
        _ => say.with("about_value", &[&code(&value.placeholder()), &users]),
    };
    // An id is never right a second time, so it is no example.
    let shows_example = value.is_required() && value.kind != Kind::Id && !value.kind.is_path();
    Ok(if shows_example {
        say.with("about_example", &[&meaning, &code(&value.recorded)])
    } else {
        meaning
    })
}

/// How the script works `value` out, if it does.
pub(crate) fn computed(value: &Value, program: &Program, say: Words) -> Option<String> {
    let path = |at| code(&super::shown(at, program));
    Some(match &value.source {
        Source::Chosen { .. } => return None,
        Source::Form { of, .. } => {
            say.with("computed_form", &[&code(program.value(of)?.flag.as_ref()?)])
        }
        Source::Printed { step, .. } => say.with(
            "computed_printed",
            &[&program.number_of(*step)?.to_string()],
        ),
        Source::Found(Lookup::InFile { file, .. }) => say.with("computed_in_file", &[&path(file)]),
        Source::Found(Lookup::LatestTag) => say.get("computed_tag"),
        Source::Found(Lookup::CurrentBranch) => say.get("computed_branch"),
        Source::Found(Lookup::Highest {
            folder, plus: 0, ..
        }) => say.with("computed_highest", &[&path(folder)]),
        Source::Found(Lookup::Highest { folder, .. }) => {
            say.with("computed_next", &[&path(folder)])
        }
        Source::Clock { days_ago: 0 } => say.get("computed_today"),
        Source::Clock { .. } => say.get("computed_yesterday"),
    })
}
