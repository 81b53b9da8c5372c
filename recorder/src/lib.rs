//! Recording a shell and importing transcripts. Internal to skillrec: no stable interface.

mod error;
pub mod import;
mod jobs;
pub mod live;
mod log;
mod recording;
mod recordings;
pub mod redact;
mod render;

pub use error::{Error, Result};
pub use recording::{Definition, DefinitionKind, Mode, Origin, Outside, Recording, Secret, Shell, Step, Typed};
pub use recordings::Recordings;
pub use render::render;
