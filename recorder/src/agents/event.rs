//! What the four agents' hooks say, in one form.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Agent;
use crate::import::agent::{codex, inside, is_request, notified_exit, text_of};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Event {
    pub(super) conversation: String,
    pub(super) cwd: PathBuf,
    pub(super) time: Timestamp,
    /// The hook's environment, which is the agent's. It is only ever stored redacted.
    pub(super) env: BTreeMap<String, String>,
    /// The only place where Codex gives an exit status.
    pub(super) transcript: Option<PathBuf>,
    pub(super) kind: EventKind,
    /// What the agent said last, when it waits for the user.
    #[serde(default)]
    pub(super) answer: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum EventKind {
    SessionStart,
    Request(String),
    Before {
        id: String,
        action: Action,
    },
    After {
        id: String,
        result: CallResult,
    },
    BackgroundEnded {
        id: String,
        exit: Option<i32>,
    },
    /// The agent has answered, and waits for the user.
    Idle,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Action {
    Command(String),
    /// The files that it writes.
    Edit(Vec<PathBuf>),
}

#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(super) struct CallResult {
    pub(super) output: String,
    pub(super) output_cut: bool,
    pub(super) exit: Option<i32>,
    pub(super) failed: bool,
    /// The command is still running.
    pub(super) goes_on: bool,
    /// What was done, from an agent that gives its calls no id. It may differ from what was
    /// announced.
    pub(super) done: Option<Action>,
}

impl Event {
    /// `None` for a payload that says nothing of a request, a command or an edit.
    pub(super) fn parse(agent: Agent, payload: &Value) -> Option<Self> {
        let input = &payload["tool_input"];
        let folder = ["workdir", "dir_path", "directory"]
            .iter()
            .find_map(|key| input[key].as_str());
        let cwd = PathBuf::from(payload["cwd"].as_str()?).join(folder.unwrap_or_default());
        let given_id = payload["tool_use_id"].as_str();
        // Gemini CLI gives a call no id, and may correct the rest of its input between the two
        // hooks.
        let id = |action: &Action| given_id.map_or_else(|| format!("{action:?}"), str::to_owned);
        let kind = match payload["hook_event_name"].as_str()? {
            "SessionStart" => EventKind::SessionStart,
            "UserPromptSubmit" | "BeforeAgent" => prompt(payload["prompt"].as_str()?)?,
            "PreToolUse" | "BeforeTool" => action(payload).map(|action| EventKind::Before {
                id: id(&action),
                action,
            })?,
            "PostToolUse" | "PostToolUseFailure" | "AfterTool" => {
                action(payload).map(|action| EventKind::After {
                    id: id(&action),
                    result: CallResult {
                        done: given_id.is_none().then_some(action),
                        ..result(agent, payload)
                    },
                })?
            }
            "Stop" | "AfterAgent" => EventKind::Idle,
            _ => return None,
        };
        Some(Self {
            conversation: format!(
                "{} {}",
                agent.name(),
                payload["session_id"].as_str().unwrap_or_default()
            ),
            cwd: cwd
                .canonicalize()
                .unwrap_or_else(|_| cwd.components().collect()),
            time: Timestamp::now(),
            env: BTreeMap::new(),
            transcript: payload["transcript_path"]
                .as_str()
                .filter(|_| agent == Agent::Codex)
                .map(PathBuf::from),
            answer: ["last_assistant_message", "prompt_response"]
                .iter()
                .find_map(|key| payload[key].as_str().map(str::to_owned)),
            kind,
        })
    }
}

fn prompt(text: &str) -> Option<EventKind> {
    match inside(text, "task-notification") {
        Some(notice) => Some(EventKind::BackgroundEnded {
            id: inside(notice, "tool-use-id")?.to_owned(),
            exit: notified_exit(notice),
        }),
        // `opencode run` puts its argument in quotes.
        None => is_request(text).then(|| {
            EventKind::Request(serde_json::from_str(text).unwrap_or_else(|_| text.to_owned()))
        }),
    }
}

fn action(payload: &Value) -> Option<Action> {
    let text = |keys: &[&str]| {
        keys.iter()
            .find_map(|key| payload["tool_input"][key].as_str())
    };
    match payload["tool_name"].as_str()?.to_lowercase().as_str() {
        // Codex reports a patch that is given as a command once more, as a call of its own.
        "bash" | "run_shell_command" => text(&["command"])
            .filter(|command| codex::patch_folder(command).is_none())
            .map(|command| Action::Command(command.trim().to_owned())),
        "write" | "edit" | "multiedit" | "notebookedit" | "write_file" | "replace" => {
            Some(Action::Edit(vec![
                text(&["file_path", "filePath", "notebook_path"])?.into(),
            ]))
        }
        "apply_patch" | "patch" => {
            let headings = text(&["command", "patchText"])?
                .lines()
                .filter_map(|line| line.strip_prefix("*** "));
            Some(Action::Edit(
                headings
                    .filter_map(|heading| Some(heading.split_once(": ")?.1.trim().into()))
                    .collect(),
            ))
        }
        _ => None,
    }
}

fn result(agent: Agent, payload: &Value) -> CallResult {
    let response = &payload["tool_response"];
    match agent {
        Agent::Claude => claude_result(payload),
        Agent::Codex => CallResult {
            output: text_of(response),
            ..CallResult::default()
        },
        Agent::Gemini => gemini_result(response),
        Agent::OpenCode => CallResult {
            output: response["output"]
                .as_str()
                .filter(|output| *output != "(no output)")
                .unwrap_or_default()
                .to_owned(),
            output_cut: response["truncated"] == true,
            exit: response["exit"]
                .as_i64()
                .and_then(|exit| exit.try_into().ok()),
            ..CallResult::default()
        },
    }
}

fn claude_result(payload: &Value) -> CallResult {
    if let Some(error) = payload["error"].as_str() {
        let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
        let exit = first
            .strip_prefix("Exit code ")
            .and_then(|code| code.trim().parse().ok());
        return CallResult {
            output: if exit.is_some() { rest } else { error }.to_owned(),
            exit,
            failed: exit.is_none(),
            ..CallResult::default()
        };
    }
    let response = &payload["tool_response"];
    let printed = [&response["stdout"], &response["stderr"]]
        .map(text_of)
        .join("\n");
    let goes_on = response["backgroundTaskId"].is_string();
    CallResult {
        output: printed
            .split("Shell cwd was reset to ")
            .next()
            .unwrap_or_default()
            .trim_end()
            .to_owned(),
        output_cut: response["persistedOutputPath"].is_string(),
        // Claude Code takes the status 1 of `grep` or `diff` for an answer, and says what it means.
        exit: (!goes_on && response["interrupted"] != true)
            .then(|| response["returnCodeInterpretation"].is_string().into()),
        failed: response["interrupted"] == true,
        goes_on,
        done: None,
    }
}

/// Gemini CLI describes the result in lines of text, which follow the output.
fn gemini_result(response: &Value) -> CallResult {
    let text = text_of(&response["llmContent"]);
    let (is_cut, text) = match text.split_once('\n') {
        Some((first, rest)) if first.starts_with("Output too large") => (true, rest),
        _ => (false, text.as_str()),
    };
    let text = inside(text, "untrusted_context").unwrap_or(text).trim();
    let Some(mut output) = text.strip_prefix("Output: ") else {
        // Its own notices begin alike. Any other text is a model's summary of the output.
        let notice = text.lines().next().filter(|it| it.starts_with("Command "));
        let goes_on = notice.is_some_and(|notice| notice.contains("background"));
        let is_summary = notice.is_none() && response["error"].is_null();
        return CallResult {
            failed: !goes_on && !is_summary,
            output_cut: is_summary,
            goes_on,
            ..CallResult::default()
        };
    };
    let mut result = CallResult {
        exit: Some(0),
        output_cut: is_cut,
        ..CallResult::default()
    };
    while let Some((before, (name, value))) = output
        .rsplit_once('\n')
        .and_then(|(before, last)| Some((before, last.split_once(": ")?)))
    {
        match name {
            "Exit Code" => result.exit = value.parse().ok(),
            "Signal" => (result.exit, result.failed) = (None, true),
            "Process Group PGID" | "Background PIDs" => {}
            _ => break,
        }
        output = before;
    }
    CallResult {
        output: if output == "(empty)" {
            String::new()
        } else {
            output.to_owned()
        },
        ..result
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_result_that_gemini_shortened_keeps_its_status() {
        let result = |text: &str| {
            let result = gemini_result(&json!({"llmContent": text}));
            (
                result.exit,
                result.failed,
                result.goes_on,
                result.output_cut,
            )
        };
        let long = "Output too large. Showing first 8,000 and last 32,000 characters.\n\
            <untrusted_context>\nOutput: background.png\n\n... [9 characters omitted] ...\n\nz\n\
            Exit Code: 2\nProcess Group PGID: 7\n</untrusted_context>";
        assert_eq!(result(long), (Some(2), false, false, true));
        let summary = "It resized the background.";
        assert_eq!(result(summary), (None, false, false, true));
        let sent_away = "Command moved to background (PID: 9).";
        assert_eq!(result(sent_away), (None, false, true, false));
        let cancelled = "Command was cancelled by user.\nbackground.png";
        assert_eq!(result(cancelled), (None, true, false, false));
    }
}
