//! The files of a draft, and the input of each. Every string arrives already quoted for the file that it goes into.

use common::shell::quote;
use serde::Serialize;

use crate::templates::Template;
use crate::words::Words;
use crate::{Error, render};

/// Explains a plan to the person who opens it.
pub const PLAN_HEADER: &str = include_str!("../draft/plan-header.toml");

/// A case's setup that commits its changes to `PATHS`, unless git tracks none of them.
pub const COMMIT_DATA: &str = include_str!("../draft/commit-data.sh");

/// A case's setup that leaves unrelated changes in the repository, staged and not.
pub const OTHER_WORK: &str = include_str!("../draft/other-work.sh");
/// Prints a repository's branch, a commit that no remote has, and its status, each ended by NUL.
pub const ASK_REPOSITORY: &str = include_str!("../draft/ask-repository.sh");
/// Writes what each program among its arguments says to `--version` into a note of that name.
pub const ASK_VERSIONS: &str = include_str!("../draft/ask-versions.sh");

impl Script {
    pub fn render(&self) -> Result<String, Error> {
        #[derive(Serialize)]
        struct Quoted<'a> {
            #[serde(flatten)]
            script: &'a Script,
            values: Vec<ScriptValue>,
            quoted_title: String,
        }
        let quoted = |value: &ScriptValue| ScriptValue {
            usage: quote(&value.usage),
            ..value.clone()
        };
        let input = Quoted {
            script: self,
            values: self.values.iter().map(quoted).collect(),
            quoted_title: quote(&self.title),
        };
        render("run.sh.j2", include_str!("../draft/run.sh.j2"), &input)
    }
}

impl Outline {
    pub fn render(&self) -> Result<String, Error> {
        render(
            "outline.md.j2",
            include_str!("../draft/outline.md.j2"),
            self,
        )
    }
}

/// The section of an author's SKILL.md that says how to run the script, and what that does. A list may be empty.
#[derive(Debug, Serialize)]
pub struct Facts {
    pub say: Words,
    pub command: String,
    pub inputs: Vec<String>,
    pub writes: String,
    pub deletes: String,
    pub sends: String,
    pub needs_consent: bool,
    pub needs: String,
    pub has_example: bool,
}

impl Facts {
    pub fn render(&self) -> Result<String, Error> {
        render("facts.md.j2", include_str!("../draft/facts.md.j2"), self)
    }
}

impl Template for Skill {
    const NAME: &'static str = "skill.md.j2";
}

impl Template for Example {
    const NAME: &'static str = "example.md.j2";
}

/// `scripts/run.sh`: all that is particular to one skill. [`crate::runtime`] has the functions that it calls.
#[derive(Debug, Default, Serialize)]
pub struct Script {
    pub say: Words,
    /// One line of plain text.
    pub title: String,
    #[serde(skip)]
    pub values: Vec<ScriptValue>,
    /// Lines that set the runtime's variables, and the shell up.
    pub settings: Vec<String>,
    pub functions: Vec<String>,
    pub steps: Vec<ScriptStep>,
    /// The lines of `main`.
    pub main: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ScriptValue {
    pub variable: String,
    pub flag: Option<String>,
    /// A word of bash.
    pub default: String,
    /// Its line in `--help`, as plain text.
    pub usage: String,
    pub is_path: bool,
    /// A later call with `--from` must be told it.
    pub is_carried: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct ScriptStep {
    pub number: usize,
    pub body: String,
}

/// The body of SKILL.md. Some fields serve only the templates that users have written.
#[derive(Debug, Default, Serialize)]
pub struct Skill {
    pub say: Words,
    /// The first paragraph: what the reader has to do, and whether the script is worth reading.
    pub opening: String,
    /// What it deletes or sends.
    pub warning: Option<String>,
    /// Values that look like data, and that no flag changes.
    pub fixed: Option<String>,
    pub title: String,
    pub runbook: bool,
    /// The first step that is not the script's to do.
    pub pause: Option<usize>,
    pub notes: Vec<String>,
    pub when_not: Vec<String>,
    pub prerequisites: Vec<String>,
    pub inputs: Vec<Input>,
    pub command: String,
    /// The sentences below the command.
    pub how_to_run: Vec<String>,
    pub placeholders: bool,
    /// Which steps change something outside, as in "step 2 acts".
    pub consent: Option<String>,
    pub steps: Vec<SkillStep>,
    /// How many steps there was no room for.
    pub more_steps: usize,
    pub outputs: Vec<String>,
    pub answers: bool,
    /// What a second run does, as a clause and as a sentence.
    pub second_run: Option<String>,
    pub again: Option<String>,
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
    /// The command with the flags in place, after a title if that says more.
    pub lead: String,
    pub reason: String,
    /// What it was seen to do.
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
    pub say: Words,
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
    pub say: Words,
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
