//! The rules, and what a broken one looks like.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// How much a rule counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Error,
    /// Some agents load the skill, but the format forbids it: a warning, and an error under `--strict`.
    Portability,
    Warning,
    /// A warning that only `--strict` gives.
    Strict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    pub finds: &'static str,
}

macro_rules! rules {
    ($($constant:ident = $name:literal, $level:ident, $finds:literal;)+) => {
        impl Rule {
            $(pub const $constant: Self = Self { name: $name, level: Level::$level, finds: $finds };)+
            pub const ALL: &[Self] = &[$(Self::$constant),+];
        }
    };
}

rules! {
    SKILL_FILE = "skill-file", Error, "no SKILL.md, or one that cannot be read as UTF-8";
    YAML = "yaml", Error, "frontmatter that is missing, not closed or not YAML";
    NAME = "name", Error, "a name that is missing or not allowed";
    NAME_FOLDER = "name-folder", Error, "a name that differs from its folder's";
    DESCRIPTION = "description", Error, "a description that is missing, or over 1,024 characters";
    COMPATIBILITY = "compatibility", Error, "a `compatibility` over 500 characters";
    UNKNOWN_KEY = "unknown-key", Error, "a key that neither the format nor an agent knows";
    AGENT_KEY = "agent-key", Portability, "a key that some agents know, but the format does not";
    VALUE_TYPE = "value-type", Portability, "a list or mapping where the format has text";
    PLAIN_YAML = "plain-yaml", Portability, "flow style, an anchor, a tag, a bare tab, or `---` in a value";
    BOM = "bom", Portability, "a byte order mark before the frontmatter";
    FILE_CASE = "file-case", Warning, "`skill.md` in place of `SKILL.md`";
    ANGLE_BRACKETS = "angle-brackets", Warning, "`<` or `>` in the description";
    UPLOAD_NAME = "upload-name", Strict, "a name that Anthropic's upload refuses: not ASCII, or with `claude` or `anthropic`";

    SCRIPT_ENCODING = "script-encoding", Error, "CRLF or a byte order mark in a script that then cannot start";
    FIXTURE_SKILL = "fixture-skill", Error, "a SKILL.md among the tests, which agents would load as a skill";
    NO_TRIGGER = "no-trigger", Warning, "a description that never says when to use the skill";
    TOO_LONG = "too-long", Warning, "a SKILL.md of more than 1,500 tokens";
    MISSING_FILE = "missing-file", Error, "a link or script that is not in the skill (a warning if it may be the project's)";
    UNDECLARED_IMPORT = "undeclared-import", Warning, "a Python or JavaScript import with no declared requirement";
    HOME_PATH = "home-path", Warning, "a path in someone's home folder";
    SECRET = "secret", Error, "a key, token or password (a warning if it reads like a sample)";
    HIDDEN_UNICODE = "hidden-unicode", Error, "characters that hide or reorder text (a warning for a stray one)";
    PIPE_TO_SHELL = "pipe-to-shell", Warning, "a download that is run unread";
    RUNS_AT_LOAD = "runs-at-load", Warning, "a command that an agent runs when it loads the skill";
    OLD_PLUMBING = "old-plumbing", Warning, "a script that skillrec 0.1 wrote, which lacks today's safeguards";
    DUPLICATE_NAME = "duplicate-name", Error, "two skills with one name";
    OVERLAP = "overlap", Warning, "descriptions so alike that an agent could pick either skill";
}

impl Rule {
    /// The rules that go beyond the format: the second part of the table above.
    pub fn content() -> &'static [Self] {
        &Self::ALL[Self::ALL
            .iter()
            .take_while(|rule| **rule != Self::SCRIPT_ENCODING)
            .count()..]
    }
}

#[derive(Debug, thiserror::Error)]
#[error("there is no lint rule named `{0}`")]
pub struct UnknownRule(String);

impl FromStr for Rule {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Self, UnknownRule> {
        let wanted = name.trim().to_lowercase().replace('_', "-");
        Self::ALL
            .iter()
            .find(|rule| rule.name == wanted)
            .copied()
            .ok_or_else(|| UnknownRule(name.to_owned()))
    }
}

impl From<Rule> for &str {
    fn from(rule: Rule) -> Self {
        rule.name
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// Inside the skill.
    #[serde(with = "snapshot::path_text")]
    pub file: PathBuf,
    pub line: usize,
    pub message: String,
    pub remedy: String,
}

impl Finding {
    /// A finding in SKILL.md.
    pub(super) fn new(
        rule: Rule,
        line: usize,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        let severity = if rule.level == Level::Error {
            Severity::Error
        } else {
            Severity::Warning
        };
        Self {
            rule,
            severity,
            file: crate::SKILL_FILE.into(),
            line,
            message: message.into(),
            remedy: remedy.into(),
        }
    }

    /// Leaves an error as it is only if the evidence is `sure`.
    pub(super) fn error_if(self, sure: bool) -> Self {
        if sure {
            self
        } else {
            Self {
                severity: Severity::Warning,
                ..self
            }
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}: {} [{}]",
            self.file.display(),
            self.line,
            self.message,
            self.rule.name
        )
    }
}
