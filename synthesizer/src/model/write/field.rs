//! The keys of the writer's reply. Each is asked for, checked and replaced on its own.

use serde_json::Value;

use crate::prose::Brief;
use model::json::{list, object, string};

/// Stands for each text in the shape that the prompt shows.
pub(super) const UNFILLED: &str = "…";

/// Steps and parameters have a key each, because small models lose count in a list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Field {
    /// By its place in the brief, from 0.
    Parameter(usize),
    /// By its number.
    Step(usize),
    Name,
    Title,
    Description,
    WhenNot,
    Gotchas,
    ShouldTrigger,
    ShouldNotTrigger,
    MoreParameters,
    Cases,
    Proposals,
}

impl Field {
    /// In the order of writing. Flags come first, as the text may name them; a summary is best after the details.
    pub fn all(brief: &Brief) -> Vec<Self> {
        let mut fields: Vec<_> = (0..brief.parameters.len()).map(Self::Parameter).collect();
        fields.extend(brief.steps.iter().map(|step| Self::Step(step.number)));
        fields.extend(brief.name.is_none().then_some(Self::Name));
        fields.extend([Self::Title, Self::Description, Self::WhenNot, Self::Gotchas]);
        fields.extend([
            Self::ShouldTrigger,
            Self::ShouldNotTrigger,
            Self::MoreParameters,
        ]);
        fields.extend((!brief.inputs.is_empty()).then_some(Self::Cases));
        fields.push(Self::Proposals);
        fields
    }

    pub fn key(self) -> String {
        match self {
            Self::Parameter(index) => return format!("parameter_{}", index + 1),
            Self::Step(number) => return format!("step_{number}"),
            Self::Name => "name",
            Self::Title => "title",
            Self::Description => "description",
            Self::WhenNot => "when_not",
            Self::Gotchas => "gotchas",
            Self::ShouldTrigger => "should_trigger",
            Self::ShouldNotTrigger => "should_not_trigger",
            Self::MoreParameters => "more_parameters",
            Self::Cases => "cases",
            Self::Proposals => "proposals",
        }
        .to_owned()
    }

    pub fn schema(self) -> Value {
        let strings = |keys: &[&str]| object(keys.iter().map(|&key| (key, string())));
        match self {
            Self::Parameter(_) => strings(&["flag", "about"]),
            Self::Step(_) => strings(&["title", "reason"]),
            Self::Name | Self::Title | Self::Description => string(),
            Self::WhenNot | Self::Gotchas | Self::ShouldTrigger | Self::ShouldNotTrigger => {
                list(string())
            }
            Self::MoreParameters => list(strings(&["value", "flag", "about"])),
            Self::Proposals => list(strings(&["kind", "step", "value", "flag", "command"])),
            Self::Cases => list(strings(&["name", "about", "file", "content"])),
        }
    }

    /// The schema as an example with nothing filled in.
    pub fn shape(self) -> Value {
        shape(&self.schema())
    }
}

fn shape(schema: &Value) -> Value {
    match (schema["properties"].as_object(), schema.get("items")) {
        (Some(properties), _) => properties
            .iter()
            .map(|(key, schema)| (key.clone(), shape(schema)))
            .collect(),
        (None, Some(items)) => Value::Array(vec![shape(items)]),
        (None, None) => Value::from(UNFILLED),
    }
}
