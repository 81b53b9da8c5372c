//! Codex's transcripts. Each command has a shell of its own; the tool that runs it has had several
//! names.

use std::collections::HashMap;
use std::io::BufRead;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{CallResult, Calls, inside, javascript, patch, pattern, text_of};
use crate::Shell;
use crate::import::{Fault, Transcript};
use crate::words::{self, Simple};

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A(?:(?:Chunk ID|Wall time|Exit code|Duration|Process |Original token|Total output|Script |Command:).*\n+|Output:\n+(?:Exit code|Chunk ID|Wall time).*\n)+(?:Output:\n?)?",
    )
});
static STATUS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)"));
static SESSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:Process running with session|Script running with cell) ID (\d+)")
});
static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A(?:apply_patch verification failed|failed to parse function arguments|unsupported call|unsupported custom tool call|.{0,40}rejected(?: by user|:)|Script failed\n(?s:.*)Script error:\n.{0,200}(?:\breject|SyntaxError|verification failed))",
    )
});

/// What is known of commands that were still running when their call returned.
#[derive(Default)]
struct Running {
    /// By session: the call that began it, and its output so far.
    sessions: HashMap<String, (Value, String)>,
    /// By the call that asks for more: the session.
    polls: HashMap<String, String>,
}

pub(in crate::import) fn read(
    source: impl BufRead,
    transcript: &mut Transcript,
) -> Result<(), Fault> {
    let mut running = Running::default();
    Calls::read(source, transcript, |calls, record| {
        // The oldest files have no envelope.
        let item = record.get("payload").unwrap_or(record);
        if record["type"] == "session_meta" || record["type"] == "turn_context" {
            calls.moved_to(&item["cwd"]);
            let commit = item["git"]["commit_hash"]
                .as_str()
                .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()));
            calls.transcript.commit = calls.transcript.commit.take().or(commit.map(str::to_owned));
        }
        let id = &item["call_id"];
        // A resumed conversation repeats its earlier calls, with their ids and their inputs.
        let is_call = item["type"]
            .as_str()
            .is_some_and(|kind| kind.ends_with("_call"));
        if is_call
            && id.is_string()
            && calls.is_repeated(
                "call",
                &format!(
                    "{id}{}{}{}",
                    item["arguments"], item["input"], item["action"]
                )
                .into(),
            )
        {
            return;
        }
        match item["type"].as_str().unwrap_or_default() {
            "user_message" => calls.requested(own_words(&text_of(&item["message"]))),
            "message" if item["role"] == "user" => message(calls, &text_of(&item["content"])),
            "local_shell_call" => shell(calls, id, &item["action"]),
            "function_call" | "custom_tool_call" => {
                let input = item.get("arguments").unwrap_or(&item["input"]);
                let parsed = input
                    .as_str()
                    .and_then(|text| serde_json::from_str::<Value>(text).ok());
                let name = item["name"]
                    .as_str()
                    .and_then(|name| name.rsplit('.').next())
                    .unwrap_or_default();
                call(
                    calls,
                    id,
                    name,
                    parsed.as_ref().unwrap_or(input),
                    &mut running,
                );
            }
            "function_call_output" | "custom_tool_call_output" => {
                result(calls, id, &text_of(&item["output"]), &mut running)
            }
            _ => {}
        }
    })
}

/// A request, or a command that the user ran with `!`.
fn message(calls: &mut Calls, text: &str) {
    let Some(command) = inside(text, "user_shell_command").and_then(|text| inside(text, "command"))
    else {
        return calls.requested(own_words(text));
    };
    let id = Value::from("user-command");
    calls.call(&id, [calls.isolated(command.trim(), None)], false);
    result(
        calls,
        &id,
        inside(text, "result").unwrap_or_default().trim_start(),
        &mut Running::default(),
    );
}

/// The editor extension puts the open files above the request.
fn own_words(message: &str) -> &str {
    message
        .rsplit("## My request for Codex:")
        .next()
        .unwrap_or(message)
}

fn call(calls: &mut Calls, id: &Value, name: &str, input: &Value, running: &mut Running) {
    match (name, input.as_str()) {
        ("exec", Some(script)) => {
            for (tool, argument) in javascript::tool_calls(script) {
                match argument {
                    Some(argument) => call(calls, id, tool, &argument, running),
                    None => calls.transcript.warn(
                        "some of its commands were computed by JavaScript, and are not imported",
                    ),
                }
            }
        }
        ("shell" | "shell_command" | "exec_command" | "exec", _) => shell(calls, id, input),
        ("apply_patch", text) => apply(
            calls,
            id,
            text.or(input["input"].as_str()).unwrap_or_default(),
            None,
        ),
        ("wait", _) => drop(running.polls.insert(
            id.to_string(),
            input["cell_id"].to_string().replace('"', ""),
        )),
        ("write_stdin", _) => {
            running
                .polls
                .insert(id.to_string(), input["session_id"].to_string());
            if input["chars"].as_str().is_some_and(|keys| !keys.is_empty()) {
                calls
                    .transcript
                    .warn("what the agent typed into running programs is not imported");
            }
        }
        _ => {}
    }
}

