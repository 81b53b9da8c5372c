//! Lays the words of a model or an agent over the built-in writer's, so that they stay true when the program changes.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::program::{Program, Step, Value};
use crate::prose::{Prose, StepProse, Wording};
use crate::writer::without_values;

static FLAG: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("--[a-z][a-z0-9-]*").expect("the pattern is valid"));

fn key(step: &Step) -> String {
    format!("{}.{}", step.id.0, step.id.1)
}

impl Wording {
    /// What `prose` says of `program` that `built_in` does not.
    pub(crate) fn of(prose: &Prose, built_in: &Prose, program: &Program) -> Self {
        fn own<T: PartialEq + Clone>(field: &T, built_in: &T) -> Option<T> {
            (field != built_in).then(|| field.clone())
        }
        let step = |(number, step): (usize, &Step)| {
            Some((
                key(step),
                own(prose.steps.get(&number)?, built_in.steps.get(&number)?)?,
            ))
        };
        let parameters = prose
            .parameters
            .iter()
            .filter(|(value, words)| built_in.parameters.get(*value) != Some(words));
        Self {
            name: own(&prose.name, &built_in.name),
            title: own(&prose.title, &built_in.title),
            description: own(&prose.description, &built_in.description),
            when_not: own(&prose.when_not, &built_in.when_not),
            gotchas: own(&prose.gotchas, &built_in.gotchas),
            triggers: own(&prose.triggers, &built_in.triggers),
            steps: program.numbered().filter_map(step).collect(),
            parameters: parameters
                .chain(&prose.proposed_parameters)
                .map(|(value, words)| (value.clone(), words.clone()))
                .collect(),
        }
    }

    /// These words, with those of `earlier` where they say nothing.
    pub(crate) fn after(self, earlier: Self) -> Self {
        Self {
            name: self.name.or(earlier.name),
            title: self.title.or(earlier.title),
            description: self.description.or(earlier.description),
            when_not: self.when_not.or(earlier.when_not),
            gotchas: self.gotchas.or(earlier.gotchas),
            triggers: self.triggers.or(earlier.triggers),
            steps: earlier.steps.into_iter().chain(self.steps).collect(),
            parameters: earlier
                .parameters
                .into_iter()
                .chain(self.parameters)
                .collect(),
        }
    }

    /// `prose` with these words in it. Flags get the names that the script has, and no recorded value of a flag stays.
    pub(crate) fn over(&self, mut prose: Prose, program: &Program) -> Prose {
        let renamed = |found: &Captures| {
            let named = self
                .parameters
                .iter()
                .find(|(_, words)| words.flag == found[0]);
            let flag = named.and_then(|(recorded, _)| {
                program
                    .flags()
                    .find(|(_, value)| value.recorded == *recorded)
            });
            flag.map_or(&found[0], |(flag, _)| flag).to_owned()
        };
        let with_flags = |text: &String| FLAG.replace_all(text, &renamed).into_owned();
        let general =
            |text: &String| without_values(&with_flags(text), program, &Value::placeholder);
        let lines = |lines: &Vec<String>| lines.iter().map(with_flags).collect();
        for (number, step) in program.numbered() {
            let words = self.steps.get(&key(step));
            prose.steps.extend(words.map(|words| {
                (
                    number,
                    StepProse {
                        title: general(&words.title),
                        reason: general(&words.reason),
                    },
                )
            }));
        }
        for (recorded, words) in &mut prose.parameters {
            words.about = self
                .parameters
                .get(recorded)
                .map_or(&words.about, |own| &own.about)
                .clone();
        }
        Prose {
            name: self.name.clone().unwrap_or(prose.name),
            title: self.title.as_ref().map_or(prose.title, general),
            description: self.description.as_ref().map_or(prose.description, general),
            when_not: self.when_not.as_ref().map_or(prose.when_not, lines),
            gotchas: self.gotchas.as_ref().map_or(prose.gotchas, lines),
            triggers: self.triggers.clone().unwrap_or(prose.triggers),
            ..prose
        }
    }
}
