//! The model as the writer of a draft's words.

mod write;

pub use model::{Error, Tokens};
pub use write::{Writer, Written};
