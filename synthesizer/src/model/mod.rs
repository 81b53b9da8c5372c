//! The model as the writer of a draft's words.

mod write;

pub use model::{Error, Tokens};
pub use write::{Answer, Writer, Written};
pub(crate) use write::{BUILT_IN, PROPOSER, plain_prompt};
