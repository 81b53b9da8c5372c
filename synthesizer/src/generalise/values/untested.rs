//! The flags that the plan asks for, where no replay can try them.

use std::collections::BTreeMap;

use super::chosen::kind_of;
use crate::program::{Encoding, Hole, Program, Shape, Source, Value};
use crate::shell::sites;

/// Makes each flag of `asked`, and says which of their values no step has.
pub(crate) fn add_untested(program: &mut Program, asked: &BTreeMap<String, String>) -> Vec<String> {
    let mut notes = Vec::new();
    for (text, flag) in asked.iter().filter(|(_, flag)| !flag.is_empty()) {
        let kind = kind_of(text);
        let flag = super::names::free_flag(program, [flag, &format!("--{}", kind.noun().to_lowercase())].into_iter());
        let name = program.free_name(&flag[2..]);
        let mut encodings = Vec::new();
        for step in &mut program.steps {
            let line = step.line().clone();
            for site in sites(&line, text, kind.edge()) {
                let encoding = Encoding::at(&line, &site);
                step.command.add(Hole { range: site.range, value: name.clone(), encoding });
                encodings.push(encoding);
            }
        }
        if encodings.is_empty() {
            notes.push(format!("the plan asks for {flag}, but no kept step has `{text}`"));
            continue;
        }
        let shapes = encodings
            .contains(&Encoding::Code)
            .then_some(if text.contains(' ') { Shape::HarmlessWords } else { Shape::Harmless })
            .into_iter()
            .chain([Shape::NoOption]);
        program.values.push(Value {
            name,
            flag: Some(flag.clone()),
            kind,
            recorded: text.clone(),
            source: Source::Chosen { default: Some(text.clone()) },
            shapes: shapes.filter(|shape| shape.accepts(text)).collect(),
            ..Value::default()
        });
    }
    notes
}
