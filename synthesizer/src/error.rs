//! What can stop a draft.

use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the plan {} cannot be used: {why}", path.display())]
    Plan { path: PathBuf, why: String },
    #[error("{} is a file, and `--propose` takes a folder: the JSON answer of skillrec 0.1 is no longer read", .0.display())]
    Answer(PathBuf),
    #[error("the proposal is no valid skill: {0}")]
    Proposal(String),
    #[error("the report {} cannot be read: {why}", path.display())]
    Report { path: PathBuf, why: String },
    #[error("the plan's sample for `{name}` cannot be used: {why}")]
    Sample { name: String, why: String },
    #[error("recording `{name}` is of another task: these steps do not align\n{}", steps.join("\n"))]
    OtherTask { name: String, steps: Vec<String> },
    #[error("recording `{0}` cannot be an example: no replay reproduces it")]
    NoExample(String),
    #[error("cannot use {}", path.display())]
    File {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error(transparent)]
    Pruner(#[from] pruner::Error),
    #[error(transparent)]
    Snapshot(#[from] snapshot::Error),
    #[error(transparent)]
    Skill(#[from] skill::Error),
    #[error(transparent)]
    Recorder(#[from] recorder::Error),
    #[error(transparent)]
    Sandbox(#[from] verifier::sandbox::Error),
    #[error(transparent)]
    Replay(#[from] verifier::replay::Error),
    #[error(transparent)]
    Verifier(#[from] verifier::Error),
    #[error(transparent)]
    Template(#[from] prompts::Error),
    #[error("the templates cannot be used")]
    Templates(#[from] prompts::templates::Error),
    #[error(transparent)]
    Model(#[from] ::model::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File {
            path: path.into(),
            source,
        }
    }
}

impl common::Hint for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Plan { .. } => "fix that file, or delete it to let skillrec decide everything".to_owned(),
            Self::Sample { .. } => "fix or remove that line under `[samples]` in the recording's plan".to_owned(),
            Self::Answer(_) => {
                "to upgrade, write SKILL.md, a script and skillrec.json into a folder, and propose that; `skillrec draft NAME --show-prompt` says how".to_owned()
            }
            Self::Proposal(_) => "`skillrec draft NAME --show-prompt` says how a skill is laid out".to_owned(),
            Self::Report { .. } => "draft it again with `--force`".to_owned(),
            Self::OtherTask { .. } => {
                "draft it by itself, or drop the steps that are no part of the task from its plan".to_owned()
            }
            Self::NoExample(name) => format!("`skillrec draft {name}` says why"),
            Self::Templates(_) => "fix the template, or remove the `templates` setting".to_owned(),
            Self::Pruner(error) => return error.hint(),
            Self::Model(error) => return error.hint(),
            Self::Verifier(error) => return error.hint(),
            _ => return None,
        })
    }
}
