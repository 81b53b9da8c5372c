//! Recordings in, a draft out: an author writes it, and it is judged. Internal to skillrec: no stable interface.

mod brief;
mod candidate;
mod carried;
mod draft;
pub mod earlier;
mod error;
mod generalise;
mod markdown;
pub mod model;
mod next_version;
mod plan;
mod previous;
mod program;
mod proposal;
mod prose;
mod render;
pub mod report;
mod request;
mod rounds;
mod samples;
mod script;
mod stand_ins;
mod study;
#[cfg(test)]
mod testing;
mod verdict;
mod wrap;
mod writer;

pub use error::{Error, Result};
pub use plan::Plan;
pub use prompts::words::Language;
pub use proposal::{BUILT_IN, Proposal};
pub use pruner::{Library, Progress, is_flag, rehearse};
pub use report::Report;
pub use request::{Author, Request, Source};

use pruner::{evidence, example, lower, needs, prune, shell, similarity, table};
