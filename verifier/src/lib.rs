//! Sandboxes, replay, comparison and test cases. Internal to skillrec: no stable interface.

pub mod replay;
pub mod sandbox;
