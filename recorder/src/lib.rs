//! Recording a shell and importing transcripts. Internal to skillrec: no stable interface.

pub mod agents;
pub mod cassette;
mod error;
mod git;
pub mod import;
mod journal;
pub mod live;
mod log;
mod outside;
mod pause;
mod present;
pub mod proxy;
mod recording;
mod recordings;
pub mod redact;
mod render;
mod resumed;
mod tables;
pub mod tasks;
mod words;
mod workspace;

pub use error::{Error, Result};
pub use git::main_checkout;
pub use outside::{Fetched, fetch, is_credential};
pub use present::Present;
pub use recording::{
    Definition, DefinitionKind, Message, Mode, Origin, Outside, Recording, Secret, Shell, Speaker,
    Step, Typed,
};
pub use recordings::Recordings;
pub use render::render;
