//! The lines of `main` that work the values out, and check them.

use judge::forms;

use super::{Main, call};
use crate::program::{Form, Lookup, Pick, Program, Source, Step, Value};
use crate::shell::{double_quoted, quote, variable};
use crate::table::TABLE;

/// The step whose output `value` is taken from, or the value that it follows is.
fn printer(value: &Value, program: &Program) -> Option<crate::program::StepId> {
    match &value.source {
        Source::Printed { step, .. } => Some(*step),
        Source::Form { of, .. } => printer(program.value(of)?, program),
        _ => None,
    }
}

pub(super) fn before_steps(main: &mut Main) {
    let program = main.program;
    for value in program
        .values
        .iter()
        .filter(|value| printer(value, program).is_none())
    {
        work_out(main, value);
    }
}

/// Takes the values that `step` printed.
pub(super) fn after_step(main: &mut Main, step: &Step) {
    let program = main.program;
    for value in program
        .values
        .iter()
        .filter(|value| printer(value, program) == Some(step.id))
    {
        work_out(main, value);
    }
}

/// Computes `value` unless its flag gave it, and checks it.
fn work_out(main: &mut Main, value: &Value) {
    let program = main.program;
    let (held, users) = (variable(&value.name), program.users(value));
    let flag = value.flag.clone().unwrap_or_default();
    if let Some(command) = computation(value, program) {
        let unless_given = if flag.is_empty() {
            String::new()
        } else {
            format!("[ -n {held} ] || ")
        };
        main.lines
            .push(format!("{unless_given}{}=$({command})", value.name));
    }
    match (
        &value.source,
        value
            .guess
            .as_ref()
            .and_then(|guess| look_up(guess, program)),
    ) {
        (Source::Chosen { default: None }, Some(guess)) => {
            main.push_for(
                &users,
                &format!("[ -z {held} ] && suggest"),
                [flag.clone(), format!("\"$({guess})\"")],
            );
        }
        (Source::Chosen { default: None }, None) => {
            main.push_for(&users, "need_value", [flag.clone(), held.clone()])
        }
        (Source::Printed { .. } | Source::Found(_), _) => {
            main.push_for(&users, "need_found", [flag.clone(), held.clone()])
        }
        // A version may have too few parts.
        (
            Source::Form {
                of,
                form: Form::Spelled(forms::Form::Parts { .. }),
            },
            _,
        ) => {
            program
                .value(of)
                .into_iter()
                .for_each(|whole| need_spelling(main, whole, held.clone()));
        }
        _ => {}
    }
    if let Some(format) = value.date_format().filter(|_| !flag.is_empty()) {
        let year = call(
            "form_of",
            [held.clone(), "date first %Y".to_owned(), quote(format)],
        );
        need_spelling(main, value, format!("\"$({year})\""));
    }
    for shape in &value.shapes {
        let text = |text: &str| format!("\"{}\"", double_quoted(text));
        let what = text(&main.words.get(&shape.key()));
        main.push(
            "need_form",
            [flag.clone(), held.clone(), text(shape.pattern()), what],
        );
    }
    if value.kind.is_input() {
        main.push_for(&users, "need_file", [held, flag]);
    }
}

fn need_spelling(main: &mut Main, value: &Value, form: String) {
    let flag = value.flag.clone().unwrap_or_default();
    main.push(
        "need_spelling",
        [flag, variable(&value.name), form, quote(&value.recorded)],
    );
}

fn computation(value: &Value, program: &Program) -> Option<String> {
    Some(match &value.source {
        Source::Chosen { .. } => return None,
        Source::Form {
            of,
            form: Form::Spelled(form),
        } => {
            let own_format = program.value(of)?.date_format().map(str::to_owned);
            let words = form
                .words()
                .into_iter()
                .chain(own_format)
                .map(|word| quote(&word));
            call("form_of", [variable(of)].into_iter().chain(words))
        }
        Source::Form {
            of,
            form:
                Form::Renamed {
                    old_start,
                    old_end,
                    start,
                    end,
                },
        } => {
            let parts = [old_start, old_end, start, end].map(|part| quote(part));
            call("named_after", [variable(of)].into_iter().chain(parts))
        }
        Source::Printed { step, pick } => {
            format!(
                "{} <\"$skill_temp/printed.{}\"",
                picker(pick),
                program.number_of(*step)?
            )
        }
        Source::Found(lookup) => look_up(lookup, program)?,
    })
}

/// The command that prints what `lookup` finds, if there is one that needs no step.
fn look_up(lookup: &Lookup, program: &Program) -> Option<String> {
    Some(match lookup {
        Lookup::Token { file, words } => call(
            "token_in",
            [program.word(file).with_variables()]
                .into_iter()
                .chain(words.clone()),
        ),
        Lookup::Today => "date +%F".to_owned(),
        Lookup::Yesterday => "yesterday".to_owned(),
        Lookup::CurrentBranch => TABLE.lookups.current_branch.clone(),
        Lookup::LatestTag { start } => format!(
            "{} --match {}",
            TABLE.lookups.latest_tag,
            quote(&format!("{start}[0-9]*"))
        ),
        Lookup::Highest {
            folder,
            start,
            width,
            plus,
        } => {
            let folder = program.word(folder).with_variables();
            call(
                "highest_number",
                [folder, quote(start), width.to_string(), plus.to_string()],
            )
        }
        Lookup::Printed { look, pick, .. } => {
            let look = crate::program::Command::with_holes(
                look.as_ref()?,
                program
                    .values
                    .iter()
                    .filter(|it| it.is_chosen() && it.guess.is_none()),
            );
            let look = look.with_variables();
            (!look.contains(['#', '\n'])).then(|| {
                format!(
                    "{{ {}; }} | {}",
                    look.trim_end_matches([';', ' ']),
                    picker(pick)
                )
            })?
        }
    })
}

fn picker(pick: &Pick) -> String {
    match pick {
        Pick::After(start) => call("text_after", [common::shell::quote(start)]),
        Pick::Word(number) => call("word_number", [number.to_string()]),
    }
}
