//! One `skillrec.toml`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use skill::secrets::Finder;

use crate::error::{Error, Result};

pub const FILE_NAME: &str = "skillrec.toml";
const FORMAT: u32 = 1;
/// A file that came with a clone is read by every command.
const LARGEST: u64 = 1 << 20;
const TOO_LARGE: &str = "it is over 1 MiB";

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    format: Option<u32>,
    pub(super) drafts: Option<PathBuf>,
    pub(super) library: Option<PathBuf>,
    pub(super) sandbox: Option<String>,
    pub(super) templates: Option<PathBuf>,
    pub(super) model: Model,
    pub(super) secrets: Secrets,
    pub(super) services: Services,
    pub(super) lint: Lint,
    pub(super) gate: Policy,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Model {
    pub(super) name: Option<String>,
    pub(super) base_url: Option<String>,
    pub(super) language: Option<String>,
    pub(super) context: Option<usize>,
    pub(super) reply_tokens: Option<usize>,
    pub(super) timeout: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Secrets {
    pub(super) patterns: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Services {
    pub(super) clients: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Lint {
    pub(super) disable: Vec<String>,
    pub(super) strict: bool,
}

/// What the gate asks for beyond its own checks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// How many replays in a row must match.
    pub replays: usize,
    /// How many trials of `eval` in a row must have succeeded.
    pub eval_runs: usize,
    /// The share of `eval`'s trials that must have succeeded, from 0 to 1.
    pub eval_score: f64,
    /// Refuse `partial` and `unverified`, whatever the flags say.
    pub require_pass: bool,
    /// The library is published, so private host names, addresses and user names are refused.
    pub public: bool,
    /// Host names, addresses and user names that may be published all the same.
    pub publishable: Vec<String>,
    /// Whose SSH key may sign a receipt. With none, receipts need no signature.
    pub signers: Signers,
}

/// Lines as in git's allowed signers file, or the path of such a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a list of public SSH keys, or the path of an allowed signers file"
)]
pub enum Signers {
    Lines(Vec<String>),
    File(PathBuf),
}

impl Default for Signers {
    fn default() -> Self {
        Self::Lines(Vec::new())
    }
}

impl Signers {
    /// Reading the settings puts a file's lines in place of its path.
    pub fn lines(&self) -> &[String] {
        match self {
            Self::Lines(lines) => lines,
            Self::File(_) => &[],
        }
    }
}

impl Policy {
    pub fn asks_for_trials(&self) -> bool {
        self.eval_runs > 0 || self.eval_score > 0.0
    }

    /// Neither file can loosen what the other asks for. A library has one list of signers, so
    /// `other`'s wins.
    pub(super) fn strictest(self, other: Self) -> Self {
        Self {
            replays: self.replays.max(other.replays),
            eval_runs: self.eval_runs.max(other.eval_runs),
            eval_score: self.eval_score.max(other.eval_score),
            require_pass: self.require_pass || other.require_pass,
            public: self.public || other.public,
            signers: if other.signers.lines().is_empty() {
                self.signers
            } else {
                other.signers
            },
            publishable: [self.publishable, other.publishable].concat(),
        }
    }
}

impl File {
    /// A file that is not there sets nothing. Paths in it count from its folder.
    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::read_with(path, &read_text)
    }

    /// Like [`Self::read`], with `text_of` to give the content of a file, or nothing if there is
    /// none.
    pub(super) fn read_with(
        path: &Path,
        text_of: &dyn Fn(&Path) -> Result<String>,
    ) -> Result<Self> {
        let mut file = Self::parse(&text_of(path)?).map_err(|cause| unreadable(path, cause))?;
        if let Signers::File(list) = &file.gate.signers {
            let text = text_of(&skill::places::resolve(&path.with_file_name("").join(list)))?;
            let lines = text
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty() && !line.starts_with('#'));
            let lines: Vec<String> = lines.map(str::to_owned).collect();
            if lines.is_empty() {
                return Err(unreadable(
                    path,
                    format!(
                        "`gate.signers` names {}, which lists no key",
                        list.display()
                    ),
                ));
            }
            file.gate.signers = Signers::Lines(lines);
        }
        for setting in [&mut file.drafts, &mut file.library, &mut file.templates]
            .into_iter()
            .flatten()
        {
            *setting = match (setting.strip_prefix("~"), dirs::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => path.with_file_name("").join(&setting),
            };
        }
        Ok(file)
    }

    pub(super) fn parse(text: &str) -> std::result::Result<Self, String> {
        if text.len() as u64 > LARGEST {
            return Err(TOO_LARGE.into());
        }
        let table: toml::Table = text
            .parse()
            .map_err(|error: toml::de::Error| error.to_string())?;
        let format = table
            .get("format")
            .and_then(toml::Value::as_integer)
            .unwrap_or_default();
        common::version::check(format.unsigned_abs(), FORMAT)
            .map_err(|newer| format!("{newer}: upgrade skillrec"))?;
        let file: Self = toml::from_str(text).map_err(|error| error.to_string())?;
        if !(0.0..=1.0).contains(&file.gate.eval_score) {
            return Err("`gate.eval_score` is a share from 0 to 1, such as 0.9".into());
        }
        Finder::new(&file.secrets.patterns)
            .map_err(|error| format!("in `secrets.patterns`: {error}"))?;
        Ok(file)
    }
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    match path.metadata() {
        Ok(about) if !about.is_file() => return Err(unreadable(path, "it is not a file")),
        Ok(about) if about.len() > LARGEST => return Err(unreadable(path, TOO_LARGE)),
        _ => {}
    }
    common::text::read_if_present(path)
        .map(Option::unwrap_or_default)
        .map_err(|error| unreadable(path, error))
}

pub(super) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot use the settings in {}", path.display()))
        .because(cause)
        .hint("fix the file and save it as UTF-8; `skillrec config --help` lists the settings")
}
