//! The YAML between the two `---` lines of a SKILL.md: finding it, reading it, and saying what is wrong with it.

use std::ops::Range;

use serde_yaml::{Mapping, Value};

/// Far above real use, and low enough that deep nesting cannot make the YAML parser slow.
const MAX_BYTES: usize = 32 * 1024;

/// Why a SKILL.md cannot be read, in plain words.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Fault {
    pub line: usize,
    pub message: String,
    pub remedy: String,
}

impl Fault {
    pub(crate) fn new(line: usize, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
            remedy: remedy.into(),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Header<'a> {
    text: &'a str,
    /// Where in the text the YAML lies. It starts on line 2.
    pub(crate) span: Range<usize>,
    pub(crate) body: &'a str,
    pub(crate) fields: Mapping,
}

impl<'a> Header<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, Fault> {
        let (span, body) = split(text)?;
        let yaml = &text[span.clone()];
        if let Some((line, _)) = numbered(yaml).find(|(_, line)| has_no_break_space(line)) {
            return Err(Fault::new(
                line,
                "YAML does not take a no-break space for a space",
                "type an ordinary space there",
            ));
        }
        // With the opening line in place, the parser's line numbers are the file's.
        match serde_yaml::from_str(&format!("\n{yaml}")).map_err(|error| explain(yaml, &error))? {
            Value::Mapping(fields) => Ok(Self {
                text,
                span,
                body,
                fields,
            }),
            _ => Err(Fault::new(
                2,
                "the frontmatter has no `key: value` lines",
                "give it `name:` and `description:`",
            )),
        }
    }

    pub(crate) fn yaml(&self) -> &'a str {
        &self.text[self.span.clone()]
    }

    /// The line of a top-level key, or the first line if it is not there.
    pub(crate) fn line_of(&self, key: &str) -> usize {
        numbered(self.yaml())
            .find(|(_, line)| key_of(line) == Some(key))
            .map_or(1, |(number, _)| number)
    }
}

/// The lines of frontmatter, with their numbers in the file.
pub(crate) fn numbered(yaml: &str) -> impl Iterator<Item = (usize, &str)> {
    (2..).zip(yaml.lines())
}

/// What stands before the colon, with its indentation.
pub(crate) fn key_of(line: &str) -> Option<&str> {
    line.split_once(':')
        .map(|(key, _)| key.trim_end().trim_matches(['"', '\'']))
}

/// A single value as text. The format has no numbers: `version: 2` means `"2"`.
pub(crate) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Null => Some(String::new()),
        _ => None,
    }
}

fn split(text: &str) -> Result<(Range<usize>, &str), Fault> {
    let is_fence = |line: &str| line.trim_end_matches([' ', '\r', '\n']) == "---";
    if text.starts_with("---\r") && !text.starts_with("---\r\n") {
        return Err(Fault::new(
            1,
            "its lines end with a bare carriage return",
            "save it with LF or CRLF line ends",
        ));
    }
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines
        .next()
        .filter(|line| is_fence(common::text::strip_bom(line)))
    else {
        let remedy = "make the very first line `---`, then give `name:` and `description:`, then `---` again";
        return Err(Fault::new(
            1,
            "the file does not start with frontmatter",
            remedy,
        ));
    };
    let mut end = first.len();
    for line in lines {
        if is_fence(line) {
            if end > MAX_BYTES {
                return Err(Fault::new(
                    1,
                    "the frontmatter is larger than 32 KiB",
                    "move the text into the body",
                ));
            }
            return Ok((first.len()..end, &text[end + line.len()..]));
        }
        end += line.len();
    }
    Err(Fault::new(
        1,
        "the frontmatter is never closed",
        "end it with a line that holds only `---`",
    ))
}

/// Before a key or after its colon, as text copied from a web page has.
fn has_no_break_space(line: &str) -> bool {
    let is_key = |key: &str| {
        key.trim()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    line.split_once(':').is_some_and(|(key, rest)| {
        is_key(key) && [key, rest].iter().any(|it| it.starts_with('\u{a0}'))
    })
}

/// Parsers name their own state ("mapping values are not allowed in this context"); this names the slip.
fn explain(yaml: &str, error: &serde_yaml::Error) -> Fault {
    const QUOTE: &str = "put the whole value in double quotes, or start it with `>-` and indent it on the next line";
    let said = error.to_string();
    let number = error.location().map_or(2, |at| at.line());
    let line = numbered(yaml)
        .find(|(at, _)| *at == number)
        .map_or("", |(_, line)| line);
    let value = line.split_once(": ").map_or("", |(_, value)| value.trim());
    let (message, remedy) = if line.trim_start_matches(' ').starts_with('\t') {
        (
            "the line is indented with a tab, which YAML forbids".into(),
            "indent with spaces",
        )
    } else if said.contains("duplicate entry") {
        let key = said.split('"').nth(1).unwrap_or_default();
        let again = numbered(yaml)
            .filter(|(_, line)| key_of(line.trim_start()) == Some(key))
            .nth(1);
        return Fault::new(
            again.map_or(number, |(at, _)| at),
            format!("`{key}` is given twice"),
            "keep one of them",
        );
    } else if said.contains("mapping values are not allowed") {
        (
            "an unquoted value holds `: `, which YAML reads as another key".into(),
            QUOTE,
        )
    } else if said.contains("while scanning a quoted scalar") {
        (
            "a quoted value is never closed".into(),
            "add the closing quote",
        )
    } else if said.contains("unknown escape") {
        (
            "a backslash in double quotes starts an escape".into(),
            "double the backslash, or use single quotes",
        )
    } else if value.starts_with(['"', '\'']) {
        ("the value goes on after its closing quote".into(), QUOTE)
    } else if let Some(first) = value.chars().next().filter(|&c| "`@%*&![{|>".contains(c)) {
        (
            format!("an unquoted value starts with `{first}`, which means something else in YAML"),
            QUOTE,
        )
    } else {
        (
            format!("the frontmatter is not YAML: {said}"),
            "write one `key: value` a line, and indent what continues one",
        )
    };
    Fault::new(number, message, remedy)
}
