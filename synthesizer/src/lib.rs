//! Pruning, parameters, model clients and drafts. Internal to skillrec: no stable interface.

pub mod eval;
pub mod model;
pub mod prose;
pub mod rehearse;
