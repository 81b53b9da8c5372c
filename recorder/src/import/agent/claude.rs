//! Claude Code's transcripts. They give an exit status only for some failures.

use std::collections::HashMap;
use std::io::BufRead;

use serde_json::Value;

use super::own_shell::{in_subshell, leaves_state, moves};
use super::{CallResult, Calls, edits, inside, notified_exit, text_of};
use crate::import::{Fault, Transcript};

/// How the result of a call begins that was refused before it ran.
const REFUSALS: [&str; 8] = [
    "<tool_use_error>",
    "The user doesn't want to",
    "[Request interrupted",
    "Permission to use ",
    "Permission for this ",
    "Claude requested permissions",
    "This command requires approval",
    "PreToolUse:",
];
const NO_OUTPUT: [&str; 2] = ["(Bash completed with no output)", "(No content)"];
const FOLDER_RESET: &str = "Shell cwd was reset to ";

pub(in crate::import) fn read(
    source: impl BufRead,
    transcript: &mut Transcript,
) -> Result<(), Fault> {
    let mut background = HashMap::new();
    Calls::read(source, transcript, |calls, record| {
        if calls.is_repeated("record", &record["uuid"]) {
            return;
        }
        let queued = &record["attachment"];
        if let Some(notice) = inside(
            &text_of(
                queued
                    .get("prompt")
                    .unwrap_or(&record["message"]["content"]),
            ),
            "task-notification",
        ) {
            return ended(calls, notice, &mut background);
        }
        let content = &record["message"]["content"];
        let blocks = content.as_array().into_iter().flatten();
        match record["type"].as_str() {
            Some("assistant") => {
                follow_folder(calls, record);
                blocks
                    .filter(|block| block["type"] == "tool_use")
                    .for_each(|block| call(calls, block, record));
            }
            Some("user") if blocks.clone().any(|block| block["type"] == "tool_result") => {
                blocks
                    .filter(|block| block["type"] == "tool_result")
                    .for_each(|block| result(calls, block, record, &mut background));
            }
            // The user typed this while the agent was at work.
            Some("attachment") if queued["type"] == "queued_command" => {
                message(calls, &queued["prompt"], false)
            }
            Some("user") if record["isMeta"] != true && record["isCompactSummary"] != true => {
                calls.moved_to(&record["cwd"]);
                message(calls, content, record["isSidechain"] == true);
            }
            _ => {}
        }
    })
}

/// A command that was put in a subshell for its variables may have changed folder too, and that
/// change lasts.
fn follow_folder(calls: &mut Calls, record: &Value) {
    let before = calls.cwd.clone();
    let last = calls
        .transcript
        .items
        .last()
        .and_then(|item| item.step.command.as_deref());
    let was_hidden =
        last.is_some_and(|command| command.starts_with('(') && moves(command, &before));
    let below = record["cwd"]
        .as_str()
        .map(|folder| calls.relative(folder))
        .filter(|below| !below.is_empty());
    if let Some(folder) = below.filter(|_| was_hidden && record["isSidechain"] != true) {
        calls.call(
            &Value::Null,
            [format!("cd {}", common::shell::quote(&folder))],
            false,
        );
    }
    calls.moved_to(&record["cwd"]);
}

fn background_task(result: &str) -> Option<&str> {
    let (first, id) = result.lines().next()?.split_once(" with ID: ")?;
    (first.starts_with("Command ") && first.contains("background"))
        .then(|| id.split(['.', ' ']).next())?
}

fn message(calls: &mut Calls, content: &Value, is_from_agent: bool) {
    let text = text_of(content);
    let inside = |tag: &str| inside(&text, tag);
    // The user ran this one, with `!`.
    let id = Value::from("bash-input");
    if let Some(command) = inside("bash-input") {
        calls.answered(&id);
        calls.call(&id, [in_own_shell(calls, command, false)], false);
    } else if let Some(stdout) = inside("bash-stdout") {
        let output = [stdout, inside("bash-stderr").unwrap_or_default()]
            .join("\n")
            .trim_start_matches('\n')
            .to_owned();
        calls.result(
            &id,
            &CallResult {
                output,
                ..CallResult::default()
            },
        );
    } else if !is_from_agent || calls.transcript.items.is_empty() {
        let blocks = content
            .as_array()
            .map_or(std::slice::from_ref(content), Vec::as_slice);
        blocks
            .iter()
            .for_each(|block| calls.requested(&text_of(block)));
    }
}

