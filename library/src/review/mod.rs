//! The review queue, and what a reviewer is shown of each draft.

pub mod concerns;
pub mod details;
pub(crate) mod likeness;
pub mod queue;
