//! The files of a draft, and the input of each. Every string arrives already quoted for the file that it goes into.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::templates::Template;
use crate::{Error, render};

/// Explains a plan to the person who opens it.
pub const PLAN_HEADER: &str = include_str!("../draft/plan-header.toml");

macro_rules! template {
    ($input:ty, $name:literal $(, $more:literal)*) => {
        impl $input {
            pub fn render(&self) -> Result<String, Error> {
                let source = concat!(include_str!(concat!("../draft/", $name)) $(, include_str!(concat!("../draft/", $more)))*);
                render($name, source, self)
            }
        }
    };
}

template!(Prelude, "prelude.sh.j2");
template!(Replay, "replay.sh.j2");
template!(Script, "run.sh.j2", "flags.sh.j2", "dispatch.sh.j2", "results.sh.j2");
template!(Outline, "outline.md.j2");

impl Template for Skill {
    const NAME: &'static str = "skill.md.j2";
}

impl Template for Example {
    const NAME: &'static str = "example.md.j2";
}

/// What stands before the steps, in a replay and in the script alike.
#[derive(Debug, Default, Serialize)]
pub struct Prelude {
    pub pipefail: bool,
    pub options: Vec<String>,
    pub path: Vec<String>,
    pub defaults: BTreeMap<String, String>,
    pub functions: Vec<String>,
    pub patches: bool,
    pub must_change: bool,
    pub sections: bool,
}

/// A run of recorded steps while drafting.
#[derive(Debug, Default, Serialize)]
pub struct Replay {
    pub variables: Vec<String>,
    pub prelude: String,
    pub steps: Vec<ReplayStep>,
}

#[derive(Debug, Default, Serialize)]
pub struct ReplayStep {
    pub number: usize,
    /// One word, so that a syntax error in it spoils no other step.
    pub definition: String,
    pub stood_in: bool,
    pub answer: bool,
}

/// `scripts/run.sh`. It holds only the functions that it calls.
#[derive(Debug, Default, Serialize)]
pub struct Script {
    pub title: String,
    pub parameters: Vec<ScriptParameter>,
    pub prelude: String,
    pub steps: Vec<ScriptStep>,
    /// Lines that run before any step.
    pub checks: Vec<String>,
    /// The functions that those lines, and the ones between steps, call.
    pub uses: BTreeSet<String>,
    pub outputs: Vec<String>,
    /// Variables that a step which reaches outside sets.
    pub carried: Vec<String>,
    pub time_limit: u64,
    pub answers: bool,
    pub backs_up: bool,
    pub consent: bool,
    pub downloads: bool,
    pub pauses: bool,
    pub reaches_outside: bool,
    pub resumable: bool,
    pub stood_in: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct ScriptParameter {
    pub flag: String,
    pub variable: String,
    pub default: String,
    pub usage: String,
    pub is_path: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct ScriptStep {
    pub number: usize,
    pub title: String,
    pub quoted_title: String,
    pub kind: String,
    pub body: String,
    pub before: Vec<String>,
    /// The rest of its `run_step` line.
    pub after: String,
}

/// The body of SKILL.md.
#[derive(Debug, Default, Serialize)]
pub struct Skill {
    pub title: String,
    pub runbook: bool,
    /// The first step that is not the script's to do.
    pub pause: Option<usize>,
    pub notes: Vec<String>,
    pub when_not: Vec<String>,
    pub prerequisites: Vec<String>,
    pub inputs: Vec<Input>,
    pub command: String,
    pub placeholders: bool,
    /// Which steps change something outside, as in "step 2 acts".
    pub consent: Option<String>,
    pub steps: Vec<SkillStep>,
    /// How many steps there was no room for.
    pub more_steps: usize,
    pub outputs: Vec<String>,
    pub answers: bool,
    pub second_run: Option<String>,
    pub errors: Vec<Remedy>,
    pub gotchas: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Input {
    pub flag: String,
    pub kind: String,
    pub default: Option<String>,
    pub required: bool,
    pub about: String,
}

#[derive(Debug, Default, Serialize)]
pub struct SkillStep {
    pub number: usize,
    pub title: String,
    pub reason: String,
    pub done: String,
    pub details: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Remedy {
    pub status: u8,
    pub cause: String,
    pub remedy: String,
}

/// `references/example.md`.
#[derive(Debug, Default, Serialize)]
pub struct Example {
    pub title: String,
    pub variables: String,
    pub inputs: Vec<Excerpt>,
    pub steps: Vec<ExampleStep>,
    pub outputs: Vec<Excerpt>,
}

#[derive(Debug, Default, Serialize)]
pub struct Excerpt {
    pub name: String,
    pub block: String,
}

#[derive(Debug, Default, Serialize)]
pub struct ExampleStep {
    pub number: usize,
    pub title: String,
    pub remark: String,
    pub command: String,
    pub output: String,
}

/// The template that an agent writes prose from.
#[derive(Debug, Default, Serialize)]
pub struct Outline {
    pub sections: Vec<Section>,
}

#[derive(Debug, Default, Serialize)]
pub struct Section {
    /// The heading, as far as it is the same each time.
    pub start: String,
    pub goes_on: bool,
    /// It had text of its own, and not only further headings.
    pub filled: bool,
    pub bullets: bool,
}
