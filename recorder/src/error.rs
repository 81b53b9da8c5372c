//! What can go wrong while recording, or while reading a recording.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no recording named `{0}`")]
    Unknown(String),
    #[error("a recording named `{0}` already exists")]
    Taken(String),
    #[error("`{name}` cannot be the name of a recording: {why}")]
    BadName { name: String, why: String },
    #[error("recording `{0}` is still going on in another terminal")]
    Busy(String),
    #[error("{} is damaged at line {line}: {why}", path.display())]
    Damaged {
        path: PathBuf,
        line: usize,
        why: String,
    },
    #[error("cannot {action} {}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        source: io::Error,
    },
    #[error("recording needs a terminal, and standard input or output is not one")]
    NoTerminal,
    #[error("this shell is already being recorded")]
    Nested,
    #[error("`{}` cannot be recorded: only bash, zsh and fish can", .0.display())]
    UnknownShell(PathBuf),
    #[error("{} is too wide a folder to record in: all that it holds would be copied", .0.display())]
    TooWide(PathBuf),
    #[error("recording `{name}` cannot be continued: {why}")]
    NotContinuable { name: String, why: String },
    #[error("nothing was recorded: {0} ended before its first prompt")]
    NoPrompt(crate::Shell),
    #[error("nothing was recorded: no command was run and no file changed")]
    Empty,
    #[error("{} was deleted while the recording went on", .0.display())]
    Deleted(PathBuf),
    #[error("no agent is connected in {}", .0.display())]
    NotConnected(PathBuf),
    #[error(
        "there is nothing to capture: no agent has run a command or changed a file here since it was connected"
    )]
    NothingToCapture,
    #[error("the journal has no request {0}")]
    UnknownRequest(u32),
    #[error("the journal could not be kept: {0}")]
    NoJournal(String),
    #[error("cannot change {}: {why}", path.display())]
    CannotEdit { path: PathBuf, why: String },
    #[error("cannot read {}", path.display())]
    Unreadable {
        path: PathBuf,
        source: common::version::Unreadable,
    },
    #[error(transparent)]
    Pattern(#[from] crate::redact::BadPattern),
    #[error(transparent)]
    Snapshot(#[from] snapshot::Error),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            action,
            path: path.to_owned(),
            source,
        }
    }
}

impl common::Hint for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Unknown(_) => "`skillrec list` shows what is stored".into(),
            Self::Taken(name) => format!(
                "choose another name, add to it with `skillrec record --continue {name}`, \
                 or delete it with `skillrec remove {name}`"
            ),
            Self::BadName { .. } => "use lower-case letters, digits and hyphens, such as `sales-report`".into(),
            Self::Busy(_) => "type `exit` there first".into(),
            Self::Damaged { .. } => "fix or delete that line; each line is one JSON object".into(),
            Self::NoTerminal => "run it in a terminal; `skillrec demo` and `skillrec import` need none".into(),
            Self::Nested => "type `exit` to end that recording first".into(),
            Self::UnknownShell(_) => "record in bash with `skillrec record --shell bash`".into(),
            Self::TooWide(_) | Self::Snapshot(snapshot::Error::TooLarge { .. }) => {
                "change to the folder that the task works on, or to a new empty one".into()
            }
            Self::NotContinuable { .. } => "record the whole task again under another name".into(),
            Self::NoPrompt(_) => {
                "if your rc file runs `exec`, skip that while SKILLREC_SESSION is set; or choose another --shell".into()
            }
            Self::Deleted(_) => "keep SKILLREC_HOME out of the task's way, and record again".into(),
            Self::Empty => "start again, do the task, and then type `exit`".into(),
            Self::NotConnected(_) => {
                "`skillrec connect AGENT` records from now on; `skillrec import` reads an earlier transcript".into()
            }
            Self::NothingToCapture => {
                "start the agent anew after `skillrec connect`; in Codex, approve the hooks with /hooks".into()
            }
            Self::UnknownRequest(_) => {
                "a journal keeps the last 7 to 14 days; `skillrec suggest` gives current numbers".into()
            }
            Self::NoJournal(_) => {
                "fix that, and run `skillrec connect AGENT` again; `skillrec remove --journal` starts afresh".into()
            }
            Self::CannotEdit { .. } => "fix or move that file, and try again".into(),
            Self::Unreadable { source, .. } => return source.hint(),
            Self::Pattern(_) => "fix `patterns` under [secrets] in skillrec.toml".into(),
            Self::Io { action: "run", .. } => "install it, or choose another shell with --shell".into(),
            Self::Io { .. } | Self::Snapshot(_) => return None,
        })
    }
}
