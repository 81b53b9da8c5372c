//! The chores in a repository's history. Each commit has an exact start state and outcome, so it
//! can be a recording.
//!
//! `history` asks git, and `checkout` stores a commit's files. The decisions are pure: `group`
//! sorts commits by their `places` and `text`, `find` tests the groups by each commit's `edit`s,
//! and `instances` picks a chore's examples. `lessons` compares those with a task, and `teach`
//! hands that to its draft.

mod checkout;
mod commit;
mod edit;
mod find;
mod group;
mod history;
mod import;
mod instances;
mod lessons;
mod name;
mod places;
mod survey;
mod teach;
#[cfg(test)]
mod tests;
mod text;

pub use history::History;
pub use import::{FORMAT, Imported, Importer};
pub(crate) use name::{first_free, shared_words, slug};
pub use survey::{ChoreFacts, Survey};
pub(crate) use teach::earlier;
pub(crate) use text::{shape, words};
