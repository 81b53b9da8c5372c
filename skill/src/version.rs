//! A skill's version: reading it, choosing the next, and setting it without touching any other byte.

pub use semver::Version;
use serde_yaml::{Mapping, Value};

use crate::header::{Fault, Header, key_of, scalar};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bump {
    /// Only words or tests changed.
    Patch,
    /// What the skill does changed, and the old cases still pass.
    Minor,
    /// The old cases no longer pass.
    Major,
}

/// The version that a SKILL.md states, in `metadata` or at the top level.
pub fn read(skill_md: &str) -> Option<Version> {
    let fields = Header::parse(skill_md).ok()?.fields;
    let stated = fields
        .get("metadata")
        .and_then(|metadata| metadata.get("version"))
        .or(fields.get("version"));
    parse(&scalar(stated?)?)
}

/// Also reads the short forms that people write: `2`, `1.4`, `v1.4.0`.
pub fn parse(text: &str) -> Option<Version> {
    let text = text.trim().trim_start_matches(['v', 'V']);
    ["", ".0", ".0.0"]
        .iter()
        .find_map(|rest| format!("{text}{rest}").parse().ok())
}

/// The version after the `latest` that the library has had. An author who `stated` a higher one keeps it.
pub fn next(latest: Option<&Version>, bump: Bump, stated: Option<Version>) -> Version {
    let next = match (latest, bump) {
        (None, _) => Version::new(1, 0, 0),
        (Some(old), Bump::Major) => Version::new(old.major.saturating_add(1), 0, 0),
        (Some(old), Bump::Minor) => Version::new(old.major, old.minor.saturating_add(1), 0),
        (Some(old), Bump::Patch) => Version::new(old.major, old.minor, old.patch.saturating_add(1)),
    };
    stated.filter(|stated| *stated > next).unwrap_or(next)
}

/// Sets the version wherever the file states one, and in `metadata` if it states none.
pub fn set(skill_md: &str, version: &Version) -> Result<String, Fault> {
    let header = Header::parse(skill_md)?;
    let end = if header.yaml().ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let mut lines: Vec<String> = header
        .yaml()
        .split_inclusive('\n')
        .map(str::to_owned)
        .collect();
    let line = |indent: &str| format!("{indent}version: \"{version}\"{end}");
    let position =
        |lines: &[String], key: &str| lines.iter().position(|line| key_of(line) == Some(key));
    let mut wanted = header.fields.clone();
    let stated = || Value::from(version.to_string());

    let top = position(&lines, "version");
    if let Some(at) = top {
        lines[at] = line("");
        wanted.insert("version".into(), stated());
    }
    let mut metadata = wanted
        .get("metadata")
        .and_then(Value::as_mapping)
        .cloned()
        .unwrap_or_else(Mapping::new);
    if top.is_none() || metadata.contains_key("version") {
        metadata.insert("version".into(), stated());
        wanted.insert("metadata".into(), metadata.into());
        match position(&lines, "metadata") {
            None => lines.extend([format!("metadata:{end}"), line("  ")]),
            Some(at) => set_in_metadata(&mut lines, at, line),
        }
    }

    let changed = [
        &skill_md[..header.span.start],
        &lines.concat(),
        &skill_md[header.span.end..],
    ]
    .concat();
    if Header::parse(&changed).is_ok_and(|header| header.fields == wanted) {
        return Ok(changed);
    }
    let remedy =
        "write `metadata:` on a line of its own, with one indented `key: value` a line below it";
    Err(Fault::new(
        header.line_of("metadata"),
        "the version cannot be set in this `metadata`",
        remedy,
    ))
}

fn set_in_metadata(lines: &mut Vec<String>, at: usize, line: impl Fn(&str) -> String) {
    let is_entry = |line: &&String| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let first = lines[at + 1..]
        .iter()
        .find(is_entry)
        .map_or("", String::as_str);
    let indent = match first.len() - first.trim_start_matches(' ').len() {
        0 => "  ".to_owned(),
        width => " ".repeat(width),
    };
    let mut inside = lines[at + 1..]
        .iter()
        .take_while(|line| !is_entry(line) || line.starts_with(' '));
    match inside.position(|line| line.strip_prefix(&indent).and_then(key_of) == Some("version")) {
        Some(offset) => lines[at + 1 + offset] = line(&indent),
        None => lines.insert(at + 1, line(&indent)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set_in(yaml: &str) -> Result<String, Fault> {
        let text = set(
            &format!("---\n{yaml}---\nversion: body\n"),
            &Version::new(1, 2, 0),
        )?;
        Ok(text
            .strip_prefix("---\n")
            .unwrap()
            .strip_suffix("---\nversion: body\n")
            .unwrap()
            .to_owned())
    }

    #[test]
    fn only_the_version_line_changes() {
        for (before, after) in [
            (
                "name: a # why\n",
                "name: a # why\nmetadata:\n  version: \"1.2.0\"\n",
            ),
            (
                "name: a\r\n",
                "name: a\r\nmetadata:\r\n  version: \"1.2.0\"\r\n",
            ),
            (
                "metadata:\n    by: x\nname: a\n",
                "metadata:\n    version: \"1.2.0\"\n    by: x\nname: a\n",
            ),
            (
                "metadata:\n  a:\n    version: 7\n  version: 1\n",
                "metadata:\n  a:\n    version: 7\n  version: \"1.2.0\"\n",
            ),
            (
                "metadata:\nname: a\n",
                "metadata:\n  version: \"1.2.0\"\nname: a\n",
            ),
            ("version: 0.3\nname: a\n", "version: \"1.2.0\"\nname: a\n"),
        ] {
            assert_eq!(set_in(before).unwrap(), after);
        }
    }

    #[test]
    fn metadata_that_cannot_take_a_line_is_refused() {
        assert_eq!(set_in("name: a\nmetadata: {by: x}\n").unwrap_err().line, 3);
    }

    #[test]
    fn the_next_version_follows_the_change() {
        let after =
            |bump, stated: &str| next(parse("v1.4").as_ref(), bump, parse(stated)).to_string();
        assert_eq!(
            [
                after(Bump::Patch, ""),
                after(Bump::Minor, "0.1"),
                after(Bump::Major, "")
            ],
            ["1.4.1", "1.5.0", "2.0.0"]
        );
        assert_eq!(after(Bump::Patch, "3"), "3.0.0");
        assert_eq!(next(None, Bump::Patch, parse("0.1.0")).to_string(), "1.0.0");
    }
}
