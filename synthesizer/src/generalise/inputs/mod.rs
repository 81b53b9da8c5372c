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
use crate::program::{Kind, Shape, Source, Step, Value};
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
    /// Edits refuse to be made twice. So if a task has nothing else, and one name is all that it takes, leaving the flag out can
    /// do no harm: it does the recorded task where that is not done yet.
    pub(super) fn give_lone_name_a_default(&mut self) {
        let only_edits =
            |step: &Step| step.is_edit() && step.evidence.changes.iter().all(|it| !it.creates());
        let has_only_edits = self.program.steps.iter().all(only_edits);
        let mut required = self.program.values.iter_mut().filter(|it| it.is_required());
        if let (Some(value), None) = (required.next(), required.next())
            && has_only_edits
            && value.kind == Kind::Name
        {
            let default = Some(value.recorded.clone());
            value.source = Source::Chosen { default };
        }
    }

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
