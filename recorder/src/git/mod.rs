//! What the recorder needs to know of git: where a repository lies, and the user's global settings.

pub(crate) mod alternates;
mod index;
mod layout;
pub(crate) mod reftable;
mod settings;

pub(crate) use index::hide_redaction;
pub use layout::main_checkout;
pub(crate) use layout::{CLAUDE_WORKTREES, Detached, top_around};
pub(crate) use settings::global_settings;
