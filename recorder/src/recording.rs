//! What a recording holds, whether it was made live or imported.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use snapshot::{Change, Entry, RelPath, Tree};

use crate::cassette::Call;

/// One task, done once.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Recording {
    pub name: String,
    /// Whether the user chose the name.
    pub named: bool,
    pub goal: Option<String>,
    /// What was said, if an agent did the task: each request and correction, and the agent's
    /// answers.
    pub conversation: Vec<Message>,
    pub origin: Origin,
    pub shell: Shell,
    /// Which of bash's options for wildcards, such as `extglob`, were on at the first prompt.
    pub shell_options: Vec<String>,
    /// The top of the git repository in which the task began, or else the folder in which it began.
    pub workspace: PathBuf,
    /// The subfolder of the workspace in which the task began; `None` at its top.
    pub began_in: Option<RelPath>,
    pub home: PathBuf,
    pub started: Timestamp,
    /// The workspace before the first step; unknown for a file imported without `--start`.
    pub start: Option<Tree>,
    pub borrowed: Vec<RelPath>,
    /// What was exported at the first prompt, after the rc files, redacted.
    pub env: BTreeMap<String, String>,
    pub locale: String,
    pub time_zone: String,
    pub umask: u32,
    /// The user's global git settings that shape results, in the order in which git reads them. A
    /// name may repeat.
    pub git_settings: Vec<(String, String)>,
    /// The text of the user's global git ignore file.
    pub git_ignore: String,
    pub secrets: Vec<Secret>,
    pub steps: Vec<Step>,
    /// The shell's folder after the last step, where `--continue` takes up.
    pub ended_in: Option<PathBuf>,
    /// What could not be recorded, in words for the user.
    pub warnings: Vec<String>,
}

impl Recording {
    /// The folder in which the task began.
    pub fn first_folder(&self) -> PathBuf {
        self.began_in.as_ref().map_or_else(
            || self.workspace.clone(),
            |subfolder| self.workspace.join(subfolder),
        )
    }

    /// Every stored file that it refers to.
    pub(crate) fn content(&self) -> impl Iterator<Item = &snapshot::Hash> {
        let of_steps = self.steps.iter().flat_map(|step| {
            let inside = step
                .changes
                .iter()
                .flat_map(|change| [&change.before, &change.after]);
            inside
                .chain(
                    step.outside
                        .iter()
                        .flat_map(|file| [&file.before, &file.after]),
                )
                .flatten()
        });
        self.start
            .iter()
            .flat_map(Tree::values)
            .chain(of_steps)
            .filter_map(Entry::hash)
    }

    /// The workspace after the last step.
    pub fn end(&self) -> Option<Tree> {
        let mut tree = self.start.clone()?;
        self.steps
            .iter()
            .for_each(|step| snapshot::apply(&mut tree, &step.changes));
        Some(tree)
    }
}

/// One turn of a conversation, redacted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub from: Speaker,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Speaker {
    Person,
    Agent,
}

impl Message {
    pub(crate) fn new(from: Speaker, text: &str) -> Self {
        Self {
            from,
            text: text.trim().to_owned(),
        }
    }
}

/// Where a recording came from.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    #[default]
    Recorded,
    Imported {
        format: String,
        digest: String,
    },
}

impl Origin {
    /// The `format` of a recording that was made of a git commit.
    pub const COMMIT: &str = "commit";
}

/// The shell whose syntax the commands are in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shell {
    #[default]
    Bash,
    Zsh,
    Fish,
}

impl Shell {
    pub const ALL: [Self; 3] = [Self::Bash, Self::Zsh, Self::Fish];

    /// The program's usual name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Zsh => "zsh",
            Self::Fish => "fish",
        }
    }

    /// The shell that started this process, if one did. Where the system does not tell, the user's
    /// usual one.
    pub fn of_parent() -> Option<Self> {
        let program =
            std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
        Self::of(
            &program
                .ok()
                .or_else(|| std::env::var_os("SHELL").map(PathBuf::from))?,
        )
    }

    /// Tells the shell from its program, which may carry a version: `/opt/bin/bash-3.2`.
    pub fn of(program: &Path) -> Option<Self> {
        let name = program
            .file_name()?
            .to_str()?
            .trim_end_matches(|c: char| c.is_ascii_digit() || "-.".contains(c));
        Self::ALL.into_iter().find(|shell| shell.name() == name)
    }
}

