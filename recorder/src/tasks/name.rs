//! A name that says what a task does.

use super::shape;
use crate::tables::TABLES;
use crate::words::{self, Simple};

/// A name such as `back-up-shop`, for a task that was done with these commands. The latest
/// occurrence comes last.
pub fn name(occurrences: &[Vec<String>]) -> String {
    let latest = occurrences.last().into_iter().flatten();
    let calls = latest.flat_map(|command| words::commands(words::without_here_document(command)));
    let doings: Vec<(String, Simple)> = calls
        .filter_map(|call| Some((shape::doing(&call)?, call)))
        .collect();
    // The table is in the order of how much a program tells of the whole task.
    let known = TABLES.tasks.purposes.iter().find_map(|purpose| {
        let is_by = |(doing, _): &&(String, Simple)| {
            let begins = |by: &String| format!("{doing} ").starts_with(&format!("{by} "));
            purpose.by.iter().any(begins)
        };
        Some((purpose, doings.iter().find(is_by)?))
    });
    let words = match (known, doings.last()) {
        (Some((purpose, (_, call))), _) => {
            let object = object(call, occurrences).filter(|_| purpose.names_its_object);
            format!("{} {}", purpose.verb, object.unwrap_or(&purpose.object))
        }
        // The last command is the one that the others lead up to.
        (None, Some((doing, call))) => {
            let is_script = TABLES.tasks.with_scripts.contains(call.program_name());
            let own = doing.split_whitespace().skip(usize::from(is_script));
            let mut own: Vec<&str> = own.filter_map(stem).collect();
            own.extend(object(call, occurrences).filter(|it| own.len() < 2 && !own.contains(it)));
            own.join(" ")
        }
        (None, None) => String::new(),
    };
    skill::name::slug(&words).unwrap_or_else(|| "task".to_owned())
}

/// The last operand of a call that has a plain name, and that is the same each time.
fn object<'a>(call: &'a Simple, occurrences: &[Vec<String>]) -> Option<&'a str> {
    let is_constant = |word: &&str| {
        let has_it = |commands: &Vec<String>| commands.iter().any(|it| it.contains(*word));
        occurrences.iter().all(has_it)
    };
    let operands = call.arguments.iter().rev();
    let operands = operands.filter(|word| !word.starts_with('-') && !word.contains([' ', '=']));
    operands.filter_map(|word| stem(word)).find(is_constant)
}

/// `report` of `out/report-2026.csv`.
fn stem(word: &str) -> Option<&str> {
    let name = word.trim_end_matches('/').rsplit('/').next()?;
    let end = name.find(|c: char| !c.is_alphabetic() && !"-_".contains(c));
    let stem = name[..end.unwrap_or(name.len())].trim_end_matches(['-', '_']);
    (stem.starts_with(char::is_alphabetic) && stem.chars().count() > 1).then_some(stem)
}
