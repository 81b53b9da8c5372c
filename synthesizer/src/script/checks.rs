//! The lines of `main` that stop the script before anything is changed.

use super::{Main, call};
use crate::program::{Background, Guard, Kind, Value};
use crate::shell::{quote, variable};

pub(super) fn before_steps(main: &mut Main) {
    let program = main.program;
    program
        .typed()
        .callee_names()
        .into_iter()
        .for_each(|name| main.push("need_skill", [quote(name)]));
    for tool in &program.needs.tools {
        let check = call("need_tool", [quote(&tool.name)]);
        // A replay stands in for the steps that use the other tools, so a test machine need not
        // have them.
        main.lines.push(if tool.replayed {
            check
        } else {
            format!("[ -n \"${{SKILLREC_HOOK:-}}\" ] || {check}")
        });
    }
    for words in program.needs.python_modules() {
        main.push("need_module", words.map(quote));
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
    super::values::before_steps(main);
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

/// Checks that no output is an input, or lies in an input folder, whatever the flags say.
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
    match guard {
        Guard::Header { file, header } => {
            main.push(
                "is_start && need_header",
                [file.with_variables(), common::shell::quote(header)],
            );
        }
        Guard::OwnName {
            file,
            recorded,
            value,
        } => {
            let then = main
                .program
                .value(value)
                .map_or("", |value| &value.recorded);
            let words = [
                file.with_variables(),
                recorded.clone(),
                variable(value),
                quote(then),
            ];
            main.push("is_start && need_own_name", words);
        }
    }
}
