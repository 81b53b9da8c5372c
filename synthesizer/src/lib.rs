//! Recordings in, a draft out: an author writes it, and it is judged. Internal to skillrec: no stable interface.

mod author;
mod cases;
mod draft;
mod error;
mod fixture;
mod generalise;
mod judge;
mod markdown;
pub mod model;
mod plan;
mod program;
pub mod proposed;
pub mod prose;
mod render;
pub mod report;
mod request;
mod samples;
mod script;
mod study;
#[cfg(test)]
mod testing;
mod words;
mod writer;

pub use error::{Error, Result};
pub use plan::Plan;
pub use prompts::words::Language;
pub use pruner::{Library, Progress, is_flag, rehearse};
pub use report::Report;
pub use request::{Author, Request, Source};

use pruner::{evidence, example, lower, needs, prune, shell, similarity, table};
