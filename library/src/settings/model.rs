//! Which model is used: the flags decide, then the environment, the project's file and the user's.

use std::path::PathBuf;

use model::Config;

use super::file::Model;
use super::variable;

/// What the flags say about the model.
#[derive(Debug, Clone, Default)]
pub struct ModelChoice {
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// No model is used, even if one is set.
    pub offline: bool,
    pub language: Option<String>,
}

impl Model {
    pub(super) fn from_flags(args: &ModelChoice) -> Self {
        let ModelChoice {
            model: name,
            base_url,
            language,
            ..
        } = args.clone();
        Self {
            name,
            base_url,
            language,
            ..Self::default()
        }
    }

    pub(super) fn from_environment() -> Self {
        let [name, base_url, language] =
            ["SKILLREC_MODEL", "SKILLREC_BASE_URL", "SKILLREC_LANGUAGE"].map(variable);
        Self {
            name,
            base_url,
            language,
            ..Self::default()
        }
    }

    /// These settings, with `lower` filling the gaps. An address saved for one provider is not
    /// inherited by another, whose key would go there.
    pub(super) fn over(self, lower: Self) -> Self {
        let same_provider = self
            .provider()
            .zip(lower.provider())
            .is_none_or(|(ours, theirs)| ours == theirs);
        Self {
            name: self.name.or(lower.name),
            base_url: self.base_url.or(lower.base_url.filter(|_| same_provider)),
            language: self.language.or(lower.language),
            context: self.context.or(lower.context.filter(|_| same_provider)),
            reply_tokens: self
                .reply_tokens
                .or(lower.reply_tokens.filter(|_| same_provider)),
            timeout: self.timeout.or(lower.timeout),
        }
    }

    fn provider(&self) -> Option<&str> {
        self.name.as_deref()?.split('/').next()
    }

    pub(super) fn config(&self, templates: Option<PathBuf>) -> Option<Config> {
        let Self {
            name,
            base_url,
            language,
            context,
            reply_tokens,
            timeout,
        } = self.clone();
        Some(Config {
            model: name?,
            base_url,
            templates,
            language,
            context,
            reply_tokens,
            timeout,
        })
    }
}
