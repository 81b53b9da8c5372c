//! Which model is used: the flags decide, then the environment, the project's file and the user's.

use std::path::{Path, PathBuf};

use model::Config;

use super::file::Model;
use super::{REPLIES, variable};

/// The flags of every verb that can use a model.
#[derive(Debug, Clone, Default, clap::Args)]
pub(crate) struct ModelArgs {
    /// The model to use: openai/NAME, anthropic/NAME, ollama/NAME or command/PROGRAM
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub(crate) model: Option<String>,
    /// Where the model is served, if not at its provider's own address
    #[arg(long, value_name = "URL")]
    pub(crate) base_url: Option<String>,
    /// Use no model, even if one is set
    #[arg(long, conflicts_with_all = ["model", "base_url"])]
    pub(crate) offline: bool,
    /// The language that the model writes in [default: the goal's]
    #[arg(long)]
    pub(crate) language: Option<String>,
}

impl Model {
    pub(super) fn from_flags(args: &ModelArgs) -> Self {
        let ModelArgs { model: name, base_url, language, .. } = args.clone();
        Self { name, base_url, language, ..Self::default() }
    }

    pub(super) fn from_environment() -> Self {
        let [name, base_url, language] = ["SKILLREC_MODEL", "SKILLREC_BASE_URL", "SKILLREC_LANGUAGE"].map(variable);
        Self { name, base_url, language, ..Self::default() }
    }

    /// These settings, with `lower` filling the gaps. An address saved for one provider is not inherited by
    /// another, whose key would go there.
    pub(super) fn over(self, lower: Self) -> Self {
        let same_provider = self.provider().zip(lower.provider()).is_none_or(|(ours, theirs)| ours == theirs);
        Self {
            name: self.name.or(lower.name),
            base_url: self.base_url.or(lower.base_url.filter(|_| same_provider)),
            language: self.language.or(lower.language),
            context: self.context.or(lower.context.filter(|_| same_provider)),
            timeout: self.timeout.or(lower.timeout),
        }
    }

    fn provider(&self) -> Option<&str> {
        self.name.as_deref()?.split('/').next()
    }

    pub(super) fn config(&self, home: &Path, templates: Option<PathBuf>) -> Option<Config> {
        let Self { name, base_url, language, context, timeout } = self.clone();
        Some(Config { model: name?, base_url, cache: Some(home.join(REPLIES)), templates, language, context, timeout })
    }
}
