//! The model as a writer.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::prose::{Brief, Prose};

/// Which model to use, and how. Keys are not here: they come from the provider's environment variable.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Config {
    /// `PROVIDER/NAME`.
    pub model: String,
    pub base_url: Option<String>,
    /// The folder in which replies are kept.
    pub cache: Option<PathBuf>,
    /// A folder whose templates take the place of the embedded ones with the same name.
    pub templates: Option<PathBuf>,
    /// The language to write in, when it is not the goal's.
    pub language: Option<String>,
    /// How many tokens the model can hold, prompt and reply together.
    pub context: Option<usize>,
    /// How many seconds one request may take.
    pub timeout: Option<u64>,
}

/// A setting that cannot work. Found before anything is sent.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` does not name a model")]
    Name(String),
}

impl Error {
    /// What to do about it.
    pub fn hint(&self) -> String {
        "write PROVIDER/NAME, such as `ollama/qwen3:8b`".to_owned()
    }
}

/// What requests cost, as the server counted it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

/// The words of a draft, and an account of who wrote them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Written {
    pub prose: Prose,
    /// `PROVIDER/NAME`, or `built-in` when nothing of the model's was used.
    pub author: String,
    /// What went wrong, one sentence each. May quote a server or a model, so it is untrusted text.
    pub notes: Vec<String>,
    /// Zero when the cache answered.
    pub tokens: Tokens,
}

/// Has a model write the words of drafts.
#[derive(Debug)]
pub struct Writer {
    config: Config,
}

impl Writer {
    pub fn new(config: Config) -> Result<Self, Error> {
        Ok(Self { config })
    }

    /// Exactly what [`Self::write`] would send first.
    pub fn prompt(&self, _brief: &Brief, _feedback: Option<&str>) -> Result<String, Error> {
        Err(Error::Name(self.config.model.clone()))
    }

    /// Never fails: what the model does not supply comes from `built_in`, and the notes say so.
    pub fn write(&self, _brief: &Brief, built_in: &Prose, _feedback: Option<&str>) -> Written {
        let notes = vec!["the model writer is not built yet".to_owned()];
        Written { prose: built_in.clone(), author: "built-in".to_owned(), notes, tokens: Tokens::default() }
    }
}
