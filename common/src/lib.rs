//! The plumbing that every other crate shares. Internal to skillrec: no stable interface.

pub mod atomic;
pub mod display;
mod hint;
pub mod shell;
pub mod text;
pub mod version;

pub use hint::{Hint, sentence};
