//! A SKILL.md as data.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_yaml::Value;

use crate::error::Doing;
use crate::header::{Fault, Header, key_of, scalar};
use crate::{Error, Result, SKILL_FILE};

pub(crate) const MAX_DESCRIPTION: usize = 1024;
pub(crate) const MAX_COMPATIBILITY: usize = 500;

/// The keys that the format allows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub struct Frontmatter {
    pub name: String,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compatibility: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub metadata: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_tools: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Document {
    pub front: Frontmatter,
    /// Markdown, with Unix line ends.
    pub body: String,
}

impl Document {
    /// Reads what an agent could load. Other keys and broken limits are left for lint to report.
    pub fn parse(text: &str) -> std::result::Result<Self, Fault> {
        let header = Header::parse(text)?;
        let optional = |key: &str| {
            header
                .fields
                .get(key)
                .and_then(words)
                .filter(|value| !value.is_empty())
        };
        let required = |key: &str| {
            let missing = || {
                Fault::new(
                    header.line_of(key),
                    format!("there is no `{key}`"),
                    format!("add `{key}: …`"),
                )
            };
            optional(key).ok_or_else(missing)
        };
        let metadata = header
            .fields
            .get("metadata")
            .and_then(Value::as_mapping)
            .into_iter()
            .flatten();
        let front = Frontmatter {
            name: required("name")?,
            description: required("description")?,
            license: optional("license"),
            compatibility: optional("compatibility"),
            metadata: metadata
                .filter_map(|(key, value)| Some((scalar(key)?, words(value)?)))
                .collect(),
            allowed_tools: optional("allowed-tools"),
        };
        Ok(Self {
            front,
            body: header
                .body
                .replace("\r\n", "\n")
                .trim_start_matches('\n')
                .to_owned(),
        })
    }

    pub fn read(skill_dir: &Path) -> Result<Self> {
        let path = skill_dir.join(SKILL_FILE);
        let text = std::fs::read_to_string(&path).doing("read", &path)?;
        Self::parse(&text).map_err(|source| Error::Document { path, source })
    }

    /// The file's text. Given an allowed name and some description, the format's validators accept it: values
    /// become one line, lose what a loader trips on, and are cut to their limits.
    pub fn render(&self) -> String {
        let front = &self.front;
        let optional =
            |value: &Option<String>, limit| value.as_deref().map(|value| one_line(value, limit));
        let tidy = |value: &str| one_line(value, MAX_DESCRIPTION);
        let front = Frontmatter {
            name: front.name.clone(),
            description: tidy(&front.description.replace('<', "‹").replace('>', "›")),
            license: optional(&front.license, MAX_DESCRIPTION),
            compatibility: optional(&front.compatibility, MAX_COMPATIBILITY),
            metadata: front
                .metadata
                .iter()
                .map(|(key, value)| (tidy(key), tidy(value)))
                .collect(),
            allowed_tools: optional(&front.allowed_tools, MAX_DESCRIPTION),
        };
        let yaml = serde_yaml::to_string(&front).expect("strings always serialise");
        format!("---\n{yaml}---\n\n{}\n", self.body.trim_matches('\n'))
    }
}

/// `skill_md` with another name and description, and every other byte as it was.
pub fn with_words(
    skill_md: &str,
    name: &str,
    description: &str,
) -> std::result::Result<String, Fault> {
    let header = Header::parse(skill_md)?;
    let end = if header.yaml().ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let (mut yaml, mut is_replaced) = (String::new(), false);
    for line in header.yaml().split_inclusive('\n') {
        let value = [("name", name), ("description", description)]
            .into_iter()
            .find(|(key, _)| key_of(line) == Some(key));
        is_replaced = value.is_some() || (is_replaced && line.starts_with(char::is_whitespace));
        if let Some((key, value)) = value {
            let entry = BTreeMap::from([(key, one_line(value, MAX_DESCRIPTION))]);
            yaml += &serde_yaml::to_string(&entry)
                .expect("strings always serialise")
                .replace('\n', end);
        } else if !is_replaced {
            yaml += line;
        }
    }
    let changed = [
        &skill_md[..header.span.start],
        &yaml,
        &skill_md[header.span.end..],
    ]
    .concat();
    Document::parse(&changed).map(|_| changed)
}

