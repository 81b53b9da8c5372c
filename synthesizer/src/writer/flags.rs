//! What each flag means, in words.

use prompts::words::Words;

use crate::Result;
use crate::evidence::text_of;
use crate::generalise::columns;
use crate::markdown::code;
use crate::program::{Kind, Lookup, Program, Source, Value};
use crate::study::Study;

pub(super) fn about(value: &Value, study: &Study, say: Words) -> Result<String> {
    let program = study.program();
    let users = program
        .users(value)
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(&say.get("comma"));
    let file = study
        .task
        .example()
        .zip(value.location.as_ref())
        .and_then(|(example, at)| example.at_start(at));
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
        Kind::Version
        | Kind::Date
        | Kind::Ref
        | Kind::Number
        | Kind::Url
        | Kind::Id
        | Kind::Text => {
            let what = value
                .flag
                .as_deref()
                .unwrap_or_default()
                .trim_start_matches('-')
                .replace('-', " ");
            let key = if program.users(value).len() > 1 {
                "about_value_in_steps"
            } else {
                "about_value"
            };
            say.with(key, &[&what, &users])
        }
    };
    if let Some(guess) = guessed(value, program, say) {
        return Ok(say.with("about_guess", &[&meaning, &code(&value.recorded), &guess]));
    }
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
    Some(match &value.source {
        Source::Chosen { .. } => return None,
        Source::Form { of, .. } => {
            say.with("computed_form", &[&code(program.value(of)?.flag.as_ref()?)])
        }
        Source::Printed { step, .. } => say.with(
            "computed_printed",
            &[&program.number_of(*step)?.to_string()],
        ),
        Source::Found(lookup) => looked_up(lookup, program, say),
    })
}

fn looked_up(lookup: &Lookup, program: &Program, say: Words) -> String {
    let path = |at| code(&super::shown(at, program));
    match lookup {
        Lookup::Token { file, .. } => say.with("computed_in_file", &[&path(file)]),
        Lookup::Today => say.get("computed_today"),
        Lookup::Yesterday => say.get("computed_yesterday"),
        Lookup::CurrentBranch => say.get("computed_branch"),
        Lookup::LatestTag { .. } => say.get("computed_tag"),
        Lookup::Highest {
            folder, plus: 0, ..
        } => say.with("computed_highest", &[&path(folder)]),
        Lookup::Highest { folder, .. } => say.with("computed_next", &[&path(folder)]),
        Lookup::Printed {
            look: Some(look), ..
        } => say.with("computed_command", &[&code(look)]),
        Lookup::Printed { .. } => say.get("computed_look"),
    }
}

/// What `value` was in the recording, if that is only a guess.
pub(crate) fn guessed(value: &Value, program: &Program, say: Words) -> Option<String> {
    Some(looked_up(value.guess.as_ref()?, program, say))
}
