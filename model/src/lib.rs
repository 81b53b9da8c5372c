//! The clients of model services. Internal to skillrec: no stable interface.
//!
//! Every exchange is one prompt and one JSON object back. That is all that every provider, and a plain program,
//! have in common, so nothing above [`Client`] knows which of them it talks to.

mod client;
mod error;
pub mod fit;
pub mod json;
mod service;

use std::iter::Sum;
use std::ops::AddAssign;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use client::{Client, Health, Render};
pub use error::{Error, Fault};
pub use service::agents;

/// Which model to use, and how. Keys are not here: they come from the provider's environment variable.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Config {
    /// `PROVIDER/NAME`.
    pub model: String,
    pub base_url: Option<String>,
    /// A folder whose templates take the place of the embedded ones with the same name.
    pub templates: Option<PathBuf>,
    /// The language to write in, when it is not the goal's.
    pub language: Option<String>,
    /// How many tokens the model can hold, prompt and reply together.
    pub context: Option<usize>,
    /// How many of those the reply may take, with the model's thinking.
    pub reply_tokens: Option<usize>,
    /// How many seconds one request may take.
    pub timeout: Option<u64>,
}

/// What requests cost, as the server counted it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
    }
}

impl Sum for Tokens {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        let mut total = Self::default();
        costs.for_each(|cost| total += cost);
        total
    }
}

/// A recording is redacted when it is made. This is for the rest: feedback, edited drafts, a program's complaints.
pub fn without_secrets(mut text: String) -> String {
    for found in skill::secrets::find(&text).into_iter().rev() {
        if text.get(found.range.clone()).is_some() {
            text.replace_range(found.range, "[secret]");
        }
    }
    text
}
