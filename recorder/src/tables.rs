//! Reads `tables.toml`, which holds what the recorder knows about particular programs, files and
//! variables.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use globset::{GlobBuilder, GlobSet};
use regex::Regex;
use serde::Deserialize;

pub(crate) static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    toml::from_str(include_str!("tables.toml")).expect("the built-in tables are valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tables {
    pub credentials: Patterns,
    pub system_folders: Vec<String>,
    pub git_settings: Patterns,
    pub encoded_variables: Patterns,
    pub agent_variables: Patterns,
    pub shell_variables: Patterns,
    pub waiting_programs: Vec<String>,
    pub implied_files: Vec<ImpliedFiles>,
    pub console_flags: Vec<String>,
    pub consoles: Vec<Console>,
    pub tasks: Tasks,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Console {
    pub when_bare: Vec<String>,
    pub when_typed_into: Vec<String>,
    pub words: Vec<String>,
    prompt: Option<String>,
}

impl Console {
    pub(crate) fn prompt(&self) -> Option<Regex> {
        self.prompt
            .as_deref()
            .map(|prompt| Regex::new(prompt).expect("a test compiles each"))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Tasks {
    pub looks: HashSet<String>,
    pub with_subcommands: HashSet<String>,
    pub with_scripts: HashSet<String>,
    pub with_values: HashSet<String>,
    pub purposes: Vec<Purpose>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Purpose {
    pub by: Vec<String>,
    pub verb: String,
    pub object: String,
    #[serde(default)]
    pub names_its_object: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ImpliedFiles {
    pub programs: Vec<String>,
    pub words: Vec<String>,
    pub files: Vec<String>,
}

/// Wildcard patterns, compiled on first use. A `*` does not match a slash.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Patterns {
    texts: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<GlobSet>,
}

impl Patterns {
    pub(crate) fn matches(&self, text: impl AsRef<Path>) -> bool {
        let glob = |text: &String| {
            GlobBuilder::new(text)
                .literal_separator(true)
                .empty_alternates(true)
                .build()
        };
        let compile = || {
            GlobSet::new(
                self.texts
                    .iter()
                    .map(|text| glob(text).expect("a built-in pattern")),
            )
        };
        self.compiled
            .get_or_init(|| compile().expect("built-in patterns"))
            .is_match(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_consoles_prompt_is_found() {
        for (program, prompts) in [
            ("sqlite", &["sqlite> ", "   ...> ", "(x1...> "][..]),
            (
                "psql",
                &[
                    "shop=> ", "shop=# ", "my-db-# ", "shop(> ", "shop'# ", "shop=*# ", "shop=!> ",
                ],
            ),
            ("python", &[">>> ", "... ", "no newline>>> "]),
            (
                "ssh",
                &["dev@web:~$ ", "[root@web log]# ", "web% ", "❯ ", "$ "],
            ),
            ("docker", &["/ # "]),
            ("-i", &["root@web:~# "]),
        ] {
            let console = TABLES.consoles.iter().find(|console| {
                console
                    .when_bare
                    .iter()
                    .chain(&console.when_typed_into)
                    .any(|name| name == program)
            });
            let pattern = console.and_then(Console::prompt).unwrap();
            for prompt in prompts {
                assert_eq!(
                    pattern
                        .find(&format!("{prompt}a > b # c >>> d"))
                        .map(|found| found.as_str()),
                    Some(*prompt)
                );
            }
            assert!(!pattern.is_match("[sudo] password for dev: "), "{program}");
        }
    }
}