fn call(calls: &mut Calls, block: &Value, record: &Value) {
    let (id, input) = (&block["id"], &block["input"]);
    // A call that is written again in a new record keeps its id.
    if record["uuid"].is_string() && calls.is_repeated("call", id) {
        return;
    }
    let text = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_owned();
    let path = calls.relative(&text(input, "file_path"));
    let edit = |edit: &Value| match text(edit, "old_string") {
        old if old.is_empty() => edits::write(&path, &text(edit, "new_string")),
        old => edits::replace(
            &path,
            &old,
            &text(edit, "new_string"),
            edit["replace_all"] == true,
        ),
    };
    match text(block, "name").to_lowercase().as_str() {
        "bash" => {
            let forgets_folder =
                record["isSidechain"] == true || input["run_in_background"] == true;
            calls.call(
                id,
                [in_own_shell(calls, &text(input, "command"), forgets_folder)],
                false,
            );
        }
        "write" | "edit" | "multiedit" if path.is_empty() => {}
        "write" => calls.call(id, [edits::write(&path, &text(input, "content"))], true),
        "edit" => calls.call(id, [edit(input)], true),
        "multiedit" => calls.call(
            id,
            input["edits"].as_array().into_iter().flatten().map(edit),
            true,
        ),
        "notebookedit" => calls
            .transcript
            .warn("its edits of notebooks are not imported"),
        "task" | "agent" => calls
            .transcript
            .warn("it gave work to subagents, whose steps may be in files of their own"),
        _ => {}
    }
}

/// The main agent's shell keeps its folder from call to call, and nothing else; a subagent's not
/// even that.
fn in_own_shell(calls: &Calls, command: &str, forgets_folder: bool) -> String {
    if leaves_state(command) || (forgets_folder && moves(command, &calls.cwd)) {
        in_subshell(command)
    } else {
        command.to_owned()
    }
}

/// Takes in the notice that a background command has ended. If no other step began meanwhile, it
/// was simply waited for.
fn ended(calls: &mut Calls, notice: &str, background: &mut HashMap<String, (usize, String)>) {
    let id = ["tool-use-id", "task-id"]
        .iter()
        .find_map(|tag| inside(notice, tag).filter(|id| background.contains_key(*id)));
    let (Some((at, command)), Some(exit)) = (
        id.and_then(|id| background.remove(id)),
        notified_exit(notice),
    ) else {
        return;
    };
    background.retain(|_, (other, _)| *other != at);
    if at + 1 == calls.transcript.items.len() || background.is_empty() && exit != 0 {
        let step = &mut calls.transcript.items[at].step;
        step.command = Some(command);
        step.exit = Some(exit);
    } else if background.is_empty() {
        calls.call(&Value::Null, ["wait".to_owned()], false);
    }
}

/// `background` gains the commands that go on, by the ids of their calls and tasks: each one's
/// place and text.
fn result(
    calls: &mut Calls,
    block: &Value,
    record: &Value,
    background: &mut HashMap<String, (usize, String)>,
) {
    let id = &block["tool_use_id"];
    let text = text_of(&block["content"]);
    let failed = block["is_error"] == true;
    let steps = calls
        .waiting
        .get(&id.to_string())
        .cloned()
        .unwrap_or_default();
    let (at, details) = (steps.start, &record["toolUseResult"]);
    let Some(item) = calls.transcript.items[steps].first_mut() else {
        return;
    };
    let is_refused = REFUSALS.iter().any(|start| text.starts_with(start))
        || record["toolDenialKind"].is_string();
    if failed && (is_refused || item.is_edit) {
        return calls.never_ran(id);
    }
    // A command also goes to the background when it runs too long, or when the user sends it there.
    if let Some(task) = details["backgroundTaskId"]
        .as_str()
        .or_else(|| background_task(&text))
    {
        let command = item.step.command.take().unwrap_or_default();
        item.step.command = Some(format!("{} &", in_subshell(&command)));
        // It had a shell of its own, also if it turns out to have been simply waited for.
        let is_apart = command.starts_with('(') && command.ends_with(')');
        let command = if is_apart || !moves(&command, &item.step.cwd) {
            command
        } else {
            in_subshell(&command)
        };
        background.extend(
            [id.as_str().unwrap_or_default(), task]
                .map(|id| (id.to_owned(), (at, command.clone()))),
        );
        return calls.result(id, &CallResult::default());
    }
    // The result then holds only a preview. The file that it names is not read: a transcript may be
    // anyone's.
    if let Some(wrapped) = inside(&text, "persisted-output") {
        let preview = details["stdout"].as_str().or(wrapped
            .split_once("):\n")
            .map(|(_, preview)| preview.trim_end().trim_end_matches("...")));
        let output = preview
            .and_then(|preview| preview.rsplit_once('\n'))
            .map_or("", |(whole_lines, _)| whole_lines);
        calls.result(
            id,
            &CallResult {
                output: format!("{output}\n[…]\n"),
                exit: None,
                failed,
            },
        );
        calls.transcript.items[at].step.output_cut = true;
        return;
    }
    let mut output = text
        .split("<system-reminder>")
        .next()
        .filter(|text| !NO_OUTPUT.contains(text))
        .unwrap_or_default();
    if let Some((before, _)) = output.rsplit_once(FOLDER_RESET) {
        item.step.command = item.step.command.as_deref().map(in_subshell);
        output = before;
    }
    let (first, rest) = output.split_once('\n').unwrap_or((output, ""));
    let exit = first
        .trim_start_matches("Error: ")
        .strip_prefix("Exit code ")
        .and_then(|code| code.trim().parse().ok());
    let exit = exit.filter(|_| failed);
    calls.result(
        id,
        &CallResult {
            output: if exit.is_some() { rest } else { output }.to_owned(),
            exit,
            failed: failed && exit.is_none(),
        },
    );
}
