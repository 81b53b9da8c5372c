//! Inputs are stated: by the plan, the goal, a further recording, or by being typed where a person chooses a value.

mod arguments;
mod dates;
mod goal;
mod names;
mod paths;
mod stated;
mod targets;

use judge::forms;

use super::Author;
use crate::plan::is_flag;
use crate::program::{Kind, Shape, Value};
pub(super) use names::as_name;
pub(super) use stated::is_replaced;

/// What `text` is, by its looks alone.
pub(super) fn kind_of(text: &str) -> Kind {
    match forms::Kind::of(text) {
        forms::Kind::Period => Kind::Date,
        forms::Kind::Version => Kind::Version,
        forms::Kind::Number => Kind::Number,
        forms::Kind::Checksum => Kind::Id,
        forms::Kind::Address => Kind::Url,
        forms::Kind::Name | forms::Kind::Path | forms::Kind::Text => Kind::Text,
    }
}

impl Author<'_> {
    /// Gives `value` the first of `names` that is free as its flag, unless the plan has a say. Returns its variable.
    pub(super) fn add(
        &mut self,
        mut value: Value,
        names: impl IntoIterator<Item = String>,
    ) -> Option<String> {
        let absolute = value
            .location
            .as_ref()
            .map(|at| self.program.roots.absolute(at));
        let by_path = || self.plan.parameters.get(absolute.as_ref()?.to_str()?);
        let asked = self.plan.parameters.get(&value.recorded).or_else(by_path);
        let is_fixed =
            asked.is_some_and(String::is_empty) || self.plan.fixed.contains(&value.recorded);
        if is_fixed
            || self
                .program
                .flags()
                .any(|(_, known)| known.recorded == value.recorded)
        {
            return None;
        }
        let is_free = |flag: &String| {
            let is_promised =
                self.plan.parameters.values().any(|other| other == flag) && Some(flag) != asked;
            is_flag(flag) && !is_promised && self.program.flags().all(|(taken, _)| taken != flag)
        };
        let mut flags: Vec<String> = names.into_iter().map(|name| format!("--{name}")).collect();
        flags.retain(|flag| is_flag(flag));
        let last = flags
            .last()
            .cloned()
            .unwrap_or_else(|| "--value".to_owned());
        let numbered = (2..).map(|number| format!("{}-{number}", &last[..last.len().min(28)]));
        let flag = asked
            .cloned()
            .into_iter()
            .chain(flags)
            .chain([last.clone()])
            .chain(numbered)
            .find(is_free)?;
        let shape = match value.kind {
            Kind::Version => Some(Shape::Version),
            Kind::Url => Some(Shape::Url),
            // A name goes on into the user's own code and files, whose quoting is not known.
            Kind::Name => Some(Shape::Unquoted),
            _ => None,
        };
        value
            .shapes
            .extend(shape.filter(|shape| shape.accepts(&value.recorded)));
        (value.name, value.flag) = (self.program.free_name(&flag[2..]), Some(flag));
        self.program.values.push(value.clone());
        Some(value.name)
    }
}
