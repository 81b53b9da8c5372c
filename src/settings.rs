//! The flags that several verbs share, and the settings that they choose.

use std::path::{Path, PathBuf};

pub(crate) use library::Settings;
use library::settings::{ModelChoice, Place};

use crate::error::{Error, Result};
use crate::ui;

/// The settings for the current folder. `drafts` takes the place of the drafts folder that they name.
pub(crate) fn load(drafts: Option<&Path>) -> Result<Settings> {
    Settings::load(drafts, warn)
}

/// The project around the current folder, as far as agents' journals go.
pub(crate) fn project() -> Result<recorder::agents::Project> {
    let home = std::env::home_dir().unwrap_or_else(|| "/".into());
    Ok(recorder::agents::Project::at(
        &library::settings::home()?,
        &std::env::current_dir()?,
        &home,
    )?)
}

pub(crate) fn warn(warning: &Error) {
    ui::warn(warning.sentence());
    warning.hints.iter().for_each(ui::hint);
}

/// The flag of every verb that works on drafts.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct DraftsArg {
    /// The folder that holds the drafts [default: `drafts` in skillrec.toml, or in SKILLREC_HOME]
    #[arg(long, value_name = "DIR")]
    pub(crate) drafts: Option<PathBuf>,
}

impl DraftsArg {
    pub(crate) fn settings(&self) -> Result<Settings> {
        load(self.drafts.as_deref())
    }
}

/// The flags of every verb that works on a library.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct LibraryArgs {
    /// The library's folder [default: the project's .agents/skills, linked from .claude/skills]
    #[arg(long, value_name = "DIR")]
    pub(crate) to: Option<PathBuf>,
    /// Use the library in your home folder, which agents load in every project
    #[arg(long, conflicts_with = "to")]
    pub(crate) user: bool,
}

impl LibraryArgs {
    /// The same choice as flags for a hint, each led by a space.
    pub(crate) fn flags(&self) -> String {
        match &self.to {
            Some(dir) => format!(" --to {}", common::shell::quote(&dir.to_string_lossy())),
            None if self.user => " --user".to_owned(),
            None => String::new(),
        }
    }
}

impl From<&LibraryArgs> for Place {
    fn from(args: &LibraryArgs) -> Self {
        match &args.to {
            Some(folder) => Self::Folder(folder.clone()),
            None if args.user => Self::User,
            None => Self::Default,
        }
    }
}

/// The flags of every verb that can use a model.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ModelArgs {
    /// The model to use: openai/NAME, anthropic/NAME, ollama/NAME, agent/NAME or command/PROGRAM
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub(crate) model: Option<String>,
    /// Where the model is served, if not at its provider's own address
    #[arg(long, value_name = "URL")]
    pub(crate) base_url: Option<String>,
    /// Use no model, even if one is set
    #[arg(long, conflicts_with_all = ["model", "base_url"])]
    pub(crate) offline: bool,
    /// The draft's language: English or Chinese, or any that a model writes [default: the goal's]
    #[arg(long)]
    pub(crate) language: Option<String>,
}

impl From<&ModelArgs> for ModelChoice {
    fn from(args: &ModelArgs) -> Self {
        let ModelArgs {
            model,
            base_url,
            offline,
            language,
        } = args.clone();
        Self {
            model,
            base_url,
            offline,
            language,
        }
    }
}
