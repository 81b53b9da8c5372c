//! The settings that git finds in a replay. They are system-wide there, so the private `~/.gitconfig` stays the task's.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;

use serde::{Deserialize, Serialize};

use sandbox::spec::Spec;

/// A replay has no keys. Set through the environment, these win over a repository's own settings too.
const SIGNING: [&str; 4] = [
    "commit.gpgSign",
    "tag.gpgSign",
    "tag.forceSignAnnotated",
    "push.gpgSign",
];

/// The user's global git settings, as they were recorded.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitSettings {
    /// Names and values, in the order in which git reads them. A name may repeat.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<(String, String)>,
    /// The text of the global ignore file.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ignore: String,
}

pub(super) fn configure(git: &GitSettings, spec: &mut Spec) -> io::Result<()> {
    let mut text = include_str!("gitconfig").to_owned();
    text.extend(
        git.settings
            .iter()
            .filter_map(|(name, value)| setting(name, value)),
    );
    if !git.ignore.is_empty() {
        fs::write(spec.read_only.host.join("gitignore"), &git.ignore)?;
        text.extend(setting(
            "core.excludesFile",
            &spec.read_only.seen.join("gitignore").to_string_lossy(),
        ));
    }
    fs::write(spec.read_only.host.join("gitconfig"), text)?;
    spec.env.insert(
        "GIT_CONFIG_SYSTEM".into(),
        spec.read_only.seen.join("gitconfig").into(),
    );

    let given = spec
        .env
        .get(OsStr::new("GIT_CONFIG_COUNT"))
        .and_then(|count| count.to_str()?.parse::<u16>().ok());
    let given = usize::from(given.unwrap_or(0));
    let mut set = |name: String, value: &str| spec.env.insert(name.into(), OsString::from(value));
    for (index, name) in (given..).zip(SIGNING) {
        set(format!("GIT_CONFIG_KEY_{index}"), name);
        set(format!("GIT_CONFIG_VALUE_{index}"), "false");
    }
    set(
        "GIT_CONFIG_COUNT".into(),
        &(given + SIGNING.len()).to_string(),
    );
    Ok(())
}

/// One setting as git's files spell it. `None` for a name that git would refuse, and with it the whole file.
pub(crate) fn setting(name: &str, value: &str) -> Option<String> {
    let quoted = |text: &str| {
        format!(
            "\"{}\"",
            text.replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n")
        )
    };
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let (group, key) = name.rsplit_once('.')?;
    let (section, subsection) = match group.split_once('.') {
        Some((section, subsection)) => (section, format!(" {}", quoted(subsection))),
        None => (group, String::new()),
    };
    let is_valid =
        is_word(section) && is_word(key) && !name.contains(['\n', '\0']) && !value.contains('\0');
    is_valid.then(|| format!("[{section}{subsection}]\n\t{key} = {}\n", quoted(value)))
}
