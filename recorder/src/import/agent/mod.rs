//! Transcripts of coding agents: the user's requests, and tool calls that are joined to their results by an id.

pub(super) mod claude;
pub(super) mod codex;
mod edits;
mod javascript;
mod patch;

use std::collections::HashMap;
use std::io::BufRead;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use self::edits::quote;
use super::clip::Clip;
use super::lines::{Json, Lines};
use super::{Fault, Item, Transcript};
use crate::Step;

/// Wide enough that no line of output is wrapped and then overwritten in part.
const COLUMNS: u16 = 200;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static MOVES: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:^|[;&|\n{])\s*(?:cd|pushd) +["']?([^\s;&|"']*)"#));
static ENDS_SHELL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:^|[;&|{\n])\s*(?:exit\b|exec |set -[a-z]*[eu])"));

/// What a tool call came to.
#[derive(Debug, Default)]
struct Outcome {
    output: String,
    exit: Option<i32>,
    failed: bool,
}

struct Calls<'a> {
    transcript: &'a mut Transcript,
    /// The steps of each call that has no result yet.
    waiting: HashMap<String, Range<usize>>,
    /// Where and when the record that is being read was made.
    cwd: PathBuf,
    time: Option<Timestamp>,
    request: Option<String>,
}

impl<'a> Calls<'a> {
    fn read(
        source: impl BufRead,
        transcript: &'a mut Transcript,
        mut record: impl FnMut(&mut Self, &Value),
    ) -> Result<(), Fault> {
        let mut calls = Self { transcript, waiting: HashMap::new(), cwd: PathBuf::new(), time: None, request: None };
        let (mut lines, mut damaged) = (Lines::new(source), Vec::new());
        while let Some(line) = lines.json::<Value>()? {
            match line {
                Json::Whole(value) => {
                    calls.time = value["timestamp"].as_str().and_then(|time| time.parse().ok());
                    record(&mut calls, &value);
                }
                Json::CutOff => calls.transcript.is_cut_off = true,
                Json::Damaged(fault) => damaged.extend(Some(fault).filter(|_| damaged.len() < 3)),
            }
            calls.transcript.check()?;
        }
        calls.transcript.warnings.extend(damaged.iter().map(|fault| format!("{fault}; a step may be missing")));
        // A request whose first call never ran passes to the next.
        let mut request = None;
        calls.transcript.items.retain_mut(|item| {
            request = item.request.take().or(request.take());
            item.request = request.take_if(|_| item.step.command.is_some());
            item.step.command.is_some()
        });
        Ok(())
    }

    fn moved_to(&mut self, folder: &Value) {
        if let Some(folder) = folder.as_str().filter(|folder| folder.starts_with('/')) {
            self.cwd = folder.into();
        }
    }

    /// Agents put their own notices, such as `<environment_context>`, into messages from the user.
    fn requested(&mut self, text: &str) {
        let text = text.trim();
        let is_notice =
            ["<", "[Request interrupted", "Caveat: ", "# AGENTS.md"].iter().any(|start| text.starts_with(start));
        if !text.is_empty() && !is_notice {
            self.request = Some(text.to_owned());
        }
    }

    fn call(&mut self, id: &Value, commands: impl IntoIterator<Item = String>, is_edit: bool) {
        let first = self.transcript.items.len();
        for command in commands.into_iter().filter(|command| !command.trim().is_empty()) {
            let step = Step {
                command: Some(command.trim().to_owned()),
                cwd: self.cwd.clone(),
                started: self.time,
                ..Step::default()
            };
            self.transcript.items.push(Item { step, is_edit, request: self.request.take() });
        }
        let end = self.transcript.items.len();
        if end > first {
            self.waiting
                .entry(id.to_string())
                .and_modify(|steps| {
                    *steps = if steps.end == first && !id.is_null() { steps.start..end } else { first..end }
                })
                .or_insert(first..end);
        }
    }

    /// The steps of the call that a result belongs to.
    fn answered(&mut self, id: &Value) -> &mut [Item] {
        &mut self.transcript.items[self.waiting.remove(&id.to_string()).unwrap_or_default()]
    }

    fn never_ran(&mut self, id: &Value) {
        self.answered(id).iter_mut().for_each(|item| item.step.command = None);
    }

    fn result(&mut self, id: &Value, outcome: &Outcome) {
        let time = self.time;
        // Of several commands in one call, the result does not say which printed what.
        let [item] = self.answered(id) else { return };
        let step = &mut item.step;
        step.duration = time
            .zip(step.started)
            .and_then(|(end, start)| end.duration_since(start).try_into().ok())
            .unwrap_or_default();
        if !item.is_edit {
            (step.output, step.output_cut) = Clip::of(&outcome.output).render(COLUMNS);
            (step.exit, step.failed) = (outcome.exit, outcome.failed);
        }
    }

    /// A command that had a shell of its own, in a form that leaves the one shell of a script as it was.
    fn isolated(&self, command: &str, folder: Option<&str>) -> String {
        let folder = folder.filter(|folder| self.cwd.join(folder) != self.cwd);
        match folder {
            Some(folder) => in_subshell(&format!("cd {} || exit\n{command}", quote(&self.relative(folder)))),
            None if self.moves(command) || ENDS_SHELL.is_match(first_lines(command)) => in_subshell(command),
            None => command.to_owned(),
        }
    }

    fn moves(&self, command: &str) -> bool {
        MOVES.captures_iter(first_lines(command)).any(|found| self.cwd.join(&found[1]) != self.cwd)
    }

    /// A path as a command in the current folder would name it.
    fn relative(&self, path: &str) -> String {
        let below = Path::new(path).strip_prefix(&self.cwd).map_or(path.into(), Path::to_string_lossy);
        if below.starts_with(['-', '~']) { format!("./{below}") } else { below.into_owned() }
    }
}

/// A command up to its here-document, whose text is not run.
fn first_lines(command: &str) -> &str {
    command.split("<<").next().unwrap_or(command)
}

fn in_subshell(command: &str) -> String {
    let command = command.trim();
    if command.contains(['\n', '#']) || command.starts_with('(') {
        format!("(\n{command}\n)")
    } else {
        format!("({command})")
    }
}

/// The text of a message or a result: a string, a block with `text`, or a list of those.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => {
            blocks.iter().map(text_of).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
        }
        block => block["text"].as_str().unwrap_or_default().to_owned(),
    }
}
