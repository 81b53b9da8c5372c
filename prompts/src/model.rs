//! What a model is asked, and the input of each prompt.

use serde::Serialize;

use crate::templates::Template;

/// The question by which a model's settings are tested. It holds nothing of the user's.
pub const PROBE: &str = "Reply with exactly this JSON object: {\"status\": \"ok\"}\n";

/// Asks for a whole skill. All that was recorded is redacted, and shortened to fit.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Brief {
    pub name: String,
    pub language: String,
    pub goal: String,
    pub conversation: Vec<Excerpt>,
    /// What the person typed as `# comments`.
    pub notes: Vec<String>,
    pub steps: Vec<BriefStep>,
    /// The environment variables that hold secrets.
    pub variables: Vec<String>,
    /// A diff for each file.
    pub changes: Vec<Excerpt>,
    pub dead_ends: Vec<BriefStep>,
    /// Paths of the start state, and some of its files that the steps read.
    pub listing: String,
    pub files: Vec<Excerpt>,
    pub hints: Vec<String>,
    /// Who wrote the draft so far and how it fared, its files, and what the judge holds against it.
    pub standing: String,
    pub draft: Vec<Excerpt>,
    pub findings: Vec<String>,
    /// The files that the last reply asked to read.
    pub asked: Vec<Excerpt>,
    /// Why the last reply was no skill.
    pub mistake: Option<String>,
    pub feedback: Option<String>,
    /// The command that takes the files, for an author who writes them into a folder.
    pub propose: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct BriefStep {
    /// Its number in the recording.
    pub number: usize,
    pub command: String,
    pub remark: String,
    pub output: String,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Excerpt {
    pub title: String,
    /// skillrec's own words, which follow the title.
    pub remark: String,
    pub text: String,
}

impl Excerpt {
    pub fn new(title: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            remark: String::new(),
            text: text.into(),
        }
    }
}

impl Template for Brief {
    const NAME: &'static str = "author.md";
}

/// Asks which skill an agent would load for a request.
#[derive(Debug, Serialize)]
pub struct Choose<'a> {
    pub skills: &'a [Listed],
    pub query: &'a str,
}

/// A skill as an agent sees it before loading it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Listed {
    pub name: String,
    /// Empty for an agent that sees only names.
    pub description: String,
}

impl Template for Choose<'_> {
    const NAME: &'static str = "choose.md";
}

/// Asks for requests that should trigger a skill, and for near misses.
#[derive(Debug, Serialize)]
pub struct Queries<'a> {
    /// SKILL.md, shortened to fit.
    pub page: String,
    pub rivals: &'a [Listed],
}

impl Template for Queries<'_> {
    const NAME: &'static str = "queries.md";
}

/// Asks for a better name and description.
#[derive(Debug, Serialize)]
pub struct Tune<'a> {
    pub page: String,
    pub rivals: &'a [Listed],
    pub best: &'a Listed,
    /// The queries that went wrong with `best`, each in a sentence.
    pub mistakes: &'a [String],
    /// The proposals that were turned down, each with the reason.
    pub tried: &'a [String],
    pub may_rename: bool,
}

impl Template for Tune<'_> {
    const NAME: &'static str = "tune.md";
}

/// Asks an agent for its next command.
#[derive(Debug, Serialize)]
pub struct Act<'a> {
    pub task: &'a str,
    /// The flags and values of a case other than the normal one.
    pub values: &'a [String],
    /// The paths that the task is to make, change or remove.
    pub paths: &'a [String],
    /// Whether the task is to print something.
    pub wants_answer: bool,
    pub skill: Option<Loaded<'a>>,
    pub turns: Vec<Turn>,
    pub turns_left: usize,
}

/// A skill as an agent sees it once loaded.
#[derive(Debug, Serialize)]
pub struct Loaded<'a> {
    pub folder: &'a str,
    pub body: &'a str,
}

/// A command that the agent ran, and what came of it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Turn {
    pub command: String,
    pub output: String,
    /// Such as `exited with status 0`.
    pub end: String,
}

impl Template for Act<'_> {
    const NAME: &'static str = "act.md";
}
