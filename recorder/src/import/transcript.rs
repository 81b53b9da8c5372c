//! What an importer found in a file, and the recording that is made of it.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use snapshot::Hash;

use super::{Fault, Format, MOST_STEPS, Range};
use crate::redact::Redactor;
use crate::{Origin, Recording, Shell, Step};

/// Stand for the folders of a file that names none.
const UNKNOWN_WORKSPACE: &str = "/unknown/workspace";
const UNKNOWN_HOME: &str = "/unknown/home";
const LONGEST_GOAL: usize = 300;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Item {
    /// Its `cwd` is empty where the file names none.
    pub step: Step,
    /// Whether its command was made from an agent's write or edit.
    pub is_edit: bool,
    /// What the user asked for, if this is the first step since.
    pub request: Option<String>,
}

/// Nothing in it is redacted until [`Transcript::redact`] is called.
#[derive(Debug, Clone, PartialEq)]
pub struct Transcript {
    pub format: Format,
    pub shell: Shell,
    pub title: Option<String>,
    pub began: Option<Timestamp>,
    /// The folder of the file's first step.
    pub workspace: Option<PathBuf>,
    pub items: Vec<Item>,
    pub is_cut_off: bool,
    pub warnings: Vec<String>,
    /// The commit that the file says its repository was at.
    pub commit: Option<String>,
    pub(super) most_steps: usize,
}

impl Transcript {
    pub(super) fn new(format: Format) -> Self {
        Self {
            format,
            shell: Shell::Bash,
            title: None,
            began: None,
            workspace: None,
            items: Vec::new(),
            is_cut_off: false,
            warnings: Vec::new(),
            commit: None,
            most_steps: MOST_STEPS,
        }
    }

    pub(super) fn push(&mut self, step: Step) {
        if step
            .command
            .as_ref()
            .is_some_and(|command| !command.is_empty())
        {
            self.items.push(Item {
                step,
                ..Item::default()
            });
        }
    }

