//! The records of the log. They are apart from the public types, so that those can change.
//!
//! Each version only adds fields to the one before, so the same structs read all.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use snapshot::{Change, Entry, RelPath};

use crate::cassette::Call;
use crate::recording::Amendment;
use crate::{Definition, Message, Mode, Origin, Outside, Recording, Secret, Shell, Step, Typed};

/// One line of the log after the version line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Record {
    Begin(Box<Begin>),
    Step(Box<WireStep>),
    Amend(Amendment),
    /// Only in a journal: the step with this number is replaced.
    Revise(usize, Box<WireStep>),
    Goal(String),
    Secret(Secret),
    Borrowed(RelPath),
    /// Where the shell is now.
    Folder(#[serde(with = "snapshot::path_text")] PathBuf),
    Warning(String),
}

impl Record {
    /// Every record of a recording, in the order of a log.
    pub(crate) fn all(recording: &Recording) -> Vec<Self> {
        let begin = Begin {
            named: recording.named,
            origin: recording.origin.clone(),
            shell: recording.shell,
            shell_options: recording.shell_options.clone(),
            workspace: recording.workspace.clone(),
            began_in: recording.began_in.clone(),
            home: recording.home.clone(),
            started: recording.started,
            has_start: recording.start.is_some(),
            borrowed: recording.borrowed.clone(),
            env: recording.env.clone(),
            locale: recording.locale.clone(),
            time_zone: recording.time_zone.clone(),
            umask: recording.umask,
            git_settings: recording.git_settings.clone(),
            git_ignore: recording.git_ignore.clone(),
            conversation: recording.conversation.clone(),
        };
        std::iter::once(Self::Begin(Box::new(begin)))
            .chain(recording.goal.clone().map(Self::Goal))
            .chain(recording.secrets.iter().cloned().map(Self::Secret))
            .chain(recording.steps.iter().cloned().map(Self::from))
            .chain(recording.ended_in.clone().map(Self::Folder))
            .chain(recording.warnings.iter().cloned().map(Self::Warning))
            .collect()
    }

