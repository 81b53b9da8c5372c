//! The embedded templates and the input of each. Internal to skillrec: no stable interface.

pub mod draft;
pub mod model;
