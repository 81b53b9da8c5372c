//! One question to one model: fitted to its context, sent when it is its turn, and read as JSON.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use prompts::templates::Templates;
use serde::Serialize;
use serde_json::Value;

use crate::json::{self, Object};
use crate::service::{Request, Service};
use crate::{Config, Error, Fault, Tokens, fit, without_secrets};

const DEFAULT_TIMEOUT: u64 = 300;
/// No useful reply is shorter, so a smaller number in a complaint is not its limit.
const LEAST_REPLY: usize = 256;

/// A model that can be asked. Shared between threads, it bounds how many requests are under way.
pub struct Client {
    name: String,
    service: Service,
    context: usize,
    /// The `reply_tokens` setting.
    chosen_reply: Option<usize>,
    /// The longest reply that the server allows, as far as it has said.
    most_reply: AtomicUsize,
    pub templates: Templates,
    free_slots: Mutex<usize>,
    slot_freed: Condvar,
}

/// What `doctor` shows of a model that works.
#[derive(Debug, Clone, Serialize)]
pub struct Health {
    /// The server's address, or the program.
    pub endpoint: String,
    /// The variable whose key was sent.
    pub key_variable: Option<&'static str>,
    pub tokens: Tokens,
}

/// Renders a prompt in which no excerpt is longer than the given number of characters.
pub type Render<'a> = &'a dyn Fn(usize) -> Result<String, Error>;

impl Client {
    /// Checks the settings. Sends nothing.
    pub fn new(config: &Config) -> Result<Self, Error> {
        Self::with_environment(config, &|name| std::env::var(name).ok())
    }

    /// The same, with keys and addresses from `variable` in place of the environment.
    pub fn with_environment(
        config: &Config,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, Error> {
        let timeout = within(
            "timeout",
            config.timeout.unwrap_or(DEFAULT_TIMEOUT),
            1,
            86_400,
        )?;
        let service = Service::new(config, Duration::from_secs(timeout), variable)?;
        // Unless the context is set too, it grows with the reply, so that the prompt keeps its room.
        let extra = config
            .reply_tokens
            .map_or(0, |reply| reply.saturating_sub(service.limits.reply));
        let context = config.context.unwrap_or(
            service
                .limits
                .context
                .saturating_add(extra)
                .min(100_000_000),
        );
        within("context", context as u64, 1024, 100_000_000)?;
        if let Some(reply) = config.reply_tokens {
            within("reply_tokens", reply as u64, 16, context as u64 - 512)?;
        }
        Ok(Self {
            chosen_reply: config.reply_tokens,
            most_reply: usize::MAX.into(),
            name: without_secrets(config.model.trim().to_owned()),
            context,
            templates: Templates::load(config.templates.as_deref())?,
            free_slots: Mutex::new(service.limits.requests),
            slot_freed: Condvar::new(),
            service,
        })
    }

    /// `PROVIDER/NAME`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The server's address, or the program.
    pub fn endpoint(&self) -> String {
        self.service.endpoint()
    }

    /// Asks one fixed question, which holds nothing of the user's, the same way as every other.
    pub fn probe(&self) -> Result<Health, Error> {
        let mut tokens = Tokens::default();
        let schema = json::object([("status", json::string())]);
        self.ask(
            &|_| Ok(prompts::model::PROBE.to_owned()),
            &schema,
            &mut tokens,
        )?;
        Ok(Health {
            endpoint: self.endpoint(),
            key_variable: self.service.key_variable(),
            tokens,
        })
    }

    /// The prompt that [`Self::ask`] sends first.
    pub fn prompt(&self, render: Render) -> Result<String, Error> {
        fitted(render, self.context - self.reply_room(self.context))
    }

    /// Adds to `tokens` even when it fails, as a refused or cut-off reply is paid for too.
    pub fn ask(
        &self,
        render: Render,
        schema: &Value,
        tokens: &mut Tokens,
    ) -> Result<Object, Error> {
        let _slot = self.slot();
        let (mut context, mut is_doubled) = (self.context, false);
        let mut prompt = self.prompt(render)?;
        loop {
            let usual = self.reply_room(context);
            let most = self.most_reply.load(Ordering::Relaxed);
            let doubled = (2 * usual)
                .min(context.saturating_sub(fit::tokens(&prompt)))
                .min(most);
            let reply = if is_doubled {
                doubled.max(usual)
            } else {
                usual
            };
            match self.service.send(
                &Request {
                    prompt: &prompt,
                    schema,
                    context,
                    reply,
                },
                tokens,
            ) {
                Ok(text) if text.trim().is_empty() => return Err(Fault::Empty.into()),
                Ok(text) => return Ok(json::find(&text, schema).ok_or(Fault::NotJson)?),
                // The server knows better than our estimates. Each turn asks for less, so this ends.
                Err(Fault::ReplyLimit { numbers, .. }) if reply > LEAST_REPLY => {
                    let stated = numbers
                        .into_iter()
                        .filter(|number| (LEAST_REPLY..reply).contains(number))
                        .max();
                    self.most_reply
                        .fetch_min(stated.unwrap_or(reply / 2), Ordering::Relaxed);
                }
                Err(Fault::TooLong { limit }) => {
                    let room = match limit.filter(|&limit| limit < context) {
                        Some(limit) => {
                            context = limit;
                            context - self.reply_room(context)
                        }
                        None if prompt.is_empty() => return Err(Fault::TooLong { limit }.into()),
                        None => fit::tokens(&prompt) * 3 / 4,
                    };
                    prompt = fitted(render, room).map_err(|error| match error {
                        Error::Request(Fault::TooLong { .. }) if !self.service.takes_context() => {
                            Fault::ServerContext.into()
                        }
                        other => other,
                    })?;
                }
                Err(Fault::OnlyThought) if self.chosen_reply.is_none() && reply < doubled => {
                    is_doubled = true
                }
                Err(Fault::CutOff | Fault::OnlyThought) if reply == most => {
                    return Err(Fault::CutOffByServer(most).into());
                }
                Err(fault) => return Err(fault.into()),
            }
        }
    }

    fn reply_room(&self, context: usize) -> usize {
        let wanted = match self.chosen_reply {
            Some(chosen) if context == self.context => chosen,
            chosen => chosen.unwrap_or(self.service.limits.reply).min(context / 3),
        };
        wanted.min(self.most_reply.load(Ordering::Relaxed))
    }

    fn slot(&self) -> Slot<'_> {
        let free = self
            .free_slots
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        *self
            .slot_freed
            .wait_while(free, |free| *free == 0)
            .unwrap_or_else(PoisonError::into_inner) -= 1;
        Slot(self)
    }
}

struct Slot<'a>(&'a Client);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *self
            .0
            .free_slots
            .lock()
            .unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.slot_freed.notify_one();
    }
}

fn fitted(render: Render, room: usize) -> Result<String, Error> {
    fit::longest(&|characters| render(characters).map(without_secrets), room)
}

fn within(name: &'static str, value: u64, least: u64, most: u64) -> Result<u64, Error> {
    if (least..=most).contains(&value) {
        Ok(value)
    } else {
        Err(Error::Range { name, least, most })
    }
}
