//! The lines of `main` that work values out, and that stop the script before anything is changed.

use verifier::cases::Language;

use super::{Main, call};
use crate::program::{Background, Form, Guard, Kind, Lookup, Pick, Program, Source, Step, Value};
use crate::shell::{double_quoted, quote, variable};
use crate::table::TABLE;

pub(super) fn before_steps(main: &mut Main) {
    let program = main.program;
    program
        .typed()
        .callee_names()
        .into_iter()
        .for_each(|name| main.push("need_skill", [quote(name)]));
    for tool in &program.needs.tools {
        let check = call("need_tool", [quote(&tool.name)]);
        // A replay stands in for the steps that use the other tools, so a test machine need not have them.
        main.lines.push(if tool.replayed {
            check
        } else {
            format!("[ -n \"${{SKILLREC_HOOK:-}}\" ] || {check}")
        });
    }
    for package in program
        .needs
        .packages
        .iter()
        .filter(|package| package.language == Language::Python)
    {
        // An interpreter with a path belongs to an environment that a step may have to make first.
        if let Some(python) = package
            .program
            .as_deref()
            .filter(|python| !python.contains('/'))
        {
            main.push(
                "need_module",
                [python, &package.name, &package.install].map(quote),
            );
        }
    }
    program
        .needs
        .secrets
        .iter()
        .for_each(|name| main.push("need_variable", [quote(name)]));
    for file in program
        .needs
        .files
        .iter()
        .filter(|file| program.value_for(file).is_none())
    {
        let word = program.word(file);
        if word.holes.is_empty() {
            main.push("is_start && need_file", [word.with_variables()]);
        }
    }
    for value in program
        .values
        .iter()
        .filter(|value| !matches!(value.source, Source::Printed { .. }))
    {
        work_out(main, value, String::new());
    }
    inputs_stay(main);
    program.guards.iter().for_each(|guard| check(main, guard));
}

pub(super) fn consent(main: &mut Main) {
    let program = main.program;
    for (number, step) in program.numbered() {
        if let Some(Background::Serves(port)) = step.background {
            main.push_for(&[number], "need_free_port", [port.to_string()]);
        }
        let target = crate::program::targets::described(step, program);
        if !target.is_empty() {
            main.lines
                .push(format!("skill_targets[{number}]=\"{target}\""));
        }
        if step.needs_consent() {
            main.push("need_consent", [number.to_string()]);
        }
    }
}

/// Takes the values that `step` printed.
pub(super) fn after_step(main: &mut Main, number: usize, step: &Step) {
    let is_from_it =
        |value: &&Value| matches!(value.source, Source::Printed { step: id, .. } if id == step.id);
    for value in main.program.values.iter().filter(is_from_it) {
        work_out(main, value, format!("\"$skill_temp/printed.{number}\""));
    }
}

/// Computes `value` unless its flag gave it, and checks it. `printed` is the file that holds a step's output.
fn work_out(main: &mut Main, value: &Value, printed: String) {
    let (held, users) = (variable(&value.name), main.program.users(value));
    let flag = value.flag.clone().unwrap_or_default();
    if let Some(command) = computation(main.program, value, printed) {
        let assignment = format!("{}=$({command})", value.name);
        main.lines.push(if flag.is_empty() {
            assignment
        } else {
            format!("[ -n {held} ] || {assignment}")
        });
    }
    match value.source {
        Source::Chosen { default: None } => {
            main.push_for(&users, "need_value", [flag.clone(), held.clone()])
        }
        Source::Printed { .. } | Source::Found(_) => {
            main.push_for(&users, "need_found", [flag.clone(), held.clone()])
        }
        _ => {}
    }
    for shape in &value.shapes {
        let what = format!("\"{}\"", double_quoted(&main.words.get(&shape.key())));
        main.push(
            "need_form",
            [
                flag.clone(),
                held.clone(),
                format!("\"{}\"", double_quoted(shape.pattern())),
                what,
            ],
        );
    }
    if value.kind.is_input() {
        main.push_for(&users, "need_file", [held, flag]);
    }
}