impl fmt::Display for Shell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A secret that was met. The dummy stands literally wherever its value stood.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Secret {
    pub variable: String,
    pub dummy: String,
    /// A step computed the value, as in `token=$(cat file)`, so a skill must not demand it from the
    /// environment.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub computed: bool,
}

/// One command, or a change that was made between two commands.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Step {
    /// Counted from 1.
    pub index: usize,
    /// As typed, with any trailing comment; `None` for a change between commands.
    pub command: Option<String>,
    /// Where it began, with links resolved.
    pub cwd: PathBuf,
    /// The shell's folder at the next prompt, with links resolved; `None` if that is unknown.
    pub ended_in: Option<PathBuf>,
    pub exit: Option<i32>,
    /// An imported file says that it failed, but not with which status.
    pub failed: bool,
    pub started: Option<Timestamp>,
    pub duration: Duration,
    /// As [`render`](crate::render) gives it.
    pub output: String,
    /// Whether the middle of `output` was left out for its size.
    pub output_cut: bool,
    pub columns: u16,
    pub changes: Vec<Change>,
    pub outside: Vec<Outside>,
    pub mode: Mode,
    /// The echoed replies to its questions.
    pub answers: Vec<String>,
    pub asked_password: bool,
    /// Its command was made by an import, from an agent's write or edit of a file.
    pub is_edit: bool,
    /// An imported screen does not show whether it was entered or abandoned with Ctrl-C.
    pub may_not_have_run: bool,
    /// The aliases and rc functions that it used, directly or through each other.
    pub definitions: Vec<Definition>,
    /// The values afterwards of the shell variables that its text assigns.
    pub variables: BTreeMap<String, String>,
    /// How the exported environment differs at the next prompt, after the prompt hooks have run.
    /// `None` is unset.
    pub exported: BTreeMap<String, Option<String>>,
    /// The lines that were typed into a console such as `sqlite3` or `ssh`.
    pub typed: Vec<Typed>,
    /// Its calls to services, in the order in which they began.
    pub calls: Vec<Call>,
    /// Only in a journal of agents' work: the request that it belongs to.
    pub turn: Option<crate::agents::Turn>,
}

impl Step {
    /// The files that changed with no command, as by an agent's edit or from another window.
    pub fn edited(&self) -> impl Iterator<Item = &RelPath> {
        let is_file = |change: &&Change| {
            [&change.before, &change.after]
                .into_iter()
                .flatten()
                .any(Entry::is_file)
        };
        let changes = self
            .changes
            .iter()
            .filter(|_| self.command.is_none())
            .filter(is_file);
        changes
            .map(|change| &change.path)
            .filter(|path| !path.as_path().starts_with(".git"))
    }
}

/// What became known of a step after it was stored: the work of the prompt's hooks, or of a job
/// that it started.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub(crate) struct Amendment {
    /// The step's index.
    pub(crate) step: usize,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) changes: Vec<Change>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) exported: BTreeMap<String, Option<String>>,
}

impl Amendment {
    pub(crate) fn apply(self, recording: &mut Recording) {
        if let Some(step) = self
            .step
            .checked_sub(1)
            .and_then(|at| recording.steps.get_mut(at))
        {
            step.changes = snapshot::net(step.changes.iter().chain(&self.changes));
            step.exported.extend(self.exported);
        }
    }
}

/// One line typed at a console's prompt, and what the console printed before its next prompt.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize, Deserialize)]
pub struct Typed {
    /// The prompt at which it was typed, such as `sqlite> ` or `... `.
    pub prompt: String,
    pub line: String,
    pub output: String,
}

/// A file, link or folder of the user's outside the workspace that a command named, before and
/// after that command. What a small folder holds has entries of its own.
#[derive(Debug, Clone, PartialEq)]
pub struct Outside {
    pub path: PathBuf,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

/// How a step used the terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    #[default]
    Plain,
    /// An editor or a pager.
    FullScreen,
    /// A nested shell, `ssh` or a REPL.
    Interactive,
}

/// An alias, whose `text` is its expansion, or a function, whose `text` is its whole definition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub kind: DefinitionKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DefinitionKind {
    Alias,
    /// zsh's `alias -g`, which is expanded wherever it stands as a word.
    GlobalAlias,
    Function,
}
