//! Python and Node packages that a skill's steps load, and that the machine must have.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    Node,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    pub language: Language,
    /// As a program imports it, such as `yaml`.
    pub name: String,
    /// The interpreter that must find it, if not `python3` or `node`: a name, or a path from the workspace or from `~`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<String>,
    /// The command that installs it, such as `pip install PyYAML`.
    pub install: String,
}

impl Package {
    /// The arguments for one package in `packages.sh`.
    pub(crate) fn words(&self) -> String {
        let (language, usual) = match self.language {
            Language::Python => ("python", "python3"),
            Language::Node => ("node", "node"),
        };
        let program = self.program.as_deref().unwrap_or(usual);
        let (root, rest) = match program.strip_prefix("~/") {
            Some(rest) => ("\"$HOME\"/", rest),
            None if program.contains('/') && !program.starts_with('/') => {
                ("\"$SKILLREC_WORKSPACE\"/", program)
            }
            None => ("", program),
        };
        format!(
            "{language} {root}{}",
            common::shell::join([rest, &self.name])
        )
    }
}
