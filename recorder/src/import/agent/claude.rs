//! Claude Code's transcripts. They give an exit status only for some failures.

use std::io::BufRead;

use serde_json::Value;

use super::{Calls, ENDS_SHELL, Outcome, edits, first_lines, in_subshell, text_of};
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

pub(in crate::import) fn read(source: impl BufRead, transcript: &mut Transcript) -> Result<(), Fault> {
    Calls::read(source, transcript, |calls, record| {
        let content = &record["message"]["content"];
        let blocks = content.as_array().into_iter().flatten();
        match record["type"].as_str() {
            Some("assistant") => {
                calls.moved_to(&record["cwd"]);
                blocks.filter(|block| block["type"] == "tool_use").for_each(|block| call(calls, block, record));
            }
            Some("user") if blocks.clone().any(|block| block["type"] == "tool_result") => {
                blocks.filter(|block| block["type"] == "tool_result").for_each(|block| result(calls, block, record));
            }
            Some("user") if record["isMeta"] != true && record["isCompactSummary"] != true => {
                calls.moved_to(&record["cwd"]);
                message(calls, content, record["isSidechain"] == true);
            }
            _ => {}
        }
    })
}

fn message(calls: &mut Calls, content: &Value, is_from_agent: bool) {
    let text = text_of(content);
    let inside = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    // The user ran this one, with `!`.
    let id = Value::from("bash-input");
    if let Some(command) = inside("bash-input") {
        calls.answered(&id);
        calls.call(&id, [command.to_owned()], false);
    } else if let Some(stdout) = inside("bash-stdout") {
        let output = [stdout, inside("bash-stderr").unwrap_or_default()].join("\n").trim_start_matches('\n').to_owned();
        calls.result(&id, &Outcome { output, ..Outcome::default() });
    } else if !is_from_agent || calls.transcript.items.is_empty() {
        let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        blocks.iter().for_each(|block| calls.requested(&text_of(block)));
    }
}

fn call(calls: &mut Calls, block: &Value, record: &Value) {
    let (id, input) = (&block["id"], &block["input"]);
    let text = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_owned();
    let path = calls.relative(&text(input, "file_path"));
    let edit = |edit: &Value| match text(edit, "old_string") {
        old if old.is_empty() => edits::write(&path, &text(edit, "new_string")),
        old => edits::replace(&path, &old, &text(edit, "new_string"), edit["replace_all"] == true),
    };
    match text(block, "name").to_lowercase().as_str() {
        "bash" => {
            let mut command = text(input, "command");
            if input["run_in_background"] == true {
                command = in_subshell(&command) + " &";
            } else if ENDS_SHELL.is_match(first_lines(&command))
                || (record["isSidechain"] == true && calls.moves(&command))
            {
                // The main agent's shell keeps its folder from call to call, and nothing else; a subagent's not even that.
                command = in_subshell(&command);
            }
            calls.call(id, [command], false);
        }
        "write" | "edit" | "multiedit" if path.is_empty() => {}
        "write" => calls.call(id, [edits::write(&path, &text(input, "content"))], true),
        "edit" => calls.call(id, [edit(input)], true),
        "multiedit" => calls.call(id, input["edits"].as_array().into_iter().flatten().map(edit), true),
        "notebookedit" => calls.transcript.warn("its edits of notebooks are not imported"),
        "task" | "agent" => {
            calls.transcript.warn("it gave work to subagents, whose steps may be in files of their own")
        }
        _ => {}
    }
}

fn result(calls: &mut Calls, block: &Value, record: &Value) {
    let (id, text, failed) = (&block["tool_use_id"], text_of(&block["content"]), block["is_error"] == true);
    let steps = calls.waiting.get(&id.to_string()).cloned().unwrap_or_default();
    let Some(item) = calls.transcript.items[steps].first_mut() else { return };
    let is_refused = REFUSALS.iter().any(|start| text.starts_with(start)) || record["toolDenialKind"].is_string();
    if failed && (is_refused || item.is_edit) {
        return calls.never_ran(id);
    }
    let mut output =
        text.split("<system-reminder>").next().filter(|text| !NO_OUTPUT.contains(text)).unwrap_or_default();
    if let Some((before, _)) = output.rsplit_once(FOLDER_RESET) {
        item.step.command = item.step.command.as_deref().map(in_subshell);
        output = before;
    }
    let (first, rest) = output.split_once('\n').unwrap_or((output, ""));
    let exit = first.trim_start_matches("Error: ").strip_prefix("Exit code ").and_then(|code| code.trim().parse().ok());
    let exit = exit.filter(|_| failed);
    calls.result(
        id,
        &Outcome {
            output: if exit.is_some() { rest } else { output }.to_owned(),
            exit,
            failed: failed && exit.is_none(),
        },
    );
}