/// A value as text, a list as its items.
fn words(value: &Value) -> Option<String> {
    match value {
        Value::Sequence(items) => Some(
            items
                .iter()
                .filter_map(scalar)
                .collect::<Vec<_>>()
                .join(" "),
        ),
        single => scalar(single).map(|text| text.trim().to_owned()),
    }
}

fn one_line(value: &str, limit: usize) -> String {
    let words = value
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    // Loaders end the frontmatter at the first `---`, even inside a value.
    let line = words.collect::<Vec<_>>().join(" ").replace("---", "—");
    if line.chars().count() <= limit {
        line
    } else {
        line.chars().take(limit - 1).chain(['…']).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn fault(yaml: &str) -> String {
        Document::parse(&format!("---\n{yaml}\n---\n"))
            .unwrap_err()
            .to_string()
    }

    #[test]
    fn a_file_from_a_windows_editor_reads_the_same() {
        let clean = "---\nname: a\ndescription: |\n  One.\n  Two.\nmetadata:\n  version: 2\n---\n\n# A\n\nText\n";
        let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let document = Document::parse(clean).unwrap();
        assert_eq!(
            (document.front.description.as_str(), document.body.as_str()),
            ("One.\nTwo.", "# A\n\nText\n")
        );
        assert_eq!(Document::parse(&windows).unwrap(), document);
    }

    #[test]
    fn new_words_leave_the_rest_as_it_was() {
        let old = "---\r\nname: a\r\ndescription: |\r\n  One.\r\n\r\n  Two.\r\nmodel: x # why\r\n---\r\nname: a\r\n";
        let new =
            "---\r\nname: b\r\ndescription: 'Use: #1'\r\nmodel: x # why\r\n---\r\nname: a\r\n";
        assert_eq!(with_words(old, "b", "Use:\n#1").unwrap(), new);
    }

    #[test]
    fn slips_are_named_with_their_line() {
        for (yaml, said) in [
            (
                "name: a\ndescription: Use when: asked",
                "line 3: an unquoted value holds `: `",
            ),
            (
                "name: a\nmetadata:\n\tversion: 1",
                "line 4: the line is indented with a tab",
            ),
            (
                "name: a\ndescription: b\nname: c",
                "line 4: `name` is given twice",
            ),
            (
                "name: a\ndescription: `jq` helper",
                "line 3: an unquoted value starts with ```",
            ),
            (
                "name: a\ndescription: \"Big\" files",
                "line 3: the value goes on after its closing quote",
            ),
            (
                "name:\u{a0}a\ndescription: b",
                "line 2: YAML does not take a no-break space",
            ),
            ("name: a\ndescription:", "line 3: there is no `description`"),
        ] {
            assert!(fault(yaml).starts_with(said), "{yaml:?}: {}", fault(yaml));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_description_survives_rendering(description in "[a-z#:'\"{\\[&*!|%@`é销-]([a-z#:'\"\\\\{}, -]{0,40}[a-z])?") {
            let front = Frontmatter { name: "a".into(), description: description.clone(), ..Default::default() };
            let text = Document { front, body: "Body".into() }.render();
            prop_assert_eq!(text.matches("---").count(), 2);
            prop_assert_eq!(Document::parse(&text).unwrap().front.description, one_line(&description, 1024));
        }

        #[test]
        fn no_text_makes_the_parser_panic(yaml in "(name|description|metadata|[-: \t\r\n\"'\\[{&*|>é]){0,30}") {
            if let Err(fault) = Document::parse(&format!("---\n{yaml}\n---\n")) {
                prop_assert!(fault.line >= 1 && !fault.remedy.is_empty());
            }
        }
    }
}