    pub(super) fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|known| known == warning) {
            self.warnings.push(warning.to_owned());
        }
    }

    pub(super) fn check(&self) -> Result<(), Fault> {
        if self.items.len() > self.most_steps {
            Err(Fault::TooManySteps)
        } else {
            Ok(())
        }
    }

    pub(super) fn finish(mut self) -> Result<Self, Fault> {
        self.check()?;
        let closes = |item: &mut Item| {
            matches!(
                item.step.command.as_deref(),
                Some("exit" | "logout" | "exit 0")
            )
        };
        while self.items.pop_if(closes).is_some() {}
        if self.items.is_empty() {
            return Err(if self.is_cut_off {
                Fault::CutOff
            } else {
                Fault::NoCommands(self.format)
            });
        }
        if self.is_cut_off {
            self.warn("the file is cut off, so its last steps may be missing or incomplete");
        }
        let is_garbled = |item: &Item| {
            item.step
                .command
                .as_ref()
                .is_some_and(|command| command.contains(char::REPLACEMENT_CHARACTER))
        };
        if let Some(first) = self.items.iter().position(is_garbled) {
            self.warn(&format!("step {} is the first with bytes that are not UTF-8; each became U+FFFD, so such a command is not the one that ran", first + 1));
        }
        self.workspace = self
            .items
            .iter()
            .map(|item| &item.step.cwd)
            .find(|cwd| cwd.is_absolute())
            .cloned();
        Ok(self)
    }

    /// Keeps the steps in `range`, and replaces the secrets in them. A secret that another step
    /// shows is one too.
    pub fn redact(&mut self, range: Option<Range>, redactor: &Redactor) -> Result<(), Fault> {
        self.items
            .iter()
            .filter_map(|item| item.step.command.as_deref())
            .for_each(|command| redactor.learn(command));
        for request in self
            .items
            .iter_mut()
            .filter_map(|item| item.request.as_mut())
        {
            *request = redactor.request(request);
        }
        if let Some(range) = range {
            let kept = range.within(self.items.len())?;
            self.items.truncate(kept.end);
            let request = self
                .items
                .drain(..kept.start)
                .rev()
                .find_map(|item| item.request);
            self.items
                .iter_mut()
                .take(1)
                .for_each(|first| first.request = first.request.take().or(request.clone()));
            self.enter_first_folder();
        }
        // A secret may stand bare in one step before a later one shows what it is.
        let mut known = None;
        for _ in 0..2 {
            if known.replace(redactor.secrets().len()) != Some(redactor.secrets().len()) {
                self.texts().for_each(|text| *text = redactor.text(text));
            }
        }
        Ok(())
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let of_items = self
            .items
            .iter_mut()
            .flat_map(|Item { step, request, .. }| {
                request
                    .iter_mut()
                    .chain(&mut step.command)
                    .chain([&mut step.output])
                    .chain(&mut step.answers)
            });
        self.title.iter_mut().chain(of_items)
    }

    /// One transcript for each request of the user that led to steps.
    pub fn split(mut self) -> Vec<Self> {
        let items = std::mem::take(&mut self.items);
        let tasks = items.chunk_by(|_, next| next.request.is_none());
        let mut tasks: Vec<Self> = tasks
            .map(|task| Self {
                items: task.to_vec(),
                ..self.clone()
            })
            .collect();
        tasks.iter_mut().for_each(Self::enter_first_folder);
        tasks
    }

    /// A part of a file may begin in a folder that an earlier step had changed to.
    fn enter_first_folder(&mut self) {
        let (Some(first), Some(workspace)) = (self.items.first_mut(), &self.workspace) else {
            return;
        };
        let below = first
            .step
            .cwd
            .strip_prefix(workspace)
            .ok()
            .filter(|below| below.file_name().is_some());
        if let Some(below) = below.and_then(|below| below.to_str().map(common::shell::quote)) {
            let step = Step {
                command: Some(format!("cd ./{below}")),
                ..Step::default()
            };
            let request = first.request.take();
            self.items.insert(
                0,
                Item {
                    step,
                    request,
                    ..Item::default()
                },
            );
        }
    }

    /// A recording with no name and no start state. Its steps are the items.
    pub fn recording(&self, redactor: &Redactor) -> Recording {
        let workspace = self
            .workspace
            .clone()
            .unwrap_or_else(|| UNKNOWN_WORKSPACE.into());
        let mut steps: Vec<Step> = self
            .items
            .iter()
            .map(|item| Step {
                is_edit: item.is_edit,
                ..item.step.clone()
            })
            .collect();
        let mut cwd = workspace.clone();
        for (step, index) in steps.iter_mut().zip(1..) {
            cwd = if step.cwd.is_absolute() {
                step.cwd.clone()
            } else {
                cwd
            };
            step.index = index;
            step.cwd = cwd.clone();
        }
        let request = self.items.iter().find_map(|item| item.request.as_deref());
        Recording {
            goal: request.or(self.title.as_deref()).and_then(goal),
            conversation: self
                .items
                .iter()
                .filter_map(|item| item.request.as_deref())
                .map(|text| crate::Message::new(crate::Speaker::Person, text))
                .collect(),
            origin: Origin::Imported {
                format: self.format.name().to_owned(),
                digest: self.digest().to_string(),
            },
            shell: self.shell,
            home: home_of(&workspace),
            workspace,
            started: self
                .began
                .or(steps.iter().find_map(|step| step.started))
                .unwrap_or_else(Timestamp::now),
            umask: 0o022,
            secrets: redactor.secrets(),
            steps,
            warnings: self.warnings.clone(),
            ..Recording::default()
        }
    }

    /// Of the steps, not of the file: a copy with other line endings is the same recording.
    fn digest(&self) -> Hash {
        let of_step = |Item { step, .. }: &Item| {
            serde_json::json!([step.command, step.output, step.exit, step.started]).to_string()
        };
        let hashes: String = self
            .items
            .iter()
            .map(|item| Hash::of(of_step(item).as_bytes()).to_string())
            .collect();
        Hash::of(hashes.as_bytes())
    }
}

/// The first paragraph of a request, on one line. One that ends in a colon takes the next with it.
pub(crate) fn goal(request: &str) -> Option<String> {
    let mut goal = String::new();
    for paragraph in request.trim().split("\n\n") {
        paragraph
            .split_whitespace()
            .for_each(|word| goal.extend([" ", word]));
        if !goal.ends_with(':') {
            break;
        }
    }
    if let Some((limit, _)) = goal.char_indices().nth(LONGEST_GOAL) {
        let end = goal[..limit]
            .rfind(". ")
            .map(|at| at + 1)
            .or(goal[..limit].rfind(' ').filter(|at| *at > 0));
        goal.truncate(end.unwrap_or(limit));
    }
    Some(goal.trim().to_owned()).filter(|goal| !goal.is_empty())
}

/// The home folder that holds `folder`, if that is plain from its path.
fn home_of(folder: &Path) -> PathBuf {
    let is_home = |above: &&Path| {
        *above == Path::new("/root")
            || above
                .parent()
                .is_some_and(|parent| parent == Path::new("/home") || parent == Path::new("/Users"))
    };
    folder
        .ancestors()
        .find(is_home)
        .unwrap_or(Path::new(UNKNOWN_HOME))
        .to_owned()
}
