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
mod markdown;
mod mentions;
pub mod model;
mod needs;
mod plan;
mod program;
pub mod proposed;
pub mod prose;
mod prune;
pub mod rehearse;
mod render;
pub mod report;
mod request;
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

pub use error::{Error, Result};
pub use lower::Library;
pub use plan::{Plan, is_flag};
pub use prompts::words::Language;
pub use report::Report;
pub use request::{Author, Request, Source};

/// Is told, in a few words, what is being done.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