fn computation(program: &Program, value: &Value, printed: String) -> Option<String> {
    let pick = |pick: &Pick, file: String| {
        let reader = match pick {
            Pick::After(start) => call("text_after", [program.text(start).with_variables()]),
            Pick::Word(number) => call("word_number", [number.to_string()]),
        };
        format!("{reader} <{file}")
    };
    Some(match &value.source {
        Source::Chosen { .. } => return None,
        Source::Form { of, form } => match form {
            Form::Case(style) => call("in_style", [style.name(), variable(of)]),
            Form::Parts(first, last) => call("parts_of", [variable(of), format!("{first}-{last}")]),
            Form::Padded(width) => call("padded", [variable(of), width.to_string()]),
            Form::Renamed {
                old_start,
                old_end,
                start,
                end,
            } => {
                let parts = [old_start, old_end, start, end].map(|part| quote(part));
                call("named_after", [variable(of)].into_iter().chain(parts))
            }
        },
        Source::Printed { pick: how, .. } => pick(how, printed),
        Source::Found(Lookup::InFile { file, pick: how }) => {
            pick(how, program.word(file).with_variables())
        }
        Source::Found(Lookup::LatestTag) => TABLE.lookups.latest_tag.clone(),
        Source::Found(Lookup::CurrentBranch) => TABLE.lookups.current_branch.clone(),
        Source::Found(Lookup::Highest {
            folder,
            start,
            width,
            plus,
        }) => call(
            "highest_number",
            [
                program.word(folder).with_variables(),
                quote(start),
                width.to_string(),
                plus.to_string(),
            ],
        ),
        Source::Clock { days_ago } => call("days_ago", [days_ago.to_string()]),
    })
}

/// No output may take the place of an input.
fn inputs_stay(main: &mut Main) {
    let program = main.program;
    let of_kind = |kind: Kind| {
        program
            .values
            .iter()
            .filter(move |value| value.kind == kind)
    };
    let named_files = program
        .needs
        .files
        .iter()
        .filter(|file| program.value_for(file).is_none());
    let changes = program.changes();
    let fixed_inputs: Vec<String> = named_files
        .filter(|file| changes.iter().all(|change| change.at != **file))
        .map(|file| program.word(file).with_variables())
        .collect();
    let inputs: Vec<String> = of_kind(Kind::InputFile)
        .chain(of_kind(Kind::EditedFile))
        .map(|input| variable(&input.name))
        .collect();
    for output in of_kind(Kind::OutputFile) {
        for input in inputs.iter().chain(&fixed_inputs) {
            main.push("need_different", [input.clone(), variable(&output.name)]);
        }
        let holds_it = |folder: &&Value| {
            output
                .location
                .as_ref()
                .zip(folder.location.as_ref())
                .is_some_and(|(a, b)| a.is_within(b))
        };
        for folder in of_kind(Kind::InputFolder).filter(|folder| !holds_it(folder)) {
            main.push(
                "need_outside",
                [variable(&folder.name), variable(&output.name)],
            );
        }
    }
    let is_fixed = |at: &&verifier::replay::Location| {
        program.value_for(at).is_none()
            && changes
                .iter()
                .any(|change| change.at == **at && change.leaves_file())
    };
    for output in program
        .outputs()
        .iter()
        .filter(is_fixed)
        .filter(|at| program.pattern(at) == program.roots.spell(at))
    {
        for input in of_kind(Kind::InputFile) {
            main.push(
                "need_different",
                [variable(&input.name), program.word(output).with_variables()],
            );
        }
    }
}

fn check(main: &mut Main, guard: &Guard) {
    let Guard::SamePart { new, old, part } = guard;
    let recorded = || quote(main.program.value(new).map_or("", |value| &value.recorded));
    let old = old.as_deref().map_or_else(recorded, variable);
    main.push(
        "is_start && need_same_part",
        [variable(new), old, part.to_string()],
    );
}