    /// Adds what this record says. A start state is only marked as present, by an empty tree.
    pub(crate) fn add_to(self, recording: &mut Recording) {
        match self {
            Self::Begin(begin) => {
                *recording = Recording {
                    named: begin.named,
                    origin: begin.origin,
                    shell: begin.shell,
                    shell_options: begin.shell_options,
                    workspace: begin.workspace,
                    began_in: begin.began_in,
                    home: begin.home,
                    started: begin.started,
                    start: begin.has_start.then(Default::default),
                    borrowed: begin.borrowed,
                    env: begin.env,
                    locale: begin.locale,
                    time_zone: begin.time_zone,
                    umask: begin.umask,
                    git_settings: begin.git_settings,
                    git_ignore: begin.git_ignore,
                    conversation: begin.conversation,
                    ..Recording::default()
                }
            }
            Self::Step(step) => recording
                .steps
                .push(step.numbered(recording.steps.len() + 1)),
            Self::Amend(amendment) => amendment.apply(recording),
            Self::Revise(index, step) => {
                if let Some(old) = index
                    .checked_sub(1)
                    .and_then(|at| recording.steps.get_mut(at))
                {
                    *old = step.numbered(index);
                }
            }
            Self::Goal(goal) => recording.goal = Some(goal),
            Self::Secret(secret) => recording.secrets.push(secret),
            Self::Borrowed(folder) => recording.borrowed.push(folder),
            Self::Folder(folder) => recording.ended_in = Some(folder),
            Self::Warning(warning) => recording.warnings.push(warning),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Begin {
    named: bool,
    origin: Origin,
    shell: Shell,
    shell_options: Vec<String>,
    #[serde(with = "snapshot::path_text")]
    workspace: PathBuf,
    #[serde(default, skip_serializing_if = "is_default")]
    began_in: Option<RelPath>,
    #[serde(with = "snapshot::path_text")]
    home: PathBuf,
    started: Timestamp,
    has_start: bool,
    borrowed: Vec<RelPath>,
    env: BTreeMap<String, String>,
    locale: String,
    time_zone: String,
    umask: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    git_settings: Vec<(String, String)>,
    #[serde(default, skip_serializing_if = "is_default")]
    git_ignore: String,
    #[serde(default, skip_serializing_if = "is_default")]
    conversation: Vec<Message>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WireStep {
    command: Option<String>,
    #[serde(with = "snapshot::path_text")]
    cwd: PathBuf,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ended_in: Option<WirePath>,
    exit: Option<i32>,
    #[serde(default, skip_serializing_if = "is_default")]
    failed: bool,
    started: Option<Timestamp>,
    microseconds: u64,
    columns: u16,
    output: String,
    #[serde(default, skip_serializing_if = "is_default")]
    output_cut: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    mode: Mode,
    #[serde(default, skip_serializing_if = "is_default")]
    changes: Vec<Change>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outside: Vec<WireOutside>,
    #[serde(default, skip_serializing_if = "is_default")]
    answers: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    asked_password: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    is_edit: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    may_not_have_run: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    definitions: Vec<Definition>,
    #[serde(default, skip_serializing_if = "is_default")]
    variables: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_default")]
    exported: BTreeMap<String, Option<String>>,
    #[serde(default, skip_serializing_if = "is_default")]
    typed: Vec<Typed>,
    #[serde(default, skip_serializing_if = "is_default")]
    calls: Vec<Call>,
    #[serde(default, skip_serializing_if = "is_default")]
    turn: Option<crate::agents::Turn>,
}

#[derive(Debug, Serialize, Deserialize)]
struct WirePath(#[serde(with = "snapshot::path_text")] PathBuf);

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl From<Step> for Record {
    fn from(step: Step) -> Self {
        Self::Step(Box::new(step.into()))
    }
}

impl From<Step> for WireStep {
    fn from(step: Step) -> Self {
        let outside = |Outside {
                           path,
                           before,
                           after,
                       }| WireOutside {
            path,
            before,
            after,
        };
        Self {
            command: step.command,
            cwd: step.cwd,
            ended_in: step.ended_in.map(WirePath),
            exit: step.exit,
            failed: step.failed,
            started: step.started,
            microseconds: step.duration.as_micros().try_into().unwrap_or(u64::MAX),
            columns: step.columns,
            output: step.output,
            output_cut: step.output_cut,
            mode: step.mode,
            changes: step.changes,
            outside: step.outside.into_iter().map(outside).collect(),
            answers: step.answers,
            asked_password: step.asked_password,
            is_edit: step.is_edit,
            may_not_have_run: step.may_not_have_run,
            definitions: step.definitions,
            variables: step.variables,
            exported: step.exported,
            typed: step.typed,
            calls: step.calls,
            turn: step.turn,
        }
    }
}

impl WireStep {
    fn numbered(self, index: usize) -> Step {
        let outside = |WireOutside {
                           path,
                           before,
                           after,
                       }| Outside {
            path,
            before,
            after,
        };
        Step {
            index,
            command: self.command,
            cwd: self.cwd,
            ended_in: self.ended_in.map(|path| path.0),
            exit: self.exit,
            failed: self.failed,
            started: self.started,
            duration: Duration::from_micros(self.microseconds),
            output: self.output,
            output_cut: self.output_cut,
            columns: self.columns,
            changes: self.changes,
            outside: self.outside.into_iter().map(outside).collect(),
            mode: self.mode,
            answers: self.answers,
            asked_password: self.asked_password,
            is_edit: self.is_edit,
            may_not_have_run: self.may_not_have_run,
            definitions: self.definitions,
            variables: self.variables,
            exported: self.exported,
            typed: self.typed,
            calls: self.calls,
            turn: self.turn,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct WireOutside {
    #[serde(with = "snapshot::path_text")]
    path: PathBuf,
    before: Option<Entry>,
    after: Option<Entry>,
}
