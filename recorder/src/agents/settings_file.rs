//! Adds hooks to an agent's JSON settings and takes them out again. Every other byte stays,
//! comments included.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use serde_json::json;

/// Gives the reason where the text is no object of settings.
type Edited = Result<String, String>;

/// Appends `entry` to the list `hooks.EVENT`, as its first element.
pub(super) fn add(text: &str, event: &str, entry: &serde_json::Value) -> Edited {
    let root = parse(text)?;
    let not_a = |name: &str, kind: &str| format!("`{name}` in it is not {kind}");
    let (container, is_empty, depth, item) = match root.get("hooks").map(|hooks| &hooks.value) {
        None => (
            root.range,
            root.properties.is_empty(),
            1,
            format!("\"hooks\": {{\n    {}: [{entry}]\n  }}", json!(event)),
        ),
        Some(Value::Object(hooks)) => match hooks.get(event).map(|list| &list.value) {
            None => (
                hooks.range,
                hooks.properties.is_empty(),
                2,
                format!("{}: [{entry}]", json!(event)),
            ),
            Some(Value::Array(list)) => {
                (list.range, list.elements.is_empty(), 3, entry.to_string())
            }
            Some(_) => return Err(not_a(event, "a list")),
        },
        Some(_) => return Err(not_a("hooks", "an object")),
    };
    let item = format!(
        "\n{}{item}{}",
        "  ".repeat(depth),
        if is_empty { "" } else { "," }
    );
    let item = if text.contains("\r\n") {
        item.replace('\n', "\r\n")
    } else {
        item
    };
    Ok([
        &text[..=container.start],
        &item,
        &text[container.start + 1..],
    ]
    .concat())
}

/// Takes out each hook whose text holds `marker`, and each list or object around it that holds
/// nothing else.
pub(super) fn remove(text: &str, marker: &str) -> Edited {
    let mut text = text.to_owned();
    loop {
        let root = parse(&text)?;
        let Some(hooks) = root.get("hooks") else {
            return Ok(text);
        };
        let Some(range) = removable(&text, &hooks.value, hooks.range(), marker) else {
            return Ok(text);
        };
        let before = text[..range.start].trim_end();
        let after = text[range.end..].trim_start().strip_prefix(',');
        // A line break before it may end a comment.
        let start = if before.ends_with(['{', '[', ',']) {
            before.len()
        } else {
            range.start
        };
        text = match after {
            Some(after) => [&text[..start], after].concat(),
            None => [
                text[..start].strip_suffix(',').unwrap_or(&text[..start]),
                &text[range.end..],
            ]
            .concat(),
        };
    }
}

/// The widest part that holds one of our hooks and nothing of the user's. `whole` is `value` with
/// its name, if any.
fn removable(
    text: &str,
    value: &Value,
    whole: jsonc_parser::common::Range,
    marker: &str,
) -> Option<jsonc_parser::common::Range> {
    let parts: Vec<_> = match value {
        Value::Object(hook) if hook.get("command").is_some() => {
            return hook
                .get("command")
                .filter(|command| command.text(text).contains(marker))
                .map(|_| whole);
        }
        Value::Object(group) => {
            let others = group
                .properties
                .iter()
                .filter(|property| property.name.as_str() != "matcher");
            others
                .map(|property| (&property.value, property.range()))
                .collect()
        }
        Value::Array(list) => list
            .elements
            .iter()
            .map(|element| (element, element.range()))
            .collect(),
        _ => return None,
    };
    let (found, part) = parts
        .iter()
        .find_map(|(value, range)| Some((removable(text, value, *range, marker)?, *range)))?;
    Some(if parts.len() == 1 && found == part {
        whole
    } else {
        found
    })
}

fn parse(text: &str) -> Result<Object<'_>, String> {
    match jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()) {
        Ok(jsonc_parser::ParseResult {
            value: Some(Value::Object(root)),
            ..
        }) => Ok(root),
        Ok(_) => Err("it is not a JSON object".to_owned()),
        Err(error) => Err(format!("it is not JSON: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hooks_come_and_go_without_a_trace() {
        let entry = json!({"matcher": "Bash", "hooks": [{"type": "command", "command": "ours"}]});
        for settings in [
            "{\n}\n",
            r#"{"model":"x"}"#,
            "{\r\n\t// 名\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"theirs\"}]}], \"Other\": []}, /* b */\r\n}",
        ] {
            let added = ["Stop", "Before", "After"]
                .iter()
                .try_fold(settings.to_owned(), |text, event| add(&text, event, &entry))
                .unwrap();
            let root = parse(&added).unwrap();
            assert!(
                ["Stop", "Before", "After"].iter().all(|event| root
                    .get_object("hooks")
                    .unwrap()
                    .get_array(event)
                    .is_some())
            );
            assert_eq!(remove(&added, "ours").unwrap(), settings);
        }
        let rewritten = r#"{"a": 1, "hooks": {"Stop": [{"hooks": [{"command": "theirs"}, {"command": "ours"}]}]}}"#;
        assert_eq!(
            remove(rewritten, "ours").unwrap(),
            r#"{"a": 1, "hooks": {"Stop": [{"hooks": [{"command": "theirs"}]}]}}"#
        );
        for bad in [
            "[]",
            "{oops",
            r#"{"hooks": []}"#,
            r#"{"hooks": {"Stop": 1}}"#,
        ] {
            assert!(add(bad, "Stop", &entry).is_err(), "{bad}");
        }
    }
}
