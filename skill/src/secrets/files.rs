//! What the name of a file says about its content.

use std::path::Path;

use super::names::{self, Name};
use super::{Candidate, Source, values};

const CREDENTIAL_FILES: &[&str] = &[
    ".envrc",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".npmrc",
    ".pypirc",
    ".git-credentials",
    ".my.cnf",
    ".s3cfg",
    "credentials",
];
/// `secrets.yml` is made for credentials, and `secrets.py` is a program.
const SETTINGS_EXTENSIONS: &[&str] = &[
    "yml",
    "yaml",
    "json",
    "toml",
    "ini",
    "cfg",
    "conf",
    "properties",
    "tfvars",
];
/// `.env.example` is made to be published, and shows what to fill in.
const SAMPLE_ENDINGS: &[&str] = &["example", "sample", "template", "dist"];
const LONGEST_KEY: usize = 1024;

impl Source {
    pub fn of_file(path: &Path, content: &[u8]) -> Self {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let is_sample = name
            .split(['.', '-'])
            .any(|part| SAMPLE_ENDINGS.contains(&part));
        let is_env = !is_sample
            && (name.ends_with(".env") || name.starts_with(".env.") || name.starts_with(".env-"));
        let is_secret_settings = name.split_once('.').is_some_and(|(stem, rest)| {
            ["secrets", "credentials"].contains(&stem)
                && SETTINGS_EXTENSIONS
                    .iter()
                    .any(|ending| rest.ends_with(ending))
        });
        if !common::text::starts_as_text(content) {
            Source::Binary
        } else if is_env
            || is_secret_settings
            || CREDENTIAL_FILES.contains(&&*name)
            || path.ends_with(".git/config")
        {
            Source::Credentials
        } else if only_value(content).is_some() && is_named_as_key(path, &name) {
            Source::KeyFile
        } else {
            Source::Text
        }
    }
}

fn is_named_as_key(path: &Path, name: &str) -> bool {
    // A branch may have any name, and its file holds a hash.
    let is_gits = path.iter().any(|part| part == ".git" || part == "refs");
    let is_among_secrets = path
        .parent()
        .is_some_and(|folder| folder.ends_with("secrets") || folder.ends_with(".secrets"));
    let stem = name.strip_suffix(".txt").unwrap_or(name);
    let says_so = |part: &str| names::classify(part) != Name::Ordinary;
    // `master.key` and `.vault_pass` say so, but `password.py` and `key.pub` do not.
    !is_gits
        && (is_among_secrets || (says_so(stem) && stem.rsplit('.').next().is_some_and(says_so)))
}

/// The place of a file's only line, if that could be a key or a password.
fn only_value(content: &[u8]) -> Option<std::ops::Range<usize>> {
    let line = Some(content)
        .filter(|content| content.len() <= LONGEST_KEY)
        .map(common::text::strip_bom_bytes)?
        .trim_ascii();
    let value = str::from_utf8(line)
        .ok()
        .filter(|value| values::is_literal(value))?;
    let end = content.trim_ascii_end().len();
    (values::is_mixed(value) || values::is_generated(value) || values::is_passphrase(value))
        .then(|| end - line.len()..end)
}

pub(super) fn whole_key(content: &[u8]) -> Option<Candidate> {
    Some(Candidate {
        range: only_value(content)?,
        kind: "content of a key file",
        variable: "KEY_FILE_SECRET".into(),
        convincing: true,
    })
}
