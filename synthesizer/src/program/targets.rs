//! Where a step's calls go: the variables and the flags that choose its service.

use std::collections::BTreeSet;

use recorder::cassette::client;

use super::{Program, Shape, Step};
use crate::shell::double_quoted;

/// A variable that chooses a step's service.
pub(crate) struct Variable {
    pub(crate) name: String,
    pub(crate) recorded: Option<String>,
    /// Whether what the caller has set counts. Otherwise an earlier step sets it.
    pub(crate) is_callers: bool,
}

/// The names of the variables that the clients of `step` take their target from.
fn obeyed(step: &Step) -> BTreeSet<&'static str> {
    let named: Vec<String> = step
        .known()
        .map(|known| known.call.program().to_owned())
        .collect();
    let programs = named
        .iter()
        .map(String::as_str)
        .chain(step.calls.programs());
    programs
        .flat_map(|program| &client(program).target)
        .map(String::as_str)
        .collect()
}

/// Whether the variable `name`, which holds `value`, tells `step` where to go.
pub(crate) fn is_target_variable(step: &Step, name: &str, value: &str) -> bool {
    let is_in_address = |made: &super::calls::ServiceCall| {
        made.addresses()
            .iter()
            .any(|address| address.starts_with(value))
    };
    let is_used =
        step.line().parsed.uses.contains(name) || step.calls.made.iter().any(is_in_address);
    step.is_stood_in() && (obeyed(step).contains(name) || is_used && Shape::Url.accepts(value))
}

pub(crate) fn variables(step: &Step, program: &Program) -> Vec<Variable> {
    let earlier = || {
        program
            .steps
            .iter()
            .take_while(|earlier| earlier.id < step.id)
    };
    let set = earlier().flat_map(|earlier| &earlier.line().parsed.sets);
    let names: BTreeSet<&str> = set
        .chain(program.needs.defaults.keys())
        .map(String::as_str)
        .chain(obeyed(step))
        .collect();
    let variable = |name: &str| {
        let setter = earlier()
            .filter(|earlier| earlier.line().parsed.sets.contains(name))
            .last();
        let recorded = match setter {
            Some(setter) => setter.evidence.variables.get(name),
            None => program.needs.defaults.get(name),
        };
        let is_callers = setter.is_none_or(|setter| setter.line().parsed.uses.contains(name));
        // What a step works out, or takes from a flag, is not known from the recording.
        let is_known = setter.is_none_or(|setter| {
            let parsed = &setter.line().parsed;
            let is_plain = parsed.uses.iter().all(|used| used == name)
                && parsed.calls.iter().all(|call| !call.substituted);
            is_plain && setter.command.holes.is_empty()
        });
        let is_own = step
            .line()
            .parsed
            .calls
            .iter()
            .flat_map(|call| &call.assignments)
            .any(|word| word.text.starts_with(&format!("{name}=")));
        let is_target = is_target_variable(step, name, recorded.map_or("", String::as_str));
        (is_target && is_known && !is_own).then(|| Variable {
            name: name.to_owned(),
            recorded: recorded.cloned(),
            is_callers,
        })
    };
    names
        .into_iter()
        .filter(|name| !program.needs.secrets.iter().any(|secret| secret == name))
        .filter_map(variable)
        .collect()
}

/// The target of `step`, for the script to show. It is written between double quotes, and each part
/// begins with a space.
pub(crate) fn described(step: &Step, program: &Program) -> String {
    let flags = program.flags().filter(|(_, value)| {
        value.is_target && step.is_stood_in() && feeds(&value.name, step, program)
    });
    let flags = flags.map(|(flag, value)| format!(" {flag} ${{{}}}", value.name));
    let variables = variables(step, program).into_iter().map(
        |Variable {
             name,
             recorded,
             is_callers,
         }| {
            // The script exports the defaults of the recording's environment before anything else.
            let is_exported = program.needs.defaults.contains_key(&name);
            match recorded.map(|text| double_quoted(&text).replace('}', "\\}")) {
                Some(text) if !is_callers => format!(" {name}={text}"),
                Some(text) if !is_exported => format!(" {name}=${{{name}:-{text}}}"),
                _ => format!("${{{name}:+ {name}=${name}}}"),
            }
        },
    );
    flags.chain(variables).collect()
}

/// Whether `value` stands in `step`, or in an earlier step that sets a variable for it.
fn feeds(value: &str, step: &Step, program: &Program) -> bool {
    let sets_for_it = |other: &&Step| {
        other.id < step.id
            && !other
                .line()
                .parsed
                .sets
                .is_disjoint(&step.line().parsed.uses)
    };
    step.uses(value)
        || program
            .steps
            .iter()
            .filter(sets_for_it)
            .any(|setter| setter.uses(value))
}
