//! The SKILL.md format, the manifest, lint and finding secrets. Internal to skillrec: no stable interface.

pub mod archive;
pub mod changelog;
pub mod contents;
mod document;
mod error;
mod files;
mod header;
pub mod lint;
pub mod manifest;
pub mod name;
pub mod places;
pub mod privacy;
mod receipt;
pub mod secrets;
mod tokens;
pub mod unpack;
pub mod version;

pub use document::{Document, Frontmatter, with_words};
pub use error::{Error, Result};
pub use files::{Difference, File, Files, How, digest};
pub use header::Fault;
pub use places::find;
pub use receipt::{Approval, Receipt, Trials};
pub use tokens::{TOKEN_BUDGET, tokens};

pub const SKILL_FILE: &str = "SKILL.md";
/// Written by promotion, like [`RECEIPT_FILE`].
pub const CHANGELOG_FILE: &str = "CHANGELOG.md";
pub const RECEIPT_FILE: &str = "skillrec-receipt.json";
