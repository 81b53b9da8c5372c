//! What can stop pruning, or a replay.

use std::path::PathBuf;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("recording `{0}` has no commands")]
    NoCommands(String),
    #[error(
        "recording `{0}` has no outcome: no file changed, and no command printed an answer or acted elsewhere"
    )]
    NoOutcome(String),
    #[error("recording `{recording}` holds no task that succeeded: {failure}")]
    NeverSucceeded { recording: String, failure: String },
    #[error("the budget ran out before a replay could show what the steps do")]
    OutOfTime,
    #[error(
        "drafting needs a sandbox, because pruning runs sequences of commands that nobody typed"
    )]
    Unconfined,
    #[error("cannot use {}", path.display())]
    File {
        path: PathBuf,
        source: std::io::Error,
    },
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
}

impl Error {
    pub fn file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File {
            path: path.into(),
            source,
        }
    }
}

impl common::Hint for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoCommands(name) => format!("add some with `skillrec record --continue {name}`"),
            Self::NoOutcome(name) => format!(
                "see what it holds with `skillrec show {name}`, or add to it with `skillrec record --continue {name}`"
            ),
            Self::NeverSucceeded { recording, .. } => format!(
                "finish it with `skillrec record --continue {recording}`; if that step is no part of the task, add `--drop N`"
            ),
            Self::OutOfTime => "`--budget SECONDS` gives more".to_owned(),
            Self::Unconfined => {
                "unset SKILLREC_SANDBOX; `skillrec doctor` shows which sandboxes work here"
                    .to_owned()
            }
            Self::Verifier(error) => return error.hint(),
            _ => return None,
        })
    }
}
