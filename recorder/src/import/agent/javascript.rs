//! Finds the tool calls in a script that Codex wrote. It is never run, so only arguments that are
//! written out count.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::pattern;

const TOOLS: [&str; 4] = [
    "exec_command",
    "shell_command",
    "apply_patch",
    "write_stdin",
];
/// An argument with more tokens than this is not written out.
const LONGEST_ARGUMENT: usize = 100;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?s)//[^\n]*|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|`(?:[^`\\]|\\.)*`?|[\w$]+|\S"#)
});
static ESCAPE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)(?:\\u[[:xdigit:]]{4})+|\\x[[:xdigit:]]{2}|\\.|\$\{"));

/// Each tool's name, with its argument unless that is computed.
pub(super) fn tool_calls(script: &str) -> Vec<(&str, Option<Value>)> {
    let tokens: Vec<&str> = TOKEN
        .find_iter(script)
        .map(|token| token.as_str())
        .filter(|token| !token.starts_with("//"))
        .collect();
    let (mut constants, mut calls) = (HashMap::new(), Vec::new());
    for at in 0..tokens.len() {
        match &tokens[at..tokens.len().min(at + LONGEST_ARGUMENT)] {
            [
                "const",
                name,
                "=",
                text,
                ";" | "const" | "await" | "text",
                ..,
            ] => drop(constants.insert(*name, *text)),
            ["tools", ".", tool, "(", argument @ ..] if TOOLS.contains(tool) => {
                // A constant is used up, so that a short script cannot stand for many copies of a
                // long text.
                let mut value = |token: &str| string(constants.remove(token).unwrap_or(token));
                calls.push((
                    *tool,
                    match argument {
                        ["{", fields @ ..] => object(fields, value),
                        [only, ")", ..] => value(only),
                        _ => None,
                    },
                ));
            }
            _ => {}
        }
    }
    calls
}

fn object(tokens: &[&str], mut value: impl FnMut(&str) -> Option<Value>) -> Option<Value> {
    let mut object = serde_json::Map::new();
    for field in
        tokens[..tokens.iter().position(|token| *token == "}")?].split(|token| *token == ",")
    {
        match (
            field.first().map(|key| key.trim_matches(['"', '\''])),
            field,
        ) {
            (Some(key @ ("cmd" | "command" | "workdir" | "chars")), [only] | [_, ":", only]) => {
                drop(object.insert(key.to_owned(), value(only)?))
            }
            (Some("cmd" | "command" | "workdir"), _) => return None,
            (Some(key @ "session_id"), [_, ":", number]) => {
                drop(object.insert(key.to_owned(), number.parse::<u64>().ok().into()))
            }
            _ => {}
        }
    }
    Some(object.into())
}

fn string(token: &str) -> Option<Value> {
    let quote = token
        .chars()
        .next()
        .filter(|quote| "\"'`".contains(*quote))?;
    let mut is_computed = false;
    let text = ESCAPE.replace_all(
        token[1..].strip_suffix(quote)?,
        |found: &regex::Captures| match &found[0] {
            "${" => {
                is_computed |= quote == '`';
                "${".to_owned()
            }
            "\\\n" => String::new(),
            escape => serde_json::from_str(&format!("\"{}\"", escape.replace("\\x", "\\u00")))
                .unwrap_or_else(|_| escape[1..].to_owned()),
        },
    );
    (!is_computed).then(|| text.into())
}
