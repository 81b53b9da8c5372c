//! The format's own rules. Under `--strict` they reject all that its reference validator rejects.

use std::collections::HashSet;

use serde_yaml::Value;

use super::{Finding, Rule, Text};
use crate::document::{MAX_COMPATIBILITY, MAX_DESCRIPTION};
use crate::header::{Header, numbered, scalar};
use crate::{SKILL_FILE, name};

const KEYS: &[&str] = &[
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];

/// Keys that some agent, registry or tool reads.
const AGENT_KEYS: &str = "agent argument-hint arguments author background category context dependencies \
    disable-model-invocation disallowed-tools effort globs homepage hooks inputs keywords model outputs paths shell \
    tags tools trigger triggers user-invocable version when_to_use";

/// What concerns the file, whether or not its YAML can be read.
pub(super) fn check_file(main: &Text) -> Vec<Finding> {
    let mut findings = Vec::new();
    if main.path.as_os_str() != SKILL_FILE {
        findings.push(Finding::new(
            Rule::FILE_CASE,
            1,
            "agents on Linux look for SKILL.md in capitals",
            "rename it",
        ));
    }
    if main.content.starts_with(common::text::BOM) {
        let message = "it starts with a byte order mark, so Codex does not load the skill";
        findings.push(Finding::new(
            Rule::BOM,
            1,
            message,
            "save it as UTF-8 without a BOM",
        ));
    }
    findings
}

pub(super) fn check(header: &Header, folder: &str) -> Vec<Finding> {
    let mut findings = plain_yaml(header.yaml());
    for (key, value) in &header.fields {
        let key = scalar(key).unwrap_or_default();
        let fault = check_key(&key).or_else(|| check_value(&key, value, folder));
        findings.extend(fault.map(|(rule, message, remedy)| {
            Finding::new(rule, header.line_of(&key), message, remedy)
        }));
    }
    for (key, rule) in [("name", Rule::NAME), ("description", Rule::DESCRIPTION)] {
        if !header.fields.contains_key(key) {
            findings.push(Finding::new(
                rule,
                1,
                format!("there is no `{key}`"),
                format!("add `{key}: …`"),
            ));
        }
    }
    findings.extend(check_upload_name(header));
    findings
}

fn check_upload_name(header: &Header) -> Option<Finding> {
    let name = header.fields.get("name").and_then(scalar)?;
    let why = match ["anthropic", "claude"]
        .into_iter()
        .find(|reserved| name.contains(reserved))
    {
        Some(reserved) => format!("it reserves the word `{reserved}`"),
        None if name.is_ascii() => return None,
        None => "it takes only ASCII".to_owned(),
    };
    let message = format!("Anthropic's upload refuses this name, since {why}");
    Some(Finding::new(
        Rule::UPLOAD_NAME,
        header.line_of("name"),
        message,
        "rename the skill before uploading it",
    ))
}

/// A broken rule, what is wrong, and the remedy.
type Broken = (Rule, String, String);

fn check_key(key: &str) -> Option<Broken> {
    let usual = key.to_lowercase().replace('_', "-");
    let remedy = "move it under `metadata:`".to_owned();
    if KEYS.contains(&key) {
        None
    } else if KEYS.contains(&usual.as_str()) {
        Some((
            Rule::UNKNOWN_KEY,
            format!("`{key}` is not a key of the format"),
            format!("write `{usual}`"),
        ))
    } else if AGENT_KEYS
        .split(' ')
        .any(|known| known.replace('_', "-") == usual)
    {
        let message = format!("some agents know `{key}`, but the format does not");
        Some((
            Rule::AGENT_KEY,
            message,
            format!("{remedy}, unless the skill is for those agents only"),
        ))
    } else {
        Some((
            Rule::UNKNOWN_KEY,
            format!("`{key}` is not a key of the format"),
            remedy,
        ))
    }
}

fn check_value(key: &str, value: &Value, folder: &str) -> Option<Broken> {
    let is_text = |value: &Value| scalar(value).is_some();
    let not_text = |rule, what: &str| {
        Some((
            rule,
            format!("{what} is not text"),
            "write it as one quoted line".into(),
        ))
    };
    match (key, scalar(value)) {
        ("name", Some(text)) => check_name(text.trim(), folder),
        ("name", None) => not_text(Rule::NAME, "the name"),
        ("description", Some(text)) => check_description(&text),
        ("description", None) => not_text(Rule::DESCRIPTION, "the description"),
        ("compatibility", Some(text)) => {
            too_long(Rule::COMPATIBILITY, key, &text, MAX_COMPATIBILITY)
        }
        ("metadata", _) if value.is_mapping() => {
            let keys: HashSet<_> = value.as_mapping()?.keys().map(scalar).collect();
            if keys.len() < value.as_mapping()?.len() {
                return Some((
                    Rule::YAML,
                    "`metadata` has one key twice, quoted and bare".into(),
                    "keep one of them".into(),
                ));
            }
            let (inner, _) = value
                .as_mapping()?
                .iter()
                .find(|(_, value)| !is_text(value))?;
            not_text(
                Rule::VALUE_TYPE,
                &format!("`metadata.{}`", scalar(inner).unwrap_or_default()),
            )
        }
        ("metadata", _) if !value.is_null() => Some((
            Rule::VALUE_TYPE,
            "`metadata` has no keys".into(),
            "give it indented `key: value` lines".into(),
        )),
        ("allowed-tools", None)
            if value
                .as_sequence()
                .is_some_and(|tools| tools.iter().all(is_text)) =>
        {
            None
        }
        (_, None) => not_text(Rule::VALUE_TYPE, &format!("`{key}`")),
        (_, Some(_)) => None,
    }
}

