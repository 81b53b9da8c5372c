//! The SKILL.md format, lint and the library. Internal to skillrec: no stable interface.

mod document;
mod error;
mod files;
mod header;
pub mod name;
pub mod places;
pub mod secrets;
mod tokens;

pub use document::{Document, Frontmatter};
pub use error::{Error, Result};
pub use files::{File, Files, digest};
pub use header::Fault;
pub use tokens::{TOKEN_BUDGET, tokens};

pub const SKILL_FILE: &str = "SKILL.md";
/// Written by promotion, like [`RECEIPT_FILE`].
pub const CHANGELOG_FILE: &str = "CHANGELOG.md";
pub const RECEIPT_FILE: &str = "receipt.json";
