//! A recording in, a [`Task`] out: `lower` makes steps of it, and `prune` keeps those that its
//! outcome needs. Internal to skillrec: no stable interface.

mod decisions;
mod error;
pub mod evidence;
pub mod example;
pub mod lower;
pub mod mentions;
pub mod needs;
pub mod program;
pub mod prune;
pub mod rehearse;
pub mod replay;
mod ruling;
pub mod script;
pub mod shell;
pub mod similarity;
pub mod start;
pub mod table;
mod task;
#[doc(hidden)]
pub mod testing;

pub use decisions::Decisions;
pub use error::{Error, Result};
pub use example::Example;
pub use lower::Library;
pub use program::{Program, Runner, Step, is_flag};
pub use replay::{Budget, Occasion, Replayer, Swap, Swaps, Trial, patience};
pub use ruling::{Doubt, Reason, Ruling};
pub use task::{Pruning, Task};

/// Is told, in a few words, what is being done.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);
