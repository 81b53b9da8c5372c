//! All that happens to a skill once it is drafted: the drafts folder, the review queue, the gate,
//! versions and usage. Internal to skillrec: no stable interface.
//!
//! Nothing here prints or asks, so the commands and the review screen share every decision.

pub mod behaviour;
pub mod callers;
pub mod calls;
pub mod chores;
pub mod drafts;
mod error;
pub mod eval;
pub mod export;
pub mod gate;
pub mod git;
pub mod installed;
pub mod pack;
pub mod review;
pub mod settings;
mod shard;
pub mod suggest;
pub mod usage;
pub mod verify;

pub use error::{Error, Result, Status};
pub use installed::Library;
pub use settings::Settings;
pub use shard::Shard;