fn check_name(text: &str, folder: &str) -> Option<Broken> {
    if let Err(why) = name::check(text) {
        let example = name::slug(folder)
            .or_else(|| name::slug(text))
            .unwrap_or("my-skill".into());
        let remedy =
            format!("use lower-case letters, digits and single hyphens, such as `{example}`");
        return Some((Rule::NAME, format!("the name `{text}` {why}"), remedy));
    }
    (name::normal(text) != name::normal(folder)).then(|| {
        let message = format!("the name is `{text}`, but the folder is `{folder}`");
        (
            Rule::NAME_FOLDER,
            message,
            "rename one of them, so that they are the same".into(),
        )
    })
}

fn check_description(text: &str) -> Option<Broken> {
    if text.trim().is_empty() {
        let remedy =
            "say what the skill does and when to use it; quote a text that starts with `#`";
        return Some((
            Rule::DESCRIPTION,
            "the description is empty".into(),
            remedy.into(),
        ));
    }
    too_long(Rule::DESCRIPTION, "description", text, MAX_DESCRIPTION).or_else(|| {
        let message = "the description has `<` or `>`, which Anthropic's validator rejects";
        text.contains(['<', '>']).then(|| {
            (
                Rule::ANGLE_BRACKETS,
                message.into(),
                "say it in words".into(),
            )
        })
    })
}

fn too_long(rule: Rule, key: &str, text: &str, limit: usize) -> Option<Broken> {
    let length = text.chars().count();
    (length > limit).then(|| {
        (
            rule,
            format!("`{key}` has {length} characters"),
            format!("shorten it to {limit}"),
        )
    })
}

/// The YAML that parses, but that simple loaders and the reference validator refuse. A parser's tree no longer
/// shows it, so this reads the lines, passing over those that only continue a text.
fn plain_yaml(yaml: &str) -> Vec<Finding> {
    let mut findings = Vec::new();
    // The indentation of the key whose text is being continued, and whether tabs are allowed in that text.
    let mut open_text: Option<(usize, bool)> = None;
    for (number, line) in numbered(yaml) {
        let mut report = |message: &str, remedy: &str| {
            findings.push(Finding::new(Rule::PLAIN_YAML, number, message, remedy))
        };
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        open_text =
            open_text.filter(|(key_indent, _)| content.trim().is_empty() || indent > *key_indent);
        if line.contains("---") {
            report(
                "some loaders end the frontmatter at this `---`",
                "use fewer hyphens",
            );
        }
        let (before, value) = split_value(content);
        let quoted = value.starts_with(['"', '\'']);
        let bare = match open_text {
            Some((_, true)) => "",
            None if quoted => line.rsplit(['"', '\'']).next().unwrap_or_default(),
            _ => line,
        };
        if [bare, if open_text.is_none() { before } else { "" }]
            .iter()
            .any(|part| part.split('#').next().unwrap_or_default().contains('\t'))
        {
            report("the reference validator rejects a tab here", "use spaces");
        }
        if open_text.is_some() || content.starts_with('#') {
            continue;
        }
        let starts_with =
            |signs: &[char]| [value, content].iter().any(|part| part.starts_with(signs));
        if starts_with(&['[', '{']) {
            report(
                "the reference validator rejects `[…]` and `{…}`",
                "write one item a line, or quote the value",
            );
        } else if starts_with(&['&', '*', '!']) {
            report(
                "the reference validator rejects anchors and tags",
                "quote the value, or write it out",
            );
        }
        if matches!(value.trim_end(), "=" | "<<") || before.starts_with("<<:") {
            report(
                "the reference validator gives a bare `=` or `<<` a meaning of its own",
                "quote it",
            );
        }
        if !value.is_empty() && !value.starts_with('#') {
            open_text = Some((indent, quoted || value.starts_with(['|', '>'])));
        }
    }
    findings
}

/// Parts a line into its key or list mark, and its value.
fn split_value(content: &str) -> (&str, &str) {
    let after_colon = |(at, _): (usize, &str)| {
        Some(at + 1).filter(|&end| {
            content[end..]
                .chars()
                .next()
                .is_none_or(char::is_whitespace)
        })
    };
    let mark = content.starts_with("- ").then_some(1);
    let end = mark
        .or_else(|| content.match_indices(':').find_map(after_colon))
        .unwrap_or(0);
    let value = content[end..].trim_start();
    (&content[..content.len() - value.len()], value)
}
