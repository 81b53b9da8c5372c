//! The flags that the plan asks for, where no replay can try them.

use std::collections::BTreeMap;

use super::chosen::kind_of;
use crate::program::{Encoding, Program, Shape, Source, Value};

/// Makes each flag of `asked`, and says why of each that it cannot.
pub(crate) fn add_untested(program: &mut Program, asked: &BTreeMap<String, String>) -> Vec<String> {
    let mut notes = Vec::new();
    for (text, flag) in asked.iter().filter(|(_, flag)| !flag.is_empty()) {
        let kind = kind_of(text);
        let flag = super::names::free_flag(
            program,
            [flag, &format!("--{}", kind.noun().to_lowercase())].into_iter(),
        );
        let name = program.free_name(&flag[2..]);
        let mut steps = program.steps.clone();
        let encodings: Vec<Encoding> = steps
            .iter_mut()
            .flat_map(|step| step.command.add_all(&name, text, kind.edge()))
            .collect();
        if encodings.is_empty() {
            notes.push(format!(
                "the plan asks for {flag}, but no kept step has `{text}`"
            ));
            continue;
        } else if encodings.contains(&Encoding::Code) && !Shape::HarmlessWords.accepts(text) {
            notes.push(format!(
                "`{text}` stays fixed in the script, since another value there could run as code"
            ));
            continue;
        }
        program.steps = steps;
        let shapes = encodings
            .contains(&Encoding::Code)
            .then_some(if Shape::Harmless.accepts(text) {
                Shape::Harmless
            } else {
                Shape::HarmlessWords
            })
            .into_iter()
            .chain([Shape::NoOption]);
        program.values.push(Value {
            name,
            flag: Some(flag.clone()),
            kind,
            recorded: text.clone(),
            source: Source::Chosen {
                default: Some(text.clone()),
            },
            shapes: shapes.filter(|shape| shape.accepts(text)).collect(),
            ..Value::default()
        });
    }
    notes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    #[test]
    fn a_value_in_code_gets_a_flag_only_if_the_script_can_keep_it_from_being_code() {
        let with_flag = |command: &str, text: &str| {
            let mut program = program(&[(command, "")]);
            let notes = add_untested(
                &mut program,
                &[(text.to_owned(), "--what".to_owned())].into(),
            );
            (
                program.steps[0].command.holes.len(),
                program.values.pop().map(|value| value.shapes),
                notes.len(),
            )
        };
        let guarded = Some(vec![Shape::Harmless, Shape::NoOption]);
        assert_eq!(with_flag("ssh web 'rm old'", "old"), (1, guarded, 0));
        assert_eq!(with_flag("ssh web 'rm old$n'", "old$n"), (0, None, 1));
        assert_eq!(with_flag("ssh web uptime", "old"), (0, None, 1));
    }
}
