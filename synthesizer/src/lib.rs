//! Recordings in, a draft out: `lower`, `prune`, `generalise` and `render`. Internal to skillrec: no stable interface.

mod author;
mod cases;
mod draft;
mod error;
mod evidence;
mod example;
mod fixture;
mod generalise;
mod judge;
mod lower;
pub mod model;
mod markdown;
mod mentions;
mod needs;
mod request;
mod plan;
mod program;
pub mod proposed;
pub mod prose;
mod prune;
pub mod rehearse;
mod render;
pub mod report;
mod samples;
mod script;
mod shell;
mod similarity;
mod study;
mod table;
#[cfg(test)]
mod testing;
mod words;
mod writer;

pub use request::{Author, Request, Source};
pub use error::{Error, Result};
pub use lower::Library;
pub use plan::{Plan, is_flag};
pub use prompts::words::Language;
pub use report::Report;

/// Is told, in a few words, what is being done.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
