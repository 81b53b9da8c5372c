//! The providers, and the way from a prompt to the text of a reply for each.

mod anthropic;
mod command;
mod http;
mod ollama;
mod openai;
mod status;

use std::time::Duration;

use serde_json::Value;

pub use command::agents;

use super::{Config, Error, Fault, Tokens};

/// A reply past this is no reply to anything that we ask.
const MOST_REPLY_BYTES: u64 = 4 << 20;

pub(super) struct Request<'a> {
    pub prompt: &'a str,
    pub schema: &'a Value,
    /// Tokens for prompt and reply together, and for the reply alone.
    pub context: usize,
    pub reply: usize,
}

/// What is assumed of a provider until the settings or the server say otherwise.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub context: usize,
    /// Generous, as reasoning counts against it.
    pub reply: usize,
    /// Requests under way at once.
    pub requests: usize,
}

const HOSTED: Limits = Limits {
    context: 100_000,
    reply: 16_000,
    requests: 4,
};
const LOCAL: Limits = Limits {
    context: 16_384,
    reply: 5000,
    requests: 1,
};

#[derive(Clone, Copy, PartialEq)]
enum Api {
    OpenAi(openai::Dialect),
    Anthropic,
    Ollama,
}

struct Provider {
    name: &'static str,
    api: Api,
    url: &'static str,
    /// Where the provider's own tools look for another address. A key set beside it belongs to that address.
    url_variable: Option<&'static str>,
    key_variable: &'static str,
    limits: Limits,
}

#[rustfmt::skip]
static PROVIDERS: [Provider; 7] = {
    use openai::Dialect::{Compatible, DeepSeek, OpenAi, OpenRouter};
    [
        Provider { name: "anthropic", api: Api::Anthropic, url: "https://api.anthropic.com",
            url_variable: Some("ANTHROPIC_BASE_URL"), key_variable: "ANTHROPIC_API_KEY", limits: HOSTED },
        Provider { name: "deepseek", api: Api::OpenAi(DeepSeek), url: "https://api.deepseek.com",
            url_variable: None, key_variable: "DEEPSEEK_API_KEY", limits: Limits { reply: 8192, ..HOSTED } },
        Provider { name: "llama-server", api: Api::OpenAi(Compatible), url: "http://127.0.0.1:8080/v1",
            url_variable: None, key_variable: "LLAMA_API_KEY", limits: LOCAL },
        Provider { name: "ollama", api: Api::Ollama, url: "http://127.0.0.1:11434",
            url_variable: Some("OLLAMA_HOST"), key_variable: "OLLAMA_API_KEY", limits: LOCAL },
        Provider { name: "openai", api: Api::OpenAi(OpenAi), url: "https://api.openai.com/v1",
            url_variable: Some("OPENAI_BASE_URL"), key_variable: "OPENAI_API_KEY", limits: HOSTED },
        Provider { name: "openrouter", api: Api::OpenAi(OpenRouter), url: "https://openrouter.ai/api/v1",
            url_variable: None, key_variable: "OPENROUTER_API_KEY", limits: HOSTED },
        Provider { name: "vllm", api: Api::OpenAi(Compatible), url: "http://127.0.0.1:8000/v1",
            url_variable: None, key_variable: "VLLM_API_KEY", limits: Limits { requests: 4, ..LOCAL } },
    ]
};

pub(super) fn providers() -> Vec<&'static str> {
    PROVIDERS
        .iter()
        .map(|provider| provider.name)
        .chain(["agent", "command"])
        .collect()
}

pub(super) struct Service {
    pub limits: Limits,
    transport: Transport,
}

enum Transport {
    Http(Box<http::Server>),
    Command(command::Program),
}

impl Service {
    pub fn new(
        config: &Config,
        timeout: Duration,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        let unnamed = || Error::Name(config.model.clone());
        let (provider, model) = config
            .model
            .trim()
            .split_once('/')
            .filter(|(_, m)| !m.is_empty())
            .ok_or_else(unnamed)?;
        let program = match provider.to_lowercase().as_str() {
            "command" => Some(command::Program::new(model, timeout).ok_or_else(unnamed)?),
            "agent" => {
                let unknown = || Error::Agent(model.to_owned());
                Some(command::Program::agent(model, timeout).ok_or_else(unknown)?)
            }
            _ => None,
        };
        if let Some(program) = program {
            return Ok(Self {
                limits: Limits {
                    requests: 2,
                    ..HOSTED
                },
                transport: Transport::Command(program),
            });
        }
        let provider = PROVIDERS
            .iter()
            .find(|known| known.name.eq_ignore_ascii_case(provider))
            .ok_or_else(|| Error::Provider(provider.to_owned()))?;
        let set = |name| {
            variable(name)
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
        };
        let url = config
            .base_url
            .clone()
            .or_else(|| provider.url_variable.and_then(set));
        let variables = [provider.key_variable]
            .into_iter()
            .chain((provider.api == Api::Anthropic).then_some(anthropic::TOKEN_VARIABLE));
        let key = variables.into_iter().find_map(|variable| {
            Some(http::Key {
                variable,
                secret: set(variable)?,
            })
        });
        let server = http::Server::new(provider, model, url.as_deref(), key, timeout)?;
        Ok(Self {
            limits: provider.limits,
            transport: Transport::Http(Box::new(server)),
        })
    }

    pub fn send(&self, request: &Request, tokens: &mut Tokens) -> Result<String, Fault> {
        match &self.transport {
            Transport::Http(server) => server.send(request, tokens),
            Transport::Command(program) => program.run(request.prompt),
        }
    }

    /// Whether the server takes its context size from the request, so that the `context` setting decides it.
    pub fn takes_context(&self) -> bool {
        matches!(&self.transport, Transport::Http(server) if server.provider.api == Api::Ollama)
    }

    pub fn endpoint(&self) -> String {
        match &self.transport {
            Transport::Http(server) => server.endpoint(),
            Transport::Command(program) => program.name().to_owned(),
        }
    }

    pub fn key_variable(&self) -> Option<&'static str> {
        match &self.transport {
            Transport::Http(server) => server.key_variable(),
            Transport::Command(_) => None,
        }
    }
}

/// How firmly a server is asked for JSON. One that turns a form down is asked in the next.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Schema,
    AnyObject,
    PromptOnly,
}

/// The fields that some servers refuse, each with the field to send in its place, if any.
const OPTIONAL_FIELDS: [(&str, Option<&str>); 4] = [
    ("max_completion_tokens", Some("max_tokens")),
    ("max_tokens", Some("max_completion_tokens")),
    ("thinking", None),
    ("think", None),
];

/// The fault of a reply that ran into its limit, by how much of an answer it holds.
fn cut_off(text: &str, has_thought: bool) -> Fault {
    let is_still_thinking = text.trim_start().starts_with("<think>") && !text.contains("</think>");
    if is_still_thinking || (has_thought && text.trim().is_empty()) {
        Fault::OnlyThought
    } else {
        Fault::CutOff
    }
}

/// Another's words, short enough and on one line, for a message.
fn quote(text: &str) -> String {
    super::fit::excerpt(&text.split_whitespace().collect::<Vec<_>>().join(" "), 300)
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}
