//! Transcripts of coding agents: the user's requests, and tool calls that are joined to their
//! results by an id.

pub(super) mod claude;
pub(crate) mod codex;
pub(crate) mod edits;
mod javascript;
pub(crate) mod own_shell;
mod patch;

use std::collections::{HashMap, HashSet};
use std::io::BufRead;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

use super::clip::Clip;
use super::lines::{Json, Lines};
use super::{Fault, Item, Transcript};
use crate::Step;

/// Wide enough that no line of output is wrapped and then overwritten in part.
const COLUMNS: u16 = 200;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// What a tool call came to.
#[derive(Debug, Default)]
struct CallResult {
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
    /// A transcript that was compacted or resumed may repeat its earlier records.
    seen: HashSet<String>,
}

impl<'a> Calls<'a> {
    fn read(
        source: impl BufRead,
        transcript: &'a mut Transcript,
        mut record: impl FnMut(&mut Self, &Value),
    ) -> Result<(), Fault> {
        let mut calls = Self {
            transcript,
            waiting: HashMap::new(),
            cwd: PathBuf::new(),
            time: None,
            request: None,
            seen: HashSet::new(),
        };
        let (mut lines, mut damaged) = (Lines::new(source), Vec::new());
        while let Some(line) = lines.json::<Value>()? {
            match line {
                Json::Whole(value) => {
                    calls.time = value["timestamp"]
                        .as_str()
                        .and_then(|time| time.parse().ok());
                    record(&mut calls, &value);
                }
                Json::CutOff => calls.transcript.is_cut_off = true,
                Json::Damaged(fault) => damaged.extend(Some(fault).filter(|_| damaged.len() < 3)),
            }
            calls.transcript.check()?;
        }
        calls.transcript.warnings.extend(
            damaged
                .iter()
                .map(|fault| format!("{fault}; a step may be missing")),
        );
        // A request whose first call never ran passes to the next.
        let mut request = None;
        calls.transcript.items.retain_mut(|item| {
            request = item.request.take().or(request.take());
            item.request = request.take_if(|_| item.step.command.is_some());
            item.step.command.is_some()
        });
        Ok(())
    }

    /// Whether `id` was met before, as an id of this `kind`.
    fn is_repeated(&mut self, kind: &str, id: &Value) -> bool {
        id.as_str()
            .is_some_and(|id| !self.seen.insert(format!("{kind} {id}")))
    }

    fn moved_to(&mut self, folder: &Value) {
        if let Some(folder) = folder.as_str().filter(|folder| folder.starts_with('/')) {
            self.cwd = folder.into();
        }
    }

    fn requested(&mut self, text: &str) {
        if is_request(text) {
            self.request = Some(text.trim().to_owned());
        }
    }

    fn call(&mut self, id: &Value, commands: impl IntoIterator<Item = String>, is_edit: bool) {
        let first = self.transcript.items.len();
        for command in commands
            .into_iter()
            .filter(|command| !command.trim().is_empty())
        {
            let step = Step {
                command: Some(command.trim().to_owned()),
                cwd: self.cwd.clone(),
                started: self.time,
                ..Step::default()
            };
            self.transcript.items.push(Item {
                step,
                is_edit,
                request: self.request.take(),
            });
        }
        let end = self.transcript.items.len();
        if end > first {
            self.waiting
                .entry(id.to_string())
                .and_modify(|steps| {
                    *steps = if steps.end == first && !id.is_null() {
                        steps.start..end
                    } else {
                        first..end
                    }
                })
                .or_insert(first..end);
        }
    }

    /// The steps of the call that a result belongs to.
    fn answered(&mut self, id: &Value) -> &mut [Item] {
        &mut self.transcript.items[self.waiting.remove(&id.to_string()).unwrap_or_default()]
    }

    fn never_ran(&mut self, id: &Value) {
        self.answered(id)
            .iter_mut()
            .for_each(|item| item.step.command = None);
    }

    fn result(&mut self, id: &Value, outcome: &CallResult) {
        let time = self.time;
        // Of several commands in one call, the result does not say which printed what.
        let [item] = self.answered(id) else { return };
        let step = &mut item.step;
        step.duration = time
            .zip(step.started)
            .and_then(|(end, start)| end.duration_since(start).try_into().ok())
            .unwrap_or_default();
        if !item.is_edit {
            (step.output, step.output_cut) = rendered(&outcome.output);
            step.exit = outcome.exit;
            step.failed = outcome.failed;
        }
    }

    fn isolated(&self, command: &str, folder: Option<&str>) -> String {
        let folder = folder
            .filter(|folder| self.cwd.join(folder) != self.cwd)
            .map(|folder| self.relative(folder));
        own_shell::isolated(command, &self.cwd, folder.as_deref())
    }

    /// A path as a command in the current folder would name it.
    fn relative(&self, path: &str) -> String {
        let below = Path::new(path)
            .strip_prefix(&self.cwd)
            .map_or(path.into(), Path::to_string_lossy);
        if below.starts_with(['-', '~']) {
            format!("./{below}")
        } else {
            below.into_owned()
        }
    }
}

/// Agents put their own notices, such as `<environment_context>`, into messages from the user.
pub(crate) fn is_request(message: &str) -> bool {
    let notices = ["<", "[Request interrupted", "Caveat: ", "# AGENTS.md"];
    !message.trim().is_empty()
        && !notices
            .iter()
            .any(|start| message.trim_start().starts_with(start))
}

/// The text between `<TAG>` and `</TAG>`.
pub(crate) fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(
        text.split_once(&format!("<{tag}>"))?
            .1
            .split_once(&format!("</{tag}>"))?
            .0,
    )
}

/// The exit status that Claude Code's notice of an ended background command gives.
pub(crate) fn notified_exit(notice: &str) -> Option<i32> {
    let code = inside(notice, "summary").and_then(|summary| {
        summary
            .rsplit_once("exit code ")?
            .1
            .trim_end_matches(')')
            .parse()
            .ok()
    });
    code.or((inside(notice, "status") == Some("completed")).then_some(0))
}

/// A command's output as a terminal would have left it, and whether its middle is left out.
pub(crate) fn rendered(output: &str) -> (String, bool) {
    Clip::of(output).render(COLUMNS)
}

/// The text of a message or a result: a string, a block with `text`, or a list of those.
pub(crate) fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks
            .iter()
            .map(text_of)
            .filter(|text| !text.is_empty())
            .collect::<Vec<_>>()
            .join("\n"),
        block => block["text"].as_str().unwrap_or_default().to_owned(),
    }
}
