//! What a model is asked, and the input of each prompt.

use serde::Serialize;

use crate::templates::Template;

/// The question by which a model's settings are tested. It holds nothing of the user's.
pub const PROBE: &str = "Reply with exactly this JSON object: {\"status\": \"ok\"}\n";

/// Asks for the words of a draft.
#[derive(Debug, Serialize)]
pub struct Write<'a, R> {
    /// The pruned, redacted recording, with its excerpts shortened to fit.
    pub recording: R,
    /// The keys of the reply that are wanted this time.
    pub wanted: Vec<String>,
    /// The reply as JSON with nothing filled in. Some servers enforce a schema without showing it to the model.
    pub shape: String,
    pub language: Option<&'a str>,
    pub feedback: Option<&'a str>,
    /// The reply that the feedback is about, as JSON, if it is still known.
    pub earlier: Option<String>,
    /// What was wrong with the last reply.
    pub mistakes: Vec<String>,
}

impl<R: Serialize> Template for Write<'_, R> {
    const NAME: &'static str = "write.md";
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