fn shell(calls: &mut Calls, id: &Value, input: &Value) {
    let folder = input["workdir"]
        .as_str()
        .or(input["working_directory"].as_str());
    let given = input.get("cmd").unwrap_or(&input["command"]);
    let words: Vec<&str> = given
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    let command = match words[..] {
        [] => text_of(given),
        ["apply_patch", text] => return apply(calls, id, text, folder),
        [program, "-lc" | "-c", script] if program.ends_with("sh") => {
            calls.transcript.shell = Shell::of(Path::new(program)).unwrap_or_default();
            script.to_owned()
        }
        _ => common::shell::join(&words),
    };
    if let Some(below) = patch_folder(&command) {
        apply(
            calls,
            id,
            &command,
            Some(
                &Path::new(folder.unwrap_or_default())
                    .join(below)
                    .to_string_lossy(),
            ),
        );
    } else if !command.trim().is_empty() {
        calls.call(id, [calls.isolated(&command, folder)], false);
    }
}

/// If this is `apply_patch <<END` or `cd FOLDER && apply_patch <<END`, which Codex carries out
/// itself: that folder.
pub(crate) fn patch_folder(command: &str) -> Option<String> {
    let (head, _) = command.split_once(patch::BEGIN)?;
    let is_patch =
        |simple: &Simple| ["apply_patch", "applypatch"].contains(&simple.program.as_str());
    match &words::commands(head)[..] {
        [only] if is_patch(only) => Some(String::new()),
        [cd, then] if cd.program == "cd" && is_patch(then) => cd.arguments.last().cloned(),
        _ => None,
    }
}

fn apply(calls: &mut Calls, id: &Value, text: &str, folder: Option<&str>) {
    let path = |path: &str| {
        calls.relative(
            &Path::new(folder.unwrap_or_default())
                .join(path)
                .to_string_lossy(),
        )
    };
    calls.call(id, patch::commands(text, path), true);
}

/// The exit status in the heading of a call's result.
pub(crate) fn exit_in(result: &str) -> Option<i32> {
    STATUS.captures(HEADER.find(result)?.as_str())?[1]
        .parse()
        .ok()
}

fn result(calls: &mut Calls, id: &Value, text: &str, running: &mut Running) {
    let header = HEADER.find(text).map_or("", |header| header.as_str());
    let body = &text[header.len()..];
    let wrapped = serde_json::from_str::<Value>(body)
        .ok()
        .filter(|value| value["output"].is_string());
    let coded = |value: &Value| {
        value["metadata"]["exit_code"]
            .as_i64()
            .or(value["exit_code"].as_i64())?
            .try_into()
            .ok()
    };
    let wrapped = wrapped.filter(|value| coded(value).is_some());
    let exit = wrapped.as_ref().and_then(coded).or_else(|| exit_in(text));
    let printed = wrapped.map_or_else(|| body.to_owned(), |value| text_of(&value["output"]));

    let earlier = running
        .polls
        .remove(&id.to_string())
        .and_then(|session| running.sessions.remove(&session));
    let (id, output) = earlier.map_or_else(
        || (id.clone(), printed.clone()),
        |(id, before)| (id, before + printed.trim_start_matches('\n')),
    );
    let Some(steps) = calls.waiting.get(&id.to_string()).cloned() else {
        return;
    };
    let only_edits = calls.transcript.items[steps.clone()]
        .iter()
        .all(|item| item.is_edit);
    if (exit.is_none() && REFUSAL.is_match(text))
        || (only_edits && exit.is_some_and(|exit| exit != 0))
    {
        return calls.never_ran(&id);
    }
    match SESSION.captures(header) {
        Some(session) if output.len() < crate::import::clip::USUAL_ROOM => {
            calls.result(
                &id,
                &CallResult {
                    output: output.clone(),
                    ..CallResult::default()
                },
            );
            calls.waiting.insert(id.to_string(), steps);
            running.sessions.insert(session[1].to_owned(), (id, output));
        }
        _ => calls.result(
            &id,
            &CallResult {
                output,
                exit,
                failed: exit.is_none() && header.starts_with("Script failed"),
            },
        ),
    }
}
