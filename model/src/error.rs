//! What can go wrong with a model: its settings, and its requests.

use common::Hint;

/// A setting that cannot work. Found before anything is sent.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{0}` does not name a model")]
    Name(String),
    #[error("`{0}` is not a known provider")]
    Provider(String),
    #[error("`{0}` is not an agent that skillrec can run")]
    Agent(String),
    /// The address is not repeated, as it may hold a password.
    #[error("the model's base URL {0}")]
    Url(&'static str),
    #[error("the model's `{name}` must be from {least} to {most}")]
    Range {
        name: &'static str,
        least: u64,
        most: u64,
    },
    #[error("the templates cannot be used: {0}")]
    Templates(#[from] prompts::templates::Error),
    #[error("no HTTP client could be set up: {0}")]
    Http(String),
    #[error(transparent)]
    Request(#[from] Fault),
}

impl Hint for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Name(_) | Self::Provider(_) => {
                format!("write PROVIDER/NAME, where PROVIDER is one of {}", crate::service::providers().join(", "))
            }
            Self::Agent(_) => format!("write agent/NAME, where NAME is one of {}", Vec::from_iter(crate::agents()).join(", ")),
            Self::Url(_) => {
                "give one such as http://127.0.0.1:8080/v1, and put a key in the provider's variable".into()
            }
            Self::Range { name, .. } => format!("change `{name}` in the settings, or leave it out"),
            Self::Templates(_) => "fix the template, or remove the `templates` setting".into(),
            Self::Http(_) => "install the system's CA certificates".into(),
            Self::Request(fault) => return fault.hint(),
        })
    }
}

/// Why a request gave no answer. Quoted text is the server's, shortened, and never holds the key.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("{0} is not set")]
    NoKey(&'static str),
    #[error("the key in {0} was not accepted")]
    BadKey(&'static str),
    #[error("the account's quota or credit is spent: {0}")]
    Quota(String),
    #[error("the server does not know this model: {0}")]
    UnknownModel(String),
    #[error("the model refused to answer: {0}")]
    Refused(String),
    #[error("the reply was cut off before its end")]
    CutOff,
    #[error("the reply was cut off at {0} tokens, the most that the server allows")]
    CutOffByServer(usize),
    #[error("the model's thinking took all the tokens of its reply")]
    OnlyThought,
    #[error("the server allows no reply of that length: {said}")]
    ReplyLimit {
        said: String,
        /// The numbers in its complaint, of which one may be the limit.
        numbers: Vec<usize>,
    },
    #[error("the server does not know the request's `{field}`: {said}")]
    UnknownField { field: &'static str, said: String },
    #[error("the prompt is too long for the server, even with every output left out")]
    ServerContext,
    #[error("the server wants a key, and {0} is never sent unencrypted to another machine")]
    KeyWithheld(&'static str),
    #[error("the reply was empty")]
    Empty,
    #[error("the reply holds no JSON object")]
    NotJson,
    #[error("the reply has another shape than was asked for: {0}")]
    Shape(String),
    #[error("the prompt is too long for the model's context, even with every output left out")]
    TooLong {
        /// The size of the context, when the server states it.
        limit: Option<usize>,
    },
    #[error("no reply came within {0} s")]
    TimedOut(u64),
    #[error("the server could not be reached: {0}")]
    Unreachable(String),
    #[error("the server stayed busy or broken: {0}")]
    Busy(String),
    #[error("the server answered with a redirect, which is never followed")]
    Redirect,
    #[error("the server does not take this kind of JSON schema: {0}")]
    Format(String),
    #[error("the server turned the request down: {0}")]
    Rejected(String),
    #[error("the answer is not what this provider's API sends: {0}")]
    Malformed(String),
    #[error("the program {0}")]
    Program(String),
}

impl Hint for Fault {
    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NoKey(variable) | Self::BadKey(variable) => {
                return Some(format!("export a working key as {variable}"));
            }
            Self::Quota(_) => "add credit to the account, or name another model",
            Self::UnknownModel(_) => "check the model's name; with Ollama, `ollama pull` it first",
            Self::Refused(_) | Self::Empty | Self::NotJson | Self::Shape(_) | Self::Format(_) => {
                "try again, or name another model"
            }
            Self::CutOff => "raise the `reply_tokens` setting",
            Self::OnlyThought => {
                "raise the `reply_tokens` setting, or name a model that thinks less"
            }
            Self::CutOffByServer(_) => "name a model that allows longer replies",
            Self::ReplyLimit { .. } => "set `reply_tokens` to what the server allows",
            Self::TooLong { .. } => {
                "raise the `context` setting, or name a model with a larger one"
            }
            Self::ServerContext => {
                "start the server with a larger context, or name a model that has one"
            }
            Self::KeyWithheld(_) => {
                "give an https:// base URL, or reach the server through a tunnel such as `ssh -L`"
            }
            Self::TimedOut(_) => "raise the `timeout` setting, or name a faster model",
            Self::Unreachable(_) => "start the server, or check the base URL",
            Self::Busy(_) => "try again later",
            Self::Redirect => "give the final address as the base URL",
            Self::Rejected(_) | Self::UnknownField { .. } | Self::Malformed(_) => {
                "check the provider and the base URL, which often ends in /v1"
            }
            Self::Program(_) => "check that it reads a prompt on stdin and prints its reply",
        };
        Some(hint.to_owned())
    }
}

impl Fault {
    /// Whether the model itself fell short, so that the same question may go better next time.
    pub fn is_the_models(&self) -> bool {
        matches!(
            self,
            Self::Refused(_)
                | Self::CutOff
                | Self::CutOffByServer(_)
                | Self::OnlyThought
                | Self::Empty
                | Self::NotJson
                | Self::Shape(_)
        )
    }
}
